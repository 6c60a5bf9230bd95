"""Splits runs into samples: the sets of instances on which solvers are compared with each other."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .measurements import Flags, Floats, merge_repeats, prepare, require_same_limits

MIN_PAIRS = 6
"""The fewest pairs for the sign test. With fewer, one of two equal solvers wins them all over 5% of the time."""
ALL_FILES = "all files"


class Sample(NamedTuple):
    """A series at one size, or a set of files. Each array has a row for each solver and a column for each instance."""

    series: int
    size: int | None
    """None for files."""
    solvers: list[str]
    repeated: bool
    cost: Floats
    """The time, or the time limit if unsolved. NaN where the solver has no run."""
    finished: Flags
    """Some repeat gave an answer, right or not."""
    solved: Flags
    failed: Flags
    disputed: Flags
    unconfirmed: Flags
    excluded: Flags
    """The solver is wrong somewhere in the experiment."""


def prepare_samples(runs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Prepare the runs as `prepare` does, flag `excluded` and `unconfirmed` runs, and pool instances from files.

    Their size is cleared. Files from several folders form one new series, and a large folder also keeps its own.
    """
    rows, series = prepare(runs)
    rows["solver"] = pd.Categorical(rows["solver"], rows["solver"].unique())
    rows["excluded"] = rows["solver"].isin(rows["solver"][rows["wrong"]])
    # If the table lacks `confirmed`, an answer counts as confirmed if a second solver gave it or it is "yes".
    solvers = rows["solver"].where(rows["solved"]).groupby(rows["case"]).transform("nunique")
    evident = (solvers > 1) | rows["answer"].isin(["yes"])
    rows["unconfirmed"] = rows["solved"] & ~rows["confirmed"].astype("boolean").fillna(evident).astype(bool)
    rows["size"] = rows["size"].astype(float).where(rows["generated"])

    parts = [rows[rows["generated"]]]
    for _, files in rows[~rows["generated"]].groupby(["problem", "task"], sort=False, observed=True):
        if files["series"].nunique() > 1:
            require_same_limits(files, ["task"])
            parts.append(files.assign(series=len(series)))
            whole_set = series.iloc[files["series"].to_numpy()[:1]].assign(family=ALL_FILES)
            series = pd.concat([series, whole_set], ignore_index=True)
            files = files[files.groupby("series")["case"].transform("nunique") >= MIN_PAIRS]
        parts.append(files)
    return pd.concat(parts, ignore_index=True), series


def samples(rows: pd.DataFrame) -> list[Sample]:
    """Return the samples in rows from `prepare_samples`, series by series and in order of size."""
    # A file is in both its folder's series and the whole set's.
    rows = rows.assign(case=rows.groupby(["series", "case"], sort=False).ngroup())
    rows["repeated"] = rows.duplicated(["case", "solver"], keep=False)
    rows["order"] = pd.factorize(rows["series"])[0]
    rows = merge_repeats(rows).sort_values(["order", "size", "case"])
    names, solver = rows["solver"].cat.categories.tolist(), rows["solver"].cat.codes.to_numpy()
    series, sizes, repeated = (rows[name].tolist() for name in ("series", "size", "repeated"))
    case = pd.factorize(rows["case"])[0]
    values = rows[list(Sample._fields[4:])].to_numpy(dtype=float).T
    starts, found = np.flatnonzero(~rows.duplicated(["series", "size"])), []
    for start, end in zip(starts, [*starts[1:], len(rows)]):
        present, down = np.unique(solver[start:end], return_inverse=True)
        across = case[start:end] - case[start]
        grids = np.full((len(values), len(present), across[-1] + 1), np.nan)
        grids[:, down, across] = values[:, start:end]
        size, solvers = None if np.isnan(sizes[start]) else int(sizes[start]), [names[i] for i in present]
        found.append(Sample(series[start], size, solvers, any(repeated[start:end]), grids[0], *(grids[1:] == 1)))
    return found
