"""Measures how good a solution is, and how soon it came."""

from collections.abc import Sequence


def latest_s(limit_s: float) -> float:
    """Return the last moment at which a solution counts. A solver may search up to the limit, and only then report."""
    return 1.1 * limit_s + 0.02


def primal_gap(value: float, best: float) -> float:
    """Return Berthold's primal gap, which is between 0 and 1."""
    return 1.0 if value * best < 0 else abs(value - best) / (max(abs(value), abs(best)) or 1)


def primal_integral(trace: Sequence[Sequence[float]], best: float, limit_s: float) -> float:
    """Integrate the primal gap of a trace of times and values up to the limit. It is 1 until the first solution."""
    area, since, height = 0.0, 0.0, 1.0
    for time_s, value in trace:
        until = min(time_s, limit_s)
        area, since, height = area + height * (until - since), until, primal_gap(value, best)
    return area + height * (limit_s - since)
