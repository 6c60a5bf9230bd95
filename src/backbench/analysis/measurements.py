"""What every statistic starts from: one time for each instance and solver, and whether it is only a bound."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backbench.core.records import CHECKING_TOO_SLOW, RUN_COLUMNS

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
# The tables' other columns, working ones included, which a swept parameter must keep clear of. Tests find any gap.
OWN_COLUMNS = {
    "after", "before", "behind", "bound", "challenged", "contenders", "cost", "culprits", "evidence", "exponent",
    "factor", "failed", "faster", "fastest", "fine", "first_size", "high", "instances", "largest_size", "last_size",
    "lead", "leader", "limit", "low", "lower_bound", "margin", "measure", "model", "most_nodes", "most_time",
    "nodes_is_bound", "nodes_median", "nodes_q1", "nodes_q3", "open", "other", "overall", "pairs", "par2_s", "places",
    "position", "quality", "r_squared", "rank", "ratio", "reached", "runner_up", "runs", "series", "shown", "sizes",
    "slowest", "solved", "solved_share", "spent", "state", "swept", "time_is_bound", "time_median_s", "time_q1_s",
    "time_q3_s", "timed_out_sizes", "timeouts", "trace", "unit", "wrong",
}  # fmt: skip


def series_keys(runs: pd.DataFrame) -> list[str]:
    """The columns that name a series of sizes: a family under a task, at one value of any swept parameter."""
    return ["problem", "task", "family", *swept_columns(runs)]


def swept_columns(runs: pd.DataFrame) -> list[str]:
    """Instances are named after what was swept, which tells it from a column that a user added."""
    name = "".join(runs["instance"].head(1))
    added = [each for each in runs.columns if each not in RUN_COLUMNS]
    return [each for each in added if f"-{each}=" in name or f"-{each.removeprefix('param_')}=" in name]


def sweep_column(parameter: str, solvers: Iterable[str]) -> str:
    return f"param_{parameter}" if parameter in {*RUN_COLUMNS, *OWN_COLUMNS, *solvers} else parameter


def family_label(row: Mapping[Any, Any], runs: pd.DataFrame) -> str:
    return ", ".join([row["family"], *(f"{name} {row[name]}" for name in swept_columns(runs))])


def is_challenged(runs: pd.DataFrame) -> "pd.Series[bool]":
    return runs["verdict"].isin(["wrong", "disputed"])


def outcomes(runs: pd.DataFrame) -> "pd.Series[str]":
    """Each run's status, or its verdict where that speaks against it."""
    return runs["status"].mask(is_challenged(runs), runs["verdict"])


def scored(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs, with `solved` for a complete answer that stands, and `cost`: the time, or else the limit."""
    challenged = is_challenged(runs)
    solved = (runs["status"] == "solved") & ~challenged
    return runs.assign(
        solved=solved,
        wrong=runs["verdict"] == "wrong",
        challenged=challenged,
        failed=~solved & (challenged | (runs["status"] != "timeout") | (runs["detail"] == CHECKING_TOO_SLOW)),
        cost=runs["time_s"].where(solved, runs["time_limit_s"]),
    )


def measurements(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each instance and solver. Of repeats the median counts, and all must be solved."""
    each = scored(runs)
    if not each["repeat"].any():
        return each
    grouped = each.groupby(["instance", "solver"], sort=False)
    each = each.assign(
        solved=grouped["solved"].transform("all"),
        wrong=grouped["wrong"].transform("any"),
        challenged=grouped["challenged"].transform("any"),
        failed=grouped["failed"].transform("any"),
        cost=grouped["cost"].transform("median"),
        nodes=grouped["nodes"].transform("median"),
    )
    return each.drop_duplicates(["instance", "solver"])


@dataclass(frozen=True)
class Cell:
    """One series at one size. Each array has a row for each instance and a column for each solver."""

    key: dict[str, Any]
    solvers: list[str]
    cost: Floats
    """NaN where the solver has no run."""
    solved: Flags
    failed: Flags
    """Unsolved for another reason than time, so that its time says nothing."""
    challenged: Flags
    """Wrong or disputed."""


def cells(runs: pd.DataFrame) -> Iterator[Cell]:
    """In order of series and size."""
    rows, keys = measurements(runs), [*series_keys(runs), "size"]
    series = rows.groupby(keys[:-1], sort=False, dropna=False).ngroup()
    rows = rows.assign(series=series).sort_values(["series", "size"], kind="stable")
    solver, names = pd.factorize(pd.Categorical(rows["solver"], runs["solver"].unique()), sort=True)
    instance = pd.factorize(rows["instance"])[0]
    columns = [rows[name].to_numpy(dtype=float) for name in ("cost", "solved", "failed", "challenged")]
    starts = np.flatnonzero(~rows.duplicated(["series", "size"]))
    labels = rows[keys].iloc[starts].to_dict("records")
    for key, start, end in zip(labels, starts, [*starts[1:], len(rows)]):
        present, across = np.unique(solver[start:end], return_inverse=True)
        down = instance[start:end] - instance[start]
        grids = np.full((4, down.max() + 1, len(present)), np.nan)
        grids[:, down, across] = [column[start:end] for column in columns]
        flags = grids[1:] == 1
        yield Cell({str(k): v for k, v in key.items()}, [str(names[i]) for i in present], grids[0], *flags)
