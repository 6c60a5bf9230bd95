"""Instance files as people and programs really save them."""

import pytest
from commands import EXAMPLES
from hypothesis import given
from hypothesis import strategies as st

from backbench import InputError
from backbench.catalog import PROBLEMS, load_problem
from backbench.instances import parse_value, read_cases
from backbench.problems.hamilton import Graph
from backbench.problems.knapsack import Knapsack

HOUSE = {(0, 1), (0, 3), (1, 2), (1, 3), (1, 4), (2, 4), (3, 4)}
HCP = "NAME : x\nTYPE : HCP\nDIMENSION : 4\nEDGE_DATA_SECTION\n1 2\n2 3\n3 4\n4 1\n1 3\n"


def cases(problem, path, **params):
    posed = load_problem(problem)
    return read_cases(posed, posed.tasks[0], [str(path)], {k: parse_value(v) for k, v in params.items()})


@pytest.fixture
def read(tmp_path):
    def from_text(problem, text, encoding="utf-8", **params):
        (path := tmp_path / "input").write_bytes(text.encode(encoding))
        return cases(problem, path, **params)[0]

    return from_text


@pytest.mark.parametrize("name", ["pisinger.txt", "kplib.kp", "jooken.in"])
def test_knapsack_samples(name):
    assert cases("knapsack", EXAMPLES / "knapsack" / name)[0].instance == Knapsack(
        (5, 4, 7, 2, 3), (10, 7, 12, 3, 6), 12
    )


def test_stated_optima_and_names_within_a_file():
    found = {
        case.name.rpartition("/")[2]: case.known.answer
        for case in cases("knapsack", EXAMPLES / "knapsack")
        if case.known
    }
    assert found == {"pisinger.txt": 23, "pisinger-multi.csv#first": 17, "pisinger-multi.csv#second": 9}


@pytest.mark.parametrize("name", ["house.hcp", "house.col", "house-matrix.txt"])
def test_graph_samples(name):
    graph = cases("hamilton", EXAMPLES / "hamilton" / name)[0].instance
    assert (graph.n, set(graph.edges), graph.directed) == (5, HOUSE, False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(read, encoding, newline):
    text = (EXAMPLES / "hamilton/towns.csv").read_text(encoding="utf-8").replace("\n", newline)
    assert read("hamilton", text, encoding).notation.names == (
        "Oslo",
        "Bergen",
        "Mo i Rana",
        "Ålesund",
        "Tromsø",
    )


@pytest.mark.parametrize(
    "text",
    [
        "weight,value\n1.5,3\n2,4.25\n",
        "Value;Weight (kg)\n3;1,5\n4,25;2\n",
        'My trip\n\nitem\tweight\tprofit\n"a, b"\t1.50\t3.0\n\t\t\nc\t2\t4.25\n',
        "sep=,\n,weight,value,\n0,1.5,3,\n1,2,425e-2,\n",
        "#,weight,value\n1,1.5,3\n# a comment\n2,2,4.25\n",
        "# value weight\n2 2.5\n3 1.5\n4.25 2",
        '{"weights": [1.5, 2], "values": [3, 4.25]}',
    ],
)
def test_decimals_are_scaled_exactly(read, text):
    case = read("knapsack", text, capacity="2.5")
    assert case.instance == Knapsack((15, 20), (300, 425), 25)
    assert case.notation.answer(425) == "4.25"


@pytest.mark.parametrize(
    "text, graph",
    [
        ("0 1 0\n0 0 1\n1 0 0\n", Graph(3, ((0, 1), (1, 2), (2, 0)), True)),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n", Graph(3, ((0, 1), (0, 2)))),
        ("3\n0 1 1\n1 0 0\n1 0 0\n", Graph(3, ((0, 1), (0, 2)))),
        ("0 5 3 0\n5 0 0 2\n3 0 0 7\n0 2 7 0\n", Graph(4, ((0, 1), (0, 2), (1, 3), (2, 3)))),
        ("10 20 2.5\n20 30 1\n30 10 7\n", Graph(3, ((0, 1), (1, 2), (2, 0)))),
        ("u v\nv w\nw u\n", Graph(3, ((0, 1), (1, 2), (2, 0)))),
        ("id,source,target,cost\n1,a,b,5\n2,b,c,5\n", Graph(3, ((0, 1), (1, 2)))),
        ("3 4\n1 2\n2 3\n3 1\n1 3\n", Graph(3, ((0, 1), (1, 2), (2, 0), (0, 2)))),
        ("to,from\na,A\n", Graph(2, ((0, 1),))),
        ("from,to\n\u00e9t\u00e9,b\nb,e\u0301te\u0301\n", Graph(2, ((0, 1), (1, 0)))),
        ("p 4 1\nc later\ne 1 2\n", Graph(4, ((0, 1),))),
        ("p sp 2 2\na 1 2 7\na 2 1 7\n", Graph(2, ((0, 1), (1, 0)), True)),
        (">>graph6<<Bw\n", Graph(3, ((0, 1), (0, 2), (1, 2)))),
        (HCP + "-1\nFIXED_EDGES :\n1 2\n-1 \nEOF\n", Graph(4, ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2)))),
    ],
)
def test_graph_forms(read, text, graph):
    assert read("hamilton", text).instance == graph


@pytest.mark.parametrize(
    "problem, text, message",
    [
        ("knapsack", "", "empty"),
        ("knapsack", "2 5\n1 2\n3 x\n", "line 3: expected weight.*'x'"),
        ("knapsack", "3 5\n1 2\n3 4\n", "line 1: .* 3 items, but 2"),
        ("knapsack", "1 5\n1 -2\n", "line 2"),
        ("knapsack", "3 1\n1 2\n3 4\n5 6\n1 1 1\n", "line 5: .*more than the capacity"),
        ("knapsack", "weight,value\n1,2\n", "--param capacity"),
        ("knapsack", "weight;value\n1,234;2\n", "line 2: .*may be 1234"),
        ("knapsack", "weight,value\n1,5,2\n", "line 2: more cells"),
        ("knapsack", "name,weight,value\na,1,2\nTotal,1,2\n", "line 3: .*totals"),
        ("knapsack", "weight,value,capacity\n1,2,3\n1,2,4\n", "line 3: .*differs"),
        ("knapsack", '{"weights": [1],\n"values": [1,]}', "line 2: not valid JSON"),
        ("knapsack", '{"weights": [], "values": [], "capacty": 1}', "unknown field 'capacty'"),
        ("knapsack", '{"weights": [], "values": [], "capacity": 1e999999999}', "out of range"),
        ("queens", '{"n": 4, "n": 5}', "twice"),
        ("queens", "PK\x03\x04\0\0\0", "not a text file"),
        ("hamilton", HCP, "cut short"),
        ("hamilton", HCP + "1 5\n-1\n", "line 10: vertex 5"),
        ("hamilton", HCP + "-1\nFIXED_EDGES :\n1 3\n-1\n", "line 12: a fixed edge"),
        ("hamilton", "p edge 3 3\ne 1 2\n", "line 1: .*3 edges, but 1"),
        ("hamilton", "p edge 99999999999 0\n", "number of vertices"),
        ("hamilton", "Bw\nDw\n", "line 2: not a graph"),
        ("hamilton", "0 1 1 0\n1 0 1\n1 1 0 1\n0 0 1 0\n", "line 2: an adjacency matrix"),
        ("hamilton", "3 3\n1 2\n2 3\n3 1\n", "line 1: '3 3' may be an edge"),
        ("hamilton", "town,neighbour\na,b\nb,c\n", "line 1: .*may be a header"),
        ("hamilton", "Oslo Bergen\nbergen. Oslo\n", "line 2: .*may be the vertex 'Bergen'"),
        ("hamilton", "1 2\n2.0 3\n", "line 2: .*may be the vertex '2'"),
        ("knapsack", "name,weight,value\n#1,1,2\nb,1,2\n", "line 2: .*a row or a comment"),
        ("hamilton", "3 9\n1 2\n2 3\n3 1\n", "line 1: .*9 edges, but 3"),
        ("hamilton", "0: 1 2\n1: 0 2\n2: 0 1\n", "line 1: .*adjacency list"),
        ("hamilton", "0 5 3\n5 0 2\n3 2 0\n", "line 1: .*a matrix, or three edges"),
        ("hamilton", "0 1 2 3\n1 0 1 1\n2 1 0 1\n3 1 1 0\n", "line 1: .*or its names"),
        ("hamilton", "3 3 0\n0 1 5\n1 2 5\n2 0 5\n", "line 1: '3 3' may be an edge"),
        ("hamilton", "a b\nb\n", "line 2: expected an edge"),
    ],
)
def test_a_bad_file_is_named_with_its_line_and_cause(read, problem, text, message):
    with pytest.raises(InputError, match=f"input.*{message}"):
        read(problem, text)


def test_a_parameter_cannot_override_the_file(read):
    with pytest.raises(InputError, match="its own capacity"):
        read("knapsack", "1 5\n1 2\n", capacity="6")


def test_a_folder_is_read_in_natural_order_without_its_notes(tmp_path):
    for name in ("q10", "q9", "README.md", ".hidden", "best.opt.tour"):
        (tmp_path / name).write_text("4")
    assert [case.name for case in cases("queens", tmp_path)] == [f"{tmp_path}/q9", f"{tmp_path}/q10"]


@pytest.mark.parametrize("problem", PROBLEMS)
@given(st.lists(st.sampled_from([*'0123 ,;\n\n"pecn-', "weight", "value", "1.5", "NAME :", "{"]), max_size=25))
def test_any_text_gives_an_instance_or_a_message_of_ours(problem, tmp_path_factory, pieces):
    (path := tmp_path_factory.mktemp("fuzz") / "input").write_text("".join(pieces))
    try:
        assert cases(problem, path)
    except InputError as error:
        assert "Error" not in str(error)
