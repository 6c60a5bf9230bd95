"""Reads a Python file, without running it, and proposes calls that may solve the problem."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from backbench.as_written.conventions.definition import Conventions
from backbench.as_written.script import WHOLE_SCRIPT, assigned_in, globals_used_by, names_in, setup_for, top_level
from backbench.as_written.solver import Interface

from .binding import Binder, Binding, Parameter, parameters_of
from .items import item_arguments

DEMONSTRATIONS = re.compile(r"_*(main|test|demo|example|driver|bench|menu).*", re.IGNORECASE)
CHORES = re.compile(
    r"_*(is|check|valid|print|show|display|draw|plot|read|get_?input|random|create|make|init)|.*safe", re.I
)
SECOND_BEST = re.compile(r"brute|naive|greedy|fraction|unbounded|approx|reference", re.IGNORECASE)
RESULTS = re.compile(r"count|cnt|total|sol|res|ans|best|max|min|found|path|board|tour", re.IGNORECASE)
SOLVING = r"solve|solution|search|find|count|total|backtrack|branch|dp"
COUNTS_FROM_ONE = re.compile(r"1-(based|index)|= *\[ *(0|None|-1) *, *[1-9]|\b[nN] *= *len\(\w+\) *- *1")


class Guess(NamedTuple):
    interface: Interface
    is_sure: bool = False
    """Whether there is no other way to give it the instance, so that even a solver that is always wrong is judged."""


class Entry(NamedTuple):
    function: ast.FunctionDef
    owner: ast.ClassDef | None

    @property
    def name(self) -> str:
        return f"{self.owner.name}.{self.function.name}" if self.owner else self.function.name


class Group(NamedTuple):
    """Guesses that compete on the probes. A later group is tried only if no guess of this one fits."""

    name: str
    guesses: list[Guess]


@dataclass
class Proposer:
    tree: ast.Module
    source: str
    conventions: Conventions
    needed: set[str]

    def groups(self, function: str = "") -> Iterator[Group]:
        """Yield calls, function by function: those that nothing else calls first, and their helpers last."""
        entries = [each for each in self._entries if function in ("", each.function.name)]
        roots = [each for each in entries if function or not self._is_helper(each)]
        has_solver = False
        for entry in sorted(roots, key=self._rank):
            for group in self._groups_for(entry, is_root=True):
                has_solver |= bool(group.guesses) and not self._rank(entry)[0]
                yield group
        if not function:
            yield Group("the whole script", list(self._script_guesses()))
        # A helper that works says nothing about a function that calls it wrongly.
        helpers = [each for each in entries if each not in roots and not self._rank(each)[2] and not has_solver]
        for entry in sorted(helpers, key=self._rank):
            yield from self._groups_for(entry, is_root=False)

    @cached_property
    def _binder(self) -> Binder:
        arguments = [*self.conventions.arguments, *item_arguments(self.tree, self.conventions)]
        return Binder(self.conventions, arguments, self.needed)

    @cached_property
    def _entries(self) -> list[Entry]:
        entries = []
        for node in top_level(self.tree):
            owner = node if isinstance(node, ast.ClassDef) else None
            functions = [each for each in (owner.body if owner else [node]) if isinstance(each, ast.FunctionDef)]
            entries += [Entry(each, owner) for each in functions if not each.name.startswith("__")]
        return list({each.name: each for each in entries}.values())  # a later definition replaces an earlier one

    def _is_helper(self, entry: Entry) -> bool:
        callers = (
            each.function for each in self._entries if each != entry and not DEMONSTRATIONS.match(each.function.name)
        )
        used = {getattr(each, "id", None) or getattr(each, "attr", None) for node in callers for each in ast.walk(node)}
        return entry.function.name in used

    def _rank(self, entry: Entry) -> tuple[bool, ...]:
        name = entry.function.name
        is_chore = bool(CHORES.match(name) or DEMONSTRATIONS.match(name))
        return (
            is_chore,
            bool(SECOND_BEST.search(name)),
            not re.search(f"{self.conventions.words}|{SOLVING}", name, re.I),
        )

    def _groups_for(self, entry: Entry, is_root: bool) -> Iterator[Group]:
        is_chore, _, is_unnamed = self._rank(entry)
        is_the_solver = is_root and not is_chore and (not is_unnamed or len(self._entries) == 1)
        first, second = list[Guess](), list[Guess]()
        for binding, calls in self._calls(entry):
            is_sure = binding.is_sure and is_the_solver
            (second if binding.overrules else first).extend(Guess(Interface("call", call), is_sure) for call in calls)
        # Leaving out item 0 is a common fault, so the lists are padded first only if the file shows that it wants that.
        padded = [Guess(Interface("call", call)) for each in first if (call := self._from_one(each.interface.text))]
        (first if COUNTS_FROM_ONE.search(self.source) else second).extend(padded)
        # A call in the file shows how it is meant to be called, and then an index that is one off is a fault.
        shown = [ast.unparse(each) for each in self._calls_to(entry)]
        if shown and not any("- 1" in each for each in shown):
            second = [each for each in second if each not in padded and "n - 1" not in each.interface.text]
        yield Group(entry.name, first)
        yield Group(entry.name, second)

    def _calls_to(self, entry: Entry) -> Iterator[ast.Call]:
        """Yield the calls of a function from outside it."""
        inside = set(ast.walk(entry.function))
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Call) and node not in inside:
                yield from [node] if ast.unparse(node.func).rpartition(".")[2] == entry.function.name else []

    def _from_one(self, call: str) -> str:
        lists = "|".join(self.conventions.item_fields)
        padded = re.sub(rf"\b({lists})\b(?! *=)", r"[0, *\1]", call) if lists and "zip(" not in call else call
        return padded if padded != call else ""

    def _calls(self, entry: Entry) -> Iterator[tuple[Binding, list[str]]]:
        """Yield each binding, with a call for each place in which the result may be left."""
        function, owner = entry
        methods = {each.function.name: each.function for each in self._entries if owner and each.owner is owner}
        maker = next((each for each in owner.body if getattr(each, "name", "") == "__init__"), None) if owner else None
        making = parameters_of(maker) if isinstance(maker, ast.FunctionDef) else []
        stored = [each for each in ast.walk(maker) if isinstance(each, ast.Attribute)] if maker else []
        attributes = dict.fromkeys(each.attr for each in stored if type(each.ctx) is ast.Store)
        adders = [name for name in methods if re.fullmatch(r"(add|insert)_?edge", name, re.I)]
        own, read, derived = parameters_of(function), *self._globals(function)
        # Besides its parameters, it may be given the instance in globals, in attributes, or edge by edge.
        parts = [own, making, [Parameter(name, True) for name in [*read, *derived]]]
        parts += [[Parameter("edges", True)] if adders else [Parameter(name, True) for name in attributes]]
        passed = self._binder.bindings([*own, *making])
        for binding in passed or self._binder.bindings([each for part in parts for each in part]):
            given = iter(binding.expressions)
            bound = [dict(zip((each.name for each in part), given)) for part in parts]
            pins = {name: value for name, value in bound[2].items() if value}
            pins |= {name: value for name in derived if name not in pins and (value := self._pin(name))}
            steps = [f"{name} = {value}" for name, value in pins.items()]
            callee = function.name
            if owner:
                made = f"{owner.name}({_argument_list(bound[1], maker)})"
                filling = [f"it.{name} = {value}" for name, value in bound[3].items() if value]
                if adders and filling:
                    filling = [f"[it.{adders[0]}(*edge) for edge in {bound[3]['edges']}]"]
                if filling or not _returns(function):
                    steps, made = [*steps, f"it = {made}", *filling], "it"
                callee = f"{made}.{callee}"
            call = "; ".join([*steps, f"{callee}({_argument_list(bound[0], function)})"])
            places = [] if _returns(function) else ["it"] if owner else read
            places = [each for each in places if each == "it" or RESULTS.search(each)]
            yield binding, [call, *(f"{call}; {place}" for place in places if place not in pins)]

    def _globals(self, function: ast.FunctionDef) -> tuple[list[str], list[str]]:
        """Return the global variables that the file's functions read, and the others from which those are made."""
        variables = [name for each in setup_for(self.tree, {function.name}) for name in sorted(assigned_in(each))]
        used = globals_used_by(each.owner or each.function for each in self._entries)
        variables = list(dict.fromkeys(variables))
        return [name for name in variables if name in used], [name for name in variables if name not in used]

    def _pin(self, name: str) -> str:
        """Return what a global such as the `W` that sizes a table stands for, judging by its name."""
        return next(filter(self._binder.facts, [*self._binder.meanings(name), *self._binder.hints(name)]), "")

    def _script_guesses(self) -> Iterator[Guess]:
        """Replace the input that is written into the script."""
        assignments = [each for each in top_level(self.tree) if isinstance(each, ast.Assign)]
        written = [each for each in assignments if names_in([each.value]) <= {"int", "input"}]
        names = list(dict.fromkeys(name for each in written for name in sorted(assigned_in(each))))
        for binding in self._binder.bindings([Parameter(name, True) for name in names]):
            pins = [f"{name} = {value}" for name, value in zip(names, binding.expressions) if value]
            yield Guess(Interface("call", "; ".join([*pins, f"{WHOLE_SCRIPT}()"])))


def _returns(function: ast.FunctionDef) -> bool:
    exits: Sequence[ast.AST] = [
        each for each in ast.walk(function) if isinstance(each, ast.Return | ast.Yield | ast.YieldFrom)
    ]
    return any(getattr(each, "value", None) for each in exits)


def _argument_list(bound: dict[str, str | None], function: ast.AST | None) -> str:
    keyword_only = {each.arg for each in function.args.kwonlyargs} if isinstance(function, ast.FunctionDef) else ()
    written, has_gap = [], False
    for name, value in bound.items():
        has_gap = has_gap or not value or name in keyword_only
        written += [f"{name}={value}" if has_gap else value] if value else []
    return ", ".join(written)
