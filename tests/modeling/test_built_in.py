"""Models as people write them, each run by the real MiniZinc."""

import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import psutil
import pytest
from commands import EXAMPLES
from support import brute_answer, problem_of, run

from backbench import InputError, check
from backbench.catalog.problems import load_problem
from backbench.catalog.solver_names import choose_solver
from backbench.problems import jobshop
from backbench.problems.hamilton import Graph
from backbench.problems.jobshop import JobShop
from backbench.problems.knapsack import Knapsack
from backbench.problems.queens import Queens

QUEENS = """include "alldifferent.mzn";
int: n;
array[1..n] of var 1..n: solution;
constraint forall(slope in -1..1)(alldifferent([solution[row] + slope * row | row in 1..n]));
"""
KNAPSACK = """int: n; int: capacity; array[1..n] of int: weights; array[1..n] of int: values;
array[1..n] of var bool: solution;
constraint sum(i in 1..n)(weights[i] * solution[i]) <= capacity;
solve maximize sum(i in 1..n)(values[i] * solution[i]);
"""
DERIVED = QUEENS.replace("solution", "q")
SACK = Knapsack((3, 4, 5, 2), (4, 5, 7, 1), 7)


@pytest.fixture
def model(minizinc):
    """Saves a model, and returns its solver."""

    def save(text):
        Path("model.mzn").write_text(text)
        return choose_solver(load_problem("queens"), "model.mzn")

    return save


def outcome(solver, instance, task=None, **options):
    return run(solver.load(problem_of(instance))[0], instance, task, **options)


def test_without_minizinc_there_is_one_clear_message(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"needs MiniZinc.*apt-get install minizinc flatzinc"):
        choose_solver(load_problem("queens"), str(EXAMPLES / "jobshop.mzn"))


@pytest.mark.parametrize(
    "text",
    [
        QUEENS,
        QUEENS.replace("1..n", "0..n-1") + "solve satisfy;",
        "\ufeff" + QUEENS.replace("alldifferent.mzn", "globals.mzn").replace("\n", "\r\n"),
        QUEENS + 'var bool: free; output ["{\\"type\\": \\(solution)\\n==========\\n\\(free)"];',
        DERIVED + "array[int] of var int: solution = [column - 1 | column in q];",
        DERIVED + "array[int] of int: solution :: output_only = [fix(column) - 1 | column in q];",
        DERIVED + "array[1..n] of 1..n: solution :: output_only = fix(q);",
    ],
)
def test_six_queens_have_four_solutions_however_they_are_written(model, text):
    done = outcome(model(text), Queens(6))
    assert (done.status, done.flaw, done.answer) == ("solved", "", 4)
    assert done.nodes > 4 and 0 < done.build_s <= done.time_s


def test_a_model_without_an_objective_finds_or_refutes(model):
    solve, scope = model(QUEENS).load(load_problem("queens"))
    assert [run(solve, Queens(n), "find").answer for n in (3, 8)] == ["no", "yes"]
    assert scope["TASKS"] == ["count", "find"]


def test_choices_are_never_taken_to_count_from_one(model):
    always = "array[int] of int: weights; array[index_set(weights)] of var 1..1: solution; solve maximize solution[1];"
    assert "over the capacity" in outcome(model(always), SACK).flaw


def test_the_example_agrees_with_brute_force(model):
    solve, _ = model((EXAMPLES / "jobshop.mzn").read_text()).load(load_problem("jobshop"))
    for shop in (JobShop([]), jobshop.zeros(3, Random(1)), jobshop.square(3, Random(1))):
        done = run(solve, shop)
        assert (done.status, done.flaw, done.answer) == ("solved", "", brute_answer(shop))
    assert "differ in length" in run(solve, JobShop([[(0, 1), (1, 1)], [(0, 1)]])).detail


def test_included_files_are_its_source_and_travel_with_it(model):
    Path("parts").mkdir()
    Path("parts/data.mzn").write_text('include "rest.mzn";')
    Path("parts/rest.mzn").write_text(KNAPSACK)
    solver = model('include "parts/data.mzn";')
    assert [path.name for path in solver.files(problem_of(SACK))] == ["model.mzn", "data.mzn", "rest.mzn"]

    def ship(*files):
        for file in files:
            Path("there", file.relative_to(Path.cwd())).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, Path("there", file.relative_to(Path.cwd())))
        return str(Path("there/model.mzn").resolve())

    shipped = solver.shipped(ship)
    assert outcome(shipped, SACK).answer == 9


@pytest.mark.parametrize(
    "problem, text, cause",
    [
        ("queens", "int: n;\nvar 1..n solution;", "model.mzn, line 2: syntax error"),
        ("queens", QUEENS + "constraint size > 1;", "line 5: undefined identifier `size'"),
        ("queens", DERIVED, "an array of integers called solution"),
        ("queens", QUEENS.replace("int: n", "int: n = 8"), "it defines n itself"),
        ("knapsack", KNAPSACK.replace("weights", "weight"), r"'weight' has no value \(did you mean 'weights'"),
        ("knapsack", KNAPSACK.partition("solve")[0], "needs 'solve maximize'"),
    ],
)
def test_a_model_that_cannot_run_is_refused_before_it_does(model, problem, text, cause):
    with pytest.raises(InputError, match=cause):
        model(text).load(load_problem(problem))


def test_the_engine_is_a_setting(model):
    assert outcome(model(KNAPSACK).with_setting("engine", "Gecode"), SACK).answer == 9
    with pytest.raises(InputError, match=r"unknown MiniZinc engine: 'gecod'.*gecode"):
        outcome(model(KNAPSACK).with_setting("engine", "gecod"), SACK)


CYCLE = """int: n; int: m; array[1..m, 1..2] of {}: edges; array[1..n] of var 1..n: solution;
constraint forall(e in 1..m)(solution[edges[e, 1]] != solution[edges[e, 2]]);"""
TRIANGLE = Graph(3, ((0, 1), (1, 2), (2, 0)))
UNBOUNDED = """array[int, int, int] of int: jobs; array[1..3] of var int: solution;
constraint solution[1] >= 0 /\\ forall(k in 1..2)(solution[k] + jobs[1, k, 2] <= solution[k + 1]);
var int: end; constraint end >= solution[3] + jobs[1, 3, 2]; solve minimize end;"""


@pytest.mark.parametrize(
    "text, instance, reason",
    [
        (QUEENS, Queens(4, ((0, 0),)), "does not take the field fixed"),
        (QUEENS + 'constraint assert(n > 3, "too small");', Queens(2), "line 5: too small"),
        (CYCLE.format("1..n"), TRIANGLE, "number everything from 0"),
        (CYCLE.format("int"), TRIANGLE, "number everything from 0"),
        (KNAPSACK, replace(SACK, capacity=2**31), "below 2^31"),
        (KNAPSACK, replace(SACK, values=(2**30,) * 4), "below 2^31"),
        (UNBOUNDED, JobShop([[(0, 10**9)] * 3]), "below 2^31"),  # Gecode says that there is no schedule
    ],
)
def test_an_instance_that_the_model_is_not_meant_for_is_declined(model, text, instance, reason):
    done = outcome(model(text), instance)
    assert (done.status, done.flaw) == ("unsupported", "")
    assert reason in done.detail


def test_an_error_on_one_instance_is_a_crash_that_names_the_line(model):
    done = outcome(model(QUEENS + "int: share = 8 div (n - 4); constraint share < 99;"), Queens(4))
    assert done.status == "crashed"
    assert "model.mzn, line 5" in done.detail


@pytest.mark.slow
def test_a_model_stopped_by_the_limit_keeps_its_solutions_and_leaves_no_engine_running(model):
    before = psutil.Process().children(recursive=True)
    done = outcome(model((EXAMPLES / "jobshop.mzn").read_text()), jobshop.square(12, Random(1)), time_s=2)
    assert (done.status, done.flaw) == ("timeout", "")
    assert done.answer == done.trace[-1][1] > 0
    assert set(psutil.Process().children(recursive=True)) <= set(before)


@pytest.mark.slow
def test_a_wrong_model_is_caught_and_shrunk(model):
    model(KNAPSACK.replace("<= capacity", "< capacity"))
    fault = check("knapsack", "model.mzn", family="tiny", within="n=3..", budget=60, time_limit=10, out=None).fault
    assert (fault.verdict, len(fault.instance["weights"])) == ("wrong", 3)
    assert int(fault.answer) < int(fault.right_answer) <= 9
