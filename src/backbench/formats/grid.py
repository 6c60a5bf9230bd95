"""What edge lists and matrices share: cells without their margins."""

from collections.abc import Iterator
from itertools import islice

from backbench.source import HEAD_ROWS, Row, Source


def grid(source: Source) -> Iterator[Row]:
    """The rows without the empty columns that a spreadsheet leaves to the left, and the empty cells to the right."""
    head = list(islice(source.cells(source.delimiter), HEAD_ROWS))
    filled = ([index for index, word in enumerate(row.words) if word] for row in head)
    left = min((columns[0] for columns in filled if len(columns) > 1), default=0)
    for row in source.cells(source.delimiter):
        words = row.words
        if left and not any(words[:left]):
            del words[:left]
        while words and not words[-1]:
            words.pop()
        yield row if words else Row(row.line, [""])


def grid_head(source: Source) -> list[Row]:
    return list(islice(grid(source), HEAD_ROWS))
