"""The ways in which solvers take a graph."""

from typing import Any

from backbench.problems.graph import Graph

from .definition import Argument

GRAPH = r"g|graph\w*|grafo|adj\w*|a|data"
MATRIX = r"\w*(matrix|mat)"
LISTS = r"\w*(adj|adjacency)lists?|neighbou?rs"
VERTICES = r"n|size|(number|num|n|no)(of)?(vertices|nodes|cities|vertex)|(vertex|node|city)count"


def matrix(graph: Graph) -> list[list[int]]:
    return [[int(graph.has_edge(u, v)) for v in range(graph.n)] for u in range(graph.n)]


def needs(graph: Graph) -> set[str]:
    return {"n", "edges", "directed"} if graph.directed else {"n", "edges"}


ARGUMENTS = [
    Argument("matrix", MATRIX, GRAPH),
    Argument("neighbours", LISTS, GRAPH),
    Argument("dict(enumerate(neighbours))", LISTS, GRAPH),
    Argument("n", VERTICES, r"v|vertices|nodes"),
    Argument("edges", r"edges|edgelist|arcs", r"e"),
    Argument("[(u + 1, v + 1) for u, v in edges]", hints=r"edges|edgelist|arcs|e"),
    Argument("len(edges)", r"(number|num|n|no)(of)?edges", r"e"),
]
VIEWS: dict[str, Any] = {"matrix": matrix, "neighbours": Graph.successors}
CONVEYS = {view: {"n", "edges", "directed"} for view in VIEWS}
LAYOUTS = ["n matrix", "n m (u v)*", "n m (u+1 v+1)*", "1 / n m (u+1 v+1)*", "1 / n m (u v)*", "1 / n matrix", "matrix"]
