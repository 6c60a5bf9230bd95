"""OR-Tools' own branch-and-bound knapsack solver, as a baseline under the solver contract."""

from ortools.algorithms.python.knapsack_solver import KnapsackSolver, SolverType

from backbench.core.contract import Search
from backbench.problems.knapsack import Knapsack


def solve(sack: Knapsack, search: Search) -> None:
    solver = KnapsackSolver(SolverType.KNAPSACK_MULTIDIMENSION_BRANCH_AND_BOUND_SOLVER, "")
    solver.init(sack.values, [sack.weights], [sack.capacity])
    solver.set_time_limit(search.time_left())
    solver.solve()
    search.found([int(solver.best_solution_contains(item)) for item in range(len(sack.weights))])
    if not solver.is_solution_optimal():
        search.give_up()
