"""Two-ship loading: put every container on one of two ships, the first as heavily loaded as can be.

A solution is 1 for each container on the first ship and 0 for each on the second.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from random import Random

from backbench.core.contract import Solution
from backbench.core.errors import counted
from backbench.core.problem import Family, Problem
from backbench.core.records import Notation
from backbench.formats.detection import by_name
from backbench.formats.packing import LOADING_FORMATS, read_loading

from .choices import check_choice, choice_of, first_fits, item_quirks, near_a_fit, near_a_word_limit, subset_sums
from .fields import freeze, whole, wholes
from .pictures import Hold, draw_holds
from .steps import lower, nudged, one_nudged, replaced, spans, without


@dataclass(frozen=True)
class Loading:
    weights: tuple[int, ...]
    capacities: tuple[int, int]

    def __post_init__(self) -> None:
        freeze(self, weights=wholes("weights", self.weights), capacities=wholes("capacities", self.capacities, 2))


def first_load(cargo: Loading, on_first: Solution) -> int:
    return sum(compress(cargo.weights, on_first))


def check(cargo: Loading, on_first: Solution) -> str | None:
    if complaint := check_choice(on_first, len(cargo.weights)):
        return complaint
    first = first_load(cargo, on_first)
    for ship, load, capacity in zip(("first", "second"), (first, sum(cargo.weights) - first), cargo.capacities):
        if load > capacity:
            return f"the {ship} ship carries {load}, over its capacity of {capacity}"
    return None


def brute_force(cargo: Loading) -> list[Solution] | None:
    """Return the best loading, which also settles `find`."""
    if len(cargo.weights) > 15:
        return None
    loads, (first, second) = subset_sums(cargo.weights), cargo.capacities
    least = loads[-1] - second
    feasible = [load for load in loads if least <= load <= first]
    return [choice_of(loads.index(max(feasible)), len(cargo.weights))] if feasible else []


def _draw(size: int, rng: Random, digits: int) -> list[int]:
    below = 10 ** whole("digits", digits, 1, 90)
    return [rng.randrange(1, below) for _ in range(size)]


def random(size: int, rng: Random, *, digits: int = 3) -> Loading:
    """Weights below 10^digits, and ships with up to a tenth of the total to spare."""
    weights = _draw(size, rng, digits)
    total = sum(weights)
    first = rng.randint(total // 3, 2 * total // 3)
    return Loading(tuple(weights), (first, total - first + rng.randint(0, total // 10)))


def tight(size: int, rng: Random, *, digits: int = 5) -> Loading:
    """The capacities add up to the total, so only an exact split will do."""
    weights = _draw(size, rng, digits)
    total = sum(weights)
    return Loading(tuple(weights), (total // 2, total - total // 2))


def even(size: int, rng: Random, *, digits: int = 3) -> Loading:
    """Even weights and odd capacities: no ship can be filled, which a plain bound never notices."""
    weights = [max(2, weight - weight % 2) for weight in _draw(size, rng, digits)]
    first = sum(weights) // 2 | 1
    return Loading(tuple(weights), (first, sum(weights) - first + rng.choice((0, 2, 2))))


def _near_fits(weights: list[int], rng: Random) -> Loading:
    first = near_a_fit(weights, rng)
    spare = rng.choice((-1, 0, 0, 1, 2, first))
    return Loading(tuple(weights), (first, max(0, sum(weights) - first + spare)))


def tiny(size: int, rng: Random) -> Loading:
    """Positive one-digit weights: duplicates, exact fits and near misses."""
    largest = rng.choice((3, 5, 9))
    return _near_fits([rng.randint(1, largest) for _ in range(size)], rng)


def zeros(size: int, rng: Random) -> Loading:
    """No containers, weightless containers and ships without room."""
    return _near_fits([rng.choice((0, 0, 1, 2, 5)) for _ in range(size)], rng)


def word_limits(size: int, rng: Random) -> Loading:
    """Weights near 2^31, 2^53 and the like."""
    return _near_fits(near_a_word_limit(size, rng), rng)


def shrink(cargo: Loading) -> Iterator[Loading]:
    weights, (first, second) = cargo.weights, cargo.capacities

    def lightened(rest: tuple[int, ...]) -> Iterator[Loading]:
        """Yield the cargo with `rest`, and with either ship's capacity reduced by the weight that was removed."""
        gone = sum(weights) - sum(rest)
        for capacities in ((first, second), (max(0, first - gone), second), (first, max(0, second - gone))):
            yield Loading(rest, capacities)

    for span in spans(len(weights)):
        yield from lightened(without(weights, span))
    for divisor in (1000, 10, 3, 2):
        yield Loading(tuple(weight // divisor for weight in weights), (first // divisor, second // divisor))
    yield from (Loading(weights, (less, second)) for less in lower(first))
    yield from (Loading(weights, (first, less)) for less in lower(second))
    for container, weight in enumerate(weights):
        for less in lower(weight):
            yield from lightened(replaced(weights, container, less))


def mutate(cargo: Loading, rng: Random) -> Loading:
    """Change a weight and keep the room to spare, move room from one ship to the other, or change one capacity."""
    weights, (first, second), step = cargo.weights, cargo.capacities, rng.randrange(4)
    if step < 2:
        weights = one_nudged(weights, rng)
        return Loading(weights, (first, max(1, second + sum(weights) - sum(cargo.weights))))
    room = nudged(first, rng, [near_a_fit(weights, rng)])
    return Loading(weights, (room, max(1, second + first - room)) if step == 2 else (first, nudged(second, rng)))


def text(cargo: Loading) -> str:
    first, second = cargo.capacities
    return f"{len(cargo.weights)} {first} {second}\n{' '.join(map(str, cargo.weights))}\n"


def describe(cargo: Loading, notation: Notation) -> str:
    return (
        f"{counted(len(cargo.weights), 'container')}, capacities {' and '.join(map(notation.number, cargo.capacities))}"
    )


def _ships(cargo: Loading, on_first: Solution, notation: Notation) -> Iterator[Hold]:
    for ship, mark, capacity in zip(("first", "second"), (1, 0), cargo.capacities):
        aboard = [
            (notation.name(index), weight) for index, weight in enumerate(cargo.weights) if on_first[index] == mark
        ]
        load = sum(weight for _, weight in aboard)
        yield Hold(f"{ship} ship: {notation.number(load)} of {notation.number(capacity)}", capacity, aboard)


def show(cargo: Loading, on_first: Solution, notation: Notation) -> str:
    lines = []
    for ship in _ships(cargo, on_first, notation):
        listing = ", ".join(f"{name} ({notation.number(weight)})" for name, weight in ship.items)
        lines += [ship.title, f"  containers (weight): {listing or 'none'}"]
    return "\n".join(lines)


def sketch(cargo: Loading) -> str:
    containers = Hold("containers", sum(cargo.weights), [(str(weight), weight) for weight in cargo.weights])
    return draw_holds([containers, *(Hold(f"a ship for {room}", room, []) for room in cargo.capacities)])


PROBLEM = Problem(
    name="loading",
    instance=Loading,
    tasks=("optimize", "find"),
    families={
        "random": Family(random, {"optimize": (10, 14, 18, 22), "find": (10, 100, 1000)}),
        "tight": Family(tight, (10, 14, 17, 20)),
        "even": Family(even, {"optimize": (10, 14, 18, 22), "find": (14, 18, 22)}),
        "tiny": Family(tiny),
        "zeros": Family(zeros, smallest=0),
        "word-limits": Family(word_limits),
    },
    check=check,
    objective=first_load,
    size=lambda cargo: len(cargo.weights),
    brute_force=brute_force,
    trivial=lambda cargo: first_fits(cargo.weights, cargo.capacities[0], cargo.weights),
    shrink=shrink,
    mutate=mutate,
    quirks=lambda cargo: item_quirks(cargo.weights, cargo.capacities, len(cargo.weights)),
    read=read_loading,
    formats=by_name(LOADING_FORMATS),
    describe=describe,
    decimals=(("weights", "capacities"),),
    text=text,
    show=show,
    draw=lambda cargo, on_first, notation: draw_holds([*_ships(cargo, on_first, notation)]),
    sketch=sketch,
)
