"""What the verdict says and advises, on generated instances and on the user's data."""

import json
import os
import runpy
import shlex
import subprocess
from dataclasses import asdict
from pathlib import Path

import pytest
from commands import COMMAND, EXAMPLES

from backbench import InputError, check, compare, worst
from backbench.api.checking import rerun
from backbench.searches.examiner import Fault
from backbench.searches.slow_inputs import Climb
from backbench.testing import assert_solves

ONLY_ORDINARY = "tiny,zeros,empty,large-numbers"
GREEDY = """
def solve(sack, search):
    room, taken = sack.capacity, []
    for weight in sack.weights:
        taken.append(weight <= room or OVERFILLS)
        room -= weight * taken[-1]
    search.found(taken)
"""
# A problem with no families, no brute force and no solvers: the largest sum of numbers, no two of them neighbours.
FILES_ONLY = """
from dataclasses import dataclass
from backbench import Problem

@dataclass(frozen=True)
class Row:
    numbers: tuple

def table(row, search):
    without = within = 0
    for number in row.numbers:
        without, within = max(without, within), without + number
    return max(without, within)

def every_choice(row, search):
    n = len(row.numbers)
    for bits in range(1 << n):
        search.node()
        if not bits & bits >> 1:
            search.found([bits >> i & 1 for i in range(n)])

def odd_or_even(row, search):
    return max(sum(row.numbers[::2]), sum(row.numbers[1::2]))

PROBLEM = Problem(
    name="apart",
    instance=Row,
    tasks=("optimize",),
    check=lambda row, taken: "neighbours" if any(a and b for a, b in zip(taken, taken[1:])) else None,
    objective=lambda row, taken: sum(number * one for number, one in zip(row.numbers, taken)),
    size=lambda row: len(row.numbers),
    shrink=lambda row: (Row((*row.numbers[:i], *row.numbers[i + 1 :])) for i in range(len(row.numbers))),
)
"""


@pytest.fixture
def apart(here):
    (here / "apart.py").write_text(FILES_ONLY)
    (here / "short.json").write_text(json.dumps({"numbers": [5, 1, 1, 5, 2, 1, 7]}))
    (here / "long.json").write_text(json.dumps({"numbers": [3, 1, 4, 1, 5, 9, 2, 6] * 5}))
    return "apart.py"


def test_valid_solutions_that_are_not_the_best_get_their_gap_and_the_hint(here):
    (here / "greedy.py").write_text(GREEDY.replace("OVERFILLS", "False"))
    options = {"skip": ONLY_ORDINARY, "within": "n=..6", "budget": 0.4, "out": None}
    result = check("knapsack", "greedy.py", **options)
    first_line = str(result).partition("\n")[0]
    assert "valid, but not always the best" in first_line and "the answer and the solution" in first_line
    assert not result.passed and "mean gap" in str(result) and "[exact=false]" in str(result)
    assert "fixed array" not in str(result)
    heuristic = check("knapsack", "greedy.py[exact=false]", **options)
    assert heuristic.passed and str(heuristic).partition("\n")[0].endswith("Checked: the solution")


@pytest.mark.slow
def test_an_invalid_solution_outranks_one_that_is_not_the_best(here):
    (here / "greedy.py").write_text(GREEDY.replace("OVERFILLS", "len(sack.weights) > 4"))
    result = check("knapsack", "greedy.py", skip=ONLY_ORDINARY, family="tiny", within="n=..6", out=None)
    assert "is invalid" in result.fault.evidence and "exact=false" not in str(result)


@pytest.mark.slow
def test_a_rare_fault_that_needs_many_items_is_not_called_a_fixed_array():
    best_value = runpy.run_path(str(EXAMPLES / "bare_number.py"))["best_value"]

    def rarely_wrong(sack, search):
        return best_value(sack.weights, sack.values, sack.capacity) - (
            len(sack.weights) == 9 and sack.capacity % 4 == 1
        )

    said = str(check("knapsack", rarely_wrong, family="tiny", skip=ONLY_ORDINARY, budget=3, out=None))
    assert "--within n=..8" in said and "fixed array" not in said


@pytest.mark.slow
def test_a_heuristic_that_never_ends_hangs(here, monkeypatch):
    (here / "endless.py").write_text("def solve(sack, search):\n    while True:\n        search.node()\n")
    monkeypatch.setattr("backbench.searches.checking.PATIENCE_S", 0.2)
    result = check("knapsack", "endless.py[exact=false]", skip=ONLY_ORDINARY, time_limit=0.1, out=None)
    assert (result.fault.verdict, result.rounds[0].failure.runs[0].is_exact) == ("hangs", False)


@pytest.mark.slow
def test_a_fault_on_a_self_loop_is_a_remark():
    def ignores_loops(graph, search):
        from dataclasses import replace

        from backbench.handwritten.textbook.coloring import solve

        solve(replace(graph, edges=[(u, v) for u, v in graph.edges if u != v]), search)

    result = check("coloring", ignores_loops, within="n=..5", budget=1, out=None)
    assert result.passed and not result.faults
    assert {row.inputs: row.verdict for row in result.rows}.items() >= {("multigraph", "ok"), ("loops", "remark")}


def test_an_answer_that_nothing_confirms_does_not_pass(apart):
    with pytest.raises(AssertionError, match="nothing confirms"):
        assert_solves(apart, "apart.py:table", "short.json")
    assert_solves(apart, "apart.py:table", "short.json", expected=17)


@pytest.mark.slow
def test_output_that_cannot_be_read_does_not_pass_a_test(here):
    (here / "mine.py").write_text(
        (EXAMPLES / "bare_number.py").read_text().partition("def solve")[0].replace("best_value", "_table")
        + "def knapsack(weights, values, capacity):\n"
        "    print('Value:', _table(weights, values, capacity) if len(weights) < 30 else '?')\n"
    )
    with pytest.raises(AssertionError, match="fails on"):
        assert_solves("knapsack", "mine.py:knapsack", {"weights": [1] * 30, "values": [1] * 30, "capacity": 2})


def test_a_problem_with_only_files_says_what_it_needs(apart):
    with pytest.raises(InputError, match="--data"):
        check(apart, "apart.py:table")
    with pytest.raises(InputError, match="cannot confirm itself"):
        check(apart, "apart.py:table", data="short.json", against="apart.py:table")
    result = check(apart, "apart.py:table", data="short.json", skip="cut", out=None)
    assert not result.passed and "no other solver" in str(result) and "--against" in str(result)


@pytest.mark.slow
def test_a_fault_on_given_data_is_shrunk_and_reruns(apart):
    result = check(apart, "apart.py:odd_or_even", data="short.json", against="apart.py:every_choice")
    assert [(row.inputs, row.verdict) for row in result.rows] == [("given", "wrong")]
    assert len(result.fault.instance["numbers"]) == 4  # with three, one of the two alternations is the best
    assert "fails on" in rerun(result.fault.folder)


@pytest.mark.slow
@pytest.mark.parametrize("solver, verdict", [("table", "ok"), ("odd_or_even", "wrong")])
def test_data_that_is_too_hard_is_cut(apart, solver, verdict):
    options = {"data": "long.json", "against": "apart.py:every_choice", "time_limit": 0.1, "budget": 2, "out": None}
    result = check(apart, f"apart.py:{solver}", **options)
    assert [(row.inputs, row.verdict) for row in result.rows] == [("given", "unchecked"), ("cut", verdict)]
    assert result.passed == (verdict == "ok") and "--against" not in str(result)


@pytest.mark.slow
def test_the_rerun_command_works_from_where_each_place_says_without_pytest(here):
    (here / "no_pytest").mkdir()
    (here / "no_pytest/pytest.py").write_text("raise ImportError")
    (solver := here / "mine.py").write_text("def solve(board, search):\n    return 3\n")
    (fault,) = compare("queens", family="empty", sizes=4, solvers="mine.py", out="my results").faults
    assert fault.facts_for_page["rerun"] in Path("my results/report.html").read_text()

    def exit_code(command, folder):
        words = [*COMMAND, *shlex.split(command)[1:]]
        return subprocess.run(words, cwd=folder, env=os.environ | {"PYTHONPATH": str(here / "no_pytest")}).returncode

    assert (exit_code(fault.rerun, "."), exit_code(fault.facts_for_page["rerun"], "my results")) == (1, 1)
    solver.write_text("def solve(board, search):\n    return 2\n")
    assert exit_code(fault.rerun, ".") == 0
    assert Fault(**json.loads(json.dumps(asdict(fault)))) == fault


def test_ctrl_c_in_worst_keeps_the_best_so_far(here, monkeypatch):
    record, nodes = Climb._record, []

    def record_then_interrupt(climb, trial):
        record(climb, trial)
        nodes.append(trial.runs[0].nodes)
        if len(nodes) == 20:
            raise KeyboardInterrupt

    monkeypatch.setattr(Climb, "_record", record_then_interrupt)
    with pytest.raises(KeyboardInterrupt) as interruption:
        worst("hamilton", "textbook", size=6, budget=60)
    result = interruption.value.result
    assert result.worst.score == max(nodes) and "interrupted" in str(result)
    assert json.loads(Path("results/worst/instance.json").read_text())["n"] == 6
