"""Runs a solver on given instances in a new process, as a saved test does."""

from collections.abc import Sequence
from typing import Any

from backbench.catalog.cases import to_json
from backbench.catalog.solver_names import choose_solvers
from backbench.catalog.solvers import Solver
from backbench.core.problem import Problem
from backbench.core.records import Case, Limits
from backbench.running.supervisor import Supervisor

from .examiner import Examiner


def first_complaint(
    problem: Problem[Any], solver: Solver, cases: Sequence[Case], limits: Limits, earlier: Sequence[Case] = ()
) -> str | None:
    """Say what is wrong on the first of `cases` that the solver fails. It is run on the `earlier` ones first."""
    with Supervisor() as supervisor:
        examiner = Examiner(problem, supervisor, limits, choose_solvers(problem, problem.solvers))
        for case in earlier:
            supervisor.run(problem, solver, case, limits, warm=False)
        for case in cases:
            trial = examiner.examine(case, [solver], warm=False)
            run, complaints = trial.runs[0], [finding.evidence for finding in trial.findings]
            if not trial.is_finished and not trial.is_heuristic:
                complaints.append(f"it ends in a {run.status}")
            elif run.status == "solved" and case.known and case.known.answer != run.answer:
                complaints.append(f"it answers {run.answer}, not {case.known.answer}")
            if complaints:
                return f"{solver.label} fails on {to_json(problem, case.instance)[:1500]}: {complaints[0]}"
    return None
