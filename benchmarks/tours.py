"""What the Hamiltonian cycle and knight's tour benchmarks share."""

from typing import Any

import pandas as pd

import backbench

from .targets import Target

IN_TIME = "each within 10 s and 1 GB"


def measure(problem: str, solvers: list[str], task: str = "find", **options: Any) -> pd.DataFrame:
    return backbench.compare(
        problem, task=task, solvers=solvers, time_limit=10, memory_limit="1G", out=None, **options
    ).runs


def right(runs: pd.DataFrame, answer: str | None = None) -> "pd.Series[bool]":
    """Which runs are complete and unchallenged, and have the expected answer if there is one."""
    complete = (runs.status == "solved") & ~runs.verdict.isin(["wrong", "disputed"])
    return complete if answer is None else complete & (runs.answer == answer)


def decided(name: str, runs: pd.DataFrame, answer: str | None = None, goal: str = IN_TIME) -> Target:
    good = right(runs, answer).groupby(runs.instance).all()
    measured = f"{good.sum():,} of {len(good):,}; the slowest in {runs.time_s.max() * 1000:,.1f} ms"
    return Target(name, goal, measured, bool(len(good) and good.all()) if goal else None)
