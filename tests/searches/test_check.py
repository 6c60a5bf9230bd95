"""Hunting, shrinking, and the saved regression test."""

import json
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from commands import EXAMPLES, ROOT, SOLVERS, backbench, table
from support import answer, brute_answer, run

from backbench import check, compare
from backbench.api.progress import Bar
from backbench.catalog.problems import PROBLEMS, load_problem
from backbench.catalog.solver_names import choose_solvers
from backbench.problems import knapsack
from backbench.problems.knapsack import Knapsack
from backbench.running.supervisor import Supervisor
from backbench.searches.checking import Checker
from backbench.searches.examiner import Examiner
from backbench.searches.hunt import Hunt
from backbench.searches.inputs import edge_cases
from backbench.testing import assert_correct, assert_solves

PLANTED = runpy.run_path(str(SOLVERS / "planted.py"))
DIVIDING = EXAMPLES / "dividing_bound.py"


def pytest_exit_code(folder):
    return subprocess.run([sys.executable, "-m", "pytest", "-q", folder], capture_output=True).returncode


@pytest.mark.parametrize("problem, task, name", PLANTED["FAULTY"])
@pytest.mark.slow
def test_a_planted_fault_is_caught_and_real(problem, task, name):
    """Only the round that can find the fault is run. It ends there, so a generous budget only spares a busy machine."""
    limit = 20 if name == "knight_both_directions" else 2  # its smallest case takes over a second
    checker, kind = Checker(problem=problem, time_limit=limit), PLANTED["EDGE_CASES"].get(name, "ordinary")
    supply, scope = checker.supply_and_scope(task)
    suspect, witness = choose_solvers(supply.problem, [f"{SOLVERS}/planted.py:{name}", "tuned"])
    with Supervisor() as supervisor:
        examiner = Examiner(supply.problem, supervisor, checker.limits, [witness])
        found = Hunt(examiner, suspect, supply, scope, 60, Bar()).generated_round(replace(scope, kind=kind), 60)
    assert found.fault.verdict == ("crashed" if "zero_division" in name else "wrong")
    instance = found.failure.case.instance
    assert kind in (edge_cases(supply.problem, instance) or ["ordinary"])
    again = run(PLANTED[name], instance, task)
    assert again.status == "crashed" or again.flaw or again.answer != answer("cpsat", instance, task)


@pytest.mark.slow
@pytest.mark.parametrize("problem, task, name", PLANTED["RIGHT"])
def test_a_right_solver_is_not_accused(problem, task, name):
    within = "rows=..4" if problem == "knight" else None  # it needs over a second for an ordinary board
    solver = f"{SOLVERS}/planted.py:{name}"
    result = check(problem, solver, task=task, within=within, budget=0.7, time_limit=0.1, out=None)
    assert result.passed, result
    assert "not a proof" in str(result)


@pytest.mark.parametrize("problem, task", [(name, task) for name in PROBLEMS for task in load_problem(name).tasks])
@pytest.mark.slow
def test_the_default_solver_is_not_accused(problem, task):
    assert_correct(problem, next(iter(load_problem(problem).solvers)), task=task, budget=1, time_limit=0.1)


def test_the_dividing_bound_shrinks_to_three_small_items_and_its_test_passes_once_fixed(here):
    shutil.copy(DIVIDING, solver := here / 'it\'s "mine".py')
    assert "its answer" in backbench(
        "check", "knapsack", solver.name, "--skip", "tiny,zeros,empty,large-numbers", code=1
    )
    (folder,) = (here / "results/failures").iterdir()
    assert [*table("checks").iloc[0][["inputs", "verdict"]]] == ["ordinary", "wrong"]
    fields = json.loads((folder / "instance.json").read_text())
    assert len(fields["weights"]) <= 3
    assert max(*fields["weights"], *fields["values"], fields["capacity"]) <= 9
    assert pytest_exit_code(folder) == 1
    solver.write_text(solver.read_text().replace("room * (value // weight)", "room * value // weight"))
    assert pytest_exit_code(folder) == 0


@pytest.mark.slow
def test_compare_shrinks_until_no_single_step_still_fails(here):
    results = compare("knapsack", family="weak", sizes=20, seeds=10, solvers="textbook", with_solvers=DIVIDING)
    assert set(results.agreement["culprits"]) == {"", "dividing_bound"}
    (fault,) = results.faults
    sack, solve = Knapsack(**fault.instance), runpy.run_path(str(DIVIDING))["solve"]
    assert len(sack.weights) <= 4
    assert (fault.answer, fault.right_answer) == (str(answer(solve, sack)), str(brute_answer(sack)))
    steps = [step for step in knapsack.shrink(sack) if step != sack and not edge_cases(knapsack.PROBLEM, step)]
    assert all(answer(solve, step) == brute_answer(step) for step in steps)


def test_shrinking_settles_a_dispute(here):
    best_value = runpy.run_path(str(EXAMPLES / "bare_number.py"))["best_value"]

    def boasts(sack, search):
        return best_value(sack.weights, sack.values, sack.capacity) + (len(sack.weights) > 2)

    results = compare("knapsack", family="tiny", sizes=20, seeds=1, solvers=["textbook", boasts])
    assert set(results.runs["verdict"]) == {"disputed"}
    (fault,) = results.faults
    assert (fault.solver, fault.verdict, fault.instance["weights"]) == ("boasts", "wrong", [1, 1, 1])


def test_the_death_of_a_process_is_shrunk():
    fault = check("knapsack", f"{SOLVERS}/unruly.py:exits", family="tiny", out=None, budget=2).fault
    assert (fault.verdict, fault.instance) == ("crashed", {"weights": [1] * 3, "values": [1] * 3, "capacity": 1})


def test_family_and_param_narrow_the_hunt():
    solver = f"{SOLVERS}/planted.py:hamilton_ignores_direction"
    assert check("hamilton", solver, params={"directed": False}, budget=0.5, out=None).passed
    result = check("hamilton", solver, family="planted", budget=0.5, out=None)
    assert (result.passed, list(result.tally.checked)) == (True, ["planted"])


def test_declining_everything_is_no_pass():
    with pytest.raises(AssertionError, match="no answer could be checked"):
        assert_correct("queens", lambda board, search: search.decline("not today"), budget=0.2)


def test_assert_correct_fails_with_the_shrunk_instance(here):
    with pytest.raises(AssertionError, match=r'"weights": \[\d, \d, \d\]'):
        assert_correct("knapsack", DIVIDING, budget=30, family="weak", within="n=3..")
    assert not list(here.iterdir())


@pytest.mark.slow
def test_the_cpsat_example_is_accused_exactly_when_the_library_is_wrong():
    path = ROOT / "tests/cases/knapsack/weights-near-2-31.json"
    example = EXAMPLES / "cpsat_defaults.py"
    claimed = answer(runpy.run_path(str(example))["solve"], Knapsack(**json.loads(path.read_text())))
    results = compare("knapsack", path, solvers=[f"{example}:solve"], out=None)
    assert results.runs["verdict"].tolist() == ["ok" if claimed == 31 else "wrong"]
    assert_solves("knapsack", f"{example}:with_adapter", path, expected=31)


@pytest.mark.slow
def test_the_other_examples_are_right(here):
    assert_correct("knapsack", EXAMPLES / "bare_number.py", budget=0.5)
    assert_correct("queens", EXAMPLES / "queens_lookahead.py", budget=0.5)
    assert_correct(EXAMPLES / "bin_packing.py", "pyconstraint", budget=1)
    results = compare(EXAMPLES / "bin_packing.py", EXAMPLES / "bin-packing-orders", out=None)
    assert results.ok and sorted(results.runs["answer"]) == ["2"] * 3 + ["4"] * 3
    (here / "false.txt").write_text("1\nhalves\n10 3 1\n5\n5\n5\n")
    results = compare(EXAMPLES / "bin_packing.py", "false.txt", solvers="textbook", out=None)
    assert results.agreement["culprits"].tolist() == ["the optimum in the file"]


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_the_c_example_is_right(here):
    subprocess.run(["cc", "-O2", "-o", "table", EXAMPLES / "knapsack_table.c"], check=True)
    assert_correct("knapsack", "cmd:./table", budget=1)


@pytest.mark.slow
def test_a_fault_in_a_users_own_problem_is_shrunk(here):
    (here / "greedy.py").write_text(
        "def solve(items, search):\n    bins, used, room = [], 0, 0\n    for size in items.sizes:\n"
        "        if size > room:\n            used, room = used + 1, items.capacity\n"
        "        room -= size\n        bins.append(used)\n    search.found(bins)\n"
    )
    fault = check(EXAMPLES / "bin_packing.py", "greedy.py", budget=30).fault
    assert int(fault.answer) == int(fault.right_answer) + 1
    assert len(fault.instance["sizes"]) <= 6
    assert pytest_exit_code(fault.folder) == 1


def test_shrinking_stays_within_a_narrowed_hunt():
    def says_no(instance, search):
        return False

    assert check("hamilton", says_no, params={"directed": True}, budget=1, out=None).fault.instance["directed"]
    fault = check("knapsack", says_no, family="uncorrelated", within="n=3..", out=None).fault
    assert fault.instance == {"weights": [1] * 3, "values": [1] * 3, "capacity": 1}


def test_the_saved_test_keeps_the_threads(here):
    (here / "mine.py").write_text("def solve(board, search):\n    return 2 * search.threads\n")
    (fault,) = compare("queens", family="empty", sizes=4, solvers="mine.py", threads=2).faults
    assert "threads=2" in next(Path(fault.folder).glob("test_*.py")).read_text()


def test_a_crash_comes_with_the_right_answer_and_the_functions_own_line():
    fault = check("knapsack", lambda sack, search: sack.weights[9], family="tiny", out=None).fault
    assert fault.right_answer == "1"
    assert "test_check.py, line" in fault.evidence
    assert "sack.weights[9]" in fault.evidence
