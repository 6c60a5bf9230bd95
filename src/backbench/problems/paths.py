"""Brute force and canonical form for the problems whose solutions are paths."""

from collections.abc import Callable

from backbench.core.contract import Solution


def every_path(n: int, start: int, joined: Callable[[int, int], bool], most: int) -> list[Solution] | None:
    """Return all paths from `start` through all n vertices, or None if some length has over `most` partial paths."""
    onward = [[v for v in range(n) if joined(u, v)] for u in range(n)]
    paths: list[Solution] = [(start,)]
    for _ in range(n - 1):
        paths = [(*path, v) for path in paths for v in onward[path[-1]] if v not in path]
        if len(paths) > most:
            return None
    return paths


def one_direction(cycle: Solution) -> Solution:
    """Return the lexicographically smaller of a cycle and its reverse, keeping the first vertex."""
    return min(cycle, cycle[:1] + cycle[:0:-1])
