"""Turns what code returned or printed into its claim: an answer, solutions, or both."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from backbench.as_written.conventions.definition import Conventions
from backbench.as_written.conventions.forms import Decoded, numbers
from backbench.core.contract import Task
from backbench.core.problem import Problem

from .output import RETURNED, Output
from .printed import ELLIPSIS, SAYS_NONE

ANY_FORM = "whichever form suits it"
POSITIONAL = ("first number", "last number", "only number")


class Reading(NamedTuple):
    """The parts of an output that hold the answer and the solutions, either of which may be absent."""

    answer: str = ""
    solution: str = ""
    form: str = ""


@dataclass
class Claim:
    answer: bool | int | float | None = None
    """False stands for no solution."""
    solutions: list[list[int]] = field(default_factory=list)
    malformed: Any = None
    """What the code gave in place of a solution."""
    is_readable: bool = True


@dataclass(frozen=True)
class Reader:
    problem: Problem[Any]
    conventions: Conventions
    task: Task
    told: set[str]
    """The facts that the solver is told about an instance."""

    def claim(self, instance: Any, output: Output, reading: Reading) -> Claim:
        claim = Claim()
        if reading.answer:
            claim.answer = self._answer(output, reading.answer)
            claim.is_readable = claim.answer is not None or bool(reading.solution)
        if reading.solution and claim.answer is not False:
            self._add_solutions(claim, instance, output, reading)
        gave_nothing = claim.is_readable and not (claim.answer or claim.solutions or claim.malformed)
        if self.task == "optimize" and self.conventions.item_fields and gave_nothing and output.printed.ends_in_none:
            # Where choosing nothing is a solution, words such as "no item fits" mean that one.
            empty = self._decode(instance, [], ANY_FORM, None)
            if isinstance(empty, list) and not self.complaint(instance, empty):
                claim.answer, claim.solutions = None, [empty]
        return claim

    def complaint(self, instance: Any, solution: list[int]) -> str | None:
        """Check a solution, allowing for what the solver was free to choose."""
        return self.problem.check(self.conventions.own_choice(instance, solution, self.told), tuple(solution))

    def _answer(self, output: Output, part: str) -> bool | int | float | None:
        printed = output.printed
        if not (found := output.select(part)):
            says_no = printed.ends_in_none if self.task == "optimize" else SAYS_NONE.search(printed.last_line)
            is_pattern = printed.select(part, None) is None
            return False if says_no or (is_pattern and self.task == "find") else None
        value = found[-1]
        if part in POSITIONAL and printed.ends_in_none:
            return None if self.task == "optimize" else False  # the number belongs to an earlier line
        if self.task == "find":
            if isinstance(value, str):
                return not SAYS_NONE.search(value)
            return bool(value) if value in (0, 1, None) else False if value == -1 else None
        if says_none(value) and value not in ([], ""):
            return False
        if type(value) is float and abs(value - round(value)) < 1e-6:  # the rounding error of a sum, and no fault
            return round(value)
        return value if type(value) in (int, float) else None

    def _add_solutions(self, claim: Claim, instance: Any, output: Output, reading: Reading) -> None:
        grid = self.conventions.grid(instance) if self.conventions.grid else None
        found = output.select(reading.solution, grid)
        decoded = [self._decode(instance, data, reading.form, claim.answer) for data in found]
        claim.solutions = [each for each in decoded if isinstance(each, list)]
        if RETURNED.fullmatch(reading.solution):
            if self.task == "find" and not claim.solutions and [numbers(data, 1) for data in found] == [[0]]:
                return  # a path that was taken back to its start
            odd = (data for data, each in zip(found, decoded) if each is None and not says_none(data))
            claim.malformed = next((numbers(data) or data for data in odd), None)
            return
        # What is printed before the last solution may be steps towards it. A lone number may be a heading.
        if self.task != "count" or all(len(each) == 1 for each in claim.solutions):
            del claim.solutions[:-1]
        # After saying that there is none, code may show how far it got.
        if self.task == "find" and any(map(SAYS_NONE.search, output.text.rstrip().splitlines()[-2:])):
            claim.solutions = [each for each in claim.solutions if not self.complaint(instance, each)]
            return
        if any(each is not None for each in decoded):
            return
        claim.malformed = self._misprinted(instance, output, reading)
        if claim.answer is None and claim.malformed is None:
            # Closing digits or a board may be a solution that we cannot read, so they are not taken for a no.
            last_line = output.printed.last_line
            has_more = sum(map(str.isdigit, last_line)) >= 3 or (grid and output.printed.has_table)
            claim.is_readable = bool(SAYS_NONE.search(last_line) or not (has_more or self.task == "optimize"))

    def _misprinted(self, instance: Any, output: Output, reading: Reading) -> list[int] | None:
        """Return the list under a solution's label, if it can only be meant as a whole solution and is none."""
        way, _, label = reading.solution.partition(" after: ")
        says_no = output.printed.ends_in_none if self.task == "optimize" else SAYS_NONE.search(output.text)
        if not label or way == "number" or reading.form == ANY_FORM or says_no:
            return None
        rows = output.select(reading.solution)
        lists = output.select(f"list after: {label}") if way == "rows" else rows
        # Lists of several lengths are steps of the search, and a lone number may be a start, a count or a heading.
        if len({*map(len, lists)}) != 1 or len(data := lists[-1]) < 2 or says_none(data):
            return None
        # A long solution may be shown in part, or wrapped over lines, and another number may follow it.
        joined = (self._decode(instance, each, reading.form, None) for each in (data, data[: -len(rows[-1])]) if each)
        return None if ELLIPSIS.search(output.text) or any(joined) else numbers(data)

    def _decode(self, instance: Any, data: Any, form: str, answer: object) -> Decoded:
        if form != ANY_FORM:
            return self.conventions.forms[form](instance, data)

        def merit(solution: list[int]) -> tuple[bool, bool]:
            is_valid, worth = not self.complaint(instance, solution), self.problem.objective
            return bool(is_valid and worth and worth(instance, tuple(solution)) == answer), is_valid

        decoded = (decode(instance, data) for decode in self.conventions.forms.values())
        return max((each for each in decoded if isinstance(each, list)), key=merit, default=None)


def says_none(value: Any) -> bool:
    """Whether a value is one of the usual ways of saying that there is no solution."""
    if isinstance(value, str):
        return not value or bool(SAYS_NONE.search(value))
    if isinstance(value, list):
        return all(map(says_none, value))
    return value is None or value is False or value == -1 or (type(value) is float and not math.isfinite(value))
