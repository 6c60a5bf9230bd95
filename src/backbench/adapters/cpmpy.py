"""Runs a CPMpy model under the solver contract, on any of CPMpy's engines that is installed."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from highspy import highs_var

from backbench.core.contract import Search
from backbench.core.errors import unknown

from .cpsat import Decode, run_cpsat
from .guards import guarded_callback
from .mip import require_small_numbers, run_mip

try:
    import cpmpy
    from cpmpy.exceptions import NotSupportedError
    from cpmpy.expressions.utils import flatlist, is_num
    from cpmpy.solvers.solver_interface import ExitStatus
    from cpmpy.transformations.get_variables import get_variables
except ModuleNotFoundError as error:
    raise ImportError("CPMpy is not installed; to get it, run: pip install cpmpy") from error

SETTING_NAMES = ("engine",)


def run_cpmpy(
    model: cpmpy.Model,
    variables: Any,
    search: Search,
    decode: Decode = tuple,
    *,
    engine: str = "ortools",
    objective_unit: int | None = None,
    **tuning: Any,
) -> None:
    """Solve `model`, and report each solution as `decode` applied to the values of `variables`, flattened.

    The user's setting `engine` overrides the argument. `tuning` goes to the engine, and `objective_unit` is as in
    `run_cpsat`. Under `count`, the model must have no objective, and
    `variables` must determine all its other variables.
    """
    engine = search.settings.get("engine", engine)
    search.settings = {name: value for name, value in search.settings.items() if name != "engine"}
    if search.task != "find" and model.has_objective() != (search.task == "optimize"):
        raise ValueError(
            f"the task is {search.task}, but the model has {'an' if model.has_objective() else 'no'} objective"
        )
    variables = flatlist([variables])
    try:
        solver = cpmpy.SolverLookup.get(engine)
        if engine == "highs":
            _give_constants_columns(solver)
        solver += model.constraints
        solver.user_vars.update(variables)  # one that is in no constraint needs a value too
        optimizes = search.task == "optimize" and _set_objective(solver, model)
    except (NotSupportedError, ImportError) as error:  # an engine may need a further library for some constraint
        search.decline(f"{engine}: {error}")
    # Our own adapters know these engines' traps, and report their bounds and nodes.
    if engine == "ortools":
        own = solver.solver_vars(variables)
        return run_cpsat(solver.ort_model, own, search, decode, objective_unit=objective_unit, **tuning)
    if search.settings:
        raise ValueError(f"{', '.join(search.settings)} is a setting of CP-SAT, and the engine is {engine}")
    if engine == "highs":
        own = [highs_var(column, solver.highs) for column in solver.solver_vars(variables)]
        if search.task != "count":
            return run_mip(solver.highs, own, search, decode, objective_unit=objective_unit, **tuning)
        require_small_numbers(search, solver.highs.getLp().a_matrix_.value_)
        tuning |= {"threads": search.threads, "random_seed": search.seed}
    search.built()

    def report() -> None:
        search.found(decode([int(each.value()) for each in variables]))

    # Where the engine does not optimize, each solution rules out itself, or all that are no better.
    while _solve(solver, search, report, tuning):
        report()
        if optimizes:
            return None if solver.status().exitstatus == ExitStatus.OPTIMAL else search.give_up()
        if search.task == "count":
            solver += cpmpy.any([each != each.value() for each in variables])
        else:
            objective, reached = model.objective_, model.objective_.value()
            solver += objective < reached if model.objective_is_min else objective > reached
    if solver.status().exitstatus != ExitStatus.UNSATISFIABLE:
        search.give_up()


def check_settings(settings: Mapping[str, Any]) -> None:
    if "engine" in settings:
        engines = dict(cpmpy.SolverLookup.base_solvers())
        name = str(settings["engine"]).partition(":")[0]
        if name not in engines or not engines[name].supported():
            raise unknown("installed CPMpy engine", name, [each for each in engines if engines[each].supported()])


def _give_constants_columns(solver: Any) -> None:
    """Make each constant in a sum a fixed variable. CPMpy 1.1 takes it for the index of one of HiGHS's columns."""
    columns = solver.solver_vars
    solver.solver_vars = lambda terms: columns([cpmpy.intvar(x, x) if is_num(x) else x for x in terms])


def _set_objective(solver: Any, model: cpmpy.Model) -> bool:
    """Give the engine the model's objective, and return whether it takes one."""
    try:
        solver.objective(model.objective_, minimize=model.objective_is_min)
    except (NotImplementedError, NotSupportedError):
        solver.user_vars.update(get_variables(model.objective_))
        return False
    return True


def _solve(solver: Any, search: Search, report: Callable[[], None], tuning: dict[str, Any]) -> bool:
    """Solve once. An engine that can tell of solutions on its way to the best calls `report` for each."""
    search.check_deadline()
    with guarded_callback(report, lambda: None) as callback:
        can_tell = solver.has_objective() and "display" in inspect.signature(solver.solve).parameters
        display = {"display": callback} if can_tell else {}
        # The engine's clock does not pause while solutions are checked, so it gets a little longer.
        return bool(solver.solve(time_limit=max(0.0, search.time_left()) + 0.05, **display, **tuning))
