"""Reduces an instance until no single step keeps the same solver failing in the same way."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Any

from backbench.catalog.solvers import Solver
from backbench.core.errors import blaming
from backbench.core.records import Case
from backbench.problems.definition import Problem

from .examiner import Examiner, Finding, Trial
from .search import Candidate, search

BUDGET_S = 10.0


@dataclass(frozen=True)
class Shrunk:
    finding: Finding
    original: Case
    minimal: bool
    """False if time ran out first, or the problem has no shrinking steps."""
    repeats: bool
    """Whether it also fails as the first run of a new process."""


def shrink(
    examiner: Examiner, finding: Finding, rivals: Sequence[Solver], admits: Callable[[Any], bool] = lambda _: True
) -> Shrunk:
    """Shrink a finding's instance, trying only those that `admits` accepts. `rivals` are the solvers it disputes."""
    problem, deadline = examiner.problem, monotonic() + BUDGET_S
    # A step that makes the solver much slower is not worth waiting for.
    limit_s = min(examiner.limits.time_s, max(1.0, 3 * finding.run.time_s))
    goal = _Smaller(problem, finding, [finding.solver, *rivals], admits, limit_s, deadline)
    with blaming(f"shrinking an instance of {problem.name}"):
        search(examiner, goal)
    minimal, best = problem.shrink is not None and monotonic() <= deadline, goal.best
    examiner.supervisor.retire(best.solver)
    afresh = examiner.examine(best.case, goal.suspects, limit_s, warm=False)
    return Shrunk(best, finding.case, minimal, any(each.solver == best.solver for each in afresh.findings))


@dataclass
class _Smaller:
    """The search goal of finding a simpler instance with the same fault."""

    problem: Problem[Any]
    best: Finding
    parties: list[Solver]
    admits: Callable[[Any], bool]
    time_limit_s: float
    deadline: float

    @property
    def suspects(self) -> list[Solver]:
        """The solvers to run: all those in a dispute, or only the failing one once it is known."""
        return self.parties if self.best.verdict == "disputed" else [self.best.solver]

    def candidates(self) -> Iterator[Candidate]:
        best = self.best.case
        for instance in self.problem.shrink(best.instance) if self.problem.shrink else ():
            if monotonic() > self.deadline:
                return
            if instance != best.instance and self.admits(instance):
                case = Case(best.task, instance, size=self.problem.size_of(instance))
                yield Candidate(case, self.suspects, self.time_limit_s)

    def improves(self, trial: Trial) -> bool:
        for finding in trial.findings:
            if finding.kind == self.best.kind or (self.best.verdict, finding.verdict) == ("disputed", "wrong"):
                self.best = finding
                return True
        return False
