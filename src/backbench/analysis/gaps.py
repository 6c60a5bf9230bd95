"""Measures how good a solution is, and how soon it came."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .study import Runs, Study

CURVE_POINTS = 100


def latest_s(limit_s: float) -> float:
    """Return the last moment at which a solution counts. A solver may search up to the limit, and only then report."""
    return 1.1 * limit_s + 0.02


def gap(value: int, best: int) -> float:
    """Return the distance from the best known value, as a share of it. A best of 0 counts as 1, the smallest step."""
    try:
        return abs(value - best) / max(abs(best), 1)
    except OverflowError:
        return 1e100  # past any float, but this can still be summed


def primal_gap(value: float, best: float) -> float:
    """Return Berthold's primal gap, which is between 0 and 1."""
    return 1.0 if value * best < 0 else abs(value - best) / (max(abs(value), abs(best)) or 1)


def primal_integral(trace: Sequence[Sequence[float]], best: float, limit_s: float) -> float:
    """Integrate the primal gap of a trace of times and values up to the limit. It is 1 until the first solution."""
    area, since, height = 0.0, 0.0, 1.0
    for time_s, value in trace:
        until = min(time_s, limit_s)
        area, since, height = area + height * (until - since), until, primal_gap(value, best)
    return area + height * (limit_s - since)


def gap_curve(runs: Runs, improvements: pd.DataFrame) -> pd.DataFrame:
    """Return each solver's mean gap at times up to the limit. It ends at the mean gap of the ranking."""
    run = ["instance", "solver", "repeat"]
    rows = Study.of(runs).rows.dropna(subset="loss").reset_index(drop=True)
    found = improvements.dropna(subset="gap").merge(rows[run].reset_index(names="row"), on=run)
    limit = rows["time_limit_s"].max()
    if (found := found[found["time_s"] <= latest_s(limit)]).empty:
        return pd.DataFrame(columns=["solver", "time_s", "gap"])
    times = np.geomspace(np.clip(found["time_s"].min() / 2, 1e-6, limit / 10), limit, CURVE_POINTS)
    found = found.assign(step=np.searchsorted(times, found["time_s"]).clip(max=CURVE_POINTS - 1))
    by_step = {step: (each["row"].to_numpy(), each["gap"].to_numpy(float)) for step, each in found.groupby("step")}
    solver_of, solvers = rows["solver"].factorize()
    # Each instance counts once, however often it was repeated.
    weights = 1 / rows.groupby(["solver", "case"])["solver"].transform("size").to_numpy()
    gaps, instances, points = rows["no_solution"].to_numpy(float, copy=True), np.bincount(solver_of, weights), []
    for step, time_s in enumerate(times):
        if step in by_step:
            np.minimum.at(gaps, *by_step[step])
        means = np.bincount(solver_of, weights * gaps) / instances
        points += [(solver, time_s, mean) for solver, mean in zip(solvers, means)]
    return pd.DataFrame(points, columns=["solver", "time_s", "gap"])
