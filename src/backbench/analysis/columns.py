"""The columns of each public table. The tables are built from these lists, whose names no swept column may take."""

from backbench.core.records import AGREEMENT_COLUMNS, RUN_COLUMNS

# These follow `problem`, `task`, `family` and the swept columns.
SUMMARY = [
    *("size", "solver", "runs", "solved", "wrong", "timeouts", "time_median_s", "time_q1_s", "time_q3_s"),
    *("nodes_median", "nodes_q1", "nodes_q3", "node_unit", "lower_bound"),
]
MEDIANS = [
    *("size", "solver", "instances", "solved", "failed", "time_s", "nodes", "node_unit"),
    *("time_is_bound", "nodes_is_bound"),
]
GROWTH = [
    *("solver", "measure", "unit", "sizes", "timed_out_sizes"),
    *("model", "factor", "exponent", "r_squared", "quality"),
]
SCORES = ["solver", "instances", "solved", "wrong", "par2_s", "largest_size"]
RATIOS = [
    *("size", "solver", "other", "pairs", "ratio", "bound", "low", "high", "faster"),
    *("wins", "losses", "solved", "other_solved"),
]
LEADERS = ["size", "instances", "leader", "contenders", "runner_up", "ratio", "bound", "fastest"]
CROSSOVERS = ["before", "after", "last_size", "first_size", "overall", "indicative"]
CONCLUSIONS = ["lead", "margin", "behind", "caveats"]

TAKEN = {
    *(*RUN_COLUMNS, *AGREEMENT_COLUMNS),
    *(*SUMMARY, *MEDIANS, *GROWTH, *SCORES, *RATIOS, *LEADERS, *CROSSOVERS, *CONCLUSIONS),
}
