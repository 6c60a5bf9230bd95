"""Writes an experiment's CSV files and its report."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from backbench import analysis
from backbench.core.errors import InputError
from backbench.core.writing import replace_file
from backbench.report.page import render_page
from backbench.report.results import Results

# A spreadsheet runs a cell that starts with one of these, unless it is a plain negative number. Where its
# list separator is a semicolon, what follows one starts a cell too.
FORMULA = re.compile(r"(^|;)(?=\s*(?:[=+@]|-(?!\d+(?:\.\d+)?$))|[\t\r])")


def as_text(cell: object) -> object:
    return FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell


def to_csv(table: pd.DataFrame) -> str:
    safe = table.copy()
    for name in table.columns[~table.dtypes.map(pd.api.types.is_numeric_dtype).astype(bool)]:
        safe[name] = table[name].map({cell: as_text(cell) for cell in table[name].unique()})
    return safe.rename(columns=as_text).to_csv(index=False, float_format="%.9g", lineterminator="\n")


def export(results: Results, folder: Path) -> None:
    """A file that cannot be replaced does not hold up the others."""
    runs = results.runs
    files: dict[str, Callable[[], str]] = {
        "runs.csv": lambda: to_csv(runs.round({"build_s": 7, "time_s": 7, "cpu_s": 7, "memory_mb": 1})),
        "agreement.csv": lambda: to_csv(results.agreement),
        "summary.csv": lambda: to_csv(results.summary),
        "ratios.csv": lambda: to_csv(analysis.speed_ratios(runs)),
        "crossovers.csv": lambda: to_csv(analysis.crossovers(runs)),
        "growth.csv": lambda: to_csv(analysis.growth(runs)),
        "scores.csv": lambda: to_csv(results.scores),
        "conclusions.csv": lambda: to_csv(results.conclusions),
        "files.csv": lambda: to_csv(results.files),
        "report.html": lambda: render_page(results),
    }
    complaints = []
    for name, content in files.items():
        try:
            replace_file(folder / name, content().encode(errors="backslashreplace"))
        except InputError as error:
            complaints.append(str(error))
    if complaints:
        raise InputError(
            f"{complaints[0]}. Is it open in a spreadsheet, or the disk full? The results are safe in the "
            f"store: mend that, then run 'backbench report {results.out}'"
        )
