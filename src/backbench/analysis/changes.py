"""Finds what changed between two experiments."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from .measurements import merge_repeats, outcomes, prepare
from .pairs import median_interval

NOISE_S = 0.02
NOISE_FACTOR = 2.0
STEADY_FACTOR = 1.5
"""The threshold for a whole family's times and for node counts, which vary less than one timing."""
COLUMNS = ["regression", "change", "solver", "instance", "before", "after"]


def changes(before: pd.DataFrame, after: pd.DataFrame, *, compare_times: bool = True) -> pd.DataFrame:
    """Return a row for each change in an instance and solver that both tables hold. Regressions come first."""
    match = ["problem", "task", "instance", "solver"]
    (old_rows, _), (new_rows, series) = prepare(before), prepare(after)
    pairs = _worst_repeats(new_rows).merge(_worst_repeats(old_rows), on=match, suffixes=("", " before"))
    rows = [
        (regression, change, pair["solver"], pair["instance"], old, new)
        for pair in pairs.to_dict("records")
        for regression, change, old, new in _changes(pair, compare_times)
    ]
    if compare_times:
        rows += _family_changes(pairs[pairs["solved"] & pairs["solved before"]], series)
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"regression": bool})
    return table.sort_values("regression", ascending=False, kind="stable", ignore_index=True)


def _worst_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep one row for each instance and solver, with the outcome of the repeat that went worst."""
    rows = rows.sort_values("solved", kind="stable")
    times = rows.groupby(["case", "solver"])["time_s"]
    rows = rows.assign(state=outcomes(rows), fastest=times.transform("min"), slowest=times.transform("max"))
    return merge_repeats(rows).sort_index()


def _changes(pair: dict[Any, Any], compare_times: bool) -> Iterator[tuple[bool, str, str, str]]:
    old, new = pair["state before"], pair["state"]
    answered = pair["status"] == pair["status before"] == "solved"
    if answered and pair["answer"] != pair["answer before"]:
        fixed = old != "solved" and new == "solved"
        yield not fixed, "changed answer", f"{pair['answer before']} ({old})", f"{pair['answer']} ({new})"
    elif (old, new) == ("solved", "timeout"):
        # A run that was near the limit may miss it by noise alone, and on another machine all the more.
        clear = pair["cost before"] * (NOISE_FACTOR if compare_times else 10) < pair["time_limit_s"]
        yield clear, "new time-out", _seconds(pair["cost before"]), f"over {_seconds(pair['time_limit_s'])}"
    elif old != new:
        worse = old == "solved" or new in ("wrong", "disputed", "crashed")
        yield worse, f"now {new}", old, new
    elif new == "solved":
        nodes = pair["nodes before"], pair["nodes"]
        if pair["node_unit"] == pair["node_unit before"] and all(map(pd.notna, nodes)) and nodes[0] != nodes[1]:
            more = "more nodes" if nodes[1] > nodes[0] else "fewer nodes"
            yield nodes[1] > STEADY_FACTOR * nodes[0], more, f"{nodes[0]:,.0f}", f"{nodes[1]:,.0f}"
        slower = _is_clearly_longer(pair["slowest before"], pair["fastest"])
        if compare_times and (slower or _is_clearly_longer(pair["slowest"], pair["fastest before"])):
            yield slower, "slower" if slower else "faster", _seconds(pair["cost before"]), _seconds(pair["cost"])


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
