from functools import partial
from itertools import compress, product
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from knapsack_support import best_value, drawn_from, published, sacks
from support import answer, brute_answer, run

import backbench
from backbench.handwritten.tuned import knapsack as tuned
from backbench.handwritten.tuned.knapsack import core, core_kernels, refining, refining_kernels
from backbench.handwritten.tuned.knapsack.fixing import fix_items
from backbench.problems import knapsack
from backbench.problems.knapsack import Knapsack

CLASSES = (knapsack.uncorrelated, knapsack.weak, knapsack.strong, knapsack.inverse, knapsack.spanner)


def patched(solve, *changes):
    def patched_solve(sack, search):
        with pytest.MonkeyPatch.context() as patch:
            for module, values in changes:
                for name, value in values.items():
                    patch.setattr(module, name, value)
            solve(sack, search)

    return patched_solve


RESTLESS = (core, {"SLICE": 1, "FIRST_REVIEW": 1, "NODES_PER_ITEM": 0, "FIRST_ROWS": 2})
NARROW = (refining, {"FIRST_WIDTH": 1, "GROWTH": 2, "SLICE": 1, "STAGE_WORK": 1})
# The core, pausing after every stage and reviewing from the first; and the two searches, taking turns from the start.
restless = patched(tuned.solve, RESTLESS, (tuned, {"HEAD_START": 10**9}))
in_turns = patched(tuned.solve, RESTLESS, NARROW, (tuned, {"HEAD_START": 1, "HEAD_START_PER_ITEM": 0}))


def refined(allowed_bytes=2**30):
    """The refinement alone, from a width of one state. With little memory it must split its lists."""

    def solve(sack, search):
        search.found([0] * len(sack.weights))
        list(refining.Refinement(sack, min(sack.capacity, 2**63 - 1), search, allowed_bytes).turns())

    return patched(solve, NARROW)


def halving(size, rng, capacity=2**14):
    """After Jooken and others: groups of items of about a half, a quarter... of the room, and some small ones."""
    extra = rng.choice((0, 3, capacity // 100))
    bases = [rng.choice((0, *((capacity >> group) + extra for group in range(1, 8)))) for _ in range(size)]
    weights, values = ([base + rng.randint(1, 12) for base in bases] for _ in range(2))
    return Knapsack(weights, values, capacity)


def equally_dense(size, rng):
    """Every bound is tight, and in floating point 49 * (1 / 49) is less than 1."""
    values = [rng.choice((1, 2, 4, 8, 9, 17)) for _ in range(size)]
    return Knapsack([49 * value for value in values], values, 49 * rng.randint(1, sum(values)))


def crowded(size, rng):
    """Small numbers of nearly equal density, so that states differ by one."""
    weights = [rng.randint(1, 20) for _ in range(size)]
    return Knapsack(weights, [weight + rng.randint(0, 2) for weight in weights], rng.randint(1, sum(weights)))


def unfillable(size, bits):
    """All but one item are equally dense and even, and the capacity is odd, so no bound ever cuts."""
    rng = Random(0)
    weights = [2 * rng.randrange(2**bits) for _ in range(size)]
    half = sum(weights) // 2 | 1
    return Knapsack((*weights, half), (*weights, 1), half)


@settings(max_examples=400)
@given(sacks(most_bits=59) | drawn_from(knapsack, st.integers(1, 12)))
def test_matches_brute_force(sack):
    assert answer("tuned", sack) == answer(restless, sack) == brute_answer(sack)


@settings(max_examples=300)
@given(
    sacks(most_bits=59)
    | drawn_from(knapsack, st.integers(1, 12))
    | st.builds(halving, st.integers(1, 12), st.randoms(use_true_random=True)),
    st.sampled_from((0, 600, 2500, 2**30)),
)
def test_refining_matches_brute_force_in_any_memory(sack, allowed_bytes):
    assert answer(refined(allowed_bytes), sack) == answer(in_turns, sack) == brute_answer(sack)


@pytest.mark.parametrize("family", [equally_dense, crowded, partial(halving, capacity=256), knapsack.uncorrelated])
def test_refining_finds_an_optimum_that_is_better_by_one(family, monkeypatch):
    """No cut has anything to spare here: `best` stays one short of brute force's optimum."""
    monkeypatch.setattr(refining, "GROWTH", 2)
    for seed in range(120):
        sack = family(3 + seed % 8, Random(seed))
        optimum = brute_answer(sack)
        for first_width, allowed_bytes in ((1, 0), (1, 2500), (1, 2**30), (64, 2500)) if optimum else ():
            monkeypatch.setattr(refining, "FIRST_WIDTH", first_width)
            found, bounds = [], []
            search = SimpleNamespace(best=optimum - 1, found=found.append, bound=bounds.append, add_nodes=int)
            list(refining.Refinement(sack, sack.capacity, search, allowed_bytes).turns())
            assert optimum in [sum(compress(sack.values, each)) for each in found if not knapsack.check(sack, each)]
            assert min(bounds, default=optimum) >= optimum


@pytest.mark.parametrize("size", [31, 32, 33, 64, 65, 140])
def test_refining_matches_a_table_across_blocks_of_stages(size):
    for seed in range(4):
        for sack in (halving(size, Random(seed)), knapsack.spanner(size, Random(seed), largest=50)):
            assert (
                answer(refined(), sack) == answer(refined(150_000), sack) == answer(in_turns, sack) == best_value(sack)
            )


@given(drawn_from(knapsack, st.integers(1, 7)), st.integers(0, 4))
def test_fixing_and_bundling_keep_the_optimum(sack, shortfall):
    def best_of(weights, values, room, base=0):
        choices = product((0, 1), repeat=len(weights))
        found = (base + sum(compress(values, each)) for each in choices if sum(compress(weights, each)) <= room)
        return max(best, *found)

    best = max(0, brute_answer(sack) - shortfall)
    fixed = fix_items(sack, sack.capacity, best)
    free = ([sum(numbers[item] for item in each) for each in fixed.free] for numbers in (sack.weights, sack.values))
    assert best_of(*free, fixed.room, fixed.value) == brute_answer(sack)


def test_rounding_the_capacity_and_the_ceiling_keeps_the_optimum():
    for seed in range(150):
        rng = Random(seed)
        units = [rng.randint(1, 9) for _ in range(rng.randint(4, 9))]
        weights, values = ([step * unit + (rng.random() < 0.15) for unit in units] for step in (4, 5))
        sack = Knapsack(weights, values, rng.randint(1, sum(weights)))
        assert answer(in_turns, sack) == brute_answer(sack)


def test_rounding_proves_what_no_fractional_bound_does():
    units = Random(0).sample(range(1, 30_000), 100)
    thirds, half = [3 * unit for unit in units], sum(units[::2])
    # In the first, no choice weighs 2 modulo 3. In the second, the fractional bound is 1 modulo 3, and no value is.
    for sack, optimum in (
        (Knapsack([1, *thirds], [2, *(2 * weight for weight in thirds)], 3 * half + 2), 6 * half + 2),
        (Knapsack([*thirds, 4, 5], [*thirds, 3, 3], 3 * half + 1), 3 * half),
    ):
        done = run("tuned", sack)
        assert (done.status, done.answer) == ("solved", optimum)
        assert done.nodes < 10**7


def test_bundles_make_every_number_of_equal_items():
    for count in range(1, 20):
        for room in range(count + 1):
            assert answer(refined(), Knapsack([2] * count, [3] * count, 2 * room + 1)) == 3 * room


def test_one_item_that_fills_the_sack_beats_many_denser_ones():
    small = [2**power + power % 2 for power in range(45)]
    values = [weight * (2 + power % 3) // 2 for power, weight in enumerate(small)]
    assert sum(values) < 2**49
    done = run("tuned", Knapsack([*small, 2**49], [*values, 2**49], 2**49))
    assert (done.status, done.answer) == ("solved", 2**49)
    assert done.nodes < 10**6


@settings(max_examples=25)
@given(drawn_from(knapsack, st.integers(13, 16)))
def test_matches_the_other_solvers(sack):
    assert len({answer(solver, sack) for solver in ("tuned", "textbook", "cpsat", "pyconstraint")}) == 1


@pytest.mark.parametrize("family", CLASSES)
@pytest.mark.parametrize("size", [31, 32, 33, 34, 63, 64, 65, 66, 300])
def test_matches_a_table_across_blocks_of_stages(family, size):
    for seed in range(6):
        sack = family(size, Random(seed), largest=200, fill=(seed + 1) / 8)
        assert answer("tuned", sack) == answer(restless, sack) == best_value(sack)


@pytest.mark.parametrize("size", [31, 32, 33, 64, 65, 200])
def test_matches_a_table_when_every_item_is_a_stage(size):
    sack = unfillable(size, 8)
    assert answer("tuned", sack) == answer(restless, sack) == best_value(sack)


@pytest.mark.parametrize("family", CLASSES)
def test_scaling_past_64_bit_products_changes_nothing(family):
    sack, scale = family(60, Random(1), largest=100), 2**48 + 1
    # The extra units add up to less than one scale: they break ties and the common divisor, and no more.
    weights = [weight * scale + item for item, weight in enumerate(sack.weights)]
    scaled = Knapsack(weights, [value * scale for value in sack.values], (sack.capacity + 1) * scale - 1)
    assert answer("tuned", scaled) == answer(restless, scaled) == best_value(sack) * scale


@pytest.mark.parametrize("family", [knapsack.strong, knapsack.inverse])
def test_counting_items_proves_what_the_states_cannot_hold(family):
    assert run("tuned", family(1000, Random(1), largest=10**7)).status == "solved"


def test_values_equal_to_weights_meet_in_the_middle():
    weights = knapsack.subset_sum(36, Random(0), largest=10**13).weights
    assert answer("tuned", Knapsack(weights, weights, sum(weights[::2]))) == sum(weights[::2])


def test_sums_up_to_the_limit():
    big = 2**62
    assert answer("tuned", Knapsack((big, big - 2), (big - 2, big), big)) == big
    assert answer("tuned", Knapsack((1, 2), (3, 4), 10**100)) == 7


@pytest.mark.parametrize(
    "sack",
    [
        Knapsack((2**62, 2**62 - 1), (1, 2), 2**62),
        Knapsack((1, 2), (2**62, 2**62 - 1), 2),
        Knapsack((2**63, 1), (1, 2), 2**64),
    ],
)
def test_declines_sums_past_the_limit(sack):
    done = run("tuned", sack)
    assert done.status == "unsupported"
    assert "2^63" in done.detail


@pytest.mark.parametrize(("size", "bits"), [(16, 12), (100, 8)])
def test_goes_on_when_the_core_has_no_room_for_its_states_or_trails(size, bits):
    cramped = patched(tuned.solve, (core, {"SMALL_BYTES": 60_000, "spare_bytes": lambda search: 4}))
    sack = unfillable(size, bits)
    assert answer(cramped, sack) == best_value(sack)


@pytest.mark.slow
def test_keeps_within_the_memory_that_it_is_given():
    options = {"solvers": ["tuned"], "time_limit": 4, "memory_limit": "300M", "out": None}
    runs = backbench.compare("knapsack", instances=[unfillable(70, 50)], **options).runs
    assert list(runs.status) == ["timeout"]


def test_a_time_out_keeps_a_solution():
    done = run("tuned", unfillable(20_000, 12), time_s=0.05)
    assert (done.status, done.flaw, done.node_unit) == ("timeout", "", "states")
    assert done.answer > 0


def test_warm_up_leaves_nothing_to_compile():
    tuned.warm_up()
    modules = (core_kernels, refining_kernels)
    entries = [each for module in modules for each in vars(module).values() if hasattr(each, "signatures")]
    compiled = [len(entry.signatures) for entry in entries]
    for solver in ("tuned", restless, in_turns, refined(5000)):
        answer(solver, knapsack.strong(30, Random(0)))
    assert [len(entry.signatures) for entry in entries] == compiled


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        ("pisinger/knapPI*", 21),
        ("pisinger-csv/*.csv", 400),
        ("kplib/**/*.kp", 26),
        ("jooken/*_c_1000000_*/test.in", 7),
        ("jooken/*_c_10000000000_*/test.in", 3),
    ],
)
def test_public_files(data, pattern, count):
    assert [answer("tuned", sack) - optimum for sack, optimum in published(data, pattern)] == [0] * count
