"""Hunts for an instance on which a solver fails, from tiny ones upward, through every family."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from backbench.catalog.cases import generated_case
from backbench.catalog.solvers import Solver
from backbench.core.contract import Task
from backbench.core.errors import InputError

from .examiner import Examiner, Finding, Trial
from .schedule import Outcome, Schedule
from .search import Candidate, search


@dataclass
class Tally:
    """Counts of the instances that a hunt tried, by outcome."""

    checked: Counter[str] = field(default_factory=Counter)
    """For each family, how many answers were independently confirmed."""
    largest: dict[str, int] = field(default_factory=dict)
    unconfirmed: int = 0
    """How many answers had nothing to be compared with."""
    declined: Counter[str] = field(default_factory=Counter)
    unfinished: list[str] = field(default_factory=list)
    """The instances on which time or memory ran out."""
    seconds: float = 0.0

    def add(self, trial: Trial) -> None:
        case, (run,) = trial.case, trial.runs
        if not trial.is_finished:
            self.unfinished.append(case.name)
        elif run.status == "unsupported":
            self.declined[run.detail] += 1
        elif trial.corroborated:
            self.checked[case.family] += 1
            self.largest[case.family] = max(self.largest.get(case.family, 0), case.size or 0)
        else:
            self.unconfirmed += 1


@dataclass
class Hunt:
    """The search goal of finding a fault. A disputed answer is kept as the result unless a proven fault turns up."""

    examiner: Examiner
    suspect: Solver
    task: Task
    families: Sequence[str]
    params: Mapping[str, Any]
    """The families' parameters. One that names a field of the instance is set on every instance."""
    budget_s: float
    seed: int
    advance: Callable[[float], None]
    """Called with the seconds of the budget spent so far."""
    finding: Finding | None = None
    tally: Tally = field(default_factory=Tally)
    _outcome: Outcome = "repeated"

    def run(self) -> None:
        started = monotonic()
        search(self.examiner, self)
        self.tally.seconds = monotonic() - started

    def candidates(self) -> Iterator[Candidate]:
        if self.finding:
            return
        problem, limit_s = self.examiner.problem, self.examiner.limits.time_s
        schedule = Schedule({name: problem.families[name] for name in self.families})
        started, timed_out_s, has_drawn, refusal = monotonic(), 0.0, False, None
        # Time lost to time-outs is not charged to the budget, up to an amount equal to the budget.
        while (spent := monotonic() - started - min(timed_out_s, self.budget_s)) < self.budget_s:
            if not (stream := schedule.take()):
                break
            self.advance(spent)
            before = monotonic()
            try:
                seed = self.seed * 10**9 + stream.drawn
                case = generated_case(problem, self.task, stream.family, stream.size, seed, self.params)
            except InputError as error:  # a parameter need not suit every size
                refusal = error
            else:
                has_drawn = True
                # A stream gets a quarter of the time limit until that proves too short.
                yield Candidate(case, [self.suspect], limit_s if stream.timed_out else limit_s / 4)
            took_s = monotonic() - before
            outcome, self._outcome = self._outcome, "repeated"  # it stays so unless `improves` is called
            schedule.put_back(stream, outcome, took_s)
            if outcome == "unfinished":
                timed_out_s += took_s
        if refusal and not has_drawn:
            raise refusal

    def improves(self, trial: Trial) -> bool:
        self._outcome = "finished" if trial.is_finished else "unfinished"
        for finding in trial.findings:
            if finding.verdict != "disputed":
                self.finding = finding
                return True
            self.finding = self.finding or finding
        self.tally.add(trial)
        return False
