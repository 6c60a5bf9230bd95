"""Cycles by the search that learns from its dead ends, in `../learning.py`."""

import numpy as np

from .. import learning
from ..memory import HasRoom
from .network import Method, Network, Report


def learn(net: Network, report: Report | None, has_room: HasRoom) -> Method:
    """Count the cycles, or with `report` find one. A vertex takes at least two edges, and drops all but two."""
    degrees, required = np.diff(net.first), np.ones(net.required, np.int32)
    rules = learning.Rules(
        sizes=np.concatenate((degrees, degrees, required)),
        needs=np.concatenate((np.full_like(degrees, 2), degrees - 2, required)),
        literals=np.concatenate((2 * net.edge, 2 * net.edge + 1, 2 * np.arange(net.required, dtype=np.int32))),
    )
    return (yield from learning.learn(len(net.ends), rules, report, has_room, net))
