"""The guards against the ways in which the obvious use of HiGHS goes wrong, and the models near its limits."""

from random import Random

import pytest
from highspy import ObjSense
from support import answer, brute_answer, problem_of, run

from backbench.adapters import mip
from backbench.adapters.mip import MAX_COEFFICIENT, MAX_COST, check_settings, new_model, run_mip
from backbench.problems import knapsack, tsp
from backbench.problems.choices import near_a_fit
from backbench.problems.knapsack import Knapsack
from backbench.problems.loading import Loading
from backbench.problems.queens import Queens

ONE_SHORT = Loading((99997, 99998, 100000, 100000, 99996, 99993, 99997), (399990, 299993))


def knapsack_model(unit=1, offset=0, **options):
    def solve(sack, search):
        model = new_model()
        taken = model.addBinaries(len(sack.weights))
        model.addConstr(model.qsum(w * x for w, x in zip(sack.weights, taken)) <= sack.capacity)
        model.setObjective(model.qsum(v // unit * x for v, x in zip(sack.values, taken)) + offset, ObjSense.kMaximize)
        run_mip(model, taken, search, **options)

    return solve


def near_misses():
    """Knapsacks in which many choices are within HiGHS's default gap of the best."""
    for rng in map(Random, range(20)):
        weights = [rng.randint(1, 20) for _ in range(8)]
        yield Knapsack(weights, [10_000 * weight + rng.randint(0, 9) for weight in weights], sum(weights) // 2)


def numbers_up_to(most, count, rng):
    draw = rng.choice(
        [
            lambda: most - rng.randint(0, 8),
            lambda: rng.randint(1, most),
            lambda: rng.choice((rng.randint(0, 9), most - rng.randint(0, 8))),
            lambda: most // 10 * rng.randint(1, 9) + rng.randint(0, 5),
        ]
    )
    return [draw() for _ in range(count)]


def at_the_limits(rng):
    weights = numbers_up_to(MAX_COEFFICIENT, n := rng.randint(4, 11), rng)
    room = near_a_fit(weights, rng)
    yield Knapsack(weights, rng.choice((weights, numbers_up_to(MAX_COST, n, rng))), room)
    yield Loading(weights, (room, max(0, sum(weights) - room + rng.choice((-1, 0, 1, 2, room)))))
    yield tsp._drawn(rng.randint(4, 7), iter(numbers_up_to(MAX_COST, 42, rng)).__next__, rng.random() < 0.5)


@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 700), marks=pytest.mark.slow)])
def test_answers_and_bounds_are_exact_up_to_the_limits(seeds):
    for instance in (made for seed in seeds for made in at_the_limits(Random(seed))):
        done, optimum = run("mip", instance), brute_answer(instance)
        assert (done.status, done.flaw, done.answer) == ("solved", "", optimum), instance
        assert optimum == "no" or not any(problem_of(instance).is_better(optimum, x) for _, x in done.bounds), instance


@pytest.mark.parametrize("excess", [1, 10**16, 10**99])
def test_it_declines_past_the_limits(excess):
    heavy, dear = MAX_COEFFICIENT + excess, MAX_COST + excess
    instances = Knapsack((heavy,), (1,), 1), Knapsack((1,), (dear,), 1), Loading((heavy,), (1, 1))
    assert {run("mip", large).status for large in (*instances, tsp.Cities(((dear,) * 3,) * 3))} == {"unsupported"}


def test_bounds_stay_true_with_heavy_items_of_nearly_equal_value():
    for rng in map(Random, (355, 444, 911, 1315, 1624, 1761, 1807)):  # each fails with OBJECTIVE_DIVISOR = 256
        weights = [rng.randint(1, MAX_COEFFICIENT) for _ in range(rng.randint(16, 26))]
        sack = Knapsack(weights, [2**21 - rng.randint(0, 8) for _ in weights], near_a_fit(weights, rng))
        assert answer("mip", sack) == answer("tuned", sack)


def test_a_model_that_does_not_check_its_numbers_is_declined_too():
    assert run(knapsack_model(), Knapsack((2**31 + 1, 2**31), (2, 1), 2**31)).status == "unsupported"


def test_a_capacity_of_any_size_is_no_trouble():
    assert answer("mip", Knapsack((1, 2), (3, 4), 10**99)) == 7
    assert answer("mip", Loading((1, 2), (10**99, 10**99))) == 3


def test_a_near_miss_is_not_called_optimal():
    assert all(answer("mip", sack) == brute_answer(sack) for sack in near_misses())


def test_a_gap_limit_gives_up_the_proof_and_keeps_a_true_bound():
    runs = [(run("mip", sack, settings={"mip_rel_gap": 1e-4}), brute_answer(sack)) for sack in near_misses()]
    assert all(done.status == "unproved" and done.answer <= optimum <= done.bound for done, optimum in runs)
    assert any(done.answer < optimum for done, optimum in runs)


def test_an_optimum_is_not_missed_by_one():
    assert answer("mip", ONE_SHORT) == 399_990  # with OBJECTIVE_DIVISOR = 1, HiGHS 1.16 certifies 399,989


def test_an_absolute_gap_is_in_the_models_units():
    for sack in near_misses():
        assert run("mip", sack, settings={"mip_abs_gap": 1}).answer >= brute_answer(sack) - 1


def test_a_model_without_variables_has_one_solution_or_none():
    def impossible(sack, search):
        model = new_model()
        model.addConstr(model.qsum([]) >= 1)
        run_mip(model, [], search)

    assert answer("mip", Knapsack((), (), 0)) == 0
    assert answer(impossible, Knapsack((), (), 0)) == "no"


def test_bounds_are_reported_only_in_a_known_unit():
    sack = Knapsack((2, 3, 4), (30, 40, 60), 5)
    assert run(knapsack_model(unit=10), sack).bound is None
    assert run(knapsack_model(unit=10, objective_unit=10), sack).bound == 70
    assert run(knapsack_model(offset=5, objective_unit=1), sack).bound == 75


def test_the_number_of_threads_may_change_between_models():
    assert [answer("mip", ONE_SHORT, threads=threads) for threads in (1, 2, 1)] == [399_990] * 3


@pytest.mark.parametrize("instance", [knapsack.strong(300, Random(0), largest=10**5), tsp.uniform(200, Random(0))])
def test_a_search_cut_short_claims_nothing(instance):
    done = run("mip", instance, time_s=0.4)
    assert (done.status, done.flaw) == ("timeout", "")


def test_a_node_limit_gives_up_the_proof():
    done = run("mip", knapsack.strong(300, Random(0), largest=10**5), settings={"mip_max_nodes": 1})
    assert done.status == "unproved" and done.answer < done.bound


def test_finding_stops_at_the_first_solution_and_counting_is_declined():
    assert answer("mip", ONE_SHORT, "find") == "yes"
    assert run(lambda board, search: run_mip(new_model(), [], search), Queens(1), "count").status == "unsupported"


def test_an_error_in_a_callback_is_the_models_crash():
    done = run(knapsack_model(decode=lambda values: 1 // 0), knapsack.strong(20, Random(0)))
    assert (done.status, "ZeroDivisionError" in done.detail) == ("crashed", True)


def test_an_unbounded_model_is_a_crash_and_no_claim():
    def unbounded(sack, search):
        model = new_model()
        model.setObjective(1 * (amount := model.addIntegral()), ObjSense.kMaximize)
        run_mip(model, [amount], search, lambda values: [0])

    assert run(unbounded, Knapsack((1,), (1,), 1)).status == "crashed"


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"threads": 2}, "--threads"),
        ({"mip_feasibility_tolerance": 1e-9}, "answers depend on it"),
        ({"objective_bound": 5}, "answers depend on it"),
        ({"solve_relaxation": True}, "another problem"),
        ({"presolve": "perhaps"}, "presolve.*'perhaps'"),
        ({"mip_rel_gap": -1}, "mip_rel_gap"),
        ({"mip_max_nodes": None}, "mip_max_nodes"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    assert settings.keys() <= set(mip.SETTING_NAMES)
    with pytest.raises(ValueError, match=cause):
        check_settings(settings)


def test_nothing_is_printed(capfd):
    answer("mip", tsp.uniform(12, Random(0)))
    assert capfd.readouterr() == ("", "")


def test_a_model_without_integer_columns_has_its_optimum_as_its_bound():
    def solve(sack, search):  # with equal weights, the relaxation has a whole optimum
        model = new_model()
        taken = [model.addVariable(lb=0, ub=1) for _ in sack.values]
        model.addConstr(sum(taken) <= sack.capacity)
        model.setObjective(sum(v * x for v, x in zip(sack.values, taken)), ObjSense.kMaximize)
        run_mip(model, taken, search, objective_unit=1)

    done = run(solve, Knapsack((1, 1, 1), (5, 3, 4), 2))
    assert (done.status, done.answer, done.bound, done.nodes) == ("solved", 9, 9, 0)


def test_every_option_of_highs_is_a_setting():
    settings = {"mip_allow_restart": False, "mip_report_level": 0}
    assert settings.keys() <= set(mip.SETTING_NAMES)
    check_settings(settings)
    done = run("mip", Knapsack((2, 3, 4), (3, 4, 5), 5), settings=settings)
    assert done.answer == 7 and "mip_allow_restart=False" in done.parameters
