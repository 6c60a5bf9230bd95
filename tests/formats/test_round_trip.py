"""Any instance, written in any format and read with no option, comes back the same or is offered in a question."""

import gzip
import io
import os
from random import Random

import networkx
import pytest
import scipy
from files import offers, read_path

from backbench import InputError
from backbench.problems.knapsack import Knapsack
from backbench.problems.loading import Loading

ROUNDS = int(os.environ.get("BACKBENCH_FUZZ", 3000)) // 100


def lines(*rows, mark=" "):
    return "".join(mark.join(map(str, row)) + "\n" for row in rows)


def readings(path, problem, text, rng, **params):
    """The file's case, or else those that the options in the question give."""
    data = text.encode() if isinstance(text, str) else text
    path.write_bytes(gzip.compress(data) if rng.random() < 0.1 else data)
    try:
        return read_path(problem, path, **params).cases
    except InputError as question:
        complete = [options for options in offers(question) if not {"VALUE", "A,B"} & set(options.values())]
        return [case for options in complete for case in read_path(problem, path, **params | options).cases]


# Small numbers and few items, so that a count, a capacity and an item are easily taken for one another.
SACKS = {
    "pisinger": lambda w, v, c: lines([len(w), c], *zip(v, w)),
    "pisinger with a selection": lambda w, v, c: lines([len(w), c], *zip(v, w), [0] * len(w)),
    "pisinger-csv": lambda w, v, c: f"a\nn {len(w)}\nc {c}\n" + lines(*((1, b, a, 0) for a, b in zip(w, v)), mark=","),
    "contest": lambda w, v, c: lines([len(w), c], *zip(w, v)),
    "kplib": lambda w, v, c: lines([len(w)], [c], *zip(v, w)),
    "jooken": lambda w, v, c: lines([len(w)], *zip(range(9), v, w), [c]),
    "n (_ weight value)* capacity": lambda w, v, c: lines([len(w)], *zip(range(1, 9), w, v), [c]),
    "capacity n (value weight)*": lambda w, v, c: lines([c, len(w)], *zip(v, w)),
    "capacity n (weight value)*": lambda w, v, c: lines([c], [len(w)], *zip(w, v)),
    "n capacity weight* value*": lambda w, v, c: lines([len(w), c], w, v),
    "capacity n value* weight*": lambda w, v, c: lines([c, len(w)], v, w),
    "n (weight value)* capacity": lambda w, v, c: lines([len(w)], *zip(w, v), [c]),
    "table": lambda w, v, c: lines(["capacity", c], ["value", "weight"], *zip(v, w), mark=","),
    "no capacity: weight-value": lambda w, v, c: lines(*zip(w, v)),
    "no capacity: value-weight": lambda w, v, c: lines(*zip(v, w), mark=";"),
    "no capacity: (_ weight value)*": lambda w, v, c: lines(*zip(range(1, 9), w, v)),
}
CARGOES = {
    "text": lambda w, c: lines([len(w), *c], w),
    "n weight* c1 c2": lambda w, c: lines([len(w)], w, c),
    "no capacity: table": lambda w, c: lines(["weight"], *zip(w)),
    "no capacity: a column": lambda w, c: lines(*zip(w)),
    "no capacity: n weight*": lambda w, c: lines([len(w)], *zip(w)),
}


@pytest.mark.parametrize("form", SACKS)
def test_knapsacks(tmp_path, form):
    rng = Random(form)
    for _ in range(ROUNDS):
        n, most = rng.randint(1, 5), rng.choice((2, 5, 99))
        sack = Knapsack(*([rng.randint(0, most) for _ in range(n)] for _ in "wv"), rng.randint(0, most))
        text = SACKS[form](sack.weights, sack.values, sack.capacity)
        params = {"capacity": str(sack.capacity)} if form.startswith("no capacity") else {}
        assert sack in [case.instance for case in readings(tmp_path / "a", "knapsack", text, rng, **params)], text


@pytest.mark.parametrize("form", CARGOES)
def test_loadings(tmp_path, form):
    rng = Random(form)
    for _ in range(ROUNDS):
        most = rng.choice((2, 5, 99))
        cargo = Loading([rng.randint(0, most) for _ in range(rng.randint(1, 5))], (rng.randint(0, most), most))
        text = CARGOES[form](cargo.weights, cargo.capacities)
        params = {"capacities": f"{cargo.capacities[0]},{most}"} if form.startswith("no capacity") else {}
        assert cargo in [case.instance for case in readings(tmp_path / "a", "loading", text, rng, **params)], text


def random_graph(rng, may_be_directed):
    """Regular, or with about as many edges as make a square of numbers, and without an isolated vertex."""
    n = rng.randint(3, 8)
    if rng.random() < 0.4:
        graph = networkx.random_regular_graph(rng.choice([d for d in range(2, n) if d * n % 2 == 0]), n, rng)
    else:
        is_directed = may_be_directed and rng.random() < 0.5
        graph = networkx.gnm_random_graph(n, rng.choice((2, 3, 4, n, n + 1, n + 2, 2 * n)), rng, is_directed)
        graph.remove_nodes_from(list(networkx.isolates(graph)))
        if is_directed and networkx.overall_reciprocity(graph) == 1:  # a matrix cannot tell it from edges
            graph = graph.to_undirected()
    return networkx.convert_node_labels_to_integers(graph)


def shuffled(graph, rng, first=0):
    return [(u + first, v + first) for u, v in rng.sample(list(graph.edges), len(graph.edges))]


def saved(write, graph):
    write(graph, file := io.BytesIO())
    return file.getvalue()


def matrix(graph):
    return networkx.to_numpy_array(graph, dtype=int).tolist()


def counts(graph):
    return len(graph), len(graph.edges)


UNDIRECTED = {
    "edges from 0": lambda g, rng: lines(*shuffled(g, rng), mark=rng.choice(" ,")),
    "edges from 1": lambda g, rng: lines(*shuffled(g, rng, 1)),
    "named edges": lambda g, rng: lines(*(("uvwxyzst"[u], "uvwxyzst"[v]) for u, v in shuffled(g, rng))),
    "headed edges": lambda g, rng: "u v\n" + lines(*(("uvwxyzst"[u], "uvwxyzst"[v]) for u, v in shuffled(g, rng))),
    "weighted edges": lambda g, rng: lines(*((*edge, rng.randint(0, 5)) for edge in shuffled(g, rng))),
    "tagged edges": lambda g, rng: lines(*(("E", *edge) for edge in shuffled(g, rng))),
    "(_ u v)*": lambda g, rng: lines(*((i, *edge) for i, edge in enumerate(shuffled(g, rng), 1))),
    "n m (u v)*": lambda g, rng: lines(counts(g), *shuffled(g, rng)),
    "n m (u+1 v+1)*": lambda g, rng: lines(counts(g), *shuffled(g, rng, 1)),
    "n / m (u v)*": lambda g, rng: lines(*zip(counts(g)), *shuffled(g, rng)),
    "n (u v)*": lambda g, rng: lines([len(g)], *shuffled(g, rng)),
    "adjacency, each edge once": lambda g, rng: saved(networkx.write_adjlist, g).split(b"\n", 3)[3],
    "dimacs": lambda g, rng: lines(("p edge", *counts(g)), *(("e", *edge) for edge in shuffled(g, rng, 1))),
    "tsplib": lambda g, rng: f"DIMENSION: {len(g)}\nEDGE_DATA_SECTION\n" + lines(*shuffled(g, rng, 1), [-1]),
    "graph6": lambda g, rng: networkx.to_graph6_bytes(g, header=False),
    "sparse6": lambda g, rng: networkx.to_sparse6_bytes(g, header=False),
}
EITHER = {
    "text": lambda g, rng: lines((*counts(g), int(g.is_directed())), *shuffled(g, rng)),
    "matrix": lambda g, rng: lines(*matrix(g), mark=rng.choice(["", " ", ","])),
    "weighted matrix": lambda g, rng: lines(
        *([x * (u + v) for v, x in enumerate(row)] for u, row in enumerate(matrix(g)))
    ),
    "n matrix": lambda g, rng: lines([len(g)], *matrix(g)),
    "adjacency": lambda g, rng: lines(*((u, *g[u]) for u in g)),
    "named adjacency": lambda g, rng: lines(*(["uvwxyzst"[v] for v in (u, *g[u])] for u in rng.sample([*g], len(g)))),
    "adjacency with colons": lambda g, rng: lines(*((f"{u + 1}:", *(v + 1 for v in g[u])) for u in g)),
    "graphml": lambda g, rng: saved(networkx.write_graphml, g),
    "gexf": lambda g, rng: saved(networkx.write_gexf, g),
    "gml": lambda g, rng: saved(networkx.write_gml, g),
    "pajek": lambda g, rng: saved(networkx.write_pajek, g),
    "dot": lambda g, rng: networkx.nx_agraph.to_agraph(g).string(),
    "matrix-market": lambda g, rng: saved(lambda g, file: scipy.io.mmwrite(file, networkx.adjacency_matrix(g)), g),
}


def shape(n, edges, directed):
    return n, directed, {edge if directed else frozenset(edge) for edge in edges}


def shape_of(case):
    """With the vertices in the order of their names."""
    graph, name = case.instance, case.notation.name
    order = sorted(range(graph.n), key=lambda v: "uvwxyzst".find(name(v)) if name(v).isalpha() else int(name(v)))
    return shape(graph.n, [(order.index(u), order.index(v)) for u, v in graph.edges], graph.directed)


@pytest.mark.parametrize("form", [*UNDIRECTED, *EITHER])
def test_graphs(tmp_path, form):
    rng = Random(form)
    for _ in range(ROUNDS):
        graph = random_graph(rng, form in EITHER)
        text = (UNDIRECTED | EITHER)[form](graph, rng)
        if form == "named edges" and text.startswith(("u v", "v u")) and text.count("u") == text.count("v") == 1:
            continue  # a first row "u v" that shares no vertex with the others is a header
        if form.endswith("adjacency") and {len(graph[vertex]) for vertex in graph} == {1}:
            continue  # this is the text of an edge list, which is undirected unless --param says otherwise
        found = map(shape_of, readings(tmp_path / "a", "hamilton", text, rng))
        assert shape(len(graph), graph.edges, graph.is_directed()) in list(found), text
