"""Scores each part of some outputs alone, as the answer and as a solution in each form.

A part earns trust by being right on the probes too often for chance, or by standing where only a result can be meant.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from backbench.core.records import Answer, Case

from .forms import numbers
from .output import MEASUREMENTS, PROMPT, RETURNED, Output, numbers_in
from .reading import Claim, Parts, Reader

SOLUTION_LABEL = re.compile(
    r"(?!.*(initial|starting|random|current)).*"
    r"((selected|chosen|taken|picked|included)( items| objects)?|path|tour|route|cycle|circuit|schedule"
    r"|starts?(_?times)?|assignments?|colou?ring|solution( vector)?)( (is|are|was|found|exists|taken))*\W*",
    re.IGNORECASE,
)
GATHERING_LABEL = re.compile("item|object|weight|value|colou?r|city")
BROKEN_CYCLE = "vertices from 0"  # the form under which a list that is no cycle is reported
MIN_DIFFERENT_ANSWERS = 3
LONG_SOLUTION = 25  # One valid solution with so many entries, such as a knight's tour, is no chance.
# How often a part must be right. Chance does better at picking a few items, or yes or no, than at a number.
MIN_SHARE, MIN_SHARE_OF_SOLUTIONS, MIN_SHARE_OF_CHOICES, MIN_SHARE_OF_YES_AND_NO = 0.25, 0.5, 0.75, 0.8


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
    parts: Parts = field(default_factory=Parts)
    said: list[object] = field(default_factory=list)
    """For each probe, the answer that these parts give, or None if they give none or an invalid solution."""
    shown: list[int] = field(default_factory=list)
    """For each probe, how many solutions they show, valid or not."""
    matched: list[Answer] = field(default_factory=list)
    """The answers that are right."""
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
        """The right answers that a silent program would not give too."""
        return [answer for answer in self.matched if answer not in (0, "no")]

    @property
    def is_always_right(self) -> bool:
        return 0 < len(self.matched) == len(self.said)

    def agreement(self, other: "Score") -> float:
        return sum(ours == theirs is not None for ours, theirs in zip(self.said, other.said)) / len(self.said)


class Scorer:
    """Scores the parts of one guess's outputs. `outputs` holds the probes on which the code ended normally."""

    def __init__(self, reader: Reader, stated_part: str, may_sort: bool) -> None:
        """With `may_sort`, the code may number the items in an order of its own."""
        self.reader, self.stated_part = reader, stated_part
        self.outputs: list[tuple[Probe, Output]] = []
        self.scores: dict[Parts, Score] = {}
        self._may_renumber = may_sort and bool(reader.conventions.item_fields)

    def add(self, probe: Probe, output: Output) -> None:
        self.outputs.append((probe, output))
        for parts in self._parts_of(probe, output):
            self.scores.setdefault(parts, Score(parts))
        for score in self.scores.values():
            for unmarked in self.outputs[len(score.said) :]:
                self._mark(score, *unmarked)
            score.trust = self._trust(score)

    def stands_alone(self, score: Score) -> bool:
        """Whether a part mostly shows just one thing in the shape of a solution, unlike the steps of a search."""
        is_usual = sum(score.shown) >= MIN_SHARE_OF_CHOICES * self._solvable
        series = self.scores.values() if score.parts.solution == "last lines" else [score]  # they may end a series
        return is_usual and not score.is_echo and all(shown <= 1 for other in series for shown in other.shown)

    def may_be_partial(self, score: Score) -> bool:
        """Whether a solution is sometimes wrong, and stands where we may have read only some of what is meant.

        Of the lines that list items, the first may run on from a heading. One entry of a list may be marked as bad.
        """
        part, returned = score.parts.solution, (output.returned for _, output in self.outputs)
        is_gathered = part.startswith("lines with") and self.reader.conventions.item_fields
        lengths = {len(value) for value in returned if isinstance(value, list) and value}
        is_entry = re.match(r"(each )?result\[\d", part) and len(lengths) > 1
        return bool(is_gathered or is_entry) and not (score.is_always_right or part == self.stated_part)

    def is_meant_as_solution(self, score: Score) -> bool:
        """Whether a part can only be meant as the solution, even if it is seldom a right one."""
        part = score.parts.solution
        if self.reader.task == "find":
            return bool(RETURNED.fullmatch(part) or SOLUTION_LABEL.fullmatch(part)) or part in (
                "boards",
                self.stated_part,
            )
        if self.stated_part or self._may_renumber or not self.stands_alone(score):
            return part == self.stated_part
        if RETURNED.fullmatch(part):
            return bool(re.fullmatch(r"result(\[[01]\])?", part) or SOLUTION_LABEL.fullmatch(part))
        # Numbers that are gathered from many places may be misread, unless their label says what they are.
        is_clear = not part.startswith(("first numbers", "later numbers")) or GATHERING_LABEL.search(part)
        if part in ("letters", "intervals", "timetable") or (
            is_clear and len({*score.telling}) >= MIN_DIFFERENT_ANSWERS
        ):
            return True
        lists = [numbers(found[-1]) or [] for _, output in self.outputs if (found := output.select(part))]
        if score.parts.form.startswith("vertices from") and all(len(row) > 2 and row[0] == row[-1] for row in lists):
            return True  # it returns to its start
        if not (part.startswith("list after: ") and SOLUTION_LABEL.fullmatch(part)):
            return False
        # Any small numbers could be items, and one number may be how many were chosen.
        is_one_row = all(len(output.select(part.replace("list", "rows", 1))) <= 1 for _, output in self.outputs)
        return (
            not self.reader.conventions.item_fields or bool(score.telling) or (is_one_row and max(map(len, lists)) > 1)
        )

    def is_whole_result(self, score: Score) -> bool:
        """Whether a part is what was returned, or the only number in that."""
        part, returned = score.parts.answer, (output.returned for _, output in self.outputs)
        records = [[*value.values()] if isinstance(value, dict) else value for value in returned]
        is_alone = all(
            sum(isinstance(entry, int | float) for entry in record) <= 1 < len(record)
            for record in records
            if record and isinstance(record, list)
        )
        return part == "result" or bool(re.fullmatch(r"result\[[^\]]+\]", part) and is_alone)

    def is_labelled(self, part: str) -> bool:
        """Whether the words beside a part, or the user, say that it is the answer."""
        label = rf"(number \w+: |result\[')(?!.*({MEASUREMENTS.pattern})).*({self.reader.conventions.answer_words}).*"
        if part == "only number":
            return not any(MEASUREMENTS.search(output.text) for _, output in self.outputs)
        if re.fullmatch(label, part, re.IGNORECASE) and part != self.stated_part:
            words = part.partition(" after: ")[2]
            return all(
                len(output.select(part)) <= 1 and (not words or output.printed.stands_out(words))
                for _, output in self.outputs
            )
        return bool(part) and part == self.stated_part

    @property
    def _solvable(self) -> int:
        return sum(probe.has_solution for probe, _ in self.outputs)

    def _parts_of(self, probe: Probe, output: Output) -> Iterable[Parts]:
        instance, conventions = probe.case.instance, self.reader.conventions
        for part in [self.stated_part, *output.parts()] if self.stated_part else output.parts():
            if self.stated_part in ("", part) and not part.startswith("each "):
                yield Parts(answer=part)
            found = self.reader.candidates(instance, output, part)
            forms = [
                form
                for form, decode in conventions.forms.items()
                # The jobs at the start of a timetable's lines would leave its times unchecked.
                if not (form == "jobs in order" and part.startswith("first numbers"))
                and any(isinstance(decode(instance, data), list) for data in found)
            ]
            if not forms and self._is_broken_cycle(probe, part, found):
                forms = [BROKEN_CYCLE]
            yield from (Parts(solution=part, form=form) for form in forms)

    def _is_broken_cycle(self, probe: Probe, part: str, found: list[Any]) -> bool:
        """Whether a part is labelled as a cycle and holds only vertices, but too few or too many of them."""
        is_list = len(found) == 1 and part.startswith(("result", "list after: "))
        is_labelled = part == self.stated_part or SOLUTION_LABEL.fullmatch(part)
        if not (is_list and is_labelled and BROKEN_CYCLE in self.reader.conventions.forms):
            return False
        vertices, n = numbers(found[0]) or [], probe.case.instance.n
        return 0 < len(vertices) <= n + 2 and all(0 <= vertex <= n for vertex in vertices)

    def _mark(self, score: Score, probe: Probe, output: Output) -> None:
        instance = probe.case.instance
        claim = self.reader.claim(instance, output, score.parts)
        valid = {tuple(solution) for solution in claim.solutions if not self.reader.complaint(instance, solution)}
        score.is_echo = score.is_echo and self._is_echo(instance, score.parts, claim)
        score.most_valid = max(score.most_valid, len(valid))
        score.longest_valid = max([score.longest_valid, *map(len, valid)])
        score.shown.append(
            claim.shown or len(claim.solutions) or int(bool(claim.malformed) and score.parts.form == BROKEN_CYCLE)
        )
        # A function that returns None has not said no: it may have left its result elsewhere.
        says_false = self.reader.task == "find" and score.parts.answer and 0 in output.select(score.parts.answer)
        is_whole = not isinstance(claim.answer, float)
        has_answer = claim.answer is not None and is_whole and (claim.answer is not False or says_false)
        if claim.solutions if score.parts.solution else has_answer:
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

    def _is_echo(self, instance: Any, parts: Parts, claim: Claim) -> bool:
        """Whether what is printed may only repeat the instance, as "Solutions for 6 queens" or a matrix's row does."""
        problem, conventions, size = self.reader.problem, self.reader.conventions, self.reader.problem.size_of(instance)
        if (part := parts.solution or parts.answer) == self.stated_part or RETURNED.fullmatch(part) or claim.malformed:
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

    def _trust(self, score: Score) -> Trust:
        if self.reader.task == "count" and score.parts.solution:  # one solution at a time is the task find
            return Trust.CONFIRMED if score.most_valid > 1 else Trust.NONE
        if self._is_beyond_chance(score):
            return Trust.CONFIRMED
        # The instance must be seen to reach the code. One claim is enough only if its silence on the others is right.
        is_perfect = score.is_always_right and len(self.outputs) > self._solvable
        if len({*score.given}) < (1 if is_perfect else 2) or len(score.given) < self._solvable / 2:
            return Trust.NONE
        if score.parts.solution:
            # One valid solution, as on a board of one square, may be chance if there are other numbers.
            is_all = all(len(numbers_in(output.text)) <= probe.solution_length + 1 for probe, output in self.outputs)
            is_meant = len(score.telling) >= (1 if is_all else 2) or self.is_meant_as_solution(score)
            return Trust.SOLUTION_IN_SHAPE if is_meant else Trust.NONE
        if self.reader.task == "count" and self.reader.conventions.counts_vary and not self.stated_part:
            return Trust.NONE
        is_in_place = self.is_whole_result(score) or (self.is_labelled(score.parts.answer) and not score.is_echo)
        return Trust.ANSWER_IN_PLACE if is_in_place else Trust.NONE

    def _is_beyond_chance(self, score: Score) -> bool:
        probes, solvable = [probe for probe, _ in self.outputs], self._solvable
        if self.reader.task != "find":
            if score.parts.solution:
                share = MIN_SHARE_OF_CHOICES if self.reader.conventions.item_fields else MIN_SHARE_OF_SOLUTIONS
            else:
                commonest = max(Counter(probe.right_answer for probe in probes).values())
                share = min(max(MIN_SHARE, 2.5 * commonest / len(probes)), MIN_SHARE_OF_YES_AND_NO)
            return len({*score.telling}) >= MIN_DIFFERENT_ANSWERS and len(score.telling) >= share * solvable
        if score.parts.answer:
            is_often = len(score.matched) >= MIN_SHARE_OF_YES_AND_NO * len(probes)
            return is_often and {*score.matched} == {"yes", "no"} and self._is_yes_or_no(score)
        # What has the shape of a solution just where there is one is meant as one, even if it is never valid.
        is_in_step = list(map(bool, score.shown)) == [probe.has_solution for probe in probes] and not score.is_echo
        if is_in_step and min(solvable, len(probes) - solvable) >= MIN_DIFFERENT_ANSWERS:
            return True
        enough = 1 if score.longest_valid >= LONG_SOLUTION else MIN_DIFFERENT_ANSWERS
        return len(score.telling) >= max(enough, MIN_SHARE * solvable)

    def _is_yes_or_no(self, score: Score) -> bool:
        """Whether a part is meant as a yes or a no. Among many numbers, one would often agree by chance."""
        part, outputs = score.parts.answer, [output for _, output in self.outputs]
        if RETURNED.fullmatch(part):
            return self.is_whole_result(score) or all(type(output.select(part)[0]) is bool for output in outputs)
        last_lines = (PROMPT.sub("", output.printed.text.rstrip().rpartition("\n")[2]) for output in outputs)
        has_two_endings = len({re.sub(r"\d+", "", line) for line in last_lines}) <= 2
        return part == self.stated_part or (part in ("last words", "only number") and has_two_endings)
