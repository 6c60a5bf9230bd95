"""How TSP solvers are called, and what they give back.

Code is given distances, never points: it would measure in floats, and its best tour need not be the best when rounded.
"""

from collections.abc import Iterator
from random import Random

from backbench.core.contract import Task
from backbench.problems.tsp import Cities, brute_force, length, random

from .definition import Argument, Conventions
from .forms import CYCLES
from .graphs import GRAPH, MATRIX, VERTICES


def _probes(task: Task) -> Iterator[Cities]:
    """The cities' own order is never the shortest."""
    rng = Random(0)
    for n in (4, 4, 4, 5) * 2 + (4, 5, 5, 6) * 2:
        while True:
            cities = random(n, rng, largest=60)
            if all(length(cities, best) < length(cities, tuple(range(n))) for best in brute_force(cities) or ()):
                break
        yield cities


CONVENTIONS = Conventions(
    words=r"tsp|sales|tour|travel|held|karp|route",
    arguments=[
        Argument("matrix", rf"{MATRIX}|dists?|distances?|costs?|graph", rf"{GRAPH}|d|c|w|weights|cities|tsp"),
        Argument("n", VERTICES, r"v|cities"),
        Argument("0", r"start\w*|source|src|s"),
    ],
    needs=lambda cities: {"matrix"},
    views={"matrix": Cities.distances, "n": lambda cities: cities.n},
    layouts=["n matrix", "1 / n matrix", "n matrix 0", "n matrix 1", "matrix"],
    forms=CYCLES,
    probes=_probes,
)
