"""Scores a trial of `tune` against its rival, by the order that every experiment uses."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from backbench.core.records import RESOLUTION_S, Run
from backbench.core.values import Goal
from backbench.searches.tuning import Gain

from .order import as_one_sample
from .statistics import primal_integral

SHIFTS = {"found": 1, "gap": 1, "solved": 1, "time": RESOLUTION_S, "integral": RESOLUTION_S, "nodes": 1}
"""Added to both figures of a ratio, so that there is one even if either is 0. For gaps it is that of the values."""
HICCUP_S = 1e-3
"""A few disturbed runs move a mean time by this much, so a smaller lead counts only if it is sure."""


def gain(goal: Goal | None, limit_s: float, rank_by: str | None, ours: Sequence[Run], theirs: Sequence[Run]) -> Gain:
    """Rank two settings by their runs on the same draws, as an experiment would. `goal` is for optimising."""
    same: dict[str, Any] = dict.fromkeys(("problem", "task", "family", "swept"), "")
    same |= {"seed": 0, "generated": False, "repeat": 0, "time_limit_s": limit_s}
    rows = []
    for draw, pair in enumerate(zip(ours, theirs, strict=True)):
        values = [run.answer if run.status == "solved" and run.answer != "no" else run.value for run in pair]
        known = [value for value in values if isinstance(value, int | float)]
        for label, run, value in zip(("ours", "theirs"), pair, values):
            row = same | {"instance": str(draw), "solver": label, "status": run.status, "cause": run.cause}
            row |= {"time_s": run.time_s, "nodes": run.nodes, "node_unit": run.node_unit}
            if goal and known:
                best = min(known) if goal.minimize else max(known)
                row["gap"] = goal.gap(value, best) if isinstance(value, int | float) else None
                row["primal_integral"] = primal_integral(run.trace, best, limit_s)
            rows.append(row)
    sample = as_one_sample(pd.DataFrame(rows), rank_by)
    if len(sample.order) == 1:  # the other failed on every draw
        return Gain(100 if sample.first == "ours" else 0.01, "solved")
    if not sample.first:
        return Gain()
    key, (first, second) = sample.leads[sample.order[1]].key, map(sample.standings.__getitem__, sample.order)
    low, high = sorted(standing.figure(key) + SHIFTS[key] for standing in (first, second))
    if key in ("time", "integral") and high - low < HICCUP_S and not sample.is_sure:
        return Gain()
    factor = high / low if high / low >= 1 else 100  # one of them has no such figure
    if key in ("found", "gap", "solved"):  # these understate the lead of settings that are also much faster
        factor = max(factor, second.mean_time_s / first.mean_time_s)
    return Gain(factor if sample.first == "ours" else 1 / factor, key)
