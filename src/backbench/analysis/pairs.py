"""Paired comparisons: which of two solvers is faster on the same instances, who leads, and where that changes."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, groupby, pairwise
from typing import Any

import numpy as np
import pandas as pd

from .measurements import Cell, Floats, cells, series_keys

TOO_CLOSE = "too close to call"
UNDECIDED = "undecided"
RESOLUTION_S = 1e-4  # a switch of process or a cold cache moves a run by this much
FEW = 5
FEW_MARGIN = 2.0


@dataclass(frozen=True)
class Comparison:
    """How many times as fast the first solver is as the second."""

    pairs: int
    ratio: float
    bound: str
    """"at least" or "at most" if time-outs hide the true ratio."""
    low: float
    high: float
    faster: int | None
    """0 or 1."""
    call: str


@cache
def _bootstrap_rank(count: int) -> int:
    """The rank of the lower end of the 95% bootstrap interval of a median, among `count` sorted values.

    A resample's median is the value at a beta-distributed share of the ranks, so one draw serves any values.
    """
    middle = (count + 1) // 2  # of two middle values the outer one, which keeps the interval wide enough
    shares = np.random.default_rng(0).beta(middle, count + 1 - middle, 20_000)
    return int(np.quantile(shares, 0.025) * count)


def median_interval(least: Floats, most: Floats) -> tuple[float, float]:
    """An interval for the median of ratios, each of which lies between its `least` and its `most`."""
    rank = _bootstrap_rank(len(least))
    low, high = float(np.sort(least)[rank]), float(np.sort(most)[-1 - rank])
    # So few values cannot show their own spread.
    return (low / FEW_MARGIN, high * FEW_MARGIN) if len(least) < FEW else (low, high)


def _median(ratios: Floats) -> float:
    ordered = np.sort(ratios)
    below, above = float(ordered[(len(ordered) - 1) // 2]), float(ordered[len(ordered) // 2])
    return float((below * above) ** 0.5) if below < above else below  # geometric, so that a:b is 1 over b:a


def compare_pair(cell: Cell, first: int, second: int) -> Comparison | None:
    both = ~np.isnan(cell.cost[:, first] + cell.cost[:, second])
    if not both.any():
        return None
    pair = [first, second]
    cost, solved = np.maximum(cell.cost[both][:, pair].T, 1e-9), cell.solved[both][:, pair].T
    ratios = cost[1] / cost[0]
    # A run that timed out could have taken any time longer. One that failed says nothing about time.
    timed = ~cell.failed[both][:, pair].any(axis=1)
    least, most = np.where(solved[0] & timed, ratios, 0), np.where(solved[1] & timed, ratios, np.inf)
    low, high = median_interval(least, most)
    at_least, at_most = _median(least), _median(most)
    ratio, bound = at_least, "" if at_least == at_most else "at least"
    if bound and not at_least > 1 and (at_most < 1 or not at_least > 0):
        ratio, bound = (at_most, "at most") if at_most < np.inf else (np.nan, "")
    if np.isnan(ratio) or cell.challenged[:, pair].any():
        return Comparison(len(ratios), np.nan, "", np.nan, np.nan, None, UNDECIDED)

    faster = 0 if low > 1 else 1 if high < 1 else None
    distinct = abs(np.median(cost[1] - cost[0])) >= RESOLUTION_S
    if faster is None or not distinct or solved[faster].sum() < solved[1 - faster].sum():
        return Comparison(len(ratios), ratio, bound, low, high, None, TOO_CLOSE)
    return Comparison(len(ratios), ratio, bound, low, high, faster, cell.solvers[pair[faster]])


def speed_ratios(runs: pd.DataFrame) -> pd.DataFrame:
    """For each family, size and pair: the median of how many times as fast `solver` is as `other`.

    `low` and `high` are its 95% bootstrap interval. `faster` names the winner, or is "too close to call",
    or "undecided" where one was wrong or disputed, or too few runs finished to tell.
    """
    rows = []
    for cell in cells(runs):
        for first, second in combinations(range(len(cell.solvers)), 2):
            if each := compare_pair(cell, first, second):
                figures = (each.pairs, each.ratio, each.bound, each.low, each.high, each.call)
                rows.append((*cell.key.values(), cell.solvers[first], cell.solvers[second], *figures))
    own = ["size", "solver", "other", "pairs", "ratio", "bound", "low", "high", "faster"]
    return pd.DataFrame(rows, columns=[*series_keys(runs), *own])


def leaders(runs: pd.DataFrame) -> pd.DataFrame:
    """For each family and size: the solver that beats every other, and by how much it beats the runner-up.

    A solver that is the last one left under `--sizes auto` leads where it solves more than half.
    Where none does, `leader` is empty, and `contenders` holds those that solved something and nobody beat.
    """
    everybody, rows = set(runs["solver"]), []
    for _, series in groupby(cells(runs), lambda cell: [*cell.key.values()][:-1]):
        gave_out: set[str] = set()
        for cell in series:
            absent = everybody - set(cell.solvers)
            rows.append((*cell.key.values(), len(cell.cost), *_lead(cell, absent, gave_out)))
            gave_out |= {name for name, solved in zip(cell.solvers, cell.solved.T) if solved.mean() <= 0.5}
    own = ["size", "instances", "leader", "contenders", "runner_up", "ratio", "bound"]
    return pd.DataFrame(rows, columns=[*series_keys(runs), *own])


def _lead(cell: Cell, absent: set[str], gave_out: set[str]) -> tuple[str, tuple[str, ...], str, float, str]:
    """Nobody leads against an absent solver, unless that gave out at a smaller size."""
    field = [i for i in range(len(cell.solvers)) if not cell.challenged[:, i].any() and not cell.failed[:, i].all()]
    if absent and absent <= gave_out and len(cell.solvers) == len(field) == 1 and cell.solved.mean() > 0.5:
        return cell.solvers[0], (cell.solvers[0],), "", np.nan, ""
    meetings = {(a, b): each for a in field for b in field if a != b and (each := compare_pair(cell, a, b))}
    beaten = {a for (a, _), each in meetings.items() if each.faster == 1}
    contenders = [a for a in field if a not in beaten and cell.solved[:, a].any()]
    for leader in contenders:
        own = {b: each for (a, b), each in meetings.items() if a == leader}
        if own and absent <= gave_out and all(each.faster == 0 for each in own.values()):
            # Among those that all timed out, none is the runner-up more than another.
            second = min(own, key=lambda b: (bool(np.isnan(own[b].ratio)), bool(own[b].bound), own[b].ratio))
            name = cell.solvers[leader]
            return name, (name,), cell.solvers[second], own[second].ratio, own[second].bound
    return "", tuple(cell.solvers[a] for a in contenders), "", np.nan, ""


def crossovers(runs: pd.DataFrame) -> pd.DataFrame:
    """Where one solver overtakes another: `before` is faster at `last_size`, and `after` from `first_size`.

    Any sizes in between are too close to call. `overall` marks a change of the leader among all solvers.
    """
    return crossovers_given(runs, leaders(runs))


def crossovers_given(runs: pd.DataFrame, leads: pd.DataFrame) -> pd.DataFrame:
    """For a caller that has the `leaders` already."""
    keys, ratios = series_keys(runs), speed_ratios(runs)
    called = ratios[(ratios["faster"] == ratios["solver"]) | (ratios["faster"] == ratios["other"])]
    changes = _changes(called, [*keys, "solver", "other"], "faster", len(keys))
    overall = _changes(leads[leads["leader"] != ""], keys, "leader", len(keys))
    # A change of leader is also a change within that pair, whose sizes are at least as close.
    leading = [(change[:-2], change[-2], change[-1]) for change in overall]
    rows = [
        (*change, any(who == change[:-2] and start <= change[-2] and change[-1] <= end for who, start, end in leading))
        for change in changes
    ]
    covered = {row[:-3] for row in rows if row[-1]}
    rows += [(*change, True) for change in overall if change[:-2] not in covered]
    return pd.DataFrame(rows, columns=[*keys, "before", "after", "last_size", "first_size", "overall"])


def _changes(table: pd.DataFrame, by: list[str], winner: str, kept: int) -> list[tuple[Any, ...]]:
    by_size: dict[tuple[Any, ...], list[tuple[Any, Any]]] = {}
    for *key, size, name in table.dropna(subset="size")[[*by, "size", winner]].itertuples(index=False):
        by_size.setdefault(tuple(key), []).append((size, name))
    return [
        (*key[:kept], before, after, last, first)
        for key, winners in by_size.items()
        for (last, before), (first, after) in pairwise(winners)
        if before != after
    ]
