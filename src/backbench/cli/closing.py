"""The closing summary of an experiment, which fits a screen."""

from collections import Counter
from typing import TYPE_CHECKING

from .terminal import say, say_table

if TYPE_CHECKING:
    from backbench.report.results import Results

MAX_LINES = 12
MAX_FAULTS = 2


def say_closing(results: "Results") -> None:
    say(results.verdict)
    if len(results.runs):
        say()
        say_table(_by_solver(results), 2)
        say()
        say_table(_fastest(results), 2)
    for fault in results.faults[:MAX_FAULTS]:
        say(f"\n{fault}")
    if not results.faults:
        for run in results.failures.head(MAX_FAULTS).to_dict("records"):
            say(f"\n{run['solver']} on {run['instance']}: {run['detail']}")
    if len(results.faults) > MAX_FAULTS:
        say(f"\nThe report has {len(results.faults) - MAX_FAULTS} more.")
    say(f"\nExperiment {results.experiment.id} is in {results.out}: report.html, runs.csv, agreement.csv, summary.csv.")


def _by_solver(results: "Results") -> list[list[object]]:
    from backbench.analysis.measurements import outcomes

    runs = results.runs
    outcome = outcomes(runs)
    counts = Counter(zip(runs["solver"].tolist(), outcome.tolist()))
    possible = ("solved", "timeout", "memout", "unsupported", "crashed", "wrong", "disputed")
    shown = [name for name in possible if name in possible[:2] or (outcome == name).any()]
    rows: list[list[object]] = [
        [name, *(f"{counts[name, each]:,}" for each in shown)] for name in runs["solver"].unique()
    ]
    return [["solver", *shown], *rows]


def _fastest(results: "Results") -> list[list[object]]:
    """A sentence for each family if they fit, and otherwise the leader at each family's largest size."""
    from backbench import analysis
    from backbench.analysis.measurements import family_label, series_keys

    if len(results.conclusions) <= MAX_LINES:
        sentences = results.conclusions.to_dict("records")
        return [["family", "fastest"], *([family_label(row, results.runs), row["lead"]] for row in sentences)]
    # Under --sizes auto, the very last size is the one at which everybody gave out.
    leads = analysis.leaders(results.runs)
    if results.experiment.settings["sizes"] == "auto":
        series = leads.groupby(series_keys(results.runs), sort=False, dropna=False)
        leads = leads[(leads["leader"] != "") | (series.cumcount(ascending=False) > 0) | (series.cumcount() == 0)]
    largest = leads.drop_duplicates(series_keys(results.runs), keep="last")
    rows: list[list[object]] = [["problem", "fastest at each family's largest size"]]
    for (problem, task), group in largest.groupby(["problem", "task"], sort=False):
        led: dict[str, list[str]] = {}
        for row in group.to_dict("records"):
            led.setdefault(row["leader"] or "no clear lead", []).append(family_label(row, results.runs))
        parts = [
            f"{who} on " + ("all" if len(led) == 1 else ", ".join(own) if len(own) <= 3 else f"{len(own)} families")
            for who, own in led.items()
        ]
        rows.append([f"{problem} ({task})", "; ".join(parts)])
    return rows
