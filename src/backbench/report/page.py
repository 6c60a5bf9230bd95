"""Renders report.html, one file that needs no network."""

import base64
import gzip
import json
from contextlib import suppress
from functools import cache
from importlib.metadata import version

import pandas as pd
import vl_convert
from platformdirs import user_cache_path

from backbench.core.errors import InputError
from backbench.core.writing import replace_file

from .answer import render
from .charts import search_chart, trace_points
from .figures import Layout, figures, overview_links
from .results import Results
from .tuning import tuning_of
from .typesetting import without_folder

MAX_ROWS = 100_000
MAX_FILES, MAX_FAILURES = 200, 20
MAX_TABLE_BYTES = 5_000_000


def render_page(results: Results, shown: Results | None = None) -> str:
    """Render the page. If `shown` holds only some solvers, the verdict and the faults are still those of all."""
    shown = shown or results
    answer, sections = shown.answer, Layout(shown).sections()
    specs = dict(figures(sections))
    if (tuning := tuning_of(results)) and len(tuning.trials):
        specs["search"] = search_chart(tuning.trials)
    charted = {name for spec in specs.values() for name in spec.get("usermeta", {}).get("instances", ())}
    traces = trace_points(shown.improvements[shown.improvements["instance"].isin(charted)], shown.runs)
    return render(
        "page.html.jinja",
        results=results,
        shown=shown,
        answer=answer,
        sections=sections,
        links=overview_links(answer, sections),
        specs=_compressed(json.dumps(specs)),
        tuning=tuning,
        files=results.files.head(MAX_FILES).to_dict("records"),
        failures=results.failures.head(MAX_FAILURES).to_dict("records"),
        runs=_packed(answer.relabelled(_runs_table(shown, answer.swept))),
        traces=_packed(answer.relabelled(traces)),
        vega=chart_library(),
    )


def _runs_table(results: Results, swept: list[str]) -> pd.DataFrame:
    """Return the runs as the page lists them. The failures come first, so that they are kept if it must be cut."""
    runs = pd.concat([results.failures, results.runs.drop(results.failures.index)]).head(MAX_ROWS)
    columns = ["instance", *swept, "solver", *(["repeat"] if runs["repeat"].any() else []), "size", "status", "verdict"]
    columns += ["answer", *(["bound", "gap"] if runs["gap"].notna().any() else [])]
    table = runs[[*columns, "time_s", "nodes", "node_unit", "memory_mb"]].round({"time_s": 6, "memory_mb": 0})
    return table.assign(instance=without_folder(runs["instance"].tolist()), detail=runs["detail"].str[:300])


def _packed(table: pd.DataFrame) -> str:
    """Return a table as compressed JSON, cut short if it is too large."""
    while True:
        rows = table.to_json(orient="values", double_precision=15)  # "split" without an index is several times slower
        text = f'{{"columns":{json.dumps(table.columns.tolist())},"data":{rows}}}'
        if len(packed := _compressed(text)) <= MAX_TABLE_BYTES:
            return packed
        table = table.head(len(table) * 3 // 4)


def _compressed(text: str) -> str:
    """Return text in the form that `unpack` in page.js reads."""
    return base64.b64encode(gzip.compress(text.encode(), 3, mtime=0)).decode()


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
