"""The instances that a search may try.

A `Supply` is where they come from: the problem's families, or the user's data. A `Scope` says which are admitted.

Each instance is of a kind of input. A generated one is `ordinary` unless it is one of the problem's edge cases, such
as `zeros`. The user's own are `given`, and the smaller ones that we make from them are `cut`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

from backbench.catalog.cases import families_with, generated_case
from backbench.core.contract import Task
from backbench.core.errors import InputError, blaming, unknown
from backbench.core.problem import Problem
from backbench.core.records import Case

ORDINARY, GIVEN, CUT = "ordinary", "given", "cut"
# Every small size, and then sizes on both sides of the widths at which bit masks overflow.
SIZES = (*range(17), 18, 20, 24, 28, 31, 32, 33, 34, 40, 50, 63, 64, 65, 66, 100, 130)
SAMPLE_SIZES, SAMPLE_SEEDS = 8, 6


def edge_case_names(problem: Problem[Any], instance: Any) -> list[str]:
    """Return all the problem's edge cases, simplest first. Any instance will do to ask for them."""
    return list(_edge_case_flags(problem, instance))


def edge_cases(problem: Problem[Any], instance: Any) -> list[str]:
    """Return the edge cases that an instance belongs to. It is ordinary if there are none."""
    return [name for name, belongs in _edge_case_flags(problem, instance).items() if belongs]


def _edge_case_flags(problem: Problem[Any], instance: Any) -> Mapping[str, bool]:
    if not problem.quirks:
        return {}
    with blaming(f"the edge cases of {problem.name}"):
        return problem.quirks(instance)


def measures(problem: Problem[Any], instance: Any) -> dict[str, list[int]]:
    """Return the numbers that `--within` can limit: those in each field, and the size as `n`."""
    size = problem.size_of(instance)
    numbers = {name: list(_numbers_in(value)) for name, value in problem.fields_of(instance).items()}
    return numbers if size is None else {"n": [size]} | numbers


def _numbers_in(value: Any) -> Iterator[int]:
    if type(value) is int:
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _numbers_in(item)


class Range(NamedTuple):
    least: float = -inf
    most: float = inf

    def __str__(self) -> str:
        return "..".join("" if abs(end) == inf else str(end) for end in self)


ANY = Range()


def parse_ranges(given: Sequence[str], names: Mapping[str, object]) -> dict[str, Range]:
    """Read ranges such as n=3..9, capacity=..50 or n=8."""
    ranges = {}
    for text in given:
        if not (match := re.fullmatch(r"(\w+) *= *(?:(\d{1,99})|(\d{1,99})? *\.\. *(\d{1,99})?)", text)):
            raise InputError(f"--within must be like n=3..9,capacity=..50, not {text[:60]!r}")
        name, only, least, most = match.groups()
        if name not in names:
            raise unknown("name for --within", name, names)
        if name in ranges:
            raise InputError(f"--within {name} is given twice")
        least, most = only or least, only or most
        ranges[name] = Range(int(least) if least else -inf, int(most) if most else inf)
        if ranges[name].least > ranges[name].most:
            raise InputError(f"--within {text} is empty: put the smaller number first")
    return ranges


@dataclass(frozen=True)
class Scope:
    problem: Problem[Any]
    skipped: frozenset[str] = frozenset()
    """The kinds of input that are ruled out."""
    ranges: Mapping[str, Range] = field(default_factory=dict)
    pinned: Mapping[str, Any] = field(default_factory=dict)
    """The fields that the user has set."""
    kind: str = ""
    """If set, only ordinary instances, or only those of this edge case, are admitted."""

    def admits(self, instance: Any) -> bool:
        kinds = edge_cases(self.problem, instance) or [ORDINARY]
        if not self.skipped.isdisjoint(kinds) or (self.kind and self.kind not in kinds):
            return False
        return all(getattr(instance, name) == value for name, value in self.pinned.items()) and all(
            least <= number <= most
            for name, (least, most) in self.ranges.items()
            for number in measures(self.problem, instance)[name]
        )

    def around(self, instance: Any) -> "Scope":
        """Narrow the scope to this instance's kind of input, and to no edge case that it lacks."""
        has = edge_cases(self.problem, instance)
        lacks = {*edge_case_names(self.problem, instance)} - {*has}
        return replace(self, skipped=self.skipped | lacks, kind=self.kind or (has[-1] if has else ORDINARY))

    def below(self, name: str, number: int) -> "Scope":
        least = self.ranges.get(name, ANY).least
        return replace(self, ranges={**self.ranges, name: Range(least, number - 1)})

    @property
    def within(self) -> str:
        """The ranges, as `--within` takes them."""
        return ",".join(f"{name}={limits}" for name, limits in self.ranges.items())


@dataclass(frozen=True)
class Supply:
    problem: Problem[Any]
    task: Task
    families: Sequence[str]
    params: Mapping[str, Any]
    """The families' parameters. One that names a field of the instance is set on every instance."""
    seed: int = 0
    size_range: Range = ANY
    given: Sequence[Case] = ()
    """The user's data. With it, there are no families."""

    def draw(self, family: str, size: int, number: int) -> Case:
        return generated_case(self.problem, self.task, family, size, self.seed * 10**9 + number, self.params)

    def sizes(self, family: str) -> list[int]:
        least, most = self.size_range
        sizes = {*SIZES, *(int(end) + step for end in self.size_range if abs(end) < 10**6 for step in (-1, 0, 1))}
        return sorted(size for size in sizes if least <= size <= most and self.problem.families[family].has_size(size))

    def cases(self, family: str, sizes: Sequence[int], seeds: int) -> Iterator[Case]:
        """Yield a family's instances, size by size. A parameter need not suit every size, so errors are skipped."""
        for size in sizes:
            for number in range(seeds if self.problem.families[family].seeded else 1):
                with suppress(InputError):
                    yield self.draw(family, size, number)

    @cached_property
    def sample(self) -> Sequence[Case]:
        """The user's data, or a few small instances of each family, which show what kinds of input it has."""
        sizes = {family: self.sizes(family)[:SAMPLE_SIZES] for family in self.families}
        cases = [case for family in sizes for case in self.cases(family, sizes[family], SAMPLE_SEEDS)]
        for family in () if cases else filter(sizes.get, sizes):
            self.draw(family, sizes[family][0], 0)  # raises, naming the cause
        return cases or self.given

    def sizes_for(self, scope: Scope) -> dict[str, list[int]]:
        """Return the families that have instances of the scope's kind, each with the sizes worth trying."""
        of_kind = replace(scope, ranges={})
        seen: dict[str, set[int | None]] = {}
        for case in self.sample:
            if of_kind.admits(case.instance):
                seen.setdefault(case.family, set()).add(case.size)
        sizes = {}
        for family, fitting in seen.items():
            sampled = self.sizes(family)[:SAMPLE_SIZES]
            # A kind such as `empty` ends early, and drawing larger instances for it would waste the budget.
            sizes[family] = sampled if fitting.isdisjoint(sampled[SAMPLE_SIZES // 2 :]) else self.sizes(family)
        return sizes


def supply_and_scope(
    problem: Problem[Any],
    task: Task,
    *,
    families: Sequence[str] = (),
    params: Mapping[str, Any],
    seed: int = 0,
    skip: Sequence[str] = (),
    within: Sequence[str] = (),
    given: Sequence[Case] = (),
) -> tuple[Supply, Scope]:
    """Check the options that narrow a search, and return what it draws on and what it admits."""
    if given and families:
        raise InputError("give --data or --family, but not both")
    if not (given or problem.families):
        raise InputError(f"{problem.name} has no families to generate instances from, so it needs files")
    chosen = [] if given else families_with(problem, families or problem.families, params)
    supply = Supply(problem, task, chosen, params, seed, given=given)
    if not supply.sample:
        raise InputError(f"the hunt goes up to size {SIZES[-1]}, and these families of {problem.name} start above it")
    example = supply.sample[0].instance
    kinds = [*edge_case_names(problem, example), *([CUT] if given else [])]
    for name in skip:
        if name not in kinds:
            raise unknown(f"edge case of {problem.name}", name, kinds)
    ranges = parse_ranges(within, measures(problem, example))
    # With files, a parameter only fills in a field that they lack.
    pinned = {name: getattr(example, name) for name in params if name in problem.field_names and not given}
    supply = replace(supply, size_range=ranges["n"]) if "n" in ranges else supply
    return supply, Scope(problem, frozenset(skip), ranges, pinned)
