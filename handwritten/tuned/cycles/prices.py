"""Proves that there is no cycle by putting prices on the vertices: Held and Karp's bound. A node is one 1-tree.

Let an edge cost the prices of its two ends. A cycle has two edges at every vertex, so it costs twice the sum of the
prices, whatever they are. A cycle is also a *1-tree*: a spanning tree of all the vertices but 0, with two edges at 0.
So if even the cheapest 1-tree costs more than that, there is no cycle. Prices are integers, so this is exact.

Such prices exist whenever the obstacle is a matter of counting, which takes a search exponential time: a graph that
is nearly bipartite with unequal sides, or that falls into more than k parts without some k vertices. They are sought
by raising the price where the cheapest 1-tree has more than two edges, and lowering it where it has one.
"""

import numpy as np

from ..compiling import kernel
from .branching import DROPPED, TAKEN, forced_edges
from .network import Ints, Longs, Method, Network

ROUNDS = 600
FIRST_STEP, COOLING = 1 << 18, 0.98
HIGHEST_PRICE = 1 << 34
"""It keeps every sum within 64 bits."""
SLICE = 10_000
"""How many edges are sorted between pauses."""


def refute(net: Network) -> Method:
    """Return 0 if prices rule out a cycle, and otherwise None.

    Every cycle agrees with `forced_edges`, so it is among the 1-trees that do, and no others are looked at.
    """
    status = forced_edges(net)
    if status is None:
        return 0
    edges = np.unique(net.edge[status[net.edge] != DROPPED])
    ends, is_forced = net.ends[edges], status[edges] == TAKEN
    prices, rounds_per_slice = np.zeros(net.n, np.int64), 1 + SLICE // (len(edges) + 200)
    for done in range(ROUNDS):
        costs = prices[ends[:, 0]] + prices[ends[:, 1]]
        costs[is_forced] = -4 * HIGHEST_PRICE  # every cycle has them, so only 1-trees with them matter
        excess = _excess_degrees(net.n, ends, np.argsort(costs, kind="stable"))
        if excess.sum() < 0 or prices @ excess > 0:  # there is no 1-tree, or the cheapest is too dear
            yield done % rounds_per_slice + 1
            return 0
        if not excess.any():  # the 1-tree is a cycle
            break
        prices += int(FIRST_STEP * COOLING**done) * excess
        prices.clip(-HIGHEST_PRICE, HIGHEST_PRICE, out=prices)
        if (done + 1) % rounds_per_slice == 0:
            yield rounds_per_slice
    return None


@kernel
def _excess_degrees(n: int, ends: Ints, cheapest_first: Longs) -> Longs:
    """Return each vertex's degree in the cheapest 1-tree, less two. The method is Kruskal's."""
    excess, leader = np.full(n, -2, np.int64), np.empty(n, np.int32)
    for v in range(n):
        leader[v] = v
    for e in cheapest_first:
        a, b = u, v = ends[e, 0], ends[e, 1]
        while leader[a] != a or leader[b] != b:
            leader[a], leader[b] = leader[leader[a]], leader[leader[b]]
            a, b = leader[a], leader[b]
        if u == 0 or v == 0:
            if excess[0] == 0:
                continue
        elif a == b:
            continue
        else:
            leader[a] = b
        excess[u] += 1
        excess[v] += 1
    return excess
