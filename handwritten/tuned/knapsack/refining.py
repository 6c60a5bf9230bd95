"""Knapsack by dynamic programming from the heaviest item down, under bounds that are refined from coarse to fine.

A pass decides the items one by one. A state is the weight and value of a choice among those decided. It is dropped if
it is dominated, or if its bound does not beat the best solution. Where more states are left than the pass's *width*,
those of nearly equal weight are thinned to one, in one of two ways:

- A *restricted* pass keeps the most promising. Its states are real, so it finds solutions. If it never had to thin, it
  has missed none.
- A *relaxed* pass keeps the least weight with the greatest value. So whatever part of a better solution has been
  decided, some state weighs no more and is worth no less. Such a list is an *envelope*. If one is empty, there is no
  better solution. Otherwise it bounds what its items can add to a state of a pass in the opposite direction. Unlike
  the fractional bound, it knows which rooms cannot be filled.

A round is a restricted pass, a relaxed one, and a relaxed one from the lightest item up. Each is pruned by the last
envelopes, and each round is wider than the one before. When the memory allows no wider round, a last pass splits
its lists instead of thinning them, and searches the parts depth first. That loses nothing, and needs no more memory.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from backbench.core.contract import Search
from backbench.problems.knapsack import Knapsack

from ..arrays import Numbers
from . import refining_kernels as kernels
from .fixing import fix_items
from .refining_kernels import BLOCK, TRAIL, VALUE

FIRST_WIDTH, GROWTH = 64, 4
SLICE = 500_000
STAGE_WORK = 300
# Envelopes are kept at no more cuts than this, as pruning a few stages late costs less than storing them all.
MAX_CUTS = 128
STATE_BYTES, ENVELOPE_BYTES, TRAIL_BYTES = 32, 16, 8
NO_ENVELOPE = np.empty((0, 2), np.int64)

Envelopes = dict[int, Numbers]
"""By their cut: the number of items on its heavy side."""
Steps = Generator[int, None, bool]
"""A pass. It yields the work done so far, and returns whether it has proved the best solution optimal."""


class Part(NamedTuple):
    """States that await a stage. `history` holds the trails of each earlier block of stages."""

    stage: int
    states: Numbers
    greedy: Numbers
    history: tuple[Numbers, ...]


class Refinement:
    """The search for a solution better than `search.best`, within `allowed_bytes`."""

    def __init__(self, sack: Knapsack, capacity: int, search: Search, allowed_bytes: int) -> None:
        self.search, self.allowed_bytes = search, allowed_bytes
        self.fixed = fix_items(sack, capacity, search.best or 0)
        rows = [(len(each) * sack.weights[each[0]], len(each) * sack.values[each[0]]) for each in self.fixed.free]
        self.items = np.array(rows, np.int64).reshape(-1, 2)
        self.order = np.argsort(-self.items[:, 0], kind="stable")
        self.stages = np.argsort(self.order)
        self.envelopes: Envelopes = {}
        self.work = self.paused_at = 0

    @property
    def best(self) -> int:
        """What the free items must beat."""
        return (self.search.best or 0) - self.fixed.value

    def turns(self) -> Iterator[int]:
        """Yield the work done so far after each slice, until the best solution is optimal."""
        n, width, half = len(self.items), FIRST_WIDTH, self.allowed_bytes // 2
        if self.best < 0:
            self.search.found(self.fixed.chosen)
        history_bytes = n * TRAIL_BYTES // BLOCK
        widest = half // (4 * STATE_BYTES + history_bytes)
        while width <= widest:
            # Two passes' envelopes share the other half. Each stride is a multiple of the one before.
            cuts = max(1, min(MAX_CUTS, half // (2 * width * ENVELOPE_BYTES)))
            stride = 1 << (n // cuts).bit_length()
            if (
                (yield from self._find(width, may_thin=True))
                or (yield from self._relax(width, stride, backwards=False))
                or (yield from self._relax(width, stride, backwards=True))
            ):
                return
            width = max(width + 1, min(GROWTH * width, widest))
        yield from self._find(max(1, half // ((n + 4) * STATE_BYTES + history_bytes)), may_thin=False)

    def _find(self, width: int, may_thin: bool) -> Steps:
        """Run a pass on real states, and report its solutions."""
        lists, is_complete = _lists(width), True
        waiting = [Part(0, np.zeros((1, 4), np.int64), np.zeros(3, np.int64), ())]
        while waiting:
            first, states, greedy, history = waiting.pop()
            best, winner = self.best, None
            for stage in range(first, len(self.items)):
                if stage % BLOCK == 0:
                    history += (states[:, TRAIL].copy(),)
                    states[:, TRAIL] = np.arange(len(states)) << BLOCK
                item, merged, envelope = self.order[stage], lists[stage % 2], self.envelopes.get(stage + 1, NO_ENVELOPE)
                kept, value, trail, filled, nodes = kernels.decide(
                    self.items, self.stages, item, states, merged, greedy, envelope, self.fixed.room, best, True
                )
                if value > best:
                    best, winner = value, (stage, trail, filled, history)
                if kept > width and may_thin:
                    kept, is_complete = kernels.thin(merged[:kept], width, True), False
                elif kept > width:
                    waiting.append(Part(stage + 1, merged[kept // 2 : kept].copy(), greedy.copy(), history))
                    kept //= 2
                states, must_pause = merged[:kept], self._count(nodes)
                if winner and (must_pause or not kept):
                    self._report(*winner)
                    winner = None
                if must_pause:
                    yield self.work
                    best = self.best
                if not kept:  # as after the last stage, where no bound beats the best
                    break
        return is_complete

    def _relax(self, width: int, stride: int, backwards: bool) -> Steps:
        """Run a relaxed pass. Its envelopes replace those that pruned it."""
        n, lists, envelopes, best = len(self.items), _lists(width), Envelopes(), self.best
        order, stages = (self.order[::-1], n - 1 - self.stages) if backwards else (self.order, self.stages)
        states, greedy = np.zeros((1, 4), np.int64), np.zeros(3, np.int64)
        for stage, item in enumerate(order.tolist()):
            cut, merged = n - 1 - stage if backwards else stage + 1, lists[stage % 2]
            envelope = self.envelopes.pop(cut, NO_ENVELOPE)
            kept, *_, nodes = kernels.decide(
                self.items, stages, item, states, merged, greedy, envelope, self.fixed.room, best, False
            )
            if not kept:
                self._count(nodes)
                return True
            states = merged[: kernels.thin(merged[:kept], width, False) if kept > width else kept]
            if cut % stride == 0:
                envelopes[cut] = states[:, :2].copy()
            if self._count(nodes):
                yield self.work
                best = self.best
        self.envelopes = envelopes
        self.search.bound(self.fixed.value + max(best, int(states[-1, VALUE])))
        return False

    def _count(self, nodes: int) -> bool:
        """Count a stage's nodes, and return whether a slice is over."""
        self.search.add_nodes(nodes)
        self.work += nodes + STAGE_WORK
        if self.work < self.paused_at + SLICE:
            return False
        self.paused_at = self.work
        return True

    def _report(self, stage: int, trail: int, filled: int, history: tuple[Numbers, ...]) -> None:
        """Report the items on a state's trail, with the undecided ones among the `filled` densest."""
        taken = np.flatnonzero(self.stages[:filled] > stage).tolist()
        for block in reversed(range(len(history))):
            taken += [self.order[block * BLOCK + offset] for offset in range(BLOCK) if trail >> offset & 1]
            trail = int(history[block][trail >> BLOCK])
        chosen = np.array(self.fixed.chosen)
        chosen[[item for bundle in taken for item in self.fixed.free[bundle]]] = 1
        self.search.found(chosen)


def _lists(width: int) -> tuple[Numbers, ...]:
    """Return two arrays that hold the states in turn."""
    return tuple(np.empty((2, 2 * width, 4), np.int64))


def warm_up() -> None:
    states, merged = np.zeros((1, 4), np.int64), _lists(1)[0]
    items, stages = np.ones((1, 2), np.int64), np.zeros(1, np.int64)
    kernels.decide(items, stages, 0, states, merged, np.zeros(3, np.int64), NO_ENVELOPE, 1, 0, True)
    kernels.thin(states, 1, True)
