"""The formats of graph files."""

from functools import partial

from .adjacency import has_colons, read_adjacency
from .detection import Format
from .dimacs import is_dimacs, read_dimacs
from .edge_list import find_edge_header, read_counted_edges, read_edges, read_headed_edges
from .layouts import Layout
from .library_graphs import LIBRARY_FORMATS
from .matrix import is_matrix, read_matrix, write_matrix
from .source import Source
from .tables import table_head
from .tsplib import Unavoidable, is_tsplib, read_tsplib

_layout = partial(Layout, singles=("n", "directed"), lists=("edges",))


def graph_formats(unavoidable: Unavoidable | None = None) -> list[Format]:
    """Returns the formats for a problem with the fields `n` and `edges`. For `unavoidable`, see `read_tsplib`."""
    return [
        *LIBRARY_FORMATS,
        Format("tsplib", partial(read_tsplib, unavoidable=unavoidable), is_tsplib, "skip"),
        Format("dimacs", read_dimacs, is_dimacs, "skip"),
        Format("edges", read_edges, _has_edge_header, "read", _layout("(u v)*").write),
        Format("matrix", read_matrix, is_matrix, write=write_matrix),
        Format("n matrix", read_matrix, None, "skip", partial(write_matrix, has_count=True)),
        Format("adjacency", read_adjacency, has_colons),
        _layout("n m directed (u v)*").format("text", _is_text, "skip"),
        Format("counted-edges", read_counted_edges, write=_layout("n m (u+1 v+1)*").write),
        Format("headed-edges", read_headed_edges, otherwise="skip"),
        *(_layout(each).format(otherwise="offer") for each in ("(_ u v)*", "(_ u+1 v+1)*")),
    ]


def _has_edge_header(source: Source) -> bool:
    """Returns whether a row names the columns of edges, with words that are not vertices in the rows below."""
    top = find_edge_header(source)
    below = {word for row in table_head(source)[top.length :] for word in row.words} if top else set()
    return bool(top and (top.headings[0] == "" or below.isdisjoint(top.headings)) and not is_matrix(source))


def _is_text(source: Source) -> bool:
    first, *rest = (row.words for row in source.head)
    is_header = len(first) == 3 and all(map(str.isdecimal, first)) and first[0] != "0" and first[2] in ("0", "1")
    return is_header and all(len(words) == 2 for words in rest)
