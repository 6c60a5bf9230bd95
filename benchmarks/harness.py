"""What the harness itself costs. Each command runs as a user runs it: judged, stored, with tables and report."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter

from .targets import Target

SOLVERS = """
def nothing(sack, search):
    return 0

def second(sack, search):
    sum(range(90_000_000))
    return 0
"""
ALGBENCH = """
import sys
from algbench import Benchmark

def nothing(seed):
    return 0

benchmark = Benchmark("store")
for seed in range(int(sys.argv[1])):
    benchmark.add(nothing, seed)
"""


def measure(*arguments: str) -> tuple[float, float, float]:
    """A Python command in an empty folder: its seconds, its own peak MB, and the MB of its report."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "solvers.py").write_text(SOLVERS)
        Path(folder, "with_algbench.py").write_text(ALGBENCH)
        started = perf_counter()
        command = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(command.pid, 0)
        seconds = perf_counter() - started
        if status:
            raise RuntimeError(f"{arguments} failed")
        report = Path(folder, "results/report.html")
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return seconds, peak, report.stat().st_size / 1e6 if report.exists() else 0


def ours(runs: int, solver: str = "nothing", *options: str) -> tuple[float, float, float]:
    """Each run has an instance of its own, on which 0 is the right answer."""
    instances = ("--family", "uncorrelated", "--sizes", "1", "--seeds", str(runs))
    return measure("-m", "backbench", "compare", "knapsack", *instances, "--solvers", f"solvers.py:{solver}", *options)


def targets() -> Iterator[Target]:
    ours(1)  # fills the caches
    rounds = [
        (
            ours(11_000)[0] - ours(1000)[0],
            measure("with_algbench.py", "11000")[0] - measure("with_algbench.py", "1000")[0],
        )
        for _ in range(7)
    ]
    mine, theirs = (median(times) / 10 for times in zip(*rounds))
    yield Target("one more run", "under 1 ms", f"{mine:.3f} ms", mine < 1)
    yield Target(
        "beside AlgBench's unchecked run",
        "at most 2 times",
        f"{mine / theirs:.2f} times its {theirs:.3f} ms",
        mine <= 2 * theirs,
    )

    fixed, (small, *_), (large, peak, page) = ours(1)[0], ours(10_000), ours(100_000)
    growth = (large - fixed) / (small - fixed) / 10
    yield Target(
        "time per run, 100,000 against 10,000 runs, less start-up", "1.3 times", f"{growth:.2f} times", growth <= 1.3
    )
    yield Target("main process at 100,000 runs", "1 GB", f"{peak:.0f} MB", peak < 1024)
    yield Target("report at 100,000 runs", "10 MB", f"{page:.1f} MB", page < 10)

    alone, beside = (ours(40, "second", "--jobs", jobs)[0] for jobs in "12")
    yield Target(
        f"--jobs 2, 40 runs of {alone / 40:.1f} s, whole command",
        "1.8 times",
        f"{alone / beside:.2f} times",
        alone / beside >= 1.8,
    )

    import backbench
    from backbench.report.page import render_page

    results = backbench.compare("knapsack", out=None)
    started = perf_counter()
    render_page(results)
    seconds = perf_counter() - started
    yield Target(f"making the report of {len(results.runs)} runs", "2 s", f"{seconds:.2f} s", seconds < 2)
