"""What changed between two experiments."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from .measurements import measurements, outcomes, series_keys
from .pairs import FEW, median_interval

NOISE_S = 0.02
NOISE_FACTOR = 2.0
STEADY_FACTOR = 1.5
"""For what is steadier than one timing: a whole family's times, and node counts."""
COLUMNS = ["regression", "change", "solver", "instance", "before", "after"]


def changes(before: pd.DataFrame, after: pd.DataFrame, *, compare_times: bool = True) -> pd.DataFrame:
    """A row for each change in an instance and solver that both tables of runs hold. Regressions come first."""
    match = ["problem", "task", "instance", "solver"]
    # The suffix has a space, so that it makes the name of no swept parameter.
    pairs = _sides(after).merge(_sides(before), on=match, suffixes=("", " before"))
    rows = [
        (regression, change, pair["solver"], pair["instance"], old, new)
        for pair in pairs.to_dict("records")
        for regression, change, old, new in _changes(pair, compare_times)
    ]
    if compare_times:
        rows += _family_changes(pairs[pairs["solved"] & pairs["solved before"]], series_keys(after))
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"regression": bool})
    return table.sort_values("regression", ascending=False, kind="stable", ignore_index=True)


def _sides(runs: pd.DataFrame) -> pd.DataFrame:
    """One row for each instance and solver: of repeats, the one that went worst."""
    state = outcomes(runs)
    rows = runs.assign(rank=state == "solved").sort_values("rank", kind="stable").drop(columns="rank")
    grouped = rows.groupby(["instance", "solver"])["time_s"]
    return (
        measurements(rows)
        .assign(state=state, fastest=grouped.transform("min"), slowest=grouped.transform("max"))
        .sort_index()
    )


def _changes(pair: dict[Any, Any], compare_times: bool) -> Iterator[tuple[bool, str, str, str]]:
    old, new = pair["state before"], pair["state"]
    answered = pair["status"] == pair["status before"] == "solved"
    if answered and pair["answer"] != pair["answer before"]:
        mended = old != "solved" and new == "solved"
        yield not mended, "changed answer", f"{pair['answer before']} ({old})", f"{pair['answer']} ({new})"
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
        slower = _apart(pair["slowest before"], pair["fastest"])
        if compare_times and (slower or _apart(pair["slowest"], pair["fastest before"])):
            yield slower, "slower" if slower else "faster", _seconds(pair["cost before"]), _seconds(pair["cost"])


def _apart(short: float, long: float) -> bool:
    return long > NOISE_FACTOR * short and long - short > NOISE_S


def _family_changes(pairs: pd.DataFrame, keys: list[str]) -> Iterator[tuple[Any, ...]]:
    """A shift that is too small to see in one run shows across a family."""
    for (*series, solver), group in pairs.groupby([*keys, "solver"], sort=False, dropna=False):
        ratios = (group["cost"] / group["cost before"]).to_numpy()
        old, new = group["cost before"].sum(), group["cost"].sum()
        if len(ratios) >= FEW and abs(new - old) > NOISE_S:
            low, high = median_interval(ratios, ratios)
            if (slower := low > STEADY_FACTOR and new > old) or (high < 1 / STEADY_FACTOR and new < old):
                name = f"all {len(ratios)} of {'/'.join(map(str, series))}"
                yield slower, "slower" if slower else "faster", solver, name, _seconds(old), _seconds(new)


def _seconds(time: float) -> str:
    return f"{time:.3g} s"
