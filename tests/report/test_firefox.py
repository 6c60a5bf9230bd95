"""The page in Firefox, whose charts, downloads and scrolling differ from Chromium's.

Playwright cannot drive an ordinary Firefox, so these tests use Marionette, which is built into it.
"""

import shutil

import pytest
from commands import wait_for
from pages import scripted

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory, downloads):
    """A narrow window on the report of 30 runs, once it is drawn."""
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("no Firefox on the PATH")
    marionette = pytest.importorskip("marionette_driver.marionette", reason="marionette-driver is not installed")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("firefox"))
        files = {f"n{number}.json": [90 + number, 30, 10] for number in range(15)}
        scripted(files, {"first": [0, 1], "second": [0, 1, 2, "proved"]}, minimize=True)
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    prefs |= {"browser.download.alwaysOpenPanel": False}  # the list of downloads would take the keyboard
    options = {"headless": True, "workspace": str(folder), "gecko_log": str(folder), "prefs": prefs}
    browser = marionette.Marionette(app="fxdesktop", bin=path, port=0, **options)
    try:
        browser.start_session()
        browser.set_window_rect(width=500, height=800)
        browser.navigate((folder / "results/report.html").as_uri())
        wait_for(lambda: ask(browser, "document.body.dataset.ready"))
        yield browser
    finally:
        browser.cleanup()
        browser.instance.close(clean=True)


def ask(browser, expression):
    return browser.execute_script(f"const find = (selector) => document.querySelector(selector); return {expression}")


def press(browser, name):
    from marionette_driver.keys import Keys

    browser.actions.sequence("key", "keyboard").send_keys(getattr(Keys, name)).perform()


def test_every_unfolded_chart_is_drawn(firefox):
    figures = "[...document.querySelectorAll('figure')].filter((figure) => !figure.closest('details:not([open])'))"
    marks = ask(firefox, f"{figures}.map((figure) => figure.querySelectorAll('.role-mark path').length)")
    assert marks and all(marks)


@pytest.mark.parametrize("number, kind, start", [(1, "svg", b"<svg"), (2, "png", b"\x89PNG")])
def test_a_chart_is_saved_by_keyboard(firefox, downloads, number, kind, start):
    ask(firefox, f"find('figcaption button:nth-of-type({number})').focus()")
    press(firefox, "ENTER")
    saved = wait_for(lambda: [path for path in downloads.glob(f"*.{kind}") if path.stat().st_size], 20)
    assert saved[0].read_bytes().startswith(start)


def test_a_wide_table_is_reached_and_scrolled_by_keyboard(firefox):
    ask(firefox, "find('#next').focus()")
    press(firefox, "TAB")
    assert ask(firefox, "document.activeElement === find('#runs .scroll')")
    press(firefox, "ARROW_RIGHT")
    assert wait_for(lambda: ask(firefox, "find('#runs .scroll').scrollLeft")) > 0
    left_edge = "find('#runs {}').getBoundingClientRect().left"
    assert ask(firefox, left_edge.format("td")) == pytest.approx(ask(firefox, left_edge.format(".scroll")), abs=1)


def test_the_focus_survives_the_last_page(firefox):
    ask(firefox, "find('#next').focus()")
    for _ in range(2):
        press(firefox, "ENTER")
    assert ask(firefox, "[find('#shown').textContent, document.activeElement.id]") == ["26 to 30 of 30", "next"]
