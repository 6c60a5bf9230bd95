"""Knapsack by dynamic programming on a growing core, after Pisinger's minknap.

Taking the densest items until one, the break item, does not fit gives the break solution. An optimum
differs from it mostly in items of about the break item's density. So the core starts empty there, and each
stage adds the next item on one side. A state is the break solution with some of the core flipped, and may
be overweight for now. States that are dominated or cannot beat the best are dropped; when none is left, the
best is optimal. All arithmetic is exact.

A long search borrows two ideas from Martello, Pisinger and Toth's Combo: it pairs states with items outside
the core to find better solutions, and stops if one reaches the *ceiling*, an upper bound from item counts.
"""

import numpy as np

from backbench.core.contract import Search

from ..arrays import Numbers
from ..loading.rounding import round_down
from ..memory import SMALL_BYTES, spare_bytes
from . import core_kernels as kernels
from .core_kernels import BEST, BREAK, CAPACITY, END, LARGEST, NODES, STAGE, STATES

SLICE = 500_000
FIRST_ROWS = 1 << 10
# Reporting a solution and a review (pairing, and computing the ceiling) each scan all items, so they wait until the
# search has done as much work. The first review comes after FIRST_REVIEW more nodes, then one whenever nodes double.
NODES_PER_ITEM = 50
FIRST_REVIEW = 30_000


def solve_at_once(weights: bytearray, values: bytearray, capacity: int, search: Search) -> bool:
    """Try a short search in one call of a kernel, and return whether that was enough. If not, nothing is kept.

    Most searches are so short that each call of NumPy, or of another kernel, would add a tenth to their time.
    """
    chosen = bytearray(len(weights) // 8)
    nodes = kernels.search_at_once(weights, values, capacity, FIRST_ROWS, FIRST_REVIEW, chosen)
    if nodes >= 0:
        search.add_nodes(1 + nodes)
        search.found(chosen)
    return nodes >= 0


class Core:
    """The arrays of one search, which start at the break solution. `core_kernels.py` describes them."""

    def __init__(self, weights: Numbers, values: Numbers, capacity: int) -> None:
        arrays = kernels.allocate(len(weights), capacity, FIRST_ROWS)
        self.items, self.placed, self.lists, self.archive, self.stages, self.progress = arrays
        if not kernels.start(weights, values, self.items, self.placed, self.lists, self.progress):
            raise OverflowError

    @property
    def states(self) -> Numbers:
        return self.lists[self.progress[STAGE] % 2, : self.progress[STATES]]

    def grow(self, budget: int) -> int:
        return kernels.grow_core(self.items, self.placed, self.lists, self.archive, self.stages, self.progress, budget)

    def best_choice(self) -> bytes:
        return kernels.best_choice(self.items, self.archive, self.stages, self.progress).tobytes()

    def make_room(self, status: int, allowed_bytes: int) -> bool:
        """Lengthen the array that `grow` found too short. Return False if the old and new arrays would not fit."""
        left = allowed_bytes - self.lists.nbytes - self.archive.nbytes
        if status == kernels.NEEDS_STATES:
            states = self.states
            rows = min(8 * len(states), left // self.lists[:, 0].nbytes)
            if rows < 2 * len(states):
                return False
            self.lists = np.empty((2, rows, 3), np.int64)
            self.states[:] = states
        elif status == kernels.NEEDS_ARCHIVE:
            if 2 * self.archive.nbytes > left or 2 * len(self.archive) > kernels.MAX_ARCHIVE:
                return False
            self.archive = np.resize(self.archive, 2 * len(self.archive))
        return True

    def fractional_bound(self) -> int:
        """Return the value of the break solution plus the fraction of the break item that fits."""
        weight, value, _ = self.items[self.progress[BREAK]].tolist()
        room = int(self.progress[CAPACITY] - self.progress[kernels.BREAK_WEIGHT])
        return int(self.progress[kernels.BREAK_VALUE]) + int(room * value // weight)


class CoreSearch:
    """Runs a core in slices, and reports what it finds. It takes at most a quarter of the spare memory."""

    def __init__(self, core: Core, search: Search) -> None:
        self.core: Core | None = core
        self.search, self.progress = search, core.progress.data  # gives plain integers, which are quicker than NumPy's
        self.capacity, self.scan = self.progress[CAPACITY], NODES_PER_ITEM * len(core.stages)
        self.ceiling, self.review_at, self.allowed_bytes = LARGEST, FIRST_REVIEW + self.scan, 0
        search.add_nodes(1)

    def round_limits(self) -> None:
        """Lower the capacity and the ceiling past weights and values that no choice of items has.

        The same solutions fit as before, so the states dropped so far are still of no use.
        """
        if core := self.core:
            weights, values, _ = core.items[1 : self.progress[END]].T.tolist()
            self.capacity = self.progress[CAPACITY] = round_down(self.capacity, weights)
            self.ceiling = round_down(min(self.ceiling, core.fractional_bound()), values)

    def run_until(self, nodes: int) -> bool:
        """Search until it has that many nodes, or no more memory. Return whether the best solution is optimal."""
        search, progress = self.search, self.progress
        reported = -1 if search.best is None else search.best
        progress[BEST] = max(progress[BEST], reported)  # the other search's solution prunes here too
        while (core := self.core) and (before := progress[NODES]) < nodes and reported < self.ceiling:
            status = core.grow(min(before + max(SLICE, self.scan), self.review_at, nodes))
            search.add_nodes(progress[NODES] - before)
            is_review = status != kernels.PROVED and progress[NODES] >= self.review_at
            if is_review:
                kernels.pair_up(core.items, core.states, core.progress)
            if progress[BEST] > reported:
                reported = progress[BEST]
                search.found(core.best_choice())
            if status == kernels.PROVED:
                return True
            if is_review:
                self.ceiling, self.review_at = min(self.ceiling, _ceiling(core, search)), 2 * progress[NODES]
            search.bound(max(reported, min(self.ceiling, core.fractional_bound())))
            search.check_deadline()
            if not core.make_room(status, self.allowed_bytes or SMALL_BYTES):
                self.allowed_bytes = self.allowed_bytes or spare_bytes(search) // 4
                if not core.make_room(status, self.allowed_bytes):
                    self.core = None
        return reported >= self.ceiling


def _ceiling(core: Core, search: Search) -> int:
    """Return an upper bound on any solution better than the best, by Lagrangian relaxation of the number of items.

    No solution has more items than the number of lightest items that fit. Charge a fee for each item taken, and
    refund the fee for that number of items. No solution loses value, so the fractional bound of the changed values
    is still a bound. A negative fee works likewise, because a better solution needs at least as many items as it
    takes of the most valuable ones to beat the best. Every fee gives a valid bound; bisection looks for the one at
    which the break solution has exactly that many items.
    """
    weights, values, _ = core.items[1 : core.progress[END]].T
    capacity, largest = int(core.progress[CAPACITY]), int(values.max())
    if 2 * largest * len(values) >= LARGEST:
        return LARGEST
    most = int(np.count_nonzero(np.sort(weights).cumsum() <= capacity))
    fewest = int(np.count_nonzero(np.sort(values)[::-1].cumsum() <= core.progress[BEST])) + 1
    taken = core.progress[BREAK] - 1
    if fewest <= taken < most:
        return LARGEST  # the fractional solution respects both counts already
    count, low, high = (most, 0, largest) if taken == most else (fewest, -largest, 0)
    ceiling, weights = LARGEST, weights.copy()
    while low <= high:
        fee = (low + high) // 2
        charged = Core(weights, values - fee, capacity)
        ceiling = min(ceiling, charged.fractional_bound() + fee * count)
        low, high = (fee + 1, high) if charged.progress[BREAK] - 1 >= count else (low, fee - 1)
        search.check_deadline()
    return ceiling


def warm_up() -> None:
    core = Core(np.array((2, 3, 3)), np.array((1, 2, 2)), 4)
    core.grow(1)
    kernels.pair_up(core.items, core.states, core.progress)
    core.best_choice()
    kernels.search_at_once(bytearray(), bytearray(), 0, 1, 1, bytearray())
