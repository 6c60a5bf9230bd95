"""The ways in which people write a solution.

A form turns plain data into one of our solutions, right or wrong. It returns None if the data has another shape,
and NO_SOLUTION for an unfilled board or path.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product
from typing import Any, Final

from backbench.problems import jobshop
from backbench.problems.coloring import Coloring
from backbench.problems.knapsack import Knapsack
from backbench.problems.knight import Knight
from backbench.problems.queens import Queens
from backbench.problems.tsp import Cities

NO_SOLUTION: Final = "no solution"
Decoded = list[int] | str | None
Form = Callable[[Any, Any], Decoded]

WEIGHTS = r"(item|list|arr)?(weights?|wts?|wgts?|ws|sizes|costs|volumes|pesos?)(ofitems|list|arr|array)?"
VALUES = r"(item|list|arr)?(values?|vals?|vs|profits?|prices?|ps|benefits?|valor(es)?)(ofitems|list|arr|array)?"
ITEM_FIELDS = {"w": f"{WEIGHTS}|w", "v": f"{VALUES}|v|p"}
POINT_FIELDS = {"x": r"x(pos|coord\w*)?", "y": r"y(pos|coord\w*)?"}
SQUARE_FIELDS = {"row": r"row|r|x|i", "column": r"col(umn)?|c|y|j"}
QUEEN_MARKS = ("Q", "q", "♛", "♕", "👑", "1", "True", "R", "D", "X", "x", "#", "*", "O", "@", "0")


def name_matches(pattern: str, name: str) -> bool:
    """Whether a pattern matches a whole name, in lower case and without underscores."""
    return bool(pattern and re.fullmatch(pattern, name.lower().replace("_", "")))


def numbers(data: Any, length: int | None = None) -> list[int] | None:
    """Return the data as a list of whole numbers, if that is what it is."""
    if not isinstance(data, list) or length not in (None, len(data)):
        return None
    return list(map(int, data)) if all(map(_is_whole, data)) else None


def _is_whole(value: Any) -> bool:
    if isinstance(value, str):
        return bool(re.fullmatch(r"-?[0-9]{1,30}", value))
    return isinstance(value, int) or (isinstance(value, float) and value.is_integer())


def _pairs(data: Any, count: int) -> list[tuple[int, int]]:
    """Return `count` pairs of numbers, which may also come as a flat list, a dictionary or records. Otherwise none."""
    if flat := numbers(data, 2 * count):
        return list(zip(flat[::2], flat[1::2]))
    rows = list(map(list, data.items())) if isinstance(data, dict) else data if isinstance(data, list) else []
    if rows and all(isinstance(row, dict) for row in rows):
        rows = list(map(list, _records(rows, SQUARE_FIELDS) or ()))
    pairs = [(pair[0], pair[1]) for row in rows if (pair := numbers(row, 2))]
    return pairs if len(pairs) == len(rows) == count else []


def _cells(data: Any, rows: int, cols: int) -> list[Any]:
    """Return the cells of a board, row by row, or none."""
    if not isinstance(data, list) or len(data) != rows:
        return []
    lines = [(row.split() if " " in row else list(row)) if isinstance(row, str) else row for row in data]
    return list(chain(*lines)) if all(isinstance(row, list) and len(row) == cols for row in lines) else []


def _records(data: Any, fields: dict[str, str], step: int = 1) -> list[tuple[Any, ...]] | None:
    """Return two fields of each record: by their names, or else its last two, which `step` -1 swaps."""

    def values(record: Any) -> tuple[Any, ...]:
        if isinstance(record, dict):
            return tuple(record[key] for names in fields.values() for key in record if name_matches(names, str(key)))
        return tuple(record[-2:][::step]) if isinstance(record, list) else ()

    return list(map(values, data)) if isinstance(data, list) else None


def _indices(wanted: Sequence[Any] | None, among: Sequence[Any], order: Sequence[int] = ()) -> list[int] | None:
    """Return for each of `wanted` the first index in `order` that holds it, and an unused one if there is any."""
    if wanted is None or not all(entry in among for entry in wanted):
        return None
    found: list[int] = []
    for entry in wanted:
        found.append(min((index for index in order or range(len(among)) if among[index] == entry), key=found.count))
    return found


# Chosen items


def _flags(instance: Any, data: Any) -> Decoded:
    chosen = numbers(data, len(instance.weights))
    return chosen if chosen is not None and {*chosen} <= {0, 1} else None


def _chosen(wanted: Sequence[Any] | None, items: Sequence[Any], order: Sequence[int] = ()) -> Decoded:
    indices = _indices(wanted, items, order)
    return None if indices is None else list(map(indices.count, range(len(items))))


def _flagged_from(first: int) -> Form:
    def decode(instance: Any, data: Any) -> Decoded:
        pairs = _pairs(data, len(data)) if isinstance(data, list | dict) and not numbers(data) else []
        if not pairs or len(dict(pairs)) < len(pairs) or any(flag not in (0, 1) for _, flag in pairs):
            return None
        return _items_from(first)(instance, [item for item, flag in pairs if flag])

    return decode


def _items_from(first: int) -> Form:
    return lambda instance, data: _chosen(numbers(data), range(first, first + len(instance.weights)))


def _by_weight(sack: Knapsack, data: Any) -> Decoded:
    return _chosen(numbers(data), sack.weights, sorted(range(len(sack.values)), key=lambda item: -sack.values[item]))


def _by_value(sack: Knapsack, data: Any) -> Decoded:
    return _chosen(numbers(data), sack.values, sorted(range(len(sack.weights)), key=sack.weights.__getitem__))


def _whole_items(step: int) -> Form:
    return lambda sack, data: _chosen(_records(data, ITEM_FIELDS, step), list(zip(sack.weights, sack.values)))


CHOICES = {"0 or 1 for each item": _flags, "items from 0": _items_from(0), "items from 1": _items_from(1)}
CHOICES |= {f"items from {first}, each with 0 or 1": _flagged_from(first) for first in (0, 1)}
LOADS = CHOICES | {"weights": lambda cargo, data: _chosen(numbers(data), cargo.weights)}
PACKINGS = CHOICES | {
    "weights": _by_weight,
    "values": _by_value,
    "weight and value": _whole_items(1),
    "value and weight": _whole_items(-1),
}


# Cycles, which may start anywhere and may repeat their start at the end


def _vertices_from(first: int) -> Form:
    def decode(instance: Any, data: Any) -> Decoded:
        n, order = instance.n, numbers(data)
        if order is None or len(order) not in (n, n + 1):
            return None
        order = [vertex - first for vertex in order]
        if len(order) > n and order[0] == order[-1]:
            order.pop()
        if n > 1 and all(vertex < 0 for vertex in order[1:]):
            return NO_SOLUTION
        if not all(0 <= vertex < n for vertex in order) or len(order) > n > len({*order}):
            return None
        start = order.index(min(order))
        return order[start:] + order[:start]

    return decode


def _after_start(instance: Any, data: Any) -> Decoded:
    """The vertices between the start and the return to it, as `permutations(range(1, n))` gives them."""
    order = numbers(data, instance.n - 1) or []
    first = min(order, default=0) - 1
    is_whole = first in (0, 1) and sorted(order) == list(range(first + 1, first + instance.n))
    return [0, *(vertex - first for vertex in order)] if is_whole else None


def _legs(instance: Any, data: Any) -> Decoded:
    """Pairs of a vertex and the next one, in any order."""
    onward = dict(_pairs(data, instance.n))
    if len(onward) < instance.n or not {*onward.values()} <= {*onward}:
        return None
    order = [min(onward)]
    while len(order) < instance.n:
        order.append(onward[order[-1]])
    return _vertices_from(order[0])(instance, order)


def _points(cities: Cities, data: Any) -> Decoded:
    flat = numbers(data)
    points = list(zip(flat[::2], flat[1::2])) if flat else _records(data, POINT_FIELDS)
    return _vertices_from(0)(cities, _indices(points, cities.points))


CYCLES = {
    "vertices from 0": _vertices_from(0),
    "vertices from 1": _vertices_from(1),
    "legs": _legs,
}
TOURS = CYCLES | {"points": _points, "vertices after the first": _after_start}


# Colourings


def _by_vertex(graph: Coloring, data: Any) -> Any:
    """Put a dictionary, or pairs of a vertex and its colour, in the order of the vertices."""
    is_pairs = isinstance(data, list) and all(isinstance(row, list) for row in data)
    colors = dict(_pairs(data, graph.n)) if is_pairs else data
    if isinstance(colors, dict) and (vertices := numbers([*colors])):
        colors = dict(zip(vertices, colors.values()))
    is_keyed = isinstance(colors, dict) and {*colors} in ({*range(graph.n)}, {*range(1, graph.n + 1)})
    return [colors[vertex] for vertex in sorted(colors)] if is_keyed else data


def _colors_from(first: int) -> Form:
    def decode(graph: Coloring, data: Any) -> Decoded:
        if (colors := numbers(_by_vertex(graph, data), graph.n)) is None or max(colors) < first:
            return colors and NO_SOLUTION
        return [color - first for color in colors] if min(colors) >= first else None

    return decode


def _color_names(graph: Coloring, data: Any) -> Decoded:
    names = _by_vertex(graph, data)
    if not isinstance(names, list) or len(names) != graph.n or not all(isinstance(name, str) for name in names):
        return None
    return list(map([*dict.fromkeys(names)].index, names))


def _color_classes(graph: Coloring, data: Any) -> Decoded:
    groups = list(data.values()) if isinstance(data, dict) else data if isinstance(data, list) else []
    pairs = [[vertex, color] for color, group in enumerate(groups) for vertex in numbers(group) or ()]
    return numbers(_by_vertex(graph, pairs), graph.n)


COLORINGS = {
    "colours from 0": _colors_from(0),
    "colours from 1": _colors_from(1),
    "colours by name": _color_names,
    "the vertices of each colour": _color_classes,
}


# Queens


def _placement(n: int, squares: list[tuple[int, int]]) -> Decoded:
    """Return each row's column. If two queens share a row, the list is short, which the checker reports."""
    columns = dict(squares)
    is_on_board = squares and all(0 <= place < n for place in chain(*squares))
    return [columns[row] for row in sorted(columns)] if is_on_board else None


def _board(board: Queens, data: Any) -> Decoded:
    cells = _cells(data, board.n, board.n)
    texts = [str(int(cell > 0) if isinstance(cell, int | float) else cell) for cell in cells]
    # There is one mark for a queen, and one for each colour of square. Numbers that are all positive are no marks.
    if not 0 < len({*texts}) <= 3 or (board.n > 1 and {*texts} == {"1"}):
        return None
    if mark := next((mark for mark in QUEEN_MARKS if texts.count(mark) == board.n), None):
        return _placement(board.n, [divmod(index, board.n) for index, text in enumerate(texts) if text == mark])
    # Too many queens are a fault, but too few may be a step on the way.
    crowd = next((mark for mark in QUEEN_MARKS[:6] if texts.count(mark) > board.n), None)
    return [index % board.n for index, text in enumerate(texts) if text == crowd] or NO_SOLUTION


def _columns_from(first: int) -> Form:
    def decode(board: Queens, data: Any) -> Decoded:
        if (columns := numbers(data, board.n)) and max(columns) < first:
            return NO_SOLUTION
        return _placement(board.n, [(row, column - first) for row, column in enumerate(columns or ())])

    return decode


def _queens_from(first: int) -> Form:
    return lambda board, data: _placement(board.n, [(row - first, col - first) for row, col in _pairs(data, board.n)])


PLACEMENTS = {
    "a board": _board,
    **{f"columns from {first}": _columns_from(first) for first in (0, 1)},
    **{f"squares from {first}": _queens_from(first) for first in (0, 1)},
}


# Knights' tours


def _grid_of_moves(board: Knight, data: Any) -> Decoded:
    """A grid with the number of the move on each square, from 0 or from 1."""
    steps = numbers(_cells(data, board.rows, board.cols))
    if not steps or max(steps) > board.squares:  # a corner of a larger board
        return None
    if min(steps) < 0 or steps.count(0) > 1 or (0 in steps and max(steps) == 1 < board.squares - 1):
        return NO_SOLUTION  # it has unvisited squares
    tour = sorted(range(board.squares), key=steps.__getitem__)

    def is_move(first: int, second: int) -> bool:
        return abs(first // board.cols - second // board.cols) * abs(first % board.cols - second % board.cols) == 2

    # Code that counts from 1 may stop before it numbers its last square, which then keeps its 0.
    ends_on_zero = 0 in steps and is_move(tour[-1], tour[0]) and not is_move(tour[0], tour[1])
    return [*tour[1:], tour[0]] if ends_on_zero else tour


def _squares_from(first: int, step: int) -> Form:
    def decode(board: Knight, data: Any) -> Decoded:
        squares = [square[::step] for square in _pairs(data, board.squares)]
        if squares and all(0 <= row - first < board.rows and 0 <= col - first < board.cols for row, col in squares):
            return [(row - first) * board.cols + col - first for row, col in squares]
        return None

    return decode


def _numbered_squares(board: Knight, data: Any) -> Decoded:
    tour = numbers(data, board.squares)
    return tour if tour and sorted(tour) == list(range(board.squares)) else None


KNIGHTS_TOURS = {
    "a grid of moves": _grid_of_moves,
    **{f"squares from {first}": _squares_from(first, 1) for first in (0, 1)},
    **{f"squares from {first}, column first": _squares_from(first, -1) for first in (0, 1)},
    "squares' numbers": _numbered_squares,
}


# Schedules


def _operations(shop: jobshop.JobShop, data: Any) -> Decoded:
    """A start time or a record for each operation, nested in any way.

    Where the fields have no names, every meaning is tried and the best schedule counts, so none is blamed on a guess.
    """
    rows = list(_rows(data, {}, len(shop.operations)))
    if len(rows) != len(shop.operations) or any(row.keys() != rows[0].keys() for row in rows) or not rows:
        return None
    fields, owners, schedules = list(rows[0]), [operation.job for operation in shop.operations], []
    times = [field for field in fields if re.search("start|begin", field, re.I)]
    times = times or [field for field in fields if not field.startswith("#")]
    for job, first in product(fields, (0, 1)):
        if sorted(row[job] - first for row in rows) == owners:
            for step, start in product(fields, times):
                schedules.append([row[start] for row in sorted(rows, key=lambda row: (row[job], row[step]))])

    def faults(starts: list[int]) -> tuple[bool, int]:
        is_invalid = bool(jobshop.check(shop, tuple(starts)))
        # Of readings that are all invalid, one that takes an index for a time would only confuse.
        return is_invalid, jobshop.makespan(shop, tuple(starts)) * (-1 if is_invalid else 1)

    return min(schedules, key=faults, default=None)


def _dispatched(shop: jobshop.JobShop, data: Any) -> Decoded:
    """A job for each operation, in the order in which they are started, each as early as it can be."""
    order = numbers(data, len(shop.operations)) or []
    if sorted(job - min(order) for job in order) != [operation.job for operation in shop.operations]:
        return None
    starts: list[list[int]] = [[] for _ in shop.jobs]
    job_free, machine_free = [0] * len(shop.jobs), [0] * shop.machines
    for job in (job - min(order) for job in order):
        machine, time = shop.jobs[job][len(starts[job])]
        starts[job].append(max(job_free[job], machine_free[machine]))
        job_free[job] = machine_free[machine] = starts[job][-1] + time
    return list(chain(*starts))


def _rows(data: Any, row: dict[str, int], count: int) -> Iterator[dict[str, int]]:
    """Flatten nested data into about `count` rows of whole numbers. A field named #N is a key on the way down."""
    entries = list(data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ())
    if count > 1 and entries:
        leaves = [entry for _, entry in entries if not isinstance(entry, list | dict)]
        has_names = any(re.search("start|begin", str(key), re.I) for key, _ in entries)
        if not (leaves and has_names):
            for key, entry in entries:
                keys = {f"#{len(row) + index}": number for index, number in enumerate(_numbers_within(key))}
                is_record = len(entries) == count or (row and not leaves)
                yield from _rows(entry, row | keys, 1 if is_record else count)
            return
    fields = {
        f"{key} {index}": x for key, entry in entries or [("", data)] for index, x in enumerate(_numbers_within(entry))
    }
    yield from [row | fields] if fields else []


def _numbers_within(value: Any) -> list[int]:
    """Return a whole number, or those in a label such as J2 or (0, 1)."""
    return numbers([value]) or ([] if isinstance(value, float) else list(map(int, re.findall(r"\d{1,30}", str(value)))))


SCHEDULES: dict[str, Form] = {
    "start times": lambda shop, data: numbers(data, len(shop.operations)),
    "jobs in order": _dispatched,
    "operations": _operations,
}
