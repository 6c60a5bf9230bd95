"""Ordinary input comes first, edge cases are told apart, and shrinking keeps a fault where it was found."""

from pathlib import Path

import pytest
from commands import SOLVERS, backbench, table
from hypothesis import given
from hypothesis import strategies as st

from backbench import InputError, check, compare
from backbench.api.checking import rerun
from backbench.catalog.problems import load_problem
from backbench.problems.knapsack import Knapsack
from backbench.searches.inputs import Range, Scope, edge_cases, parse_ranges
from backbench.testing import assert_correct

pytestmark = pytest.mark.slow

RIGHT = """
def solve(sack, search):
    best = {0: 0}
    for weight, value in zip(sack.weights, sack.values):
        for load, worth in [*best.items()]:
            search.node()
            if load + weight <= sack.capacity:
                best[load + weight] = max(best.get(load + weight, 0), worth + value)
    return max(best.values()) + (EXTRA)
"""
ONLY_ORDINARY = "tiny,zeros,empty,large-numbers"


@pytest.fixture
def off_by(here):
    """Writes a knapsack solver whose answer is off by an expression."""

    def write(extra):
        (here / "mine.py").write_text(RIGHT.replace("EXTRA", extra))
        return "mine.py"

    return write


def test_edge_cases_get_a_line_each_and_can_be_ruled_out(off_by):
    solver = off_by("0 * sack.weights[0] + (0 in sack.values)")
    said = backbench("check", "knapsack", solver, "--budget", 1.5, "--within", "n=..6", code=1)
    assert said.startswith("mine: no fault on ordinary input")
    assert "--skip zeros" in said
    checks = table("checks")
    assert list(checks.columns) == ["solver", "inputs", "verdict", "tried", "instance", "evidence", "lines"]
    verdicts = {"ordinary": "ok", "tiny": "ok", "zeros": "wrong", "empty": "crashed", "large-numbers": "ok"}
    assert dict(zip(checks["inputs"], checks["verdict"])) == verdicts
    assert_correct("knapsack", solver, skip=["zeros", "empty"], within="n=..6", budget=0.5)


def test_an_overflow_keeps_its_size_and_names_the_range_that_avoids_it(off_by):
    result = check("knapsack", off_by("len(sack.weights) >= 24"), family="tiny", skip=ONLY_ORDINARY, budget=2, out=None)
    assert result.fault.instance["weights"] == [1] * 24
    assert "--within n=..23" in str(result) and "fixed array" in str(result)


def test_a_fixed_array_does_not_hide_a_real_fault(off_by):
    solver = off_by("[0][sack.capacity >= 60] + (sack.weights.count(2) == 3)")
    fault = check("knapsack", solver, skip=ONLY_ORDINARY, budget=60, out=None).fault
    assert (fault.verdict, fault.instance["weights"]) == ("wrong", [2, 2, 2])


def test_shrinking_keeps_the_declared_range(off_by):
    fault = check("knapsack", off_by("1"), skip=ONLY_ORDINARY, within="n=5..9,capacity=4..50", out=None).fault
    assert fault.instance == {"weights": [1] * 5, "values": [1] * 5, "capacity": 4}


def test_compare_keeps_the_kind_of_input_and_the_familys_parameters(off_by):
    solver = off_by("1 // 0")
    large = {"weights": [10**9, 5, 6, 7], "values": [1] * 4, "capacity": 3}
    (fault,) = compare("knapsack", instances=[large], solvers=solver, out=None).faults
    assert (sorted(fault.instance["weights"]), fault.verdict) == ([1, 1, 10_001], "crashed")
    (fault,) = compare(
        "knapsack", family="huge", sizes=8, seeds=1, params={"bits": 40}, solvers=solver, out=None
    ).faults
    assert [weight >> 40 for weight in fault.instance["weights"]] == [1, 1, 1]


def test_a_fault_that_needs_an_earlier_call_is_saved_with_it(here):
    (solver := here / "mine.py").write_text((SOLVERS / "stale_memo.py").read_text())
    fault = check("knapsack", solver, skip=ONLY_ORDINARY).fault
    assert (len(fault.earlier), fault.has_test) == (1, True)
    assert "fails on" in rerun(fault.folder)
    solver.write_text(
        solver.read_text().replace(
            "    return best(sack, 0,", "    best.__defaults__[0].clear()\n    return best(sack, 0,"
        )
    )
    assert rerun(fault.folder) is None


BY_CHANCE = """
import os, pathlib
calls = []
def slips():
    calls.append(None)
    first, second = pathlib.Path("first"), pathlib.Path("second")
    if len(calls) != 5:
        return False
    if not first.exists():
        return first.write_text(str(os.getpid())) > 0
    is_replay = first.read_text() != str(os.getpid())
    return is_replay and not second.exists() and second.write_text("x") > 0
"""


def test_a_fault_that_comes_and_goes_is_not_blamed_on_earlier_calls(here):
    """As a random solver may, it fails once in the hunt, and once more when many calls are replayed."""
    (here / "mine.py").write_text(BY_CHANCE + RIGHT.replace("EXTRA", "slips()"))
    fault = check("knapsack", "mine.py", skip=ONLY_ORDINARY, within="n=..8", out=None).fault
    assert (here / "second").exists()
    assert not fault.earlier and "may be random" in " ".join(fault.notes)


def test_a_pass_rests_on_enough_instances_however_short_the_budget():
    tally = check("knapsack", "textbook", skip=ONLY_ORDINARY, budget=0.001, out=None).rounds[0].tally
    assert tally.checked.total() >= 30 and max(tally.largest.values()) >= 3


def test_no_test_is_promised_for_a_fault_that_does_not_come_back(off_by):
    solver = off_by(
        "sack.weights == (1, 1, 1) and not __import__('os').path.exists('seen') and bool(open('seen', 'w'))"
    )
    fault = check("knapsack", solver, family="tiny", skip=ONLY_ORDINARY, within="n=3", budget=60).fault
    assert not fault.has_test
    assert not list(Path(fault.folder).glob("test_*"))


def test_an_endless_loop_on_a_tiny_instance_hangs():
    fault = check("hamilton", SOLVERS / "hangs_at_degree_one.py", skip="multigraph", out=None).fault
    assert (fault.verdict, fault.instance["n"]) == ("hangs", 3)


def test_a_heuristic_that_uses_all_its_time_does_not_hang_and_is_checked_at_every_size():
    def anytime(sack, search):
        search.found([len(sack.weights) >= 9] * len(sack.weights))
        while True:
            search.node()

    fault = check(
        "knapsack", anytime, family="strong", skip="tiny", within="n=..9", time_limit=0.4, budget=3, out=None
    ).fault
    assert (fault.verdict, len(fault.instance["weights"])) == ("wrong", 9)


@pytest.mark.parametrize(
    "name, kind, options",
    [
        ("rolling_rows", "ordinary", {"skip": "tiny,zeros"}),
        ("overfilling_heuristic", "ordinary", {"skip": ONLY_ORDINARY}),
        ("default_mip_gap", "large-numbers", {"family": "near-ties", "budget": 60}),
    ],
)
def test_faults_that_a_plain_hunt_misses(name, kind, options):
    result = check("knapsack", SOLVERS / f"{name}.py", out=None, **options)
    assert next((row.inputs, row.verdict) for row in result.rows if row.instance) == (kind, "wrong")


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"skip": "zeroes"}, "did you mean 'zeros'"),
        ({"within": "size=1..2"}, "choose from n, weights, values, capacity"),
        ({"within": "n=9..3"}, "is empty"),
        ({"within": "n<9"}, "must be like"),
    ],
)
def test_a_bad_scope_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        check("knapsack", "tuned", out=None, **options)


@given(st.lists(st.tuples(st.integers(0, 20_000), st.integers(0, 9)), max_size=5), st.integers(0, 30))
def test_the_scope_around_an_instance_admits_it_and_ranges_round_trip(items, capacity):
    problem, sack = load_problem("knapsack"), Knapsack([w for w, _ in items], [v for _, v in items], capacity)
    is_ordinary = len(items) >= 3 and capacity > 0 and all(0 < w <= 10_000 and v > 0 for w, v in items)
    assert (not edge_cases(problem, sack)) == is_ordinary
    scope = Scope(problem).around(sack).below("capacity", capacity + 1)
    assert scope.admits(sack)
    assert not scope.below("capacity", capacity).admits(sack)
    assert parse_ranges([scope.within], {"capacity": 0}) == {"capacity": Range(most=capacity)}
