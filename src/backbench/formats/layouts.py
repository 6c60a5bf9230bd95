"""Reads and writes numbers in a fixed order, which a layout such as `n capacity (value weight)*` gives."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, takewhile
from typing import Any

from backbench.core.errors import InputError, unknown
from backbench.core.input_limits import MAX_EDGES, MAX_INSTANCES, MAX_ITEMS, within

from .detection import Format, Otherwise, Signature
from .graph_tables import vertex_range
from .numerals import Number
from .source import FormatError, Reading, Source
from .tables import count_titles, counts_up, title_remarks

# The names of the two numbers in fields that are a pair, and in those that are a list of pairs.
PAIRS = {"start": ("row", "column"), "capacities": ("c1", "c2")}
PAIR_LISTS = {"edges": ("u", "v"), "fixed": ("row", "column")}
OPTIONAL = {"directed", "fixed", "start", "closed", "colors"}  # text that lacks one would be another instance
PART = re.compile(r"\(\s*(\w[\w\s+]*)\)\*|([\w+]+)\*|([\w+]+|\S)")


class Layout:
    """A layout for a problem whose fields are the given single numbers and lists."""

    def __init__(self, notation: str, singles: Collection[str], lists: Collection[str]) -> None:
        self.notation = notation
        once = {field: PAIRS.get(field, (field,)) for field in (*singles, *PAIRS.keys() & lists)}
        per_item = {field: PAIR_LISTS.get(field, (field.removesuffix("s"),)) for field in lists if field not in PAIRS}
        self.parts: list[tuple[list[str], bool]] = []  # the names, and whether they repeat; "/" has none
        self.offsets: dict[str, int] = {}  # for each name, 1 if the file counts it from 1
        for *groups, single in PART.findall(notation):
            terms = [] if single == "/" else (single or "".join(groups)).split()
            self.parts.append(([term.removesuffix("+1") for term in terms], not single))
            for name, term in zip(self.parts[-1][0], terms):
                allowed = {"_", *chain(*once.values(), "nm")} if single else {"_", *chain(*per_item.values())}
                if name not in (unused := allowed - (self.offsets.keys() - {"_"})):
                    raise unknown(f"{'single' if single else 'starred'} name in the layout", name, sorted(unused))
                self.offsets[name] = int(name != term)
        self.repeated = [name for names, repeats in self.parts if repeats for name in names]
        self.singles = [name for names, repeats in self.parts if not repeats for name in names]
        self.fields = {field: names for field, names in (once | per_item).items() if self.offsets.keys() & names}
        self.count_name = "m" if "m" in self.singles or "n" in singles else "n"
        if not self.fields or not self.offsets.keys() >= set(chain(*self.fields.values())):
            raise InputError(f"the layout {notation!r} must have a field's numbers, and both numbers of a pair")

    def format(self, name: str = "", signature: Signature | None = None, otherwise: Otherwise = "read") -> Format:
        return Format(name or self.notation, self.read, signature, otherwise, self.write)

    def read(self, source: Source) -> Iterator[Reading]:
        titles = count_titles(source.head)
        limit, noun = (MAX_EDGES, "edges") if "edges" in self.fields else (MAX_ITEMS, "items")
        other_lines = titles + max(0, len(self.singles) + 1 - len(source.head[titles].words))
        within((source.length - other_lines) // max(1, sum(repeats for _, repeats in self.parts)), limit, noun)
        are_numbered = counts_up([row.words[0] for row in source.head[titles:]])
        if self.notation.startswith("(_") and not are_numbered and not source.format:
            raise source.error(None, "the first column does not number the rows")
        start = sum(len(row.words) for row in source.head[:titles])
        for number, span in enumerate(self._cases(source, start), 1):
            reading = self._read_case(source, span, limit, noun)
            yield replace(reading, label=str(number), remarks=title_remarks(source.head[:titles]))

    def _cases(self, source: Source, start: int) -> list[range]:
        """Returns the words of each instance. There are several only if their counts lead exactly to the file's end.

        As in a contest, their number may come first, and a line of zeros last.
        """
        words, lines = source.all_words
        leading = [name for names, _ in takewhile(lambda part: not part[1], self.parts) for name in names]
        if self.repeated and self.count_name in leading:
            for first in (start, start + 1):
                cases, at = list[range](), first
                while at + len(leading) <= len(words) and (at == 0 or lines[at - 1] < lines[at]):
                    if not re.fullmatch(r"[1-9][0-9]{0,8}", count := words[at + leading.index(self.count_name)]):
                        break
                    cases.append(range(at, at := at + len(self.singles) + int(count) * len(self.repeated)))
                is_ended = 0 < at < len(words) and lines[at - 1] < lines[at] == lines[-1] and set(words[at:]) == {"0"}
                is_counted = first == start or words[start] == str(len(cases))
                if cases and is_counted and (at == len(words) or (is_ended and cases[1:])):
                    within(len(cases), MAX_INSTANCES, "instances")
                    return cases
        return [range(start, len(words))]

    def _read_case(self, source: Source, span: range, limit: int, noun: str) -> Reading:
        words, lines = source.all_words
        count = max(0, len(span) - len(self.singles)) // max(1, len(self.repeated))
        places = self._places(source, span, within(count, limit, noun))
        try:
            columns = {name: source.column(lines[at], words[at], name) for name, at in places.items() if name != "_"}
            for stated in columns.get(self.count_name, ()) if self.repeated else ():
                line = lines[places[self.count_name].start]
                if stated > limit:
                    raise source.error(line, f"too many {noun}: the limit is {limit:,}")
                source.expect_count(line, stated, count, noun)
        except FormatError as error:
            error.reached = lines[-1] + 1 if words[span.start][0].isdigit() else 0  # every line had the right shape
            raise
        fields = {field: self._value(names, columns) for field, names in self.fields.items()}
        vertices = range(0)
        if "edges" in fields:  # where nothing gives n, each vertex must have an edge
            n = fields["n"] = fields.get("n", source.params.get("n", len(set(chain(*fields["edges"])))))
            vertices = vertex_range(source, None, n, self.offsets["u"])
            for line, u, v in zip(lines[places["u"]], columns["u"], columns["v"]):
                if not (vertices[0] <= u <= vertices[-1] and 0 <= v - self.offsets["v"] < n):
                    raise source.error(line, f"the edge {u} {v} has a vertex outside {vertices[0]} to {vertices[-1]}")
        return Reading(fields, names=vertices)

    def _value(self, names: tuple[str, ...], columns: dict[str, list[Number]]) -> Any:
        """Returns a field's value from the numbers under its one or two names."""
        numbers = [[x - 1 for x in columns[name]] if self.offsets[name] else columns[name] for name in names]
        values = list(zip(*numbers)) if len(names) > 1 else numbers[0]
        return values if names[0] in self.repeated else values[0]

    def _places(self, source: Source, span: range, count: int) -> dict[str, slice]:
        """Returns where each name's numbers are among the words, and checks the line breaks between them."""
        words, lines = source.all_words
        places, misfits, start = dict[str, slice](), list[int](), span.start
        for names, repeats in self.parts:
            width = len(names)
            end = start + width * (count if repeats else 1)
            groups = range(start, end, width) if width > 1 else range(0)
            if not (source.format and source.length == len(words)):  # no group is split, unless every one is
                misfits += islice((i for i in groups if lines[i] != lines[i + width - 1]), 1)
            if not source.format and (repeats or not names):  # to be recognised, a group or list has its own lines
                breaks = (i for i in chain([start], groups, [end]) if 0 < i < len(words))
                misfits += islice((i for i in breaks if lines[i - 1] == lines[i]), 1)
            places |= {name: slice(start + column, end, width) for column, name in enumerate(names)}
            start = end
        if misfits or start != span.stop:
            row = next(row for row in source.rows() if row.line == lines[min(*misfits, start, span.stop - 1)])
            raise source.error(row.line, f"the layout '{self.notation}' does not fit the file at {row}")
        return places

    def write(self, fields: Mapping[str, Any]) -> str:
        """Returns an instance's fields as text. A starred `_` is written as the item's number, from 1."""
        for field in sorted(OPTIONAL.intersection(fields).difference(self.fields)):
            if any(fields[field]) if isinstance(fields[field], tuple) else fields[field]:
                raise ValueError(f"the layout has no place for this instance's {field!r}")
        if "edges" in self.fields and "n" not in self.singles and len(set(chain(*fields["edges"]))) < fields["n"]:
            raise ValueError("the layout has no place for this instance's vertices without an edge; add n")
        columns: dict[str, Any] = {}
        for field, members in self.fields.items():
            values = fields[field] if members[0] in self.repeated else [fields[field]]
            for index, name in enumerate(members):
                columns[name] = [(x[index] if len(members) > 1 else x) + self.offsets[name] for x in values]
        count = next((len(columns[name]) for name in self.repeated if name != "_"), 0)
        columns = {"n": [count], "m": [count], "_": range(1, count + 2), **columns}
        rows: list[Any] = [[]]
        for names, repeats in self.parts:
            numbers = [columns[name][: count if repeats else 1] for name in names]
            if names and not repeats:
                rows[-1] += numbers[0]
            else:
                rows += [*(zip(*numbers) if len(names) > 1 else numbers), []]
        return "".join(" ".join(map(str, row)) + "\n" for row in rows if row)
