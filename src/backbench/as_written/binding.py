"""Binds parameters to the parts of an instance by their names."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, product
from math import prod
from typing import NamedTuple

from backbench.as_written.conventions.definition import Argument, Conventions, name_matches
from backbench.as_written.script import names_in

MAX_COMBINATIONS, MAX_BINDINGS = 50_000, 24


class Parameter(NamedTuple):
    name: str
    is_optional: bool = False
    """If so, it is bound only where its name says what it is, or nothing else can take that part."""


class Binding(NamedTuple):
    expressions: tuple[str | None, ...]
    """What each parameter gets, or None to leave it out."""
    is_sure: bool
    """Whether the names leave no other choice."""
    overrules: bool
    """Whether a parameter gets something other than its name says."""


@dataclass(frozen=True)
class Binder:
    conventions: Conventions
    arguments: Sequence[Argument]
    needed: set[str]
    """The facts that a call must tell for any instance."""

    def meanings(self, name: str) -> list[str]:
        return [each.expression for each in self.arguments if name_matches(each.names, name)]

    def hints(self, name: str) -> list[str]:
        return [each.expression for each in self.arguments if name_matches(each.hints, name)]

    def facts(self, expression: str | None) -> set[str]:
        return self.conventions.facts_in(_names_in(expression or "0") & self._known_names)

    @property
    def _known_names(self) -> set[str]:
        return {name for each in self.conventions.arguments for name in _names_in(each.expression)}

    def bindings(self, parameters: Sequence[Parameter]) -> list[Binding]:
        """Return the ways to bind the parameters that tell all that is needed, and nothing twice."""
        options = [self._options(each) for each in parameters]
        if prod(map(len, options)) > MAX_COMBINATIONS:
            return []
        found = list(islice(self._complete(options), MAX_BINDINGS))
        meanings = [self.meanings(each.name) for each in parameters]
        overrules = [any(named and each not in named for each, named in zip(chosen, meanings)) for chosen in found]
        is_known = all(named or each.is_optional or self.hints(each.name) for each, named in zip(parameters, meanings))
        is_sure = is_known and overrules.count(False) == 1
        return [Binding(chosen, is_sure and not against, against) for chosen, against in zip(found, overrules)]

    def _options(self, parameter: Parameter) -> list[str | None]:
        named, hinted = self.meanings(parameter.name), self.hints(parameter.name)
        if parameter.is_optional:
            telling = [each for each in named or hinted if self.facts(each) and not each.startswith("[[0]")]
            return [*telling, None] if named else [None, *telling]
        return [*dict.fromkeys([*named, *hinted])] or [each.expression for each in self.arguments if each.names]

    def _complete(self, options: list[list[str | None]]) -> Iterator[tuple[str | None, ...]]:
        facts = {each: self.facts(each) for choices in options for each in choices}
        for chosen in product(*options):
            # A count or a scratch value may go with anything, but two parameters never get the same list.
            told = [fact for each in chosen if each and _is_data(each) for fact in facts[each] - {"n"}]
            distinct = [each for each in chosen if each and facts[each]]
            is_complete = self.needed <= set[str]().union(*map(facts.__getitem__, chosen))
            if is_complete and len(told) == len({*told}) and len(distinct) == len({*distinct}):
                yield chosen


def _is_data(expression: str) -> bool:
    return not expression.startswith("len(")


@cache
def _names_in(expression: str) -> set[str]:
    return names_in([ast.parse(expression)])


def parameters_of(function: ast.FunctionDef) -> list[Parameter]:
    positional = [*function.args.posonlyargs, *function.args.args]
    required = len(positional) - len(function.args.defaults)
    parameters = [Parameter(each.arg, index >= required) for index, each in enumerate(positional)]
    parameters += [
        Parameter(each.arg, bool(usual)) for each, usual in zip(function.args.kwonlyargs, function.args.kw_defaults)
    ]
    return [each for each in parameters if each.name not in ("self", "cls")]
