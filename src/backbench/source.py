"""An instance file as rows of words, for readers whose errors name the file, the line and the cause."""

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from backbench.errors import InputError

MAX_FILE_BYTES = 100 << 20
NUMBER = re.compile(r"[+-]?(\d{1,200}\.?\d{0,200}|\.\d{1,200})([eE][+-]?\d{1,2})?", re.ASCII)
DECIMAL_COMMA = re.compile(r"\d+,(\d{1,2}|\d{4,})|0,\d{3}", re.ASCII)
COMMENT = re.compile(r"\s*[#%](?![,;])")  # "#," starts a header
ROW_OR_COMMENT = re.compile(r"[#%][^\s#%].*[,;\t]")
GROUPED = re.compile(r"[1-9]\d{0,2}[,.]\d{3}", re.ASCII)


class Row(NamedTuple):
    line: int
    words: list[str]


@dataclass(frozen=True)
class Reading:
    """One instance in a file."""

    fields: dict[str, Any]
    label: str = ""
    """Its name or line number, in a file that holds several."""
    optimum: int | Decimal | None = None
    names: tuple[str, ...] = ()
    """The file's own names for items or vertices."""


@dataclass(frozen=True)
class Source:
    path: str
    text: str
    params: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def open(cls, path: str, params: Mapping[str, Any]) -> "Source":
        from charset_normalizer import from_bytes

        try:
            with Path(path).open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
        decoded = min(readings, key=lambda each: each.encoding != "utf_8", default=None)  # valid UTF-8 is no accident
        if decoded is None or "\0" in str(decoded):
            raise InputError(f"{path}: not a text file; save a spreadsheet as CSV, and unpack an archive")
        return cls(path, str(decoded), params)

    def error(self, line: int | None, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}" if line else f"{self.path}: {cause}")

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        """The numbered lines, without empty ones and comments."""
        kept: list[tuple[int, str]] = []
        for number, line in enumerate(re.split(r"\r+\n|\n|\r", self.text.rstrip("\x1a")), 1):
            if kept and ROW_OR_COMMENT.match(line):
                cause = "this may be a row or a comment"
                raise self.error(number, f"{cause}; quote a row's first cell, or put a space after a comment's mark")
            if line.strip(" \t,;\xa0") and not COMMENT.match(line):
                kept.append((number, line))
        return kept

    @cached_property
    def delimiter(self) -> str | None:
        """What separates cells, or None for white space. The last line decides, as it is never a title."""
        return next((mark for mark in ";\t," if self.lines and mark in self.lines[-1][1]), None)

    @cached_property
    def rows(self) -> list[Row]:
        """The lines as words, parted by white space, commas or semicolons."""
        marks = r"[\s;\"]+" if self.delimiter in (";", "\t") else r"[\s;,\"]+"
        split = [Row(number, re.sub(marks, " ", line.split(" #")[0]).split()) for number, line in self.lines]
        if not (rows := [row for row in split if row.words]):
            raise self.error(None, "the file is empty")
        return rows

    @cached_property
    def cells(self) -> list[Row]:
        """The file as a spreadsheet reads it: a cell may be empty, or hold spaces or quoted marks."""
        if self.delimiter is None:
            return self.rows
        reader = csv.reader((line for _, line in self.lines), delimiter=self.delimiter, skipinitialspace=True)
        try:
            rows = [Row(self.lines[reader.line_num - 1][0], [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise self.error(self.lines[reader.line_num - 1][0], str(error)) from None
        return [row for row in rows if any(row.words) and not row.words[0].lower().startswith("sep=")] or self.rows

    def number(self, line: int, word: str, what: str) -> int | Decimal:
        """A number that is not negative, read exactly."""
        if word.isascii() and word.isdigit() and len(word) < 200:
            return int(word)
        if GROUPED.fullmatch(word) and ("," in word or self.delimiter == ";"):
            plain = re.sub("[,.]", "", word)
            raise self.error(line, f"{what} {word!r} may be {plain} or a decimal; write {plain} or a fourth place")
        written = word.replace(",", ".") if DECIMAL_COMMA.fullmatch(word) else word
        if not NUMBER.fullmatch(written) or Decimal(written) < 0:
            raise self.error(line, f"expected {what}, a plain number of 0 or more, but found {word[:40]!r}")
        return Decimal(written)

    def whole(self, line: int, word: str, what: str) -> int:
        number = self.number(line, word, what)
        if number != int(number):
            raise self.error(line, f"expected {what}, a whole number, but found {word[:40]!r}")
        return int(number)

    def words(self, row: Row, *what: str) -> list[str]:
        """The row's words, one for each name in `what`."""
        if len(row.words) != len(what):
            raise self.error(row.line, f"expected '{' '.join(what)}' but found {' '.join(row.words)[:60]!r}")
        return row.words

    def numbers(self, row: Row, *what: str) -> list[int | Decimal]:
        return [self.number(row.line, word, name) for word, name in zip(self.words(row, *what), what)]

    def wholes(self, row: Row, *what: str) -> list[int]:
        return [self.whole(row.line, word, name) for word, name in zip(self.words(row, *what), what)]

    def expect_count(self, line: int, stated: int, found: int, what: str) -> None:
        if stated != found:
            raise self.error(line, f"this line promises {stated} {what}, but {found} follow")
