"""Lists the calls and layouts by which a file may want to be given an instance, most likely first.

A function's parameters are bound by their names. If they cannot take the whole instance, the rest goes into variables
and attributes. A variable that holds part of the demonstration, such as `N = 8`, is then set as well. Last comes the
demonstration itself, with the instance in place of its data: it knows which values the search must start from.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice, permutations, product
from math import prod
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from backbench.running.building import C_SUFFIXES
from backbench.running.scripts import WHOLE_SCRIPT, names_in

from .conventions import ANY_DEPTH, Argument, Conventions
from .forms import name_matches
from .outline import Class, Function, Outline, Slot

READS_INPUT = re.compile(r"\b(input\(|stdin\b|open\(0|fileinput\b|System\.in\b|readFileSync\(0|prompt\()")
READS_ARGUMENTS = re.compile(r"\b(argv *\[|\w+\.argv\b|args *\[ *\d|argparse\b)")
READS_TWO_ARGUMENTS = re.compile(r"(?<!process\.)\b(argv *\[ *2|args *\[ *1)")
FILE_NAME = re.compile(r"""['"](?:\./)?((?:\w[\w.-]*/)*(?!out)\w[\w.-]*\.(?:txt|in|inp|dat))['"]""")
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
TUNING = re.compile(r"iter|temp|cool|rate|pop|generation|alpha|beta|rho|ants|elit|mutat|decay|seed|tabu|tries", re.I)
COUNTS_FROM_ONE = re.compile(r"1-(based|index)|= *\[ *(0|None|-1) *, *[1-9]|\b[nN] *= *len\(\w+\) *- *1")
SHOWS_RESULT = re.compile(
    r"(print|show|display)(?!.*(graph|matrix|table|adj))|get.*(solution|tour|path|cycle|colou?r|items)", re.I
)
MOVES = re.compile(r"[\[{](?=[\s\[\]{}(),+012-]*-2)[\s\[\]{}(),+012-]*[\]}]")  # of a knight
DATA_OR_SIZE = re.compile(r"[\[{](\s*(\d+|' *')\s*,){3}|\[(\s*' *'\s*,){2}|(?<![\w.])([3-9]|[1-6]\d)(?![\w.])")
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

    @property
    def is_demonstration(self) -> bool:
        return bool(DEMONSTRATIONS.fullmatch(self.name.rpartition(".")[2]))


def layout_guesses(conventions: Conventions, path: Path, text: str, source: str) -> list[Guess]:
    """Return the layouts that a program may read. `source` is its text without comments and strings."""
    takes_arguments = bool(READS_ARGUMENTS.search(source))
    takes_input = path.suffix in C_SUFFIXES or bool(READS_INPUT.search(source))
    layouts = [layout for layout in conventions.layouts if (takes_arguments if ":" in layout else takes_input)]
    on_input = [layout for layout in conventions.layouts if ":" not in layout]
    modes = [f"file {name}" for name in FILE_NAME.findall(text)[:1]]
    modes += ["files" if READS_TWO_ARGUMENTS.search(source) else "file"] if takes_arguments else []
    layouts += [f"{mode}: {layout}" for mode in modes for layout in on_input]
    if takes_input and path.suffix not in C_SUFFIXES and READS_LINES.search(source):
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
    unexplained: str
    """Names a parameter whose value we have made up, such as the one from which a search starts."""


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

        def unexplained(row: tuple[str, ...]) -> str:
            is_size_spare = self._is_complete(tuple(text for text in row if text != "n"))
            for slot, text, (named, hinted) in zip(slots, row, candidates):
                is_start = text in self.filled or (text in hinted and not self.facts[text])
                if (is_start and text != slot.shown and not slot.is_optional) or (
                    text == "n" and is_size_spare and not (named or hinted)
                ):
                    return f"Nothing shows that its parameter {slot.name} should be {text}."
            return ""

        return [
            Binding(split(iter(row)), is_sure(row) and not against, against, unexplained(row))
            for row, against in zip(found, overrules)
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

    @cached_property
    def filled(self) -> set[str]:
        return {argument.expression for argument in self.arguments if argument.is_filled}

    def _fitting(self, slot: Slot) -> list[Argument]:
        return [
            argument for argument in self.arguments if slot.depth is None or argument.depth in (slot.depth, ANY_DEPTH)
        ]

    def _options(self, slot: Slot) -> list[str]:
        """An optional slot is bound only where its name says what it is, or nothing else can take that part."""
        named, hinted = self.candidates(slot)
        if slot.is_optional:
            telling = [text for text in named or hinted if self.facts[text] and (slot.shown or text not in self.filled)]
            return [*telling, ""] if named else ["", *telling]
        if named or hinted:
            return [*named, *hinted]
        parts = [argument.expression for argument in self._fitting(slot) if argument.names]
        return [*(text for text in parts if self.facts[text] - {"fixed"}), *filter(None, [slot.shown])]

    def _is_complete(self, chosen: tuple[str, ...]) -> bool:
        telling = [text for text in chosen if self.facts[text]]
        told = Counter(fact for text in telling if text not in self.filled for fact in self.facts[text])
        is_twice = len(telling) > len({*telling}) or any(times > 1 for fact, times in told.items() if fact != "n")
        return self.needed <= {fact for text in telling for fact in self.facts[text]} and not is_twice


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
        yield Group(function.full_name, first, is_solver and bool(first))
        yield Group(function.full_name, second, is_solver and bool(second))

    def _variants(self, guess: Guess) -> Iterator[Guess]:
        for instead in self._shown_variants:
            arguments = re.compile(rf"(?:(?<=\()|(?<=[,=] )|(?<==))({'|'.join(map(re.escape, instead))})(?=[,);])")
            text, *longer = (arguments.sub(lambda old: instead[old[0]], text) for text in (guess.text, *guess.longer))  # noqa: B023
            if text != guess.text:
                yield guess._replace(text=text, longer=tuple(longer))

    @cached_property
    def _shown_variants(self) -> list[Mapping[str, str]]:
        return [instead for sign, instead in self.conventions.variants if re.search(sign, self.source)]

    def _from_one(self, call: str) -> str:
        lists = "|".join(self.conventions.item_fields)
        padded = re.sub(rf"(?<!\.)\b({lists})\b(?! *=)", r"[0, *\1]", call) if lists and "zip(" not in call else call
        return padded if padded != call else ""

    def _calls(self, function: Function) -> Iterator[tuple[Binding, Guess, list[str]]]:
        """Yield each binding with its calls, and with calls that look for a result which is left elsewhere."""
        variables = [] if function.name == WHOLE_SCRIPT else self.outline.variables
        for owner, given in self._objects_for(function):
            parameters = [slot for slot in function.parameters if slot not in given]
            attributes = [Slot("edges", True)] if self._edge_adders(owner) else owner.attributes
            direct = [] if given else self._binder.bindings(parameters, owner.parameters, [], [], [])
            lists = (parameters, owner.parameters, attributes, variables, function.data)
            for binding in direct or self._binder.bindings(*lists):
                passed, making, filled, pins, data = binding.values
                for more in self._pinnings(binding, variables, function.data):
                    local = data | {slot: text for slot, text in more.items() if slot not in variables}
                    set_globally = {slot: text for slot, text in (pins | more).items() if slot not in local}
                    if function.name == WHOLE_SCRIPT:
                        set_globally, local = local, {}
                    steps = [f"{slot.name} = {text}" for slot, text in set_globally.items()]
                    steps += [f"it = {owner.name}({', '.join(_arguments(owner.parameters, making))})"] * bool(
                        owner.name
                    )
                    arguments = [
                        *_arguments(function.parameters, passed | given),
                        *(f"{slot.name}={text}" for slot, text in local.items()),
                    ]
                    target = (
                        "it"
                        if owner.name and function.owner == owner.name and not function.is_static
                        else function.owner
                    )
                    call = f"{target}.{function.name}({', '.join(arguments)})".removeprefix(".")
                    is_indirect = bool(pins or data or local)
                    doubt = self._doubt(function, binding, [*set_globally, *local], is_indirect or bool(filled))
                    places = [slot.name for slot in variables if RESULTS.search(slot.name) and slot not in set_globally]
                    for filling in self._fillings(owner, filled):
                        before = "".join(f"{step}; " for step in [*steps, *filling])
                        outputs = list(self._outputs(function, target, call, passed))
                        longer = tuple(f"{before}{start}, {output}" for start, output in outputs)
                        outputs += [(call, place) for place in ["it"] * (target == "it") + places]
                        elsewhere = [f"{before}{start}; {output}" for start, output in outputs]
                        yield (
                            binding,
                            Guess("call", before + call, binding.is_sure, is_indirect, doubt, longer),
                            elsewhere,
                        )

    def _objects_for(self, function: Function) -> Iterator[tuple[Class, Values]]:
        """Yield the classes of which a call may need an object, each with the parameter that takes it, if one does."""
        owners = [owner for owner in self.outline.classes if owner.name == function.owner and not function.is_static]
        yield from ((owner, {}) for owner in owners or [Class("", [])])
        for graph in filter(self._edge_adders, owners or self.outline.classes):
            for slot in function.parameters:
                if not slot.depth and name_matches(f"g|graph|{graph.name.lower()}", slot.name):
                    yield graph, {slot: "it"}

    def _edge_adders(self, owner: Class) -> list[Function]:
        methods = (method for method in self._functions if owner.name and method.owner == owner.name)
        return [method for method in methods if name_matches("(add|insert)edge", method.name)]

    def _fillings(self, owner: Class, attributes: Values) -> Iterator[list[str]]:
        """Yield the ways to give an object the instance, once it is made."""
        if not (attributes and (adders := self._edge_adders(owner))):
            yield [f"it.{slot.name} = {text}" for slot, text in attributes.items()]
            return
        names = [method.name for method in self._functions if method.owner == owner.name]
        vertices = [f"[it.{name}(v) for v in range(n)]" for name in names if name_matches("add(vertex|node)", name)]
        for adder, (arguments, loop) in product(adders, self.conventions.edge_loops):
            if (
                sum(not slot.is_optional for slot in adder.parameters)
                <= arguments.count(",") + 1
                <= len(adder.parameters)
            ):
                yield [*vertices[:1], f"[it.{adder.name}({arguments}) for {loop}]"]

    def _outputs(self, function: Function, target: str, call: str, passed: Values) -> Iterator[tuple[str, str]]:
        """Yield a call and what may show its solution afterwards: a list that it fills, or a function that shows it."""
        for empty in filter(self._binder.filled.__contains__, passed.values()):
            yield f"filled = {empty}; {call.replace(empty, 'filled', 1)}", "filled"
        for other in self._functions:
            is_sibling = other.owner == function.owner and other is not function and not other.parameters
            if is_sibling and SHOWS_RESULT.match(other.name) and not _calls_to(other, function.code):
                yield call, f"{target}.{other.name}()".removeprefix(".")

    def _doubt(self, function: Function, binding: Binding, replaced: Sequence[Slot], is_indirect: bool) -> str:
        if binding.unexplained:
            return binding.unexplained
        if is_indirect and self._has_other_data(function, replaced):
            return "It has a size or a list written into it that this call does not replace."
        return ""

    def _has_other_data(self, function: Function, replaced: Sequence[Slot]) -> bool:
        """Whether code that a call may run still holds part of the demonstration, such as the 8 of `range(8)`."""
        code = self.outline.code
        if not DEMONSTRATIONS.fullmatch(function.name):
            texts = [other.code for other in self.outline.functions if not DEMONSTRATIONS.fullmatch(other.name)]
            code = "\n".join([*texts, *(f"{slot.name} = {slot.shown};" for slot in self.outline.variables)])
        for slot in filter(attrgetter("shown"), replaced):
            code = re.sub(rf"\b{slot.name}\b[^=\n]*=\s*{re.escape(slot.shown)}", "", code)
        return bool(DATA_OR_SIZE.search(MOVES.sub("", code)))

    def _pinnings(self, binding: Binding, variables: Sequence[Slot], data: Sequence[Slot]) -> Iterator[Values]:
        """Yield ways to set the variables that still hold the demonstration's data. The last way sets none.

        `N = 8` may be the size of the demonstration, but `N = 100` that of a fixed array, and only the probes can tell.
        """
        facts, is_indirect = self._binder.facts, any(binding.values[3:])
        bound = {slot.name: text for values in binding.values for slot, text in values.items()}
        told = {fact for text in bound.values() for fact in facts[text]}
        options = {}
        for slot in (*variables, *data):
            named, hinted = self._binder.candidates(slot)
            texts = [text for text in named or hinted if facts[text]]
            if slot in data and not is_indirect:  # only what the parameters lack, such as a list of colours
                texts = [text for text in texts if facts[text] - told - {"n"}]
            if any(slot in values for values in binding.values[3:]):
                continue
            if facts[bound.get(slot.name, "")]:
                options[slot] = [bound[slot.name], ""]
            elif texts and (slot.depth == 0 or slot.shown or slot.name in self.outline.feeding):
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


@cache
def _names(expression: str) -> set[str]:
    """Return the names in an expression, and those in the layout of a file."""
    return names_in([ast.parse(expression)]).union(*map(str.split, re.findall(r"as_file\('(.*?)'", expression)))
