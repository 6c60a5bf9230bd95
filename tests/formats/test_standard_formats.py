"""Formats that a library parses, workbooks and gzip: nothing is left out, and nothing else is opened."""

import gzip
import io
import zipfile
from dataclasses import replace
from functools import partial

import pytest
from commands import EXAMPLES
from files import read_path, spelled, workbook

from backbench import InputError
from backbench.catalog.instance_files import read_files
from backbench.catalog.problems import load_problem
from backbench.core.input_limits import MAX_FILE_MB
from backbench.formats.detection import detect
from backbench.formats.graphs import graph_formats
from backbench.problems.knapsack import Knapsack

GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="{}">{}</graph></graphml>'
TWO_NODES = '<node id="a"/><node id="b"/>'
MARKET = "%%MatrixMarket matrix coordinate"


@pytest.mark.parametrize(
    "text, format, graph",
    [
        (GRAPHML.format("directed", TWO_NODES + '<node id="c"/><edge source="b" target="a"/>'), "graphml", "b>a c"),
        ('Creator "x"\ngraph [ node [ id 1 label "Ås" ] node [ id 5 ] edge [ source 1 target 5 ] ]', "gml", "Ås-5"),
        ("graph [ node [ id 1 ] node [ id 2 ]" + " edge [ source 1 target 2 ]" * 2 + " ]", "gml", "1-2 1-2"),
        ("graph [ multigraph 1 directed 1 node [ id 1 ] node [ id 2 ] edge [ source 2 target 1 ] ]", "gml", "2>1"),
        ('*Vertices 3\n1 "a b"\n2 "x"\n3 "x"\n*Arcs\n*Edges\n1 2 1\n1 3 1\n', "pajek", "a b-x a b-x"),
        ("% a comment\n*Vertices 3\n*Arcs\n  2 1\n*Edges\n", "pajek", "2>1 3"),
        ("*Vertices 2\n*Matrix\n0 1\n0 0\n", "pajek", "1>2"),
        ("/* a */\nstrict graph G {\n a -- {b c}; subgraph s { c:n -- d [w=1] }; e\n}\n", "dot", "a-b a-c c-d e"),
        ('digraph { "Mo i Rana" -> Ås -> c }', "dot", "Mo i Rana>Ås Ås>c"),
        (f"{MARKET} pattern symmetric\n% note\n3 3 2\n2 1\n3 2", "matrix-market", "1-2 2-3"),
        (f"{MARKET[1:]} real general\n3 3 2\n2 1 0.5\n3 2 0\n", "matrix-market", "2>1 3"),
        (">>sparse6<<:Fa@x^\n", "sparse6", "0-1 0-2 1-2 5-6 3 4"),  # the example in McKay's description
    ],
)
def test_forms(read, text, format, graph):
    case, note = read("hamilton", text)
    assert (note.format, spelled(case)) == (format, graph)


@pytest.mark.parametrize(
    "text, message",
    [
        ('<!DOCTYPE graphml [<!ENTITY a SYSTEM "other.txt">]>' + GRAPHML.format("directed", "&a;"), "XML entities"),
        (GRAPHML.format("undirected", '<node id="a"><graph><node id="b"/></graph></node>'), "nested"),
        (GRAPHML.format("undirected", TWO_NODES + '<edge source="a" target="b" directed="true"/>'), "as graphml"),
        (GRAPHML.format("undirected", TWO_NODES)[:-12], "as graphml"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "as gml.*undefined target 2"),
        ("*Vertices 3\n*Edges\n1 2\n*Arcs\n2 3\n", "one section"),
        ("*Vertices 3\n*Edgeslist\n1 2 3\n", "one section"),
        ("*Vertices 2\n*Edges\n1 3\n", "2 vertices, but 3"),
        ("graph { a -- b }\ngraph { c }", "one graph"),
        ("graph { a -- b } c -- d }", "one graph"),
        ("graph { a -- }", "as dot"),
        ("digraph { a -> b [dir=none] }", "(?s)direction of edges.*directed=false"),
        (f"{MARKET} pattern general\n3 3 2\n2 1\n", "as matrix-market"),
        (f"{MARKET} pattern general\n3 4 1\n2 1\n", "is square"),
        (f"{MARKET} pattern general\n3 3 99999999999\n2 1\n", "too many entries"),
        (":~~~~~~~~\n", "too many vertices"),
        (":~~??_???\n", "too many vertices without an edge"),
        ("*Vertices 9000000\n*Edges\n1 2\n", "too many vertices without an edge"),
        ("*Vertices 3\n*Matrix\n0 1 0\n0 0 1\n", "3 rows of the matrix, but 2"),
        (GRAPHML.format("undirected", TWO_NODES + '<edge source="a" target="c"/>'), "does not declare"),
        pytest.param(
            "graph { {%s} -- {%s} }" % ((" ".join(map(str, range(2500))),) * 2), "too many edges", id="groups"
        ),
    ],
)
def test_what_a_library_would_misread_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read("hamilton", text)
    assert spelled(read("hamilton", "graph { x -- y }")[0]) == "x-y"  # Graphviz keeps nothing of the last file


def with_member(content, name, change):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(saved := io.BytesIO(), "w", 8, True, 1) as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member.endswith(name) else old.read(member))
    return saved.getvalue()


ITEMS = [["Trip"], [], [None, "Item", "Weight (kg)", "Value"], [None, "a, b", 0.1 + 0.2, 3], [None, "c", 1.234, 4]]


def test_a_workbook(read):
    case, _ = read("knapsack", workbook([["Read me"], ["Made in May"]], ITEMS, []), capacity="2")
    assert (case.instance, case.notation.names) == (Knapsack((300, 1234), (3, 4), 2000), ["a, b", "c"])
    assert read("loading", workbook([[1.2], [800]]), capacities="1,1")[0].instance.weights == (12, 8000)
    assert spelled(read("hamilton", workbook([["from", "to"], [1, 2], [2, 3]]))[0]) == "1-2 2-3"


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: workbook(ITEMS, ITEMS), "on one sheet, but found it on Sheet1, Sheet2"),
        (lambda: workbook([["weight", "value"], [1, "=A2*2"]]), "no saved value"),
        (
            lambda: with_member(workbook(ITEMS), "sheet2.xml", lambda xml: b'<!DOCTYPE a [<!ENTITY a "b">]>' + xml),
            "XML",
        ),
        (lambda: with_member(workbook(ITEMS), "sheet2.xml", lambda xml: xml + b" " * (MAX_FILE_MB << 20)), "megabytes"),
        (lambda: gzip.compress(b"1" * (1 << 20)) * (MAX_FILE_MB + 1), "too many megabytes"),
        (lambda: gzip.compress(b"weight,value\n1,2\n")[:-9], "ended before"),
    ],
)
def test_a_bad_packed_file(read, make, message):
    with pytest.raises(InputError, match=f"(?s)input.*{message}"):
        read("knapsack", make(), capacity="1")


@pytest.mark.parametrize("problem", ["knapsack", "hamilton"])
def test_a_folder_of_gzipped_files(here, problem):
    for path in (EXAMPLES / problem).iterdir():
        (here / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    (here / "best.tour.gz").touch()
    packed, plain = (read_path(problem, folder).cases for folder in (".", EXAMPLES / problem))
    assert [case.instance for case in packed] == [case.instance for case in plain]


def test_no_detector_of_encodings_is_asked(read, monkeypatch):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", lambda data: "shift_jis")
    with pytest.raises(InputError, match="not text in UTF-8"):
        read("knapsack", "name,weight,value\n、,1,2\n".encode("shift_jis"), capacity="1")


def test_another_graph_problem_uses_the_readers_as_they_are(here):
    coloring = replace(load_problem("coloring"), read=partial(detect, formats=graph_formats()))
    (here / "a.g6").write_text("Bw\n")
    (here / "b.hcp").write_text("DIMENSION: 3\nEDGE_DATA_SECTION\n1 2\n-1\nFIXED_EDGES\n2 3\n-1\n")
    cases = read_files(coloring, "optimize", ["."], {}).cases
    assert [case.instance.edges for case in cases] == [((0, 1), (0, 2), (1, 2)), ((0, 1),)]
