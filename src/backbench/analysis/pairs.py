"""Tests whether one solver really does better than another, by comparing them instance by instance.

Between two equal solvers, each instance is a coin toss. The sign test calls a lead *sure* if coin tosses would give
either solver so many wins at most 5% of the time. It assumes nothing about how times are spread, and a time-out is
simply a loss. With too few instances for that, a lead that is large and on every instance is called *indicative*.
"""

from collections.abc import Sequence
from functools import cache
from math import comb, lgamma, log, prod
from typing import NamedTuple

import numpy as np

from backbench.core.records import RESOLUTION_S

from .measurements import MIN_PAIRS, Flags, Floats

BIAS_FACTOR = 1.1
"""The same code runs steadily a few per cent faster in one process than in another, which no pairing cancels."""
EQUAL_FACTOR = 1.25
INDICATIVE_FACTOR = 2.0
"""The speed ratio that counts as a lead when there are too few pairs for the test. It is well beyond timing noise."""


class Outcomes(NamedTuple):
    """What one solver did on each instance of a sample. Each figure is NaN where the solver has no run."""

    seeds: Floats
    # The share of the instance's repeats that are so:
    solved: Floats
    found: Floats
    unproved: Floats
    best: Floats
    optimal: Floats
    bounded: Floats
    timed: Floats
    declined: Floats
    failed: Floats
    void: Floats
    slow_checking: Floats
    unconfirmed: Floats
    wrong: Floats
    disputed: Floats
    excluded: Floats
    # The mean over the repeats that have one:
    gap: Floats
    bound_gap: Floats
    primal_integral: Floats
    build_share: Floats
    # The median over the repeats that have one:
    time_s: Floats
    time_to_best_s: Floats
    nodes: Floats
    cost: Floats
    """The time to solve the instance, which is the time limit for a run that did not."""
    least_cost: Floats
    most_cost: Floats

    @property
    def ran(self) -> Flags:
        return self.seeds > 0

    @property
    def has_tried(self) -> bool:
        """Whether it has anything to show, if only a time-out, rather than failing on every instance."""
        return bool((self.void < 1).any())

    def on(self, instances: Flags | list[int]) -> "Outcomes":
        return Outcomes(*(figures[instances] for figures in self))


class Speed(NamedTuple):
    """How the times of a first solver compare with those of a second."""

    pairs: int = 0
    """The instances that give a ratio: at least one of the two solved it, and neither failed."""
    wins: int = 0
    losses: int = 0
    ratio: float = np.nan
    """The median speed-up of the first solver over the second."""
    bound: str = ""
    """Either "at least" or "at most", if time-outs hide the true ratio."""
    low: float = np.nan
    high: float = np.nan
    ahead: int = 0
    """1 if the first solver is faster, -1 if the second is, and otherwise 0. Below MIN_PAIRS it is only indicative."""
    is_close: bool = False
    """Both solved every instance, always within EQUAL_FACTOR or always within RESOLUTION_S of each other."""


class Test(NamedTuple):
    """Whether a first solver does better than a second."""

    is_sure: bool = False
    is_clear: bool = False
    """The lead is sure, or else indicative."""


@cache
def _outliers(count: int) -> int:
    """Return how many values a 95% interval of the median may leave out at each end, or -1 if there is none."""
    chances = [lgamma(count + 1) - lgamma(k + 1) - lgamma(count - k + 1) - count * log(2) for k in range(count + 1)]
    return int(np.sum(np.exp(chances).cumsum() <= 0.025)) - 1


def median_interval(least: Floats, most: Floats) -> tuple[float, float]:
    """Return the exact 95% interval for the median of ratios, each of which is between its `least` and `most`."""
    rank = _outliers(len(least))
    return (0.0, np.inf) if rank < 0 else (float(np.sort(least)[rank]), float(np.sort(most)[-1 - rank]))


def compare_times(own: Outcomes, other: Outcomes) -> Speed:
    """Compare the times of two solvers, on the instances that both ran."""
    timed, shared = _have_a_ratio(own, other), own.ran & other.ran
    if not timed.any():
        return Speed()
    solved, other_solved = (np.count_nonzero(shared & (outcomes.solved == 1)) for outcomes in (own, other))
    own, other = own.on(timed), other.on(timed)
    ratios, savings = other.cost / own.cost, other.cost - own.cost
    # A run that timed out could have taken any time longer.
    least, most = np.where(own.solved == 1, ratios, 0), np.where(other.solved == 1, ratios, np.inf)
    pairs, wins, losses = len(ratios), int((least > 1).sum()), int((most < 1).sum())
    low, high = median_interval(least, most)
    at_least, at_most = _median_ratio(least), _median_ratio(most)
    ratio, bound = at_least, "" if at_least == at_most else "at least"
    if bound and at_least <= 1 and (at_most < 1 or at_least == 0):
        ratio, bound = (at_most, "at most") if at_most < np.inf else (np.nan, "")

    if pairs < MIN_PAIRS:
        factor = BIAS_FACTOR if _is_separated(own, other) or _is_separated(other, own) else INDICATIVE_FACTOR
        won, lost = wins == pairs and ratio >= factor, losses == pairs and ratio <= 1 / factor
    else:
        won, lost = low > BIAS_FACTOR, high < 1 / BIAS_FACTOR
    ahead = int(won and solved >= other_solved) - int(lost and other_solved >= solved)
    if abs(sum(_middle(savings)) / 2) < RESOLUTION_S:
        ahead = 0
    is_close = solved == other_solved == np.count_nonzero(shared) and (
        max(ratios.max(), 1 / ratios.min()) <= EQUAL_FACTOR or np.abs(savings).max() < RESOLUTION_S
    )
    return Speed(pairs, wins, losses, ratio, bound, low, high, ahead, bool(is_close))


def sign_test(own: Outcomes, other: Outcomes, keys: Sequence[str]) -> Test:
    """Test whether the first solver does better. The first key on which the two differ decides each instance.

    Instances on which no key tells them apart are left out. A time that is shorter, but by too little, is no win.
    """
    undecided = own.ran & other.ran & (own.slow_checking + other.slow_checking == 0)
    trials, wins, is_timed = 0, 0, False
    for key in keys:
        differs, is_better = _compare_on(key, own, other)
        decided = undecided & differs
        undecided = undecided & ~decided
        trials += int(decided.sum())
        if key == "time" and decided.any():
            is_timed = True
            if sum(_middle((other.cost - own.cost)[decided])) / 2 < RESOLUTION_S:
                continue
        wins += int((decided & is_better).sum())
    if trials >= MIN_PAIRS:
        is_sure = trials - wins <= _outliers(trials)
        return Test(is_sure, is_sure)
    return Test(is_clear=wins == trials > 0 and (not is_timed or compare_times(own, other).ahead > 0))


def _compare_on(key: str, own: Outcomes, other: Outcomes) -> tuple[Flags, Flags]:
    """Return the instances on which one key tells two solvers apart, and those on which the first is better."""
    match key:
        case "found":
            return own.found != other.found, own.found > other.found
        case "solved":
            return own.solved != other.solved, own.solved > other.solved
        case "gap":
            gaps, other_gaps = (np.where(outcomes.found > 0, outcomes.gap, np.inf) for outcomes in (own, other))
            return gaps != other_gaps, gaps < other_gaps
        case "integral":
            areas, other_areas = own.primal_integral, other.primal_integral
            return np.abs(areas - other_areas) > 0, other_areas > np.maximum(BIAS_FACTOR * areas, areas + RESOLUTION_S)
        case "nodes":
            both_solved = own.solved + other.solved == 2
            return both_solved & (np.abs(own.nodes - other.nodes) > 0), own.nodes < other.nodes
    return _have_a_ratio(own, other), (own.solved == 1) & (other.cost > BIAS_FACTOR * own.cost)


def compare_solutions(own: Outcomes, other: Outcomes) -> tuple[int, int]:
    """Count the instances on which the first solver's solution is the better, and the worse."""
    is_equal = own.found == other.found
    better = (own.found > other.found) | (is_equal & (own.gap < other.gap))
    worse = (own.found < other.found) | (is_equal & (own.gap > other.gap))
    return int(better.sum()), int(worse.sum())


def _have_a_ratio(own: Outcomes, other: Outcomes) -> Flags:
    return np.asarray(((own.solved == 1) | (other.solved == 1)) & (own.failed + other.failed == 0))


def _is_separated(own: Outcomes, other: Outcomes) -> bool:
    """Return whether the first solver's slowest seed always beats the other's fastest, too often to be chance."""
    if min(own.seeds.min(), other.seeds.min()) < 2 or not (own.most_cost < other.least_cost).all():
        return False
    # Between equal solvers, every order of an instance's runs is as likely as any other.
    return prod(1 / comb(int(a + b), int(a)) for a, b in zip(own.seeds, other.seeds)) <= 0.025


def _middle(values: Floats) -> tuple[float, float]:
    ordered = np.sort(values)
    return float(ordered[(len(ordered) - 1) // 2]), float(ordered[len(ordered) // 2])


def _median_ratio(ratios: Floats) -> float:
    below, above = _middle(ratios)
    return float((below * above) ** 0.5) if below < above else below  # geometric, so that a:b is 1 over b:a
