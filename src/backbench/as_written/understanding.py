"""Makes plain code ready to run, or says why it cannot be."""

import re
from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

from backbench.as_written.conventions import conventions_of
from backbench.as_written.solver import PlainSolver
from backbench.core.contract import Task
from backbench.core.errors import InputError, blaming
from backbench.core.problem import Problem
from backbench.core.records import Case, Limits
from backbench.core.solver import Solver
from backbench.judging.judge import references

from .bench import open_bench
from .explaining import describe_interface, refusal
from .fit import Probe
from .guesses import groups_of_guesses
from .prober import Prober

BUDGET_S = 60.0


def understand(problem: Problem[Any], solver: Solver, task: Task | None, limits: Limits) -> Solver:
    """Return a solver that is ready to run. Plain code gets its settings by probing, and its task too if none is given.

    Raises InputError, showing what was tried, if no guess fits.
    """
    if not isinstance(solver, PlainSolver) or solver.is_understood:
        return solver
    _check_pattern(solver.reading.answer)
    probes = {each: _probes(problem, each) for each in problem.tasks}
    if not (examples := [each[0].case.instance for each in probes.values() if each]):
        raise InputError(f"{solver.spec} does not follow our contract, and {problem.name} has no brute force to try it")
    groups, task = list(groups_of_guesses(problem, solver, examples)), task or solver.setting("task")
    with open_bench(problem, limits) as bench:
        prober = Prober(bench, solver, probes, monotonic() + BUDGET_S)
        if not (attempt := prober.first_fit(groups, [task] if task else problem.tasks)):
            tried = list(prober.summaries())
            if task and (other := prober.first_fit(groups, [each for each in problem.tasks if each != task])):
                raise InputError(f"{solver.spec} does not do the task {task}; pass --task {other.fitter.reader.task}")
            raise InputError(refusal(problem, solver, tried))
    understood = attempt.solver.with_setting("task", attempt.fitter.reader.task)
    for name, value in attempt.fit.reading._asdict().items():
        if value or understood.setting(name):
            understood = understood.with_setting(name, value)
    return understood


def understand_all(
    problem: Problem[Any], solvers: Sequence[Solver], task: Task, limits: Limits, tell: Callable[[str], object]
) -> list[Solver]:
    """Return the solvers ready to run on a task, and tell how any plain code among them is run."""
    understood = [understand(problem, solver, task, limits) for solver in solvers]
    for description in filter(None, map(describe_interface, understood)):
        tell(description)
    return understood


def _check_pattern(answer: str) -> None:
    try:
        re.compile(answer)
    except re.error as error:
        raise InputError(f"--answer {answer!r} is not a regular expression: {error}") from None


def _probes(problem: Problem[Any], task: Task) -> list[Probe]:
    with blaming(f"generating instances of {problem.name}"):
        cases = [Case(task, instance) for instance in conventions_of(problem).probes(task)]
    answers = [[each.answer for each in references(problem, case) if each.status == "solved"] for case in cases]
    return [Probe(case, known[0]) for case, known in zip(cases, answers) if known and known[0] is not None]
