"""How knapsack solvers are called, and what they give back."""

from collections.abc import Iterator
from random import Random
from typing import Any

from backbench.core.contract import Task
from backbench.problems.knapsack import Knapsack, brute_force, objective

from .definition import Argument, Conventions, name_matches
from .forms import CHOICES, Decoded, Form, matching, numbers

WEIGHTS = r"(item|list|arr)?(weights?|wts?|wgts?|ws|sizes|costs|volumes|pesos?)(ofitems|list|arr|array)?"
VALUES = r"(item|list|arr)?(values?|vals?|vs|profits?|prices?|ps|benefits?|valores)(ofitems|list|arr|array)?"
CAPACITY = r".*(cap|limit|budget).*|(max|total|bag|sack|knapsack|remaining)(weight|wt|w|size|volume)|room"
ITEMS = r"(number|num|no|n|total)(of)?(items?|objects?|elements)|n|length|itemcount"


def _probes(task: Task) -> Iterator[Knapsack]:
    """Each optimum leaves out an item, takes two or more, and differs from every number in the instance."""
    rng = Random(0)
    for n in (3, 3, 3, 4, 3, 3, 4, 5, 4, 3, 5, 4, 6, 4, 5, 6):
        while True:
            sack = Knapsack(tuple(rng.sample(range(3, 10), n)), tuple(rng.sample(range(21, 99), n)), rng.randint(9, 17))
            (best,) = brute_force(sack) or []
            if 1 < sum(best) < n and objective(sack, best) not in sack.values:
                break
        yield sack


def _by_weight(sack: Knapsack, data: Any) -> Decoded:
    return matching(numbers(data), sack.weights, sorted(range(len(sack.values)), key=lambda item: -sack.values[item]))


def _by_value(sack: Knapsack, data: Any) -> Decoded:
    return matching(numbers(data), sack.values, sorted(range(len(sack.weights)), key=sack.weights.__getitem__))


def _items(step: int) -> Form:
    """The chosen items themselves: records with named fields, or rows that end in the weight and the value."""

    def pair(item: Any) -> tuple[Any, ...]:
        if isinstance(item, dict):
            patterns = (f"{WEIGHTS}|w", f"{VALUES}|v|p")
            return tuple(item[key] for each in patterns for key in item if name_matches(each, str(key)))
        return tuple(item[-2:][::step]) if isinstance(item, list) else ()

    def decode(sack: Knapsack, data: Any) -> Decoded:
        wanted = list(map(pair, data)) if isinstance(data, list) else None
        return matching(wanted, list(zip(sack.weights, sack.values)), range(len(sack.weights)))

    return decode


CONVENTIONS = Conventions(
    words=r"knap|sack|pack|mochila|max|best",
    arguments=[
        Argument("capacity", CAPACITY, r"w|c|m|k|b|t|size|weight|wt|space|total|target"),
        Argument("weights", WEIGHTS, r"w|c|s|v|a|size|cost|volume"),
        Argument("values", VALUES, r"v|p|c|w|b|cost|costs"),
        Argument("n", ITEMS, r"i|index|idx|k|m|size|count"),
        Argument("n - 1", hints=r"n|i|index|idx|ind"),
        Argument("0", hints=r"i|index|idx|ind|k|level|depth|(cur|current|total)\w*"),
    ],
    needs=lambda sack: {"weights", "values", "capacity"},
    views={"n": lambda sack: len(sack.weights)},
    item_fields=("weights", "values"),
    layouts=[
        layout.replace("ITEMS", items)
        for layout in ("n capacity / ITEMS", "capacity n / ITEMS", "n / ITEMS / capacity", "1 / n capacity / ITEMS")
        for items in ("(weight value)*", "(value weight)*", "weight* value*", "value* weight*")
    ]
    + ["weight* value* capacity", "value* weight* capacity", "capacity weight* value*", "capacity value* weight*"],
    forms=CHOICES
    | {"weights": _by_weight, "values": _by_value, "weight and value": _items(1), "value and weight": _items(-1)},
    probes=_probes,
)
