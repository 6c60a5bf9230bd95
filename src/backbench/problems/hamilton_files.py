"""Graph files: TSPLIB HCP, DIMACS and graph6. Anything else is read as a table."""

import re
from collections import Counter
from collections.abc import Iterator

from backbench.source import Reading, Source

from .graph_tables import read_table
from .vertices import from_one, read_edge, vertex_count

GRAPH6 = re.compile(r"(>>graph6<<)?[?-~]+")
TSPLIB_KEY = re.compile(r"\s*(NAME|TYPE|COMMENT|DIMENSION)\s*:", re.IGNORECASE)


def read(source: Source) -> Iterator[Reading]:
    # In DIMACS, the first line that is no comment starts with p and ends in a count.
    words = next((row.words for row in source.rows if row.words[0].lower() != "c"), [""])
    if TSPLIB_KEY.match(source.lines[0][1]):
        yield _tsplib(source)
    elif words[0].lower() == "p" and len(words) > 2 and words[-1].isdigit():
        yield read_dimacs(source)
    elif GRAPH6.fullmatch(source.lines[0][1].strip()) and len(source.rows[-1].words) == 1:
        yield from _graph6(source)
    else:
        yield read_table(source)


def _tsplib(source: Source) -> Reading:
    n, adjacency, section = 0, False, None
    edges: list[tuple[int, int]] = []
    fixed: dict[tuple[int, int], int] = {}
    for line, text in source.lines:
        key, *rest = text.upper().replace(":", " ").split() or [""]
        if key == "TYPE" and rest != ["HCP"]:
            raise source.error(line, f"expected TYPE : HCP but found {text.strip()[:60]!r}")
        if key == "DIMENSION":
            n = vertex_count(source, line, " ".join(rest))
        elif key == "EDGE_DATA_FORMAT":
            adjacency = rest == ["ADJ_LIST"]
        elif key in ("EDGE_DATA_SECTION", "FIXED_EDGES", "FIXED_EDGES_SECTION"):
            if not n:
                raise source.error(line, "expected a DIMENSION line before the edges")
            section = key
        elif key in ("-1", "EOF"):
            section = section and "ended"
        elif section == "EDGE_DATA_SECTION":
            pairs = [[key, word] for word in rest if word != "-1"] if adjacency else [[key, *rest]]
            edges += [read_edge(source, line, words, n, 1) for words in pairs]
        elif section in ("FIXED_EDGES", "FIXED_EDGES_SECTION"):
            fixed[read_edge(source, line, [key, *rest], n, 1)] = line
        elif section or key.isdigit():
            raise source.error(line, f"found {text.strip()[:60]!r} outside a section")
    if section != "ended":
        raise source.error(source.lines[-1][0], "expected an EDGE_DATA_SECTION that ends in -1; is it cut short?")
    # Every cycle uses both edges of a vertex of degree two, so fixing such an edge changes nothing.
    distinct = {frozenset(edge) for edge in edges if edge[0] != edge[1]} if fixed else set()
    degree = Counter(vertex for edge in distinct for vertex in edge)
    for (u, v), line in fixed.items():
        if frozenset((u, v)) not in distinct or min(degree[u], degree[v]) > 2:
            raise source.error(line, "a fixed edge is supported only where every cycle must use it anyway")
    return Reading({"n": n, "edges": edges, "directed": False}, names=from_one(n))


def read_dimacs(source: Source) -> Reading:
    """`p edge VERTICES EDGES`, with or without the word, then `e U V` for an edge or `a U V` for an arc."""
    rows = [row for row in source.rows if row.words[0].lower() != "c"]
    if not rows or rows[0].words[0].lower() != "p" or len(rows[0].words) not in (3, 4):
        raise source.error((rows or source.rows)[0].line, "expected 'p edge VERTICES EDGES'")
    header, *rest = rows
    n = vertex_count(source, header.line, header.words[-2])
    kind = "a" if rest and rest[0].words[0].lower() == "a" else "e"
    for line, words in rest:
        if words[0].lower() != kind or len(words) not in (3, 4):
            raise source.error(line, f"expected '{kind} U V' but found {' '.join(words)[:60]!r}")
    edges = [read_edge(source, line, words[1:3], n, 1) for line, words in rest]
    stated = source.whole(header.line, header.words[-1], "the number of edges")
    # Files that list each edge in both directions differ on whether they count it twice.
    if stated != len({frozenset(edge) for edge in edges}):
        source.expect_count(header.line, stated, len(edges), "edges")
    return Reading({"n": n, "edges": edges} | ({"directed": True} if kind == "a" else {}), names=from_one(n))


def _graph6(source: Source) -> Iterator[Reading]:
    import networkx

    for line, text in source.lines:
        try:
            if not GRAPH6.fullmatch(text.strip()):
                raise ValueError("it has a character outside ? to ~")
            graph = networkx.from_graph6_bytes(text.strip().encode())
        except (networkx.NetworkXError, ValueError, IndexError) as error:
            raise source.error(line, f"not a graph in graph6: {error}") from None
        yield Reading({"n": len(graph), "edges": list(graph.edges), "directed": False}, str(line))
