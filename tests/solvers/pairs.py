from dataclasses import dataclass
from itertools import combinations

from backbench import Family, Problem


@dataclass(frozen=True)
class Numbers:
    numbers: tuple[int, ...]
    target: int


def generate(size, rng, *, largest=100):  # `largest` can be set with --param and --sweep
    return Numbers(tuple(rng.randrange(largest) for _ in range(size)), largest)


def check(instance, pair):  # what is wrong with a solution, or None
    if len(pair) != 2 or not 0 <= pair[0] < pair[1] < len(instance.numbers):
        return "it is not two ascending positions"
    return None if sum(instance.numbers[i] for i in pair) == instance.target else "the sum is off"


def every_pair(instance, search):
    for i, j in combinations(range(len(instance.numbers)), 2):
        search.node()
        if instance.numbers[i] + instance.numbers[j] == instance.target:
            search.found((i, j))


PROBLEM = Problem(
    name="pairs",
    instance=Numbers,
    families={"random": Family(generate, sizes=(10, 100))},
    check=check,
    solvers={"every_pair": every_pair},
    tasks=("count", "find"),
)
