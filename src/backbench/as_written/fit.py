"""Finds the reading of some outputs that best agrees with the right answers, and says how far it can be trusted."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from backbench.as_written.output import RETURNED, Output
from backbench.as_written.reading import ANY_FORM, Claim, Reader, Reading
from backbench.core.records import Answer, Case

# Parts that could hardly hold anything but the answer, or a solution.
OBVIOUS_ANSWER = re.compile(
    r"result(\[0\])?|only number|(number \w+: |result\[').*(solutions|total|count|profit|value|optim).*"
)
OBVIOUS_SOLUTION = re.compile(r"result\[[01]\]|(result\['|list after: ).*(select|chosen|taken|picked|includ).*")
MIN_DIFFERENT_ANSWERS = 3
# How often a reading must be right. Chance does better at picking a few items, or yes or no, than at a number.
MIN_SHARE, MIN_SHARE_OF_CHOICES, MIN_SHARE_OF_YES_AND_NO = 0.25, 0.75, 0.8


class Probe(NamedTuple):
    case: Case
    right_answer: Answer


class Trust(IntEnum):
    NONE = 0
    ANSWER_IN_PLACE = 1
    """Something stands where the answer must be, but it is seldom right."""
    SOLUTION_IN_SHAPE = 2
    """It gives what can only be meant as solutions, but they are seldom right."""
    CONFIRMED = 3
    """It is right too often for chance."""


@dataclass
class Score:
    reading: Reading
    said: list[object] = field(default_factory=list)
    """For each probe, the answer that this reading gives, or None if it gives none or an invalid solution."""
    matched: list[Answer] = field(default_factory=list)
    """Those that are right."""
    given: int = 0
    """On how many probes it gave a number, or a solution of the right shape."""
    most_valid: int = 0
    """The most valid solutions that it gave at once."""


class Fit(NamedTuple):
    trust: Trust
    right: int
    reading: Reading
    is_telling: bool = False
    """Whether it ever gave a valid solution, or a right answer other than no."""


class Fitter:
    """Scores the readings of one guess's outputs. `outputs` holds the probes on which the code ended normally."""

    def __init__(self, reader: Reader, only_part: str, may_sort: bool) -> None:
        """With `may_sort`, the code may number the items in an order of its own."""
        self.reader, self.only_part, self.may_sort = reader, only_part, may_sort
        self.outputs: list[tuple[Probe, Output]] = []
        self._scores: dict[Reading, Score] = {}

    def add(self, probe: Probe, output: Output) -> None:
        self.outputs.append((probe, output))
        for score in self._scores.values():
            self._mark(score, probe, output)
        for reading in self._readings(probe, output):
            if reading not in self._scores:
                self._scores[reading] = Score(reading)
                for earlier in self.outputs:
                    self._mark(self._scores[reading], *earlier)

    def best(self) -> Fit:
        answers = self._best(each for each in self._scores.values() if each.reading.answer)
        solutions = self._best(each for each in self._scores.values() if each.reading.solution)
        if self.reader.task == "find" and solutions.trust and not RETURNED.fullmatch(answers.reading.answer):
            return solutions  # which prove more than words do
        if answers.trust < max(solutions.trust, Trust.ANSWER_IN_PLACE):
            return max(solutions, answers, key=lambda each: each[:2])
        if self.reader.task == "optimize":
            beside = self._solution_beside(self._scores[answers.reading])
        else:
            beside = solutions.reading if solutions.trust else Reading()
        return answers._replace(reading=beside._replace(answer=answers.reading.answer))

    def _solution_beside(self, answer: Score) -> Reading:
        """Find the solution that goes with an answer: one that is worth what the code says, right or wrong."""

        def agreement(score: Score) -> float:
            return sum(ours == theirs is not None for ours, theirs in zip(score.said, answer.said)) / len(answer.said)

        scores = [each for each in self._scores.values() if each.reading.solution]
        if scores and agreement(best := max(scores, key=agreement)) >= MIN_SHARE_OF_CHOICES:
            return best.reading
        # A list that is seldom worth that much is a fault, unless it may be in a form that we do not know.
        for score in () if self.may_sort else scores:
            part = score.reading.solution
            if OBVIOUS_SOLUTION.fullmatch(part) and score.given >= MIN_SHARE_OF_CHOICES * len(self.outputs):
                lengths = (len(data) for _, output in self.outputs for data in output.select(part))
                if RETURNED.fullmatch(part) or max(lengths) > 1:  # one printed number may be how many were chosen
                    return Reading(solution=part, form=ANY_FORM)
        return Reading()

    def _best(self, scores: Iterable[Score]) -> Fit:
        fits = (
            Fit(
                self._trust(each), len(each.matched), each.reading, bool({*each.matched} - {0, "no"} or each.most_valid)
            )
            for each in scores
        )
        return max(fits, key=lambda fit: fit[:2], default=Fit(Trust.NONE, 0, Reading()))

    def _readings(self, probe: Probe, output: Output) -> Iterable[Reading]:
        instance, conventions = probe.case.instance, self.reader.conventions
        grid = conventions.grid(instance) if conventions.grid else None
        for part in [self.only_part] if self.only_part else output.parts():
            if not part.startswith("each "):
                yield Reading(answer=part)
            found = output.select(part, grid)
            for form, decode in conventions.forms.items():
                if any(isinstance(decode(instance, data), list) for data in found):
                    yield Reading(solution=part, form=form)

    def _mark(self, score: Score, probe: Probe, output: Output) -> None:
        instance = probe.case.instance
        claim = self.reader.claim(instance, output, score.reading)
        valid = {tuple(each) for each in claim.solutions if not self.reader.complaint(instance, each)}
        score.most_valid = max(score.most_valid, len(valid))
        is_stated = claim.answer is not None and (claim.answer is not False or self._says_false(output, score.reading))
        score.given += bool(claim.solutions) or is_stated
        is_sound = claim.is_readable and claim.malformed is None and len(valid) == len(claim.solutions)
        score.said.append(self._answer(instance, claim) if is_sound else None)
        if score.said[-1] == probe.right_answer:
            score.matched.append(probe.right_answer)

    def _says_false(self, output: Output, reading: Reading) -> bool:
        """Whether a no was said outright. A function that returns None may have left its result elsewhere."""
        return self.reader.task == "find" and any(each is False for each in output.select(reading.answer))

    def _answer(self, instance: Any, claim: Claim) -> object:
        problem, task = self.reader.problem, self.reader.task
        if task == "find":
            return "yes" if claim.answer or claim.solutions else "no"
        if claim.answer is not None and claim.answer is not False:
            return claim.answer
        if task == "count":
            return len(claim.solutions)
        assert problem.objective
        values = [problem.objective(instance, tuple(each)) for each in claim.solutions]
        return (min if problem.minimize else max)(values, default="no")

    def _trust(self, score: Score) -> Trust:
        task, solvable = self.reader.task, sum(probe.right_answer not in (0, "no") for probe, _ in self.outputs)
        telling = [each for each in score.matched if each not in (0, "no")]
        if task == "count" and score.reading.solution:  # one solution at a time is the task find
            return Trust.CONFIRMED if score.most_valid > 1 else Trust.NONE
        if task == "find" and score.reading.answer:
            is_often = len(score.matched) >= MIN_SHARE_OF_YES_AND_NO * len(self.outputs)
            is_confirmed = is_often and {*score.matched} == {"yes", "no"}
        else:
            different = len(telling) if task == "find" else len({*telling})
            is_confirmed = different >= MIN_DIFFERENT_ANSWERS and len(telling) >= self._share(score) * solvable
        if is_confirmed:
            return Trust.CONFIRMED
        # Code that ignores its input fits one probe at most, so one is enough only if it fits all the others too.
        is_perfect = len(score.matched) == len(self.outputs)
        if score.given < max(1 if is_perfect else 2, solvable / 2):
            return Trust.NONE
        if score.reading.solution:
            return Trust.SOLUTION_IN_SHAPE if telling or task == "find" else Trust.NONE
        return Trust.ANSWER_IN_PLACE if self.only_part or OBVIOUS_ANSWER.fullmatch(score.reading.answer) else Trust.NONE

    def _share(self, score: Score) -> float:
        """Return the share of the probes on which a reading must be right, so that chance cannot explain it."""
        if score.reading.solution:
            return MIN_SHARE if self.reader.task == "find" else MIN_SHARE_OF_CHOICES
        commonest = max(Counter(probe.right_answer for probe, _ in self.outputs).values())
        return min(max(MIN_SHARE, 2.5 * commonest / len(self.outputs)), MIN_SHARE_OF_YES_AND_NO)


def differ(outputs: Sequence[tuple[Probe, Output]]) -> bool:
    """Whether a program's output depends on its input at all."""
    return len({output.text for _, output in outputs}) > 1
