from dataclasses import replace
from itertools import combinations, islice, repeat
from random import Random
from types import SimpleNamespace

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import answer, brute_answer, run

from backbench.handwritten.tuned import coloring as tuned
from backbench.handwritten.tuned import learning
from backbench.handwritten.tuned.coloring import counting, dsatur, greedy, rules, tabu
from backbench.problems import coloring
from backbench.problems.coloring import Coloring

SEARCH = SimpleNamespace(seed=1, memory_bytes=2**40, add_nodes=lambda count: None)


@pytest.fixture(scope="module", autouse=True)
def compiled():
    tuned.warm_up()


def unlimited(graph):
    return replace(graph, colors=None)


def first_colouring(attempt):
    return next((tuple(colors.tolist()) for colors in islice(attempt, 10**6) if colors is not None), None)


def test_warm_up_leaves_nothing_to_compile():
    def signatures():
        members = [each for module in (dsatur, greedy, learning, tabu) for each in vars(module).values()]
        return [len(each.signatures) for each in members if hasattr(each, "signatures")]

    before = signatures()
    assert answer("tuned", unlimited(coloring.queen(8, None))) == 9
    assert signatures() == before


@pytest.mark.parametrize("blame_bits", [4096, 7])
@settings(max_examples=40)
@given(n=st.integers(5, 140), k=st.integers(3, 4), seed=st.integers(0, 999))
def test_backjumping_agrees_with_sat_at_the_threshold(blame_bits, n, k, seed):
    n = n if k == 3 else n // 2 + 5
    graph = replace(coloring.random_graph(n, Random(seed), density=(4.5 if k == 3 else 8.3) / n), colors=k)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dsatur, "MAX_BLAME_BITS", blame_bits)
        patch.setattr(dsatur, "slices", lambda: repeat(3000))
        colors = first_colouring(dsatur.attempt(greedy.adjacency(graph), k, np.zeros(n, np.int32), SEARCH))
    assert answer("sat", graph, "find") == ("yes" if colors else "no")
    assert colors is None or coloring.check(graph, colors) is None


@settings(max_examples=60)
@given(n=st.integers(4, 8), k=st.integers(2, 3), seed=st.integers(0, 999))
def test_learning_agrees_with_brute_force(n, k, seed):
    assert_learning_answers(
        graph := replace(coloring.random_graph(n, Random(seed)), colors=k), brute_answer(graph, "find")
    )


@settings(max_examples=30)
@given(n=st.integers(30, 140), seed=st.integers(0, 999))
def test_learning_agrees_with_sat_at_the_threshold(n, seed):
    graph = replace(coloring.random_graph(n, Random(seed), density=4.5 / n), colors=3)
    assert_learning_answers(graph, answer("sat", graph, "find"))


def assert_learning_answers(graph, expected):
    adjacency, in_clique = greedy.adjacency(graph), np.zeros(graph.n, np.int32)
    in_clique[greedy.clique(adjacency, graph.colors)] = 1
    colors = first_colouring(rules.attempt(adjacency, graph.colors, in_clique, SEARCH))
    assert expected == ("yes" if colors else "no")
    assert colors is None or coloring.check(graph, colors) is None


@pytest.mark.parametrize("k, parts", [(4, 100), (5, 20), (6, 12)])
def test_hajos_sums_of_cliques_need_as_many_colours_as_one(k, parts):
    """DSATUR alone takes exponential time on them, though they are small and sparse."""
    rng, edges = Random(k), set(combinations(range(k), 2))
    for first in range(k, k + parts * (k - 1), k - 1):
        u, v = rng.choice(sorted(edges))
        edges = (edges | {(v, first), *combinations((u, *range(first, first + k - 1)), 2)}) - {(u, v), (u, first)}
    assert answer("tuned", Coloring(k + parts * (k - 1), tuple(edges)), time_s=20) == k


def test_tabu_search_finds_a_planted_colouring():
    graph = coloring.planted(200, Random(1), classes=5, degree=22)
    start = greedy.by_saturation(adjacency := greedy.adjacency(graph))
    assert start.max() >= 6
    assert coloring.check(graph, first_colouring(islice(tabu.attempt(adjacency, 5, start, SEARCH), 300))) is None


@settings(max_examples=40)
@given(
    st.sampled_from([coloring.random_graph, coloring.geometric, coloring.planted]), st.integers(15, 40), st.integers()
)
def test_the_optimum_agrees_with_sat(family, n, seed):
    graph = unlimited(family(n, Random(seed)))
    done = run("tuned", graph)
    assert (done.status, done.answer, done.flaw) == ("solved", answer("sat", graph), "")


@given(st.integers(1, 60), st.floats(0.01, 0.3), st.integers(0, 999))
def test_the_greedy_rule_never_misses_two_colours(n, density, seed):
    graph = Coloring(2 * n, tuple(networkx.bipartite.random_graph(n, n, density, seed).edges))
    assert greedy.by_saturation(greedy.adjacency(graph)).max() <= 1


def test_one_of_two_twins_is_set_aside_and_gets_a_colour_afterwards():
    ring = [(v, (v + 1) % 5) for v in range(5)]
    graph = Coloring(10, tuple((u + a, v + b) for u, v in ring for a in (0, 5) for b in (0, 5)), 3)
    core, members, outside = greedy.core(adjacency := greedy.adjacency(graph), 2)
    assert (sorted(members % 5), np.diff(core.first).tolist()) == ([0, 1, 2, 3, 4], [2] * 5)
    colors = np.full(10, -1, np.int32)
    colors[members] = greedy.by_saturation(core)
    greedy.first_fit(adjacency, colors, outside)
    assert coloring.check(graph, tuple(colors)) is None


def test_published_counts():
    # OEIS A182797: the triangular grid with six vertices on a side.
    points = [(row, column) for row in range(6) for column in range(row + 1)]
    pairs = combinations(enumerate(points), 2)
    edges = tuple((u, v) for (u, a), (v, b) in pairs if (b[0] - a[0], b[1] - a[1]) in ((0, 1), (1, 0), (1, 1)))
    counts = [answer("tuned", Coloring(21, edges, k), "count") for k in range(2, 7)]
    assert counts == [0, 6, 718080, 4260983940, 2175789895680]
    assert answer("tuned", Coloring(301, tuple((v, (v + 1) % 301) for v in range(301)), 9), "count") == 8**301 - 8


def test_a_count_past_the_limit_is_declined():
    assert run("tuned", Coloring(4001, (), 10), "count").status == "unsupported"


def test_a_count_goes_on_in_parts_when_the_memory_is_full(monkeypatch):
    monkeypatch.setattr(counting, "FEWEST_STATES", 2)
    monkeypatch.setattr(counting, "has_room", lambda search, size: False)
    for seed in range(20):
        graph = replace(coloring.random_graph(7, Random(seed), density=0.4), colors=3)
        assert answer("tuned", graph, "count") == brute_answer(graph, "count")


def test_every_renaming_is_listed_on_request():
    assert len(set(run("tuned", Coloring(3, ((0, 1), (1, 2)), 3), "count", wants_all=True).listed)) == 12


def test_a_run_cut_short_keeps_a_colouring_and_a_bound():
    done = run("tuned", unlimited(coloring.mycielski(191, None)), time_s=0.2)
    assert (done.status, done.value, done.flaw) == ("timeout", 8, "")
    assert 3 <= done.bound < 8


@pytest.mark.parametrize("solver", ["tuned", "textbook"])
def test_a_long_ring_does_not_fail_on_depth(solver):
    assert answer(solver, Coloring(5001, tuple((v, (v + 1) % 5001) for v in range(5001)))) == 3
