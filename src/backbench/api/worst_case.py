"""`backbench worst`: finds the instance that makes a solver slow, measures it afresh, and saves it."""

import json
import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from backbench.catalog.cases import to_json
from backbench.catalog.options import check_count
from backbench.catalog.problems import PROBLEMS
from backbench.catalog.solver_names import SolverChoice
from backbench.catalog.solvers import Solver
from backbench.core.errors import InputError, blaming
from backbench.core.input_limits import MAX_SIZE
from backbench.core.records import Case, Run
from backbench.core.writing import replace_file
from backbench.faults.climb import Climb
from backbench.faults.examiner import Examiner
from backbench.faults.fault import Fault, cut, fact_lines
from backbench.faults.saving import write_up
from backbench.faults.search import search
from backbench.faults.shrink import shrink
from backbench.running.supervisor import Supervisor

from .checking import Checker
from .progress import progress_bar

FINALISTS, TIMINGS = 3, 3
COMMAND = "rerun.txt"


class Work(NamedTuple):
    """What one instance cost, in new runs: the solver's nodes and median time, and the rival's median time."""

    case: Case
    run: Run
    rival_run: Run | None
    in_nodes: bool

    @property
    def score(self) -> float:
        if self.rival_run:
            return self.run.time_s / self.rival_run.time_s
        return (self.run.nodes or 0) if self.in_nodes else self.run.time_s

    def __str__(self) -> str:
        def time(run: Run) -> str:
            return f"{run.time_s * 1000:,.2f} ms" + ("" if run.status == "solved" else f", {run.status}")

        bound = "at least " if self.run.status in ("timeout", "memout") else ""
        if self.rival_run:
            ratio = f"{self.score:,.0f}" if self.score >= 100 else f"{self.score:.3g}"
            return f"{bound}{ratio} times as long ({time(self.run)}, against {time(self.rival_run)})"
        return (
            f"{bound}{self.run.nodes or 0:,} {self.run.node_unit} ({time(self.run)})"
            if self.in_nodes
            else time(self.run)
        )


@dataclass(frozen=True)
class WorstResult:
    subject: str
    tried: int
    fault: Fault | None = None
    """A wrong answer or a crash on the way, which ends the search."""
    worst: Work | None = None
    families_worst: Work | None = None
    families_median: Work | None = None
    instance: dict[str, Any] | None = None
    saved: dict[str, str] | None = None

    def __str__(self) -> str:
        if self.fault or not (self.worst and self.families_worst):
            return str(self.fault)
        facts = {
            "worst found": str(self.worst),
            "families' worst": f"{self.families_worst}, on {self.families_worst.case.name}",
        }
        facts |= {"families' median": str(self.families_median), "instance": cut(json.dumps(self.instance))} | (
            self.saved or {}
        )
        heading = f"{self.subject}: the worst of {self.tried:,} instances, measured afresh"
        return "\n".join([heading, *fact_lines(facts, 18)])


def worst(
    problem: str | Path, solver: SolverChoice, *, size: int, against: SolverChoice | None = None, **options: Any
) -> WorstResult:
    """Find the instance of a size on which a solver does most work, or is slowest relative to another.

    The other options are those of `check`, and the budget is 20 s.
    """
    check_count("--size", size, MAX_SIZE)
    checker = Checker(problem=problem, **{"budget": 20.0, **options})
    _refuse_foreign_files(checker.folder)
    definition, (suspect, task) = checker.definition, checker.ready(solver)
    rival = replace(checker, task=task, call=None, input=None, answer=None).ready(against)[0] if against else None
    witnesses = checker.witnesses(suspect)
    subject = f"{suspect.label}{f' against {rival.label}' if rival else ''} on {definition.name} ({task}), size {size}"
    supply, scope = checker.supply_and_scope(task)
    with Supervisor() as supervisor, progress_bar(checker.budget, counted=False) as bar:
        for each in (parties := dict.fromkeys(filter(None, (suspect, rival, *witnesses[:1])))):
            bar.describe(f"loading {each.label}")
            supervisor.prepare(definition, each, task, checker.limits)
        bar.describe("climbing")
        examiner = Examiner(definition, supervisor, checker.limits, witnesses)
        rationed = replace(examiner, witness_time_s=0)
        search(rationed, climb := Climb(rationed, suspect, rival, supply, scope, size, checker.budget, bar.spend))
        if climb.finding:
            others = [each for each in parties if each != climb.finding.solver]
            shrunk = shrink(examiner, climb.finding, others, supply, scope)
            return WorstResult(subject, climb.tried, write_up(definition, shrunk, checker.limits, checker.folder))
        if not climb.sampled:
            cause = (
                "was solved by the rival in time"
                if rival and climb.tried
                else "is within the options, and is not declined"
            )
            raise InputError(f"no family of {definition.name} has an instance of size {size} that {cause}")
        bar.describe("measuring")
        ranked = [each.case for each in sorted(climb.sampled, key=lambda each: -each.score)]
        leaders = [each.case for each in sorted(climb.leaders.values(), key=lambda each: -each.score)]
        of_families, typical = _greatest(climb, ranked[:FINALISTS]), _measure(climb, ranked[len(ranked) // 2])
        found = max(of_families, _greatest(climb, leaders[:FINALISTS]), key=lambda each: each.score)
        saved = _save(climb, found, checker) if checker.folder else None
    fields = definition.fields_of(found.case.instance)
    return WorstResult(subject, climb.tried, None, found, of_families, typical, fields, saved)


def _greatest(climb: Climb, cases: Iterable[Case]) -> Work:
    """Pick the worst case by one measurement and report another, as the highest of several timings is a lucky one."""
    best = max((_measure(climb, case, 1) for case in cases), key=lambda each: each.score)
    return _measure(climb, best.case)


def _measure(climb: Climb, case: Case, timings: int = TIMINGS) -> Work:
    def middle_run(solver: Solver) -> Run:
        runs: list[Run] = []
        while len(runs) < timings and all(run.status == "solved" for run in runs):
            runs.append(examiner.supervisor.run(examiner.problem, solver, case, examiner.limits, repeat=0))
        return sorted(runs, key=lambda run: run.time_s)[len(runs) // 2]

    examiner = climb.examiner
    return Work(
        case, middle_run(climb.solver), middle_run(climb.rival) if climb.rival else None, bool(climb.counts_nodes)
    )


def _refuse_foreign_files(out: Path | None) -> None:
    folder = out / "worst" if out else None
    if folder and folder.is_dir() and any(folder.iterdir()) and not (folder / COMMAND).is_file():
        raise InputError(f"{folder} holds files that backbench did not write there; choose another --out")


def _save(climb: Climb, found: Work, checker: Checker) -> dict[str, str]:
    assert checker.folder
    problem, case, folder = checker.definition, found.case, checker.folder / "worst"
    replace_file(file := folder / "instance.json", f"{to_json(problem, case.instance)}\n".encode())
    specs = [each.relative_spec or each.label for each in (climb.solver, climb.rival) if each]
    reference = problem.reference if problem.reference in PROBLEMS else os.path.relpath(problem.reference)
    words = ["backbench", "compare", reference, str(file), "--task", case.task, "--solvers", ",".join(specs)]
    command = shlex.join([*words, "--out", str(folder / "results")])
    replace_file(folder / COMMAND, f"{command}\n".encode())
    (picture := folder / "instance.svg").unlink(missing_ok=True)
    if svg := _picture(climb, found):
        replace_file(picture, svg.encode())
    return {"saved as": f"{file}, with {picture.name}" if svg else str(file), "rerun": command}


def _picture(climb: Climb, found: Work) -> str | None:
    """Draw the instance with a solution, if one turns up, or else alone."""
    examiner, case = climb.examiner, found.case
    problem, solutions = examiner.problem, [run.solution for run in (found.run, found.rival_run) if run]
    for witness in () if any(solutions) else examiner.witnesses[:1]:
        task = "find" if case.task == "count" and "find" in problem.tasks else case.task
        solutions.append(examiner.supervisor.run(problem, witness, replace(case, task=task), examiner.limits).solution)
    with blaming(f"drawing an instance of {problem.name}"):
        if problem.draw and (solution := next(filter(None, solutions), None)):
            return problem.draw(case.instance, solution, case.notation)
        return problem.sketch(case.instance) if problem.sketch else None
