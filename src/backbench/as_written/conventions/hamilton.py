"""How Hamiltonian cycle solvers are called, and what they give back."""

from collections.abc import Iterator
from itertools import count, islice
from random import Random

from backbench.core.contract import Task
from backbench.problems.graph import Graph, random_edges
from backbench.problems.hamilton import brute_force, check

from . import graphs
from .definition import Argument, Conventions
from .forms import CYCLES


def _probes(task: Task) -> Iterator[Graph]:
    """Two graphs with a cycle to each without, so sparse that an order of the vertices is seldom one by chance."""
    wanted = 0
    for rng in map(Random, count()):
        n = rng.randint(6, 7)
        graph = Graph(n, tuple(random_edges(n, rng.randint(n, n + 4), rng)))
        is_telling = all(graph.successors()) and check(graph, tuple(range(n))) is not None
        if is_telling and bool(brute_force(graph)) == (wanted % 3 < 2):
            wanted += 1
            yield graph


CONVENTIONS = Conventions(
    words=r"ham|cycle|circuit",
    arguments=[
        *graphs.ARGUMENTS,
        Argument("len(edges)", "m"),
        Argument("directed", r"(is)?directed"),
        Argument("0", r"start\w*|source|src|s"),
    ],
    needs=graphs.needs,
    views=graphs.VIEWS,
    conveys=graphs.CONVEYS,
    layouts=[*graphs.LAYOUTS, "n matrix 0", "n matrix 1"],
    forms=CYCLES,
    probes=lambda task: islice(_probes(task), 18),
)
