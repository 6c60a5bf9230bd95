import runpy
from itertools import product
from random import Random

import pytest
from commands import EXAMPLES
from support import answer, brute_answer, run

import backbench
from backbench.problems import jobshop
from backbench.problems.coloring import Coloring
from backbench.problems.knapsack import Knapsack
from backbench.problems.queens import Queens

cpmpy = pytest.importorskip("cpmpy")
adapter = pytest.importorskip("backbench.adapters.cpmpy")
INSTALLED = [name for name, engine in cpmpy.SolverLookup.base_solvers() if engine.supported()]
engines = pytest.mark.parametrize("engine", [name for name in ("ortools", "highs", "pysat") if name in INSTALLED])
schedule = runpy.run_path(str(EXAMPLES / "jobshop_cpmpy.py"))["solve"]


def queens(board, search):
    n, model = board.n, cpmpy.Model()
    on = {(row, column): cpmpy.boolvar() for row in range(n) for column in range(n)}
    model.add([cpmpy.sum([on[row, column] for column in range(n)]) == 1 for row in range(n)])
    for slope, line in product((-1, 0, 1), range(-n, 2 * n)):
        model.add(cpmpy.sum([queen for (row, column), queen in on.items() if column + slope * row == line]) <= 1)
    adapter.run_cpmpy(model, list(on.values()), search, lambda values: [i % n for i, x in enumerate(values) if x])


def knapsack(sack, search):
    taken = cpmpy.boolvar(shape=(len(sack.weights),))
    model = cpmpy.Model(cpmpy.sum(taken * sack.weights) <= sack.capacity, maximize=cpmpy.sum(taken * sack.values))
    adapter.run_cpmpy(model, taken, search)


@engines
def test_each_task_on_each_engine(engine):
    chosen = {"settings": {"engine": engine}}
    assert [answer(queens, Queens(n), **chosen) for n in (1, 3, 4, 5)] == [1, 0, 2, 10]
    assert [answer(queens, Queens(n), "find", **chosen) for n in (3, 6)] == ["no", "yes"]
    assert answer(knapsack, Knapsack((1,) * 5, (1,) * 5, 3), **chosen) == 3


@pytest.mark.parametrize("engine", [name for name in ("ortools", "highs") if name in INSTALLED])
def test_the_example_agrees_with_brute_force(engine):
    chosen = {"settings": {"engine": engine}}
    assert answer(knapsack, Knapsack((3, 4, 5, 2, 0), (4, 5, 7, 1, 0), 7), **chosen) == 9
    for shop in (jobshop.JobShop([]), jobshop.zeros(3, Random(1)), jobshop.tiny(3, Random(5))):
        assert answer(schedule, shop, **chosen) == brute_answer(shop)


@pytest.mark.slow
@engines
def test_a_search_that_is_cut_short_claims_nothing(engine):
    done = run(queens, Queens(13), time_s=0.3, settings={"engine": engine})
    assert (done.status, done.flaw) == ("timeout", "")


def test_cpsat_keeps_its_guards():
    sack = Knapsack([2**31 + extra for extra in (5, 6, 8, 3, 4, 7)], (1, 3, 6, 18, 5, 7), 3 * 2**31 + 18)
    assert answer(knapsack, sack) == 31


@pytest.mark.skipif("highs" not in INSTALLED, reason="HiGHS is not installed")
def test_highs_is_exact_up_to_its_limit_and_declines_past_it():
    rng, highs = Random(1), {"settings": {"engine": "highs"}}
    for _ in range(20):
        weights = [10**5 - rng.randrange(10) for _ in range(8)]
        sack = Knapsack(weights, [999 * weight + rng.randrange(10) for weight in weights], sum(weights[:4]))
        assert answer(knapsack, sack, **highs) == brute_answer(sack)
    assert run(knapsack, Knapsack((10**6, 10**6 + 1), (1, 2), 10**6), **highs).status == "unsupported"


@pytest.mark.slow
def test_the_user_picks_the_engine_by_a_setting(here):
    example = EXAMPLES / "jobshop_cpmpy.py"
    solvers = ["textbook", f"{example}[engine=ortools,symmetry_level=0]"]
    results = backbench.compare("jobshop", solvers=solvers, family="square", sizes=[3], seeds=1, out=None)
    assert set(results.runs["status"]) == {"solved"} and set(results.agreement["verdict"]) == {"agree"}
    with pytest.raises(backbench.InputError, match="did you mean 'ortools'"):
        backbench.compare("jobshop", solvers=[f"{example}[engine=ortool]"], out=None)


@pytest.mark.skipif("highs" not in INSTALLED, reason="HiGHS is not installed")
@pytest.mark.parametrize("values, best", [((1, 1, 1), 2), ((4, 50, 7), 57), ((0, 0, 0), 0)])
def test_an_objective_with_a_constant(values, best):
    def solve(sack, search):
        left = cpmpy.boolvar(shape=(3,))
        model = cpmpy.Model(cpmpy.sum(left) >= 1, maximize=sum(values) - cpmpy.sum(left * values))
        adapter.run_cpmpy(model, left, search, lambda left: [1 - x for x in left], objective_unit=1)

    assert answer(solve, Knapsack((1, 1, 1), values, 2), settings={"engine": "highs"}) == best


def short_table(graph, search):  # an edge's ends differ in some bit of their colour, and the rows overlap
    bits = cpmpy.intvar(0, 1, shape=(graph.n, 2))
    rows = [[0, "*", 1, "*"], [1, "*", 0, "*"], ["*", 0, "*", 1], ["*", 1, "*", 0]]
    model = cpmpy.Model([cpmpy.ShortTable([*bits[u], *bits[v]], rows) for u, v in graph.edges])
    adapter.run_cpmpy(model, bits, search, lambda bits: [2 * high + low for high, low in zip(bits[::2], bits[1::2])])


def implied_circuit(graph, search):  # its condition is false, so it demands nothing
    color, condition = cpmpy.intvar(0, graph.colors - 1, shape=graph.n), cpmpy.boolvar()
    edges = [color[u] != color[v] for u, v in graph.edges]
    adapter.run_cpmpy(cpmpy.Model(edges, ~condition, condition.implies(cpmpy.Circuit(color))), color, search)


def all_different(graph, search):
    color = cpmpy.intvar(0, graph.colors - 1, shape=graph.n)
    adapter.run_cpmpy(cpmpy.Model([cpmpy.AllDifferent(color[u], color[v]) for u, v in graph.edges]), color, search)


@pytest.mark.parametrize("engine", INSTALLED)
@pytest.mark.parametrize(
    "solve, graph, count",
    [
        (short_table, Coloring(3, [(0, 1), (1, 2)], 4), 36),
        (implied_circuit, Coloring(3, [(0, 1), (1, 2)], 3), 12),
        (all_different, Coloring(3, [(0, 1)], 3), 18),
    ],
)
def test_each_engine_counts_rightly_or_declines(engine, solve, graph, count):
    done = run(solve, graph, "count", settings={"engine": engine})
    if done.status != "unsupported" or engine not in ("pysat", "rc2"):
        assert (done.status, done.answer, done.flaw) == ("solved", count, "")


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"engine": "highs", "symmetry_level": 0}, "highs has no setting symmetry_level"),
        ({"engine": "ortools", "mip_rel_gap": 0}, "cpsat has no setting mip_rel_gap"),
        ({"engine": "cpsat", "num_workers": 2}, "--threads"),
        ({"engine": "hexaly"}, r"pip install 'cpmpy\[hexaly\]'"),
    ],
)
def test_settings_must_be_the_engines_own(settings, message):
    adapter.check_settings({"engine": "highs", "mip_allow_restart": False})
    with pytest.raises(ValueError, match=message):
        adapter.check_settings(settings)


@pytest.mark.parametrize("engine", [name for name in ("pumpkin", "scip", "z3") if name in INSTALLED])
@pytest.mark.parametrize("power", [14, 26, 40])
def test_an_engine_is_exact_on_large_numbers_or_declines(engine, power):
    rng = Random(power)
    for weight, value in [(5, 2**power), (2**power, 0)] * 3:
        weights = [weight - rng.randrange(4) for _ in range(8)]
        sack = Knapsack(weights, [value + rng.randrange(20) for _ in weights], sum(weights[:4]))
        done = run(knapsack, sack, settings={"engine": engine})
        if done.status != "unsupported" or power == 14:
            assert (done.status, done.answer, done.flaw) == ("solved", brute_answer(sack), "")
