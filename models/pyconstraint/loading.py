"""Two-ship loading for python-constraint: one variable per container, 1 if it is on the first ship."""

from collections.abc import Sequence
from itertools import compress
from math import gcd

from constraint import Constraint, Problem

from backbench.adapters.pyconstraint import run_pyconstraint
from backbench.core.contract import Search
from backbench.problems.loading import Loading


class NeitherShipOverloaded(Constraint):  # type: ignore[misc]
    """The constraint that the containers placed so far overload neither ship, and that the two have room for all."""

    def __init__(self, cargo: Loading) -> None:
        self.weights, self.total = cargo.weights, sum(cargo.weights)
        # Every load is a multiple of the weights' common divisor, so round each capacity down to a multiple.
        unit = gcd(*cargo.weights) or 1
        self.first, self.second = (capacity - capacity % unit for capacity in cargo.capacities)

    def __call__(self, _scope: object, _domains: object, on_first: dict[int, int], _check: object = None) -> bool:
        loads = [0, 0]
        for container, ship in on_first.items():
            loads[ship] += self.weights[container]
        return loads[1] <= self.first and loads[0] <= self.second and self.total <= self.first + self.second

    def tighten(self, on_first: Sequence[int]) -> None:
        """Require a heavier load on the first ship from now on, by lowering the second ship's capacity."""
        self.second = self.total - sum(compress(self.weights, on_first)) - 1


def solve(cargo: Loading, search: Search) -> None:
    containers = range(len(cargo.weights))
    heaviest_first = sorted(containers, key=cargo.weights.__getitem__, reverse=True)
    problem = Problem()
    problem.addVariables(heaviest_first, [0, 1])  # the last value is tried first
    # The library's MaxSumConstraint is slower, and its forward checking reorders the values.
    ships = NeitherShipOverloaded(cargo)
    problem.addConstraint(ships, heaviest_first)
    run_pyconstraint(problem, containers, search, tighten=ships.tighten, fixed_order=True, forward_check=False)
