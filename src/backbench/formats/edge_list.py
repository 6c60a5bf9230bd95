"""Edge lists: two vertices on each line, numbered or named, perhaps under a title, a header or the counts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from backbench.limits import MAX_EDGES, within
from backbench.numerals import is_number
from backbench.source import Reading, Row, Source

from .grid import grid, grid_head
from .vertex_names import Vertices
from .vertices import Edge, read_edge, read_vertices

NOUN = r"(node|vertex|city|town|id|name|label)"
TAIL = re.compile(rf"(source|src|from|start|tail|origin)({NOUN})*|[ui]|({NOUN}|v)[1a]")
HEAD = re.compile(rf"(target|dst|to|end|head|dest|destination)({NOUN})*|[vj]|({NOUN}|v)[2b]")
SAYS_DIRECTED = re.compile(r"(?<![A-Za-z])(?:[Dd]irected|DIRECTED|[Dd]igraph|% asym)\b")
IF_AN_EDGE = "if it is an edge, pass --format edges"


class Layout(NamedTuple):
    above: list[Row]
    """Titles and the header."""
    columns: tuple[int, int] = (0, 1)
    width: int | None = None
    """That of the header, if it names the two columns."""


def has_header(source: Source) -> bool:
    return _headed(grid_head(source)) is not None


def read_edges(source: Source) -> Iterator[Reading]:
    head = grid_head(source)
    layout = _headed(head) or _unheaded(head)
    may_be_counted = not layout.width and not source.format and _are_numbered(head[len(layout.above) :])
    if may_be_counted and _starts_with_counts(source, len(layout.above)):
        yield from read_counted(source)
        return
    vertices, edges = _edges(source, layout)
    # Among vertices named by letters, "u v" is an edge like any other.
    if layout.width and any(layout.above[-1].words[column] in vertices for column in layout.columns):
        layout = Layout(layout.above[:-1])
        vertices, edges = _edges(source, layout)
    body = head[len(layout.above) :]
    if not source.format:
        _check_rows_above(source, layout, vertices)
        _check_ends(source, layout, body, vertices, edges)
        _check_third_column(source, layout, body, vertices)
    names, edges = vertices.numbered(edges)
    remarks = [f"skipped what is above line {body[0].line}"] * (len(layout.above) > bool(layout.width))
    remarks += ["ignored the other columns"] * (len(head[-1].words) > 2)
    yield _reading(source, names, edges, remarks)


def _headed(head: list[Row]) -> Layout | None:
    """Under a header such as `source, target`."""
    for index, (_, words) in enumerate(head):
        plain = [re.sub(r"[\W_]", "", word[:40].lower()) for word in words[:100]]
        tails, heads = ([i for i, word in enumerate(plain) if end.fullmatch(word)] for end in (TAIL, HEAD))
        if len(tails) == len(heads) == 1:
            ends = {words[tails[0]], words[heads[0]]}
            if not any(ends.intersection(row.words) for row in head if row.words is not words):
                return Layout(head[: index + 1], (tails[0], heads[0]), len(words))
    return None


def _unheaded(head: list[Row]) -> Layout:
    """Words above columns of numbers are a title or a header, whatever they say. So is a line of another width."""
    last = head[-1].words
    is_numbered = all(map(is_number, last[:2]))

    def is_above(words: list[str]) -> bool:
        if not any(map(is_number, words)):
            return len(words) != len(last) or (is_numbered and not any(set(words) & set(r.words) for r in later))
        return len(words) != len(last) and not is_number(words[0])

    for index, row in enumerate(head[:-1]):
        later = head[index + 1 :]
        if not is_above(row.words):
            return Layout(head[:index])
    return Layout(head[:-1])


def _are_numbered(rows: list[Row]) -> bool:
    ends = (word for row in rows for word in row.words[:2])
    return len(rows[0].words) <= 3 and all(word.isascii() and word.isdigit() and len(word) < 20 for word in ends)


def _starts_with_counts(source: Source, skipped: int) -> bool:
    """Whether the first row is `n m`, as contests have it, rather than an edge like the others."""
    found = within(source.length - skipped - 1, MAX_EDGES, "edges")
    header = next(rows := islice(grid(source), skipped, None))
    if len(header.words) == 1:
        cause = f"expected an edge, or the numbers of vertices and edges, but found {header}"
        raise source.error(header.line, f"{cause}; give the number of vertices as --param n=N, and remove this line")
    n, m = map(int, header.words[:2])
    largest = -1
    for _, words in rows:
        largest = max(largest, *(int(word[:20]) if word.isdecimal() else n + 1 for word in words[:2]))
        if largest > n:
            return n == m == found  # one vertex is then out of range, which `read_counted` will say
    if found and (n == m or max(n, m) > largest):  # as an edge it is a loop, or the only one of the highest vertex
        source.expect_count(header.line, m, found, "edges", IF_AN_EDGE)
        return True
    if m == found > 0:
        cure = "pass --format edges or --format counted-edges"
        raise source.error(header.line, f"'{n} {m}' may be an edge, or the numbers of vertices and edges; {cure}")
    return False


def read_counted(source: Source) -> Iterator[Reading]:
    skipped = len(_unheaded(grid_head(source)).above)
    header = next(islice(grid(source), skipped, None))
    if len(header.words) > 2:
        cause = f"{header} may be an edge with its weight, or counts above edges with weights"
        raise source.error(header.line, f"{cause}; leave only the two counts, or, {IF_AN_EDGE}")
    stated = within(source.wholes(header, "vertices", "edges")[1], MAX_EDGES, "edges")
    source.expect_count(header.line, stated, source.length - skipped - 1, "edges")
    has_zero = any("0" in row.words[:2] for row in islice(grid(source), skipped + 1, None))
    vertices = read_vertices(source, header.line, header.words[0], 0 if has_zero else 1)
    edges = []
    for line, words in islice(grid(source), skipped + 1, None):
        edges.append(read_edge(source, Row(line, words[:2] if len(words) == 3 else words), vertices))
    remarks = [f"line {header.line} holds the counts", f"numbered from {vertices.start}"]
    yield _reading(source, vertices, edges, remarks, "counted-edges")


def read_text(source: Source) -> Iterator[Reading]:
    """Our text form: `n m directed`, then the edges, numbered from 0."""
    rows = source.rows()
    _, stated, directed = source.wholes(header := next(rows), "n", "m", "directed")
    vertices = read_vertices(source, header.line, header.words[0], 0)
    within(max(stated, source.length - 1), MAX_EDGES, "edges")
    source.expect_count(header.line, stated, source.length - 1, "edges", "" if source.format else IF_AN_EDGE)
    yield Reading(
        {"n": len(vertices), "edges": [read_edge(source, row, vertices) for row in rows], "directed": directed}
    )


def _edges(source: Source, layout: Layout) -> tuple[Vertices, list[Edge]]:
    within(source.length - len(layout.above), MAX_EDGES, "edges")
    rows = islice(grid(source), len(layout.above), None)
    if not (first := next(rows, None)):
        raise source.error(layout.above[-1].line, "expected edges under the header")
    source.check_comments(layout.above[-1].line if layout.width else first.line)
    (tail, head), vertices, edges = layout.columns, Vertices(source), []
    least, most = max(layout.columns) + 1, layout.width or 2
    if not layout.width and (source.format or (first.words[2:3] and first.words[2].startswith("{"))):
        most = 1000  # whatever follows, such as networkx's dictionary of attributes
    elif not layout.width and len(first.words) == 3 and is_number(first.words[2]):
        least = most = 3
    for row in chain([first], rows):
        line, words = row
        if not least <= len(words) <= most:
            raise source.error(line, _not_an_edge(source, row, layout, row is first))
        edges.append((vertices.index(line, words[tail]), vertices.index(line, words[head])))
    return vertices, edges


def _not_an_edge(source: Source, row: Row, layout: Layout, is_first: bool) -> str:
    cause = f"expected an edge, as two vertices, but found {row}"
    if len(row.words) < 3 or layout.width:
        return cause
    if is_first and all(map(is_number, row.words[1:])):
        cause += f", and for a matrix there are too {'many' if source.length > len(row.words) else 'few'} rows"
    return f"{cause}; quote a name with spaces, or pass --format edges to read the first two columns"


def _check_rows_above(source: Source, layout: Layout, vertices: Vertices) -> None:
    for row in layout.above[: -1 if layout.width else None]:
        if all(map(is_number, row.words)) or (not layout.width and any(word in vertices for word in row.words[:1])):
            raise source.error(row.line, f"{row} may be a title or part of the graph; mend it, or start it with #")


def _check_ends(source: Source, layout: Layout, body: list[Row], vertices: Vertices, edges: list[Edge]) -> None:
    """A header or footer that is read as an edge would silently make the answer no."""
    (u, v), rest = edges[0], edges[1:]
    if not layout.width and rest and not vertices.are_numbers and not any(u in e or v in e for e in rest):
        cure = f"make a header 'from,to', or, {IF_AN_EDGE}"
        raise source.error(body[0].line, f"{body[0]} may be a header, or an edge apart from all the others; {cure}")
    vertices.refuse_strays(edges)


def _check_third_column(source: Source, layout: Layout, body: list[Row], vertices: Vertices) -> None:
    """It is ignored as a weight, which would misread an adjacency list, or a matrix with a row for each entry."""
    if len(body) < 2 or max(layout.columns) > 1 or any(len(row.words) != 3 for row in body):
        return
    firsts, seconds, thirds = zip(*(row.words for row in body))
    is_neighbour = all(c in vertices and c not in (a, b) for a, b, c in zip(firsts, seconds, thirds))
    is_list = is_neighbour and len(set(firsts)) == len(firsts) and not layout.width
    marks = {word.lower() for word in thirds}
    if is_list or (marks & {"0", "false", "no"} and marks <= {"0", "false", "no", "1", "true", "yes"}):
        cause = "the third column may be a weight, another vertex, or whether the edge is there"
        raise source.error(body[0].line, f"{cause}; list just the edges, or pass --format edges to ignore it")


def _reading(
    source: Source, names: Sequence[object], edges: list[Edge], remarks: list[str], format: str = "edges"
) -> Reading:
    if "directed" not in source.params:
        if hint := SAYS_DIRECTED.search(source.text):
            cure = "pass --param directed=true or --param directed=false"
            raise source.error(source.line_at(hint), f"{hint[0]!r} suggests that the edges are arcs; {cure}")
        remarks.append("for arcs, pass --param directed=true")
    # A mistyped name is a vertex with one edge.
    degrees = Counter(chain.from_iterable(edges))
    if lonely := [
        repr(str(names[vertex])[:40]) for vertex in islice((v for v in range(len(names)) if degrees[v] < 2), 4)
    ]:
        remarks.insert(0, f"fewer than two edges at {', '.join(lonely[:3])}{' and more' * (len(lonely) > 3)}")
    return Reading({"n": len(names), "edges": edges}, names=names, format=format, remarks=remarks)
