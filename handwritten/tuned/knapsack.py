"""Knapsack by dynamic programming on a growing core, after Pisinger's minknap (1997).

Taking the densest items until one, the break item, does not fit gives the break solution. An optimum
differs from it mostly in items of about the break item's density. So the core starts empty there, and each
stage adds the next item on one side. A state is the break solution with some of the core flipped, and may
be overweight for now. States that are dominated or cannot beat the best are dropped; when none is left, the
best is optimal. A node is one state looked at in one stage. All arithmetic is exact.

Limits: the weights, and the values, of the items that fit sum to less than 2^63 - 1; 4 million states at
once, with 33 million archived trails.
"""

import struct

import numpy as np

from backbench.contract import Search
from backbench.problems.knapsack import Knapsack

from . import knapsack_core as core

SLICE = 500_000
FIRST_ROWS = 1 << 10
MAX_STATE_ROWS = 1 << 23
MAX_ARCHIVE = 1 << 25
TOO_LARGE = "the weights and the values must each sum to less than 2^63 - 1"


def solve(sack: Knapsack, search: Search) -> None:
    search.node_unit = "states"
    try:
        items, placed, lists, stages, progress, status = _start(sack)
    except struct.error:
        status = core.TOO_LARGE
    if status == core.TOO_LARGE:
        search.decline(TOO_LARGE)
    archive = np.empty(FIRST_ROWS, np.int64)
    reported = -1
    while True:
        status = core.grow_core(items, placed, lists, archive, stages, progress, SLICE)
        search.add_nodes(progress[core.NODES])
        progress[core.NODES] = 0
        if progress[core.BEST] > reported:
            reported = progress[core.BEST]
            search.found(core.best_choice(items, archive, stages, progress))
        if status == core.PROVED:
            return
        search.check_deadline()
        if status == core.NEEDS_STATES:
            if lists.shape[1] >= MAX_STATE_ROWS:
                search.decline(f"more than {MAX_STATE_ROWS // 2:,} states at once")
            longer = np.empty((2, min(4 * lists.shape[1], MAX_STATE_ROWS), 3), np.int64)
            live = progress[core.STAGE] % 2, slice(progress[core.STATES])
            longer[live] = lists[live]
            lists = longer
        elif status == core.NEEDS_ARCHIVE:
            if len(archive) >= MAX_ARCHIVE:
                search.decline(f"more than {MAX_ARCHIVE:,} trails to remember")
            archive = np.concatenate((archive, np.empty_like(archive)))


def _start(sack):
    n = len(sack.weights)
    pack = struct.Struct(f"{n}q").pack  # several times as fast as NumPy at reading a tuple
    numbers = np.frombuffer(pack(*sack.weights) + pack(*sack.values), np.int64)
    items, placed = np.empty((n + 2, 3), np.int64), np.zeros(n + 2, np.bool_)
    lists, stages = np.empty((2, FIRST_ROWS, 3), np.int64), np.empty((n, 2), np.int64)
    progress = np.zeros(core.FIELDS, np.int64)
    progress[core.CAPACITY] = min(sack.capacity, core.LARGEST)
    return items, placed, lists, stages, progress, core.start(numbers, items, placed, lists[0], progress)


def warm_up() -> None:
    items, placed, lists, stages, progress, _ = _start(Knapsack((2, 3, 3), (1, 2, 2), 4))
    archive = np.empty(FIRST_ROWS, np.int64)
    core.grow_core(items, placed, lists, archive, stages, progress, SLICE)
    core.best_choice(items, archive, stages, progress)
