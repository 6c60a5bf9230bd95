"""Hunts for an instance on which a solver fails, from tiny ones upward, through every family."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any

from backbench.catalog.generating import generated_case, to_json
from backbench.catalog.names import Solver
from backbench.core.contract import Task
from backbench.core.errors import InputError
from backbench.core.records import Case

from .schedule import Outcome, Schedule, Stream
from .trial import Bench, Finding, Trial


@dataclass
class Tally:
    """What a hunt tried."""

    checked: Counter[str] = field(default_factory=Counter)
    """By family, the instances whose answer was held against an independent one."""
    largest: dict[str, int] = field(default_factory=dict)
    unconfirmed: int = 0
    """Answered, with any solution checked, but nothing else finished to compare with."""
    declined: Counter[str] = field(default_factory=Counter)
    unfinished: list[str] = field(default_factory=list)
    """The instances on which time or memory ran out."""
    seconds: float = 0.0

    def add(self, case: Case, trial: Trial) -> Outcome:
        (run,) = trial.runs
        if run.status in ("timeout", "memout"):
            self.unfinished.append(case.name)
            return "unfinished"
        if run.status == "unsupported":
            self.declined[run.detail] += 1
        elif trial.corroborated:
            self.checked[case.family] += 1
            self.largest[case.family] = max(self.largest.get(case.family, 0), case.size or 0)
        else:
            self.unconfirmed += 1
        return "finished"


def hunt(
    bench: Bench,
    solver: Solver,
    task: Task,
    families: Sequence[str],
    params: Mapping[str, Any],
    *,
    budget_s: float,
    seed: int,
    advance: Callable[[float], None] = lambda seconds: None,
) -> tuple[Finding | None, Tally]:
    """A parameter that is a field of the instance is set on every instance."""
    problem, tally = bench.problem, Tally()
    schedule = Schedule({name: problem.families[name] for name in families})
    # A stream gets a quarter of the time limit until that proves too short.
    hasty = replace(bench, limits=replace(bench.limits, time_s=bench.limits.time_s / 4))
    finished: set[int] = set()
    refusals: list[InputError] = []

    def draw(stream: Stream) -> Case | None:
        stream.drawn += 1
        try:
            return generated_case(problem, task, stream.family, stream.size, seed * 10**9 + stream.drawn - 1, params)
        except InputError as error:  # a parameter need not suit every size
            refusals[:] = [error]
            return None

    started, waited, dispute = monotonic(), 0.0, None
    # Time-outs are not charged to the budget, though they may no more than double it.
    while (spent := tally.seconds - min(waited, budget_s)) < budget_s and (stream := schedule.take()):
        advance(spent)
        before, case = monotonic(), draw(stream)
        outcome: Outcome = "repeated"
        if case and (key := hash(to_json(problem, case.instance))) not in finished:
            trial = (bench if stream.timed_out else hasty).examine(case, [solver])
            for finding in trial.findings:
                if finding.verdict != "disputed":
                    return finding, replace(tally, seconds=monotonic() - started)
                dispute = dispute or finding  # go on: a smaller instance may yet bring proof
            if (outcome := tally.add(case, trial)) == "finished":
                finished.add(key)
            else:
                waited += monotonic() - before
        schedule.put_back(stream, outcome, monotonic() - before)
        tally.seconds = monotonic() - started
    if refusals and not finished and not tally.unfinished:
        raise refusals[0]
    return dispute, tally
