"""Lists the ways in which a file may want to be given an instance, most likely first."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from backbench.as_written.conventions import conventions_of
from backbench.as_written.script import parse_file
from backbench.as_written.solver import Interface, PlainSolver
from backbench.core.errors import InputError
from backbench.core.problem import Problem
from backbench.running.building import C_SUFFIXES

from .calls import Group, Guess, Proposer

READS_INPUT = re.compile(r"\binput\(|\bstdin\b|\bargv\b|\bopen\(0|\bfileinput\b|\bargparse\b")
READS_ARGUMENTS = re.compile(r"\bargv? *(\[|\.)|\bargs *\[|\bargparse\b")


def groups_of_guesses(problem: Problem[Any], solver: PlainSolver, examples: Sequence[Any]) -> Iterator[Group]:
    for setting in ("call", "input"):
        if stated := solver.setting(setting):
            yield Group("", [Guess(Interface(setting, str(stated)), is_sure=True)])
            return
    path, conventions = Path(solver.path), conventions_of(problem)
    if path.suffix != ".py":
        yield Group("the program", list(_layouts(conventions.layouts, path, path.read_text(errors="replace"))))
        return
    try:
        tree = parse_file(path)
    except InputError as error:
        raise InputError(f"{solver.spec} will not load: {error}") from None
    source = path.read_text(errors="replace")
    if READS_INPUT.search(ast.unparse(tree)) and not solver.function:  # then the whole program is the submission
        yield Group("the program", list(_layouts(conventions.layouts, path, source)))
    needed = set.intersection(*map(conventions.needs, examples))
    yield from Proposer(tree, source, conventions, needed).groups(solver.function)


def _layouts(layouts: Sequence[str], path: Path, source: str) -> Iterator[Guess]:
    has_arguments = bool(READS_ARGUMENTS.search(source))
    usable = [each for each in layouts if has_arguments or not each.startswith("args:")]
    if path.suffix not in C_SUFFIXES:  # other languages may read line by line
        on_input = [each for each in usable if not each.startswith("args:")]
        usable += [re.sub(r"(?<![(\w+])([\w+]+) (?=[\w+]+( /|$| \(| \w+\*))", r"\1 / ", each) for each in on_input]
        usable += [f"lines: {each}" for each in on_input if " " in each]
    # With a single number to give, there is no order to get wrong.
    yield from (Guess(Interface("input", each), each in ("n", "args: n")) for each in dict.fromkeys(usable))
