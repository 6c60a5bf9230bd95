"""Finds the parts of some outputs that agree best with the right answers, and says how far they can be trusted.

Every part is scored alone, as the answer and as a solution in each form. The best answer and the best solution are
then put together, and whatever else looks like a result raises a doubt.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from backbench.core.records import Answer, Case

from .output import LETTERS, PROMPT, RETURNED, Output, numbers_in
from .reading import ANY_FORM, Claim, Parts, Reader, says_none

SOLUTION_WORDS = (
    "select|chosen|taken|picked|includ|path|tour|route|cycle|sequence|schedule|start|assign|colou?ring|solution"
)
MEASUREMENTS = r"\btime|second|\bms\b|elapsed|nodes|iteration|conflicts|branches"
MIN_DIFFERENT_ANSWERS = 3
LONG_SOLUTION = 25  # One valid solution with so many entries, such as a knight's tour, is no chance.
# How often a part must be right. Chance does better at picking a few items, or yes or no, than at a number.
MIN_SHARE, MIN_SHARE_OF_SOLUTIONS, MIN_SHARE_OF_CHOICES, MIN_SHARE_OF_YES_AND_NO = 0.25, 0.5, 0.75, 0.8
# Returned data with more numbers than this for each entry of a solution is a working table.
MAX_NUMBERS_FOR_EACH_ENTRY = 6


class Probe(NamedTuple):
    case: Case
    right_answer: Answer
    solution_length: int

    @property
    def has_solution(self) -> bool:
        return self.right_answer not in (0, "no")


class Trust(IntEnum):
    NONE = 0
    ANSWER_IN_PLACE = 1
    """Something stands where the answer must be, and changes with the instance, but is seldom right."""
    SOLUTION_IN_SHAPE = 2
    """It gives what can only be meant as solutions, but they are seldom right."""
    CONFIRMED = 3
    """It is right too often for chance."""


@dataclass
class Score:
    parts: Parts
    said: list[object] = field(default_factory=list)
    """For each probe, the answer that these parts give, or None if they give none or an invalid solution."""
    matched: list[Answer] = field(default_factory=list)
    """Those that are right."""
    given: list[str] = field(default_factory=list)
    """Each claim that had a number, a yes or a no, or a solution of the right shape."""
    most_valid: int = 0
    """The most valid solutions that it gave at once."""
    longest_valid: int = 0
    is_echo: bool = True
    """Whether all that it gave may only repeat the instance."""
    trust: Trust = Trust.NONE

    @property
    def telling(self) -> list[Answer]:
        return [answer for answer in self.matched if answer not in (0, "no")]


class Fit(NamedTuple):
    trust: Trust = Trust.NONE
    right: int = 0
    parts: Parts = Parts()
    is_telling: bool = False
    """Whether it ever gave a valid solution, or a right answer other than no."""


class Fitter:
    """Scores the parts of one guess's outputs. `outputs` holds the probes on which the code ended normally."""

    def __init__(self, reader: Reader, stated_part: str, may_sort: bool) -> None:
        """With `may_sort`, the code may number the items in an order of its own."""
        self.reader, self.stated_part = reader, stated_part
        self.outputs: list[tuple[Probe, Output]] = []
        self._may_renumber = may_sort and bool(reader.conventions.item_fields)
        self._scores: dict[Parts, Score] = {}

    def add(self, probe: Probe, output: Output) -> None:
        self.outputs.append((probe, output))
        for parts in self._parts_of(probe, output):
            self._scores.setdefault(parts, Score(parts))
        for score in self._scores.values():
            for unmarked in self.outputs[len(score.said) :]:
                self._mark(score, *unmarked)
            score.trust = self._trust(score)

    def best(self) -> Fit:
        answers = [score for score in self._scores.values() if score.parts.answer]
        solutions = [score for score in self._scores.values() if score.parts.solution and not score.is_echo]
        # A returned value outranks a printed one, even if the printed one is right more often.
        returned = [score for score in answers if self._is_whole_result(score) and score.telling]
        answer, solution = _best(returned or answers), _best(solutions)
        task, trust = self.reader.task, max(answer.trust, solution.trust)
        if task == "optimize" and answer.trust < Trust.CONFIRMED and (pair := self._consistent(answers, solutions)):
            (answer, solution), trust = pair, Trust.CONFIRMED
        elif task == "find" and solution.trust and not self._is_returned_verdict(answer, solution):
            answer = Score(Parts())  # solutions prove more than words do
        elif answer.trust < solution.trust and not (answer.telling and (answer.trust or returned)):
            answer = _best(score for score in answers if score.trust and self._is_labelled(score.parts.answer))
        if task != "find" and solution.trust == Trust.CONFIRMED and self._may_be_chance(answer, solution):
            answer = Score(Parts())
        if task == "optimize" and answer.parts.answer:
            beside = self._solution_beside(answer, solution, solutions)
        else:
            beside = solution.parts if solution.trust else Parts()
        right = len((answer if answer.parts.answer else solution).matched)
        is_telling = bool(answer.telling or solution.most_valid)
        return Fit(trust, right, beside._replace(answer=answer.parts.answer), is_telling)

    def doubt(self, parts: Parts) -> str:
        """Say what else in the outputs looks like a result, and is not checked by `parts`."""
        solved = [(probe, output) for probe, output in self.outputs if probe.has_solution]
        if self.stated_part or not solved:
            return ""
        for score in () if RETURNED.fullmatch(parts.answer) else self._scores.values():
            if score.trust == Trust.ANSWER_IN_PLACE and RETURNED.fullmatch(part := score.parts.answer):
                advice = f"If it is the answer, pass --answer {part!r}; if not, name the part that is"
                return f"{part} is a number, but never the right answer. {advice}"
        if parts.solution:
            return ""
        advice = f"To check the answer alone, pass --answer {parts.answer!r}"
        for place, times in Counter(self._unread_solution(*pair) for pair in solved).items():
            if place and 2 * times > len(solved):
                return f"{place} looks like a solution, but it could not be read. {advice}"
        for score in self._scores.values():
            if score.parts.solution and not score.is_echo and len({*score.telling}) >= MIN_DIFFERENT_ANSWERS:
                return f"what it gives in {score.parts.solution!r} is a best solution only now and then. {advice}"
        return ""

    def part_that_says_no(self) -> str:
        """Return the part in which the first output says that there is no solution, if it does."""
        _, output = self.outputs[0]
        if output.returned is False or output.returned == -1:
            return "result"
        return "last words" if self.reader.task == "find" and output.printed.ends_in_none else ""

    def _unread_solution(self, probe: Probe, output: Output) -> str:
        returned = output.returned
        is_record = isinstance(returned, dict) or (isinstance(returned, list) and len({*map(type, returned)}) > 1)
        entries = (returned.items() if isinstance(returned, dict) else enumerate(returned)) if is_record else ()
        named = {f"result[{key!r}]": value for key, value in entries if type(key) is int or _names_solution(str(key))}
        for part, value in named.items() if is_record else [("result", returned)]:
            is_table = len(numbers_in(str(value))) > MAX_NUMBERS_FOR_EACH_ENTRY * probe.solution_length
            is_collection = isinstance(value, list | dict) and not says_none(value)
            if (is_collection and not is_table) or (part != "result" and isinstance(value, str) and "->" in value):
                return part
        # Printed, it stands under a heading, among lines that give neither the answer nor a measurement.
        others = re.compile(f"{self.reader.conventions.answer_words}|{MEASUREMENTS}", re.IGNORECASE)
        lines = PROMPT.sub("", output.printed.text).splitlines()
        lines = [line for line in lines if not (others.search(line) and len(numbers_in(line)) == 1)]
        rest = "\n".join(lines[next((row for row, line in enumerate(lines) if _names_solution(line)), len(lines)) :])
        has_board = self.reader.conventions.grid(probe.case.instance) and output.printed.has_table
        return "what it prints" if has_board or len(numbers_in(rest)) > 1 or LETTERS.search(rest) else ""

    def _consistent(self, answers: list[Score], solutions: list[Score]) -> tuple[Score, Score] | None:
        """Find a number that is the worth of the code's own solutions. Then it saw the instance, good or not.

        That does not follow where items are chosen, as the code may not have seen how many fit.
        """
        for solution in () if self.reader.conventions.item_fields else solutions:
            for answer in answers if len({*solution.said} - {None, "no"}) >= MIN_DIFFERENT_ANSWERS else ():
                if self._agreement(answer, solution) >= MIN_SHARE_OF_CHOICES:
                    return answer, solution
        return None

    def _is_returned_verdict(self, answer: Score, solution: Score) -> bool:
        """Whether a yes or no was returned beside the solution. The solution's own first entry may look like one."""
        part = answer.parts.answer
        return bool(RETURNED.fullmatch(part) and answer.telling) and not part.startswith(solution.parts.solution)

    def _may_be_chance(self, answer: Score, solution: Score) -> bool:
        """Whether a printed number without a telling label sometimes differs from what the solutions show."""
        is_meant = RETURNED.fullmatch(answer.parts.answer) or self._is_labelled(answer.parts.answer)
        return not is_meant and any(ours not in (None, theirs) for ours, theirs in zip(solution.said, answer.said))

    def _agreement(self, answer: Score, solution: Score) -> float:
        return sum(ours == theirs is not None for ours, theirs in zip(solution.said, answer.said)) / len(answer.said)

    def _solution_beside(self, answer: Score, most_often_right: Score, solutions: list[Score]) -> Parts:
        """Find the solution that goes with an answer: one that is worth what the code says, right or wrong."""
        best = max(solutions, key=lambda score: self._agreement(answer, score), default=None)
        if best and self._agreement(answer, best) >= MIN_SHARE_OF_CHOICES:
            return best.parts
        if most_often_right.trust == Trust.CONFIRMED:
            return most_often_right.parts
        # A list that is seldom worth that much is a fault, if it can only be meant as the solution.
        for score in solutions:
            if self._is_meant_as_solution(score) and len(score.given) >= MIN_SHARE_OF_CHOICES * len(self.outputs):
                return Parts(solution=score.parts.solution, form=ANY_FORM)
        return Parts()

    def _is_meant_as_solution(self, score: Score) -> bool:
        part = score.parts.solution
        if self._may_renumber or (self.stated_part and part != self.stated_part):
            return False
        if RETURNED.fullmatch(part):
            return bool(re.fullmatch(r"result(\[[01]\])?", part)) or _names_solution(part)
        # One printed number may be how many were chosen.
        lengths = (len(data) for _, output in self.outputs for data in output.select(part))
        return part == "letters" or (part.startswith("list after: ") and _names_solution(part) and max(lengths) > 1)

    def _is_whole_result(self, score: Score) -> bool:
        """Whether a part is what was returned, or the only number in that."""
        part, returned = score.parts.answer, (output.returned for _, output in self.outputs)
        records = [
            [*value.values()] if isinstance(value, dict) else value
            for value in returned
            if isinstance(value, list | dict)
        ]
        is_alone = all(
            sum(isinstance(entry, int | float) for entry in record) <= 1 < len(record) for record in records if record
        )
        return part == "result" or bool(re.fullmatch(r"result\[[^\]]+\]", part) and is_alone)

    def _is_labelled(self, part: str) -> bool:
        """Whether the words beside a part, or the user, say that it is the answer."""
        label = rf"(number \w+: |result\[')(?!.*({MEASUREMENTS})).*({self.reader.conventions.answer_words}).*"
        if part == "only number":
            return not any(re.search(MEASUREMENTS, output.text, re.IGNORECASE) for _, output in self.outputs)
        if re.fullmatch(label, part, re.IGNORECASE) and part != self.stated_part:
            words = part.partition(" after: ")[2]
            return all(
                len(output.select(part)) <= 1 and (not words or output.printed.stands_out(words))
                for _, output in self.outputs
            )
        return bool(part) and part == self.stated_part

    def _is_echo(self, instance: Any, parts: Parts, claim: Claim) -> bool:
        """Whether what is printed may only repeat the instance, as "Solutions for 6 queens" or a matrix's row does."""
        problem, conventions, size = self.reader.problem, self.reader.conventions, self.reader.problem.size_of(instance)
        if (part := parts.solution or parts.answer) == self.stated_part or RETURNED.fullmatch(part):
            return False
        if parts.answer:
            return claim.answer in (None, 0, size, *numbers_in(repr(instance)))
        values = conventions.values(problem, instance, [*problem.field_names, *conventions.views]).values()
        rows = [row for value in values if isinstance(value, list) for row in (value, *value)]
        # Where 1, 2, 3 and so on is always a solution, as in colouring, it may only number the vertices.
        if not any(self.reader.complaint(instance, solution) for solution in claim.solutions):
            rows += [list(range(first, first + (size or 0))) for first in (0, 1)]
        echoes = [conventions.forms[parts.form](instance, row) for row in rows]
        return all(solution in echoes for solution in claim.solutions)

    def _parts_of(self, probe: Probe, output: Output) -> Iterable[Parts]:
        instance, conventions = probe.case.instance, self.reader.conventions
        for part in [self.stated_part, *output.parts()] if self.stated_part else output.parts():
            if self.stated_part in ("", part) and not part.startswith("each "):
                yield Parts(answer=part)
            found = output.select(part, conventions.grid(instance))
            for form, decode in conventions.forms.items():
                if any(isinstance(decode(instance, data), list) for data in found):
                    yield Parts(solution=part, form=form)

    def _mark(self, score: Score, probe: Probe, output: Output) -> None:
        instance = probe.case.instance
        claim = self.reader.claim(instance, output, score.parts)
        valid = {tuple(solution) for solution in claim.solutions if not self.reader.complaint(instance, solution)}
        score.is_echo = score.is_echo and self._is_echo(instance, score.parts, claim)
        score.most_valid = max(score.most_valid, len(valid))
        score.longest_valid = max([score.longest_valid, *map(len, valid)])
        # A function that returns None has not said no: it may have left its result elsewhere.
        says_false = self.reader.task == "find" and score.parts.answer and 0 in output.select(score.parts.answer)
        is_whole = not isinstance(claim.answer, float)
        if claim.solutions or (claim.answer is not None and is_whole and (claim.answer is not False or says_false)):
            score.given.append(repr((claim.answer, claim.solutions)))
        is_sound = claim.is_readable and claim.malformed is None and len(valid) == len({*map(tuple, claim.solutions)})
        score.said.append(self._answer(instance, claim) if is_sound else None)
        if score.said[-1] == probe.right_answer:
            score.matched.append(probe.right_answer)

    def _answer(self, instance: Any, claim: Claim) -> object:
        if self.reader.task == "find":
            return "yes" if claim.answer or claim.solutions else "no"
        if claim.answer is not None and claim.answer is not False:
            return claim.answer
        if self.reader.task == "count":
            return len(claim.solutions)
        return "no" if (worth := self.reader.worth(instance, claim)) is None else worth

    def _trust(self, score: Score) -> Trust:
        task, solvable = self.reader.task, sum(probe.has_solution for probe, _ in self.outputs)
        part = score.parts.solution or score.parts.answer
        if task == "count" and score.parts.solution:  # one solution at a time is the task find
            return Trust.CONFIRMED if score.most_valid > 1 else Trust.NONE
        if task == "find" and score.parts.answer:
            is_often = len(score.matched) >= MIN_SHARE_OF_YES_AND_NO * len(self.outputs)
            is_confirmed = is_often and {*score.matched} == {"yes", "no"} and self._is_yes_or_no(score)
        else:
            different = len(score.telling) if task == "find" else len({*score.telling})
            is_long = task == "find" and score.longest_valid >= LONG_SOLUTION
            is_often = len(score.telling) >= self._share(score) * solvable
            is_confirmed = is_often and different >= (1 if is_long else MIN_DIFFERENT_ANSWERS)
        if is_confirmed:
            return Trust.CONFIRMED
        # The instance must be seen to reach the code. One claim is enough only if its silence on the others is right.
        is_perfect = len(score.matched) == len(self.outputs) > solvable
        if len({*score.given}) < (1 if is_perfect else 2) or len(score.given) < solvable / 2:
            return Trust.NONE
        if score.parts.solution:
            if task == "find":
                is_meant = bool(RETURNED.fullmatch(part)) or part == "boards" or _names_solution(part)
            else:
                is_meant = self._is_meant_as_solution(score) and not self.stated_part
            return Trust.SOLUTION_IN_SHAPE if score.telling or is_meant else Trust.NONE
        is_in_place = self._is_whole_result(score) or (self._is_labelled(score.parts.answer) and not score.is_echo)
        return Trust.ANSWER_IN_PLACE if is_in_place else Trust.NONE

    def _is_yes_or_no(self, score: Score) -> bool:
        """Whether a part is meant as a yes or a no. Among many numbers, one would often agree by chance."""
        part, outputs = score.parts.answer, [output for _, output in self.outputs]
        if RETURNED.fullmatch(part):
            return self._is_whole_result(score) or all(type(output.select(part)[0]) is bool for output in outputs)
        endings = {
            re.sub(r"\d+", "", PROMPT.sub("", output.printed.text.rstrip().rpartition("\n")[2])) for output in outputs
        }
        return part == self.stated_part or len(endings) <= 2

    def _share(self, score: Score) -> float:
        """Return the share of the probes on which a part must be right, so that chance cannot explain it."""
        if score.parts.solution and self.reader.task == "find":
            return MIN_SHARE
        if score.parts.solution:
            return MIN_SHARE_OF_CHOICES if self.reader.conventions.item_fields else MIN_SHARE_OF_SOLUTIONS
        commonest = max(Counter(probe.right_answer for probe, _ in self.outputs).values())
        return min(max(MIN_SHARE, 2.5 * commonest / len(self.outputs)), MIN_SHARE_OF_YES_AND_NO)


def _best(scores: Iterable[Score]) -> Score:
    return max(scores, key=lambda score: (score.trust, len(score.matched)), default=Score(Parts()))


def _names_solution(text: str) -> bool:
    return bool(re.search(SOLUTION_WORDS, text, re.IGNORECASE))
