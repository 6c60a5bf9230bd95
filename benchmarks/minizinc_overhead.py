"""What comparing a MiniZinc model costs, beside a plain loop of `minizinc` and beside mzn-bench.

Each run is of the example tardiness.mzn, on an instance that it cannot prove within its limit of a second. MZN_BENCH
names a virtual environment that has `mzn-bench` and `pytest<8`. `minizinc_overhead:3` makes only 3 runs.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from time import perf_counter

import pandas as pd

from .targets import Target

MODEL = Path(__file__).parents[1] / "examples/tardiness/tardiness.mzn"
JOBS = 25
MZN_BENCH = """
from datetime import timedelta
from pathlib import Path
import minizinc
from mzn_bench import Configuration, schedule

gecode = Configuration(name="Gecode", solver=minizinc.Solver.lookup("gecode"))
schedule(Path("instances.csv"), timedelta(seconds=1), [gecode], output_dir=Path("theirs"))
"""


def write_instances(folder: Path, count: int) -> list[str]:
    shutil.copy(MODEL, folder)
    (folder / "data").mkdir()
    names = [f"data/{seed}.dzn" for seed in range(count)]
    for seed, name in enumerate(names):
        rng = Random(seed)
        ranges = {"hours": (1, 9), "due": (JOBS, 4 * JOBS), "penalty": (1, 5)}
        arrays = (f"{key} = {[rng.randint(*ends) for _ in range(JOBS)]};\n" for key, ends in ranges.items())
        (folder / name).write_text(f"n = {JOBS};\n{''.join(arrays)}")
    rows = "".join(f"tardiness,{MODEL.name},{name}\n" for name in names)
    (folder / "instances.csv").write_text(f"problem,model,data_file\n{rows}")
    return names


def seconds(folder: Path, *commands: list[str]) -> float:
    started = perf_counter()
    for command in commands:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return perf_counter() - started


def targets(count: str = "30") -> Iterator[Target]:
    if not shutil.which("minizinc"):
        yield Target("comparing a model", "", "skipped: MiniZinc is not installed", None)
        return
    with tempfile.TemporaryDirectory() as name:
        files = write_instances(folder := Path(name), int(count))
        plain = seconds(folder, *(["minizinc", "--time-limit", "1000", "-i", MODEL.name, file] for file in files))
        ours = seconds(folder, [sys.executable, "-m", "backbench", "compare", MODEL.name, "data", "--time-limit", "1"])
        runs = pd.read_csv(folder / "results/runs.csv")
        checked = f"{runs.solutions_checked.sum():,.0f} of {runs.solutions_reported.sum():,.0f} solutions checked"
        measured = f"{ours / plain:.2f} times: {ours:.1f} s against {plain:.1f} s; {checked}"
        is_met = ours <= 1.25 * plain and (runs.solutions_checked > 0).all()
        yield Target(f"{count} runs, beside a plain loop of minizinc", "at most 1.25 times", measured, is_met)

        title, goal = "beside mzn-bench, which checks the last solution of each run", "no longer"
        if not (environment := os.environ.get("MZN_BENCH")):
            yield Target(title, goal, "skipped: MZN_BENCH is not set", None)
            return
        run, check = [f"{environment}/bin/python", "-c", MZN_BENCH], [f"{environment}/bin/mzn-bench", "check-solutions"]
        theirs = seconds(folder, run, [*check, "theirs"])
        if len(solved := list(folder.glob("theirs/*_sol.yml"))) != len(files) or not all(map(os.path.getsize, solved)):
            raise RuntimeError("mzn-bench did not find a solution of each instance")
        yield Target(title, goal, f"{ours:.1f} s against its {theirs:.1f} s", ours <= theirs)
