"""However a solution is written, it is read as the same solution."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backbench.as_written import forms
from backbench.as_written.output import Output, as_plain_data
from backbench.problems import jobshop
from backbench.problems.coloring import Coloring
from backbench.problems.tsp import Cities


def by_machine(steps, record):
    return {f"M{m}": [record(*step) for step in steps if step[2] == m] for m in sorted({step[2] for step in steps})}


def printed(text, part):
    return Output(None, text).select(part)[0]


# Each takes rows of a job, a step, a machine, a start and an end.
SCHEDULES = [
    lambda steps: [[start for j, _, _, start, _ in steps if j == job] for job in range(steps[-1][0] + 1)],
    lambda steps: {(job, step): start for job, step, _, start, _ in steps},
    lambda steps: {(job + 1, machine + 1): (start, end) for job, _, machine, start, end in steps},
    lambda steps: sorted((start, machine, job, end) for job, _, machine, start, end in steps),
    lambda steps: [{"job": f"J{job + 1}", "finish": end, "start": start} for job, _, _, start, end in steps],
    lambda steps: by_machine(steps, lambda job, step, _, start, end: (start, job, step, end - start)),
    lambda steps: printed(
        "".join("Job {} task {} on {}: {}-{}\n".format(*s) for s in steps), "lines with: job task on"
    ),
    lambda steps: printed("".join("job_{0}_task_{1}\n[{3},{4}]\n".format(*s) for s in steps), "intervals"),
]


@pytest.mark.parametrize("write", SCHEDULES)
@given(seed=st.integers(0, 1000), machines=st.integers(2, 3))
def test_a_schedule_is_read_in_any_nesting(write, seed, machines):
    shop = jobshop.tall(2, Random(seed), machines=machines)
    (starts,) = jobshop.brute_force(shop)
    steps = [(*operation[:3], start, start + operation.duration) for operation, start in zip(shop.operations, starts)]
    read = tuple(forms.SCHEDULES["operations"](shop, as_plain_data(write(steps))))
    assert (jobshop.check(shop, read), jobshop.makespan(shop, read)) == (None, jobshop.makespan(shop, starts))


@given(st.permutations(range(1, 6)), st.integers(0, 5))
def test_a_tour_is_read_from_any_start(rest, turn):
    cities, tour = Cities(points=tuple((x, x * x) for x in range(6))), [0, *rest]
    turned = tour[turn:] + tour[:turn]
    written = {
        "vertices from 1": [city + 1 for city in (*turned, turned[0])],
        "vertices from 0": printed(" -> ".join("ABCDEF"[city] for city in turned), "letters"),
        "legs": sorted(zip(turned, [*turned[1:], turned[0]])),
        "points": [{"name": "here", "y": city * city, "x": city} for city in turned],
    }
    assert [forms.TOURS[form](cities, as_plain_data(data)) for form, data in written.items()] == [tour] * 4


@pytest.mark.parametrize(
    "form, data",
    [
        ("colours from 1", {3: 1, 1: 1, 2: 2}),
        ("colours from 0", [[0, 0], [1, 1], [2, 0]]),
        ("colours by name", ["red", "blue", "red"]),
        ("the vertices of each colour", {"red": [0, 2], "blue": [1]}),
    ],
)
def test_a_colouring_is_read(form, data):
    assert forms.COLORINGS[form](Coloring(3, ((0, 1), (1, 2))), data) == [0, 1, 0]


def test_a_schedule_is_read_from_the_order_of_its_jobs_or_by_machine():
    shop = jobshop.JobShop((((0, 3), (1, 2)), ((1, 4), (0, 1))))
    # Both jobs start at once. Each then waits until 4, one for its machine and one for itself.
    assert forms.SCHEDULES["jobs in order"](shop, [1, 2, 2, 1]) == [0, 4, 0, 4]
    timetable = printed("Machine 0: J0(0-3) J1(4-5)\nMachine 1:\nJob 1: [0 - 4] Job 0: [4 - 6]", "timetable")
    assert forms.SCHEDULES["operations"](shop, timetable) == [0, 4, 0, 4]


@pytest.mark.parametrize(
    "text, part, form",
    [
        ("Vertex 1 is red\nVertex 2 is blue\nVertex 3 is red", "names", "colours by name"),
        ("Colour 1: 0 2\nColour 2: 1", "later numbers after: colour", "the vertices of each colour"),
    ],
)
def test_a_printed_colouring_is_read(text, part, form):
    assert forms.COLORINGS[form](Coloring(3, ((0, 1), (1, 2))), printed(text, part)) == [0, 1, 0]
