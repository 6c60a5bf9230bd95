"""Queens: counting against C, the gain from a second thread, large and partial boards, and the models."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from backbench.problems.queens import COUNTS

from .runs import measure, right
from .targets import Target

COUNTED, COUNTED_LONG = 15, 17
ROUNDS = 5
SHARES = (0.1, 0.25, 0.5, 0.6, 0.65, 0.7, 0.8)
SEEDS = 20
IN_TIME = "within 10 s"


def targets() -> Iterator[Target]:
    yield from _counting()
    yield _placing("tuned", 1_000, IN_TIME)
    yield _placing("tuned", 100_000)
    yield _completing()
    yield _placing("pyconstraint", 80, IN_TIME)
    yield _placing("cpsat", 80)


def _runs(task: str, size: int, solvers: list[str], family: str = "empty", **options: Any) -> pd.DataFrame:
    return measure("queens", solvers, task, family=family, sizes=[size], **options)


def _counting() -> Iterator[Target]:
    """The three take turns, so that a change in the machine's load falls on all alike."""
    in_c, alone, paired = [], [], []
    with TemporaryDirectory() as folder:
        baseline = _build_baseline(Path(folder))
        for _ in range(ROUNDS):
            if baseline:
                in_c.append(_time_baseline(baseline))
            alone.append(_time_tuned(COUNTED, threads=1))
            paired.append(_time_tuned(COUNTED, threads=2))
    name, tuned = f"queens: tuned counts n = {COUNTED}", geometric_mean(alone)
    if in_c:
        yield _speed_up(f"{name}, against C", 3, geometric_mean(in_c), tuned)
    else:
        yield Target(f"{name}, against C", "3 times as fast", "skipped: gcc is not installed", None)
    yield _speed_up(f"{name}, 2 threads against 1", 1.8, tuned, geometric_mean(paired))
    # A virtual machine may take longer to provide its second core than the count above takes.
    times = (_time_tuned(COUNTED_LONG, threads) for threads in (1, 2))
    yield _speed_up(f"queens: tuned counts n = {COUNTED_LONG}, 2 threads against 1", 1.8, *times)


def _speed_up(name: str, goal: float, slow: float, fast: float) -> Target:
    measured = f"{slow / fast:.2f} times ({fast * 1000:.0f} ms against {slow * 1000:.0f} ms)"
    return Target(name, f"{goal} times as fast", measured, slow / fast >= goal)


def _build_baseline(folder: Path) -> Path | None:
    if not shutil.which("gcc"):
        return None
    program = folder / "queens"
    subprocess.run(["gcc", "-O3", "-o", program, Path(__file__).with_suffix(".c")], check=True)
    return program


def _time_baseline(program: Path) -> float:
    count, seconds = subprocess.check_output([program, str(COUNTED)], text=True).split()
    if int(count) != COUNTS[COUNTED - 1]:
        raise RuntimeError(f"the C baseline miscounts {COUNTED} queens: {count}")
    return float(seconds)


def _time_tuned(n: int, threads: int) -> float:
    runs = _runs("count", n, ["tuned"], threads=threads, repeat=3)
    if not right(runs).all():
        raise RuntimeError(f"tuned fails to count {n} queens: {runs.status.iloc[0]} {runs.detail.iloc[0]}")
    return geometric_mean(runs.time_s)


def _placing(solver: str, n: int, goal: str = "") -> Target:
    runs = _runs("find", n, [solver], repeat=3)
    placed = bool(right(runs, "yes").all())
    measured = f"{geometric_mean(runs.time_s) * 1000:.1f} ms" if placed else "not placed"
    return Target(f"queens: {solver} places {n:,} queens", goal, measured, placed if goal else None)


def _completing() -> Target:
    """CP-SAT runs too, since only a second solver can confirm that a board has no completion."""
    runs = pd.concat(
        _runs("find", 50, ["tuned", "cpsat"], "completion", seeds=SEEDS, params={"share": share}) for share in SHARES
    )
    tuned = runs[runs.solver == "tuned"]
    yes, no = (tuned.answer == "yes").sum(), (tuned.answer == "no").sum()
    return Target(
        f"queens: tuned decides {len(tuned)} boards of 50, {SHARES[0]:.0%} to {SHARES[-1]:.0%} filled",
        f"each {IN_TIME}",
        f"{yes} completed and {no} refuted, the slowest in {tuned.time_s.max() * 1000:.1f} ms",
        bool(right(tuned).all()),
    )
