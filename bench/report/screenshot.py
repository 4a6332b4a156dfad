"""Regenerates docs/images/report.png from the shipped results, or from the given database.

Usage: python bench/report/screenshot.py [DB], after a build in build/. Needs playwright, pillow and Chromium.
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
WIDTH = 1160
ROWS = 7


def main() -> None:
    database = sys.argv[1] if len(sys.argv) > 1 else ROOT / "build/share/warptune/shipped.db"
    chromium = os.environ.get("WARPTUNE_BROWSER") or shutil.which("chromium")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "report.html")
        command = [ROOT / "build/bin/warptune", "report", "--db", database, "--kernel", "transpose"]
        subprocess.run([*command, "-o", file], check=True)
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": WIDTH, "height": 1200})
        page.goto(file.as_uri())
        if page.locator(".notice").count() > 0:
            raise SystemExit("the picture must show real measurements, but this report has a notice")
        bottom = (
            page.locator("[data-study]").all()[:ROWS][-1].evaluate("e => e.getBoundingClientRect().bottom")
        )
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": bottom}
        picture = Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")
    picture.quantize(128).save(ROOT / "docs/images/report.png", optimize=True)


if __name__ == "__main__":
    main()
