"""Runs a CP-SAT model under the solver contract, with the settings that keep its answers right."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any

from ortools.sat.python import cp_model

from backbench.core.contract import Search
from backbench.core.errors import unknown

from .guards import SEED, deadline_watch, guarded_callback, note_parameters, settings_for

Decode = Callable[[list[int]], Iterable[int]]

DEFAULTS = cp_model.CpSolver().parameters
SETTING_NAMES = [name for name, field in vars(type(DEFAULTS)).items() if type(field) is property]
GAP_LIMITS = ("absolute_gap_limit", "relative_gap_limit")
INCLUSION, WHERE_SAFE = "presolve_inclusion_work_limit", object()
"""A step of presolve that certifies wrong optima from 2^31, and a value that turns it off only for large numbers."""
AS_WRITTEN = "as_written"
"""An entry of `tuning` that is no parameter: it leaves enforced divisions alone, although CP-SAT loses solutions."""
LARGE_NUMBER = re.compile(r": -?(?!922337203685477580)\d{8}")  # in a model's text, where 2^63 stands for no bound
ENFORCED_DIVISION = re.compile(r"#kInt(Div|Mod).*#enforced")  # in a model's statistics
REFUSED = {
    **dict.fromkeys(("num_workers", "num_search_workers"), "--threads sets it, for all solvers alike"),
    "random_seed": "each --repeat has its own seed, and [seed=N] sets the first",
    "enumerate_all_solutions": "--task sets it",
    "catch_sigint_signal": "Ctrl-C would look like a time-out",
    "fix_variables_to_their_hinted_value": "CP-SAT would prove the optimum of another problem",
    "instantiate_all_variables": "solutions would be incomplete",
    "keep_all_feasible_solutions_in_presolve": "a count depends on it",
    "use_exact_lp_reason": "proofs depend on it",
    "subsolver_params": "it holds whole sets of parameters; pass it to run_cpsat in a model",
}


def require_small_sums(search: Search, *groups: Iterable[int]) -> None:
    """Decline unless each group's absolute values sum to less than 2^62. Call it before building the model."""
    if any(sum(map(abs, group)) >= 2**62 for group in groups):
        search.decline("CP-SAT needs sums below 2^62")


def run_cpsat(
    model: cp_model.CpModel,
    variables: Sequence[cp_model.IntVar],
    search: Search,
    decode: Decode = tuple,
    *,
    objective_unit: int | None = None,
    **tuning: object,
) -> None:
    """Solve `model`, and report each solution as `decode` applied to the values of `variables`.

    CP-SAT keeps its default parameters, except for two that give wrong answers. `tuning` sets fields of its
    `SatParameters`, and the user's settings override it. Under `count`, the model must have no objective, and
    solutions with the same values of `variables` count once. `objective_unit` is what one unit of the model's
    objective is worth in the problem's. Without it no bounds are reported, as the model may cover only part of
    the problem.
    """
    has_objective = model.proto.has_objective() or model.proto.has_floating_point_objective()
    if search.task == "count" and has_objective:
        raise ValueError("with an objective CP-SAT reports only improving solutions, so it cannot count")
    if search.task == "optimize" and not has_objective:
        raise ValueError("the task is optimize, but the model has no objective")
    chosen = {**tuning, **settings_for("CP-SAT", SETTING_NAMES, search)}
    if chosen.get(INCLUSION) is WHERE_SAFE:
        chosen[INCLUSION] = 0 if LARGE_NUMBER.search(str(model.proto)) else getattr(DEFAULTS, INCLUSION)
    model = model if chosen.pop(AS_WRITTEN, False) else _with_plain_divisions(model)
    solver = _configure(search, chosen)
    search.node_unit = "CP-SAT branches"
    search.built()
    seen: set[bytes] = set()

    def report_bound(bound: float) -> None:
        if objective_unit is not None:
            search.bound(bound * objective_unit)

    def report(solution: cp_model.CpSolverSolutionCallback) -> None:
        # Only the values are passed on: CP-SAT's own objective value is a float, and inexact.
        values = [solution.value(variable) for variable in variables]
        if search.task == "count":  # a helper variable that is left free multiplies each solution
            if (digest := blake2b(repr(values).encode(), digest_size=16).digest()) in seen:
                return search.check_deadline()
            seen.add(digest)
        search.found(decode(values))
        report_bound(solution.best_objective_bound)

    with (
        guarded_callback(report, solver.stop_search) as on_solution,
        guarded_callback(report_bound, solver.stop_search) as on_bound,
        deadline_watch(search, solver.stop_search),
    ):
        solver.best_bound_callback = on_bound if search.task == "optimize" else None
        status = solver.solve(model, _OnSolution(on_solution))
        search.add_nodes(solver.num_branches)
    if status == cp_model.MODEL_INVALID:
        reason = model.validate() or solver.solution_info()
        if "overflow" in reason:
            search.decline("the numbers overflow CP-SAT's 64-bit integers")
        raise ValueError(f"CP-SAT rejects the model: {reason[:200]}")
    # FEASIBLE and UNKNOWN both mean that the search was cut short. With a gap limit, OPTIMAL may mean that too.
    is_optimal = status == cp_model.OPTIMAL and not (has_objective and any(map(chosen.get, GAP_LIMITS)))
    if not is_optimal and status != cp_model.INFEASIBLE:
        if status != cp_model.UNKNOWN:
            report_bound(solver.best_objective_bound)
        search.give_up()


def _with_plain_divisions(model: cp_model.CpModel) -> cp_model.CpModel:
    """Always divide, and enforce only the result. No solution changes, as a valid model's divisor is never 0."""
    # The statistics are far quicker than the loop, but crash on an invalid model.
    if model.validate() or not ENFORCED_DIVISION.search(model.model_stats()):
        return model
    model = model.clone()
    for constraint in list(model.proto.constraints):
        if constraint.enforcement_literal and (constraint.has_int_div() or constraint.has_int_mod()):
            division = constraint.int_div if constraint.has_int_div() else constraint.int_mod
            dividend, target = division.exprs[0], division.target
            sizes = (max(map(abs, model.proto.variables[number].domain)) for number in dividend.vars)
            most = abs(dividend.offset) + sum(abs(weight) * size for weight, size in zip(dividend.coeffs, sizes))
            result, equation = model.new_int_var(-most, most, "").index, model.proto.constraints.add()
            equation.linear.vars.extend([result, *target.vars])
            equation.linear.coeffs.extend([-1, *target.coeffs])
            equation.linear.domain.extend([-target.offset] * 2)
            equation.enforcement_literal.extend(constraint.enforcement_literal)
            constraint.enforcement_literal.clear()
            target.parse_text_format(f"vars: {result} coeffs: 1")
    return model


def check_settings(settings: Mapping[str, Any]) -> None:
    """Raise ValueError for a user's setting that we refuse, or whose value CP-SAT would."""
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    for name, value in settings.items():
        if name in REFUSED:
            raise ValueError(f"the setting {name} is refused: {REFUSED[name]}")
        _set(solver.parameters, name, value)
    if settings and solver.solve(cp_model.CpModel()) == cp_model.MODEL_INVALID:
        raise ValueError(f"CP-SAT rejects the settings: {solver.solution_info()[:200]}")


def _configure(search: Search, chosen: dict[str, object]) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    defaults: dict[str, object] = {
        "random_seed": search.seed,
        "num_workers": search.threads,
        "absolute_gap_limit": 0,  # the default says OPTIMAL too early when values near 2^54
        INCLUSION: 0,
    }
    guards: dict[str, object] = {"catch_sigint_signal": False}  # otherwise Ctrl-C looks like a time-out
    if search.task == "count":
        # Several workers lose and repeat solutions, and still say OPTIMAL.
        guards |= {"enumerate_all_solutions": True, "num_workers": 1}
    changed = {}
    for name, value in (defaults | chosen | guards).items():
        _set(solver.parameters, name, value)
        if getattr(solver.parameters, name) != getattr(DEFAULTS, name):
            changed[name] = value
    note_parameters(search, "CP-SAT", changed | {"random_seed": chosen.get("random_seed", SEED)})
    return solver


def _set(parameters: Any, name: str, value: Any) -> None:
    """Set a parameter. One with named values, such as `search_branching`, takes a name or its number."""
    present = getattr(parameters, name)
    if (members := getattr(present, "__members__", None)) and isinstance(value, str | int):
        by_name_or_number = {**members, **{int(member): member for member in members.values()}}
        if value not in by_name_or_number:
            raise unknown(f"value of {name}", str(value), members)
        value = by_name_or_number[value]
    try:
        if hasattr(present, "extend"):  # a repeated field cannot be assigned to
            present.extend([value] if isinstance(value, str) else list(value))
        elif isinstance(present, bool) and value not in (True, False):  # it would take any number, and None
            raise TypeError
        else:
            setattr(parameters, name, value)
    except (TypeError, RuntimeError):
        raise ValueError(f"{name} cannot be {value!r}; its default is {present!r}") from None


def as_code(name: str, value: Any) -> str:
    """Write a setting's value as a script would. A named value must be a constant there, and not text or a number."""
    _set(parameters := cp_model.SatParameters(), name, value)
    taken = getattr(parameters, name)
    if hasattr(taken, "__members__"):
        return f"cp_model.{taken.name}" if hasattr(cp_model, taken.name) else f"cp_model.SatParameters.{taken.name}"
    return repr(list(taken) if hasattr(taken, "extend") else taken)


class _OnSolution(cp_model.CpSolverSolutionCallback):
    def __init__(self, callback: Callable[..., None]) -> None:
        super().__init__()
        self.callback = callback

    def on_solution_callback(self) -> None:
        self.callback(self)
