"""Names to solvers, and engines that are not installed."""

import pytest
from commands import ROOT

from backbench import InputError, compare
from backbench.catalog import engines, problems
from backbench.catalog.problems import load_problem
from backbench.catalog.solver_names import choose_solvers, split_choice


@pytest.mark.parametrize(
    "given, parts",
    [
        ("cmd:./q 0,tuned,cpsat", ["cmd:./q 0", "tuned", "cpsat"]),
        ("tuned, cmd:./q 1,2,3", ["tuned", "cmd:./q 1,2,3"]),
        ("cmd:./q 1,2,cmd:./q 3,a.py:f", ["cmd:./q 1,2", "cmd:./q 3", "a.py:f"]),
        ("cmd:./q --use 'a,tuned',cpsat", ["cmd:./q --use 'a,tuned'", "cpsat"]),
        ("cmd:./q[exact=false,seed=2],x=cpsat[a=1,b=2]", ["cmd:./q[exact=false,seed=2]", "x=cpsat[a=1,b=2]"]),
        ("a=cmd:./q 1,2,b=cmd:./q 3", ["a=cmd:./q 1,2", "b=cmd:./q 3"]),
        ("bob's.py[call='f(a, b[0]],tuned'],tuned", ["bob's.py[call='f(a, b[0]],tuned']", "tuned"]),
        ("cmd:./q 'a,tuned,b'", ["cmd:./q 'a,tuned,b'"]),
    ],
)
def test_a_list_of_solvers_may_hold_commands(given, parts):
    assert split_choice(given, ["tuned", "cpsat"]) == parts


def test_one_source_under_two_names_is_one_solver(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = ["examples/bare_number.py", "./examples/bare_number.py:solve", "examples/bare_number.py:best_value"]
    assert [each.label for each in choose_solvers(load_problem("knapsack"), names)] == [
        "bare_number",
        "bare_number:best_value",
    ]


@pytest.fixture
def without_ortools(monkeypatch):
    find_spec = engines.find_spec
    monkeypatch.setattr(engines, "find_spec", lambda name: None if name == "ortools" else find_spec(name))
    problems._built_in.cache_clear()
    yield
    problems._built_in.cache_clear()


def test_a_missing_engine_is_left_out_with_one_line(without_ortools):
    told = []
    runs = compare("queens", family="empty", sizes=4, out=None, tell=told.append).runs
    assert told == ["cpsat is not installed; to get it, run: pip install ortools."]
    assert "cpsat" not in set(runs["solver"]) and "textbook" in set(runs["solver"])
    for problem in ("queens", None):
        with pytest.raises(InputError, match="pip install ortools"):
            compare(problem, solvers="cpsat", out=None)


def test_an_engine_solves_the_problems_that_it_has_a_module_for():
    assert [engines.ENGINES[0].solves(name) for name in ("queens", "sudoku")] == [True, False]
