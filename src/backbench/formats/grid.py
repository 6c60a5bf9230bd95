"""What tables share: cells without their margins, a column of row numbers, and the words for totals."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from backbench.formats.source import HEAD_ROWS, Row, Source

TOTALS = re.compile(
    r"\b(((grand|sub) ?-?)?total[set]?|sum|average|mean|summe|gesamt\w*|totaal|suma|somme|\u03c3)\b", re.I
)
JOINED = re.compile(r"(\w+)(?: ?(?:->|→|--?) ?(?<! -)| to )(\w+)")


def grid(source: Source) -> Iterator[Row]:
    """The rows without the empty columns that a spreadsheet leaves to the left, and the empty cells to the right."""
    head = list(islice(source.cells(source.delimiter), HEAD_ROWS))
    filled = ([index for index, word in enumerate(row.words) if word] for row in head)
    left = min((columns[0] for columns in filled if len(columns) > 1), default=0)
    is_joined = not source.delimiter and _joined(head[-1].words)
    for row in source.cells(source.delimiter):
        words = row.words
        if is_joined:
            words[:] = _joined(words) or words
        if left and not any(words[:left]):
            del words[:left]
        if len(words) > 2 and words[2].startswith(("{}", "{'")):  # networkx's dictionary of an edge's attributes
            del words[2:]
        while len(words) > 1 and not words[-1]:
            words.pop()
        if len(words) == 1 and len(words[0]) == source.length > 1 and not words[0].strip("01"):
            words[:] = words[0]  # a row of a matrix, without separators
        yield row


def _joined(words: list[str]) -> list[str]:
    """The ends of `a-b`, `a -> b` or `a to b`."""
    match = JOINED.fullmatch(" ".join(words[:4])[:200])
    return list(match.groups()) if match else []


def grid_head(source: Source) -> list[Row]:
    return list(islice(grid(source), HEAD_ROWS))


def count_up(words: Sequence[str]) -> bool:
    """From 0 or from 1, as the numbers of rows or vertices do."""
    counting = [str(number) for number in range(len(words) + 1)]
    return list(words) in (counting[:-1], counting[1:])


def lacks_index_heading(source: Source, header: Row, body: list[Row]) -> bool:
    """R and pandas number the rows under a header that is one cell short. So would a stray decimal comma, unquoted."""
    is_wider = all(len(row.words) == len(header.words) + 1 for row in body)
    is_told = source.delimiter != "," or '\n"1",' in source.text[:10_000]
    return bool(body) and is_wider and is_told and count_up([row.words[0] for row in body])
