"""Prints the closing summary of an experiment."""

from collections import Counter
from typing import TYPE_CHECKING

from .terminal import say, say_table

if TYPE_CHECKING:
    import pandas as pd

    from backbench.report.results import Results

MAX_LINES = 12
MAX_FAULTS = 2


def say_closing(results: "Results") -> None:
    say(results.verdict)
    if len(results.runs):
        say()
        say_table(_by_solver(results), 2)
        say()
        _say_conclusions(results)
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


def _say_conclusions(results: "Results") -> None:
    """Print a sentence for each family if they fit, or else a line for each problem and task, and then the caveats."""
    from backbench.analysis.caveats import affected_solvers, describe_caveats
    from backbench.analysis.measurements import family_label, swept_columns
    from backbench.analysis.samples import prepare_samples

    rows, series = prepare_samples(results.runs)
    swept = swept_columns(results.runs)
    if len(results.conclusions) <= MAX_LINES:
        table: list[list[object]] = [["family", "fastest"]]
        for row in results.conclusions.to_dict("records"):
            table.append([family_label(row, swept), row["lead"]])
            if row["margin"]:
                table.append(["", row["margin"]])
    else:
        table = _by_problem(rows, series, swept)
    say_table(table, 2)
    for caveat in describe_caveats(affected_solvers(rows)):
        say(f"\nNote: {caveat}.")


def _by_problem(rows: "pd.DataFrame", series: "pd.DataFrame", swept: list[str]) -> list[list[object]]:
    from backbench.analysis.measurements import family_label
    from backbench.analysis.ranking import rankings
    from backbench.analysis.sentences import claim, qualified

    keys = series.to_dict("records")
    sections: dict[str, dict[str, list[str]]] = {}
    for ranked in rankings(rows):
        largest = next((each for each in reversed(ranked) if each.sample.finished.any()), ranked[-1])
        key, said = keys[largest.sample.series], claim(largest)
        section = sections.setdefault(f"{key['problem']} ({key['task']})", {})
        headline = said.headline if largest.kind == "unclear" else qualified(said.headline, *said.doubts)
        section.setdefault(headline, []).append(family_label(key, swept))
    table: list[list[object]] = [["problem", "at each family's largest size that any solver finishes"]]
    for name, section in sections.items():
        parts = [
            f"{said} on "
            + ("all" if len(section) == 1 else ", ".join(own) if len(own) <= 3 else f"{len(own)} families")
            for said, own in section.items()
        ]
        table.append([name, "; ".join(parts)])
    return table
