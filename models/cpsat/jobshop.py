"""Job shop for CP-SAT: an interval per operation, and no overlap on each machine."""

from collections import defaultdict

from ortools.sat.python import cp_model

from backbench.adapters.cpsat import require_small_sums, run_cpsat
from backbench.core.contract import Search
from backbench.problems.jobshop import JobShop


def solve(shop: JobShop, search: Search) -> None:
    operations = shop.operations
    horizon = sum(operation.duration for operation in operations)
    require_small_sums(search, [horizon] * (len(operations) + 1))

    model = cp_model.CpModel()
    makespan = model.new_int_var(0, horizon, "makespan")
    starts, on_machine = [], defaultdict(list)
    for job in shop.jobs:
        ready: cp_model.LinearExprT = 0
        for machine, duration in job:
            starts.append(start := model.new_int_var(0, horizon - duration, ""))
            model.add(start >= ready)
            ready = start + duration
            if duration:  # CP-SAT would keep even an empty interval out of the others
                on_machine[machine].append(model.new_fixed_size_interval_var(start, duration, ""))
        model.add(makespan >= ready)
    for intervals in on_machine.values():
        model.add_no_overlap(intervals)
    model.minimize(makespan)
    # The linear relaxation of a disjunction is too weak to repay its cost.
    run_cpsat(model, starts, search, objective_unit=1, linearization_level=0, cp_model_presolve=False)
