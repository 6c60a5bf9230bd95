"""Numbers as people and spreadsheets write them, read exactly."""

import re
from collections.abc import Iterable
from decimal import Context, Decimal, localcontext
from typing import NamedTuple

from backbench.core.input_limits import MAX_DIGITS, MAX_PLACES, within

Number = int | Decimal

PLAIN = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
GROUPED = re.compile(r"[1-9]\d{0,2}([,. \xa0\u202f'\u2019])\d{3}(\1\d{3})*((?!\1)[,.]\d+)?", re.ASCII)
TWO_WAY = re.compile(r"[1-9]\d{0,2}([,.])\d{3}", re.ASCII)
LONGEST = 2 * MAX_DIGITS
LARGEST = Decimal(10**MAX_DIGITS)
EXACT = Context(prec=2 * LONGEST)


class Marks(NamedTuple):
    """Which of the comma and the point are known to start decimals, and to separate thousands."""

    decimal: str = ""
    thousands: str = ""


CONVENTIONS = {"point": Marks(".", ","), "comma": Marks(",", ".")}


def is_number(word: str) -> bool:
    return bool(PLAIN.fullmatch(word.replace(",", ".")) or (len(word) < LONGEST and GROUPED.fullmatch(word)))


def marks_shown(columns: Iterable[list[str]], usual: Marks, delimiter: str | None) -> Marks:
    """Returns the marks of the numbers that can be read in only one way, such as 2,5 and 1.234.567."""
    decimal: set[str] = set()
    thousands: set[str] = set()
    for words in map(set, columns):
        # A spreadsheet that writes 800 would write the decimal 1.200 as 1.2, so this point may separate thousands.
        has_padding = any(word[-1:] == "0" and TWO_WAY.fullmatch(word) for word in words)
        usual = Marks() if has_padding and delimiter != "," and any(map(str.isdigit, words)) else usual
        for word in (word for word in words if not word.isdigit() and is_number(word) and not TWO_WAY.fullmatch(word)):
            grouped = GROUPED.fullmatch(word[:LONGEST])
            thousands.update(grouped[1] if grouped else "")
            decimal.update(mark for mark in ",." if mark in word and not (grouped and mark == grouped[1]))
    if not decimal and thousands.isdisjoint(",."):
        return usual
    decimal.update("." if thousands == {","} else "")
    return Marks("".join(decimal - thousands), "".join(thousands - decimal))


def parse(word: str, marks: Marks) -> Number | None:
    """Returns the number, or None if the word is none. Raises ValueError if it is ambiguous or past the limits."""
    if word.isascii() and word.isdigit() and len(word) <= MAX_DIGITS:
        return int(word)
    if not is_number(word):
        return None
    if two_way := TWO_WAY.fullmatch(word):
        mark = two_way[1]
        if mark not in marks.decimal + marks.thousands:
            raise ValueError(f"{word!r} may be {word.replace(mark, '')} or a decimal")
        word = word.replace(mark, "" if mark in marks.thousands else ".")
    elif grouped := GROUPED.fullmatch(word[:LONGEST]):
        word = word.replace(grouped[1], "")
    return exact(word.replace(",", "."))


def exact(plain: str) -> Number:
    """Reads digits with perhaps a point and an exponent, within the limits: 1e999999999 would fill the memory."""
    shown = plain if len(plain) <= 20 else f"{plain[:20]}..."
    is_far_out = len(plain) > LONGEST or len(plain.lower().partition("e")[2].lstrip("+-0")) > 3
    if is_far_out or (number := Decimal(plain).normalize(EXACT)).copy_abs() > LARGEST:
        raise ValueError(f"too many digits in {shown}: the limit is 10^{MAX_DIGITS}, with {MAX_PLACES} decimal places")
    return number if within(places_of(number), MAX_PLACES, f"decimal places in {shown}") else int(number)


def places_of(number: Decimal) -> int:
    return max(0, -int(number.as_tuple().exponent))


def total(numbers: Iterable[Number]) -> Number:
    with localcontext(EXACT):
        return sum(numbers)


def shifted(number: Number, places: int) -> int:
    return int(EXACT.scaleb(number, places))
