"""Files that invite a misreading. Each gives the right instance, or a question that offers it."""

from pathlib import Path

import networkx
import pytest
from files import offers, read_path, spelled

from backbench import InputError
from backbench.problems.knapsack import Knapsack

SAMPLES = Path(__file__).with_name("samples")


@pytest.mark.parametrize(
    "name, graph",
    [
        ("petersen.lst", "1-2 1-5 1-6 2-3 2-7 3-4 3-8 4-5 4-9 5-10 6-8 6-9 7-9 7-10 8-10"),
        ("tagged-edges.txt", "0-1 1-2 2-3 3-4 4-0 1-3"),
        ("counts-on-two-lines.txt", "0-1 1-2 2-3 3-4 4-0 0-2 1-3"),
        ("doubled-count.col", "2-1 3-2 4-3 4-1"),
        ("vertex-lines.col", "2-1 3-2 4-3 4-1"),
    ],
)
def test_graphs(name, graph):
    (case,) = read_path("hamilton", SAMPLES / name).cases
    assert spelled(case) == graph


def test_a_graph6_line_that_starts_like_a_code_fence():
    cases = read_path("hamilton", SAMPLES / "three-graphs.g6").cases
    graphs = networkx.read_graph6(SAMPLES / "three-graphs.g6")
    assert [case.instance.edges for case in cases] == [tuple(graph.edges) for graph in graphs]


@pytest.mark.parametrize(
    "name, params, format, sack",
    [
        ("weight-first.txt", {}, "contest", Knapsack((3, 4, 5), (30, 50, 60), 8)),
        ("capacity-first.txt", {}, "capacity n (value weight)*", Knapsack((5, 4, 6), (6, 5, 4), 10)),
        ("id-weight-value.txt", {"capacity": "20"}, "(_ weight value)*", Knapsack((4, 5, 3, 6), (9, 7, 4, 11), 20)),
    ],
)
def test_knapsacks(name, params, format, sack):
    with pytest.raises(InputError) as question:
        read_path("knapsack", SAMPLES / name, **params)
    assert {"format": format} in offers(question.value)
    assert read_path("knapsack", SAMPLES / name, format=format, **params).cases[0].instance == sack


def test_a_question_shows_each_reading_with_its_option(monkeypatch):
    monkeypatch.chdir(SAMPLES)
    with pytest.raises(InputError) as question:
        read_path("hamilton", "header-or-edge.csv")
    assert str(question.value).splitlines() == [
        "header-or-edge.csv, line 1: this may be a header or an edge. Pass the option that fits:",
        "  --format edges",
        "      n = 4, 4 edges (u-v, u-w, w-x, x-v)",
        "  --format headed-edges",
        "      n = 4, 3 edges (u-w, w-x, x-v)",
    ]


def test_an_option_that_would_fail_is_not_offered(read):
    with pytest.raises(InputError, match="may be a line of totals") as refusal:
        read("knapsack", "name,weight,value\nCamp total,1,2\nrope,x,3\n", capacity="5")
    assert "--" not in str(refusal.value)
