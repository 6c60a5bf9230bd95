"""Costly checks, which come after the run and may not reach every solution."""

from dataclasses import dataclass

import pytest
from support import run

from backbench import Problem
from backbench.core.problem import Completion
from backbench.judging.after_run import check_run, give_up_checking


@dataclass(frozen=True)
class Nothing:
    pass


def checked(reports, task="optimize", *, most=99, answer=None):
    """A solution is worth its `x`, which must be positive. Only `most` of them can be checked."""

    def complete(instance, solutions, time_s):
        given = (type(solution)(x=solution["x"]) for solution in solutions[:most])
        yield [Completion(solution, solution["x"], "" if solution["x"] > 0 else "too low") for solution in given]

    def solve(instance, search):
        for report in reports:
            search.found(report)
        return answer

    problem = Problem(name="least", instance=Nothing, check=None, objective=id, minimize=True, complete=complete)
    waiting = run(solve, Nothing(), task, problem=problem)
    assert (waiting.solution, waiting.value, len(waiting.unchecked)) == (None, None, len(reports))
    return check_run(problem, Nothing(), task, waiting, 60)[0] if most else give_up_checking(waiting, task, "too slow")


def plain(*values):
    return [{"x": value} for value in values]


def stated(*values):
    return [{"x": value, "_objective": value} for value in values]


def test_the_best_is_found_wherever_it_came():
    done = checked(plain(7, 3, 5))
    assert (done.status, done.answer, done.solution, done.solutions_checked) == ("solved", 3, {"x": 3}, 3)
    assert [value for _, value in done.trace] == [7, 3]


@pytest.mark.parametrize(
    "reports, answer, kind", [(plain(7, -1, 5), None, "invalid"), (stated(7, 5), 4, "contradiction")]
)
def test_a_flaw_shows_after_the_run(reports, answer, kind):
    assert checked(reports, answer=answer).flaw_kind == kind


def test_of_a_model_the_last_solution_is_enough():
    done = checked(stated(9, 8, 7, 6), most=1, answer=6)
    assert (done.status, done.answer, done.solutions_checked, done.solutions_reported) == ("solved", 6, 1, 4)


@pytest.mark.parametrize("reports, most", [(plain(9, 2, 7, 6), 1), (stated(9, 2, 7, 6), 1), (plain(9), 0)])
def test_no_optimum_is_claimed_while_an_unchecked_solution_may_be_better(reports, most):
    done = checked(reports, most=most)
    assert (done.status, done.cause) == ("timeout", "slow-checking")
    assert "could not be checked" in done.detail


def test_a_count_stands_but_its_list_is_compared_only_if_all_of_it_was_checked():
    whole, partial = (checked(plain(1, 2, 3), "count", most=most) for most in (3, 2))
    assert (whole.answer, whole.distinct, partial.answer, partial.distinct, partial.digest) == (3, 3, 3, 2, None)
    assert whole.digest == checked(plain(3, 1, 2), "count").digest is not None
