"""The guards against the ways in which the obvious use of PySAT goes wrong."""

import signal
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from networkx import mycielski_graph
from support import answer, run

from backbench import Family, InputError, Problem, solve
from backbench.adapters.sat import SOLVERS, Formula, run_sat
from backbench.problems.coloring import Coloring
from backbench.problems.knight import Knight
from backbench.problems.queens import Queens

BITS = Problem(
    name="bits",
    instance=Queens,
    families={"any": Family(lambda size, rng: Queens(size))},
    check=lambda instance, bits: None,
    tasks=("count", "find", "optimize"),
    objective=lambda instance, bits: sum(bits),
    minimize=True,
)
every_solver = pytest.mark.parametrize("solver", SOLVERS)


def formula_of(n):
    formula = Formula()
    return formula, [formula.new_variable() for _ in range(n)]


def outcome(formula, variables, task="count", time_s=60, seed=1, **options):
    def solve(instance, search):
        run_sat(formula, variables, search, **options)

    return run(solve, Queens(1), task, time_s, problem=BITS, seed=seed)


def pigeons(holes):
    formula, variables = formula_of((holes + 1) * holes)
    for pigeon in range(holes + 1):
        formula.add(variables[pigeon * holes : (pigeon + 1) * holes])
    for hole in range(holes):
        for a, b in combinations(variables[hole::holes], 2):
            formula.add([-a, -b])
    return formula, variables


@every_solver
def test_a_search_cut_short_claims_nothing(solver):
    done = outcome(*pigeons(15), "find", time_s=0.05, solver=solver)
    assert (done.status, done.answer, done.node_unit) == ("timeout", None, "SAT decisions")
    assert done.nodes > 0


@every_solver
def test_a_proof_may_take_many_slices(solver, monkeypatch):
    monkeypatch.setattr("backbench.adapters.sat.SLICE", 10)
    done = outcome(*pigeons(6), "find", solver=solver)
    assert (done.status, done.answer) == ("solved", "no")


@every_solver
def test_helper_variables_do_not_multiply_a_count(solver):
    formula, variables = formula_of(6)
    formula.add(variables)
    assert outcome(formula, variables[:2], solver=solver).answer == 4


@every_solver
def test_variables_in_no_clause_take_both_values(solver):
    assert outcome(*formula_of(3), solver=solver).answer == 8
    assert outcome(*formula_of(0), solver=solver).answer == 1


@every_solver
@given(
    limits=st.lists(
        st.tuples(st.booleans(), st.integers(-1, 4), st.lists(st.integers(-7, 7).filter(bool), max_size=12)), max_size=3
    ),
    seed=st.integers(1, 3),
)
def test_cardinality_limits_agree_with_brute_force(solver, limits, seed):
    """With empty and impossible limits, repeated and opposite literals, and helpers that must not collide."""
    formula, variables = formula_of(7)
    expected = set(product((0, 1), repeat=7))
    for is_exact, most, literals in limits:
        (formula.exactly if is_exact else formula.at_most)(most, literals)
        allowed = [most] if is_exact else range(most + 1)
        expected = {bits for bits in expected if sum(bits[abs(x) - 1] == (x > 0) for x in literals) in allowed}
    done = outcome(formula, variables, solver=solver, seed=seed)
    assert (done.status, set(done.listed)) == ("solved", expected)


@every_solver
def test_goals_give_the_optimum_and_rising_bounds(solver):
    formula, chosen = formula_of(7)  # a ring of 7 needs 4 vertices to touch every edge
    for index in range(7):
        formula.add([chosen[index - 1], chosen[index]])
    goals = {most: formula.new_variable() for most in range(8)}
    for most, goal in goals.items():
        for too_many in combinations(chosen, most + 1):
            formula.add([-goal, *(-vertex for vertex in too_many)])
    done = outcome(formula, chosen, "optimize", goals=goals, solver=solver)
    assert (done.status, done.answer, done.flaw) == ("solved", 4, "")
    assert [bound for _, bound in done.bounds][:2] == [0, 1] and done.bound <= 4


def test_a_variable_that_the_formula_did_not_give_is_refused():
    formula, variables = formula_of(9)
    assert "new_variable" in outcome(formula, [-1]).detail
    formula.at_most(2, variables)
    formula.add([10])  # also the first helper of the limit
    assert "new_variable" in outcome(formula, variables).detail


def test_an_optimum_needs_goals():
    assert "no goals" in outcome(*formula_of(2), "optimize").detail


def test_values_that_refine_rejects_are_not_reported():
    formula, variables = formula_of(4)
    done = outcome(formula, variables, refine=lambda values: [[-1, -2]] if all(values[:2]) else [], shuffle_every=1)
    assert (done.answer, done.flaw) == (12, "")


def test_the_user_picks_a_solver_but_none_that_is_unsafe():
    nodes = {run("sat", Queens(6), settings={"solver": solver}).nodes for solver in ("minicard", "cadical195")}
    assert len(nodes) == 2
    for unsafe in ("kissat404", "gluecard4"):
        assert "solver must be one of" in outcome(*formula_of(1), solver=unsafe).detail
    with pytest.raises(InputError, match="solver must be one of"):
        solve("queens", size=4, solver="sat[solver=kissat404]")


def test_ctrl_c_still_works_afterwards():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a test of an unguarded library may have removed it
    answer("sat", Queens(4))
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(
    "instance, task, right",
    [
        (Queens(8), "count", 92),
        (Knight(5, 5), "find", "yes"),
        (Coloring(23, list(mycielski_graph(5).edges)), "optimize", 5),
    ],
)
def test_each_seed_has_its_own_search_and_the_same_answer(instance, task, right):
    runs = [run("sat", instance, task, seed=seed) for seed in (1, 2, 3, 4, 4)]
    assert {(done.status, done.answer, done.flaw) for done in runs} == {("solved", right, "")}
    assert len({done.nodes for done in runs}) >= 3 and runs[3].nodes == runs[4].nodes
