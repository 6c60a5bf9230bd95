"""Tries guesses at a solver's interface on the probes, and accepts one only if it leaves no real doubt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from time import monotonic

from backbench.as_written.conventions import conventions_of
from backbench.as_written.output import Output
from backbench.as_written.reading import Reader, Reading
from backbench.as_written.solver import Interface, PlainSolver
from backbench.core.contract import Task
from backbench.core.records import Run
from backbench.running.building import C_SUFFIXES

from .bench import Bench
from .calls import Group, Guess
from .explaining import describe_output
from .fit import Fit, Fitter, Probe, Trust, differ

MISSES_ALLOWED = 6  # for a guess that has not been right yet
COST_OF_TIME_OUT = 3


@dataclass
class Attempt:
    """One guess under one task, and how it has done on the probes so far."""

    solver: PlainSolver
    guess: Guess
    probes: list[Probe]
    fitter: Fitter
    failures: list[tuple[Probe, Run]] = field(default_factory=list)
    fit: Fit = field(default=Fit(Trust.NONE, 0, Reading()))

    @property
    def tried(self) -> int:
        return len(self.fitter.outputs) + len(self.failures)

    @property
    def misses(self) -> int:
        time_outs = sum(run.status != "crashed" for _, run in self.failures)
        return self.tried - self.fit.right + (COST_OF_TIME_OUT - 1) * time_outs

    @property
    def is_complete(self) -> bool:
        return self.tried == len(self.probes)

    def may_beat(self, best: "Attempt | None") -> bool:
        """Whether another probe is worth its time."""
        if self.is_complete:
            return False
        if best:  # what matters most is a guess that would clear the solver
            return self.misses < (best.misses if self.fit.trust == Trust.CONFIRMED else min(best.misses, 2))
        if self.fit.is_telling or (self.guess.is_sure and (self.fitter.outputs or self.tried < MISSES_ALLOWED / 2)):
            return True
        return self.misses < MISSES_ALLOWED / (1 if self.fitter.outputs else 2)

    def go_on(self, bench: Bench) -> None:
        probe = self.probes[self.tried]
        if isinstance(output := bench.output(self.solver, probe.case), Run):
            self.failures.append((probe, output))
        else:
            self.fitter.add(probe, output)
            self.fit = self.fitter.best()


@dataclass
class Prober:
    bench: Bench
    solver: PlainSolver
    probes: dict[Task, list[Probe]]
    deadline: float
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def is_stated(self) -> bool:
        return bool(self.solver.setting("call") or self.solver.setting("input"))

    @cached_property
    def _may_sort(self) -> bool:
        return any(
            re.search(rb"(?i)sort|swap|heap", file.read_bytes()) for file in self.solver.files(self.bench.problem)
        )

    def first_fit(self, groups: Sequence[Group], tasks: Sequence[Task]) -> Attempt | None:
        blamed = ""
        for group in groups:
            # If the solver itself is beyond doubt and fails, a reference that works must not stand in for it.
            if blamed not in ("", group.name):
                break
            accepted = []
            for attempt in filter(None, (self._fewest_misses(group.guesses, task) for task in tasks)):
                if attempt.fit.trust == Trust.CONFIRMED:
                    return attempt
                accepted.append(attempt)
            if accepted:
                return max(accepted, key=lambda each: each.fit.trust)
            if any(guess.is_sure and guess.interface.setting == "call" for guess in group.guesses):
                blamed = group.name
        return self._always_failing() if self.is_stated else None

    def _fewest_misses(self, guesses: Sequence[Guess], task: Task) -> Attempt | None:
        """Return the best guess that can be accepted. The next probe always goes to the most promising one."""
        attempts = [attempt for guess in guesses if (attempt := self._attempt(guess, task)).probes]
        self.attempts += attempts
        best = None
        while hopeful := [each for each in attempts if each.may_beat(best)]:
            if monotonic() > self.deadline:  # a guess that was not tried might have cleared the solver
                return None
            (attempt := min(hopeful, key=lambda each: each.misses - each.fit.right)).go_on(self.bench)
            if attempt.is_complete and (not best or attempt.misses < best.misses) and self._is_accepted(attempt):
                best = attempt
            if not best and not attempt.fit.right and _ignores_input(attempts):
                break
        return best

    def _attempt(self, guess: Guess, task: Task) -> Attempt:
        problem, solver = self.bench.problem, self.solver.given(guess.interface)
        conventions, told = conventions_of(problem), solver.told(problem)
        probes = [each for each in self.probes.get(task, ()) if conventions.needs(each.case.instance) <= told]
        if any(name in told and task not in tasks for name, tasks in problem.task_fields.items()):
            probes = []  # it wants a field that this task's instances lack
        fitter = Fitter(Reader(problem, conventions, task, told), self.solver.reading.answer, self._may_sort)
        return Attempt(solver, guess, probes, fitter)

    def _is_accepted(self, attempt: Attempt) -> bool:
        fit, (setting, text) = attempt.fit, attempt.guess.interface
        if self.is_stated:
            return fit.trust > Trust.NONE
        if re.match(r"(?!it )\w+ = ", text) and any(run.status == "crashed" for _, run in attempt.failures):
            return False  # we set its globals, and more of its input may be written into it than that
        if setting == "input" and attempt.misses and not self._reads_just_this(attempt):
            return False
        is_plausible = fit.trust == Trust.SOLUTION_IN_SHAPE or (fit.trust and fit.right)
        return fit.trust == Trust.CONFIRMED or bool(attempt.guess.is_sure and is_plausible)

    def _reads_just_this(self, attempt: Attempt) -> bool:
        """Whether a program uses its input, and wants no more. In C, reading past the end goes unnoticed."""
        if not differ(attempt.fitter.outputs):
            return False
        if not self.solver.path.endswith(C_SUFFIXES):
            return True
        longer = self.solver.given(Interface("input", f"{attempt.guess.interface.text} 2 1 2"))

        def is_unchanged(probe: Probe, output: Output) -> bool:
            again = self.bench.output(longer, probe.case)
            claim = partial(attempt.fitter.reader.claim, probe.case.instance, reading=attempt.fit.reading)
            return isinstance(again, Output) and claim(again) == claim(output)

        return any(is_unchanged(*each) for each in attempt.fitter.outputs[:3])

    def _always_failing(self) -> Attempt | None:
        """Return a stated interface under which the code never ends normally. Then that is the verdict."""
        for attempt in self.attempts:
            if attempt.failures and not attempt.fitter.outputs:
                attempt.fit = Fit(Trust.NONE, 0, Reading(answer=self.solver.reading.answer or _default_part(attempt)))
                return attempt
        return None

    def summaries(self) -> Iterator[tuple[Interface, str]]:
        """Yield each guess, the most promising first, with what it gave on the first probe."""
        by_promise = sorted(
            self.attempts, key=lambda each: (not each.guess.is_sure, not each.fitter.outputs, -each.fit.right)
        )
        best: dict[Guess, Attempt] = {}
        for attempt in by_promise:
            if not attempt.tried or best.setdefault(attempt.guess, attempt) is not attempt:
                continue
            probe = attempt.probes[0]
            outcome = describe_output(self.bench.output(attempt.solver, probe.case), 100)
            yield attempt.guess.interface, f"{outcome}; the right answer is {probe.right_answer}"


def _ignores_input(attempts: Sequence[Attempt]) -> bool:
    """Whether a program has printed the same for each of many layouts."""
    is_program = len(attempts) > MISSES_ALLOWED and attempts[0].guess.interface.setting == "input"
    outputs = [each.fitter.outputs for each in attempts]
    return is_program and all(outputs) and not differ([each for own in outputs for each in own])


def _default_part(attempt: Attempt) -> str:
    return "result" if attempt.guess.interface.setting == "call" else "last number"
