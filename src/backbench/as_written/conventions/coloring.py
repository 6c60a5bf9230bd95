"""How colouring solvers are called, and what they give back."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Any

from backbench.core.contract import Task
from backbench.problems.coloring import Coloring, brute_force
from backbench.problems.graph import random_edges

from . import graphs
from .definition import Argument, Conventions
from .forms import NO_SOLUTION, Decoded, Form, numbers


def _probes(task: Task) -> Iterator[Coloring]:
    """Graphs that need 2 to 5 colours equally often. Where `colors` is needed, every third has one too few."""
    rng = Random(0)
    for index in range(16):
        graph, fewest = Coloring(1, ()), 2 + index % 4
        while len({*(brute_force(graph) or [()])[0]}) != fewest or not all(graph.successors()):
            n = rng.randint(max(4, fewest + 1), 6)
            graph = Coloring(n, tuple(random_edges(n, rng.randint(n - 1, n * (n - 1) // 2), rng)))
        yield graph if task == "optimize" else replace(graph, colors=fewest - (index % 3 == 2))


def _in_order(graph: Coloring, data: Any) -> Any:
    is_by_vertex = isinstance(data, dict) and {*data} == {*range(graph.n)}
    return [data[vertex] for vertex in range(graph.n)] if is_by_vertex else data


def _numbered(first: int) -> Form:
    def decode(graph: Coloring, data: Any) -> Decoded:
        if (colors := numbers(_in_order(graph, data), graph.n)) is None or max(colors) < first:
            return colors and NO_SOLUTION
        return [color - first for color in colors] if min(colors) >= first else None

    return decode


def _named(graph: Coloring, data: Any) -> Decoded:
    names = _in_order(graph, data)
    if not isinstance(names, list) or len(names) != graph.n or not all(isinstance(name, str) for name in names):
        return None
    return list(map([*dict.fromkeys(names)].index, names))


CONVENTIONS = Conventions(
    words=r"colou?r|chromatic|dsatur",
    # Here `m` is the number of colours. Were it given the number of edges, a right solver could look like a poor one.
    arguments=[Argument("colors", r"(max|num|number|n|no)(of)?colou?rs|k|m", r"colou?rs|c"), *graphs.ARGUMENTS],
    needs=lambda graph: {"n", "edges", "colors"} if graph.colors else {"n", "edges"},
    views=graphs.VIEWS,
    conveys=graphs.CONVEYS,
    layouts=[
        *graphs.LAYOUTS,
        *("n matrix colors", "n colors matrix", "colors n matrix"),
        *(
            f"{before} ({edge})* {after}"
            for edge in ("u v", "u+1 v+1")
            for before, after in (("n m", "colors"), ("n m colors", ""))
        ),
    ],
    forms={"colours from 0": _numbered(0), "colours from 1": _numbered(1), "colours by name": _named},
    probes=_probes,
)
