"""Knight's tour for python-constraint: one variable per square, holding the next square."""

from backbench.adapters.pyconstraint import run_pyconstraint
from backbench.core.contract import Search
from backbench.problems.knight import Knight

from ..tours import follow, tour_graph
from .circuit import circuit_problem


def solve(board: Knight, search: Search) -> None:
    successors = tour_graph(board)
    if not all(successors):
        return  # no tour, and the library refuses an empty domain
    one_way = search.task == "count" and board.closed  # a closed tour and its reverse count once
    problem = circuit_problem(successors, board.first if one_way else None)
    run_pyconstraint(problem, range(len(successors)), search, lambda after: follow(board.first, after)[: board.squares])
