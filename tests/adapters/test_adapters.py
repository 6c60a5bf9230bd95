"""The guards against the ways in which the obvious use of each library goes wrong."""

import math
import signal
import subprocess
import sys
from itertools import product

import constraint
import pytest
from ortools.sat.python import cp_model
from support import answer, run

from backbench.adapters.cpsat import check_settings, run_cpsat
from backbench.adapters.pyconstraint import run_pyconstraint
from backbench.problems.knapsack import Knapsack
from backbench.problems.queens import Queens

NEAR_2_31 = Knapsack(tuple(2**31 + d for d in (5, 6, 8, 3, 4, 7)), (1, 3, 6, 18, 5, 7), 3 * 2**31 + 18)


def knapsack_model(maximize=True, **tuning):
    def solve(sack, search):
        model = cp_model.CpModel()
        taken = [model.new_bool_var("") for _ in sack.weights]
        model.add(cp_model.LinearExpr.weighted_sum(taken, sack.weights) <= sack.capacity)
        if maximize:
            model.maximize(cp_model.LinearExpr.weighted_sum(taken, sack.values))
        run_cpsat(model, taken, search, **tuning)

    return solve


def queens_csp(**options):
    def solve(board, search):
        problem = constraint.Problem()
        problem.addVariables(range(board.n), range(board.n))
        for low in range(board.n):
            for high in range(low + 1, board.n):
                problem.addConstraint(lambda a, b, gap=high - low: abs(a - b) not in (0, gap), (low, high))
        run_pyconstraint(problem, range(board.n), search, **options)

    return solve


@pytest.mark.parametrize("tuning", [{}, {"cp_model_presolve": False}, {"cp_model_presolve": True}])
def test_no_setting_of_a_model_brings_back_a_wrong_optimum(tuning):
    assert answer(knapsack_model(**tuning), NEAR_2_31) == 31


def test_a_parameter_may_be_a_list():
    assert answer(knapsack_model(subsolvers=["default_lp", "no_lp"]), NEAR_2_31, threads=2) == 31
    assert "nonsense" in run(knapsack_model(subsolvers=("nonsense",)), NEAR_2_31, threads=2).detail


def test_threads_do_not_spoil_a_count():
    assert answer("cpsat", Queens(8), threads=4) == 92


def test_overflow_is_unsupported_and_never_infeasible():
    assert run(knapsack_model(), Knapsack((2**61,) * 3, (1,) * 3, 2**61)).status == "unsupported"


def test_an_optimum_needs_an_objective():
    assert "no objective" in run(knapsack_model(maximize=False), NEAR_2_31).detail


@pytest.mark.parametrize("solver", ["cpsat", queens_csp()])
def test_a_search_cut_short_claims_nothing(solver):
    assert run(solver, Queens(30), "count", time_s=0.1).status == "timeout"


def test_cpsat_leaves_ctrl_c_alone():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a test of the unguarded library may have removed it
    answer("cpsat", Queens(4))
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(
    "options, tried",
    [({"fixed_order": True, "forward_check": False}, 15720), ({"fixed_order": True}, 1724), ({}, 1360)],
)
def test_counting_assignments_does_not_change_the_search(options, tried):
    done = run(queens_csp(**options), Queens(8))
    assert (done.answer, done.nodes, done.node_unit) == (92, tried, "assignments")


def test_a_problem_without_variables_has_one_solution():
    assert answer(lambda sack, search: run_pyconstraint(constraint.Problem(), [], search), Knapsack((), (), 0)) == 0


def test_the_old_python_constraint_is_noticed(here):
    (here / "constraint.py").write_text("class Problem: pass\n")
    failed = subprocess.run(
        [sys.executable, "-c", "import backbench.adapters.pyconstraint"], capture_output=True, text=True
    )
    assert "--force-reinstall python-constraint2" in failed.stderr


def test_a_gap_limit_is_obeyed_and_voids_the_proof():
    sack = Knapsack(tuple(range(1001, 1400, 7)), tuple(range(1101, 1500, 7)), 30_011)
    optimum = answer("tuned", sack)
    for done in (
        run("cpsat", sack, settings={"relative_gap_limit": 0.5}),
        run(knapsack_model(absolute_gap_limit=10_000, objective_unit=1), sack),
    ):
        assert done.status == "unproved"
        assert done.value <= optimum <= done.bound


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"num_workers": 8}, "--threads"),
        ({"search_branching": "FIXED_SERCH"}, "did you mean 'FIXED_SEARCH'"),
        ({"linearization_level": "high"}, "cannot be 'high'"),
        ({"cp_model_presolve": None}, "cannot be None"),
        ({"max_time_in_seconds": -1}, "rejects the settings"),
        ({"subsolvers": ["nonsense"]}, "nonsense"),
    ],
)
def test_bad_settings_are_refused_at_once(settings, message):
    check_settings({"search_branching": "FIXED_SEARCH", "initial_polarity": 1, "subsolvers": "no_lp"})
    with pytest.raises(ValueError, match=message):
        check_settings(settings)


@pytest.mark.parametrize("is_modulo, divisors", [(False, (-3, -2, -1)), (False, (1, 2, 3)), (True, (1, 2, 3))])
@pytest.mark.parametrize("dividends", [(-5, -4), (-3, -2, -1, 0), (2, 3, 4)])
def test_an_enforced_division_keeps_its_solutions(is_modulo, divisors, dividends):
    domains, found = (dividends, divisors, (-3, -2, -1, 0), (0, 1)), set()

    def solve(board, search):
        model = cp_model.CpModel()
        a, b, less, on = variables = [model.new_int_var(domain[0], domain[-1], "") for domain in domains]
        (model.add_modulo_equality if is_modulo else model.add_division_equality)(less + 1, a, b).only_enforce_if(on)
        search.found = lambda values: found.add(tuple(values))
        run_cpsat(model, variables, search)

    run(solve, Queens(1), "count")
    result = math.fmod if is_modulo else lambda a, b: int(a / b)  # CP-SAT rounds towards zero
    assert found == {(a, b, less, on) for a, b, less, on in product(*domains) if not on or less + 1 == result(a, b)}


def test_cpsat_gets_the_seed_and_the_settings():
    def nodes(**options):
        return run("cpsat", Queens(20), "find", **options).nodes

    shuffled = {"search_branching": "RANDOMIZED_SEARCH"}
    assert nodes() != nodes(settings=shuffled) == nodes(settings=shuffled) != nodes(settings=shuffled, seed=2)


@pytest.mark.parametrize("unit, bound", [(None, None), (1, 4)])
def test_a_model_reports_bounds_only_if_it_says_that_they_are_the_problems(unit, bound):
    def solve(sack, search):  # a heuristic that looks at one item, though the optimum of 5 takes the other
        model = cp_model.CpModel()
        taken = model.new_bool_var("")
        model.maximize(4 * taken)
        run_cpsat(model, [taken], search, lambda values: [*values, 0], objective_unit=unit)
        search.give_up()

    assert run(solve, Knapsack((1, 1), (4, 5), 1)).bound == bound


def test_a_model_gets_cpsats_defaults_and_the_run_says_what_was_changed():
    ours = "absolute_gap_limit=0, catch_sigint_signal=False, num_workers=1, presolve_inclusion_work_limit=0"
    assert run(knapsack_model(), NEAR_2_31).parameters == f"CP-SAT: {ours}, random_seed=the run's seed"
    small = Knapsack((2, 3, 4), (3, 4, 5), 5)
    assert run(knapsack_model(), small).nodes == 0  # presolve solves it
    without = run(knapsack_model(cp_model_presolve=False), small)
    assert without.nodes > 0 and "cp_model_presolve=False" in without.parameters


def test_a_free_helper_variable_does_not_multiply_a_count():
    def solve(board, search):
        model = cp_model.CpModel()
        model.new_bool_var("unused")
        run_cpsat(model, [model.new_int_var(0, 0, "column")], search)

    assert answer(solve, Queens(1)) == 1


def test_no_adapter_ignores_the_setting_of_another():
    for solver in ("cpsat", "sat", "pyconstraint"):
        done = run(solver, Queens(4), settings={"mip_rel_gap": 0})
        assert (done.status, done.detail.endswith("has no setting mip_rel_gap")) == ("unsupported", True)
