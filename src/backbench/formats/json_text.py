"""JSON, in a file or in a parameter, with exact numbers and within the limits."""

import json
import re
from collections import Counter
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from itertools import accumulate
from typing import Any

from backbench.core.input_limits import MAX_DIGITS, MAX_EDGES, MAX_ITEMS, MAX_NESTING, within

from .numerals import exact
from .source import Reading, Source

STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
LONG_FLAT_LIST = re.compile(rf"\[[^\[\]]{{{2 * MAX_ITEMS},}}")
NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
STEPS = bytes.maketrans(b"[]{}", b"\x01\xff\x01\xff")  # as signed bytes, one level down or up


def is_json(source: Source) -> bool:
    return source.path.lower().endswith((".json", ".json.gz")) or bool(re.match(r"""\s*\{["'\s]""", source.text))


def read_json(source: Source) -> list[Reading]:
    try:
        data = loads(source.text, Decimal)  # only a field's use shows whether it must be exact, or whole
    except json.JSONDecodeError as error:
        raise source.error(error.lineno, f"not valid JSON: {error.msg} (column {error.colno})") from None
    if not isinstance(data, dict):
        raise source.error(1, "expected one JSON object with the instance's fields")
    return [Reading(data, format="json")]


def loads(text: str, parse_float: Callable[[str], object] = exact) -> Any:
    _check_size(text)
    try:
        return json.loads(text, parse_float=parse_float, parse_constant=float, object_pairs_hook=_once_each)
    except InvalidOperation:
        raise ValueError(f"too many digits in an exponent: the limit is 10^{MAX_DIGITS}") from None
    except ValueError as error:
        if "integer string conversion" in str(error):  # Python's own limit, which is far above ours
            within(len(text), MAX_DIGITS, "digits in a number")
        raise


def _check_size(text: str) -> None:
    """Checks the limits by counting marks, which takes far less time and memory than parsing."""
    within(text.count('"') // 2, MAX_ITEMS, "strings")
    bare = STRING.sub("", text)
    # The most that any instance needs is a pair for each edge, in one list, in one object.
    within(bare.count("[") + bare.count("{") - 2, MAX_EDGES, "edges or other lists")
    for flat in LONG_FLAT_LIST.finditer(bare):
        within(bare.count(",", *flat.span()) + 1, MAX_ITEMS, "items in a list")
    within(bare.count(",") // 2 - 1, MAX_EDGES, "edges or other pairs of numbers")
    steps = memoryview(bare.encode(errors="replace").translate(STEPS, NOT_BRACKETS)).cast("b")
    within(max(accumulate(steps), default=0), MAX_NESTING, "levels of nesting")


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the field {name[:40]!r} is given twice")
    return dict(pairs)
