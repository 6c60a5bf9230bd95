"""Decides which family and size a hunt tries next."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from backbench.problems.definition import Family

# Every small size, and then sizes on both sides of the widths at which bit masks overflow.
SIZES = (*range(17), 18, 20, 24, 28, 31, 32, 33, 34, 40, 50, 63, 64, 65, 66, 100, 130)
LARGEST_SMALL = 8
ROUND_S, SLOW_S = 0.0005, 0.01
MAX_REPEATS = 30

Outcome = Literal["finished", "unfinished", "repeated"]


@dataclass(order=True)
class Stream:
    """The instances of one family at one size. The stream with the lowest `due` is tried next."""

    due: float
    size: int
    family: str
    drawn: int = 0
    repeats: int = 0
    timed_out: int = 0
    has_opened_next: bool = False


class Schedule:
    """Shares the time equally between small sizes, which show most faults, and large ones.

    A family's next size is queued once the solver has finished the one below it. Among the small streams, or among
    the large ones, the order depends on measured time only after a slow run.
    """

    def __init__(self, families: Mapping[str, Family[Any]]) -> None:
        self._families = families
        self._queues: tuple[list[Stream], list[Stream]] = ([], [])
        self._spent = [0.0, 0.0]
        for family in families:
            self._open_next(family, -1, 0)

    def take(self) -> Stream | None:
        kind = min((kind for kind in (0, 1) if self._queues[kind]), key=self._spent.__getitem__, default=None)
        return None if kind is None else heapq.heappop(self._queues[kind])

    def put_back(self, stream: Stream, outcome: Outcome, took_s: float) -> None:
        """Record a turn, and queue the stream again unless it is used up."""
        stream.drawn += 1
        # A solver that hangs on a tiny instance, such as an empty one, may still manage larger ones.
        if not stream.has_opened_next and (outcome != "unfinished" or stream.size < 3):
            self._open_next(stream.family, stream.size, stream.due)
            stream.has_opened_next = True
        if outcome == "unfinished":
            stream.timed_out += 1
        else:
            self._spent[stream.size > LARGEST_SMALL] += took_s
        stream.repeats = stream.repeats + 1 if outcome == "repeated" else 0
        if stream.repeats < MAX_REPEATS and stream.timed_out < 2:
            stream.due += 1 + (stream.size / 4) ** 2 + (took_s / ROUND_S if took_s > SLOW_S else 0)
            self._push(stream)

    def _open_next(self, family: str, after: int, due: float) -> None:
        if later := [size for size in SIZES if size > after and self._families[family].has_size(size)]:
            self._push(Stream(due + min(later[0], 3), later[0], family))

    def _push(self, stream: Stream) -> None:
        heapq.heappush(self._queues[stream.size > LARGEST_SMALL], stream)
