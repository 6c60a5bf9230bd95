"""Instances, checkers, brute force, known values, families and shrinking steps."""

import json
from itertools import islice, product
from random import Random

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import brute_answer, problem_of

from backbench.catalog.cases import generated_case
from backbench.catalog.instance_files import read_files
from backbench.catalog.problems import PROBLEMS, load_problem
from backbench.core.instances import to_json, to_text
from backbench.problems import hamilton, knight
from backbench.problems.hamilton import Graph
from backbench.problems.knapsack import Knapsack
from backbench.problems.knight import Knight
from backbench.problems.loading import Loading
from backbench.problems.queens import Queens

FAMILIES = [(name, family) for name in PROBLEMS for family in load_problem(name).families]
TOUR = (0, 6, 8, 1, 7, 9, 2, 4, 10, 3, 5, 11)
SQUARE = Graph(4, ((0, 1), (1, 2), (2, 3), (3, 0)))


@pytest.mark.parametrize(
    "instance, solution, complaint",
    [
        (Queens(4), (1, 3, 0, 2), None),
        (Queens(4), (1, 3, 0), "3 queens"),
        (Queens(4), (1, 3, 0, 4), "off the board"),
        (Queens(4), (1, 3, 0, -2), "off the board"),
        (Queens(4), (1, 3, 1, 2), "column"),
        (Queens(2), (0, 1), "diagonal"),
        (Queens(2), (1, 0), "diagonal"),
        (Queens(4, ((0, 2),)), (1, 3, 0, 2), "fixed"),
        (Knapsack((2, 3), (1, 1), 5), (1, 1), None),
        (Knapsack((2, 3), (1, 1), 4), (1, 1), "over the capacity"),
        (Knapsack((2, 3), (1, 1), 9), (2, 0), "neither"),
        (Knapsack((2, 3), (1, 1), 9), (1,), "1 entries"),
        (Loading((2, 3), (2, 3)), (1, 0), None),
        (Loading((2, 3), (2, 3)), (0, 1), "first ship"),
        (Loading((2, 3), (2, 3)), (0, 0), "second ship"),
        (Loading((2, 3), (9, 9)), (-1, 0), "neither"),
        (Knight(3, 4), TOUR, None),
        (Knight(3, 4), TOUR[:-1], "once"),
        (Knight(3, 4), (*TOUR[:-1], 3), "once"),
        (Knight(3, 4), TOUR[::-1], "starts at"),
        (Knight(3, 4, closed=True), TOUR, "not a knight's move"),
        (Knight(3, 4), tuple(range(12)), "not a knight's move"),
        (Knight(1, 1, closed=True), (0,), "not a knight's move"),
        (SQUARE, (0, 3, 2, 1), None),
        (SQUARE, (0, 1, 2), "once"),
        (SQUARE, (0, 1, 0, 3), "once"),
        (SQUARE, (1, 2, 3, 0), "start"),
        (SQUARE, (0, 2, 1, 3), "no edge from 0 to 2"),
        (Graph(3, ((0, 1), (1, 2))), (0, 1, 2), "no edge from 2 to 0"),
        (Graph(4, SQUARE.edges, True), (0, 3, 2, 1), "no edge from 0 to 3"),
        (Graph(2, ((0, 1),)), (0, 1), "twice"),
        (Graph(1, ()), (0,), None),
    ],
)
def test_checker(instance, solution, complaint):
    said = problem_of(instance).check(instance, solution)
    assert said is None if complaint is None else complaint in said


@pytest.mark.parametrize(
    "kind, fields, cause",
    [
        (Queens, (0,), "at least 1"),
        (Queens, (True,), "whole number"),
        (Queens, (4, [[4, 0]]), "out of range"),
        (Queens, (10**9,), "limit"),
        (Knapsack, ([1], [1, 2], 3), "must hold 1"),
        (Knapsack, ([-1], [1], 3), "at least 0"),
        (Knapsack, ([1.5], [1], 3), "whole number"),
        (Knapsack, ("12", [1, 2], 3), "must be a list"),
        (Loading, ([1], [1]), "must hold 2"),
        (Knight, (3, 3, [3, 0]), "out of range"),
        (Knight, (2000, 2000), "limit"),
        (Knight, (3, 3, [0, 0], "no"), "true or false"),
        (Graph, (2, [[0, 2]]), "out of range"),
        (Graph, (2, [[0, 1, 1]]), "must hold 2"),
    ],
)
def test_bad_instances_are_refused(kind, fields, cause):
    with pytest.raises(ValueError, match=cause):
        kind(*fields)


def test_brute_force_gives_published_counts():
    assert [brute_answer(Queens(n)) for n in range(1, 9)] == [1, 0, 0, 2, 10, 4, 40, 92]
    solids = [networkx.tetrahedral_graph(), networkx.cubical_graph(), networkx.octahedral_graph()]
    assert [brute_answer(Graph(len(g), tuple(g.edges)), "count") for g in solids] == [3, 6, 16]
    toured = {
        cols
        for cols in range(1, 8)
        for start in product(range(3), range(cols))
        if knight.brute_force(Knight(3, cols, start))
    }
    assert toured == {4, 7}


@pytest.mark.parametrize("side, total", [(5, 1728), (6, 6637920)])
def test_known_tours_from_all_squares_add_up_to_the_published_total(side, total):
    assert (
        sum(knight.known(Knight(side, side, start), "count").answer for start in product(range(side), repeat=2))
        == total
    )


@pytest.mark.parametrize("name, family", FAMILIES)
@given(st.integers(0, 8), st.integers(0, 1000))
def test_known_values_match_brute_force(name, family, size, seed):
    problem = load_problem(name)
    if problem.families[family].has_size(size):
        instance = problem.families[family].generate(size, Random(seed))
        solutions = problem.brute_force(instance)
        assert not any(problem.check(instance, each) for each in (solutions or [])[:20])
        for task in problem.tasks if problem.known and solutions is not None else ():
            known = problem.known(instance, task)
            assert known is None or known.answer == brute_answer(instance, task)


@pytest.mark.parametrize("name, family", FAMILIES)
def test_families_repeat_and_survive_both_file_forms(name, family, tmp_path):
    problem = load_problem(name)
    for size, seed in product(filter(problem.families[family].has_size, (0, 1, 2, 3, 4, 6)), range(4)):
        instance = generated_case(problem, problem.tasks[0], family, size, seed, {}).instance
        assert instance == generated_case(problem, problem.tasks[0], family, size, seed, {}).instance
        format = "pisinger" if problem.name == "knapsack" else None  # nothing else tells its columns' order
        for file, write in ((tmp_path / "a.json", to_json), (tmp_path / "a.txt", to_text)):
            file.write_text(write(problem, instance))
            read = read_files(problem, problem.tasks[0], [str(file)], {}, format).cases[0].instance
            has_lost_points = write is to_text and getattr(instance, "points", ())  # their text is their distances
            assert read.distances() == instance.distances() if has_lost_points else read == instance


@pytest.mark.parametrize("name, family", FAMILIES)
def test_shrinking_steps_never_lead_back(name, family):
    def numbers(value):
        if isinstance(value, list):
            return [x for each in value for x in numbers(each)]
        return [] if isinstance(value, str) else [abs(value)]

    def weight(instance):
        flat = numbers(list(json.loads(to_json(problem, instance)).values()))
        return len(flat), sum(flat)

    problem = load_problem(name)
    instance = problem.families[family].generate(6, Random(1))
    steps = [step for step in islice(problem.shrink(instance), 500) if step != instance]
    assert steps
    assert all(weight(step) < weight(instance) for step in steps)


def test_random_graphs_have_the_stated_edges():
    assert len(set(hamilton.threshold(100, Random(0)).edges)) == 307  # 50 (ln 100 + ln ln 100)
    assert set(hamilton.threshold(5, Random(0), density=9).edges) == set(networkx.complete_graph(5).edges)
    assert len({arc for arc in hamilton.directed(5, Random(0), density=9).edges if arc[0] != arc[1]}) == 20
    assert networkx.is_isomorphic(networkx.Graph(hamilton.petersen(5, Random(0)).edges), networkx.petersen_graph())
