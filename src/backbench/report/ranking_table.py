"""The table of one sample's solvers, best first."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import pandas as pd

from backbench.core.errors import counted

from .cells import GAP_MEANING, Cell, Row, Table, count, percent, seconds
from .solvers import Roster


class Column(NamedTuple):
    name: str
    heading: str
    write: Callable[[float], str]
    pick: Callable[..., float] | None
    """Picks the best figure."""
    meaning: str = ""
    counted_in: str = ""
    """The column that tells on how many instances the solver has this figure."""


TIME = Column("time_s", "time", seconds, None, "Time: the median until a run ended.", "timed")
MEAN_RANK = Column(
    "mean_rank",
    "mean rank",
    lambda rank: f"{rank:.2f}",
    min,
    "Rank on an instance: by solution, then proof, then time.",
)
PLAIN = [
    MEAN_RANK._replace(meaning="Rank on an instance: by time."),
    Column("solved", "solved", count, max),
    TIME,
]
OPTIMIZING = [
    MEAN_RANK,
    Column("solved", "proved", count, max),
    Column("best", "best", count, max, "Best: instances with the best known value."),
    Column("mean_gap", "mean gap", percent, min, GAP_MEANING, "found"),
    Column("bound_gap", "bound gap", percent, min, "Bound gap: the same for the solver's bound.", "bounded"),
    TIME,
    Column("time_to_best_s", "to best", seconds, None, "To best: until its last improvement.", "found"),
    Column("primal_integral", "integral", seconds, min, "Integral: the area under the gap over time."),
]


def ranking_table(rows: list[Row], title: str, roster: Roster, limit: str) -> Table:
    """Show one sample's rows of `analysis.ranking`."""
    first, instances = rows[0], max(row["instances"] for row in rows)
    is_open = any(row["found"] for row in rows) and any(row["solved"] < row["instances"] for row in rows)
    columns = OPTIMIZING if is_open else PLAIN
    columns = [each for each in columns if any(pd.notna(row[each.name]) for row in rows)]
    if roster.is_picked:
        rows = sorted(rows, key=lambda row: roster.solvers.index(row["solver"]))
    # A wrong solver's proofs settle nothing.
    rows = [{**row, "solved": None} if is_open and roster.is_wrong(row["solver"]) else row for row in rows]
    labels = [_label(row) for row in rows]
    cells = [list(line) for line in zip(labels, *(_figures(column, rows, instances) for column in columns))]
    head, terms = ["solver", *(each.heading for each in columns)], [each.meaning for each in columns if each.meaning]
    if any(lines := [roster.lines(first["problem"], row["solver"]) for row in rows]):
        head, terms, cells = [*head, "lines"], terms + roster.terms, [[*line, Cell(n)] for line, n in zip(cells, lines)]
    if is_open and any(pd.notna(row["mean_gap"]) and row["found"] < row["instances"] for row in rows):
        terms.append("No solution counts as a gap of 100% or more.")
    where: str = title + ("" if pd.isna(first["size"]) else f" at n = {first['size']:,}")
    seeds = max(row["seeds"] for row in rows)
    sample = counted(instances, "instance") + (f", each the mean of {seeds} seeds" if seeds > 1 else "")
    return Table(f"{where}: {sample}, with {limit}", head, cells, terms)


def _label(row: Row) -> Cell:
    has_place, declined = bool(pd.notna(row["place"])), row["declined"]
    notes = ("" if has_place else "not ranked", f"declined {count(declined)}" if declined else "")
    kind = "" if has_place or declined == row["instances"] else "wrong"
    return Cell(row["solver"], ", ".join(filter(None, notes)), kind=kind)


def _figures(column: Column, rows: list[Row], instances: int) -> Iterator[Cell]:
    def is_partial(row: Row) -> bool:
        return bool(column.counted_in) and row[column.counted_in] < instances

    def competes(row: Row) -> bool:
        # A mean over some instances cannot be set against one over all. The mean gap always covers all.
        is_comparable = column.name == "mean_gap" or not is_partial(row)
        return bool(pd.notna(row["place"]) and pd.notna(row[column.name]) and is_comparable)

    figures = [row[column.name] for row in rows if competes(row)]
    best = column.pick(figures) if column.pick and len(set(figures)) > 1 else None
    for row in rows:
        if pd.isna(figure := row[column.name]):
            yield Cell()
        elif column.name == "mean_gap" and not row["found"]:
            yield Cell("none found")
        else:
            note = f"{count(row[column.counted_in])} {column.counted_in}" if is_partial(row) else ""
            yield Cell(column.write(figure), note, competes(row) and figure == best)
