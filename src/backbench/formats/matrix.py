"""Adjacency matrices: a square of numbers, perhaps with names above and to the left, or under a line that holds n."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple

from backbench.limits import MAX_EDGES, within
from backbench.numerals import Number, is_number
from backbench.source import Reading, Row, Source

from .grid import grid, grid_head

ZERO_OR_ONE = re.compile(r"[01]([.,]0*)?(e\+0+)?")


class Square(NamedTuple):
    above: int
    """How many rows are titles, names or the count."""
    n: int
    names_above: Sequence[str] = ()
    has_names_left: bool = False


def is_matrix(source: Source) -> bool:
    """Raises an error if the file is an edge list just as well."""
    head = grid_head(source)
    if not (square := _find_square(source, head)):
        return False
    if square.has_names_left:
        return True
    body = head[square.above :]
    is_binary = all(ZERO_OR_ONE.fullmatch(word) for row in body for word in row.words)
    has_loops = any(row.words[index : index + 1] and row.words[index].strip("0.,eE+") for index, row in enumerate(body))
    # As edges, three rows of zeros and ones would be a list of repeats between two vertices.
    if square.n > 2 and (is_binary or (square.n > 3 and not has_loops)):
        return True
    if square.n <= 3 and has_loops and not is_binary:
        return False
    cause = f"this may be a {square.n} x {square.n} matrix, or {square.n} edges"
    raise source.error(body[0].line, f"{cause}; pass --format matrix or --format edges")


def read_matrix(source: Source) -> Iterator[Reading]:
    head = grid_head(source)
    square = _find_square(source, head) or Square(0, source.length)
    source.check_comments(head[square.above].line)
    names, arcs, has_blanks = _entries(source, square)
    is_symmetric = all(arcs.get((v, u)) == entry for (u, v), entry in arcs.items())
    directed = source.params.get("directed", not is_symmetric)
    is_triangle = all(u <= v for u, v in arcs) or all(u >= v for u, v in arcs)
    if has_blanks and is_triangle and not is_symmetric and "directed" not in source.params:
        cure = "pass --param directed=false if it mirrors the other, or --param directed=true"
        raise source.error(None, f"half of this matrix is empty; {cure}")
    titles = square.above - bool(square.names_above)
    edges = sorted(arcs if directed else {(min(arc), max(arc)) for arc in arcs})
    remarks = [f"skipped what is above line {head[titles].line}"] if titles else []
    remarks += ["any entry but 0 is an edge"] * any(entry != 1 for entry in arcs.values())
    remarks += ["not symmetric, so each row holds the arcs that leave its vertex"] * bool(directed and not is_symmetric)
    fields = {"n": square.n, "edges": edges, "directed": directed}
    yield Reading(fields, names=names, format="matrix", remarks=remarks)


def _find_square(source: Source, head: list[Row]) -> Square | None:
    """By the number of rows below it, each row may be the names, the count, or the first of the matrix."""
    for index, (_, top) in enumerate(head):
        below, body = source.length - index - 1, head[index + 1 :]
        if body and _has_names_on_both_sides(source, head[index], body, below):
            return Square(index + 1, below, top[-below:], has_names_left=True)
        if body and len(top) > 3 and body[0].words[0] in top[:2] and not is_number(top[0]):
            _refuse_oblong(source, head[index], body[0], below)
        if body and len(body[0].words) == below and all(map(is_number, body[0].words)):
            if top == [str(below)]:
                return Square(index + 1, below)
            if len(set(top)) == len(top) == below and (not any(map(is_number, top)) or _count_up(top)):
                return Square(index + 1, below, top)
        if body and _are_entries(top[1:]):
            if is_number(top[0]) and len(top) == below + 1:
                return Square(index, below + 1)
            if not is_number(top[0]) and len(top) == below + 2 > 3:
                return Square(index, below + 1, has_names_left=True)
        if all(map(is_number, top)):
            break
    return None


def _has_names_on_both_sides(source: Source, top: Row, body: list[Row], n: int) -> bool:
    corner, names, left = top.words[:-n], top.words[-n:], [row.words[0] for row in body]
    if len(corner) > 1 or not 1 < n == len(set(names) - {""}) or left[0] not in names:
        return False
    if corner and is_number(corner[0]):  # then it is a row, and a symmetric matrix repeats it in its first column
        if _count_up(names) and left == names[: len(left)] and not source.format:
            cure = "above names, empty the corner; otherwise pass --format matrix"
            raise source.error(top.line, f"this may be a row of the matrix, or its names; {cure}")
        return False
    is_full = len(body[0].words) == n + 1
    # Three columns could be edges with weights, so there it takes an empty corner or every name.
    is_told = (bool(corner) and n > 2) or (is_full and (n > 2 or sorted(left) == sorted(names)))
    return corner == [""] or (is_told and _are_entries(body[0].words[1:]))


def _refuse_oblong(source: Source, top: Row, first: Row, rows: int) -> None:
    """Otherwise the names would pass for a title, and a row of totals could make the rest a square."""
    if _are_entries(first.words[1:]):
        columns = len(top.words) - (first.words[0] != top.words[0])
        cause = f"these may be the names of a matrix's {columns:,} columns, but {rows:,} rows follow"
        raise source.error(top.line, f"{cause}; leave one row and one column for each vertex, and no totals")


def _count_up(words: list[str]) -> bool:
    """As the numbers of three or more vertices do."""
    counting = [str(number) for number in range(len(words) + 1)]
    return len(words) > 2 and words in (counting[:-1], counting[1:])


def _are_entries(words: list[str]) -> bool:
    return all(is_number(word) or not word for word in words)


def _entries(source: Source, square: Square) -> tuple[Sequence[str], dict[tuple[int, int], Number], bool]:
    """The names, the entries that are not 0, and whether any cell is empty."""
    n, left = square.n, square.has_names_left
    numbers: dict[str, Number] = {"": 0} if left else {}  # only names show where a row of empty cells would be
    rows: dict[str, tuple[array[int], list[Number]]] = {}
    columns, count, has_blanks = set(square.names_above), 0, False
    for row in islice(grid(source), square.above, None):
        name, words = row.words[0] if left else str(len(rows)), row.words[left:]
        if len(words) > n or (len(words) < n and not (left and source.delimiter)):
            cause = f"an adjacency matrix of {n:,} rows needs {n:,} entries in each, but this has {len(words):,}"
            raise source.error(row.line, cause)
        if name in rows or (left and columns and name not in columns):
            raise source.error(row.line, f"the row {name[:40]!r} must have the name of a column, and of no other row")
        has_blanks = has_blanks or len(words) < n or "" in words
        numbers |= {word: source.number(row.line, word, "an entry") for word in set(words).difference(numbers)}
        entries = list(map(numbers.__getitem__, words))
        rows[name] = array("i", compress(range(n), entries)), list(filter(None, entries))
        count = within(count + len(rows[name][0]), MAX_EDGES, "entries that are edges")
    source.expect_count(0, n, len(rows), "rows")
    # The rows may be sorted in another order than the columns.
    ordered = [rows[name] for name in square.names_above] if left and columns else rows.values()
    arcs = {(u, v): entry for u, row_entries in enumerate(ordered) for v, entry in zip(*row_entries)}
    return square.names_above or list(rows), arcs, has_blanks
