"""Finds what changed between two tables of runs, and which of the changes are regressions.

An instance and a solver that both tables hold make a pair. Its answer, outcome, solution, nodes and time are each
compared, with room for noise. A family's times are also compared as a whole, which shows smaller shifts.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import pandas as pd

from backbench.core.values import Goal
from backbench.experiments.store import Experiment

from .measurements import merge_repeats, outcomes, prepare
from .pairs import median_interval

NOISE_S = 0.02
NOISE_FACTOR = 2.0
STEADY_FACTOR = 1.5
"""The threshold for a whole family's times and for node counts, which vary less than one timing."""
ENDED = ("solved", "unproved")
"""The outcomes that have a true time."""
COLUMNS = ["regression", "change", "solver", "instance", "before", "after"]


def common_instances(before: pd.DataFrame, after: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Keep the runs on instances that both tables hold. A name alone is not enough, as a file may have changed."""
    old, new = (set(zip(runs["instance"].tolist(), runs["content"].tolist())) for runs in (before, after))
    same = {name for name, _ in old & new}
    return before[before["instance"].isin(same)], after[after["instance"].isin(same)]


def pairs_in(runs: pd.DataFrame) -> set[tuple[str, str]]:
    return set(zip(runs["instance"].tolist(), runs["solver"].tolist()))


def timing_obstacle(old: Experiment, new: Experiment, hosts: Collection[str]) -> str:
    """Return why the times of two experiments cannot be compared, or "" if they can."""
    if old.machine != new.machine or len(hosts) > 1:
        return "the runs were made on different machines"
    for setting in ("time_limit", "memory_limit", "threads", "jobs", "cluster"):
        if old.settings[setting] != new.settings[setting]:
            return f"--{setting.replace('_', '-')} differs"
    return ""


def changes(
    before: pd.DataFrame,
    after: pd.DataFrame,
    *,
    compare_times: bool = True,
    improvements: pd.DataFrame | None = None,
    tolerances: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Return a row for each change in an instance and solver that both tables hold. Regressions come first.

    `improvements` are those of `before`. They tell whether a time-out's worse solution may be only bad luck.
    `tolerances` are as in `Results`.
    """
    match = ["problem", "task", "instance", "solver"]
    (old_rows, _), (new_rows, series) = prepare(before), prepare(after)
    pairs = _worst_repeats(new_rows).merge(_worst_repeats(old_rows), on=match, suffixes=("", " before"))
    pairs["tolerance"] = pairs["instance"].map(dict(tolerances or {}))
    early = {} if improvements is None else _early_values(improvements, pairs, _slack(compare_times))
    rows = [
        (regression, change, pair["solver"], pair["instance"], old, new)
        for pair in pairs.to_dict("records")
        for regression, change, old, new in (*_changes(pair, compare_times), *_solution_changes(pair, early))
    ]
    if compare_times:
        timed = pairs[(pairs["state"] == pairs["state before"]) & pairs["state"].isin(ENDED)]
        is_copy = (timed["content"] != "") & timed.duplicated(["series", "content", "solver"])
        rows += _family_changes(timed[~is_copy], series)
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"regression": bool})
    return table.sort_values("regression", ascending=False, kind="stable", ignore_index=True)


def _worst_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep one row for each instance and solver, with the outcome of the repeat that went worst."""
    rows = rows.sort_values(["solved", "unproved"], kind="stable")
    answers = defaultdict(list)
    keys = list(zip(rows["case"].tolist(), rows["solver"].tolist()))
    for key, answer in zip(keys, rows["answer"].tolist()):
        answers[key].append(answer)
    rows["answers"] = [answers[key] for key in keys]
    times = rows.groupby(["case", "solver"])["time_s"]
    rows = rows.assign(state=outcomes(rows), fastest=times.transform("min"), slowest=times.transform("max"))
    return merge_repeats(rows).sort_index()


def _changes(pair: dict[Any, Any], compare_times: bool) -> Iterator[tuple[bool, str, str, str]]:
    old, new = pair["state before"], pair["state"]
    answered = pair["status"] == pair["status before"] == "solved"
    if answered and not _agree(pair, str(pair["answer"]), str(pair["answer before"])):
        fixed = old != "solved" and new == "solved"
        yield not fixed, "changed answer", f"{pair['answer before']} ({old})", f"{pair['answer']} ({new})"
    elif old in ENDED and new == "timeout":
        clear = pair["cost before"] * _slack(compare_times) < pair["time_limit_s"]
        yield clear, "new time-out", _seconds(pair["cost before"]), f"over {_seconds(pair['time_limit_s'])}"
    elif old != new:
        worse = old == "solved" or new in ("wrong", "disputed", "crashed")
        yield worse, f"now {new}", old, new
    elif new in ENDED:
        nodes = pair["nodes before"], pair["nodes"]
        if pair["node_unit"] == pair["node_unit before"] and all(map(pd.notna, nodes)) and nodes[0] != nodes[1]:
            more = "more nodes" if nodes[1] > nodes[0] else "fewer nodes"
            yield nodes[1] > STEADY_FACTOR * nodes[0], more, f"{nodes[0]:,.0f}", f"{nodes[1]:,.0f}"
        slower = _is_clearly_longer(pair["slowest before"], pair["fastest"])
        if compare_times and (slower or _is_clearly_longer(pair["slowest"], pair["fastest before"])):
            yield slower, "slower" if slower else "faster", _seconds(pair["cost before"]), _seconds(pair["cost"])


def _agree(pair: dict[Any, Any], text: str, other_text: str) -> bool:
    """Return whether two answers are the same, or are objective values within the problem's tolerance."""
    if text == other_text or pair["task"] != "optimize" or not (_is_number(text) and _is_number(other_text)):
        return text == other_text
    value, other = (int(number) if number.lstrip("-").isdecimal() else float(number) for number in (text, other_text))
    tolerance = None if pd.isna(pair["tolerance"]) else pair["tolerance"]
    return tolerance != 0 and Goal(True, tolerance).agrees(value, other)


def _is_number(text: str) -> bool:
    return bool(re.match(r"-?\d", text))


def _slack(compare_times: bool) -> float:
    """Return the factor by which noise alone may slow a run. On another machine it is larger."""
    return NOISE_FACTOR if compare_times else 10


def _early_values(improvements: pd.DataFrame, pairs: pd.DataFrame, slack: float) -> dict[tuple[str, str], list[str]]:
    """Return the value that each old run had reached so early that noise cannot keep it from a new one."""
    found = improvements[improvements["value"] != ""].merge(pairs[["instance", "solver", "time_limit_s"]])
    found = found[found["time_s"] * slack < found["time_limit_s"]]
    last = found.drop_duplicates(["instance", "solver", "repeat"], keep="last")
    return {key: own.tolist() for key, own in last.groupby(["instance", "solver"])["value"]}  # type: ignore[misc]


def _solution_changes(
    pair: dict[Any, Any], early: dict[tuple[str, str], list[str]]
) -> Iterator[tuple[bool, str, str, str]]:
    states = {pair["state before"], pair["state"]}
    if (
        pair["task"] != "optimize"
        or pd.isna(pair["minimize"])
        or states == {"solved"}
        or not states <= {*ENDED, "timeout"}
    ):
        return
    old, new = (_best_values(pair[name], pair["minimize"]) for name in ("answers before", "answers"))
    if len(old) == len(new) and all(_agree(pair, was.text, now.text) for was, now in zip(old, new)):
        return
    was, now = (" to ".join(dict.fromkeys((seeds[0].text, seeds[-1].text))) for seeds in (old, new))
    if _mean(new) < _mean(old):
        yield False, "better solution", was, now
    elif _mean(new) > _mean(old):
        if pair["state"] == "timeout":
            values = early.get((pair["instance"], pair["solver"]), [])
            old = _best_values(values + [""] * (len(old) - len(values)), pair["minimize"])
        # If the best or the worst seed improved, the seeds may only have fallen differently.
        is_shifted = new[0][:2] >= old[0][:2] and new[-1][:2] >= old[-1][:2]
        yield is_shifted and _mean(new) > _mean(old), "worse solution", was, now


class BestValue(NamedTuple):
    """A run's best value, which sorts best first."""

    is_missing: bool
    loss: Fraction
    text: str


def _best_values(answers: list[Any], minimize: bool) -> list[BestValue]:
    return sorted(
        BestValue(False, Fraction(text) * (1 if minimize else -1), text)
        if _is_number(text)
        else BestValue(True, Fraction(), "none")
        for text in map(str, answers)
    )


def _mean(seeds: list[BestValue]) -> tuple[Fraction, Fraction]:
    """Return the share of runs without a solution, and the mean loss of the others."""
    found = [seed.loss for seed in seeds if not seed.is_missing]
    return 1 - Fraction(len(found), len(seeds)), sum(found, Fraction()) / max(len(found), 1)


def _is_clearly_longer(short: float, long: float) -> bool:
    return long > NOISE_FACTOR * short and long - short > NOISE_S


def _family_changes(pairs: pd.DataFrame, series: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Find shifts in a family's times that are too small to show in one run."""
    names = ["/".join(map(str, row)) for row in series.itertuples(index=False)]
    for (_, solver), group in pairs.groupby(["series", "solver"], sort=False):
        ratios = (group["cost"] / group["cost before"]).to_numpy()
        old, new = group["cost before"].sum(), group["cost"].sum()
        if abs(new - old) > NOISE_S:
            low, high = median_interval(ratios, ratios)
            if (slower := low > STEADY_FACTOR and new > old) or (high < 1 / STEADY_FACTOR and new < old):
                name = f"all {len(ratios)} of {names[group['series'].iloc[0]]}"
                yield slower, "slower" if slower else "faster", solver, name, _seconds(old), _seconds(new)


def _seconds(time: float) -> str:
    return f"{time:.3g} s"
