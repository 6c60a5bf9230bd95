"""Writes an experiment's CSV files and its report."""

import csv
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from backbench import analysis
from backbench.core.errors import InputError
from backbench.core.records import STORE_NAME
from backbench.core.text import as_text
from backbench.core.writing import replace_file
from backbench.report.page import render_page
from backbench.report.results import Results

PAGE, PAGE_MARK = "report.html", b"<title>backbench: experiment "
DECIMALS = {"build_s": 7, "time_s": 7, "cpu_s": 7, "waited_s": 7, "time_to_best_s": 7, "memory_mb": 1}
# For each table: its builder, and columns it has had in every release, to tell it from a user's file of that name.
TABLES: dict[str, tuple[Callable[[Results], pd.DataFrame], str]] = {
    "runs.csv": (lambda results: results.runs.round(DECIMALS), "instance solver status node_unit build_s time_limit_s"),
    "agreement.csv": (lambda results: results.agreement, "family instance verdict culprits"),
    "summary.csv": (lambda results: results.summary, "family solver time_median_s nodes_q3 lower_bound"),
    "ratios.csv": (lambda results: analysis.speed_ratios(results.study), "family other pairs ratio faster"),
    "crossovers.csv": (lambda results: analysis.crossovers(results.study), "family last_size first_size overall"),
    "growth.csv": (lambda results: analysis.growth(results.study), "family timed_out_sizes r_squared quality"),
    "scores.csv": (lambda results: results.scores, "family solver instances par2_s largest_size"),
    "conclusions.csv": (lambda results: results.conclusions, "family lead margin behind"),
    "overview.csv": (lambda results: results.overview, "family solver measure at_least decided_by"),
    "ranking.csv": (lambda results: results.ranking, "family solver mean_rank mean_gap primal_integral"),
    "improvements.csv": (lambda results: results.improvements, "instance solver repeat time_s bound_gap"),
    "solutions.csv": (lambda results: results.solutions, "instance solver repeat optimal solution"),
    "files.csv": (lambda results: results.files, "file format instances detail"),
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


def refuse_foreign_files(folder: Path) -> None:
    """Raise InputError if `export` would replace a file that backbench did not write."""
    starts = {name: start for name in [*TABLES, PAGE] if (start := start_of(folder / name))}
    has_our_page = PAGE_MARK in starts.get(PAGE, b"")
    # Outside a results folder, even a table with our columns is a copy that somebody wants to keep.
    is_results_folder = has_our_page or (folder / STORE_NAME).exists()

    def is_ours(name: str) -> bool:
        header = starts[name].partition(b"\n")[0].decode(errors="replace").strip().split(",")
        return has_our_page if name == PAGE else is_results_folder and {*TABLES[name][1].split()} <= {*header}

    if foreign := [str(folder / name) for name in starts if not is_ours(name)]:
        raise InputError(
            f"the results would replace {', '.join(foreign)}, which backbench did not write there. "
            "Nothing was changed; choose another --out"
        )


def start_of(path: Path) -> bytes:
    """Return the first bytes of a file, or no bytes if the path is missing or is a folder."""
    try:
        with path.open("rb") as file:
            return file.read(1 << 14)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):  # a folder is never replaced
        return b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; choose another --out") from None


def export(results: Results, folder: Path, shown: Results | None = None) -> None:
    """Write the tables, and the page with the solvers of `shown`. A file that cannot be replaced stops no other."""
    refuse_foreign_files(folder)
    complaints = []
    for name in [PAGE, *TABLES]:  # the page first, as it marks the folder as ours
        content = render_page(results, shown) if name == PAGE else to_csv(TABLES[name][0](results))
        try:
            replace_file(folder / name, content.encode(errors="backslashreplace"))
        except InputError as error:
            complaints.append(str(error))
    if complaints:
        raise InputError(
            f"{complaints[0]}. Is it open in a spreadsheet, or the disk full? The results are safe in the "
            f"store: fix that, then run 'backbench report {results.out}'"
        )
