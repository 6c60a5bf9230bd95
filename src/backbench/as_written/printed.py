"""Finds numbers, lists and boards among the prompts and prose that code prints."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, groupby
from typing import Any, NamedTuple

# A dash is a minus only where a number can start, so that 0-2-1 and 0->2 are paths.
NUMBER = r"(?:(?<![^\s\[(,:=])-)?(?:\d{1,200}(?:\.\d{1,200})?(?:e[+-]?\d{1,3}\b)?|\b(?a:inf|infinity|nan)\b)"
TOKEN = re.compile(rf"({NUMBER})|([^\W\d_]+)|[\n:=]", re.IGNORECASE)
COLOUR = re.compile(r"\x1b\[[\d;]*[a-zA-Z]")
THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
ELLIPSIS = re.compile(r"\d[ ,>-]{0,5}(\.\.\.|…)")
CELL = re.compile(r"-?\d+|\S{1,2}|True|False|")
RULE = re.compile(r"(?=.*[+─])[\s+─-╿-]*")
SAYS_NONE = re.compile(
    r"\bno\b(?!\.? of\b)|\b(not|none|nothing|false|cannot|impossible|infeasible|unsolvable|fail\w*)\b"
    r"|n't|^-1$|不|无|没",
    re.I,
)
LABEL_WORDS = 3
MAX_LABELS = 40

Number = int | float


class Passage(NamedTuple):
    """The numbers between two words, in rows that end at a line break, a colon or an equals sign."""

    label: list[str]
    """The last few words before them, in lower case."""
    rows: list[list[Number]]
    following: list[str]
    """The next word, if it is on the same line."""


class Printed:
    def __init__(self, text: str) -> None:
        self.text = COLOUR.sub("", text)

    def parts(self) -> Iterator[str]:
        """Name each place that `select` knows in this text, the most particular first."""
        ends = (" ".join(each.label[-length:]) for each in reversed(self.passages) for length in (2, LABEL_WORDS, 1))
        for label in list(dict.fromkeys(filter(None, ends)))[:MAX_LABELS]:
            yield from (f"{way} after: {label}" for way in ("number", "rows", "list", "first numbers"))
        yield from dict.fromkeys(
            f"number before: {word}" for each in self.passages[-MAX_LABELS:] for word in each.following
        )
        yield from ("only number", "last number", "first number", "boards", "rows", "last lines", "last words")

    def select(self, part: str, grid: tuple[int, int] | None) -> list[Any] | None:
        """Return all that stands in a part, or None if that is no part's name."""
        way, _, label = part.partition(": ")
        if "number" in way.split() and self._without_thousands:  # in a list, 1,000 is two numbers
            return self._without_thousands.select(part, grid)
        words = label.split()
        passages = [each for each in self.passages if each.label[len(each.label) - len(words) :] == words]
        lists = [list(chain(*each.rows)) for each in passages]
        match way:
            case "number after":
                return [each[0] for each in lists]
            case "number before":
                return [each.rows[-1][-1] for each in self.passages if each.following == words]
            case "rows after" | "rows":
                return [row for each in passages for row in each.rows]
            case "list after":
                return lists
            case "last lines":
                return lists[-1:]
            case "first numbers after":
                return [[each[0] for each in lists]] if lists else []
            case "only number":
                return lists[0] if list(map(len, lists)) == [1] else []
            case "last number":
                return lists[-1][-1:] if lists else []
            case "first number":
                return lists[0][:1] if lists else []
            case "boards":
                return list(self._boards(*grid)) if grid else []
            case "last words":
                return [not SAYS_NONE.search(self.last_line)] if self.last_line else []
        return None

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
    def has_table(self) -> bool:
        """Whether there are three lines in a row that could be rows of a board, of any size."""
        return "rrr" in "".join("r" if _board_rows(line, max(3, len(line.split()))) else " " for line in self._lines())

    @cached_property
    def passages(self) -> list[Passage]:
        passages: list[Passage] = []
        words: list[str] = []
        previous = "\n"
        for token in TOKEN.finditer(self.text):
            number, word = token.groups()
            if number:
                if not passages or words:
                    passages.append(Passage(words[-LABEL_WORDS:], [[]], []))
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
