"""The overview's picture and the view Why, on a phone in the dark theme."""

import re

import pytest
from reading import cells, finding, microseconds, need_charts, settle, switch_to

CHARTS = "() => [...document.querySelectorAll('canvas')].map(canvas => Chart.getChart(canvas))"


@pytest.fixture
def page(make_report, visit):
    return visit(make_report("counted.db"), viewport={"width": 360, "height": 740}, color_scheme="dark")


def brightness(colour):
    return sum(map(float, re.findall(r"[\d.]+", colour)[:3])) / 3 / 255


def test_the_pictures_bars_are_as_long_as_their_shares_and_lead_to_the_explanation(page):
    bars = page.locator(".picture p")
    assert [bar.locator("span").first.inner_text() for bar in bars.all()] == ["default", "winner"]
    background = page.evaluate("() => getComputedStyle(document.body).backgroundColor")
    for bar in bars.all():
        filled, whole = (bar.locator(each).bounding_box()["width"] for each in ("i", ".bar"))
        assert 100 * filled / whole == pytest.approx(float(bar.locator("b").inner_text()[:-1]), abs=1)
        colour = bar.locator("i").evaluate("bar => getComputedStyle(bar).backgroundColor")
        assert brightness(colour) > brightness(background) + 0.2
    page.click(".picture a")
    settle(page)
    assert "this GPU's copy rate" in finding(page)


def test_the_figures_hold_the_stored_counters(page):
    switch_to(page, "why")
    figures = {row[0]: row[1] for row in cells(page, "Figures")}
    assert (figures["L2 hits"], figures["warp instructions"]) == ("42%", "900")


def test_the_roofline_and_the_trade_offs_plot_the_stored_numbers_within_the_screen(page):
    need_charts(page)
    switch_to(page, "why")
    winner_us = microseconds(cells(page, "Figures")[0][1])
    roofline, trade_offs = page.evaluate(f"() => ({CHARTS})().map(chart => chart.data.datasets[0].data)")
    assert (roofline[0]["x"], roofline[0]["y"]) == pytest.approx((2, 16 / winner_us), rel=0.01)
    assert len(trade_offs) == 2
    assert min(point["y"] for point in trade_offs) == pytest.approx(winner_us, rel=0.01)
    for canvas in page.locator("canvas").all():
        box = canvas.bounding_box()
        assert 200 < box["width"] <= 360 - box["x"]
