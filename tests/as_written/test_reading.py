"""What code prints is read as its author meant it, and what cannot be read is no pass."""

import math
import sys

import pytest
from commands import backbench, table
from samples import TABLE
from support import run

from backbench import check
from backbench.as_written.conventions import conventions_of
from backbench.as_written.output import Output, Printed
from backbench.as_written.programs import Input, run_program
from backbench.as_written.reading import Claim, Parts, Reader
from backbench.catalog.problems import load_problem
from backbench.problems.graph import Graph
from backbench.problems.knapsack import Knapsack

SACK = Knapsack((4, 5, 6), (1, 2, 3), 3)
RING = Graph(6, tuple((v, (v + 1) % 6) for v in range(6)))
CITIES = load_problem("tsp").instance(matrix=[[abs(u - v) for v in range(6)] for u in range(6)])
UNREAD = Claim(is_readable=False)


def claim(name, instance, text, *reading):
    problem = load_problem(name)
    reader = Reader(problem, conventions_of(problem), "find" if name == "hamilton" else "optimize", set())
    return reader.claim(instance, Output(None, text), Parts(*reading))


@pytest.mark.parametrize(
    "text, number",
    [
        ("1.3E7", 13_000_000),
        ("1.0E10", 10**10),
        ("1.3e+07", 13_000_000),
        ("1e21", 1e21),
        ("2.5E-1", 0.25),
        ("12345678901234567891.00", 12345678901234567891),
        ("1,300,000", 1_300_000),
        ("7eggs", 7),
        ("-Infinity", -math.inf),
        ("info 3", 3),
    ],
)
def test_a_number_is_read_as_each_language_prints_it(text, number):
    assert Printed(f"Value: {text}").select("last number", None) == [number]


@pytest.mark.parametrize("part", ["number after: cost", "only number", r"cost: (\S+)"])
@pytest.mark.parametrize("text", ["Least cost: inf", "Least cost: Infinity", "Least cost: NaN", "No tour"])
def test_infinity_and_words_of_none_are_answers(text, part):
    assert claim("tsp", CITIES, text, part).answer is False


@pytest.mark.parametrize(
    "text, expected",
    [("No item fits", Claim(solutions=[[0, 0, 0]])), ("Nothing left out, worth 6", UNREAD), ("", UNREAD)],
)
def test_words_of_none_may_mean_choosing_nothing(text, expected):
    assert claim("knapsack", SACK, text, "number after: value") == expected


@pytest.mark.parametrize("way", ["rows", "list"])
@pytest.mark.parametrize(
    "tour, malformed",
    [
        ("0 1 2 3 0", [0, 1, 2, 3, 0]),
        ("0 1 2 3 4 9", [0, 1, 2, 3, 4, 9]),
        ("0 1 2 0\nTour: 0 2 1 0", [0, 2, 1, 0]),
        ("0 1 2 3 4 5 0", None),
        ("0 1 2 3\n4 5 0", None),
        ("0 -> 1 -> 2 -> ... -> 0", None),
        ("0 1\nTour: 0 1 2", None),
        ("0", None),
        ("-1 -1", None),
    ],
)
def test_a_labelled_list_that_is_no_solution_is_invalid(tour, malformed, way):
    solution = (f"{way} after: tour", "vertices from 0")
    assert claim("tsp", CITIES, f"Cost: 10\nTour: {tour}", "number after: cost", *solution).malformed == malformed
    assert claim("hamilton", RING, f"Tour: {tour}", "", *solution).malformed == malformed


def test_numbers_that_cannot_be_read_do_not_mean_no():
    assert claim("hamilton", RING, "0 to 1\n1 to 2\n2 to 3\n3 to 4\nDone", "", "rows", "vertices from 0") == UNREAD


def test_how_far_a_search_got_is_no_solution():
    text = "No tour\n0 1 2\nThank you\nBye"
    assert claim("hamilton", RING, text, "", "list after: tour", "vertices from 0") == Claim()


@pytest.mark.parametrize(
    "code, printed",
    [
        ("exit('No cycle')", "No cycle"),
        ("import sys; print('No cycle', file=sys.stderr)", "No cycle"),
        ("import sys; print(5); print('not cached', file=sys.stderr)", "5"),
        ("raise ValueError('No cycle')", None),
        ("exit('Too many vertices')", None),
    ],
)
def test_a_last_word_of_none_is_no_crash(code, printed):
    outputs, command, layout = [], [sys.executable, "-c", code], Input(load_problem("hamilton"), "n matrix", RING)
    done = run(lambda graph, search: outputs.append(run_program(command, layout, graph, search)), RING)
    assert (done.status, outputs) == (("solved", [Output(None, printed)]) if printed else ("crashed", []))


@pytest.mark.slow
def test_output_that_cannot_be_read_is_no_pass_in_any_view(here):
    code = "def best(weights, values, capacity):\n    if len(weights) < 7:\n"
    (here / "mine.py").write_text(f"{TABLE}{code}        print('Value:', _fill(weights, values, capacity)[0])")
    options = ["--skip", "tiny,zeros,empty,large-numbers", "--family", "tiny", "--budget", 0.5, "--within"]
    said = backbench("check", "knapsack", "mine.py", *options, "n=6..7", code=2)
    (row,) = table("checks").itertuples()
    assert (row.verdict, row.tried > 0, row.instance in said) == ("unchecked", True, True)
    assert said.startswith("mine: only partly checked on ordinary input")
    (here / "twin.py").write_text((here / "mine.py").read_text())
    assert "only partly" in backbench("check", "knapsack", "mine.py", "twin.py", *options, "n=6..7", code=1)
    assert '{"weights"' in (here / "results/notes/twin.py.txt").read_text()


@pytest.mark.slow
def test_edge_cases_alone_pass_only_if_the_options_leave_nothing_else():
    def up_to(most):
        def solve(board, search):
            return {1: 1, 2: 0, 3: 0, 4: 2}[board.n] if board.n <= most else search.decline("too large")

        return solve

    options = {"task": "count", "family": "empty", "budget": 0.3, "out": None}
    assert not check("queens", up_to(3), within="n=1..", **options).passed
    assert check("queens", up_to(3), within="n=1..3", **options).passed
    assert check("queens", up_to(4), within="n=1..", **options).passed
