"""Turns what code returned or printed into its claim: an answer, solutions, or both."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from backbench.core.contract import Task
from backbench.core.problem import Problem

from .conventions import Conventions
from .forms import COLORINGS, Decoded, numbers
from .output import ELLIPSIS, RETURNED, SAYS_NONE, Output, numbers_in

ANY_FORM = "whichever form suits it"
MAX_STRAY_NUMBERS = 6
POSITIONAL = ("first number", "last number", "only number")


class Parts(NamedTuple):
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
    shown: int = 0
    """How many different solutions it printed, of which only the last may count."""


@dataclass(frozen=True)
class Reader:
    problem: Problem[Any]
    conventions: Conventions
    task: Task
    told: set[str]
    """The facts that the solver is told about an instance."""
    _optima: dict[str, Any] = field(default_factory=dict)

    def claim(self, instance: Any, output: Output, parts: Parts) -> Claim:
        if output.raised:
            return Claim(answer=False)
        claim = Claim(is_readable=any(parts))
        if parts.answer:
            claim.answer = self._answer(output, parts.answer)
            claim.is_readable = claim.answer is not None or bool(parts.solution)
        if parts.solution and claim.answer is not False:
            self._add_solutions(claim, instance, output, parts)
        gave_nothing = claim.is_readable and not (claim.answer or claim.solutions or claim.malformed)
        if self.task == "optimize" and self.conventions.item_fields and gave_nothing and output.printed.ends_in_none:
            # Where choosing nothing is a solution, words such as "no item fits" mean that one.
            empty = self._decode(instance, [], ANY_FORM, None)
            if isinstance(empty, list) and not self.complaint(instance, empty):
                claim.answer, claim.solutions = None, [empty]
        if claim.answer and (slack := self.conventions.rounding(instance, self.told)):
            # Code that measures for itself means our value of its solution, or else the best, if either is near.
            ours = self.worth(instance, claim) if claim.solutions else self.optimum(instance)
            claim.answer = ours if ours is not None and abs(claim.answer - ours) <= slack else round(claim.answer)
        return claim

    def candidates(self, instance: Any, output: Output, part: str) -> list[Any]:
        """Return what may be solutions in a part. Colours that are gathered from lines may be of several colourings."""
        found = output.select(part, self.conventions.grid(instance))
        if found and part.startswith("first numbers") and self.conventions.forms is COLORINGS:
            colors, n = found[0], instance.n
            return [colors[at : at + n] for at in range(0, len(colors), n)] if n and not len(colors) % n else found
        return found

    def worth(self, instance: Any, claim: Claim) -> Any:
        """Return the objective of the best valid solution of a claim, or None."""
        assert self.problem.objective
        valid = (solution for solution in claim.solutions if not self.complaint(instance, solution))
        values = (self.problem.objective(instance, tuple(solution)) for solution in valid)
        return (min if self.problem.minimize else max)(values, default=None)

    def optimum(self, instance: Any) -> Any:
        """Return the best objective, or None if the instance is too large for brute force."""
        if (key := repr(instance)) not in self._optima:
            solutions = self.problem.brute_force and self.problem.brute_force(instance)
            self._optima[key] = self.worth(instance, Claim(solutions=list(map(list, solutions or ()))))
        return self._optima[key]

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
            is_count = self.conventions.counts_vary and type(value) is int and value > 0
            return bool(value) if value in (0, 1, None) or is_count else False if value == -1 else None
        if says_none(value) and value not in ([], {}, ""):
            return False
        if type(value) is float and abs(value - round(value)) < 1e-6:  # the rounding error of a sum, and no fault
            return round(value)
        return value if type(value) in (int, float) else None

    def _add_solutions(self, claim: Claim, instance: Any, output: Output, parts: Parts) -> None:
        grid = self.conventions.grid(instance)
        found = self.candidates(instance, output, parts.solution)
        decoded = [self._decode(instance, data, parts.form, claim.answer) for data in found]
        claim.solutions = [solution for solution in decoded if isinstance(solution, list)]
        if RETURNED.fullmatch(parts.solution):
            if self.task == "find" and not claim.solutions and [numbers(data, 1) for data in found] == [[0]]:
                return  # a path that was taken back to its start
            # A list of numbers can only be a bad solution. Anything else may be in a form that we do not know.
            odd = [data for data, solution in zip(found, decoded) if solution is None and not says_none(data)]
            claim.malformed = next(filter(None, map(numbers, odd)), None)
            claim.is_readable = not odd or claim.malformed is not None
            return
        # The answer may have a line of its own below the solution, and look like one item.
        may_be_answer = self.task == "optimize" and found[-1:] == [[claim.answer]] and len(claim.solutions) > 1
        if may_be_answer and decoded[-1] and self.worth(instance, Claim(None, claim.solutions[-1:])) != claim.answer:
            claim.solutions.pop()
        different = list(map(list, dict.fromkeys(map(tuple, claim.solutions))))
        claim.shown = len(different)
        is_repeated = claim.shown > 1 and different * (len(claim.solutions) // claim.shown) == claim.solutions
        # What is printed before the last solution may be steps towards it. A lone number may be a heading.
        if self.task != "count" or all(len(solution) == 1 for solution in claim.solutions):
            del claim.solutions[:-1]
        elif claim.answer or is_repeated:
            claim.solutions = different  # it may show an example again, or the whole list by a second method
        # After saying that there is none, code may show how far it got.
        if self.task == "find" and output.printed.closes_with_none:
            claim.solutions = [solution for solution in claim.solutions if not self.complaint(instance, solution)]
            return
        if any(solution is not None for solution in decoded):
            return
        claim.malformed = self._misprinted(instance, output, parts)
        if claim.answer is None and claim.malformed is None:
            # Closing digits, a board or many numbers may be a solution that we cannot read, so they do not mean no.
            last_line = output.printed.last_line
            has_numbers = len(numbers_in(output.text)) > MAX_STRAY_NUMBERS and not SAYS_NONE.search(output.text)
            has_more = sum(map(str.isdigit, last_line)) >= 3 or (grid and output.printed.has_table) or has_numbers
            claim.is_readable = bool(SAYS_NONE.search(last_line) or not (has_more or self.task == "optimize"))

    def _misprinted(self, instance: Any, output: Output, parts: Parts) -> list[int] | None:
        """Return the list under a solution's label, if it can only be meant as a whole solution and is none."""
        way, _, label = parts.solution.partition(" after: ")
        says_no = output.printed.ends_in_none if self.task == "optimize" else SAYS_NONE.search(output.text)
        may_be_renumbered = parts.form == ANY_FORM and self.conventions.item_fields
        if not label or way == "number" or may_be_renumbered or says_no:
            return None
        rows = output.select(parts.solution)
        lists = output.select(f"list after: {label}") if way == "rows" else rows
        # Lists of several lengths are steps of the search, and a lone number may be a start, a count or a heading.
        if len({*map(len, lists)}) != 1 or says_none(data := lists[-1]):
            return None
        if len(data) < 2 and (self.conventions.item_fields or f"[{data[0]}]" not in output.text or self.task == "find"):
            return None
        # A long solution may be shown in part, or wrapped over lines, and another number may follow it.
        joined = (
            self._decode(instance, row, parts.form, None) for row in (data, data[:-1], data[: -len(rows[-1])]) if row
        )
        return None if ELLIPSIS.search(output.text) or any(joined) else numbers(data)

    def _decode(self, instance: Any, data: Any, form: str, answer: object) -> Decoded:
        if form != ANY_FORM:
            return self.conventions.forms[form](instance, data)

        def merit(solution: list[int]) -> tuple[bool, bool]:
            is_valid, worth = not self.complaint(instance, solution), self.problem.objective
            return bool(is_valid and worth and worth(instance, tuple(solution)) == answer), is_valid

        decoded = (decode(instance, data) for decode in self.conventions.forms.values())
        return max((solution for solution in decoded if isinstance(solution, list)), key=merit, default=None)


def says_none(value: Any) -> bool:
    """Whether a value is one of the usual ways of saying that there is no solution."""
    if isinstance(value, str):
        return not value or bool(SAYS_NONE.search(value))
    if isinstance(value, list | dict):
        return all(map(says_none, value.values() if isinstance(value, dict) else value))
    return value is None or value is False or value == -1 or (type(value) is float and not math.isfinite(value))
