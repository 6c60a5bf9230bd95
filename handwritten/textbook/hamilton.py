"""Hamiltonian cycle: extend a path by each unvisited successor, ascending. A node is a path from vertex 0.

With `lookahead=true` it cuts a path that strands a vertex.
"""

from backbench.core.contract import Search
from backbench.problems.hamilton import Graph

from .depth import allow_depth
from .paths import report_cycle, strands


def solve(graph: Graph, search: Search, *, lookahead: bool = False) -> None:
    n, successors = graph.n, graph.successors()
    path = [0]
    visited = [vertex == 0 for vertex in range(n)]

    def closes() -> bool:
        # An undirected cycle needs three vertices.
        return n == 1 or (0 in successors[path[-1]] and (graph.directed or n > 2))

    def extend(vertex: int, depth: int) -> None:
        search.node(depth, vertex)
        if depth == n - 1:
            if closes():
                report_cycle(path, search, graph.directed)
            return
        if lookahead and strands(successors, visited, vertex):
            search.pruned(depth + 1)
            return
        for target in successors[vertex]:
            if not visited[target]:
                visited[target] = True
                path.append(target)
                extend(target, depth + 1)
                path.pop()
                visited[target] = False

    allow_depth(n)
    extend(0, 0)
