"""Writes an instance as a program wants to read it."""

import re
from collections.abc import Callable
from typing import Any

from backbench.as_written.conventions import conventions_of
from backbench.as_written.conventions.definition import Conventions
from backbench.core.problem import Problem
from backbench.formats.layouts import PAIRS, Layout

MODE = re.compile(r"\s*(args|lines):")
CONSTANT = r"[0-9]+|'[^' ]+'"


class Input:
    """A layout, which may also hold constants such as 1 or 'y' and tables such as `matrix`, each on its own lines.

    After `lines:` every number has a line of its own, and after `args:` the first line is arguments.
    """

    def __init__(self, problem: Problem[Any], conventions: Conventions, notation: str, example: Any) -> None:
        self._problem, self._conventions = problem, conventions
        self._mode = mode[1] if (mode := MODE.match(notation)) else ""
        values = conventions.values(problem, example, [*problem.field_names, *conventions.views])
        singles = [name for name, value in values.items() if not isinstance(value, list)]
        lists = [name for name in values if name not in singles and PAIRS.get(name, ("",))[0] not in singles]
        block = re.compile(rf"(?<!\S)({'|'.join([CONSTANT, *lists])})(?!\S)")
        pieces = (piece.strip(" /") for piece in block.split(MODE.sub("", notation)))
        self._pieces = [each if block.fullmatch(each) else Layout(each, singles, lists) for each in pieces if each]
        self.names = {name for each in self._pieces for name in ([each] if isinstance(each, str) else each.fields)}
        """The fields and views that it writes."""

    def text(self, instance: Any) -> str:
        values = self._conventions.values(self._problem, instance, self.names | {"n"})

        def written(piece: str | Layout) -> str:
            if isinstance(piece, str):
                return _lines(values.get(piece, piece.strip("'")))
            # A piece with edges refuses isolated vertices unless it has n, which here another piece may write.
            return piece.write(values if "n" in piece.singles else values | {"n": 0})

        text = "".join(map(written, self._pieces))
        return "".join(f"{word}\n" for word in text.split()) if self._mode == "lines" else text

    def arguments_and_text(self, instance: Any) -> tuple[list[str], str]:
        text = self.text(instance)
        first, _, rest = text.partition("\n")
        return (first.split(), rest) if self._mode == "args" else ([], text)


def layout_writer(problem: Problem[Any], notation: str, example: Any) -> Callable[[Any], str | None]:
    """Return a function that gives an instance as text, or None if the layout has no place for some of it."""
    conventions = conventions_of(problem)
    layout = Input(problem, conventions, notation, example)
    told = conventions.facts_in(layout.names)
    return lambda instance: layout.text(instance) if conventions.needs(instance) <= told else None


def _lines(value: Any) -> str:
    is_table = isinstance(value, list) and all(isinstance(row, list | tuple) for row in value)
    return "".join(f"{_words(row)}\n" for row in (value if is_table else [value]))


def _words(value: Any) -> str:
    return " ".join(map(_words, value)) if isinstance(value, list | tuple) else str(value)
