"""A cycle through every vertex, for CP-SAT: one Boolean for each arc, under a circuit constraint."""

from collections.abc import Sequence

from ortools.sat.python import cp_model

from ..tours import follow

# The linear relaxation and probing cost more than they prune: without them most graphs take half the time.
SETTINGS = {"cp_model_presolve": False, "linearization_level": 0, "cp_model_probing_level": 0}


class Circuit:
    """A CP-SAT model of a cycle through every vertex of a directed graph with at least two vertices.

    `successors` must have no loops or repeats: CP-SAT takes a loop as permission to skip the vertex, and a repeated
    arc as another solution.
    """

    def __init__(self, successors: Sequence[Sequence[int]]) -> None:
        self.model = model = cp_model.CpModel()
        self.arcs = {(u, v): model.new_bool_var("") for u, onward in enumerate(successors) for v in onward}
        self.variables = list(self.arcs.values())
        if all(successors):
            model.add_circuit([(u, v, used) for (u, v), used in self.arcs.items()])
        else:
            model.add(False)  # add_circuit would overlook a vertex without arcs

    def one_direction(self, first: int) -> None:
        """Of a cycle and its reverse, keep the one that leaves `first` for its lower-numbered neighbour."""
        after = sum(v * used for (u, v), used in self.arcs.items() if u == first)
        before = sum(u * used for (u, v), used in self.arcs.items() if v == first)
        self.model.add(after < before)

    def follow(self, first: int, values: Sequence[int]) -> list[int]:
        """Return the cycle's vertices in order from `first`, given the values of `variables`."""
        return follow(first, {u: v for (u, v), used in zip(self.arcs, values) if used})
