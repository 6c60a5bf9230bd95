"""Checks a run's solutions after it has ended, for a problem whose checks are costly, as a model's are.

Until then the solutions wait in `Run.unchecked`. Only those that are then checked count as the run's solutions.
"""

from dataclasses import replace
from time import perf_counter
from typing import Any

from backbench.core.contract import Task
from backbench.core.problem import Completion, Problem
from backbench.core.records import Run
from backbench.core.values import OBJECTIVE, AnySolution, Assignment

from .evidence import Evidence

SPARE_SHARE = 0.1
"""Once a model's best solution is checked, its others may take this share of the run's time."""
NOT_CHECKED = "its best solution could not be checked"


def check_run(
    problem: Problem[Any], instance: Any, task: Task, run: Run, time_s: float
) -> tuple[Run, list[AnySolution]]:
    """Check the waiting solutions for up to `time_s`. Return the run, and those that were valid and new or better."""
    reports = run.unchecked
    is_ranked = task == "optimize" and _is_best_last(problem, [solution for _, solution in reports])
    spare_s = SPARE_SHARE * run.time_s if is_ranked else time_s
    order = _last_then_spread(len(reports)) if task == "optimize" else list(range(len(reports)))
    completions, obstacle = _complete(problem, instance, [reports[index][1] for index in order], time_s, spare_s)
    checked = sorted((index, done) for index, done in zip(order, completions) if done.solution is not None)

    by_solution = {done.solution: done for _, done in checked}
    answered = replace(
        problem,
        check=lambda _, solution: by_solution[solution].complaint or None,
        objective=lambda _, solution: by_solution[solution].value,
    )
    run, claim = replace(run, unchecked=[], answer=None, digest=None, solutions_checked=len(checked)), run.answer
    run.rejected = next((done.solution for _, done in checked if done.complaint), None)
    evidence = Evidence(answered, instance, task, run, is_after_run=True)
    valid = [evidence.add(done.solution, reports[index][0]) for index, done in checked]
    evidence.reported = run.solutions_reported or 0
    is_whole = len(checked) == run.solutions_reported
    has_best = is_whole or (bool(checked) and checked[-1][0] == len(reports) - 1 and is_ranked)
    if task != "optimize":
        run.answer = claim
        if task == "count" and run.status == "solved" and is_whole and claim == len(checked):
            run.digest = evidence.digest
    elif has_best and run.status == "solved":
        evidence.conclude(claim)
    elif has_best and run.status == "unproved":
        evidence.conclude_unproved(claim)
    elif run.status == "solved" and claim is not None:
        run.answer = claim  # as from a solver that gives only its answer
    elif run.status == "solved" and not run.flaw:
        run.status, run.cause = "timeout", "slow-checking"
    if not run.flaw and not (has_best if task == "optimize" else checked):
        run.detail = run.detail or f"{NOT_CHECKED}: {obstacle or 'the time for checks ran out'}"
    return run, [solution for solution in valid if solution is not None]


def give_up_checking(run: Run, task: Task, reason: str) -> Run:
    """Return a run whose checks ended at a limit. It keeps its own claims, and has no solution to show."""
    run = replace(run, unchecked=[], digest=None, solutions_checked=0, detail=f"{NOT_CHECKED}: {reason}")
    if task == "optimize" and run.status == "solved" and run.answer is None:
        run.status, run.cause = "timeout", "slow-checking"
    return run


def _is_best_last(problem: Problem[Any], solutions: list[Assignment]) -> bool:
    """Whether the solver states what each solution is worth, and none beats the last. If not, any may be the best.

    A model with another goal than the problem's states None, and its solutions improve all the same.
    """
    if not all(OBJECTIVE in solution for solution in solutions):
        return False
    stated = [solution[OBJECTIVE] for solution in solutions if isinstance(solution[OBJECTIVE], int | float)]
    return not any(problem.is_better(value, stated[-1]) for value in stated)


def _last_then_spread(count: int) -> list[int]:
    """Order the indexes so that the first few, however few, are spread over the whole run."""
    return sorted(range(count), key=lambda index: (index != count - 1, -(index & -index or count)))


def _complete(
    problem: Problem[Any], instance: Any, solutions: list[Assignment], time_s: float, spare_s: float
) -> tuple[list[Completion], str]:
    """Complete the first solutions, and say why any of them was left undecided."""
    assert problem.complete
    began, completions = perf_counter(), list[Completion]()
    for batch in problem.complete(instance, solutions, time_s):
        completions += batch
        if any(done.complaint and done.solution is not None for done in batch) or perf_counter() - began > spare_s:
            break
    return completions, next((done.complaint for done in completions if done.solution is None), "")
