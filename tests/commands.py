"""Runs the command line as a user does, and finds the processes that it started."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import psutil

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
SOLVERS = Path(__file__).parent / "solvers"
COMMAND = [sys.executable, "-m", "backbench"]


def backbench(*arguments, code=0, **options):
    """Standard output and error together."""
    words = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300, **options)
    assert done.returncode == code, done.stdout
    assert "Traceback" not in done.stdout
    return done.stdout


def start(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )


def table(name, folder="results"):
    return pd.read_csv(Path(folder, f"{name}.csv"), dtype={"answer": str}, keep_default_na=False)


def stored_runs(folder="results"):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{folder}/backbench.sqlite?mode=ro", uri=True)) as store,
    ):
        return store.execute("SELECT count(*) FROM runs").fetchone()[0]
    return 0


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def processes_in(folder):
    """Other processes that work in a test's own folder, which only that test can have started."""
    alive = psutil.process_iter(["cwd", "status"])
    return [p for p in alive if p.info["cwd"] == str(folder) and p.pid != os.getpid() and p.info["status"] != "zombie"]
