"""summary.csv: the runs of each solver at each size, in a row."""

import pandas as pd

from .measurements import scored, series_keys


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    """Counts, and the median and quartiles of time and nodes.

    A run that is not solved, a wrong one included, counts as at least the limit. `lower_bound` says that the
    row holds such a run, so that its figures may be too low. Only solved and timed-out runs give nodes.
    """
    rows = scored(runs)
    rows = rows.assign(nodes=rows["nodes"].astype(float).mask(rows["failed"]), timeouts=rows["status"] == "timeout")
    grouped = rows.groupby([*series_keys(runs), "size", "solver"], sort=False, dropna=False)
    table = grouped.agg(
        runs=("solved", "size"),
        solved=("solved", "sum"),
        wrong=("wrong", "sum"),
        timeouts=("timeouts", "sum"),
    )
    for column, name in (("cost", "time_{}_s"), ("nodes", "nodes_{}")):
        for label, share in (("median", 0.5), ("q1", 0.25), ("q3", 0.75)):
            table[name.format(label)] = grouped[column].quantile(share).to_numpy()
    table["node_unit"] = grouped["node_unit"].max().to_numpy()
    table["lower_bound"] = table["solved"] < table["runs"]
    return table.reset_index()
