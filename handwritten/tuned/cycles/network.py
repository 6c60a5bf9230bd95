"""The graph for both tour problems, which reduce to finding a Hamiltonian cycle that uses certain required edges."""

from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]
Report = Callable[[Flags], None]
"""A callback that receives a cycle, as a flag for each edge."""
Method = Generator[int, None, int | None]
"""A search that yields a node count after each slice of work. It returns the number of cycles, or None if unknown."""


class Network(NamedTuple):
    """An undirected graph without loops or repeated edges, as adjacency arrays (compressed sparse rows).

    A *place* is an index into `neighbour` and `edge`. Vertex v has the places from first[v] up to first[v + 1].
    """

    first: Ints
    neighbour: Ints
    """For each place, the adjacent vertex."""
    edge: Ints
    """For each place, the edge's row in `ends`."""
    ends: Ints
    required: int
    """The cycle must use the first `required` edges in `ends`."""

    @property
    def n(self) -> int:
        return len(self.first) - 1


def network(n: int, ends: Ints, required: int = 0) -> Network:
    """Build a network from the edges in `ends`, leaving out loops and all but the first of repeated edges."""
    return Network(*_index(n, ends), ends, required)


@kernel
def _index(n: int, ends: Ints) -> tuple[Ints, Ints, Ints]:
    # Put the edges in linked lists by their smaller endpoint, so that repeated edges are in the same list.
    head, following = np.full(n, -1, np.int32), np.empty(len(ends), np.int32)
    for e in range(len(ends) - 1, -1, -1):
        low = min(ends[e, 0], ends[e, 1])
        following[e], head[low] = head[low], e
    met_from, kept, count = np.full(n, -1, np.int32), np.empty(len(ends), np.int32), 0
    first = np.full(n + 1, 0, np.int32)
    for low in range(n):
        e = head[low]
        while e >= 0:
            high = max(ends[e, 0], ends[e, 1])
            if high != low and met_from[high] != low:
                met_from[high], kept[count] = low, e
                count += 1
                first[low] += 1
                first[high] += 1
            e = following[e]
    for v in range(n):
        first[v + 1] += first[v]
    neighbour, edge = np.empty(2 * count, np.int32), np.empty(2 * count, np.int32)
    for index in range(count):
        e = kept[index]
        for side in range(2):
            v = ends[e, side]
            first[v] -= 1
            neighbour[first[v]], edge[first[v]] = ends[e, 1 - side], e
    return first, neighbour, edge


@kernel
def vertex_order(net: Network, on_cycle: Flags, start: int) -> Ints:
    """Return the cycle's vertices in order. It leaves `start` by the edge that comes first in `ends`."""
    order = np.empty(len(net.first) - 1, np.int32)
    v, came_by = start, -1
    for step in range(len(order)):
        order[step], leave_by = v, len(net.ends)
        for place in range(net.first[v], net.first[v + 1]):
            e = net.edge[place]
            if on_cycle[e] and e != came_by:
                leave_by = min(leave_by, e)
        v, came_by = net.ends[leave_by, 0] + net.ends[leave_by, 1] - v, leave_by
    return order
