"""Reduces an instance until no single step keeps the same solver failing in the same way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from backbench.catalog.generating import to_json
from backbench.catalog.names import Solver
from backbench.core.errors import blaming
from backbench.core.records import Case

from .trial import Bench, Finding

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
    bench: Bench, finding: Finding, rivals: Sequence[Solver], admits: Callable[[Any], bool] = lambda instance: True
) -> Shrunk:
    """`rivals` are the other sides of a dispute. Once evidence convicts one side, that one is followed."""
    problem, original, deadline = bench.problem, finding.case, monotonic() + BUDGET_S
    # A step that makes the solver much slower is not worth waiting for.
    time_s = min(bench.limits.time_s, max(1.0, 3 * finding.run.time_s))
    bench = replace(bench, limits=replace(bench.limits, time_s=time_s))
    parties = [finding.solver, *rivals]
    tried = {hash(to_json(problem, original.instance))}

    def suspects() -> list[Solver]:
        return parties if finding.verdict == "disputed" else [finding.solver]

    def next_step() -> Finding | None:
        assert problem.shrink
        for instance in problem.shrink(finding.case.instance):
            if monotonic() > deadline:
                break
            if (key := hash(to_json(problem, instance))) in tried or not admits(instance):
                continue
            tried.add(key)
            case = Case(original.task, instance, size=problem.size_of(instance))
            for each in bench.examine(case, suspects()).findings:
                if each.way == finding.way or (finding.verdict, each.verdict) == ("disputed", "wrong"):
                    return each
        return None

    with blaming(f"shrinking an instance of {problem.name}"):
        while problem.shrink and (smaller := next_step()):
            finding = smaller
    minimal = problem.shrink is not None and monotonic() <= deadline
    bench.supervisor.retire(finding.solver)
    alone = bench.examine(finding.case, suspects(), warm=False)
    return Shrunk(finding, original, minimal, any(each.solver == finding.solver for each in alone.findings))
