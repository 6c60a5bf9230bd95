"""Says which lines of a model are to blame, by leaving parts out. Only a worker calls this.

`Comparison` holds a model against the reference. It fixes the same solution in both, and sees what each makes of it:

- The reference rejects it, and the other accepts it: the other is too weak.
- The other rejects it: that one has fewer solutions. This is a fault only if it loses all the best.
- Both accept it, and value it differently: they have different objectives.
- A model accepts a solution that its own run said was impossible: the engine is at fault.

The lines that reject a solution are a minimal set without which it is accepted. Lines that only one of the two models
has are suspected first. The lines that leave no solution at all, for `why`, are a minimal set that does so alone.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from time import monotonic
from typing import Any, Literal, NamedTuple, TypeVar

from backbench.core.errors import InputError
from backbench.core.problem import Problem
from backbench.core.solver import Loaded, Solver
from backbench.core.values import OBJECTIVE, Assignment, Number, value_text

from .model import Data, LoadedModel, Model, Outcome, Part, flattened
from .problem import fit_to_reference, has_shape, model_of, parts_at, relaxed_lines
from .solvers import shared_variables

STEP_S, BLAME_S = 2.0, 15.0
SAMPLE, SAMPLE_S = 25, 1.0
LEAST_ROUNDS, MAX_IDLE_ROUNDS = 2, 2
MAX_EXPLAINED, MAX_VALUES_SHOWN = 3, 200
MARKED = ("symmetry", "redundant")

T = TypeVar("T")


def minimal_subset(items: Sequence[T], is_enough: Callable[[list[T]], bool]) -> list[T]:
    """Return a subset that is enough, and from which no item can go. All the items together must be enough.

    This is Junker's QuickXplain. It prefers early items, and asks about log(n) times for each one that it returns.
    """

    def needed(kept: list[T], rest: list[T], has_grown: bool) -> list[T]:
        if has_grown and is_enough(kept):
            return []
        if len(rest) <= 1:
            return rest
        early, late = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        from_late = needed(kept + early, late, True)
        return needed(kept + from_late, early, bool(from_late)) + from_late

    return needed([], list(items), False)


class Blamed(NamedTuple):
    file: str
    line: int
    text: str
    breach: str = ""
    """The indices or the values for which it fails."""
    is_included: bool = False
    """Whether its file is another than the reference's own."""


class Finding(NamedTuple):
    """What two models make of one solution, where that differs."""

    kind: Literal["too weak", "fewer", "objective", "engine"]
    solution: Assignment
    lines: Sequence[Blamed] = ()
    value: Number | None = None
    """What the solution is worth to the reference."""
    other_value: Number | None = None
    said: str = ""
    """The reason for a rejection that no line explains, or the name of the engine at fault."""
    exported: tuple[str, str] | None = None
    """For an engine's fault, the suffix and the text of a file that the engine can read."""


class _Clock:
    """Gives each solve of a search for lines a short time, and all of them together a longer one."""

    def __init__(self, step_s: float = STEP_S, total_s: float = BLAME_S) -> None:
        self._step_s, self._deadline, self.was_short = step_s, monotonic() + total_s, False

    def solve(self, loaded: LoadedModel, fixed: Mapping[str, Any], without: Collection[Part], **how: Any) -> Outcome:
        time_s, how = min(self._step_s, self._deadline - monotonic()), {"optimize": False} | how
        outcome = loaded.solve(fixed, without, time_s=time_s, **how) if time_s > 0 else Outcome("unknown")
        self.was_short |= outcome.status == "unknown"
        return outcome


def rejecting_parts(
    loaded: LoadedModel, solution: Assignment, ignored: Sequence[Part], suspects: Sequence[Part] = ()
) -> list[Part]:
    """Return a minimal set of parts without which a rejected solution is accepted, or none if there is no such set."""
    clock, parts = _Clock(), [part for part in loaded.parts() if part not in ignored]

    def frees(left_out: list[Part]) -> bool:
        return bool(left_out and clock.solve(loaded, solution, [*ignored, *left_out]).solutions)

    suspects = sorted((part for part in parts if part in suspects), key=lambda part: part.kind == "domain")
    constraints = list(dict.fromkeys([*suspects, *(part for part in parts if part.kind != "domain")]))
    domains = [part for part in parts if part not in constraints]
    # A model may not compile with all of its domains widened at once.
    for candidates in (suspects, constraints, constraints + domains, *([*constraints, domain] for domain in domains)):
        if frees(candidates):
            return minimal_subset(candidates, frees)
    return []


def _explained(
    loaded: LoadedModel, solution: Assignment, ignored: Sequence[Part], parts: Sequence[Part]
) -> list[Blamed]:
    """Add to the first few parts the loop's indices or the values for which each fails."""
    without, lines = [*ignored, *parts], []
    for number, part in enumerate(sorted(parts, key=lambda part: (part.file, part.line))):
        breach = loaded.breach(part, solution, without, STEP_S) if number < MAX_EXPLAINED else ""
        if not breach and number < MAX_EXPLAINED:
            named = [name for name in loaded.variables if re.search(rf"\b{re.escape(name)}\b", part.text)]
            values = solution
            if not solution.keys() >= {*named}:
                completed = _Clock().solve(loaded, solution, without, wanted=named).solutions
                values = completed[-1][0] if completed else solution
            # The solution's own arrays are shown already.
            news = [name for name in named if name in values and not isinstance(solution.get(name), tuple)]
            breach = ", ".join(f"{name} = {value_text(values[name])}" for name in news)
        lines.append(Blamed(part.file, part.line, part.text, breach if len(breach) <= MAX_VALUES_SHOWN else ""))
    return lines


def _value(outcome: Outcome) -> Number | None:
    return outcome.solutions[-1][1] if outcome.solutions else None


class Reference:
    """The reference with its data, as it checks solutions: without its marked symmetry breaking or relaxed lines."""

    def __init__(self, problem: Problem[Any], data: Data) -> None:
        model, settings = model_of(problem) or (None, {})
        assert model
        self.problem, self.data, self.model, self.settings = problem, data, model, settings
        self.loaded = model.load(data, settings)
        self.relaxed = parts_at(model, self.loaded, relaxed_lines(problem))
        symmetry = [part for part in self.loaded.parts() if part.kind == "symmetry"]
        self.ignored = [*symmetry, *self.relaxed]

    def check(self, solution: Assignment, time_s: float = STEP_S) -> Outcome:
        return next(self.loaded.complete([solution], self.ignored, time_s))[0]

    def rejection(self, solution: Assignment, outcome: Outcome, suspects: Sequence[Part] = ()) -> Finding:
        parts = rejecting_parts(self.loaded, solution, self.ignored, suspects)
        lines = _explained(self.loaded, solution, self.ignored, parts)
        lines = [line._replace(is_included=line.file != self.model.path) for line in lines]
        return Finding("too weak", solution, lines, said=outcome.complaint)


class Comparison:
    def __init__(self, problem: Problem[Any], data: Data, model: Model, settings: Mapping[str, Any]) -> None:
        self.reference, self.goal = Reference(problem, data), problem.goal
        self.model, self.settings, self.other = model, settings, model.load(data, settings)
        self.is_itself = (model, settings) == (self.reference.model, self.reference.settings)
        shapes = self.other.shapes()
        named = shared_variables(self.other, data)
        self.shared = [name for name in named if list(shapes.get(name, data.shapes[name])) == list(data.shapes[name])]
        self.is_one_way = not {*self.shared}.isdisjoint(self.other.for_output)
        """Whether the other model only works out the reference's variables, so that nothing can be fixed in it."""
        self.has_same_goal = self.other.sense == self.reference.loaded.sense != "satisfy"

    def on(self, solution: Assignment, *, was_impossible: bool = False, was_reported: bool = False) -> Finding | None:
        """Fix a solution in both models. The flags say what the other model's own run claimed about it."""
        if not (solution := self._shared_part(solution)):
            return None
        reference, other = self.reference, self.other
        ours = reference.check(solution)
        if self.is_one_way:
            is_rejected = was_reported and ours.status == "unsatisfiable"
            return reference.rejection(solution, ours, _only_in(reference.loaded, other)) if is_rejected else None
        theirs = other.solve(solution, time_s=STEP_S)
        value, other_value = _value(ours), _value(theirs)
        if ours.status == "unsatisfiable" and theirs.solutions:
            return reference.rejection(solution, ours, _only_in(reference.loaded, other))
        if ours.solutions and theirs.status == "unsatisfiable":
            parts = rejecting_parts(other, solution, [], self._suspects())
            parts = self._losing(parts, value) if was_impossible and len(parts) > 1 else parts
            return Finding("fewer", solution, _explained(other, solution, [], parts), value, said=theirs.complaint)
        if self._values_differ(ours, theirs):
            places = dict.fromkeys(filter(None, (reference.loaded.objective_line, other.objective_line)))
            return Finding(
                "objective", solution, [Blamed(*place, "the objective") for place in places], value, other_value
            )
        accepts = theirs.status == "optimal" and (self.has_same_goal or other.sense == "satisfy")
        accepts = accepts and ours.status == "optimal" and self._is_one_solution(ours, theirs)
        if (was_impossible and accepts) or (was_reported and theirs.status == "unsatisfiable"):
            return Finding("engine", solution, (), value, other_value, other.engine_text(), other.export())
        return None

    def _shared_part(self, solution: Assignment) -> Assignment:
        shapes = self.reference.data.shapes
        return Assignment(
            {
                name: solution[name]
                for name in self.shared
                if name in solution and has_shape(solution[name], shapes[name])
            }
        )

    def _suspects(self) -> list[Part]:
        if self.is_itself:
            return [part for part in self.other.parts() if part.kind in MARKED or part in self.reference.ignored]
        return _only_in(self.other, self.reference.loaded)

    def _values_differ(self, ours: Outcome, theirs: Outcome) -> bool:
        value, other = _value(ours), _value(theirs)
        is_proved = self.has_same_goal and not self.is_one_way and ours.status == theirs.status == "optimal"
        if not is_proved or value is None or other is None:
            return False
        return not self.goal.agrees(value, other) and self._is_one_solution(ours, theirs)

    def _is_one_solution(self, ours: Outcome, theirs: Outcome) -> bool:
        """Whether neither model makes use of a cell for which the other has no variable, as for an item ruled out."""
        first, second = (outcome.solutions[-1][0] for outcome in (ours, theirs))
        return not any(
            None in cells and any(cells)
            for name in first.keys() & second.keys() & {*self.shared}
            for cells in zip(flattened(first[name]), flattened(second[name]))
        )

    def _losing(self, parts: list[Part], best: Number | None) -> list[Part]:
        """Of the parts that reject a best solution, leave out those that reject it but keep another as good."""
        clock = _Clock()

        def regains(left_out: list[Part]) -> bool:
            outcome = clock.solve(self.other, {}, left_out, optimize=self.has_same_goal)
            value = _value(outcome) if self.has_same_goal else None
            return bool(outcome.solutions) and (value is None or best is None or not self.goal.beats(best, value))

        return minimal_subset(parts, regains)

    def explore(self, suggested: Sequence[Assignment], seconds: float | None, seed: int) -> tuple[Finding | None, int]:
        """Try varied solutions of each model in the other. Return the worst finding, and how many were tried.

        A few are tried however short the time. With no time at all, only the suggested ones are.
        """
        deadline, tried, idle, fewer = monotonic() + (seconds or 0), set[Assignment](), 0, None
        for solution in suggested:
            if (finding := self.on(solution)) and finding.kind != "fewer":
                return finding, 1
            fewer = fewer or finding
        # Completing solutions in bulk leaves out marked symmetry breaking, so it needs a model of its own.
        reference, other = self.reference, self.model.load(self.reference.data, self.settings)
        for round_ in count() if self.shared and seconds is not None else ():
            if idle == MAX_IDLE_ROUNDS or (round_ >= LEAST_ROUNDS and monotonic() > deadline):
                break
            idle += 1
            # The first round takes the author's own order, whose solutions tend to lie on the constraints' edges.
            order = seed * 1000 + round_ if round_ else None
            sources = [
                *([] if self.is_itself else [self.other]),
                *([] if fewer or self.is_one_way else [reference.loaded]),
            ]
            for source in sources:
                sample = {values: outcome for values, outcome in self._sample(source, order) if values not in tried}
                idle = 0 if sample else idle
                for solution in self._doubtful(sample, source, other, tried):
                    if (finding := self.on(solution, was_reported=self.is_one_way)) and finding.kind != "fewer":
                        return finding, len(tried)
                    fewer = fewer or finding
                    if (fewer and source is reference.loaded) or monotonic() > deadline + SAMPLE_S:
                        break
        return fewer, len(tried)

    def _sample(self, source: LoadedModel, seed: int | None) -> Iterator[tuple[Assignment, Outcome]]:
        without = self.reference.ignored if self.is_itself else []
        outcome = source.solve(
            {}, without, time_s=SAMPLE_S, optimize=False, seed=seed, count=SAMPLE, wanted=self.shared
        )
        for found in outcome.solutions:
            yield self._shared_part(found[0]), Outcome("optimal", [found])

    def _doubtful(
        self, sample: dict[Assignment, Outcome], source: LoadedModel, other: LoadedModel, tried: set[Assignment]
    ) -> Iterator[Assignment]:
        """Yield the solutions of one model that the other rejects, or values differently."""
        solutions, reference = list(sample), self.reference
        models = [(reference.loaded, reference.ignored), (other, [])]
        own, opposite = models if source is reference.loaded else models[::-1]
        outcomes = chain.from_iterable(opposite[0].complete(solutions, opposite[1], STEP_S))
        # With variables of its own, the source may have a better completion than the one that it happened to give.
        is_whole = self.is_one_way or not self.has_same_goal or set(source.decisions) <= set(self.shared)
        own_outcomes = sample.values() if is_whole else chain.from_iterable(own[0].complete(solutions, own[1], STEP_S))
        for solution, outcome, own_outcome in zip(solutions, outcomes, own_outcomes):
            if outcome.status != "unknown":
                tried.add(solution)
            if outcome.status == "unsatisfiable" or self._values_differ(outcome, own_outcome):
                yield solution


def _only_in(loaded: LoadedModel, other: LoadedModel) -> list[Part]:
    texts = {"".join(part.text.split()) for part in other.parts()}
    return [part for part in loaded.parts() if "".join(part.text.split()) not in texts]


@dataclass(frozen=True)
class Unmarked(Solver):
    """The reference without its marked constraints and its relaxed lines."""

    model: Model

    @property
    def runs_in_worker(self) -> bool:  # type: ignore[override]
        return self.model.runs_in_worker

    @property
    def origin(self) -> str:
        return self.model.spec

    def files(self, problem: Problem[Any]) -> list[Path]:
        return self.model.files()

    def load(self, problem: Problem[Any]) -> Loaded:
        settings = (model_of(problem) or (None, {}))[1] | self.model.unmarked_settings()
        self.model.prepare(settings)

        def solve(data: Data, search: Any) -> object:
            loaded = self.model.load(data, settings)
            without = parts_at(self.model, loaded, [*MARKED, *relaxed_lines(problem)])
            outcome = loaded.solve({}, without, time_s=0.9 * search.time_left(), optimize=search.task == "optimize")
            for values, value in outcome.solutions[-1:]:
                search.found({**values, OBJECTIVE: value})
            if outcome.status not in ("optimal", "unsatisfiable"):
                search.give_up()
            return None

        return solve, {"TASKS": ("find", "optimize")}


# What a supervisor asks of a worker


def require_relaxed(problem: Problem[Any], data: Data) -> None:
    reference = Reference(problem, data)
    for place in relaxed_lines(problem):
        if place not in MARKED and not parts_at(reference.model, reference.loaded, [place]):
            name = Path(reference.model.path).name
            raise InputError(
                f"--relax {place}: {name} has no constraint there; give LINE, or FILE:LINE for a file that it includes"
            )


def checked(problem: Problem[Any], data: Data, solution: Assignment) -> tuple[Assignment, Number | None] | None:
    """Return the solution as the reference completes it, with its worth, unless that rejects it."""
    outcome = Reference(problem, data).check(solution)
    return outcome.solutions[-1] if outcome.solutions else None


def compare_on(
    problem: Problem[Any], data: Data, other: tuple[Model, Mapping[str, Any]] | None, solution: Assignment, claim: str
) -> Finding | None:
    """Explain a run that `reported` a solution, or said that it was `impossible`. `other` is None for a function."""
    if other:
        comparison = Comparison(problem, data, *other)
        return comparison.on(solution, was_impossible=claim == "impossible", was_reported=claim == "reported")
    reference = Reference(problem, data)
    try:
        solution = fit_to_reference(solution, reference.loaded, data, problem.name)
    except ValueError:  # the judge has said which name or shape is wrong
        return None
    outcome = reference.check(solution)
    return reference.rejection(solution, outcome) if outcome.status == "unsatisfiable" else None


def explore(
    problem: Problem[Any],
    data: Data,
    other: tuple[Model, Mapping[str, Any]],
    suggested: Sequence[Assignment],
    seconds: float | None,
    seed: int,
) -> tuple[Finding | None, int]:
    return Comparison(problem, data, *other).explore(suggested, seconds, seed)


class Reason(NamedTuple):
    """Whether a model has a solution, or accepts a given one, and if not, the lines that say no."""

    outcome: Outcome
    lines: Sequence[Blamed] = ()
    is_minimal: bool = True


def why_rejected(problem: Problem[Any], data: Data, solution: Assignment, time_s: float) -> Reason:
    reference = Reference(problem, data)
    try:
        solution = fit_to_reference(solution, reference.loaded, data, problem.name, may_have_gaps=True)
    except ValueError as error:
        raise InputError(f"the solution does not fit: {error}") from None
    outcome = reference.check(solution, time_s)
    if outcome.status == "unsatisfiable":
        return Reason(outcome, reference.rejection(solution, outcome).lines)
    # It is valid, but the model's own run may still never find it.
    whole, relaxed = reference.model.load(data, reference.settings), reference.relaxed
    if outcome.solutions and whole.solve(solution, relaxed, time_s=time_s, optimize=False).status == "unsatisfiable":
        parts = rejecting_parts(whole, solution, relaxed, reference.ignored)
        return Reason(outcome, _explained(whole, solution, relaxed, parts))
    return Reason(outcome)


def why_no_solution(problem: Problem[Any], data: Data, time_s: float) -> Reason:
    """Find a minimal set of constraints that has no solution, and then the declared domains that it needs."""
    reference, clock = Reference(problem, data), _Clock(time_s, 10 * time_s)
    loaded, parts = reference.loaded, [part for part in reference.loaded.parts() if part not in reference.relaxed]

    def solve(kept: list[Part]) -> Outcome:
        return clock.solve(loaded, {}, [part for part in loaded.parts() if part not in kept])

    def conflicting(candidates: list[Part], kept: list[Part]) -> list[Part]:
        if solve(kept).status == "unsatisfiable":
            return []
        return minimal_subset(candidates, lambda some: solve(kept + some).status == "unsatisfiable")

    if (outcome := solve(parts)).status != "unsatisfiable":
        return Reason(outcome)
    domains = [part for part in parts if part.kind == "domain"]
    constraints = conflicting([part for part in parts if part.kind != "domain"], domains)
    clock = _Clock(min(time_s, STEP_S)) if not clock.was_short else clock
    needed = sorted(constraints + conflicting(domains, constraints), key=lambda part: (part.file, part.line))
    return Reason(outcome, [Blamed(part.file, part.line, part.text) for part in needed], not clock.was_short)
