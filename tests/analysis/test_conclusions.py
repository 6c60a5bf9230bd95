"""What the sentences say in the cases that are easiest to get wrong."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import files, older, runs, swept, through_csv, together

from backbench import InputError, analysis
from backbench.analysis.measurements import sweep_column
from backbench.analysis.order import Study

FAST, SLOW, OUT = [0.01] * 6, [1.0] * 6, ["timeout"] * 6
BY_FAMILY = sorted(set(analysis.__all__) - {"cactus", "performance_profile"})


def said(*tables, column="lead"):
    (text,) = analysis.conclusions(together(*tables))[column]
    return text


@pytest.mark.parametrize(
    "outcomes, sentence",
    [
        ({"a": FAST, "b": SLOW}, "it is 100 times as fast as b; this lead is statistically sure"),
        (
            {"a": [0.01], "b": [8.6]},
            "it is 860 times as fast as b; this lead cannot be tested statistically on only 1 instance",
        ),
        ({"a": [1] * 6, "b": [1.01] * 6}, "it is slightly faster than b; this lead could be chance"),
        ({"a": [1] * 6, "b": [1.05] + [2] * 5}, "it is 1.8 times as fast as b; this lead could be chance"),
        ({"a": [1e-6] * 6, "b": [5e-5] * 6}, "it is 50 times as fast as b; this lead is too small to be sure of"),
        (
            {"a": [1] * 6, "b": [2] * 6, "c": [0.9] + [9] * 5},
            "it is 2 times as fast as b; its lead over c could be chance",
        ),
        (
            {"a": [*SLOW, 1], "b": [*FAST, "timeout"]},
            "it solved 7 of 7 instances, against 6 of 7 for b; this lead could be chance",
        ),
        (
            {"a": [0.1, "timeout"], "b": [2.5, "timeout"]},
            "its mean time is at least 1 s, against at least 5 s for b; "
            "this lead cannot be tested statistically on only 2 instances",
        ),
    ],
)
def test_the_margin_and_whether_it_is_sure(outcomes, sentence):
    assert said(runs(**outcomes)) == f"a is first at size 10: {sentence}."


@pytest.mark.parametrize(
    "outcomes, start",
    [
        ({"a": ["disputed"], "b": ["disputed"], "c": [5]}, "Nobody is ranked: the answers of a and b are disputed"),
        ({"a": OUT, "b": OUT}, "Nobody is ranked, because nobody solved an instance."),
        ({"a": ["wrong"], "b": ["timeout"]}, "Nobody is ranked, because nobody solved an instance, apart from solvers"),
        ({"a": ["slow-checking"] * 6, "b": SLOW}, "b is the only solver that can be ranked at size 10, as no other"),
        ({"a": [1]}, "Only a ran, so there is nothing to compare."),
    ],
)
def test_without_a_contest_no_lead_is_claimed(outcomes, start):
    assert said(runs(**outcomes)).startswith(start)
    assert not said(runs(**outcomes), column="sure")


def test_the_search_is_set_against_the_best_model_even_if_models_come_first():
    table = runs(cpsat=FAST, sat=[0.0101] * 6, mip=[0.0102] * 6, textbook=SLOW)
    assert said(table, column="versus") == (
        "The best model (cpsat) is ahead of the hand-written search (textbook): it is 100 times as fast as textbook; "
        "this lead is statistically sure."
    )


def test_a_users_model_is_a_model_and_its_time_for_building_is_told():
    study = Study.of(together(runs(tuned=FAST), runs(mine=SLOW).assign(build_s=0.8)))
    (versus,) = analysis.conclusions(replace(study, kinds={"mine": "model"}))["versus"]
    assert versus == (
        "So the hand-written search (tuned) is ahead of the model (mine); "
        "mine spends 80% of its time compiling or building the model."
    )


def test_an_added_solver_is_set_against_the_best_of_the_rest():
    study = Study.of(runs(tuned=FAST, cpsat=[0.1] * 6, mip=SLOW))
    (versus,) = analysis.conclusions(replace(study, added=frozenset({"mip"})))["versus"]
    assert versus.startswith(
        "The best of the other solvers (tuned) is ahead of the added solver (mip): it is 100 times"
    )


def test_sizes_have_their_unit_and_a_solver_that_gives_out_is_overtaken():
    times = {25: FAST, 32: FAST, 40: SLOW, 50: OUT}
    tables = [runs(size, textbook=own, cpsat=[0.1] * 6) for size, own in times.items()]
    table = together(*tables, runs(64, cpsat=[0.1] * 6)).assign(problem="knapsack")
    assert said(table, column="by_size") == (
        "textbook is first up to 32 items, and cpsat is first from 40 items on; "
        "textbook no longer finishes from 50 items."
    )
    assert said(table) == (
        "cpsat is first on large instances: it solves over half of the instances up to 64 items, "
        "and textbook only up to 40; this lead is statistically sure."
    )


def test_a_lead_in_size_says_where_it_was_tested():
    table = runs(1, a=SLOW, b=FAST), runs(2, a=SLOW, b=FAST[:3] + OUT[:3]), runs(9, a=SLOW)
    assert said(*table).endswith(
        "up to size 9, and b only up to 1; "
        "at size 2, the last size at which both competed, it had no statistically sure lead over b yet."
    )
    assert said(*table, column="by_size").endswith("; b solves at most half of the instances from size 2 on.")


def test_a_change_of_order_within_the_noise_is_not_told_as_a_finding():
    table = runs(1, a=SLOW, b=[1.01] * 6), runs(2, a=[1.01] * 6, b=SLOW)
    assert said(*table, column="by_size") == (
        "a is first at size 1, and b is first at size 2, though the change could be chance."
    )


def test_only_a_mean_with_a_time_out_is_a_lower_bound():
    (lead,) = analysis.conclusions(runs(a=[0.1, "timeout"], b=[5, 5]), "time")["lead"]
    assert "is at least 1 s, against 5 s for b;" in lead


def test_a_solver_that_a_merge_lacks_at_large_sizes_has_not_given_out():
    table = together(runs(1, a=SLOW, b=FAST), runs(2, a=SLOW))
    assert analysis.overview(table)[["solver", "measure"]].values.tolist() == [["b", "time"], ["a", "time"]]


def test_a_stretch_of_sizes_owns_up_to_its_exceptions():
    tables = [runs(n, a=SLOW, b=FAST) if n == 3 else runs(n, a=FAST, b=SLOW) for n in range(1, 6)]
    assert said(*tables, column="by_size") == "a is usually first."


def test_a_solver_that_is_wrong_anywhere_leads_nowhere():
    table = together(runs(a=FAST, b=SLOW, c=[5] * 6), runs(family="g", a=["wrong"], b=[1], c=[1]))
    family = analysis.conclusions(table).iloc[0]
    assert (family["first"], family["caveats"][-23:]) == ("b", " in this experiment: a.")
    assert analysis.overview(table).query("solver == 'a'")["mark"].tolist() == ["not ranked", "wrong"]
    assert "a" not in set(analysis.speed_ratios(table)["faster"])


def test_an_absent_solver_counts_as_beaten_only_if_it_last_gave_out():
    alone = runs(3, a=FAST)
    assert said(runs(1, a=FAST, b=OUT), alone).endswith("size 3, and b at no size; this lead is statistically sure.")
    unfinished = runs(1, a=FAST, b=OUT), runs(2, a=SLOW, b=FAST), alone
    assert said(*unfinished).startswith("b is first at size 2")


def test_a_solver_of_another_problem_is_not_missed():
    table = together(runs(a=FAST, b=SLOW), runs(a=SLOW, c=FAST).assign(problem="q"))
    assert analysis.leaders(table)["leader"].tolist() == ["a", "c"]


def test_a_lead_on_unconfirmed_answers_says_so():
    table = together(runs(1, a=FAST, b=SLOW), runs(2, a=FAST, b=OUT).assign(confirmed=False))
    expected = (
        "6 of the answers that put a first could not be double-checked against an independent solver or a known value."
    )
    assert said(table, column="caveats") == said(older(table), column="caveats") == expected


@pytest.mark.parametrize("read", [together, through_csv, older])
def test_files_are_one_sample(read):
    table = read(files(a=[0.1] * 25 + ["timeout"] * 15, b=[2] * 15 + ["timeout"] * 25))
    assert said(table) == (
        "a is first: it solved 25 of 40 instances, against 15 of 40 for b; this lead is statistically sure."
    )
    assert analysis.speed_ratios(table)[["pairs", "faster"]].values.tolist() == [[25, "a"]]


def test_folders_are_ranked_together_and_large_ones_also_apart():
    table = together(files("x", a=SLOW, b=FAST), *(files(f"y{n}", a=FAST[:3], b=SLOW[:3]) for n in range(8)))
    leaders = analysis.leaders(table)[["family", "instances", "leader"]]
    assert leaders.values.tolist() == [["all files", 30, "a"], ["x", 6, "b"]]


@pytest.mark.parametrize("read", [together, older])
def test_an_unseeded_family_is_not_taken_for_files(read):
    table = together(runs(1, a=[1], b=[5]), runs(2, a=[5], b=[1])).assign(seed=None)
    assert analysis.crossovers(read(table)).values.tolist() == [["p", "count", "f", "a", "b", 1, 2, True, True]]


def test_an_older_table_still_tells_slow_checking_from_a_time_out():
    table = runs(a=["slow-checking"] * 6, b=SLOW).assign(detail="any words")
    assert analysis.speed_ratios(older(table))["faster"].tolist() == ["undecided"]
    assert analysis.speed_ratios(older(runs(a=OUT, b=SLOW).assign(detail="any words")))["faster"].tolist() == ["b"]


CORES = "The comparison is unfair, because a used more cores than --threads allows."
BUSY = "The machine was busy, so some times of a are too high."


@pytest.mark.parametrize(
    "facts, caveats",
    [
        ({"cpu_s": 1.9}, CORES),
        ({"cpu_s": 1.9, "waited_s": 0.5}, CORES),
        ({"waited_s": 0.5}, BUSY),
        ({"waited_s": 0.5, "status": "unsupported", "verdict": ""}, ""),
        ({"cpu_s": 1.05, "waited_s": 0.05}, ""),
        ({"time_s": 0.002, "cpu_s": 0.012, "waited_s": 0.001}, ""),
        ({"cpu_s": np.nan, "waited_s": np.nan}, ""),
    ],
)
def test_a_disturbed_measurement_is_reported(facts, caveats):
    assert said(runs(a=SLOW).assign(**facts), runs(b=SLOW), column="caveats") == caveats


def test_cores_within_the_threads_setting_are_fair():
    table = runs(a=SLOW, b=SLOW).assign(cpu_s=3.9, threads=4)
    assert said(table, column="caveats") == said(older(table), column="caveats") == ""


@pytest.mark.parametrize("read", [together, through_csv, older])
@pytest.mark.parametrize("order", [1, -1])
def test_a_plain_table_joined_to_a_swept_one_stays_apart(read, order):
    sweep = together(swept(runs(a=FAST, b=SLOW), "density", 1), swept(runs(a=SLOW, b=FAST), "density", 2))
    table = together(*map(read, [runs(a=SLOW, b=SLOW), sweep][::order]))
    leaders = analysis.leaders(table).fillna({"density": 0})
    assert dict(zip(leaders["density"], leaders["leader"])) == {0: "", 1: "a", 2: "b"}
    assert analysis.summary(table)["runs"].tolist() == [6] * 6


@pytest.mark.parametrize(
    "other, cause",
    [
        (runs(20, a=[1]).assign(time_limit_s=60), "time_limit_s is 60"),
        (runs(20, a=[1]).assign(threads=4), "threads is 4"),
        (runs(a=[2]), "is here twice"),
        (runs(b=[2]).assign(answer="7"), "two accepted answers"),
        (swept(runs(a=[2]), "density", 1).drop(columns="density"), "lack their swept column density"),
    ],
)
def test_unlike_runs_are_refused(other, cause):
    for name in analysis.__all__:
        with pytest.raises(InputError, match=cause):
            getattr(analysis, name)(together(runs(a=[1]), other))


def test_two_limits_are_refused_only_where_they_would_be_pooled():
    table = together(runs(a=FAST, b=SLOW), runs(family="g", a=FAST, b=SLOW).assign(time_limit_s=60))
    assert analysis.leaders(table)["leader"].tolist() == ["a", "a"]
    with pytest.raises(InputError, match="time_limit_s"):
        analysis.cactus(table)
    with pytest.raises(InputError, match="time_limit_s"):
        analysis.leaders(together(files("x", a=[1]), files("y", a=[1]).assign(time_limit_s=60)))


def test_the_values_of_a_sweep_are_ranked_together_if_each_is_one_given_instance():
    table = together(*(swept(files(a=FAST[:1], b=SLOW[:1]), "m", value) for value in range(6)))
    assert analysis.leaders(table)[["family", "instances", "leader"]].values.tolist() == [["all swept values", 6, "a"]]
    apart = together(*(swept(files(a=FAST[:1], b=SLOW[:1]), "conditions", host) for host in "xy"))
    assert analysis.leaders(apart)["instances"].tolist() == [1, 1]


def test_one_file_under_two_tasks_is_two_instances():
    table = together(files(a=FAST, b=SLOW), files(a=SLOW, b=FAST).assign(task="find"))
    assert analysis.leaders(table)["leader"].tolist() == ["a", "b"]
    assert analysis.scores(table)["solved"].tolist() == [6] * 6


def test_solvers_from_two_experiments_on_the_same_instances_can_be_joined():
    assert said(older(runs(a=FAST)), runs(b=SLOW), column="first") == "a"


@pytest.mark.parametrize("name", ["virtual best", "undecided", "too close to call", "1"])
def test_a_solver_may_have_any_name(name):
    table = through_csv(together(runs(1, b=SLOW, **{name: FAST}), runs(2, b=SLOW, **{name: SLOW})))
    assert analysis.scores(table)["solved"].tolist() == [12, 12, 12]
    assert analysis.leaders(table)["leader"].tolist() == [name, ""]
    assert analysis.crossovers(table).empty


def test_a_swept_parameter_may_have_the_name_of_any_public_or_working_column():
    plain = together(runs(1, a=FAST, b=SLOW), runs(2, a=SLOW, b=FAST))
    tables = {name: getattr(analysis, name)(plain) for name in BY_FAMILY}
    names = {"a", "param_a", "param_size", *Study.of(plain).pooled[0], *(n for each in tables.values() for n in each)}
    columns = sorted(sweep_column(name, "ab") for name in names)
    sweep = plain.assign(swept=" ".join(columns)).join(pd.DataFrame(777, plain.index, columns))
    assert len(set(columns)) == len(names)
    for name, expected in tables.items():
        table = getattr(analysis, name)(sweep)
        assert (table[columns] == 777).all(axis=None)
        assert table.drop(columns=columns).equals(expected)


def test_an_older_table_may_have_swept_the_name_of_a_newer_column():
    plain = older(runs(a=FAST, b=SLOW))
    table = together(*(plain.assign(instance=plain["instance"] + f"-threads={n}", threads=n) for n in (1, 2)))
    assert analysis.leaders(table)[["param_threads", "leader"]].values.tolist() == [[1, "a"], [2, "a"]]


@pytest.mark.parametrize("name", analysis.__all__)
def test_no_runs_give_an_empty_table_with_the_usual_columns(name):
    table = runs(a=[1], b=[2])
    empty = getattr(analysis, name)(table.head(0))
    assert (len(empty), list(empty)) == (0, list(getattr(analysis, name)(table)))
