"""Checks each solution that a run reports, and keeps what the judge needs in bounded memory."""

import math
import operator
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from hashlib import blake2b
from numbers import Rational, Real
from typing import Any

from backbench.core.contract import Solution, Task
from backbench.core.errors import InputError, describe
from backbench.core.problem import Problem
from backbench.core.records import Answer, Notation, Run
from backbench.core.text import brief
from backbench.core.values import (
    UNNAMED,
    AnySolution,
    Assignment,
    Number,
    as_number,
    assignment,
    brief_solution,
    solution_key,
)

MAX_LISTED = 10_000
MAX_LISTED_NUMBERS = 500_000
MAX_UNCHECKED_NUMBERS = 2_000_000
MAX_REMEMBERED = 200_000
MAX_TRACE = 1000
MAX_ANSWER_DIGITS = 4000  # Python writes out no number of more than 4,300
TOO_LARGE = 10**MAX_ANSWER_DIGITS


class Evidence:
    """Checks the solutions of one run, and records in `run` its answer, its solutions and any flaw."""

    def __init__(self, problem: Problem[Any], instance: Any, task: Task, run: Run, is_after_run: bool = False) -> None:
        self.problem, self.instance, self.task, self.run = problem, instance, task, run
        self.reported = 0
        self.digest = 0
        self._defers = bool(problem.complete) and not is_after_run
        self._seen: set[bytes] = set()

    def add(self, reported: Any, time_s: float = 0.0) -> AnySolution | None:
        """Check and record a reported solution. Return it if it is valid and new or better, and otherwise None."""
        self.reported += 1
        if self.task != "optimize":
            self.run.answer = self.reported if self.task == "count" else "yes"
        if self.run.flaw:
            return None  # one flaw settles the verdict, so a flood of bad solutions costs no checking
        try:
            solution = as_solution(self.problem, reported)
        except ValueError as error:
            self._flag("invalid", f"its solution {error}")
            return None
        if self._defers and isinstance(solution, Assignment):
            self.run.solutions_reported = self.reported
            keep_unchecked(self.run.unchecked, time_s, solution)
            return solution
        try:
            return solution if self._is_valid(solution) and self._is_new_or_better(solution, time_s) else None
        except Exception as error:
            # The checker could not format so large a number.
            if isinstance(solution, tuple) and any(abs(number) >= TOO_LARGE for number in solution):
                self._flag(
                    "invalid",
                    f"its solution {brief_solution(solution)} has a number of over {MAX_ANSWER_DIGITS:,} digits",
                )
                return None
            cause = f"the code of {self.problem.name} fails on the solution {brief_solution(solution)}"
            raise InputError(f"{cause}: {describe(error)}") from error

    def add_bound(self, reported: Any, time_s: float) -> bool:
        """Record a bound, and return whether it is the tightest so far."""
        goal = self.problem.goal
        run, bound = self.run, whole_bound(reported, goal.minimize) if goal.is_whole else real_bound(reported)
        if bound is None or (run.bound is not None and not self.problem.is_better(run.bound, bound)):
            return False
        run.bound = bound
        extend_trace(run.bounds, time_s, bound)
        return True

    def conclude_unproved(self, returned: object) -> None:
        """Record a heuristic's return value, which claims at most that so much can be reached."""
        if returned is None or (returned is True and self.task != "find") or self._bare_answer(returned) == "no":
            return
        if isinstance(returned, Real) and returned == (math.inf if self.problem.minimize else -math.inf):
            return  # the value that a search starts from, so it found nothing
        if self.run.unchecked and self.task == "optimize":
            return self.conclude(returned)
        claim, best = self._bare_answer(returned), self.run.value
        if isinstance(claim, int | float) and best is not None and not self.problem.goal.beats(claim, best):
            return  # its last value need not be its best
        self.conclude(returned)
        self.run.digest = None

    def conclude(self, returned: object) -> None:
        """Record the solver's return value. By returning, the solver claims that its search was complete."""
        run = self.run
        if returned is None or (returned is True and self.reported and self.task != "find"):
            run.answer = run.answer if self.reported else 0 if self.task == "count" else "no"
        elif (claim := self._bare_answer(returned)) is None:
            self._flag(
                "invalid", f"its answer {brief(returned)} is not a {'number' if self._may_be_real else 'whole number'}"
            )
        elif run.unchecked and self.task == "optimize":
            run.answer = claim  # it is held against the solutions when they are checked
        elif self._is_worth_of_best(claim):
            run.answer = run.value
        else:
            # A bare count may come with a few of its solutions.
            fewer = self.task == "count" and isinstance(claim, int) and claim >= self.reported
            if self.reported and claim != run.answer and not fewer:
                said, worth = map(Notation().answer, (claim, run.value))
                reports = f"{self.reported} solutions" if self.task == "count" else f"a solution worth {worth}"
                self._flag("contradiction", f"it answers {said}, but reported {reports}")
            run.answer = claim
        if self.task == "count" and run.answer == self.reported:
            run.digest = self.digest

    def _is_worth_of_best(self, claim: Answer) -> bool:
        """Whether an answer is the value of the run's best solution, perhaps rounded to fewer decimals."""
        value = self.run.value
        if value is None or isinstance(claim, str):
            return False
        margin = Notation().margin(repr(claim)) if isinstance(claim, float) and isinstance(value, float) else 0
        return self.problem.goal.agrees(claim, value, margin)

    @property
    def _may_be_real(self) -> bool:
        return self.task == "optimize" and not self.problem.goal.is_whole

    def _bare_answer(self, returned: Any) -> Answer | None:
        value = returned.item() if getattr(returned, "shape", None) == () else returned  # a NumPy scalar
        if isinstance(value, str) and value in ("yes", "no"):
            value = value == "yes"
        if self.task == "find" and isinstance(value, int) and value in (0, 1):
            return "yes" if value else "no"
        if value is False:
            return 0 if self.task == "count" else "no"
        if self.task != "find" and value is not True and hasattr(value, "__floor__"):
            whole = as_integers([value])
            if whole and abs(whole[0]) >= TOO_LARGE:
                raise OverflowError(
                    f"the solver returned a number of over {MAX_ANSWER_DIGITS:,} digits, which is the limit"
                )
            if whole:
                return whole[0]
            return float(value) if self._may_be_real and math.isfinite(value) else None
        expected = {"find": "True or False", "count": "a count", "optimize": "an objective value or False"}
        raise TypeError(
            f"the solver returned {brief(returned)}; under {self.task}, return {expected[self.task]}, "
            "or report solutions with search.found"
        )

    def _is_valid(self, solution: AnySolution) -> bool:
        complaint: object = self.problem.check(self.instance, solution)
        if complaint is not None and not isinstance(complaint, str):
            raise TypeError(f"the checker must return None or what is wrong as text, not {brief(complaint)}")
        if complaint:
            self._flag("invalid", f"its solution {brief_solution(solution)} is invalid: {complaint}")
        return not complaint

    def _is_new_or_better(self, solution: AnySolution, time_s: float) -> bool:
        return self._improves(solution, time_s) if self.task == "optimize" else self._is_new(solution)

    def _improves(self, solution: AnySolution, time_s: float) -> bool:
        assert self.problem.objective
        worth = self.problem.objective(self.instance, solution)
        if worth != worth or abs(worth) == math.inf:
            raise TypeError(f"an objective must be a finite number, not {worth}")
        if worth % 1 and self.problem.goal.is_whole:
            raise TypeError(f"an objective with tolerance=0 or annotated '-> int' must be a whole number, not {worth}")
        run, value = self.run, int(worth) if self.problem.goal.is_whole else as_number(worth)
        if run.value is not None and not self.problem.is_better(value, run.value):
            return False
        run.solution, run.value, run.answer = solution, value, value
        extend_trace(run.trace, time_s, value)
        return True

    def _is_new(self, solution: AnySolution) -> bool:
        run = self.run
        if run.solution is None:
            run.solution = solution
        if self.task == "find":
            return True
        if self.problem.canonical:
            canonical = self.problem.canonical(self.instance, solution)
            solution = assignment(canonical) if isinstance(canonical, Mapping) else tuple(canonical)
        key = blake2b(solution_key(solution), digest_size=16).digest()
        if key in self._seen:
            self._flag("duplicate", f"it reports the solution {brief_solution(solution)} twice")
            return False
        self.digest += int.from_bytes(key)
        if run.distinct < MAX_REMEMBERED:
            self._seen.add(key)
            run.distinct += 1
        if len(run.listed) < MAX_LISTED and len(run.listed) * size_of(solution) < MAX_LISTED_NUMBERS:
            run.listed.append(solution)
        return True

    def _flag(self, kind: str, sentence: str) -> None:
        if not self.run.flaw:
            self.run.flaw_kind, self.run.flaw = kind, sentence


def real_bound(bound: Any) -> Number | None:
    """Return a bound as a plain number, or None if it is infinite."""
    return as_number(bound) if _is_finite(bound) and abs(bound) < TOO_LARGE else None


def _is_finite(bound: Any) -> bool:
    if isinstance(bound, str | None) or bound != bound:
        raise ValueError(f"a bound must be a number, not {brief(bound)}")
    return bool(abs(bound) != math.inf)


def whole_bound(bound: Any, minimize: bool) -> int | None:
    """Return the whole number that a bound implies for a whole objective, or None if the bound is infinite."""
    if not _is_finite(bound):
        return None
    if type(bound) is not int:
        if isinstance(bound, Rational | Decimal):
            bound = Fraction(bound)
        else:
            # A float may be a little off, as in 55.99999999 for 56, so it is loosened before it is rounded.
            bound = float(bound)
            slack = min(0.5, 1e-6 * (1 + abs(bound))) + 8 * math.ulp(bound)
            bound = Fraction(bound) + Fraction(-slack if minimize else slack)
    whole = int(math.ceil(bound) if minimize else math.floor(bound))
    return whole if abs(whole) < TOO_LARGE else None


def extend_trace(trace: list[tuple[float, Number]], time_s: float, value: Number) -> None:
    if len(trace) >= MAX_TRACE:
        del trace[1::2]
    trace.append((time_s, value))


def keep_unchecked(unchecked: list[tuple[float, Assignment]], time_s: float, solution: Assignment) -> None:
    """Add a solution to those that wait. When they are too many, every other one goes."""
    if len(unchecked) >= MAX_LISTED or len(unchecked) * size_of(solution) >= MAX_UNCHECKED_NUMBERS:
        del unchecked[1::2]
    unchecked.append((time_s, solution))


def copy_of(problem: Problem[Any], solution: Any) -> object:
    """Copy what a solver reports, which it may go on to change. What is no solution is left for `add` to refuse."""
    given = solution.tolist() if hasattr(solution, "tolist") else solution
    if hasattr(given, "__iter__") and not isinstance(given, str | Mapping | set):
        given = list(given)
    if not (problem.variables or problem.complete):
        return given
    try:
        return _named(problem, given)
    except ValueError:
        return given


def as_solution(problem: Problem[Any], reported: Any) -> AnySolution:
    """Convert a report to the problem's kind of solution. A ValueError ends the sentence "Its solution ..."."""
    if not (problem.variables or problem.complete):
        if (solution := as_integers(reported)) is None:
            hint = "; to report by name, give the problem its variables" if isinstance(reported, Mapping) else ""
            raise ValueError(f"{brief(reported)} is not a sequence of integers{hint}")
        return solution
    if problem.complete:  # its variables depend on the instance, and it needs only some
        return _named(problem, reported)
    named, declared = _named(problem, reported), ", ".join(problem.variables)
    if stray := [name for name in named if name not in problem.variables]:
        raise ValueError(f"{brief_solution(named)} names {stray[0]}, but the variables are {declared}")
    if missing := [name for name in problem.variables if name not in named]:
        raise ValueError(f"{brief_solution(named)} has no value for {missing[0]}")
    return Assignment({name: named[name] for name in problem.variables if name in named})


def _named(problem: Problem[Any], reported: Any) -> Assignment:
    if isinstance(reported, Assignment):
        return reported
    if len(problem.variables) <= 1 and isinstance(reported, list | tuple | set):
        reported = {problem.variables[0] if problem.variables else UNNAMED: reported}
    if not isinstance(reported, Mapping):
        raise ValueError(
            f"{brief(reported)} is not a dictionary of the variables {', '.join(problem.variables)}".strip()
        )
    try:
        return assignment(reported)
    except ValueError as error:
        raise ValueError(f"cannot be read: {error}") from None


def size_of(value: object) -> int:
    """Estimate how many numbers a solution holds, taking the rows of an array to be alike."""
    if isinstance(value, Mapping):
        return sum(map(size_of, value.values()))
    if isinstance(value, list | tuple):
        return len(value) * (size_of(value[0]) if value and value[0] is not value else 1)
    return len(value) if isinstance(value, frozenset) else 1


def as_integers(reported: Any) -> Solution | None:
    """Convert a solution to plain integers, or return None. Booleans, NumPy numbers and whole floats are accepted."""
    if not isinstance(reported, list | tuple):
        return None
    try:
        return tuple(map(int, map(operator.index, reported)))
    except TypeError:
        items = [item.item() if hasattr(item, "item") else item for item in reported]
    whole = all((isinstance(item, Real) or hasattr(item, "__floor__")) and item % 1 == 0 for item in items)
    return tuple(map(int, items)) if whole else None
