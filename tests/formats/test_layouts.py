"""The notation for numbers in a fixed order reads and writes the same text."""

from dataclasses import dataclass

import pytest
from files import read_path

from backbench import Family, InputError, Problem
from backbench.catalog.cases import write_instance
from backbench.catalog.instance_files import read_files
from backbench.catalog.problems import load_problem

SACK = ("knapsack", {"weights": (3, 4), "values": (30, 50), "capacity": 8})
PATH = ("hamilton", {"n": 3, "edges": ((0, 1), (1, 2))})
ARCS = ("hamilton", {"n": 3, "edges": ((0, 1), (1, 2)), "directed": True})
CARGO = ("loading", {"weights": (5, 6, 7), "capacities": (9, 10)})
BOARD = ("queens", {"n": 8, "fixed": ((0, 3), (2, 4))})
TOUR = ("knight", {"rows": 5, "cols": 6, "start": (1, 2), "closed": True})


def made(sample):
    problem = load_problem(sample[0])
    return problem, problem.instance(**sample[1])


@pytest.mark.parametrize(
    "sample, format, text",
    [
        (SACK, "n capacity (value weight)*", "2 8\n30 3\n50 4\n"),
        (SACK, "capacity n (weight value)*", "8 2\n3 30\n4 50\n"),
        (SACK, "n capacity weight* value*", "2 8\n3 4\n30 50\n"),
        (SACK, "capacity value* weight*", "8\n30 50\n3 4\n"),
        (SACK, "capacity (_ weight value)*", "8\n1 3 30\n2 4 50\n"),
        (SACK, "_ / n (weight value)* capacity", "1\n2\n3 30\n4 50\n8\n"),
        (SACK, "pisinger", "2 8\n30 3\n50 4\n"),
        (SACK, "contest", "2 8\n3 30\n4 50\n"),
        (SACK, "kplib", "2\n8\n30 3\n50 4\n"),
        (SACK, "jooken", "2\n1 30 3\n2 50 4\n8\n"),
        (SACK, "json", '{"weights": [3, 4], "values": [30, 50], "capacity": 8}\n'),
        (PATH, "n m (u v)*", "3 2\n0 1\n1 2\n"),
        (PATH, "n m (u+1 v+1)*", "3 2\n1 2\n2 3\n"),
        (PATH, "m (v+1 u+1)*", "2\n2 1\n3 2\n"),
        (PATH, "n matrix", "3\n0 1 0\n1 0 1\n0 1 0\n"),
        (PATH, "edges", "0 1\n1 2\n"),
        (PATH, "counted-edges", "3 2\n1 2\n2 3\n"),
        (ARCS, "matrix", "0 1 0\n0 0 1\n0 0 0\n"),
        (ARCS, "text", "3 2 1\n0 1\n1 2\n"),
        (ARCS, "directed n (u v)*", "1 3\n0 1\n1 2\n"),
        (CARGO, "c2 c1 n weight*", "10 9 3\n5 6 7\n"),
        (CARGO, "text", "3 9 10\n5 6 7\n"),
        (BOARD, "n m (column+1 row+1)*", "8 2\n4 1\n5 3\n"),
        (TOUR, "cols rows / row+1 column+1 closed", "6 5\n2 3 1\n"),
    ],
)
def test_a_layout_writes_what_it_reads(read, sample, format, text):
    problem, instance = made(sample)
    assert write_instance(problem, instance, format) == text
    assert read(problem.name, text, format=format)[0].instance == instance


@pytest.mark.parametrize("text", ["2 8 3 30 4 50", "2\n8\n3\n30\n4\n50\n", "My sack\n2, 8\n3, 30 # tent\n\n4, 50\n"])
def test_a_layout_that_is_named_takes_other_line_breaks(read, text):
    assert read("knapsack", text, format="n capacity (weight value)*")[0].instance == made(SACK)[1]


@pytest.mark.parametrize(
    "problem, layout, text, message",
    [
        ("knapsack", "(_ weight value)*", "1 2\n3 4\n5 6\n", "line 1: .*does not fit the file at '1 2'"),
        ("knapsack", "n capacity (weight value)*", "3 8\n1 2\n3 4\n", "line 1: .*promises 3 items, but 2"),
        ("knapsack", "n capacity weight* value*", "2 8\n1 2\n3 4\n5\n", "line 4: .*does not fit"),
        ("knapsack", "n capacity (weight value)*", "1 8\n1 x\n", "line 2: expected value"),
        ("knapsack", "n (weight value)*", "1\n1 2\n", "pass --param capacity=VALUE"),
        ("knapsack", "n capacty (weight value)*", "", "did you mean 'capacity'"),
        ("knapsack", "n capacity (weight weight)*", "", "'weight'; choose from _, value"),
        ("knapsack", "n capacity (weight value)", "", r"single name in the layout: '\('"),
        ("hamilton", "n m u*", "", "both numbers of a pair"),
        ("hamilton", "n m (u v)*", "2 1\n1 2\n", "line 2: the edge 1 2 has a vertex outside 0 to 1"),
        ("hamilton", "n m (u+1 v+1)*", "2 1\n0 1\n", "line 2: .*outside 1 to 2"),
        ("hamilton", "(u v)*", "1 2\n2 3\n3 1\n", "line 2: .*outside 0 to 2"),
        ("hamilton", "n matrix", "4\n0 1 1\n1 0 1\n1 1 0\n", "matrix of 4 rows"),
    ],
)
def test_a_layout_or_a_file_that_is_wrong(read, problem, layout, text, message):
    with pytest.raises(InputError, match=message):
        read(problem, text, format=layout)


@pytest.mark.parametrize(
    "sample, format, message",
    [
        (ARCS, "n m (u v)*", "no place for this instance's 'directed'"),
        (BOARD, "n", "no place for this instance's 'fixed'"),
        (TOUR, "rows cols closed", "no place for this instance's 'start'"),
        (PATH, "graphml", "graphml is only read"),
    ],
)
def test_what_cannot_be_written(sample, format, message):
    with pytest.raises(InputError, match=message):
        write_instance(*made(sample), format)


def test_decimals_in_a_layout(here):
    (here / "a").write_text("2 1.5 2\n0.25 1\n")
    assert read_path("loading", "a", format="n c1 c2 weight*").cases[0].instance.capacities == (150, 200)


def test_a_problem_of_ones_own_has_layouts(here):
    @dataclass(frozen=True)
    class Numbers:
        numbers: tuple[int, ...]
        target: int

    problem = Problem(name="sums", instance=Numbers, families={"none": Family(print)}, check=print)
    (here / "a").write_text(text := write_instance(problem, Numbers((4, 5), 9), "target n number*"))
    assert text == "9 2\n4 5\n"
    assert read_files(problem, "find", ["a"], {}, "target n number*").cases[0].instance == Numbers([4, 5], 9)
