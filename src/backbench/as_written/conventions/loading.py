"""How loading solvers are called, and what they give back."""

from collections.abc import Iterator
from itertools import count, islice
from random import Random

from backbench.core.contract import Task
from backbench.problems.choices import first_fits
from backbench.problems.loading import Loading, brute_force, check, first_load

from .definition import Argument, Conventions
from .forms import CHOICES, matching, numbers
from .knapsack import ITEMS, WEIGHTS

SHIP = r"(c|cap|capacity|ship|w)"


def _needs(cargo: Loading) -> set[str]:
    """Much code fills only the first ship. That is the whole problem whenever first fit leaves room on the second."""
    guesses = first_fits(cargo.weights, cargo.capacities[0], cargo.weights)
    return {"weights", "c1"} if any(check(cargo, guess) is None for guess in guesses) else {"weights", "c1", "c2"}


def _probes(task: Task) -> Iterator[Loading]:
    """Under `optimize`, no best load is a number of the instance. Under `find`, every other one has no solution."""
    for index, rng in enumerate(map(Random, count())):
        weights = tuple(rng.sample(range(5, 40), rng.randint(3, 6)))
        first = rng.randint(sum(weights) // 2, sum(weights) - 5)
        cargo = Loading(weights, (first, sum(weights) - first - 1 if task == "find" and index % 2 else sum(weights)))
        if all(first_load(cargo, best) not in (*weights, first) for best in brute_force(cargo) or ()):
            yield cargo


CONVENTIONS = Conventions(
    words=r"load|ship|cargo|max|best",
    arguments=[
        Argument("weights", rf"{WEIGHTS}|containers|boxes|cargo|goods", r"w|a|items"),
        Argument("c1", rf"{SHIP}(1|a)|(first\w*)|c|cap|capacity"),
        Argument("c2", rf"{SHIP}(2|b)|(second\w*)"),
        Argument("capacities", r"capacities|caps|ships"),
        Argument("n", ITEMS),
    ],
    needs=_needs,
    views={"n": lambda it: len(it.weights), "c1": lambda it: it.capacities[0], "c2": lambda it: it.capacities[1]},
    conveys={"capacities": {"c1", "c2"}},
    item_fields=("weights",),
    layouts=[
        layout.replace("SHIPS", ships)
        for ships in ("c1 c2", "c1")
        for layout in ("n SHIPS weight*", "SHIPS n weight*", "n weight* SHIPS")
    ],
    forms=CHOICES | {"weights": lambda it, data: matching(numbers(data), it.weights, range(len(it.weights)))},
    probes=lambda task: islice(_probes(task), 16),
)
