"""Reduces an instance until no single step keeps the same solver failing in the same way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from time import monotonic

from backbench.catalog.solvers import Solver
from backbench.core.errors import blaming
from backbench.core.records import Case
from backbench.problems.steps import spans, without

from .examiner import Examiner, Finding, Trial
from .scope import Scope
from .search import Candidate, search
from .supply import Supply

BUDGET_S = 10.0
SEEDS = 10
MAX_CALLS = 300


@dataclass(frozen=True)
class Shrunk:
    finding: Finding
    original: Case
    minimal: bool
    """False if time ran out first, or the problem has no shrinking steps."""
    repeats: bool = True
    """Whether it also fails in a new process."""
    earlier: Sequence[Case] = ()
    """The calls that the process must have had before."""


def shrink(examiner: Examiner, finding: Finding, rivals: Sequence[Solver], supply: Supply, scope: Scope) -> Shrunk:
    """Shrink a finding's instance within its kind of input and `scope`. `rivals` are the solvers it disputes."""
    if finding.verdict == "hangs":  # its instance is tiny already, and each step would cost a wait
        return Shrunk(finding, finding.case, True)
    examiner, scope = replace(examiner, patience_s=None), scope.around(finding.case.instance)
    # A step that makes the solver much slower is not worth waiting for.
    limit_s = min(examiner.limits.time_s, max(1.0, 3 * finding.run.time_s))
    if finding.run.status == "timeout":  # it was at fault before its time was up, and would use all that it gets
        limit_s = min(limit_s, finding.run.time_s)
    goal = _Smaller(finding, [finding.solver, *rivals], supply, scope, limit_s, monotonic() + BUDGET_S)
    with blaming(f"shrinking an instance of {examiner.problem.name}"):
        search(examiner, goal)
    minimal = examiner.problem.shrink is not None and monotonic() <= goal.deadline
    for each, is_minimal in ((goal.best, minimal), (finding, False)):
        if _first_failure(examiner, goal.suspects, [each.case]):
            return Shrunk(each, finding.case, is_minimal)
    others = [case for case in supply.sample if scope.admits(case.instance)][:MAX_CALLS]
    if found := _failing_calls(examiner, goal.suspects, [*others, finding.case, goal.best.case]):
        return Shrunk(found[1], found[1].case, True, earlier=found[0])
    return Shrunk(goal.best, finding.case, minimal, repeats=False)


def _first_failure(
    examiner: Examiner, suspects: Sequence[Solver], cases: Sequence[Case]
) -> tuple[Sequence[Case], Finding] | None:
    """Run the cases in turn in a new process. Return the first finding, after the cases that came before it."""
    for solver in suspects:
        examiner.supervisor.retire(solver)
    deadline = monotonic() + BUDGET_S
    for index, case in enumerate(cases):
        if findings := examiner.examine(case, suspects, warm=False).findings:
            return cases[:index], findings[0]
        if monotonic() > deadline:
            break
    return None


def _failing_calls(
    examiner: Examiner, suspects: Sequence[Solver], cases: Sequence[Case]
) -> tuple[Sequence[Case], Finding] | None:
    """Look for a fault that needs earlier calls, and drop all of those calls that it can do without."""
    deadline, best = monotonic() + BUDGET_S, _first_failure(examiner, suspects, cases)
    while best and monotonic() < deadline:
        earlier, finding = best
        shorter = ([*without(earlier, span), finding.case] for span in spans(len(earlier)))
        tries = (_first_failure(examiner, suspects, calls) for calls in shorter if monotonic() < deadline)
        if not (better := next(filter(None, tries), None)):
            break
        best = better
    return best


@dataclass
class _Smaller:
    """The search goal of finding a simpler instance with the same fault."""

    best: Finding
    parties: list[Solver]
    supply: Supply
    scope: Scope
    time_limit_s: float
    deadline: float

    @property
    def suspects(self) -> list[Solver]:
        """The solvers to run: all those in a dispute, or only the failing one once it is known."""
        return self.parties if self.best.verdict == "disputed" else [self.best.solver]

    def candidates(self) -> Iterator[Candidate]:
        for case in self._simpler(self.best.case):
            if monotonic() > self.deadline:
                return
            if case.instance != self.best.case.instance and self.scope.admits(case.instance):
                yield Candidate(case, self.suspects, self.time_limit_s)

    def _simpler(self, case: Case) -> Iterator[Case]:
        problem, supply = self.scope.problem, self.supply
        if case.generated and problem.families[case.family].parameters.keys() & supply.params:
            # Only the family knows what its parameters mean, so it must make the smaller instances too.
            smaller = [size for size in supply.sizes(case.family) if size < (case.size or 0)]
            yield from supply.cases(case.family, smaller, SEEDS)
        elif problem.shrink:
            yield from (Case(case.task, each, size=problem.size_of(each)) for each in problem.shrink(case.instance))

    def improves(self, trial: Trial) -> bool:
        for finding in trial.findings:
            if finding.kind == self.best.kind or (self.best.verdict, finding.verdict) == ("disputed", "wrong"):
                self.best = finding
                return True
        return False
