"""Knapsack for CP-SAT: one Boolean per item, true if it is taken."""

from ortools.sat.python import cp_model

from backbench.adapters.cpsat import require_small_sums, run_cpsat
from backbench.contract import Search
from backbench.problems.knapsack import Knapsack


def solve(sack: Knapsack, search: Search) -> None:
    require_small_sums(search, sack.weights, sack.values)
    model = cp_model.CpModel()
    taken = [model.new_bool_var("") for _ in sack.weights]
    # Room beyond the total weight is of no use, and might not fit in 64 bits.
    capacity = min(sack.capacity, sum(sack.weights))
    model.add(cp_model.LinearExpr.weighted_sum(taken, sack.weights) <= capacity)
    model.maximize(cp_model.LinearExpr.weighted_sum(taken, sack.values))
    run_cpsat(model, taken, search)
