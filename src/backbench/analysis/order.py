"""Puts solvers in order. Every table, sentence and chart that says who is first takes it from here.

A *sample* is a set of instances on which solvers are compared: a family at one size, or a set of files. Its solvers
are ordered by these keys, each of which breaks the ties of the one before:

1. more instances with a solution;
2. the smaller mean gap over those;
3. more instances solved;
4. the smaller shifted geometric mean of time, with the time limit for each instance unsolved.

The first two apply only when optimising, and `rank_by` puts another key in front. A solver that is wrong anywhere has
no place. One that gave out at a smaller size comes after those that still run. Whether a lead is *sure* is a separate
fact, which the sign test in `pairs` decides.

A *series* is a family's samples in order of size, and a `Study` holds the series of a table of runs. To compare
solvers on any table of runs as a whole, use `as_one_sample`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from math import inf, isnan, nan
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from backbench.catalog.engines import ENGINES
from backbench.core.errors import InputError
from backbench.core.records import RESOLUTION_S

from .measurements import Flags, Floats, pool_files, prepare, require_same_limits, without_copies
from .pairs import Outcomes, sign_test

KEYS = ("found", "gap", "solved", "time")
FIRST_KEYS = ("gap", "solved", "time", "integral", "nodes")
"""What `rank_by` may be."""
HAND_WRITTEN, MODEL, OWN = "hand-written", "model", "yours"
BUILT_IN_KINDS = {engine.name: HAND_WRITTEN if engine.is_handwritten else MODEL for engine in ENGINES}


def check_rank_by(rank_by: str | None) -> None:
    if rank_by is not None and rank_by not in FIRST_KEYS:
        raise InputError(f"--rank-by must be {', '.join(FIRST_KEYS[:-1])} or {FIRST_KEYS[-1]}, not {rank_by!r}")


class Standing(NamedTuple):
    """One solver's figures on a sample. A count of instances is a fraction if only some of their seeds count."""

    instances: int
    seeds: int
    found: float
    mean_gap: float
    solved: float
    mean_time_s: float
    unproved: float
    best: float
    optimal: float
    bounded: float
    bound_gap: float
    time_s: float
    time_to_best_s: float
    primal_integral: float
    timed: float
    declined: float
    build_share: float
    nodes: float

    def figure(self, key: str) -> float:
        names = {"gap": "mean_gap", "time": "mean_time_s", "integral": "primal_integral"}
        return float(getattr(self, names.get(key, key)))

    def loss(self, key: str) -> float:
        """Return the figure of a key in a form that sorts the best first, and a missing figure last."""
        figure = self.figure(key)
        return inf if isnan(figure) else -figure if key in ("found", "solved", "best") else figure

    @property
    def solves_most(self) -> bool:
        return 2 * self.solved > self.instances


def _standing(outcomes: Outcomes, with_nodes: Flags) -> Standing:
    counts = ("found", "solved", "unproved", "best", "optimal", "bounded", "timed", "declined")
    return Standing(
        instances=len(outcomes.seeds),
        seeds=int(outcomes.seeds.max()),
        **{name: _rounded(getattr(outcomes, name).sum()) for name in counts},
        mean_gap=_mean(outcomes.gap, outcomes.found),
        bound_gap=_mean(outcomes.bound_gap, outcomes.bounded),
        primal_integral=_mean(outcomes.primal_integral, outcomes.seeds > 0),
        build_share=_mean(outcomes.build_share, outcomes.timed),
        mean_time_s=_shifted_geometric_mean(outcomes.cost, RESOLUTION_S),
        nodes=_shifted_geometric_mean(np.where(outcomes.solved == 1, outcomes.nodes, nan)[with_nodes], 1),
        time_s=_median(outcomes.time_s),
        time_to_best_s=_median(outcomes.time_to_best_s),
    )


def _rounded(figure: float) -> float:
    """Round to twelve digits, so that the order of a sum cannot part two equal figures."""
    return float(f"{figure:.12g}")


def _mean(figures: Floats, weights: Floats | Flags) -> float:
    counts = ~np.isnan(figures) & (weights > 0)
    return _rounded(figures[counts] @ weights[counts] / weights[counts].sum()) if counts.any() else nan


def _median(figures: Floats) -> float:
    return float(median(figures[~np.isnan(figures)].tolist() or [nan]))


def _shifted_geometric_mean(figures: Floats, shift: float) -> float:
    """Average so that no one large figure dominates, and no ratio between figures below `shift` does either."""
    return _rounded(shift * np.expm1(np.log1p(figures / shift).mean())) if len(figures) else nan


class Lead(NamedTuple):
    """Why one solver stands above another."""

    key: str
    """The first key on which they differ. It is "reach" if the other has given out, and empty if they tie."""
    is_sure: bool
    is_clear: bool
    """The lead is sure, or else large and on every one of too few instances for the test."""
    tested_on: "Sample"
    """The largest sample that both ran."""


@dataclass(frozen=True, eq=False)
class Sample:
    size: int | None
    """None for files."""
    instances: Sequence[str]
    outcomes: Mapping[str, Outcomes]
    """Those of each solver that ran here."""
    node_units: Mapping[str, str]
    rank_by: str | None = None
    is_disputed: bool = False
    """Solvers disagree somewhere in the series, and nothing shows who is right. Then nobody is ranked."""
    smaller: "Sample | None" = field(default=None, repr=False)

    def count(self, solver: str, flag: str) -> int:
        """Count the instances on which some repeat of a solver has this flag, such as "wrong"."""
        return int((getattr(self.outcomes[solver], flag) > 0).sum()) if solver in self.outcomes else 0

    @cached_property
    def contestants(self) -> list[str]:
        """The solvers that are compared here: all but the wrong ones, and those that failed on every instance."""
        return [
            solver
            for solver, outcomes in self.outcomes.items()
            if not (self.is_disputed or self.count(solver, "excluded")) and outcomes.has_tried
        ]

    @cached_property
    def shared(self) -> Flags:
        """The instances that every contestant ran. After a merge or an interruption, these may not be all."""
        ran = [self.outcomes[solver].ran for solver in self.contestants]
        return np.asarray(np.all([np.ones(len(self.instances), bool), *ran], axis=0))

    @cached_property
    def with_nodes(self) -> Flags:
        """The instances on which nodes are averaged: those solved by every contestant that solved any, with a count."""
        counted = [(own.solved == 1) & (own.nodes >= 0) for own in map(self.outcomes.__getitem__, self.contestants)]
        return np.asarray(np.all([self.shared, *(flags for flags in counted if flags.any())], axis=0))

    @cached_property
    def standings(self) -> dict[str, Standing]:
        standings = {}
        for solver, outcomes in self.outcomes.items():
            own = shared if (shared := outcomes.ran & self.shared).any() else outcomes.ran
            standings[solver] = _standing(outcomes if own.all() else outcomes.on(own), self.with_nodes[own])
        return standings

    @cached_property
    def node_unit(self) -> str | None:
        """The unit in which the contestants count nodes. It is None if they use several, or count none."""
        units = {self.node_units[solver] for solver in self.contestants if (self.outcomes[solver].nodes >= 0).any()}
        return units.pop() if len(units) == 1 else None

    @cached_property
    def keys(self) -> list[str]:
        """The keys that apply here, in order."""
        has_solutions = any(standing.found for standing in self.standings.values())
        applies = dict.fromkeys(("found", "gap", "integral"), has_solutions) | {"nodes": self.node_unit is not None}
        return [key for key in dict.fromkeys((self.rank_by, *KEYS)) if key and applies.get(key, True)]

    @cached_property
    def has_results(self) -> bool:
        """Whether the contestants have an instance in common, and one of them solved any or found a solution."""
        standings = map(self.standings.__getitem__, self.contestants)
        return bool(self.shared.any()) and any(standing.solved or standing.found for standing in standings)

    @cached_property
    def stopped(self) -> dict[str, "Sample"]:
        """The solvers that gave out at a smaller size, best first, each with the last sample in which it competed."""
        if not (smaller := self.smaller):
            return {}
        stopped = {}
        for solver in smaller._best_first:
            own = smaller.outcomes[solver]
            kept_up = np.nanmean(own.solved + own.unproved * own.found) > 0.5  # as `--sizes auto` decides
            if solver in self.outcomes or not kept_up:
                stopped[solver] = smaller
        return {solver: last for solver, last in (stopped | smaller.stopped).items() if solver not in self.contestants}

    @cached_property
    def _best_first(self) -> list[str]:
        # Solvers that tie share a place. The figures that are not keys then decide which is listed first.
        keys = [*self.keys, "best", "bound_gap", "time_to_best_s", "integral"]
        return sorted(self.contestants, key=lambda solver: [self.standings[solver].loss(key) for key in keys])

    @cached_property
    def places(self) -> dict[str, int]:
        """Each ranked solver's place, best first. Nobody has one if nobody has a result."""
        places: dict[str, int] = {}
        above = ""
        for place, solver in enumerate([*self._best_first, *self.stopped] if self.has_results else [], 1):
            places[solver] = place if not above or self._deciding_key(above, solver) else places[above]
            above = solver
        return places

    @property
    def order(self) -> list[str]:
        """The ranked solvers, best first."""
        return list(self.places)

    @property
    def first(self) -> str:
        """The first solver, or "" if there is none or several tie."""
        firsts = [solver for solver, place in self.places.items() if place == 1]
        return firsts[0] if len(firsts) == 1 else ""

    @cached_property
    def leads(self) -> dict[str, Lead]:
        """The lead of the top solver over each of the others."""
        return {other: self.lead(self.order[0], other) for other in self.order[1:]}

    @property
    def is_sure(self) -> bool:
        """Whether the first solver is surely better than every other."""
        return bool(self.leads) and all(lead.is_sure for lead in self.leads.values())

    @property
    def is_clear(self) -> bool:
        return bool(self.leads) and all(lead.is_clear for lead in self.leads.values())

    def lead(self, solver: str, other: str) -> Lead:
        """Return the lead of a solver over one that does not stand above it."""
        key = self._deciding_key(solver, other)
        if last := self.stopped.get(other):
            was_ahead = solver in last.contestants and last.places.get(solver, inf) < last.places.get(other, 0)
            before = last.lead(solver, other) if was_ahead else Lead(key, False, False, last)
            goes_on = solver in self.contestants and self.standings[solver].solves_most
            return Lead(key, before.is_sure, before.is_clear or goes_on, last)
        if not key:
            return Lead(key, False, False, self)
        own, others = self.outcomes[solver], self.outcomes[other]
        if not self.shared.all():
            own, others = own.on(self.shared), others.on(self.shared)
        return Lead(key, *sign_test(own, others, self.keys), self)

    def _deciding_key(self, solver: str, other: str) -> str:
        if last := self.stopped.get(other):
            return last._deciding_key(solver, other) if self.stopped.get(solver) is last else "reach"
        own, others = self.standings[solver], self.standings[other]
        return next((key for key in self.keys if own.loss(key) != others.loss(key)), "")

    def one_instance(self, index: int) -> "Sample":
        """Return a sample of just one of the instances, to see who is first on it."""
        outcomes = {solver: own.on([index]) for solver, own in self.outcomes.items() if own.ran[index]}
        rank_by = self.rank_by if self.rank_by in self.keys else None
        return replace(self, instances=[self.instances[index]], outcomes=outcomes, rank_by=rank_by, smaller=None)


@dataclass(frozen=True, eq=False)
class Series:
    number: int
    name: Mapping[Any, Any]
    """Its problem, task, family and swept values."""
    samples: list[Sample]
    time_limit_s: float

    @cached_property
    def solvers(self) -> list[str]:
        return list(dict.fromkeys(solver for sample in self.samples for solver in sample.outcomes))

    @cached_property
    def decider(self) -> Sample:
        """The sample whose order is that of the whole series: the largest in which there is something to rank.

        A size counts only if every rival ran there or had given out. Going on alone counts only where the solver
        solves most instances, as a heuristic can go on to any size.
        """
        ranked = [sample for sample in self.samples if sample.places]
        ranked = [sample for sample in ranked if not self.absent(sample)] or ranked
        telling = [
            sample for sample in ranked if len(sample.contestants) > 1 or sample.standings[sample.first].solves_most
        ]
        return (telling or ranked or self.samples)[-1]

    def absent(self, sample: Sample) -> list[str]:
        """Return the solvers that compete at other sizes but have no run in a sample, without having given out."""
        return [solver for solver in self._rivals if solver not in sample.outcomes and solver not in sample.stopped]

    @cached_property
    def _rivals(self) -> list[str]:
        return list(dict.fromkeys(solver for sample in self.samples for solver in sample.contestants))

    @property
    def has_dropouts(self) -> bool:
        """Whether some solver was stopped before the largest size, rather than left out of a part of a merge."""
        largest = self.samples[-1]
        return len(largest.outcomes) + len(self.absent(largest)) < len(self.solvers)

    def samples_of(self, solver: str) -> list[Sample]:
        return [sample for sample in self.samples if solver in sample.outcomes]

    def count(self, solver: str, flag: str) -> int:
        return sum(sample.count(solver, flag) for sample in self.samples)

    def reach(self, solver: str) -> int | None:
        """Return the largest size at which a solver solved more than half of the instances."""
        sizes = [sample.size for sample in self.samples_of(solver) if sample.standings[solver].solves_most]
        return sizes[-1] if sizes else None


@dataclass(frozen=True, eq=False)
class Study:
    """A prepared table of runs. It holds what the public tables have in common, so that it is worked out once."""

    rows: pd.DataFrame
    names: pd.DataFrame
    """What names each series. The `series` column of the rows indexes into it."""
    rank_by: str | None = None
    kinds: Mapping[str, str] = field(default_factory=dict)
    """Which solvers are hand-written and which are models, where their names do not tell."""
    added: frozenset[str] = frozenset()
    """The solvers that came from --with."""

    @staticmethod
    def of(runs: "Runs", rank_by: str | None = None) -> "Study":
        check_rank_by(rank_by)
        if isinstance(runs, Study):
            return runs if rank_by is None else replace(runs, rank_by=rank_by)
        rows, names = prepare(runs)
        return Study(without_copies(rows, ["series", "size"]), names, rank_by)

    def part(self, positions: pd.Index) -> "Study":
        """Return the study of some runs, given by their positions in the table."""
        return replace(self, rows=self.rows.loc[positions.intersection(self.rows.index)])

    def kind(self, solver: str) -> str:
        return self.kinds.get(solver) or BUILT_IN_KINDS.get(solver.partition("[")[0], OWN)

    @cached_property
    def solvers(self) -> list[str]:
        return list(self.rows["solver"].unique())

    @cached_property
    def pooled(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows and the names of the series, with the files pooled."""
        return pool_files(self.rows, self.names)

    @cached_property
    def series(self) -> list[Series]:
        rows, names = self.pooled
        limits, records = rows.groupby("series")["time_limit_s"].max().to_dict(), names.to_dict("records")
        return [
            Series(number, records[number], [sample for _, sample in samples], limits[number])
            for number, samples in groupby(_samples(rows, self.rank_by), key=lambda numbered: numbered[0])
        ]


Runs = pd.DataFrame | Study


def as_one_sample(runs: pd.DataFrame, rank_by: str | None = None) -> Sample:
    """Rank the solvers on all the instances of a table of runs together, whatever their families and sizes.

    `order` lists the solvers, `first` names the best, `is_sure` tests its lead, and `standings` has the figures.
    """
    rows = Study.of(runs, rank_by).rows
    if rows.empty:
        raise InputError("there are no runs to rank")
    require_same_limits(rows := rows.assign(series=0, size=nan), ["series"])
    ((_, sample),) = _samples(without_copies(rows, ["series"]), rank_by)
    return sample


def _samples(rows: pd.DataFrame, rank_by: str | None) -> Iterator[tuple[int, Sample]]:
    """Yield each sample with the number of its series, series by series and in order of size."""
    cases = _merge_seeds(rows)
    solver_of, solvers = cases["solver"].cat.codes.to_numpy(), cases["solver"].cat.categories.tolist()
    case_of, figures = pd.factorize(cases["case"])[0], cases[list(Outcomes._fields)].to_numpy(dtype=float).T
    series_of, sizes, instances = cases["series"].tolist(), cases["size"].tolist(), cases["instance"].to_numpy()
    units = rows.groupby(["series", "solver"])["node_unit"].max().to_dict()
    disputed = set(rows["series"][rows["disputed"]])
    starts, sample = np.flatnonzero(~cases.duplicated(["series", "size"])), None
    for start, end in zip(starts, [*starts[1:], len(cases)]):
        present, down = np.unique(solver_of[start:end], return_inverse=True)
        _, firsts, across = np.unique(case_of[start:end], return_index=True, return_inverse=True)
        grid = np.full((len(figures), len(present), len(firsts)), nan)
        grid[:, down, across] = figures[:, start:end]
        outcomes = {solvers[code]: Outcomes(*grid[:, row]) for row, code in enumerate(present)}
        series = series_of[start]
        sample = Sample(
            size=None if isnan(sizes[start]) else int(sizes[start]),
            instances=instances[start + firsts].tolist(),
            outcomes=outcomes,
            node_units={solver: units[series, solver] for solver in outcomes},
            rank_by=rank_by,
            is_disputed=series in disputed,
            smaller=sample if start and series_of[start - 1] == series else None,
        )
        yield series, sample


def _merge_seeds(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each case and solver, with the fields of `Outcomes`, in order of series and size."""
    timed = ~rows["failed"] | rows["unproved"]  # a crash or a refusal is quick, but its time is not that of a result
    limit = rows["time_limit_s"]
    rows = rows.assign(
        solver=pd.Categorical(rows["solver"], rows["solver"].unique()),
        case=rows.groupby(["series", "case"], sort=False).ngroup(),  # a file is in its folder's series and the pool's
        turn=pd.factorize(rows["series"])[0],
        declined=rows["status"] == "unsupported",
        timed=timed,
        best=rows["gap"] == 0,
        bounded=rows["bound_gap"].notna(),
        time_s=rows["time_s"].where(timed).clip(upper=limit),
        build_share=(rows["build_s"] / rows["time_s"]).where(timed).clip(upper=1),
        cost=rows["time_s"].where(rows["solved"], limit).clip(1e-9, limit),
    )
    repeats = rows.groupby(["case", "solver"], sort=False, observed=True)
    medians = ["time_s", "time_to_best_s", "nodes", "cost"]
    means = [name for name in Outcomes._fields if name in rows and name not in medians]
    cases = repeats[["series", "turn", "size", "instance"]].first().join([repeats[means].mean()])
    cases = cases.join(repeats[medians].median()).join(
        repeats["cost"].agg(seeds="size", least_cost="min", most_cost="max")
    )
    # As in `_rounded`, but for a whole column at once.
    fractions, exponents = np.frexp(cases["gap"].to_numpy(dtype=float))
    cases["gap"] = np.ldexp(fractions.round(12), exponents)
    return cases.reset_index().sort_values(["turn", "size", "case"])
