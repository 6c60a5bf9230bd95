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
from analysis.made_up import found, together
from commands import backbench, table
from markdown_it import MarkdownIt
from pages import scripted

from backbench import InputError, compare
from backbench.analysis.order import Study
from backbench.analysis.sentences import percent, seconds
from backbench.api.reporting import report
from backbench.cli.closing import say_closing
from backbench.report.paper import instance_table
from backbench.report.solvers import Roster, colours, short_labels
from backbench.report.tables import file_table, ranking_table, size_table
from backbench.report.typesetting import Cell, Table, plain_blocks, to_latex, to_markdown, without_folder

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


def texts(table):
    return [[cell.text for cell in row] for row in table.rows]


def test_the_answer_is_the_table_of_reach(grown, capsys):
    ((overview, sentences),) = grown.answer.opening
    assert overview.head == [
        "problem",
        "unit of size",
        "textbook",
        "tuned",
        "cpsat",
        "pyconstraint",
        "first",
        "lead is sure?",
    ]
    assert texts(overview) == [
        ["queens", "queens", "1", "3+", "1", "not run", "tuned", "no"],
        ["knight", "columns", "1", "1", "2", "1", "cpsat", "no"],
        ["lines of code", "", "30 to 31", "500 to 501", "20 to 21", "61", "", ""],
    ]
    assert overview.footnotes == ["+ No larger size was tried, so the solver may go further."]
    assert sentences[0] == (
        "tuned is first on queens; cpsat on knight. No lead is statistically sure: the test needs 6 instances of a "
        "size, and these have at most 1. This table has only one family of instances for each problem."
    )
    assert sentences[1] == (
        "The best hand-written search is ahead of the best model on queens, though this is not statistically sure. "
        "The best model is ahead of the best hand-written search on knight, though this is not statistically sure."
    )
    assert sentences[2].startswith("At least one model solves larger instances than textbook on knight.")
    say_closing(grown)
    for text in (capsys.readouterr().out, grown._repr_html_()):
        assert all(part in text for part in [*sentences, "3+"])
    assert "The classic backtracking searches" in grown._repr_html_()


def test_a_narrow_terminal_breaks_no_figure(grown):
    blocks = plain_blocks(grown.answer.opening[0].table, 60)
    assert all(sum(max(map(len, column)) + 2 for column in zip(*block)) <= 62 for block in blocks)
    assert {block[-1][0] for block in blocks} == {"lines of code"}
    assert [text for block in blocks for text in block[-1][1:] if text] == ["30 to 31", "500 to 501", "20 to 21", "61"]


def test_lines_that_the_store_lacks_are_marked_as_todays(grown):
    older = replace(grown, experiment=replace(grown.experiment, solvers=[]))
    assert texts(older.answer.opening[0].table)[-1][0] == "lines of code today"


STEADY_AND_QUICK = """
import time
def a(board, search):
    time.sleep(0.1); return True
def b(board, search):
    time.sleep(5 if board.n == 11 else 0.01); return True
"""


@pytest.mark.parametrize("instances", ["sizes", "files"])
@pytest.mark.slow
def test_the_steady_solver_is_first_everywhere_until_time_is_asked_for(here, instances):
    Path("both.py").write_text(STEADY_AND_QUICK)
    Path("boards").mkdir()
    for size in range(4, 12):
        Path(f"boards/{size}.json").write_text(f'{{"n": {size}}}')
    where = ["--family", "empty", "--sizes", "4..11"] if instances == "sizes" else ["boards"]
    solvers = "quick=both.py:b,steady=both.py:a"
    said = backbench("compare", "queens", *where, "--task", "find", "--solvers", solvers, "--time-limit", 0.5)
    results = report(Path("results"), tables="markdown")
    for text in (said, Path("results/report.html").read_text(), results._repr_html_()):
        assert re.search(r"steady is first( at 11 queens)?: it solved .* (could be chance|cannot be tested)", text)
    assert "| steady | **1** |" in Path("results/tables/summary.md").read_text()
    assert table("ranking")["solver"].tolist()[-2:] == table("overview")["solver"].tolist() == ["steady", "quick"]
    assert results.conclusions[["first", "sure"]].values.tolist() == [["steady", False]]
    if instances == "files":
        assert "quick is first: its mean time is at least" in backbench("report", "--rank-by", "time")
        assert table("ranking")["solver"].tolist() == ["quick", "steady"]


def test_a_bad_key_is_refused_before_anything_runs(here):
    with pytest.raises(InputError, match="--rank-by must be"):
        compare("queens", family="empty", sizes=4, rank_by="speed")
    assert not Path("results").exists()


def test_a_grid_has_short_labels_and_counts_as_one_witness():
    results = compare("queens", family="empty", sizes=4, solvers="textbook[exact=true,seed=[1,2]]", out=None)
    assert results.answer.roster.solvers == ["textbook[seed=1]", "textbook[seed=2]"]
    assert "are textbook with different settings. They could share a mistake" in results.answer.notes[-1]
    assert set(results.ranking["solver"]) == set(results.runs["solver"]) != set(results.answer.roster.solvers)


@pytest.mark.parametrize(
    "labels, short",
    [
        (["x[a=1,b=2]", "y[a=1,b=2]"], ["x[a=1,b=2]", "y[a=1,b=2]"]),
        (["x", "x[a=1,b=[p,q]]", "x[a=1,b=2]"], ["x", "x[a=1,b=[p,q]]", "x[a=1,b=2]"]),
        (["x[a=1]", "x[a=1,b=2]"], ["x", "x[b=2]"]),
        ([f"x[linearization_level={n},symmetry_level={n}]" for n in (0, 2)], ["x[0,0]", "x[2,2]"]),
    ],
)
def test_short_labels_keep_what_differs(labels, short):
    assert list(short_labels(labels).values()) == short


def test_the_tables_for_a_paper(here):
    scripts = {"slow[seed=2,exact=false]": [0], "x,y": [0, 1, "proved"], "quick": [1, "proved"], "other": [0]}
    scripted({"set/a_1.json": [20, 10], "set/b.json": [8, 4]}, scripts, minimize=True)
    report(Path("results"), tables="latex", solvers="quick, x,y,slow", charts="pdf")
    rows = [line for line in Path("results/tables/instances.tex").read_text().splitlines() if " & " in line]
    assert re.findall(r"\{c\}\{(.+?)\}", rows[0].partition("&")[2]) == ["quick", "x,y", "slow"]
    assert rows[2].split(" & ") == [
        *(r"a\_1.json", "10"),
        *("10*", r"\textbf{0.00}", r"\textbf{1.5}"),
        *("10*", r"\textbf{0.00}", "2.5"),
        *("20", "100.00", r"1.5 \\"),
    ]
    assert r"slow & 3 & 100\% & 0 of 2 &" in Path("results/tables/summary.tex").read_text()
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
    Path("tables.tex").write_text(to_latex([labelled_table(), grown.answer.opening[0].table]), encoding="utf-8")
    Path("paper.tex").write_text(r"\documentclass{article}\begin{document}\input{tables}\end{document}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout


def test_a_long_heading_does_not_widen_its_latex_column():
    latex = to_latex([Table("", ["solver", "mean gap to best known"], [[Cell("a"), Cell("1%")]])])
    assert r"solver & \shortstack[r]{mean gap to \\ best known} \\" in latex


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
    assert list(map(percent, (0, 0.362, 0.000028, 1.2e-10))) == ["0%", "36.2%", "0.00280%", "1.2e-08%"]
    assert without_folder(["/a/bb/x#c/d", "/a/bc/y"]) == ["bb/x#c/d", "bc/y"]


def test_a_wrong_solver_is_marked_where_it_was_wrong_and_no_cell_holds_a_penalty():
    runs = found(a=["proved", 0.106, None], b=[0, 0, 0.1], c=["proved"] * 3, d=[None] * 3)
    runs = runs.assign(value=runs["answer"], best_known="1", minimize=True)
    runs.loc[runs["gap"].isna(), "status"] = "unsupported"
    runs.loc[runs.index[runs["solver"] == "c"][0], "verdict"] = "wrong"
    roster, (series,) = Roster(runs, []), Study.of(runs).series
    ranking = ranking_table(series, series.decider, "", roster)
    assert [row[0].note for row in ranking.rows] == ["", "declined 1 of 3", "wrong on 1 of 3", "declined"]
    assert [row[:5] for row in texts(ranking)] == [
        ["b", "1", "3 of 3", "3.33%", "0 of 3"],
        ["a", "2", "2 of 3", "5.30%", "1 of 3"],
        ["c", "", "", "", ""],
        ["d", "", "", "", ""],
    ]
    assert [row[1:] for row in texts(file_table(series.decider, roster))] == [
        ["1 s", "gap 0%", "wrong", "declined", "a"],
        ["gap 10.6%", "gap 0%", "not ranked", "declined", "b"],
        ["declined", "gap 10.0%", "not ranked", "declined", "b"],
    ]
    assert [row[3].note for row in file_table(series.decider, roster).rows] == ["", *["wrong elsewhere"] * 2]
    rows = texts(instance_table(runs, "", roster))
    assert [(row[2], row[8]) for row in rows] == [("1*", "wrong"), ("1", "1"), ("none", "1")]


def test_a_heuristics_gap_shows_at_every_size():
    sizes = [found(h=[gap], exact=["proved"]).assign(size=n, instance=str(n)) for n, gap in ((1, 0.02), (2, 0.3))]
    runs = together(*sizes).assign(generated=True)
    (series,) = Study.of(runs).series
    assert [row[:2] for row in texts(size_table(series, Roster(runs, [])))] == [["1", "gap 2.00%"], ["2", "gap 30.0%"]]


def test_a_paper_gets_the_best_mean_deviation_and_gap_over_seeds():
    runs = found(h=[[0, 0.1, 0.5], [0.2, None, 0.4]]).assign(best_known="100", minimize=True)
    paper = instance_table(runs.assign(value=["100", "110", "150", "120", "", "140"]), "", Roster(runs, []))
    assert paper.head[2:] == ["best", "mean", "std. dev.", "gap (%)", "time (s)"]
    assert [row[2:] for row in texts(paper)] == [
        ["100", "120.0", "26.5", "20.00", "0.0010"],
        ["120", "130.0", "14.1", "30.00", "0.0010"],
    ]
    assert [row[3].note for row in paper.rows] == ["", "2 of the seeds"]
