"""Runs public CPMpy and CP-SAT scripts unedited, the CP-SAT ones on other engines too, and says how each ended.

BACKBENCH_MODELS names a folder with clones of DCP-Bench/DCP-Bench-Open, hakank/hakank and d-krupke/cpsat-primer.
`script_survey:1,10` allows 1 s in place of 2, and takes every tenth script. This measures no speed.
"""

import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import backbench

from .targets import Target

CPMPY = ["DCP-Bench-Open/dataset/*/*.cpmpy.py"]
CPSAT = ["hakank/google_or_tools/*_sat.py", "cpsat-primer/examples/add_*.py"]
SECOND_ENGINES = ("pumpkin", "highs", "z3")
GOOD = ("checked", "no solution exists", "timeout")


def runs_by_itself(script: Path, seconds: float) -> bool:
    """Whether it prints something and ends well, or is still solving. Some crash in today's OR-Tools, or need files."""
    try:
        done = subprocess.run([sys.executable, "-B", script], input=b"", capture_output=True, timeout=seconds + 1)
    except subprocess.TimeoutExpired:
        return True
    return done.returncode == 0 and bool(done.stdout)


def endings(script: Path, engines: tuple[str, ...], seconds: float) -> dict[str, tuple[str, str]]:
    """Return how each engine's run ended, and why. They are judged together, so a disagreement shows."""
    solvers = {engine: f"{script}[engine={engine}]" for engine in engines}
    try:
        results = backbench.compare(script, solvers=solvers, time_limit=seconds, out=None)
    except backbench.InputError as error:
        return dict.fromkeys(
            engines, ("solves several times" if "several times" in str(error) else "refused", str(error))
        )
    ended = {}
    for run in results.runs.fillna({"solutions_checked": 0, "answer": ""}).itertuples():
        how = "checked" if run.solutions_checked else "no solution exists" if run.answer == "no" else run.status
        ended[run.solver] = ("called wrong" if run.verdict in ("wrong", "disputed") else how, run.detail)
    return ended


def survey(kind: str, scripts: list[Path], others: tuple[str, ...], seconds: float, share: float) -> Iterator[Target]:
    first, second, by_engine = Counter[str](), Counter[str](), Counter[str]()
    for script in scripts:
        ended = endings(script, ("cpsat", *others), seconds)
        first[ended["cpsat"][0]] += 1
        if ended["cpsat"][0] in GOOD and others:
            hows = {ended[engine][0] for engine in others}
            second[next((how for how in ("called wrong", *GOOD) if how in hows), "on none")] += 1
            by_engine.update(f"{engine} {ended[engine][0]}" for engine in others)
        for engine in ended if ended["cpsat"][0] in GOOD else ["cpsat"]:
            if ended[engine][0] not in GOOD:
                yield Target(f"{script.name} on {engine}", "", ": ".join(ended[engine])[:300], None)
    yield _target(f"{len(scripts)} {kind} scripts, {seconds:g} s each", first, share)
    if others:
        yield _target(f"those that load, on any of {', '.join(others)}", second, 0.8)
        yield Target("by engine", "", ", ".join(f"{how} {count}" for how, count in sorted(by_engine.items())), None)


def _target(name: str, counts: Counter[str], share: float) -> Target:
    reached = sum(counts[how] for how in GOOD) / counts.total()
    measured = f"{reached:.0%}: " + ", ".join(f"{how} {count}" for how, count in counts.most_common())
    goal = f"{share:.0%} give a checked answer or a time-out, and none is called wrong"
    return Target(name, goal, measured, reached >= share and not counts["called wrong"])


def targets(options: str = "2,1") -> Iterator[Target]:
    seconds, step = map(float, options.split(","))
    clones = Path(os.environ.get("BACKBENCH_MODELS", "")).resolve()
    for kind, patterns, others, share in (("CPMpy", CPMPY, (), 0.95), ("CP-SAT", CPSAT, SECOND_ENGINES, 0.85)):
        scripts = [script for pattern in patterns for script in sorted(clones.glob(pattern))][:: int(step)]
        if not scripts:
            yield Target(f"{kind} scripts", "", "skipped: BACKBENCH_MODELS has none", None)
            continue
        with TemporaryDirectory() as folder, chdir(folder):  # a script may write files
            if others:
                scripts = [script for script in scripts if runs_by_itself(script, seconds)]
            yield from survey(kind, scripts, others, seconds, share)
