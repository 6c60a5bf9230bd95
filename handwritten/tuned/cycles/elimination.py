"""Cycles by dynamic programming over a tree decomposition. A node is one pair of rows tried in a join.

Vertices are eliminated one by one, and the remaining neighbours of each become neighbours of one another. The
edges dealt with so far then fall into pieces, each of which meets the rest of the graph in a few vertices. As in
`sweep`, how a choice of edges in a piece can be completed depends only on its pattern at those vertices, so a piece
is a table of patterns with their counts. To eliminate a vertex, the tables that hold it are joined, and the rows in
which it has two edges are kept: it has no edge left to get, so no other row is part of a cycle.

The sweep has one piece, so it needs a graph that is long and thin. This needs only one that is thin, like a tree.
"""

import heapq
from collections.abc import Generator, Iterator

import numpy as np

from ..compiling import kernel
from ..memory import HasRoom
from .network import Flags, Longs, Method, Network, Report
from .sweep import FULL, SLOTS

# The fields of a table: its range of rows, the two tables that it joins, how many vertices those have eliminated,
# and the slot of the vertex that it eliminates, or -1. Tables 0 to m - 1 are the edges, and table m is no edge at all.
START, STOP, LEFT, RIGHT, GONE, SLOT = range(6)
# The fields of a row. LEFT and RIGHT are two rows that join to give it. Row 2e skips edge e, and row 2e + 1 uses it.
PATTERN, COUNT = 0, 1
TABLE, PAIR, ROWS, NODES = range(4)
PAUSED, FINISHED, TOO_WIDE = range(3)
TOO_MANY = 2**63 - 1
"""Counts stop here. A piece may have this many choices even though the graph has few cycles."""
SLICE = 30_000
SLOW_SLICE, QUICK_SLICE = 80, 500
"""How many vertices are eliminated between pauses, and how many otherwise handled."""
MOST_PAIRS = 1 << 22
"""A larger join shows that the graph is too wide, and leaves the time to the other methods."""
BYTES_PER_ROW, BYTES_PER_EDGE = 40, 1000
"""A row with its share of the index, and what planning takes."""

Bags = dict[int, set[int]]
"""For each vertex, in the order of elimination, its neighbours at that moment."""


def eliminate(net: Network, report: Report | None, has_room: HasRoom) -> Method:
    """Count the cycles, or with `report` find one. Raises OverflowError if they are too many."""
    # A graph with more edges than this has no decomposition that fits the slots.
    if len(net.edge) > 2 * SLOTS * net.n or not has_room(BYTES_PER_EDGE * len(net.ends)):
        return None
    bags = yield from _decompose(net)
    if bags is None:
        return None
    tables, rows = yield from _plan(net, bags)
    at = np.array([len(net.ends) + 1, 0, len(rows), 0], np.int64)
    outcome = PAUSED
    while outcome == PAUSED:
        if at[ROWS] + SLICE > len(rows):
            size = 2 * (len(rows) + SLICE)
            if not has_room(size * BYTES_PER_ROW):
                return None
            rows, index = np.pad(rows, ((0, size - len(rows)), (0, 0))), np.zeros(1 << size.bit_length() - 2, np.int64)
        outcome = _fill(net.n, tables, rows, index, at)
        yield int(at[NODES])
    if outcome == TOO_WIDE:
        return None
    last = tables[-1, START]
    count = sum(rows[last : tables[-1, STOP], COUNT].tolist())
    if count and report:
        report(_edges_of(last, rows, len(net.ends)))
        return None
    if count >= TOO_MANY:
        raise OverflowError
    return count


def _decompose(net: Network) -> Generator[int, None, Bags | None]:
    """Eliminate next the vertex that makes the fewest new neighbours. Return None if a bag outgrows the slots."""
    near: list[set[int]] = []
    queue: list[tuple[int, int]] = []
    costs: dict[int, int] = {}

    def rate(v: int) -> None:
        costs.pop(v, None)
        if (degree := len(near[v])) < SLOTS:
            costs[v] = SLOTS * sum(degree - 1 - len(near[v] & near[w]) for w in near[v]) + degree
            heapq.heappush(queue, (costs[v], v))

    for batch in _batches(net.n):
        near += (set(net.neighbour[net.first[v] : net.first[v + 1]].tolist()) for v in batch)
        yield 0
    for batch in _batches(net.n):
        for v in batch:
            rate(v)
        yield 0
    bags: Bags = {}
    while queue:
        cost, v = heapq.heappop(queue)
        if costs.get(v) != cost:
            continue
        del costs[v]
        bags[v] = near[v]
        for w in bags[v]:
            near[w] |= bags[v]
            near[w] -= {v, w}
        for w in bags[v]:
            rate(w)
        if len(bags) % SLOW_SLICE == 0:
            yield 0
    return bags if len(bags) == net.n else None


def _batches(n: int) -> Iterator[range]:
    return (range(start, min(n, start + QUICK_SLICE)) for start in range(0, n, QUICK_SLICE))


def _plan(net: Network, bags: Bags) -> Generator[int, None, tuple[Longs, Longs]]:
    """Return the tables, and the rows of those that are not joins."""
    m, rank = len(net.ends), {v: index for index, v in enumerate(bags)}
    slot = [0] * net.n
    for v in reversed(bags):  # vertices that share a table are in one bag, so their slots differ
        slot[v] = min(set(range(SLOTS)).difference(slot[w] for w in bags[v]))
    tables = [[2 * e + (e < net.required), 2 * e + 2, 0, 0, 0, -1] for e in range(m)]
    tables.append([2 * m, 2 * m + 1, 0, 0, 0, -1])
    waiting: list[list[int]] = [[] for _ in bags]  # for each vertex, the joins in which it is the first to go
    gone = [0] * len(tables)
    for v, bag in bags.items():
        left, places = m, range(net.first[v], net.first[v + 1])
        edges = [int(net.edge[place]) for place in places if net.neighbour[place] in bag]
        for right in waiting[v] + edges or [m]:
            gone.append(gone[left] + gone[right])
            tables.append([0, 0, left, right, gone[-1], -1])
            left = len(tables) - 1
        tables[left][SLOT] = slot[v]
        gone[left] += 1
        if bag:
            waiting[min(bag, key=rank.__getitem__)].append(left)
        if (rank[v] + 1) % QUICK_SLICE == 0:
            yield 0
    rows = np.zeros((2 * m + 1, 4), np.int64)
    a, b = np.array(slot, np.int64)[net.ends.T]
    rows[1::2, PATTERN], rows[:, COUNT] = (a ^ b) << 4 * a | (a ^ b) << 4 * b, 1
    return np.array(tables, np.int64), rows


def _edges_of(row: int, rows: Longs, m: int) -> Flags:
    """Return one choice of edges that gives the row."""
    on_cycle, parts = np.zeros(m, np.bool_), [row]
    for part in parts:
        if part > 2 * m:
            parts += rows[part, LEFT:].tolist()
        elif part % 2:
            on_cycle[part // 2] = True
    return on_cycle


@kernel
def _fill(n: int, tables: Longs, rows: Longs, index: Longs, at: Longs) -> int:
    """Join tables for one slice.

    `index` finds a pattern's row by its hash. It may forget one, which only splits a count between two rows.
    """
    at[NODES] = 0
    while at[TABLE] < len(tables):
        table, size = at[TABLE], at[ROWS]
        left, right, slot = tables[table, LEFT], tables[table, RIGHT], tables[table, SLOT]
        width = tables[right, STOP] - tables[right, START]
        pairs = width * (tables[left, STOP] - tables[left, START])
        if pairs > MOST_PAIRS:
            return TOO_WIDE
        if at[PAIR] == 0:
            tables[table, START] = size
        stop = min(pairs, at[PAIR] + SLICE - at[NODES])
        for pair in range(at[PAIR], stop):
            i, j = tables[left, START] + pair // width, tables[right, START] + pair % width
            pattern = _join(rows[i, PATTERN], rows[j, PATTERN], n - tables[table, GONE], slot)
            if pattern < 0:
                continue
            place = (pattern ^ pattern >> 29) * 0x2545F4914F6CDD1D >> 32 & len(index) - 1
            row = index[place]
            if row < tables[table, START] or rows[row, PATTERN] != pattern:
                row = index[place] = size
                rows[row, PATTERN], rows[row, LEFT], rows[row, RIGHT] = pattern, i, j
                size += 1
            fits = rows[i, COUNT] <= (TOO_MANY - rows[row, COUNT]) // rows[j, COUNT]
            rows[row, COUNT] = rows[row, COUNT] + rows[i, COUNT] * rows[j, COUNT] if fits else TOO_MANY
        at[NODES] += stop - at[PAIR]
        at[PAIR], at[ROWS], tables[table, STOP] = stop, size, size
        if stop < pairs:
            return PAUSED
        at[TABLE], at[PAIR] = table + 1, 0
    return FINISHED


@kernel
def _join(pattern: int, other: int, remaining: int, leaving: int) -> int:
    """Return the pattern of two choices together, less the slot `leaving`, or -1 if no cycle can hold both.

    A cycle may close only if that gives two edges to all the `remaining` vertices, those not yet eliminated: it
    can get no more edges, so it would miss any other vertex. For the same reason, two cycles may not close.
    """
    closed, u = 0, -1
    while other >> 4 * (u + 1):
        u += 1
        v, a = (other >> 4 * u & 15) ^ u, (pattern >> 4 * u & 15) ^ u
        if v == FULL:
            if a != u:
                return -1
            pattern |= (FULL ^ u) << 4 * u
        elif v > u:  # a path from u to v, which acts as an edge
            b = (pattern >> 4 * v & 15) ^ v
            if a == FULL or b == FULL:
                return -1
            closed += a == v
            for slot, mate in ((u, FULL), (v, FULL), (a, FULL if a == v else b), (b, FULL if a == v else a)):
                pattern = pattern & ~(15 << 4 * slot) | (mate ^ slot) << 4 * slot
    if closed:
        for slot in range(SLOTS):
            remaining -= (pattern >> 4 * slot & 15) ^ slot == FULL
        if closed > 1 or remaining:
            return -1
    if leaving < 0:
        return pattern
    return pattern & ~(15 << 4 * leaving) if (pattern >> 4 * leaving & 15) ^ leaving == FULL else -1
