"""Makes smaller data for a model, only ever by dropping things.

A `Dimension` is something that the data has a number of, such as items or cities. A cut drops some of them: it lowers
the size, drops those slices from each array that is indexed by it, and renumbers what points there. That keeps what a
model may assume without saying so, such as that a matrix is symmetric or a list sorted. Changing numbers would not.

The model's declarations tell which arrays a size indexes. Where they do not, an array's length does. A cut is only a
guess, so it counts only if the models compile it without a new warning.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from backbench.core.problem import Problem
from backbench.problems.steps import spans

from .model import Data, Indexing, Model
from .problem import outline

COUNT_NAME = re.compile(r"(?i)[nmk]\d?|(n|nb|nr|no)_\w+|(num|size|count)\w*|\w+_(count|size|num)|(?-i:n[A-Z]\w*)")

Values = dict[str, Any]
"""Parameters by name, as JSON has them."""


class Dimension(NamedTuple):
    sizes: frozenset[str]
    """The parameters that count it, or the enum that lists it. There are none if only arrays have this length."""
    length: int


@dataclass(frozen=True)
class Cutter:
    model: Model
    indexing: Indexing

    def inputs(self, data: Data) -> Values:
        """Return the parameters that the data sets, or none if some of them are not known."""
        in_files = [self.model.parameters_in(suffix, text) for suffix, text in data.files]
        names = {*data.params, *chain.from_iterable(names or () for names in in_files)}
        known = {**data.params, **data.parameters}
        if None in in_files:
            return {}
        if not self.model.data_suffixes:  # a script may have changed what it read, so the file's own values count
            known |= {name: value for _, text in data.files for name, value in json.loads(text).items()} | {
                **data.params
            }
        is_known = names <= known.keys()
        return {name: value for name, value in known.items() if name in names} if is_known else {}

    def sizes(self, data: Data) -> dict[str, int]:
        """Name the data's sizes, for people."""
        values, sizes = self.inputs(data), dict[str, int]()
        for dimension in self._dimensions(values):
            arrays = (name + "[0]" * axis for name in values for axis in self._axes(name, values[name], dimension))
            names = sorted(dimension.sizes) or [f"len({next(arrays)})"]
            sizes |= dict.fromkeys(names, dimension.length)
        return sizes

    def cuts(self, data: Data) -> Iterator[Data]:
        """Yield smaller data, boldest cut first. It is JSON, and no model has read it yet."""
        values = self.inputs(data)
        dimensions = [*dict.fromkeys([*self._dimensions(values), *self._dimensions(values, is_strict=False)])]
        dimensions.sort(key=lambda dimension: -dimension.length)
        for cut in chain.from_iterable(zip_longest(*(self._cuts_of(values, dimension) for dimension in dimensions))):
            if cut:
                in_file = {name: value for name, value in cut.items() if name not in data.params}
                files = (
                    [(".json", json.dumps(_with_tags(in_file) if self.model.data_suffixes else in_file) + "\n")]
                    if in_file
                    else []
                )
                yield Data(files, {name: cut[name] for name in data.params}, parameters=cut)

    def _dimensions(self, values: Values, is_strict: bool = True) -> list[Dimension]:
        indexing, numbers = self.indexing, {name: value for name, value in values.items() if type(value) is int}
        lengths = numbers | {name: len(value) for name, value in values.items() if isinstance(value, list)}
        declared = [Dimension(frozenset([name]), lengths[name]) for name in lengths if name in indexing.sizes]
        undeclared = {
            length
            for name, value in values.items()
            for axis, length in enumerate(_shape(value))
            if name not in indexing.sizes and indexing.axes.get((name, axis)) is None
        }
        if not (declared or undeclared):  # as for n queens, where the only number is the size
            undeclared = set(numbers.values()) if len(values) == 1 else set()
        # A number may equal a length by chance, so its name must suggest a count too, unless it is the only one.
        counts = [name for name in numbers if not is_strict or len(values) == 1 or COUNT_NAME.fullmatch(name)]
        by_length = [
            Dimension(frozenset(name for name in counts if numbers[name] == length), length)
            for length in sorted(undeclared - {dimension.length for dimension in declared})
        ]
        return [dimension for dimension in declared + by_length if dimension.length > 0]

    def _axes(self, name: str, value: Any, dimension: Dimension) -> list[int]:
        """Return the axes of an array that a dimension indexes."""
        if name in self.indexing.sizes:  # an enum is a dimension of its own
            return []
        declared = [self.indexing.axes.get((name, axis)) for axis in range(len(_shape(value)))]
        return [
            axis
            for axis, (length, sizes) in enumerate(zip(_shape(value), declared))
            if (length == dimension.length if sizes is None else sizes & dimension.sizes)
        ]

    def _cuts_of(self, values: Values, dimension: Dimension) -> Iterator[Values]:
        pointers = {name for name in values if self.indexing.domains.get(name, frozenset()) & dimension.sizes}
        guessed = {name for name in values if self._may_point(name, values[name], dimension)}
        # A half is the boldest cut, and a single one is the likeliest to keep a fault.
        for span in dict.fromkeys([*islice(spans(dimension.length), 1), range(1), *spans(dimension.length)]):
            # The late ones go first, as the first is often special: a depot, or a source.
            dropped = {dimension.length - 1 - index for index in span}
            for pointing in [pointers | guessed, pointers] if guessed - pointers else [pointers]:
                with suppress(ValueError):
                    yield self._dropped(values, dimension, dropped, pointing)

    def _may_point(self, name: str, value: Any, dimension: Dimension) -> bool:
        """Whether a value looks like a subset, or a list of edges or subsets: its numbers could be the dimension's."""
        numbers = list(_numbers(value))
        if isinstance(value, Mapping):
            return list(value) == ["set"] and bool(numbers) and 0 <= min(numbers) <= max(numbers) <= dimension.length
        has_sets = isinstance(value, list) and any(isinstance(entry, Mapping) and "set" in entry for entry in value)
        is_listing = isinstance(value, list) and (has_sets or 0 not in self._axes(name, value, dimension))
        return (
            is_listing
            and bool(numbers)
            and min(numbers) >= 0
            and dimension.length - 1 <= max(numbers) <= dimension.length
        )

    def _dropped(self, values: Values, dimension: Dimension, dropped: set[int], pointers: set[str]) -> Values:
        """Drop some of a dimension, by their positions. Raises ValueError if that cannot be done."""
        if len(dropped) >= dimension.length:
            raise ValueError("nothing would be left")
        cut, members = dict(values), None
        for name, value in values.items():
            if name in dimension.sizes and isinstance(value, list):
                cut[name], members = _without(value, [0], dropped, dimension.length), value
            elif name in dimension.sizes:
                cut[name] = value - len(dropped)
            else:
                cut[name] = _without(value, self._axes(name, value, dimension), dropped, dimension.length)
        numbers = {number for name in pointers for number in _numbers(values[name])}
        first = 0 if 0 in numbers and dimension.length not in numbers else 1
        before: Sequence[Any] = members or range(first, first + dimension.length)
        kept = [member for position, member in enumerate(before) if position not in dropped]
        renamed = dict.fromkeys(before, _GONE) | dict(zip(kept, kept if members else before))
        cut |= {name: _renamed(cut[name], renamed) for name in pointers}
        # A row that points at what is gone goes too, as an edge does with its vertex.
        for name in sorted(pointers):
            if _has_gone(cut[name]):
                listing = [other for other in self._dimensions(cut) if 0 in self._axes(name, cut[name], other)]
                if not listing or listing[0].sizes & dimension.sizes:
                    raise ValueError(f"{name} points at what is gone")
                rows = {position for position, row in enumerate(cut[name]) if _has_gone(row)}
                cut = self._dropped(cut, listing[0], rows, set())
        if _has_gone(list(cut.values())):
            raise ValueError("something points at what is gone")
        return cut


_GONE = object()


def _shape(value: Any) -> list[int]:
    """Return an array's length along each axis, as far as its rows are alike."""
    if not isinstance(value, list):
        return []
    inner = [_shape(entry) for entry in value] if value and isinstance(value[0], list) else [[]]
    return [len(value), *(inner[0] if inner.count(inner[0]) == len(inner) else [])]


def _without(value: Any, axes: Sequence[int], dropped: set[int], length: int) -> Any:
    """Drop slices along some axes. An axis may have one entry more or fewer than the dimension, as in 0..n."""
    if not axes:
        return value
    if 0 in axes:
        if abs(len(value) - length) > 1 or (len(value) != length and min(dropped) != length - len(dropped)):
            raise ValueError("it is not clear which entries to drop")
        value = [entry for position, entry in enumerate(value, length - len(value)) if position not in dropped]
    return [_without(entry, [axis - 1 for axis in axes if axis], dropped, length) for entry in value]


def _numbers(value: Any) -> Iterator[int]:
    if type(value) is int:
        yield value
    elif isinstance(value, list | Mapping):
        for entry in value.values() if isinstance(value, Mapping) else value:
            yield from _numbers(entry)


def _renamed(value: Any, names: Mapping[Any, Any]) -> Any:
    if isinstance(value, list):
        return [_renamed(entry, names) for entry in value]
    if isinstance(value, Mapping):
        members = _renamed(value.get("set"), names)
        return {"set": [member for member in members if member is not _GONE]} if list(value) == ["set"] else value
    return names.get(value, value)


def _with_tags(value: Any, is_in_set: bool = False) -> Any:
    """Mark the members of enums that are in sets, as MiniZinc's JSON needs."""
    if isinstance(value, Mapping):
        return {name: _with_tags(entry, name == "set") for name, entry in value.items()}
    if isinstance(value, list):
        return [_with_tags(entry, is_in_set) for entry in value]
    return {"e": value} if is_in_set and isinstance(value, str) else value


def _has_gone(value: Any) -> bool:
    return any(map(_has_gone, value)) if isinstance(value, list) else value is _GONE


# What a supervisor asks of a worker

Party = tuple[Model, Mapping[str, Any]]
"""A model and its settings."""


def indexing_of(problem: Problem[Any], reference: Party, data: Data) -> Indexing:
    return reference[0].load(data, reference[1]).indexing()


def read_cut(problem: Problem[Any], parties: Sequence[Party], cut: Data, given: Data) -> Data | None:
    """Have the reference, which comes first, read a cut. Return None if a model warns of what it did not before."""
    data = outline(problem, *parties[0], replace(cut, parameters={})).data
    for model, settings in parties:
        warnings = model.load(data, settings).compile()
        if warnings and not warnings <= model.load(given, settings).compile():
            return None
    return data


def in_own_format(problem: Problem[Any], reference: Party, data: Data, names: Sequence[str]) -> tuple[str, str] | None:
    return reference[0].load(data, reference[1]).data_file(names)
