"""Runs a CPMpy model under the solver contract, on any of CPMpy's engines that is installed."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any
from unittest.mock import patch

from highspy import highs_var

from backbench.core.contract import Search
from backbench.core.errors import unknown

from . import cpsat, mip
from .guards import SEED, guarded_callback, note_parameters, settings_for

try:
    import cpmpy
    from cpmpy.exceptions import NotSupportedError
    from cpmpy.expressions.utils import flatlist, is_num
    from cpmpy.solvers.solver_interface import ExitStatus
    from cpmpy.transformations.get_variables import get_variables
except ModuleNotFoundError as error:
    raise ImportError("CPMpy is not installed; to get it, run: pip install cpmpy") from error

ENGINES = {"cpsat" if name == "ortools" else name: solver for name, solver in cpmpy.SolverLookup.base_solvers()}
# Our own adapters know these engines' settings and traps, and report their bounds and nodes.
ADAPTERS = {"cpsat": cpsat, "highs": mip}
SETTING_NAMES = ("engine", *cpsat.SETTING_NAMES, *mip.SETTING_NAMES)
SCIP_GUARDS = {"constraints/indicator/maxprerounds": 0}  # in PySCIPOpt 6.3, this step of presolve corrupts memory
SEED_PARAMETERS = {"highs": "random_seed", "scip": "randomization/randomseedshift", "z3": "random_seed"}


def run_cpmpy(
    model: cpmpy.Model,
    variables: Any,
    search: Search,
    decode: cpsat.Decode = tuple,
    *,
    engine: str = "cpsat",
    objective_unit: int | None = None,
    hints: Sequence[tuple[Any, int]] = (),
    **tuning: Any,
) -> None:
    """Solve `model`, and report each solution as `decode` applied to the values of `variables`, flattened.

    The user's setting `engine` overrides the argument; `ortools` is another name for `cpsat`. `tuning` goes to the
    engine, and `objective_unit` is as in `run_cpsat`. `hints` are variables with values to try first. Under `count`,
    the model must have no objective, and solutions with the same values of `variables` count once.
    """
    engine = engine_name(search.settings.get("engine", engine))
    search.settings = {name: value for name, value in search.settings.items() if name != "engine"}
    if search.task != "find" and model.has_objective() != (search.task == "optimize"):
        raise ValueError(
            f"the task is {search.task}, but the model has {'an' if model.has_objective() else 'no'} objective"
        )
    if missing := _how_to_install(engine.partition(":")[0]):
        search.decline(missing)
    variables = flatlist([variables])
    try:
        solver = load_model(model.constraints, variables, engine, search.seed)
        optimizes = search.task == "optimize" and _set_objective(solver, model)
        if hints:
            with suppress(NotSupportedError):
                solver.solution_hint(*map(list, zip(*hints)))
        if engine == "cpsat":
            own = solver.solver_vars(variables)
            return cpsat.run_cpsat(solver.ort_model, own, search, decode, objective_unit=objective_unit, **tuning)
        if engine == "highs" and search.task != "count":
            own = [highs_var(column, solver.highs) for column in solver.solver_vars(variables)]
            return mip.run_mip(solver.highs, own, search, decode, objective_unit=objective_unit, **tuning)
        options = _options(solver, engine, search, tuning)
        search.built()
        _solve_repeatedly(solver, model, variables, search, decode, options, optimizes)
    except OverflowError:
        search.decline(f"the numbers are too large for {engine}")
    except (NotSupportedError, NotImplementedError, ImportError) as error:  # some constraints need a further library
        search.decline(f"{engine}: {error}")


def engine_name(name: object) -> str:
    return "cpsat" if name == "ortools" else str(name)


def installed_engines() -> list[str]:
    return [name for name, solver in ENGINES.items() if solver.supported()]


def check_settings(settings: Mapping[str, Any]) -> None:
    """Raise ValueError for an engine that is missing, or a setting that is not the engine's."""
    others = {name: value for name, value in settings.items() if name != "engine"}
    if "engine" in settings:
        engine = engine_name(settings["engine"]).partition(":")[0]
    else:  # the model chooses, and declines if it chooses another
        engine = "cpsat" if others.keys() <= set(cpsat.SETTING_NAMES) else "highs"
    if engine not in ENGINES:
        raise unknown("engine", engine, [*ENGINES, "ortools"])
    if missing := _how_to_install(engine):
        raise ValueError(missing)
    for name in others:
        if engine not in ADAPTERS or name not in ADAPTERS[engine].SETTING_NAMES:
            raise ValueError(f"{engine} has no setting {name}")
    if others:
        ADAPTERS[engine].check_settings(others)


def _how_to_install(engine: str) -> str:
    if engine not in ENGINES or ENGINES[engine].supported():
        return ""
    library = {"pumpkin": "pumpkin-solver", "scip": "pyscipopt", "z3": "z3-solver"}.get(engine, f"'cpmpy[{engine}]'")
    return f"the engine {engine} is not installed; to get it, run: pip install {library}"


def load_model(constraints: Any, variables: list[Any], engine: str, seed: int = 1) -> Any:
    """Return CPMpy's solver for an engine, holding the constraints and the variables."""
    arguments = {"seed": seed} if engine == "pumpkin" else {}
    solver = cpmpy.SolverLookup.get("ortools" if engine == "cpsat" else engine, **arguments)
    if engine == "highs":
        _give_constants_columns(solver)
    elif engine == "scip":
        solver.scip_model.setParams(SCIP_GUARDS)
    with _sound_decompositions():
        solver += constraints
    # A variable that is in no constraint needs a value too.
    solver.user_vars.update(get_variables(variables))
    if engine == "scip":
        solver.solver_vars(list(solver.user_vars))
    return solver


@contextmanager
def _sound_decompositions() -> Iterator[None]:
    """Mend CPMpy 1.1's linear form of `Circuit`, part of which holds even where the circuit is only implied."""
    linear = cpmpy.Circuit.decompose_linear_positive

    def all_under_the_condition(circuit: Any) -> tuple[list[Any], list[Any]]:
        conditional, unconditional = linear(circuit)
        return conditional + unconditional, []

    with patch.object(cpmpy.Circuit, "decompose_linear_positive", all_under_the_condition):
        yield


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


def _options(solver: Any, engine: str, search: Search, tuning: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments for each solve. Decline numbers at which an engine that uses floats is inexact."""
    options = {**tuning, **settings_for(engine, mip.SETTING_NAMES if engine == "highs" else (), search)}
    if engine == "highs":
        mip.require_small_numbers(search, solver.highs.getLp().a_matrix_.value_)
        options["threads"] = search.threads
    elif engine == "scip":
        scip, options = solver.scip_model, SCIP_GUARDS | options
        rows = (scip.getValsLinear(row).values() for row in scip.getConss() if row.isLinear())
        costs = (variable.getObj() for variable in scip.getVars())
        mip.require_small_numbers(search, chain.from_iterable(rows), costs, "SCIP")  # its tolerances are like HiGHS's
    seeds = [SEED_PARAMETERS[engine]] if engine in SEED_PARAMETERS else []
    note_parameters(search, engine, options | dict.fromkeys(["seed"] if engine == "pumpkin" else seeds, SEED))
    return options | dict.fromkeys(seeds, search.seed % 2**31)


def _solve_repeatedly(
    solver: Any,
    model: cpmpy.Model,
    variables: list[Any],
    search: Search,
    decode: cpsat.Decode,
    options: dict[str, Any],
    optimizes: bool,
) -> None:
    """Unless the engine optimizes by itself, each solution rules out itself, or all that are no better."""

    def report() -> None:
        search.found(decode([int(variable.value()) for variable in variables]))

    while _solve(solver, search, report, options):
        report()
        if optimizes:
            return None if solver.status().exitstatus == ExitStatus.OPTIMAL else search.give_up()
        if search.task == "count":
            solver += cpmpy.any([variable != variable.value() for variable in variables])
        else:
            objective, reached = model.objective_, model.objective_.value()
            solver += objective < reached if model.objective_is_min else objective > reached
    if solver.status().exitstatus != ExitStatus.UNSATISFIABLE:
        search.give_up()


def _solve(solver: Any, search: Search, report: Callable[[], None], options: dict[str, Any]) -> bool:
    """Solve once. An engine that can tell of solutions on its way to the best calls `report` for each."""
    search.check_deadline()
    with guarded_callback(report, lambda: None) as callback:
        can_tell = solver.has_objective() and "display" in inspect.signature(solver.solve).parameters
        display = {"display": callback} if can_tell else {}
        # The engine's clock does not pause while solutions are checked, so it gets a little longer.
        return bool(solver.solve(time_limit=max(0.0, search.time_left()) + 0.05, **display, **options))
