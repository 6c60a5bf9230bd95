"""Decides verdicts from evidence alone: no solver is trusted as the reference, and a majority proves nothing."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from backbench.core.errors import blaming
from backbench.core.problem import Problem
from backbench.core.records import ANSWERS_ONLY, Answer, Case, Ruling, Run, Status, Verdict, word_refutation
from backbench.core.values import AnySolution, Goal, brief_solution

from .evidence import Evidence, as_solution, copy_of

BRUTE_FORCE = "brute force"


class HasGoal(Protocol):
    """All that the judge needs of a problem."""

    @property
    def goal(self) -> Goal: ...


class _Figure(NamedTuple):
    """An answer or a bound. One from a table comes with its text, whose last digit may have been rounded."""

    value: Answer | None
    given: str = ""
    drift: float = 0


def _answer(run: Run) -> _Figure:
    return _Figure(run.answer, run.given[0], run.drift)


def _bound(run: Run) -> _Figure:
    return _Figure(run.bound, run.given[1], run.drift)


def _limit(run: Run) -> _Figure:
    return _answer(run) if run.status == "solved" else _bound(run)


def references(problem: Problem[Any], case: Case) -> list[Run]:
    """Return brute force (or trivial solutions) and known values as runs named for their source, most trusted first."""
    with blaming(f"brute force, known value or trivial solutions of {problem.name}"):
        solutions = problem.brute_force(case.instance) if problem.brute_force else None
        complete = solutions is not None
        run = Run(BRUTE_FORCE, status="solved") if complete else Run("a simple rule")
        evidence = Evidence(problem, case.instance, case.task, run)
        if solutions is None:
            trivial = problem.trivial(case.instance) if problem.trivial else ()
            guesses = (as_solution(problem, copy_of(problem, guess)) for guess in trivial)
            solutions = {guess: None for guess in guesses if problem.check(case.instance, guess) is None}
        for solution in solutions:
            evidence.add(solution)
            if case.task == "find":
                break
        if complete:
            evidence.conclude(None)
        published = problem.known(case.instance, case.task) if problem.known else None
    runs = [run]
    for known in filter(None, (published, case.known)):
        runs.append(Run(known.basis, status="solved", answer=known.answer, given=(known.given, "")))
    if best := case.best_known:
        status: Status = "solved" if best.value == best.bound else "unproved"
        table = Run(best.basis, status=status, answer=best.value, bound=best.bound, given=best.given)
        runs.append(replace(table, drift=case.notation.drift))
    return runs


def judge(problem: HasGoal, case: Case, runs: Sequence[Run], outside: Sequence[Run]) -> Ruling:
    """Give a verdict on each run of one instance, and on the instance. `outside` is the result of `references`."""
    goal = problem.goal if case.task == "optimize" else Goal(minimize=False, tolerance=0)
    refuter = _Refuter(goal, case, [*outside, *runs])
    # A file can state a wrong optimum, so a reference is checked against the evidence like any run.
    trusted: list[Run] = []
    refuted = []
    for source in outside:
        if verdict := refuter.refute(source, trusted):
            refuted.append((source.solver, verdict.detail))
        elif source.has_finished:
            trusted.append(source)
    reference = next((source for source in trusted if source.status == "solved"), None)

    wrong = [refuter.refute(run, trusted) for run in runs]
    # A model that shares no variable with the reference may be of another problem, so no evidence convicts it.
    apart = [(run, verdict) for run, verdict in zip(runs, wrong) if verdict and run.cause == ANSWERS_ONLY]
    wrong = [None if run.cause == ANSWERS_ONLY else verdict for run, verdict in zip(runs, wrong)]
    standing = [run for run, verdict in zip(runs, wrong) if run.status == "solved" and not verdict]
    is_unanimous = refuter.all_agree(standing)
    disputed, dispute = _dispute(case, standing, is_unanimous) if len(standing) > 1 else ([], "")
    if not disputed and len(runs) > 1:
        disputed, dispute = refuter.bound_in_dispute([run for run, verdict in zip(runs, wrong) if not verdict])
    if apart and not disputed:
        disputed, dispute = [run for run, _ in apart], f"{apart[0][0].solver}: {apart[0][1].detail}"
    agreed = reference is not None or len({run.source or run.solver for run in standing}) > 1
    # Under `find`, a checked solution is its own proof.
    proved = case.task == "find" and any(witness.solution is not None for witness in refuter.witnesses)
    note = word_refutation(refuted)

    def unrefuted(run: Run) -> Verdict:
        if any(run is party for party in disputed):
            return Verdict("disputed", dispute, "disputed")
        return Verdict("ok", note, confirmed=agreed or proved) if run.status == "solved" else Verdict("", note)

    verdicts = tuple(verdict or unrefuted(run) for run, verdict in zip(runs, wrong))
    # A run that stands agrees with the reference, and its answer is not rounded.
    answer = (standing[0].answer if is_unanimous else None) if standing else reference.answer if reference else None
    accused = [run.solver for run, verdict in zip(runs, wrong) if verdict] + [name for name, _ in refuted]
    known = refuter.known_limits(trusted) if case.task == "optimize" else {}
    if accused or disputed:
        return Ruling("disagree", answer, tuple(dict.fromkeys(accused)), verdicts, tuple(refuted), **known)
    return Ruling("unsolved" if not standing else "agree" if agreed else "single", answer, (), verdicts, **known)


@dataclass
class _Refuter:
    """Looks for evidence against a run in the checked solutions of all the runs."""

    goal: Goal
    case: Case
    witnesses: Sequence[Run]

    def refute(self, run: Run, references: Sequence[Run]) -> Verdict | None:
        if run.flaw:
            return Verdict("wrong", run.flaw, run.flaw_kind)
        if run.bound is not None and (proof := self._past_bound(run, references)):
            return Verdict("wrong", f"it claims that no solution beats {self._text(_bound(run))}, but {proof}", "bound")
        if run.has_finished and (found := self._against_answer(run, references)):
            return Verdict("wrong", f"it answers {self._text(_answer(run))}, but {found[0]}", found[1])
        return None

    def all_agree(self, runs: Sequence[Run]) -> bool:
        answers = {_answer(run) for run in runs}
        return not any(self._differ(answer, other) for answer in answers for other in answers)

    def bound_in_dispute(self, runs: list[Run]) -> tuple[list[Run], str]:
        """Return the runs of which one claims, without a solution to show, more than another says is possible."""
        claims = [run for run in runs if run.has_finished and run.solution is None]
        pairs = [(claim, run) for claim in claims for run in runs if self._beats(_answer(claim), _limit(run))]
        if not pairs:
            return [], ""
        (claim, run), shown = pairs[0], self.case.notation.answer
        sides = f"{shown(claim.answer)} by {claim.solver}; no better than {shown(run.limit)} by {run.solver}"
        return [party for pair in pairs for party in pair], f"no evidence settles it: {sides}"

    def known_limits(self, references: Sequence[Run]) -> dict[str, Any]:
        """Return the best value that the references reach, and their tightest bound, as fields of a `Ruling`."""
        value = bound = _Figure(None)
        for reference in references:
            answer, limit = _answer(reference), _limit(reference)
            if isinstance(answer.value, int | float) and (value.value is None or self._beats(answer, value)):
                value = answer
            if isinstance(limit.value, int | float) and (bound.value is None or self._beats(bound, limit)):
                bound = limit
        known = {"best_known": value.value, "known_bound": bound.value, "given": (value.given, bound.given)}
        return known | {"known_margin": self._margin(value)}

    def _past_bound(self, run: Run, references: Sequence[Run]) -> str | None:
        """Describe a checked solution or an answer that beats this run's bound, or return None."""
        bound = _bound(run)
        for witness in self.witnesses:
            if witness.solution is not None and self._beats(_Figure(witness.value), bound):
                return self._describe_solution(witness, witness.solution)
        if self._beats(_answer(run), bound):
            return f"it answers {self._text(_answer(run))}"
        return next((self._cite(source) for source in references if self._beats(_answer(source), bound)), None)

    def _against_answer(self, run: Run, references: Sequence[Run]) -> tuple[str, str] | None:
        """Return the proof that this run's answer is wrong, and its kind. A heuristic's can only be too good."""
        is_complete, answer = run.status == "solved", _answer(run)
        if is_complete and (proof := self._overlooked(run)):
            return proof, "missed"
        for source in references:
            if is_complete and self._beats(_answer(source), answer):
                return self._cite(source), "missed"
            differs = is_complete and source.answer is not None and self._differ(_answer(source), answer)
            if source.status == "solved" and (differs or self._beats(answer, _answer(source))):
                return self._cite(source), "overstated"
            if self._beats(answer, _bound(source)):
                return f"by {source.solver} no solution beats {self._text(_bound(source))}", "overstated"
        if self.case.task == "count" and isinstance(run.answer, int) and run.answer < 0:
            return "no count is negative", "missed"
        return None

    def _overlooked(self, run: Run) -> str | None:
        """Describe another run's checked solutions that contradict this run's answer, or return None."""
        has_whole_list = run.digest is not None and len(run.listed) == run.answer
        for witness in self.witnesses:
            if witness.solution is None or witness is run:
                continue
            found = f"{witness.solver} found"
            if self.case.task == "find" and run.answer == "no":
                return f"{found} the valid solution {brief_solution(witness.solution)}"
            if self.case.task == "optimize" and self._beats(_Figure(witness.value), _answer(run)):
                return self._describe_solution(witness, witness.solution)
            if self.case.task == "count":
                differs = has_whole_list and witness.digest != run.digest
                if differs and (missing := set(witness.listed) - set(run.listed)):
                    first = min(
                        missing, key=lambda solution: solution if isinstance(solution, tuple) else str(solution)
                    )
                    return f"{found} the valid solution {brief_solution(first)}, which it does not list"
                if self._beats(_Figure(witness.distinct), _answer(run)):
                    return f"{found} {witness.distinct} different valid solutions"
        return None

    def _beats(self, figure: _Figure, other: _Figure) -> bool:
        if figure.value == other.value:  # as most are
            return False
        if isinstance(figure.value, int | float) and isinstance(other.value, int | float):
            return self.goal.beats(figure.value, other.value, self._margin(figure) + self._margin(other))
        return other.value == "no" and figure.value not in (None, "no")

    def _margin(self, figure: _Figure) -> float:
        return self.case.notation.margin(figure.given) + figure.drift

    def _differ(self, figure: _Figure, other: _Figure) -> bool:
        if isinstance(figure.value, int | float) and isinstance(other.value, int | float):
            return self._beats(figure, other) or self._beats(other, figure)
        return figure.value != other.value

    def _text(self, figure: _Figure) -> str:
        return figure.given or self.case.notation.answer(figure.value)

    def _cite(self, reference: Run) -> str:
        claim = "the answer is" if reference.status == "solved" else "there is a solution worth"
        return f"by {reference.solver} {claim} {self._text(_answer(reference))}"

    def _describe_solution(self, witness: Run, solution: AnySolution) -> str:
        worth = self.case.notation.answer(witness.value)
        return f"{witness.solver} found the valid solution {brief_solution(solution)}, worth {worth}"


def _dispute(case: Case, standing: list[Run], is_unanimous: bool) -> tuple[list[Run], str]:
    """Return the runs that disagree with no evidence to settle it, and a sentence on which solver claims what."""

    def sides(runs: list[Run], claim_of: Callable[[Run], Hashable]) -> dict[Any, str]:
        claims = dict.fromkeys(map(claim_of, runs))
        return {claim: ", ".join({run.solver: 0 for run in runs if claim_of(run) == claim}) for claim in claims}

    if not is_unanimous:
        said = sides(standing, lambda run: case.notation.answer(run.answer))
        return standing, "no evidence settles it: " + "; ".join(f"{claim} by {who}" for claim, who in said.items())
    listing = [run for run in standing if run.digest is not None]
    if len({run.digest for run in listing}) > 1:
        lists = " against ".join(sides(listing, lambda run: run.digest).values())
        return listing, f"the same count of different solutions: {lists}"
    return [], ""
