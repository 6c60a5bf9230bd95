"""Each method of the search for cycles, alone. In the solver, branching settles a small graph before they start."""

from itertools import combinations
from math import factorial
from random import Random

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backbench.handwritten.tuned import learning
from backbench.handwritten.tuned.cycles import turns
from backbench.handwritten.tuned.cycles.branching import branch, forced_edges
from backbench.handwritten.tuned.cycles.elimination import eliminate
from backbench.handwritten.tuned.cycles.network import network, vertex_order
from backbench.handwritten.tuned.cycles.prices import refute
from backbench.handwritten.tuned.cycles.rules import learn
from backbench.handwritten.tuned.cycles.sweep import sweep
from backbench.problems import hamilton as problem
from backbench.problems.hamilton import Graph

seeds = st.integers(0, 10**6).map(Random)
with_tables = pytest.mark.parametrize("method", [eliminate, learn])


@pytest.fixture(scope="module", autouse=True)
def compiled():
    turns.warm_up()


def plenty(more_bytes):
    return True


def network_of(graph, required=0):
    if isinstance(graph, networkx.Graph):
        graph = Graph(len(graph), tuple(networkx.convert_node_labels_to_integers(graph).edges))
    return network(graph.n, np.array(graph.edges, np.int32).reshape(-1, 2), required)


def finish(method):
    while True:
        try:
            next(method)
        except StopIteration as end:
            return end.value


def shuffled(n, edges, rng):
    name = rng.sample(range(n), n)
    return Graph(n, tuple((name[u], name[v]) for u, v in rng.sample(edges, len(edges))))


def cycles_with(graph, required):
    return {
        cycle
        for cycle in problem.brute_force(graph)
        if all((cycle.index(u) - cycle.index(v)) % graph.n in (1, graph.n - 1) for u, v in graph.edges[:required])
    }


def clusters(n, rng):
    """Dense parts with few edges between them, so that loops close early and the pieces of a decomposition branch."""
    part = [rng.randrange(3) for _ in range(n)]
    pairs = [(u, v) for u, v in combinations(range(n), 2) if rng.random() < (0.9 if part[u] == part[v] else 0.3)]
    return shuffled(n, sorted({*pairs, *((v - 1, v) for v in range(1, n))}), rng)


def lopsided(n, rng):
    """Nearly bipartite, with about as many edges inside the larger side as a cycle needs."""
    small = (n - 1) // 2
    across = [(u, v) for u in range(small) for v in range(small, n)]
    return shuffled(n, across + rng.sample(list(combinations(range(small, n), 2)), rng.randint(0, 3)), rng)


@given(st.sampled_from([problem.planted, clusters]), st.integers(3, 8), st.integers(0, 2), seeds)
def test_each_method_agrees_with_brute_force(family, n, required, rng):
    graph = shuffled(n, family(n, rng).edges, rng)
    expected = cycles_with(graph, required)
    net, order = network_of(graph, required), np.array(rng.sample(range(n), n), np.int32)
    assert finish(branch(net, None, retreats=False)) == len(expected)
    for method in (lambda net, report, room: sweep(net, order, report, room), eliminate, learn):
        assert finish(method(net, None, plenty)) == len(expected)
        met = []
        assert finish(method(net, met.append, plenty)) == (None if expected else 0)
        assert len(met) == min(len(expected), 1)
        assert {problem.canonical(graph, tuple(vertex_order(net, each, 0))) for each in met} <= expected


@with_tables
@given(st.integers(3, 8), seeds)
def test_loops_repeated_edges_and_lone_vertices(method, n, rng):
    graph = Graph(n, problem.untidy(n, rng).edges)
    assert finish(method(network_of(graph), None, plenty)) == len(problem.brute_force(graph))


def test_prices_refute_only_what_brute_force_does():
    rng, by_prices = Random(0), 0
    for family in (lopsided, lopsided, clusters) * 40:
        graph, required = family(rng.randint(7, 8), rng), rng.randint(0, 2)
        net = network_of(graph, required)
        if finish(refute(net)) == 0:
            assert not cycles_with(graph, required)
            by_prices += forced_edges(net) is not None
    assert by_prices >= 20


@pytest.mark.parametrize(("parts", "count"), [(5, None), (6, 0)])
def test_prices_see_that_five_vertices_cannot_link_six_parts(parts, count):
    graph = networkx.disjoint_union_all([networkx.complete_graph(6)] * parts)
    graph.add_edges_from([(-hub, v) for hub in range(1, 6) for v in graph])
    assert finish(refute(network_of(graph))) == count


@with_tables
@pytest.mark.parametrize(
    ("graph", "cycles"),
    [
        (networkx.dodecahedral_graph(), 30),
        (networkx.grid_2d_graph(5, 6), 154),  # OEIS A006865
        (networkx.complete_graph(7), factorial(6) // 2),
        (networkx.tutte_graph(), 0),
        (problem.petersen(17, Random()), 0),
        (problem.petersen(21, Random()), 3),  # Schwenk: GP(k, 2) has three cycles if k is 3 modulo 6
    ],
)
def test_published_counts(method, graph, cycles):
    assert finish(method(network_of(graph), None, plenty)) == cycles


@pytest.mark.parametrize("seed", range(10))
def test_restarts_and_forgetting_change_no_count(seed, monkeypatch):
    for name, value in (("FIRST_MEMORY", 0), ("MEMORY_GROWTH", 4), ("MOST_CYCLES", 10**6)):
        monkeypatch.setattr(learning, name, value)
    net = network_of(problem.cubic(56, Random(seed)))
    assert finish(learn(net, None, plenty)) == finish(branch(net, None, retreats=False))


def test_forgetting_keeps_the_rules_of_counted_cycles(monkeypatch):
    for name, value in (("FIRST_MEMORY", 0), ("MEMORY_GROWTH", 1)):
        monkeypatch.setattr(learning, name, value)
    graph = Graph(8, tuple(combinations(range(8), 2))[5:])
    assert finish(learn(network_of(graph), None, plenty)) == len(problem.brute_force(graph))


def test_elimination_takes_no_two_loops_for_a_cycle():
    # Here two loops close in one join, and between them give every vertex two edges.
    edges = "07 08 15 16 17 24 25 26 34 36 38 45 47 48 58"
    graph = Graph(9, tuple((int(u), int(v)) for u, v in edges.split()))
    assert finish(eliminate(network_of(graph), None, plenty)) == len(problem.brute_force(graph))


def test_elimination_counts_a_graph_that_branches():
    # Turning a vertex of a cubic graph into a triangle keeps its cycles, so this has the three of K4.
    graph, rng = networkx.complete_graph(4), Random(0)
    for fresh in range(4, 604, 2):
        v = rng.choice(list(graph))
        _, *moved = graph[v]
        graph.remove_edges_from((v, w) for w in moved)
        graph.add_edges_from([*zip((fresh, fresh + 1), moved), *combinations((v, fresh, fresh + 1), 2)])
    assert finish(eliminate(network_of(graph), None, plenty)) == 3


@pytest.mark.parametrize("beads", [62, 63, 200])
def test_elimination_counts_up_to_64_bits(beads):
    necklace = networkx.ring_of_cliques(beads, 4)  # each clique can be crossed in two ways
    met = []
    finish(eliminate(network_of(necklace), met.append, plenty))
    assert met[0].sum() == 4 * beads
    if beads < 63:
        assert finish(eliminate(network_of(necklace), None, plenty)) == 2**beads
    else:
        with pytest.raises(OverflowError):
            finish(eliminate(network_of(necklace), None, plenty))


@with_tables
def test_a_method_drops_out_where_it_does_not_fit(method):
    assert finish(method(network_of(networkx.complete_graph(16)), None, plenty)) is None
    assert finish(method(network_of(networkx.tutte_graph()), None, lambda more_bytes: False)) is None


@pytest.mark.parametrize(("k", "has_cycle"), [(23, False), (29, False), (35, False), (36, True)])
def test_retreats_lose_no_cycle_and_still_end(k, has_cycle):
    met = []
    for _ in branch(network_of(problem.petersen(k, Random())), met.append, retreats=True):
        if met:
            break
    assert bool(met) == has_cycle


def test_the_sweep_counts_the_same_without_room_to_grow():
    net, order = network_of(networkx.grid_2d_graph(8, 8)), np.arange(64, dtype=np.int32)
    assert finish(sweep(net, order, None, lambda more_bytes: False)) == 4638576  # OEIS A003763


@pytest.mark.parametrize(("spokes", "cycles"), [(13, 13), (14, 14), (15, None)])
def test_the_sweep_uses_every_slot_and_no_more(spokes, cycles):
    # A wheel has a cycle for each edge of its rim. With the hub last, every vertex needs a slot at once.
    net = network_of(networkx.wheel_graph(spokes + 1))
    assert finish(sweep(net, np.arange(spokes, -1, -1, dtype=np.int32), None, plenty)) == cycles
