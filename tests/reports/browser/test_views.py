"""What the views show, against the database."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from reading import cells, finding, microseconds, need_charts, pick, switch_to


def query(database, sql):
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        return connection.execute(sql).fetchall()


def wide_results(samples, columns, condition="status = 'ok'", order="median_us"):
    source = "results JOIN runs ON run = id WHERE kernel = 'wide'"
    return query(samples / "full.db", f"SELECT {columns} FROM {source} AND {condition} ORDER BY {order}")


@pytest.fixture
def page(make_report, visit):
    return visit(make_report("full.db", "--before", "earlier.db"), permissions=["clipboard-read"])


def test_the_overview_shows_the_stored_winners_without_javascript(make_report, visit, samples):
    page = visit(make_report("full.db"), java_script_enabled=False)
    sql = "SELECT gpu, time_us, gbps, config FROM best_configs ORDER BY kernel, problem, gpu"
    stored = query(samples / "full.db", sql)
    rows = page.locator("[data-study]").all()
    assert len(rows) == len(stored) == 6
    for row, (gpu, time_us, gbps, config) in zip(rows, stored, strict=True):
        assert row.locator(".gpu").inner_text().startswith(gpu)
        assert microseconds(row.locator(".time b").inner_text()) == pytest.approx(time_us, rel=1e-3)
        assert float(row.locator(".bandwidth").inner_text()) == pytest.approx(gbps, rel=5e-3)
        assert set(re.findall(r"\w+=\w+", row.locator("code").inner_text())) == {
            f"{k}={v}" for k, v in json.loads(config).items()
        }
    assert [rows[0].locator(cell).inner_text() for cell in (".share", ".gain", ".ties")] == [
        "80%",
        "1.39×",
        "1",
    ]
    assert page.locator("[data-study] .mark").all_inner_texts() == ["throttled", "emulated"]
    assert "not measured on a GPU" in page.inner_text(".notice")
    assert not page.is_visible("nav")


def test_buttons_copy_the_winner(page):
    def copied(label):
        page.locator("[data-study]").first.get_by_role("button", name=label).click()
        return page.evaluate("() => navigator.clipboard.readText()")

    assert json.loads(copied("Copy JSON")) == {"VARIANT": "tiled", "TILE": 32, "PAD": 1, "BLOCK": 256}
    assert {"-DTILE=32", "-DPAD=1", "-DVARIANT=tiled"} <= set(copied("Copy -D flags").split())


def test_the_portability_matrix_shows_a_gap_as_a_gap(page):
    switch_to(page, "gpus")
    assert cells(page, "Portability matrix") == [
        ["Winner of Alpha", "best", "+25%", "best"],
        ["Winner of Beta", "+10%", "best", "not measured"],
        ["Winner of Gamma", "best", "+25%", "best"],
        ["Best compromise", "best", "+25%", "best"],
    ]
    pick(page, "gpu", "CPU (emulated)")
    assert finding(page).startswith("There is no other GPU")


def test_the_heat_map_counts_only_active_parameters(page):
    switch_to(page, "matters")
    assert finding(page).startswith("PAD matters most")
    assert cells(page, "Heat map") == [["0", "fails", "+73%", "+57%"], ["1", "+30%", "+10%", "best"]]
    page.locator("#view").get_by_label("Rows").select_option(label="VARIANT")
    assert cells(page, "Heat map") == [["direct", "+56%", "+32%", "+20%"], ["tiled", "+30%", "+10%", "best"]]
    assert [row[2] for row in cells(page, "Textbook variants")] == [
        "138.6 µs",
        "181.3 µs",
        "115.5 µs",
        "100.0 µs",
    ]


def test_charts_plot_the_stored_numbers_with_units(page):
    need_charts(page)
    read = """() => [...document.querySelectorAll('canvas')].map(Chart.getChart).map(chart => ({
        axes: Object.values(chart.options.scales).map(scale => scale.title.text),
        points: chart.data.datasets[0].data.map(point => [point.x, point.y])}))"""
    switch_to(page, "sizes")
    (sizes,) = page.evaluate(read)
    assert sizes["points"] == [[8e6, 80], [128e6, pytest.approx(128e6 / 1400e3)]]
    switch_to(page, "search")
    spread, progress, energy = page.evaluate(read)
    assert sum(y for _, y in spread["points"]) == 32
    assert progress["points"][-1] == [18, 100]
    assert progress["axes"] == ["Tuning time (s)", "Best so far (µs), log scale"]
    assert energy == {"axes": ["Time (µs)", "Energy for one job (mJ)"], "points": [[100, 50]]}


def test_failures_show_their_messages(page):
    switch_to(page, "failures")
    assert finding(page) == "Of 36 candidates, 3 gave wrong output and 1 did not compile."
    assert page.locator(".message pre").all_inner_texts() == [
        "out[64] is NaN",
        "blur.cu(3): error: too much shared data",
    ]


def test_candidates_sort_and_turn_pages(page, samples):
    def column(index):
        return [row[index] for row in cells(page, "Candidates")]

    switch_to(page, "candidates")
    pick(page, "kernel", "wide")
    page.get_by_role("button", name="Next").click()
    by_time = [us for (us,) in wide_results(samples, "median_us")]
    assert list(map(microseconds, column(0))) == pytest.approx(by_time[50:100], rel=1e-3)

    for order in ("ASC", "DESC"):
        page.get_by_role("button", name="Registers").click()
        stored = wide_results(samples, "registers, config", order=f"registers {order}, median_us")[:50]
        assert column(2) == [str(registers) for registers, _ in stored]
        assert [row[6:] for row in cells(page, "Candidates")] == [
            [str(value) for value in json.loads(config).values()] for _, config in stored
        ]
    assert page.get_attribute("[aria-sort]", "aria-sort") == "descending"


def test_candidates_filter(page, samples):
    def status_after(text):
        page.get_by_label("Filter").fill(text)
        return page.inner_text(".pager .note")

    switch_to(page, "candidates")
    pick(page, "kernel", "wide")
    for text, condition in [
        ("A=2 registers < 40", "json_extract(config, '$.A') = 2 AND registers < 40 AND status = 'ok'"),
        ("time>=1000, b!=0", "median_us >= 1000 AND json_extract(config, '$.B') <> 0"),
        ("occupancy=50", "occupancy = 0.5"),
        ("crashed", "status = 'crashed'"),
    ]:
        assert status_after(text).endswith(f" of {len(wide_results(samples, '1', condition)):,} candidates")
    assert status_after("winner") == "1 to 1 of 1 candidate"
    assert status_after("A=9") == "No candidate matches."
    assert status_after("Z=1") == "No column is named “Z”."


def test_before_and_after_gives_a_verdict_and_lists_the_rest(page):
    switch_to(page, "changes")
    assert [row[1:5] for row in cells(page, "Winners before and after")] == [
        ["▲ slower", "+25%", "80.00 µs", "100.0 µs"],
        ["unclear", "0.0%", "200.0 µs", "200.0 µs"],
        ["▼ faster", "−33%", "60.00 µs", "40.00 µs"],
    ]
    assert cells(page, "Only before") == [["blur (1000 × 1000, f32)", "Delta"]]
    assert len(cells(page, "Only after")) == 3


def test_a_range_shows_its_rule_and_where_each_configuration_serves(make_report, visit):
    page = visit(make_report("range.db"))
    switch_to(page, "sizes")
    card = page.locator("section.card", has_text="The rule for rows=1..4096,cols=1..4096")
    assert card.locator("li").all_inner_texts() == ["if rows <= 64: TILE=<8>", "else: TILE=32"]
    assert "At 1 size held out, the rule loses 7.0% in the mean" in card.inner_text()
    need_charts(page)
    read = "canvas => Chart.getChart(canvas).data.datasets.map(set => set.data.map(({x, y}) => [x, y]))"
    assert card.locator("canvas").evaluate(read) == [[[1, 4096]], [[4096, 4096], [300, 17]]]
