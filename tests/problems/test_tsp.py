"""The travelling salesman's instance, metrics, checker, edge cases and picture."""

from random import Random
from xml.etree import ElementTree

import pytest
from support import answer, brute_answer, run

from backbench.core.records import Notation
from backbench.problems import tsp
from backbench.problems.tsp import Cities

FOUR = Cities(((0, 10, 15, 20), (10, 0, 35, 25), (15, 35, 0, 30), (20, 25, 30, 0)))


@pytest.mark.parametrize(
    "metric, a, b, distance",
    [
        ("EUC_2D", (0, 0), (1, -1), 1),
        ("EUC_2D", (0, 0), (1.5, 2), 3),  # a half goes up
        ("EUC_3D", (1, 1, 1), (3, 4, 7), 7),
        ("CEIL_2D", (0, 0), (1, 1), 2),
        ("CEIL_2D", (0, 0), (3, 4), 5),
        ("MAN_2D", (0, 0), (1.3, -2.3), 4),  # the sum is rounded, not each part
        ("MAN_3D", (0, 0, 0), (1, -2, 3), 6),
        ("MAX_2D", (0, 0), (1, -2.6), 3),
        ("MAX_3D", (0, 0, 0), (1, 2, -5), 5),
        ("ATT", (0, 0), (10, 0), 4),  # the root of 10, rounded up
        ("ATT", (0, 0), (30, 10), 10),
        ("GEO", (0, 0), (0, 1), 112),  # a degree is 111.3 km
        ("GEO", (0, -0.45), (0, 0.45), 167),  # 90 minutes
        ("GEO", (0, 0.55), (0, 1), 10),  # 5 minutes
        ("GREAT_CIRCLE", (0, 30), (90, 0), 10_008),  # a quarter of 2 pi times 6,371 km
        ("GREAT_CIRCLE", (0, 179.5), (0, -179.5), 111),
        ("GREAT_CIRCLE", (60, 0), (60, 180), 6672),  # over the pole
    ],
)
def test_metric(metric, a, b, distance):
    cities = Cities(points=(a, b), metric=metric)
    assert cities.distances() == [[0, distance], [distance, 0]]
    assert tsp.length(cities, (0, 1)) == 2 * distance


def test_the_scale_applies_before_rounding():
    assert Cities(points=((0, 0), (1, 1)), scale=1000).distances()[0][1] == 1414


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({}, "either matrix or points"),
        ({"matrix": [[0]], "points": [[0, 0]]}, "either matrix or points"),
        ({"matrix": [[0, 1], [1]]}, "must hold 2"),
        ({"matrix": [[0, -1], [1, 0]]}, "at least 0"),
        ({"matrix": [0, 1]}, "must be a list"),
        ({"matrix": [[0]], "metric": "GEO"}, "for points"),
        ({"points": [[0.5, 0]]}, "give a scale"),
        ({"points": [[0, 0, 0]]}, "must hold 2"),
        ({"points": [[0, "1"]]}, "must hold numbers"),
        ({"points": [[0, float("nan")]]}, "must hold numbers"),
        ({"points": [[0, float("inf")]]}, "limit"),
        ({"points": [[0, 10**10]], "scale": 10**5}, "limit"),
        ({"points": [[0, 0]], "metric": "EUC2D"}, "did you mean 'EUC_2D'"),
        ({"points": [[100, 0]], "metric": "GREAT_CIRCLE"}, "not a latitude"),
        ({"points": [[0, 0]] * 100_001}, "limit"),
    ],
)
def test_bad_instances_are_refused(fields, cause):
    with pytest.raises(ValueError, match=cause):
        Cities(**fields)


@pytest.mark.parametrize(
    "tour, complaint",
    [((0, 2, 1), "once"), ((0, 1, 2, 3, 0), "once"), ((0, 1, 1, 3), "once"), ((), "once"), ((1, 0, 2, 3), "start")],
)
def test_checker(tour, complaint):
    assert complaint in tsp.check(FOUR, tour)


def test_the_three_tours_of_four_cities():
    tours = (0, 1, 2, 3), (0, 1, 3, 2), (0, 2, 1, 3)
    assert [(tsp.check(FOUR, tour), tsp.length(FOUR, tour)) for tour in tours] == [(None, 95), (None, 80), (None, 95)]
    assert brute_answer(FOUR) == 80
    assert list(tsp.trivial(FOUR)) == [[0, 1, 2, 3], [0, 1, 3, 2]]


def test_textbook_node_count():
    # By hand: 0, 01, 013, 0132 (80), 02, 023, 03, 031, 032. The cheapest exits are 10, 10, 15 and 20, which cut
    # 012 (45 + 35), 0231 (70 + 10), 021 (50 + 30), 0312 (80 + 15) and 0321 (85 + 10).
    assert run("textbook", FOUR).nodes == 9


@pytest.mark.parametrize("solver", ("tuned", "cpsat", "textbook", "mip", "pyconstraint"))
def test_a_tour_of_a_grid_is_as_long_as_it_has_points(solver):
    points = Random(0).sample([(10 * x, 10 * y) for x in range(3) for y in range(4)], 12)
    assert answer(solver, Cities(points=points)) == 120


def test_the_families_have_ordinary_instances_and_each_edge_case_alone():
    instances = [each.generate(size, Random(0)) for each in tsp.PROBLEM.families.values() for size in (2, 5)]
    kinds = {tuple(name for name, has in tsp.quirks(each).items() if has) for each in instances}
    assert kinds >= {(), ("tiny",), ("zeros",), ("asymmetric",), ("large-numbers",)}


@pytest.mark.parametrize(
    "cities", [FOUR, Cities(points=((0, 0),) * 4), Cities(points=((1, 2), (3, 4)) * 2, metric="GEO")]
)
def test_names_stay_text_in_the_picture(cities):
    names = ["<b>", "A & B", "C", "D"]
    picture = ElementTree.fromstring(tsp.draw_route(cities, (0, 1, 3, 2), Notation(names)))
    assert {element.text for element in picture} >= set(names)


@pytest.mark.parametrize("solver", ["textbook", "tuned", "cpsat", "mip", "pyconstraint"])
def test_a_solver_that_needs_a_matrix_declines_a_large_map(solver):
    declined = run(solver, Cities(points=[(x, 0) for x in range(5001)]))
    assert (declined.status, "limit is 5,000 cities" in declined.detail) == ("unsupported", True)


def test_a_large_map_is_checked_without_a_matrix():
    line = Cities(points=[(x, 0) for x in range(20_000)])
    assert [(tsp.check(line, tour), tsp.length(line, tour)) for tour in tsp.trivial(line)] == [(None, 39_998)]
    assert [name for name, holds in tsp.quirks(line).items() if holds] == ["large-numbers"]
