"""What tables of items, edges and matrices share: cells without margins, titles, row numbers and totals."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from .numerals import is_number
from .source import HEAD_ROWS, Row, Source

TOTALS = re.compile(r"\b(((grand|sub) ?-?)?total[set]?|sum(me|a)?|average|mean|gesamt\w*|totaal|somme|\u03c3)\b", re.I)
PROSE = re.compile(r"[^{]*?[^\W\d][^{]*?([^\W\d]|= ?\d)[^{]*")  # two letters or "n=4", and no set
ARROW = re.compile(r"(\w+)(?: ?(?:->|→|--?) ?(?<! -)| to )(\w+)")
AMOUNT = re.compile(r"[^\w\s]?-?\.?\d")  # a number, perhaps with a sign or a unit
ROW_OR_COMMENT = re.compile(r"\n[#%][^\s#%][^\n,;\t]*+[,;\t]")


def table_rows(source: Source) -> Iterator[Row]:
    """Yields the rows without empty columns to the left and empty cells to the right. `a-b` is two cells."""
    head = list(islice(source.cells(source.delimiter), HEAD_ROWS))
    filled = ([index for index, word in enumerate(row.words) if word] for row in head)
    left = min((columns[0] for columns in filled if len(columns) > 1), default=0)
    has_arrows = not source.delimiter and ARROW.fullmatch(" ".join(head[-1].words)[:200])
    for row in source.cells(source.delimiter):
        words = row.words
        if has_arrows and (arrow := ARROW.fullmatch(" ".join(words)[:200])):
            words[:] = arrow.groups()
        if left and not any(words[:left]):
            del words[: min(left, len(words) - 1)]
        if len(words) > 2 and words[2].startswith(("{}", "{'")):  # networkx's dictionary of an edge's attributes
            del words[2:]
        while len(words) > 1 and not words[-1]:
            words.pop()
        yield row


def table_head(source: Source) -> list[Row]:
    return list(islice(table_rows(source), HEAD_ROWS))


def count_titles(head: list[Row]) -> int:
    """Returns how many of the first rows are titles. One with the shape or the names of the data never is."""
    data = head[-1].words
    numbers = sum(map(is_number, data[:100]))
    has_names = not all(is_number(row.words[0]) for row in head[len(head) // 2 :])
    for index, (_, words) in enumerate(head):
        names = {word for word in words[:100] if word and not is_number(word)}
        ends_alike = numbers and all(map(is_number, words[-numbers:]))
        is_shaped_alike = len(words) == len(data) and sum(map(bool, map(AMOUNT.match, words[:100]))) + 1 >= numbers
        is_like_data = is_number(words[0]) or ((ends_alike or is_shaped_alike) and not words[0].endswith(":"))
        shares_names = has_names and any(names.intersection(row.words) for row in head[index + 1 :])
        if is_like_data or shares_names or not PROSE.fullmatch(" ".join(words[:20])[:80]):
            break
    return index if index <= max(1, len(head) // 2) else 0  # otherwise it is the last row that is odd


def title_remarks(titles: Sequence[Row]) -> list[str]:
    return [f"skipped the title above line {titles[-1].line + 1}"] if titles else []


def counts_up(words: Sequence[str]) -> bool:
    """Returns whether the words count from 0 or from 1, as the numbers of rows or vertices do."""
    counting = [str(number) for number in range(len(words) + 1)]
    return list(words) in (counting[:-1], counting[1:])


def headings_of(source: Source, header: Row, body: list[Row]) -> list[str]:
    """Returns the header's cells, after an empty one if R or pandas numbered the rows without a heading."""
    is_wider = all(len(row.words) == len(header.words) + 1 for row in body)
    is_no_decimal_comma = source.delimiter != "," or '\n"1",' in source.text[:10_000]
    has_index = body and is_wider and is_no_decimal_comma and counts_up([row.words[0] for row in body])
    return ["", *header.words] if has_index else header.words


def check_comments(source: Source, after: int) -> None:
    """Raises an error if a row such as `#1,tent,5`, below line `after`, would vanish as a comment."""
    for match in deque(ROW_OR_COMMENT.finditer(source.text), maxlen=1):
        if (line := source.line_at(match)) > after:
            fix = "quote a row's first cell, or put a space after a comment's mark"
            raise source.error(line, f"this may be a row or a comment; {fix}")
