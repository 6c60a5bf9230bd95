"""Checks the values of options, and normalises them, whether they were typed or passed from Python."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from backbench.core.errors import InputError
from backbench.core.input_limits import MAX_SIZE, MAX_THREADS, MAX_TOTAL_SIZE
from backbench.core.records import Limits


def checked_limits(time_limit: float, memory_limit: str | int, threads: int = 1) -> Limits:
    check_count("--threads", threads, MAX_THREADS)
    return Limits(seconds("--time-limit", time_limit), memory_bytes(memory_limit), threads)


def check_count(option: str, value: int, most: int) -> None:
    if not isinstance(value, int) or not 1 <= value <= most:
        raise InputError(f"{option} must be a whole number from 1 to {most:,}, not {value}")


def seconds(option: str, value: float) -> float:
    if not isinstance(value, int | float) or not (value > 0 and math.isfinite(value)):
        raise InputError(f"{option} must be a number of seconds above 0, not {value}")
    return float(value)


def memory_bytes(given: str | int) -> int:
    """Read a size such as 2G, 512M or 1.5GB, or a number of bytes."""
    match = re.fullmatch(r"(\d+\.?\d*) ?(?:([kmgt])i?)?b?", str(given).strip().lower())
    size = int(Decimal(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) if match else 0
    if size < 1 << 20:
        raise InputError(f"--memory-limit must be a size of 1M or more, such as 512M or 2G, not {given!r}")
    return size


def size_list(given: str | int | Iterable[int] | None) -> list[int] | Literal["auto"]:
    """Read sizes such as 4..10, 10,20,40 or a mix of the two, or take them from numbers."""
    if given is None:
        return []
    if given == "auto":
        return "auto"
    parts = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    sizes: set[int] = set()
    for part in map(str, parts):
        match = re.fullmatch(r"\s*(\d{1,99})(?:\s*(?:\.\.|-)\s*(\d{1,99}))?\s*", part)
        if not match or (first := int(match[1])) > (last := int(match[2] or first)):
            raise InputError(f"--sizes must be like 4..10 or 10,20,40, or auto, not {part[:60]!r}")
        if last > MAX_SIZE:
            raise InputError(f"--sizes {part[:60]} is past the limit of {MAX_SIZE:,}")
        check_total_size((first + last) * (last - first + 1) // 2)
        sizes.update(range(first, last + 1))
    return sorted(sizes)


def check_total_size(total: int) -> None:
    if total > MAX_TOTAL_SIZE:
        cause = f"the sizes of the instances add up to {total:,}; the limit for one experiment is {MAX_TOTAL_SIZE:,}"
        raise InputError(f"{cause}. Take fewer --sizes, --seeds or families")


def many(given: Any) -> list[Any]:
    """Make a list from None, one thing, or several."""
    if given is None:
        return []
    return [given] if isinstance(given, str | Path) or not isinstance(given, Iterable) else list(given)


def names(given: Any) -> list[Any]:
    """Make a list as `many` does, and split text at commas."""
    split = []
    for item in many(given):
        split += [part.strip() for part in item.split(",") if part.strip()] if isinstance(item, str) else [item]
    return split


def as_typed(value: Any) -> str:
    """Return a parameter's value as it would be typed on the command line."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return str(value) if isinstance(value, str | Decimal) else json.dumps(value)


def typed_params(params: Mapping[str, Any] | None) -> dict[str, str]:
    return {name: as_typed(value) for name, value in (params or {}).items()}
