"""TSPLIB's Hamiltonian cycle files."""

import re
from collections import Counter
from collections.abc import Iterator

from backbench.core.input_limits import MAX_EDGES, within
from backbench.formats.source import Reading, Row, Source

from .vertices import Edge, read_edge, read_vertices, undirected

# Anything else in the format describes distances, demands or tours, and so asks another question.
SETTINGS = {
    "NAME": None,
    "COMMENT": None,
    "DIMENSION": None,
    "DISPLAY_DATA_TYPE": None,
    "TYPE": ("HCP",),
    "EDGE_DATA_FORMAT": ("EDGE_LIST", "ADJ_LIST"),
}
SECTIONS = {
    "EDGE_DATA_SECTION": "edges",
    "FIXED_EDGES": "fixed",
    "FIXED_EDGES_SECTION": "fixed",
    "DISPLAY_DATA_SECTION": "display",
}
KEYWORD = re.compile(r"\s*([A-Za-z_]+)\s*:?(.*)")


def is_tsplib(source: Source) -> bool:
    starts = {row.words[0].upper().partition(":")[0] for row in source.head}
    return "EDGE_DATA_SECTION" in starts or starts >= {"TYPE", "DIMENSION"}


def read_tsplib(source: Source) -> Iterator[Reading]:
    within(source.length - len(re.findall(r"\n *(?:[A-Za-z]|-1)", f"\n{source.text}")), MAX_EDGES, "edges")
    settings: dict[str, str] = {}
    vertices, section, is_whole = range(0), "", False
    edges: list[Edge] = []
    fixed: dict[Edge, int] = {}
    for line, text in source.lines():
        row = Row(line, text.split())
        if keyword := KEYWORD.match(text):
            key, value = keyword[1].upper(), keyword[2].strip().upper()
            is_whole |= section == "edges" and key == "EOF"
            section = _begin(source, line, key, value, settings)
            if key == "DIMENSION":
                vertices = read_vertices(source, line, value, 1)
        elif row.words == ["-1"]:
            is_whole, section = is_whole or section == "edges", ""
        elif section == "edges" and settings.get("EDGE_DATA_FORMAT") == "ADJ_LIST":
            tail, *heads = row.words
            if heads[-1:] != ["-1"]:
                raise source.error(line, "expected a vertex, its neighbours and -1, all on one line")
            within(len(edges) + len(heads) - 1, MAX_EDGES, "edges")
            edges += [read_edge(source, Row(line, [tail, head]), vertices) for head in heads[:-1]]
        elif section == "edges":
            edges.append(read_edge(source, row, vertices))
        elif section == "fixed":
            fixed[read_edge(source, row, vertices)] = line
        elif section != "display":
            raise source.error(line, f"found {row} outside a section")
    if not is_whole:
        raise source.error(None, "expected an EDGE_DATA_SECTION that ends in -1; is the file cut short?")
    _check_implied(source, edges, fixed)
    remarks = [f"every cycle uses its {len(fixed):,} fixed edges anyway"] if fixed else []
    fields = {"n": len(vertices), "edges": edges, "directed": False}
    yield Reading(fields, names=vertices, format="tsplib", remarks=remarks)


def _begin(source: Source, line: int, key: str, value: str, settings: dict[str, str]) -> str:
    """Notes a keyword, and returns the section that it starts, if any."""
    if key not in (*SETTINGS, *SECTIONS, "EOF"):
        raise source.error(
            line, f"{key[:40]} is not supported, as it may change the question; remove it if it does not"
        )
    if key in settings and key not in ("COMMENT", "EOF"):
        raise source.error(line, f"a second {key}; a file holds one graph")
    if (allowed := SETTINGS.get(key)) and value not in allowed:
        raise source.error(line, f"expected {key} : {' or '.join(allowed)}, but found {value[:40]!r}")
    if key in SECTIONS and value:
        raise source.error(line, f"expected the data of {key} on the lines below it")
    if key in SECTIONS and "DIMENSION" not in settings:
        raise source.error(line, "expected a DIMENSION line before the edges")
    settings[key] = value
    return SECTIONS.get(key, "")


def _check_implied(source: Source, edges: list[Edge], fixed: dict[Edge, int]) -> None:
    """Every cycle uses both edges of a vertex of degree two, so fixing such an edge changes nothing."""
    distinct = {undirected(edge) for edge in edges if edge[0] != edge[1]} if fixed else set()
    degree = Counter(vertex for edge in distinct for vertex in edge)
    for (u, v), line in fixed.items():
        if undirected((u, v)) not in distinct or min(degree[u], degree[v]) > 2:
            cause = "FIXED_EDGES asks for a cycle through this edge, which the solvers cannot be asked"
            raise source.error(line, f"{cause}; remove the section, or put a new vertex in the middle of the edge")
