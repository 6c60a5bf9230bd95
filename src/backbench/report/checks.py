"""Writes what `check` found: checks.csv, and a note for each submission."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path

from backbench.core.errors import InputError
from backbench.core.text import as_text, printable
from backbench.core.writing import replace_file
from backbench.searches.verdict import CheckResult, Row

TABLE, HEADER = "checks.csv", ",".join(Row._fields)


def refuse_foreign_checks(folder: Path, labels: Iterable[str] = ()) -> None:
    """Raise InputError if saving would replace a file that backbench did not write, or a note that was added to."""
    table, notes = folder / TABLE, [_note_path(folder, label) for label in labels]
    foreign = [table] if table.is_file() and table.read_bytes().splitlines()[:1] != [HEADER.encode()] else []
    foreign += [note for note in notes if note.is_file() and not _is_unchanged(note.read_text(errors="replace"))]
    if foreign:
        raise InputError(
            f"the results would replace {foreign[0]}, which is not as backbench wrote it; choose another --out"
        )


def save_checks(results: Sequence[CheckResult], folder: Path) -> None:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows([Row._fields, *(map(as_text, row) for result in results for row in result.rows)])
    replace_file(folder / TABLE, text.getvalue().encode())


def save_notes(results: Sequence[CheckResult], folder: Path) -> None:
    for result in results:
        replace_file(_note_path(folder, result.solver), _signed(f"{printable(result.note)}\n\n").encode())


def _note_path(folder: Path, label: str) -> Path:
    name = re.sub(r"[^\w.-]", "_", label)[:100].lstrip(".")
    return folder / "notes" / (name + ("" if name == label else f"-{_digest(label)}") + ".txt")


def _signed(text: str) -> str:
    return f"{text}Written by backbench check ({_digest(text)}).\n"


def _is_unchanged(note: str) -> bool:
    return note == _signed(note.rpartition("Written by")[0])


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:6]
