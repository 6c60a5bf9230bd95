"""A cycle through every vertex, for python-constraint: each vertex's variable holds its successor."""

from collections.abc import Mapping, Sequence
from typing import Any

from constraint import Constraint, Domain, Problem

from ..tours import follow


class Circuit(Constraint):  # type: ignore[misc]
    """The constraint that the successors form one cycle, which the library lacks.

    It prunes more than all-different with a ban on subtours, because it also uses that each vertex must be entered.
    It removes values from domains, so it needs forward checking.

    With `one_way_at`, only one of a cycle and its reverse is accepted: the one that leaves that vertex for the
    lower-numbered of its two neighbours.
    """

    def __init__(self, one_way_at: int | None) -> None:
        self.one_way_at = one_way_at

    def __call__(
        self,
        vertices: Sequence[int],
        domains: Mapping[int, Domain],
        after: Mapping[int, int],
        forwardcheck: Any = False,
    ) -> bool:
        entered = set(after.values())
        if len(entered) < len(after):
            return False
        pivot = self.one_way_at
        if pivot is not None and pivot in after and pivot in map(after.get, range(after[pivot])):
            return False
        if len(after) == len(vertices):
            return len(follow(0, after)) == len(vertices)
        # The successors so far form paths, each from a vertex not yet entered to one not yet left.
        ways_in: dict[int, list[int]] = {head: [] for head in vertices if head not in entered}
        on_paths = 0
        for head in ways_in:
            tail, on_paths = head, on_paths + 1
            while tail in after:
                tail, on_paths = after[tail], on_paths + 1
            for target in domains[tail][:]:
                if target in entered or (target == head and len(ways_in) > 1):
                    domains[tail].hideValue(target)
                else:
                    ways_in[target].append(tail)
            if not domains[tail]:
                return False
        if on_paths < len(vertices):
            return False  # the other vertices lie on a subtour
        # Every path must be entered, so if only one arc can enter it, that arc is forced.
        for head, tails in ways_in.items():
            if not tails:
                return False
            if len(tails) == 1:
                domain = domains[tails[0]]
                if head not in domain:
                    return False
                for other in [target for target in domain if target != head]:
                    domain.hideValue(other)
        return True


def circuit_problem(successors: Sequence[Sequence[int]], one_way_at: int | None) -> Problem:
    """Build the model of a cycle through every vertex. Each list in `successors` must be non-empty, without repeats."""
    problem = Problem()
    for vertex, onward in enumerate(successors):
        # Values are tried from the end, so the successor with the fewest exits comes first.
        problem.addVariable(vertex, sorted(onward, key=lambda target: -len(successors[target])))
    problem.addConstraint(Circuit(one_way_at), list(range(len(successors))))
    return problem
