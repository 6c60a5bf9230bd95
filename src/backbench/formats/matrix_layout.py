"""Whether a file is an adjacency matrix, and where its names and entries are."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from backbench.formats.numerals import is_number
from backbench.formats.source import Row, Source

from .edge_layout import headed_layout
from .grid import count_up, grid_head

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
    if not (square := find_square(source, head)):
        return False
    body = head[square.above :]
    left = {row.words[0] for row in body} if square.has_names_left else set()
    if left and not all(map(is_number, left)):
        return True
    entries = [row.words[bool(left) :] for row in body]
    if not all(map(_are_entries, entries)) and headed_layout(source, head):
        return False
    is_binary = all(ZERO_OR_ONE.fullmatch(word) for words in entries for word in words if word.strip("-"))
    has_loops = any("".join(words[index : index + 1]).strip("0.,eE+-") for index, words in enumerate(entries))
    # As edges, three rows of zeros and ones would be a list of repeats between two vertices.
    if square.n > 2 and (is_binary or (square.n + bool(left) > 3 and not has_loops)):
        return True
    if has_loops and not is_binary and (square.n <= 3 or headed_layout(source, head)):
        return False
    cause = f"this may be a {square.n} x {square.n} matrix, or {square.n} edges"
    raise source.error(body[0].line, f"{cause}; pass --format matrix or --format edges")


def find_square(source: Source, head: list[Row]) -> Square | None:
    """By the number of rows below it, each row may be the names, the count, or the first of the matrix."""
    for index, row in enumerate(head[:-1]):
        top, first, below = row.words, head[index + 1].words, source.length - index - 1
        corner, names = top[:-below], top[-below:]
        are_names = len(corner) <= 1 and 1 < below == len(set(names) - {""})
        if are_names and corner and is_number(corner[0]):
            _refuse_numbered_corner(source, row, head[index + 1 :])
        elif are_names and (corner == [""] or _can_name(names, first)):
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


def _can_name(words: list[str], first: list[str]) -> bool:
    """Numbers can if they count up, or if the row below starts with one of them and has an entry for each."""
    if not any(map(is_number, words)):
        return True
    return len(words) > 2 and (count_up(words) or (first[0] in words and len(first) == len(words) + 1))


def _refuse_numbered_corner(source: Source, top: Row, body: list[Row]) -> None:
    """A symmetric matrix repeats its first row in its first column, as names do."""
    names, left = top.words[1:], [row.words[0] for row in body]
    if len(names) > 2 and count_up(names) and left == names[: len(left)] and not source.format:
        cure = "above names, empty the corner; otherwise pass --format matrix"
        raise source.error(top.line, f"this may be a row of the matrix, or its names; {cure}")


def _refuse_oblong(source: Source, top: Row, first: list[str], rows: int) -> None:
    """Otherwise the names would pass for a title, and a row of totals could make the rest a square."""
    if len(first) >= len(top.words) and not is_number(first[0]):
        cause = f"these may be the names of a matrix's {len(first) - 1:,} columns, but {rows:,} rows follow"
        raise source.error(top.line, f"{cause}; leave one row and one column for each vertex, and no totals")


def _are_entries(words: list[str]) -> bool:
    return all(is_number(word) or word in ("", "-") for word in words)
