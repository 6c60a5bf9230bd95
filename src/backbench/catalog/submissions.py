"""Finds the solvers in a folder of submissions."""

import os
import re
from collections import Counter
from collections.abc import Container, Iterable
from pathlib import Path

from backbench.core.errors import InputError
from backbench.core.records import STORE_NAME
from backbench.core.text import printable
from backbench.running.building import SUFFIXES
from backbench.running.code_files import code_files, imported_names

from .solver_names import Choice, SolverChoice, read_choices

NOT_SUBMISSIONS = re.compile(r"\..*|__.*|test_.*\.py|conftest\.py|setup\.py|node_modules|venv")


def submissions(given: Iterable[SolverChoice], listed: Container[str]) -> dict[str, Choice]:
    """Return the solvers that are named, and those in the folders that are, each under a label of its own."""
    labelled: list[tuple[str, Choice]] = []
    for each in given:
        if isinstance(each, str | Path) and each not in listed and os.path.isdir(each):
            labelled += [(str(file.relative_to(each)), Choice("", str(file), {})) for file in _in_folder(Path(each))]
        else:
            labelled += [(choice.label or str(choice), choice) for choice in read_choices([each], listed)]
    uses = Counter(label for label, _ in labelled)
    return {printable(label if uses[label] == 1 else str(choice)): choice for label, choice in labelled}


def _in_folder(folder: Path) -> list[Path]:
    """List the source files at any depth, without those that another one in a subfolder only uses."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not NOT_SUBMISSIONS.fullmatch(name)]
        if STORE_NAME not in names:
            files += [Path(parent, name) for name in names if not NOT_SUBMISSIONS.fullmatch(name)]
    if not (files := sorted(file for file in files if file.suffix in (*SUFFIXES, ".mzn") and file.is_file())):
        raise InputError(f"{folder}: no source files ({', '.join(SUFFIXES)}) in this folder")
    helpers = {helper for file in files if file.parent != folder for helper in _used_by(file)}
    return [file for file in files if file.resolve() not in helpers] or files


def _used_by(file: Path) -> list[Path]:
    if file.suffix == ".py":
        return [
            (file.parent / f"{name}.py").resolve() for name in imported_names(file.read_bytes()) if name != file.stem
        ]
    return code_files(file.resolve())[1:]
