"""Bin packing as a problem in one file: put every item in a bin, and use the fewest bins. A solution gives each bin.

backbench compare examples/bin_packing.py
backbench compare examples/bin_packing.py examples/bin-packing-orders
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product
from random import Random
from typing import Any

from backbench import Family, Problem, Reading, Search, Source


@dataclass(frozen=True)
class Items:
    sizes: tuple[int, ...]
    capacity: int

    def __post_init__(self) -> None:
        if not self.sizes or not all(type(size) is int and 0 < size <= self.capacity for size in self.sizes):
            raise ValueError("there must be items, each with a whole size from 1 to the capacity")

    @property
    def least_bins(self) -> int:
        return -(-sum(self.sizes) // self.capacity)

    @property
    def largest_first(self) -> list[int]:
        return sorted(range(len(self.sizes)), key=lambda item: -self.sizes[item])


def uniform(size: int, rng: Random, *, smallest: int = 20, largest: int = 100) -> Items:
    """Sizes from `smallest` to `largest`, for bins of 150."""
    return Items(tuple(rng.randint(smallest, largest) for _ in range(size)), 150)


def read(source: Source) -> Iterator[Reading]:
    """Read the number of instances, and for each its name, `capacity items optimum`, and a size on each line."""
    rows = source.rows()
    (stated,) = source.wholes(top := next(rows), "instances")
    found = 0
    for name in rows:
        capacity, count, optimum = source.wholes(header := next(rows, name), "capacity", "items", "optimum")
        sizes = tuple(source.wholes(row, "size")[0] for row in islice(rows, min(count, source.length)))
        source.expect_count(header.line, count, len(sizes), "items")
        # With `optimum`, every answer is held to the file's value, and the file's value to the checked solutions.
        yield Reading({"sizes": sizes, "capacity": capacity}, label=" ".join(name.words), optimum=optimum)
        found += 1
    source.expect_count(top.line, stated, found, "instances")


def check(items: Items, bins: tuple[int, ...]) -> str | None:
    if len(bins) != len(items.sizes):
        return f"it places {len(bins)} of {len(items.sizes)} items"
    loads = Counter[int]()
    for size, place in zip(items.sizes, bins):
        loads[place] += size
    return next((f"bin {place} holds {load}" for place, load in loads.items() if load > items.capacity), None)


def brute_force(items: Items) -> list[tuple[int, ...]] | None:
    """Every packing in which item i is in one of the bins 0 to i, as some best one is."""
    if len(items.sizes) > 6:
        return None
    return [bins for bins in product(*(range(i + 1) for i in range(len(items.sizes)))) if not check(items, bins)]


def shrink(items: Items) -> Iterator[Items]:
    for index in range(len(items.sizes)) if len(items.sizes) > 1 else ():
        yield replace(items, sizes=(*items.sizes[:index], *items.sizes[index + 1 :]))


def textbook(items: Items, search: Search) -> None:
    """Put each item, largest first, in each open bin that has room, and then in a new one."""
    order, bins, loads = items.largest_first, [0] * len(items.sizes), [0] * len(items.sizes)
    best, least = len(order) + 1, items.least_bins
    search.bound(least)

    def extend(depth: int, used: int) -> None:
        nonlocal best
        search.node(depth)
        if depth == len(order):
            best = used
            return search.found(bins)
        item = order[depth]
        for place in range(used + 1):
            if max(used, place + 1, least) < best and loads[place] + items.sizes[item] <= items.capacity:
                bins[item] = place
                loads[place] += items.sizes[item]
                extend(depth + 1, max(used, place + 1))
                loads[place] -= items.sizes[item]

    extend(0, 0)


# The libraries are imported inside the solvers, so that only the worker that needs one loads it.


def cpsat(items: Items, search: Search) -> None:
    """A bin is named after its largest item, so that no two solutions differ only in the names of their bins."""
    from ortools.sat.python import cp_model

    from backbench.adapters.cpsat import require_small_sums, run_cpsat

    require_small_sums(search, [*items.sizes, items.capacity])
    order, model = items.largest_first, cp_model.CpModel()
    joins = {(item, head): model.new_bool_var("") for rank, head in enumerate(order) for item in order[rank:]}
    for rank, item in enumerate(order):
        model.add_exactly_one(joins[item, head] for head in order[: rank + 1])
        load = sum(items.sizes[other] * joins[other, item] for other in order[rank:])
        model.add(load <= items.capacity * joins[item, item])
    used = sum(joins[item, item] for item in order)
    model.add(used >= items.least_bins)
    model.minimize(used)

    def bins(values: list[int]) -> list[int]:
        return [head for _, head in sorted(pair for pair, value in zip(joins, values) if value)]

    run_cpsat(model, list(joins.values()), search, bins)


def pyconstraint(items: Items, search: Search) -> None:
    import constraint

    from backbench.adapters.pyconstraint import run_pyconstraint

    allowed = n = len(items.sizes)

    class Fits(constraint.Constraint):
        def __call__(self, variables: Any, domains: Any, given: dict[int, int], forwardcheck: Any = False) -> bool:
            *_, newest = given.values()
            load = sum(items.sizes[item] for item, place in given.items() if place == newest)
            used = len(set(given.values()))  # empty bins are alike, so only the first is tried
            return load <= items.capacity and newest < used and max(used, items.least_bins) <= allowed

    def tighten(bins: list[int]) -> None:
        nonlocal allowed
        allowed = len(set(bins)) - 1

    problem = constraint.Problem()
    problem.addVariables(items.largest_first, list(reversed(range(n))))  # the last value is tried first
    problem.addConstraint(Fits())
    run_pyconstraint(problem, range(n), search, tighten=tighten, fixed_order=True, forward_check=False)


PROBLEM = Problem(
    name="bin-packing",
    instance=Items,
    families={"uniform": Family(uniform, sizes=(8, 12, 16))},
    check=check,
    solvers={"textbook": textbook, "cpsat": cpsat, "pyconstraint": pyconstraint},
    tasks=("optimize",),
    objective=lambda items, bins: len(set(bins)),
    minimize=True,
    tolerance=0,  # a number of bins is whole, so a solver's bound of 6.2 means 7
    size=lambda items: len(items.sizes),
    read=read,
    brute_force=brute_force,
    trivial=lambda items: [range(len(items.sizes))],
    shrink=shrink,
)
