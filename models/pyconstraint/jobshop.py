"""Job shop for python-constraint: a variable for each two operations on one machine, which holds their order.

Start times would make poor variables, as the library lists every value of a domain and knows nothing of bounds.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

from constraint import Constraint, Problem

from backbench.adapters.pyconstraint import run_pyconstraint
from backbench.core.contract import Search
from backbench.problems.jobshop import JobShop, Operation

Arc = tuple[int, int]
"""Two operations, of which the first ends before the second starts."""


class EndsSooner(Constraint):  # type: ignore[misc]
    """The constraint that the arcs make no cycle, and no path as long as the best makespan so far."""

    def __init__(self, operations: list[Operation], machines: Iterable[list[int]]) -> None:
        self.times = [operation.duration for operation in operations]
        self.routes = [(index - 1, index) for index, operation in enumerate(operations) if operation.step]
        self.loads = [(own, sum(self.times[index] for index in own)) for own in machines]
        self.best = sum(self.times) + 1

    def __call__(self, pairs: Sequence[int], domains: Any, arcs: dict[int, Arc], _check: object = None) -> bool:
        if (heads := self.earliest(arcs.values())) is None or not (tails := self.earliest(arcs.values(), -1)):
            return False
        times, best = self.times, self.best
        if any(min(heads[i] for i in own) + load + min(tails[i] for i in own) >= best for own, load in self.loads):
            return False
        for domain in (domains[pair] for pair in pairs if pair not in arcs):
            for first, second in domain[:]:
                if heads[first] + times[first] + times[second] + tails[second] >= best:
                    domain.hideValue((first, second))
            if not domain:
                return False
        return max(map(sum, zip(heads, times))) < best

    def earliest(self, arcs: Iterable[Arc], direction: int = 1) -> list[int] | None:
        """Return the longest path to each operation, or from it if `direction` is -1. None if there is a cycle."""
        later: list[list[int]] = [[] for _ in self.times]
        starts, waits = [0] * len(later), [0] * len(later)
        for first, second in (arc[::direction] for arc in (*self.routes, *arcs)):
            later[first].append(second)
            waits[second] += 1
        for first in (done := [index for index, count in enumerate(waits) if not count]):
            for second in later[first]:
                starts[second] = max(starts[second], starts[first] + self.times[first])
                waits[second] -= 1
                if not waits[second]:
                    done.append(second)
        return starts if len(done) == len(later) else None

    def tighten(self, arcs: list[Arc]) -> None:
        self.best = max(map(sum, zip(self.earliest(arcs) or (), self.times)), default=0)


def solve(shop: JobShop, search: Search) -> None:
    operations, machines = shop.operations, defaultdict(list)
    for index in sorted(range(len(operations)), key=lambda index: operations[index].step):
        if operations[index].duration:
            machines[operations[index].machine].append(index)
    sooner = EndsSooner(operations, machines.values())
    # The library takes forced pairs first, and then the lowest variable: the longest two operations.
    pairs = [pair for own in machines.values() for pair in combinations(own, 2)]
    pairs.sort(key=lambda pair: -min(sooner.times[pair[0]], sooner.times[pair[1]]))
    problem = Problem()
    for variable, (early, late) in enumerate(pairs):
        problem.addVariable(variable, [(late, early), (early, late)])  # the last value is tried first
    problem.addConstraint(sooner)
    run_pyconstraint(
        problem, range(len(pairs)), search, lambda arcs: sooner.earliest(arcs) or (), tighten=sooner.tighten
    )
