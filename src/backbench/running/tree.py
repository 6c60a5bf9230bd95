"""Rebuilds the top of a search tree, in bounded memory, from the depths that a solver reports."""

import operator
from collections import Counter

from backbench.core.records import Tree, TreeNode

MAX_KEPT = 5000
MAX_DEPTH = 2_000_000


class TreeBuilder:
    """Keeps the nodes above a cut-off, which rises whenever there are too many."""

    def __init__(self) -> None:
        self._profile: Counter[int] = Counter()
        self._kept: list[list[int]] = []  # depth, nodes and solutions; running totals while a node is open
        self._open: list[list[int]] = []
        self._nodes = self._solutions = 0
        self._cutoff = MAX_KEPT

    def node(self, depth: int) -> None:
        if not 0 <= operator.index(depth) <= MAX_DEPTH:
            raise ValueError(f"a depth must be from 0 to {MAX_DEPTH:,}, not {depth}")
        self._profile[depth] += 1
        self._close(depth)
        if depth <= self._cutoff and len(self._kept) < MAX_KEPT:
            self._kept.append(entry := [depth, self._nodes, self._solutions])
            self._open.append(entry)
            if len(self._kept) == MAX_KEPT:
                self._raise_cutoff()
        self._nodes += 1

    def solution(self) -> None:
        self._solutions += 1

    def tree(self) -> Tree:
        self._close(0)
        profile = tuple(self._profile[depth] for depth in range(max(self._profile, default=-1) + 1))
        return Tree(profile, tuple(TreeNode(*entry) for entry in self._kept))

    def _close(self, depth: int) -> None:
        while self._open and self._open[-1][0] >= depth:
            entry = self._open.pop()
            entry[1:] = self._nodes - entry[1], self._solutions - entry[2]

    def _raise_cutoff(self) -> None:
        """Drop the deepest fifth of the kept nodes. If one level alone is too wide, skip its later nodes."""
        depths = sorted(entry[0] for entry in self._kept)
        self._cutoff = max(depths[MAX_KEPT * 4 // 5] - 1, depths[0] + 1)
        self._kept = [entry for entry in self._kept if entry[0] <= self._cutoff]
