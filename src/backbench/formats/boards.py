"""The formats of chessboard files: queens that are already placed, and knight's tours."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial

from backbench.core.input_limits import MAX_INSTANCES, MAX_QUEENS, within

from .detection import Format
from .json_text import loads
from .source import Reading, Row, Source

LETTING = re.compile(r"(?m)^[ \t]*(?:letting\s+)?(\w+)\s*(?:=|\bbe\b)")
QUEENS, EMPTY = set("Qq1♛♕"), {"", *".-_0·□"}
NO_ROW = re.compile(r"\s*+(# .*|[-=]*+\+[-+=]*+)\s*+|[^\S\t]*+")  # a comment, a border such as +---+, or a blank line


def _read_text(source: Source) -> Iterator[Reading]:
    """Reads our text form: n, and perhaps the number of fixed queens and a line for each."""
    rows = source.rows()
    fields: dict[str, object] = {"n": source.wholes(next(rows), "n")[0]}
    if count := next(rows, None):
        found = within(source.length - 2, MAX_QUEENS, "fixed queens")
        source.expect_count(count.line, source.wholes(count, "fixed-queens")[0], found, "queens")
        fields["fixed"] = [source.wholes(row, "row", "column") for row in rows]
    yield Reading(fields)


def _read_squares(source: Source, first: int) -> Iterator[Reading]:
    """Reads `n row column ...`, counting from `first`. If every line is like that, each is a board."""
    within(source.length, MAX_INSTANCES, "lines of queens")
    rows = list(source.rows())
    if all(len(row.words) % 2 and row.words[1:] for row in rows):
        yield from (_board(source, [row], first) for row in rows)
        return
    if len(rows[0].words) == 2:
        _, count = source.wholes(rows[0], "n", "fixed-queens")
        source.expect_count(rows[0].line, count, sum(len(row.words) for row in rows[1:]) // 2, "queens")
        rows[0].words.pop()
    yield _board(source, rows, first)


def _board(source: Source, rows: Sequence[Row], first: int) -> Reading:
    top = rows[0]
    n, fixed = source.whole(top.line, top.words[0], "the size of the board"), list[list[int]]()
    for line, words in [Row(top.line, top.words[1:]), *rows[1:]]:
        within(len(fixed) + len(words) // 2, MAX_QUEENS, "fixed queens")
        numbers = [source.whole(line, word, "a row or a column") - first for word in words]
        if len(numbers) % 2:
            raise source.error(line, "expected n, and then a row and a column for each queen")
        if not all(0 <= number < n for number in numbers):
            raise source.error(line, f"a queen is off the board, if its rows are {first} to {n - 1 + first}")
        fixed += map(list, zip(numbers[::2], numbers[1::2]))
    return Reading({"n": n, "fixed": fixed}, str(top.line))


def _read_essence(source: Source) -> Iterator[Reading]:
    """Reads `letting n = 8` and `letting init = [[0, 3]]`, counted from 0, as in CSPLib's problem 79."""
    before, *parts = LETTING.split(re.sub(r"(?m)\$.*|^language .*", "", source.text))
    names = parts[::2]
    if before.strip() or sorted(names) not in (["n"], ["init", "n"]):
        found = ", ".join(names)[:100] or "none"
        raise source.error(None, f"queens completion has the parameters n and init, but this file has {found}")
    try:
        values = {name: loads(value.strip().rstrip(";")) for name, value in zip(names, parts[1::2])}
    except json.JSONDecodeError:
        raise source.error(None, "expected a number for n, and a list such as [[0, 3], [5, 7]] for init") from None
    yield Reading({"n": values["n"], "fixed": values.get("init", [])})


def _picture(source: Source) -> list[Row]:
    """Returns the lines as squares. They come from the raw text, as a row such as `- - -` would count as blank."""
    rows = []
    for line, text in enumerate(source.text.split("\n"), 1):
        if not NO_ROW.fullmatch(text):
            text = text.strip(" ").removeprefix("|").removesuffix("|")
            cells = re.split(r"[,;|\t]", text)
            rows.append(Row(line, [cell.strip(' "') for cell in cells] if cells[1:] else [*text.replace(" ", "")]))
    return rows[1:] if rows and "".join(rows[0].words) == str(len(rows) - 1) else rows  # n may come first


def _is_picture(source: Source) -> bool:
    """Returns whether the file has a row with a dot or a Q for a square, or is a square of zeros and ones."""
    if re.search(r"(?m)^[-+ |,;\t\"]*+[Qq♛♕._·□][-Qq♛♕._·□xX*# |,;\t\"]*+$", source.text[:100_000]):
        return True
    if not re.fullmatch(r'[-01\s,;|"]*', source.text.lstrip().partition("\n")[2]):
        return False
    rows = _picture(source)
    return len(rows) > 1 and all(len(words) == len(rows) and set(words) <= QUEENS | EMPTY for _, words in rows)


def _read_picture(source: Source) -> Iterator[Reading]:
    rows, fixed = _picture(source), list[list[int]]()
    for row, (line, squares) in enumerate(rows):
        if strays := set(squares) - QUEENS - EMPTY:
            raise source.error(line, f"expected Q for a queen or . for an empty square, but found {min(strays)[:20]!r}")
        if len(squares) != len(rows):
            raise source.error(line, f"the board has {len(rows):,} rows, but this one has {len(squares):,} squares")
        fixed += ([row, column] for column, square in enumerate(squares) if square in QUEENS)
    yield Reading({"n": len(rows), "fixed": fixed})


QUEENS_FORMATS = [
    Format("picture", _read_picture, _is_picture, "skip"),
    Format("essence", _read_essence, lambda source: LETTING.search(source.text, 0, 10_000), "skip"),
    Format("text", _read_text, lambda source: all(len(row.words) == 1 for row in source.head[:2]), "skip"),
    Format("squares-from-0", partial(_read_squares, first=0)),
    Format("squares-from-1", partial(_read_squares, first=1)),
]


def read_knights(source: Source) -> Iterator[Reading]:
    """Reads a board from each line."""
    within(source.length, MAX_INSTANCES, "instances")
    for line in source.rows():
        rows, cols, row, column, is_closed = source.wholes(line, "rows", "cols", "row", "column", "closed")
        yield Reading({"rows": rows, "cols": cols, "start": (row, column), "closed": is_closed}, str(line.line))
