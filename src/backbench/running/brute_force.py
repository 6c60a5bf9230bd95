"""Runs a user's brute force as a solver is run: in a worker, under the limits on time and memory."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from backbench.core.contract import Search
from backbench.core.errors import InputError
from backbench.core.problem import Problem
from backbench.core.records import Case, Limits, Run
from backbench.core.solver import Loaded, Solver
from backbench.judging.judge import BRUTE_FORCE, references

from .supervisor import Supervisor


@dataclass(frozen=True)
class _BruteForce(Solver):
    is_listed = True

    def load(self, problem: Problem[Any]) -> Loaded:
        def solve(instance: Any, search: Search) -> None:
            assert problem.brute_force
            if (solutions := problem.brute_force(instance)) is None:
                search.decline("the instance is too large")
            for solution in solutions:
                search.found(solution)

        return solve, {}

    def files(self, problem: Problem[Any]) -> list[Path]:
        return []


def run_references(supervisor: Supervisor, problem: Problem[Any], case: Case, limits: Limits) -> list[Run]:
    """Return the judge's `references`. A user's brute force that runs out of time or memory is left out of them.

    A built-in one knows how far it can go, so it is spared the trip to a worker.
    """
    if not (problem.brute_force and problem.reference.endswith(".py")):
        return references(problem, case)
    run = supervisor.run(problem, _BruteForce(BRUTE_FORCE, ""), case, limits, warm=False)
    if run.status == "crashed":
        raise InputError(f"the brute force of {problem.name} fails: {run.detail}")
    trivial, *known = references(replace(problem, brute_force=None), case)
    return [run if run.status == "solved" else trivial, *known]
