"""Loading: few large weights and many small ones, which want different methods."""

from collections.abc import Iterator
from random import Random

from backbench.problems.loading import Loading

from .runs import decided, measure
from .targets import Target

SEEDS = 10


def targets() -> Iterator[Target]:
    for size, digits in ((44, 13), (10_000, 3)):
        for family in ("random", "tight", "even"):
            runs = measure("loading", ["tuned"], family=family, sizes=[size], seeds=SEEDS, params={"digits": digits})
            yield decided(f"loading: tuned proves {size:,} weights below 10^{digits}, {family}", runs)
    runs = measure("loading", ["tuned"], instances=[_unfillable(Random(seed)) for seed in range(3)])
    yield decided("loading: tuned proves 10,000 weights below 10^3, with no exact fit or common divisor", runs)


def _unfillable(rng: Random) -> Loading:
    """The families of small weights end early. Here every load is 0 or 1 modulo 3, and the capacity is 2."""
    weights = (1, *(3 * rng.randint(1, 333) for _ in range(9_999)))
    return Loading(weights, (sum(weights) // 6 * 3 + 2, sum(weights)))
