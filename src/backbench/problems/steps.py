"""Shrinking steps that several problems share."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def spans(length: int) -> Iterator[range]:
    """Yield index ranges to drop from a list: halves, then quarters, and so on down to each single item."""
    width = length
    while width:
        width //= 2
        step = max(width, 1)
        yield from (range(start, min(start + step, length)) for start in range(0, length, step))
        if step == 1:
            return


def without(items: Sequence[T], span: range) -> tuple[T, ...]:
    return (*items[: span.start], *items[span.stop :])


def replaced(items: Sequence[T], index: int, item: T) -> tuple[T, ...]:
    return (*items[:index], item, *items[index + 1 :])


def lower(number: int) -> Iterator[int]:
    """Yield smaller numbers to try, from 0 up to `number - 1`, halving the distance to `number` each time."""
    gap = number
    while gap:
        yield number - gap
        gap //= 2
