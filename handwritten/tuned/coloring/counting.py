"""Counts colourings one vertex at a time, merging those that leave the same choices for the other vertices.

All that matters about a colour is which of the remaining vertices it is barred from. A state is the sorted list of
those sets, each as a bit mask, without the empty ones. It has no names for its colours, so renamings merge as well.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from heapq import heapify, heappop, heappush
from operator import and_
from sys import getsizeof

from backbench.core.contract import Search

from ..memory import SMALL_BYTES, has_room

MAX_DIGITS = 4000
TOO_MANY = 10**MAX_DIGITS
FEWEST_STATES = 1000
"""So many are kept without asking how much memory is left."""

States = dict[tuple[int, ...], int]


def count_colorings(neighbours: Sequence[Sequence[int]], k: int, search: Search) -> int:
    """Where the next vertex's states outgrow the memory, those so far are counted to the end before the others."""
    place, total = _places(neighbours), 0
    order = list(place)
    waiting: list[tuple[int, States]] = [(0, {(): 1})]
    while waiting:
        here, states = waiting.pop()
        if here == len(order):
            total += sum(states.values())
            continue
        # In a state, bit 0 stands for the vertex that is coloured next.
        barred = sum(1 << place[other] - here - 1 for other in neighbours[order[here]] if place[other] > here)
        following: States = defaultdict(int)
        most = FEWEST_STATES
        while states:
            search.node()
            masks, ways = states.popitem()
            for changed, colors in _choices(masks, barred, k):
                following[changed] += ways * colors
            if len(following) >= most:
                # Many stages may be waiting, so not even a little is taken for granted.
                if not has_room(search, SMALL_BYTES + 4 * most * _bytes_of(masks, ways)):
                    break
                most *= 2
        waiting += [(stage, left) for stage, left in ((here, states), (here + 1, following)) if left]
    if total >= TOO_MANY:
        search.decline(f"the count has over {MAX_DIGITS:,} digits")
    return total


def _choices(masks: tuple[int, ...], barred: int, k: int) -> Iterator[tuple[tuple[int, ...], int]]:
    """Yield each state after colouring the next vertex, with the number of colours that lead to it."""
    rest = [mask >> 1 for mask in masks]
    choices = [([*rest[:i], rest[i] | barred, *rest[i + 1 :]], 1) for i in range(len(rest)) if ~masks[i] & 1]
    if len(masks) < k:
        choices.append(([*rest, barred], k - len(masks)))
    for changed, colors in choices:
        if len(changed) < k or not reduce(and_, changed):  # otherwise some vertex has no colour left
            yield tuple(sorted(filter(None, changed))), colors


def _bytes_of(masks: tuple[int, ...], ways: int) -> int:
    return sum(map(getsizeof, (masks, ways, *masks))) + 100  # with its place in the dictionary


def _places(neighbours: Sequence[Sequence[int]]) -> dict[int, int]:
    """Order the vertices so that few edges cross from the earlier to the later ones, which keeps the states few."""
    place: dict[int, int] = {}
    placed_neighbours = [0] * len(neighbours)
    queue = [(0, len(others), vertex) for vertex, others in enumerate(neighbours)]
    heapify(queue)
    while queue:
        vertex = heappop(queue)[2]
        if vertex not in place:
            place[vertex] = len(place)
            for other in neighbours[vertex]:
                placed_neighbours[other] += 1
                heappush(queue, (-placed_neighbours[other], len(neighbours[other]), other))
    return place
