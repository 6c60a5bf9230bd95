"""Hamiltonian cycle for python-constraint: one variable per vertex, holding its successor."""

from functools import partial

from backbench.adapters.pyconstraint import run_pyconstraint
from backbench.core.contract import Search
from backbench.problems.hamilton import Graph

from ..tours import follow
from .circuit import circuit_problem


def solve(graph: Graph, search: Search) -> None:
    if graph.n == 1:
        return search.found([0])
    successors = graph.successors()
    # The library refuses an empty domain, and would go there and back along a single edge.
    if not all(successors) or (graph.n == 2 and not graph.directed):
        return
    # A cycle and its reverse count once. Under `find`, refusing one of them makes the search far longer.
    one_way = search.task == "count" and not graph.directed
    problem = circuit_problem(successors, 0 if one_way else None)
    run_pyconstraint(problem, range(graph.n), search, partial(follow, 0))
