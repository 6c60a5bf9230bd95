"""Checks a table of runs, groups it into series, and reduces repeats to one time for each instance and solver.

A series is one family under one task, at one value of each swept parameter.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backbench.core.errors import InputError

from .columns import RUN_COLUMNS, TAKEN

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
ADVICE = "Analyse each experiment on its own"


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
    `cost` is the time if the run is `solved` or `unproved`, and otherwise the limit. A `failed` run, as an unproved
    one is, says nothing about the time that solving takes. `loss` is the gap, or else `no_solution`, which is worse
    than any gap on that instance. A `void` run declined or broke down, with no solution to show. `case` numbers the
    instances.
    """
    runs, swept = runs.reset_index(drop=True), swept_columns(runs)
    rows = runs.drop(columns=swept).reindex(columns=RUN_COLUMNS)  # an older runs.csv lacks some
    for name in ("solver", "cause", "detail", "node_unit"):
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
    rows["finished"] = rows["status"] == "solved"
    rows["solved"] = rows["finished"] & ~challenged
    rows["wrong"], rows["disputed"] = rows["verdict"] == "wrong", rows["verdict"] == "disputed"
    rows["excluded"] = rows["solver"].isin(rows["solver"][rows["wrong"]])
    # Without a cause, as in an older runs.csv, slow checking shows as an early time-out that has an explanation.
    early = (rows["cause"] == "") & (rows["detail"] != "") & (rows["time_s"] < rows["time_limit_s"])
    rows["slow_checking"] = timeout & ((rows["cause"] == "slow-checking") | early)
    rows["failed"] = ~rows["solved"] & (challenged | ~timeout | rows["slow_checking"])
    rows["cost"] = rows["time_s"].where(rows["solved"] | rows["unproved"], rows["time_limit_s"])
    rows = rows.astype(dict.fromkeys(("nodes", "gap", "bound_gap", "time_to_best_s", "primal_integral"), float))
    rows["optimal"] = rows["optimal"].astype("boolean").fillna(False).astype(bool)
    rows["no_solution"] = (2 * rows.groupby("case")["gap"].transform("max")).clip(lower=1)
    is_solvable = rows["best_known"].astype("string").fillna("") != ""  # though none of these runs may have solved it
    rows["no_solution"] = rows["no_solution"].mask(rows["no_solution"].isna() & is_solvable, 1.0)
    rows["loss"], rows["found"] = rows["gap"].fillna(rows["no_solution"]), rows["gap"].notna()
    rows["void"] = rows["failed"] & ~(challenged | timeout | rows["unproved"] | rows["found"])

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
    answers = answers.drop_duplicates(["case", "answer"])
    if len(clash := answers[answers.duplicated("case")]):
        raise InputError(f"{clash['instance'].iloc[0]} has two accepted answers, so it names two instances. {ADVICE}")


def merge_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Merge repeats into one row for each instance and solver, with the median cost and the mean loss.

    It is solved only if all are.
    """
    if not rows["repeat"].any():
        return rows
    grouped = rows.groupby(["case", "solver"], sort=False, observed=True)
    merged = rows.assign(
        **{name: grouped[name].transform("all") for name in ("solved", "optimal", "void")},
        **{
            name: grouped[name].transform("any")
            for name in ("finished", "found", "unproved", "wrong", "disputed", "failed")
        },
        loss=rounded(grouped["loss"].transform("mean")),
        **{name: grouped[name].transform("median") for name in ("cost", "nodes")},
    )
    return merged.drop_duplicates(["case", "solver"])


def rounded(means: "pd.Series[float]") -> "pd.Series[float]":
    """Round to twelve digits, so that the order of a sum cannot part two equal means."""
    fractions, exponents = np.frexp(means.to_numpy(dtype=float))
    return pd.Series(np.ldexp(fractions.round(12), exponents), means.index)


def labelled(table: pd.DataFrame | list[tuple[Any, ...]], series: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Build a public table: the columns that name each row's series, then `columns`. Tuples start with the series."""
    if isinstance(table, list):
        table = pd.DataFrame(table, columns=["series", *columns])
    parts = series.iloc[table["series"].to_numpy(dtype=int)], table[columns]
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
