"""Compares solvers by their solutions, where proofs do not decide. Seeds are averaged within an instance first."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from .pairs import is_won
from .samples import Duel, Sample


class Quality(NamedTuple):
    """The outcome of one sample."""

    sample: Sample
    order: list[str]
    """The ranked solvers, with the best solutions first."""
    kind: Literal["leads", "indicative", "unclear"]
    contenders: list[str]
    """The first solver, and those that it is not ahead of."""
    separated: int
    """On how many instances the first solver's worst seed beats the best seed of every other."""

    @property
    def ladder(self) -> list[tuple[str, str, Duel]]:
        """Each solver against the next."""
        return [(*names, self.sample.duel(*names)) for names in pairwise(self.order)]


def rank_quality(sample: Sample) -> Quality | None:
    """Rank a sample's solvers by their solutions. Returns None with no two to compare, no solutions, or only proofs."""
    rows = np.flatnonzero(sample.ranked & ~np.isnan(sample.loss).all(axis=1))
    if len(rows) < 2 or sample.disputed.any() or not sample.found[rows].any():
        return None
    if (sample.solved[rows] | np.isnan(sample.loss[rows])).all():
        return None
    mean_rank = pd.DataFrame(sample.loss[rows]).rank().mean(axis=1).to_numpy()
    rows = rows[np.lexsort((-sample.solved[rows].sum(axis=1), mean_rank))]
    best, *rivals = order = [sample.solvers[row] for row in rows]
    duels = [sample.duel(best, name) for name in rivals]
    level = [name for name, each in zip(rivals, duels) if not (is_won(each) or (each.better and not each.worse))]
    kind: Literal["leads", "indicative", "unclear"] = (
        "unclear" if level else "leads" if all(map(is_won, duels)) else "indicative"
    )
    is_separated = (sample.worst_loss[rows[0]] < sample.best_loss[rows[1:]]) & (sample.seeds[rows] > 1).all(axis=0)
    return Quality(sample, order, kind, [best, *level], int(is_separated.all(axis=0).sum()))
