"""Users' solvers and problems, in the forms in which they come."""

import importlib
from functools import partial

import pytest
from commands import ROOT, SOLVERS, backbench

from backbench import InputError, compare
from backbench.running.python_files import load_file
from backbench.testing import assert_solves

PAIRS = (SOLVERS / "pairs.py").read_text(encoding="utf-8")


def test_a_problem_of_ones_own_works(here):
    (here / "pairs.py").write_text(PAIRS)
    assert "12 answered by only one solver" in backbench("compare", "pairs.py")
    assert "no depths" in backbench("explain", "pairs.py", code=2)


@pytest.mark.parametrize(
    "change, cause",
    [
        ("check=lambda *_: True", "must return None or what is wrong"),
        ("check=lambda *_: typo", "NameError.*pairs.py, line"),
        ("tasks=('optimize',), tolerance=0, objective=lambda *_: 2.5", "must be a whole number"),
        ("families={'a': Family(lambda n, rng: Numbers(frozenset(), 0), (1,))}", "must be JSON values"),
    ],
)
def test_a_fault_in_the_problem_is_never_blamed_on_a_solver(here, change, cause):
    (here / "pairs.py").write_text(f"{PAIRS}\nfrom dataclasses import replace\nPROBLEM = replace(PROBLEM, {change})\n")
    with pytest.raises(InputError, match=cause):
        compare("pairs.py", out=None)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, column",
    [(name, f"param_{name}") for name in ("ratio", "runs", "answer", "every_pair", "param_size")]
    + [(name, name) for name in ("cost", "series", "label", "position", "places", "evidence", "trace", "shown")],
)
def test_a_swept_parameter_may_have_any_name(here, name, column):
    (here / "pairs.py").write_text(PAIRS.replace("largest", name))
    results = compare("pairs.py", sweep={name: [5, 50]})
    assert results.conclusions[column].tolist() == [5, 50]
    assert set(results.agreement[column]) == set(results.runs[column]) == {5, 50}


def test_a_partial_is_a_solver():
    assert_solves(
        "queens", partial(lambda board, search, exists: exists, exists=True), {"n": 4}, task="find", expected=True
    )


def test_a_solver_in_a_package_keeps_its_tasks(here, monkeypatch):
    (here / "project").mkdir()
    (here / "project/__init__.py").write_text("ONE = 1\n")
    (here / "project/helper.py").write_text("from project import ONE\n")
    (here / "project/mine.py").write_text(
        "from .helper import ONE\nTASKS = ['count']\ndef solve(b, s):\n    return 2 * ONE\n"
    )
    for solver in ("project/mine.py", None):
        if not solver:
            monkeypatch.syspath_prepend(here)
            solver = importlib.import_module("project.mine").solve
        runs = [
            compare("queens", task=task, family="empty", sizes=4, solvers=solver, out=None).runs
            for task in ("count", "find")
        ]
        assert [each["status"][0] for each in runs] == ["solved", "unsupported"]


def test_a_built_in_solvers_file_loads_under_its_installed_name():
    path = ROOT / "handwritten/textbook/queens.py"
    assert_solves("queens", path, {"n": 6}, expected=4)
    assert load_file(path).__name__ == "backbench.handwritten.textbook.queens"


def test_automatic_sizes_wait_for_a_solver_that_declines_small_ones():
    def only_eight(board, search):
        return 92 if board.n == 8 else search.decline("eight only")

    runs = compare("queens", family="empty", sizes="auto", solvers=only_eight, out=None).runs
    assert runs["status"].tolist() == ["unsupported", "unsupported", "solved", "unsupported"]


def test_explain_names_a_bad_depth(here):
    (here / "mine.py").write_text("def solve(board, search):\n    search.node(-1)\n")
    assert "not -1 (mine.py, line 2" in backbench("explain", "queens", "--solver", "mine.py", code=1)


def test_automatic_sizes_grow_while_a_heuristic_has_a_solution():
    def empty_handed(sack, search):
        if len(sack.weights) < 13:
            search.found([0] * len(sack.weights))
        search.give_up()

    runs = compare("knapsack", family="strong", sizes="auto", seeds=1, solvers=empty_handed, out=None).runs
    assert (set(runs["status"]), runs["size"].max()) == ({"unproved"}, 13)


def test_a_heuristic_keeps_its_flag_and_may_return_less_than_its_best(here, monkeypatch):
    (here / "annealer.py").write_text(
        "EXACT = False\ndef solve(sack, search, *, steps=1):\n"
        "    search.found([weight == 1 for weight in sack.weights])\n    return 0\n"
    )
    (here / "plain.py").write_text(
        "EXACT = False\ndef knapsack(weights, values, capacity):\n    total = 0\n"
        "    for value, weight in sorted(zip(values, weights), reverse=True):\n        if weight <= capacity:\n"
        "            total, capacity = total + value, capacity - weight\n    return total\n"
    )
    monkeypatch.syspath_prepend(here)
    solvers = [partial(importlib.import_module("annealer").solve, steps=5), "plain.py"]
    sack = {"weights": [1, 2, 2, 4], "values": [1, 3, 3, 4], "capacity": 4}
    runs = compare("knapsack", instances=[sack], solvers=solvers, out=None).runs
    assert runs[["status", "verdict", "answer"]].values.tolist() == [["unproved", "", "1"], ["unproved", "", "4"]]
