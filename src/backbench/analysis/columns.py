"""The columns of each public table. The tables are built from these lists, whose names no swept column may take."""

from backbench.core.records import AGREEMENT_COLUMNS, INSTANCE_COLUMNS

QUALITY_COLUMNS = ["value", "bound", "best_known", "gap", "bound_gap", "optimal", "time_to_best_s", "primal_integral"]
RUN_COLUMNS = [
    *INSTANCE_COLUMNS,
    *("solver", "status", "answer", "verdict", "nodes", "node_unit", "build_s", "time_s", "cpu_s", "memory_mb"),
    *("detail", "repeat", "time_limit_s", "jobs", "host", "threads", "waited_s", "cause", "confirmed", "generated"),
    *(*QUALITY_COLUMNS, "minimize", "solver_seed", "reused"),
    *("solutions_reported", "solutions_checked", "content", "swept"),
]

# These follow `problem`, `task`, `family` and the swept columns.
SUMMARY = [
    *("size", "solver", "runs", "solved", "wrong", "timeouts", "time_median_s", "time_q1_s", "time_q3_s"),
    *("nodes_median", "nodes_q1", "nodes_q3", "node_unit", "lower_bound", "unproved"),
]
MEDIANS = [
    *("size", "solver", "instances", "solved", "failed", "time_s", "nodes", "node_unit"),
    *("time_is_bound", "nodes_is_bound", "unproved", "wrong", "time_q1_s", "time_q3_s"),
]
GROWTH = [
    *("solver", "measure", "unit", "sizes", "timed_out_sizes"),
    *("model", "factor", "exponent", "r_squared", "quality"),
]
SCORES = ["solver", "instances", "solved", "wrong", "par2_s", "largest_size"]
RATIOS = [
    *("size", "solver", "other", "pairs", "ratio", "bound", "low", "high", "faster"),
    *("wins", "losses", "solved", "other_solved", "better", "worse"),
]
LEADERS = ["size", "instances", "first", "leader", "contenders", "runner_up", "ratio", "bound", "fastest"]
CROSSOVERS = ["before", "after", "last_size", "first_size", "overall", "indicative"]
CONCLUSIONS = ["first", "sure", "lead", "versus", "by_size", "caveats"]
RANKING = [
    *("size", "solver", "place", "instances", "seeds", "found", "mean_gap", "solved", "mean_time_s"),
    *("unproved", "best", "optimal", "bounded", "bound_gap", "time_s", "time_to_best_s", "primal_integral"),
    *("timed", "declined", "build_share", "nodes", "node_unit", "wrong", "disputed"),
]
OVERVIEW = [
    *("solver", "place", "measure", "score", "at_least", "size", "instances"),
    *("wins", "decided_by", "doubt", "unconfirmed", "mark"),
]

TAKEN = {
    *(*RUN_COLUMNS, *AGREEMENT_COLUMNS),
    *(*SUMMARY, *MEDIANS, *GROWTH, *SCORES, *RATIOS, *LEADERS, *CROSSOVERS, *CONCLUSIONS, *RANKING, *OVERVIEW),
}
