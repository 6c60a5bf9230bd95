"""Checks each solution that a run reports, and keeps what the judge needs in bounded memory."""

import math
import operator
from decimal import Decimal
from fractions import Fraction
from hashlib import blake2b
from numbers import Rational, Real
from typing import Any

from backbench.core.contract import Solution, Task
from backbench.core.errors import InputError, describe
from backbench.core.problem import Problem
from backbench.core.records import Answer, Run
from backbench.core.text import brief

MAX_LISTED = 10_000
MAX_LISTED_NUMBERS = 500_000
MAX_REMEMBERED = 200_000
MAX_TRACE = 1000
MAX_ANSWER_DIGITS = 4000  # Python writes out no number of more than 4,300
TOO_LARGE = 10**MAX_ANSWER_DIGITS


class Evidence:
    """Checks the solutions of one run, and records in `run` its answer, its solutions and any flaw."""

    def __init__(self, problem: Problem[Any], instance: Any, task: Task, run: Run) -> None:
        self.problem, self.instance, self.task, self.run = problem, instance, task, run
        self.reported = 0
        self._digest = 0
        self._seen: set[bytes] = set()

    def add(self, reported: Any, time_s: float = 0.0) -> Solution | None:
        """Check and record a reported solution. Return it if it is valid and new or better, and otherwise None."""
        self.reported += 1
        if self.task != "optimize":
            self.run.answer = self.reported if self.task == "count" else "yes"
        if self.run.flaw:
            return None  # one flaw settles the verdict, so a flood of bad solutions costs no checking
        solution = as_integers(reported)
        if solution is None:
            self._flag("invalid", f"its solution {brief(reported)} is not a sequence of integers")
            return None
        try:
            return solution if self._is_valid(solution) and self._is_new_or_better(solution, time_s) else None
        except Exception as error:
            if any(abs(number) >= TOO_LARGE for number in solution):  # the checker could not format so large a number
                self._flag(
                    "invalid", f"its solution {brief(list(solution))} has a number of over {MAX_ANSWER_DIGITS:,} digits"
                )
                return None
            cause = f"the code of {self.problem.name} fails on the solution {brief(list(solution))}"
            raise InputError(f"{cause}: {describe(error)}") from error

    def add_bound(self, reported: Any, time_s: float) -> bool:
        """Record a bound, and return whether it is the tightest so far."""
        run, bound = self.run, whole_bound(reported, self.problem.minimize)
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
        claim, best = self._bare_answer(returned), self.run.value
        if isinstance(claim, int) and best is not None and not self.problem.is_better(claim, best):
            return  # its last value need not be its best
        self.conclude(returned)
        self.run.digest = None

    def conclude(self, returned: object) -> None:
        """Record the solver's return value. By returning, the solver claims that its search was complete."""
        run = self.run
        if returned is None or (returned is True and self.reported and self.task != "find"):
            run.answer = run.answer if self.reported else 0 if self.task == "count" else "no"
        elif (claim := self._bare_answer(returned)) is None:
            self._flag("invalid", f"its answer {brief(returned)} is not a whole number")
        else:
            # A bare count may come with a few of its solutions.
            fewer = self.task == "count" and isinstance(claim, int) and claim >= self.reported
            if self.reported and claim != run.answer and not fewer:
                reports = f"{self.reported} solutions" if self.task == "count" else f"a solution worth {run.value}"
                self._flag("contradiction", f"it answers {claim}, but reported {reports}")
            run.answer = claim
        if self.task == "count" and run.answer == self.reported:
            run.digest = self._digest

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
            return None if whole is None else whole[0]
        expected = {"find": "True or False", "count": "a count", "optimize": "an objective value or False"}
        raise TypeError(
            f"the solver returned {brief(returned)}; under {self.task}, return {expected[self.task]}, "
            "or report solutions with search.found"
        )

    def _is_valid(self, solution: Solution) -> bool:
        complaint: object = self.problem.check(self.instance, solution)
        if complaint is not None and not isinstance(complaint, str):
            raise TypeError(f"the checker must return None or what is wrong as text, not {brief(complaint)}")
        if complaint:
            self._flag("invalid", f"its solution {brief(list(solution))} is invalid: {complaint}")
        return not complaint

    def _is_new_or_better(self, solution: Solution, time_s: float) -> bool:
        return self._improves(solution, time_s) if self.task == "optimize" else self._is_new(solution)

    def _improves(self, solution: Solution, time_s: float) -> bool:
        assert self.problem.objective
        worth = self.problem.objective(self.instance, solution)
        if worth % 1:
            raise TypeError(f"an objective must be a whole number, so that answers compare exactly, not {worth}")
        run, value = self.run, int(worth)
        if run.value is not None and not self.problem.is_better(value, run.value):
            return False
        run.solution, run.value, run.answer = solution, value, value
        extend_trace(run.trace, time_s, value)
        return True

    def _is_new(self, solution: Solution) -> bool:
        run = self.run
        if run.solution is None:
            run.solution = solution
        if self.task == "find":
            return True
        if self.problem.canonical:
            solution = tuple(self.problem.canonical(self.instance, solution))
        key = blake2b(repr(solution).encode(), digest_size=16).digest()
        if key in self._seen:
            self._flag("duplicate", f"it reports the solution {brief(list(solution))} twice")
            return False
        self._digest += int.from_bytes(key)
        if run.distinct < MAX_REMEMBERED:
            self._seen.add(key)
            run.distinct += 1
        if len(run.listed) < MAX_LISTED and len(run.listed) * len(solution) < MAX_LISTED_NUMBERS:
            run.listed.append(solution)
        return True

    def _flag(self, kind: str, sentence: str) -> None:
        if not self.run.flaw:
            self.run.flaw_kind, self.run.flaw = kind, sentence


def whole_bound(bound: Any, minimize: bool) -> int | None:
    """Return the whole number that a bound implies for a whole objective, or None if the bound is infinite."""
    if isinstance(bound, str | None) or bound != bound:
        raise ValueError(f"a bound must be a number, not {brief(bound)}")
    if abs(bound) == math.inf:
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


def extend_trace(trace: list[tuple[float, int]], time_s: float, value: int) -> None:
    if len(trace) >= MAX_TRACE:
        del trace[1::2]
    trace.append((time_s, value))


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
