"""What code returned and printed, and the parts of that in which an answer or a solution may stand.

A part is named by text, so that a saved test can name it too:

- `result`, `result[1]` or `result['value']`; `each result` if that is a list of solutions;
- a place in the printed text, such as `last number`, `number after: maximum profit` or `boards`;
- anything else is a regular expression, whose groups hold the numbers.
"""

import re
from ast import literal_eval
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import chain, groupby, takewhile
from numbers import Integral
from typing import Any, NamedTuple

from backbench.core.text import brief

RETURNED = re.compile(r"(each )?result((?:\[[^\]]+\])*)")
MAX_DEPTH, MAX_FIELDS = 6, 12
MIN_TEXT_KEPT, TEXT_FOR_EACH_CELL = 10_000, 100
# A dash is a minus only where a number can start, so that 0-2-1 and 0->2 are paths.
NUMBER = r"(?:(?<![^\s\[(,:=])-)?(?:\d{1,200}(?:\.\d{1,200})?(?:e[+-]?\d{1,3}\b)?|\b(?a:inf|infinity|nan)\b)"
TOKEN = re.compile(rf"({NUMBER})|([^\W\d_]+)|[\n:=]", re.IGNORECASE)
NOT_DATA = re.compile(r"\x1b\[[\d;]*[a-zA-Z]|\b0[/-]1(?= ?[kK]nap)")  # colours, and the name 0/1 knapsack
TABLE_INDEX = re.compile(r"(?m)^│ *(\(index\).*|\d+ *)")
WRAPPED = re.compile(r"\[[^\[\]]*\]")
THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
ELLIPSIS = re.compile(r"\d[ ,>-]{0,5}(\.\.\.|…)")
CELL = re.compile(r"-?\d+|\S{1,2}|True|False|")
RULE = re.compile(r"(?=.*[+─])[\s+─-╿-]*")
SAYS_NONE = re.compile(
    r"\bno\b(?!\.? of\b)|\b(not|none|nothing|false|cannot|impossible|infeasible|unsolvable|fail\w*)\b"
    r"|\b(kein\w*|nicht|n[aã]o|aucune?|nessun\w*|nie|brak|tidak|không|нет|не)\b|n't|^-1$|不|无|没",
    re.I,
)
MEASUREMENTS = re.compile(r"\btime|second|\bms\b|elapsed|nodes|iteration|conflicts|branches", re.IGNORECASE)
PROMPT = re.compile(r"\b(enter|input)\b[^:\n]*:?", re.IGNORECASE)
LETTERS = re.compile(r"\b[A-Z](?:[ ,'\"→>-]+[A-Z]\b){2,}")
DIGITS = re.compile(r"^\d{3,10}$", re.MULTILINE)
OPERATION = re.compile(r"job_?(\d{1,9})(?:_|[_ ]task_?)(\d{1,9})", re.IGNORECASE)
INTERVAL = re.compile(r"\[ *(\d{1,30}), *(\d{1,30}) *\]")
MACHINE = re.compile(r"(?im)^\W*(?:machine|m)[ _]*(\d{1,9})\W+?((?:\W*(?:job|j)[ _]*\d+\D{1,12}\d+\D{1,12}\d+)+)")
SQUARE = re.compile(r"\b([a-z])([1-9]\d?)\b")
HEADING = re.compile(r"(?i)(?:select|chosen|taken|picked|includ)[^\d\n]{0,60}: *\n")
BELOW = ", below the heading"
DICTIONARY = re.compile(r"\{[^{}]*\}")
NAMING = re.compile(r"(?m)([^\W\d]*)[^\w\n]*(\d{1,9})\b[^\d\n]*?([^\W\d]+)[^\w\n]*$")
LABEL_WORDS = 3
MAX_LABELS, MAX_NAMING_TEXT = 40, 20_000
WAYS_AFTER_A_LABEL = ("number", "first number", "rows", "list", "first numbers", "later numbers")

Number = int | float


@dataclass
class Output:
    returned: Any = None
    """Plain data: numbers, text, None, lists and dictionaries."""
    text: str = ""
    raised: str = ""
    """The exception with which the code said that there is no solution, if it did."""

    @cached_property
    def printed(self) -> "Printed":
        """Text that is returned is read like text that is printed."""
        return Printed(self.text + (self.returned if isinstance(self.returned, str) else ""))

    def shortened(self, size: int) -> "Output":
        """Leave out the middle of a text that is far longer than one solution of an instance of this size."""
        if len(self.text) <= 2 * (most := MIN_TEXT_KEPT + TEXT_FOR_EACH_CELL * size**2):
            return self
        start, end = self.text[:most].rpartition("\n")[0], self.text[-most:].partition("\n")[2]
        return replace(self, text=f"{start}\n{end}")

    def describe(self, most: int) -> str:
        said = [f"returned {brief(self.returned)[:most]}"] if self.returned is not None else []
        said += [f"printed {end_of(' '.join(self.text.split()), most)!r}"] if self.text.strip() else []
        return f"it raised {self.raised}" if self.raised else f"it {' and '.join(said) or 'gave nothing'}"

    def parts(self) -> list[str]:
        paths = [f"result{path}" for path in _paths(self.returned, 2)]
        return [*(part for path in paths for part in (path, f"each {path}")), *self.printed.parts()]

    def select(self, part: str, grid: tuple[int, int] | None = None) -> list[Any]:
        """Return all that stands in a part, in order. `grid` is the size of a board."""
        if match := RETURNED.fullmatch(part):
            value = self.returned
            try:
                for key in re.findall(r"\[([^\]]+)\]", match[2]):
                    value = value[literal_eval(key)]
            except (LookupError, TypeError):
                value = self.returned if self.returned in (None, False) else None
            return value if match[1] and isinstance(value, list) else [value]
        if (found := self.printed.select(part, grid)) is not None:
            return found
        hits = re.finditer(part, self.printed.text)
        texts = (" ".join(filter(None, hit.groups())) if hit.groups() else hit[0] for hit in hits)
        return [row[0] if len(row := numbers_in(text)) == 1 else row or text for text in texts]


def end_of(text: str, most: int) -> str:
    return text if len(text) <= most else f"...{text[-most:]}"


def _paths(value: Any, depth: int) -> Iterator[str]:
    """Yield the subscripts that lead into a record, such as a pair of a value and a list."""
    yield ""
    is_record = isinstance(value, dict) or (isinstance(value, list) and len({*map(type, value)}) > 1)
    is_pair = isinstance(value, list) and len(value) <= 3
    if depth and (is_record or is_pair) and len(value) <= MAX_FIELDS:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from (f"[{key!r}]{rest}" for rest in _paths(value[key], depth - 1) if "]" not in str(key))


def as_plain_data(value: Any, depth: int = MAX_DEPTH) -> Any:
    """Copy what a function returned. Any collection becomes a list, and any other object its attributes."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, Decimal | Fraction):
        return int(value) if value == int(value) else float(value)
    if not depth:
        return None
    if hasattr(value, "tolist") or hasattr(value, "_asdict"):
        return as_plain_data(value.tolist() if hasattr(value, "tolist") else value._asdict(), depth)
    if isinstance(value, dict):
        return {
            int(key) if isinstance(key, Integral) else str(key): as_plain_data(entry, depth - 1)
            for key, entry in value.items()
        }
    if hasattr(value, "__iter__") and not isinstance(value, type):
        return [as_plain_data(entry, depth - 1) for entry in value]
    return as_plain_data(dict(getattr(value, "__dict__", {})), depth)


class NumberBlock(NamedTuple):
    """The numbers between two words, in rows that end at a line break, a colon or an equals sign."""

    label: list[str]
    """The last few words before them, in lower case."""
    rows: list[list[Number]]
    following: list[str]
    """The next word, if it is on the same line."""


class Printed:
    """Finds numbers, lists and boards among the prompts and prose that code prints."""

    def __init__(self, text: str) -> None:
        # Node.js and NumPy wrap a long list over several lines.
        self.text = WRAPPED.sub(lambda row: " ".join(row[0].split()), NOT_DATA.sub("", text))
        if "(index)" in text:  # console.table numbers its rows and columns
            self.text = TABLE_INDEX.sub("", self.text)

    def parts(self) -> Iterator[str]:
        """Name each place that `select` knows in this text, the most particular first."""
        ends = (
            " ".join(passage.label[-length:]) for passage in reversed(self.passages) for length in (2, LABEL_WORDS, 1)
        )
        for label in list(dict.fromkeys(filter(None, ends)))[:MAX_LABELS]:
            yield from (f"{way} after: {label}" for way in WAYS_AFTER_A_LABEL)
        yield from dict.fromkeys(
            f"number before: {word}" for passage in self.passages[-MAX_LABELS:] for word in passage.following
        )
        yield from ("only number", "last number", "first number", "boards", "rows", "last lines", "last words")
        below = self._below_heading.parts() if self._below_heading else ()
        yield from (part + BELOW for part in below if part.startswith(("first numbers", "lines with")))
        yield from [f"lines with: {words}" for words, rows in self._tables.items() if len(rows) > 1][-MAX_LABELS:]
        yield from ("letters", "digits", "squares", "intervals", "timetable", "brackets", "dictionaries", "names")

    def select(self, part: str, grid: tuple[int, int] | None) -> list[Any] | None:
        """Return all that stands in a part, or None if that is no part's name."""
        if part.endswith(BELOW):
            return (self._below_heading or self).select(part.removesuffix(BELOW), grid)
        way, _, label = part.partition(": ")
        if "number" in way.split() and self._without_thousands:  # in a list, 1,000 is two numbers
            return self._without_thousands.select(part, grid)
        words = label.split()
        passages = [passage for passage in self.passages if not words or passage.label[-len(words) :] == words]
        lists = [list(chain(*passage.rows)) for passage in passages]
        match way:
            case "number after":
                return [numbers[0] for numbers in lists]
            case "number before":
                return [passage.rows[-1][-1] for passage in self.passages if passage.following == words]
            case "rows after" | "rows":
                return [row for passage in passages for row in passage.rows]
            case "list after":
                return lists
            case "last lines":
                return lists[-1:]
            case "first numbers after":
                return [[numbers[0] for numbers in lists]] if lists else []
            case "later numbers after":  # Colour 1: 0 2 5
                return [[numbers[1:] for numbers in lists]] if lists else []
            case "only number":
                return lists[0] if list(map(len, lists)) == [1] else []
            case "last number":
                return lists[-1][-1:] if lists else []
            case "first number" | "first number after":
                return lists[0][:1] if lists else []
            case "boards":
                return list(self._boards(*grid)) if grid else []
            case "lines with":
                table = self._tables.get(label, [])
                if grid and len(table) > (height := grid[0]):  # it may hold several boards, with a line for each row
                    return [table, *(table[start : start + height] for start in range(0, len(table), height))]
                return [table] if table else []
            case "letters":  # A -> C -> B
                return [
                    [ord(letter) - ord("A") for letter in row if letter.isupper()] for row in LETTERS.findall(self.text)
                ]
            case "digits":  # 02130, which can be read only while every number has one digit
                return [list(map(int, row)) for row in DIGITS.findall(self.text)]
            case "intervals":  # a row of labels such as job_0_task_1, and below it a row such as [3,5]
                operations, spans = OPERATION.findall(self.text), INTERVAL.findall(self.text)
                rows = [list(map(int, (*operation, *span))) for operation, span in zip(operations, spans)]
                return [rows] if rows else []
            case "timetable":  # for each machine, its jobs with two numbers each, as in M0: J1(0-2) J0(2-5)
                shown = {machine: numbers_in(jobs.replace("-", " ")) for machine, jobs in MACHINE.findall(self.text)}
                return (
                    [[jobs[at : at + 3] for jobs in shown.values() for at in range(0, len(jobs), 3)]] if shown else []
                )
            case "squares":  # a1 b3
                return (
                    [[[int(row), ord(file) - ord("a") + 1] for file, row in SQUARE.findall(self.text)]] if grid else []
                )
            case "brackets":
                return list(map(numbers_in, WRAPPED.findall(self.text)))
            case "names":  # lines such as "Vertex 2 is red", gathered by the word before their number
                names: dict[str, dict[int, str]] = defaultdict(dict)
                for word, number, name in NAMING.findall(self.text[-MAX_NAMING_TEXT:]):
                    names[word][int(number)] = name
                return list(names.values())
            case "dictionaries":
                return [dict(_entries(text)) for text in DICTIONARY.findall(self.text)]
            case "last words":
                return [not SAYS_NONE.search(self.last_line)] if self.last_line else []
        return None

    def stands_out(self, label: str) -> bool:
        """Whether the number after a label belongs to it: it is on the label's line, or no other number follows it."""
        is_beside = re.search(rf"{re.escape(label.split()[-1])}[^\w\n]*\d", self.text, re.IGNORECASE)
        return bool(is_beside) or all(len(row) == 1 for row in self.select(f"list after: {label}", None) or ())

    @cached_property
    def last_line(self) -> str:
        """The last line that holds anything, without a prompt before it."""
        line = self.text.rstrip().rpartition("\n")[2]
        return (line.rpartition(":")[2].strip() or line).strip()

    @property
    def ends_in_none(self) -> bool:
        """Whether the last line says that there is none, and has no number that could be the answer."""
        return bool(SAYS_NONE.search(self.last_line)) and not re.search(r"\d", self.last_line)

    @cached_property
    def closes_with_none(self) -> bool:
        """Whether it says that there is none after all its results, with at most a timing or a farewell after that."""
        lines = self.text.rstrip().splitlines()[::-1]
        closing = takewhile(lambda line: MEASUREMENTS.search(line) or not re.search(r"\d", line), lines)
        return any(map(SAYS_NONE.search, [*lines[:2], *closing]))

    @cached_property
    def has_table(self) -> bool:
        """Whether there are three lines in a row that could be rows of a board, of any size."""
        return "rrr" in "".join("r" if _board_rows(line, max(3, len(line.split()))) else " " for line in self._lines())

    @cached_property
    def passages(self) -> list[NumberBlock]:
        passages: list[NumberBlock] = []
        words: list[str] = []
        previous = "\n"
        for token in TOKEN.finditer(self.text):
            number, word = token.groups()
            if number:
                if not passages or words:
                    passages.append(NumberBlock(words[-LABEL_WORDS:], [[]], []))
                    words = []
                elif previous != "number":
                    passages[-1].rows.append([])
                passages[-1].rows[-1].append(_number(number))
            elif word:
                if previous == "number":
                    passages[-1].following.append(word.lower())
                words = [*(words if previous == "word" else ()), word.lower()]
            previous = "number" if number else "word" if word else "break"
        return passages

    @cached_property
    def _tables(self) -> dict[str, list[list[Number]]]:
        """Gather the lines that have the same words, as rows of their numbers. A heading's number goes before them."""
        tables, heading = defaultdict(list), list[Number]()
        for line in self.text.splitlines():
            row = numbers_in(line := PROMPT.sub("", line))
            if len(row) == 1 and line.rstrip().endswith(":"):
                heading = row
            elif len(row) > 1:
                tables[" ".join(re.findall(r"[^\W\d_]+", line.lower())[:LABEL_WORDS]) or "no words"].append(
                    heading + row
                )
        return dict(tables)

    @cached_property
    def _below_heading(self) -> "Printed | None":
        """What follows the last heading of a choice. The same words above it may be prompts, or the instance."""
        *above, below = HEADING.split(self.text)
        return Printed(below) if above else None

    @cached_property
    def _without_thousands(self) -> "Printed | None":
        return Printed(THOUSANDS.sub("", self.text)) if THOUSANDS.search(self.text) else None

    def _lines(self) -> Iterator[str]:
        """Yield the lines that are neither blank nor a rule between a board's rows."""
        return (line for line in self.text.splitlines() if line.strip() and not RULE.fullmatch(line))

    def _boards(self, rows: int, cols: int) -> Iterator[list[list[Any]]]:
        for is_board, group in groupby((_board_rows(line, cols) for line in self._lines()), bool):
            block = list(chain(*group))
            if is_board and len(block) % rows:  # rules between the rows, or a row that numbers the columns
                block = [row for row in block if len({*row}) > 1]
            for start in range(len(block) % rows, len(block), rows):
                yield block[start : start + rows]


def _entries(dictionary: str) -> Iterator[tuple[int, int | str]]:
    """Yield the entries of a printed dictionary, such as {0: 2, 1: 0} or {0=red, 1=blue}."""
    for key, value in re.findall(r"(\d{1,9})'?(?::|=>?| =>) *'?(\w{1,30})", dictionary):
        yield int(key), int(value) if value.isdecimal() else value


def _board_rows(line: str, cols: int) -> list[list[Any]]:
    """Return the rows of a board that a line ends in: one, none, or several if it is a nested list."""
    line = re.sub("[│┃║]", "|", line.rpartition(":")[2])
    if line.count("|") == cols + 1:
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
    else:
        cells = re.findall(r"[^\s|,\[\]'\"]+", line)
    if cols > 1 and all(len(cell) == cols and len({*cell}) <= 3 and not {*cell} & {*"23456789"} for cell in cells):
        cells = cells if len(cells) == cols == 2 else list("".join(cells))  # a row without spaces, such as .Q..
    if len(cells) % cols:  # a prompt or the row's number may come first, but no corner of a larger board counts
        before, cells = cells[:-cols], cells[-cols:]
        is_numbered = len(before) == 1 and before[0].isdecimal() and not any(map(str.isdecimal, cells))
        if all(map(CELL.fullmatch, before)) and not is_numbered:
            return []
    if len(cells) < cols or not all(map(CELL.fullmatch, cells)):
        return []
    values = [int(cell) if re.fullmatch(r"-?\d{1,9}", cell) else cell for cell in cells]
    return [values[start : start + cols] for start in range(0, len(values), cols)]


def numbers_in(text: str) -> list[Number]:
    return list(map(_number, re.findall(NUMBER, text, re.IGNORECASE)))


def _number(text: str) -> Number:
    whole, _, fraction = text.partition(".")
    return int(whole) if whole.lstrip("-").isdecimal() and not fraction.strip("0") else float(text)
