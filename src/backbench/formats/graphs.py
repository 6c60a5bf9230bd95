"""Which format a graph file has."""

import re
from collections.abc import Iterator

from backbench.formats.source import Reading, Source

from .dimacs import is_dimacs, read_dimacs
from .edge_list import read_counted, read_edges, read_text
from .graph6 import is_graph6, read_graph6
from .grid import grid_head
from .matrix import read_matrix
from .matrix_layout import is_matrix
from .tsplib import is_tsplib, read_tsplib

FORMATS = {
    "edges": read_edges,
    "counted-edges": read_counted,
    "matrix": read_matrix,
    "dimacs": read_dimacs,
    "tsplib": read_tsplib,
    "graph6": read_graph6,
    "text": read_text,
}
# Parts of these would pass for an edge list.
OTHER_FORMATS = {
    "Matrix Market": r"%%MatrixMarket",
    "XML, such as GraphML": r"<(\?xml|graphml|gexf)",
    "DOT": r"(strict\s+)?(di)?graph\b[^\n{]*\s*\{",
    "GML": r"(Creator.*\s+)?(Version.*\s+)?graph\s*\[",
    "Pajek": r"\*(Vertices|Network)",
    "sparse6 or digraph6": r">>(sparse|digraph)6<<|[:&][?-~]+$",
}


def read(source: Source) -> Iterator[Reading]:
    for name, start in OTHER_FORMATS.items():
        if re.match(rf"\s*({start})", source.text[:10_000], re.IGNORECASE | re.MULTILINE):
            raise source.error(None, f"this is {name}, which is not read; convert it to an edge list or to DIMACS")
    if is_graph6(source):
        return read_graph6(source)
    if is_tsplib(source):
        return read_tsplib(source)
    if is_dimacs(source):
        return read_dimacs(source)
    if _is_text(source):
        return read_text(source)
    return read_matrix(source) if is_matrix(source) else read_edges(source)


def _is_text(source: Source) -> bool:
    first, *rest = (row.words for row in grid_head(source)[:2])
    is_header = len(first) == 3 and all(map(str.isdigit, first)) and first[0] != "0"
    return is_header and all(len(words) == 2 for words in rest)
