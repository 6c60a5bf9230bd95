"""Runs a CP-SAT model under the solver contract, with the settings that keep its answers right."""

from collections.abc import Callable, Iterable, Sequence

from ortools.sat.python import cp_model

from backbench.core.contract import Search

from .guards import deadline_watch, guarded_callback

Decode = Callable[[list[int]], Iterable[int]]


def require_small_sums(search: Search, *groups: Iterable[int]) -> None:
    """Decline unless each group's absolute values sum to less than 2^62. Call it before building the model."""
    if any(sum(map(abs, group)) >= 2**62 for group in groups):
        search.decline("CP-SAT needs sums below 2^62")


def run_cpsat(
    model: cp_model.CpModel,
    variables: Sequence[cp_model.IntVar],
    search: Search,
    decode: Decode = tuple,
    **tuning: object,
) -> None:
    """Solve `model`, and report each solution as `decode` applied to the values of `variables`.

    `tuning` sets fields of CP-SAT's `SatParameters`. Under `count`, the model must have no objective, and
    `variables` must determine all its other variables.
    """
    if search.task == "count" and model.has_objective():
        raise ValueError("with an objective CP-SAT reports only improving solutions, so it cannot count")
    if search.task == "optimize" and not model.has_objective():
        raise ValueError("the task is optimize, but the model has no objective")
    solver = _configure(search, tuning)
    search.node_unit = "CP-SAT branches"
    search.built()

    def report(solution: cp_model.CpSolverSolutionCallback) -> None:
        # Only the values are passed on: CP-SAT's own objective value is a float, and inexact.
        search.found(decode([solution.value(each) for each in variables]))

    with guarded_callback(report, solver.stop_search) as callback, deadline_watch(search, solver.stop_search):
        status = solver.solve(model, _OnSolution(callback))
        search.add_nodes(solver.num_branches)
    if status == cp_model.MODEL_INVALID:
        reason = model.validate() or solver.solution_info()
        if "overflow" in reason:
            search.decline("the numbers overflow CP-SAT's 64-bit integers")
        raise ValueError(f"CP-SAT rejects the model: {reason[:200]}")
    # FEASIBLE and UNKNOWN both mean that the search was cut short.
    if status not in (cp_model.OPTIMAL, cp_model.INFEASIBLE):
        search.give_up()


def _configure(search: Search, tuning: dict[str, object]) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    # With weights near 2^31, presolve certifies wrong optima. A model that gains from it must turn it on.
    defaults = {"cp_model_presolve": False, "random_seed": 1, "num_workers": search.threads}
    guards: dict[str, object] = {
        "presolve_inclusion_work_limit": 0,  # the step of presolve that is at fault
        "absolute_gap_limit": 0,  # the default says OPTIMAL too early when values near 2^54
        "relative_gap_limit": 0,
        "catch_sigint_signal": False,  # otherwise Ctrl-C looks like a time-out
    }
    if search.task == "count":
        # Several workers lose and repeat solutions, and still say OPTIMAL.
        guards |= {"enumerate_all_solutions": True, "num_workers": 1}
    for name, value in (defaults | tuning | guards).items():
        if isinstance(value, Iterable) and not isinstance(value, str):  # a repeated field cannot be assigned to
            getattr(solver.parameters, name).extend(list(value))
        else:
            setattr(solver.parameters, name, value)
    return solver


class _OnSolution(cp_model.CpSolverSolutionCallback):
    def __init__(self, callback: Callable[..., None]) -> None:
        super().__init__()
        self.callback = callback

    def on_solution_callback(self) -> None:
        self.callback(self)
