"""Lowers a limit on a sum past the totals that no choice of the numbers can make."""

from collections.abc import Sequence
from math import gcd

GROUPS = 12
MOST_WORK = 20_000


def round_down(limit: int, numbers: Sequence[int]) -> int:
    """Return a limit, perhaps lower, within which the same choices of the numbers stay.

    If a divisor goes into most of the numbers, the exceptions make only a few remainders. Every sum has one of those,
    and is no more than the greatest sum with that remainder. This holds for any divisor. To find useful ones, the
    numbers are dealt into groups, in the hope that some group holds no exception.
    """
    for divisor in sorted({gcd(*numbers[group::GROUPS]) for group in range(GROUPS)} - {0, 1}):
        exceptions = [number for number in numbers if number % divisor]
        greatest = {0: sum(numbers) - sum(exceptions)}  # by remainder
        for number in exceptions:
            if len(greatest) * len(exceptions) > MOST_WORK:
                break
            for total in [total + number for total in greatest.values()]:
                greatest[total % divisor] = max(total, greatest.get(total % divisor, 0))
        else:
            limit = max(min(total, limit - (limit - total) % divisor) for total in greatest.values())
    return limit
