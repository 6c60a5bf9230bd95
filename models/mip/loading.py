"""Two-ship loading for HiGHS: one binary per container, 1 if it is on the first ship."""

from highspy import ObjSense

from backbench.adapters.mip import new_model, require_small_numbers, run_mip
from backbench.core.contract import Search
from backbench.problems.loading import Loading


def solve(cargo: Loading, search: Search) -> None:
    require_small_numbers(search, cargo.weights, cargo.weights)
    total = sum(cargo.weights)
    first, second = (min(capacity, total) for capacity in cargo.capacities)
    model = new_model()
    on_first = model.addBinaries(len(cargo.weights))
    load = model.qsum(weight * x for weight, x in zip(cargo.weights, on_first))
    model.addConstrs(load <= first, load >= total - second)
    if search.task == "optimize":
        model.setObjective(load, ObjSense.kMaximize)
    # This heuristic costs a small model more than the whole search.
    run_mip(model, on_first, search, objective_unit=1, mip_heuristic_run_feasibility_jump=False)
