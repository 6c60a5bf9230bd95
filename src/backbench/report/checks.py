"""Writes what `check` found: checks.csv, and a note for each submission."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path

from backbench.core.text import as_text, printable
from backbench.core.writing import require_replaceable, write_file
from backbench.searches.verdict import CheckResult, CheckRow

TABLE = "checks.csv"


def require_checks_savable(folder: Path, labels: Iterable[str] = ()) -> None:
    """Raise InputError if a file that may not be replaced is in the way of the table, or of these solvers' notes."""
    require_replaceable([folder / TABLE, *(_note_path(folder, label) for label in labels)], folder)


def save_checks(results: Sequence[CheckResult], folder: Path) -> None:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows([CheckRow._fields, *(map(as_text, row) for result in results for row in result.rows)])
    write_file(folder / TABLE, text.getvalue(), folder)


def save_notes(results: Sequence[CheckResult], folder: Path) -> None:
    for result in results:
        write_file(_note_path(folder, result.solver), f"{printable(result.note)}\n", folder)


def _note_path(folder: Path, label: str) -> Path:
    name = re.sub(r"[^\w.-]", "_", label)[:100].lstrip(".")
    return folder / "notes" / (name + ("" if name == label else f"-{_digest(label)}") + ".txt")


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:6]
