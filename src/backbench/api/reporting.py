"""`backbench report`: a stored experiment's files, written again."""

from pathlib import Path

from backbench.core.errors import InputError
from backbench.experiments.store import open_store
from backbench.report.export import export
from backbench.report.figures import figures
from backbench.report.images import save_chart
from backbench.report.results import Results, load_results


def report(folder: Path, experiment: int | None, out: Path | None, charts: str | None) -> Results:
    """Write the CSV files and the page to `out`, or else to the results folder, and any charts as svg or png."""
    if charts not in (None, "svg", "png"):
        raise InputError(f"--charts must be svg or png, not {charts!r}")
    with open_store(folder, write=out is None) as store:
        results = load_results(store, experiment, folder)
        export(results, out or folder)
    for figure in figures(results) if charts else []:
        save_chart(figure.spec, (out or folder) / "charts" / f"{figure.name}.{charts}")
    return results
