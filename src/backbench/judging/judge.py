"""Decides verdicts from evidence alone: no solver is trusted as the reference, and a majority proves nothing."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from backbench.core.errors import blaming
from backbench.core.problem import Problem
from backbench.core.records import Answer, Case, Ruling, Run, Verdict, word_refutation
from backbench.core.text import brief

from .evidence import Evidence

BRUTE_FORCE = "brute force"


class Direction(Protocol):
    """All that the judge needs of a problem."""

    def is_better(self, value: int, than: int) -> bool: ...


def references(problem: Problem[Any], case: Case) -> list[Run]:
    """Return brute force (or trivial solutions) and known values as runs named for their source, most trusted first."""
    with blaming(f"brute force, known value or trivial solutions of {problem.name}"):
        solutions = problem.brute_force(case.instance) if problem.brute_force else None
        complete = solutions is not None
        run = Run(BRUTE_FORCE, status="solved") if complete else Run("a simple rule")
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
    runs = [run, *(Run(each.basis, status="solved", answer=each.answer) for each in (published, case.known) if each)]
    if best := case.best_known:
        is_optimum = best.value == best.bound
        runs.append(Run(best.basis, status="solved" if is_optimum else "unproved", answer=best.value, bound=best.bound))
    return runs


def judge(problem: Direction, case: Case, runs: Sequence[Run], outside: Sequence[Run]) -> Ruling:
    """Give a verdict on each run of one instance, and on the instance. `outside` is the result of `references`."""
    refuter = _Refuter(problem, case, [*outside, *runs])
    # A file can state a wrong optimum, so a reference is checked against the evidence like any run.
    trusted: list[Run] = []
    refuted = []
    for each in outside:
        if verdict := refuter.refute(each, trusted):
            refuted.append((each.solver, verdict.detail))
        elif each.has_finished:
            trusted.append(each)
    reference = next((each for each in trusted if each.status == "solved"), None)

    wrong = [refuter.refute(run, trusted) for run in runs]
    standing = [run for run, verdict in zip(runs, wrong) if run.status == "solved" and not verdict]
    disputed, dispute = _dispute(case, standing) if len(standing) > 1 else ([], "")
    if not disputed and len(runs) > 1:
        disputed, dispute = refuter.bound_in_dispute([run for run, verdict in zip(runs, wrong) if not verdict])
    agreed = reference is not None or len({run.source or run.solver for run in standing}) > 1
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
    known = _known_limits(problem, trusted) if case.task == "optimize" else (None, None)
    if accused or disputed:
        return Ruling("disagree", answer, tuple(dict.fromkeys(accused)), verdicts, tuple(refuted), *known)
    return Ruling("unsolved" if not standing else "agree" if agreed else "single", answer, (), verdicts, (), *known)


def _known_limits(problem: Direction, trusted: list[Run]) -> tuple[int | None, int | None]:
    """Return the best value that the references reach, and their tightest bound."""
    value = bound = None
    for each in trusted:
        if isinstance(each.answer, int) and (value is None or problem.is_better(each.answer, value)):
            value = each.answer
        if isinstance(each.limit, int) and (bound is None or problem.is_better(bound, each.limit)):
            bound = each.limit
    return value, bound


@dataclass
class _Refuter:
    """Looks for evidence against a run in the checked solutions of all the runs."""

    problem: Direction
    case: Case
    witnesses: Sequence[Run]

    def refute(self, run: Run, references: Sequence[Run]) -> Verdict | None:
        if run.flaw:
            return Verdict("wrong", run.flaw, run.flaw_kind)
        shown = self.case.notation.answer
        if run.bound is not None and (proof := self._past_bound(run, references)):
            return Verdict("wrong", f"it claims that no solution beats {shown(run.bound)}, but {proof}", "bound")
        if run.has_finished and (found := self._against_answer(run, references)):
            return Verdict("wrong", f"it answers {shown(run.answer)}, but {found[0]}", found[1])
        return None

    def bound_in_dispute(self, runs: list[Run]) -> tuple[list[Run], str]:
        """Return the runs of which one claims, without a solution to show, more than another says is possible."""
        claims = [run for run in runs if run.has_finished and run.solution is None]
        pairs = [(claim, run) for claim in claims for run in runs if self._beats(claim.answer, run.limit)]
        if not pairs:
            return [], ""
        (claim, run), shown = pairs[0], self.case.notation.answer
        sides = f"{shown(claim.answer)} by {claim.solver}; no better than {shown(run.limit)} by {run.solver}"
        return [each for pair in pairs for each in pair], f"no evidence settles it: {sides}"

    def _past_bound(self, run: Run, references: Sequence[Run]) -> str | None:
        """Describe a checked solution or an answer that beats this run's bound, or return None."""
        for witness in self.witnesses:
            if self._beats(witness.value, run.bound):
                return self._describe_solution(witness)
        if self._beats(run.answer, run.bound):
            return f"it answers {self.case.notation.answer(run.answer)}"
        return next((self._cite(each) for each in references if self._beats(each.answer, run.bound)), None)

    def _against_answer(self, run: Run, references: Sequence[Run]) -> tuple[str, str] | None:
        """Return the proof that this run's answer is wrong, and its kind. A heuristic's can only be too good."""
        is_complete = run.status == "solved"
        if is_complete and (proof := self._overlooked(run)):
            return proof, "missed"
        for each in references:
            if is_complete and self._beats(each.answer, run.answer):
                return self._cite(each), "missed"
            differs = is_complete and each.answer not in (None, run.answer)
            if each.status == "solved" and (differs or self._beats(run.answer, each.answer)):
                return self._cite(each), "overstated"
            if self._beats(run.answer, each.bound):
                return f"by {each.solver} no solution beats {self.case.notation.answer(each.bound)}", "overstated"
        if self.case.task == "count" and isinstance(run.answer, int) and run.answer < 0:
            return "no count is negative", "missed"
        return None

    def _cite(self, reference: Run) -> str:
        claim = "the answer is" if reference.status == "solved" else "there is a solution worth"
        return f"by {reference.solver} {claim} {self.case.notation.answer(reference.answer)}"

    def _describe_solution(self, witness: Run) -> str:
        worth = self.case.notation.answer(witness.value)
        return f"{witness.solver} found the valid solution {brief(list(witness.solution or ()))}, worth {worth}"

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
                return self._describe_solution(witness)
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
