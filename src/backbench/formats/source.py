"""An instance file as rows of words, for readers whose errors name the file, the line and the cause."""

import csv
import logging
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from backbench.core.errors import InputError
from backbench.core.input_limits import MAX_FILE_MB, MAX_ITEMS, MAX_LINES, within
from backbench.formats.delimiters import ALIGNED, DELIMITERS, find_delimiter
from backbench.formats.numerals import CONVENTIONS, Marks, Number, parse

HEAD_ROWS = 50
# A line with nothing to read: a comment ("#," starts a header), bare separators, a rule, a code fence, Excel's "sep=;".
IDLE_LINE = re.compile(r'\n(?:[^\S\n]*+(?:[#%](?![,;\t])|//|```|"?sep=).*|(?:[^\S\n]|[-,;|:+="])*+)(?=\n)')
ROW_OR_COMMENT = re.compile(r"\n[#%][^\s#%][^\n,;\t]*+[,;\t]")
COMMENTED_NUMBER = re.compile(r"([,;\t] ?[\d.]++) ++#.*")  # but "Box #3" is a name
SEPARATORS = re.compile(r'[\s;|"]+')

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # its warning would repeat our error


class Row(NamedTuple):
    line: int
    words: list[str]

    def __str__(self) -> str:
        return repr(" ".join(self.words[:30])[:60])


@dataclass(frozen=True)
class Reading:
    """One instance in a file."""

    fields: dict[str, Any]
    label: str = ""
    """Its name or line number, in a file that holds several."""
    optimum: Number | None = None
    names: Sequence[object] = ()
    """The file's own names for items or vertices."""
    format: str = "text"
    remarks: Sequence[str] = ()
    """What the reader assumed or left out, for the user to see."""
    lookalikes: Sequence[str] = ()
    """Formats that the content cannot be told from, so that naming one is no mistake."""


@dataclass(frozen=True)
class Source:
    """`lines`, `rows` and `cells` each go through the file anew, so that a large one is never held as words."""

    path: str
    text: str
    params: Mapping[str, Any] = field(default_factory=dict)
    format: str | None = None
    """From --format. The user vouches for it, so its reader asks no more whether the file is something else."""
    decimal: str | None = None

    @classmethod
    def open(cls, path: str, params: Mapping[str, Any], **options: str | None) -> "Source":
        from bs4 import UnicodeDammit

        most = MAX_FILE_MB << 20
        try:
            with Path(path).open("rb") as file:
                within(-(-Path(path).stat().st_size >> 20), MAX_FILE_MB, "megabytes")
                data = file.read(most + 1)  # a pipe has no size
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        within(-(-len(data) >> 20), MAX_FILE_MB, "megabytes")
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        if "\0" in (text := decoded.unicode_markup or "") or (text and decoded.contains_replacement_characters):
            cause = "not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark"
            raise InputError(f"{path}: {cause}; save a spreadsheet as CSV, and unpack an archive")
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
        within(text.count("\n"), MAX_LINES, "lines")
        return cls(path, text, params, **options)

    def error(self, line: int | None, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}" if line else f"{self.path}: {cause}")

    def line_at(self, match: re.Match[str]) -> int:
        """Where a match in `text` ends."""
        return self.text.count("\n", 0, match.end()) + 1

    @cached_property
    def _content(self) -> tuple[str, int]:
        """The text with its idle lines emptied, so that the others keep their numbers, and how many those are."""
        text, idle = IDLE_LINE.subn("\n", f"\n{self.text}\n")
        if not (length := text.count("\n") - 1 - idle):
            raise self.error(None, "the file is empty")
        return text, length

    @property
    def length(self) -> int:
        """How many lines there are to read. It is quick, so check a count or a limit against it before reading them."""
        return self._content[1]

    def lines(self) -> Iterator[tuple[int, str]]:
        """The numbered lines, without empty ones and comments."""
        for number, match in enumerate(re.finditer(r"(.*)\n", self._content[0])):
            if line := match[1]:
                if len(line) > MAX_ITEMS:
                    within(max(map(line.count, f"{DELIMITERS} ")), MAX_ITEMS, f"items or cells in line {number}")
                yield number, line

    @cached_property
    def delimiter(self) -> str | None:
        """What parts cells. None stands for white space."""
        return find_delimiter((line for _, line in islice(self.lines(), HEAD_ROWS)), self.decimal)

    def rows(self) -> Iterator[Row]:
        """The lines as words, parted by white space or any delimiter."""
        has_commas = self.delimiter == ","
        for number, line in self.lines():
            line = line.partition(" #")[0]
            yield Row(number, SEPARATORS.sub(" ", line.replace(",", " ") if has_commas else line).split() or [line])

    @cached_property
    def head(self) -> list[Row]:
        """The first rows, from which to tell the format."""
        return list(islice(self.rows(), HEAD_ROWS))

    def cells(self, delimiter: str | None) -> Iterator[Row]:
        """The lines as a spreadsheet reads them: a cell may be empty, or hold spaces or quoted marks."""
        mark = "\t" if delimiter == ALIGNED else delimiter or " "
        starts: list[int] = []  # of the row's lines
        quotes: list[int] = []

        def feed() -> Iterator[str]:
            for number, line in self.lines():
                starts.append(number)
                quotes.append(line.count('"'))
                if " #" in line and '"' not in line:
                    line = COMMENTED_NUMBER.sub(r"\1", line) if delimiter else line.partition(" #")[0]
                if delimiter == ALIGNED:
                    line = re.sub(r"\s{2,}", "\t", line.strip())
                yield (line if delimiter else " ".join(line.split()).rstrip(";")) + "\n"

        try:
            for cells in csv.reader(feed(), delimiter=mark, skipinitialspace=True):
                # Without this, a stray quote would swallow the rows after it.
                if (len(starts) > 1 or "\n" in cells[-1]) and sum(quotes) % 2:
                    raise csv.Error("a quote is not closed on this line")
                yield Row(starts[0], [cell.strip() for cell in cells])
                starts.clear()
                quotes.clear()
        except csv.Error as error:
            raise self.error(starts[0], f"not a row of cells: {error}") from None

    def check_comments(self, after: int) -> None:
        """In a table, `#1,tent,5` after line `after` would vanish as a comment."""
        for match in deque(ROW_OR_COMMENT.finditer(self.text), maxlen=1):
            if (line := self.line_at(match)) > after:
                cure = "quote a row's first cell, or put a space after a comment's mark"
                raise self.error(line, f"this may be a row or a comment; {cure}")

    @cached_property
    def marks(self) -> Marks:
        """What --decimal says. Otherwise a point starts decimals, unless semicolons suggest another custom."""
        return CONVENTIONS[self.decimal] if self.decimal else Marks("" if self.delimiter == ";" else ".")

    def number(self, line: int, word: str, what: str, marks: Marks | None = None) -> Number:
        """A number that is not negative, read exactly."""
        try:
            number = parse(word, marks or self.marks)
        except ValueError as error:
            raise self.error(line, str(error)) from None
        if number is None or number < 0:
            found = repr(word[:40]) if word else "an empty cell"
            raise self.error(line, f"expected {what}, a number of 0 or more, but found {found}")
        return number

    def whole(self, line: int, word: str, what: str) -> int:
        if not isinstance(number := self.number(line, word, what), int):
            raise self.error(line, f"expected {what}, a whole number, but found {word[:40]!r}")
        return number

    def words(self, row: Row, *what: str) -> list[str]:
        """The row's words, one for each name in `what`."""
        if len(row.words) != len(what):
            raise self.error(row.line, f"expected '{' '.join(what)}' but found {row}")
        return row.words

    def numbers(self, row: Row, *what: str) -> list[Number]:
        return [self.number(row.line, word, name) for word, name in zip(self.words(row, *what), what)]

    def wholes(self, row: Row, *what: str) -> list[int]:
        return [self.whole(row.line, word, name) for word, name in zip(self.words(row, *what), what)]

    def expect_count(self, line: int, stated: int, found: int, what: str, otherwise: str = "") -> None:
        """`otherwise` says what to do if the line is no header."""
        if stated != found:
            cure = f"mend the count or the {what}{otherwise and f'. Or, {otherwise}'}"
            raise self.error(line, f"this line promises {stated:,} {what}, but {found:,} follow; {cure}")


Reader = Callable[[Source], Iterable[Reading]]
