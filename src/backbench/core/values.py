"""What solvers report: solutions, and the objective values that rank them.

A solution is a tuple of integers, or an `Assignment` of values to the variables that its problem names.
An objective value is a whole number or a real one, and a `Goal` says when one is better than another.
"""

import json
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

from .contract import Solution
from .text import brief

Number = int | float

OBJECTIVE = "_objective"
"""As in MiniZinc: the name under which a model states what its own solution is worth."""
UNNAMED = "_"
"""The name of a list that was reported alone, for a model's only variable."""
DEFAULT_TOLERANCE = 1e-6
NOISE = 1e-9  # about what is left when floats of up to a million cancel
MAX_SET_RANGE = 10**6
MAX_BRIEF = 300


class Assignment(dict[str, Any]):
    """A solution by name, which can be hashed, so it must not be changed.

    A value is a number, a Boolean, a string (as for an enum), None (absent), a frozenset, a tuple of values (an array)
    or another assignment (a record).
    """

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


AnySolution = Solution | Assignment


def assignment(values: Mapping[Any, Any]) -> Assignment:
    """Copy values by name from a solver or from JSON. Raises ValueError for what no variable can hold."""
    if not all(isinstance(name, str) for name in values):
        raise ValueError(f"{brief(dict(values))} has keys that are not names; give an array as a list")
    return Assignment({name: _frozen(value) for name, value in values.items()})


def _frozen(value: Any) -> Any:
    if type(value) is int or value is None or isinstance(value, bool | str):
        return value
    if hasattr(value, "tolist"):  # NumPy
        return _frozen(value.tolist())
    if isinstance(value, Real | Decimal) and math.isfinite(value):
        return as_number(value)
    if isinstance(value, Mapping):
        return _set_from_json(value["set"]) if list(value) == ["set"] else assignment(value)
    if isinstance(value, set | frozenset):
        return frozenset(map(_frozen, value))
    if isinstance(value, Iterable):
        return tuple(map(_frozen, value))
    raise ValueError(f"no variable can hold {brief(value)}")


def _set_from_json(entries: Any) -> frozenset[Any]:
    """Read a set as MiniZinc writes it: each entry is a member, or the first and last of a range."""
    if not isinstance(entries, list | tuple):
        raise ValueError(f"expected the members of a set as a list, not {brief(entries)}")
    members: set[Any] = set()
    for entry in map(_frozen, entries):
        match entry:
            case (int(first), int(last)) if last - first < MAX_SET_RANGE:
                members.update(range(first, last + 1))
            case tuple():
                raise ValueError(f"expected the members of a set, or short ranges, not {brief(entries)}")
            case _:
                members.add(entry)
    return frozenset(members)


def to_plain(value: Any) -> Any:
    """Return a solution or a value as JSON can hold it. A set becomes `{"set": [...]}`."""
    if isinstance(value, Mapping):
        return {name: to_plain(entry) for name, entry in value.items()}
    if isinstance(value, set | frozenset):
        return {"set": list(map(to_plain, _in_order(value)))}
    if isinstance(value, list | tuple):
        return [entry if type(entry) is int else to_plain(entry) for entry in value]
    return value


def from_plain(plain: Any) -> AnySolution:
    """Undo `to_plain` on a solution."""
    if not isinstance(plain, Mapping):
        return tuple(plain)
    return Assignment({name: _value_from_plain(value) for name, value in plain.items()})


def _value_from_plain(plain: Any) -> Any:
    """Unlike in MiniZinc's JSON, a pair within a set is a member, such as an edge, and not a range."""
    if isinstance(plain, Mapping):
        return frozenset(map(_value_from_plain, plain["set"])) if list(plain) == ["set"] else from_plain(plain)
    return tuple(map(_value_from_plain, plain)) if isinstance(plain, list) else plain


def _in_order(members: Iterable[Any]) -> list[Any]:
    return sorted(members, key=lambda member: (0, member) if isinstance(member, Real) else (1, repr(member)))


def solution_key(solution: AnySolution) -> bytes:
    """Return bytes that are the same for equal solutions, in every process."""
    if not isinstance(solution, Mapping):
        return repr(solution).encode()
    return repr(_comparable(solution)).encode()


def _comparable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _comparable(value[name]) for name in sorted(value)}
    if isinstance(value, frozenset):
        return _in_order(map(_comparable, value))
    if isinstance(value, tuple):
        return tuple(map(_comparable, value))
    return int(value) if isinstance(value, bool) else value


def value_text(value: Any) -> str:
    """Write a variable's value for people."""
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(value_text, value))}]"
    if isinstance(value, frozenset):
        return f"{{{', '.join(map(value_text, _in_order(value)))}}}"
    if isinstance(value, Mapping):
        return f"({', '.join(f'{name}: {value_text(entry)}' for name, entry in value.items())})"
    if isinstance(value, bool):
        return json.dumps(value)
    return "<>" if value is None else value if isinstance(value, str) else brief(value)


def solution_text(solution: AnySolution) -> str:
    """Write a whole solution, with a line for each variable."""
    if not isinstance(solution, Mapping):
        return str(list(solution))
    return "\n".join(f"{name} = {value_text(value)}" for name, value in solution.items())


def brief_solution(solution: AnySolution) -> str:
    """Write a solution, or its beginning, for use in a sentence."""
    if not isinstance(solution, Mapping):
        return brief(list(solution))
    text = "; ".join(solution_text(solution).splitlines())
    return f"({text if len(text) <= MAX_BRIEF else text[:MAX_BRIEF].rpartition(' ')[0] + ' ...'})"


def as_number(value: Any) -> Number:
    """Return a finite number as an int if it is certain to be whole, and otherwise as a float."""
    is_whole = value % 1 == 0 and not (isinstance(value, float) and abs(value) > 2**53)
    return int(value) if is_whole else float(value)


def _as_printed(value: Number) -> tuple[float, float]:
    """Return what a program in C or C++ prints for a float by default: six digits, or six decimals."""
    return float(f"{value:g}"), float(f"{value:f}")


class Goal(NamedTuple):
    """Which of two objective values is better. A `margin` allows for the rounding of a published value."""

    minimize: bool
    tolerance: float | None = None
    """As in `Problem`. Without one, two whole numbers are compared exactly, and others to one part in a million."""

    @property
    def is_whole(self) -> bool:
        """Whether every objective value is known to be a whole number."""
        return self.tolerance == 0

    def agrees(self, value: Number, other: Number, margin: Number = 0) -> bool:
        """Whether two values are too close to tell apart."""
        is_exact = self.tolerance is None and isinstance(value, int) and isinstance(other, int)
        tolerance = 0 if is_exact else DEFAULT_TOLERANCE if self.tolerance is None else self.tolerance
        try:
            if tolerance and max(abs(value), abs(other)) <= NOISE:
                return True
            if tolerance and self.tolerance is None and (value in _as_printed(other) or other in _as_printed(value)):
                return True
            # A share of 0 is no allowance, so next to 0 the tolerance is absolute.
            scale = max(abs(value), abs(other)) if value and other else 1
            return abs(value - other) <= margin + tolerance * scale
        except OverflowError:  # a whole number past any float
            return value == other

    def beats(self, value: Number, other: Number, margin: Number = 0) -> bool:
        """Whether `value` is better than `other` by more than the tolerance."""
        return (value < other if self.minimize else value > other) and not self.agrees(value, other, margin)

    def gap(self, value: Number, best: Number, margin: Number = 0) -> float:
        """Return the distance from the best value, as a share of it. A best of 0 counts as 1."""
        try:
            return 0.0 if self.agrees(value, best, margin) else abs(value - best) / (abs(best) or 1)
        except OverflowError:
            return 1e100  # past any float, but this can still be summed
