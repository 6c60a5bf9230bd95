"""Searches for the instance of one size on which a solver does most work, or does worst against another."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random
from time import monotonic
from typing import NamedTuple

from backbench.catalog.solvers import Solver
from backbench.core.errors import InputError, blaming
from backbench.core.records import Case, Run

from .examiner import Examiner, Finding, Trial
from .scope import Scope
from .search import Candidate
from .supply import Supply

FAMILY_SHARE, FAMILY_SEEDS = 0.2, 30
WITNESS_SHARE = 0.2  # of the time. Slower witnesses would leave none for the climb
MAX_MISSES = 2000
# While climbing, a rival counts as no quicker than this. Otherwise the climb seeks instances that both solve at once.
QUICK_S = 0.02


class Scored(NamedTuple):
    score: float
    case: Case


@dataclass
class Climb:
    """The search goal of the greatest work. It samples the families, and then mutates the worst instance of each."""

    examiner: Examiner
    solver: Solver
    rival: Solver | None
    supply: Supply
    scope: Scope
    size: int
    budget_s: float
    advance: Callable[[float], None]
    finding: Finding | None = None
    sampled: list[Scored] = field(default_factory=list)
    leaders: dict[str, Scored] = field(default_factory=dict)
    """For each family, the worst instance that it or its mutations gave."""
    tried: int = 0
    counts_nodes: bool | None = None
    """Whether work is measured in nodes. The first run decides it."""
    _misses: int = 0

    def candidates(self) -> Iterator[Candidate]:
        started = last = monotonic()
        for case in () if self.finding else self._cases(started):
            self.advance(took_s := monotonic() - last)
            self.examiner.witness_time_s += WITNESS_SHARE * took_s
            last, self._misses = monotonic(), self._misses + 1
            if (last - started > self.budget_s and self.sampled) or self._misses > MAX_MISSES:
                return
            if self.supply.problem.size_of(case.instance) in (None, self.size) and self.scope.admits(case.instance):
                yield Candidate(case, [self.solver], self.examiner.limits.time_s)

    def _cases(self, started: float) -> Iterator[Case]:
        problem, rng = self.supply.problem, Random(self.supply.seed)
        families = [name for name in self.supply.families if problem.families[name].has_size(self.size)]
        for number in count() if families else ():
            is_enough = number >= FAMILY_SEEDS or monotonic() - started > FAMILY_SHARE * self.budget_s
            if problem.mutate and self.leaders and number and is_enough:
                break
            for family in families:
                try:
                    yield self.supply.draw(family, self.size, number)
                except InputError:  # a parameter need not suit every family
                    if not self.supply.sample or len(families) == 1:
                        raise
        while problem.mutate and self.leaders:
            # Mostly the best line goes on, but another may have further to climb.
            ranked = sorted(self.leaders.values(), key=lambda each: -each.score)
            parent = ranked[min(int(rng.expovariate(0.8)), len(ranked) - 1)].case
            instance = parent.instance
            with blaming(f"mutating an instance of {problem.name}"):
                for _ in range(rng.choice((1, 1, 1, 2, 2, 4))):
                    with suppress(ValueError):  # a mutation may pass a limit on input
                        instance = problem.mutate(instance, rng)
            yield replace(parent, instance=instance, name=f"a mutation of {parent.family}", generated=False)

    def improves(self, trial: Trial) -> bool:
        """Record a trial. The climb goes on from where it is, so only a fault counts as an improvement."""
        case, (run,) = trial.case, trial.runs
        self.tried, self._misses = self.tried + 1, 0
        if self._has_fault(trial) or run.status == "unsupported":
            return bool(self.finding)
        if self.counts_nodes is None:
            self.counts_nodes = not self.rival and run.nodes is not None
        to_beat = self.leaders[case.family].score if case.family in self.leaders else 0
        score = self._score(case, run, 0 if case.generated else to_beat)
        if score > to_beat and not self.counts_nodes and run.status != "timeout":  # a lucky timing would block its line
            again = self.examiner.supervisor.run(self.supply.problem, self.solver, case, self.examiner.limits, repeat=0)
            score *= min(1, again.time_s / run.time_s)
        if case.generated and score:
            self.sampled.append(Scored(score, case))
        if score >= to_beat and score:  # an equal score moves the climb across a plateau
            self.leaders[case.family] = Scored(score, case)
        return bool(self.finding)

    def _score(self, case: Case, run: Run, to_beat: float) -> float:
        """Return the work, or the ratio of the times. It is 0 where the rival is too slow for it to matter."""
        if not self.rival:
            return (run.nodes or 0) if self.counts_nodes else run.time_s
        limit_s = self.examiner.limits.time_s
        if (needed_s := run.time_s / to_beat if to_beat else limit_s) < QUICK_S:
            return 0
        trial = self.examiner.examine(case, [self.solver, self.rival], min(limit_s, 2 * needed_s), done=[run])
        if self._has_fault(trial) or trial.runs[1].status != "solved":
            return 0
        return run.time_s / max(trial.runs[1].time_s, QUICK_S)

    def _has_fault(self, trial: Trial) -> bool:
        self.finding = self.finding or next(iter(trial.findings), None)
        return bool(trial.findings)
