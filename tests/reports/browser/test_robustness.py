"""Every view with odd data, on odd screens, and without the chart library."""

import re

import pytest
from reading import VIEWS, cells, finding, need_charts, settle, switch_to

MARKUP = "</script><!--<script>\"'><img src=x onerror=alert(1)>{{title}}&amp;"


@pytest.mark.parametrize("database", ["full.db", "counted.db", "single.db", "failures.db", "markup.db"])
def test_every_view_leads_with_a_sentence_and_fits_a_phone(make_report, visit, database):
    page = visit(make_report(database, "--before", database), viewport={"width": 360, "height": 740})
    for view in VIEWS:
        switch_to(page, view)
        assert finding(page).endswith("."), view
        assert not re.search(r"undefined|null|Infinity|\[object|(?<!is )NaN", page.text_content("main")), view
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360, view


def test_an_empty_database_says_what_to_do(make_report, visit):
    page = visit(make_report("empty.db"))
    assert finding(page) == "There are no results yet."
    assert "warptune tune" in page.inner_text("main")


def test_markup_in_names_and_messages_stays_text(make_report, visit):
    page = visit(make_report("markup.db"))
    assert page.title() == f"{MARKUP} · warptune report"
    for view in VIEWS[:-1]:
        switch_to(page, view)
        assert MARKUP in page.inner_text("#winners" if view == "overview" else "#view") or view == "search"
        assert page.locator("img").count() == 0


def test_the_keyboard_reaches_views_and_sorts(make_report, visit):
    def tab_to(text):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("() => document.activeElement.textContent") == text:
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reached {text}")

    page = visit(make_report("full.db"))
    tab_to("Candidates")
    settle(page)
    tab_to("Time")
    assert cells(page, "Candidates")[0][0] == "207.2 µs"
    page.go_back()
    page.wait_for_selector("#winners")


def test_charts_follow_the_theme_and_print_is_light(make_report, visit):
    page = visit(make_report("full.db"), color_scheme="dark")
    need_charts(page)
    switch_to(page, "search")
    ink = "() => Chart.getChart(document.querySelector('canvas')).options.color"
    text = "() => getComputedStyle(document.body).color"
    dark_ink, dark_text = page.evaluate(ink), page.evaluate(text)
    page.emulate_media(media="print")
    page.wait_for_function(f"dark => ({ink})() !== dark", arg=dark_ink)
    printed_text = page.evaluate(text)
    page.emulate_media(media="screen", color_scheme="light")
    assert page.evaluate(text) == printed_text != dark_text


def test_tables_replace_charts_in_a_build_without_the_chart_library(make_report, visit):
    file = make_report("full.db")
    html, removed = re.subn(r"<script>\n.*?</script>", "", file.read_text(encoding="utf-8"), flags=re.DOTALL)
    assert removed == 1
    file.write_text(html, encoding="utf-8")
    page = visit(file)
    for view in ("gpus", "sizes", "search"):
        switch_to(page, view)
        assert page.locator("canvas").count() == 0
    assert sum(int(count) for _, count in cells(page, "Candidates by time")) == 32
