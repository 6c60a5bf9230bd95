"""Hunts for instances on which a solver fails.

The hunt has a `Round` for each kind of input, so that a fault on an edge case is told apart from one on ordinary
input. A round tries instances until one shows a fault or its share of the budget is spent, and counts them in a
`Tally`. Generated instances come in the order of the `Schedule`, from tiny ones upward. The user's data is tried as it
is, and then cut down to sizes at which answers can be proved, if it is too hard.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, cycle, islice
from random import Random
from time import monotonic
from typing import Any, Literal, Protocol

from backbench.as_written import suspicious_cases, was_unreadable
from backbench.core.errors import InputError, blaming
from backbench.core.instances import to_json
from backbench.core.problem import Problem
from backbench.core.records import Case
from backbench.core.solver import Solver

from .examiner import NOT_THE_BEST, TINY_SIZE, Examiner, Fault, OnceEach, Trial
from .inputs import CUT, GIVEN, ORDINARY, Scope, Supply, edge_case_names, measures
from .shrinking import shrink

FIRST_SHARE = 0.6  # of the budget, for ordinary input or the given data
MIN_INSTANCES, MAX_OVERTIME_S = 30, 15.0  # on ordinary input, so that a slow program cannot pass on a handful
MIN_ANYTIME_S = 0.02
MAX_MISSES = 30  # in a row, before a source of instances counts as used up
GAP_SAMPLE, GAP_SAMPLE_S = 200, 1.0
TINY_SAMPLE, TINY_SAMPLE_S = 100, 0.5
SMALLEST_ARRAY, SMALLEST_INFINITY = 8, 99
MAX_LIMITS = 4
PAST_LIMIT_SAMPLE, PAST_LIMIT_FAILING = 9, 0.75
MAX_CUTS, CUTS_TO_CHOOSE_FROM = 40, 6
LARGEST_SMALL = 8
TURN_S, SLOW_S = 0.0005, 0.01
BACKOFF = 1.5  # each miss in a row makes a stream wait so much longer

Ending = Literal["finished", "unfinished", "missed"]
"""A turn is missed if its instance was tried before, was out of scope, or was declined."""


class Progress(Protocol):
    def describe(self, doing: str) -> None: ...

    def spend(self, seconds: float) -> None: ...


@dataclass
class Tally:
    """Counts of the instances that showed no fault, by outcome."""

    checked: Counter[str] = field(default_factory=Counter)
    """For each family, how many answers were independently confirmed, or had at least a valid solution."""
    largest: dict[str, int] = field(default_factory=dict)
    unproved: int = 0
    """How many of those were solutions that the solver did not claim to be the best, or all."""
    solutions: int = 0
    """How many solutions passed the checker."""
    unconfirmed: int = 0
    """How many answers had nothing to be compared with."""
    declined: Counter[str] = field(default_factory=Counter)
    unread: list[tuple[str, str, int]] = field(default_factory=list)
    """The instances, as JSON, on which the output of code as written could not be read, each with reason and size."""
    unfinished: list[str] = field(default_factory=list)
    """The instances on which time or memory ran out."""
    not_reached: int = 0
    """How many of the given instances were left when the budget was spent."""
    seconds: float = 0.0

    def add(self, problem: Problem[Any], trial: Trial) -> None:
        case, run = trial.case, trial.runs[0]
        if run.cause == CUT:  # a model does not take this cut
            return
        self.solutions += max(run.distinct, run.solution is not None)
        if was_unreadable(run):
            self.unread.append((to_json(problem, case.instance), run.detail, case.size or 0))
        elif run.status == "unsupported":
            self.declined[run.detail] += 1
        elif trial.is_confirmed or (trial.is_heuristic and run.solution is not None):
            self.checked[case.family] += 1
            self.largest[case.family] = max(self.largest.get(case.family, 0), case.size or 0)
            self.unproved += not trial.is_confirmed
        elif not trial.is_finished:
            self.unfinished.append(case.name)
        else:
            self.unconfirmed += 1

    @property
    def is_empty(self) -> bool:
        return not (self.checked or self.unconfirmed or self.declined or self.unread or self.unfinished)

    def __add__(self, other: "Tally") -> "Tally":
        largest = dict(Counter(self.largest) | Counter(other.largest))
        sums = {name: value + vars(other)[name] for name, value in vars(self).items() if name != "largest"}
        return Tally(largest=dict.fromkeys(sums["checked"], 0) | largest, **sums)


@dataclass(frozen=True)
class Round:
    """How a solver did on one kind of input."""

    inputs: str
    tally: Tally
    failure: Trial | None = None
    """The trial that shows the fault, once it is shrunk."""
    found: Trial | None = None
    """The trial that showed it first."""
    is_remark: bool = False
    """Whether this kind of input is outside what the problem usually means, so that a fault fails no check."""
    gaps: Sequence[float] = ()
    """If every solution was valid but some were not the best, how far each of a sample was from the best."""
    within: str = ""
    """Ranges within which the fault did not show, as `--within` takes them."""
    has_limit: bool = False
    """Whether it fails on most instances past those ranges, as code with a fixed array does."""

    @property
    def fault(self) -> Fault | None:
        return self.failure.fault if self.failure else None


@dataclass
class Hunt:
    examiner: Examiner
    suspect: Solver
    supply: Supply
    scope: Scope
    budget_s: float
    progress: Progress

    def rounds(self) -> Iterator[Round]:
        return self._on_data() if self.supply.given else self._on_families()

    def _on_families(self) -> Iterator[Round]:
        """Hunt on ordinary input first, and then on each edge case."""
        problem, sample = self.supply.problem, self.supply.sample
        names = edge_case_names(problem, sample[0].instance) if sample else []
        edges = [name for name in names if self.supply.sizes_for(replace(self.scope, kind=name))]
        ordinary = replace(self.scope, kind=ORDINARY)
        share = (FIRST_SHARE if edges else 1) if self.supply.sizes_for(ordinary) else 0
        first, passing = self._ordinary(ordinary, share * self.budget_s)
        yield first
        # An instance counts for the last of its edge cases, and is tried only if its others have passed.
        failed: list[str] = []
        for name in edges:
            skipped = self.scope.skipped.union(failed, names[names.index(name) + 1 :])
            scope = replace(passing, kind=name, skipped=skipped)
            found = self.generated_round(scope, (1 - share) * self.budget_s / len(edges))
            failed += [name] if found.fault or not found.tally.checked else []
            yield replace(found, is_remark=name in problem.remarks)

    def _on_data(self) -> Iterator[Round]:
        """Hunt on the given instances first, and then on smaller ones cut from them."""
        problem, once_each = self.supply.problem, OnceEach(self.examiner)
        cases = [case for case in self.supply.given if self.scope.admits(case.instance)]
        cases.sort(key=lambda case: (case.size or 0, len(to_json(problem, case.instance))))
        can_cut = problem.shrink is not None and CUT not in self.scope.skipped
        started, waiting, too_hard = monotonic(), iter(cases), list[Case]()

        def given_trials() -> Iterator[Trial]:
            while monotonic() < started + self.budget_s * (FIRST_SHARE if can_cut and too_hard else 1):
                if not (case := next(waiting, None)):
                    return
                if trial := self._timed(once_each, case, self.examiner.limits.time_s):
                    too_hard.extend([case] if _is_too_hard(trial) else [])
                    yield trial

        given = self._round(GIVEN, given_trials(), self.scope)
        given.tally.not_reached = 0 if given.fault else len(list(waiting))
        yield given
        if can_cut and too_hard and not (given.fault and given.fault.is_proved):
            deadline = max(started + self.budget_s, monotonic() + (1 - FIRST_SHARE) * self.budget_s)
            cut = self._round(CUT, self._cut_trials(once_each, too_hard, deadline), self.scope)
            yield from [cut] if cut.fault or not cut.tally.is_empty else []

    def _ordinary(self, scope: Scope, budget_s: float) -> tuple[Round, Scope]:
        """Hunt on ordinary input, and return the scope that is left for the edge cases.

        A fault that needs a large number may be a fixed array. It could hide a worse one, so the hunt goes on below it.
        """
        found, narrowed = self.generated_round(scope, budget_s), scope
        for _ in range(MAX_LIMITS):
            if not found.failure or not (limit := self._possible_limit(found.failure)):
                break
            wider, narrowed = narrowed, narrowed.below(*limit)
            below = self.generated_round(narrowed, max(budget_s - found.tally.seconds, budget_s / 2))
            if not below.fault:
                found = replace(found, tally=found.tally + below.tally)
                if below.tally.checked and not below.tally.unread:
                    found = replace(found, within=narrowed.within, has_limit=self._mostly_fails_past(wider, *limit))
                return found, narrowed if below.tally.checked else scope
            found = replace(below, tally=found.tally + below.tally)
        return found, narrowed

    def _possible_limit(self, failure: Trial) -> tuple[str, int] | None:
        """Return the largest number of a shrunk instance, if it could fill an array or pass for infinity."""
        problem, instance, fault = self.supply.problem, failure.case.instance, failure.fault
        if not fault or not fault.repeats or fault.earlier:
            return None
        lists = {name for name, value in problem.fields_of(instance).items() if isinstance(value, list | tuple)}
        large = {
            name: max(numbers)
            for name, numbers in measures(problem, instance).items()
            if max(numbers, default=0) >= (SMALLEST_INFINITY if name in lists else SMALLEST_ARRAY)
            and name not in self.scope.pinned
        }
        return max(large.items(), key=lambda item: item[1], default=None)

    def _mostly_fails_past(self, scope: Scope, name: str, limit: int) -> bool:
        """Whether most instances that reach a limit fail. A mistake in the reasoning shows on only a few."""

        def reaches(case: Case) -> bool:
            numbers = measures(scope.problem, case.instance)[name]
            return max(numbers, default=0) >= limit and scope.admits(case.instance)

        sizes, limit_s = self.supply.sizes_for(scope), self.examiner.limits.time_s / 4
        families = [filter(reaches, self.supply.cases(family, sizes[family], 3)) for family in sizes]
        cases = islice((case for cases in families for case in islice(cases, 3)), PAST_LIMIT_SAMPLE)
        examiner = replace(self.examiner, patience_s=None)
        trials = [examiner.examine(case, [self.suspect], limit_s) for case in cases]
        failing = [trial.fault is not None for trial in trials if trial.fault or trial.is_confirmed]
        return len(failing) >= 3 and sum(failing) >= PAST_LIMIT_FAILING * len(failing)

    def generated_round(self, scope: Scope, budget_s: float) -> Round:
        trials = chain(self._generated_trials(scope, budget_s), self._suspicious_trials(scope))
        return self._round(scope.kind, trials, scope)

    def _suspicious_trials(self, scope: Scope) -> Iterator[Trial]:
        """Try what probing has seen fail, so that a short budget or a busy machine cannot turn that into a pass."""
        supply = self.supply
        if scope.kind == ORDINARY and not supply.params and {*supply.families} == {*supply.problem.families}:
            for case in suspicious_cases(self.suspect):
                if case.task == supply.task and scope.admits(case.instance):
                    yield self.examiner.examine(case, [self.suspect], self.examiner.limits.time_s)

    def _round(self, inputs: str, trials: Iterator[Trial], scope: Scope) -> Round:
        """Take trials until one proves a fault, and shrink it. A dispute is the result only if none does."""
        self.progress.describe(f"hunting: {inputs}")
        started, tally, failure, gaps = monotonic(), Tally(), None, list[float]()
        for trial in trials:
            if trial.fault and trial.fault.is_proved:
                failure = trial
                break
            failure = failure or (trial if trial.fault else None)
            tally.add(self.supply.problem, trial)
            gaps += self._gap(trial)
        tally.seconds = monotonic() - started
        if not (failure and failure.fault):
            return Round(inputs, tally)
        if failure.fault.kind == NOT_THE_BEST and inputs in (ORDINARY, GIVEN):
            failure, gaps = self._as_a_heuristic(failure, trials, gaps)
        else:
            gaps = []
        if failure.fault and failure.fault.verdict == "hangs":  # there is no need to wait so long again
            self.examiner.patience_s = self.examiner.limits.time_s
        self.progress.describe(f"shrinking: {inputs}")
        shrunk = shrink(self.examiner, failure, self.examiner.witnesses[:1], self.supply, scope)
        return Round(inputs, tally, shrunk, failure, gaps=gaps)

    def _as_a_heuristic(self, failure: Trial, trials: Iterator[Trial], gaps: list[float]) -> tuple[Trial, list[float]]:
        """Go on for a while after a solution that is valid but not the best, to see if that is its only fault."""
        deadline, gaps = monotonic() + GAP_SAMPLE_S, gaps + self._gap(failure)
        for trial in islice(trials, GAP_SAMPLE):
            if trial.fault and trial.fault.is_proved and trial.fault.kind != NOT_THE_BEST:
                return trial, []
            gaps += self._gap(trial)
            if monotonic() > deadline:
                break
        return failure, gaps

    def _gap(self, trial: Trial) -> list[float]:
        value, best = trial.runs[0].value, trial.right_answer
        return [] if value is None or isinstance(best, str | None) else [self.supply.problem.goal.gap(value, best)]

    def _timed(self, once_each: OnceEach, case: Case, limit_s: float) -> Trial | None:
        started = monotonic()
        trial = once_each.examine(case, [self.suspect], limit_s)
        self.progress.spend(monotonic() - started)
        return trial

    def _generated_trials(self, scope: Scope, budget_s: float) -> Iterator[Trial]:
        limit_s, once_each = self.examiner.limits.time_s, OnceEach(self.examiner)
        schedule = Schedule(self.supply.sizes_for(scope))
        spent_s = timed_out_s = 0.0
        stuck: set[str] = set()  # the families in which a small instance has timed out
        anytime_s = 0.0  # the time limit for a solver that uses all the time it gets, once it is known to
        outcomes = Counter[Ending]()

        def has_time() -> bool:
            """Time-outs are free up to an amount equal to the budget. Past that, they also rule out overtime."""
            needs_more = scope.kind == ORDINARY and outcomes["finished"] < MIN_INSTANCES and timed_out_s < budget_s
            return spent_s - min(timed_out_s, budget_s) < budget_s + (MAX_OVERTIME_S if needs_more else 0)

        while has_time() and (stream := schedule.take()):
            started, trial = monotonic(), None
            if (case := self._draw(stream)) and scope.admits(case.instance):
                # A stream gets a quarter of the time limit until that proves too short.
                allowed_s = limit_s if stream.timed_out else anytime_s or limit_s / 4
                trial = once_each.examine(case, [self.suspect], allowed_s)
            took_s, outcome = monotonic() - started, _outcome(trial)
            schedule.put_back(stream, outcome, took_s)
            outcomes[outcome] += 1
            spent_s += took_s
            if outcome == "unfinished":
                timed_out_s += took_s
            else:
                self.progress.spend(took_s)
            if trial and trial.is_heuristic and not trial.is_finished:
                first_s = trial.runs[0].trace[0][0] if trial.runs[0].trace else 0
                anytime_s = min(limit_s / 4, max(anytime_s, 10 * first_s, MIN_ANYTIME_S))
            if trial:
                yield trial
            if outcome == "unfinished" and TINY_SIZE < stream.size <= 2 * LARGEST_SMALL and stream.family not in stuck:
                stuck.add(stream.family)
                yield from self._tiny_trials(once_each, stream.family, scope)

    def _tiny_trials(self, once_each: OnceEach, family: str, scope: Scope) -> Iterator[Trial]:
        """Try many tiny instances after a time-out on a small one. Only they can tell a hang from a slow search."""
        sizes = [size for size in self.supply.sizes(family) if size <= TINY_SIZE]
        left_s, limit_s = TINY_SAMPLE_S, self.examiner.limits.time_s / 4
        for case in self.supply.cases(family, sizes[::-1][:2], TINY_SAMPLE):
            if left_s > 0 and scope.admits(case.instance):
                trial = once_each.examine(case, [self.suspect], limit_s)
                left_s -= trial.runs[0].time_s if trial else 0
                yield from [trial] if trial else []

    def _draw(self, stream: "Stream") -> Case | None:
        try:
            return self.supply.draw(stream.family, stream.size, stream.drawn)
        except InputError:  # a parameter need not suit every size
            return None

    def _cut_trials(self, once_each: OnceEach, cases: Sequence[Case], deadline: float) -> Iterator[Trial]:
        """Cut each instance down at random, and search the steps by bisection for the largest that is not too hard."""
        rng, misses = Random(self.supply.seed), 0
        for given in cycle(cases):
            steps, misses = list(self._cuts(given, rng, deadline)), misses + 1
            while steps and monotonic() < deadline:
                middle = len(steps) // 2
                trial = self._timed(once_each, steps[middle], self.examiner.limits.time_s / 2)
                if trial:
                    misses = 0
                    yield trial
                steps = steps[middle + 1 :] if trial and _is_too_hard(trial) else steps[:middle]
            if misses == MAX_MISSES or monotonic() > deadline:
                return

    def _cuts(self, given: Case, rng: Random, deadline: float) -> Iterator[Case]:
        """Yield ever simpler instances, each one of the boldest few steps from the one before."""
        problem, instance, scope = self.supply.problem, given.instance, self.scope.around(given.instance)
        assert problem.shrink
        for _ in range(MAX_CUTS):
            with blaming(f"shrinking an instance of {problem.name}"):
                steps = [*islice(filter(scope.admits, problem.shrink(instance)), CUTS_TO_CHOOSE_FROM)]
            if not steps or monotonic() > deadline:
                return
            instance = rng.choice(steps)
            yield Case(given.task, instance, given.name, CUT, problem.size_of(instance))


def _is_too_hard(trial: Trial) -> bool:
    """Whether a smaller instance might get the verdict that this one did not."""
    return not (trial.is_confirmed or (trial.is_heuristic and trial.runs[0].solution) or _outcome(trial) == "missed")


def _outcome(trial: Trial | None) -> Ending:
    if not trial or trial.runs[0].status == "unsupported":
        return "missed"
    return "finished" if trial.is_finished or trial.is_heuristic else "unfinished"


@dataclass(order=True)
class Stream:
    """The instances of one family at one size. The stream with the lowest `due` is tried next."""

    due: float
    size: int
    family: str
    drawn: int = 0
    misses: int = 0
    timed_out: int = 0
    has_opened_next: bool = False


class Schedule:
    """Shares the time equally between small sizes, which show most faults, and large ones.

    A family's next size is queued once the solver has finished the one below it. Among the small streams, or among
    the large ones, the order depends on measured time only after a slow run.
    """

    def __init__(self, sizes: Mapping[str, Sequence[int]]) -> None:
        self._sizes = sizes
        self._queues: tuple[list[Stream], list[Stream]] = ([], [])
        self._spent = [0.0, 0.0]
        for family in sizes:
            self._open_next(family, -1, 0)

    def take(self) -> Stream | None:
        kind = min((kind for kind in (0, 1) if self._queues[kind]), key=self._spent.__getitem__, default=None)
        return None if kind is None else heapq.heappop(self._queues[kind])

    def put_back(self, stream: Stream, outcome: Ending, took_s: float) -> None:
        """Record a turn, and queue the stream again unless it is used up."""
        stream.drawn += 1
        if outcome == "unfinished":
            stream.timed_out += 1
        else:
            self._spent[stream.size > LARGEST_SMALL] += took_s
        delay = took_s / TURN_S if took_s > SLOW_S else 0
        # A solver that is stuck on a tiny instance may still manage larger ones, but other families come first.
        if not stream.has_opened_next and (outcome != "unfinished" or stream.size < 3):
            self._open_next(stream.family, stream.size, stream.due + (delay if outcome == "unfinished" else 0))
            stream.has_opened_next = True
        stream.misses = stream.misses + 1 if outcome == "missed" else 0
        if stream.misses < MAX_MISSES and stream.timed_out < 2:
            stream.due += (1 + (stream.size / 4) ** 2) * BACKOFF**stream.misses + delay
            self._push(stream)

    def _open_next(self, family: str, after: int, due: float) -> None:
        if later := [size for size in self._sizes[family] if size > after]:
            self._push(Stream(due + min(later[0], 3), later[0], family))

    def _push(self, stream: Stream) -> None:
        heapq.heappush(self._queues[stream.size > LARGEST_SMALL], stream)
