"""Tables of best-known values, and a problem that has only files."""

from dataclasses import replace
from itertools import pairwise, permutations
from math import dist
from pathlib import Path

import pytest

from backbench import InputError, compare, merge, solve
from backbench.catalog.known_values import with_known_values
from backbench.catalog.problems import load_problem
from backbench.core.records import Case, Notation

KNAPSACK = load_problem("knapsack")
pytestmark = pytest.mark.usefixtures("here")


def known(text, *names, minimize=False, places=0):
    Path("known.csv").write_text(text)
    cases = [Case("optimize", name, name, notation=Notation(places={"answer": places})) for name in names]
    cases, _ = with_known_values(replace(KNAPSACK, minimize=minimize), cases, "known.csv")
    return [case.best_known and case.best_known[:2] for case in cases]


def test_the_direction_decides_which_column_is_a_solution():
    table = "instance,lower,upper\na,-5,9\nb,,7\n"
    assert known(table, "a", "b", "c") == [(-5, 9), (None, 7), None]
    assert known(table, "a", "b", minimize=True) == [(9, -5), (7, None)]


def test_fractions_are_scaled_like_the_instance_and_rounded_inward():
    assert known("Upper bound;Instance;Lower bound\n9,99;a;1,51\n", "a", places=1) == [(16, 99)]


def test_a_variant_gets_no_row():
    table = "instance,lower,upper\nf5,481.0694,481.0694\n"
    assert known(table, "f5.txt", "f5.half.txt", places=6) == [(481_069_400, 481_069_400), None]


@pytest.mark.parametrize(
    "cell, given, margin",
    [("592.06", "592.06", 50), ("592,10", "592.10", 50), ("590", "590", 5000), ("-5.0e2", "-5.0e+2", 50_000)],
)
def test_a_value_keeps_its_digits_which_say_how_far_it_was_rounded(cell, given, margin):
    Path("known.csv").write_text(f"instance;lower;upper\na;{cell};\n")
    notation = Notation(places={"answer": 4})
    (case,), _ = with_known_values(KNAPSACK, [Case("optimize", "a", "a", notation=notation)], "known.csv")
    assert case.best_known.given == (given, "")
    assert (notation.parse(given), notation.margin(given)) == (case.best_known.value, margin)


def test_the_most_exact_name_counts():
    table = "instance,lower,upper\nDSJC125.1,1,1\nx/s0,2,2\ns0.kp,3,3\nlabel,4,4\nberlin52,5,5\n"
    names = "d/DSJC125.1.col", "d/DSJC125.5.col", "top/x/s0.kp", "y/s0.kp", "many.csv#label", "berlin52.tsp.gz"
    assert known(table, *names) == [(1, 1), None, (2, 2), (3, 3), (4, 4), (5, 5)]


@pytest.mark.parametrize(
    "rows, message",
    [
        ("a,9,5", "line 2: the lower bound of a, 9, is above"),
        ("a,1,2\na,1,3", "line 3: a has other values in line 2"),
        ("a,1,234,1,300", "line 2: expected 3 cells"),
        ("a,1", "line 2: expected 3 cells"),
        ("a,1,many", "line 2: expected a bound"),
        ("a,1.2,1.8", "no objective of a"),
        ("s0,1,2", "names both x/s0 and y/s0"),
        ("other,1,2", "names none of the instances"),
    ],
)
def test_a_bad_table_is_explained(rows, message):
    with pytest.raises(InputError, match=message):
        known(f"instance,lower,upper\n{rows}\n", "a", "x/s0", "y/s0")


SMALLEST = """
from dataclasses import dataclass
from backbench import Problem, Reading

@dataclass(frozen=True)
class Numbers:
    numbers: tuple[int, ...]

PROBLEM = Problem(
    name="smallest", instance=Numbers, tasks=("optimize",), minimize=True,
    check=lambda instance, solution: None, objective=lambda instance, solution: instance.numbers[solution[0]],
    read=lambda source: [Reading({"numbers": tuple(map(int, source.text.split()))})],
    solvers={"first": lambda instance, search: search.found([0])},
)
"""


def test_a_problem_of_files_only_with_known_values(here):
    (here / "smallest.py").write_text(SMALLEST)
    (here / "a.txt").write_text("7 3")
    (here / "b.txt").write_text("2 5")
    (here / "known.csv").write_text("instance,lower,upper\na,0,3\nb,0,4\n")
    runs = compare("smallest.py", ["a.txt", "b.txt"], known="known.csv", out=None).runs
    assert runs["verdict"].tolist() == ["wrong", "ok"]
    assert runs["detail"][0] == "it answers 7, but by the table known.csv there is a solution worth 3"
    for command in (compare, solve):
        with pytest.raises(InputError, match="has no families"):
            command("smallest.py")


LARGEST = """
from dataclasses import dataclass
from backbench import Problem, Reading

@dataclass(frozen=True)
class Share:
    whole: int

def read(source):
    (row,) = source.rows()
    optimum, whole = source.numbers(row, "optimum", "whole")
    yield Reading({"whole": whole}, optimum=optimum)

PROBLEM = Problem(
    name="share", instance=Share, tasks=("optimize",), read=read,
    check=lambda share, solution: None, objective=lambda share, solution: share.whole / 6,
    solvers={"bare": lambda share, search: share.whole / 6},
)
"""


@pytest.mark.parametrize("optimum, verdict", [("1.17", "ok"), ("1.18", "wrong")])
def test_a_real_optimum_in_a_file_keeps_its_decimals(here, optimum, verdict):
    (here / "share.py").write_text(LARGEST)
    (here / "a.txt").write_text(f"{optimum} 7")
    assert solve("share.py", "a.txt").judged.verdict == verdict


# On a map of this width, each of the four diagonals is rounded from 5.657 to 5.7.
ZIGZAG = [(0, 0), (1000, 0), (1000, 4), (996, 8), (992, 12), (988, 16), (984, 20)]


def test_a_published_tour_is_not_held_to_our_rounding_of_each_leg(here):
    tours = ([ZIGZAG[0], *rest, ZIGZAG[0]] for rest in permutations(ZIGZAG[1:]))
    shortest = min(sum(dist(*leg) for leg in pairwise(tour)) for tour in tours)
    (here / "map.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in ZIGZAG))

    def against(length, out=None):
        (here / "known.csv").write_text(f"instance,lower,upper\nmap,{length:.4f},{length:.4f}\n")
        return compare("tsp", "map.csv", known="known.csv", solvers="textbook", out=out)

    for results in (against(shortest, "results"), merge(["results"], "merged")):
        (run,) = results.runs.itertuples()
        assert float(run.answer) - shortest > 0.1
        assert (results.ok, run.verdict, run.gap) == (True, "ok", 0)
    assert not against(shortest - 1).ok


def test_our_rounding_hides_no_gap(here):
    (here / "map.csv").write_text("x,y\n" + "".join(f"{x * 10},0\n" for x in range(101)))
    (here / "known.csv").write_text("instance,lower,upper\nmap,,1996.0\n")
    solvers = {"in_order[exact=false]": lambda cities, search: search.found(range(cities.n))}
    runs = compare("tsp", "map.csv", known="known.csv", solvers=solvers, out=None).runs
    assert runs["gap"].tolist() == [pytest.approx(4 / 1996)]
