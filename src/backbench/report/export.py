"""Writes an experiment's CSV files and its report."""

import csv
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from backbench import analysis
from backbench.core.errors import InputError
from backbench.core.text import as_text
from backbench.core.writing import require_replaceable, write_file
from backbench.report.page import render_page
from backbench.report.results import Results
from backbench.report.tuning import TUNING_FILE, Tuning, tuning_of

PAGE = "report.html"
DECIMALS = {"build_s": 7, "time_s": 7, "cpu_s": 7, "waited_s": 7, "time_to_best_s": 7, "memory_mb": 1}
TABLES: dict[str, Callable[[Results], pd.DataFrame]] = {
    "runs.csv": lambda results: results.runs.round(DECIMALS),
    "agreement.csv": lambda results: results.agreement,
    "summary.csv": lambda results: results.summary,
    "ratios.csv": lambda results: analysis.speed_ratios(results.study),
    "crossovers.csv": lambda results: analysis.crossovers(results.study),
    "growth.csv": lambda results: analysis.growth(results.study),
    "scores.csv": lambda results: results.scores,
    "conclusions.csv": lambda results: results.conclusions,
    "overview.csv": lambda results: results.overview,
    "ranking.csv": lambda results: results.ranking,
    "improvements.csv": lambda results: results.improvements,
    "solutions.csv": lambda results: results.solutions,
    "files.csv": lambda results: results.files,
}


def to_csv(table: pd.DataFrame) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(map(as_text, table.columns))
    writer.writerows(zip(*(_cells(column) for _, column in table.items())))
    return text.getvalue()


def _cells(column: "pd.Series[Any]") -> list[str]:
    """Write a column's cells. Most values recur, so each is written once, which pandas' own writer does not do."""
    codes, values = column.factorize()
    write = "{:.9g}".format if pd.api.types.is_float_dtype(column) else as_text
    texts = [*map(str, map(write, values.tolist())), ""]  # a missing value has the code -1
    return [texts[code] for code in codes.tolist()]


def require_exportable(folder: Path) -> None:
    """Raise InputError if a file that may not be replaced is in the way of `export`."""
    require_replaceable((folder / name for name in [PAGE, *TABLES]), folder)


def export(results: Results, folder: Path, shown: Results | None = None) -> None:
    """Write the tables, and the page with the solvers of `shown`. A file that cannot be replaced stops no other."""
    complaints = []
    tuning = [TUNING_FILE] if tuning_of(results) else []
    for name in [PAGE, *TABLES, *tuning]:
        if name in TABLES:
            content = to_csv(TABLES[name](results))
        else:
            content = render_page(results, shown) if name == PAGE else Tuning(results).to_json()
        try:
            write_file(folder / name, content, folder)
        except InputError as error:
            complaints.append(str(error))
    if complaints:
        raise InputError(
            f"{complaints[0]}. The results are safe in the store: fix that, then run 'backbench report {results.out}'"
        )
