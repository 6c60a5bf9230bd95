"""0/1 knapsack: choose items of greatest total value within a capacity. A solution is 0 or 1 for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, product
from random import Random

from backbench.core.contract import Solution
from backbench.core.errors import counted
from backbench.core.problem import Family, Problem
from backbench.core.records import Notation
from backbench.formats.detection import by_name
from backbench.formats.packing import KNAPSACK_FORMATS, read_knapsack

from .choices import check_choice, choice_of, first_fits, item_quirks, near_a_fit, near_a_word_limit, subset_sums
from .fields import freeze, whole, wholes
from .pictures import Hold, draw_holds
from .steps import lower, nudged, one_nudged, replaced, spans, without


@dataclass(frozen=True)
class Knapsack:
    weights: tuple[int, ...]
    values: tuple[int, ...]
    capacity: int

    def __post_init__(self) -> None:
        weights = wholes("weights", self.weights)
        values = wholes("values", self.values, len(weights))
        freeze(self, weights=weights, values=values, capacity=whole("capacity", self.capacity))


def check(sack: Knapsack, chosen: Solution) -> str | None:
    if complaint := check_choice(chosen, len(sack.weights)):
        return complaint
    excess = sum(compress(sack.weights, chosen)) - sack.capacity
    return f"it weighs {excess + sack.capacity}, over the capacity of {sack.capacity}" if excess > 0 else None


def objective(sack: Knapsack, chosen: Solution) -> int:
    return sum(compress(sack.values, chosen))


def brute_force(sack: Knapsack) -> list[Solution] | None:
    if len(sack.weights) > 15:
        return None
    subsets, capacity = zip(subset_sums(sack.weights), subset_sums(sack.values)), sack.capacity
    worth = [value if weight <= capacity else -1 for weight, value in subsets]
    return [choice_of(worth.index(max(worth)), len(sack.weights))]


# The classes of Pisinger, "Where are the hard knapsack problems?" (2005). Numbers go up to `largest`, and
# the capacity is the share `fill` of the total weight.


def _draw(size: int, rng: Random, largest: int) -> list[int]:
    whole("largest", largest, 1)
    return [rng.randint(1, largest) for _ in range(size)]


def _filled(weights: Sequence[int], values: Sequence[int], fill: float) -> Knapsack:
    numerator, denominator = fill.as_integer_ratio()
    return Knapsack(tuple(weights), tuple(values), sum(weights) * numerator // denominator)


def uncorrelated(size: int, rng: Random, *, largest: int = 1000, fill: float = 0.5) -> Knapsack:
    """Values have nothing to do with weights."""
    return _filled(_draw(size, rng, largest), _draw(size, rng, largest), fill)


def weak(size: int, rng: Random, *, largest: int = 1000, fill: float = 0.5) -> Knapsack:
    """A value is within a tenth of the range of its weight."""
    weights, spread = _draw(size, rng, largest), max(1, largest // 10)
    return _filled(weights, [rng.randint(max(1, w - spread), w + spread) for w in weights], fill)


def strong(size: int, rng: Random, *, largest: int = 1000, fill: float = 0.5) -> Knapsack:
    """A value is its weight plus a tenth of the range."""
    weights = _draw(size, rng, largest)
    return _filled(weights, [weight + max(1, largest // 10) for weight in weights], fill)


def inverse(size: int, rng: Random, *, largest: int = 1000, fill: float = 0.5) -> Knapsack:
    """A weight is its value plus a tenth of the range."""
    values = _draw(size, rng, largest)
    return _filled([value + max(1, largest // 10) for value in values], values, fill)


def subset_sum(size: int, rng: Random, *, largest: int = 1000, fill: float = 0.5) -> Knapsack:
    """Values equal weights."""
    weights = _draw(size, rng, largest)
    return _filled(weights, weights, fill)


def spanner(size: int, rng: Random, *, largest: int = 1000, fill: float = 0.5) -> Knapsack:
    """Every item is 1 to 10 times one of two strongly correlated items."""
    base = strong(2, rng, largest=largest)
    items = [(rng.randrange(2), rng.randint(1, 10)) for _ in range(size)]
    weights = [-(-base.weights[kind] // 5) * times for kind, times in items]
    return _filled(weights, [-(-base.values[kind] // 5) * times for kind, times in items], fill)


def huge(size: int, rng: Random, *, bits: int = 31) -> Knapsack:
    """Weights just above 2^bits, where the last few units decide what fits."""
    power, fitting = 2 ** whole("bits", bits, 0, 300), (size + 1) // 2
    weights = tuple(power + rng.randint(0, 8) for _ in range(size))
    return Knapsack(weights, tuple(_draw(size, rng, 20)), fitting * power + rng.randint(3 * fitting, 6 * fitting))


def tiny(size: int, rng: Random) -> Knapsack:
    """Positive one-digit numbers: ties, duplicates and exact fits."""
    weights, values = (_draw(size, rng, rng.choice((3, 5, 9))) for _ in range(2))
    return Knapsack(tuple(weights), tuple(values), max(1, near_a_fit(weights, rng)))


def exercise(size: int, rng: Random) -> Knapsack:
    """Numbers as in a textbook, with a capacity of at most 50, which fits the usual fixed arrays."""
    weights = _draw(size, rng, 15)
    return Knapsack(tuple(weights), tuple(_draw(size, rng, 99)), rng.randint(1, min(50, sum(weights) + 1)))


def near_ties(size: int, rng: Random) -> Knapsack:
    """Large values almost in proportion to small weights, so that many choices are within a MIP solver's gap."""
    weights = _draw(size, rng, 9)
    return _filled(weights, [100_000 * weight + rng.randint(1, 9) for weight in weights], 0.5)


def zeros(size: int, rng: Random) -> Knapsack:
    """No items, no room, room for all, and items without weight or value."""
    weights, values = (tuple(rng.choice((0, 0, 1, 2, 3, 5)) for _ in range(size)) for _ in range(2))
    return Knapsack(weights, values, rng.choice((0, sum(weights) + 1, near_a_fit(weights, rng))))


def word_limits(size: int, rng: Random) -> Knapsack:
    """Weights, values or both near 2^31, 2^53 and the like."""
    large = rng.choice(((True, False), (False, True), (True, True)))
    weights, values = (near_a_word_limit(size, rng) if is_large else _draw(size, rng, 20) for is_large in large)
    return Knapsack(tuple(weights), tuple(values), near_a_fit(weights, rng))


def shrink(sack: Knapsack) -> Iterator[Knapsack]:
    weights, values, capacity = sack.weights, sack.values, sack.capacity
    for span in spans(len(weights)):
        # An item that the optimum takes can go only together with its share of the room.
        for room in dict.fromkeys((capacity, max(0, capacity - sum(weights[span.start : span.stop])))):
            yield Knapsack(without(weights, span), without(values, span), room)
    for divisor in (1000, 100, 10, 5, 3, 2):
        less_weight, less_value = (tuple(-(-x // divisor) for x in numbers) for numbers in (weights, values))
        yield Knapsack(less_weight, less_value, capacity // divisor)
        yield Knapsack(less_weight, values, capacity // divisor)
        yield Knapsack(weights, less_value, capacity)
    for room in lower(capacity):
        yield Knapsack(weights, values, room)
        yield Knapsack(tuple(-(-weight * room // capacity) for weight in weights), values, room)
    for item, (weight, value) in enumerate(zip(weights, values)):
        for less in lower(weight):
            lighter = replaced(weights, item, less)
            yield Knapsack(lighter, values, capacity)
            yield Knapsack(lighter, values, max(0, capacity - weight + less))
            yield Knapsack(lighter, replaced(values, item, value * less // weight), capacity)
        for less in lower(value):
            yield Knapsack(weights, replaced(values, item, less), capacity)
    # A fault often rests on ratios, which survive only if several numbers fall together.
    numbers, n = (*weights, *values, capacity), len(weights)
    if n <= 3 and max(numbers) > 9:
        for fewer in product(*({x, max(0, x - 1), (x + 1) // 2} for x in numbers)):
            yield Knapsack(fewer[:n], fewer[n:-1], fewer[-1])


def mutate(sack: Knapsack, rng: Random) -> Knapsack:
    """Change a weight, a value or the capacity, copy an item, or scale one with the room that it needs."""
    weights, values, capacity = sack.weights, sack.values, sack.capacity
    item, other, step = rng.randrange(len(weights)), rng.randrange(len(weights)), rng.randrange(7)
    if step == 0:
        return Knapsack(one_nudged(weights, rng), values, capacity)
    if step == 1:
        return Knapsack(weights, one_nudged(values, rng), capacity)
    if step == 2:
        return Knapsack(weights, values, nudged(capacity, rng, [*weights, near_a_fit(weights, rng)]))
    if step == 3:
        return Knapsack(replaced(weights, item, weights[other]), replaced(values, item, values[other]), capacity)
    weight = nudged(weights[item], rng, [capacity])
    value = values[other if step == 4 else item] * weight // max(1, weights[other if step == 4 else item])
    room = max(1, capacity + weight - weights[item]) if step == 6 else capacity
    return Knapsack(replaced(weights, item, weight), replaced(values, item, max(1, value)), room)


def text(sack: Knapsack) -> str:
    items = "".join(f"{value} {weight}\n" for value, weight in zip(sack.values, sack.weights))
    return f"{len(sack.weights)} {sack.capacity}\n{items}"


def describe(sack: Knapsack, notation: Notation) -> str:
    return f"{counted(len(sack.weights), 'item')}, capacity {notation.number(sack.capacity, 'capacity')}"


def show(sack: Knapsack, chosen: Solution, notation: Notation) -> str:
    def row(name: str, weight: int, value: int) -> tuple[str, str, str]:
        return name, notation.number(weight, "weights"), notation.number(value, "values")

    items = [row(notation.name(i), sack.weights[i], sack.values[i]) for i, taken in enumerate(chosen) if taken]
    total = row("total", sum(compress(sack.weights, chosen)), objective(sack, chosen))
    rows = [("item", "weight", "value"), *items, total]
    widths = [max(map(len, column)) for column in zip(*rows)]
    table = "\n".join(f"{a:<{widths[0]}}  {b:>{widths[1]}}  {c:>{widths[2]}}" for a, b, c in rows)
    return f"{table}\ncapacity {notation.number(sack.capacity, 'capacity')}"


def draw(sack: Knapsack, chosen: Solution, notation: Notation) -> str:
    items = [(notation.name(item), sack.weights[item]) for item, taken in enumerate(chosen) if taken]
    weight, room = (notation.number(x, "weights") for x in (sum(compress(sack.weights, chosen)), sack.capacity))
    title = f"{len(items)} of {len(chosen)} items, worth {notation.number(objective(sack, chosen))}"
    return draw_holds([Hold(f"{title}, weighing {weight} of {room}", sack.capacity, items)])


PROBLEM = Problem(
    name="knapsack",
    instance=Knapsack,
    tasks=("optimize",),
    families={
        "uncorrelated": Family(uncorrelated, (10, 30, 100, 300, 1000)),
        "weak": Family(weak, (10, 30, 100, 300)),
        "strong": Family(strong, (10, 20, 30, 35)),
        "inverse": Family(inverse, (10, 20, 35, 50)),
        "subset-sum": Family(subset_sum, (10, 100, 300, 1000)),
        "spanner": Family(spanner, (10, 15, 20, 25)),
        "huge": Family(huge, (6, 20, 50, 80)),
        "tiny": Family(tiny),
        "exercise": Family(exercise),
        "near-ties": Family(near_ties, smallest=4),
        "zeros": Family(zeros, smallest=0),
        "word-limits": Family(word_limits),
    },
    check=check,
    objective=objective,
    size=lambda sack: len(sack.weights),
    brute_force=brute_force,
    trivial=lambda sack: first_fits(sack.weights, sack.capacity, sack.values),
    shrink=shrink,
    mutate=mutate,
    quirks=lambda sack: item_quirks(sack.weights + sack.values, [sack.capacity], len(sack.weights)),
    read=read_knapsack,
    formats=by_name(KNAPSACK_FORMATS),
    describe=describe,
    decimals=(("values",), ("weights", "capacity")),
    text=text,
    show=show,
    draw=draw,
)
