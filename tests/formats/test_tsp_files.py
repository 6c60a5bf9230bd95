"""Travelling salesman files: TSPLIB, tables of points, matrices and lists of distances."""

import csv
from pathlib import Path

import pytest
from commands import EXAMPLES
from files import offers, read_path
from support import answer, brute_answer

from backbench import InputError
from backbench.catalog.cases import write_instance
from backbench.problems import tsp

MATRIX = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
FORMS = {
    "FULL_MATRIX": "0 1 2 3 1 0 4\n5 2 4 0 6 3 5 6 0",
    "UPPER_ROW": "1 2 3\n4 5\n6",
    "LOWER_ROW": "1 2 4 3 5 6",
    "UPPER_DIAG_ROW": "0 1 2 3 0 4 5 0 6 0",
    "LOWER_DIAG_ROW": "0 1 0 2 4 0 3 5 6 0",
    "UPPER_COL": "1 2 4 3 5 6",
    "LOWER_COL": "1 2 3 4 5 6",
    "UPPER_DIAG_COL": "0 1 0 2 4 0 3 5 6 0",
    "LOWER_DIAG_COL": "0 1 2 3 0 4 5 0 6 0",
}
HEAD = "TYPE: TSP\nDIMENSION: 2\nEDGE_WEIGHT_TYPE: EUC_2D\n"
POINTS = "NODE_COORD_SECTION\n1 0 0\n2 3 4\n"


def explicit(form, numbers, n=4):
    head = f"TYPE : TSP (by us)\nDIMENSION : {n}\nEDGE_WEIGHT_TYPE : EXPLICIT\nEDGE_WEIGHT_FORMAT : {form}\n"
    return f"{head}EDGE_WEIGHT_SECTION\n{numbers}\nDISPLAY_DATA_SECTION\n1 0.5 7\nEOF\n"


def published(data):
    with (data / "known/tsp.csv").open() as file:
        return {row["instance"]: int(row["upper"]) for row in csv.DictReader(file)}


def public(data, name):
    return read_path("tsp", *data.glob(f"tsp/*/{name}.tsp")).cases[0].instance


@pytest.mark.parametrize("form", FORMS)
def test_tsplib_matrix_forms(read, form):
    assert read("tsp", explicit(form, FORMS[form]))[0].instance.distances() == MATRIX


def test_tsplib_points_in_any_order_and_notation(read):
    case, _ = read("tsp", f"{HEAD.replace('EUC_2D', 'man_3d')}NODE_COORD_SECTION\n 2 -3.0e+00 4 .5\n1\t0 0 0")
    assert (case.instance.points, case.instance.distances()[0][1]) == (((0, 0, 0), (-3, 4, 0.5)), 8)


@pytest.mark.parametrize(
    "name, optimum",
    [
        ("holes.tsp", "200"),  # the rim of a rectangle
        ("one-way.atsp", "10"),  # each city's cheapest exit
        ("matrix.txt", "80"),
        ("legs.csv", "14"),  # a rectangle of 3 by 4
        ("deliveries.csv", "15"),
        ("points.csv", "6.434"),  # twice the root of 2, and twice that of 3.25
    ],
)
def test_examples(name, optimum):
    (case,) = read_path("tsp", EXAMPLES / "tsp" / name).cases
    assert case.notation.answer(brute_answer(case.instance)) == optimum


@pytest.mark.parametrize(
    "text, names",
    [
        ("0 1 2 3\n1 0 4 5\n2 4 0 6\n3 5 6 0\n", "0123"),
        ("4\n0 1 2 3\n1 0 4 5\n2 4 0 6\n3 5 6 0\n", "0123"),
        ("9999,1,2,3\n1,9999,4,5\n2,4,9999,6\n3,5,6,9999\n", "0123"),
        ("0\n1 0\n2 4 0\n3 5 6 0\n", "0123"),
        ("a b c d\n- 1 2 3\n1 - 4 5\n2 4 - 6\n3 5 6 -\n", "abcd"),
        ("Miles between towns\n,a,b,c,d\nb,1,0,4,5\na,0,1,2,3\nc,2,4,0,6\nd,3,5,6,0\n", "abcd"),
        ("km;a;b;c;d\na;;;;\nb;1;;;\nc;2;4;;\nd;3;5;6;\n", "abcd"),
        ("from/to,a,b,c,d\na,0,1,2,3\nb,,0,4,5\nc,,,0,6\nd,,,,0\n", "abcd"),
        ("Our towns,,,,\n,a,b,c,d\na,,1,2,3\nb,,,4,5\nc,,,,6\nd,,,,\n", "abcd"),
        ("a 0 1 2 3\nb 1 0 4 5\nc 2 4 0 6\nd 3 5 6 0\n", "abcd"),
        ("From,To,Distance (km)\na,b,1\na,c,2\nd,a,3\nb,c,4\nb,d,5\nc,d,6\nd,c,6\na,a,\n", "abcd"),
        ("cost source target\n6 4 3\n1 1 2\n2 1 3\n3 1 4\n4 2 3\n5 2 4\n", "1234"),
    ],
)
def test_tables_of_distances(read, text, names):
    case, _ = read("tsp", text)
    assert (case.instance.distances(), "".join(map(case.notation.name, range(4)))) == (MATRIX, names)


def test_a_way_back_may_differ(read):
    assert read("tsp", "from,to,time\na,b,1.5\nb,a,2\n")[0].instance.distances() == [[0, 15], [20, 0]]
    assert read("tsp", '{"matrix": [[0, 1.5], [2, 0]]}')[0].notation.answer(35) == "3.5"


@pytest.mark.parametrize(
    "text, names",
    [
        ("name,x,y\na,0,0\nb,0.3,0\nc,0,-0.4\n", "abc"),
        ("Our stops\nY (m);X (m);Stop;Notes\n0;0;a;first\n0;0,3;b\n-0,4;0;c\n", "abc"),
        (",x,y\n0,0,0\n1,.3,0\n2,0,\u22120.4\n", "012"),
        ("a 0 0\nb 0.3 0\nc 0 -0.4\n", "abc"),
        ("3\n1 0 0\n2 0.3 0\n3 0 -0.4\n", "123"),
        ("0,0\n0.3,0\n0,-0.4\n", "012"),
        ("0 0 a\n0.3 6.123233995736766e-17 b\n0 -0.4 c\n", "abc"),
        ('{"points": [[0, 0], [0.3, 6.123233995736766e-17], [0, -0.4]]}', "012"),
        ("x y z\n0 0 0\n0.3 0 0\n0 0 0.4\n", "012"),
    ],
)
def test_points_keep_their_fractions(read, text, names):
    case, _ = read("tsp", text)
    assert case.notation.answer(brute_answer(case.instance)) == "1.2"
    assert "".join(map(case.notation.name, range(3))) == names


def test_latitudes_and_longitudes_give_kilometres(read):
    expected = [[0, 111_195], [111_195, 0]]  # 6,371 km times pi / 180
    assert read("tsp", "lng,lat,city\n0,45,a\n0,46,b\n")[0].instance.distances() == expected
    assert read("tsp", "a,45,0\nb,46,0\n", metric="GREAT_CIRCLE")[0].instance.distances() == expected


@pytest.mark.parametrize("params, distance", [({"metric": "CEIL_2D"}, 2), ({"scale": "1"}, 1), ({"scale": "10"}, 14)])
def test_a_metric_or_scale_of_ones_own(read, params, distance):
    assert read("tsp", "x,y\n0,0\n1,1\n", **params)[0].instance.distances()[0][1] == distance


@pytest.mark.parametrize(
    "text, cause",
    [
        (HEAD + POINTS + "3 1 1\n", "line 7.*DIMENSION is 2.*3 lines"),
        (HEAD + POINTS.replace("2 3", "1 3"), "line 6.*second line for city 1"),
        (HEAD + POINTS.replace("3 4", "3"), "line 6.*'city x y'"),
        (HEAD + POINTS.replace("3 4", "3 --4"), "line 6.*coordinate"),
        (HEAD + POINTS + "FIXED_EDGES_SECTION\n1 2\n-1\n", "FIXED_EDGES_SECTION is not supported"),
        (HEAD + POINTS + "EDGE_WEIGHT_SECTION\n1\n", "needs EDGE_WEIGHT_TYPE : EXPLICIT"),
        (HEAD.replace("TSP", "CVRP") + POINTS, "TSP or ATSP"),
        (HEAD.replace("EUC_2D", "XRAY1") + POINTS, "found 'XRAY1'"),
        (HEAD.replace(": 2", ": 99999999999") + POINTS, "too many cities.*limit"),
        ("DIMENSION: 2\n" + POINTS, "EDGE_WEIGHT_TYPE"),
        (explicit("UPPER_ROW", "1 2 3 4 5"), "has 6 numbers.*has 5"),
        (explicit("UPPER_ROW", "1 2 3 4 5 -6"), "line 6.*a distance"),
        (explicit("UPPER_ROW", "1", 2001), "too many cities.*limit"),
        (",a,b,c\na,0,1,\nb,1,0,2\nc,3,2,0\n", "line 2.*a distance.*empty"),
        (",a,b,c\na,0,1,2\nb,1,0,2\n", "3 rows|columns|entries"),
        ("0 1 2\n0 0 3\n0 0 0\n", "half of this matrix is 0"),
        ("inf 1 2\n1 inf 4\n2 4 inf\n", "names or distances"),
        ("0 1 2\n1 0 inf\n2 3 0\n", "line 2.*'inf'"),
        ("5\n0 1 2\n1 0 3\n2 3 0\n", "promises 5"),
        ("from,to,km\na,b,1\nb,c,2\n", "no distance between 'a' and 'c'"),
        ("from,to,km\na,b,1\na,b,2\n", "line 3.*already has the distance 1"),
        ("from,to,km\na,b,1\nb,a,2\nb,c,3\nc,a,4\n", "no distance from 'a' to 'c'"),
        ("0 3 0 4\n3 0 5 0\n0 5 0 2\n4 0 2 0\n", "line 1: .*no road"),
        ("from,to\na,b\n", "from,to,distance"),
        ("name,x,y\na,0,0\nb,1\n", "line 3.*coordinate"),
        ("name,x,y\na,0,0\nb,1,5,2\n", "line 3.*4 cells"),
        ("name,x,y\n#1,0,0\nb,1,5\n", "line 2.*row or a comment"),
        ("name,x,y\na,0,0\nb,2,2\nMean,1,1\n", "line 4.*totals"),
        ("a,0,0\nname,x,y\nb,1,1\n", "line 1.*row or a title"),
        ("x,y,lat,lon\n1,2,3,4\n", "rename one pair"),
        ("name,x,y\n", "expected rows"),
        ("x,y\n" + "1,2\n" * 100_001, "too many cities.*limit"),
        ("1,2\n" * 100_001, "too many cities.*limit"),
    ],
    ids=lambda text: text[-40:],
)
def test_bad_files_are_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read("tsp", text)


@pytest.mark.parametrize("mark", ["inf", "INF", "∞", "-", "x", "M", "-1", ""])
def test_a_mark_on_the_diagonal_is_no_heading(read, mark):
    text = "*,10,15,20\n10,*,35,25\n15,35,*,30\n20,25,30,*\n".replace("*", mark)
    assert brute_answer(read("tsp", text)[0].instance) == 80


def test_an_uneven_diagonal_is_a_question(read):
    with pytest.raises(InputError, match="uneven diagonal") as question:
        read("tsp", "1 5 9 2\n2 7 3 3\n3 4 8 1\n5 5 5 5\n")
    assert offers(question.value) == [{"format": "matrix"}]


@pytest.mark.parametrize("format", ["matrix", "n matrix", "text"])
@pytest.mark.parametrize("n", [1, 2, 3])
def test_points_are_written_as_their_distances(read, format, n):
    cities = tsp.Cities(points=((0, 0), (3, 0), (0, 4))[:n])
    assert read("tsp", write_instance(tsp.PROBLEM, cities, format))[0].instance.distances() == cities.distances()


# One of each metric and matrix form in the public files, but for those below.
@pytest.mark.parametrize("name", ["burma14", "ulysses16", "att48", "berlin52", "ch130", "bays29", "bayg29", "gr17"])
def test_published_optima(data, name):
    assert answer("tuned", public(data, name)) == published(data)[name]


def test_published_lengths_of_the_cities_in_their_own_order(data):
    assert tsp.length(public(data, "pcb442"), range(442)) == 221_440  # TSPLIB's own test of EUC_2D


def test_the_published_optimum_with_distances_rounded_up(data):
    # Our own tour: the shortest on the edges of 40 tours from the local search.
    cities, tour = public(data, "dsj1000"), [*map(int, Path(__file__).with_name("dsj1000.tour").read_text().split())]
    assert (tsp.check(cities, tour), tsp.length(cities, tour)) == (None, published(data)["dsj1000"])


@pytest.mark.slow
def test_the_published_optimum_of_an_upper_triangle_with_its_diagonal(data):
    assert answer("tuned", public(data, "si175")) == published(data)["si175"]
