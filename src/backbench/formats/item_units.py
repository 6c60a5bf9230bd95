"""Units and currency signs, in headings and in cells. None is converted, so a column must keep to one."""

import re
from collections.abc import Iterable

from backbench.formats.source import Source

SPELLINGS = {
    "kg": "kg", "kgs": "kg", "kilos": "kg", "kilograms": "kg", "g": "g", "grams": "g", "t": "t", "tons": "t",
    "tonnes": "t", "lb": "lb", "lbs": "lb", "pounds": "lb", "oz": "oz", "usd": "$", "dollars": "$", "eur": "€",
    "euros": "€", "gbp": "£",
}  # fmt: skip
BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
IN_CELL = re.compile(r"^([A-Z]{0,2}[$€£¥₹]|[A-Z]{3}(?=\s))\s?(?=\d)|(?<=\d)\s?([$€£¥₹]|[^\W\d_]{1,9})$")


def words_of(heading: str) -> list[str]:
    """In lower case, without digits and what is in brackets."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", BRACKETED.sub(" ", heading[:100]))
    return re.findall(r"[^\W\d_]+", spaced.lower())


def in_heading(heading: str) -> str:
    """The kg of "Weight (kg)" or "weight_kg"."""
    bracketed = [text.strip().lower() for text in BRACKETED.findall(heading[:100])]
    known = (word for word in (*bracketed, *words_of(heading)) if word in SPELLINGS)
    return next(known, bracketed[0] if bracketed and len(bracketed[0]) <= 3 else "")


def strip_unit(source: Source, lines: list[int], words: list[str], named: Iterable[tuple[int, str]], count: int) -> str:
    """Takes the unit off each word, and returns it. `named` has the lines and units of headings and labels.

    Where nothing names the unit, each of the first `count` words must have it, or none.
    """
    units = {SPELLINGS.get(unit.lower(), unit): line for line, unit in reversed([*named]) if unit}
    is_named, in_cells, bare = bool(units), "", None
    for index, word in enumerate(words):
        if not word.isdigit() and (match := IN_CELL.search(word[:250])):
            in_cells = match[0].strip()
            units.setdefault(SPELLINGS.get(in_cells.lower(), in_cells), lines[index])
            words[index] = word.replace(match[0], "")
        elif index < count:
            bare = bare or lines[index]
    if len(units) > 1:
        (first, _), (second, line) = sorted(units.items(), key=lambda each: each[1])[:2]
        raise source.error(line, f"there are amounts in {first[:20]} and in {second[:20]}; use one unit")
    if bare and units and not is_named and min(units.values()) in lines[:count]:
        raise source.error(bare, f"other cells of this column are in {in_cells}; give each the unit, or none")
    return in_cells
