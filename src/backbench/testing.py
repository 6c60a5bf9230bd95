"""Checks for a user's own test suite.

def test_my_solver():
    assert_correct("knapsack", solve)
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from backbench.api.checking import check
from backbench.as_written import own_task, understand
from backbench.catalog.cases import given_case
from backbench.catalog.instance_files import read_files
from backbench.catalog.options import many
from backbench.catalog.problems import choose_task, load_problem
from backbench.catalog.solver_names import SolverChoice, choose_solver, choose_solvers, with_interface
from backbench.core.records import Answer, Known, Limits
from backbench.searches.shrinking import first_complaint

__tracebackhide__ = True  # pytest shows the user's line and our message, not our frames


def assert_correct(problem: str | Path, solver: SolverChoice, *, budget: float = 3.0, **options: Any) -> None:
    """Hunt for a fault, and fail with the shrunk instance. Takes the options of `backbench.check`."""
    options.setdefault("out", None)
    result = check(problem, solver, budget=budget, **options)
    if not result.passed:
        raise AssertionError(str(result))


def assert_solves(
    problem: str | Path,
    solver: SolverChoice,
    instance: str | Path | Mapping[str, Any],
    *,
    task: str | None = None,
    expected: Answer | None = None,
    time_limit: float = 10.0,
    threads: int = 1,
    after: Iterable[Mapping[str, Any]] = (),
    against: SolverChoice | None = None,
    call: str | None = None,
    input: str | None = None,
    answer: str | None = None,
) -> None:
    """Fail unless the solver answers one instance rightly, or declines it.

    `instance` is a file or fields. The solver is first called on the instances in `after`, in the same process.
    `against` is a second solver to compare with. Output that cannot be read never passes.
    """
    definition, limits = load_problem(problem), Limits(time_limit, threads=threads)
    if isinstance(expected, bool):
        expected = "yes" if expected else "no"
    suspect = choose_solver(definition, with_interface(solver, call=call, input=input, answer=answer))
    suspect = understand(definition, suspect, choose_task(definition, task) if task else None, limits)
    chosen_task = choose_task(definition, task or own_task(suspect))
    if isinstance(instance, str | Path):
        cases = read_files(definition, chosen_task, [str(instance)], {}).cases
    else:
        cases = [given_case(definition, chosen_task, instance, "the instance")]
    if expected is not None:
        cases = [replace(case, known=Known(expected, "this test")) for case in cases]
    earlier = [given_case(definition, chosen_task, fields, "an earlier instance") for fields in after]
    witnesses = [
        understand(definition, other, chosen_task, limits) for other in choose_solvers(definition, many(against))
    ]
    if complaint := first_complaint(definition, suspect, cases, limits, earlier, witnesses):
        raise AssertionError(complaint)
