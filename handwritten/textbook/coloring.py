"""Graph colouring: vertices in order, colours ascending. A node is a colouring of the first vertices.

Two cuts serve `optimize`: `bound` allows only fewer colours than the best so far has, and `symmetry` tries only the
first of the colours that are not yet in use, as they are alike.
"""

from backbench.core.contract import Label, Search
from backbench.problems.coloring import Coloring

from .depth import allow_depth


def solve(graph: Coloring, search: Search, *, bound: bool = True, symmetry: bool = True) -> None:
    earlier: list[list[int]] = [[] for _ in range(graph.n)]
    for u, v in graph.edges:
        earlier[max(u, v)].append(min(u, v))  # a vertex with a loop is its own neighbour, so no colour suits it
    colors = [0] * graph.n
    allowed, is_drawn = graph.palette, search.wants_tree
    optimizes = search.task == "optimize"

    def choice(vertex: int) -> Label:
        return vertex, f"={colors[vertex]}"

    def is_proper(vertex: int, color: int) -> bool:
        return all(colors[other] != color for other in earlier[vertex])

    def extend(vertex: int, used: int) -> None:
        nonlocal allowed
        search.node(vertex, choice(vertex - 1) if is_drawn and vertex else None)
        if vertex == graph.n:
            search.found(colors)
            if optimizes and bound:
                allowed = used - 1
            return
        for color in range(used + 1 if optimizes and symmetry else graph.palette):
            colors[vertex] = color
            if max(used, color + 1) > allowed:
                if is_drawn and is_proper(vertex, color):
                    search.pruned(vertex + 1, choice(vertex))
            elif is_proper(vertex, color):
                extend(vertex + 1, max(used, color + 1))
        if is_drawn and optimizes and symmetry and used + 1 < allowed:
            search.pruned(vertex + 1, (vertex, f">{used}"))

    allow_depth(graph.n)
    extend(0, 0)
