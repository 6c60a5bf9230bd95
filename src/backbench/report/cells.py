"""A table that the terminal, the page, a picture, LaTeX and Markdown can each show, and how figures are written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from os.path import commonprefix
from typing import Any, NamedTuple

Row = Mapping[Any, Any]
GAP_MEANING = "Gap: distance from the best known value, as a share of it."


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
    head: list[str]
    rows: list[list[Cell]]
    terms: list[str] = field(default_factory=list)
    """A sentence for each term that needs one."""
    groups: list[str] = field(default_factory=list)
    """For each column, the heading that it shares with its neighbours."""

    @property
    def legend(self) -> str:
        """The terms, for a form that draws the bars."""
        has_bars = any(cell.bar for row in self.rows for cell in row)
        return " ".join([*self.terms, *(["Bars: the size, on a logarithmic scale."] if has_bars else [])])


def seconds(time: float) -> str:
    return f"{digits(time * 1000)} ms" if time < 0.9995 else f"{digits(time)} s"


def percent(share: float) -> str:
    return f"{digits(100 * share)}%" if 1e-6 <= share < 1e6 else f"{100 * share:.2g}%"


def count(number: float) -> str:
    """Write a count of instances, which is a fraction if only some seeds count."""
    return f"{number:,.0f}" if number == round(number) else f"{number:,.2f}".removesuffix("0")


def digits(number: float) -> str:
    return f"{Decimal(f'{number:.{2 if number < 1 else 3}g}'):,f}"


def without_folder(names: Sequence[str]) -> list[str]:
    """Remove the folder that all the names start with."""
    start = commonprefix(names)  # noqa: RUF071 (it is cut back to a folder below)
    shared = start.partition("#")[0].rfind("/") + 1
    return [name[shared:] for name in names]
