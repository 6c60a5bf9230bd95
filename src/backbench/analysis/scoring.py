"""Scores as solver competitions keep them: solved counts, PAR2, the virtual best, and the curves behind them."""

import numpy as np
import pandas as pd

from .measurements import measurements, series_keys
from .pairs import RESOLUTION_S

VIRTUAL_BEST = "virtual best"


def scores(runs: pd.DataFrame) -> pd.DataFrame:
    """For each family and solver: instances solved, PAR2, and the largest size reached.

    PAR2 is the mean time, with twice the limit for each instance unsolved or not attempted. A size is reached
    if more than half of its instances are solved. The virtual best takes each instance's fastest right run.
    """
    keys, rows = series_keys(runs), measurements(runs)
    best = rows.sort_values(["solved", "cost"], ascending=[False, True]).drop_duplicates("instance")
    rows = pd.concat([rows, best.sort_index().assign(solver=VIRTUAL_BEST, wrong=False)], ignore_index=True)
    rows["spent"] = rows["cost"].where(rows["solved"], 0)
    rows["instances"] = rows.groupby(keys, dropna=False)["instance"].transform("nunique")
    share = rows.groupby([*keys, "size", "solver"], dropna=False)["solved"].transform("mean")
    rows["reached"] = rows["size"].astype("Int64").where(share > 0.5)
    rows["series"] = rows.groupby(keys, sort=False, dropna=False).ngroup()
    table = (
        rows.sort_values("series", kind="stable")
        .groupby([*keys, "solver"], sort=False, dropna=False)
        .agg(
            instances=("instances", "first"),
            solved=("solved", "sum"),
            wrong=("wrong", "sum"),
            spent=("spent", "sum"),
            limit=("time_limit_s", "max"),
            largest_size=("reached", "max"),
        )
    )
    penalty = 2 * table.pop("limit") * (table["instances"] - table["solved"])
    table.insert(3, "par2_s", (table.pop("spent") + penalty) / table["instances"])
    return table.reset_index()


def cactus(runs: pd.DataFrame) -> pd.DataFrame:
    """For each problem, task and solver: how many instances it solves within each time."""
    rows = measurements(runs)
    rows = rows[rows["solved"]].sort_values("cost")
    count = rows.groupby(["problem", "task", "solver"]).cumcount() + 1
    return rows[["problem", "task", "solver"]].assign(time_s=rows["cost"], solved=count).reset_index(drop=True)


def performance_profile(runs: pd.DataFrame) -> pd.DataFrame:
    """For each problem, task and solver: the share of all instances solved within `factor` of the fastest."""
    rows = measurements(runs)
    rows["instances"] = rows.groupby(["problem", "task"])["instance"].transform("nunique")
    rows = rows[rows["solved"]]
    time = pd.Series(np.maximum(rows["cost"], RESOLUTION_S), rows.index)  # closer than this is a tie
    rows = rows.assign(factor=time / time.groupby(rows["instance"]).transform("min")).sort_values("factor")
    rows["solved_share"] = (rows.groupby(["problem", "task", "solver"]).cumcount() + 1) / rows["instances"]
    columns = ["problem", "task", "solver", "factor"]
    return rows.drop_duplicates(columns, keep="last")[[*columns, "solved_share"]].reset_index(drop=True)


def solvable_share(agreement: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The share of instances that have a solution: `low` takes the undecided ones to have none, `high` one."""
    answer = agreement["answer"].fillna("").astype(str)
    none = (answer == "no") | ((agreement["task"] == "count") & (answer == "0"))
    rows = agreement[by].assign(low=(answer != "") & ~none, high=~none)
    return rows.groupby(by, sort=False, dropna=False).mean().reset_index()
