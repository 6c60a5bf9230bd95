"""Brute force, known values and witnesses count only while they stand, and trivial solutions count at any size."""

import runpy

import pytest
from commands import SOLVERS, backbench

from backbench import check, compare
from backbench.problems import queens

ORACLE = SOLVERS / "bad_oracle.py"


def test_a_refuted_brute_force_lets_no_wrong_solver_pass():
    result = check(ORACLE, f"{ORACLE}:first_only", budget=2, out=None)
    assert (result.fault.verdict, result.passed) == ("wrong", False)
    assert "brute force is itself at fault" in str(result)


def test_a_solver_that_shares_the_fault_of_the_brute_force_is_caught():
    assert check(ORACLE, lambda prizes, search: 0, budget=2, out=None).fault.answer == "0"


def test_a_refuted_brute_force_convicts_no_right_solver():
    result = check(ORACLE, lambda prizes, search: sum(prizes.values), budget=0.3, out=None)
    assert (result.fault, result.passed) == (None, False)
    assert "brute force is itself at fault" in str(result)


def test_a_refuted_brute_force_is_reported_by_both_commands(here):
    assert "brute force is itself at fault" in backbench("check", ORACLE, "take_all", "--budget", 0.2, code=1)
    assert "brute force is itself at fault" in compare(ORACLE, out=None).verdict


def without_brute_force(here, solvers):
    (here / "prizes.py").write_text(
        f"{ORACLE.read_text()}\nfrom dataclasses import replace\n"
        f"PROBLEM = replace(PROBLEM, brute_force=None, solvers={solvers})\n"
    )
    return check("prizes.py", "prizes.py:take_all", budget=0.3, out=None)


def test_a_refuted_witness_confirms_nothing(here):
    result = without_brute_force(here, "{'witness': first_only}")
    assert (result.passed, result.tally.checked.total()) == (False, 0)
    assert "witness is itself at fault" in str(result)


def test_an_answer_that_nothing_confirms_is_no_pass(here):
    result = without_brute_force(here, "{}")
    assert (result.passed, result.tally.checked.total(), result.tally.unconfirmed > 0) == (False, 0, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "problem, options, returned",
    [
        ("knapsack", {"family": "uncorrelated"}, None),
        ("knapsack", {"family": "uncorrelated"}, -1),
        ("knapsack", {"family": "uncorrelated"}, 0),
        ("loading", {"family": "random", "params": {"capacities": [10**6, 10**6]}}, None),
        ("loading", {"family": "random", "params": {"capacities": [0, 10**6]}, "task": "find"}, False),
        ("queens", {"family": "empty"}, 0),
        ("queens", {"family": "empty", "task": "find"}, None),
        ("hamilton", {"family": "threshold", "params": {"density": 99}}, False),
    ],
)
def test_a_trivial_solution_refutes_at_any_size(problem, options, returned):
    results = compare(problem, sizes=30, seeds=1, solvers=lambda *_: returned, out=None, **options)
    assert results.runs["verdict"].tolist() == ["wrong"]


def test_a_trivial_solution_neither_confirms_nor_accuses_a_right_answer():
    solve = runpy.run_path(str(SOLVERS.parents[1] / "examples/bare_number.py"))["best_value"]
    results = compare(
        "knapsack", family="tiny", sizes=30, solvers=lambda s, _: solve(s.weights, s.values, s.capacity), out=None
    )
    assert set(results.agreement["verdict"]) == {"single"}
    assert not results.runs["confirmed"].any()


def test_the_staircase_solves_every_empty_board_from_four():
    boards = map(queens.Queens, range(1, 200))
    assert [board.n for board in boards if all(queens.check(board, each) for each in queens.trivial(board))] == [2, 3]
