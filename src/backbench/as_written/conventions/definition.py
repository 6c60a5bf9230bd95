"""What there is to know about the interfaces that people give their solvers for one problem."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from random import Random
from typing import Any, NamedTuple

from backbench.core.contract import Task
from backbench.core.problem import Problem

from .forms import Form, numbers


class Argument(NamedTuple):
    """One way to pass part of an instance. The patterns match a whole name, in lower case and without underscores."""

    expression: str
    names: str = ""
    """The parameters that are taken to mean this."""
    hints: str = ""
    """The parameters that may mean this."""


@dataclass(frozen=True, kw_only=True)
class Conventions:
    words: str
    """A pattern for a part of the name of a function that solves the problem."""
    arguments: Sequence[Argument]
    needs: Callable[[Any], set[str]]
    """The facts that a solver must be told about an instance. It is not given one that it cannot be told about."""
    forms: Mapping[str, Form]
    """The ways of writing a solution, most usual first."""
    probes: Callable[[Task], Iterable[Any]]
    """Small ordinary instances, easiest first, on which a misread interface is unlikely to give the right answer."""
    layouts: Sequence[str] = ()
    """What programs read, most usual first."""
    views: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    """What a call or a layout may name besides the instance's fields."""
    conveys: Mapping[str, set[str]] = field(default_factory=dict)
    """The facts that a field or a view tells, where that is not just its own name."""
    item_fields: Sequence[str] = ()
    """The lists that hold a number for each item. Code may number them from 1, or zip them into items."""
    grid: Callable[[Any], tuple[int, int]] | None = None
    """The rows and columns of a printed board."""
    own_choice: Callable[[Any, Sequence[int], set[str]], Any] = lambda instance, solution, told: instance
    """The instance that a solution is held to, if the solver was free to choose what it was not told."""

    def facts_in(self, names: Iterable[str]) -> set[str]:
        return {fact for name in names for fact in self.conveys.get(name, {name})}

    def values(self, problem: Problem[Any], instance: Any, names: Iterable[str]) -> dict[str, Any]:
        """Return those of `names` that are fields or views. They are new lists, which a solver may change."""
        return {
            name: self.views[name](instance) if name in self.views else _as_lists(getattr(instance, name))
            for name in names
            if name in self.views or name in problem.field_names
        }


def _as_lists(value: Any) -> Any:
    """Copy a sequence as a list. Short rows of numbers inside it, such as edges, stay tuples."""
    if not isinstance(value, list | tuple):
        return value
    is_pair = (isinstance(each, tuple) and len(each) == 2 and type(each[0]) is int for each in value)
    return [each if stays else _as_lists(each) for each, stays in zip(value, is_pair)]


def name_matches(pattern: str, name: str) -> bool:
    return bool(pattern and re.fullmatch(pattern, name.lower().replace("_", "")))


def from_fields(problem: Problem[Any]) -> Conventions:
    """Return the conventions of a user's problem: parameters are named after its fields, and solutions are its own."""
    defaults = {each.name: each.default for each in fields(problem.instance) if each.init}
    views: dict[str, Any] = {"n": problem.size} if problem.size and "n" not in defaults else {}

    def probes(task: Task) -> Iterator[Any]:
        for family in list(problem.families.values())[:1]:
            sizes = [size for size in range(4, 40) if family.has_size(size)][:4]
            yield from (family.generate(size, Random(seed)) for size in sizes for seed in range(4))

    return Conventions(
        words=re.escape(problem.name.lower()),
        arguments=[Argument(name, name.lower().replace("_", "")) for name in (*defaults, *views)],
        needs=lambda it: {name for name, usual in defaults.items() if usual is MISSING or getattr(it, name) != usual},
        forms={"numbers": lambda instance, data: numbers(data)},
        probes=probes,
        views=views,
    )
