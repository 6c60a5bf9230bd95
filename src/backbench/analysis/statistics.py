"""Statistics that describe each solver on its own: medians, growth with size, competition scores, and progress.

None of them says who is first. That is the job of `order`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from backbench.core.records import RESOLUTION_S, VIRTUAL_BEST

from .measurements import GROWTH, MEDIANS, SCORES, SUMMARY, Floats, labelled, merge_repeats, require_same_limits
from .order import Runs, Study

ROW = ["series", "size", "solver"]
MIN_SIZES = 4
MIN_FIT = 0.9
CURVE_POINTS = 100


def summary(runs: Runs) -> pd.DataFrame:
    """Return counts of runs, and the median and quartiles of time and nodes, for each family, size and solver.

    The quartiles are over the instances, each with the median of its repeats. A run that is neither solved nor
    unproved counts as the time limit, and `lower_bound` then says that the row's figures may be too low.
    """
    study = Study.of(runs)
    rows = study.rows.assign(runs=1, timeouts=study.rows["status"] == "timeout")
    counts = ["runs", "solved", "unproved", "wrong", "timeouts"]
    table = _medians(study).rename(columns={"time_s": "time_median_s", "nodes": "nodes_median"})
    table[counts] = rows.groupby(ROW, sort=False, dropna=False)[counts].sum().to_numpy(dtype=int)
    table["lower_bound"] = table["solved"] + table["unproved"] < table["runs"]
    return labelled(table, study.names, SUMMARY)


def medians(runs: Runs) -> pd.DataFrame:
    """Return the median time and nodes for each family, size and solver, and whether each is only a lower bound.

    Wrong, crashed and declined runs count as the limit, and have no nodes. Unproved runs have their true time.
    """
    study = Study.of(runs)
    return labelled(_medians(study), study.names, MEDIANS)


def _medians(study: Study) -> pd.DataFrame:
    rows = merge_repeats(study.rows)
    nodes = rows["nodes"].mask(rows["failed"])
    # A median is exact if it stays the same when every unsolved run is taken to go on for ever.
    for_ever = np.finfo(float).max / 4
    rows = rows.assign(
        nodes=nodes,
        failed=rows["failed"] & ~rows["unproved"],
        most_time=rows["cost"].where(
            rows["solved"] | (rows["unproved"] & (rows["cost"] < rows["time_limit_s"])), for_ever
        ),
        most_nodes=nodes.where(rows["solved"], for_ever),
    )
    grouped = rows.groupby(ROW, sort=False, dropna=False)
    table = grouped.agg(
        instances=("solved", "size"),
        **{name: (name, "sum") for name in ("solved", "failed", "unproved", "wrong")},
        time_s=("cost", "median"),
        most_time=("most_time", "median"),
        nodes=("nodes", "median"),
        most_nodes=("most_nodes", "median"),
        node_unit=("node_unit", "max"),
    )
    for quartile, share in (("q1", 0.25), ("q3", 0.75)):
        table[[f"time_{quartile}_s", f"nodes_{quartile}"]] = grouped[["cost", "nodes"]].quantile(share).to_numpy(float)
    table["time_is_bound"] = table["most_time"] > table["time_s"]
    table["nodes_is_bound"] = table["most_nodes"] > table["nodes"]
    return table.reset_index()


def growth(runs: Runs) -> pd.DataFrame:
    """Fit `factor^size` and `size^exponent` to each family's and solver's medians, and return the better fit.

    Only sizes with an exact median are fitted. `r_squared` is that of the logarithms. `quality` is "good",
    "poor", "too few sizes", or "understates" if a size that timed out took more than the fit allows.
    """
    study = Study.of(runs)
    table, fits = _medians(study).dropna(subset="size"), []
    table = table[table["size"] > 0]
    sizes, none_failed = table["size"].to_numpy(dtype=float), (table["failed"] == 0).to_numpy()
    units = table["node_unit"].to_numpy()
    groups: dict[Any, Any] = table.groupby(["series", "solver"], sort=False).indices
    for measure, flag, floor in (("time_s", "time_is_bound", RESOLUTION_S), ("nodes", "nodes_is_bound", 1)):
        values, is_bound = table[measure].to_numpy(dtype=float), table[flag].to_numpy(dtype=bool)
        for key, own in groups.items():
            if not np.isnan(values[own]).all():
                exact = own[~is_bound[own] & (values[own] >= floor)]
                bounds = own[is_bound[own] & none_failed[own]]
                fit = _fit(sizes[exact], values[exact], sizes[bounds], values[bounds])
                unit = "seconds" if measure == "time_s" else max(units[own])
                fits.append((*key, measure, unit, len(exact), len(bounds), *fit))
    return labelled(fits, study.names, GROWTH)


def _fit(sizes: Floats, values: Floats, bound_sizes: Floats, bounds: Floats) -> tuple[str, float, float, float, str]:
    if len(sizes) < MIN_SIZES:
        return "", np.nan, np.nan, np.nan, "too few sizes"
    logs, fits = np.log(values), []
    for model, scale in (("polynomial", np.log), ("exponential", np.positive)):
        slope, offset = np.polyfit(scale(sizes), logs, 1)
        error = np.var(logs - slope * scale(sizes))
        r_squared = 1 - error / np.var(logs) if np.ptp(logs) else 1.0
        understates = np.any(slope * scale(bound_sizes) + offset < np.log(np.maximum(bounds, 1e-9) / 2))
        quality = "understates" if understates else "good" if r_squared >= MIN_FIT else "poor"
        factor, exponent = (np.nan, slope) if model == "polynomial" else (np.exp(slope), np.nan)
        fits.append((model, factor, exponent, r_squared, quality))
    return max(fits, key=lambda fit: fit[3])


def scores(runs: Runs) -> pd.DataFrame:
    """Return the instances solved, PAR2, and the largest size reached, for each family and solver.

    PAR2 is the mean time, with twice the limit for each instance unsolved or not attempted. A heuristic, whose
    runs end unproved and solve nothing, has none. A size is reached if more than half of its instances are solved.
    The virtual best takes each instance's fastest right run.
    """
    study = Study.of(runs)
    rows, virtual = merge_repeats(study.rows), VIRTUAL_BEST
    while (rows["solver"] == virtual).any():
        virtual += " of all"
    best = rows.sort_values(["solved", "cost"], ascending=[False, True]).drop_duplicates("case")
    rows = pd.concat([rows, best.sort_index().assign(solver=virtual, wrong=False, unproved=False)], ignore_index=True)
    rows["spent"] = rows["cost"].where(rows["solved"], 0)
    rows["instances"] = rows.groupby("series")["case"].transform("nunique")
    share = rows.groupby(ROW, dropna=False)["solved"].transform("mean")
    rows["reached"] = rows["size"].astype("Int64").where(share > 0.5)
    table = (
        rows.sort_values("series", kind="stable")
        .groupby(["series", "solver"], sort=False)
        .agg(
            instances=("instances", "first"),
            solved=("solved", "sum"),
            unproved=("unproved", "any"),
            wrong=("wrong", "sum"),
            spent=("spent", "sum"),
            limit=("time_limit_s", "max"),
            largest_size=("reached", "max"),
        )
    )
    penalty = 2 * table["limit"] * (table["instances"] - table["solved"])
    table["par2_s"] = ((table["spent"] + penalty) / table["instances"]).mask(table["unproved"] & (table["solved"] == 0))
    return labelled(table.reset_index(), study.names, SCORES)


def _pooled(runs: Runs) -> pd.DataFrame:
    """Return a row for each instance and solver, for a curve that pools the families of a problem and task."""
    rows = Study.of(runs).rows
    require_same_limits(rows, ["problem", "task"])
    return merge_repeats(rows)


def cactus(runs: Runs) -> pd.DataFrame:
    """Return how many instances each solver solves within each time, for each problem and task."""
    rows = _pooled(runs)
    rows = rows[rows["solved"]].sort_values("cost")
    count = rows.groupby(["problem", "task", "solver"]).cumcount() + 1
    return rows[["problem", "task", "solver"]].assign(time_s=rows["cost"], solved=count).reset_index(drop=True)


def performance_profile(runs: Runs) -> pd.DataFrame:
    """Return the share of instances that each solver solves within `factor` of the fastest, by problem and task."""
    rows = _pooled(runs)
    rows = rows.assign(instances=rows.groupby(["problem", "task"])["case"].transform("nunique"))
    rows = rows[rows["solved"]]
    time = pd.Series(np.maximum(rows["cost"], RESOLUTION_S), rows.index)  # closer than this is a tie
    rows = rows.assign(factor=time / time.groupby(rows["case"]).transform("min")).sort_values("factor")
    rows["solved_share"] = (rows.groupby(["problem", "task", "solver"]).cumcount() + 1) / rows["instances"]
    columns = ["problem", "task", "solver", "factor"]
    return rows.drop_duplicates(columns, keep="last")[[*columns, "solved_share"]].reset_index(drop=True)


def solvable_share(agreement: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return the share of instances that have a solution. `low` leaves out undecided ones, and `high` counts them."""
    answer = agreement["answer"].fillna("").astype(str)
    none = (answer == "no") | ((agreement["task"] == "count") & (answer == "0"))
    rows = agreement[by].assign(low=(answer != "") & ~none, high=~none)
    return rows.groupby(by, sort=False, dropna=False).mean().reset_index()


def latest_s(limit_s: float) -> float:
    """Return the last moment at which a solution counts. A solver may search up to the limit, and only then report."""
    return 1.1 * limit_s + 0.02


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
    """Return each solver's mean gap at times up to the limit, over the runs in which it found a solution.

    A curve starts when all those runs have one, so it ends at the mean gap of the ranking.
    """
    run = ["instance", "solver", "repeat"]
    rows = Study.of(runs).rows
    limit = rows["time_limit_s"].max()
    # Each instance counts once, however often it was repeated.
    rows = rows.assign(weight=1 / rows.groupby(["solver", "case"])["solver"].transform("size"))
    rows = rows[rows["found"]].reset_index(drop=True)
    found = improvements.dropna(subset="gap").merge(rows[run].reset_index(names="row"), on=run)
    if (found := found[found["time_s"] <= latest_s(limit)]).empty:
        return pd.DataFrame(columns=["solver", "time_s", "gap"])
    times = np.geomspace(np.clip(found["time_s"].min() / 2, 1e-6, limit / 10), limit, CURVE_POINTS)
    found = found.assign(step=np.searchsorted(times, found["time_s"]).clip(max=CURVE_POINTS - 1))
    by_step = {step: (new["row"].to_numpy(), new["gap"].to_numpy(float)) for step, new in found.groupby("step")}
    (solver_of, solvers), weights = rows["solver"].factorize(), rows["weight"].to_numpy()
    gaps, instances, points = np.full(len(rows), np.inf), np.bincount(solver_of, weights), []
    for step, time_s in enumerate(times):
        if step in by_step:
            np.minimum.at(gaps, *by_step[step])
        means = np.bincount(solver_of, weights * gaps) / instances
        points += [(solver, time_s, mean) for solver, mean in zip(solvers, means) if mean < np.inf]
    return pd.DataFrame(points, columns=["solver", "time_s", "gap"])
