"""Prints the closing summary of an experiment."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .terminal import line_width, say, say_table

if TYPE_CHECKING:
    from backbench.report.results import Results

MAX_FAULTS = 2
MAX_NEWS = 5
ENDINGS = ("solved", "timeout", "unproved", "memout", "unsupported", "crashed", "wrong", "disputed")


def say_closing(results: "Results") -> None:
    say(results.verdict)
    for sentence in results.news[:MAX_NEWS]:
        say(sentence)
    if len(results.news) > MAX_NEWS:
        say(f"{len(results.news) - MAX_NEWS} more best known values were beaten; solutions.csv has the solutions.")
    if len(results.runs):
        _say_endings(results)
        say_answer(results)
    for fault in results.faults[:MAX_FAULTS]:
        say(f"\n{fault}")
    if not results.faults:
        for run in results.failures.head(MAX_FAULTS).to_dict("records"):
            say(f"\n{run['solver']} on {run['instance']}: {run['detail']}")
    if len(results.faults) > MAX_FAULTS:
        say(f"\nThe report has {len(results.faults) - MAX_FAULTS} more.")
    say(f"\nExperiment {results.experiment.id} is in {results.out}: report.html, runs.csv, agreement.csv, summary.csv.")


def _say_endings(results: "Results") -> None:
    """Count how each solver's runs ended, unless the ranking and its breakdown will show all of that."""
    from backbench.analysis.measurements import outcomes

    answer, endings = results.answer, outcomes(results.runs)
    present = set(endings)
    if not answer.is_overview and present <= {"solved", "timeout", "unproved"}:
        return
    counts = Counter(zip(answer.relabelled(results.runs)["solver"].tolist(), endings.tolist()))
    shown = [ending for ending in ENDINGS if ending in ("solved", "timeout", *present)]
    order = answer.headlines[0].decider.order if len(answer.headlines) == 1 else []
    rows = [
        [solver, *(f"{counts[solver, ending]:,}" for ending in shown)]
        for solver in dict.fromkeys([*order, *answer.roster.solvers])
    ]
    say("\nHow the runs ended:\n")
    say_table([["solver", *shown], *rows], 2)


def say_answer(results: "Results") -> None:
    """Print the tables and sentences that the page opens with."""
    from backbench.report.answer import Passage
    from backbench.report.typesetting import plain_blocks

    answer = results.answer
    _say_paragraphs(answer.label_keys)
    for table, sentences in [*answer.opening, *map(Passage, answer.breakdowns)]:
        _say_paragraphs([f"{table.caption}:"])
        for block in plain_blocks(table, line_width() - 2):
            say()
            say_table(block, 2)
        _say_paragraphs(table.footnotes, 2)
        _say_paragraphs(sentences)
    _say_paragraphs([f"Note: {note}" for note in answer.notes])


def _say_paragraphs(paragraphs: Sequence[str], indent: int = 0) -> None:
    if paragraphs:
        say()
        say_table([[paragraph] for paragraph in paragraphs], indent)
