"""`backbench check` on a folder or on several solvers: one table, and a note for each submission."""

import json
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from backbench.catalog.options import check_count, many
from backbench.catalog.solver_names import SolverChoice
from backbench.catalog.solvers import Solver
from backbench.catalog.submissions import submissions
from backbench.core.contract import Task
from backbench.core.errors import InputError
from backbench.core.input_limits import MAX_THREADS
from backbench.report.checks import require_checks_savable, save_checks, save_notes
from backbench.running.supervisor import Supervisor
from backbench.searches.fault import cut
from backbench.searches.scope import ORDINARY
from backbench.searches.verdict import CheckResult

from .checking import Checker
from .progress import Bar, progress_bar

TIMED_INSTANCES = 5


class _Graded(NamedTuple):
    result: CheckResult
    solver: Solver | None = None
    task: Task | None = None


@dataclass(frozen=True)
class ClassResult:
    results: list[CheckResult]
    times: dict[str, str]
    """For each solver without a fault on ordinary input, its median time on the instances that `timed_on` names."""
    timed_on: str

    @property
    def passed(self) -> bool:
        return all(each.passed for each in self.results)

    @property
    def table(self) -> list[tuple[str, ...]]:
        rows = [("solver", "verdict", "time", "faults on edge cases", "smallest counterexample")]
        for each in self.results:
            edges = ", ".join(line.inputs for line in each.lines[1:] if line.fault)
            example = json.dumps(each.fault.instance) if each.fault else each.error.partition("\n")[0]
            if each.lines and not (first := each.lines[0]).fault and first.example:
                example = f"no answer found for {first.example}"
            rows.append((each.solver, each.verdict, self.times.get(each.solver, ""), edges, cut(example, 200)))
        return list(rows)


def check_all(
    problem: str | Path, solvers: SolverChoice | Iterable[SolverChoice], *, jobs: int = 1, **options: Any
) -> ClassResult:
    """Check each solver, and each source file in a folder, with the options of `check`. `jobs` run side by side."""
    check_count("--jobs", jobs, MAX_THREADS)
    checker = Checker(problem=problem, **options)
    choices = submissions(many(solvers), checker.definition.solvers)
    if checker.folder:
        require_checks_savable(checker.folder, choices)

    def grade(label: str) -> _Graded:
        try:
            solver, task = checker.ready(choices[label])
            graded = _Graded(checker.check(replace(solver, label=label), task, Bar()), solver, task)
        except InputError as error:
            graded = _Graded(CheckResult(label, error=str(error).replace(f"{os.getcwd()}/", "")))
        bar.advance(1, f"checked {label}")
        return graded

    with progress_bar(len(choices)) as bar:
        pool = ThreadPoolExecutor(jobs)
        try:
            graded = list(pool.map(grade, choices))
        finally:
            pool.shutdown(cancel_futures=True)
        results = [each.result for each in graded]
        if checker.folder:
            save_checks(results, checker.folder)
            save_notes(results, checker.folder)
        bar.describe("timing")
        return ClassResult(results, *_times(checker, graded))


def _times(checker: Checker, graded: list[_Graded]) -> tuple[dict[str, str], str]:
    """Time the sound solvers one at a time, at the largest size of a family that all of them managed."""
    sound = [each for each in graded if each.result.lines and each.result.lines[0].verdict == "ok"]
    reached = [each.result.lines[0].tally.largest for each in sound]
    shared = [name for name in checker.definition.families if reached and all(name in each for each in reached)]
    if not shared:
        return {}, ""
    family, times, count = shared[0], {}, 0
    size = min(each[family] for each in reached)
    for result, solver, task in sound:
        assert solver and task
        supply, scope = checker.supply_and_scope(task)
        admits = replace(scope, kind=ORDINARY).admits
        cases = [case for case in supply.cases(family, [size], 10 * TIMED_INSTANCES) if admits(case.instance)]
        with Supervisor() as supervisor:
            runs = [
                supervisor.run(supply.problem, solver, case, checker.limits, repeat=0)
                for case in cases[:TIMED_INSTANCES]
            ]
        taken = [run.time_s if run.has_finished else float("inf") for run in runs]
        time_s, count = median(taken or [float("inf")]), len(runs)
        shown = f"{time_s * 1000:,.2f} ms" if time_s <= checker.limits.time_s else "no answer"
        times[result.solver] = shown + (f" ({task})" if len({each.task for each in sound}) > 1 else "")
    return times, f"{count} of the family {family} at size {size}"
