"""Edge lists: two vertices on each line, numbered or named, perhaps under a title, a header or the counts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from backbench.core.errors import counted
from backbench.core.input_limits import MAX_EDGES, within
from backbench.formats.numerals import is_number
from backbench.formats.source import Reading, Row, Source

from .edge_doubts import refuse_doubts
from .edge_layout import IF_AN_EDGE, Layout, find_layout, starts_with_counts
from .grid import grid, grid_head
from .vertex_names import Vertices
from .vertices import Edge, read_edge, read_vertices

SAYS_DIRECTED = re.compile(r"(?<![A-Za-z])(?:[Dd]irected|DIRECTED|[Dd]igraph|% asym)\b|(?<=\w) ?(->|→)")


def read_edges(source: Source) -> Iterator[Reading]:
    head = grid_head(source)
    layout = find_layout(source, head)
    if not (body := head[layout.above :]):
        raise source.error(head[-1].line, "expected edges under the header")
    if not source.format and starts_with_counts(source, layout, body[0]):
        yield from read_counted(source)
        return
    vertices, edges = _edges(source, layout)
    # The first rows did not show that "v1 v2" is an edge, but a later one does.
    if layout.header and layout.columns[1] < 2 and any(layout.header.words[i] in vertices for i in layout.columns):
        layout, body = Layout(layout.titles), head[len(layout.titles) :]
        vertices, edges = _edges(source, layout)
    for title in layout.titles:
        _check_title(source, title, vertices, layout)
    if not source.format:
        refuse_doubts(source, layout, body, vertices, edges)
    remarks = [f"skipped the title in line {layout.titles[0].line}"] if layout.titles else []
    if others := [repr(word[:40]) for word in _other_headings(layout)[:10]]:
        remarks.append(f"ignored {', '.join(others)}")
    elif len(body[0].words) > 2:
        remarks.append(f"edges from columns {layout.columns[0] + 1} and {layout.columns[1] + 1}")
    yield _reading(source, "edges", *vertices.numbered(edges), remarks)


def _other_headings(layout: Layout) -> list[str]:
    words = layout.header.words if layout.header else []
    return [word for column, word in enumerate(words) if word and column not in layout.columns]


def _check_title(source: Source, title: Row, vertices: Vertices, layout: Layout) -> None:
    words = title.words
    if len(words) == 1 and words[0].isdigit():
        if words[0] != str(source.params.get("n", len(vertices.names))):
            cause = f"{title} may be the number of vertices, but the edges name {len(vertices.names):,}"
            raise source.error(title.line, f"{cause}; pass --param n={words[0][:20]} if it is, or remove it")
        return
    has_vertex = len(words) > 1 and any(word in vertices and not is_number(word) for word in words)
    is_vertex_or_set = len("".join(words)) == 1 or "{" in "".join(words)
    if all(map(is_number, words)) or (not layout.header and (has_vertex or is_vertex_or_set)):
        raise source.error(title.line, f"{title} may be a title or part of the graph; mend it, or start it with #")


def read_counted(source: Source) -> Iterator[Reading]:
    """`n m`, then the edges."""
    head = grid_head(source)
    layout = Layout(head[: next((index for index, row in enumerate(head) if is_number(row.words[0])), 0) + 1])
    header = layout.titles[-1]
    if len(header.words) > 2:
        cause = f"{header} may be an edge with its weight, or counts above edges with weights"
        raise source.error(header.line, f"{cause}; leave only the two counts, or, {IF_AN_EDGE}")
    stated = within(source.wholes(header, "vertices", "edges")[1], MAX_EDGES, "edges")
    n = len(read_vertices(source, header.line, header.words[0], 0))
    source.expect_count(header.line, stated, source.length - layout.above, "edges")
    vertices, edges = _edges(source, layout)
    names, edges = vertices.numbered(edges, n)
    if len(names) != n:
        raise source.error(header.line, f"this line promises {n:,} vertices, but the edges name {len(names):,}")
    yield _reading(source, "counted-edges", names, edges, [f"line {header.line} holds the counts"])


def read_text(source: Source) -> Iterator[Reading]:
    """Our text form: `n m directed`, then the edges, numbered from 0."""
    rows = source.rows()
    _, stated, directed = source.wholes(header := next(rows), "n", "m", "directed")
    vertices = read_vertices(source, header.line, header.words[0], 0)
    within(max(stated, source.length - 1), MAX_EDGES, "edges")
    source.expect_count(header.line, stated, source.length - 1, "edges", "" if source.format else IF_AN_EDGE)
    edges = [read_edge(source, row, vertices) for row in rows]
    yield Reading({"n": len(vertices), "edges": edges, "directed": directed})


def _edges(source: Source, layout: Layout) -> tuple[Vertices, list[Edge]]:
    within(source.length - layout.above, MAX_EDGES, "edges")
    (tail, head), vertices, edges = layout.columns, Vertices(source), []
    rows = islice(grid(source), layout.above, None)
    if not (first := next(rows, None)):
        return vertices, []
    source.check_comments(layout.header.line if layout.header else first.line)
    heading = layout.header and layout.header.words
    if heading:
        widths = range(max(tail, head) + 1, len(heading) + 1)
    elif source.format == "edges":
        widths = range(2, 1000)
    else:  # a third cell must be a weight, and on every line: otherwise it may be half of a name
        widths = range(3, 4) if len(first.words) == 3 and is_number(first.words[2]) else range(2, 3)
    for row in chain([first], rows):
        line, words = row
        if len(words) not in widths:
            raise source.error(line, _not_an_edge(row, layout, row is first))
        if words == heading:
            raise source.error(line, "this repeats the header; remove it, or save each graph in a file of its own")
        edges.append((vertices.index(line, words[tail]), vertices.index(line, words[head])))
    return vertices, edges


def _not_an_edge(row: Row, layout: Layout, is_first: bool) -> str:
    cause = f"expected an edge, as two vertices, but found {counted(len(row.words), 'cell')} in {row}"
    if is_first and len(row.words) > 3 and not layout.header:
        cure = "if the columns are edges and more, name them, as in 'from,to,cost'"
        return f"{cause}, and a matrix would be a square of numbers; {cure}"
    return f"{cause}; write each edge as 'a,b', start a title with #, and name any further columns in a header"


def _reading(source: Source, format: str, names: Sequence[object], edges: list[Edge], remarks: list[str]) -> Reading:
    if "directed" not in source.params:
        if hint := SAYS_DIRECTED.search(source.text):
            cure = "pass --param directed=true or --param directed=false"
            raise source.error(source.line_at(hint), f"{hint[0].strip()!r} suggests that the edges are arcs; {cure}")
        remarks.append("for arcs, pass --param directed=true")
    # A mistyped name is a vertex with one edge.
    degrees = Counter(chain.from_iterable(edges))
    if lonely := list(islice((repr(str(name)[:40]) for v, name in enumerate(names) if degrees[v] < 2), 4)):
        remarks.insert(0, f"fewer than two edges at {', '.join(lonely[:3])}{' and more' * (len(lonely) > 3)}")
    return Reading({"n": len(names), "edges": edges}, names=names, format=format, remarks=remarks)
