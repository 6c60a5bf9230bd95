"""Where the edges of an edge list start, and which two columns hold them."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from backbench.core.input_limits import MAX_EDGES, within
from backbench.formats.numerals import is_number
from backbench.formats.source import Row, Source

from .grid import count_up, grid, lacks_index_heading

NOUN = r"(node|vertex|city|town|id|name|label)"
TAIL = re.compile(rf"(source|src|from|start|tail|origin)({NOUN})*|[ui]|({NOUN}|v)[1a]")
HEAD = re.compile(rf"(target|dst|to|end|head|dest|destination)({NOUN})*|[vj]|({NOUN}|v)[2b]")
INDEX_HEADINGS = ("", "#", "id", "index", "no", "nr", "row", "edge")
COORDINATES = (["x", "y"], ["lat", "lon"], ["latitude", "longitude"])
IF_AN_EDGE = "if it is an edge, pass --format edges"


class Layout(NamedTuple):
    titles: list[Row]
    header: Row | None = None
    """Only one that tells which columns to read. Any other is among the titles."""
    columns: tuple[int, int] = (0, 1)

    @property
    def above(self) -> int:
        return len(self.titles) + bool(self.header)


def find_layout(source: Source, head: list[Row]) -> Layout:
    return headed_layout(source, head) or Layout(_titles(head))


def headed_layout(source: Source, head: list[Row]) -> Layout | None:
    """A header such as `source, target`, or any header over a column of row numbers and two more."""
    for index, row in enumerate(head):
        body = head[index + 1 :]
        words = [""] * lacks_index_heading(source, row, body) + row.words
        # Between spaces, "From node" is two cells, so only a header as wide as the rows can be trusted.
        if not source.delimiter and body and len(words) != len(body[0].words):
            continue
        plain = [re.sub(r"[^\w#]|_", "", word[:40].lower()) for word in words[:100]]
        tails, heads = ([i for i, word in enumerate(plain) if end.fullmatch(word)] for end in (TAIL, HEAD))
        if len(tails) == len(heads) == 1:
            # Among vertices named by letters, "u v" is an edge like any other.
            ends = {words[tails[0]], words[heads[0]]}
            if not any(ends.intersection(other.words) for other in head if other.words != row.words):
                return Layout(head[:index], Row(row.line, words), (tails[0], heads[0]))
        if plain[0] and plain[1:3] in COORDINATES:
            raise source.error(row.line, "these are coordinates of points; a graph needs its edges, under 'from,to'")
        has_index = plain[0] in INDEX_HEADINGS and body and count_up([other.words[0] for other in body])
        if has_index and words == row.words and len(words) in (3, 4) and len(body[0].words) > 2:
            return Layout(head[:index], Row(row.line, words), (1, 2))
    return None


def _titles(head: list[Row]) -> list[Row]:
    """Words above columns of numbers are a title or a header, whatever they say. So is a line of another width."""
    width = Counter(len(row.words) for row in reversed(head)).most_common(1)[0][0]
    is_numbered = all(map(is_number, head[-1].words[:2]))
    for index, (_, words) in enumerate(head[:-1]):
        later = {word for row in head[index + 1 :] for word in row.words[:2] if not is_number(word)}
        is_unlike = len(words) != width or (is_numbered and (words[0].endswith(":") or not any(map(is_number, words))))
        if (is_number(words[0]) and len(words) > 1) or not is_unlike or (len(words) > 1 and later.intersection(words)):
            return head[:index]
    return head[:-1]


def starts_with_counts(source: Source, layout: Layout, first: Row) -> bool:
    """Whether the first row is `n m`, as contests have it, rather than an edge like the others."""
    are_whole = all(word.isdecimal() and len(word) < 20 for word in first.words[:2])
    if layout.header or len(first.words) not in (2, 3) or not are_whole:
        return False
    found = within(source.length - layout.above - 1, MAX_EDGES, "edges")
    n, m = map(int, first.words[:2])
    others: set[str] = set()
    for _, words in islice(grid(source), layout.above + 1, None):
        others.update(words[:2])
        if len(others) > n + 1 and m != found:
            return False
    fits = all(word.isdecimal() and int(word[:20]) <= n for word in others)
    is_odd_edge = n == m or str(max(n, m)) not in others  # a loop, or the only edge of its higher vertex
    if found and is_odd_edge and (fits or (m == found > 2 and n >= len(others))):
        source.expect_count(first.line, m, found, "edges", IF_AN_EDGE)
        return True
    is_near = m == found > 0 or (m >= n - 1 > 2 and abs(m - found) <= 2)
    if is_near and (fits or n >= len(others) - 1 > 1):
        cause = f"'{n} {m}' may be an edge, or the numbers of vertices and edges"
        cure = "if it holds the counts, pass --format counted-edges" if m == found else f"{found:,} edges follow"
        raise source.error(first.line, f"{cause}; {cure}; {IF_AN_EDGE}")
    return False
