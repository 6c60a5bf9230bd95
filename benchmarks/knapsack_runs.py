"""What the knapsack and loading benchmarks share."""

from typing import Any

import pandas as pd

import backbench

from .targets import Target

IN_TIME = "each within 10 s and 1 GB"


def measure(problem: str, solvers: list[str], **options: Any) -> pd.DataFrame:
    return backbench.compare(problem, solvers=solvers, time_limit=10, memory_limit="1G", out=None, **options).runs


def proved(name: str, runs: pd.DataFrame) -> Target:
    right = ((runs.status == "solved") & (runs.verdict == "ok")).groupby(runs.instance).all()
    measured = (
        f"{right.sum()} of {len(right)}; at most {runs.time_s.max() * 1000:.1f} ms and {runs.memory_mb.max():.0f} MB"
    )
    return Target(name, IN_TIME, measured, bool(len(right) and right.all()))
