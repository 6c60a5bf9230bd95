"""Shrinks an experiment's failures: for each solver and kind of failure, the smallest instance that shows it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from backbench.catalog.solver_names import choose_solvers
from backbench.catalog.solvers import Solver
from backbench.core.problem import Problem
from backbench.core.records import Case, Limits
from backbench.running.supervisor import Supervisor

from .examiner import Examiner
from .fault import Fault
from .saving import write_up
from .scope import Scope
from .shrink import shrink
from .supply import Supply

TOTAL_S = 60.0


class FailedRun(NamedTuple):
    problem: Problem[Any]
    case: Case
    solvers: list[Solver]
    """All the solvers that ran on the instance."""
    label: str
    kind: str


def shrink_failures(
    failures: Iterable[FailedRun],
    supervisor: Supervisor,
    limits: Limits,
    out: Path | None,
    params: Mapping[str, Any],
) -> list[Fault]:
    """Shrink and describe the faults behind `failures`, which come smallest instance first. `params` are kept."""
    smallest: dict[tuple[str, ...], tuple[FailedRun, list[str]]] = {}
    for run in failures:
        culprit = "" if run.kind == "disputed" else run.label
        first, labels = smallest.setdefault((run.problem.name, run.case.task, culprit, run.kind), (run, []))
        if first.case is run.case:
            labels.append(run.label)

    faults: dict[str, Fault] = {}
    deadline = monotonic() + TOTAL_S
    for (problem, case, solvers, _, kind), labels in smallest.values():
        if monotonic() > deadline:
            break
        suspects = [solver for solver in solvers if solver.label in labels]
        others = [solver for solver in solvers if solver not in suspects]
        witnesses = list(dict.fromkeys([*others, *choose_solvers(problem, problem.solvers)]))
        examiner = Examiner(problem, supervisor, limits, witnesses)
        # Any of the others may hold the evidence against a wrong answer, so they run once more too.
        trial = examiner.examine(case, suspects + others if kind in ("missed", "overstated", "bound") else suspects)
        if finding := next((each for each in trial.findings if each.solver in suspects), None):
            rivals = [solver for solver in suspects if solver != finding.solver]
            fault = write_up(problem, shrink(examiner, finding, rivals, *_origin(problem, case, params)), limits, out)
            faults.setdefault(repr((fault.solver, fault.task, fault.instance)), fault)
    return list(faults.values())


def _origin(problem: Problem[Any], case: Case, params: Mapping[str, Any]) -> tuple[Supply, Scope]:
    """Return the family that a case came from, or for a file the first one, and the fields that must stay."""
    if not case.generated:  # a field that a file lacks was given to complete it, not to narrow anything
        return Supply(problem, case.task, list(problem.families)[:1], {}), Scope(problem)
    params = {**params, **case.swept}
    pinned = {name: getattr(case.instance, name) for name in params if name in problem.field_names}
    return Supply(problem, case.task, [case.family], params), Scope(problem, pinned=pinned)
