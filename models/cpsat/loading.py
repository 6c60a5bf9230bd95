"""Two-ship loading for CP-SAT: one Boolean per container, true if it is on the first ship."""

from math import gcd

from ortools.sat.python import cp_model

from backbench.adapters.cpsat import require_small_sums, run_cpsat
from backbench.core.contract import Search
from backbench.problems.loading import Loading


def solve(cargo: Loading, search: Search) -> None:
    # Every load is a multiple of the weights' common divisor. Without presolve, the model has to say so.
    unit = gcd(*cargo.weights) or 1
    weights = [weight // unit for weight in cargo.weights]
    total = sum(weights)
    require_small_sums(search, [*weights, total])
    first, second = (min(capacity // unit, total) for capacity in cargo.capacities)

    model = cp_model.CpModel()
    on_first = [model.new_bool_var("") for _ in weights]
    load = model.new_int_var(0, first, "load")
    model.add(load == cp_model.LinearExpr.weighted_sum(on_first, weights))
    model.add(total - load <= second)
    if search.task == "optimize":
        model.maximize(load)
    # With a variable for the load and the heaviest container first, optimising is twice as fast.
    heaviest_first = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)
    model.add_decision_strategy(
        [on_first[container] for container in heaviest_first],
        cp_model.CHOOSE_FIRST,
        cp_model.SELECT_MAX_VALUE,
    )
    run_cpsat(
        model, on_first, search, objective_unit=unit, search_branching=cp_model.FIXED_SEARCH, cp_model_presolve=False
    )
