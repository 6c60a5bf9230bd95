from itertools import permutations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import answer, brute_answer, run

from backbench.problems import hamilton
from backbench.problems.hamilton import Graph

pytestmark = pytest.mark.parametrize("model", ["cpsat", "pyconstraint"])

TRAPS = {
    "one vertex": (Graph(1, ()), 1),
    "one vertex with a repeated loop": (Graph(1, ((0, 0), (0, 0))), 1),
    "no edges": (Graph(3, ()), 0),
    "an isolated vertex": (Graph(4, ((0, 1), (1, 3), (3, 0))), 0),
    "an isolated last vertex": (Graph(4, ((0, 1), (1, 2), (2, 0)), True), 0),
    "a vertex never entered": (Graph(3, ((0, 1), (1, 0), (2, 0)), True), 0),
    "a loop is no leave to skip": (Graph(3, ((0, 1), (1, 0), (2, 2)), True), 0),
    "only loops": (Graph(2, ((0, 0), (1, 1))), 0),
    "one edge": (Graph(2, ((0, 1),)), 0),
    "a repeated arc": (Graph(2, ((0, 1), (0, 1), (1, 0)), True), 1),
    "each edge both ways": (Graph(4, tuple(permutations(range(4), 2))), 3),
    "each arc both ways": (Graph(4, tuple(permutations(range(4), 2)), True), 6),
    "two triangles": (Graph(6, ((0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3))), 0),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_traps(model, trap):
    graph, cycles = TRAPS[trap]
    assert answer(model, graph, "count") == cycles
    assert answer(model, graph, "find") == ("yes" if cycles else "no")


@given(st.sampled_from([hamilton.untidy, hamilton.planted]), st.integers(1, 8), st.integers(0, 10**6))
def test_agrees_with_brute_force(model, family, n, seed):
    graph = family(n, Random(seed))
    for task in ("find", "count"):
        assert answer(model, graph, task) == brute_answer(graph, task)


def test_threads_do_not_spoil_a_count(model):
    assert answer(model, Graph(7, tuple(permutations(range(7), 2))), "count", threads=4) == 360


@pytest.mark.parametrize(("k", "expected"), [(11, "no"), (12, "yes"), (17, "no")])
def test_petersen_graphs(model, k, expected):
    assert answer(model, hamilton.petersen(k, Random())) == expected


def test_an_unfinished_count_is_a_timeout(model):
    assert run(model, Graph(20, tuple(permutations(range(20), 2))), "count", time_s=0.1).status == "timeout"
