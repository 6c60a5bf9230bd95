"""Conclusions from a table of runs. Each function takes runs.csv as a DataFrame, and returns a DataFrame.

A time-out is a lower bound: never dropped, and never a measurement. A wrong or disputed run wins nothing.
Families are never pooled into one average, and node units are never ranked against each other.
"""

from .pairs import crossovers, leaders, speed_ratios
from .scaling import growth, medians
from .scoring import cactus, performance_profile, scores
from .sentences import conclusions
from .summarising import summary

__all__ = [
    "cactus",
    "conclusions",
    "crossovers",
    "growth",
    "leaders",
    "medians",
    "performance_profile",
    "scores",
    "speed_ratios",
    "summary",
]
