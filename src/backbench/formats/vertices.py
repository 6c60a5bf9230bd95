"""Edges, and numbered vertices in graph files."""

from backbench.core.input_limits import MAX_VERTICES, within
from backbench.formats.source import Row, Source

Edge = tuple[int, int]


def undirected(edge: Edge) -> Edge:
    """One form for both directions: the lower vertex first."""
    return min(edge), max(edge)


def read_edge(source: Source, row: Row, vertices: range) -> Edge:
    """Two of `vertices`, numbered from 0."""
    line, words = row
    if len(words) != 2:
        raise source.error(line, f"expected an edge, as two vertices, but found {row}")
    u, v = source.whole(line, words[0], "a vertex"), source.whole(line, words[1], "a vertex")
    if u not in vertices or v not in vertices:
        stray = v if u in vertices else u
        raise source.error(line, f"vertex {stray} is outside {vertices.start} to {vertices.stop - 1}")
    return u - vertices.start, v - vertices.start


def read_vertices(source: Source, line: int, count: str, first: int) -> range:
    n = within(source.whole(line, count, "the number of vertices"), MAX_VERTICES, f"vertices in line {line}")
    if not n:
        raise source.error(line, "a graph needs at least one vertex")
    return range(first, first + n)
