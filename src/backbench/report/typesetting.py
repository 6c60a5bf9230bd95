"""A table, and how it is written: as plain rows, LaTeX, Markdown or a picture. A label stays text in each."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from os.path import commonprefix
from textwrap import wrap
from typing import NamedTuple

from backbench.analysis.order import HAND_WRITTEN, MODEL
from backbench.core.canvas import BLUE, GREEN, INK, PALE, RED, Canvas
from backbench.core.text import printable

HEADING_WIDTH = 11
LATEX_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*-`'"},  # they would be read as part of a \\, or join into ligatures
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': r'\texttt{"}',
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "≥": r"$\geq$",
}
# What pdfLaTeX sets without any package: ASCII, these letters, and Western and Central European accents.
LATEX_LETTERS = "ßøØæÆœŒłŁµàáâãäåçèéêëìíîïñòóôõöùúûüýÿÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÑÒÓÔÕÖÙÚÛÜÝćčěńňőřśšşťůűźżžğĆČŘŚŠŽ"
KIND_COLOURS = {HAND_WRITTEN: (BLUE, "#D6E8F3"), MODEL: (GREEN, "#D3EFE6"), "wrong": (RED, "white")}


class Cell(NamedTuple):
    text: str = ""
    note: str = ""
    """Smaller text, under the first."""
    best: bool = False
    bar: float = 0.0
    kind: str = ""
    """The kind of solver that the cell is about, or "wrong". It picks the colour."""


@dataclass(frozen=True)
class Table:
    """The first column is of labels, and the others of figures."""

    caption: str
    head: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    footnotes: Sequence[str] = ()
    """A sentence for each mark in the table."""
    groups: Sequence[str] = ()
    """For each column, the heading that it shares with its neighbours."""


def qualified(text: str, note: str) -> str:
    return f"{text} ({note})" if note else text


def without_folder(names: Sequence[str]) -> list[str]:
    """Remove the folder that all the names start with."""
    start = commonprefix(names)  # noqa: RUF071 (it is cut back to a folder below)
    shared = start.partition("#")[0].rfind("/") + 1
    return [name[shared:] for name in names]


def spans(table: Table) -> list[tuple[str, int]]:
    """Return each heading of a group, with the number of columns under it."""
    return [(name, len(list(columns))) for name, columns in groupby(table.groups)]


def plain_blocks(table: Table, width: int) -> list[list[list[str]]]:
    """Return the table as blocks of rows that fit the width, so that no figure is broken. Each repeats the labels."""
    bodies = [[qualified(cell.text, cell.note) for cell in column] for column in zip(*table.rows)]
    heads = [_wrapped(heading, max(HEADING_WIDTH, *map(len, body))) for heading, body in zip(table.head, bodies)]
    height = max(map(len, heads))
    groups = [[text] for name, span in spans(table) for text in [name, *[""] * (span - 1)]] or [[]] * len(heads)
    columns = [[*group, *[""] * (height - len(head)), *head, *body] for group, head, body in zip(groups, heads, bodies)]
    blocks = [columns[:2]]
    for column in columns[2:]:
        if _width([*blocks[-1], column]) > width:
            blocks.append(columns[:1])
        blocks[-1].append(column)
    return [[list(row) for row in zip(*block) if any(row)] for block in blocks]


def _wrapped(heading: str, width: int) -> list[str]:
    return wrap(heading, width, break_long_words=False, break_on_hyphens=False)


def _width(columns: list[list[str]]) -> int:
    return sum(max(map(len, column)) + 2 for column in columns) - 2


def to_latex(tables: Iterable[Table]) -> str:
    """Return a `tabular` for each table, with its caption as a comment. They need no package."""
    parts = []
    for table in tables:
        lines = [f"% {_latex(text)}" for text in (table.caption, *table.footnotes)]
        lines += [f"\\begin{{tabular}}{{l{'r' * (len(table.head) - 1)}}}", r"\hline"]
        if table.groups:
            lines.append(_latex_row(f"\\multicolumn{{{n}}}{{c}}{{{_latex(name)}}}" for name, n in spans(table)))
        lines += [_latex_row(map(_latex_heading, table.head)), r"\hline"]
        lines += [_latex_row(map(_latex_cell, row)) for row in table.rows]
        parts.append("\n".join([*lines, r"\hline", r"\end{tabular}", ""]))
    return "\n".join(parts)


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex_heading(heading: str) -> str:
    text = r" \\ ".join(map(_latex, lines := _wrapped(heading, HEADING_WIDTH)))
    return f"\\shortstack[r]{{{text}}}" if len(lines) > 1 else text


def _latex_cell(cell: Cell) -> str:
    text = _latex(cell.text)
    return qualified(f"\\textbf{{{text}}}" if cell.best else text, _latex(cell.note))


def _latex(text: str) -> str:
    def written(letter: str) -> str:
        can_be_set = " " <= letter <= "~" or letter in LATEX_LETTERS
        return LATEX_SIGNS.get(letter, letter) if can_be_set else f"(U+{ord(letter):04X})"

    text = "".join(map(written, unicodedata.normalize("NFC", " ".join(text.split()))))
    return re.sub(r"(?<=\w)\{([-'*\[\]])\}(?!\{)", r"\1", text)  # after a letter they are harmless


def to_markdown(tables: Iterable[Table]) -> str:
    parts = []
    for table in tables:
        head = [qualified(name, group) for name, group in zip(table.head, table.groups)] or table.head
        rows = [map(_markdown, head), ["---", *["---:"] * (len(head) - 1)]]
        rows += [map(_markdown_cell, row) for row in table.rows]
        body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        parts.append(f"{_markdown(table.caption)}:\n\n{body}\n")
        parts += [f"{_markdown(footnote)}\n" for footnote in table.footnotes]
    return "\n".join(parts)


def _markdown_cell(cell: Cell) -> str:
    text = _markdown(cell.text)
    return qualified(f"**{text}**" if cell.best else text, _markdown(cell.note))


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(" ".join(text.split())))


def to_svg(table: Table) -> str:
    """Draw the table, with its bars, and with its best cells in the colour of their kind of solver."""
    columns = zip(map(Cell, table.head), *table.rows)
    widths = [20 + max(max(7.6 * len(cell.text), 5.8 * len(cell.note), 64) for cell in column) for column in columns]
    lefts = list(accumulate(widths, initial=12.0))
    height = 42 if any(cell.note for row in table.rows for cell in row) else 28
    top = 80 if table.groups else 60
    footnotes = [line for footnote in table.footnotes for line in wrap(footnote, int(lefts[-1] / 5.6))]
    bottom = top + height * len(table.rows)
    canvas = Canvas(max(lefts[-1], 7.4 * len(table.caption)) + 12, bottom + 22 + 15 * len(footnotes))
    canvas.text(lefts[0], 18, table.caption, 14, "start")
    at = 0
    for name, span in spans(table):
        if name:
            colour = KIND_COLOURS.get(name, (INK,))[0]
            canvas.text(lefts[at] + 6, 44, name, 12, "start", colour)
            canvas.line(((lefts[at] + 2, 54), (lefts[at + span] - 2, 54)), colour, 2)
        at += span
    for left, name in zip(lefts, table.head):
        canvas.text(left + 6, top - 13, name, 13, "start")
    for y, row in zip(range(top, bottom, height), table.rows):
        canvas.line(((lefts[0], y), (lefts[-1], y)), PALE)
        for left, width, cell in zip(lefts, widths, row):
            colour, tint = KIND_COLOURS.get(cell.kind, (INK, PALE))
            if cell.best:
                canvas.box(left + 1, y + 1, width - 2, height - 2, tint)
            if cell.bar:
                canvas.box(left + 6, y + 21, 64 * cell.bar, 3, colour)
            canvas.text(left + 6, y + 12, cell.text, 13, "start", RED if cell.kind == "wrong" else INK)
            canvas.text(left + 6, y + 32, cell.note, 10, "start", "#666666")
    for index, line in enumerate(footnotes):
        canvas.text(lefts[0], bottom + 16 + 15 * index, line, 11, "start", "#666666")
    return canvas.svg()
