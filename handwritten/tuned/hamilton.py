"""Hamiltonian cycle: rule out the plainly impossible, then search edge by edge (see `cycles`).

A directed graph becomes an undirected one. Each vertex is split into an entrance and an exit, joined by an
edge that the cycle must use, and an arc joins an exit to an entrance. The cycles correspond one to one.
"""

from itertools import chain

import numpy as np

from backbench.contract import Search
from backbench.problems.hamilton import Graph

from . import cycles
from .compiling import kernel
from .cycle_network import Network, network


def solve(graph: Graph, search: Search) -> int | None:
    n = graph.n
    search.add_nodes(1)
    if n == 1:
        return search.found([0])
    ends = np.fromiter(chain.from_iterable(graph.edges), np.int32, 2 * len(graph.edges)).reshape(-1, 2)
    net = network(n, ends)
    if _is_lopsided_or_cut(net):
        return 0
    if not graph.directed:
        return cycles.solve_cycles(net, search, 0, lambda order: order)
    # Vertex v is the entrance, and v + n the exit.
    inside = np.arange(2 * n, dtype=np.int32).reshape(2, n).T
    ends[:, 0] += n
    net = network(2 * n, np.ascontiguousarray(np.concatenate((inside, ends))), required=n)
    if not (_reaches_all(net, n) and _reaches_all(net, 0)):
        return 0
    return cycles.solve_cycles(net, search, 0, lambda order: order[::2])


@kernel
def _is_lopsided_or_cut(net: Network) -> bool:
    """Look, in one depth-first pass, for obstacles that branching would take exponential time to prove.

    A cycle stays connected without any one vertex, so the graph must too. And if every edge joins two sides,
    a cycle alternates between them, so they must be equal.
    """
    n = len(net.first) - 1
    depth, path = np.full(n, -1, np.int32), np.empty(n, np.int32)
    next_place = np.empty(n, np.int32)
    highest = np.empty(n, np.int32)  # the least depth that one edge reaches from a vertex or those below it
    depth[0], path[0], next_place[0], highest[0] = 0, 0, 0, 0
    top, reached, odd, two_sided = 0, 1, 0, True
    while True:
        v = path[top]
        if next_place[v] < net.first[v + 1]:
            w = net.neighbour[next_place[v]]
            next_place[v] += 1
            if depth[w] < 0:
                top, reached = top + 1, reached + 1
                depth[w], path[top], next_place[w], highest[w] = top, w, net.first[w], top
                odd += top & 1
            else:
                highest[v] = min(highest[v], depth[w])
                two_sided &= (top - depth[w]) & 1 == 1
        elif top <= 1:  # all that vertex 0's first neighbour leads to has been seen
            return reached < n or (two_sided and 2 * odd != n)
        elif highest[v] >= top - 1:
            return True
        else:
            top -= 1
            highest[path[top]] = min(highest[path[top]], highest[v])


@kernel
def _reaches_all(split: Network, start: int) -> bool:
    """Whether arcs lead everywhere from the exit `start`, or from everywhere to the entrance `start`."""
    n = split.required
    seen, queue, count = np.full(2 * n, False), np.empty(n, np.int32), 1
    seen[start], queue[0] = True, start
    for index in range(n):
        if index == count:
            return False
        for place in range(split.first[queue[index]], split.first[queue[index] + 1]):
            twin = (split.neighbour[place] + n) % (2 * n)
            if not seen[twin]:
                seen[twin], queue[count] = True, twin
                count += 1
    return True


def warm_up() -> None:
    cycles.warm_up()
    net = network(2, np.array([[0, 1]], np.int32), required=1)
    _is_lopsided_or_cut(net)
    _reaches_all(net, 0)
