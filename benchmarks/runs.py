"""Runs solvers within the limits that the targets state, and tells which runs count."""

from typing import Any

import pandas as pd

import backbench

from .targets import Target

IN_TIME = "each within 10 s and 1 GB"


def measure(problem: str, solvers: list[str], task: str | None = None, **options: Any) -> pd.DataFrame:
    return backbench.compare(
        problem, task=task, solvers=solvers, time_limit=10, memory_limit="1G", out=None, **options
    ).runs


def right(runs: pd.DataFrame, answer: str | None = None) -> "pd.Series[bool]":
    """Which runs are complete and unchallenged, and have the expected answer if there is one."""
    complete = (runs.status == "solved") & (runs.verdict == "ok")
    return complete if answer is None else complete & (runs.answer == answer)


def decided(name: str, runs: pd.DataFrame, answer: str | None = None, goal: str = IN_TIME) -> Target:
    good = right(runs, answer).groupby(runs.instance).all()
    most = f"{runs.time_s.max() * 1000:,.1f} ms and {runs.memory_mb.max():.0f} MB"
    measured = f"{good.sum():,} of {len(good):,}; at most {most}"
    return Target(name, goal, measured, bool(len(good) and good.all()) if goal else None)
