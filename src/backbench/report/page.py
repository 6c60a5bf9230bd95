"""Renders report.html, one file that needs no network."""

import base64
import gzip
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from itertools import groupby

import pandas as pd
import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined
from platformdirs import user_cache_path

from backbench.analysis.measurements import family_label, swept_columns
from backbench.core.errors import InputError
from backbench.core.writing import replace_file
from backbench.report.results import Results

from .figures import figures
from .palette import colours

MAX_RUNS = 100_000
MAX_LISTED = 200
MAX_TABLE_BYTES = 5_000_000


def render_page(results: Results) -> str:
    runs, swept = results.runs, swept_columns(results.runs)
    drawn = figures(results)
    scores = results.scores.head(10 * MAX_LISTED)
    templates = Environment(loader=PackageLoader("backbench.report", "."), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("page.html.jinja").render(
        results=results,
        experiment=results.experiment,
        colours=colours(runs["solver"].unique()),
        conclusions=_by_section(results.conclusions.head(MAX_LISTED), swept),
        scores=_by_section(scores, swept),
        files=results.files.head(MAX_LISTED).to_dict("records"),
        failures=results.failures.head(20).to_dict("records"),
        figures={section: [each.name for each in group] for section, group in groupby(drawn, lambda f: f.section)},
        specs={each.name: each.spec for each in drawn},
        runs=_packed(results, swept),
        vega=chart_library(),
    )


def _by_section(table: pd.DataFrame, swept: list[str]) -> dict[str, list[dict[object, object]]]:
    sections: dict[str, list[dict[object, object]]] = {}
    for row in table.astype(object).where(table.notna(), None).to_dict("records"):
        label = family_label(row, swept)
        sections.setdefault(f"{row['problem']} ({row['task']})", []).append({**row, "label": label})
    return sections


def _packed(results: Results, swept: list[str]) -> str:
    """Return the table of runs as compressed JSON. If it must be cut, the failures are kept."""
    columns = ["instance", *swept, "solver", "size", "status", "verdict", "answer"]
    columns += ["time_s", "nodes", "node_unit", "memory_mb"]
    runs = pd.concat([results.failures, results.runs.drop(results.failures.index)])
    table = runs[columns].assign(detail=runs["detail"].str[:300]).round({"time_s": 6, "memory_mb": 0}).head(MAX_RUNS)
    while (
        len(packed := gzip.compress(table.to_json(orient="split", index=False).encode(), 3, mtime=0)) > MAX_TABLE_BYTES
    ):
        table = table.head(len(table) * 3 // 4)
    return base64.b64encode(packed).decode()


@cache
def chart_library() -> str:
    """Return Vega as one script. Bundling it takes two seconds, so it is kept in the user's cache folder."""
    cached = user_cache_path("backbench") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return cached.read_text(encoding="utf-8")
    script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    with suppress(InputError):
        replace_file(cached, script.encode())
    return script
