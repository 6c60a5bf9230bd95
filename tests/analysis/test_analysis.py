"""Each statistic on made-up runs whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import LIMIT, runs, together

from backbench import analysis
from backbench.analysis.changes import changes
from backbench.analysis.statistics import solvable_share


def ratio(**outcomes):
    (row,) = analysis.speed_ratios(runs(**outcomes)).itertuples()
    return row


def test_pairing_sees_a_steady_ratio_among_very_different_instances():
    times = [0.001, 0.01, 0.1, 1, 2, 5]
    row = ratio(a=times, b=[1.5 * time for time in times])
    assert (row.ratio, row.low, row.high) == pytest.approx((1.5, 1.5, 1.5))
    assert (row.faster, row.bound, row.pairs) == ("a", "", 6)


@pytest.mark.parametrize(
    "a, b, call",
    [
        ([1] * 9, [1] * 9, "too close to call"),
        ([1] * 6, [2, 2, 2, 2, 2, 0.9], "undecided"),
        ([1e-6] * 9, [5e-5] * 9, "too close to call"),
        ([1], [1.1], "too close to call"),
        ([1] * 30, [1.03] * 30, "too close to call"),  # two workers differ by as much on the same code
        ([0.0001], [8.6], "undecided"),
        ([1] * 5, [5] * 5, "undecided"),
        ([1] * 6, [5] * 6, "a"),
        ([6], ["timeout"], "undecided"),
        (["timeout"] * 5, ["timeout"] * 5, "undecided"),
        (["wrong"] * 5, [1] * 5, "undecided"),
        (["unsupported"] * 5, [1] * 5, "undecided"),
        ([1] * 30 + ["crashed"], [0.1] * 31, "b"),
        ([0.001] * 30 + ["wrong"], [1] * 31, "undecided"),
        ([0.001] * 30 + ["timeout"], [1] * 31, "undecided"),
    ],
)
def test_the_call(a, b, call):
    assert ratio(a=a, b=b).faster == call


def test_a_time_out_gives_a_bound_and_a_failure_no_ratio():
    row = ratio(a=[1] * 6, b=["timeout"] * 6)
    assert (row.ratio, row.bound, row.low, row.high, row.faster) == (10, "at least", 10, np.inf, "a")
    row = ratio(a=["timeout"] * 6, b=[1] * 6)
    assert (row.ratio, row.bound, row.faster) == (0.1, "at most", "b")
    assert np.isnan(ratio(a=[1] * 5, b=["unsupported"] * 5).ratio)


OUTCOMES = st.lists(st.sampled_from([0.001, 0.1, 0.1, 3.0, 9.0, "timeout", "crashed", "wrong"]), min_size=6, max_size=6)


@pytest.mark.slow
@given(OUTCOMES, OUTCOMES)
def test_the_order_of_solvers_does_not_matter_and_wrong_never_wins(a, b):
    forward, backward = ratio(a=a, b=b), ratio(b=b, a=a)
    assert forward.faster == backward.faster
    assert forward.faster != "a" or "wrong" not in a
    assert forward.bound or np.isnan(forward.ratio) or forward.ratio * backward.ratio == pytest.approx(1)


def test_a_crossover_and_its_sentence():
    table = together(*(runs(size, a=[2 ** (size / 10) / 1000] * 6, b=[0.064] * 6) for size in (20, 40, 60, 80, 100)))
    crossing = analysis.crossovers(table)[["before", "after", "last_size", "first_size", "overall"]]
    assert crossing.values.tolist() == [["a", "b", 40, 80, True]]
    (said,) = analysis.conclusions(table).itertuples()
    assert said.lead == "b is first at size 100: it is 16 times as fast as a; this lead is statistically sure."
    assert said.by_size == "a is first up to size 40, and b is first from size 80 on."


def test_families_are_not_pooled():
    table = together(runs(family="x", a=[1] * 6, b=[3] * 6), runs(family="y", a=[3] * 6, b=[1] * 6))
    assert analysis.leaders(table)["leader"].tolist() == ["a", "b"]
    assert analysis.crossovers(table).empty


def test_growth_recovers_the_law_and_does_not_fit_time_outs():
    sizes = [runs(n, nodes=n**3, a=[3.0**n / 1e4]) for n in (2, 4, 6, 8, 10)]
    fits = analysis.growth(together(*sizes, runs(12, nodes=5, a=["timeout"]))).set_index("measure")
    time, nodes = fits.loc["time_s"], fits.loc["nodes"]
    assert (time.model, time.sizes, time.timed_out_sizes, time.quality) == ("exponential", 5, 1, "good")
    assert (time.factor, time.r_squared, nodes.exponent) == pytest.approx((3, 1, 3))


def test_growth_admits_a_bad_fit():
    def quality(*times):
        return analysis.growth(together(*(runs(n, a=[time]) for n, time in enumerate(times, 1))))["quality"][0]

    assert quality(0.01, 0.02, 0.03, 0.04, "timeout") == "understates"
    assert quality(1, 0.01, 1, 0.01) == "poor"
    assert quality(1, 2, 4) == "too few sizes"


def test_scores_and_the_virtual_best():
    table = together(runs(1, a=[1, 2, "timeout"], b=["wrong", 1, 6]), runs(2, a=[4]))
    scores = analysis.scores(table).set_index("solver")[["solved", "wrong", "par2_s", "largest_size"]]
    assert scores.T.to_dict("list") == {
        "a": [3, 0, 27 / 4, 2],
        "b": [2, 1, 47 / 4, 1],
        "virtual best": [4, 0, 12 / 4, 2],
    }


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_disputed_run_wins_nothing_but_is_not_counted_as_wrong(repeats):
    table = together(*(runs(repeat=index, a=[1], b=[5]) for index in range(repeats))).assign(verdict="disputed")
    for counts in (analysis.scores(table), analysis.summary(table)):
        assert not counts[["solved", "wrong"]].any(axis=None)
    assert analysis.speed_ratios(table)["faster"].tolist() == ["undecided"]


def test_the_summary_keeps_time_outs_and_wrong_runs_at_the_limit():
    (row,) = analysis.summary(runs(a=[1, 2, "wrong", "timeout", "timeout"])).itertuples()
    assert (row.runs, row.solved, row.wrong) == (5, 2, 1)
    assert (row.time_median_s, row.time_q1_s, row.lower_bound) == (LIMIT, 2, True)


def test_repeats_count_once_by_their_median():
    table = together(*(runs(repeat=index, a=[time], b=[6]) for index, time in enumerate((1, 9, 2))))
    assert analysis.speed_ratios(table)[["pairs", "ratio"]].values.tolist() == [[1, 3]]


def test_the_summary_and_the_medians_agree_on_repeats():
    times = [(1, 1, 9), (1, 1, 9), (9, 9, 9)]  # the median of the nine runs is 9, and that of the three instances is 1
    table = together(*(runs(repeat=index, a=list(own)) for index, own in enumerate(zip(*times))))
    assert analysis.summary(table)["time_median_s"].tolist() == analysis.medians(table)["time_s"].tolist() == [1]


def test_curves():
    table = runs(a=[1, 4, "timeout", "timeout"], b=[2, 1, "wrong", 3])
    cactus = analysis.cactus(table).query("solver == 'b'")[["time_s", "solved"]]
    assert cactus.values.tolist() == [[1, 1], [2, 2], [3, 3]]
    profile = analysis.performance_profile(table).sort_values(["solver", "factor"])[["factor", "solved_share"]]
    assert profile.values.tolist() == [[1, 0.25], [4, 0.5], [1, 0.5], [2, 0.75]]


def test_undecided_instances_widen_the_solvable_share():
    agreement = pd.DataFrame({"task": "find", "answer": ["yes", "no", "no", ""]})
    assert solvable_share(agreement, ["task"])[["low", "high"]].values.tolist() == [[0.25, 0.5]]


def test_the_solvable_share_keeps_the_order_of_the_sweep():
    agreement = pd.DataFrame({"task": "find", "answer": "yes", "load": ["low", "middle", "high"]})
    assert solvable_share(agreement, ["load"])["load"].tolist() == ["low", "middle", "high"]


@pytest.mark.parametrize(
    "before, after, expected",
    [
        (runs(a=[1.0]), runs(a=[1.4]), []),
        (runs(a=[0.001]), runs(a=[0.01]), []),
        (runs(a=[1.0]), runs(a=[3.0]), [[True, "slower"]]),
        (runs(a=[3.0]), runs(a=[1.0]), [[False, "faster"]]),
        (runs(a=[1.0] * 6), runs(a=[1.7] * 6), [[True, "slower"]]),
        (runs(a=[1.0] * 5), runs(a=[1.7] * 5), []),
        (runs(a=[1.0] * 7), runs(a=[1.7] * 6 + [1.0]), []),
        (runs(a=[1.0]), runs(a=["timeout"]), [[True, "new time-out"]]),
        (runs(a=[9.0]), runs(a=["timeout"]), [[False, "new time-out"]]),
        (runs(a=[1.0]), runs(a=["crashed"]), [[True, "now crashed"]]),
        (runs(a=[1.0]), runs(a=[1.0]).assign(answer="2"), [[True, "changed answer"]]),
        (runs(a=["wrong"]), runs(a=[1.0]).assign(answer="2"), [[False, "changed answer"]]),
        (runs(a=[1.0]), runs(nodes=101, a=[1.0]), [[False, "more nodes"]]),
        (runs(a=[1.0]), runs(nodes=200, a=[1.0]), [[True, "more nodes"]]),
    ],
)
def test_changes(before, after, expected):
    assert changes(before, after)[["regression", "change"]].values.tolist() == expected


@pytest.mark.parametrize(
    "before, after, tolerances, changed",
    [
        ("2.5", "2.5000001", {}, False),
        ("2.5", "2.501", {}, True),
        ("2.5", "2.501", {"x": 0.01}, False),
        ("1000000.1", "1000000.2", {"x": 0}, True),
        ("100000001", "100000002", {}, True),
    ],
)
def test_an_optimum_changes_only_beyond_its_tolerance(before, after, tolerances, changed):
    old, new = (runs(a=[1.0]).assign(task="optimize", instance="x", answer=answer) for answer in (before, after))
    assert changes(old, new, tolerances=tolerances)["change"].tolist() == ["changed answer"] * changed


def test_changes_may_leave_times_out():
    assert changes(runs(a=[1.0] * 6), runs(a=[9.0] * 6), compare_times=False).empty


def test_a_users_own_column_changes_nothing():
    table = runs(a=[1] * 5, b=[3] * 5)
    assert analysis.conclusions(table.assign(note=table["solver"])).equals(analysis.conclusions(table))
