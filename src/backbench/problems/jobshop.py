"""Job shop: schedule each job's operations, in order, on machines that do one at a time, to finish soonest.

A solution is each operation's start time, job by job. An operation of duration 0 keeps its place in its job, but
occupies no time on its machine, so it may fall in the middle of another.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from math import factorial, prod
from random import Random
from typing import NamedTuple

from backbench.core.contract import Solution
from backbench.core.errors import counted
from backbench.core.input_limits import MAX_ITEMS, within
from backbench.core.problem import Family, Problem
from backbench.core.records import Notation
from backbench.formats.detection import by_name, detect
from backbench.formats.jobshop import JOBSHOP_FORMATS, write_text

from .choices import LARGEST_ORDINARY, near_a_word_limit
from .fields import freeze, listed, whole
from .pictures import GanttBar, draw_gantt
from .steps import lower, nudged, replaced, spans, without

Job = tuple[tuple[int, int], ...]


class Operation(NamedTuple):
    job: int
    step: int
    machine: int
    duration: int


@dataclass(frozen=True)
class JobShop:
    jobs: tuple[Job, ...]
    """Each job's operations in order, as (machine, duration)."""

    def __post_init__(self) -> None:
        jobs = [listed("each job", job) for job in listed("jobs", self.jobs)]
        within(max(len(jobs), sum(map(len, jobs))), MAX_ITEMS, "operations")
        freeze(self, jobs=tuple(tuple(map(_operation, job)) for job in jobs))

    @property
    def machines(self) -> int:
        """One more than the highest machine's number."""
        return 1 + max((machine for job in self.jobs for machine, _ in job), default=-1)

    @property
    def operations(self) -> list[Operation]:
        """All the operations, in the order of a solution."""
        return [Operation(job, step, *work) for job, route in enumerate(self.jobs) for step, work in enumerate(route)]


def _operation(given: object) -> tuple[int, int]:
    machine, duration = listed("each operation, [machine, duration],", given, 2)
    return whole("each machine", machine, most=MAX_ITEMS), whole("each duration", duration)


def makespan(shop: JobShop, starts: Solution) -> int:
    return max((start + duration for start, (_, duration) in zip(starts, chain(*shop.jobs))), default=0)


def check(shop: JobShop, starts: Solution) -> str | None:
    operations = shop.operations
    if len(starts) != len(operations):
        return f"it has {counted(len(starts), 'start time')} for {counted(len(operations), 'operation')}"
    ready, busy = 0, []
    for start, (job, step, machine, duration) in zip(starts, operations):
        if start < (ready if step else 0):
            too_early = f"the one before it ends at {ready}" if step else "time 0"
            return f"operation {step} of job {job} starts at {start}, before {too_early}"
        ready = start + duration
        if duration:
            busy.append((machine, start, ready, job))
    for (machine, _, end, job), (other_machine, start, _, other_job) in pairwise(sorted(busy)):
        if machine == other_machine and start < end:
            return f"machine {machine} starts job {other_job} at {start}, while it works on job {job} until {end}"
    return None


def brute_force(shop: JobShop) -> list[Solution] | None:
    """Return the best schedule of those that take the operations in any order, each as early as it can then go."""
    visits = Counter(machine for job in shop.jobs for machine, _ in job)
    if visits.total() > 16 or prod(map(factorial, visits.values())) > 1500:
        return None
    place = {machine: index for index, machine in enumerate(visits)}
    # A partial schedule is each job's start times so far, and the time from which each machine is free.
    partial: set[tuple[tuple[Solution, ...], Solution]] = {(((),) * len(shop.jobs), (0,) * len(visits))}
    for _ in range(visits.total()):
        longer = set()
        for starts, free in partial:
            for job, (route, own) in enumerate(zip(shop.jobs, starts)):
                for machine, duration in route[len(own) : len(own) + 1]:
                    ready = own[-1] + route[len(own) - 1][1] if own else 0
                    start = max(ready, free[place[machine]]) if duration else ready
                    then_free = replaced(free, place[machine], start + duration) if duration else free
                    longer.add((replaced(starts, job, (*own, start)), then_free))
        partial = longer
    return [min((tuple(chain(*starts)) for starts, _ in partial), key=lambda starts: makespan(shop, starts))]


def trivial(shop: JobShop) -> Iterator[list[int]]:
    """Yield the schedule that takes every job's first operation, then every second one, and so on."""
    operations = shop.operations
    starts, ready, free = [0] * len(operations), defaultdict[int, int](int), defaultdict[int, int](int)
    for index, (job, _, machine, duration) in sorted(enumerate(operations), key=lambda numbered: numbered[1].step):
        starts[index] = max(ready[job], free[machine])
        ready[job] = free[machine] = starts[index] + duration
    yield starts


def _shop(jobs: int, machines: int, rng: Random, duration: Callable[[], int], is_flow: bool = False) -> JobShop:
    """Return a shop in which each job visits each machine once, in random order unless it is a flow shop."""
    within(jobs * whole("machines", machines, 1), MAX_ITEMS, "operations")
    routes = (range(machines) if is_flow else rng.sample(range(machines), machines) for _ in range(jobs))
    return JobShop(tuple(tuple((machine, duration()) for machine in route) for route in routes))


def square(size: int, rng: Random) -> JobShop:
    """As many machines as jobs, with random routes and durations from 1 to 99, as Taillard drew them."""
    return tall(size, rng, machines=size)


def tall(size: int, rng: Random, *, machines: int = 5) -> JobShop:
    """The same with a fixed number of machines. With many jobs, the busiest machine decides the makespan."""
    return _shop(size, machines, rng, lambda: rng.randint(1, 99))


def flow(size: int, rng: Random, *, machines: int = 5) -> JobShop:
    """Every job visits the machines in the same order. Jobs may overtake each other."""
    return _shop(size, machines, rng, lambda: rng.randint(1, 99), is_flow=True)


def tiny(size: int, rng: Random) -> JobShop:
    """Up to four machines and one-digit durations: many ties. It includes no job, one job and one machine."""
    longest = rng.choice((2, 5, 9))
    return _shop(size, rng.choice((1, 2, 2, 3, 3, 3, 4)), rng, lambda: rng.randint(1, longest))


def zeros(size: int, rng: Random) -> JobShop:
    """Operations that take no time."""
    return _shop(size, rng.randint(2, 3), rng, lambda: rng.choice((0, 0, 1, 2, 5, 9)))


def irregular(size: int, rng: Random) -> JobShop:
    """Jobs of different lengths, which skip machines and come back to them."""
    machines, lengths = rng.randint(2, 4), [rng.randint(1, 4) for _ in range(size)]
    return JobShop(tuple(tuple((rng.randrange(machines), rng.randint(1, 9)) for _ in range(n)) for n in lengths))


def word_limits(size: int, rng: Random) -> JobShop:
    """Durations near 2^31, 2^53 and the like."""
    return _shop(size, 2, rng, near_a_word_limit(2 * size, rng).pop)


def is_irregular(shop: JobShop) -> bool:
    machines = shop.machines
    return any(not 0 < len(job) == len(dict(job)) == machines for job in shop.jobs)


def quirks(shop: JobShop) -> dict[str, bool]:
    durations = [duration for job in shop.jobs for _, duration in job]
    return {
        "empty": not shop.jobs,
        "tiny": 1 in (len(shop.jobs), shop.machines),
        "zeros": 0 in durations,
        "irregular": is_irregular(shop),
        "large-numbers": max(durations, default=0) > LARGEST_ORDINARY,
    }


def shrink(shop: JobShop) -> Iterator[JobShop]:
    jobs = shop.jobs
    used = sorted({machine for job in jobs for machine, _ in job})

    def on_machines(kept: Iterable[int]) -> JobShop:
        number = {machine: index for index, machine in enumerate(kept)}
        routes = (tuple((number[machine], time) for machine, time in job if machine in number) for job in jobs)
        return JobShop(tuple(filter(None, routes)))

    yield from (JobShop(without(jobs, span)) for span in spans(len(jobs)))
    yield from (on_machines(without(used, span)) for span in spans(len(used)))
    yield on_machines(used)
    for divisor in (1000, 10, 3, 2):  # rounding up brings in no zeros
        yield JobShop(tuple(tuple((machine, -(-time // divisor)) for machine, time in job) for job in jobs))
    for index, job in enumerate(jobs):
        for span in spans(len(job)) if len(job) > 1 else ():
            yield JobShop(replaced(jobs, index, without(job, span)))
    for index, step, machine, duration in shop.operations:
        for less in lower(duration):
            yield JobShop(replaced(jobs, index, replaced(jobs[index], step, (machine, less))))


def mutate(shop: JobShop, rng: Random) -> JobShop:
    """Change an operation's duration, or its place in its job."""
    index, step, machine, duration = rng.choice(shop.operations)
    job = list(shop.jobs[index])
    if rng.random() < 0.6:
        job[step] = (machine, nudged(duration, rng, [time for _, time in job]))
    else:
        job.insert(rng.randrange(len(job)), job.pop(step))
    return JobShop(replaced(shop.jobs, index, tuple(job)))


def describe(shop: JobShop, notation: Notation) -> str:
    facts = f"{counted(len(shop.jobs), 'job')}, {counted(shop.machines, 'machine')}"
    odd = f", {counted(sum(map(len, shop.jobs)), 'operation')}; not every job visits each machine once"
    return facts + odd if is_irregular(shop) else facts


def _timetable(shop: JobShop, starts: Solution, notation: Notation) -> dict[str, list[GanttBar]]:
    """Return the work of each machine that has any, in order of time."""
    rows, machines = defaultdict(list), shop.machines
    has_names = len(notation.names) == machines + len(shop.jobs)  # a spreadsheet names the jobs after the machines
    for start, (job, _, machine, duration) in zip(starts, shop.operations):
        name = notation.name(machines + job) if has_names else str(job)
        rows[machine].append(GanttBar(start, start + duration, job, name))
    return {f"machine {notation.name(machine)}": sorted(rows[machine]) for machine in sorted(rows)}


def show(shop: JobShop, starts: Solution, notation: Notation) -> str:
    rows = _timetable(shop, starts, notation).items()
    lines = (f"{name}: " + ", ".join(f"{bar.name} ({bar.start}-{bar.end})" for bar in bars) for name, bars in rows)
    return "\n".join([f"makespan {makespan(shop, starts)}; each machine's jobs (start-end):", *lines])


PROBLEM = Problem(
    name="jobshop",
    instance=JobShop,
    tasks=("optimize",),
    families={
        "square": Family(square, (4, 6, 8, 10)),
        "tall": Family(tall, (6, 10, 20, 40)),
        "flow": Family(flow, (4, 6, 8, 10)),
        "tiny": Family(tiny, smallest=0),
        "zeros": Family(zeros),
        "irregular": Family(irregular),
        "word-limits": Family(word_limits),
    },
    check=check,
    objective=makespan,
    minimize=True,
    size=lambda shop: len(shop.jobs),
    brute_force=brute_force,
    trivial=trivial,
    shrink=shrink,
    mutate=mutate,
    quirks=quirks,
    read=partial(detect, formats=JOBSHOP_FORMATS),
    formats=by_name(JOBSHOP_FORMATS),
    describe=describe,
    text=lambda shop: write_text(shop.jobs, shop.machines),
    show=show,
    draw=lambda shop, starts, notation: draw_gantt(_timetable(shop, starts, notation)),
)
