"""The obvious CP-SAT knapsack model. With default settings, OR-Tools 9.15 certifies wrong optima.

backbench check knapsack examples/cpsat_defaults.py --family huge
backbench check knapsack examples/cpsat_defaults.py:with_adapter --family huge
"""

from ortools.sat.python import cp_model

from backbench import Search
from backbench.adapters.cpsat import require_small_sums, run_cpsat
from backbench.problems.knapsack import Knapsack


def build(sack: Knapsack) -> tuple[cp_model.CpModel, list[cp_model.IntVar]]:
    model = cp_model.CpModel()
    taken = [model.new_bool_var(f"item{item}") for item in range(len(sack.weights))]
    model.add(cp_model.LinearExpr.weighted_sum(taken, sack.weights) <= sack.capacity)
    model.maximize(cp_model.LinearExpr.weighted_sum(taken, sack.values))
    return model, taken


def solve(sack: Knapsack, search: Search) -> None:
    model, taken = build(sack)
    solver = cp_model.CpSolver()
    if solver.solve(model) != cp_model.OPTIMAL:
        search.give_up()
    search.found([solver.value(each) for each in taken])


def with_adapter(sack: Knapsack, search: Search) -> None:
    """The same model under backbench's settings, which are right."""
    require_small_sums(search, sack.weights, sack.values, [sack.capacity])
    run_cpsat(*build(sack), search)
