"""Finds how far each solver gets on each family, and who wins it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .columns import OVERVIEW
from .measurements import labelled
from .quality import rank_quality
from .rankings import Ranking
from .samples import Sample
from .sentences import quality_doubt, timing_doubt
from .study import Runs, Study

NO_RESULT = "no result"


def overview(runs: Runs) -> pd.DataFrame:
    """Return one `score` for each family and solver, and whether the solver `wins` the family.

    `measure` names the score. It is "reach", the largest size with more than half solved, or for files "solved".
    If all solvers reach the largest size it is their median "time" there, and if all ran there but none reaches it,
    their mean "gap". `at_least` marks a reach at which the solver had not given out. Equal reaches are decided by
    speed, which `decided_by` tells.
    """
    study = Study.of(runs)
    table = [(ranked[0].sample.series, *row) for ranked in study.rankings for row in _rows(ranked)]
    return labelled(table, study.pooled[1], OVERVIEW).astype({"size": "Int64", "score": float, "wins": bool})


def _rows(ranked: list[Ranking]) -> Iterator[tuple[Any, ...]]:
    last, solvers = ranked[-1].sample, list(dict.fromkeys(name for each in ranked for name in each.sample.solvers))
    reached = {name: each for each in ranked for name in _passing(each.sample)}
    tried = {name: each for each in ranked for name in each.sample.solvers}
    marks = {
        name: mark
        for each in ranked
        for mark, flags in (("unproved", each.sample.unproved), ("disputed", each.sample.disputed))
        for name, row in zip(each.sample.solvers, flags)
        if row.any() and (mark == "disputed" or name not in reached)
    }
    marks |= {name: "wrong" for name, each in tried.items() if each.sample.of(name, each.sample.excluded).any()}
    barred = {name for name, mark in marks.items() if mark != "unproved"}
    tried_in_earnest = {
        name for each in ranked for name, fails in zip(each.sample.solvers, each.sample.fails) if not fails
    }
    marks = dict.fromkeys({*solvers} - tried_in_earnest, NO_RESULT) | marks

    scores: dict[str, float]
    if len(last.solvers) == len(solvers) and not {*_passing(last)} - barred and (quality := rank_quality(last)):
        measure, decided_by, decider = "gap", "quality", last
        scores = {name: float(np.nanmean(last.of(name, last.loss))) for name in quality.order}
        winners, doubt = [name for name in quality.contenders if name not in barred], quality_doubt(quality)
    else:
        if last.size is None:
            measure, scores = "solved", {name: last.of(name, last.solved).sum() for name in solvers}
        else:
            measure, scores = "reach", {name: each.sample.size or 0 for name, each in reached.items()}
        most = max((score for name, score in scores.items() if name not in barred), default=0)
        winners = [name for name, score in scores.items() if score == most > 0 and name not in barred]
        ranking = reached.get(winners[0], ranked[-1]) if winners else ranked[-1]
        decided_by, decider = measure, ranking.sample
        is_narrow = measure == "reach" and len(winners) == 1 and _is_close_behind(ranked, most, scores, barred)
        doubt = "by one size" if is_narrow else ""
        if measure == "reach" and len(winners) == len(solvers) - len(barred) > 0 and ranking is ranked[-1]:
            measure, scores = "time", {name: float(np.nanmedian(last.of(name, last.cost))) for name in winners}
        if len(winners) > 1 and (unbeaten := [name for name in winners if name in ranking.contenders]):
            decided_by, winners, doubt = "speed", unbeaten, timing_doubt(ranking) if len(unbeaten) == 1 else ""
    is_uneven = last.size is None and np.isnan(last.cost).any()  # counts of different files do not compare
    if "disputed" in marks.values() or len(solvers) == 1 or is_uneven:
        winners = []
    for name in solvers:
        at_least = measure == "reach" and reached.get(name) is tried[name]
        wins = name in winners
        unconfirmed = wins and bool(decider.of(name, decider.unconfirmed).any())
        outcome = (wins, decided_by if wins else "", doubt if wins else "", unconfirmed, marks.get(name, ""))
        largest = tried[name].sample
        yield name, measure, scores.get(name, np.nan), at_least, largest.size, largest.cost.shape[1], *outcome


def _is_close_behind(ranked: list[Ranking], most: float, reach: dict[str, float], barred: set[str]) -> bool:
    """Return whether a rival reached the size just before the winner's."""
    before = [size for each in ranked if (size := each.sample.size or 0) < most][-1:]
    return any(size in before for name, size in reach.items() if name not in barred)


def _passing(sample: Sample) -> list[str]:
    """Return the solvers that solved more than half of their instances."""
    return [name for name, passes in zip(sample.solvers, sample.passes) if passes]
