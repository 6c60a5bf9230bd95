"""Knapsack for python-constraint: one variable per item, 1 if it is taken."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import compress

from constraint import Constraint, Problem

from backbench.adapters.pyconstraint import run_pyconstraint
from backbench.core.contract import Search
from backbench.problems.knapsack import Knapsack


class FitsAndImproves(Constraint):  # type: ignore[misc]
    """The constraint that the items taken fit and can still beat `best`. List its variables densest first."""

    def __init__(self, sack: Knapsack) -> None:
        self.sack, self.best = sack, -1

    def __call__(self, items: Sequence[int], _domains: object, taken: dict[int, int], _check: object = None) -> bool:
        weights, values = self.sack.weights, self.sack.values
        room, value = self.sack.capacity, 0
        for item in compress(taken, taken.values()):
            room -= weights[item]
            value += values[item]
        if room < 0:
            return False
        # Upper bound: fill the room greedily, with a fraction of the first item that does not fit.
        for item in items:
            if item not in taken:
                if weights[item] > room:
                    return value + room * values[item] // weights[item] > self.best
                room -= weights[item]
                value += values[item]
        return value > self.best

    def tighten(self, chosen: Sequence[int]) -> None:
        self.best = sum(compress(self.sack.values, chosen))


def solve(sack: Knapsack, search: Search) -> None:
    def density(item: int) -> tuple[bool, Fraction]:
        return sack.weights[item] == 0, Fraction(sack.values[item], sack.weights[item] or 1)

    items = range(len(sack.weights))
    densest_first = sorted(items, key=density, reverse=True)
    problem = Problem()
    problem.addVariables(densest_first, [0, 1])  # the last value is tried first
    # The library's sum constraints have no fractional bound, without which 35 items take seconds.
    bound = FitsAndImproves(sack)
    problem.addConstraint(bound, densest_first)
    # Forward checking would cost more than it saves, and reorder the values that it restores.
    run_pyconstraint(problem, items, search, tighten=bound.tighten, fixed_order=True, forward_check=False)
