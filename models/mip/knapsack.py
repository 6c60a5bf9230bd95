"""Knapsack for HiGHS: one binary per item, 1 if it is taken."""

from highspy import ObjSense

from backbench.adapters.mip import new_model, require_small_numbers, run_mip
from backbench.core.contract import Search
from backbench.problems.knapsack import Knapsack


def solve(sack: Knapsack, search: Search) -> None:
    require_small_numbers(search, sack.weights, sack.values)
    model = new_model()
    taken = model.addBinaries(len(sack.weights))
    # Room beyond the total weight is of no use, and might be too large a number.
    capacity = min(sack.capacity, sum(sack.weights))
    model.addConstr(model.qsum(weight * x for weight, x in zip(sack.weights, taken)) <= capacity)
    model.setObjective(model.qsum(value * x for value, x in zip(sack.values, taken)), ObjSense.kMaximize)
    # This heuristic costs a small model more than the whole search.
    run_mip(model, taken, search, objective_unit=1, mip_heuristic_run_feasibility_jump=False)
