"""`backbench report`: a stored experiment's files, written again."""

from dataclasses import replace
from pathlib import Path

from backbench.analysis.order import check_rank_by
from backbench.core.errors import InputError
from backbench.experiments.store import open_store
from backbench.report.export import export, require_exportable
from backbench.report.paper import CHART_FORMATS, TABLE_FORMATS, save_charts, save_tables
from backbench.report.results import Results, load_results
from backbench.report.solvers import named_labels


def report(
    folder: Path,
    experiment: int | None = None,
    out: Path | None = None,
    charts: str | None = None,
    tables: str | None = None,
    solvers: str | None = None,
    rank_by: str | None = None,
) -> Results:
    """Write the CSV files and the page to `out`, or else to the results folder, and any charts and tables.

    `solvers` picks those that the page, the charts and the tables show. The CSV files keep all.
    """
    check_rank_by(rank_by)
    for option, given, formats in (("--charts", charts, CHART_FORMATS), ("--tables", tables, TABLE_FORMATS)):
        if given is not None and given not in formats:
            raise InputError(f"{option} must be {' or '.join(formats)}, not {given!r}")
    with open_store(folder, write=out is None) as store:
        require_exportable(out or folder)
        results = replace(load_results(store, experiment, folder), rank_by=rank_by)
        shown = picked(results, solvers)
        export(results, out or folder, shown)
    if tables:
        save_tables(shown, out or folder, tables)
    if charts:
        save_charts(shown, out or folder, charts)
    return results


def picked(results: Results, solvers: str | None) -> Results:
    """Return the results of the solvers that --solvers names, each by its full label or its short one."""
    if solvers is None:
        return results
    full_labels = {label: full for full, short in results.answer.labels.items() for label in (short, full)}
    return results.only([full_labels.get(label, label) for label in named_labels(solvers, full_labels)])
