"""Validation for the fields of instances. Each function returns the frozen value, or raises ValueError."""

import reprlib
from numbers import Integral
from typing import Any

from backbench.core.input_limits import MAX_DIGITS, MAX_ITEMS, within

MAX_NUMBER = 10**MAX_DIGITS


def freeze(instance: object, **values: object) -> None:
    """Store validated fields in a frozen dataclass."""
    vars(instance).update(values)


def whole(name: str, value: Any, least: int = 0, most: int = MAX_NUMBER) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        if isinstance(value, list) or (isinstance(value, str) and "," in value):
            raise ValueError(f"{name} must be one number; write it without commas, as in 1234.5")
        if isinstance(value, str):
            raise ValueError(f"{name} must be a number without quotes or a unit, not the text {value[:40]!r}")
        raise ValueError(f"{name} must be a whole number, not {str(value)[:40]}")
    number = int(value)
    if number < least:
        raise ValueError(f"{name} must be at least {least}")
    if number > most:
        raise ValueError(f"{name} is past the limit of {f'10^{MAX_DIGITS}' if most == MAX_NUMBER else f'{most:,}'}")
    return number


def listed(name: str, values: Any, length: int | None = None) -> list[Any]:
    if isinstance(values, str | dict) or not hasattr(values, "__iter__"):
        raise ValueError(f"{name} must be a list, not {reprlib.repr(values)}")
    items = list(values)
    if length is not None and len(items) != length:
        raise ValueError(f"{name} must hold {length} numbers, not {len(items)}: {reprlib.repr(items)}")
    return items


def wholes(name: str, values: Any, length: int | None = None) -> tuple[int, ...]:
    items = listed(name, values, length)
    within(len(items), MAX_ITEMS, name)
    if set(map(type, items)) == {int} and min(items) >= 0 and max(items) <= MAX_NUMBER:
        return tuple(items)
    label = f"each of {name}"
    return tuple([whole(label, item) for item in items])


def pair(name: str, value: Any, first_below: int, second_below: int) -> tuple[int, int]:
    first, second = value if type(value) in (tuple, list) and len(value) == 2 else listed(name, value, 2)
    if type(first) is type(second) is int and 0 <= first < first_below and 0 <= second < second_below:
        return value if type(value) is tuple else (first, second)  # a large graph's edges are not held twice
    first, second = whole(name, first), whole(name, second)
    if first >= first_below or second >= second_below:
        last = f"[{first_below - 1}, {second_below - 1}]"
        raise ValueError(f"{name} [{first}, {second}] is out of range: [0, 0] to {last}, counting from 0")
    return first, second


def flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise ValueError(f"{name} must be true or false, not {reprlib.repr(value)}")
    return bool(value)
