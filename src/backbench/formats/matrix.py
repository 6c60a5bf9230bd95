"""Adjacency matrices: a square of numbers, perhaps with names above and to the left, or under a line that holds n."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple

from backbench.limits import MAX_EDGES, within
from backbench.numerals import Number, is_number
from backbench.source import Reading, Row, Source

from .edge_layout import find_header
from .grid import TOTALS, count_up, grid, grid_head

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
    body = head[square.above :]
    left = {row.words[0] for row in body} if square.has_names_left else set()
    if left and not all(map(is_number, left)):
        return True
    entries = [row.words[bool(left) :] for row in body]
    if not all(map(_are_entries, entries)) and find_header(source, head):
        return False
    is_binary = all(ZERO_OR_ONE.fullmatch(word) for words in entries for word in words if word.strip("-"))
    has_loops = any("".join(words[index : index + 1]).strip("0.,eE+-") for index, words in enumerate(entries))
    # As edges, three rows of zeros and ones would be a list of repeats between two vertices.
    if square.n > 2 and (is_binary or (square.n + bool(left) > 3 and not has_loops)):
        return True
    if has_loops and not is_binary and (square.n <= 3 or find_header(source, head)):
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
    for index, row in enumerate(head[:-1]):
        top, first, below = row.words, head[index + 1].words, source.length - index - 1
        corner, names = top[:-below], top[-below:]
        are_names = len(corner) <= 1 and 1 < below == len(set(names) - {""})
        if are_names and corner and is_number(corner[0]):
            _refuse_numbered_corner(source, row, head[index + 1 :])
        elif are_names and (
            corner == [""] or not any(map(is_number, names)) or (below > 2 and _can_name(names, first))
        ):
            # Where empty cells stand for 0, a row ends early.
            is_short = len(first) <= below and bool(corner) and first[0] in names and source.delimiter
            if (len(first) == below + 1 or is_short) and (corner == [""] or _are_entries(first[1:])):
                return Square(index + 1, below, names, has_names_left=True)
            if len(first) == below and not corner and all(map(is_number, first)):
                return Square(index + 1, below, names)
        if top in ([str(below)], [str(below)] * 2) and len(first) == below:
            return Square(index + 1, below)
        if len(top) > 3 and first[0] in top[:2] and not is_number(top[0]) and _are_entries(first[1:]):
            _refuse_oblong(source, row, first, below)
        if _are_entries(top) and top[0] and len(top) == below + 1:
            return Square(index, below + 1)
        if _are_entries(top[1:]) and not _are_entries(top[:1]) and len(top) == below + 2 > 3:
            return Square(index, below + 1, has_names_left=True)
        if all(map(is_number, top)):
            break
    return None


def _can_name(numbers: list[str], first: list[str]) -> bool:
    """Numbers are names if they count up, or if the row below starts with one of them and has an entry for each."""
    return count_up(numbers) or (first[0] in numbers and len(first) == len(numbers) + 1)


def _refuse_numbered_corner(source: Source, top: Row, body: list[Row]) -> None:
    """A symmetric matrix repeats its first row in its first column, as names do."""
    names = top.words[1:]
    if (
        len(names) > 2
        and count_up(names)
        and [row.words[0] for row in body] == names[: len(body)]
        and not source.format
    ):
        cure = "above names, empty the corner; otherwise pass --format matrix"
        raise source.error(top.line, f"this may be a row of the matrix, or its names; {cure}")


def _refuse_oblong(source: Source, top: Row, first: list[str], rows: int) -> None:
    """Otherwise the names would pass for a title, and a row of totals could make the rest a square."""
    if len(first) >= len(top.words) and not is_number(first[0]):
        cause = f"these may be the names of a matrix's {len(first) - 1:,} columns, but {rows:,} rows follow"
        raise source.error(top.line, f"{cause}; leave one row and one column for each vertex, and no totals")


def _are_entries(words: list[str]) -> bool:
    return all(is_number(word) or word in ("", "-") for word in words)


def _entries(source: Source, square: Square) -> tuple[Sequence[str], dict[tuple[int, int], Number], bool]:
    """The names, the entries that are not 0, and whether any cell is empty."""
    n, left = square.n, square.has_names_left
    numbers: dict[str, Number] = (
        {"-": 0, "": 0} if left else {"-": 0}
    )  # only names show where a row of empty cells would be
    rows: dict[str, tuple[array[int], list[Number]]] = {}
    lines: dict[str, int] = {}
    count, has_blanks = 0, False
    for row in islice(grid(source), square.above, None):
        name, words = row.words[0] if left else str(len(rows)), row.words[left:]
        if len(words) > n or (len(words) < n and not (left and source.delimiter)):
            cause = f"an adjacency matrix of {n:,} rows needs {n:,} entries in each, but this has {len(words):,}"
            raise source.error(row.line, cause)
        if name in rows:
            raise source.error(row.line, f"a second row is named {name[:40]!r}")
        lines[name] = row.line
        has_blanks = has_blanks or len(words) < n or "" in words
        numbers |= {
            word: source.number(row.line, word, "an entry such as 0 or 1") for word in set(words).difference(numbers)
        }
        entries = list(map(numbers.__getitem__, words))
        rows[name] = array("i", compress(range(n), entries)), list(filter(None, entries))
        count = within(count + len(rows[name][0]), MAX_EDGES, "entries that are edges")
    source.expect_count(0, n, len(rows), "rows")
    names, order = _names_and_order(source, square, lines)
    arcs = {(u, v): entry for u, name in enumerate(order) for v, entry in zip(*rows[name])}
    return names, arcs, has_blanks


def _names_and_order(source: Source, square: Square, lines: dict[str, int]) -> tuple[Sequence[str], Sequence[str]]:
    """The vertices' names, and the rows' own names in the order of the columns, as they may be sorted in another."""
    left, above = list(lines), square.names_above
    if (TOTALS.fullmatch(left[-1]) or left[-1] == "All") and not source.format:
        cause = f"{left[-1]!r} may be totals, or a vertex"
        raise source.error(lines[left[-1]], f"{cause}; remove its row and column, or pass --format matrix")
    if square.has_names_left and set(left) == set(above):
        return above, above
    if not above or count_up(above):
        return left if square.has_names_left or not above else above, left
    if not count_up(left) and [*map(str.lower, left)] != [*map(str.lower, above)]:
        stray = min(set(left) - set(above), key=lines.__getitem__)
        raise source.error(lines[stray], f"the row {stray[:40]!r} must have the name of a column")
    return above, left
