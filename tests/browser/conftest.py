"""Makes reports with the built command, and opens them in headless Chromium."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
TRACELORE = Path(os.environ.get("TRACELORE", ROOT / "target/release/tracelore")).resolve()


class Reports:
    """Learns, checks and reports in a scratch folder, and records what the pages do wrong."""

    def __init__(self, folder: Path, new_page: Callable[[], Page]) -> None:
        self.folder, self.new_page = folder, new_page
        self.faults: list[str] = []

    def run(self, *args: str | Path) -> str:
        done = subprocess.run(
            [TRACELORE, *args], cwd=self.folder, capture_output=True, text=True, check=False
        )
        assert done.returncode in (0, 1), done.stderr
        return done.stdout

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def log(self, name: str, traces: Sequence[Sequence[str]]) -> Path:
        """A log without times, whose cases are c0, c1, ..."""
        rows = ({"case": f"c{case}", "event": event} for case, trace in enumerate(traces) for event in trace)
        return self.write(f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))

    def open(self, good: Path, new: Path | None = None) -> Page:
        self.rules = json.loads(self.run("learn", good, "-o", "model.json", "--json"))["rules"]
        self.run("report", "model.json", *([new] if new else []), "-o", "report.html")
        address, page = (self.folder / "report.html").as_uri(), self.new_page()
        page.on("console", lambda message: self.faults.append(f"console: {message.text}"))
        page.on("pageerror", lambda error: self.faults.append(f"error: {error}"))
        page.on("dialog", lambda dialog: self.faults.append(f"dialog: {dialog.message}"))
        page.on("request", lambda sent: self.faults.extend([f"request: {sent.url}"] * (sent.url != address)))
        page.goto(address)
        return page

    def findings(self, new: Path) -> list[dict[str, object]]:
        """What `check` finds with the model of the page opened last."""
        return [
            json.loads(line)
            for line in self.run("check", new, "--model", "model.json", "--json").splitlines()
        ]


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium")
    assert chromium, "chromium must be on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def reports(browser: Browser, tmp_path: Path) -> Iterator[Reports]:
    """Every test also fails on a console message, an error, a dialog or a request."""
    with browser.new_context(offline=True) as context:
        reports = Reports(tmp_path, context.new_page)
        yield reports
    assert reports.faults == []
