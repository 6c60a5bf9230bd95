"""Graph files: each gives the right graph, or says what is unclear and how to settle it."""

import networkx
import numpy
import pytest
from commands import EXAMPLES
from files import offers, read_path, spelled
from hypothesis import given
from hypothesis import strategies as st

from backbench import InputError
from backbench.problems.hamilton import Graph

HCP = "NAME : x\nTYPE : HCP\nDIMENSION : 4\nEDGE_DATA_SECTION\n1 2\n2 3\n3 4\n4 1\n1 3\n"


@pytest.mark.parametrize("name", ["house.hcp", "house.col", "house-matrix.txt"])
def test_samples(name):
    (case,) = read_path("hamilton", EXAMPLES / "hamilton" / name).cases
    assert case.instance == Graph(5, ((0, 1), (0, 3), (1, 2), (1, 3), (1, 4), (2, 4), (3, 4)))


@pytest.mark.parametrize(
    "text, format, graph",
    [
        ("0 1 0\n0 0 1\n1 0 0\n", "matrix", "0>1 1>2 2>0"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n", "matrix", "a-b a-c"),
        ("Town,a,b,c\nc,1,0,0\na,0,1,1\nb,1,0,0\n", "matrix", "a-b a-c"),
        ("  a b c\na 0 1 1\nb 1 0 0\nc 1 0 0\n", "matrix", "a-b a-c"),
        ("a,b,c\n0,1,1\n1,0,0\n1,0,0\n", "matrix", "a-b a-c"),
        ("a,0,1,1\nb,1,0,0\nc,1,0,0\n", "matrix", "a-b a-c"),
        (",a,b,c\na,,1,1\nb,1,,\nc,1,,\n", "matrix", "a-b a-c"),
        (",u,v,w\nu,0,1,1\nv,1,0,0\nw,1,0,0\n", "matrix", "u-v u-w"),
        (",1,2,3\n1,0,1,1\n2,1,0,0\n3,1,0,0\n", "matrix", "1-2 1-3"),
        ("0,1,2\n0,1,1\n1,0,0\n1,0,0\n", "matrix", "0-1 0-2"),
        (",a,b\na,0,1\nb,0,0\n", "matrix", "a>b"),
        ("3\n0 1 1\n1 0 0\n1 0 0\n", "matrix", "0-1 0-2"),
        ("0.0 1.0 1.0\n1.0 0.0 0.0\n1.0 0.0 0.0\n", "matrix", "0-1 0-2"),
        ("0 5 3 0\n5 0 0 2\n3 0 0 7\n0 2 7 0\n", "matrix", "0-1 0-2 1-3 2-3"),
        ("0;1,5;0;0\n2;0;0;0\n0;0;0;0\n0;0;0;0\n", "matrix", "0>1 1>0 2 3"),
        ("1 2.0\n2 3.0\n3 1.0\n", "edges", "1-2 2-3 3-1"),
        ("V1,V2,V3\n0,1,1\n1,0,0\n1,0,0\n", "matrix", "V1-V2 V1-V3"),
        ('"","V1","V2","V3"\n"1",0,1,1\n"2",1,0,0\n"3",1,0,0\n', "matrix", "V1-V2 V1-V3"),
        ('"V1" "V2" "V3"\n"1" 0 1 1\n"2" 1 0 0\n"3" 1 0 0\n', "matrix", "V1-V2 V1-V3"),
        (",0,1,2\n0,,,1\n1,,,1\n2,1,1,\n", "matrix", "0-2 1-2"),
        (",1,2,3\na,0,1,1\nb,1,0,0\nc,1,0,0\n", "matrix", "a-b a-c"),
        ("Distances from city to city\n0 1 1\n1 0 0\n1 0 0\n", "matrix", "0-1 0-2"),
        ("node,10,20,35\n10,0,1,1\n20,1,0,0\n35,1,0,0\n", "matrix", "10-20 10-35"),
        ("3 3\n0 1 1\n1 0 1\n1 1 0\n", "matrix", "0-1 0-2 1-2"),
        ("- 1 1\n1 - 0\n1 0 -\n", "matrix", "0-1 0-2"),
        ("0-1\n1 - 2\n2 -- 0\n", "edges", "0-1 1-2 2-0"),
        ("A to B\nB to C\n", "edges", "A-B B-C"),
        ("3\n1 2\n2 3\n3 1\n", "edges", "1-2 2-3 3-1"),
        ("Graph with 3 vertices, 3 edges\n1 2\n2 3\n3 1\n", "edges", "1-2 2-3 3-1"),
        (",A,B,C\na,0,1,1\nb,1,0,0\nc,1,0,0\n", "matrix", "A-B A-C"),
        ("011\n100\n100\n", "matrix", "0-1 0-2"),
        ("From Node To Node Weight\n1 2 2\n2 3 4\n3 1 2\n3 4 1\n", "edges", "1-2 2-3 3-1 3-4"),
        ("Flights from Paris to Rome\nNode 1 Node 2\n1 2\n2 3\n3 1\n", "edges", "1-2 2-3 3-1"),
        (",x,y\n0,0,1\n1,0,3\n2,1,2\n3,2,3\n", "edges", "0-1 0-3 1-2 2-3"),
        (",0,1\n0,a,b\n1,b,c\n2,c,a\n3,a,d\n", "edges", "a-b b-c c-a a-d"),
        ("id,a,b\n1,1,2\n2,1,4\n3,2,3\n4,3,4\n", "edges", "1-2 1-4 2-3 3-4"),
        ("#\tfrom\tto\n1\t1\t2\n2\t1\t3\n3\t2\t3\n", "edges", "1-2 1-3 2-3"),
        ('"from" "to"\n"1" "0" "2"\n"2" "1" "2"\n"3" "0" "1"\n', "edges", "0-2 1-2 0-1"),
        ("a b {}\nc d {'weight': 1, 'x': 2}\nd b {'weight': 1, 'x': 2}\nc a {}\n", "edges", "a-b c-d d-b c-a"),
        ("1 2;\n2 3;\n3 1;\n", "edges", "1-2 2-3 3-1"),
        ("1 2\n2 3\n3 1 # closes it; done\n", "edges", "1-2 2-3 3-1"),
        ("Nodes: 3\n1 2\n2 3\n3 1\n", "edges", "1-2 2-3 3-1"),
        ("3 3\nA B\nB C\nC A\n", "counted-edges", "A-B B-C C-A"),
        ("4 5\n10 20\n20 30\n30 40\n40 10\n10 30\n", "counted-edges", "10-20 20-30 30-40 40-10 10-30"),
        ("0 1\n1 2\n", "edges", "0-1 1-2"),
        ("1 2\n0 1\n2 0\n", "edges", "1-2 0-1 2-0"),
        ("3 1\n1\t2\n2  3 # last\n", "edges", "3-1 1-2 2-3"),
        ("10 20 2.5\n20 30 1\n30 10 7\n", "edges", "10-20 20-30 30-10"),
        ("0 1 {'weight': 3}\n1 2 {}\n2 0 {}\n", "edges", "0-1 1-2 2-0"),
        ("My graph\nleft right\n1 2\n2 3\n", "edges", "1-2 2-3"),
        ("p q 1\nq c 1\nc p 1\n", "edges", "p-q q-c c-p"),
        ("depot 1\ndepot 2\n1 2\n", "edges", "depot-1 depot-2 1-2"),
        ("id,source,target,cost\n1,a,b,5\n2,b,c,\n", "edges", "a-b b-c"),
        ("To City;From City\na;A\n", "edges", "A-a"),
        ("Node 1,Node 2\na,b\nb,c\n", "edges", "a-b b-c"),
        ("from,to\n\u00e9t\u00e9,b\nb,e\u0301te\u0301\n", "edges", "été-b b-été"),
        ("3 3\n0 1 9\n1 2 9\n2 0 9\n", "counted-edges", "0-1 1-2 2-0"),
        ("4 4\n1 2\n2 3\n3 4\n4 1\n", "counted-edges", "1-2 2-3 3-4 4-1"),
        ("3 4\n0 1\n1 2\n2 0\n0 2\n", "counted-edges", "0-1 1-2 2-0 0-2"),
        ("4\n2\n1 2\n2 3\n", "counted-edges", "1-2 2-3 4"),
        ("e 1 2\ne 2 3\ne 3 1\n", "edges", "1-2 2-3 3-1"),
        ("3\n0 1 2\n1 0\n2 0\n", "adjacency", "0-1 0-2"),
        ("Test graph with weights\n0.0 1.0 1.0\n1.0 0.0 0.0\n1.0 0.0 0.0\n", "matrix", "0-1 0-2"),
        ("Data set 3\n3\n0 1 1\n1 0 0\n1 0 0\n", "matrix", "0-1 0-2"),
        ("Graph of towns\nA list of edges\n1 2\n2 3\n3 1\n", "edges", "1-2 2-3 3-1"),
        ("0: 1 2 3\n1: 0 2 3\n2: 1 0 3\n3: 1 2 0\n", "adjacency", "0-1 0-2 0-3 1-2 1-3 2-3"),
        ("0 3\n1 2 3\n2 1 3\n3 0 1 2\n", "adjacency", "0-3 1-2 1-3 2-3"),
        ("0 4 1\n1 0 3 2\n2 1 3 4\n3 1 2 4\n4 0 2 3\n", "adjacency", "0-1 0-4 1-2 1-3 2-3 2-4 3-4"),
        ("E 0 1 7\nE 1 2 5\n", "edges", "0-1 1-2"),
        ("3\n011\n100\n100\n", "matrix", "0-1 0-2"),
        ("0: 1 2\n1: 0 2\n2: 0 1\n", "adjacency", "0-1 0-2 1-2"),
        ("1:2,3\n2:1\n3:1\n4:\n", "adjacency", "1-2 1-3 4"),
        ("My towns\nOslo: Mo i Rana, Ås\nÅs: Oslo\nMo i Rana: Oslo\n", "adjacency", "Oslo-Mo i Rana Oslo-Ås"),
        ("0: [1, 2]\n1: [0, 2]\n2: [0, 1]\n", "adjacency", "0-1 0-2 1-2"),
        ("Oslo Ås Moss\nÅs Oslo\nMoss Oslo\n", "adjacency", "Oslo-Ås Oslo-Moss"),
        ("p edge 3 4\ne 1 2\ne 2 3\n", "dimacs", "1-2 2-3"),
        ("p edge 2 1\nn 1 5\nn 2 7\ne 1 2\n", "dimacs", "1-2"),
        ("3 2 1\n0 1\n1 2\n", "text", "0>1 1>2"),
        ("p 3 1\nc later\ne 1 2\n", "dimacs", "1-2 3"),
        ("c\np edge 2 1\ne 1 2\ne 2 1\n", "dimacs", "1-2 2-1"),
        ("p sp 2 2\na 1 2 7\na 2 1 7\n", "dimacs", "1>2 2>1"),
        (">>graph6<<Bw\n", "graph6", "0-1 0-2 1-2"),
        (HCP + "EOF", "tsplib", "1-2 2-3 3-4 4-1 1-3"),
        (HCP + "-1\nFIXED_EDGES :\n1 2\n-1 \nEOF\n", "tsplib", "1-2 2-3 3-4 4-1 1-3"),
        (HCP + "-1\nDISPLAY_DATA_SECTION\n1 0.5 2\nEOF\n", "tsplib", "1-2 2-3 3-4 4-1 1-3"),
        ("DIMENSION:3\nEDGE_DATA_FORMAT:ADJ_LIST\nEDGE_DATA_SECTION\n1 2 3 -1\n-1\n", "tsplib", "1-2 1-3"),
    ],
)
def test_forms(read, text, format, graph):
    case, note = read("hamilton", text)
    assert (note.format, spelled(case)) == (format, graph)
    assert ("undirected" in note.detail) == (">" not in graph)


@pytest.mark.parametrize(
    "text, unclear, readings",
    [
        ("0 1\n1 0\n", "more than one way", {"--format matrix": "0-1", "--format edges": "0-1 1-0"}),
        ("0 1\n0 0\n", "more than one way", {"--format matrix": "0>1", "--format edges": "0-1 0-0"}),
        (
            "0 5 3\n5 0 2\n3 2 0\n",
            "no edge has vertex 1",
            {"--format matrix": "0-1 0-2 1-2", "--format edges": "0-5 5-0 3-2"},
        ),
        ("0 1 9 9\n1 2 0 0\n2 3 0 0\n3 0 0 0\n", "4 x 4 matrix", {"--format edges": "0-1 1-2 2-3 3-0"}),
        ("0 1 2 3\n1 0 0 0\n2 0 0 0\n3 0 0 0\n", "a row, or names", {"--format matrix": "0-1 0-2 0-3"}),
        (
            "3 2\n1 2\n1 3\n",
            "more than one way",
            {"--format edges": "3-2 1-2 1-3", "--format counted-edges": "1-2 1-3"},
        ),
        ("3 9\n1 2\n2 3\n3 1\n", "'3 9' may be an edge.*3 edges follow", {"--format edges": "3-9 1-2 2-3 3-1"}),
        ("4 4\n1 2\n2 3\n3 4\n", "'4 4' may be an edge.*3 edges follow", {"--format edges": "4-4 1-2 2-3 3-4"}),
        (
            "5 4\n1 2\n2 3\n3 4\n1 5\n1 3\n",
            "'5 4' may be an edge.*5 edges follow",
            {"--format edges": "5-4 1-2 2-3 3-4 1-5 1-3"},
        ),
        ("5 6\n1 2\n2 3\n3 4\n4 6\n1 3\n2 5\n", "'5 6' may be an edge", {}),
        ("# Nodes: 3 Edges: 9\n0 1\n1 2\n2 0\n", "line 1: .*9 edges, but 3", {"--format edges": "0-1 1-2 2-0"}),
        ("# Nodes: 4 Edges: 3\n0 1\n1 2\n2 0\n", "line 1: .*4 vertices, but 3", {"--param n=4": "0-1 1-2 2-0 3"}),
        ("0,1\n1,2\n2,3\n3,1\n", "line 1: this may be a header", {"--format edges": "0-1 1-2 2-3 3-1"}),
        ("0,1\n1,2\n2,3\n", "may be a header", {"--format edges": "0-1 1-2 2-3", "--format headed-edges": "1-2 2-3"}),
        ("u v\nv w\nw u\n", "may be a header", {"--format edges": "u-v v-w w-u", "--format headed-edges": "v-w w-u"}),
        ("v1 v2\n" + "a b\n" * 60 + "v2 a\n", "may be a header", {"--format edges": "v1-v2 " + "a-b " * 60 + "v2-a"}),
        ("3 4\n1 2\n2 3\n3 1\n1 3\n", "'3 4' may be an edge", {"--format counted-edges": "1-2 2-3 3-1 1-3"}),
        ("4 2\n1 2\n2 3\n", "one way", {"--format counted-edges": "1-2 2-3 4", "--format edges": "4-2 1-2 2-3"}),
        ("a b\nb c\nc\n", "adjacency list", {"--param directed=true": "a>b b>c", "--param directed=false": "a-b b-c"}),
        ("0 1 4\n1 0 2\n2 1 3\n3 2 4\n4 3 0\n", "one way", {"--format adjacency": "0-1 0-4 1-2 2-3 3-4"}),
        ("Graph: K2\n1: 2\n2: 1\n3: 4\n", "'4' has no line of its own", {}),
        ("A,B\nB,C\nC,D\nD,A,ferry\n", "line 4: expected an edge", {}),
        ("1 -> 2\n2 -> 3\n", "'->' suggests", {"--param directed=true": "1>2 2>3"}),
        ("4\n1 2\n2 3\n1 3\n", "line 1: .*4 vertices, but 3", {"--param n=4": "1-2 2-3 1-3 4"}),
        ("N=4\n1 2\n2 3\n3 1\n", "line 1: .*4 vertices, but 3", {"--param n=4": "1-2 2-3 3-1 4"}),
        ("# 4 vertices\n1 2\n2 3\n3 1\n", "line 1: .*4 vertices, but 3", {"--param n=4": "1-2 2-3 3-1 4"}),
        ("Graph A\nA B\nB C\nC A\n", "line 1: 'Graph' may be no vertex", {}),
        ("from,to,km,open\na,b,5,Y\nb,c,7,N\n", "column 4 may say whether", {"--format edges": "a-b b-c"}),
        ("A,B,5\nB,C,3\nC,D,2\nD,A\n", "line 4: expected an edge", {}),
        ("from,to\n1,2\n3,NA\n1,NA\n", "line 3: 'NA' may be no vertex", {"--format edges": "1-2 3-NA 1-NA"}),
        ("A-B 5\nB-C 3\nC-A 5\n", "'C-A' may be no vertex", {}),
        (
            "1,1,2\n2,1,4\n3,2,3\n4,3,4\n",
            "one way",
            {"--format edges": "1-1 2-1 3-2 4-3", '--format "(_ u+1 v+1)*"': "1-2 1-4 2-3 3-4"},
        ),
        (
            ",a,b,All\na,0,1,1\nb,1,0,1\nAll,1,1,2\n",
            "line 4: 'All' may be totals",
            {"--format matrix": "a-b a-All b-All All-All"},
        ),
        ("1 2\n2 4\n4 1\n", "no edge has vertex 3", {"--param n=4": "1-2 2-4 4-1 3", "--format edges": "1-2 2-4 4-1"}),
        ("town,neighbour\na,b\nb,c\n", "may be a header", {"--format edges": "town-neighbour a-b b-c"}),
        ("Graph 1\n1 2\n2 3\n3 1\n", "line 1: 'Graph' may be no vertex", {"--format edges": "Graph-1 1-2 2-3 3-1"}),
        ("from,to\na,b\nTotal,1\n", "line 3: 'Total' may be no vertex", {"--format edges": "a-b Total-1"}),
        ("1 2\n2 3\n3 1\n0 0\n", "line 4: '0' may be no vertex", {"--format edges": "1-2 2-3 3-1 0-0"}),
        (
            "Oslo Bergen\nbergen Oslo\n",
            "line 2: .*may be the vertex 'Bergen'",
            {"--format edges": "Oslo-Bergen bergen-Oslo"},
        ),
        ("1 2 3\n2 3 1\n3 1 2\n", "more than one way", {"--format edges": "1-2 2-3 3-1"}),
        ("a,b,1\nb,c,0\n", "whether the edge is there", {"--format edges": "a-b b-c"}),
        ("from,to,linked\na,b,1\nb,c,0\n", "whether the edge is there", {"--format edges": "a-b b-c"}),
        (
            "# Directed graph\n0 1\n1 2\n",
            "line 1: 'Directed' suggests",
            {"--param directed=true": "0>1 1>2", "--param directed=false": "0-1 1-2"},
        ),
        ("Source,Target,Type\na,b,Directed\n", "line 2: 'Directed' suggests", {"--param directed=true": "a>b"}),
        (
            ",a,b,c\na,,1,1\nb,,,1\nc,,,\n",
            "half of this matrix is empty",
            {"--param directed=false": "a-b a-c b-c", "--param directed=true": "a>b a>c b>c"},
        ),
    ],
)
def test_an_ambiguous_graph_is_settled_as_the_message_says(read, text, unclear, readings):
    with pytest.raises(InputError, match=f"input.*{unclear}") as refusal:
        read("hamilton", text)
    for option, graph in readings.items():
        (options,) = offers(f" {option}")
        assert options in offers(refusal.value)
        assert spelled(read("hamilton", text, **options)[0]) == graph


@pytest.mark.parametrize(
    "text, message",
    [
        (HCP, "cut short"),
        (HCP + "1 5\n-1\n", "line 10: vertex 5"),
        (HCP + "-1\nFIXED_EDGES :\n1 3\n-1\n", "line 12: FIXED_EDGES asks"),
        (HCP + "-1\nFIXED_EDGES_SECTION\n2 4\n-1\n", "line 12: FIXED_EDGES asks"),
        (HCP + "-1\nEDGE_WEIGHT_SECTION\n1 2 3\n", "line 11: EDGE_WEIGHT_SECTION is not supported"),
        (HCP.replace("HCP", "ATSP") + "-1\n", "line 2: expected TYPE : HCP"),
        (f"{HCP}-1\nEOF\n{HCP}-1\n", "line 12: a second NAME"),
        ("p edge 3 3\ne 1 2\n", "line 1: .*3 edges, but 1"),
        ("p edge 3 1\ne 1 2\ne 2 3\n", "line 1: .*1 edges, but 2"),
        ("p edge 3 1\ne 0 2\n", "line 2: vertex 0 is outside 1 to 3"),
        ("3 2 0\n0 1\n", "line 1: .*2 edges, but 1"),
        ("Bw\nDw\n", "line 2: not a graph"),
        ("0 1 1 0\n1 0 1\n1 1 0 1\n0 0 1 0\n", "line 2: a matrix of 4 rows needs one row of 4"),
        ("0 1 1 0\n1 0 1 0\n1 1 0 1\n", "line 1: .*a row of a square matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nd,1,0,0\n", "line 4: the row 'd' must have the name of a column"),
        ("1.1 2\n2 1.10\n", "line 2: .*may be the vertex '1.1'"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\nTotal,2,1,1\n", "line 1: .*a row of a square matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\nd,1,0,0\n", "line 1: .*a row of a square matrix"),
        (",a,b,c\na,NaN,1,1\nb,1,0,0\nc,1,0,0\n", "line 2: expected an entry"),
        ("Title\np edge 2 1\ne 1 2\n", "line 1: expected 'p edge"),
        ("from,to\nOslo,Bergen\nBergn,Bodø\nBodø,Oslo\n", "line 2: 'Bergen' .*may be the vertex 'Bergn'"),
        ("0 4 999 2\n4 0 3 999\n999 3 0 5\n2 999 5 0\n", "999 may stand for no edge"),
        ("0 1 0 1\n0 0 1 0\n0 0 0 1\n0 0 0 0\n", "half of this matrix is empty"),
        ("from,to\n", "line 1: expected edges under the header"),
        ("3 3 0\n0 1 5\n1 2 5\n2 0 5\n", "line 1: .*may be an edge, or the numbers"),
        ("New York Boston\nBoston Chicago\nChicago Denver\nDenver Boston\n", "line 1: expected an edge"),
        ('node,neighbours\n1,"2,4"\n2,"1,3"\n3,"2,4"\n4,"1,3"\n', "line 3: .*a list"),
        ("0 2\n1 {}\n3 {}\n1 1\n2 {}\n", "line 2: '{}' is no name"),
        ("from,to\n1,2\n2,3\nfrom,to\n3,1\n", "line 4: expected an edge.*'from to'"),
        (",A,B,C\nb,1,0,1\na,0,1,0\nc,0,1,0\n", "line 2: the row 'b' must have the name of a column"),
        ("a,b\nb,\nc,a\na,c\n", "line 2: expected an edge"),
        ("a,b\n,c\nc,a\n", "line 2: a cell is empty"),
        ("#REF!,2\n2,3\n3,4\n", "line 1: '#REF!' is no name"),
        (",1,2,3\n1,0,1,1\n3,1,0,0\n", "line 1: .*a row of a square matrix"),
        ("node,10,20,35\n10,0,1,1\n35,1,0,0\n", "line 1: .*a row of a square matrix"),
        ("011\n100\n", "line 2: expected an edge"),
        ("5\n0: 1\n1: 0\n", "line 1: expected a vertex, a colon"),
        ("0: 1\n1: 0\n\n0: 1\n", "line 4: '0' has a second line"),
        ("3 3\nfrom to\na b\n", "line 1: '3 3' may be a title or part"),
        ("Oslo Ås\nMoss Bodø\nMo Vik\nResults, May\n", "line 4: "),
        ("1 => 2\n2 => 1\n", "line 1: '=>' is no name"),
        ("V = {1,2,3,4}\n1 2\n2 3\n3 1\n", "line 1: expected an edge"),
        ("AB\nBC\nCA\n", "line 1: not a graph in graph6"),
        ("id,x,y\n1,0,0\n2,3,4\n", "line 1: these are coordinates"),
        ("(0, 1)\n(1, 2)\n", r"line 1: '\(0' is no name"),
    ],
)
def test_a_bad_file_is_named_with_its_line_and_cause(read, text, message):
    with pytest.raises(InputError, match=f"input.*{message}"):
        read("hamilton", text)


def test_the_note_shows_a_mistyped_name(read):
    _, note = read("hamilton", "from,to\nOslo,Bergen\nBergn,Bodø\nBodø,Oslo\n", format="edges")
    assert "4 vertices, 3 edges, undirected; named only once: 'Bergen', 'Bergn'" in note.detail


WRITERS = {
    "edges": networkx.write_edgelist,
    "weighted edges": lambda graph, path: networkx.write_edgelist(graph, path, delimiter=",", data=["weight"]),
    "edge table": lambda graph, path: networkx.to_pandas_edgelist(graph).to_csv(path),
    "matrix": lambda graph, path: numpy.savetxt(path, networkx.to_numpy_array(graph, weight=None)),
    "matrix table": lambda graph, path: networkx.to_pandas_adjacency(graph).to_csv(path),
    "graph6": networkx.write_graph6,
}


@pytest.mark.parametrize("writer", WRITERS)
@given(n=st.integers(4, 70), seed=st.integers(0, 1000))
def test_what_networkx_wrote_is_read_back(tmp_path_factory, writer, n, seed):
    graph = networkx.compose(networkx.cycle_graph(n), networkx.gnm_random_graph(n, n, seed))
    networkx.set_edge_attributes(graph, 2.5, "weight")
    WRITERS[writer](graph, path := tmp_path_factory.mktemp("graph") / "graph")
    read = read_path("hamilton", path).cases[0].instance
    assert (read.n, read.directed, {*map(frozenset, read.edges)}) == (n, False, {*map(frozenset, graph.edges)})
