"""An instance file as rows of words, for readers whose errors name the file, the line and the cause.

A reader takes a `Source` and yields a `Reading` for each instance in it. Below those two come the steps that make
a `Source`: finding the delimiter between cells, and turning the file's bytes into text.
"""

import csv
import gzip
import io
import re
import warnings
import zipfile
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from backbench.core.errors import InputError
from backbench.core.input_limits import MAX_EDGES, MAX_FILE_MB, MAX_ITEMS, MAX_LINES, within

from .numerals import CONVENTIONS, GROUPED, LONGEST, TWO_WAY, Marks, Number, is_number, parse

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
    places: int = 0  # the decimal places by which the reader itself has scaled the answer up
    drift: float = 0  # how far the reader's own rounding may have moved that scaled answer


@dataclass(frozen=True)
class Source:
    """A file's text, with the options for reading it. `lines`, `rows` and `cells` each start again from the top."""

    path: str
    text: str
    params: Mapping[str, Any] = field(default_factory=dict)
    format: str | None = None  # from --format; if it is set, a reader does not ask whether the file is something else
    decimal: str | None = None
    sheets: Mapping[str, str] = field(default_factory=dict)  # if a workbook has several with data; `text` is then empty

    @classmethod
    def open(
        cls, path: str, params: Mapping[str, Any], format: str | None = None, decimal: str | None = None
    ) -> "Source":
        try:
            texts = read_texts(path)
        except Exception as error:  # a damaged archive or workbook may raise anything
            raise InputError(f"{path}: {getattr(error, 'strerror', None) or str(error)[:200]}") from None
        if len(texts) > 1:
            return cls(path, "", params, format, decimal, texts)
        return cls(path, texts.popitem()[1], params, format, decimal)

    def sheet(self, title: str) -> "Source":
        """Returns one of `sheets` as a file of its own."""
        return replace(self, path=f"{self.path}, sheet {title!r}", text=self.sheets[title], sheets={})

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
        if self.sheets:
            raise self.error(None, f"expected data on one sheet, but found it on {', '.join(self.sheets)[:100]}")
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


DELIMITERS = ";\t,|"  # a comma may also be a decimal mark, so it loses a tie
ALIGNED = "  "  # stands for tabs, or two spaces or more
# A comma or semicolon in these is no delimiter: quotes, networkx's attributes, a comment, the end of a MATLAB row.
IGNORED = re.compile(r'(")[^"]*"|\{.*|(?<=\d) +# .*|(?<=\d);$')


def find_delimiter(first_lines: Iterable[str], decimal: str | None) -> str | None:
    """Returns the delimiter that is on the most lines in a row, or None for white space.

    csv.Sniffer is no help here, as titles and decimal commas mislead it.
    """
    head = [IGNORED.sub(r"\1", line[:10_000]).strip(" ") for line in first_lines]

    def longest_run(mark: str) -> int:
        return max(sum(run) for _, run in groupby(mark in line for line in head))

    # A title may hold any mark, so only those in the last two lines are candidates.
    mark = max((mark for mark in DELIMITERS if mark in "".join(head[-2:])), key=longest_run, default=None)
    rows = [line.partition(" #")[0].split() for line in head]
    is_aligned_by_hand = len({line.count("\t") for line in head}) > len({*map(len, rows)}) == 1
    if (mark == "\t" and is_aligned_by_hand) or (mark == "," and _commas_are_in_numbers(rows, decimal)):
        return None
    return mark


def _commas_are_in_numbers(rows: list[list[str]], decimal: str | None) -> bool:
    """Returns True if spaces separate the numbers, or if --decimal says so."""
    words = [word for row in rows for word in row]
    if not all(is_number(word) and word == word.strip(",") for word in words):
        return False
    if decimal == "comma" or all(len(row) > 1 for row in rows):
        return True
    return decimal == "point" and all(GROUPED.fullmatch(word[:LONGEST]) for word in words if "," in word)


# A byte-order mark comes before these. Latin-1 fits any bytes, so the library never goes on to ask a detector.
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
# A workbook that a program wrote has these. They would read as empty cells.
UNSAVED_FORMULA = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')


def read_texts(path: str) -> dict[str, str]:
    """Returns the file's text, or a workbook's sheets as CSV, by their titles."""
    _check_size(Path(path).stat().st_size)
    with Path(path).open("rb") as file:
        is_gzip = file.peek(2).startswith(b"\x1f\x8b")
        data = (gzip.GzipFile(fileobj=file) if is_gzip else file).read((MAX_FILE_MB << 20) + 1)
    _check_size(len(data))
    if data.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in data:
        with warnings.catch_warnings(action="ignore"):  # they concern styles and other things that are not read
            return {title: _decoded(text.encode()) for title, text in _sheets_as_csv(io.BytesIO(data)).items()}
    return {"": _decoded(_unpacked_dimacs(data))}


def _decoded(data: bytes) -> str:
    """Returns the text with Unix line ends."""
    from bs4 import UnicodeDammit

    if not data:  # the library would log a warning
        return ""
    decoded = UnicodeDammit(data, user_encodings=ENCODINGS)
    text = decoded.unicode_markup or ""
    if "\0" in text or decoded.original_encoding == "latin-1":
        cause = "not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark"
        raise ValueError(f"{cause}; save a spreadsheet as CSV or .xlsx, and unpack an archive other than gzip")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    within(text.count("\n"), MAX_LINES, "lines")
    return text


def _check_size(size: int) -> None:
    within((size + (1 << 20) - 1) >> 20, MAX_FILE_MB, "megabytes")


def _unpacked_dimacs(data: bytes) -> bytes:
    """Returns a binary DIMACS graph in the text format, and any other file as it is.

    The file holds the length of its preamble, the preamble, and a bit for each entry in the lower half of the matrix.
    """
    if not (length := re.match(rb"(\d{1,6})\n(?=[cp]\s)", data)):
        return data
    start = length.end() + int(length[1])
    preamble = data[length.end() : start]
    if not (header := re.search(rb"(?m)^p +[a-z]+ +(\d{1,9}) ", preamble)):
        return data
    n, bits = int(header[1]), data[start:]
    if len(bits) != (n // 8 + 1) * (n // 8 * 4 + n % 8):  # row u has u // 8 + 1 bytes
        raise ValueError(
            f"as a binary DIMACS graph of {n:,} vertices, this file has the wrong length; is it cut short?"
        )
    within(int.from_bytes(bits).bit_count(), MAX_EDGES, "edges")
    lines, rows = [preamble], io.BytesIO(bits)
    for u in range(n):
        width = u // 8 + 1
        row = f"{int.from_bytes(rows.read(width)):0{8 * width}b}"
        lines += (b"e %d %d" % (u + 1, one.end()) for one in re.finditer("1", row[: u + 1]))
    return b"\n".join(lines)


def _sheets_as_csv(file: io.BytesIO) -> dict[str, str]:
    """Returns the sheets that have data. A sheet with only a column of words is taken for notes."""
    from openpyxl import load_workbook

    archive = zipfile.ZipFile(file)
    _check_size(sum(member.file_size for member in archive.infolist()))
    if any(UNSAVED_FORMULA.search(archive.read(name)) for name in archive.namelist() if "/worksheets/" in name):
        raise ValueError("a formula has no saved value; open the workbook in a spreadsheet, and save it")
    texts, size = {}, 0
    for sheet in load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets:
        sheet.reset_dimensions()  # some programs state too small a range, which would hide rows
        text = io.StringIO()
        for number, row in enumerate(sheet.values, 1):
            # Excel keeps 15 digits. The empty last cell shows the delimiter even if there is one column.
            csv.writer(text).writerow([*(f"{x:.15g}" if isinstance(x, float) else x for x in row), ""])
            within(number, MAX_LINES, "lines")
            _check_size(size + text.tell())
            if len(row) - row.count(None) > 1 or any(isinstance(x, int | float) for x in row):
                texts[sheet.title] = text
        size += text.tell()
    if not texts:
        raise ValueError("no sheet has data")
    return {title: text.getvalue() for title, text in texts.items()}
