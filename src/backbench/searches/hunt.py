"""Hunts for an instance on which a solver fails, from tiny ones upward, through every family."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from time import monotonic

from backbench.as_written import was_unreadable
from backbench.catalog.cases import to_json
from backbench.catalog.solvers import Solver
from backbench.core.errors import InputError

from .examiner import Examiner, Finding, Trial
from .schedule import Outcome, Schedule
from .scope import Scope
from .search import Candidate, search
from .supply import Supply

MIN_ANYTIME_S = 0.02


@dataclass
class Tally:
    """Counts of the instances that a hunt tried, by outcome."""

    checked: Counter[str] = field(default_factory=Counter)
    """For each family, how many answers were independently confirmed, or had at least a valid solution."""
    largest: dict[str, int] = field(default_factory=dict)
    unproved: int = 0
    """How many of those were solutions that the solver did not claim to be the best, or all."""
    unconfirmed: int = 0
    """How many answers had nothing to be compared with."""
    declined: Counter[str] = field(default_factory=Counter)
    unread: list[str] = field(default_factory=list)
    """The instances, as JSON, on which code as written ran and no answer was found in its output."""
    unfinished: list[str] = field(default_factory=list)
    """The instances on which time or memory ran out."""
    seconds: float = 0.0

    def add(self, trial: Trial) -> None:
        case, (run,) = trial.case, trial.runs
        if run.status == "unsupported":
            self.declined[run.detail] += 1
        elif trial.corroborated or (trial.is_heuristic and run.solution is not None):
            self.checked[case.family] += 1
            self.largest[case.family] = max(self.largest.get(case.family, 0), case.size or 0)
            self.unproved += not trial.corroborated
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


@dataclass
class Hunt:
    """The search goal of finding a fault. A disputed answer is kept as the result unless a proven fault turns up."""

    examiner: Examiner
    suspect: Solver
    supply: Supply
    scope: Scope
    budget_s: float
    advance: Callable[[float], None]
    """Called with the seconds that each turn took of the budget."""
    finding: Finding | None = None
    tally: Tally = field(default_factory=Tally)
    _outcome: Outcome = "missed"
    _anytime_s: float = 0.0
    """The time limit for a solver that uses all the time it gets, once it is known to."""

    def run(self) -> None:
        started = monotonic()
        search(self.examiner, self)
        self.tally.seconds = monotonic() - started

    def candidates(self) -> Iterator[Candidate]:
        limit_s, schedule = self.examiner.limits.time_s, Schedule(self.supply.sizes_for(self.scope))
        spent_s = timed_out_s = 0.0
        # Time lost to time-outs is not charged to the budget, up to an amount equal to the budget.
        while not self.finding_is_proven and spent_s - min(timed_out_s, self.budget_s) < self.budget_s:
            if not (stream := schedule.take()):
                break
            before = monotonic()
            try:
                case = self.supply.draw(stream.family, stream.size, stream.drawn)
            except InputError:  # a parameter need not suit every size
                pass
            else:
                if self.scope.admits(case.instance):
                    # A stream gets a quarter of the time limit until that proves too short.
                    allowed_s = limit_s if stream.timed_out else self._anytime_s or limit_s / 4
                    yield Candidate(case, [self.suspect], allowed_s)
            took_s = monotonic() - before
            outcome, self._outcome = self._outcome, "missed"  # it stays so unless `improves` is called
            schedule.put_back(stream, outcome, took_s)
            spent_s += took_s
            if outcome == "unfinished":
                timed_out_s += took_s
            else:
                self.advance(took_s)

    @property
    def finding_is_proven(self) -> bool:
        return self.finding is not None and self.finding.verdict != "disputed"

    def improves(self, trial: Trial) -> bool:
        (run,) = trial.runs
        if not trial.is_finished and trial.is_heuristic:
            first_s = run.trace[0][0] if run.trace else 0
            self._anytime_s = min(self.examiner.limits.time_s / 4, max(self._anytime_s, 10 * first_s, MIN_ANYTIME_S))
        has_ended = trial.is_finished or trial.is_heuristic
        self._outcome = "missed" if run.status == "unsupported" else "finished" if has_ended else "unfinished"
        for finding in trial.findings:
            if finding.verdict != "disputed":
                self.finding = finding
                return True
            self.finding = self.finding or finding
        if was_unreadable(run):
            self.tally.unread.append(to_json(self.examiner.problem, trial.case.instance))
        else:
            self.tally.add(trial)
        return False
