"""Brendan McKay's graph6: one graph on each line."""

import re
from collections.abc import Iterator

from backbench.core.input_limits import MAX_EDGES, MAX_INSTANCES, within
from backbench.formats.source import Reading, Source

GRAPH6 = re.compile(r"(?:>>graph6<<)?([?-~]+)")
SIX_BITS = bytes((byte - 63) % 256 for byte in range(256))


def is_graph6(source: Source) -> bool:
    """The second line tells a graph from a one-word title."""
    return all(GRAPH6.fullmatch(line.strip()) for _, (_, line) in zip(range(2), source.lines()))


def read_graph6(source: Source) -> Iterator[Reading]:
    import networkx

    within(source.length, MAX_INSTANCES, "instances")
    for line, text in source.lines():
        if not (match := GRAPH6.fullmatch(text.strip())):
            raise source.error(line, "not a graph in graph6: it has a character outside ? to ~")
        data = match[1].encode()
        # After a size of up to eight characters, each bit that is set is an edge.
        within(int.from_bytes(data[8:].translate(SIX_BITS)).bit_count(), MAX_EDGES, f"edges in line {line}")
        try:
            graph = networkx.from_graph6_bytes(data)
        except (networkx.NetworkXError, IndexError):
            cause = "its length does not fit the number of vertices that it starts with"
            raise source.error(
                line, f"not a graph in graph6: {cause}. An edge list has two vertices on each line"
            ) from None
        if (data[-1] - 63) % (1 << -(len(graph) * (len(graph) - 1) // 2) % 6):  # the padding must be zeros
            raise source.error(line, "not a graph in graph6; an edge list parts its two vertices, as in 'a,b'")
        yield Reading({"n": len(graph), "edges": list(graph.edges), "directed": False}, str(line), format="graph6")
