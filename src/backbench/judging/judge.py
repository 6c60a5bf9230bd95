"""Decides verdicts from evidence alone: no solver is trusted as the reference, and a majority proves nothing."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from backbench.core.errors import blaming
from backbench.core.records import Answer, Case, Ruling, Run, Verdict, word_refutation
from backbench.core.text import brief
from backbench.problems.definition import Problem

from .evidence import Evidence


def references(problem: Problem[Any], case: Case) -> list[Run]:
    """Return brute force (or trivial solutions) and known values as runs named for their source, most trusted first."""
    with blaming(f"brute force, known value or trivial solutions of {problem.name}"):
        solutions = problem.brute_force(case.instance) if problem.brute_force else None
        complete = solutions is not None
        run = Run("brute force", status="solved") if complete else Run("a simple rule")
        evidence = Evidence(problem, case.instance, case.task, run)
        if solutions is None:
            guesses = map(tuple, problem.trivial(case.instance)) if problem.trivial else ()
            solutions = {guess: None for guess in guesses if problem.check(case.instance, guess) is None}
        for solution in solutions:
            evidence.add(solution)
            if case.task == "find":
                break
        if complete:
            evidence.conclude(None)
        published = problem.known(case.instance, case.task) if problem.known else None
    return [run, *(Run(each.basis, status="solved", answer=each.answer) for each in (published, case.known) if each)]


def judge(problem: Problem[Any], case: Case, runs: Sequence[Run], outside: Sequence[Run]) -> Ruling:
    """Give a verdict on each run of one instance, and on the instance. `outside` is the result of `references`."""
    refuter = _Refuter(problem, case, [*outside, *runs])
    # A file can state a wrong optimum, so a reference is checked against the evidence like any run.
    reference, refuted = None, []
    for each in outside:
        if verdict := refuter.refute(each, reference):
            refuted.append((each.solver, verdict.detail))
        elif each.status == "solved":
            reference = reference or each

    wrong = [refuter.refute(run, reference) for run in runs]
    standing = [run for run, verdict in zip(runs, wrong) if run.status == "solved" and not verdict]
    disputed, dispute = _dispute(case, standing) if len(standing) > 1 else ([], "")
    agreed = reference is not None or len({run.solver for run in standing}) > 1
    # Under `find`, a checked solution is its own proof.
    proved = case.task == "find" and any(each.solution is not None for each in refuter.witnesses)
    note = word_refutation(refuted)

    def unrefuted(run: Run) -> Verdict:
        if any(run is each for each in disputed):
            return Verdict("disputed", dispute, "disputed")
        return Verdict("ok", note, confirmed=agreed or proved) if run.status == "solved" else Verdict("", note)

    verdicts = tuple(verdict or unrefuted(run) for run, verdict in zip(runs, wrong))
    answers = {run.answer for run in standing} | ({reference.answer} if reference else set())
    answer = answers.pop() if len(answers) == 1 else None
    accused = [run.solver for run, verdict in zip(runs, wrong) if verdict] + [name for name, _ in refuted]
    if accused or disputed:
        return Ruling("disagree", answer, tuple(dict.fromkeys(accused)), verdicts, tuple(refuted))
    return Ruling("unsolved" if not standing else "agree" if agreed else "single", answer, (), verdicts)


@dataclass
class _Refuter:
    """Looks for evidence against a run in the checked solutions of all the runs."""

    problem: Problem[Any]
    case: Case
    witnesses: Sequence[Run]

    def refute(self, run: Run, reference: Run | None) -> Verdict | None:
        if run.flaw:
            return Verdict("wrong", run.flaw, run.flaw_kind)
        if run.status != "solved":
            return None
        assert run.answer is not None
        if proof := self._overlooked(run):
            kind = "missed"
        elif reference and reference.answer is not None and reference.answer != run.answer:
            proof = f"by {reference.solver} the answer is {self.case.notation.answer(reference.answer)}"
            kind = "missed" if self._beats(reference.answer, run.answer) else "overstated"
        elif self.case.task == "count" and isinstance(run.answer, int) and run.answer < 0:
            proof, kind = "no count is negative", "missed"
        else:
            return None
        return Verdict("wrong", f"it answers {self.case.notation.answer(run.answer)}, but {proof}", kind)

    def _beats(self, answer: Answer | None, other: Answer | None) -> bool:
        if isinstance(answer, int) and isinstance(other, int):
            return self.problem.is_better(answer, other) if self.case.task == "optimize" else answer > other
        return other == "no" and answer not in (None, "no")

    def _overlooked(self, run: Run) -> str | None:
        """Describe another run's checked solutions that contradict this run's answer, or return None."""
        has_whole_list = run.digest is not None and len(run.listed) == run.answer
        for witness in self.witnesses:
            if witness.solution is None or witness is run:
                continue
            found = f"{witness.solver} found"
            if self.case.task == "find" and run.answer == "no":
                return f"{found} the valid solution {brief(list(witness.solution))}"
            if self.case.task == "optimize" and self._beats(witness.value, run.answer):
                worth = self.case.notation.answer(witness.value)
                return f"{found} the valid solution {brief(list(witness.solution))}, worth {worth}"
            if self.case.task == "count":
                differs = has_whole_list and witness.digest != run.digest
                if differs and (missing := set(witness.listed) - set(run.listed)):
                    return f"{found} the valid solution {brief(list(min(missing)))}, which it does not list"
                if self._beats(witness.distinct, run.answer):
                    return f"{found} {witness.distinct} different valid solutions"
        return None


def _dispute(case: Case, standing: list[Run]) -> tuple[list[Run], str]:
    """Return the runs that disagree with no evidence to settle it, and a sentence on which solver claims what."""

    def sides(runs: list[Run], claim: Callable[[Run], Hashable]) -> dict[Any, str]:
        claims = dict.fromkeys(map(claim, runs))
        return {each: ", ".join(dict.fromkeys(run.solver for run in runs if claim(run) == each)) for each in claims}

    if len({run.answer for run in standing}) > 1:
        said = sides(standing, lambda run: case.notation.answer(run.answer))
        return standing, "no evidence settles it: " + "; ".join(f"{a} by {who}" for a, who in said.items())
    listing = [run for run in standing if run.digest is not None]
    if len({run.digest for run in listing}) > 1:
        lists = " against ".join(sides(listing, lambda run: run.digest).values())
        return listing, f"the same count of different solutions: {lists}"
    return [], ""
