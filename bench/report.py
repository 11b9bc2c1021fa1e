"""Times a report with 100,000 findings: writing it, and using it in headless Chromium."""

import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import TRACELORE, measure, table, tracelore
from playwright.sync_api import Page, sync_playwright

TRACES = 100_000


def write_log(path: Path, traces: int, faulty: bool) -> None:
    """Timed traces of ten events. A faulty one has an unknown event in the place of one."""
    draw = random.Random(1)
    with path.open("w") as file:
        file.write("case,event,time\n")
        for case in range(traces):
            fault = draw.randrange(10) if faulty else None
            for step in range(10):
                event = "crash" if step == fault else f"step {step}"
                file.write(f"job-{case},{event},{100 * case + 5 * step + draw.randrange(3)}\n")


def in_browser(page: Page, report: Path) -> Iterator[tuple[str, str]]:
    """The CPU time of the page's main thread for each thing that a reader does."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        metrics = session.send("Performance.getMetrics")["metrics"]
        return float(next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration"))

    actions: dict[str, Callable[[], object]] = {
        "Load the page": lambda: page.goto(report.as_uri()),
        "Order as in the log": lambda: page.select_option("#findings select", "log"),
        "Search for a case": lambda: page.fill("#findings input[type=search]", "job-77777"),
        "Open a finding": lambda: page.locator(".finding summary").first.click(),
    }
    before = 0.0
    for name, action in actions.items():
        action()
        after = busy()
        yield name, f"{after - before:.3f} s CPU"
        before = after


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        good, new, model, report = (
            Path(folder, name) for name in ("good.csv", "new.csv", "m.json", "r.html")
        )
        write_log(good, 2_000, faulty=False)
        write_log(new, TRACES, faulty=True)
        tracelore("learn", good, "-o", model)
        findings = tracelore("check", new, "--model", model, "--json").count("\n")
        rows = [
            ("`check --json`", str(measure([TRACELORE, "check", new, "--model", model, "--json"]))),
            ("`report`", str(measure([TRACELORE, "report", model, new, "-o", report]))),
            ("Size of the page", f"{report.stat().st_size / 1e6:.1f} MB"),
        ]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        table([f"{findings:,} findings in {TRACES:,} traces", "Cost"], [*rows, *in_browser(page, report)])


if __name__ == "__main__":
    main()
