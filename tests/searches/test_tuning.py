"""The whole of `tune`, on a simulated solver and clock, so that every path is quick and repeats exactly."""

import json
import re
from dataclasses import dataclass, field
from math import exp
from random import Random
from types import SimpleNamespace

import pytest

import backbench
from backbench.core.records import Run
from backbench.core.solver import split_settings
from backbench.modeling.model import Data
from backbench.running.supervisor import Supervisor
from backbench.searches.tuning import hold_back
from backbench.searches.tuning_space import BUILT_IN, Interval, split_space

OPTIMUM = 10**9


@dataclass
class World:
    """`behave(settings, instance, seed)` gives a run's time and the value that it proves best."""

    behave: object = None
    now: float = 0.0
    made: list = field(default_factory=list)
    interrupt_at: int | None = None

    def run(self, problem, solver, case, limits, *, repeat):
        if len(self.made) == self.interrupt_at:
            self.interrupt_at = None
            raise KeyboardInterrupt
        settings = {name: value for name, value in solver.settings if name != "seed"}
        time_s, value = self.behave(settings, case.seed, seed := solver.seed(repeat))
        limit_s = round(limits.time_s, 4)  # the store keeps the clock to a microsecond
        self.made.append(SimpleNamespace(settings=settings, instance=case.seed, seed=seed, limit_s=limit_s))
        self.now += min(time_s, limits.time_s) + 0.001
        if time_s > limits.time_s:
            return Run(solver.label, repeat, "timeout", time_s=limits.time_s, seed=seed)
        if value is None:
            return Run(solver.label, repeat, "crashed", detail="ZeroDivisionError", seed=seed)
        found = {"solution": (0,), "value": value, "trace": [(time_s, value)]}
        return Run(solver.label, repeat, "solved", value, time_s=time_s, seed=seed, **found)

    def tune(self, space, behave, **options):
        self.behave, self.now, self.made = behave, 0.0, []
        options = {"family": "weak", "sizes": 30, "budget": 120, "out": None} | options
        return backbench.tune("knapsack", solver=f"textbook{space}", **options)


@pytest.fixture
def world(monkeypatch):
    world = World()
    monkeypatch.setattr(Supervisor, "run", lambda _, *arguments, **options: world.run(*arguments, **options))
    monkeypatch.setattr(Supervisor, "load", lambda *_: SimpleNamespace(used=(), used_to_load=()))
    monkeypatch.setattr(Supervisor, "prepare", lambda *_: None)
    for module in ("api.tuning", "experiments.trials"):
        monkeypatch.setattr(f"backbench.{module}.perf_counter", lambda: world.now)
    return world


def noise(*keys, spread=0.02):
    return exp(Random(repr(keys)).gauss(0, spread))


def two_that_matter(settings, instance, seed):
    time_s = 0.8 / (4 if settings.get("a") == 2 else 1) / (2 if settings.get("b") == "y" else 1)
    return time_s * noise(settings, instance, seed), OPTIMUM


@pytest.mark.slow
def test_the_advice_is_what_matters_and_is_tested_on_unseen_instances(world, here):
    found = world.tune("[a=[1,2],b=[x,y],idle=0.0..1.0]", two_that_matter, out="results", budget=60)
    saved = json.loads((here / "results/tuning.json").read_text())
    assert saved["better"] is True and saved["settings"] == found.settings == {"a": 2, "b": "y"}
    assert {name: round(effect["factor"]) for name, effect in saved["effects"].items()} == {"a": 4, "b": 2}
    factor = re.match(r"On 9 instances that tuning never saw, these settings are (\S+) times as fast", str(found))
    assert float(factor[1]) == pytest.approx(8, rel=0.05)
    assert "'textbook[a=2,b=y]'" in str(found) and "1 other change made no difference" in str(found)
    assert f"All {len(world.made):,} runs were checked" in str(found)
    search, final = world.made[:-18], world.made[-18:]
    for key in ("instance", "seed"):
        assert not {getattr(run, key) for run in search} & {getattr(run, key) for run in final}
    assert 50 < world.now <= 60
    page = (here / "results/report.html").read_text()
    assert 'data-chart="search"' in page and "that tuning never saw" in page
    assert "tuning never saw" not in (backbench.merge(["results"], "merged").out / "report.html").read_text()


@pytest.mark.parametrize("attempt", range(3))
def test_noise_in_very_short_runs_is_no_reason_to_keep_a_change(world, attempt):
    def behave(settings, instance, seed):  # a hiccup of a millisecond comes in one run of four
        hiccup_s = 0.001 * (Random(repr((attempt, settings, instance, seed))).random() < 0.25)
        return (0.0003 if settings.get("a") == 2 else 0.1) + hiccup_s, OPTIMUM

    assert world.tune("[a=[1,2],b=[x,y],c=[x,y]]", behave).settings == {"a": 2}


def test_a_steady_gain_counts_even_in_very_short_runs(world):
    found = world.tune("[a=[1,2],b=[x,y]]", lambda *run: (two_that_matter(*run)[0] / 500, OPTIMUM))
    assert found.settings == {"a": 2, "b": "y"}


def test_with_few_instances_it_uses_new_seeds_and_says_so(world):
    found = world.tune("[a=[1,2]]", two_that_matter, seeds=2)
    assert found.settings == {"a": 2}
    assert "In 10 runs with new seeds, on the same 2 instances" in str(found)
    assert "these instances only" in str(found)


def test_a_slow_trial_is_stopped_in_its_first_run(world):
    found = world.tune("[a=[slow,same]]", lambda settings, *_: (1.9 if settings.get("a") == "slow" else 0.1, OPTIMUM))
    (only,) = [run for run in world.made if run.settings == {"a": "slow"}]
    assert only.limit_s < 0.5
    assert not found.better and found.settings == {} and str(found).startswith("Keep your settings")


def test_if_nothing_finishes_it_says_so(world):
    assert "Raise --time-limit" in str(world.tune("[a=[1,2]]", lambda *_: (100, OPTIMUM)))


@pytest.mark.parametrize(("time_s", "limit_s"), [(100, None), (1.9, 10), (100, 1000)])
@pytest.mark.slow
def test_the_budget_is_kept(world, time_s, limit_s):
    world.tune(
        "[a=1.0..9.0]", lambda settings, *_: (time_s / settings.get("a", 1), OPTIMUM), time_limit=limit_s, budget=30
    )
    assert world.now <= 30


def false_claims(world, tries):
    """Count the gains claimed where each setting has its own luck on each instance, and noise on top of that."""

    def claims_a_gain(attempt):
        def behave(settings, instance, seed):
            luck = noise(attempt, settings, instance, spread=0.5)
            return 0.1 * luck * noise(attempt, settings, instance, seed, spread=0.3), OPTIMUM

        return world.tune("[a=[1,2,3]]", behave).better

    return sum(map(claims_a_gain, range(tries)))


@pytest.mark.slow
def test_settings_without_effect_are_called_better_in_at_most_5_percent_of_tries(world):
    assert false_claims(world, 20) <= 1


@pytest.mark.parametrize(
    "wrong_on", [range(18), *(pytest.param([instance], marks=pytest.mark.slow) for instance in (0, 10))], ids=str
)
def test_a_setting_that_is_fast_because_it_is_wrong_is_never_advised(world, wrong_on):
    def behave(settings, instance, seed):
        time_s = (0.01 if settings.get("cheat") else 0.2) / (2 if settings.get("a") == 2 else 1)
        return time_s, OPTIMUM - (bool(settings.get("cheat")) and instance in wrong_on)

    found = world.tune("[cheat=[false,true],a=[1,2]]", behave)
    assert not found.settings.get("cheat") and found.ok
    (rejection,) = found.rejections
    assert "cheat=true" in rejection.settings and rejection.outcome == "wrong"
    assert f"was thrown out for a wrong answer on {rejection.instance}" in str(found)
    if len(wrong_on) > 1:
        assert found.settings == {"a": 2}


@pytest.mark.slow
def test_a_range_that_can_be_wrong_is_not_used_where_it_is_seldom_wrong(world):
    def behave(settings, instance, seed):
        slack = settings.get("slack", 0)
        return 0.5 / (1 + 20 * slack) / (2 if settings.get("a") == 2 else 1), OPTIMUM - (slack > 0.3)

    found = world.tune("[slack=0.0..1.0,a=[1,2]]", behave, budget=30, time_limit=1)
    assert found.settings == {"a": 2}


def test_values_that_are_wrong_only_together_are_both_left_out(world):
    def behave(settings, instance, seed):
        return 0.4 / 4 ** len(settings), OPTIMUM - (len(settings) == 2)

    found = world.tune("[a=[1,1],b=[1,1]]", behave)
    assert not found.better and [rejection.settings for rejection in found.rejections] == ["[a=1,b=1]"]


def test_a_users_value_is_not_advised_if_nothing_backs_any_of_its_answers(world):
    found = world.tune("[cheat=[true,true]]", lambda settings, *_: (0.01 if settings else 100, OPTIMUM - len(settings)))
    assert not found.better and "is faster, but may be wrong" in str(found)


def test_answers_that_nothing_backs_are_counted_and_the_ratio_is_a_bound(world):
    found = world.tune("[a=[1,1]]", lambda settings, at, _: (0.1 if settings else 100 if at % 4 else 1, OPTIMUM))
    alone = sum(bool(run.instance % 4) for run in world.made[-18:] if run.settings)
    assert json.loads(found.to_json())["unconfirmed"] == alone > 4
    # The geometric mean of 20 where yours ran into the limit of 2 s, and of 10 elsewhere.
    assert f"are at least {10 * 2 ** (alone / 9):.0f} times" in str(found)
    assert f"confirms the answers on {alone} instances" in str(found)


@pytest.mark.slow
def test_a_second_test_on_the_same_instances_is_told(world, here):
    first, second = (str(world.tune("[a=[1,2]]", two_that_matter, out="results")) for _ in range(2))
    assert "earlier tuning" not in first and "1 earlier tuning had a test on these instances" in second


def test_a_copy_in_another_layout_is_not_held_back():
    layouts = ("n = {};", "% a copy\nn={};")
    copies = [Data([(".dzn", text.format(n))], parameters={"n": n}) for n in range(10) for text in layouts]
    searched, held_back = hold_back(None, [SimpleNamespace(instance=data) for data in copies])
    assert sorted(case.instance.parameters["n"] for case in searched + held_back) == list(range(10))


def test_a_crash_is_thrown_out_and_a_fault_in_the_users_own_settings_is_told(world):
    found = world.tune("[a=[1,2]]", lambda settings, *_: (0.1, None if settings.get("a") == 1 else OPTIMUM))
    assert found.ok and "[a=1] was thrown out for a crash" in str(found)
    found = world.tune("[a=[1,2]]", lambda settings, *_: (0.1, OPTIMUM - (not settings)))
    assert not found.ok and not found.better and "Your own settings gave a wrong answer" in str(found)


@pytest.mark.parametrize("before_the_end", [5, 30])
@pytest.mark.slow
def test_resuming_makes_no_run_twice_and_ends_alike(world, here, before_the_end):
    space, options = "[a=[1,2],b=[x,y],idle=0.0..1.0]", {"budget": 25, "time_limit": 1}
    whole = world.tune(space, two_that_matter, **options)
    runs, world.interrupt_at = world.made, len(world.made) - before_the_end
    with pytest.raises(KeyboardInterrupt):
        world.tune(space, two_that_matter, out="results", **options)
    resumed = world.tune(space, two_that_matter, out="results", resume=True, **options)
    assert world.made == runs[-before_the_end:]
    assert str(resumed) == str(whole) and resumed.results.experiment.id == 1
    assert str(world.tune(space, two_that_matter, out="results", resume=True, **options)) == str(whole)
    assert not world.made


def test_lists_and_ranges_are_the_space():
    _, settings = split_settings("x.py[start=0.01..10.0,n=-1..5,moves=[swap,two_opt],depth=3,file=../1..2]")
    fixed, choices = split_space(settings)
    assert fixed == {"depth": 3, "file": "../1..2"}
    assert choices == {"start": Interval(0.01, 10.0), "n": Interval(-1, 5), "moves": ["swap", "two_opt"]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "which solver"),
        ({"solver": "tuned,cpsat"}, "one solver"),
        ({"solver": "tuned[a=5..1]"}, "smaller number"),
        ({"solver": "tuned[seed=1..9]"}, "cannot be tuned"),
        ({"solver": "tuned", "budget": 0}, "--budget"),
        ({"solver": "tuned", "sizes": "auto"}, "fixed sizes"),
        ({"solver": "tuned", "rank_by": "luck"}, "--rank-by"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(backbench.InputError, match=message):
        backbench.tune("knapsack", out=None, **options)


def test_the_engines_take_every_built_in_value_and_the_first_is_their_default():
    from backbench.adapters import cpsat, mip, sat

    for engine, adapter in {"cpsat": cpsat, "highs": mip, "pysat": sat}.items():
        for name, values in BUILT_IN[engine].items():
            for value in values:
                adapter.check_settings({name: value})
    for name, (first, *_) in BUILT_IN["cpsat"].items():
        assert getattr(default := getattr(cpsat.DEFAULTS, name), "name", default) == first
    for name, (first, *_) in BUILT_IN["highs"].items():
        assert mip.new_model().getOptionValue(name)[1] == first
