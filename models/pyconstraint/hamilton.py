"""Hamiltonian cycle for python-constraint: one variable per vertex, holding its successor."""

from functools import partial

from backbench.adapters.pyconstraint import run_pyconstraint
from backbench.contract import Search
from backbench.problems.hamilton import Graph

from .circuit import circuit_problem, follow


def solve(graph: Graph, search: Search) -> None:
    if graph.n == 1:
        return search.found([0])
    successors = graph.successors()
    if not all(successors):
        return  # no cycle, and the library refuses an empty domain
    problem = circuit_problem(successors, None if graph.directed else 0)
    run_pyconstraint(problem, range(graph.n), search, partial(follow, 0))
