"""Lists the calls and layouts by which a file may want to be given an instance, most likely first.

A function's parameters are bound by their names. If they cannot take the whole instance, the rest goes into variables
and attributes. A variable that holds part of the demonstration, such as `N = 8`, is then set as well.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice, permutations, product
from math import prod
from pathlib import Path
from typing import NamedTuple

from backbench.running.building import C_SUFFIXES
from backbench.running.scripts import WHOLE_SCRIPT, names_in

from .conventions import ANY_DEPTH, Argument, Conventions
from .forms import name_matches
from .outline import Class, Function, Outline, Slot

READS_INPUT = re.compile(r"\b(input\(|stdin\b|open\(0|fileinput\b|System\.in\b|readFileSync\(0|prompt\()")
READS_ARGUMENTS = re.compile(r"\b(argv\b|args *\[|argparse\b)")
READS_LINES = re.compile(r"input\(|line|split|prompt\(", re.IGNORECASE)
DEMONSTRATIONS = re.compile(rf"_*(main|test|demo|example|driver|bench|menu).*|{WHOLE_SCRIPT}", re.IGNORECASE)
CHORES = re.compile(
    r"_*(is(?!\w*(possible|able))|check|valid|print|show|display|draw|plot|read|get_?input|random|create|make|init"
    r"|generate|build|(calc|comput)\w*matrix)|.*safe",
    re.IGNORECASE,
)
SECOND_BEST = re.compile(r"brute|naive|greedy|fraction|unbound|approx|reference|slow", re.IGNORECASE)
RESULTS = re.compile(r"count|cnt|total|sol|res|ans|best|max|min|found|path|board|tour|colou?r", re.IGNORECASE)
SOLVING = r"solve|solution|search|find|count|total|backtrack|branch|dp|dynamic|brute|optim|compute$"
TUNING = re.compile(r"iter|temp|cool|rate|pop|generation|alpha|beta|rho|ants|elit|mutat|decay|seed|tabu|tries", re.I)
COUNTS_FROM_ONE = re.compile(r"1-(based|index)|= *\[ *(0|None|-1) *, *[1-9]|\b[nN] *= *len\(\w+\) *- *1")
MAX_COMBINATIONS, MAX_BINDINGS, MAX_PINNINGS = 50_000, 24, 6

Values = dict[Slot, str]
"""The expression that each of some slots gets."""


class Guess(NamedTuple):
    setting: str
    """Either `call` or `input`."""
    text: str
    is_sure: bool = False
    """Whether the names leave no other way to give it the instance."""
    is_indirect: bool = False
    """Whether the instance replaces data that is written into the code, some of which we may have missed."""


class Group(NamedTuple):
    """Guesses that compete on the probes. A later group is tried only if no guess of this one fits."""

    name: str
    guesses: list[Guess]
    is_solver: bool = False
    """Whether the name is that of a function which is meant to solve the problem."""


def layout_guesses(conventions: Conventions, path: Path, source: str) -> list[Guess]:
    """Return the layouts that a program may read. There are none if it reads nothing."""
    takes_arguments = bool(READS_ARGUMENTS.search(source))
    takes_input = path.suffix in C_SUFFIXES or bool(READS_INPUT.search(source))
    layouts = [layout for layout in conventions.layouts if (takes_arguments if ":" in layout else takes_input)]
    if path.suffix not in C_SUFFIXES and READS_LINES.search(source):
        on_input = [layout for layout in layouts if ":" not in layout]
        layouts += [re.sub(r"(?<![(\w+])([\w+]+) (?=[\w+]+( /|$| \(| \w+\*))", r"\1 / ", text) for text in on_input]
        layouts += [f"lines: {layout}" for layout in on_input if " " in layout]
    # With a single number to give, there is no order to get wrong.
    return [Guess("input", layout, layout in ("n", "args: n")) for layout in dict.fromkeys(layouts)]


class Binding(NamedTuple):
    values: list[Values]
    """For each list of slots that was asked for."""
    is_sure: bool
    overrules: bool
    """Whether a slot gets something other than its name says."""


@dataclass(frozen=True)
class Binder:
    """Gives slots the parts of an instance that their names ask for."""

    conventions: Conventions
    arguments: Sequence[Argument]
    needed: set[str]
    """The facts that a call must tell for any instance."""

    def candidates(self, slot: Slot) -> tuple[list[str], list[str]]:
        """Return the expressions that a slot's name means, and the others that it may mean."""
        if slot.shown and not slot.is_optional and TUNING.search(slot.name):  # a heuristic's setting, which stays
            return [slot.shown], []
        fitting = self._fitting(slot)
        named = [argument.expression for argument in fitting if name_matches(argument.names, slot.name)]
        hinted = [argument.expression for argument in fitting if name_matches(argument.hints, slot.name)]
        return named, [expression for expression in hinted if expression not in named]

    def bindings(self, *lists: Sequence[Slot]) -> list[Binding]:
        """Return the ways to bind the slots that tell all that is needed, and nothing twice."""
        slots = [slot for part in lists for slot in part]
        options, candidates = list(map(self._options, slots)), list(map(self.candidates, slots))
        if prod(map(len, options)) > MAX_COMBINATIONS:
            return []
        found = list(islice(filter(self._is_complete, product(*options)), MAX_BINDINGS))
        overrules = [any(named and text not in named for text, (named, _) in zip(row, candidates)) for row in found]

        def is_sure(row: tuple[str, ...]) -> bool:
            """A mere hint may say which part of the instance a slot takes, but not which value to start from."""
            is_known = (
                not text or text in named or (text in hinted and text.isidentifier())
                for text, (named, hinted) in zip(row, candidates)
            )
            return overrules.count(False) == 1 and all(is_known)

        def split(texts: Iterator[str]) -> list[Values]:
            return [{slot: text for slot, text in zip(part, texts) if text} for part in lists]

        return [
            Binding(split(iter(row)), is_sure(row) and not against, against) for row, against in zip(found, overrules)
        ]

    @cached_property
    def facts(self) -> dict[str, set[str]]:
        """What each expression tells."""
        told = {
            argument.expression: set()
            if argument.is_scratch
            else self.conventions.facts_in(_names(argument.expression))
            for argument in self.arguments
        }
        known = {"n"}.union(
            *(told[argument.expression] for argument in self.arguments if argument.expression.isidentifier())
        )
        return defaultdict(set, {expression: facts & known for expression, facts in told.items()})

    def _fitting(self, slot: Slot) -> list[Argument]:
        return [
            argument for argument in self.arguments if slot.depth is None or argument.depth in (slot.depth, ANY_DEPTH)
        ]

    def _options(self, slot: Slot) -> list[str]:
        """An optional slot is bound only where its name says what it is, or nothing else can take that part."""
        named, hinted = self.candidates(slot)
        if slot.is_optional:
            telling = [text for text in named or hinted if self.facts[text] and not text.startswith(("[[0]", "[-1]"))]
            return [*telling, ""] if named else ["", *telling]
        return [*named, *hinted] or [argument.expression for argument in self._fitting(slot) if argument.names]

    def _is_complete(self, chosen: tuple[str, ...]) -> bool:
        telling = [text for text in chosen if self.facts[text]]
        told = Counter(fact for text in telling for fact in self.facts[text])
        is_twice = len(telling) > len({*telling}) or any(times > 1 for fact, times in told.items() if fact != "n")
        return self.needed <= told.keys() and not is_twice


@dataclass
class Proposer:
    """Proposes calls on the functions of an outline."""

    outline: Outline
    source: str
    conventions: Conventions
    needed: set[str]

    def groups(self, name: str = "") -> Iterator[Group]:
        """Yield calls, function by function: those that nothing else calls first, and their helpers last."""
        functions = [function for function in self._functions if name in ("", function.name)]
        roots = [function for function in functions if name or not self._is_helper(function)]
        has_solver = False
        for function in sorted(roots, key=self._rank):
            for group in self._groups_for(function, is_root=True):
                has_solver |= bool(group.guesses) and not self._rank(function)[0]
                yield group
        # A helper that works says nothing about a function that calls it wrongly.
        helpers = [function for function in functions if function not in roots and not self._rank(function)[2]]
        for function in () if has_solver else sorted(helpers, key=self._rank):
            yield from self._groups_for(function, is_root=False)

    @cached_property
    def _functions(self) -> list[Function]:
        return [function for function in self.outline.functions if not function.name.startswith("__")]

    @cached_property
    def _binder(self) -> Binder:
        return Binder(self.conventions, [*self.conventions.arguments, *self._record_arguments()], self.needed)

    def _is_helper(self, function: Function) -> bool:
        others = (other for other in self._functions if other.full_name != function.full_name)
        callers = (
            other for other in others if other.name != function.name and not DEMONSTRATIONS.fullmatch(other.name)
        )
        return function.is_private or any(_calls_to(function, caller.code) for caller in callers)

    def _rank(self, function: Function) -> tuple[bool, ...]:
        """Whether by its name it is no solver, a lesser solver, or not called a solver."""
        is_chore = bool(CHORES.match(function.name) or DEMONSTRATIONS.fullmatch(function.name))
        is_named = re.search(f"{self.conventions.words}|{SOLVING}", function.name, re.IGNORECASE)
        return is_chore, bool(SECOND_BEST.search(function.name)), not is_named

    def _groups_for(self, function: Function, is_root: bool) -> Iterator[Group]:
        is_chore, _, is_unnamed = self._rank(function)
        is_alone = all(other is function or self._rank(other)[0] or self._is_helper(other) for other in self._functions)
        is_solver = is_root and not is_chore and (not is_unnamed or is_alone)
        first, second = list[Guess](), list[Guess]()
        for binding, guess, places in self._calls(function):
            guess = guess._replace(is_sure=guess.is_sure and is_solver)
            (second if binding.overrules else first).extend([guess, *self._variants(guess)])
            # It may leave its result in a variable.
            left = [guess._replace(text=f"{guess.text}; {place}") for place in places]
            (second if binding.overrules or function.returns else first).extend(left)
        # Leaving out item 0 is a common fault, so the lists are padded first only if the file shows that it wants that.
        padded = [guess._replace(text=text, is_sure=False) for guess in first if (text := self._from_one(guess.text))]
        (first if COUNTS_FROM_ONE.search(self.source) else second).extend(padded)
        # A call in the file shows how it is meant to be called, and then an index that is one off is a fault.
        shown = _calls_to(function, self.outline.code) - _calls_to(function, function.code)
        if shown and not any(re.search(r"- *1", call) for call in shown):
            second = [guess for guess in second if guess not in padded and "n - 1" not in guess.text]
        yield Group(function.full_name, first, is_solver and bool(first))
        yield Group(function.full_name, second)

    def _variants(self, guess: Guess) -> Iterator[Guess]:
        for sign, name, expression in self.conventions.variants:
            text = re.sub(rf"(?<![\w.]){re.escape(name)}(?!\w| *=)", expression, guess.text)
            if text != guess.text and re.search(sign, self.source):
                yield guess._replace(text=text)

    def _from_one(self, call: str) -> str:
        lists = "|".join(self.conventions.item_fields)
        padded = re.sub(rf"(?<!\.)\b({lists})\b(?! *=)", r"[0, *\1]", call) if lists and "zip(" not in call else call
        return padded if padded != call else ""

    def _calls(self, function: Function) -> Iterator[tuple[Binding, Guess, list[str]]]:
        """Yield each binding with its calls, and the places in which a result may be left."""
        owners = [owner for owner in self.outline.classes if owner.name == function.owner and not function.is_static]
        variables = [] if function.name == WHOLE_SCRIPT else self.outline.variables
        methods = [other.name for other in self._functions if other.owner == function.owner]
        adder = next((name for name in methods if owners and name_matches("(add|insert)edge", name)), "")
        for owner in owners or [Class("", [])]:
            attributes = [Slot("edges", True)] if adder else owner.attributes
            direct = self._binder.bindings(function.parameters, owner.parameters, [], [], [])
            lists = (function.parameters, owner.parameters, attributes, variables, function.data)
            for binding in direct or self._binder.bindings(*lists):
                passed, making, filled, pins, data = binding.values
                is_indirect = bool(pins or data)
                for more in self._pinnings(binding, variables, function.data if is_indirect else ()):
                    local = data | {slot: text for slot, text in more.items() if slot not in variables}
                    steps = [f"{slot.name} = {text}" for slot, text in (pins | more).items() if slot not in local]
                    keywords = [f"{slot.name}={text}" for slot, text in local.items()]
                    if function.name == WHOLE_SCRIPT:
                        steps, keywords = [keyword.replace("=", " = ", 1) for keyword in keywords], []
                    callee = f"{function.name}({', '.join([*_arguments(function.parameters, passed), *keywords])})"
                    places = [slot.name for slot in variables if RESULTS.search(slot.name) and slot not in pins | more]
                    if owners:
                        steps.append(f"it = {owner.name}({', '.join(_arguments(owner.parameters, making))})")
                        places.insert(0, "it")
                    target = "it." if owners else f"{function.owner}." if function.owner else ""
                    for filling in _fillings(filled, adder):
                        text = "; ".join([*steps, *filling, target + callee])
                        yield binding, Guess("call", text, binding.is_sure, is_indirect), places

    def _pinnings(self, binding: Binding, variables: Sequence[Slot], data: Sequence[Slot]) -> Iterator[Values]:
        """Yield ways to set the variables that still hold the demonstration's data. The last way sets none.

        `N = 8` may be the size of the demonstration, but `N = 100` that of a fixed array, and only the probes can tell.
        """
        bound = {slot.name: text for values in binding.values for slot, text in values.items()}
        options = {}
        for slot in (*variables, *data):
            named, hinted = self._binder.candidates(slot)
            texts = [text for text in named or hinted if self._binder.facts[text]]
            if any(slot in values for values in binding.values[3:]):
                continue
            if self._binder.facts[bound.get(slot.name, "")]:
                options[slot] = [bound[slot.name], ""]
            elif texts and (slot.depth == 0 or slot.name in self.outline.feeding or slot in data):
                options[slot] = [*texts, ""]
        for row in dict.fromkeys([*islice(product(*options.values()), MAX_PINNINGS), ("",) * len(options)]):
            yield {slot: text for slot, text in zip(options, row) if text}

    def _record_arguments(self) -> Iterator[Argument]:
        """Yield lists of the items or cities: as objects of the file's own class, as dictionaries, or as tuples."""
        if not (records := self.conventions.records):
            return
        letters = ", ".join(records.fields)

        def letter(name: str) -> str:
            """Any field that is no number of ours gets the record's index."""
            return next((letter for letter, names in records.fields.items() if name_matches(names, name)), "i")

        def listing(record: str, depth: int) -> Argument:
            has_index = re.search(r"\bi\b(?!')", record)
            loop = f"i, ({letters}) in enumerate({records.source})" if has_index else f"{letters} in {records.source}"
            return Argument(f"[{record} for {loop}]", depth, records.names, records.hints)

        for name, parameters, _ in self.outline.classes:
            used = [letter(slot.name) for slot in parameters if not slot.is_optional or letter(slot.name) != "i"]
            if sorted(entry for entry in used if entry != "i") == sorted(records.fields):
                yield listing(f"{name}({', '.join(used)})", 1)
                return
        if records.fields.keys() <= {*map(letter, self.outline.keys)}:
            yield listing("{" + ", ".join(f"{key!r}: {letter(key)}" for key in sorted(self.outline.keys)) + "}", 2)
        for start, order in product(("", "i, "), permutations(records.fields)) if records.names else ():
            yield listing(f"({start}{', '.join(order)})", 2)


def _calls_to(function: Function, code: str) -> Counter[str]:
    """Return each call of a function in some code, up to the end of its line."""
    return Counter(re.findall(rf"(?<!\w){re.escape(function.name)} *\(.*", code))


def _arguments(parameters: Sequence[Slot], values: Values) -> Iterator[str]:
    has_gap = False
    for slot in parameters:
        has_gap = has_gap or slot not in values or slot.is_keyword
        if slot in values:
            yield f"{slot.name}={values[slot]}" if has_gap else values[slot]


def _fillings(attributes: Values, adder: str) -> list[list[str]]:
    """Return the ways to fill an object. A method that adds an edge may add it in one direction only."""
    if not (adder and attributes):
        return [[f"it.{slot.name} = {text}" for slot, text in attributes.items()]]
    loops = ("u, v in edges", "u in range(n) for v in neighbours[u]")
    return [[f"[it.{adder}(u, v) for {loop}]"] for loop in loops]


@cache
def _names(expression: str) -> set[str]:
    return names_in([ast.parse(expression)])
