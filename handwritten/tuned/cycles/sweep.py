"""Cycles by memoised search over a frontier that sweeps across the graph. A node is one edge used or skipped.

Edges are decided in a fixed order. The frontier is the vertices that have both decided and undecided edges.
How a partial cycle can be completed depends only on its pattern there: which vertices have two edges, and which
pairs are the two ends of a path. So the number of completions is worked out once for each pattern, and the
cost is linear in the length of a graph and exponential only in its width.

A pattern is one word. Each frontier vertex has a slot of four bits, which names the slot of its mate: the
other end of its path, itself if it has no edge yet, or FULL.
"""

from typing import NamedTuple

import numpy as np

from ..compiling import kernel
from ..memory import HasRoom
from .network import Ints, Longs, Method, Network, Report

SLOTS = FULL = 15
# A slot holds its mate XOR itself, so that an empty slot and a vertex without edges are both zero.
ALL_FULL = sum((FULL ^ slot) << 4 * slot for slot in range(SLOTS))
# The fields of a step: its edge, the slots of the two ends, how many undecided edges each end has left, whether
# patterns are memoised here, and the pattern in which closing a cycle with this edge covers every vertex, or -1.
EDGE, SLOT, TO_COME, REMEMBERS, COMPLETE, STEP_FIELDS = 0, 1, 3, 5, 6, 7
ARRIVED, USED, SKIPPED = 0, 1, 2
PAUSED, FOUND, FINISHED, OVERFLOWED = 0, 1, 2, 3
LEVEL, NODES, STORED = 0, 1, 2
SLICE = 100_000
SMALLEST_TABLE = 1 << 12


class Stack(NamedTuple):
    """For each step on the way down: the pattern before it, what was last tried, and completions so far."""

    pattern: Longs
    tried: Longs
    total: Longs


def sweep(net: Network, order: Ints, report: Report | None, has_room: HasRoom) -> Method:
    """Count the cycles, or with `report` stop at the first. Raises OverflowError at 2^63 cycles."""
    steps = np.empty((len(net.edge) // 2, STEP_FIELDS), np.int64)
    if not _plan(net, order, steps):
        return None
    stack, counters = Stack(*np.zeros((3, len(steps) + 1), np.int64)), np.zeros(3, np.int64)
    table = np.zeros((SMALLEST_TABLE, 3), np.int64)
    while True:
        outcome = _explore(steps, net.required, stack, table, counters, report is not None)
        yield int(counters[NODES])
        if outcome == FINISHED:
            return int(stack.total[0])
        if outcome == OVERFLOWED:
            raise OverflowError
        if outcome == FOUND and report:
            on_cycle = np.zeros(len(net.ends), np.bool_)
            on_cycle[steps[np.flatnonzero(stack.tried[: counters[LEVEL] + 1] == USED), EDGE]] = True
            report(on_cycle)
            return None
        # The table is only a cache: what it forgets, here or in a collision, is worked out again.
        if 2 * counters[STORED] > len(table):
            counters[STORED] = 0
            if has_room(4 * table.nbytes):
                table = np.zeros((4 * len(table), 3), np.int64)


@kernel
def _plan(net: Network, order: Ints, steps: Longs) -> bool:
    """Fill in the steps: each vertex in turn, with its edges to earlier ones. Return False if slots run out.

    Every vertex must have an edge.
    """
    slot_of, to_come = np.full(len(order), -1, np.int32), np.empty(len(order), np.int32)
    occupied, level, untouched, required = 0, 0, len(order), net.required
    for v in order:
        slot = 0
        while occupied >> 4 * slot & 1:
            slot += 1
        if slot == SLOTS:
            return False
        occupied |= 15 << 4 * slot
        slot_of[v], to_come[v] = slot, net.first[v + 1] - net.first[v]
        untouched -= 1
        opening = level
        for place in range(net.first[v], net.first[v + 1]):
            if slot_of[net.neighbour[place]] < 0:
                continue
            e = net.edge[place]
            required -= e < net.required
            steps[level, EDGE], steps[level, REMEMBERS] = e, level == opening
            steps[level, COMPLETE] = ALL_FULL & occupied if untouched == required == 0 else -1
            for side in range(2):
                end = net.ends[e, side]
                to_come[end] -= 1
                steps[level, SLOT + side], steps[level, TO_COME + side] = slot_of[end], to_come[end]
                if to_come[end] == 0:
                    occupied &= ~(15 << 4 * slot_of[end])
            level += 1
    return True


@kernel
def _explore(steps: Longs, required: int, stack: Stack, table: Longs, counters: Longs, stops: bool) -> int:
    """Search depth first for one slice, or with `stops` until a cycle is complete."""
    patterns, tried, total = stack
    level, nodes, outcome = counters[LEVEL], 0, PAUSED
    while nodes < SLICE and outcome == PAUSED:
        pattern, u, v = patterns[level], steps[level, SLOT], steps[level, SLOT + 1]
        tried[level] += 1
        if tried[level] > SKIPPED:
            if level == 0:
                outcome = FINISHED
                break
            if steps[level, REMEMBERS]:
                row = _hash(level, pattern) & (len(table) - 1)
                table[row, 0], table[row, 1], table[row, 2] = level, pattern, total[level]
                counters[STORED] += 1
            level -= 1
            completions = total[level + 1]
        else:
            nodes += 1
            completions = 0
            if tried[level] == USED:
                a, b = _mate(pattern, u), _mate(pattern, v)
                if a == FULL or b == FULL:
                    continue
                pattern = _with_mate(_with_mate(pattern, u, FULL), v, FULL)
                if a == v:  # the edge closes a cycle, after which no other can be used
                    completions, pattern = int(pattern == steps[level, COMPLETE]), -1
                else:
                    pattern = _with_mate(_with_mate(pattern, a, b), b, a)
            elif steps[level, EDGE] < required:
                continue
            pattern = _settle(_settle(pattern, u, steps[level, TO_COME]), v, steps[level, TO_COME + 1])
            if pattern >= 0 and level + 1 < len(steps):
                row = _hash(level + 1, pattern) & (len(table) - 1)
                if steps[level + 1, REMEMBERS] and table[row, 0] == level + 1 and table[row, 1] == pattern:
                    completions = table[row, 2]
                else:
                    level += 1
                    patterns[level], tried[level], total[level] = pattern, ARRIVED, 0
        if completions > 2**63 - 1 - total[level]:
            outcome = OVERFLOWED
        elif completions and stops:
            outcome = FOUND
        else:
            total[level] += completions
    counters[LEVEL], counters[NODES] = level, nodes
    return outcome


@kernel
def _mate(pattern: int, slot: int) -> int:
    return (pattern >> 4 * slot & 15) ^ slot


@kernel
def _with_mate(pattern: int, slot: int, mate: int) -> int:
    return pattern & ~(15 << 4 * slot) | (mate ^ slot) << 4 * slot


@kernel
def _settle(pattern: int, slot: int, to_come: int) -> int:
    """Return the pattern, with the vertex's slot emptied after its last edge, or -1 if it cannot get two edges."""
    mate = _mate(pattern, slot)
    lacking = 0 if mate == FULL else 2 if mate == slot else 1
    if pattern < 0 or lacking > to_come:
        return -1
    return pattern if to_come else _with_mate(pattern, slot, slot)


@kernel
def _hash(level: int, pattern: int) -> int:
    mixed = (pattern + level * 0x2545F4914F6CDD1D) * 0x5851F42D4C957F2D
    return (mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D >> 32
