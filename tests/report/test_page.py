"""What a reader does with the page, and what its charts show."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pages import column, opened, scripted

from backbench import compare
from backbench.report.page import PageLayout, figures, render_page

FOLDER = "a-rather-long-folder-name/" * 5


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two files with a long path, one with an optimum of 0, and their report with some odd runs put in."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("page"))
        files = {f"{FOLDER}n50.json": [9, 3, 0], f"{FOLDER}n150.json": [50, 20, 10]}
        results = scripted(files, {"first": [0, 1, ("bound", 0)], "second": [0, 1, 2]}, minimize=True, repeat=2)
        runs = results.runs.assign(answer=["9.75", "10.5", "10.25", "-3", "-20", "50", "no", "100"])
        runs.loc[0, ["status", "detail"]] = "crashed", "ValueError: " + "a long story " * 15
        runs.loc[1, "status"] = "timeout"
        Path("results/report.html").write_text(render_page(replace(results, runs=runs)), encoding="utf-8")
    return folder / "results"


@pytest.fixture(scope="module")
def page(browser, folder):
    return opened(browser, 380, folder)


@pytest.mark.parametrize("kind, start", [("SVG", b"<svg"), ("PNG", b"\x89PNG")])
@pytest.mark.slow
def test_a_chart_is_saved_by_keyboard(page, kind, start):
    page.locator(f"button:text('Save {kind}')").first.focus()
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename.endswith(f"-gap.{kind.lower()}")
    assert download.value.path().read_bytes().startswith(start)


@pytest.mark.slow
def test_answers_sort_as_numbers(page):
    page.click("#runs th:has-text('answer')")
    assert column(page, "answer") == ["-20", "-3", "9.75", "10.25", "10.5", "50", "100", "no"]


@pytest.mark.slow
def test_blanks_sort_last_in_both_directions(page):
    for _ in range(2):
        page.click("#runs th:has-text('bound')")
        assert column(page, "bound") == ["0"] * 4 + [""] * 4


@pytest.mark.parametrize(
    "words, rows", [("50", 4), ('"long story"', 1), ("time-out", 1), ("repeat=1 FIRST", 2), ("answer=50", 1), ("", 8)]
)
@pytest.mark.slow
def test_the_filter(page, words, rows):
    page.fill("#runs input", words)
    assert len(column(page, "repeat")) == rows
    assert words != "50" or set(column(page, "instance")) == {"n50.json"}


@pytest.mark.slow
def test_the_filter_and_the_rows_agree_after_back(page):
    page.fill("#runs input", "crashed")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("body[data-ready]")
    assert (page.input_value("#runs input"), len(column(page, "solver"))) in [("", 8), ("crashed", 1)]
    page.fill("#runs input", "")


@pytest.mark.slow
def test_names_and_evidence_are_on_a_phones_screen(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    for selector in ("#runs tbody td", "#runs .evidence div", "#files td"):
        box = page.locator(selector).first.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 380
    assert "a long story" in page.inner_text("#runs .evidence")


@pytest.mark.slow
def test_the_reader_picks_an_instance_whose_optimum_is_zero(page):
    figure = page.locator("figure").first
    assert "over 2 instances" in figure.text_content()
    figure.locator("select").select_option(label="n50.json")
    figure.locator("svg >> text=Gap of each run").wait_for()
    ends = [dot.get_attribute("aria-label") for dot in figure.locator(".mark-symbol.role-mark path").all()]
    assert (
        sorted(end.partition("gap to best known value: ")[2] for end in ends)
        == ["0; solver: second"] * 2 + ["3; solver: first"] * 2
    )


@pytest.fixture(scope="module")
def one_run():
    return compare("queens", family="empty", sizes=4, solvers="textbook", out=None)


def with_runs(results, rows):
    runs = pd.concat([results.runs.assign(**row) for row in rows], ignore_index=True)
    return replace(
        results,
        runs=runs.assign(content="", instance=runs["family"] + runs["size"].astype(str) + runs["seed"].map(str)),
    )


def specs(results):
    return {name.rpartition("-")[2]: spec for name, spec in figures(PageLayout(results).sections())}


SOLVERS = ["sat", "cpsat", "my own", "mip[a=1,b=1]", "mip[a=1,b=2]"]
SOLVERS += [f"a_solver_with_a_long_name_{letter}" for letter in "abcde"]


@pytest.fixture(scope="module")
def wide_report(one_run, tmp_path_factory):
    """Ten solvers on three families. On the last, cpsat overtakes sat."""

    def time_s(solver, family, size):
        return size / 200 if (solver, family) == ("sat", "third") else 0.1 + SOLVERS.index(solver) / 10

    rows = [
        {"solver": solver, "family": family, "size": size, "seed": seed, "time_s": time_s(solver, family, size)}
        for family in ("first", "second_with_a_long_name_that_has_no_space_in_it", "third")
        for size in (10, 100)
        for seed in range(3)
        for solver in SOLVERS
    ]
    folder = tmp_path_factory.mktemp("wide")
    (folder / "report.html").write_text(render_page(with_runs(one_run, rows)), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def desktop(browser, wide_report):
    return opened(browser, 1280, wide_report)


@pytest.mark.parametrize(
    "words, solvers",
    [
        ("sat", {"sat"}),
        ("SAT cpsat size=10", {"sat", "cpsat"}),
        ("my own", {"my own"}),
        ('"my own" third', {"my own"}),
        ("psa", {"cpsat"}),
        ("mip[a=1,b=2]", {"mip[b=2]"}),
        ("solver=sat timeout", set()),
    ],
)
@pytest.mark.slow
def test_a_whole_name_matches_only_its_solver_and_no_match_says_how_to_filter(desktop, words, solvers):
    desktop.fill("#runs input", words)
    assert set(column(desktop, "solver")) == solvers
    assert desktop.locator("#filter-help").is_visible() == (not solvers)
    desktop.fill("#runs input", "")


@pytest.mark.slow
def test_the_keyboard_soon_reaches_the_runs_and_keeps_its_place_on_the_last_page(browser, wide_report):
    page = opened(browser, 1280, wide_report)
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.matches('#runs input')")
    for key in ("Tab", "Tab", *["Enter"] * 9):
        page.keyboard.press(key)
    assert (page.inner_text("#shown"), page.evaluate("document.activeElement.id")) == ("176 to 180 of 180", "next")


@pytest.mark.slow
def test_every_link_leads_somewhere_and_a_row_to_its_own_chart(desktop):
    assert desktop.evaluate("[...document.links].every((link) => document.getElementById(link.hash.slice(1)))")
    for _ in range(2):  # the second time, the address stays the same
        desktop.evaluate("for (const panel of document.querySelectorAll('.panel')) panel.open = false")
        desktop.click("#answer td a:text('third')")
        chart = desktop.locator(":target figure svg").first
        assert "queens (count), family third" in chart.text_content()
        assert 0 <= chart.bounding_box()["y"] < 800
    assert desktop.locator(":target td:text('cpsat overtakes sat')").is_visible()


@pytest.mark.slow
def test_no_column_is_clipped_on_a_wide_screen(desktop):
    desktop.evaluate("for (const part of document.querySelectorAll('details')) part.open = true")
    clipped = "[...document.querySelectorAll('.scroll')].filter((box) => box.scrollWidth > box.clientWidth)"
    assert desktop.evaluate(f"{clipped}.map((box) => box.textContent)") == []
    assert desktop.evaluate("document.documentElement.scrollWidth") <= 1280


@pytest.mark.slow
def test_on_a_phone_tables_are_legible_and_keep_their_labels_and_winners_in_view(browser, wide_report):
    page = opened(browser, 390, wide_report)
    sizes = "[...document.querySelectorAll('table *')].map((part) => parseFloat(getComputedStyle(part).fontSize))"
    assert min(page.evaluate(sizes)) >= 12
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.locator("#answer .scroll").focus()
    page.keyboard.press("ArrowRight")
    page.wait_for_function("document.querySelector('#answer .scroll').scrollLeft >= 30")
    winners = page.locator("#answer td:first-child .winner").all()
    assert [winner.inner_text() for winner in winners] == ["first: sat", "first: sat", "first: cpsat"]
    for box in (winner.bounding_box() for winner in winners):
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390 / 2


def test_the_set_up_lists_the_parameters_that_were_changed(one_run):
    assert "CP-SAT: a&lt;1" in render_page(replace(one_run, parameters={"mine": ["CP-SAT: a<1"]}))


def test_the_chart_shows_what_the_sentence_says(one_run):
    sizes = [10, 16, 25, 40, 64, 100, 250]
    rows = [
        {"solver": solver, "size": size, "seed": seed, "time_s": time * (1 + seed / 100)}
        for size in sizes
        for seed in range(6)
        for solver, time in (("a", size / 400), ("b", 0.1))
    ]
    results = with_runs(one_run, rows)
    assert results.conclusions["by_size"][0] == "a is first up to 25 queens, and b is first from 64 queens on."
    spread, *_, strip = (chart := specs(results)["time"])["layer"]
    assert [each["x"] for each in strip["data"]["values"] if each["solver"] == "b"] == [64, 100, 250]
    axis = spread["encoding"]["x"]["axis"]
    assert axis["values"] == sizes and "64.0" in axis["labelExpr"]
    assert [chart["data"]["values"][1][name] for name in ("low", "high")] == [0.10125, 0.10375]


def test_each_ending_has_its_own_mark_and_a_lone_solver_no_profile(one_run):
    endings = [("solved", "ok"), ("solved", "wrong"), ("timeout", ""), ("unproved", ""), ("crashed", "")]
    rows = [{"size": n, "status": status, "verdict": verdict} for n, (status, verdict) in enumerate(endings, 1)]
    drawn = specs(with_runs(one_run, rows))
    kinds = [each["kind"] for each in drawn["time"]["data"]["values"]]
    assert kinds == ["all solved", "wrong", "timed out (true time is higher)", "no proof", "failed or declined"]
    assert "profile" not in drawn


def test_the_page_says_what_it_leaves_out(one_run):
    text = render_page(with_runs(one_run, [{"family": f"f{n}", "status": "crashed"} for n in range(23)]))
    assert "Failed runs: 23. The first 20 are listed here" in text
    assert "3 more have no chart here" in text
