"""`backbench worst`: finds the instance that makes a solver slow, measures it afresh, and saves it."""

import os
import shlex
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

from backbench.as_written import describe_interface
from backbench.catalog.cases import to_json
from backbench.catalog.options import check_count
from backbench.catalog.problems import relative_reference
from backbench.catalog.solver_names import LABEL, SolverChoice
from backbench.catalog.solvers import Solver
from backbench.core.errors import InputError, blaming
from backbench.core.input_limits import MAX_SIZE
from backbench.core.writing import remove_stale, require_replaceable, write_file
from backbench.running.supervisor import Supervisor
from backbench.searches.climb import Climb
from backbench.searches.examiner import Examiner
from backbench.searches.scope import edge_cases
from backbench.searches.search import search
from backbench.searches.shrink import shrink
from backbench.searches.work import Work, WorstResult

from .checking import Checker
from .progress import progress_bar

FINALISTS, TIMINGS = 3, 3
SAVED = ("rerun.txt", "instance.json", "instance.svg")


def worst(
    problem: str | Path, solver: SolverChoice, *, size: int, against: SolverChoice | None = None, **options: Any
) -> WorstResult:
    """Find the instance of a size on which a solver does most work, or is slowest relative to another.

    The other options are those of `check`, and the budget is 20 s.
    """
    check_count("--size", size, MAX_SIZE)
    checker = Checker(problem=problem, **{"budget": 20.0, **options})
    if checker.folder:
        require_replaceable((checker.folder / "worst" / name for name in SAVED), checker.folder)
    definition, (suspect, task) = checker.definition, checker.ready(solver)
    rival = replace(checker, task=task, call=None, input=None, answer=None).ready(against)[0] if against else None
    witnesses, (supply, scope) = checker.witnesses(suspect), checker.supply_and_scope(task)
    subject = f"{suspect.label}{f' against {rival.label}' if rival else ''} on {definition.name} ({task}), size {size}"
    with Supervisor() as supervisor, progress_bar(checker.budget, counted=False) as bar:
        for each in (parties := dict.fromkeys(filter(None, (suspect, rival, *witnesses[:1])))):
            bar.describe(f"loading {each.label}")
            supervisor.prepare(definition, each, task, checker.limits)
        bar.describe("climbing")
        examiner = Examiner(
            definition, supervisor, checker.limits, witnesses, patience_s=checker.patience_s, waiting_s=0
        )
        search(examiner, climb := Climb(examiner, suspect, rival, supply, scope, size, checker.budget, bar.spend))
        bar.describe("measuring")
        result = WorstResult(subject, climb.effort, refuted=examiner.refuted, interface=describe_interface(suspect))
        measured = result if climb.finding else _measure(climb, result)
        if finding := climb.finding:
            others = [each for each in parties if each != finding.solver]
            fault = checker.write_up(
                shrink(replace(examiner, waiting_s=inf), finding, others, supply, scope), with_transcript=True
            )
            return replace(result, fault=fault, edge_cases=edge_cases(definition, finding.case.instance))
        assert measured.worst
        return replace(measured, saved=_save(climb, measured.worst, checker.folder) if checker.folder else {})


def _measure(climb: Climb, result: WorstResult) -> WorstResult:
    """Add the worst instance, and the families' worst and median."""
    problem = climb.supply.problem
    if not climb.sampled:
        raise InputError(_why_nothing(climb))
    ranked = sorted(climb.sampled, key=Work.rank, reverse=True)
    of_families, typical = _greatest(climb, ranked), climb.measure(ranked[len(ranked) // 2].case, TIMINGS)
    mutations = [each for each in climb.leaders if not each.case.generated]
    found = max(of_families, _greatest(climb, mutations), key=Work.rank) if mutations else of_families
    instance = found.case.instance
    result = replace(result, worst=found, families_worst=of_families, families_median=typical)
    return replace(result, instance=problem.fields_of(instance), edge_cases=edge_cases(problem, instance))


def _greatest(climb: Climb, ranked: list[Work]) -> Work:
    """Pick the worst case by one measurement and report another, as the highest of several timings is a lucky one."""
    best = max((climb.measure(each.case, 1) for each in ranked[:FINALISTS]), key=Work.rank)
    climb.examiner.waiting_s = max(0.0, climb.examiner.waiting_s)  # what is reported gets its witnesses
    return climb.measure(best.case, TIMINGS)


def _why_nothing(climb: Climb) -> str:
    name, effort = climb.supply.problem.name, climb.effort
    if climb.rival and effort.generated:
        return f"{climb.rival.label} finished none of the {effort.generated:,} instances of size {climb.size}"
    if effort.declined:
        return f"{climb.solver.label} declined all {effort.declined:,} instances of size {climb.size}"
    return f"no family of {name} has an instance of size {climb.size} that is within the options"


def _save(climb: Climb, found: Work, results: Path) -> dict[str, str]:
    folder = results / "worst"
    rerun, file, picture = (folder / name for name in SAVED)
    command = _command(climb, file)
    go_back = f'cd "$(dirname "$0")"/{shlex.quote(os.path.relpath(Path.cwd(), folder.resolve()))}'
    script = (
        f"{go_back}\n{command}" if command else "# No command can name a function that is not at the top of a file."
    )
    write_file(rerun, f"{script}\n", results)
    write_file(file, f"{to_json(climb.supply.problem, found.case.instance)}\n", results)
    remove_stale(picture, results)
    if svg := _picture(climb, found):
        write_file(picture, svg, results)
    return {"saved as": f"{file}, with {picture.name}" if svg else str(file)} | ({"rerun": command} if command else {})


def _command(climb: Climb, file: Path) -> str:
    """Return the command that runs the solvers on the file under the same limits, if they can be named."""
    problem, limits, solvers = climb.supply.problem, climb.examiner.limits, [*filter(None, (climb.solver, climb.rival))]
    if not all(each.relative_spec for each in solvers):
        return ""
    words = ["backbench", "compare" if climb.rival else "solve", relative_reference(problem), str(file)]
    words += ["--task", climb.supply.task]
    if climb.rival:
        words += ["--solvers", ",".join(map(_labelled, solvers)), "--out", str(file.with_name("results"))]
    else:
        words += ["--solver", climb.solver.relative_spec]
    return shlex.join([*words, "--time-limit", f"{limits.time_s:g}", "--memory-limit", f"{limits.memory_bytes >> 20}M"])


def _labelled(solver: Solver) -> str:
    is_label = solver.label != solver.relative_spec and LABEL.fullmatch(f"{solver.label}=")
    return f"{solver.label}={solver.relative_spec}" if is_label else solver.relative_spec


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
