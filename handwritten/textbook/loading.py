"""Two-ship loading: fill the first ship as full as possible. If any loading exists, that gives one.

Containers are decided in input order, trying the first ship before the second. A node is a decision for each of the
first k containers.
"""

from backbench.core.contract import Search
from backbench.problems.loading import Loading

from .depth import allow_depth


def solve(cargo: Loading, search: Search) -> None:
    weights, (first, second) = cargo.weights, cargo.capacities
    n, total = len(weights), sum(weights)
    on_first = [0] * n
    best = 0

    def decide(index: int, load: int, undecided: int) -> None:
        nonlocal best
        search.node(index)
        if index == n:
            if load > best:
                best = load
                if total - load <= second:
                    search.found(on_first)
            return
        later = undecided - weights[index]
        if load + weights[index] <= first:
            on_first[index] = 1
            decide(index + 1, load + weights[index], later)
            on_first[index] = 0
        if load + later > best:
            decide(index + 1, load, later)

    allow_depth(n)
    decide(0, 0, total)
    if best == 0 and total <= second:  # nothing fits the first ship, and everything fits the second
        search.found(on_first)
