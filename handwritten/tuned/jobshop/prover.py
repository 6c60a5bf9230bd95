"""Holds the arrays of the search in `branching.py`, and runs it in slices."""

import numpy as np

from ..memory import HasRoom
from . import branching
from .branching import Layout, Tree
from .shop import Numbers, Shop

FIRST_ROWS = 1 << 21
"""For facts. Rows that are never reached take no memory."""
FACTS_PER_EVENT = 16


class Prover:
    def __init__(self, shop: Shop, has_room: HasRoom) -> None:
        self.layout, self.members, self.has_room = _layout(shop), shop.members, has_room
        self.tree, self.longest, self.limit = _new_tree(self.layout, FIRST_ROWS), shop.duration.max(), -1

    @property
    def heads(self) -> Numbers:
        """The start times of the schedule that was just found."""
        heads: Numbers = self.tree.bounds[self.members.argsort()]
        return heads

    def aim(self, limit: int) -> None:
        if limit != self.limit:
            self.limit = limit
            branching.begin(self.layout, self.tree, limit)

    def advance(self, guide: Numbers, nodes: int) -> tuple[int, int]:
        """Search up to `nodes` more nodes, guided by a good schedule's heads. Return the outcome and the nodes used."""
        if self.limit < self.longest:
            return branching.EXHAUSTED, 1
        tree = self.tree
        outcome = branching.explore(self.layout, tree, guide[self.members], nodes)
        used = int(tree.counters[branching.NODES])
        if outcome == branching.FULL:  # so start again, with longer arrays if the memory allows
            if self.has_room(2 * (tree.facts.nbytes + tree.events.nbytes)):
                self.tree = _new_tree(self.layout, 2 * len(tree.facts))
            branching.begin(self.layout, self.tree, self.limit)
        return outcome, used


def count_cells(shop: Shop) -> int:
    """Return how many ordered pairs of operations share a machine."""
    return int((np.diff(shop.first) ** 2).sum())


def _layout(shop: Shop) -> Layout:
    members, n = shop.members, len(shop.members)
    machine, number = shop.machine[members], np.append(np.argsort(members), n)
    widths = np.diff(shop.first)[machine]
    row = 2 * n + np.cumsum(widths) - widths - shop.first[machine]
    early = np.repeat(np.arange(n), widths)
    late = 2 * n + np.arange(len(early)) - row[early]
    opposite = np.concatenate((np.roll(np.arange(2 * n), n), row[late] + early, [2 * n + len(early)]))
    job_before = np.ascontiguousarray(number[shop.job_before[:, members]])
    return Layout(shop.duration[members], machine, shop.first, job_before, row, np.pad(early, (2 * n, 1)), opposite)


def _new_tree(layout: Layout, rows: int) -> Tree:
    n, size = len(layout.duration), len(layout.opposite)
    bounds, room, latest, watchers = np.zeros((4, size), np.int64)
    return Tree(
        bounds,
        room,
        latest,
        watchers,
        events=np.empty((rows // FACTS_PER_EVENT + 4 * n, branching.EVENT_FIELDS), np.int64),
        facts=np.empty((rows + 8 * n, 3), np.int64),
        levels=np.zeros((size // 2 + 1, 3), np.int64),
        activity=np.append(np.zeros(size), 1),
        is_stale=np.zeros(len(layout.first) - 1, np.int64),
        by_lead=np.array([np.arange(n)] * 2),
        times=np.zeros((branching.TIME_FIELDS, n), np.int64),
        counters=np.zeros(branching.COUNTERS, np.int64),
    )
