"""The judge on each kind of evidence, with deliberately wrong solvers."""

from dataclasses import replace

import numpy as np
import pytest
from support import problem_of, run

from backbench.core.records import Case, Known
from backbench.judging import evidence
from backbench.judging.judge import judge, references
from backbench.problems.hamilton import Graph
from backbench.problems.knapsack import Knapsack
from backbench.problems.loading import Loading
from backbench.problems.queens import Queens

SACK = Knapsack((2, 3, 4), (3, 4, 6), 6)  # the optimum is 9, by items 0 and 2
BEST, POOR = [1, 0, 1], [1, 1, 0]
FOUR = [1, 3, 0, 2], [2, 0, 3, 1]
TRIANGLE = Graph(3, ((0, 1), (1, 2), (2, 0)))


def says(*solutions, answer=None, finishes=True):
    def solve(instance, search):
        for solution in solutions:
            search.found(solution)
        return answer if finishes else search.give_up()

    return solve


def rule(instance, *solvers, task=None, outside=False, known=None):
    """Without `outside`, there is no brute force, published value or trivial solution."""
    problem = (
        problem_of(instance) if outside else replace(problem_of(instance), brute_force=None, known=None, trivial=None)
    )
    case = Case(task or problem.tasks[0], instance, known=known and Known(known, "the file"))
    runs = [replace(run(solver, instance, case.task), solver=name) for name, solver in zip("abcd", solvers)]
    return judge(problem, case, runs, references(problem, case))


@pytest.mark.parametrize(
    "instance, task, solver, kind, evidence",
    [
        (SACK, None, says([1, 1, 1]), "invalid", "over the capacity"),
        (SACK, None, says([1, 1, 1], BEST, finishes=False), "invalid", "over the capacity"),
        (SACK, None, says([0.5, 0, 0]), "invalid", "not a sequence of integers"),
        (SACK, None, says(None), "invalid", "not a sequence of integers"),
        (SACK, None, says(answer=8.999), "invalid", "not a whole number"),
        (SACK, None, says(answer=float("nan")), "invalid", "not a whole number"),
        (SACK, None, says(POOR, answer=9), "contradiction", "worth 7"),
        (Queens(4), "count", says(FOUR[0], FOUR[0]), "duplicate", "twice"),
        (Queens(4), "count", says(*FOUR, answer=1), "contradiction", "2 solutions"),
        (Queens(4), "count", says(answer=-1), "missed", "negative"),
        (TRIANGLE, "count", says([0, 1, 2], [0, 2, 1]), "duplicate", "twice"),
    ],
)
def test_a_run_that_convicts_itself(instance, task, solver, kind, evidence):
    ruling = rule(instance, solver, task=task)
    assert (ruling.verdict, ruling.culprits, ruling.verdicts[0].kind) == ("disagree", ("a",), kind)
    assert evidence in ruling.verdicts[0].detail


@pytest.mark.parametrize(
    "instance, task, wrong, solution",
    [
        (SACK, None, says(POOR), BEST),
        (SACK, None, says(answer=7), BEST),
        (Loading((1, 2), (1, 2)), "optimize", says(), [1, 0]),
        (Queens(4), "count", says(FOUR[0]), FOUR[1]),
        (Queens(4), "count", says(answer=0), FOUR[1]),
        (Queens(4), "find", says(answer=False), FOUR[1]),
    ],
)
def test_one_checked_solution_beats_a_majority_even_from_a_time_out(instance, task, wrong, solution):
    ruling = rule(instance, wrong, wrong, wrong, says(solution, finishes=False), task=task)
    assert ruling.culprits == ("a", "b", "c")
    assert "d found" in ruling.verdicts[0].detail


def test_brute_force_and_known_values_settle_bare_answers():
    assert "brute force" in rule(SACK, says(answer=10), outside=True).verdicts[0].detail
    assert "OEIS" in rule(Queens(12), says(answer=14199), outside=True).verdicts[0].detail
    assert rule(SACK, says(answer=10), says(answer=9), known=9).culprits == ("a",)
    assert rule(Queens(3), says(answer=True), task="find", outside=True).verdicts[0].kind == "overstated"


def test_a_conflict_without_evidence_blames_nobody():
    ruling = rule(SACK, says(BEST), says(BEST), says(answer=10))
    assert (ruling.verdict, ruling.culprits, ruling.answer) == ("disagree", (), None)
    assert {each.verdict for each in ruling.verdicts} == {"disputed"}
    assert "9 by a, b; 10 by c" in ruling.verdicts[0].detail


@pytest.mark.parametrize("stated, outside", [(8, False), (10, True)])
def test_a_wrong_optimum_in_a_file_is_blamed_on_the_file(stated, outside):
    ruling = rule(SACK, says(BEST), known=stated, outside=outside)
    assert (ruling.verdict, ruling.culprits, ruling.verdicts[0].verdict, ruling.answer) == (
        "disagree",
        ("the file",),
        "ok",
        9,
    )


def test_equal_counts_of_different_solutions(monkeypatch):
    assert rule(Queens(4), says(FOUR[0]), says(FOUR[1])).culprits == ("a", "b")
    monkeypatch.setattr(evidence, "MAX_LISTED", 0)  # as when there are too many to keep
    assert [each.verdict for each in rule(Queens(4), says(FOUR[0]), says(FOUR[1])).verdicts] == ["disputed"] * 2
    assert rule(Queens(4), says(*FOUR), says(*FOUR[::-1])).verdict == "agree"


@pytest.mark.parametrize(
    "instance, task, solver",
    [
        (SACK, None, says(BEST, POOR, BEST)),
        (SACK, None, says(np.array([True, False, True]), answer=np.int64(9))),
        (SACK, None, says([1.0, 0.0, 1.0], answer=9.0)),
        (Queens(4), "count", says(FOUR[0], answer=2)),
        (Queens(4), "find", says(answer=np.True_)),
        (TRIANGLE, "count", says([0, 2, 1])),
    ],
)
def test_right_in_an_unusual_way(instance, task, solver):
    assert rule(instance, solver, "textbook", task=task, outside=True).verdict == "agree"


def test_a_time_out_disagrees_with_nobody():
    slow = says(POOR, finishes=False)
    assert [each.verdict for each in rule(SACK, slow, says(BEST)).verdicts] == ["", "ok"]
    assert rule(SACK, slow, says(BEST)).verdict == "single"
    assert rule(SACK, slow, says(BEST), known=9).verdict == "agree"
    assert rule(SACK, slow, slow, outside=True).verdict == "unsolved"


def test_returning_a_solution_is_explained():
    done = run(says(answer=BEST), SACK)
    assert done.status == "crashed"
    assert "search.found" in done.detail
