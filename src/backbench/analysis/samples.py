"""Splits runs into samples: the sets of instances on which solvers are compared with each other."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .measurements import Flags, Floats, merge_repeats, require_same_limits

MIN_PAIRS = 6
"""The fewest pairs for the sign test. With fewer, one of two equal solvers wins them all over 5% of the time."""
ALL_FILES = "all files"


class Duel(NamedTuple):
    """On how many instances the first of two solvers has the better, the worse, or an equally good solution."""

    better: int
    worse: int
    equal: int


class Sample(NamedTuple):
    """A series at one size, or a set of files. Each array has a row for each solver and a column for each instance."""

    series: int
    size: int | None
    """None for files."""
    solvers: list[str]
    cost: Floats
    """The time, or the time limit after a time-out or a failure. NaN where the solver has no run."""
    loss: Floats
    """The mean gap over the seeds. NaN also where no solution is known."""
    seeds: Floats
    best_cost: Floats
    worst_cost: Floats
    best_loss: Floats
    worst_loss: Floats
    finished: Flags
    """Some repeat gave an answer, right or not."""
    solved: Flags
    unproved: Flags
    optimal: Flags
    found: Flags
    failed: Flags
    void: Flags
    disputed: Flags
    unconfirmed: Flags
    excluded: Flags
    """The solver is wrong somewhere in the experiment."""

    @property
    def ranked(self) -> Flags:
        """For each solver, whether it is neither wrong anywhere, nor disputed or wholly void here."""
        return np.asarray(~((self.excluded | self.disputed).any(axis=1) | self.fails))

    @property
    def fails(self) -> Flags:
        """For each solver, whether all its runs are void."""
        return np.asarray((self.void | np.isnan(self.cost)).all(axis=1))

    @property
    def passes(self) -> Flags:
        """For each solver, whether it solved more than half of its instances."""
        return np.asarray(2 * self.solved.sum(axis=1) > (~np.isnan(self.cost)).sum(axis=1))

    def of(self, solver: str, grid: NDArray[Any]) -> NDArray[Any]:
        """Return a solver's row of one of the arrays."""
        return np.asarray(grid[self.solvers.index(solver)])

    def duel(self, solver: str, other_solver: str) -> Duel:
        own, other = self.of(solver, self.loss), self.of(other_solver, self.loss)
        return Duel(int((own < other).sum()), int((own > other).sum()), int((own == other).sum()))


GRIDS = Sample._fields[Sample._fields.index("cost") :]
FIRST_FLAG = GRIDS.index("finished")


def prepare_samples(rows: pd.DataFrame, series: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Given the result of `prepare`, flag `unconfirmed` runs, and pool instances from files.

    Their size is cleared. Files from several folders form one new series, and a large folder also keeps its own.
    """
    rows = rows.assign(solver=pd.Categorical(rows["solver"], rows["solver"].unique()))
    # If the table lacks `confirmed`, an answer counts as confirmed if a second solver gave it or it is "yes".
    solvers = rows["solver"].where(rows["solved"]).groupby(rows["case"]).transform("nunique")
    evident = (solvers > 1) | rows["answer"].isin(["yes"])
    rows["unconfirmed"] = rows["solved"] & ~rows["confirmed"].astype("boolean").fillna(evident).astype(bool)
    rows["size"] = rows["size"].astype(float).where(rows["generated"])

    parts = [rows[rows["generated"]]]
    sets = series.groupby([name for name in series if name != "family"], sort=False, dropna=False).ngroup()
    for _, files in rows[~rows["generated"]].groupby(rows["series"].map(sets), sort=False):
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
    repeats = rows.groupby(["case", "solver"], sort=False, observed=True)
    rows["seeds"] = repeats["cost"].transform("size")
    for name in ("cost", "loss"):
        rows[f"best_{name}"], rows[f"worst_{name}"] = repeats[name].transform("min"), repeats[name].transform("max")
    rows["order"] = pd.factorize(rows["series"])[0]
    rows = merge_repeats(rows).sort_values(["order", "size", "case"])
    names, solver = rows["solver"].cat.categories.tolist(), rows["solver"].cat.codes.to_numpy()
    series, sizes = rows["series"].tolist(), rows["size"].tolist()
    case = pd.factorize(rows["case"])[0]
    values = rows[list(GRIDS)].to_numpy(dtype=float).T
    starts, found = np.flatnonzero(~rows.duplicated(["series", "size"])), []
    for start, end in zip(starts, [*starts[1:], len(rows)]):
        present, down = np.unique(solver[start:end], return_inverse=True)
        across = case[start:end] - case[start]
        grids = np.full((len(values), len(present), across[-1] + 1), np.nan)
        grids[:, down, across] = values[:, start:end]
        size, solvers = None if np.isnan(sizes[start]) else int(sizes[start]), [names[i] for i in present]
        found.append(Sample(series[start], size, solvers, *grids[:FIRST_FLAG], *(grids[FIRST_FLAG:] == 1)))
    return found
