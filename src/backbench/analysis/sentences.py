"""Puts the order into words: who is first, whether a search or a model does better, and where the order changes.

Every figure in a sentence is one that the ranking table shows, or the ratio of two of them.
"""

from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import NamedTuple

import pandas as pd

from backbench.core.errors import counted
from backbench.core.records import RESOLUTION_S

from .measurements import MIN_PAIRS
from .order import HAND_WRITTEN, MODEL, OWN, Lead, Sample, Series, Standing, Study

MAX_STRETCHES = 3
# What the size of a generated instance counts, for a problem or for one of its families.
SIZE_UNITS = {
    "queens": "queens",
    "knapsack": "items",
    "loading": "containers",
    "knight": "columns",
    "hamilton": "vertices",
    "hamilton petersen": "spokes",
    "coloring": "vertices",
    "coloring queen": "columns",
    "tsp": "cities",
    "jobshop": "jobs",
}
CAVEATS = {
    "excluded": "A solver that gave a wrong answer is not ranked anywhere in this experiment: {}.",
    "slow_checking": "Some runs of {} count as unsolved, because their solutions could not be checked.",
    "unchecked": "A value without its solution cannot be checked, so some runs of {} count as finding no solution.",
    "extra_cores": "The comparison is unfair, because {} used more cores than --threads allows.",
    "busy": "The machine was busy, so some times of {} are too high.",
}


def digits(number: float, significant: int = 3) -> str:
    return f"{Decimal(f'{number:.{significant}g}'):,f}"


def whole_digits(number: float, significant: int = 3) -> str:
    """Write a mean of counts, rounding away nothing before the point."""
    return digits(number, max(significant, len(f"{number:.0f}")))


def padded(number: float, significant: int = 3) -> str:
    """Write a number with its trailing zeros, so that all those of a column have one format."""
    return f"{Decimal(f'{number:.{significant - 1}e}'):,f}" if number else "0"


def seconds(time: float) -> str:
    return f"{digits(time * 1000)} ms" if time < 0.9995 else f"{digits(time)} s"


def percent(share: float, significant: int = 3) -> str:
    return f"{padded(100 * share, significant)}%" if 1e-8 <= share < 1e6 else f"{100 * share:.{significant}g}%"


def digits_needed(figures: Iterable[float]) -> int:
    """Return how many significant digits show every difference between some figures. It is at least three."""
    distinct = {figure for figure in figures if pd.notna(figure)}
    return next((n for n in range(3, 12) if len({f"{figure:.{n}g}" for figure in distinct}) == len(distinct)), 12)


def tally(count: float, standing: Standing) -> str:
    """Write a count of instances as "4 of 6". With several seeds it is a count of runs."""
    return f"{round(count * standing.seeds, 1):,.10g} of {standing.instances * standing.seeds:,}"


def listed(parts: Iterable[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def size_unit(series: Series) -> str:
    problem = series.name["problem"]
    return SIZE_UNITS.get(f"{problem} {series.name['family']}", SIZE_UNITS.get(problem, ""))


def size_in_words(series: Series, size: int | None) -> str:
    return f"{size:,} {unit}" if (unit := size_unit(series)) and size != 1 else f"size {size:,}"


def who_is_first(series: Series) -> str:
    """Say who is first, by how much, and whether that is sure."""
    sample = series.decider
    if sample.is_disputed:
        disputed = listed(solver for solver in series.solvers if series.count(solver, "disputed"))
        return f"Nobody is ranked: the answers of {disputed} are disputed, and nothing shows who is right."
    if len(series.solvers) == 1:
        return f"Only {series.solvers[0]} ran, so there is nothing to compare."
    if not sample.places:
        if not sample.shared.any():
            return "Nobody is ranked, because there is no instance that every solver ran."
        has_excluded = any(series.count(solver, "excluded") for solver in series.solvers)
        apart = ", apart from solvers that gave wrong answers" if has_excluded else ""
        return f"Nobody is ranked, because nobody solved an instance{apart}."
    (first, *others), at = sample.order, _at(series, sample)
    aside = f" ({listed(absent)} did not run at this size)" if (absent := series.absent(sample)) else ""
    if not others:
        return f"{first} is the only solver that can be ranked{at}{aside or ', as no other gave a usable result'}."
    if not sample.first:
        tied = [solver for solver, place in sample.places.items() if place == 1]
        return f"{listed(tied)} tie for first place{at}{aside}."
    at = " on large instances" if sample.leads[others[0]].key == "reach" else at
    return f"{first} is first{at}{aside}: {_margin(series, first, others[0])}; {_certainty(series, sample.leads)}."


def _at(series: Series, sample: Sample) -> str:
    return "" if sample.size is None else f" at {size_in_words(series, sample.size)}"


def _margin(series: Series, solver: str, other: str) -> str:
    """Say how far a solver is ahead of another, on the key that puts it there."""
    lead = series.decider.lead(solver, other)
    if lead.tested_on is not series.decider:
        return _margin_in_size(series, solver, other, lead)
    standings = series.decider.standings
    own, others = standings[solver], standings[other]
    mine, theirs = own.figure(lead.key), others.figure(lead.key)
    noun = "runs" if own.seeds > 1 else "instances"
    match lead.key:
        case "found" | "solved" if own.instances * own.seeds == 1:
            solved = "proved the optimum" if own.found else "solved the instance"
            return f"it {solved if lead.key == 'solved' else 'found a solution'}, and {other} did not"
        case "found" | "solved":
            verb = "solved" if lead.key == "solved" else f"found a solution {'in' if own.seeds > 1 else 'on'}"
            return f"it {verb} {tally(mine, own)} {noun}, against {tally(theirs, others)} for {other}"
        case "gap" if others.found:
            shown = digits_needed(standings[name].mean_gap for name in series.decider.contestants)
            gaps = f"{percent(mine, shown)}, against {percent(theirs, shown)} for {other}"
            return f"its mean gap to the best known value is {gaps}"
        case "gap":
            return f"{other} found no solution"
        case "nodes" if pd.notna(theirs):
            return f"it needs {whole_digits(mine)} nodes on average, against {whole_digits(theirs)} for {other}"
        case "nodes":
            return f"{other} has no count of nodes"
        case "integral":
            return f"its primal integral is {seconds(mine)}, against {seconds(theirs)} for {other}"
    if not others.solved:
        return f"{other} solved nothing"
    at_least = "at least " if others.solved < others.instances else ""
    if own.solved < own.instances:
        return f"its mean time is at least {seconds(mine)}, against {at_least}{seconds(theirs)} for {other}"
    if theirs / mine < 1.05:
        return f"it is slightly faster than {other}"
    return f"it is {at_least}{digits(theirs / mine, 2)} times as fast as {other}"


def _margin_in_size(series: Series, solver: str, other: str, lead: Lead) -> str:
    reach, other_reach = series.reach(solver) or 0, series.reach(other) or 0
    if reach > other_reach:
        other_sizes = f"only up to {other_reach:,}" if other_reach else "at no size"
        share = "over half of the " if len(series.decider.instances) > 1 else ""
        return f"it solves {share}instances up to {size_in_words(series, reach)}, and {other} {other_sizes}"
    if lead.key == "reach":
        return f"it went on to larger sizes, after {other} had stopped{_at(series, lead.tested_on)}"
    return f"it did better than {other}{_at(series, lead.tested_on)}, where both stopped"


def doubt(lead: Lead, solver: str, other: str) -> str:
    """Return why a lead is not sure, or "" if it is."""
    sample = lead.tested_on
    if lead.is_sure:
        return ""
    if (instances := int(sample.shared.sum())) < MIN_PAIRS:
        return f"only {counted(instances, 'instance')}"
    if lead.key == "time":
        saving = sample.standings[other].mean_time_s - sample.standings[solver].mean_time_s
        if saving < RESOLUTION_S:
            return "too close to measure"
    return "could be chance"


def _certainty(series: Series, leads: dict[str, Lead], solver: str = "") -> str:
    """Say whether a solver's leads over some others are sure. By default the solver is the first."""
    solver = solver or series.decider.first
    doubts = {other: reason for other, lead in leads.items() if (reason := doubt(lead, solver, other))}
    if not doubts:
        return "this lead is statistically sure"
    nearest, reason = next(iter(doubts.items()))
    if reason.startswith("only"):
        return f"this lead cannot be tested statistically on {reason}"
    if (tested_on := leads[nearest].tested_on) is not series.decider:
        size = size_in_words(series, tested_on.size)
        return f"at {size}, the last size at which both competed, it had no statistically sure lead over {nearest} yet"
    whose = "this lead" if nearest == next(iter(leads)) else f"its lead over {nearest}"
    return f"{whose} is too small to be sure of" if reason.startswith("too close") else f"{whose} could be chance"


class Side(NamedTuple):
    """The best solver of one kind, and what to call it."""

    solver: str
    title: str


def sides(study: Study, series: Series) -> tuple[Side, Side] | None:
    """Return the two solvers that the user most wants compared, the better first.

    They are the best added solver and the best of the rest, or else the best hand-written search and the best model.
    """
    order = series.decider.order

    def best(members: Collection[str], one: str, several: str) -> Side | None:
        return next((Side(name, several if len(members) > 1 else one) for name in order if name in members), None)

    own, searches, models = (
        {name for name in study.solvers if study.kind(name) == kind} for kind in (OWN, HAND_WRITTEN, MODEL)
    )
    yours = study.added or own
    titles = ("the added solver", "the best added solver") if study.added else ("your solver", "your best solver")
    for one, other in (
        (best(yours, *titles), best({*study.solvers} - yours, "the other solver", "the best of the other solvers")),
        (
            best(searches, "the hand-written search", "the best hand-written search"),
            best(models, "the model", "the best model"),
        ),
    ):
        if one and other:
            return (one, other) if order.index(one.solver) < order.index(other.solver) else (other, one)
    return None


def which_side_wins(study: Study, series: Series) -> str:
    """Say how the best hand-written search does against the best model, or an added solver against the rest."""
    if not (pair := sides(study, series)):
        return ""
    winner, loser, sample = pair[0].solver, pair[1].solver, series.decider
    one, other = (f"{side.title} ({side.solver})" for side in pair)
    lead = sample.lead(winner, loser)
    if not lead.key:
        return capitalised(f"{one} ties with {other}.")
    building = ""
    if lead.tested_on is sample and study.kind(loser) == MODEL and (share := sample.standings[loser].build_share) > 0.5:
        building = f"; {loser} spends {share:.0%} of its time compiling or building the model"
    if [winner, loser] == sample.order[:2]:  # the first sentence has given the margin
        return f"So {one} is ahead of {other}{building}."
    certainty = _certainty(series, {loser: lead}, winner)
    return capitalised(f"{one} is ahead of {other}: {_margin(series, winner, loser)}; {certainty}{building}.")


def capitalised(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def where_the_order_changes(series: Series) -> str:
    """Say who is first at which sizes, and from which size each solver no longer finishes."""
    if len(series.samples) < 2 or len(series.decider.places) < 2:
        return ""
    end = series.samples.index(series.decider) + 1
    while end < len(series.samples) and series.samples[end].first == series.decider.first:
        end += 1
    stretches = _stretches(series.samples[:end])
    clauses = [_first_at(series, stretch) for stretch in stretches]
    leads = ", and ".join(filter(None, (", ".join(clauses[:-1]), *clauses[-1:])))
    if not all(_clearly_beats(one, other) and _clearly_beats(other, one) for one, other in pairwise(stretches)):
        leads += ", though the change could be chance" if len(stretches) == 2 else ", though a change could be chance"
    parts = list(filter(None, (leads, _who_gives_out(series))))
    return "; ".join(parts) + "." if parts else ""


def _clearly_beats(stretch: Sequence[Sample], other: Sequence[Sample]) -> bool:
    """Return whether the leader of a stretch is, at some size in it, clearly ahead of the leader of another."""
    leader, rival = stretch[-1].first, other[-1].first
    won = (sample for sample in stretch if sample.first == leader)
    return any(rival not in sample.leads or sample.leads[rival].is_clear for sample in won)


def _stretches(samples: Sequence[Sample]) -> list[Sequence[Sample]]:
    """Split samples into a few stretches, in each of which one solver is first at both ends and at most sizes.

    Near a crossover, and at tiny sizes, noise passes the lead back and forth, which is not worth telling.
    """
    stretches: list[Sequence[Sample]] = []
    while samples:
        leader = samples[-1].first
        balance = list(accumulate(1 if sample.first == leader else -1 for sample in reversed(samples)))
        length = balance.index(max(balance)) + 1 if leader else 1
        stretches += [samples[-length:]] if leader else []
        samples = samples[:-length]
    told = stretches[:1] + sorted(stretches[1:], key=len)[1 - MAX_STRETCHES :]
    return [stretch for stretch in reversed(stretches) if stretch in told]


def _first_at(series: Series, stretch: Sequence[Sample]) -> str:
    leader = stretch[-1].first
    is_always = all(sample.first == leader for sample in stretch)
    smallest, largest = (size_in_words(series, sample.size) for sample in (stretch[0], stretch[-1]))
    if len(stretch) == len(series.samples):
        return f"{leader} is first at every size" if is_always else f"{leader} is usually first"
    if len(stretch) == 1:
        sizes = f"at {largest}"
    elif stretch[0] is series.samples[0]:
        sizes = f"up to {largest}"
    elif stretch[-1] is series.samples[-1]:
        sizes = f"from {smallest} on"
    else:
        sizes = f"from {smallest} to {largest}"
    return f"{leader} is {'' if is_always else 'usually '}first {sizes}"


def _who_gives_out(series: Series) -> str:
    """Name each solver that solved most instances at some size and not at the next, with that next size."""
    limits: list[tuple[int, str]] = []
    solves_some = False
    for solver in series.decider.order:
        if (reach := series.reach(solver)) is not None:
            beyond = [sample for sample in series.samples_of(solver) if (sample.size or 0) > reach]
            limits += [(sample.size or 0, solver) for sample in beyond[:1]]
            solves_some |= any(sample.standings[solver].solved for sample in beyond)
    if not limits:
        return ""
    (size, solver), *others = sorted(limits)
    start, rest = size_in_words(series, size), [f"{solver} from {size:,}" for size, solver in others]
    if not solves_some:
        return ", nor ".join([f"{solver} no longer finishes from {start}", *rest])
    same = f", and the same goes for {listed(rest)}" if rest else ""
    return f"{solver} solves at most half of the instances from {start} on{same}"


def caveats(found: pd.DataFrame, all_series: Sequence[Series]) -> list[str]:
    """Say what a reader must know before trusting the order, given some series and their `disturbances`."""
    by_caveat = found.groupby("caveat", sort=False)["solver"]
    sentences = [CAVEATS[str(caveat)].format(listed(solvers.unique())) for caveat, solvers in by_caveat]
    for sample in (series.decider for series in all_series):
        if sample.places and sample.rank_by and sample.rank_by not in sample.keys:
            reason = "the solvers do not count nodes in one unit" if sample.rank_by == "nodes" else "there is no gap"
            sentences.append(f"--rank-by {sample.rank_by} is not used where {reason}.")
    contests = (series.decider for series in all_series if series.decider.leads)
    if unconfirmed := [sample for sample in contests if sample.count(sample.first, "unconfirmed")]:
        count = sum(sample.count(sample.first, "unconfirmed") for sample in unconfirmed)
        names = listed(dict.fromkeys(sample.first for sample in unconfirmed))
        sentences.append(
            f"{count:,} of the answers that put {names} first could not be double-checked "
            "against an independent solver or a known value."
        )
    return list(dict.fromkeys(sentences))
