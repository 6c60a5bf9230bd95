"""DIMACS graphs: `p edge VERTICES EDGES`, with or without the word, then `e U V` for an edge or `a U V` for an arc."""

import re
from collections.abc import Iterator

from backbench.limits import MAX_EDGES, within
from backbench.source import Reading, Row, Source

from .vertices import read_edge, read_vertices


def is_dimacs(source: Source) -> bool:
    rows = _without_comments(source)
    header, first = next(rows, Row(0, [""])).words, next(rows, Row(0, ["e", "1"])).words
    # Among vertices named by letters, "p q 5" is an edge with its weight.
    return (
        header[0].lower() == "p" and len(header) > 2 and any(row[1:2] and row[1].isdigit() for row in (header, first))
    )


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
    if stated != len(edges) and stated != len({(min(edge), max(edge)) for edge in edges}):
        source.expect_count(header.line, stated, len(edges), "edges")
    fields = {"n": len(vertices), "edges": edges} | ({"directed": True} if kind == "a" else {})
    yield Reading(fields, names=vertices, format="dimacs")


def _without_comments(source: Source) -> Iterator[Row]:
    return (row for row in source.rows() if row.words[0].lower() != "c")
