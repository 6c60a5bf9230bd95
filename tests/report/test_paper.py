"""The first table and its sentences, and the tables and charts for a paper."""

import re
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations
from math import dist
from pathlib import Path

import pandas as pd
import pytest
from analysis.made_up import found
from markdown_it import MarkdownIt
from pages import scripted

from backbench import InputError, analysis, compare
from backbench.api.reporting import report
from backbench.cli.closing import say_closing
from backbench.report.answer import Answer
from backbench.report.cells import Cell, Table, percent, seconds, without_folder
from backbench.report.instance_table import instance_table
from backbench.report.ranking_table import ranking_table
from backbench.report.solvers import Roster, colours
from backbench.report.typesetting import plain_blocks, plain_rows, to_latex, to_markdown

LABELS = [r"\input{x}", "[a=1,b=2]", "*a_b^c~", "50% & #1 $", "a--b<c>|`d'", '"é"ż中', "</td>\n\n**b** _i_"]


@pytest.fixture(scope="module")
def grown():
    """An experiment in which solvers gave out at known sizes, after a small one that only checks agreement."""
    results = compare("queens", family="empty", sizes=4, solvers="textbook", out=None)
    reach = {
        ("queens", "small"): {"textbook": 1, "tuned": 1, "cpsat": 1},
        ("queens", "large"): {"textbook": 1, "tuned": 3, "cpsat": 1},
        ("knight", "large"): {"textbook": 1, "tuned": 1, "cpsat": 2, "pyconstraint": 1},
    }
    runs = pd.concat(
        results.runs.assign(problem=problem, family=family, solver=solver, size=size).assign(
            instance=f"{problem}/{family}-{size}", status="solved" if size <= last else "timeout"
        )
        for (problem, family), own in reach.items()
        for solver, last in own.items()
        for size in range(1, min(last + 1, 3) + 1)
    )
    lines = {"textbook": 30, "tuned": 500, "cpsat": 20, "pyconstraint": 60}
    solvers = [
        {"problem": problem, "solver": name, "spec": name, "engine": name, "lines": count + extra}
        for problem, extra in (("queens", 0), ("knight", 1))
        for name, count in lines.items()
    ]
    suite = replace(results.experiment, solvers=solvers, settings=results.experiment.settings | {"sizes": "suite"})
    return replace(results, runs=runs.reset_index(drop=True), experiment=suite)


def test_the_answer_is_the_table_of_reach(grown, capsys):
    answer = Answer(grown)
    assert plain_rows(answer.tables[0]) == [
        ["", "hand-written", "", "model", "", ""],
        ["problem", "textbook", "tuned", "cpsat", "pyconstraint", "winner"],
        ["queens (count, large)", "1", "3+", "1", "", "tuned"],
        ["knight (count, large)", "1", "1", "2", "1", "cpsat (by one size)"],
    ]
    assert answer.sentences == [
        "A hand-written search (tuned) wins on queens; a model (cpsat) wins on knight, though less surely.",
        "A model reaches further than textbook on knight, and than tuned on knight.",
        "In lines of code, textbook takes 30 to 31, tuned takes 500 to 501 and a model takes 20 to 61.",
    ]
    say_closing(grown)
    for text in (capsys.readouterr().out, grown._repr_html_()):
        assert all(part in text for part in [*answer.sentences, "3+"])
    assert "The classic backtracking searches" in grown._repr_html_()


def test_a_narrow_terminal_breaks_no_figure(grown):
    first, second, notes = plain_blocks(Answer(grown).tables[0], 44)
    assert (first[2], second[2]) == (["queens", "1", "3+", "1"], ["queens", "", "tuned"])
    assert notes[0][0].startswith("queens: count, large; knight: count, large.")


def test_lines_that_the_store_lacks_are_marked_as_todays(grown):
    older = replace(grown, experiment=replace(grown.experiment, solvers=[]))
    assert ["today's" in " ".join(Answer(each).tables[0].terms) for each in (grown, older)] == [False, True]


def test_the_tables_for_a_paper(here):
    scripts = {"slow[seed=2,exact=false]": [0], "x,y": [0, 1, "proved"], "quick": [1, "proved"], "other": [0]}
    scripted({"set/a_1.json": [20, 10], "set/b.json": [8, 4]}, scripts, minimize=True)
    report(Path("results"), tables="latex", solvers="quick, x,y,slow", charts="pdf")
    rows = [line for line in Path("results/tables/instances.tex").read_text().splitlines() if " & " in line]
    assert re.findall(r"\{c\}\{(.+?)\}", rows[0].partition("&")[2]) == ["quick", "x,y", "slow"]
    assert rows[2] == r"a\_1.json & 10 & \textbf{10*} & \textbf{1.5} & \textbf{10*} & 2.5 & 20 & 1.5 \\"
    assert r"slow & 3.00 & 0 & 0 & 100\% &" in Path("results/tables/summary.tex").read_text()
    assert "other" in Path("results/runs.csv").read_text()
    charts = {path.name: path.read_bytes()[:4] for path in here.glob("results/charts/*")}
    assert {"overview.pdf", "pick-optimize-set-gap.pdf"} <= set(charts) and set(charts.values()) == {b"%PDF"}

    Path("results/tables/summary.md").write_text("mine")
    for options, cause in [
        ({"tables": "markdown"}, "summary.md"),
        ({"tables": "csv"}, "latex or markdown"),
        ({"solvers": "quik"}, "quick"),
    ]:
        with pytest.raises(InputError, match=cause):
            report(Path("results"), **options)
    assert Path("results/tables/summary.md").read_text() == "mine"


def labelled_table():
    rows = [[Cell(label), Cell(label, label, best=True)] for label in LABELS]
    return Table(" ".join(LABELS), LABELS[1:3], rows, LABELS, LABELS[:2])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on the PATH")
def test_latex_compiles_whatever_the_labels(here, grown):
    Path("tables.tex").write_text(to_latex([labelled_table(), *Answer(grown).tables]), encoding="utf-8")
    Path("paper.tex").write_text(r"\documentclass{article}\begin{document}\input{tables}\end{document}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout


def test_labels_stay_text_in_markdown():
    tokens = MarkdownIt().enable("table").parse(to_markdown([labelled_table()]))
    firsts = [tokens[at + 2] for at, token in enumerate(tokens) if token.type == "tr_open"][1:]
    assert [[(part.type, part.content) for part in cell.children] for cell in firsts] == [
        [("text", " ".join(label.split()))] for label in LABELS
    ]


@pytest.mark.parametrize("built_in", [[], ["tuned", "textbook", "cpsat", "pyconstraint", "sat", "mip"]])
def test_a_dozen_colours_are_distinct(built_in):
    dozen = colours([*built_in, *map(str, range(12))][:12])
    assert min(dist(*pair) for pair in combinations((bytes.fromhex(each[1:]) for each in dozen.values()), 2)) > 55
    assert len(set(colours(map(str, range(100))).values())) == 100


def test_how_figures_are_written():
    assert list(map(seconds, (0.000063, 0.0158, 0.9996, 1234))) == ["0.063 ms", "15.8 ms", "1 s", "1,230 s"]
    assert list(map(percent, (0, 0.362, 0.000028, 1.2e-10))) == ["0%", "36.2%", "0.0028%", "1.2e-08%"]
    assert without_folder(["/a/bb/x#c/d", "/a/bc/y"]) == ["bb/x#c/d", "bc/y"]


def test_a_figure_over_some_instances_says_so_and_a_wrong_solver_proves_nothing():
    table = found(a=["proved", None, None], b=[0, 0, 0.1], c=["proved"] * 3, d=[None] * 3)
    table = table.assign(value=table["answer"], best_known="1", time_to_best_s=table["gap"] + 1)
    table.loc[table["gap"].isna(), "status"] = "unsupported"
    table.loc[table.index[table["solver"] == "c"][0], "verdict"] = "wrong"
    roster = Roster(table, [])
    ranking = ranking_table(analysis.ranking(table).to_dict("records"), "", roster, "")
    cells = {label.text: dict(zip(ranking.head, [label, *own])) for label, *own in ranking.rows}
    assert [cells[name]["solver"].note for name in "abcd"] == ["declined 2", "", "not ranked", "not ranked, declined 3"]
    assert [cells[name][column].note for name in "ab" for column in ("time", "to best")] == [
        "1 timed",
        "1 found",
        "",
        "",
    ]
    assert [cells[name]["proved"].text for name in "ac"] == ["1", ""]
    rows = instance_table(table, "", roster, "").rows
    assert [(row[2].text, row[6].text) for row in rows] == [("1*", "wrong"), ("none", "1"), ("none", "1")]
