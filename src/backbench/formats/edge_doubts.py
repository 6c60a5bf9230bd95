"""Signs that what was read as an edge list is something else, or has a line that is no edge.

One such line is enough to turn the answer, so each is an error until --format edges vouches for the file.
"""

import re
from collections import Counter
from itertools import chain

from backbench.formats.source import Row, Source

from .edge_layout import IF_AN_EDGE, Layout
from .grid import TOTALS, count_up
from .vertex_names import Vertices
from .vertices import Edge

STATED = re.compile(
    r"(?:\b(nodes|vertices|edges|[nm]) ?[:=]|\bof (nodes|vertices|edges)) ?(\d{1,20})\b(?![,.-]\d| to)"
    r"|(?<![\d,.-])\b(\d{1,20}) (nodes|vertices|edges)\b(?! per| on| each)",
    re.IGNORECASE,
)
NO, YES = {"0", "false", "no", "n"}, {"1", "true", "yes", "y"}
TITLE = re.compile(r"graph|example|exercise|fig(ure|\.)?|test|case|table", re.IGNORECASE)


def refuse_doubts(source: Source, layout: Layout, body: list[Row], vertices: Vertices, edges: list[Edge]) -> None:
    """`body` holds the first rows that were read as edges."""
    lines_of = Counter(chain.from_iterable(map(set, edges)))
    if not layout.header and len(edges) > 1:
        _first_row(source, body[0], vertices, edges, lines_of)
    _strays(source, vertices, edges, lines_of)
    _first_column(source, body, edges, lines_of)
    if len(body) > 1:
        _flags(source, layout, body)
        if not layout.header and all(len(row.words) == 3 for row in body):
            _third_column(source, body, vertices)
    _stated_counts(source, body[0].line, len(vertices.names), len(edges))


def _first_row(source: Source, row: Row, vertices: Vertices, edges: list[Edge], lines_of: Counter[int]) -> None:
    u, v = edges[0]
    has_default = source.delimiter and row.words[:2] == ["0", "1"]  # as pandas heads unnamed columns
    is_apart = lines_of[u] == lines_of[v] == 1 and (not vertices.are_numbers or (has_default and len(edges) > 3))
    spoils_a_cycle = has_default and [*lines_of.values()].count(1) == lines_of[u] == 1
    if is_apart or spoils_a_cycle:
        raise source.error(row.line, f"{row} may be a header or an edge; make a header 'from,to', or, {IF_AN_EDGE}")


def _strays(source: Source, vertices: Vertices, edges: list[Edge], lines_of: Counter[int]) -> None:
    """A vertex of only one line that is unlike the others: `Graph 1`, `Total 7`, or a closing `0 0`."""
    words = sum(isinstance(key, str) for key in vertices.keys)
    for key, index in vertices.keys.items():
        name, line = vertices.names[index], vertices.lines[index]
        if isinstance(key, str):
            if name in ("NA", "NULL", "None") or ("," in name and all(p.strip() in vertices for p in name.split(","))):
                cause = f"{name[:40]!r} may be a missing vertex, or a list of several"
                raise source.error(line, f"{cause}; write one edge on each line, or, {IF_AN_EDGE}")
            is_unlike = 2 * words < len(vertices.names) or TOTALS.match(key) or TITLE.fullmatch(key) or " # " in key
        else:
            is_unlike = key in (0, -1) and edges[-1] == (index, index) and len(edges) > 1
        if is_unlike and lines_of[index] == 1:
            cause = f"{name[:40]!r} is on no other line, so it may be a title, a total or a comment"
            raise source.error(line, f"{cause}; {IF_AN_EDGE}")


def _first_column(source: Source, body: list[Row], edges: list[Edge], lines_of: Counter[int]) -> None:
    """As in `A-B 5`, or in a list of each vertex's neighbours. A star has one vertex in its second column."""
    if len(edges) > 2 and all(lines_of[u] == 1 for u, _ in edges) and len({v for _, v in edges}) > 1:
        cause = "no vertex of the first column is on a second line, so the columns may not be the two ends of edges"
        raise source.error(body[0].line, f"{cause}; write each edge as in 'a,b', or pass --format edges if they are")


def _flags(source: Source, layout: Layout, body: list[Row]) -> None:
    """A column of yes and no may tell which rows are edges, as in a matrix with a row for each entry."""
    for column, words in enumerate(zip(*(row.words for row in body))):
        said = {word.lower() for word in words}
        if column not in layout.columns and said & NO and said <= NO | YES and not (column == 0 and count_up(words)):
            cause = f"column {column + 1} may say whether the edge is there"
            raise source.error(body[0].line, f"{cause}; list just the edges, or pass --format edges to ignore it")


def _third_column(source: Source, body: list[Row], vertices: Vertices) -> None:
    """It is ignored as a weight, which would misread neighbours, and edges after a row number or a tag."""
    firsts, seconds, thirds = zip(*(row.words for row in body))
    are_neighbours = len(set(firsts)) == len(firsts) and all(
        third in vertices and third not in ends for *ends, third in zip(firsts, seconds, thirds)
    )
    are_row_numbers = count_up(firsts) and firsts[1:] != seconds[:-1]  # a ring counts up too
    if are_neighbours or (len(body) > 2 and (are_row_numbers or len(set(firsts)) == 1)):
        cause = "the third column may be a weight, or another vertex; name the columns, as in 'id,from,to'"
        raise source.error(body[0].line, f"{cause}, or pass --format edges if it is a weight")


def _stated_counts(source: Source, first_line: int, n: int, m: int) -> None:
    """As in SNAP's `# Nodes: 5 Edges: 7`, where an edge that is listed both ways may count once."""
    for match in STATED.finditer(source.text, 0, 10_000):
        what, stated = (match[1] or match[2] or match[5]).lower(), int(match[3] or match[4])
        is_edges, line = what in ("edges", "m"), source.line_at(match)
        if line < first_line and is_edges and 2 * stated != m:
            source.expect_count(line, stated, m, "edges", "if the count is out of date, pass --format edges")
        elif line < first_line and not is_edges and "n" not in source.params:
            source.expect_count(line, stated, n, "vertices", f"pass --param n={stated} if some have no edge")
