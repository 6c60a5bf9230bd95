"""The table of instances against solvers, for a paper."""

from decimal import Decimal
from statistics import fmean, median
from typing import NamedTuple

import pandas as pd

from backbench.analysis.measurements import outcomes

from .cells import Cell, Row, Table, digits, without_folder
from .solvers import Roster

SEEDS = "Of several seeds, a time is the median, and a value the mean."
PLAIN = "Times are in seconds, and the fastest is bold."
OPTIMIZING = "Times are in seconds. The best value and the fastest proof are bold. *: proved optimal."


def instance_table(runs: pd.DataFrame, title: str, roster: Roster, limit: str) -> Table:
    """Set the instances of one problem and task against the solvers."""
    solvers, is_optimizing = roster.in_order(set(runs["solver"])), any(runs["best_known"])
    instances: dict[str, dict[str, list[Row]]] = {}
    for run in runs.assign(status=outcomes(runs)).to_dict("records"):
        instances.setdefault(run["instance"], {}).setdefault(run["solver"], []).append(run)
    rows = []
    for name, by_solver in zip(without_folder(list(instances)), instances.values()):
        entries = {solver: _entry(own, is_optimizing, roster.is_wrong(solver)) for solver, own in by_solver.items()}
        least_gap = min((each.gap for each in entries.values() if each.gap is not None), default=None)
        least_time = min((each.proof_s for each in entries.values() if each.proof_s is not None), default=None)
        every = [run for own in by_solver.values() for run in own]
        right = (run for run in every if run["status"] == "solved" and not roster.is_wrong(run["solver"]))
        answer = next((run["answer"] for run in right), "")
        row = [Cell(name), Cell(every[0]["best_known"] or answer)]
        for each in (entries.get(solver, Entry()) for solver in solvers):
            if is_optimizing:
                row.append(Cell(each.value, best=each.gap is not None and each.gap == least_gap))
            row.append(Cell(each.time, best=each.proof_s is not None and each.proof_s == least_time))
        rows.append(row)
    caption, terms = f"{title}, with {limit}", [SEEDS] if runs["repeat"].any() else []
    if not is_optimizing:
        return Table(caption, ["instance", "answer", *solvers], rows, [PLAIN, *terms])
    groups = ["", "", *(name for name in solvers for _ in range(2))]
    head = ["instance", "best known", *["value", "time"] * len(solvers)]
    return Table(caption, head, rows, [OPTIMIZING, *terms], groups)


class Entry(NamedTuple):
    """What one solver did on one instance, over its seeds. Only a right solver can be the best, or prove anything."""

    value: str = ""
    time: str = ""
    gap: float | None = None
    proof_s: float | None = None


def _entry(seeds: list[Row], is_optimizing: bool, is_wrong: bool) -> Entry:
    states, values = {run["status"] for run in seeds}, [run["value"] for run in seeds]
    if challenge := sorted(states & {"wrong", "disputed"}):
        return Entry(challenge[-1], "" if is_optimizing else challenge[-1])
    time_s, is_solved = median(run["time_s"] for run in seeds), states == {"solved"}
    # Without a column of values, a time alone would pass for that of a solved run.
    endings = states - ({"solved", "unproved"} if is_optimizing else {"solved"})
    entry = Entry(
        "", ", ".join(sorted(endings)) or digits(time_s), None, time_s if is_solved and not is_wrong else None
    )
    if not all(values):
        some = f"{sum(map(bool, values))} of {len(values)} seeds" if any(values) else "none"
        return entry._replace(value=seeds[0]["answer"] if is_solved else some)
    places = max(len(value.partition(".")[2]) for value in values) + 1
    value = values[0] if len(set(values)) == 1 else f"{sum(map(Decimal, values)) / len(values):.{places}f}"
    gap = None if is_wrong else float(f"{fmean(run['gap'] for run in seeds):.12g}")
    return entry._replace(value=value + ("" if entry.proof_s is None else "*"), gap=gap)
