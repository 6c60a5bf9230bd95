"""How often the test names a winner, by simulation and by exact counting."""

from math import comb

import numpy as np
import pandas as pd
import pytest
from made_up import run

from backbench import analysis
from backbench.analysis.order import Study
from backbench.analysis.pairs import median_interval
from backbench.experiments.plan import Settings


def simulated(pairs, trials, noise, speedup=1.0, spread=2.0):
    """Each trial is a size. Instances differ by `spread` and runs by `noise`, in logarithms. Slow runs time out."""
    rng = np.random.default_rng(pairs)
    index = pd.MultiIndex.from_product([range(trials), range(pairs), ["a", "b"]], names=["size", "seed", "solver"])
    table = index.to_frame(index=False)
    hardness = np.repeat(rng.lognormal(np.log(0.05), spread, trials * pairs), 2)
    times = hardness * rng.lognormal(0, noise, len(table)) * np.where(table["solver"] == "b", speedup, 1)
    table = table.assign(**{name: value for name, value in run("a", 1.0).items() if name not in table})
    return table.assign(
        instance=(table.index // 2).astype(str),
        time_s=np.minimum(times, 10),
        status=np.where(times < 10, "solved", "timeout"),
    )


@pytest.mark.parametrize("pairs", range(1, 31))
@pytest.mark.slow
def test_equal_solvers_seldom_get_a_winner(pairs):
    trials = 600
    study = Study.of(simulated(pairs, trials, noise=2.0))
    # The true rate at 17 pairs is 4.9%, so allow two standard errors. The next test is exact.
    for called in (analysis.speed_ratios(study)["faster"], analysis.leaders(study)["leader"]):
        assert called.isin(["a", "b"]).mean() <= 0.05 + 2 * (0.05 * 0.95 / trials) ** 0.5


@pytest.mark.parametrize("pairs", range(1, 31))
def test_the_exact_chance_of_a_false_winner_is_at_most_5_percent(pairs):
    """Between equal solvers each pair is a coin toss, however large its ratio."""
    table = pd.DataFrame(
        run(solver, time, size=wins, seed=seed)
        for wins in range(pairs + 1)
        for seed in range(pairs)
        for solver, time in (("a", 0.001 if seed < wins else 9.0), ("b", 0.1))
    )
    for called in (analysis.speed_ratios(table)["faster"], analysis.leaders(table)["leader"]):
        chances = [comb(pairs, wins) / 2**pairs for wins, name in enumerate(called) if name in ("a", "b")]
        assert sum(chances) <= 0.05
        # Nor is it needlessly strict: calling the next closest score too would pass 5%.
        assert sum(chances) + 2 * comb(pairs, len(chances) // 2) / 2**pairs > 0.05


@pytest.mark.parametrize("pairs", range(1, 6))
def test_the_clocks_noise_seldom_makes_even_an_indicative_lead(pairs):
    assert (analysis.leaders(simulated(pairs, 400, noise=0.2, spread=1.0))["fastest"] != "").mean() <= 0.05


def test_three_times_as_fast_is_called_at_the_default_seeds():
    runs = simulated(Settings().seeds, 500, noise=0.2, speedup=3, spread=1.0)
    assert (analysis.leaders(runs)["leader"] == "a").mean() > 0.99


@pytest.mark.parametrize("count, ends", [(5, (0, np.inf)), (6, (1, 6)), (10, (2, 9)), (20, (6, 15)), (100, (40, 61))])
def test_the_interval_has_the_tabulated_ranks(count, ends):
    values = np.arange(1.0, count + 1)
    assert median_interval(values, values) == ends
