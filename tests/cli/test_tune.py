"""`tune` with real workers. Each space is small, so that the search ends long before the budget does."""

import json
import shutil
import signal
from pathlib import Path

import pytest
from commands import EXAMPLES, SOLVERS, backbench, start, stored_runs, wait_for

from backbench.catalog.problems import load_problem
from backbench.catalog.solver_names import choose_solver
from backbench.searches.tuning_space import Space

SPACE = f"{SOLVERS / 'tunable.py'}[skip=[0,5],hurry=[false,true]]"
TUNE = ["tune", "knapsack", "--family", "weak", "--sizes", 8, "--budget", 600, "--solver"]


def advice():
    return json.loads(Path("results/tuning.json").read_text())["settings"]


@pytest.mark.slow
def test_side_by_side_with_an_interruption(here):
    process = start(*TUNE, SPACE, "--jobs", 2)
    wait_for(lambda: stored_runs("results/search") >= 5)
    process.send_signal(signal.SIGINT)
    assert "--resume" in process.communicate()[0] and process.returncode == 130
    assert "cannot resume" in backbench(*TUNE, SPACE, "--resume", code=2)
    output = backbench(*TUNE, SPACE, "--jobs", 2, "--resume")
    assert advice() == {"hurry": True}
    assert "[skip=5] was thrown out for a wrong answer on knapsack/" in output
    assert f"All {stored_runs('results/search') + stored_runs()} runs" in output
    (here / "results/tuning.json").unlink()
    backbench("report", "results")
    assert advice() == {"hurry": True}


@pytest.mark.slow
def test_a_setting_that_nothing_takes_is_refused(here):
    assert "did you mean 'hurry'" in backbench(*TUNE, f"{SOLVERS / 'tunable.py'}[hury=[false,true]]", code=2)
    assert "nothing to tune" in backbench(*TUNE, SOLVERS / "tunable.py", code=2)


@pytest.mark.slow
def test_a_script_is_tuned_as_it_is(here):
    routing = EXAMPLES / "routing"
    script = f"{routing / 'routing.py'}[linearization_level=[1,2]]"
    output = backbench("tune", script, routing / "data", "--budget", 600, "--rank-by", "nodes", "--time-limit", 2)
    assert advice() == {"linearization_level": 2}
    assert "\n  solver.parameters.linearization_level = 2\n" in output


@pytest.mark.parametrize(
    ("solver", "noted", "changes", "pasted"),
    [
        ("cpsat", "CP-SAT: ", {"search_branching": "FIXED_SEARCH"}, "search_branching = cp_model.FIXED_SEARCH"),
        ("mip", "HiGHS: ", {"presolve": "off"}, "model.setOptionValue('presolve', 'off')"),
        ("sat", "PySAT: ", {"solver": "glucose4"}, "Solver(name='glucose4')"),
        (EXAMPLES / "jobshop.mzn", "", {"free": True, "restart": "luby"}, "-f --fzn-flags '-restart luby'"),
    ],
)
def test_each_engine_has_a_list_and_its_own_terms(solver, noted, changes, pasted):
    if not (noted or shutil.which("minizinc")):
        pytest.skip("MiniZinc is not installed")
    space = Space(
        choose_solver(load_problem({"mip": "tsp", "sat": "queens"}.get(solver, "jobshop")), solver),
        "optimize",
        {},
        noted,
    )
    assert all(value in space.choices()[name] for name, value in changes.items())
    (line,) = space.in_own_terms(tuple(changes.items()))
    assert line.endswith(pasted)


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("search_branching", 1, "search_branching: FIXED_SEARCH"),
        ("clause_cleanup_ordering", "CLAUSE_LBD", "clause_cleanup_ordering: CLAUSE_LBD"),
        ("subsolvers", "max_lp", 'subsolvers: "max_lp"'),
    ],
)
def test_the_lines_for_cpsat_run_and_keep_the_fixed_settings(name, value, shown):
    from ortools.sat.python import cp_model

    space = Space(choose_solver(load_problem("tsp"), "cpsat").with_setting("cut_level", 0), "optimize", {}, "CP-SAT: ")
    scope = {"solver": (solver := cp_model.CpSolver()), "cp_model": cp_model}
    exec("\n".join(space.in_own_terms(((name, value),))), scope)
    assert set(str(solver.parameters).splitlines()) == {shown, "cut_level: 0"}
    assert not list(space.in_own_terms(((name, value), ("not_the_engines", 1))))


def test_the_value_that_a_model_has_already_is_not_tried():
    space = Space(choose_solver(load_problem("tsp"), "cpsat"), "find", {}, "CP-SAT: linearization_level=2, x=1")
    assert space.choices()["linearization_level"] == [1, 0]
    assert "optimize_with_core" not in space.choices()
