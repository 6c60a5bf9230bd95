"""`backbench.solve` from Python."""

import pytest
from commands import EXAMPLES

import backbench

SACK = {"weights": [2, 3, 4], "values": [3, 4, 6], "capacity": 6}


def test_a_given_instance():
    result = backbench.solve("knapsack", instance=SACK, solver="textbook")
    assert (result.ok, result.answer, result.solution) == (True, 9, (1, 0, 1))


def test_a_file_with_decimals():
    assert backbench.solve("knapsack", EXAMPLES / "knapsack/hiking.csv", solver="textbook").answer == "280.5"


def test_all_solutions():
    result = backbench.solve("queens", size=4, solver="textbook", all_solutions=True)
    assert result.solutions == [(1, 3, 0, 2), (2, 0, 3, 1)]


def test_a_wrong_answer_is_not_ok_and_an_unfinished_one_is_no_answer():
    wrong = backbench.solve("knapsack", instance=SACK, solver=lambda sack, search: 7)
    assert (wrong.ok, "brute force" in str(wrong)) == (False, True)
    unfinished = backbench.solve("knapsack", instance=SACK, solver=lambda _, s: s.found([1, 0, 0]) or s.give_up())
    assert (unfinished.ok, unfinished.answer, unfinished.solution) == (True, None, (1, 0, 0))


def test_an_instance_takes_no_size():
    with pytest.raises(backbench.InputError, match="is complete"):
        backbench.solve("knapsack", instance=SACK, size=3)
