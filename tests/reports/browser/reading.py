"""Moves around a report as a reader does, and reads what it shows."""

import pytest

VIEWS = ["overview", "why", "gpus", "matters", "sizes", "search", "failures", "candidates", "changes"]


def settle(page):
    page.wait_for_function("() => '#' + document.getElementById('view').dataset.showing === location.hash")


def switch_to(page, view):
    page.click(f"nav [data-view={view}]")
    settle(page)


def pick(page, field, text):
    page.select_option(f"#pick-{field}", label=text)
    settle(page)


def finding(page):
    return page.locator(".finding:visible").inner_text()


def cells(page, label):
    """The text of each cell in the body of the table with that name."""
    rows = page.get_by_role("group", name=label, exact=True).locator("tbody tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")


def microseconds(text):
    number, unit = text.split()
    return float(number) * {"µs": 1, "ms": 1e3, "s": 1e6}[unit]


def need_charts(page):
    if page.evaluate("() => typeof Chart") == "undefined":
        pytest.skip("built without Chart.js")
