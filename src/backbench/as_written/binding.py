"""Gives parameters, attributes and variables the parts of an instance that their names ask for."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice, permutations, product
from math import prod
from typing import NamedTuple

from backbench.running.scripts import names_in

from .conventions import ANY_DEPTH, Argument, Conventions
from .forms import name_matches
from .outline import Outline, Slot

TUNING = re.compile(r"iter|temp|cool|rate|pop|generation|alpha|beta|rho|ants|elit|mutat|decay|seed|tabu|tries", re.I)
MAX_COMBINATIONS, MAX_BINDINGS, MAX_PINNINGS = 50_000, 24, 6

Values = dict[Slot, str]
"""The expression that each of some slots gets."""


class Binding(NamedTuple):
    values: list[Values]
    """For each list of slots that was asked for."""
    is_sure: bool
    overrules: bool
    """Whether a slot gets something other than its name says."""
    unexplained: str
    """Names a parameter whose value we have made up, such as the one from which a search starts."""

    @property
    def is_indirect(self) -> bool:
        """Whether it needs variables, which are the last two lists."""
        return any(self.values[-2:])


@dataclass(frozen=True)
class Binder:
    conventions: Conventions
    outline: Outline
    needed: set[str]
    """The facts that a call must tell for any instance."""

    @cached_property
    def arguments(self) -> list[Argument]:
        return [*self.conventions.arguments, *self._record_arguments()]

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
            is_size_spare = "edges" not in row and self._is_complete(tuple(text for text in row if text != "n"))
            for slot, text, (named, hinted) in zip(slots, row, candidates):
                is_start = text in self.filled or (text in hinted and not self.facts[text])
                is_made_up = is_start and text != slot.shown and not slot.is_optional
                if is_made_up or (text == "n" and is_size_spare and not (named or hinted)):
                    return f"Nothing shows that its parameter {slot.name} should be {text}."
            return ""

        return [
            Binding(split(iter(row)), is_sure(row) and not against, against, unexplained(row))
            for row, against in zip(found, overrules)
        ]

    def pinnings(self, binding: Binding, variables: Sequence[Slot], data: Sequence[Slot]) -> Iterator[Values]:
        """Yield ways to set the variables that still hold the demonstration's data. The last way sets none.

        `N = 8` may be the size of the demonstration, but `N = 100` that of a fixed array, and only the probes can tell.
        """
        bound = {slot.name: text for values in binding.values for slot, text in values.items()}
        told = {fact for text in bound.values() for fact in self.facts[text]}
        options = {}
        for slot in (*variables, *data):
            named, hinted = self.candidates(slot)
            texts = [text for text in named or hinted if self.facts[text]]
            if slot in data and not binding.is_indirect:  # only what the parameters lack, such as a list of colours
                texts = [text for text in texts if self.facts[text] - told - {"n"}]
            if any(slot in values for values in binding.values[-2:]):
                continue
            if self.facts[bound.get(slot.name, "")]:
                options[slot] = [bound[slot.name], ""]
            elif texts and (slot.depth == 0 or slot.shown or slot.name in self.outline.feeding):
                options[slot] = [*texts, ""]
        for row in dict.fromkeys([*islice(product(*options.values()), MAX_PINNINGS), ("",) * len(options)]):
            yield {slot: text for slot, text in zip(options, row) if text}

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
        # It gets no part that ordinary instances can do without: a time limit would pass for the board's width.
        usual = [text for text in parts if self.facts[text] & (self.needed | {"n", "colors", "c2"})]
        return [*usual, slot.shown] if slot.shown else usual

    def _is_complete(self, chosen: tuple[str, ...]) -> bool:
        telling = [text for text in chosen if self.facts[text]]
        told = Counter(fact for text in telling if text not in self.filled for fact in self.facts[text])
        is_twice = len(telling) > len({*telling}) or any(times > 1 for fact, times in told.items() if fact != "n")
        return self.needed <= {fact for text in telling for fact in self.facts[text]} and not is_twice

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


@cache
def _names(expression: str) -> set[str]:
    """Return the names in an expression, and those in the layout of a file."""
    return names_in([ast.parse(expression)]).union(*map(str.split, re.findall(r"as_file\('(.*?)'", expression)))
