"""A problem whose brute force is faulty, and a solver that is wrong on every instance."""

from dataclasses import dataclass

from backbench import Family, Problem


@dataclass(frozen=True)
class Prizes:
    values: tuple


def first_only(prizes, search):
    search.found([1] + [0] * (len(prizes.values) - 1))


def take_all(prizes, search):
    search.found([1] * len(prizes.values))


PROBLEM = Problem(
    name="prizes",
    instance=Prizes,
    families={
        "random": Family(lambda size, rng: Prizes(tuple(rng.randint(1, 9) for _ in range(size))), (3,), smallest=2)
    },
    check=lambda prizes, taken: None if len(taken) == len(prizes.values) and set(taken) <= {0, 1} else "not a choice",
    tasks=("optimize",),
    objective=lambda prizes, taken: sum(value * one for value, one in zip(prizes.values, taken)),
    solvers={"take_all": take_all},
    brute_force=lambda prizes: [(0,) * len(prizes.values)],
)
