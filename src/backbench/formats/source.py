"""An instance file as rows of words, for readers whose errors name the file, the line and the cause."""

import csv
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from backbench.core.errors import InputError
from backbench.core.input_limits import MAX_ITEMS, within

from .delimiters import ALIGNED, DELIMITERS, find_delimiter
from .numerals import CONVENTIONS, TWO_WAY, Marks, Number, parse
from .unpacking import read_text

HEAD_ROWS = 50
DECIMAL_OPTIONS = [f"--decimal {name}" for name in CONVENTIONS]
COMMENT = r"(?:[#%](?![,;\t]|[A-Z/0]+[!?]|N/A)|//).*"  # "#," starts a header, and "#REF!" is a spreadsheet's error
# A comment, Excel's "sep=;", a code fence, a rule, or nothing but separators.
BLANK_LINE = re.compile(rf'\n(?:[^\S\n]*+(?:{COMMENT}|"?sep=.*|```\w{{0,20}} *)|(?:[^\S\n]|[-,;|:+="])*+)(?=\n)')
COMMENTED_NUMBER = re.compile(r"([,;\t] ?[\d.]++) ++#.*")  # but "Box #3" is a name
SEPARATORS = re.compile(r'[;|"]')


class FormatError(InputError):
    """A file does not fit a format, or is ambiguous in it."""

    reached = 0  # the line up to which the file did fit
    options: Sequence[str] = ()  # command-line options that may settle it; each is tried before the user sees it


class Row(NamedTuple):
    line: int
    words: list[str]

    def __str__(self) -> str:
        return repr(" ".join(self.words[:30])[:60])


@dataclass(frozen=True)
class Reading:
    """One instance in a file."""

    fields: dict[str, Any]
    label: str = ""  # its name or line number, in a file that holds several
    optimum: Number | None = None
    names: Sequence[object] = ()  # the file's own names for items or vertices
    format: str = "text"
    remarks: Sequence[str] = ()  # what the reader assumed or left out, for the user to see


@dataclass(frozen=True)
class Source:
    """A file's text, with the options for reading it. `lines`, `rows` and `cells` each go through it anew."""

    path: str
    text: str
    params: Mapping[str, Any] = field(default_factory=dict)
    format: str | None = None  # from --format; if it is set, a reader does not ask whether the file is something else
    decimal: str | None = None

    @classmethod
    def open(cls, path: str, params: Mapping[str, Any], **options: str | None) -> "Source":
        try:
            return cls(path, read_text(path), params, **options)
        except Exception as error:  # a damaged archive or workbook may raise anything
            raise InputError(f"{path}: {getattr(error, 'strerror', None) or str(error)[:200]}") from None

    def error(self, line: int | None, cause: str, *options: str) -> FormatError:
        """Returns an error to raise. Those of `options` under which the file can be read are offered with it."""
        error = FormatError(f"{self.path}, line {line}: {cause}" if line else f"{self.path}: {cause}")
        error.reached, error.options = line or 0, options
        return error

    def line_at(self, match: re.Match[str]) -> int:
        """Returns the line on which a match in `text` ends."""
        return self.text.count("\n", 0, match.end()) + 1

    @cached_property
    def _content(self) -> tuple[str, int]:
        """The text with its blank lines emptied, so that the others keep their numbers, and how many others remain."""
        text, blank = BLANK_LINE.subn("\n", f"\n{self.text}\n")
        if not (length := text.count("\n") - 1 - blank):
            raise self.error(None, "the file is empty")
        return text, length

    @property
    def length(self) -> int:
        """The number of lines to read. It is quick, so check a count or a limit against it before reading them."""
        return self._content[1]

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yields the numbered lines, without empty ones and comments."""
        for number, match in enumerate(re.finditer(r"(.*)\n", self._content[0])):
            if line := match[1]:
                if len(line) > MAX_ITEMS:
                    within(max(map(line.count, f"{DELIMITERS} ")), MAX_ITEMS, f"items or cells in line {number}")
                yield number, line

    @cached_property
    def delimiter(self) -> str | None:
        """The character between cells, or None for white space."""
        return find_delimiter((line for _, line in islice(self.lines(), HEAD_ROWS)), self.decimal)

    def rows(self) -> Iterator[Row]:
        """Yields the lines as words, separated by white space or any delimiter."""
        has_commas = self.delimiter == ","
        for number, line in self.lines():
            line = line.partition(" #")[0]
            yield Row(number, SEPARATORS.sub(" ", line.replace(",", " ") if has_commas else line).split() or [line])

    @cached_property
    def head(self) -> list[Row]:
        """The first rows."""
        return list(islice(self.rows(), HEAD_ROWS))

    @cached_property
    def all_words(self) -> tuple[list[str], Sequence[int]]:
        """Every word of `rows`, and the line of each."""
        words, lines = list[str](), array("i")
        for row in self.rows():
            words += row.words
            lines.fromlist([row.line] * len(row.words))
        return words, lines

    def cells(self, delimiter: str | None) -> Iterator[Row]:
        """Yields the lines as a spreadsheet reads them: a cell may be empty, or hold spaces or quoted delimiters."""
        mark = "\t" if delimiter == ALIGNED else delimiter or " "
        quotes: dict[int, int] = {}  # how many each line of the current row has

        def feed() -> Iterator[str]:
            for number, line in self.lines():
                quotes[number] = line.count('"')
                if " #" in line and '"' not in line:
                    line = COMMENTED_NUMBER.sub(r"\1", line) if delimiter else line.partition(" #")[0]
                if delimiter == ALIGNED:
                    line = re.sub(r"\s{2,}", "\t", line.strip())
                yield (line if delimiter else " ".join(line.split()).rstrip(";")) + "\n"

        try:
            for cells in csv.reader(feed(), delimiter=mark, skipinitialspace=True):
                # Without this, a stray quote would swallow the rows after it.
                if (len(quotes) > 1 or not cells or "\n" in cells[-1]) and sum(quotes.values()) % 2:
                    raise csv.Error("a quote is not closed on this line")
                yield Row(next(iter(quotes)), [cell.strip() for cell in cells] or [""])
                quotes.clear()
        except csv.Error as error:
            raise self.error(min(quotes), f"not a row of cells: {error}") from None

    @cached_property
    def marks(self) -> Marks:
        """The marks that --decimal names. Without it a point starts decimals, except in a file with semicolons."""
        return CONVENTIONS[self.decimal] if self.decimal else Marks("" if self.delimiter == ";" else ".")

    def number(self, line: int, word: str, what: str, marks: Marks | None = None) -> Number:
        """Reads a number of 0 or more, exactly."""
        try:
            number = parse(word, marks or self.marks)
        except ValueError as error:
            raise self.error(line, str(error), *(DECIMAL_OPTIONS if TWO_WAY.fullmatch(word) else ())) from None
        if number is None or number < 0:
            found = repr(word[:40]) if word else "an empty cell"
            raise self.error(line, f"expected {what}, a number of 0 or more, but found {found}")
        return number

    def column(self, lines: Iterable[int], words: list[str], what: str, marks: Marks | None = None) -> list[Number]:
        """Reads many numbers, each distinct word once."""
        numbers: dict[str, Number] = {}
        for line, word in zip(lines, words):
            if word not in numbers:
                numbers[word] = self.number(line, word, what, marks)
        return [numbers[word] for word in words]

    def whole(self, line: int, word: str, what: str) -> int:
        if not isinstance(number := self.number(line, word, what), int):
            raise self.error(line, f"expected {what}, a whole number, but found {word[:40]!r}")
        return number

    def words(self, row: Row, *what: str) -> list[str]:
        """Returns the row's words, which must be one for each name in `what`."""
        if len(row.words) != len(what):
            raise self.error(row.line, f"expected '{' '.join(what)}' but found {row}")
        return row.words

    def numbers(self, row: Row, *what: str) -> list[Number]:
        return [self.number(row.line, word, name) for word, name in zip(self.words(row, *what), what)]

    def wholes(self, row: Row, *what: str) -> list[int]:
        return [self.whole(row.line, word, name) for word, name in zip(self.words(row, *what), what)]

    def expect_count(self, line: int, stated: Number, found: int, what: str, *options: str) -> None:
        """Raises an error if a count that the file states is wrong."""
        if stated != found:
            raise self.error(line, f"this line promises {stated:,} {what}, but {found:,} follow", *options)


Reader = Callable[[Source], Iterable[Reading]]
