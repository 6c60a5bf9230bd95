"""Checks for a user's own test suite.

def test_my_solver():
    assert_correct("knapsack", solve)
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from backbench.api.checking import check
from backbench.catalog.cases import given_case, to_json
from backbench.catalog.instance_files import read_files
from backbench.catalog.problems import choose_task, load_problem
from backbench.catalog.solver_names import SolverChoice, choose_solver, choose_solvers
from backbench.core.records import Answer, Known, Limits
from backbench.faults.examiner import Examiner
from backbench.running.supervisor import Supervisor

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
) -> None:
    """Fail unless the solver answers one instance rightly, or declines it. `instance` is a file or fields."""
    definition = load_problem(problem)
    if isinstance(expected, bool):
        expected = "yes" if expected else "no"
    chosen_task, suspect = choose_task(definition, task), choose_solver(definition, solver)
    if isinstance(instance, str | Path):
        cases = read_files(definition, chosen_task, [str(instance)], {}).cases
    else:
        cases = [given_case(definition, chosen_task, instance, "the instance")]
    with Supervisor() as supervisor:
        examiner = Examiner(
            definition, supervisor, Limits(time_limit, threads=threads), choose_solvers(definition, definition.solvers)
        )
        supervisor.prepare(definition, suspect, chosen_task, examiner.limits)
        for case in cases:
            known = case.known if expected is None else Known(expected, "this test")
            trial = examiner.examine(replace(case, known=known), [suspect])
            run, complaints = trial.runs[0], [finding.evidence for finding in trial.findings]
            if not trial.is_finished:
                complaints.append(f"it ends in a {run.status}")
            elif run.status == "solved" and expected not in (None, run.answer):
                complaints.append(f"it answers {run.answer}, not {expected}")
            if complaints:
                raise AssertionError(
                    f"{suspect.label} fails on {to_json(definition, case.instance)[:1500]}: {complaints[0]}"
                )
