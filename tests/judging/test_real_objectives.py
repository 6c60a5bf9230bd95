"""Objectives that are floats, and solutions by name, from the recorder to the verdict."""

import json
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import run

from backbench import Problem
from backbench.core.records import BestKnown, Case, Notation
from backbench.core.values import Goal, assignment, from_plain, solution_key, to_plain
from backbench.judging.judge import judge, references


@dataclass(frozen=True)
class Offers:
    prices: tuple[float, ...]


CHEAPEST = Problem(
    name="cheapest",
    instance=Offers,
    variables=["offer"],
    tasks=("optimize", "count"),
    minimize=True,
    check=lambda offers, solution: None if solution["offer"] in range(len(offers.prices)) else "no such offer",
    objective=lambda offers, solution: offers.prices[solution["offer"]],
)


def takes(*offers, answer=None, bound=None):
    def solve(instance, search):
        for offer in offers:
            search.found({"offer": offer})
        if bound is not None:
            search.bound(bound)
        return answer

    return solve


def rule(prices, *solvers, problem=CHEAPEST, task="optimize", known=None):
    case = Case(task, Offers(prices), best_known=known)
    runs = [run(solver, case.instance, task, problem=problem) for solver in solvers]
    runs = [replace(done, solver=name) for name, done in zip("abc", runs)]
    return judge(problem, case, runs, references(problem, case))


@pytest.mark.parametrize("best", [2.5e-7, 0.31, 592.0611, 1000.0, 7.25e11, -3.5])
def test_an_optimum_that_is_a_thousandth_off_is_convicted_by_each_kind_of_evidence(best):
    off = best + abs(best) / 1000
    prices = (best, off)
    with_brute_force = replace(CHEAPEST, brute_force=lambda offers: [{"offer": 0}, {"offer": 1}])
    with_guess = replace(CHEAPEST, trivial=lambda offers: [{"offer": 0}])
    assert rule(prices, takes(1), takes(0)).culprits == ("a",)
    assert rule(prices, takes(answer=off), takes(0)).culprits == ("a",)
    assert rule(prices, takes(1), problem=with_brute_force).culprits == ("a",)
    assert rule(prices, takes(answer=2 * best - off), problem=with_brute_force).culprits == ("a",)
    assert rule(prices, takes(1), problem=with_guess).culprits == ("a",)
    assert rule(prices, takes(1), known=BestKnown(best, best, "the table")).culprits == ("a",)
    assert rule(prices, takes(0, bound=off)).verdicts[0].kind == "bound"
    assert rule(prices, takes(0, answer=off)).verdicts[0].kind == "contradiction"
    assert rule(prices, takes(answer=best), takes(answer=off)).verdicts[0].verdict == "disputed"


@pytest.mark.parametrize(
    "prices",
    [
        (0.3, 0.1 + 0.2),
        (0.0, 0.1 + 0.2 - 0.3),
        (5.0, 5.000001),
        (1e17, 1e17 + 64),
        (7 / 6, 1.16667),  # as C++ prints it
        (1 / 70, 0.014286),  # as C prints it
        (1.8e-12, 7.3e-12),  # what is left of two even splits of sums near 10,000
    ],
)
def test_the_noise_of_floats_convicts_nobody(prices):
    ruling = rule(prices, takes(0, bound=prices[1]), takes(1, answer=prices[0]), takes(answer=prices[1]))
    assert (ruling.verdict, ruling.answer) == ("agree", prices[0])


def test_an_answer_beside_its_solution_may_be_rounded():
    assert rule((7 / 6,), takes(0, answer=1.17)).answer == 7 / 6
    assert [rule((7 / 6,), takes(0, answer=answer)).culprits for answer in (1.16, 1, 1.168)] == [("a",)] * 3


def test_a_problem_sets_its_own_tolerance_and_whole_numbers_stay_exact():
    assert rule((100.0, 100.1), takes(0), takes(1), problem=replace(CHEAPEST, tolerance=0.01)).verdict == "agree"
    assert rule((10**15, 10**15 + 1), takes(0), takes(1)).culprits == ("b",)


def test_a_bound_is_rounded_only_where_every_value_is_known_to_be_whole():
    def whole(offers, solution) -> int:
        return offers.prices[solution["offer"]]

    problems = CHEAPEST, replace(CHEAPEST, tolerance=0), replace(CHEAPEST, objective=whole)
    bounds = [run(takes(0, bound=6.2), Offers((7, 6.5)), problem=problem).bound for problem in problems]
    assert bounds == [6.2, 7, 7]


@pytest.mark.parametrize("price, culprits", [(592.0611, ()), (592.0551, ()), (592.066, ("a",)), (592.054, ("table",))])
def test_a_published_optimum_stands_for_all_that_rounds_to_it(price, culprits):
    ruling = rule((price,), takes(0), known=BestKnown(592.06, 592.06, "table", ("592.06", "592.06")))
    assert ruling.culprits == culprits
    if culprits == ("a",):
        assert ruling.verdicts[0].detail == "it answers 592.066, but by table the answer is 592.06"
    if not culprits:
        assert (ruling.answer, ruling.given[0], ruling.known_margin) == (price, "592.06", 0.005)


def test_gaps_are_shares_of_small_values_too():
    goal = Goal(minimize=True)
    assert (goal.gap(0.003, 0.002), goal.gap(0.1 + 0.2, 0.3), goal.gap(3, 0)) == (0.5, 0, 3)


@pytest.mark.parametrize("value, places, text", [(0.1 + 0.2, 0, "0.3"), (-125, 2, "-1.25"), (12.5, 1, "1.25")])
def test_a_value_is_written_and_read_back(value, places, text):
    notation = Notation(places={"answer": places})
    assert notation.answer(value) == text
    assert notation.parse(text) == pytest.approx(value)


@pytest.mark.parametrize(
    "report, flaw",
    [
        ({"offer": 5}, "its solution (offer = 5) is invalid: no such offer"),
        ({"ofer": 0}, "its solution (ofer = 0) names ofer, but the variables are offer"),
        ({}, "its solution () has no value for offer"),
        ({"offer": float("nan")}, "its solution cannot be read: no variable can hold nan"),
        ({"offer": {0: 1}}, "its solution cannot be read: {0: 1} has keys that are not names; give an array as a list"),
        (0, "its solution 0 is not a dictionary of the variables offer"),
    ],
)
def test_a_bad_solution_is_shown_by_name(report, flaw):
    assert run(lambda offers, search: search.found(report), Offers((1,)), problem=CHEAPEST).flaw == flaw


def test_a_named_solution_is_copied_and_one_variable_may_come_alone():
    grids = replace(CHEAPEST, variables=["grid"], check=lambda *_: None)

    def solve(offers, search):
        grid = [[0], [0]]
        for grid[0][0], grid[1][0] in product((0, 1), repeat=2):
            search.found({"grid": grid} if grid[0][0] else np.array(grid))

    done = run(solve, Offers(()), "count", problem=grids)
    assert (done.answer, done.flaw) == (4, "")
    assert done.listed == [{"grid": ((top,), (low,))} for top in (0, 1) for low in (0, 1)]


def test_counts_by_name_are_compared_solution_by_solution():
    missed, repeated = rule((1, 2), takes(0), takes(1, True), task="count").verdicts
    assert missed.detail == "it answers 1, but b found the valid solution (offer = 1), which it does not list"
    assert repeated.kind == "duplicate"


SCALARS = st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans() | st.none() | st.text()
MEMBERS = st.integers() | st.text() | st.lists(st.integers(0, 9), min_size=2, max_size=3).map(tuple)
VALUES = st.recursive(SCALARS | st.frozensets(MEMBERS), st.lists, max_leaves=6)


@settings(max_examples=60, derandomize=True, deadline=None)
@example({"edges": {(0, 1), (1, 5)}})
@given(st.dictionaries(st.sampled_from(["set", "x", "y"]), VALUES))
def test_any_solution_comes_back_from_json(values):
    solution = assignment(values)
    again = from_plain(json.loads(json.dumps(to_plain(solution), sort_keys=True)))
    assert (again, hash(again), solution_key(again)) == (solution, hash(solution), solution_key(solution))
