"""After an experiment: shrinks the smallest instance of each way in which each solver failed."""

from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Any

from backbench.catalog.names import Solver, choose_solvers
from backbench.core.records import Case, Limits
from backbench.problems.definition import Problem
from backbench.running.supervisor import Supervisor

from .fault import Fault, write_up
from .shrink import shrink
from .trial import Bench, way_of_failing

TOTAL_S = 60.0


def review(
    failures: Sequence[tuple[int, str, str, str]],
    met: Sequence[tuple[Problem[Any], Case, list[Solver]]],
    supervisor: Supervisor,
    limits: Limits,
    out: Path | None,
) -> list[Fault]:
    """`failures` are the store's, smallest instance first; `met` holds the instances by position."""
    smallest: dict[tuple[Any, ...], tuple[int, list[str]]] = {}
    for position, name, kind, detail in failures:
        problem, case, _ = met[position]
        key = (problem.name, case.task, name * (kind != "disputed"), way_of_failing(kind, detail))
        first, parties = smallest.setdefault(key, (position, []))
        if first == position:
            parties.append(name)

    faults: list[Fault] = []
    deadline = monotonic() + TOTAL_S
    for (*_, way), (position, parties) in smallest.items():
        if monotonic() > deadline:
            break
        problem, case, solvers = met[position]
        suspects = [solver for solver in solvers if solver.name in parties]
        others = [solver for solver in solvers if solver not in suspects]
        witnesses = list(dict.fromkeys([*others, *choose_solvers(problem, problem.solvers)]))
        bench = Bench(problem, supervisor, limits, witnesses)
        # The whole field runs once more, as any of them may hold the evidence.
        trial = bench.examine(case, suspects + others * (way in ("missed", "overstated")))
        if finding := next((each for each in trial.findings if each.solver in suspects), None):
            rivals = [solver for solver in suspects if solver != finding.solver]
            fault = write_up(problem, shrink(bench, finding, rivals), limits, out)
            if all((fault.solver, fault.task, fault.instance) != (f.solver, f.task, f.instance) for f in faults):
                faults.append(fault)
    return faults
