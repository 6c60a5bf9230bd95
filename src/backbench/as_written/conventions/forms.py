"""Ways of writing a solution that several problems share.

A form turns plain data into one of our solutions, right or wrong. It returns None if the data has another shape,
and NO_SOLUTION for an unfilled board or path.
"""

from collections.abc import Callable, Sequence
from typing import Any, Final

NO_SOLUTION: Final = "no solution"
Decoded = list[int] | str | None
Form = Callable[[Any, Any], Decoded]


def numbers(data: Any, length: int | None = None) -> list[int] | None:
    """Return the data as a list of whole numbers, if that is what it is."""
    if not isinstance(data, list) or length not in (None, len(data)):
        return None
    is_whole = all(isinstance(each, int) or (isinstance(each, float) and each.is_integer()) for each in data)
    return list(map(int, data)) if is_whole else None


def pairs(data: Any, count: int) -> list[list[int]] | None:
    """Return `count` pairs of numbers, which may also come as one flat list."""
    if flat := numbers(data, 2 * count):
        return [flat[index : index + 2] for index in range(0, len(flat), 2)]
    found = [numbers(each, 2) for each in data] if isinstance(data, list) and len(data) == count else [None]
    return [each for each in found if each] if all(found) else None


def table(data: Any, rows: int, cols: int) -> list[Any] | None:
    """Return the cells of a board, row by row."""
    if not isinstance(data, list) or len(data) != rows:
        return None
    lines = [(row.split() if " " in row else list(row)) if isinstance(row, str) else row for row in data]
    is_board = all(isinstance(row, list) and len(row) == cols for row in lines)
    return [cell for row in lines for cell in row] if is_board else None


def flags(instance: Any, data: Any) -> Decoded:
    chosen = numbers(data, len(instance.weights))
    return chosen if chosen is not None and {*chosen} <= {0, 1} else None


def indices(first: int) -> Form:
    """The chosen items by their numbers, from `first`."""

    def decode(instance: Any, data: Any) -> Decoded:
        chosen, items = numbers(data), range(first, first + len(instance.weights))
        if chosen is None or not all(each in items for each in chosen):
            return None
        return list(map(chosen.count, items))

    return decode


def matching(wanted: Sequence[Any] | None, items: Sequence[Any], order: Sequence[int]) -> Decoded:
    """Choose for each of `wanted` the first item in `order` that equals it, and one that is not taken if possible."""
    if wanted is None or not all(each in items for each in wanted):
        return None
    taken = [0] * len(items)
    for each in wanted:
        taken[min((item for item in order if items[item] == each), key=taken.__getitem__)] += 1
    return taken


def cycle(first: int) -> Form:
    """The vertices in order, numbered from `first`. It may start anywhere, and may repeat its start at the end."""

    def decode(instance: Any, data: Any) -> Decoded:
        n, order = instance.n, numbers(data)
        if order is None or len(order) not in (n, n + 1):
            return None
        order = [vertex - first for vertex in order]
        if len(order) > n and order[0] == order[-1]:
            order.pop()
        if n > 1 and all(vertex < 0 for vertex in order[1:]):
            return NO_SOLUTION
        if len(order) > n or not all(0 <= vertex < n for vertex in order):
            return None
        start = order.index(min(order))
        return order[start:] + order[:start]

    return decode


CYCLES = {"vertices from 0": cycle(0), "vertices from 1": cycle(1)}
CHOICES = {"0 or 1 for each item": flags, "items from 0": indices(0), "items from 1": indices(1)}
