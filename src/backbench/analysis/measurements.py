"""Prepares a table of runs for the statistics: checks it, and says what each run's outcome means.

A *series* is one family of instances under one task, at one value of each swept parameter, or a folder of files.
A *case* is one instance of a series. Its runs with one solver are *repeats*, each with another seed.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backbench.core.errors import InputError
from backbench.core.records import AGREEMENT_COLUMNS, INSTANCE_COLUMNS
from backbench.experiments.merging import SETUP

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
ADVICE = "Analyse each experiment on its own"
ALL_FILES, ALL_VALUES = "all files", "all swept values"
MIN_PAIRS = 6
"""The fewest instances for the sign test. With fewer, one of two equal solvers wins them all over 5% of the time."""

# Each threshold has a ratio and a floor, as CPU clocks tick coarsely and any short run may be interrupted once.
EXTRA_CPU_FACTOR, EXTRA_CPU_S = 1.25, 0.03
WAITED_SHARE, WAITED_S = 0.2, 0.05

# The columns of the public tables. A swept column may take none of these names.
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


def sweep_column(parameter: str, solvers: Iterable[str]) -> str:
    """Return a swept parameter's column name: NAME, or `param_NAME` if a table's column or a solver is called NAME."""
    taken, column = {*TAKEN, *solvers}, parameter
    # If `size` becomes `param_size`, then a parameter called `param_size` must be renamed too.
    if re.sub("^(param_)+", "", parameter) in taken:
        column = f"param_{column}"
    while column in taken:
        column = f"param_{column}"
    return column


def swept_columns(runs: pd.DataFrame) -> list[str]:
    """Return the names of the columns that were swept in any row."""
    declared = runs["swept"] if "swept" in runs else pd.Series(np.nan, runs.index)
    names = " ".join(declared.dropna().unique()).split()
    # An older runs.csv records them only in its instances' names, which end in -NAME=VALUE.
    older = runs.loc[declared.isna().to_numpy(), ["problem", "task", "family", "seed", "instance"]]
    found = re.findall(r"-(\w+)=", " ".join(map(str, older["instance"][_looks_generated(older)].unique())))
    names += [f"param_{name}" if f"param_{name}" in runs else name for name in dict.fromkeys(found)]
    if missing := [name for name in names if name not in runs]:
        raise InputError(f"the runs lack their swept column {missing[0]}, which keeps unlike instances apart")
    return list(dict.fromkeys(names))


def _looks_generated(runs: pd.DataFrame) -> Flags:
    """Guess from its seed and name whether each row's instance was generated, for rows that do not record it."""
    generated = runs["seed"].notna().to_numpy(copy=True)
    unseeded = (runs[name][~generated].tolist() for name in ("problem", "task", "family", "instance"))
    generated[~generated] = [str(name).startswith("/".join(map(str, start))) for *start, name in zip(*unseeded)]
    return generated


def family_label(row: Mapping[Any, Any], swept: Iterable[str]) -> str:
    """Name a row's family with its swept values, as in "threshold, density 1.2"."""
    return ", ".join([str(row["family"]), *(f"{name} {row[name]}" for name in swept if pd.notna(row[name]))])


def is_challenged(runs: pd.DataFrame) -> "pd.Series[bool]":
    """Flag the runs that are wrong or disputed."""
    return runs["verdict"].isin(["wrong", "disputed"])


def outcomes(runs: pd.DataFrame) -> "pd.Series[str]":
    """Return each run's status, or its verdict if that is wrong or disputed."""
    return runs["status"].mask(is_challenged(runs), runs["verdict"])


def prepare(runs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the runs with working columns added, and a table of series, into which the `series` column indexes.

    Swept values are only in the table of series, so that their names cannot clash with a working column.

    - `cost` is the time of a run that is `solved` or `unproved`, and otherwise the time limit.
    - A `failed` run says nothing about the time that solving takes: it is wrong, crashed, declined or unproved.
    - A `void` run failed and has no solution to show either.
    - `excluded` marks every run of a solver that is wrong anywhere.
    """
    runs, swept = runs.reset_index(drop=True), swept_columns(runs)
    rows = runs.drop(columns=swept).reindex(columns=RUN_COLUMNS)  # an older runs.csv lacks some
    for name in ("solver", "cause", "detail", "node_unit", "content"):
        rows[name] = rows[name].astype("string").fillna("").astype(str)
    unknown = rows["generated"].isna()
    generated = rows["generated"].astype("boolean")
    generated[unknown] = _looks_generated(rows[unknown])
    rows["generated"] = generated.astype(bool)

    keys = runs[["problem", "task", "family", *swept]]
    keys = keys.rename(columns={name: f"param_{name}" for name in swept if name in TAKEN})
    rows["series"] = keys.groupby([*keys, rows["generated"]], sort=False, dropna=False, observed=True).ngroup()
    rows["case"] = rows.groupby(["series", "size", "instance"], sort=False, dropna=False, observed=True).ngroup()

    rows["status"] = rows["status"].mask((rows["status"] == "timeout") & (rows["cause"] == "gave-up"), "unproved")
    challenged, timeout = is_challenged(rows), rows["status"] == "timeout"
    rows["unproved"] = (rows["status"] == "unproved") & ~challenged
    rows["solved"] = (rows["status"] == "solved") & ~challenged
    rows["wrong"], rows["disputed"] = rows["verdict"] == "wrong", rows["verdict"] == "disputed"
    rows["excluded"] = rows["solver"].isin(rows["solver"][rows["wrong"]])
    # Without a cause, as in an older runs.csv, slow checking shows as an early time-out that has an explanation.
    early = (rows["cause"] == "") & (rows["detail"] != "") & (rows["time_s"] < rows["time_limit_s"])
    rows["slow_checking"] = timeout & ((rows["cause"] == "slow-checking") | early)
    rows["failed"] = ~rows["solved"] & (challenged | ~timeout | rows["slow_checking"])
    rows["cost"] = rows["time_s"].where(rows["solved"] | rows["unproved"], rows["time_limit_s"])
    figures = ("cost", "nodes", "build_s", "gap", "bound_gap", "time_to_best_s", "primal_integral")
    rows = rows.astype(dict.fromkeys(figures, float))
    rows["optimal"] = rows["optimal"].astype("boolean").fillna(False).astype(bool)
    rows["found"] = rows["gap"].notna()
    rows["void"] = rows["failed"] & ~(challenged | rows["unproved"] | rows["found"])
    # If the table lacks `confirmed`, an answer counts as confirmed if a second solver gave it or it is "yes".
    finishers = rows["solver"].where(rows["solved"]).groupby(rows["case"]).transform("nunique")
    evident = (finishers > 1) | rows["answer"].isin(["yes"])
    rows["unconfirmed"] = rows["solved"] & ~rows["confirmed"].astype("boolean").fillna(evident).astype(bool)

    require_same_limits(rows, ["series"])
    _require_one_experiment(rows)
    return rows, keys[~rows["series"].duplicated()].reset_index(drop=True)


def require_same_limits(rows: pd.DataFrame, by: list[str]) -> None:
    """Raise InputError if runs that are about to be pooled differ in their time limit or threads."""
    for name in ("time_limit_s", "threads"):
        settings = rows[[*by, name]].dropna(subset=name).drop_duplicates()
        if len(other := settings[settings.duplicated(by)]):
            run = rows.loc[other.index[:1]].iloc[0]
            raise InputError(f"{name} is {run[name]:g} on {run['instance']}, but not on the runs beside it. {ADVICE}")


def _require_one_experiment(rows: pd.DataFrame) -> None:
    """Raise InputError if the rows seem to mix two experiments whose instances have the same names."""
    if len(twice := rows[rows.duplicated(["case", "solver", "repeat"])]):
        raise InputError(
            f"the same run of {twice['solver'].iloc[0]} on {twice['instance'].iloc[0]} is here twice. {ADVICE}"
        )
    answers = rows.loc[rows["solved"], ["case", "instance", "answer"]].drop_duplicates(["case", "answer"])
    answers = answers[answers.duplicated("case", keep=False)]
    # One table may hold as a number what another holds as text.
    numbers = pd.to_numeric(answers["answer"], errors="coerce").astype(float)
    answers = answers.assign(answer=numbers.astype(object).where(numbers.notna(), answers["answer"]))
    # Two fractional answers may differ within the problem's tolerance, which the table does not record.
    answers = answers[~answers["case"].isin(answers["case"][numbers % 1 > 0])].drop_duplicates(["case", "answer"])
    if len(clash := answers[answers.duplicated("case")]):
        raise InputError(f"{clash['instance'].iloc[0]} has two accepted answers, so it names two instances. {ADVICE}")


def without_copies(rows: pd.DataFrame, within: list[str]) -> pd.DataFrame:
    """Make one case of the instances that have the same content, as copies are no further evidence.

    Of a solver's runs on the copies, a wrong or disputed one is kept, or else the first.
    """
    content = rows["content"].mask(rows["content"] == "", rows["case"].astype(str))
    case = rows.groupby([*within, content], sort=False, dropna=False).ngroup()
    rows = rows.assign(case=case, instance=rows["instance"].groupby(case).transform("first"))
    worst_first = rows.sort_values(["wrong", "disputed"], ascending=False, kind="stable")
    return rows[rows.index.isin(worst_first.drop_duplicates(["case", "solver", "repeat"]).index)]


def pool_files(rows: pd.DataFrame, series: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Clear the size of the instances from files, so that they are compared together.

    Files from several folders form one new series, and a folder that is large enough for the test also keeps its own.
    So do the values of a sweep that gives one instance each, as that of a model's parameter does.
    """
    rows = rows.assign(size=rows["size"].astype(float).where(rows["generated"]))
    parts, given = [rows[rows["generated"]]], rows[~rows["generated"]]
    pools, swept = series.assign(family=ALL_FILES), [name for name in series.columns[3:] if name != SETUP]
    if swept and given["case"].nunique() == given["series"].nunique():
        pools = pools.assign(family=ALL_VALUES, **dict.fromkeys(swept, None))
    pool_of = pools.groupby(list(pools), sort=False, dropna=False).ngroup()
    for _, files in given.groupby(given["series"].map(pool_of), sort=False):
        if files["series"].nunique() > 1:
            require_same_limits(files, ["task"])
            parts.append(without_copies(files.assign(series=len(series)), ["series"]))
            series = pd.concat([series, pools.iloc[files["series"].to_numpy()[:1]]], ignore_index=True)
            files = files[files.groupby("series")["case"].transform("nunique") >= MIN_PAIRS]
        parts.append(files)
    return pd.concat(parts, ignore_index=True), series


def merge_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each case and solver, with the median cost. It is solved only if every repeat is."""
    if not rows["repeat"].any():
        return rows
    repeats = rows.groupby(["case", "solver"], sort=False, observed=True)
    merged = rows.assign(
        solved=repeats["solved"].transform("all"),
        **{name: repeats[name].transform("any") for name in ("unproved", "wrong", "failed")},
        **{name: repeats[name].transform("median") for name in ("cost", "nodes")},
    )
    return merged.drop_duplicates(["case", "solver"])


def disturbances(rows: pd.DataFrame) -> pd.DataFrame:
    """Find what makes a comparison unfair. Return each `series`, `solver` and the `caveat` that applies to it."""
    allowed = rows["threads"].astype(float) * rows["time_s"]
    extra_cores = rows["cpu_s"].astype(float) > EXTRA_CPU_FACTOR * allowed + EXTRA_CPU_S
    # A solver with more threads than cores waits for itself, which says nothing about the machine.
    uses_extra_cores = rows["solver"].isin(rows["solver"][extra_cores])
    waited = rows["waited_s"].astype(float).mask(uses_extra_cores | rows["void"])
    times = pd.DataFrame({"waited": waited, "time": rows["time_s"].where(waited.notna())})
    sample = [rows["series"], rows["size"].where(rows["generated"]), rows["solver"]]
    totals = times.groupby(sample, dropna=False, observed=True).transform("sum")
    has_number = rows["answer"].notna() & (rows["answer"] != "") & (rows["task"] == "optimize")
    affected = {
        "excluded": rows["excluded"],
        "slow_checking": rows["slow_checking"],
        "unchecked": rows["unproved"] & has_number & ~rows["found"],
        "extra_cores": extra_cores,
        "busy": (totals["waited"] > WAITED_SHARE * totals["time"]) & (totals["waited"] > WAITED_S),
    }
    found = (rows.loc[flags, ["series", "solver"]].assign(caveat=name) for name, flags in affected.items())
    return pd.concat(found).drop_duplicates()


def labelled(table: pd.DataFrame | list[tuple[Any, ...]], series: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Build a public table: the columns that name each row's series, then `columns`. Tuples start with the series."""
    if isinstance(table, list):
        table = pd.DataFrame(table, columns=["series", *columns])
    parts = series.iloc[table["series"].to_numpy(dtype=int)], table[columns]
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
