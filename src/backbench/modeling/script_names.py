"""Names a script's variables, and gathers them into arrays, so that other solvers can share them.

A variable goes by the name that the script gave to the library: `x[0,1]`, `x_0_1` and `x_i0_j1` are all row 0, column 1
of `x`, and the letters i and j are its *tags*. Where names are missing or repeat, it goes by the Python variable that
holds it. One that has neither is left out, as a wrong match would convict a right model.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from math import prod
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[np.int64]
"""The number of the variable in each cell. A single variable has no dimensions."""
Cells = list[tuple[tuple[int, ...], int]]
"""The indices and the number of each variable that is meant for one array."""

HOLE, NO_TAG = -1, "_"
MAX_DEPTH = 6
INDEX = re.compile(r"((?<![^\W_])-\d{1,9}|\d{1,9})")
NUMBERED_WORD = re.compile(r"[^\W\d]*[^\W\d_]\d+(?=[\W_]+\d)")  # the diag1 of diag1_5
TAG = re.compile(r"(?<=[\W_])[^\W\d_]$")  # the d of shift_d, before an index


def name_variables(
    labels: Sequence[str], holders: Iterable[tuple[str, object]], number_of: Callable[[object], int | None]
) -> tuple[dict[str, Array], dict[str, str]]:
    """Return the arrays and their tags. `labels` are the variables' names, and `holders` the Python variables."""
    arrays, tags = _by_label(labels)
    unnamed = set(range(len(labels))).difference(*(array.ravel().tolist() for array in arrays.values()))
    for holder, value in holders if unnamed else ():
        groups: defaultdict[str, Cells] = defaultdict(list)
        for path, number in _variables_in(value, (holder,), number_of):
            words = "_".join(step for step in path if isinstance(step, str))
            groups[_identifier(words)].append((tuple(step for step in path if isinstance(step, int)), number))
        for name, cells in groups.items():
            numbers = {number for _, number in cells}
            if name not in arrays and numbers & unnamed and (array := _array(cells)) is not None:
                arrays[name] = array
                unnamed -= numbers
    return dict(sorted(arrays.items(), key=lambda named: named[1].max())), tags


def in_order(array: Array, tags: str, wanted: str) -> Array:
    """Order the axes as in an array that has the same tags in another order."""
    return array.transpose(np.argsort([*tags], kind="stable")[np.argsort(np.argsort([*wanted], kind="stable"))])


def _by_label(labels: Sequence[str]) -> tuple[dict[str, Array], dict[str, str]]:
    groups: defaultdict[tuple[str, ...], Cells] = defaultdict(list)
    for number, label in enumerate(labels):
        if label:
            start = word.end() if (word := NUMBERED_WORD.match(label)) else 0
            first, *pieces = INDEX.split(label[start:])
            groups[label[:start] + first, *pieces[1::2]].append((tuple(map(int, pieces[::2])), number))
    # The letters in shift_n0_d1 are only tags, unless they tell two arrays apart.
    short = {texts: _identifier("_".join([*(TAG.sub("", text) for text in texts[:-1]), texts[-1]])) for texts in groups}
    uses = Counter(short.values())
    named: list[tuple[str, Array, str]] = []
    for texts, cells in groups.items():
        name = short[texts] if short[texts] and uses[short[texts]] == 1 else _identifier("_".join(texts))
        is_one_word = len(cells) == 1 and len(texts) == 2 and labels[cells[0][1]].isalnum()  # such as co2
        if not is_one_word and name and (array := _array(cells)) is not None:
            tags = "".join(text[-1] if TAG.search(text) else NO_TAG for text in texts[:-1])
            named.append((name, array, tags if name == short[texts] and tags.strip(NO_TAG) else ""))
        elif name and len(dict(cells)) == len(cells):  # its numbers are no positions
            named += [(_identifier(labels[number]), np.array(number), "") for _, number in cells]
    uses = Counter(name for name, _, _ in named)
    named = [entry for entry in named if uses[entry[0]] == 1]
    return {name: array for name, array, _ in named}, {name: tags for name, _, tags in named if tags}


def _identifier(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", text))


def _array(cells: Cells) -> Array | None:
    """Lay the cells out, or return None if two have the same indices, or the array would be nearly empty."""
    if len(dict(cells)) < len(cells) or len({len(indices) for indices, _ in cells}) > 1:
        return None
    if not cells[0][0]:
        return np.array(cells[0][1])
    if max(abs(index) for indices, _ in cells for index in indices) > 10**9:
        return None
    positions = np.array([indices for indices, _ in cells])
    lowest, highest = positions.min(axis=0), positions.max(axis=0)
    # Positions count from 0 or 1. With holes, a missing first row is one of them: x[i,j] for i < j has no column 0.
    is_full = prod((highest - lowest + 1).tolist()) == len(cells)
    origin = np.minimum(lowest, 1 if is_full or lowest.min() > 0 else 0)
    shape = (highest - origin + 1).tolist()
    if prod(shape) > 100 + 30 * len(cells):
        return None
    array = np.full(shape, HOLE)
    array[tuple((positions - origin).T)] = [number for _, number in cells]
    return array


def _variables_in(
    value: object, path: tuple[str | int, ...], number_of: Callable[[object], int | None]
) -> Iterator[tuple[tuple[str | int, ...], int]]:
    """Yield each variable that a Python value holds, with the keys, positions and attributes that lead to it."""
    if (number := number_of(value)) is not None:
        yield path, number
    elif len(path) <= MAX_DEPTH:
        for key, inner in _contents(value):
            steps = key if isinstance(key, tuple) else (key,)
            if not isinstance(inner, int | float | str) and all(isinstance(step, str | Integral) for step in steps):
                steps = tuple(step if isinstance(step, str) else int(step) for step in steps)
                yield from _variables_in(inner, (*path, *steps), number_of)


def _contents(value: Any) -> Iterable[tuple[Any, object]]:
    if isinstance(value, Mapping | pd.Series):
        return value.items()
    if isinstance(value, np.ndarray):
        return np.ndenumerate(value) if value.dtype == object else ()
    if isinstance(value, list | tuple):
        return zip(getattr(value, "_fields", range(len(value))), value)
    if is_dataclass(value) and not isinstance(value, type):
        return [(name, getattr(value, name, None)) for name in value.__dataclass_fields__]
    return ()
