"""Adjacency lists: a line for each vertex, with the vertex, perhaps a colon, and its neighbours."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from backbench.core.input_limits import MAX_EDGES, within

from .numerals import is_number
from .source import HEAD_ROWS, Reading, Source
from .tables import count_titles, table_head, table_rows, title_remarks
from .vertices import DIRECTION_OPTIONS, Edge, Vertices, matrix_fields


def has_colons(source: Source) -> bool:
    return all(re.fullmatch(r"[^:{,;\t]+:[^:]*", line) for _, line in list(islice(source.lines(), HEAD_ROWS))[-2:])


def read_adjacency(source: Source) -> Iterator[Reading]:
    original, is_marked = source, has_colons(source)
    if is_marked:
        mark = "," if any("," in line for _, line in islice(source.lines(), HEAD_ROWS) if ":" in line) else " "
        source = replace(source, text=re.sub(r"[][]", "", source.text).replace(":", mark))
    head = table_head(source)
    above = count_titles(head)
    # Among named vertices, a word on its own may be a title or a vertex without neighbours.
    title = next(islice(original.lines(), above - 1, None))[1].strip() if above else ""
    is_lone_word = re.fullmatch(r"[^\s:]+|.*:", title) and not is_number(head[-1].words[0])
    if is_lone_word and source.format:
        above -= 1
    if above + 1 < len(head) and head[above].words == [str(source.length - above - 1)]:  # the number of vertices
        above += 1
    for line, text in islice(original.lines(), above, None) if is_marked else ():
        if ":" not in text:
            raise source.error(line, "expected a vertex, a colon and its neighbours")
    is_certain = is_marked or source.format
    if not is_certain and len({len(row.words) for row in head[above:]}) == 1 and len(head[-1].words) < 3:
        raise source.error(None, "this is an edge list, or a single column")
    vertices, arcs, listed = Vertices(source), list[Edge](), set()
    for line, words in islice(table_rows(source), above, None):
        within(len(arcs) + len(words) - 1, MAX_EDGES, "edges")
        vertex, *neighbours = (vertices.index(line, word) for word in words)
        if not is_certain and (vertex in listed or len(set(words)) < len(words)):
            raise source.error(None, "a vertex is repeated, so this is no adjacency list")
        if vertex in listed:
            raise source.error(line, f"{words[0][:40]!r} has a second line; save each graph in a file of its own")
        listed.add(vertex)
        arcs += [(vertex, neighbour) for neighbour in neighbours]
    if not source.format and (unlisted := set(vertices.values()) - listed):
        cause = f"the neighbour {vertices.names[min(unlisted)][:40]!r} has no line of its own"
        raise source.error(vertices.lines[min(unlisted)], cause, *(["--format adjacency"] if is_marked else []))
    if is_lone_word and not source.format:
        raise source.error(
            head[above - 1].line, "this may be a vertex or a title; start a title with #", "--format adjacency"
        )
    names, arcs = vertices.renumbered(arcs, source.params.get("n", len(vertices.names)))
    fields = matrix_fields(source, len(names), dict.fromkeys(arcs, 1))
    if fields["directed"] and "directed" not in source.params:
        raise source.error(None, "as an adjacency list, this has edges at only one of their ends", *DIRECTION_OPTIONS)
    yield Reading(fields, names=names, remarks=title_remarks(head[:above]))
