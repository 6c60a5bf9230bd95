"""Searches for better settings of a solver, and cuts them down to the changes that matter.

A *trial* is a set of changes to the user's settings, which Optuna proposes. It races the best so far on the same
*draws*, each an instance with a seed, and is stopped once it is clearly behind. Every answer is judged, together with
all others on its instance. Last, each change of the winner is undone in turn, on new draws.

Nothing here proves a gain: the best of many noisy trials always looks good. So `hold_back` first sets instances aside,
for one final comparison whose time the search leaves free.

Every decision depends only on the runs and on the times at which they ended. Given the same runs again, the search
takes the same path, which is how it resumes.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import ceil, inf, log
from random import Random
from statistics import fmean, median
from typing import Any, NamedTuple, Protocol

from backbench.core.errors import InputError
from backbench.core.instances import to_json
from backbench.core.problem import Problem
from backbench.core.records import Case, Run
from backbench.core.solver import Pairs, Solver, write_settings
from backbench.judging.judge import judge
from backbench.modeling.model import Data

from .tuning_space import Interval, Space

YOURS: Pairs = ()
MIN_TO_SEARCH, MIN_HELD_BACK = 3, 6
FINAL_PAIRS = 9
"""With this many, a gain can be sure although it loses on one."""
MAX_DRAWS, MAX_TRIALS = 30, 1000
TRIALS_WANTED = 25
"""A trial gets as many draws as leave time for about this many trials."""
CAP = 2
"""A trial is stopped when it has taken this many times as long as the best, on the same draws."""
TO_WIN, TO_MATTER = 1.05, 1.1
"""The factors in time by which a trial must beat the best, and by which a change must help to be kept."""


class Draw(NamedTuple):
    instance: int
    repeat: int


class Gain(NamedTuple):
    """How many times as good one setting is as another, on the first key of the ranking that tells them apart."""

    factor: float = 1
    key: str = ""

    def exceeds(self, noise: float) -> bool:
        return self.factor > (noise if self.key in ("time", "integral") else 1)

    def is_behind(self, margin: float) -> bool:
        """Whether it is behind by more than this share. Objective values vary far less than times do."""
        return 1 / self.factor > 1 + margin / (25 if self.key == "gap" else 1)


class TrialRecord(NamedTuple):
    settings: str
    spent_s: float
    gain: float
    outcome: str


class Rejection(NamedTuple):
    """Why settings were thrown out: they were "wrong", "disputed" or "crashed" on an instance."""

    settings: str
    outcome: str
    instance: str
    evidence: str


class SearchRecord(NamedTuple):
    """What a search found. It is stored as JSON, with the settings of the final comparison."""

    changes: dict[str, Any]
    effects: dict[str, Gain]
    """What each change gains, where there was time to undo it."""
    dropped: int
    in_own_terms: list[str]
    in_our_terms: str
    engine: str
    """That of the user's own settings."""
    is_built_in: bool
    """Whether the changes come from our own lists, in which nothing weakens a proof."""
    rejections: list[Rejection]
    trials: list[TrialRecord]
    runs: int
    is_held_back: bool


class Bench(Protocol):
    """Where the runs are made."""

    spent_s: float
    """How much of the budget was used when the last run ended."""

    def run(self, solver: Solver, draws: Sequence[tuple[Case, int]], limit_s: float) -> list[Run]: ...

    def references(self, case: Case) -> Sequence[Run]: ...


def hold_back(problem: Problem[Any], cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """Return the instances for the search, and those for the final comparison. With too few, both are all of them."""
    distinct = list({_content(problem, case.instance): case for case in reversed(cases)}.values())
    Random(0).shuffle(distinct)
    if len(distinct) < MIN_TO_SEARCH + MIN_HELD_BACK:
        return distinct, distinct
    searched = min(len(distinct) // 2, len(distinct) - MIN_HELD_BACK, MAX_DRAWS)
    return distinct[:searched], distinct[searched:]


def _content(problem: Problem[Any], instance: Any) -> str:
    """Return what copies of an instance have in common, although their files may differ in layout or comments."""
    if not isinstance(instance, Data):
        return to_json(problem, instance)

    def read(suffix: str, text: str) -> object:
        with suppress(ValueError):
            return json.loads(text)
        return instance.parameters if suffix == ".dzn" and instance.parameters else text.split()

    return json.dumps([instance.params, *(read(*file) for file in instance.files)], sort_keys=True)


def changed(solver: Solver, changes: Pairs) -> Solver:
    settings = tuple(sorted({**dict(solver.settings), **dict(changes)}.items()))
    shown = write_settings(solver.settings)
    label = solver.label.removesuffix(shown) + write_settings(settings if solver.label.endswith(shown) else changes)
    return replace(solver, label=label, settings=settings)


class _OutOfTime(Exception):
    pass


@dataclass
class Tuner:
    problem: Problem[Any]
    space: Space
    searched: list[Case]
    held_back: list[Case]
    bench: Bench
    compare: Callable[[Sequence[Run], Sequence[Run]], Gain]
    """Ranks two settings by their runs on the same draws."""
    budget_s: float
    limit_s: float
    repeat: int = 1
    may_cap: bool = True
    """False if the ranking does not go by time first, so that a slow trial can still win."""
    show: Callable[[str], object] = lambda doing: None

    trials: list[tuple[Pairs, TrialRecord]] = field(default_factory=list)
    winners: dict[Pairs, float] = field(default_factory=lambda: {YOURS: 1.0})
    """Each setting that has been the best, in order, with its estimated gain over the user's."""
    faults: dict[Pairs, tuple[Draw, Rejection]] = field(default_factory=dict)
    effects: dict[str, Gain] = field(default_factory=dict)
    dropped: int = 0

    def __post_init__(self) -> None:
        self._runs = defaultdict[Pairs, dict[Draw, Run]](dict)
        self._claims = defaultdict[int, dict[object, list[tuple[Pairs, Draw, Run]]]](dict)
        self._overheads_s: list[float] = []
        self._jobs, self._draws, self._made, self._is_trimming = 1, MIN_TO_SEARCH, 0, False

    def tune(self) -> SearchRecord:
        with suppress(_OutOfTime):
            self._search()
        self._is_trimming = True
        with suppress(_OutOfTime):
            self._blame()
            self._trim()
        return SearchRecord(
            changes=dict(self.best),
            effects={name: self.effects[name] for name, _ in self.best if name in self.effects},
            dropped=self.dropped,
            in_own_terms=list(self.space.in_own_terms(self.best)) if self.best else [],
            in_our_terms=self.space.in_our_terms(self.best),
            engine=self.space.engine(YOURS),
            is_built_in=self.space.given.keys() <= {"engine"},
            rejections=[
                rejection
                for changes, (_, rejection) in self.faults.items()
                if not any(other and set(other) < set(changes) for other in self.faults)
            ],
            trials=[
                trial._replace(outcome="thrown out") if self._is_barred(changes) else trial
                for changes, trial in self.trials
            ],
            runs=self._made,
            is_held_back=self.held_back is not self.searched,
        )

    @property
    def best(self) -> Pairs:
        return next((changes for changes in reversed(self.winners) if not self._is_barred(changes)), YOURS)

    # The search

    def _search(self) -> None:
        self.show("timing your own settings")
        for draw in map(self._draw, range(MIN_TO_SEARCH)):
            (run,) = self._measure(YOURS, [draw])
            self.space = replace(self.space, noted=self.space.noted or run.parameters)
        if not self.space.choices():
            example = f"{self.space.solver.relative_source or 'NAME'}[start=0.01..10.0,moves=[swap,two_opt]]"
            raise InputError(f"we know of nothing to tune in {self.space.solver.label}; say what, as in {example}")
        import optuna  # an extra, which reading a report must not need

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        guided, blind = optuna.samplers.TPESampler(seed=0, multivariate=False), optuna.samplers.RandomSampler(seed=0)
        study, openings = optuna.create_study(direction="maximize"), self._openings()
        tried: dict[Pairs, tuple[Pairs, float]] = {YOURS: (YOURS, 1)}
        repeats = 0
        # When even random proposals are all old ones, a small space is used up.
        while repeats < 100 and len(self.trials) < MAX_TRIALS and YOURS not in self.faults:
            if opening := next(openings, None):
                study.enqueue_trial(self.space.for_optuna(opening))
            study.sampler = blind if repeats >= 3 else guided
            changes = self.space.suggest(trial := study.ask())
            for name in [name for name, value in changes if self._is_barred(((name, value),))]:
                changes = self.space.with_change(changes, name)
            rival, gain = tried.get(changes, (None, 0))
            # A trial that lost to wrong settings gets another chance.
            if (rival is None or self._is_barred(rival)) and not self._is_barred(changes):
                rival, gain, repeats = self.best, self._try(changes), 0
                tried[changes] = rival, gain
            else:
                repeats += 1
            study.tell(trial, -inf if self._is_barred(changes) else log(gain))

    def _openings(self) -> Iterator[Pairs]:
        """Start Optuna with one change at a time to the best so far, as many at once are nearly always worse."""
        if any(isinstance(values, Interval) for values in self.space.given.values()):
            return
        done: set[tuple[str, str]] = set()
        while waiting := [
            (name, values)
            for name, values in self.space.choices(self.best).items()
            if (name, "" if name == "engine" else self.space.engine(self.best)) not in done
        ]:
            name, values = waiting[0]
            done.add((name, "" if name == "engine" else self.space.engine(self.best)))
            yield from (self.space.with_change(self.best, name, value) for value in values)

    def _try(self, changes: Pairs) -> float:
        """Race a trial against the best, and return its estimated gain over the user's settings."""
        best = self.best
        self.show(f"trial {len(self.trials) + 1}; best so far: {write_settings(best) or 'your own settings'}")
        affordable = self._jobs * self.budget_s / TRIALS_WANTED / self._cost_s(best)
        most = max(min(len(self.searched), MAX_DRAWS), FINAL_PAIRS, self._jobs)
        self._draws = max(self._draws, int(min(affordable, most)))
        draws = list(map(self._draw, range(self._draws)))
        gain, is_complete = self._race(changes, best, draws)
        estimate = self.winners[best] * gain.factor
        if has_won := is_complete and gain.exceeds(TO_WIN):
            self.winners.pop(changes, None)
            self.winners[changes] = estimate
        outcome = "best so far" if has_won else "no better" if is_complete else "stopped early"
        self.trials.append((changes, TrialRecord(write_settings(changes), self.bench.spent_s, estimate, outcome)))
        self._blame()
        return estimate

    def _race(self, changes: Pairs, rival: Pairs, draws: list[Draw]) -> tuple[Gain, bool]:
        """Return the gain of some changes over a rival, and whether they ran on all the draws."""
        theirs, ours, next_look = self._measure(rival, draws), list[Run](), 2
        for start in range(0, len(draws), self._jobs):
            end, cap_s = start + self._jobs, inf
            rival_s = sum(run.time_s for run in theirs[:end])
            if self.may_cap and not self._is_trimming and all(run.status == "solved" for run in theirs[start:end]):
                # The last term keeps a hiccup in a very short run from ending the trial.
                cap_s = max(CAP * rival_s - sum(run.time_s for run in ours), 0) + self.limit_s / 20
            ours += self._measure(changes, draws[start:end], cap_s)
            if changes in self.faults or any(draw not in self._runs[changes] for draw in draws[start:end]):
                return Gain(min(1, (rival_s + 1e-6) / (sum(run.time_s for run in ours) + 1e-6)), "time"), False
            if next_look <= len(ours) < len(draws):
                gain, next_look = self.compare(ours, theirs[:end]), 2 * len(ours)
                if gain.is_behind((4 if self._is_trimming else 1) / len(ours)):
                    return gain, False
        return self.compare(ours, theirs), True

    def _trim(self) -> None:
        """Undo each change in turn. The draws are new, as the winner was chosen for its luck on the old ones."""
        if len(self.best) < 2:  # the final comparison tests a single change
            return
        affordable = self._jobs * self._left_s() / (2 * (len(self.best) + 1) * self._cost_s(self.best))
        draws = [self._draw(self._draws + number) for number in range(max(2, min(int(affordable), self._draws)))]
        for name in reversed(self.space.choices(self.best)):
            best = self.best
            if name in dict(best) and len(best) > 1 and not self._is_barred(rest := self.space.with_change(best, name)):
                self.show(f"undoing {name}")
                loss, _ = self._race(rest, best, draws)
                if rest in self.faults:
                    continue
                self.effects[name] = Gain(1 / loss.factor, loss.key)
                if rest and not self.effects[name].exceeds(TO_MATTER):
                    self.dropped += len(best) - len(rest)
                    self.winners.pop(rest, None)
                    self.winners[rest] = self.winners[best]

    # Making runs, and judging them

    def _draw(self, number: int) -> Draw:
        return Draw(number % len(self.searched), number // len(self.searched))

    def _measure(self, changes: Pairs, draws: Sequence[Draw], cap_s: float = inf) -> list[Run]:
        """Return a run for each draw. Those that end within the cap are kept for next time."""
        runs = dict(self._runs[changes])
        missing = [draw for draw in draws if draw not in runs]
        while batch := missing[: self._jobs]:
            del missing[: len(batch)]
            began_s, limit_s = self.bench.spent_s, min(self.limit_s, cap_s, self._left_s())
            if limit_s <= 0:
                raise _OutOfTime
            cases = [(self.searched[draw.instance], draw.repeat) for draw in batch]
            made = self.bench.run(changed(self.space.solver, changes), cases, limit_s)
            self._overheads_s.append(max(0, self.bench.spent_s - began_s - max(run.time_s for run in made)))
            self._made += len(made)
            self._jobs = made[0].jobs
            for draw, run in zip(batch, made):
                runs[draw] = run
                self._judge(changes, draw, run)
                if limit_s == self.limit_s or run.status not in ("timeout", "unproved"):
                    self._runs[changes][draw] = run
            if limit_s < min(self.limit_s, cap_s) and not self._runs[changes].keys() >= set(batch):
                raise _OutOfTime
        return [runs[draw] for draw in draws]

    def _judge(self, changes: Pairs, draw: Draw, run: Run) -> None:
        """Judge an instance again, as a new solution can convict an old run. Runs that claim the same count as one."""
        case, claims = self.searched[draw.instance], self._claims[draw.instance]
        if run.status == "crashed":
            self._reject(changes, draw, "crashed", run.detail)
        claim = run.status, run.answer, run.value, run.bound, run.digest, run.flaw
        claims.setdefault(claim, []).append((changes, draw, run))
        ruling = judge(self.problem, case, [same[0][2] for same in claims.values()], self.bench.references(case))
        own = {(run.answer, run.digest) for at, run in self._runs[YOURS].items() if at.instance == draw.instance}
        for same, verdict in zip(claims.values(), ruling.verdicts):
            for changes, draw, run in same if verdict.verdict in ("wrong", "disputed") else ():
                # Where nothing shows who is right, the user's own answer stands.
                if verdict.verdict == "wrong" or (changes and (run.answer, run.digest) not in own):
                    self._reject(changes, draw, verdict.verdict, verdict.detail)

    def _reject(self, changes: Pairs, draw: Draw, outcome: str, evidence: str) -> None:
        rejection = Rejection(write_settings(changes), outcome, self.searched[draw.instance].name, evidence)
        self.faults.setdefault(changes, (draw, rejection))

    def _blame(self) -> None:
        """Where several changes together gave a wrong answer, try each of them alone."""
        for changes in self._wrong():
            for name, value in changes:
                if name == "engine" or "engine" not in dict(changes):  # the others may mean nothing without it
                    self._measure(((name, value),), [self.faults[changes][0]])

    def _wrong(self) -> list[Pairs]:
        """Return the settings that gave a wrong answer, but for those of which a part did so alone."""
        wrong = [changes for changes, (_, why) in self.faults.items() if changes and why.outcome != "crashed"]
        return [changes for changes in wrong if not any(self._values(part) < self._values(changes) for part in wrong)]

    def _is_barred(self, changes: Pairs) -> bool:
        """Whether the changes have failed, or share a value with some that gave a wrong answer."""
        has_failed = bool(changes) and changes in self.faults
        return has_failed or any(self._values(wrong) & self._values(changes) for wrong in self._wrong())

    def _values(self, changes: Pairs) -> set[tuple[str, Any]]:
        """A range counts as one value. Otherwise the search would settle on one that is too seldom wrong to catch."""
        return {(name, None if isinstance(self.space.given.get(name), Interval) else value) for name, value in changes}

    # Sharing out the budget

    @property
    def rounds(self) -> int:
        """How many seeds each instance gets in the final comparison."""
        return max(self.repeat, 1 if self.held_back is not self.searched else ceil(FINAL_PAIRS / len(self.searched)))

    def final_cases(self) -> list[Case]:
        """Return as many of the held-back instances as fit in a quarter of the budget, but enough for the test."""
        if YOURS in self.faults:
            return [self.searched[self.faults[YOURS][0].instance]]
        return self.held_back[: max(FINAL_PAIRS, int(self.budget_s / 4 / self._final_case_s()))]

    def _final_case_s(self) -> float:
        return self.rounds * (self._cost_s(YOURS) + self._cost_s(self.best)) / self._jobs

    def _cost_s(self, changes: Pairs) -> float:
        """Estimate the time of one run, with its checking."""
        times_s = [run.time_s for run in self._runs[changes].values()] or [self.limit_s]
        return fmean(times_s) + median(self._overheads_s[1:] or [0]) + 1e-3

    def _left_s(self) -> float:
        """Return the time that this stage has left."""
        if not self._overheads_s:
            return self.limit_s
        # The first run waited for workers to start, as each round of the final comparison will.
        starting_s = self._overheads_s[0]
        usable_s, loading_s = self.budget_s - starting_s, starting_s * (0.6 + self.rounds / 2)
        final_s = loading_s + 1.25 * len(self.final_cases()) * self._final_case_s() + self.limit_s
        trial_s = (self.bench.spent_s - starting_s) / (len(self.trials) + 1)
        trimming_s = min(1.25 * (len(self.best) + 1) * trial_s + 2 * self._cost_s(YOURS), 0.15 * usable_s)
        trimming_s *= not self._is_trimming and len(self.space.choices(self.best)) > 1
        return self.budget_s - min(final_s, 0.6 * usable_s) - trimming_s - self.bench.spent_s
