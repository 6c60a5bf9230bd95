"""The page in a real browser, the pictures, and users' text staying text."""

import csv
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest
from commands import EXAMPLES, backbench
from pages import column, opened
from support import run

from backbench import compare
from backbench.analysis.statistics import solvable_share
from backbench.catalog.problems import PROBLEMS, load_problem
from backbench.cli.closing import say_closing
from backbench.core.text import as_text
from backbench.problems.queens import Queens
from backbench.report.page import PageLayout, figures, render_page
from backbench.running import tree

MARKUP = "=1+1<img src=x onerror=alert(1)>[bold]{{7}}"


@pytest.mark.slow
def test_the_report_draws_every_chart_offline(here, browser):
    results = compare(
        "knapsack", family="strong", sizes=[5, 10, 200], seeds=2, solvers="textbook,cpsat", time_limit=0.1
    )
    page = opened(browser)
    assert page.inner_text("h1") == results.verdict
    page.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
    page.wait_for_function("[...document.querySelectorAll('figure')].every((each) => each.querySelector('button'))")
    charts = page.locator("figure").all()
    kinds = [chart.get_attribute("data-chart").rpartition("-")[2] for chart in charts]
    assert sorted(kinds) == ["cactus", "gap", "nodes", "profile", "time"]
    assert all(chart.locator("svg.marks .mark-line path").count() for chart in charts)
    assert "timed out" in charts[kinds.index("time")].text_content()

    page.click("#runs th:has-text('time_s')")
    times = list(map(float, column(page, "time_s")))
    assert (len(times), times) == (12, sorted(times))
    page.fill("#runs input", "CPSAT seed1")
    assert column(page, "solver") == ["cpsat"] * 3
    assert opened(browser, 380).evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.parametrize("families", [1, 13])
def test_the_terminal_and_the_page_qualify_a_lead(here, capsys, families):
    """With many families the terminal has only the overview."""
    results = compare("queens", family="empty", sizes=4, solvers="textbook,pyconstraint", out=None)
    runs = results.runs.assign(time_s=[0.1, 8.0], cpu_s=[0.4, 4.0], waited_s=[0, 4.0], threads=1, confirmed=False)
    results = replace(
        results,
        runs=pd.concat([runs.assign(family=f"f{n}") for n in range(families)], ignore_index=True).assign(
            generated=True
        ),
    )
    say_closing(results)
    for text in (capsys.readouterr().out, render_page(results)):
        assert "textbook is first" in text
        assert ("tested statistically on only 1 instance" if families == 1 else "No lead is statistically") in text
        assert "of the answers that put textbook first could not be double-checked" in text
        assert "The comparison is unfair, because textbook used more cores than --threads allows" in text
        assert "The machine was busy, so some times of pyconstraint are too high" in text


def test_markup_stays_text_everywhere(here, browser):
    (here / f"{MARKUP}.py").write_text(
        f"def solve(graph, search):\n    raise ValueError({MARKUP!r} + '</script>\\x1b[2J')\n"
    )
    (here / f"{MARKUP}.txt").write_text("<b> [red]\n[red] &amp\n&amp <b>\n")
    said = backbench("compare", "hamilton", f"{MARKUP}.txt", "--solvers", "textbook", "--with", f"{MARKUP}.py", code=1)
    assert MARKUP in said
    assert "\x1b" not in said
    page = opened(browser)
    assert MARKUP + "</script>" in page.inner_text("#faults")
    assert page.locator("img").count() == 0
    cells = [
        cell for path in here.glob("results/*.csv") for row in csv.reader(path.read_text().splitlines()) for cell in row
    ]
    assert f"'{MARKUP}" in cells
    assert not any(cell.startswith("=") for cell in cells)
    assert "<b> -> [red] -> &amp" in backbench(
        "solve", "hamilton", f"{MARKUP}.txt", "--solver", "textbook", "--picture", "a.svg"
    )
    assert {"<b>", "&amp"} <= {element.text for element in ElementTree.parse("a.svg").iter()}


@pytest.mark.parametrize(
    "cell, safe",
    [("-3.5", "-3.5"), ("-1+1", "'-1+1"), ("@a", "'@a"), (" +a", "' +a"), ("a;=b", "a;'=b"), ("a=b", "a=b")],
)
def test_formulas_are_disarmed(cell, safe):
    assert as_text(cell) == safe


@pytest.mark.slow
def test_a_density_sweep_rises_from_none_to_all(here):
    results = compare(
        "hamilton",
        family="threshold",
        sizes=12,
        seeds=10,
        sweep={"density": [0.3, 1.2, 3]},
        solvers="textbook,pyconstraint",
    )
    low, middle, high = solvable_share(results.agreement, ["density"])["low"]
    assert 0 == low < middle < high == 1
    assert len(results.summary) == 6
    drawn = figures(PageLayout(results).sections())
    assert [figure.name.rpartition("-")[2] for figure in drawn][:3] == ["time", "solvable", "nodes"]
    backbench("report", "--charts", "png")
    assert [path.read_bytes()[1:4] for path in here.glob("results/charts/*")] == [b"PNG"] * 6


def test_explain_gives_knuths_profile_and_shows_what_pruning_removes(here):
    said = backbench(
        "explain", "queens", "--size", 8, "--solver", "textbook", "--solver", EXAMPLES / "queens_lookahead.py"
    )
    rows = [list(map(int, line.split())) for line in said.splitlines() if line[:1].isdigit()]
    assert [row[1] for row in rows] == [1, 8, 42, 140, 344, 568, 550, 312, 92]
    assert sum(row[2] for row in rows) < 2057
    assert "textbook: 2,057 nodes" in {element.text for element in ElementTree.parse("results/tree.svg").iter()}
    assert "no depths" in backbench("explain", "queens", "--size", 6, "--solver", "pyconstraint", code=2)


def test_a_large_tree_is_folded_without_losing_count():
    folded = run("textbook", Queens(10), wants_tree=True).tree
    assert len(folded.nodes) <= tree.MAX_KEPT
    assert folded.nodes[0][:3] == (0, 35539, 724)
    assert [node.solutions for node in folded.nodes if node.depth == 1] == [64, 48, 65, 93, 92, 92, 93, 65, 48, 64]


@pytest.mark.slow
@pytest.mark.parametrize("problem", PROBLEMS)
def test_solve_draws_a_picture(here, problem):
    *_, solver = load_problem(problem).solvers
    options = ["--family", "planted"] if problem == "hamilton" else []
    backbench("solve", problem, "--size", 6, *options, "--solver", solver, "--picture", "a.svg")
    assert len(list(ElementTree.parse("a.svg").iter())) > 5


def test_a_chart_says_that_its_title_names_a_family():
    results = compare("knapsack", family="strong", sizes=[4, 5], seeds=1, solvers="textbook", out=None)
    charts = dict(figures(PageLayout(results).sections()))
    assert charts["knapsack-optimize-strong-time"]["title"]["text"] == "knapsack (optimize), family strong"
