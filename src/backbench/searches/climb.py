"""Searches for the instance of one size on which a solver does most work, or does worst against another."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random
from time import monotonic
from typing import Any

from backbench.catalog.solvers import Solver
from backbench.core.errors import InputError, blaming
from backbench.core.records import Case, Run

from .examiner import Examiner, Finding, Trial
from .scope import Scope
from .search import Candidate
from .supply import Supply
from .work import Effort, Work

FAMILY_SHARE, FAMILY_SEEDS = 0.2, 30
WAITING_SHARE = 0.2  # of the time, for witnesses that do not finish
MAX_MISSES = 2000
# While climbing, a rival counts as no quicker than this. Otherwise the climb seeks instances that both solve at once.
QUICK_S = 0.02


def _height(work: Work) -> tuple[bool, float]:
    return work.rank(QUICK_S)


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
    sampled: list[Work] = field(default_factory=list)
    effort: Effort = field(default_factory=Effort)
    _leaders: dict[str, Work] = field(default_factory=dict)
    _in_nodes: bool | None = None
    """Whether work is measured in nodes. The first run that finishes, or reports any, decides it."""
    _misses: int = 0

    @property
    def leaders(self) -> list[Work]:
        """For each family, the worst instance that it or its mutations gave, worst first."""
        return sorted(self._leaders.values(), key=_height, reverse=True)

    def candidates(self) -> Iterator[Candidate]:
        started = last = monotonic()
        begun: set[str] = set()
        for case in () if self.finding else self._cases(started):
            self.advance(took_s := monotonic() - last)
            self.examiner.waiting_s += WAITING_SHARE * took_s
            last, self._misses = monotonic(), self._misses + 1
            # With nothing to show yet, each family still gets its first turn.
            is_first_round = not self.sampled and case.family not in begun
            begun.add(case.family)
            if (last - started > self.budget_s and not is_first_round) or self._misses > MAX_MISSES:
                return
            if self.supply.problem.size_of(case.instance) in (None, self.size) and self.scope.admits(case.instance):
                yield Candidate(case, [self.solver], self.examiner.limits.time_s)

    def _cases(self, started: float) -> Iterator[Case]:
        problem, rng = self.supply.problem, Random(self.supply.seed)
        families = [name for name in self.supply.families if problem.families[name].has_size(self.size)]
        for number in count() if families else ():
            is_enough = number >= FAMILY_SEEDS or monotonic() - started > FAMILY_SHARE * self.budget_s
            if problem.mutate and self._leaders and is_enough:
                break
            for family in families.copy():
                try:
                    yield self.supply.draw(family, self.size, number)
                except InputError:  # a parameter or the size need not suit every family
                    if len(families) == 1:
                        raise
                    families.remove(family)
        # Without a rival, nothing can be shown to be worse than a run that did not finish.
        while (ranked := self.leaders) and (self.rival or not ranked[0].run.ran_out):
            # Mostly the best line goes on, but another may have further to climb.
            parent = ranked[min(int(rng.expovariate(0.8)), len(ranked) - 1)].case
            instance = self._mutated(parent.instance, rng)
            yield replace(parent, instance=instance, name=f"a mutation of {parent.family}", generated=False)

    def _mutated(self, instance: Any, rng: Random) -> Any:
        problem = self.supply.problem
        assert problem.mutate
        with blaming(f"mutating an instance of {problem.name}"):
            for _ in range(rng.choice((1, 1, 1, 2, 2, 4))):
                with suppress(ValueError):  # a mutation may pass a limit on input
                    instance = problem.mutate(instance, rng)
                if not isinstance(instance, problem.instance):
                    raise ValueError(f"mutate must return a {problem.instance.__name__}, not {type(instance).__name__}")
        return instance

    def improves(self, trial: Trial) -> bool:
        """Record a trial. The climb goes on from where it is, so only a fault counts as an improvement."""
        case, (run,), self._misses = trial.case, trial.runs, 0
        self._note(trial)
        self.effort.add(case, run, trial.corroborated)
        if self.finding or run.status == "unsupported":
            return bool(self.finding)
        if self._in_nodes is None and (run.has_finished or run.nodes is not None):
            self._in_nodes = not self.rival and run.nodes is not None
        leader = self._leaders.get(case.family)
        if work := self._with_rival(self._work(case, run), None if case.generated else leader):
            if not (work.in_nodes or run.ran_out or (leader and _height(work) <= _height(leader))):
                work = self._timed_again(work)
            if case.generated:
                self.sampled.append(work)
            if not leader or _height(work) >= _height(leader):  # an equal height moves the climb across a plateau
                self._leaders[case.family] = work
        return bool(self.finding)

    def measure(self, case: Case, timings: int) -> Work:
        """Run an instance afresh, judge all the runs, and return those of median time."""
        solvers: list[Solver] = []
        runs: list[Run] = []
        medians = []
        for solver in filter(None, (self.solver, self.rival)):
            own = [self._run_afresh(solver, case)]
            while len(own) < timings and own[-1].has_finished:
                own.append(self._run_afresh(solver, case))
            solvers, runs = solvers + [solver] * len(own), runs + own
            medians.append(sorted(own, key=lambda run: (run.ran_out, run.time_s))[len(own) // 2])
        self._examine(case, solvers, runs)
        return self._work(case, *medians)

    def _work(self, case: Case, run: Run, rival_run: Run | None = None) -> Work:
        return Work(case, run, rival_run, bool(self._in_nodes), self.examiner.limits.time_s)

    def _with_rival(self, work: Work, leader: Work | None) -> Work | None:
        """Add the rival's run, if there is one. Return None if it fails, or is too slow for the leader to be beaten."""
        if not self.rival:
            return work
        if (needed_s := work.time_s / _height(leader)[1] if leader else work.limit_s) < QUICK_S and leader:
            return None
        rival_run = self._examine(work.case, [self.solver, self.rival], [work.run], min(work.limit_s, 2 * needed_s))
        return work._replace(rival_run=rival_run) if rival_run.has_finished else None

    def _timed_again(self, work: Work) -> Work:
        """Take the lesser of two timings, as one that was long by chance would block its line."""
        again = self._examine(work.case, [self.solver])
        if again.time_s < work.run.time_s / 2:  # it may have remembered the answer. A new worker costs more, but cannot
            again = self._examine(work.case, [self.solver], [self._run_afresh(self.solver, work.case)])
        return work._replace(run=again) if again.has_finished and again.time_s < work.run.time_s else work

    def _run_afresh(self, solver: Solver, case: Case) -> Run:
        return self.examiner.supervisor.run(self.supply.problem, solver, case, self.examiner.limits, repeat=0)

    def _examine(
        self, case: Case, solvers: Sequence[Solver], done: Sequence[Run] = (), limit_s: float | None = None
    ) -> Run:
        """Judge the solvers' runs, making those that are not `done`, and return the last."""
        self._note(trial := self.examiner.examine(case, solvers, limit_s, done=done))
        return trial.runs[-1]

    def _note(self, trial: Trial) -> None:
        self.finding = self.finding or next(iter(trial.findings), None)
