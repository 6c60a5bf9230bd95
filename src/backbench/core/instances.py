"""Generates a problem's instances, and converts them to text for the store or for a program."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal
from random import Random
from typing import Any

from .errors import InputError, blaming
from .input_limits import MAX_SIZE
from .problem import Problem


def generate(problem: Problem[Any], name: str, size: int, rng: Random, params: Mapping[str, Any]) -> Any:
    """Generate one instance of a family. Any of `params` that the family does not take replaces a field."""
    family = problem.families[name]
    with blaming(f"family {name} at size {size}"):
        if size > MAX_SIZE:
            raise ValueError(f"the size is past the limit of {MAX_SIZE:,}")
        own = {key: _cast(family.parameters[key], key, v) for key, v in params.items() if key in family.parameters}
        instance = family.generate(size, rng, **own)
        overrides = {key: with_floats(value) for key, value in params.items() if key not in own}
        return replace(instance, **overrides) if overrides else instance


def _cast(default: Any, name: str, value: Any) -> Any:
    """Convert a parameter's value to the type of its default."""
    if type(default) in (int, float):
        if type(value) not in (int, Decimal) or value < 0 <= default or (type(default) is int and value % 1):
            kind = "a whole number" if type(default) is int else "a number"
            raise ValueError(f"{name} must be {kind} of 0 or more, not {value}")
        return type(default)(value)
    return with_floats(value)


def with_floats(value: Any, convert: Callable[[Decimal], object] = float) -> Any:
    """Convert the exact decimals that files and parameters are read as, in lists and objects of any depth."""
    if isinstance(value, list | tuple):
        items = [with_floats(item, convert) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: with_floats(item, convert) for key, item in value.items()}
    return convert(value) if isinstance(value, Decimal) else value


def to_json(problem: Problem[Any], instance: Any) -> str:
    try:
        return json.dumps(problem.fields_of(instance))
    except TypeError as error:
        raise InputError(f"the fields of {problem.name} must be JSON values, such as tuples: {error}") from None


def to_text(problem: Problem[Any], instance: Any) -> str:
    return problem.text(instance) if problem.text else to_json(problem, instance) + "\n"
