"""Exhaustive search for a colouring with k colours, by the search that learns from its dead ends (`../learning.py`).

It suits sparse graphs in which DSATUR meets the same dead end on many paths. Variable `v * k + c` gives vertex v the
colour c. A clique's vertices all differ, so any colouring can be renamed to give them the first colours in order.
"""

from collections.abc import Iterator
from functools import partial
from itertools import repeat

import numpy as np

from backbench.core.contract import Search

from .. import learning
from ..cycles.network import Flags, Ints
from ..memory import has_room
from .greedy import Adjacency

BYTES_PER_RULE = 80
RULES_PER_TURN = 20_000
"""It first waits for about as long as making its rules takes."""


def attempt(graph: Adjacency, k: int, in_clique: Ints, search: Search) -> Iterator[Ints | None]:
    """Yield None at each pause, and then a colouring if there is one. Short of memory, it pauses for ever."""
    n, clashes, found = len(in_clique), k * len(graph.neighbour) // 2, list[Flags]()
    yield from repeat(None, 1 + clashes // RULES_PER_TURN)
    if has_room(search, BYTES_PER_RULE * clashes):
        steps = learning.learn(n * k, _rules(graph, k, in_clique), found.append, partial(has_room, search))
        try:
            while True:
                search.add_nodes(next(steps))
                yield None
        except StopIteration as end:
            if end.value == 0:
                return
    yield from repeat(found[0].reshape(n, k).argmax(axis=1) if found else None)


def _rules(graph: Adjacency, k: int, in_clique: Ints) -> learning.Rules:
    """Each vertex has a colour, the clique's have theirs, and of an edge's two ends one lacks each colour."""
    n = len(in_clique)
    has = 2 * np.arange(n * k, dtype=np.int32).reshape(n, k)
    tails, clique = np.repeat(np.arange(n), np.diff(graph.first)), np.flatnonzero(in_clique)[:k]
    is_forward = tails < graph.neighbour
    lacks = np.stack((has[tails[is_forward]], has[graph.neighbour[is_forward]]), axis=2) + 1
    sizes = np.repeat(np.array((k, 1, 2), np.int32), (n, len(clique), lacks.size // 2))
    literals = np.concatenate((has.ravel(), has[clique, np.arange(len(clique))], lacks.ravel()))
    return learning.Rules(sizes, np.ones_like(sizes), literals)
