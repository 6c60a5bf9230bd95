"""How much memory a search may still take."""

from collections.abc import Callable

import psutil

from backbench.core.contract import Search

# So little is always granted, as asking the system would take longer than a small search does.
SMALL_BYTES = 1 << 22

HasRoom = Callable[[int], bool]
"""A callback that says whether the run may take so many more bytes."""


def spare_bytes(search: Search) -> int:
    """Return most of what the run's limit and the machine leave. The rest is for what the allocator holds back."""
    left = min(search.memory_bytes - psutil.Process().memory_info().rss, psutil.virtual_memory().available)
    return max(SMALL_BYTES, int(left * 0.8))


def has_room(search: Search, more_bytes: int) -> bool:
    return more_bytes <= SMALL_BYTES or more_bytes <= spare_bytes(search)
