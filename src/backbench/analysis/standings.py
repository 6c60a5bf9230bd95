"""Puts the solvers of each sample in one order: by their solutions, then by their proofs, then by their times."""

import pandas as pd

from backbench.core.records import RESOLUTION_S

from .columns import RANKING
from .measurements import labelled, rounded
from .study import Runs, Study


def ranking(runs: Runs) -> pd.DataFrame:
    """Return each solver's place and figures, for each family and size, or for the files.

    Seeds are averaged within each instance, so a count of instances may be a fraction. `mean_rank` is the solver's
    mean place on an instance. A solver that is wrong anywhere, or is disputed in the sample or fails
    on all of it, has no place.
    """
    rows, series = Study.of(runs).pooled
    sample = ["series", "size"]
    is_timed = ~rows["failed"] | rows["unproved"]  # a crash or a refusal is quick, but its time is not that of a result
    rows = rows.assign(
        size=rows["size"].fillna(-1),
        declined=rows["status"] == "unsupported",
        timed=is_timed,
        best=rows["gap"] == 0,
        bounded=rows["bound_gap"].notna(),
        time_s=rows["time_s"].where(is_timed).clip(upper=rows["time_limit_s"]),
        unranked=rows["excluded"] | rows["disputed"],
    )
    counts = ["solved", "unproved", "found", "best", "optimal", "bounded", "timed", "declined"]
    by_instance = rows.groupby([*sample, "solver", "case"], sort=False, observed=True)
    each = by_instance[[*counts, "loss", "bound_gap", "primal_integral", "unranked", "void"]].mean()
    each = each.join(by_instance[["time_s", "time_to_best_s"]].median()).join(by_instance.size().rename("seeds"))
    each = each.reset_index()
    by_solver = each.groupby([*sample, "solver"], observed=True)
    ranked = each[(by_solver["unranked"].transform("max") == 0) & (by_solver["void"].transform("min") < 1)]
    # An instance that a rival never ran, as after a merge, wins nobody a place.
    rivals = ranked.groupby(sample, observed=True)["solver"].transform("nunique")
    each["rank"] = _ranks(
        ranked[ranked.groupby([*sample, "case"], observed=True)["solver"].transform("size") == rivals]
    )

    table = each.groupby([*sample, "solver"], sort=False, observed=True).agg(
        instances=("case", "size"),
        seeds=("seeds", "max"),
        **{name: (name, "sum") for name in counts},
        mean_rank=("rank", "mean"),
        mean_gap=("loss", "mean"),
        bound_gap=("bound_gap", "mean"),
        time_s=("time_s", "median"),
        time_to_best_s=("time_to_best_s", "median"),
        primal_integral=("primal_integral", "mean"),
    )
    table = table.reset_index().astype({"solver": str})
    table["place"] = table.groupby(sample)["mean_rank"].rank(method="min").astype("Int64")
    table = table.sort_values([*sample, "place"], kind="stable")
    return labelled(table.assign(size=table["size"].mask(table["size"] < 0).astype("Int64")), series, RANKING)


def _ranks(each: pd.DataFrame) -> "pd.Series[float]":
    """Rank the solvers on each instance. Time counts only between runs that solved it."""
    time = each["time_s"].clip(lower=RESOLUTION_S).where(each["solved"] > 0, 0)
    order = each.groupby([rounded(each["loss"].fillna(0)), -each["solved"], time]).ngroup()
    return order.groupby([each["series"], each["case"]]).rank().astype(float)
