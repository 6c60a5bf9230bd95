"""Hunts for an instance on which a solver fails, from tiny ones upward, through every family."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any

from backbench.catalog import Solver
from backbench.contract import Task
from backbench.errors import InputError
from backbench.instances import generated_case, to_json
from backbench.records import Case

from .trial import Bench, Finding

# Every small size, and then both sides of the widths at which bit masks overflow.
SIZES = (*range(17), 18, 20, 24, 28, 31, 32, 33, 34, 40, 50, 63, 64, 65, 66, 100, 130)
ROUND_S = 0.002
MAX_REPEATS = 30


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


@dataclass(order=True)
class _Stream:
    """One family at one size. It has its turn in round `due`."""

    due: float
    size: int
    family: str
    drawn: int = 0
    repeats: int = 0
    timed_out: int = 0
    led_on: bool = False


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
    seen: set[int] = set()
    streams: list[_Stream] = []
    refusal: InputError | None = None

    def open_next(family: str, after: int, due: float) -> None:
        for size in [size for size in SIZES if size > after and problem.families[family].has_size(size)][:1]:
            heapq.heappush(streams, _Stream(due + min(size, 3), size, family))

    def draw(stream: _Stream) -> Case | None:
        """The stream's next instance, unless it was met before."""
        nonlocal refusal
        stream.drawn += 1
        try:
            case = generated_case(problem, task, stream.family, stream.size, seed * 10**9 + stream.drawn - 1, params)
        except InputError as error:  # a parameter need not suit every size
            refusal = error
            return None
        known = len(seen)
        seen.add(hash(to_json(problem, case.instance)))
        return case if len(seen) > known else None

    # A stream gets a quarter of the time limit until that proves too short. A second time-out ends it.
    hasty = replace(bench, limits=replace(bench.limits, time_s=bench.limits.time_s / 4))
    for family in families:
        open_next(family, -1, 0)
    started, waited, dispute = monotonic(), 0.0, None
    while True:
        # Time-outs are not charged to the budget, though they may no more than double it.
        tally.seconds = monotonic() - started
        advance(spent := tally.seconds - min(waited, budget_s))
        if not streams or spent >= budget_s:
            break
        stream, before, status = heapq.heappop(streams), monotonic(), "repeated"
        if case := draw(stream):
            trial = (bench if stream.timed_out else hasty).examine(case, [solver])
            for finding in trial.findings:
                if finding.verdict != "disputed":
                    tally.seconds = monotonic() - started
                    return finding, tally
                dispute = dispute or finding  # go on: a smaller instance may yet bring proof
            status = _count(tally, case, trial.runs[0].status, trial.runs[0].detail, trial.corroborated)
        took = monotonic() - before
        if case and status == "unfinished":
            seen.remove(hash(to_json(problem, case.instance)))  # worth another try with more time
            waited += took
            stream.timed_out += 1
        # A solver that hangs on a tiny instance, such as an empty one, may still manage larger ones.
        if not stream.led_on and (status != "unfinished" or stream.size < 3):
            open_next(stream.family, stream.size, stream.due)
            stream.led_on = True
        stream.repeats = 0 if case else stream.repeats + 1
        if stream.repeats < MAX_REPEATS and stream.timed_out < 2:
            # Small and quick instances come round most often. Only a slow run lets the clock have a say.
            rest = 1 + (stream.size / 4) ** 2 + (took / ROUND_S * 4 if took > 10 * ROUND_S else 0)
            heapq.heappush(streams, replace(stream, due=stream.due + rest))
    if refusal and not seen and not tally.unfinished:
        raise refusal
    return dispute, tally


def _count(tally: Tally, case: Case, status: str, detail: str, corroborated: bool) -> str:
    if status in ("timeout", "memout"):
        tally.unfinished.append(case.name)
        return "unfinished"
    if status == "unsupported":
        tally.declined[detail] += 1
    elif corroborated:
        tally.checked[case.family] += 1
        tally.largest[case.family] = max(tally.largest.get(case.family, 0), case.size or 0)
    else:
        tally.unconfirmed += 1
    return status
