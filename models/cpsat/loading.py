"""Two-ship loading for CP-SAT: one Boolean per container, true if it is on the first ship."""

from ortools.sat.python import cp_model

from backbench.adapters.cpsat import require_small_sums, run_cpsat
from backbench.contract import Search
from backbench.problems.loading import Loading


def solve(cargo: Loading, search: Search) -> None:
    require_small_sums(search, cargo.weights)
    total = sum(cargo.weights)
    # Room beyond the total weight is of no use, and might not fit in 64 bits.
    first, second = (min(capacity, total) for capacity in cargo.capacities)
    model = cp_model.CpModel()
    on_first = [model.new_bool_var("") for _ in cargo.weights]
    load = cp_model.LinearExpr.weighted_sum(on_first, cargo.weights)
    model.add_linear_constraint(load, total - second, first)
    if search.task == "optimize":
        model.maximize(load)
    run_cpsat(model, on_first, search)
