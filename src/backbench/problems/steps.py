"""Small changes to an instance that several problems share: simpler ones for `shrink`, and random ones for `mutate`."""

from collections.abc import Iterator, Sequence
from random import Random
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


LARGEST = 10**15


def nudged(number: int, rng: Random, others: Sequence[int] = ()) -> int:
    """Return a positive number near this one, near one of `others`, or a multiple or a fraction of it."""
    near = rng.choice(others) if others and rng.random() < 0.3 else number
    changed = (
        near + rng.randint(-2, 2) if rng.random() < 0.5 else round(number * rng.lognormvariate(0, rng.choice((0.1, 1))))
    )
    return min(max(1, changed), max(number, LARGEST))


def one_nudged(numbers: Sequence[int], rng: Random) -> tuple[int, ...]:
    index = rng.randrange(len(numbers))
    return replaced(numbers, index, nudged(numbers[index], rng, numbers))
