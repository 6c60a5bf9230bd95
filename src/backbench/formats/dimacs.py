"""DIMACS graphs: `p edge VERTICES EDGES`, with or without the word, then `e U V` for an edge or `a U V` for an arc."""

import re
from collections.abc import Iterator

from backbench.core.input_limits import MAX_EDGES, within

from .graph_tables import read_edge, undirected, vertex_range
from .source import Reading, Row, Source

# Without a known word, the next line must be DIMACS too, as "p 1 5" may be a weighted edge.
HEADER = re.compile(r"(?im)^[ \t]*p[ \t]+((edges?|col|sp|band)\b|([a-z]+[ \t]+)?\d+[ \t]+\d+[ \t]*$(?!\s*+[^acen]))")
WEIGHT = re.compile(
    r"(?im)^[ \t]*(?:e[ \t]+\d+|n)[ \t]+\d+[ \t]+(?!1\b)\d+[ \t]*$"
)  # of an edge or a vertex, and not 1
OTHER_LINES = ("c", "n", "v", "d", "x")  # comments; vertices' weights and coordinates; a generator's settings


def is_dimacs(source: Source) -> bool:
    return bool(HEADER.search(source.text, 0, 100_000))


def read_dimacs(source: Source) -> Iterator[Reading]:
    """Reads a graph in DIMACS format, as the fields `n` and `edges`, with `directed` if it has arcs."""
    rows = (row for row in source.rows() if row.words[0].lower() not in OTHER_LINES)
    header = next(rows, source.head[0])
    if [word.lower() for word in header.words[:2]] == ["p", "band"]:
        cause = "this is bandwidth colouring, in which the colours at an edge must differ by its weight"
        raise source.error(header.line, f"{cause}; that is another problem")
    if header.words[0].lower() != "p" or len(header.words) not in (3, 4):
        raise source.error(header.line, f"expected 'p edge VERTICES EDGES' but found {header}")
    n, stated = source.wholes(Row(header.line, header.words[-2:]), "the number of vertices", "the number of edges")
    vertices = vertex_range(source, header.line, n, 1)
    within(max(stated, source.text.count("\ne ") + source.text.count("\na ")), MAX_EDGES, "edges")
    edges, kind = [], ""
    for row in rows:
        kind = kind or ("a" if row.words[0].lower() == "a" else "e")
        if row.words[0].lower() != kind or len(row.words) not in (3, 4):
            raise source.error(row.line, f"expected '{kind} U V' but found {row}")
        edges.append(read_edge(source, Row(row.line, row.words[1:3]), vertices))
    remarks = []
    if stated != len(edges):
        # Published files list each edge once or twice, and count it once or twice.
        distinct = len(set(map(undirected, edges)))
        if stated == 2 * len(edges) == 2 * distinct and kind == "e":
            remarks.append("the header counts each edge twice")
        elif stated != distinct:
            source.expect_count(header.line, stated, len(edges), "edges")
    fields = {"n": n, "edges": edges} | ({"directed": True} if kind == "a" else {})
    yield Reading(fields, names=vertices, format="dimacs", remarks=remarks)


def check_plain_coloring(source: Source) -> None:
    """Raises an error if a file to colour has weights, which in published files pose another problem."""
    if not source.format and (weight := WEIGHT.search(source.text)):
        cause = "this line has a weight, as in bandwidth colouring or multicolouring, which are other problems"
        raise source.error(source.line_at(weight), f"{cause}; to colour the graph without it, pass --format dimacs")
