"""How quickly `check` finds faults, with its default budget."""

import runpy
from collections.abc import Iterator
from pathlib import Path

import backbench

from .targets import Target

ROOT = Path(__file__).parents[1]
PLANTED = ROOT / "tests/solvers/planted.py"


def targets() -> Iterator[Target]:
    hunts = [
        backbench.check("knapsack", ROOT / "examples/dividing_bound.py", seed=seed, budget=3, out=None)
        for seed in range(10)
    ]
    faults = [hunt.fault.instance for hunt in hunts if hunt.fault]
    slowest = max(hunt.rounds[0].tally.seconds for hunt in hunts)
    yield Target(
        "catch the dividing bound, 10 seeds",
        "3 s",
        f"{len(faults)} of 10, slowest {slowest:.2f} s",
        len(faults) == 10 and slowest < 3,
    )
    items = max(len(fault["weights"]) for fault in faults)
    largest = max(max(*fault["weights"], *fault["values"], fault["capacity"]) for fault in faults)
    yield Target(
        "shrink it",
        "3 items, one digit",
        f"at most {items} items, numbers up to {largest}",
        items <= 3 and largest <= 9,
    )

    tally = backbench.check("knapsack", ROOT / "examples/bare_number.py", budget=2, out=None).tally
    rate = tally.checked.total() / tally.seconds
    yield Target("instances a second, quick solver", "2,000", f"{rate:,.0f}", rate >= 2000)

    faulty = runpy.run_path(str(PLANTED))["FAULTY"]
    hunts = [backbench.check(problem, f"{PLANTED}:{name}", task=task, out=None) for problem, task, name in faulty]
    caught = sum(hunt.fault is not None and hunt.fault.verdict != "disputed" for hunt in hunts)
    missed = [name for (*_, name), hunt in zip(faulty, hunts) if not hunt.fault]
    measured = f"{caught} of {len(hunts)}, slowest {max(hunt.tally.seconds for hunt in hunts):.1f} s with time-outs"
    yield Target(
        "catch the planted faults",
        "all, with the default budget",
        ", missed ".join([measured, *missed]),
        caught == len(hunts),
    )
