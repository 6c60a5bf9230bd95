"""Hamiltonian cycle for CP-SAT: a circuit over the arcs, with an edge as an arc each way."""

from functools import partial

from backbench.adapters.cpsat import run_cpsat
from backbench.core.contract import Search
from backbench.problems.hamilton import Graph

from .circuit import SETTINGS, Circuit


def solve(graph: Graph, search: Search) -> None:
    if graph.n == 1:
        return search.found([0])
    circuit = Circuit(graph.successors())
    # A cycle and its reverse count once. This also rules out going there and back along one edge.
    if not graph.directed:
        circuit.one_direction(0)
    run_cpsat(circuit.model, circuit.variables, search, partial(circuit.follow, 0), **SETTINGS)
