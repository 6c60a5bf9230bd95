"""DIMACS graphs: `p edge VERTICES EDGES`, with or without the word, then `e U V` for an edge or `a U V` for an arc."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from backbench.core.input_limits import MAX_EDGES, within
from backbench.formats.source import HEAD_ROWS, Reading, Row, Source

from .vertices import read_edge, read_vertices, undirected

HEADER = re.compile(r"p ((edges?|col|sp) |\d+ \d+$|[a-z]+ \d+ \d+$)", re.IGNORECASE)  # but "p q 5" is a weighted edge


def is_dimacs(source: Source) -> bool:
    first, *rest = [" ".join(row.words[:4]) for row in islice(_without_comments(source), HEAD_ROWS)] or [""]
    return bool(HEADER.match(first)) or any(HEADER.match(line) and after[:2] == "e " for line, after in pairwise(rest))


def read_dimacs(source: Source) -> Iterator[Reading]:
    rows = _without_comments(source)
    header = next(rows, source.head[0])
    if header.words[0].lower() != "p" or len(header.words) not in (3, 4):
        raise source.error(header.line, f"expected 'p edge VERTICES EDGES' but found {header}")
    vertices = read_vertices(source, header.line, header.words[-2], 1)
    stated = source.whole(header.line, header.words[-1], "the number of edges")
    found = source.length - 1 - len(re.findall(r"\n *[cC](?!\S)", f"\n{source.text}"))
    within(max(stated, found), MAX_EDGES, "edges")
    # Files that list each edge in both directions differ on whether they count it twice.
    if not stated <= found <= 2 * stated:
        source.expect_count(header.line, stated, found, "edges")
    edges, kind = [], ""
    for row in rows:
        kind = kind or ("a" if row.words[0].lower() == "a" else "e")
        if row.words[0].lower() != kind or len(row.words) not in (3, 4):
            raise source.error(row.line, f"expected '{kind} U V' but found {row}")
        edges.append(read_edge(source, Row(row.line, row.words[1:3]), vertices))
    if stated != len(edges) and stated != len(set(map(undirected, edges))):
        source.expect_count(header.line, stated, len(edges), "edges")
    fields = {"n": len(vertices), "edges": edges} | ({"directed": True} if kind == "a" else {})
    yield Reading(fields, names=vertices, format="dimacs")


def _without_comments(source: Source) -> Iterator[Row]:
    return (row for row in source.rows() if row.words[0].lower() != "c")
