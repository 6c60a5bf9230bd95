"""Runs a HiGHS model under the solver contract, with the settings and limits that keep its answers right."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import numpy as np
from highspy import Highs, HighsCallbackEvent, HighsOptions, HighsStatus, highs_linear_expression
from highspy import HighsModelStatus as Status

from backbench.core.contract import Search

from .guards import SEED, guarded_callback, note_parameters, settings_for

Rows = list[highs_linear_expression]

# HiGHS takes a value within 10^-6 of an integer for whole, and a tighter tolerance loses optima. Fuzzing first finds
# wrong answers with 10^6 in a constraint, and with 10^10 in the objective.
MAX_COEFFICIENT, MAX_COST = 2**17, 10**8
# HiGHS prunes what cannot gain a whole unit less 10^-6. Its own rounding errors exceed that margin, and so it misses
# optima by one. Dividing the objective, exactly, by a power of two widens the margin. It also widens the
# tolerance on duals, so that at 256 bounds go wrong.
OBJECTIVE_DIVISOR = 16
GRACE_S = 0.05  # HiGHS's clock, unlike the run's, goes on while solutions are checked
GAP_LIMITS = ("mip_rel_gap", "mip_abs_gap")
NUMERICAL = "tolerance|matrix_value|infinite_|objective_|bound_scale"


def new_model() -> Highs:
    """Return an empty model that prints nothing."""
    model = Highs()  # type: ignore[no-untyped-call]
    model.silent()
    return model


def _option_names() -> list[str]:
    """HiGHS lists its options only by writing them to a file. That lacks the advanced ones, which its class has."""
    with TemporaryDirectory() as folder:
        new_model().writeOptions(str(file := Path(folder, "options.txt")))
        written = re.findall(r"^(\w+) =", file.read_text(), re.MULTILINE)
    return sorted({*written, *(name for name, field in vars(HighsOptions).items() if type(field) is property)})


SETTING_NAMES = _option_names()
REFUSED = {
    "threads": "--threads sets it, for all solvers alike",
    "time_limit": "--time-limit sets it, for all solvers alike",
    "random_seed": "each --repeat has its own seed, and [seed=N] sets the first",
    **dict.fromkeys(("solve_relaxation", "solver"), "HiGHS would solve another problem, or less exactly"),
    **{name: "answers depend on it" for name in SETTING_NAMES if re.search(NUMERICAL, name)},
}


def require_small_numbers(
    search: Search, coefficients: Iterable[float] = (), costs: Iterable[float] = (), engine: str = "HiGHS"
) -> None:
    """Decline numbers at which HiGHS is inexact. Call it before building the model, as HiGHS refuses the largest."""
    for kind, numbers, limit in (("constraints", coefficients, MAX_COEFFICIENT), ("objective", costs, MAX_COST)):
        if max(map(abs, numbers), default=0) > limit:
            search.decline(f"{engine} is exact only with coefficients up to {limit:,} in its {kind}")


def run_mip(
    model: Highs,
    variables: Iterable[Any],
    search: Search,
    decode: Callable[[list[int]], Iterable[int]] = tuple,
    *,
    cuts: Callable[[list[Any]], Rows] | None = None,
    objective_unit: int | None = None,
    **tuning: Any,
) -> None:
    """Solve `model`, and report each solution as `decode` applied to the rounded values of `variables`.

    `cuts` stands for constraints that are too many to list: given values, whole or not, it returns some that they
    break, and none only if whole values are a solution. They are added to the linear relaxation until it has none, and
    then after each integer solve. `objective_unit` is what one unit of the model's objective is worth in the problem's;
    without it no bounds are reported. `tuning` sets HiGHS's options, and the user's settings override it.
    """
    if search.task == "count":
        search.decline("HiGHS cannot count")
    program, columns, broken = model.getLp(), [variable.index for variable in variables], Rows()
    require_small_numbers(search, program.a_matrix_.value_, program.col_cost_)
    chosen = {**tuning, **settings_for("HiGHS", SETTING_NAMES, search)}
    _configure(model, search, chosen)
    search.node_unit = "HiGHS nodes"
    search.add_nodes(0)
    search.built()

    def report_bound(bound: float) -> None:
        if objective_unit is not None:  # widened by a quarter, as the bound too has rounding errors
            search.bound(bound * OBJECTIVE_DIVISOR * objective_unit + (-0.25 if search.minimize else 0.25))

    def report(solution: Iterable[float]) -> bool:
        values = np.rint(np.asarray(solution)[columns]).astype(int).tolist()
        broken.extend(rows := cuts(values) if cuts else [])
        if not rows:
            search.found(decode(values))
        return not rows

    while cuts and _relax(model, search) == Status.kOptimal:
        report_bound(model.getObjectiveValue())
        if not (rows := cuts(np.asarray(model.getSolution().col_value)[columns].tolist())):
            break
        model.addConstrs(rows)
    while (status := _branch(model, search, report, report_bound)) == Status.kOptimal:
        if report(model.getSolution().col_value):
            break
        model.addConstrs(broken)
        broken.clear()
    if status == Status.kModelEmpty:  # without variables HiGHS does not look at the constraints
        if all(low <= 0 <= high for low, high in zip(program.row_lower_, program.row_upper_)):
            report([])
    elif status in (Status.kUnbounded, Status.kUnboundedOrInfeasible, Status.kModelError, Status.kNotset):
        raise ValueError(f"HiGHS cannot solve the model: {model.modelStatusToString(status)}")
    # With a gap limit, kOptimal means only that the search was cut short, as every other status does.
    elif status != Status.kInfeasible and (status != Status.kOptimal or any(map(chosen.get, GAP_LIMITS))):
        search.give_up()


def check_settings(settings: Mapping[str, Any]) -> None:
    """Raise ValueError for a user's setting that we refuse, or whose value HiGHS would."""
    for name in settings.keys() & REFUSED:
        raise ValueError(f"the setting {name} is refused: {REFUSED[name]}")
    _set(new_model(), settings)


def _configure(model: Highs, search: Search, chosen: Mapping[str, Any]) -> None:
    program = model.getLp()
    model.changeColsCost(program.num_col_, np.arange(program.num_col_), np.divide(program.col_cost_, OBJECTIVE_DIVISOR))
    model.changeObjectiveOffset(program.offset_ / OBJECTIVE_DIVISOR)
    defaults = {
        "output_flag": False,
        "random_seed": search.seed % 2**31,
        "mip_rel_gap": 0,  # the default calls a near miss optimal
    }
    guards = {"threads": search.threads, "mip_abs_gap": chosen.get("mip_abs_gap", 0) / OBJECTIVE_DIVISOR}
    _set(model, {**defaults, **chosen, **guards})
    ours = {"mip_rel_gap": 0, "mip_abs_gap": 0, "random_seed": SEED, "threads": search.threads}
    note_parameters(search, "HiGHS", {**ours, **chosen})
    search.parameters += f"; the objective is divided by {OBJECTIVE_DIVISOR}"
    Highs.resetGlobalScheduler(True)  # the threads outlive a model, and one that asks for another number of them fails


def _set(model: Highs, options: Mapping[str, Any]) -> None:
    for name, value in options.items():  # HiGHS only returns its errors
        if not isinstance(value, str | int | float) or model.setOptionValue(name, value) != HighsStatus.kOk:
            raise ValueError(f"HiGHS has no option {name} that can be {value!r}")


def _own_limit_s(search: Search) -> float:
    """Return a late time limit for HiGHS. Its clock runs on while solutions are checked, and must not stop it early."""
    return 2 * max(0, search.time_left()) + GRACE_S


def _relax(model: Highs, search: Search) -> Status:
    """Solve the linear relaxation. Here, unlike in an integer solve, the time limit counts earlier runs too."""
    search.check_deadline()
    _set(model, {"solve_relaxation": True, "time_limit": model.getRunTime() + _own_limit_s(search)})
    model.run()
    return model.getModelStatus()


def _branch(model: Highs, search: Search, report: Callable[[Any], object], bound: Callable[[float], None]) -> Status:
    """Solve the integer program. Presolve calls nobody back, so it needs HiGHS's own time limit as well."""
    search.check_deadline()
    _set(model, {"solve_relaxation": False, "time_limit": _own_limit_s(search)})
    model.clearSolver()  # or it would spend time on completing the last solution, which is cut off
    stopped, counted = Event(), 0

    def progress(nodes: int, dual_bound: float) -> None:
        nonlocal counted
        search.add_nodes(max(0, nodes - counted))
        counted = max(counted, nodes)
        bound(dual_bound)

    def poll(event: HighsCallbackEvent) -> None:
        progress(event.data_out.mip_node_count, event.data_out.mip_dual_bound)
        search.check_deadline()

    with guarded_callback(report, stopped.set) as on_solution, guarded_callback(poll, stopped.set) as on_poll:
        model.cbMipImprovingSolution.subscribe(lambda event: on_solution(event.data_out.mip_solution))
        model.cbMipInterrupt.subscribe(on_poll).subscribe(lambda event: event.interrupt(stopped.is_set()))
        model.run()
        model.clearCallbacks()  # type: ignore[no-untyped-call]
    if model.getModelStatus() == Status.kOptimal:
        info = model.getInfo()
        is_linear = info.mip_node_count < 0  # without an integer column nothing branches, and the dual bound stays 0
        progress(info.mip_node_count, info.objective_function_value if is_linear else info.mip_dual_bound)
    return model.getModelStatus()
