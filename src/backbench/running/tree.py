"""Rebuilds the top of a search tree, in bounded memory, from the depths that a solver reports."""

import operator
from collections import Counter
from dataclasses import dataclass
from numbers import Integral

from backbench.core.contract import Label
from backbench.core.records import Tree, TreeNode

MAX_KEPT = 5000
MAX_DEPTH = 2_000_000
MAX_LABEL = 40
NODES, SOLUTIONS, NO_BETTER, PRUNED = range(4)


@dataclass(slots=True)
class _KeptNode:
    depth: int
    label: tuple[str | int, ...]
    counts: list[int]
    """The totals before it while it is open, and then its own."""
    value: float | None = None


class TreeBuilder:
    """Keeps the nodes above a cut-off, which rises whenever there are too many."""

    def __init__(self) -> None:
        self._profile: Counter[int] = Counter()
        self._kept: list[_KeptNode] = []
        self._open: list[_KeptNode] = []
        self._totals = [0, 0, 0, 0]
        self._value: float | None = None
        self._cutoff = MAX_KEPT

    def node(self, depth: int, label: Label | None) -> None:
        self._add(depth, label, NODES)
        self._profile[depth] += 1

    def pruned(self, depth: int, label: Label | None) -> None:
        self._add(depth, label, PRUNED)
        self._close(depth)

    def solution(self, value: float | None) -> None:
        self._totals[SOLUTIONS] += 1
        self._value = value

    def no_better(self) -> None:
        self._totals[NO_BETTER] += 1

    def tree(self) -> Tree:
        self._close(0)
        profile = tuple(self._profile[depth] for depth in range(max(self._profile, default=-1) + 1))
        rows = ((node.depth, *node.counts, node.label, node.value) for node in self._kept)
        return Tree(profile, tuple(map(TreeNode._make, rows)))

    def _add(self, depth: int, label: Label | None, kind: int) -> None:
        if not 0 <= operator.index(depth) <= MAX_DEPTH:
            raise ValueError(f"a depth must be from 0 to {MAX_DEPTH:,}, not {depth}")
        self._close(depth)
        if depth <= self._cutoff and len(self._kept) < MAX_KEPT:
            self._kept.append(node := _KeptNode(depth, _plain(label), self._totals.copy()))
            self._open.append(node)
            if len(self._kept) == MAX_KEPT:
                self._raise_cutoff()
        self._totals[kind] += 1

    def _close(self, depth: int) -> None:
        while self._open and self._open[-1].depth >= depth:
            node = self._open.pop()
            node.counts = list(map(operator.sub, self._totals, node.counts))
            node.value = self._value if node.counts[SOLUTIONS] else None

    def _raise_cutoff(self) -> None:
        """Drop the deepest fifth of the kept nodes. If one level alone is too wide, skip its later nodes."""
        depths = sorted(node.depth for node in self._kept)
        self._cutoff = max(depths[MAX_KEPT * 4 // 5] - 1, depths[0] + 1)
        self._kept = [node for node in self._kept if node.depth <= self._cutoff]


def _plain(label: object) -> tuple[str | int, ...]:
    """Return a label as short texts and integers, whatever the solver gave, so that it can leave the worker."""
    parts = label if isinstance(label, tuple) else () if label is None else (label,)
    return tuple(
        int(part) if isinstance(part, Integral) and not isinstance(part, bool) else str(part)[:MAX_LABEL]
        for part in parts[:MAX_LABEL]
    )
