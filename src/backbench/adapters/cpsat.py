"""Runs a CP-SAT model under the solver contract, with the settings that keep its answers right."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from ortools.sat.python import cp_model

from backbench.core.contract import Search

Decode = Callable[[list[int]], Iterable[int]]


def require_small_sums(search: Search, *groups: Iterable[int]) -> None:
    """Decline unless each group of coefficients is within CP-SAT's integers. Call it before building."""
    if any(sum(map(abs, group)) >= 2**62 for group in groups):
        search.decline("CP-SAT needs sums below 2^62")


def run_cpsat(
    model: cp_model.CpModel,
    variables: Sequence[cp_model.IntVar],
    search: Search,
    decode: Decode = tuple,
    **tuning: object,
) -> None:
    """Solve `model`, reporting `decode` of the values of `variables` as each solution.

    `tuning` sets fields of CP-SAT's `SatParameters`. Under `count`, the model must have no objective, and
    `variables` must determine all its other variables.
    """
    if search.task == "count" and model.has_objective():
        raise ValueError("with an objective CP-SAT reports only improving solutions, so it cannot count")
    if search.task == "optimize" and not model.has_objective():
        raise ValueError("the task is optimize, but the model has no objective")
    solver = _configure(search, tuning)
    # Only the values are passed on: CP-SAT's own objective value is a float, and inexact.
    reporter = _Reporter(lambda value_of: search.found(decode([value_of(each) for each in variables])))
    search.node_unit = "CP-SAT branches"
    search.built()
    with _stopped_at_deadline(solver, search):
        status = solver.solve(model, reporter)
    search.add_nodes(solver.num_branches)
    if reporter.raised:
        raise reporter.raised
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
    # With weights near 2^31, presolve certifies wrong optima. A model that gains from it must ask.
    defaults = {"cp_model_presolve": False, "random_seed": 1, "num_workers": search.threads}
    guards: dict[str, object] = {
        "presolve_inclusion_work_limit": 0,  # the step of presolve that is at fault
        "absolute_gap_limit": 0,  # the default says OPTIMAL too early when values near 2^54
        "relative_gap_limit": 0,
        "catch_sigint_signal": False,  # otherwise Ctrl-C passes for a time-out
    }
    if search.task == "count":
        # Several workers lose and repeat solutions, and still say OPTIMAL.
        guards |= {"enumerate_all_solutions": True, "num_workers": 1}
    for name, value in (defaults | tuning | guards).items():
        setattr(solver.parameters, name, value)
    return solver


class _Reporter(cp_model.CpSolverSolutionCallback):
    """Passes solutions on, and holds back any exception, which must not unwind through C++."""

    def __init__(self, report: Callable[[Callable[[cp_model.IntVar], int]], None]) -> None:
        super().__init__()
        self.report = report
        self.raised: BaseException | None = None

    def on_solution_callback(self) -> None:
        if self.raised is None:
            try:
                self.report(self.value)
            except BaseException as error:
                self.raised = error
                self.stop_search()


@contextmanager
def _stopped_at_deadline(solver: cp_model.CpSolver, search: Search) -> Iterator[None]:
    """CP-SAT's own time limit can fire early, and would charge the model for our checking."""
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(min(max(search.time_left(), 0.01), 60)):
            if search.time_left() <= 0:
                solver.stop_search()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
