"""One colour for each solver, the same in every chart."""

from collections.abc import Iterable
from itertools import cycle

from backbench.catalog.engines import ENGINES
from backbench.core.canvas import INK, RED, SKY

BUILT_IN = {engine.name: engine.colour for engine in ENGINES}
OTHERS = (INK, RED, SKY, "#882255", "#999933", "#332288", "#888888")


def colours(solvers: Iterable[str]) -> dict[str, str]:
    spare = cycle(OTHERS)
    return {solver: BUILT_IN.get(solver) or next(spare) for solver in solvers}
