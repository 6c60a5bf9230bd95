"""The generated instances that a search may draw on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from backbench.catalog.cases import families_with, generated_case
from backbench.core.contract import Task
from backbench.core.errors import InputError, unknown
from backbench.core.problem import Problem
from backbench.core.records import Case

from .scope import ANY, Range, Scope, edge_case_names, measures, parse_ranges

# Every small size, and then sizes on both sides of the widths at which bit masks overflow.
SIZES = (*range(17), 18, 20, 24, 28, 31, 32, 33, 34, 40, 50, 63, 64, 65, 66, 100, 130)
SAMPLE_SIZES, SAMPLE_SEEDS = 8, 6


@dataclass(frozen=True)
class Supply:
    problem: Problem[Any]
    task: Task
    families: Sequence[str]
    params: Mapping[str, Any]
    """The families' parameters. One that names a field of the instance is set on every instance."""
    seed: int = 0
    size_range: Range = ANY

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
    def sample(self) -> list[Case]:
        """A few small instances of each family, which show what kinds of input it has."""
        sizes = {family: self.sizes(family)[:SAMPLE_SIZES] for family in self.families}
        cases = [case for family in sizes for case in self.cases(family, sizes[family], SAMPLE_SEEDS)]
        for family in () if cases else filter(sizes.get, sizes):
            self.draw(family, sizes[family][0], 0)  # raises, naming the cause
        return cases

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
    families: Sequence[str],
    params: Mapping[str, Any],
    seed: int,
    skip: Sequence[str],
    within: list[str],
) -> tuple[Supply, Scope]:
    """Check the options that narrow a search, and return what it draws on and what it admits."""
    if not problem.families:
        raise InputError(f"{problem.name} has no families to generate instances from; use compare on its files")
    supply = Supply(problem, task, families_with(problem, families or problem.families, params), params, seed)
    if not supply.sample:
        raise InputError(f"the hunt goes up to size {SIZES[-1]}, and these families of {problem.name} start above it")
    example = supply.sample[0].instance
    for name in skip:
        if name not in edge_case_names(problem, example):
            raise unknown(f"edge case of {problem.name}", name, edge_case_names(problem, example))
    ranges = parse_ranges(within, measures(problem, example))
    pinned = {name: getattr(example, name) for name in params if name in problem.field_names}
    supply = replace(supply, size_range=ranges["n"]) if "n" in ranges else supply
    return supply, Scope(problem, frozenset(skip), ranges, pinned)
