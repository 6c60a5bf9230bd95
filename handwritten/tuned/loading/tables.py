"""Two subset-sum tables of the loads that a growing set of containers can make.

`Bitset` suits small weights, and `Halves` suits few containers. Both record in `made_by` the container that first
made each load. The rest of that load was made by earlier containers, so following `made_by` back lists a subset with
that load. Containers are numbered in the order in which they are added.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from backbench.core.contract import Search

from ..arrays import Flags, Numbers
from ..compiling import kernel
from ..memory import SMALL_BYTES, has_room

Notes = NDArray[np.int32]
Words = NDArray[np.uint64]

SLICE = 1 << 22
# With their entries in `made_by`.
BYTES_PER_BIT, BYTES_PER_LOAD = 5, 12
# Trying every choice of so few containers is quicker than doubling long lists for them.
FEW = 3


class Table(Protocol):
    size: int
    """The table holds the first `size` containers."""

    def grow(self, size: int, least: int) -> Iterator[int]:
        """Add containers until it holds `size`, or should grow no more. Yield the node count of each slice.

        Only loadings from `least` up matter.
        """

    def fill(self, room: int, chosen: Flags) -> tuple[int, int]:
        """Return the heaviest load within `room` and the node count, and mark the load's containers in `chosen`.

        A lighter load may do if none matters.
        """


class Bitset:
    """A table in which bit k is set if load k can be made. A container costs a shift and an OR. A node is 64 loads."""

    def __init__(self, weights: Numbers, capacity: int) -> None:
        self.weights, self.size, self.reach = weights, 0, 0
        self.words = np.zeros(capacity // 64 + 1, np.uint64)
        self.words[0] = 1
        self.made_by = np.empty(64 * len(self.words), np.int32)

    def grow(self, size: int, least: int) -> Iterator[int]:
        while self.size < size:
            self.size, self.reach, nodes = shift_in(self.words, self.made_by, self.weights, self.size, size, self.reach)
            yield nodes

    def fill(self, room: int, chosen: Flags) -> tuple[int, int]:
        room = min(room, self.reach)
        load = highest_bit(self.words, self.made_by, self.weights, room, chosen)
        return load, room - load


@kernel
def shift_in(
    words: Words, made_by: Notes, weights: Numbers, container: int, end: int, reach: int
) -> tuple[int, int, int]:
    """Add containers for one slice of work. Return the next container, the total weight added, and the node count."""
    nodes, one = 0, np.uint64(1)
    while container < end and nodes < SLICE:
        reach += weights[container]
        skip, shift = weights[container] >> 6, np.uint64(weights[container] & 63)
        top = min(reach >> 6, len(words) - 1)
        # Downwards, so that no word is read after this container has changed it.
        for word in range(top, skip - 1, -1):
            moved = words[word - skip] << shift
            if word > skip:
                moved |= words[word - skip - 1] >> one >> (np.uint64(63) - shift)
            new = moved & ~words[word]
            if new:
                words[word] |= new
                for bit in range(64):
                    if new >> np.uint64(bit) & one:
                        made_by[64 * word + bit] = container
        nodes += top - skip + 1
        container += 1
    return container, reach, nodes


@kernel
def highest_bit(words: Words, made_by: Notes, weights: Numbers, room: int, chosen: Flags) -> int:
    """Return the heaviest load within `room`, and mark its containers in `chosen`."""
    load = room
    while not words[load >> 6] >> np.uint64(load & 63) & np.uint64(1):
        load -= 1
    rest = load
    while rest:
        chosen[made_by[rest]] = True
        rest -= weights[made_by[rest]]
    return load


class Halves:
    """A meet-in-the-middle table (Horowitz and Sahni): a sorted list of loads for each half of the containers.

    Every load is the sum of one from each list, so 2 * 2^(n/2) entries stand for 2^n subsets. A node is one entry
    written or scanned.

    If the ship takes over half of all the weight, the lists are of what is left behind, which makes them shorter:
    a loading that weighs at least `least` leaves no more than the rest, so heavier entries are of no use.
    """

    def __init__(self, weights: Numbers, sums: Numbers, capacity: int, search: Search) -> None:
        self.weights, self.sums, self.capacity, self.search = weights, sums, capacity, search
        self.size, self.total = 0, int(sums[-1])
        self.is_mirrored = 2 * capacity > self.total
        self.halves = [(np.zeros(1, np.int64), np.zeros(1, np.int32))] * 2

    def length_at(self, size: int) -> int:
        """Estimate how long a list would be with `size` containers, if every further load were new."""
        return len(self.halves[0][0]) << (size - self.size) // 2

    def grow(self, size: int, least: int) -> Iterator[int]:
        limit = self.total - least if self.is_mirrored else self.capacity
        while self.size < size:
            shorter = len(self.halves[1][0]) < len(self.halves[0][0])
            rows = 2 * len(self.halves[shorter][0])
            is_nearly_done = len(self.weights) - self.size <= FEW and rows * BYTES_PER_LOAD > SMALL_BYTES
            if is_nearly_done or not has_room(self.search, rows * BYTES_PER_LOAD):
                return
            # NumPy asks for huge pages, which are much quicker to fill than Numba's.
            loads, made_by = np.empty(rows, np.int64), np.empty(rows, np.int32)
            kept = merge_in(*self.halves[shorter], loads, made_by, self.weights[self.size], self.size, limit)
            self.halves[shorter] = loads[:kept], made_by[:kept]
            self.size += 1
            yield kept

    def fill(self, room: int, chosen: Flags) -> tuple[int, int]:
        (one, _), (other, _) = self.halves
        held = int(self.sums[self.size])
        *parts, nodes = least_pair(one, other, held - room) if self.is_mirrored else best_pair(one, other, room)
        if parts[0] < 0:
            return 0, nodes
        chosen[: self.size] = self.is_mirrored
        for (loads, made_by), part in zip(self.halves, parts):
            flip_subset(loads, made_by, self.weights, part, chosen)
        return held - sum(parts) if self.is_mirrored else sum(parts), nodes


@kernel
def merge_in(
    loads: Numbers, made_by: Notes, merged: Numbers, notes: Notes, weight: int, container: int, capacity: int
) -> int:
    """Add a container to a sorted list of distinct loads within the capacity. Return the length of the new list."""
    count = len(loads)
    without = with_it = kept = 0
    while with_it < count and loads[with_it] + weight <= capacity:
        new = loads[with_it] + weight
        old = loads[without] if without < count else new + 1
        merged[kept] = min(old, new)
        notes[kept] = made_by[min(without, count - 1)] if old <= new else container
        without += old <= new
        with_it += new <= old
        kept += 1
    for rest in range(without, count):
        merged[kept], notes[kept] = loads[rest], made_by[rest]
        kept += 1
    return kept


@kernel
def _last_within(loads: Numbers, room: int) -> int:
    low, high = 0, len(loads)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if loads[middle] <= room else (low, middle)
    return low


@kernel
def best_pair(rising: Numbers, falling: Numbers, room: int) -> tuple[int, int, int]:
    """Return a load from each list, such that their sum is the greatest within `room`, and the node count.

    As the one load rises, its best partner can only fall, so one pass through each list is enough. It starts at the
    last load that fits with every partner, since lighter ones make less.
    """
    up, down = _last_within(rising, room - falling[-1]), _last_within(falling, room)
    best = best_rising = nodes = 0
    while up < len(rising) and down >= 0 and best < room and rising[np.uint64(up)] <= room:
        load = rising[np.uint64(up)] + falling[down]  # an unsigned index spares a test for a negative one
        fits = load <= room
        if fits & (load > best):
            best, best_rising = load, rising[up]
        up += fits
        down -= not fits
        nodes += 1
    return best_rising, best - best_rising, nodes


@kernel
def least_pair(rising: Numbers, falling: Numbers, excess: int) -> tuple[int, int, int]:
    """Like `best_pair`, for the least sum that reaches `excess`. The first load is -1 if no sum does."""
    up, down = _last_within(rising, excess - falling[-1]), min(_last_within(falling, excess) + 1, len(falling) - 1)
    best, best_rising, nodes = 2**63 - 1, -1, 0
    while up < len(rising) and down >= 0 and best > excess:
        load = rising[np.uint64(up)] + falling[down]
        reaches = load >= excess
        if reaches & (load < best):
            best, best_rising = load, rising[up]
        up += not reaches
        down -= reaches
        nodes += 1
    return best_rising, best - max(best_rising, 0), nodes


@kernel
def flip_subset(loads: Numbers, made_by: Notes, weights: Numbers, load: int, chosen: Flags) -> None:
    while load:
        container = made_by[_last_within(loads, load)]
        chosen[container] = not chosen[container]
        load -= weights[container]
