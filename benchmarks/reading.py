"""Reading files: time and memory grow with the file, and a file past a limit is refused quickly."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from backbench.core import input_limits as limits

from .targets import Target

ROUNDS = 3
# getrusage would count this process's memory too, which a child inherits.
PEAK = """
import atexit
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
"""
# Reads one file as the commands do, and prints the seconds that took.
READ = """
import sys, time
from backbench.catalog.problems import load_problem
from backbench.catalog.instance_files import read_files
import bs4, networkx
problem = load_problem(sys.argv[1])
start = time.perf_counter()
read_files(problem, problem.tasks[0], sys.argv[2:], {})
print(time.perf_counter() - start)
"""


def _items(n: int) -> Iterator[tuple[int, int]]:
    rng = Random(n)
    return ((rng.randint(1, 10**4), rng.randint(1, 10**4)) for _ in range(n))


def _edges(m: int) -> Iterator[tuple[int, int]]:
    """A ring on m / 4 vertices, numbered from 1, and random chords."""
    n, rng = m // 4, Random(m)
    return ((i % n + 1, (i + 1) % n + 1 if i < n else rng.randint(1, n)) for i in range(m))


def _matrix(entries: int) -> Iterator[str]:
    """About that many entries that are edges."""
    n = int((2 * entries) ** 0.5)
    return (",".join(str((u + v) % 2) for v in range(n)) for u in range(n))


Lines = Callable[[int], Iterable[str]]
FILES: dict[str, tuple[str, Lines]] = {
    "CSV of named items with decimal commas": (
        "knapsack",
        lambda n: chain(["capacity;5000", "name;weight;value"], (f"item {w};{w},{v % 100};{v}" for w, v in _items(n))),
    ),
    "Pisinger": ("knapsack", lambda n: chain([f"{n} 5000"], (f"{v} {w}" for w, v in _items(n)))),
    "JSON items": ("loading", lambda n: [f'{{"capacities": [5, 5], "weights": {[w for w, _ in _items(n)]}}}']),
    "numbered edges": ("hamilton", lambda m: (f"{u} {v}" for u, v in _edges(m))),
    "named edges": ("hamilton", lambda m: chain(["from,to"], (f"town {u},town {v}" for u, v in _edges(m)))),
    "DIMACS": ("hamilton", lambda m: chain([f"p edge {m // 4} {m}"], (f"e {u} {v}" for u, v in _edges(m)))),
    "TSPLIB": (
        "hamilton",
        lambda m: chain([f"DIMENSION : {m // 4}", "EDGE_DATA_SECTION"], (f"{u} {v}" for u, v in _edges(m)), ["-1"]),
    ),
    "matrix": ("hamilton", _matrix),
    "JSON edges": ("hamilton", lambda m: [f'{{"n": {m // 4 + 1}, "edges": {[*map(list, _edges(m))]}}}']),
}
ITEMS, EDGES = limits.MAX_ITEMS + 1, limits.MAX_EDGES + 1
CLAIMS = {
    "p edge 99999999999 1": ("hamilton", lambda: ["p edge 99999999999 1", "e 1 2"]),
    "1e999999999": ("knapsack", lambda: ["weight,value,capacity", "1e999999999,1,1"]),
    "a million brackets": ("queens", lambda: ['{"n": ' + "[" * 10**6]),
    "a megabyte too many": ("queens", lambda: repeat("8" * 1023, (limits.MAX_FILE_MB + 1) << 10)),
}
EXCESSES = {
    "a CSV row too many": ("knapsack", lambda: chain(["name,weight,value"], repeat("tent,240,90", ITEMS))),
    "a JSON item too many": ("loading", lambda: [f'{{"weights": {[240] * ITEMS}}}']),
    "an edge too many": ("hamilton", lambda: (f"{i % 9973} {i % 9967}" for i in range(EDGES))),
    "a DIMACS edge too many": ("hamilton", lambda: chain(["p edge 2000 1"], repeat("e 1000 2000", EDGES))),
    "a JSON edge too many": ("hamilton", lambda: [f'{{"n": 2000, "edges": {[[1000, 2000]] * EDGES}}}']),
    "a full matrix of 5,000 rows": ("hamilton", lambda: repeat(",".join("1" * 5000), 5000)),
    "a line of 90 million commas": ("knapsack", lambda: ["1" + "," * 90_000_000]),
}


def targets() -> Iterator[Target]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "knapPI_1")  # the name settles the order of two columns
        for name, (problem, lines) in FILES.items():
            costs = []
            for size in (100_000, 1_000_000):
                _write(path, lines(size))
                runs = [_run(READ, problem, str(path)) for _ in range(ROUNDS)]
                costs.append((min(float(said) for _, said, _, _ in runs), runs[0][3]))
            (small, _), (large, memory) = costs
            measured = f"{large / small:.1f} times ({small:.2f} s and {large:.2f} s, {memory:.0f} MB)"
            yield Target(f"reading: {name}, 1,000,000 against 100,000", "15 times", measured, large <= 15 * small)
        for name, (problem, make) in (CLAIMS | EXCESSES).items():
            _write(path, make())
            yield _refusal(name, "solve", problem, str(path))
        yield _refusal("--sizes 1..1000000000", "compare", "queens", "--sizes", "1..1000000000", "--out", folder)


def _refusal(name: str, *arguments: str) -> Target:
    code, said, seconds, memory = _run("from backbench.cli import main; main()", *arguments)
    refused = code == 2 and "limit" in said
    measured = f"{seconds:.2f} s, {memory:.0f} MB" + ("" if refused else f"; exit {code}: {said[:200]}")
    return Target(f"refusing: {name}", "2 s for the whole command", measured, refused and seconds <= 2)


def _write(path: Path, lines: Iterable[str]) -> None:
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)


def _run(script: str, *arguments: str) -> tuple[int, str, float, float]:
    """Exit status, output, seconds and peak megabytes of a new Python."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", PEAK + script, *arguments], capture_output=True, text=True)
    *said, peak = (done.stderr + done.stdout).splitlines()
    return done.returncode, "\n".join(said), time.perf_counter() - start, int(peak) / 1024
