"""Makes report.png from a report on the example: python3 docs/screenshot.py report.html"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

WIDTH = 1200

with sync_playwright() as playwright:
    # Coloured fringes on text would make the file much larger.
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-lcd-text"]
    )
    page = browser.new_page(viewport={"width": WIDTH, "height": 2400})
    page.goto(Path(sys.argv[1]).resolve().as_uri())
    rule = page.locator(".rule:has(.bar)").first
    for row in (page.locator(".finding").nth(0), page.locator(".finding").nth(1), rule):
        row.locator("summary").click()
    page.mouse.move(0, 0)
    height = rule.evaluate("(row) => row.getBoundingClientRect().bottom")
    page.set_viewport_size({"width": WIDTH, "height": round(height)})
    page.screenshot(path=Path(__file__).with_name("report.png"))
