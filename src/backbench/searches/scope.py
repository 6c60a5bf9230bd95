"""Which instances a check may try: kinds of input, ranges of numbers, and fields that the user has set."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, NamedTuple

from backbench.core.errors import InputError, blaming, unknown
from backbench.core.problem import Problem

ORDINARY = "ordinary"


class Range(NamedTuple):
    least: float = -inf
    most: float = inf

    def __str__(self) -> str:
        return "..".join("" if abs(end) == inf else str(end) for end in self)


ANY = Range()


@dataclass(frozen=True)
class Scope:
    problem: Problem[Any]
    skipped: frozenset[str] = frozenset()
    """The edge cases that are ruled out."""
    ranges: Mapping[str, Range] = field(default_factory=dict)
    pinned: Mapping[str, Any] = field(default_factory=dict)
    kind: str = ""
    """If set, only instances of this kind of input are admitted."""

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
        return ",".join(f"{name}={each}" for name, each in self.ranges.items())


def edge_case_names(problem: Problem[Any], instance: Any) -> list[str]:
    return list(_quirks(problem, instance))


def edge_cases(problem: Problem[Any], instance: Any) -> list[str]:
    """Return the edge cases that an instance belongs to. It is ordinary if there are none."""
    return [name for name, has in _quirks(problem, instance).items() if has]


def _quirks(problem: Problem[Any], instance: Any) -> Mapping[str, bool]:
    with blaming(f"the quirks of {problem.name}"):
        return problem.quirks(instance) if problem.quirks else {}


def measures(problem: Problem[Any], instance: Any) -> dict[str, list[int]]:
    """Return the numbers that `--within` can limit: those in each field, and the size as `n`."""
    size = problem.size_of(instance)
    numbers = {name: list(_numbers_in(value)) for name, value in problem.fields_of(instance).items()}
    return numbers if size is None else {"n": [size]} | numbers


def _numbers_in(value: Any) -> Iterator[int]:
    if type(value) is int:
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _numbers_in(each)


def parse_ranges(given: list[str], names: Mapping[str, object]) -> dict[str, Range]:
    """Read ranges such as n=3..9, capacity=..50 or n=8."""
    ranges = {}
    for each in given:
        if not (match := re.fullmatch(r"(\w+) *= *(?:(\d{1,99})|(\d{1,99})? *\.\. *(\d{1,99})?)", each)):
            raise InputError(f"--within must be like n=3..9,capacity=..50, not {each[:60]!r}")
        name, only, least, most = match.groups()
        if name not in names:
            raise unknown("name for --within", name, names)
        if name in ranges:
            raise InputError(f"--within {name} is given twice")
        least, most = only or least, only or most
        ranges[name] = Range(int(least) if least else -inf, int(most) if most else inf)
        if ranges[name].least > ranges[name].most:
            raise InputError(f"--within {each} is empty: put the smaller number first")
    return ranges
