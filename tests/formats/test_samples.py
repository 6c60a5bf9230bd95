"""Files that invite a misreading. Each gives the right instance, or a question that offers it."""

import json
from dataclasses import make_dataclass
from pathlib import Path

import networkx
import pytest
from files import offers, read_path, spelled
from support import answer

from backbench import InputError, Problem
from backbench.catalog.instance_files import read_files
from backbench.core.instances import to_json
from backbench.problems.knapsack import Knapsack
from backbench.problems.loading import Loading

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


def answers(problem, name, **options):
    cases = read_path(problem, SAMPLES / name, **options).cases
    return {case.name.partition("#")[2]: case.notation.answer(answer("textbook", case.instance)) for case in cases}


@pytest.mark.parametrize(
    "problem, name, expected",
    [
        ("tsp", "unit-square.json", {"": "2.67014"}),
        ("tsp", "wide-map.txt", {"": "42000"}),
        ("coloring", "loop.col", {"": "3"}),
        ("loading", "loading-advice.txt", {"1": "60", "2": "no"}),
        ("jobshop", "jobshop-sheet.csv", {"": "12"}),
        ("jobshop", "jobshop-text.txt", {"alpha": "6", "beta": "9"}),
        ("queens", "queens-file.param", {"": "4"}),
    ],
)
def test_answers(problem, name, expected):
    assert answers(problem, name) == expected


@pytest.mark.parametrize("name", ["degrees-named.csv", "degrees-no-header.txt"])
def test_degrees_without_a_header_are_a_question(name):
    with pytest.raises(InputError, match="in degrees, or points on a flat map") as question:
        read_path("tsp", SAMPLES / name)
    formats = [options["format"] for options in offers(question.value)]
    assert formats == ["latitude-longitude", "longitude-latitude", "points"]


def test_degrees_give_kilometres():
    (length,) = answers("tsp", "degrees-no-header.txt", format="latitude-longitude").values()
    assert float(length) == pytest.approx(1580.516, abs=6 * 0.0005)  # each of the six legs is rounded to the metre


def test_cities_are_named_from_the_column_whose_names_differ(read):
    assert read_path("tsp", SAMPLES / "repeated-names.csv").cases[0].notation.names == ["Mill", "Pond", "Gate", "Yard"]
    assert read("tsp", "name,x,y\na,0,0\nb,0,1\na,1,1\n")[0].notation.names == ["a (line 2)", "b", "a (line 4)"]


def test_a_loop_is_left_out_of_a_graph_to_colour(read):
    assert "left out the loop at vertex 4" in read_path("coloring", SAMPLES / "loop.col").notes[0].detail
    assert spelled(read("coloring", "from,to\na,b\nb,b\nb,c\n")[0]) == "a-b b-c"


def test_other_colouring_problems_are_refused(read):
    with pytest.raises(InputError, match=r"line 1: this is bandwidth colouring.*another problem$"):
        read_path("coloring", SAMPLES / "bandwidth.col")
    for weighted in ("p edge 2 1\ne 1 2 3\n", "p edge 2 1\nn 1 3\ne 1 2\n"):
        with pytest.raises(InputError, match="line 2: this line has a weight"):
            read("coloring", weighted)
        assert spelled(read("coloring", weighted, format="dimacs")[0]) == "1-2"


def test_the_capacities_may_come_before_the_count(read):
    assert read("loading", "60 45 4\n15 25 30 20\n")[0].instance == Loading((15, 25, 30, 20), (60, 45))
    with pytest.raises(InputError, match="more than one way") as question:
        read("loading", "23 6 2\n28 44\n")
    assert {"c1 c2 n weight*", "weight* c1 c2"} <= {options["format"] for options in offers(question.value)}


def test_counts_are_not_offered_as_weights(read):
    with pytest.raises(InputError) as refusal:
        read("loading", "4 60 45\n15 25 30 20\n3 20 20\n12 12\n")
    assert offers(refusal.value) == []


def test_binary_dimacs(read):
    packed = b"15\nc a\np edge 9 3\n" + bytes([0, 0x80, 0x40, 0, 0, 0, 0, 0, 0x01, 0])
    assert spelled(read("coloring", packed)[0]) == "2-1 3-2 9-8 4 5 6 7"
    with pytest.raises(InputError, match=r"binary DIMACS.*cut short"):
        read("coloring", packed[:-1])


def test_json_gives_a_users_problem_floats(here):
    offer = make_dataclass("Offer", [("prices", tuple), ("budget", float), ("most", int), ("more", dict)], frozen=True)
    problem = Problem(name="offer", instance=offer, check=lambda offer, picked: None)
    fields = {"prices": [1.5, 2.0, 1e-40], "budget": 3.0, "most": 2, "more": {"rates": [0.1]}}
    (here / "a.json").write_text(json.dumps(fields | {"most": 2.0}))
    (case,) = read_files(problem, "find", ["a.json"], {}).cases
    assert to_json(problem, case.instance) == json.dumps(fields)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("n = 10\nnumdiags = 1\ndiags = [[4, 1]]\n", "n and init, but this file has n, numdiags, diags"),
        ("Q . .\n. x .\n. . .\n", "line 2: expected Q for a queen"),
        ("Q . .\n. . .\n", "line 1: the board has 2 rows, but this one has 3 squares"),
        ("8 3\n0 3\n5 7\n", "promises 3 queens, but 2"),
        ("8 0 3 8 7\n", "off the board"),
        ("8 1 3 5 7\n", "(?s)more than one way.*squares-from-0.*squares-from-1"),
    ],
)
def test_unclear_queens(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read("queens", text)


@pytest.mark.parametrize("between, quote", [(",", ""), ("\t", ""), (",", '"')])
def test_a_board_from_a_spreadsheet_keeps_its_empty_rows(read, between, quote):
    board = [["", "Q", ""], ["", "", ""], ["", "", "Q"]]
    text = "".join(between.join(f"{quote}{square}{quote}" for square in row) + "\n" for row in board)
    assert read("queens", text)[0].instance.fixed == ((0, 1), (2, 2))
