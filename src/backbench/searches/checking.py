"""Carries out `check`, for one solver or for a class, and makes test cases for an online judge.

A `Checker` holds the options. It gets a solver ready, hunts, saves the faults, and returns the result.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from math import inf
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from backbench.as_written import (
    describe_interface,
    doubt_about,
    doubt_if_wrong,
    own_task,
    transcript,
    understand,
    what_is_checked,
)
from backbench.catalog.cases import parse_params
from backbench.catalog.instance_files import read_files
from backbench.catalog.models import is_model, read_model
from backbench.catalog.options import checked_limits, many, names, seconds, typed_params
from backbench.catalog.problems import choose_task, load_problem
from backbench.catalog.solver_names import SolverChoice, choose_solver, choose_solvers, with_interface
from backbench.core.contract import Task
from backbench.core.errors import InputError
from backbench.core.problem import Problem
from backbench.core.records import Answer, Case, Limits
from backbench.core.solver import Solver
from backbench.modeling.problem import Instances, relaxing
from backbench.modeling.solvers import describe_models
from backbench.running.supervisor import Supervisor

from .examiner import WITNESS_LIMIT_S, Examiner, Fault, Trial, shorten
from .hunt import Hunt, Progress, Round
from .inputs import GIVEN, ORDINARY, Scope, Supply, supply_and_scope
from .model_verdict import opening
from .models import ModelExaminer, examiner_for
from .shrinking import save
from .verdict import CheckResult, ClassResult

SPOT_CHECKS = 30
EXPLORING_SHARE = 0.5  # of the budget, for trying one model's solutions in the other
PATIENCE_S = 5.0
TIMED_INSTANCES = 5
LARGEST_CASE, DRAWS_FOR_EACH_CASE, MAX_UNCONFIRMED = 14, 30, 10
Names = str | Iterable[str] | None


@dataclass(kw_only=True)
class Checker:
    """The options of `check`. Making one checks them, so that a bad option is never blamed on a solver."""

    problem: str | Path
    task: str | None = None
    budget: float = 10.0
    data: str | Path | Iterable[str | Path] | None = None
    format: str | None = None
    decimal: str | None = None
    against: SolverChoice | None = None
    family: Names = None
    params: Mapping[str, Any] | None = None
    skip: Names = None
    relax: int | Iterable[int] | Names = None
    within: Names = None
    call: str | None = None
    input: str | None = None
    answer: str | None = None
    seed: int = 0
    time_limit: float = 2.0
    memory_limit: str | int = "2G"
    out: str | Path | None = "results"
    folder: Path | None = field(init=False)

    def __post_init__(self) -> None:
        self.limits = checked_limits(self.time_limit, self.memory_limit)
        self.budget, self.folder = seconds("--budget", self.budget), None if self.out is None else Path(self.out)
        self.family, self.skip, self.within = names(self.family), names(self.skip), names(self.within)
        self.data = [str(path).rstrip("/") or "/" for path in many(self.data)]
        self.model = self._read_model() if is_model(self.problem) else None
        self.definition = self.model.problem if self.model else load_problem(self.problem)
        if self.relax and not self.model:
            raise InputError("--relax names lines of a model, and the problem is no model")
        if (self.format or self.decimal) and not self.data:
            raise InputError("--format and --decimal say how to read files, so they need --data")
        if not (self.data or self.model or self.definition.families):
            raise InputError(f"{self.definition.name} has no families to generate instances from; give files as --data")
        self.supply_and_scope = cache(self._supply_and_scope)
        self.supply_and_scope(choose_task(self.definition, self.task))
        self.second = choose_solver(self.definition, self.against) if self.against else None

    def _read_model(self) -> Instances:
        for name in ("family", "within", "format", "decimal", "call", "input", "answer"):
            if getattr(self, name):
                raise InputError(f"--{name} does not go with a model as the problem")
        reference = relaxing(str(self.problem), list(map(str, names(self.relax))))
        params = parse_params(typed_params(self.params))
        return read_model(reference, many(self.data), self.limits, task=self.task, params=params)

    @cached_property
    def patience_s(self) -> float:
        return max(PATIENCE_S, self.limits.time_s)

    def _supply_and_scope(self, task: Task) -> tuple[Supply, Scope]:
        problem, params, paths = self.definition, parse_params(typed_params(self.params)), many(self.data)
        if self.model:
            given = self.model.cases
        else:
            given = read_files(problem, task, paths, params, self.format, self.decimal).cases if paths else []
        narrowing = {"families": names(self.family), "skip": names(self.skip), "within": names(self.within)}
        return supply_and_scope(problem, task, params=params, seed=self.seed, given=given, **narrowing)

    def ready(self, choice: SolverChoice | None) -> tuple[Solver, Task]:
        """Return the solver and its task. Without --task, code as written is checked on the one that it does."""
        problem = self.definition
        if choice is None and not self.model:
            raise InputError("name a solver to check; only a model can be checked alone")
        choice = next(iter(problem.solvers)) if choice is None else choice
        solver = choose_solver(problem, with_interface(choice, call=self.call, input=self.input, answer=self.answer))
        if self.second and solver.origin == self.second.origin:
            raise InputError(f"--against must name other code than {solver.label}, which cannot confirm itself")
        solver = understand(problem, solver, choose_task(problem, self.task) if self.task else None, self.limits)
        return solver, choose_task(problem, self.task or own_task(solver))

    def witnesses(self, suspect: Solver, task: Task) -> list[Solver]:
        """Return the solver of --against, and then the problem's own that do not share the suspect's source."""
        listed = choose_solvers(self.definition, self.definition.solvers)
        second = [understand(self.definition, self.second, task, self.limits)] if self.second else []
        return [
            solver
            for solver in dict.fromkeys(second + listed)
            if solver.origin != suspect.origin or (self.model and solver != suspect)
        ]

    def check(self, suspect: Solver, task: Task, progress: Progress) -> CheckResult:
        problem, witnesses = self.definition, self.witnesses(suspect, task)
        with Supervisor() as supervisor:
            for solver in [suspect, *witnesses[:1]]:
                progress.describe(f"loading {solver.label}")
                supervisor.prepare(problem, solver, task, self.limits)
            spot_checks = inf if self.against else SPOT_CHECKS
            witness_limit_s = inf if self.against or self.data else WITNESS_LIMIT_S
            supply, scope = self.supply_and_scope(task)
            options = {"spot_checks": spot_checks, "patience_s": self.patience_s, "witness_limit_s": witness_limit_s}
            examiner = examiner_for(problem, supervisor, self.limits, suspect, witnesses, supply.given[:1], **options)
            if isinstance(examiner, ModelExaminer):
                examiner.seed, examiner.exploring_s = self.seed, EXPLORING_SHARE * self.budget / len(supply.given)
            hunt = Hunt(examiner, suspect, replace(supply, problem=examiner.problem), scope, self.budget, progress)
            against = witnesses[0].relative_spec if self.against else ""
            rounds = [self._saved(examiner, _undoubted(suspect, round_), against) for round_ in hunt.rounds()]
            # A verdict on a model rests on which variables are shared, and on which of the data it took.
            notes = describe_models(problem, [suspect], supply.given[0], supervisor, self.limits) if self.model else []
            notes = [*self.model.notes[:1], *notes] if self.model else []
        result = CheckResult(
            suspect.label,
            f"{problem.name} ({task})",
            rounds,
            refuted=list(examiner.refuted.values()),
            what_was_checked=_what_was_checked(suspect, rounds),
            interface="\n".join(filter(None, [*map(str, notes), describe_interface(suspect)])),
            doubt=doubt_about(suspect),
            has_witness=bool(witnesses or self.model),
        )
        if isinstance(examiner, ModelExaminer):
            doubt = f"the models could not be compared: {examiner.obstacles[0]}" if examiner.obstacles else ""
            return replace(
                result, opening=opening(suspect, rounds, examiner.passed), doubt=doubt, removing=examiner.removing
            )
        return result

    def _saved(self, examiner: Examiner, round_: Round, against: str) -> Round:
        if not round_.failure or round_.is_remark:
            return round_
        fault = self.save(examiner, round_.failure, against, with_transcript=round_.inputs in (ORDINARY, GIVEN))
        return replace(round_, failure=replace(round_.failure, fault=fault))

    def save(self, examiner: Examiner, failure: Trial, against: str = "", *, with_transcript: bool) -> Fault:
        """Save a fault. The transcript shows what code as written was given, and what it gave."""
        fault = save(examiner, failure, self.folder, against)
        if with_transcript and not (fault.earlier or fault.transcript):
            return replace(fault, transcript=transcript(self.definition, failure.culprit, failure.case, self.limits))
        return fault


def _undoubted(suspect: Solver, round_: Round) -> Round:
    """Return a round, unless it would accuse code as written of what may be the fault of our call."""
    if round_.fault and round_.inputs in (ORDINARY, GIVEN) and (doubt := doubt_if_wrong(suspect)):
        example = shorten(json.dumps(round_.fault.instance), 200)
        advice = f"\nNo fault showed with --within {round_.within}." if round_.within else ""
        raise InputError(f"{suspect.spec} was not checked. On {example}, {round_.fault.evidence}.\n{doubt}{advice}")
    return round_


def _what_was_checked(suspect: Solver, rounds: Sequence[Round]) -> str:
    failed = [round_.failure.runs[round_.failure.at_fault] for round_ in rounds if round_.failure]
    has_answer = any(round_.tally.checked.total() > round_.tally.unproved for round_ in rounds)
    has_answer |= any(run.status == "solved" for run in failed)
    has_solution = any(round_.tally.solutions for round_ in rounds)
    has_solution |= any(run.solution is not None or run.flaw for run in failed)
    parts = [part for part, was in (("the answer", has_answer), ("the solution", has_solution)) if was]
    return (what_is_checked(suspect) or " and ".join(parts)) if parts else ""


class _Graded(NamedTuple):
    result: CheckResult
    solver: Solver | None = None
    task: Task | None = None


class _Silent:
    def describe(self, doing: str) -> None: ...

    def spend(self, seconds: float) -> None: ...


def check_class(
    checker: Checker,
    choices: Mapping[str, SolverChoice],
    jobs: int,
    on_checked: Callable[[str], None],
    keep: Callable[[list[CheckResult]], None],
) -> ClassResult:
    """Check each solver, `jobs` at a time. Hand the results to `keep`, and then time the solvers that are sound."""

    def grade(label: str) -> _Graded:
        try:
            solver, task = checker.ready(choices[label])
            graded = _Graded(checker.check(replace(solver, label=label), task, _Silent()), solver, task)
        except InputError as error:
            graded = _Graded(CheckResult(label, error=str(error).replace(f"{os.getcwd()}/", "")))
        on_checked(label)
        return graded

    pool = ThreadPoolExecutor(jobs)
    try:
        graded = list(pool.map(grade, choices))
    finally:
        pool.shutdown(cancel_futures=True)
    keep(results := [result for result, _, _ in graded])
    return ClassResult(results, *_times(checker, graded))


def _times(checker: Checker, graded: list[_Graded]) -> tuple[dict[str, str], str]:
    """Time the sound solvers one at a time, at the largest size of a family that all of them managed."""
    sound = [entry for entry in graded if entry.result.rows[0].verdict == "ok"]
    reached = [entry.result.rounds[0].tally.largest for entry in sound]
    shared = [name for name in checker.definition.families if reached and all(name in sizes for sizes in reached)]
    if not shared or checker.data:
        return {}, ""
    family, times, count = shared[0], {}, 0
    size, has_one_task = min(sizes[family] for sizes in reached), len({entry.task for entry in sound}) == 1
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
        time_s, count = median([run.time_s if run.has_finished else inf for run in runs] or [inf]), len(runs)
        shown = f"{time_s * 1000:,.2f} ms" if time_s <= checker.limits.time_s else "no answer"
        times[result.solver] = shown if has_one_task else f"{shown} ({task})"
    return times, f"{count} of the family {family} at size {size}"


def different_cases(supply: Supply, scope: Scope, size: int | None, count: int) -> Iterator[Case]:
    """Yield different instances, taking the families and the sizes in turn. Draws enough to find `count`."""
    sizes = supply.sizes_for(scope)
    is_any_size = size or "n" in scope.ranges
    streams = [
        (family, n)
        for family in sizes
        for n in ([size] if size is not None else sizes[family])
        if supply.problem.families[family].has_size(n) and (is_any_size or n <= LARGEST_CASE)
    ]
    streams.sort(key=lambda stream: (stream[1] + list(sizes).index(stream[0])) % len(sizes))
    seen = set()
    for number in range(DRAWS_FOR_EACH_CASE * count):
        for family, n in streams:
            case = supply.draw(family, n, number)
            if scope.admits(case.instance) and repr(case.instance) not in seen:
                seen.add(repr(case.instance))
                yield case


def with_answers(
    problem: Problem[Any], cases: Iterator[Case], write: Callable[[Any], str | None]
) -> Iterator[tuple[str, Answer]]:
    """Yield each instance that `write` can give as text, with its answer, if something confirms that."""
    if not (solvers := choose_solvers(problem, problem.solvers)):
        raise InputError(f"{problem.name} lists no solver to find the answers")
    with Supervisor() as supervisor:
        examiner, unconfirmed = Examiner(problem, supervisor, Limits(), solvers[1:]), 0
        for case in cases:
            if unconfirmed == MAX_UNCONFIRMED:
                return
            if (text := write(case.instance)) is None:
                continue
            trial = examiner.examine(case, solvers[:1])
            if trial.fault or examiner.refuted:
                raise InputError(
                    f"the answers to {case.name} disagree, so nothing was written; run check on the solvers"
                )
            if trial.is_confirmed and trial.runs[0].answer is not None:
                yield text, trial.runs[0].answer
            else:
                unconfirmed += 1
