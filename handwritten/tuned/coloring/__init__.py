"""Graph colouring: three searches take turns, and close in on the fewest colours from both sides.

A greedy colouring and a clique give the first bounds. Tabu search then looks for a colouring with one colour fewer
than the best. Two exhaustive searches try as many colours as the lower bound: either one succeeds, which is optimal,
or raises the bound. Each works on the part of the graph that is hard for its number of colours.

A node is a colour given to a vertex, a dead end that is learnt from, or a state of the count.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from backbench.core.contract import Search
from backbench.problems.coloring import Coloring

from ...textbook import coloring as textbook
from .. import learning
from ..cycles.network import Ints
from . import dsatur, greedy, rules, tabu
from .counting import count_colorings
from .greedy import Adjacency

Attempt = Iterator[Ints | None]
"""A search for a colouring. It yields None at each pause and then the colouring, or ends if there is none."""


def solve(graph: Coloring, search: Search) -> int | None:
    search.node_unit = "colour assignments"
    search.add_nodes(graph.n)
    if graph.has_loop:
        return None
    adjacency = greedy.adjacency(graph)
    for colors in _ever_fewer_colors(adjacency, graph.palette, search):
        if search.task != "count":
            search.found(colors)
        elif search.wants_all:
            textbook.solve(graph, search)  # to list them all, nothing is much faster
            break
        else:
            return count_colorings(graph.successors(), graph.palette, search)
    return None


def _ever_fewer_colors(graph: Adjacency, most: int, search: Search) -> Iterator[Ints]:
    """Yield colourings with at most `most` colours, each better than the last, until there is no better one."""
    best = greedy.by_saturation(graph)
    if best.max() < most:
        yield best
        most = int(best.max())
    clique = greedy.clique(graph, most + 1)
    least = max(len(clique), min(int(best.max()) + 1, 3))  # the greedy rule never misses a colouring with two colours
    if search.task != "optimize":  # any colouring will do, so fewer colours are of no interest
        least = max(least, most)
    in_clique = np.zeros_like(best)
    in_clique[clique] = 1
    # Each search goes on from where it paused, until its number of colours changes.
    exhaustive = lru_cache(1)(lambda k: _on_core(dsatur.attempt, graph, k, in_clique, search))
    learner = lru_cache(1)(lambda k: _on_core(rules.attempt, graph, k, in_clique, search))
    local = lru_cache(1)(lambda k: _on_core(tabu.attempt, graph, k, best, search))
    while least <= most:
        search.bound(least)
        try:
            colors = next(exhaustive(least))
            colors = next(learner(least)) if colors is None else colors
        except StopIteration:
            least += 1
            continue
        if colors is not None or (colors := next(local(most))) is not None:
            best = np.unique(colors, return_inverse=True)[1].astype(np.int32)
            yield best
            most = int(best.max())
        search.check_deadline()


def _on_core(attempt: Callable[..., Attempt], graph: Adjacency, k: int, hints: Ints, search: Search) -> Attempt:
    """Colour the hard part of the graph, given a hint for each vertex. Each other vertex then has a colour left."""
    core, members, outside = greedy.core(graph, k)
    for core_colors in attempt(core, k, hints[members], search):
        if core_colors is None:
            yield None
        else:
            colors = np.full(len(hints), -1, np.int32)
            colors[members] = core_colors
            greedy.first_fit(graph, colors, outside)
            yield colors


def warm_up() -> None:
    greedy.warm_up()
    dsatur.warm_up()
    learning.warm_up()
    tabu.warm_up()
