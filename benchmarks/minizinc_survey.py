"""Runs the problems of minizinc-benchmarks unedited, each on its smallest data file, and says how each ended.

BACKBENCH_MODELS names a folder with a clone of MiniZinc/minizinc-benchmarks. `minizinc_survey:1,10` allows 1 s in
place of 3, and takes every tenth problem. This measures no speed.
"""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import backbench

from .targets import Target

FORMULATIONS = {
    "golfers": ("golfers_2_2_3.dzn", "golfers_4_4_5.dzn"),
    "latin-squares": ("03.dzn", "07.dzn"),
    "still_life": ("3x3.dzn", "4x4.dzn"),
    "amaze": ("2012-03-07.dzn", "2012-03-08.dzn"),
}


def ending(folder: Path, seconds: float) -> tuple[str, str]:
    """Return how the folder's problem ended, and why. Of its models, the first that takes its data is used."""
    data = sorted([*folder.rglob("*.dzn"), *folder.rglob("*.json")], key=lambda file: (file.stat().st_size, file))
    complaints = []
    for model in sorted(folder.glob("*.mzn")) or sorted(folder.rglob("*.mzn")):
        try:
            result = backbench.solve(model, data[0] if data else None, time_limit=seconds)
        except backbench.InputError as error:
            complaints.append(str(error).replace(str(folder), ""))
            continue
        if result.judged.verdict in ("wrong", "disputed"):
            return "called wrong", result.judged.detail
        if result.solution is not None:
            return "checked", ""
        run = result.run
        phase = "while compiling" if run.build_s is None else f"after {run.build_s:.1f} s of compiling"
        return "no solution exists" if run.answer == "no" else run.status, run.detail or phase
    return "refused", complaints[0] if complaints else "it has no model"


def formulations(folder: Path, seconds: float) -> Target:
    reference, *others = sorted(folder.glob("*.mzn"), key=lambda model: (len(model.name), model.name))
    files, said = [folder / name for name in FORMULATIONS[folder.name]], list[str]()
    task = "find" if folder.name == "amaze" else None  # only one of its models has an objective
    options = {"with_solvers": others, "task": task, "time_limit": seconds, "out": None, "tell": said.append}
    runs = backbench.compare(reference, files, **options).runs
    for solver, own in runs.groupby("solver", sort=False):
        endings = (" ".join(filter(None, (run.status, run.answer, run.verdict))) for run in own.itertuples())
        said.append(f"{solver}: {'; '.join(endings)}")
    lines = "".join(f"\n           {line.replace(f'{folder}/', '')}" for line in said)
    return Target(f"the formulations of {folder.name}", "all run", lines, not runs.status.isin(["crashed"]).any())


def targets(options: str = "3,1") -> Iterator[Target]:
    clone = Path(os.environ.get("BACKBENCH_MODELS", ""), "minizinc-benchmarks")
    if not clone.is_dir():
        yield Target("checked solutions", "100", "skipped: BACKBENCH_MODELS has no minizinc-benchmarks", None)
        return
    seconds, step = map(float, options.split(","))
    folders = sorted(folder for folder in clone.iterdir() if folder.is_dir() and folder.name[0] != ".")[:: int(step)]
    counts = Counter[str]()
    for folder in folders:
        how, why = ending(folder, seconds)
        counts[how] += 1
        if how != "checked":
            yield Target(folder.name, "", f"{how}: {why[:300]}", None)
    measured = ", ".join(f"{how} {count}" for how, count in counts.most_common())
    is_met = counts["checked"] >= 100 / step and not counts["called wrong"]
    yield Target(
        f"{len(folders)} problems, {seconds:g} s each", "100 of 130 checked, none called wrong", measured, is_met
    )
    for name in FORMULATIONS:
        yield formulations(clone / name, seconds)
