"""Puts together the answer and the solution that score best. Whatever else looks like a result raises a doubt."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import dropwhile
from typing import NamedTuple

from .output import LETTERS, MEASUREMENTS, PROMPT, RETURNED, SAYS_NONE, Output, numbers_in
from .reading import ANY_FORM, Parts, says_none
from .scoring import MIN_DIFFERENT_ANSWERS, MIN_SHARE_OF_CHOICES, Probe, Score, Scorer, Trust

NEAR_A_SOLUTION = re.compile(
    r"select|chosen|taken|picked|includ|path|tour|route|cycle|circuit|sequence|schedule|start|assign|colou?ring"
    r"|solution|^\W*(vertex|node|step|move|job|machine) *\d|^\W*items *:",
    re.IGNORECASE,
)
SAYS_YES = re.compile(r"\D*\b(exists|found)\b\D*", re.IGNORECASE)
# Returned data with more numbers than this for each entry of a solution is a working table.
MAX_NUMBERS_FOR_EACH_ENTRY = 6


class Fit(NamedTuple):
    trust: Trust = Trust.NONE
    right: int = 0
    parts: Parts = Parts()
    is_telling: bool = False
    """Whether it ever gave a valid solution, or a right answer other than no."""


def best_fit(scorer: Scorer) -> Fit:
    answers = [score for score in scorer.scores.values() if score.parts.answer]
    solutions = [score for score in scorer.scores.values() if score.parts.solution and not score.is_echo]
    solutions = [score for score in solutions if not scorer.may_be_partial(score) or _has_own_answer(score, answers)]
    # A returned value outranks a printed one, even if the printed one is right more often.
    returned = [score for score in answers if score.telling and scorer.is_whole_result(score)]
    answer, solution = _best(returned or answers), _best(solutions)
    task, trust = scorer.reader.task, max(answer.trust, solution.trust)
    if task == "optimize" and answer.trust < Trust.CONFIRMED and (pair := _consistent(scorer, answers, solutions)):
        (answer, solution), trust = pair, Trust.CONFIRMED
    elif task == "find" and solution.trust and not _is_returned_beside(answer, solution):
        answer = Score()  # solutions prove more than words do
    elif answer.trust < solution.trust and not (answer.telling and (answer.trust or returned)):
        answer = _best(score for score in answers if score.trust and scorer.is_labelled(score.parts.answer))
    if task != "find" and solution.trust == Trust.CONFIRMED and _may_be_chance(scorer, answer, solution):
        answer = Score()
    if scorer.stated_part not in ("", solution.parts.solution):  # what the user has named is never dropped
        answer = scorer.scores[Parts(answer=scorer.stated_part)]
        trust = trust if any(said is not None for said in answer.said) else Trust.NONE
    if task == "optimize" and answer.parts.answer:
        beside = _solution_beside(scorer, answer, answers, solutions)
    else:
        beside = solution.parts if solution.trust else Parts()
    if task == "count" and not answer.parts.answer and _is_cut_off(scorer, solution):
        trust = Trust.NONE  # it only means to show a few
    right = len((answer if answer.parts.answer else solution).matched)
    is_telling = bool(answer.telling or solution.most_valid)
    return Fit(trust, right, beside._replace(answer=answer.parts.answer), is_telling)


def _best(scores: Iterable[Score]) -> Score:
    return max(scores, key=lambda score: (score.trust, len(score.matched)), default=Score())


def _has_own_answer(solution: Score, answers: list[Score]) -> bool:
    return any(answer.agreement(solution) == 1 for answer in answers)


def _consistent(scorer: Scorer, answers: list[Score], solutions: list[Score]) -> tuple[Score, Score] | None:
    """Find a number that is the worth of the code's own solutions. Then it saw the instance, good or not.

    That does not follow where items are chosen, as the code may not have seen how many fit.
    """
    for solution in () if scorer.reader.conventions.item_fields else solutions:
        for answer in answers if len({*solution.said} - {None, "no"}) >= MIN_DIFFERENT_ANSWERS else ():
            if answer.agreement(solution) >= MIN_SHARE_OF_CHOICES:
                return answer, solution
    return None


def _is_returned_beside(answer: Score, solution: Score) -> bool:
    """Whether a yes or no was returned beside the solution. The solution's own first entry may look like one."""
    part = answer.parts.answer
    return bool(RETURNED.fullmatch(part) and answer.telling) and not part.startswith(solution.parts.solution)


def _may_be_chance(scorer: Scorer, answer: Score, solution: Score) -> bool:
    """Whether a printed number without a telling label sometimes differs from what the solutions show."""
    is_meant = RETURNED.fullmatch(part := answer.parts.answer) or scorer.is_labelled(part) or answer.is_always_right
    return not is_meant and any(ours not in (None, theirs) for ours, theirs in zip(solution.said, answer.said))


def _is_cut_off(scorer: Scorer, listing: Score) -> bool:
    """Whether a list of solutions is complete up to some length, at which it stops."""
    most, counts = listing.most_valid, [int(probe.right_answer) for probe, _ in scorer.outputs]
    return sum(count > most for count in counts) > 1 and listing.said == [min(count, most) for count in counts]


def _solution_beside(scorer: Scorer, answer: Score, answers: list[Score], solutions: list[Score]) -> Parts:
    """Find the solution that goes with an answer: one that is worth what the code says, right or wrong."""
    if (closest := max(solutions, key=answer.agreement, default=None)) and answer.agreement(
        closest
    ) >= MIN_SHARE_OF_CHOICES:
        return closest.parts
    # A solution that is always worth another number comes from a second method.
    solutions = [score for score in solutions if not _has_own_answer(score, answers)]
    if (best := _best(solutions)).trust == Trust.CONFIRMED and (
        scorer.stands_alone(best) or not answer.is_always_right
    ):
        return best.parts
    meant = filter(scorer.is_meant_as_solution, solutions)
    return next((Parts(solution=score.parts.solution, form=ANY_FORM) for score in meant), Parts())


def constant_no(scorer: Scorer) -> Fit:
    """Return the reading of code that gives the same for every probe, if what it gives is that there is no solution."""
    _, output = scorer.outputs[0]
    if output.returned in (False, -1):
        return Fit(Trust.ANSWER_IN_PLACE, parts=Parts(answer="result"))
    says_no = scorer.reader.task == "find" and output.printed.ends_in_none
    return Fit(Trust.ANSWER_IN_PLACE, parts=Parts(answer="last words")) if says_no else Fit()


def doubt(scorer: Scorer, parts: Parts) -> str:
    """Say what else in the outputs looks like a result, and is not checked by `parts`."""
    solved = [(probe, output) for probe, output in scorer.outputs if probe.has_solution]
    if scorer.stated_part or not solved:
        return ""
    for score in () if RETURNED.fullmatch(parts.answer) else scorer.scores.values():
        if score.trust == Trust.ANSWER_IN_PLACE and RETURNED.fullmatch(part := score.parts.answer):
            advice = f"If it is the answer, pass --answer {part!r}; if not, name the part that is"
            return f"{part} is a number, but never the right answer. {advice}"
    if parts.solution:
        return _contradiction(scorer, parts)
    advice = f"To check the answer alone, pass --answer {parts.answer!r}"
    for score in filter(scorer.stands_alone, scorer.scores.values()):
        # Any small number could be an item.
        varies = len({repr(output.select(score.parts.solution)) for _, output in solved}) > 1
        if (varies and score.telling) or not scorer.reader.conventions.item_fields:
            part = repr(score.parts.solution)
            return f"{part} looks like a solution, but seldom fits. If it is one, pass --answer {part}. {advice}"
    for place, times in Counter(_unread_solution(scorer, *pair) for pair in solved).items():
        if place and 2 * times > len(solved):
            return f"{place} looks like a solution, but it could not be read. {advice}"
    return ""


def _contradiction(scorer: Scorer, parts: Parts) -> str:
    """Say if the code's last words go against the solutions that it shows."""
    endings = {probe.has_solution: output.printed.last_line for probe, output in scorer.outputs}
    words = endings.get(False, "")
    advice = f"To hold it to its words, pass --answer 'last words', or else --answer {parts.solution!r}"
    if not SAYS_NONE.search(words):
        is_yes = SAYS_YES.fullmatch(words) and scorer.reader.task == "find" and not parts.answer
        return f"it says {words!r} even where there is no solution. {advice}" if is_yes else ""
    is_always = words == endings[True] and not re.search("more|other|further", words)
    return f"it says {words!r} even after a solution. {advice}" if is_always else ""


def _unread_solution(scorer: Scorer, probe: Probe, output: Output) -> str:
    returned, conventions = output.returned, scorer.reader.conventions
    is_record = isinstance(returned, dict) or (isinstance(returned, list) and len({*map(type, returned)}) > 1)
    entries = (returned.items() if isinstance(returned, dict) else enumerate(returned)) if is_record else ()
    named = {
        f"result[{key!r}]": value for key, value in entries if type(key) is int or NEAR_A_SOLUTION.search(str(key))
    }
    for part, value in named.items() if is_record else [("result", returned)]:
        is_table = len(numbers_in(str(value))) > MAX_NUMBERS_FOR_EACH_ENTRY * probe.solution_length
        is_collection = isinstance(value, list | dict) and (is_record or not says_none(value))
        if (is_collection and not is_table) or (is_record and isinstance(value, str) and "->" in value):
            return part
    # Printed, it stands under a heading, among lines that give neither the answer nor a measurement.
    others = re.compile(f"{conventions.answer_words}|{MEASUREMENTS.pattern}", re.IGNORECASE)
    lines = PROMPT.sub("", output.printed.text).splitlines()
    lines = [line for line in lines if not (others.search(line) and len(numbers_in(line)) == 1)]
    rest = "\n".join(dropwhile(lambda line: not NEAR_A_SOLUTION.search(line), lines))
    has_board = conventions.grid(probe.case.instance) and output.printed.has_table
    has_list = len(numbers_in(rest)) > 1 or LETTERS.search(rest) or re.search(r"\[\d*\]", rest)
    return "what it prints" if has_board or has_list else ""
