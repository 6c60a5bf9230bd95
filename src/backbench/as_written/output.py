"""What code returned and printed, and the parts of that in which an answer or a solution may stand.

A part is named by text, so that a saved test can name it too:

- `result`, `result[1]` or `result['value']`; `each result` if that is a list of solutions;
- one of the ways of printed.py, such as `last number` or `number after: maximum profit`;
- anything else is a regular expression, whose groups hold the numbers.
"""

import re
from ast import literal_eval
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

from .printed import Printed, numbers_in

RETURNED = re.compile(r"(each )?result((?:\[[^\]]+\])*)")
MAX_DEPTH, MAX_FIELDS = 6, 12


@dataclass
class Output:
    returned: Any = None
    """Plain data: numbers, text, None, lists and dictionaries."""
    text: str = ""

    @cached_property
    def printed(self) -> Printed:
        return Printed(self.text)

    def parts(self) -> list[str]:
        paths = [f"result{path}" for path in _paths(self.returned, 2)]
        return [*paths, *(f"each {path}" for path in paths), *self.printed.parts()]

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
        texts = (
            " ".join(filter(None, each.groups())) if each.groups() else each[0] for each in re.finditer(part, self.text)
        )
        return [row[0] if len(row := numbers_in(text)) == 1 else row or text for text in texts]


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
        return {key if type(key) is int else str(key): as_plain_data(each, depth - 1) for key, each in value.items()}
    if hasattr(value, "__iter__") and not isinstance(value, type):
        return [as_plain_data(each, depth - 1) for each in value]
    return as_plain_data(dict(getattr(value, "__dict__", {})), depth)
