"""The public tables that compare solvers with each other. All but `speed_ratios` are views of the one order.

Their `rank_by` puts "gap", "solved", "time", "integral" or "nodes" before the usual keys of that order.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from math import nan
from typing import Any, NamedTuple

import pandas as pd

from backbench.core.records import TOO_CLOSE, UNDECIDED

from .measurements import CONCLUSIONS, CROSSOVERS, LEADERS, MIN_PAIRS, OVERVIEW, RANKING, RATIOS, disturbances, labelled
from .order import Runs, Sample, Series, Study
from .pairs import Speed, compare_solutions, compare_times
from .sentences import caveats, doubt, where_the_order_changes, which_side_wins, who_is_first


def _table(study: Study, rows: list[tuple[Any, ...]], columns: list[str]) -> pd.DataFrame:
    table = labelled(rows, study.pooled[1], columns)
    return table.astype({name: "Int64" for name in ("size", "place") if name in columns})


def _samples(study: Study) -> Iterator[tuple[int, Sample]]:
    return ((series.number, sample) for series in study.series for sample in series.samples)


def ranking(runs: Runs, rank_by: str | None = None) -> pd.DataFrame:
    """Return each solver's place and figures, best first, for each family and size, or for the files.

    The order is by `found`, then `mean_gap`, then `solved`, then `mean_time_s`. A count of instances is a fraction if
    only some seeds count. A solver has no place if it is wrong anywhere, or fails on every instance of the sample.
    """
    study, rows = Study.of(runs, rank_by), []
    for number, sample in _samples(study):
        for solver in dict.fromkeys([*sample.places, *sample.outcomes]):
            if standing := sample.standings.get(solver):
                faults = sample.count(solver, "wrong"), sample.count(solver, "disputed")
                place, unit = sample.places.get(solver), sample.node_units[solver]
                rows.append((number, sample.size, solver, place, *standing, unit, *faults))
    return _table(study, rows, RANKING)


def leaders(runs: Runs, rank_by: str | None = None) -> pd.DataFrame:
    """Return the `first` solver of each family and size, and its margin in speed over the `runner_up`.

    `leader` repeats it if its lead over every other is sure. `fastest` also does so if it is far ahead on too few
    instances for the test. `contenders` holds it and the solvers that it is not that clearly ahead of.
    """
    study, rows = Study.of(runs, rank_by), []
    for number, sample in _samples(study):
        first, runner_up = sample.first, "".join(sample.order[1:2])
        contenders = (*sample.order[:1], *(other for other, lead in sample.leads.items() if not lead.is_clear))
        speed = _speed(sample, first, runner_up)
        named = first, first if sample.is_sure else "", contenders, runner_up
        margin = speed.ratio, speed.bound, first if sample.is_clear else ""
        rows.append((number, sample.size, len(sample.instances), *named, *margin))
    return _table(study, rows, LEADERS)


def _speed(sample: Sample, solver: str, other: str) -> Speed:
    if solver in sample.contestants and other in sample.contestants:
        return compare_times(sample.outcomes[solver], sample.outcomes[other])
    return Speed()


def speed_ratios(runs: Runs) -> pd.DataFrame:
    """Return the median speed-up of `solver` over `other`, for each family, size and pair.

    `low` and `high` are its 95% interval. `faster` names the winner of the sign test on times. Without one it is
    "too close to call" if the two are about equal on every instance, and otherwise "undecided". `better` and
    `worse` count the instances on which the solution of `solver` is so.
    """
    study, rows = Study.of(runs), []
    for number, sample in _samples(study):
        for (solver, own), (other, others) in combinations(sample.outcomes.items(), 2):
            speed = _speed(sample, solver, other)
            faster = TOO_CLOSE if speed.is_close else UNDECIDED
            if speed.ahead:
                faster = UNDECIDED if speed.pairs < MIN_PAIRS else solver if speed.ahead > 0 else other
            figures = speed.pairs, speed.ratio, speed.bound, speed.low, speed.high, faster, speed.wins, speed.losses
            solved = int(((own.solved == 1) & others.ran).sum()), int(((others.solved == 1) & own.ran).sum())
            rows.append((number, sample.size, solver, other, *figures, *solved, *compare_solutions(own, others)))
    return _table(study, rows, RATIOS)


class Crossover(NamedTuple):
    before: str
    after: str
    last_size: int
    first_size: int
    overall: bool
    indicative: bool


def crossovers(runs: Runs, rank_by: str | None = None) -> pd.DataFrame:
    """Return where one solver overtakes another: `before` is clearly ahead at `last_size`, `after` at `first_size`.

    At any sizes in between, neither is. `overall` says that each of the two is first of all at its size, and
    `indicative` that one of the two leads is not sure.
    """
    study = Study.of(runs, rank_by)
    rows = [(series.number, *crossover) for series in study.series for crossover in find_crossovers(series)]
    return _table(study, rows, CROSSOVERS)


def find_crossovers(series: Series) -> list[Crossover]:
    """Return the crossovers of one series, in order of size."""
    clear_leads: dict[frozenset[str], list[tuple[str, Sample, bool]]] = {}
    for sample in series.samples if len(series.samples) > 1 else ():
        for solver, other in combinations(sample.order, 2):
            if solver in sample.contestants and (lead := sample.lead(solver, other)).is_clear:
                clear_leads.setdefault(frozenset((solver, other)), []).append((solver, sample, lead.is_sure))
    found = []
    for leads in clear_leads.values():
        for (before, last, was_sure), (after, first, is_sure) in pairwise(leads):
            if before != after:
                overall = (last.first, first.first) == (before, after)
                sizes = last.size or 0, first.size or 0
                found.append(Crossover(before, after, *sizes, overall, not (was_sure and is_sure)))
    return sorted(found, key=lambda crossover: (crossover.first_size, crossover.last_size))


def overview(runs: Runs, rank_by: str | None = None) -> pd.DataFrame:
    """Return each solver's `place` in each family as a whole, best first. Whoever is first `wins`.

    That is the order at the largest size where there is something to rank. `measure` names the `score`. If solvers
    stopped at different sizes it is "reach", the largest size with more than half solved, and `at_least` says that
    no larger size was tried. Otherwise it is the key that parts the first two solvers, which `decided_by` names.
    `doubt` says why the lead is not sure.
    """
    study, rows = Study.of(runs, rank_by), []
    for series in study.series:
        sample = series.decider
        decided_by = next((lead.key for lead in sample.leads.values()), "")
        measure = "reach" if series.has_dropouts else decided_by or "solved"
        for solver in dict.fromkeys([*sample.places, *series.solvers]):
            last = series.samples_of(solver)[-1]
            if measure == "reach":
                score = nan if (reach := series.reach(solver)) is None else reach
            else:
                score = sample.standings[solver].figure(measure) if solver in sample.standings else nan
            figures = measure, score, measure == "reach" and score == last.size, last.size, len(last.instances)
            wins = sample.places.get(solver) == 1 and len(series.solvers) > 1
            outcome = wins, decided_by if wins else "", _first_doubt(sample) if wins else ""
            unconfirmed = wins and sample.count(solver, "unconfirmed") > 0
            place, own = sample.places.get(solver), series.samples_of(solver)
            rows.append((series.number, solver, place, *figures, *outcome, unconfirmed, mark(own, solver)))
    return _table(study, rows, OVERVIEW).astype({"score": float, "wins": bool})


def _first_doubt(sample: Sample) -> str:
    """Return why the lead of a sample's first solver is not sure, or "" if it is."""
    if not sample.first or not sample.leads:
        return "a tie" if sample.leads else "no rival"
    return next(filter(None, (doubt(lead, sample.first, other) for other, lead in sample.leads.items())), "")


def mark(samples: Sequence[Sample], solver: str) -> str:
    """Return what sets a solver apart on some samples that it ran, if anything."""

    def has(flag: str) -> bool:
        return any(sample.count(solver, flag) for sample in samples)

    for flag, word in (("wrong", "wrong"), ("disputed", "disputed"), ("excluded", "not ranked")):
        if has(flag):
            return word
    if not any(sample.outcomes[solver].has_tried for sample in samples):
        return "no result"
    return "unproved" if has("unproved") and not has("solved") else ""


def conclusions(runs: Runs, rank_by: str | None = None) -> pd.DataFrame:
    """Return the `first` solver of each family, whether its lead is `sure`, and the sentences of the report.

    `lead` says who is first and by how much. `versus` sets the best hand-written search against the best model, or
    your solver against the rest. `by_size` says where the order changes.
    """
    study, rows = Study.of(runs, rank_by), []
    found = disturbances(study.pooled[0])
    by_series, none = dict(list(found.groupby("series"))), found.head(0)
    for series in study.series:
        sentences = who_is_first(series), which_side_wins(study, series), where_the_order_changes(series)
        warnings = " ".join(caveats(by_series.get(series.number, none), [series]))
        rows.append((series.number, series.decider.first, series.decider.is_sure, *sentences, warnings))
    return _table(study, rows, CONCLUSIONS)
