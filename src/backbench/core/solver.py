"""What a solver is: a source of code, settings and a label.

Each kind of source is a subclass of `Solver`, and lives with the code that runs it. The settings are the brackets in
`mine.py[depth=[2,4],order="by weight"]`, which the second half of this module reads and writes.
"""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, ClassVar, Self

from .contract import Solve
from .errors import InputError
from .input_limits import MAX_GRID, MAX_NESTING
from .problem import Problem

Pairs = tuple[tuple[str, Any], ...]
"""Settings by name, in order of name. A list is a tuple here, so that it can be hashed."""
Loaded = tuple[Solve, Mapping[str, Any]]
"""A solver's function, and other names from its module, such as `TASKS` and `warm_up`."""
Ship = Callable[..., str]
"""Sends a file to a cluster, with any others that it needs beside it, and returns its path there."""


@dataclass(frozen=True)
class Solver(ABC):
    """A source, settings and a label. Two are equal if they run the same code alike, whatever their labels."""

    label: str = field(compare=False)
    """The name in the results."""
    spec: str = field(compare=False)
    """How the user named its source. Empty for a function passed from Python."""
    settings: Pairs = field(default=(), kw_only=True)

    own_settings: ClassVar[tuple[str, ...]] = ("exact", "seed", "uses")
    """The settings that this kind of solver reads itself. Any other goes to its function or its engine."""
    is_listed: ClassVar[bool] = False
    is_model: ClassVar[bool] = False
    runs_in_worker: ClassVar[bool] = True

    @abstractmethod
    def load(self, problem: Problem[Any]) -> Loaded:
        """Import the solver. Only a worker calls this."""

    @abstractmethod
    def files(self, problem: Problem[Any]) -> list[Path]:
        """Return the files that the solver's name points to. What they import or include shows when it runs."""

    def setting(self, name: str, default: Any = None) -> Any:
        return dict(self.settings).get(name, default)

    def with_setting(self, name: str, value: Any) -> Self:
        return replace(self, settings=tuple(sorted({**dict(self.settings), name: value}.items())))

    def seed(self, repeat: int) -> int:
        return int(self.setting("seed", 1)) + repeat

    @property
    def origin(self) -> str:
        """What all the settings of one source have in common."""
        return self.spec

    @property
    def stated_paths(self) -> list[Path]:
        """The files and folders in which the user says all of its code is, by the setting `uses`."""
        stated = self.setting("uses", ())
        return [Path(str(name)) for name in (stated if isinstance(stated, tuple) else [stated])]

    @property
    def pickled_code(self) -> bytes:
        """The code and values of a solver that is in no file."""
        return b""

    def entry_file(self, problem: Problem[Any]) -> Path | None:
        """Return the Python file of this solver alone, if it has one."""
        return None

    def shipped(self, ship: Ship) -> Self:
        """Send the solver's files to a cluster with `ship`, and return a solver that uses their paths there."""
        return self

    @property
    def relative_spec(self) -> str:
        """The text that names this solver in a command run from the current folder, or an empty one."""
        return self.relative_source and self.relative_source + write_settings(self.settings)

    @property
    def relative_source(self) -> str:
        return self.spec


@dataclass(frozen=True)
class WholeFileSolver(Solver):
    """A solver that its file's path alone names."""

    path: str

    @property
    def origin(self) -> str:
        return self.path

    @property
    def relative_source(self) -> str:
        return os.path.relpath(self.path)


OPENING = re.compile(r"\[\s*[\w.-]+\s*=")
# A quote opens a text only at the start of a value, so an apostrophe elsewhere needs no partner.
TOKEN = re.compile(r"""(?<=[=,\[])\s*(?:"(?:\\.|[^"\\])*"|'[^']*')|.""", re.DOTALL)
WORDS = {"true": True, "false": False, "none": None, "null": None}
EXAMPLE = 'settings look like NAME[depth=4,order="by weight"]'


def split_settings(text: str) -> tuple[str, dict[str, Any]]:
    """Return the text before the brackets at its end, and the settings in them."""
    for opening in OPENING.finditer(text) if text.endswith("]") else ():
        if _end_of_brackets(text, opening.start()) == len(text):
            return text[: opening.start()].rstrip(), _read_settings(text[opening.start() :])
    return text, {}


def has_open_settings(text: str) -> bool:
    """Whether the text stops inside the brackets of its settings."""
    opening = OPENING.search(text)
    return opening is not None and _end_of_brackets(text, opening.start()) is None


def grid(settings: Mapping[str, Any]) -> list[Pairs]:
    """Return every combination of the settings, where a list gives the values to try."""
    names = sorted(settings)
    values = [settings[name] if isinstance(settings[name], tuple) else (settings[name],) for name in names]
    if not 0 < (size := prod(map(len, values))) <= MAX_GRID:
        raise InputError(f"the lists for {', '.join(names)} make {size:,} solvers; there may be 1 to {MAX_GRID:,}")
    return [tuple(zip(names, combination)) for combination in product(*values)]


def write_settings(settings: Iterable[tuple[str, Any]]) -> str:
    """Return the brackets that `split_settings` and `grid` read as exactly these settings."""
    return write_grid({name: (value,) if isinstance(value, tuple) else value for name, value in settings})


def write_grid(settings: Mapping[str, Any]) -> str:
    written = ",".join(f"{name}={_write(value)}" for name, value in settings.items())
    return written and f"[{written}]"


def _depths(text: str, start: int = 0) -> Iterator[tuple[re.Match[str], int]]:
    """Yield each character or quoted text, with the number of brackets that are open after it."""
    depth = 0
    for token in TOKEN.finditer(text, start):
        if token[0] in "\"'" and text[: token.start()].rstrip().endswith(("=", ",", "[")):
            return  # the quote is never closed
        depth += (token[0] == "[") - (token[0] == "]")
        if depth > MAX_NESTING:
            raise InputError(f"settings may be nested at most {MAX_NESTING} deep")
        yield token, depth


def _end_of_brackets(text: str, start: int) -> int | None:
    return next((token.end() for token, depth in _depths(text, start) if depth == 0), None)


def _items(bracketed: str) -> list[str]:
    commas = [token.start() for token, depth in _depths(bracketed) if token[0] == "," and depth == 1]
    items = [bracketed[start + 1 : end].strip() for start, end in zip([0, *commas], [*commas, -1])]
    return list(filter(None, items))


def _read_settings(bracketed: str) -> dict[str, Any]:
    settings = {}
    for item in _items(bracketed):
        name, _, value = (part.strip() for part in item.partition("="))
        if not value or not re.fullmatch(r"[\w.-]+", name):
            raise InputError(f"{item[:60]!r} is no NAME=VALUE; several values go in a list, as in [depth=[2,4]]")
        if name in settings:
            raise InputError(f"the setting {name} is given twice; several values go in a list, as in [{name}=[2,4]]")
        settings[name] = _read(value)
    return settings


def _read(text: str) -> Any:
    if text.startswith("[") and _end_of_brackets(text, 0) == len(text):
        return tuple(map(_read, _items(text)))
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if text[0] == '"' else text[1:-1]
    for number in (int, float) if re.search(r"\d", text) else ():
        with suppress(ValueError):
            return number(text)
    return WORDS.get(text.lower(), text)


def _write(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{','.join(map(_write, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = re.fullmatch(r"[\w./-]+", value) and _read(value) == value
    return value if is_plain else '"' + re.sub(r'(["\\])', r"\\\1", value) + '"'
