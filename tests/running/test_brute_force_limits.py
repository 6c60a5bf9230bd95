"""A user's brute force runs once for each instance, in a worker, under the limits."""

import os

import pytest

from backbench import InputError, compare, solve

PROBLEM = """
import os
from dataclasses import dataclass
from backbench import Family, Problem

@dataclass(frozen=True)
class Number:
    n: int

def brute_force(number):
    with open("calls", "a") as calls:
        print(os.getpid(), file=calls)
    while number.n == 2:
        pass
    return [(number.n // (number.n - 3),)]

PROBLEM = Problem(
    name="pick",
    instance=Number,
    families={"any": Family(lambda size, rng: Number(size))},
    check=lambda number, solution: None,
    solvers={"zero": lambda number, search: search.found([0])},
    brute_force=brute_force,
)
"""


@pytest.fixture
def problem(here):
    (here / "pick.py").write_text(PROBLEM)
    return "pick.py"


@pytest.mark.slow
def test_repeats_do_not_run_it_again_and_an_endless_one_is_left_out(here, problem):
    results = compare(problem, sizes=[1, 2], seeds=1, repeat=3, time_limit=0.2, out=None)
    callers = (here / "calls").read_text().split()
    assert len(callers) == 2 and str(os.getpid()) not in callers
    assert results.agreement["verdict"].tolist() == ["agree", "single"]


def test_a_crash_is_blamed_on_it(problem):
    with pytest.raises(InputError, match=r"brute force of pick fails: ZeroDivisionError.*pick\.py, line"):
        solve(problem, size=3)
