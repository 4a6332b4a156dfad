"""Times `warptune report` on large databases, and the opening of its pages in headless Chromium.

Usage: python bench/report/run.py [BUILD_DIR], with a build made with -DWARPTUNE_BENCH=ON. Needs playwright.
Exits with 1 if a target is missed.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

CASES = [(100_000, 1), (100_000, 100), (1_000_000, 1), (1_000_000, 10_000)]
REPEATS = 3

# Each of these scripts resolves to a time in milliseconds, once the browser has painted the result.
UNTIL_READY = """() => new Promise(done =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""
UNTIL_SORTED = """() => new Promise(done => {
    const start = performance.now();
    document.querySelectorAll('.candidates th button')[2].click();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
})"""


@dataclass
class Making:
    wall_s: float
    cpu_s: float
    peak_mb: float
    summary: dict[str, int]


def make_report(build: Path, database: Path, page: Path) -> Making:
    command = [str(build / "bin/warptune"), "report", "--json", "--db", str(database), "-o", str(page)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{' '.join(command)} failed")
    wall_s = time.perf_counter() - start
    return Making(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3, json.loads(output))


def open_and_sort(browser: Browser, file: Path) -> tuple[float, float, float]:
    """Returns the seconds until the overview is ready, the main thread's CPU time, and seconds per sort."""
    page = browser.new_page()
    protocol = page.context.new_cdp_session(page)
    protocol.send("Performance.enable")
    page.goto(file.as_uri())
    ready_ms = page.evaluate(UNTIL_READY)
    metrics = {one["name"]: one["value"] for one in protocol.send("Performance.getMetrics")["metrics"]}
    page.click("nav [data-view=candidates]")
    page.wait_for_selector(".candidates")
    sorted_ms = page.evaluate(UNTIL_SORTED)
    page.close()
    return ready_ms / 1e3, metrics["ThreadTime"], sorted_ms / 1e3


def measure(build: Path, browser: Browser, results: int, studies: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        database, page = Path(folder, "results.db"), Path(folder, "report.html")
        subprocess.run([build / "bin/report_bench_data", database, str(results), str(studies)], check=True)
        makings = sorted((make_report(build, database, page) for _ in range(REPEATS)), key=lambda m: m.wall_s)
        openings = [open_and_sort(browser, page) for _ in range(REPEATS)]
    making = makings[REPEATS // 2]
    open_s, open_cpu_s, sort_s = (statistics.median(column) for column in zip(*openings, strict=True))
    page_mb = making.summary["bytes"] / 1e6
    met = making.wall_s < 2 * results / 100_000 and page_mb < 5 and open_s < 1
    print(
        f"{results:9,} {studies:7,} {making.wall_s:7.2f} {making.cpu_s:6.2f} {making.peak_mb:8.0f}"
        f" {page_mb:8.2f} {making.summary['candidates_left_out']:9,}"
        f" {open_s:7.2f} {open_cpu_s:6.2f} {sort_s:7.2f}  {'met' if met else 'MISSED'}",
        flush=True,
    )
    return met


def main() -> int:
    build = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve()
    chromium = os.environ.get("WARPTUNE_BROWSER") or shutil.which("chromium")
    if not chromium:
        raise SystemExit("Chromium was not found; install it, or name it in WARPTUNE_BROWSER")
    print("Targets: 2 s for each 100,000 results, a page under 5 MB, and ready 1 s after opening.")
    print("  results studies  wall s  CPU s  peak MB  page MB  left out  open s  CPU s  sort s")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        outcomes = [measure(build, browser, results, studies) for results, studies in CASES]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
