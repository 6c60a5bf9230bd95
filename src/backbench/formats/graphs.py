"""All the formats of graph files, for Hamiltonian cycles and for colouring.

Libraries parse the standard formats, such as GraphML and DOT, and the code here refuses what they would silently leave
out. `graph_formats` lists them with ours, and `COLORING_FORMATS` adapts that list to colouring.
"""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import accumulate, islice
from math import prod
from typing import Any

from backbench.core.errors import InputError, describe
from backbench.core.input_limits import MAX_EDGES, MAX_INSTANCES, MAX_ISOLATED, MAX_VERTICES, within

from .detection import Format
from .dimacs import check_plain_coloring, is_dimacs, read_dimacs
from .graph_tables import (
    DIRECTION_OPTIONS,
    find_edge_header,
    has_colons,
    is_matrix,
    matrix_fields,
    read_adjacency,
    read_counted_edges,
    read_edges,
    read_headed_edges,
    read_matrix,
    vertex_range,
    write_matrix,
)
from .layouts import Layout
from .source import HEAD_ROWS, Reading, Source
from .tables import table_head
from .tsplib import Unavoidable, is_tsplib, read_tsplib

GRAPH6 = re.compile(r"\s*(?:>>(?:graph|sparse)6<<)?(:?)([?-~]+)\s*")
SIX_BITS = bytes((byte - 63) % 256 for byte in range(256))
PAJEK = re.compile(
    r"(?i)(?:\*network.*\n)?\*vertices\s+(\d+).*\n((?:\d.*\n)*+)(\*(?:arcs|edges|matrix)\b.*\n(?:\S++[ \t].*\n)*+)?"
)
COMMENTS = r"(?:\s|(?:#|//|%(?!%?MatrixMarket)).*|/\*(?s:.*?)\*/)*+"


def _is_graph6(source: Source, mark: str) -> bool:
    """Returns whether the first lines look like graphs, and the very first has this mark."""
    matches = [GRAPH6.fullmatch(line) for _, line in islice(source.lines(), HEAD_ROWS)]
    return all(matches) and bool(matches[0] and matches[0][1] == mark)


def _read_graph6(source: Source) -> Iterator[Reading]:
    """Reads one graph from each line, in Brendan McKay's graph6 or sparse6."""
    networkx = import_module("networkx")
    within(source.length, MAX_INSTANCES, "instances")
    isolated = 0
    for line, text in source.lines():
        try:
            mark, data = GRAPH6.findall(text)[0] if GRAPH6.fullmatch(text) else ("", "")
            bits = data.encode().translate(SIX_BITS)
            n = networkx.readwrite.graph6.data_to_n(bits[:8])[0]
            # In sparse6 an edge takes a vertex's number and a bit. In graph6 it is a bit that is set.
            edges = 6 * len(bits) // (n.bit_length() + 1) if mark else int.from_bytes(bits[8:]).bit_count()
            within(edges, MAX_EDGES, f"edges in line {line}")
            within(n, MAX_VERTICES, f"vertices in line {line}")
            isolated = within(isolated + max(0, n - 2 * edges if mark else 0), MAX_ISOLATED, "vertices without an edge")
            graph = (networkx.from_sparse6_bytes if mark else networkx.from_graph6_bytes)((mark + data).encode())
        except (networkx.NetworkXError, IndexError):
            graph = None
        if graph is None or (not mark and bits[-1] % (1 << -(n * (n - 1) // 2) % 6)):  # the padding must be zeros
            raise source.error(line, "not a graph in graph6 or sparse6; an edge list has two vertices, as in 'a,b'")
        yield Reading({"n": n, "edges": list(graph.edges()), "directed": False}, str(line))


def _xml(source: Source) -> Reading:
    if "<!ENTITY" in source.text:
        raise source.error(None, "XML entities are not read, as they can refer to other files and grow without limit")
    if len(re.findall(r"<graph[\s>]", source.text)) > 1:
        raise source.error(None, "this holds several graphs, or nested ones; save one flat graph in a file")
    networkx, text = import_module("networkx"), source.text.lstrip()
    reading = _reading(networkx.read_gexf(io.StringIO(text)) if "<gexf" in text else networkx.parse_graphml(text))
    if reading.fields["n"] > len(re.findall(r"<(?:\w+:)?node\s", text)):
        raise source.error(None, "an edge names a node that the file does not declare")
    return reading


def _gml(source: Source) -> Reading:
    # networkx wants ASCII, and refuses a repeated edge unless the file allows it.
    text = source.text.encode("ascii", "xmlcharrefreplace").decode()
    text = re.sub(r"(?m)^[ \t]*graph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    return _reading(import_module("networkx").parse_gml(text, label=None))


def _pajek(source: Source) -> Reading:
    # networkx takes all that follows the first heading of edges for more of them, so empty sections must go.
    text = re.sub(r"(?im)^\*(arcs|edges).*\n(?=\*|\Z)", "", "".join(f"{line.strip()}\n" for _, line in source.lines()))
    if not (parts := PAJEK.fullmatch(text)):
        raise source.error(None, "expected *Vertices, and then one section of *Edges, *Arcs or *Matrix")
    within(int(parts[1][:20]) - 2 * source.length, MAX_ISOLATED, "vertices without an edge")
    if (parts[3] or "").lower().startswith("*matrix"):
        source.expect_count(0, int(parts[1]), parts[3].count("\n") - 1, "rows of the matrix")
    # It also merges vertices with the same label, and needs a line for each, so it is given their numbers.
    numbers = [str(number) for number in vertex_range(source, None, int(parts[1][:20]), 1)]
    lines = [f"*vertices {len(numbers)}", *(f"{v} {v}" for v in numbers), *(parts[3] or "*edges").splitlines()]
    reading = _reading(import_module("networkx").parse_pajek(lines))
    source.expect_count(0, len(numbers), reading.fields["n"], "vertices")
    labels = {v: quoted or bare for v, quoted, bare in re.findall(r'(?m)^(\d+)[ \t]+(?:"(.*?)"|(\S+))', parts[2])}
    return Reading(reading.fields, names=[labels.get(v, v) for v in numbers])


def _dot(source: Source) -> Reading:
    # Graphviz stops at the end of the first graph, and ignores the rest.
    bare = re.sub(r'"(?:[^"\\]++|\\(?s:.))*+"|//.*|(?m:^#.*)|/\*(?s:.*?)(?:\*/|\Z)', "", source.text).rstrip("; \t\n")
    depths = list(accumulate(1 if brace == "{" else -1 for brace in re.findall("[{}]", bare)))
    if 0 in depths[:-1] or not bare.endswith("}"):
        raise source.error(None, "expected one graph, which the last brace of the file closes")
    # An edge between two groups stands for one between each two of their members.
    groups = re.findall(r"\{([^{}]*+)\}\s*-[->]\s*(?=\{([^{}]*+)\})", re.sub(r'"[^"]*+"', "name", source.text))
    within(sum(prod(len(re.findall(r"\w+", group)) for group in pair) for pair in groups), MAX_EDGES, "edges")
    graph = import_module("pygraphviz").AGraph(string=source.text)
    reading = _reading(import_module("networkx").nx_agraph.from_agraph(graph))
    if mark := re.search(r"\bdir\s*=", source.text):
        if "directed" not in source.params:
            raise source.error(source.line_at(mark), "'dir' changes the direction of edges", *DIRECTION_OPTIONS)
        del reading.fields["directed"]
    return reading


def _matrix_market(source: Source) -> Reading:
    # SciPy wants two percent signs, and may crash on a last line without its end.
    scipy, data = import_module("scipy"), f"%%{source.text.lstrip().lstrip('%')}\n".encode()
    rows, columns, count, *_ = scipy.io.mminfo(io.BytesIO(data))
    if rows != columns:
        raise source.error(None, f"an adjacency matrix is square, but this is {rows:,} x {columns:,}")
    vertices = vertex_range(source, None, rows, 1)
    within(count, MAX_EDGES, "entries that may be edges")
    matrix = scipy.sparse.coo_array(scipy.io.mmread(io.BytesIO(data), spmatrix=False))
    entries = {(u, v): abs(x) for u, v, x in zip(matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist()) if x}
    return Reading(matrix_fields(source, rows, entries), names=vertices)


def _reading(graph: Any) -> Reading:
    index = {node: number for number, node in enumerate(graph)}
    edges = [(index[u], index[v]) for u, v in graph.edges()]
    names = [node if label in (None, "", "\\N") else label for node, label in graph.nodes(data="label")]
    return Reading({"n": len(index), "edges": edges, "directed": graph.is_directed()}, names=names)


def _format(name: str, start: str, parse: Callable[[Source], Reading], *edge_marks: str) -> Format:
    """Returns a format that is known by how its files start, with the library's errors as ours."""

    def read(source: Source) -> list[Reading]:
        within(sum(map(source.text.count, edge_marks)), MAX_EDGES, "edges")
        try:
            return [parse(source)]
        except InputError:
            raise
        except Exception as error:
            raise source.error(None, f"cannot be read as {name}: {describe(error)}") from None

    return Format(name, read, lambda source: re.match(COMMENTS + start, source.text[:100_000], re.I), "skip")


LIBRARY_FORMATS = [
    _format("graphml", r"(?=<[?!g])(?s:.*?)<graphml\b", _xml, "<edge "),
    _format("gexf", r"(?=<[?!g])(?s:.*?)<gexf\b", _xml, "<edge "),
    _format("gml", r"(?:(?:Creator|Version).*\s+)*+graph\s*\[", _gml, "target "),
    _format("pajek", r"\*(Vertices|Network)", _pajek, "\n"),
    _format("dot", r"(strict\s+)?(di)?graph\b[^\n{\[;]*+\s*\{", _dot, "--", "->"),
    _format("matrix-market", r"%%?MatrixMarket", _matrix_market),
    Format("graph6", _read_graph6, lambda source: _is_graph6(source, ""), "skip"),
    Format("sparse6", _read_graph6, lambda source: _is_graph6(source, ":"), "skip"),
]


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
        *(_layout(notation).format(otherwise="offer") for notation in ("(_ u v)*", "(_ u+1 v+1)*")),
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


COLORING_TEXT = Layout("n m colors (u v)*", singles=("n", "colors"), lists=("edges",))


def _read_coloring_text(source: Source) -> Iterator[Reading]:
    """Reads the text form, in which 0 colours stands for no limit."""
    for reading in COLORING_TEXT.read(source):
        yield reading if reading.fields["colors"] else _without("colors", reading)


def _is_coloring_text(source: Source) -> bool:
    first, *rest = (row.words for row in source.head)
    is_header = len(first) == 3 and all(map(str.isdecimal, first)) and first[0] != "0"
    is_adjacency = first[0] == "1" and bool(rest) and rest[0][0] == "2"  # a graph of one vertex has no vertex 2
    return is_header and not is_adjacency and all(len(words) == 2 for words in rest)


def _for_coloring(format: Format) -> Format:
    """Returns the format without direction, which makes no difference to a colouring, and without loops.

    A loop would leave no colouring, so the published values of graphs such as homer.col ignore it.
    """

    def read(source: Source) -> Iterator[Reading]:
        for reading in format.read(replace(source, params={**source.params, "directed": False})):
            if format.name == "dimacs":
                check_plain_coloring(source)
            yield _without_loops(_without("directed", reading))

    def write(fields: Mapping[str, Any]) -> str:
        if any(u == v for u, v in fields["edges"]):
            raise ValueError("this graph's loop would be left out when the file is read; write json or text")
        return format.write(fields) if format.write else ""

    return replace(format, read=read, write=format.write and write)


def _without_loops(reading: Reading) -> Reading:
    edges = reading.fields["edges"]
    if not (looped := sorted({u for u, v in edges if u == v})):
        return reading
    first = str(reading.names[looped[0]] if reading.names else looped[0])[:40]
    loops = f"the loops at {len(looped):,} vertices, such as {first}" if looped[1:] else f"the loop at vertex {first}"
    fields = {**reading.fields, "edges": [edge for edge in edges if edge[0] != edge[1]]}
    return replace(reading, fields=fields, remarks=[*reading.remarks, f"left out {loops}"])


def _without(field: str, reading: Reading) -> Reading:
    return replace(reading, fields={name: value for name, value in reading.fields.items() if name != field})


COLORING_FORMATS = [
    Format("text", _read_coloring_text, _is_coloring_text, "skip") if format.name == "text" else _for_coloring(format)
    for format in graph_formats()
]
