"""Conclusions from a table of runs. Each function takes runs.csv as a DataFrame, and returns a DataFrame.

A time-out is a lower bound, not a measurement. A solver with any wrong answer is never ranked. Generated families
are never pooled into one average, and counts in different node units are never compared. Runs that cannot be
compared, such as those of one family under two time limits, raise InputError.
"""

from .comparisons import conclusions, crossovers, leaders, overview, ranking, speed_ratios
from .statistics import cactus, growth, medians, performance_profile, scores, summary

__all__ = [
    "cactus",
    "conclusions",
    "crossovers",
    "growth",
    "leaders",
    "medians",
    "overview",
    "performance_profile",
    "ranking",
    "scores",
    "speed_ratios",
    "summary",
]
