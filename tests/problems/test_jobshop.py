from itertools import permutations
from random import Random
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import answer, brute_answer, run

from backbench.catalog.problems import load_problem
from backbench.core.records import Notation
from backbench.problems import jobshop
from backbench.problems.jobshop import JobShop

PROBLEM = load_problem("jobshop")
TWO = JobShop([[(0, 3), (1, 2)], [(1, 4), (0, 1)]])
ZERO = JobShop([[(0, 10)], [(1, 5), (0, 0), (1, 5)]])
operations = st.tuples(st.sampled_from([0, 1, 2, 9]), st.sampled_from([0, 1, 2, 3, 7, 10**9]))
shops = st.lists(st.lists(operations, max_size=3), max_size=3).map(JobShop)


@pytest.mark.parametrize(
    "shop, starts, complaint",
    [
        (TWO, (0, 4, 0, 4), None),
        (TWO, (0, 4, 0), "3 start times for 4 operations"),
        (TWO, (0, 4, -1, 4), "before time 0"),
        (TWO, (0, 4, 0, 3), "operation 1 of job 1 starts at 3, before the one before it ends at 4"),
        (TWO, (0, 3, 0, 4), "machine 1 starts job 0 at 3, while it works on job 1 until 4"),
        (ZERO, (0, 0, 5, 5), None),
        (ZERO, (0, 0, 4, 5), "operation 1 of job 1"),
        (ZERO, (0, 0, 6, 5), "operation 2 of job 1"),
        (JobShop([[(0, 9)], [(0, 0)], [(0, 1)]]), (0, 1, 2), "machine 0 starts job 2"),
    ],
)
def test_checker(shop, starts, complaint):
    said = jobshop.check(shop, starts)
    assert said is None if complaint is None else complaint in said


@pytest.mark.parametrize(
    "jobs, cause",
    [
        ([[0, 3]], "must be a list"),
        ([[[0, 3, 1]]], "must hold 2"),
        ([[[-1, 3]]], "machine must be at least 0"),
        ([[[0, 1.5]]], "duration must be a whole number"),
        ([[[10**9, 1]]], "limit"),
    ],
)
def test_bad_instances_are_refused(jobs, cause):
    with pytest.raises(ValueError, match=cause):
        JobShop(jobs)


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9)), min_size=1, max_size=4))
def test_brute_force_on_two_machines_in_a_row_matches_the_best_single_order(times):
    def makespan(order):  # Johnson showed that one order for both machines is enough
        return max(sum(a for a, _ in order[: k + 1]) + sum(b for _, b in order[k:]) for k in range(len(order)))

    assert brute_answer(JobShop([[(0, a), (1, b)] for a, b in times])) == min(map(makespan, permutations(times)))


@pytest.mark.slow
@given(shops)
def test_all_solvers_match_brute_force_on_odd_shops(shop):
    assert all(jobshop.check(shop, each) is None for each in jobshop.trivial(shop))
    if jobshop.brute_force(shop):
        assert {answer(solver, shop) for solver in PROBLEM.solvers} == {brute_answer(shop)}


def test_textbook_node_counts():
    # No two operations ever compete: the root and four steps.
    assert run("textbook", JobShop([[(0, 3), (1, 2)], [(1, 3), (0, 1)]])).nodes == 5
    # The root, two steps to a makespan of 5, and the other first step, which the machine's load cuts.
    assert run("textbook", JobShop([[(0, 3)], [(0, 2)]])).nodes == 4


def test_textbook_does_not_fail_on_depth():
    assert answer("textbook", JobShop([[(0, 1)] * 5000])) == 5000


def test_the_families_yield_ordinary_shops_and_each_edge_case_alone():
    drawn = [
        family.generate(size, Random(seed))
        for family in PROBLEM.families.values()
        for size in filter(family.has_size, range(4))
        for seed in range(5)
    ]
    kinds = {tuple(name for name, holds in jobshop.quirks(shop).items() if holds) for shop in drawn}
    assert kinds >= {(), ("empty",), ("tiny",), ("zeros",), ("irregular",), ("large-numbers",)}


def test_a_schedule_is_shown_and_drawn_machine_by_machine():
    notation = Notation(range(1, 3))
    assert PROBLEM.show(TWO, (0, 4, 0, 4), notation).splitlines()[1:] == [
        "machine 1: 0 (0-3), 1 (4-5)",
        "machine 2: 1 (0-4), 0 (4-6)",
    ]
    _, *bars = ElementTree.fromstring(PROBLEM.draw(TWO, (0, 4, 0, 4), notation)).findall("{*}rect")
    assert [float(bar.get("width")) / 150 for bar in bars] == [3, 1, 4, 2]
    assert bars[0].get("fill") == bars[3].get("fill") != bars[1].get("fill")
    assert "Makespan 0" in PROBLEM.draw(JobShop([]), (), notation)
