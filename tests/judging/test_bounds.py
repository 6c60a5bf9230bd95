"""Bounds, heuristics and best-known values before the judge, in both directions of optimisation."""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from math import inf, nan

import numpy as np
import pytest
from support import problem_of, run

from backbench import solve
from backbench.core.records import BestKnown, Case
from backbench.judging.evidence import whole_bound
from backbench.judging.judge import judge, references
from backbench.problems.knapsack import Knapsack

SACK = Knapsack((2, 3, 4), (3, 4, 6), 6)
BEST, POOR = [1, 0, 1], [1, 1, 0]  # worth 9 and 7
MOST = problem_of(SACK)
LEAST = replace(MOST, minimize=True, objective=lambda sack, taken: -MOST.objective(sack, taken))


@pytest.fixture(params=[1, -1], ids=["maximize", "minimize"])
def rule(request):
    """Each solver is a dictionary. Its numbers are as when maximising, and are negated for minimising."""
    sign = request.param
    problem = replace(MOST if sign == 1 else LEAST, trivial=None)

    def signed(number):
        return None if number is None else sign * number

    def one(name, found=None, bound=None, answer=None, exact=False):
        def solver(sack, search):
            if bound is not None:
                search.bound(signed(bound))
            if found:
                search.found(found)
            return signed(answer)

        return replace(run(solver, SACK, problem=problem, exact=exact), solver=name)

    def rule(*solvers, known=None, brute_force=False):
        case = Case("optimize", SACK, best_known=known and BestKnown(*map(signed, known), "the table"))
        outside = references(problem if brute_force else replace(problem, brute_force=None), case)
        ruling = judge(problem, case, [one(name, **each) for name, each in zip("abc", solvers)], outside)
        kinds = [each.kind or each.verdict for each in ruling.verdicts]
        return kinds, ruling.culprits, signed(ruling.best_known), signed(ruling.known_bound)

    return rule


def test_a_bound_that_anything_beats_is_wrong(rule):
    assert rule({"bound": 8}, {"found": BEST})[:2] == (["bound", ""], ("a",))
    assert rule({"bound": 8, "found": BEST, "exact": True})[0] == ["bound"]
    assert rule({"bound": 8, "answer": 9})[0] == ["bound"]
    assert rule({"bound": 8}, brute_force=True)[0] == ["bound"]
    assert rule({"bound": 8}, known=(9, None))[0] == ["bound"]
    assert rule({"bound": 9}, {"found": BEST}, brute_force=True) == (["", ""], (), 9, 9)


def test_a_bare_answer_past_a_bound_is_a_dispute(rule):
    assert rule({"bound": 9}, {"answer": 10, "exact": True}, {"found": POOR})[:2] == (["disputed", "disputed", ""], ())


def test_a_heuristic_is_wrong_only_if_it_claims_too_much(rule):
    assert rule({"found": POOR}, {"answer": 7}, {}, brute_force=True)[:2] == (["", "", ""], ())
    assert rule({"answer": 10}, brute_force=True)[0] == ["overstated"]
    assert rule({"found": POOR, "answer": 9})[0] == ["contradiction"]


def test_best_known_values(rule):
    assert rule({"found": BEST, "exact": True}, known=(8, 12)) == (["ok"], (), 8, 12)  # news
    assert rule({"found": POOR, "exact": True}, {"found": POOR}, known=(8, 12))[0] == ["missed", ""]
    assert rule({"answer": 13, "exact": True}, known=(8, 12))[0] == ["overstated"]
    assert rule({"found": BEST}, known=(7, 8)) == ([""], ("the table",), None, None)
    assert rule({"found": BEST, "exact": True}, known=(10, 12), brute_force=True) == (["ok"], ("the table",), 9, 9)


@pytest.mark.parametrize(
    "upper, whole",
    [
        *((55.99999999999999, 56), (56.0, 56), (56.7, 56), (np.float32(56.5), 56), (np.int64(2**62 + 1), 2**62 + 1)),
        *((Fraction(111, 2), 55), (Decimal("55.9999999999"), 55), (-0.5, -1), (9999234739.0, 9999234739)),
    ],
)
def test_a_bound_is_rounded_to_what_it_implies(upper, whole):
    assert (whole_bound(upper, False), whole_bound(-upper, True)) == (whole, -whole)


def test_odd_bounds():
    assert whole_bound(float(2**60 + 1), False) >= 2**60 + 1  # the float is 2^60
    assert whole_bound(inf, False) is whole_bound(-inf, False) is None
    for bad in (nan, "9", None):
        assert "must be a number" in run(lambda sack, search, bad=bad: search.bound(bad), SACK).detail


def test_the_tightest_bound_outlives_a_kill():
    def hangs(sack, search):
        for bound in (12, 13, 10.5):
            search.bound(bound)
        while len(sack.weights) == 3:
            pass

    done = solve("knapsack", instance=SACK, solver=hangs, time_limit=0.1).run
    assert (done.cause, done.bound, [bound for _, bound in done.bounds]) == ("killed", 10, [12, 10])


@pytest.mark.parametrize(
    "script, status, answer, bound",
    [
        ("echo solution 1 1 0; echo bound 11; echo unproved", "unproved", 7, 11),
        ("echo unproved; echo 7; echo bound 1e+01", "unproved", 7, 15),
        ("echo unproved", "unproved", None, None),
        ("echo bound 9.00; echo 9", "solved", 9, 9),
        ("echo bound $BACKBENCH_SEED${BACKBENCH_TIME_LIMIT%.*}; echo unproved", "unproved", None, 37),
    ],
)
def test_a_program_says_the_same(here, script, status, answer, bound):
    (here / "p.sh").write_text(script)
    result = solve("knapsack", instance=SACK, solver="cmd:sh p.sh[seed=3]", time_limit=7.9)
    assert (result.ok, result.run.status, result.run.answer, result.run.bound) == (True, status, answer, bound)


@pytest.mark.parametrize("returned, flaw", [(-inf, ""), (inf, "invalid")])
def test_a_heuristic_that_found_nothing_may_return_the_worst_value(returned, flaw):
    done = run(lambda sack, search: returned, SACK, exact=False)
    assert (done.status, done.flaw_kind) == ("unproved", flaw)
