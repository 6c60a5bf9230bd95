"""Writes an instance as a program wants to read it, and runs the program on it in a scratch folder."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from backbench.core.problem import Problem
from backbench.formats.layouts import PAIRS, Layout
from backbench.running.launcher import MAX_OUTPUT, BackdatingSearch, Program, failure_line

from .conventions import conventions_of
from .output import SAYS_NONE, Output

MODE = re.compile(r"\s*(args|lines|files|file)( (?:\w[\w.-]*/)*\w[\w.-]*)?:")
CONSTANT = r"[0-9]+|'[^']+'"


class Input:
    """A layout, which may also hold constants such as 1 or 'y' and tables such as `matrix`, each on its own lines.

    After `lines:` every number has a line of its own, and after `args:` the first line is arguments. After `file:` the
    text is in a file whose name is the only argument, `files:` adds the name of an output file, and `file data.txt:`
    is for a program that knows the name. After a semicolon comes what else it reads, such as `; args: 'data.txt' 1`.
    """

    def __init__(self, problem: Problem[Any], notation: str, example: Any) -> None:
        self._problem, self._conventions = problem, conventions_of(problem)
        notation, _, more = notation.partition(";")
        self._more = Input(problem, more, example) if more.strip() else None
        self._mode, self._file = mode.groups("") if (mode := MODE.match(notation)) else ("", "")
        values = self._values(example, [*problem.field_names, *self._conventions.views])
        singles = [name for name, value in values.items() if not isinstance(value, list)]
        lists = [name for name in values if name not in singles and PAIRS.get(name, ("",))[0] not in singles]
        block = re.compile(rf"(?<!\S)({'|'.join([CONSTANT, *lists])})(?!\S)")
        texts = (text.strip(" /") for text in block.split(MODE.sub("", notation)))
        self._pieces = [text if block.fullmatch(text) else Layout(text, singles, lists) for text in texts if text]
        self.names = {name for piece in self._pieces for name in ([piece] if isinstance(piece, str) else piece.fields)}
        """The fields and views that it writes."""
        self.names |= self._more.names if self._more else set()

    def text(self, instance: Any) -> str:
        values = self._values(instance, self.names)

        def written(piece: str | Layout) -> str:
            if isinstance(piece, str):
                return _lines(values.get(piece, piece.strip("'")))
            # A piece refuses what it has no place for, such as isolated vertices, but here another piece may write it.
            return piece.write({"n": 0} | {name: values[name] for name in piece.fields})

        text = "".join(map(written, self._pieces))
        return "".join(f"{word}\n" for word in text.split()) if self._mode == "lines" else text

    def _values(self, instance: Any, names: Iterable[str]) -> dict[str, Any]:
        edges = getattr(instance, "edges", None)
        counts = {"m": len(edges)} if isinstance(edges, list | tuple) else {}
        return counts | self._conventions.values(self._problem, instance, names)

    def arguments_and_text(self, instance: Any, folder: Path) -> tuple[list[str], str]:
        arguments, text = self._own_arguments_and_text(instance, folder)
        more_arguments, more_text = self._more.arguments_and_text(instance, folder) if self._more else ([], "")
        return arguments + more_arguments, text + more_text

    def _own_arguments_and_text(self, instance: Any, folder: Path) -> tuple[list[str], str]:
        text = self.text(instance)
        if self._mode.startswith("file"):
            (file := folder / (self._file.strip() or "input.txt")).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            return [] if self._file else [file.name, "output.txt"][: 1 + (self._mode == "files")], ""
        if self._mode != "args":
            return [], text
        constants = takewhile(lambda piece: isinstance(piece, str) and re.fullmatch(CONSTANT, piece), self._pieces)
        *first, rest = text.split("\n", len([*constants]) or 1)  # each constant has a line of its own
        return " ".join(first).split(), rest


def layout_writer(problem: Problem[Any], notation: str, example: Any) -> Callable[[Any], str | None]:
    """Return a function that gives an instance as text, or None if the layout has no place for some of it."""
    conventions, layout = conventions_of(problem), Input(problem, notation, example)
    told = conventions.facts_in(layout.names)
    return lambda instance: layout.text(instance) if conventions.needs(instance) <= told else None


def run_program(command: Sequence[str], layout: Input, instance: Any, search: BackdatingSearch) -> Output:
    """Run a program to its end, and return what it printed and wrote. The clock stands from then on."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        arguments, text = layout.arguments_and_text(instance, Path(scratch))
        given = {*Path(scratch).iterdir()}
        with Program([*command, *arguments], text, seconds=search.time_left(), folder=scratch) as program:
            printed = program.output(search)
        written = (file for file in sorted({*Path(scratch).iterdir()} - given) if _is_output(file))
        printed = "\n".join([printed, *(file.read_text(errors="replace") for file in written)]).strip("\n")
    if program.was_killed:
        search.give_up()
    errors = program.errors.strip()
    # One line such as that of sys.exit("No solution") is an answer. An uncaught exception has more.
    is_last_word = program.exit_code > 0 or not (program.exit_code or printed)
    if is_last_word and "\n" not in errors and SAYS_NONE.search(errors):
        return Output(None, f"{printed}\n{errors}".lstrip("\n"))
    # After `void main` the status is whatever was left in a register, so a crash needs a signal or a complaint.
    if program.exit_code < 0 or (program.exit_code and failure_line(errors)):
        raise program.failure()
    return Output(None, printed)


def _is_output(file: Path) -> bool:
    return file.suffix in (".txt", ".out") and file.is_file() and file.stat().st_size <= MAX_OUTPUT


def _lines(value: Any) -> str:
    is_table = isinstance(value, list) and all(isinstance(row, list | tuple) for row in value)
    return "".join(f"{_words(row)}\n" for row in (value if is_table else [value]))


def _words(value: Any) -> str:
    return " ".join(map(_words, value)) if isinstance(value, list | tuple) else str(value)
