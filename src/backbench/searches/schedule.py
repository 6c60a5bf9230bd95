"""Decides which family and size a hunt tries next."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

LARGEST_SMALL = 8
ROUND_S, SLOW_S = 0.0005, 0.01
MAX_MISSES = 30
BACKOFF = 1.5  # each miss in a row makes a stream wait so much longer

Outcome = Literal["finished", "unfinished", "missed"]
"""A turn is missed if its instance was tried before, was out of scope, or was declined."""


@dataclass(order=True)
class Stream:
    """The instances of one family at one size. The stream with the lowest `due` is tried next."""

    due: float
    size: int
    family: str
    drawn: int = 0
    misses: int = 0
    timed_out: int = 0
    has_opened_next: bool = False


class Schedule:
    """Shares the time equally between small sizes, which show most faults, and large ones.

    A family's next size is queued once the solver has finished the one below it. Among the small streams, or among
    the large ones, the order depends on measured time only after a slow run.
    """

    def __init__(self, sizes: Mapping[str, Sequence[int]]) -> None:
        self._sizes = sizes
        self._queues: tuple[list[Stream], list[Stream]] = ([], [])
        self._spent = [0.0, 0.0]
        for family in sizes:
            self._open_next(family, -1, 0)

    def take(self) -> Stream | None:
        kind = min((kind for kind in (0, 1) if self._queues[kind]), key=self._spent.__getitem__, default=None)
        return None if kind is None else heapq.heappop(self._queues[kind])

    def put_back(self, stream: Stream, outcome: Outcome, took_s: float) -> None:
        """Record a turn, and queue the stream again unless it is used up."""
        stream.drawn += 1
        if outcome == "unfinished":
            stream.timed_out += 1
        else:
            self._spent[stream.size > LARGEST_SMALL] += took_s
        delay = took_s / ROUND_S if took_s > SLOW_S else 0
        # A solver that is stuck on a tiny instance may still manage larger ones, but other families come first.
        if not stream.has_opened_next and (outcome != "unfinished" or stream.size < 3):
            self._open_next(stream.family, stream.size, stream.due + (delay if outcome == "unfinished" else 0))
            stream.has_opened_next = True
        stream.misses = stream.misses + 1 if outcome == "missed" else 0
        if stream.misses < MAX_MISSES and stream.timed_out < 2:
            stream.due += (1 + (stream.size / 4) ** 2) * BACKOFF**stream.misses + delay
            self._push(stream)

    def _open_next(self, family: str, after: int, due: float) -> None:
        if later := [size for size in self._sizes[family] if size > after]:
            self._push(Stream(due + min(later[0], 3), later[0], family))

    def _push(self, stream: Stream) -> None:
        heapq.heappush(self._queues[stream.size > LARGEST_SMALL], stream)
