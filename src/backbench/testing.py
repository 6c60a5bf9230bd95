"""Checks for a user's own test suite.

def test_my_solver():
    assert_correct("knapsack", solve)
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from backbench.api.checking import check
from backbench.catalog.solver_names import SolverChoice, with_interface
from backbench.core.records import Answer
from backbench.searches.shrinking import first_complaint

__tracebackhide__ = True  # pytest shows the user's line and our message, not our frames


def assert_correct(
    problem: str | Path, solver: SolverChoice | None = None, *, budget: float = 3.0, **options: Any
) -> None:
    """Hunt for a fault, and fail with the shrunk instance. Takes the options of `backbench.check`.

    The problem may be a model, as in `assert_correct("model.mzn", "faster.mzn", data="data/")`.
    """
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
    solution: str | Path | None = None,
    call: str | None = None,
    input: str | None = None,
    answer: str | None = None,
) -> None:
    """Fail unless the solver answers one instance rightly, or declines it.

    `instance` is a file or fields. The solver is first called on the instances in `after`, in the same process.
    `against` is a second solver to compare with. Output that cannot be read never passes.
    If the problem is a model, `solution` is a file with a solution to try in both.
    """
    if isinstance(expected, bool):
        expected = "yes" if expected else "no"
    solver = with_interface(solver, call=call, input=input, answer=answer)
    options: dict[str, Any] = {"task": task, "expected": expected, "time_limit": time_limit, "threads": threads}
    if complaint := first_complaint(
        problem, solver, instance, after=after, against=against, solution=solution, **options
    ):
        raise AssertionError(complaint)
