"""Lists the calls and layouts by which a file may want to be given an instance, most likely first.

A function's parameters are bound by their names. If they cannot take the whole instance, the rest goes into variables
and attributes. A variable that holds part of the demonstration, such as `N = 8`, is then set as well. Last comes the
demonstration itself, with the instance in place of its data: it knows which values the search must start from.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from backbench.running.building import C_SUFFIXES
from backbench.running.scripts import WHOLE_SCRIPT

from .binding import Binder, Binding, Values
from .conventions import Conventions
from .forms import name_matches
from .outline import Class, Function, Outline, Slot

READS_INPUT = re.compile(r"\b(input\(|stdin\b|open\(0|fileinput\b|System\.in\b|readFileSync\(0|prompt\()")
READS_ARGUMENTS = re.compile(r"\b(argv *\[|\w+\.argv\b|args *\[ *\d|argparse\b)")
READS_TWO_ARGUMENTS = re.compile(r"(?<!process\.)\b(argv *\[ *2|args *\[ *1)")
FILE_NAME = re.compile(
    r"""['"](?:\./)?((?:\w[\w.-]*/)*(?!out)\w[\w.-]*\.(?:txt|in|inp|dat|tsp|col))['"](?!, *['"][wa])"""
)
ASKS_AGAIN = re.compile(r"""== *['"]y['"]|y/n""", re.IGNORECASE)
READS_LINES = re.compile(r"input\(|line|split|prompt\(", re.IGNORECASE)
DEMONSTRATIONS = re.compile(rf"_*(main|test|demo|example|driver|bench|menu).*|{WHOLE_SCRIPT}", re.IGNORECASE)
CHORES = re.compile(
    r"_*(is(?!\w*(possible|able))|check|valid|print|show|display|draw|plot|read|get_?input|random|create|make|init"
    r"|add|write|save|load|generate|build|(calc|comput)\w*matrix)|.*safe",
    re.IGNORECASE,
)
SECOND_BEST = re.compile(r"brute|naive|greedy|fraction|unbound|approx|reference|slow", re.IGNORECASE)
RESULTS = re.compile(r"count|cnt|total|sol|res|ans|best|max|min|found|path|board|tour|colou?r", re.IGNORECASE)
SOLVING = r"solve|solution|search|find|count|total|backtrack|branch|dp|dynamic|brute|optim|compute$"
COUNTS_FROM_ONE = re.compile(
    r"1-(based|index)|\b[nN] *= *len\(\w+\) *- *1"
    r"|= *[\[{] *(0|None|null|-1) *, *[1-9(\[{]"  # a list that starts with a dummy
    r"|[\[{]\s*(new )?\w*[(\[{](\s*(['\"]?\w+['\"]? *[:=] *)?(0|''|\"\")\s*,?){2,3}\s*[)\]}]"  # or a dummy item
)
SHOWS_RESULT = re.compile(
    r"(print|show|display)(?!.*(graph|matrix|table|adj))|get.*(solution|tour|path|cycle|colou?r|items)", re.I
)
ADDS_EDGE = r"(add|insert|agregar|anadir|adicionar?)\w*(edge|ar[ei]sta)|connect"
ADDS_VERTEX = "add(vertex|node)"
MOVES = re.compile(r"[\[{](?=[\s\[\]{}(),+012-]*-2)[\s\[\]{}(),+012-]*[\]}]")  # of a knight
DATA_OR_SIZE = re.compile(r"[\[{](\s*(\d+|' *')\s*,){3}|\[(\s*' *'\s*,){2}|(?<![\w.])([3-9]|[1-6]\d)(?![\w.])")


class Guess(NamedTuple):
    setting: str
    """Either `call` or `input`."""
    text: str
    is_sure: bool = False
    """Whether the names leave no other way to give it the instance."""
    is_indirect: bool = False
    """Whether the instance replaces data that is written into the code, some of which we may have missed."""
    doubt: str = ""
    """Why it may be another call than the author means. Then it can clear the code, but not accuse it."""
    longer: tuple[str, ...] = ()
    """The same call with more after it, which may show the solution."""


class Group(NamedTuple):
    """Guesses that compete on the probes. A later group is tried only if no guess of this one fits."""

    name: str
    guesses: list[Guess]
    is_solver: bool = False
    """Whether the name is that of a function which is meant to solve the problem."""
    is_demonstrated: bool = False
    """Whether the file itself calls that function."""

    @property
    def is_demonstration(self) -> bool:
        return bool(DEMONSTRATIONS.fullmatch(self.name.rpartition(".")[2]))


def layout_guesses(conventions: Conventions, path: Path, text: str, source: str) -> list[Guess]:
    """Return the layouts that a program may read. `source` is its text without comments and strings."""
    takes_arguments = bool(READS_ARGUMENTS.search(source))
    takes_input = path.suffix in C_SUFFIXES or bool(READS_INPUT.search(source))
    layouts = [layout for layout in conventions.layouts if (takes_arguments if ":" in layout else takes_input)]
    on_input = [layout for layout in conventions.layouts if ":" not in layout]
    modes = [f"file {name}" for name in dict.fromkeys(FILE_NAME.findall(text)[:2])]
    modes += ["files" if READS_TWO_ARGUMENTS.search(source) else "file"] if takes_arguments else []
    layouts += [f"{mode}: {layout}" for mode in modes for layout in on_input]
    if takes_input and path.suffix not in C_SUFFIXES and READS_LINES.search(source):
        layouts += [re.sub(r"(?<![(\w+])([\w+]+) (?=[\w+]+( /|$| \(| \w+\*))", r"\1 / ", text) for text in on_input]
        layouts += [f"lines: {layout}" for layout in on_input if " " in layout]
    if ASKS_AGAIN.search(text):  # and may never end without a no
        layouts = [layout if layout.startswith(("args", "file")) else f"{layout} 'n'" for layout in layouts]
    # With a single number to give, there is no order to get wrong.
    return [Guess("input", layout, layout in ("n", "n 'n'", "args: n")) for layout in dict.fromkeys(layouts)]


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
            if not name and CHORES.match(function.name) and not re.search(self.conventions.words, function.name, re.I):
                continue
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
        return Binder(self.conventions, self.outline, self.needed)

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
        is_demonstration = bool(DEMONSTRATIONS.fullmatch(function.name))
        first, second = list[Guess](), list[Guess]()
        for binding, guess, elsewhere in self._calls(function):
            guess = guess._replace(is_sure=guess.is_sure and (is_solver or is_demonstration))
            (second if binding.overrules else first).extend([guess, *self._variants(guess)])
            left = [guess._replace(text=text, longer=()) for text in elsewhere]
            (second if binding.overrules or function.returns else first).extend(left)
        # Leaving out item 0 is a common fault, so the lists are padded first only if the file shows that it wants that.
        padded = [
            guess._replace(text=text, is_sure=False, longer=())
            for guess in first
            if (text := self._from_one(guess.text))
        ]
        (first if COUNTS_FROM_ONE.search(self.source) else second).extend(padded)
        # A call in the file shows how it is meant to be called, and then an index that is one off is a fault.
        shown = _calls_to(function, self.outline.code) - _calls_to(function, function.code)
        if shown and not any(re.search(r"- *1", call) for call in shown):
            second = [guess for guess in second if guess not in padded and "n - 1" not in guess.text]
        yield Group(function.full_name, first, is_solver and bool(first), bool(shown))
        yield Group(function.full_name, second, is_solver and bool(second), bool(shown))

    def _variants(self, guess: Guess) -> Iterator[Guess]:
        for instead in self._shown_variants:
            if (text := _varied(guess.text, instead)) != guess.text:
                yield guess._replace(text=text, longer=tuple(_varied(longer, instead) for longer in guess.longer))

    @cached_property
    def _shown_variants(self) -> list[Mapping[str, str]]:
        return [instead for sign, instead in self.conventions.variants if re.search(sign, self.source)]

    def _from_one(self, call: str) -> str:
        lists = "|".join(self.conventions.item_fields)
        padded = re.sub(rf"(?<!\.)\b({lists})\b(?! *=)", r"[0, *\1]", call) if lists else call
        return padded if padded != call else ""

    def _calls(self, function: Function) -> Iterator[tuple[Binding, Guess, list[str]]]:
        """Yield each binding with its calls, and with calls that look for a result which is left elsewhere."""
        variables = [] if function.name == WHOLE_SCRIPT else self.outline.variables
        for owner, given in self._objects_for(function):
            parameters = [slot for slot in function.parameters if slot not in given]
            attributes = [Slot("edges", True)] if self._methods(owner, ADDS_EDGE) else owner.attributes
            direct = [] if given else self._binder.bindings(parameters, owner.parameters, [], [], [])
            lists = (parameters, owner.parameters, attributes, variables, function.data)
            for binding in direct or self._binder.bindings(*lists):
                for more in self._binder.pinnings(binding, variables, function.data):
                    replaced = binding.values[-2] | binding.values[-1] | more
                    for guess, elsewhere in self._written_out(function, owner, given, binding, replaced):
                        yield binding, guess, elsewhere

    def _written_out(
        self, function: Function, owner: Class, given: Values, binding: Binding, replaced: Values
    ) -> Iterator[tuple[Guess, list[str]]]:
        """Write the steps of a call: set the variables, make and fill the object, and call the function."""
        passed, making, filled, *_ = binding.values
        local = [slot for slot in replaced if slot in function.data and function.name != WHOLE_SCRIPT]
        steps = [f"{slot.name} = {text}" for slot, text in replaced.items() if slot not in local]
        if owner.name:
            steps.append(f"it = {owner.name}({', '.join(_arguments(owner.parameters, making))})")
        is_method = owner.name and owner.name == function.owner and not function.is_static
        target = "it." if is_method else f"{function.owner}." if function.owner else ""
        keywords = (f"{slot.name}={replaced[slot]}" for slot in local)
        call = f"{target}{function.name}({', '.join([*_arguments(function.parameters, passed | given), *keywords])})"

        is_indirect, doubt = binding.is_indirect or bool(local), binding.unexplained
        if not doubt and (is_indirect or filled) and self._has_other_data(function, replaced):
            doubt = "It has a size or a list written into it that this call does not replace."
        outputs = list(self._outputs(function, target, call, passed))
        variables = [] if function.name == WHOLE_SCRIPT else self.outline.variables
        places = [slot.name for slot in variables if RESULTS.search(slot.name) and slot not in replaced]
        left = [*outputs, *((call, place) for place in (["it", *places] if is_method else places))]
        for filling in self._fillings(owner, filled):
            before = "".join(f"{step}; " for step in [*steps, *filling])
            longer = tuple(f"{before}{start}, {output}" for start, output in outputs)
            guess = Guess("call", before + call, binding.is_sure, is_indirect, doubt, longer)
            yield guess, [f"{before}{start}; {output}" for start, output in left]

    def _objects_for(self, function: Function) -> Iterator[tuple[Class, Values]]:
        """Yield the classes of which a call may need an object, each with the parameter that takes it, if one does."""
        owners = [owner for owner in self.outline.classes if owner.name == function.owner and not function.is_static]
        yield from ((owner, {}) for owner in owners or [Class("", [])])
        for graph in owners or self.outline.classes:
            for slot in function.parameters if self._methods(graph, ADDS_EDGE) else ():
                if not slot.depth and name_matches(f"g|graph|{graph.name.lower()}", slot.name):
                    yield graph, {slot: "it"}

    def _methods(self, owner: Class, pattern: str) -> list[Function]:
        methods = (method for method in self._functions if owner.name and method.owner == owner.name)
        return [method for method in methods if name_matches(pattern, method.name)]

    def _fillings(self, owner: Class, attributes: Values) -> Iterator[list[str]]:
        """Yield the ways to give an object the instance, once it is made."""
        if not (attributes and (adders := self._methods(owner, ADDS_EDGE))):
            yield [f"it.{slot.name} = {text}" for slot, text in attributes.items()]
            return
        vertices = [f"[it.{adder.name}(v) for v in range(n)]" for adder in self._methods(owner, ADDS_VERTEX)[:1]]
        for adder, (arguments, loop) in product(adders, self.conventions.edge_loops):
            required = sum(not slot.is_optional for slot in adder.parameters)
            if required <= len(arguments.split(",")) <= len(adder.parameters):
                yield [*vertices, f"[it.{adder.name}({arguments}) for {loop}]"]

    def _outputs(self, function: Function, target: str, call: str, passed: Values) -> Iterator[tuple[str, str]]:
        """Yield a call and what may show its solution afterwards: a list that it fills, or a function that shows it."""
        for empty in filter(self._binder.filled.__contains__, passed.values()):
            yield f"filled = {empty}; {call.replace(empty, 'filled', 1)}", "filled"
        for other in self._functions:
            is_sibling = other.owner == function.owner and other is not function and not other.parameters
            if is_sibling and SHOWS_RESULT.match(other.name) and not _calls_to(other, function.code):
                yield call, f"{target}{other.name}()"

    def _has_other_data(self, function: Function, replaced: Values) -> bool:
        """Whether code that a call may run still holds part of the demonstration, such as the 8 of `range(8)`."""
        code = self.outline.code
        if not DEMONSTRATIONS.fullmatch(function.name):
            texts = [other.code for other in self.outline.functions if not DEMONSTRATIONS.fullmatch(other.name)]
            code = "\n".join([*texts, *(f"{slot.name} = {slot.shown};" for slot in self.outline.variables)])
        for slot in filter(attrgetter("shown"), replaced):
            code = re.sub(rf"\b{slot.name}\b[^=\n]*=\s*{re.escape(slot.shown)}", "", code)
        return bool(DATA_OR_SIZE.search(MOVES.sub("", code)))


def _calls_to(function: Function, code: str) -> Counter[str]:
    """Return each call of a function in some code, up to the end of its line."""
    return Counter(re.findall(rf"(?<!\w){re.escape(function.name)} *\(.*", code))


def _varied(call: str, instead: Mapping[str, str]) -> str:
    """Replace whole arguments of a call, and whole values that it assigns."""
    arguments = rf"(?:(?<=[(=])|(?<=[,=] ))({'|'.join(map(re.escape, instead))})(?=[,);])"
    return re.sub(arguments, lambda old: instead[old[0]], call)


def _arguments(parameters: Sequence[Slot], values: Values) -> Iterator[str]:
    has_gap = False
    for slot in parameters:
        has_gap = has_gap or slot not in values or slot.is_keyword
        if slot in values:
            yield f"{slot.name}={values[slot]}" if has_gap else values[slot]
