"""The report as a reader uses it."""

import random
import re
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from conftest import ROOT, Reports
from playwright.sync_api import Page, expect

RUNS, FAULTY = ROOT / "examples/runs.csv", ROOT / "examples/faulty.csv"
HOSTILE = ["</script><img src=x onerror=f()>", 'a"b', "=1+1", "<!-- &amp; <svg onload=f()>"]


def rule_ids(page: Page) -> list[str]:
    return page.locator(".rule .rank").all_text_contents()


def open_all(page: Page) -> None:
    page.evaluate("document.querySelectorAll('details').forEach((row) => (row.open = true))")
    expect(page.locator(".timeline")).to_have_count(page.locator(".finding").count())
    assert not re.search("NaN|undefined|Infinity|\\binf\\b", page.inner_html("main"))


def test_rules_sort_search_and_open(reports: Reports) -> None:
    page = reports.open(RUNS)
    rules = reports.rules
    assert rule_ids(page) == [rule["id"] for rule in rules][:25]

    for sign in (-1, 1):
        page.get_by_role("button", name="Applied").click()
        expected = sorted(rules, key=lambda rule: sign * rule["triggers"])
        assert rule_ids(page) == [rule["id"] for rule in expected][:25] != [rule["id"] for rule in rules][:25]

    page.get_by_role("button", name="Rank").click()
    page.get_by_label("Search the rules").fill("JOURNAL")
    matching = [rule["id"] for rule in rules if "journal" in rule["text"]]
    assert rule_ids(page) == matching[:25] and 0 < len(matching) < len(rules)

    rule = next(rule for rule in rules if rule.get("histogram") and rule.get("example"))
    page.get_by_label("Search the rules").fill(rule["id"])
    row = page.locator(f".rule[data-id='{rule['id']}']")
    expect(row.get_by_label("Histogram of delays")).to_be_hidden()
    row.locator("summary").click()
    expect(row.get_by_label("Histogram of delays")).to_be_visible()
    expect(row.get_by_label("The automaton that checks the rule")).to_be_visible()
    expect(row.locator(".facts code")).to_have_text(rule["formula"])
    expect(row.locator(".steps li")).to_have_text(rule["example"]["events"])


def test_findings_are_those_of_check(reports: Reports) -> None:
    page = reports.open(RUNS, FAULTY)
    findings = reports.findings(FAULTY)
    page.get_by_label("Order").select_option("telling")
    expect(page.locator(".finding .where b")).to_have_text([str(found["case"]) for found in findings][:10])
    open_all(page)
    expect(page.locator(".mark.spot")).to_have_count(min(len(findings), 10))


def test_the_broken_spot_is_marked_and_all_works_by_keyboard(reports: Reports) -> None:
    normal = ["open", "read", "close"]
    new = reports.log("new", [normal, ["open", "crash", "read", "close"], ["open", "read"]])
    page = reports.open(reports.log("good", [normal] * 60), new)
    page.get_by_label("Search the findings").focus()
    page.keyboard.type("crash")
    expect(page.locator(".finding .where")).to_have_text(["case c1, step 2"])
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("circle.spot")).to_have_text("step 2: crash")
    expect(page.locator(".timeline circle")).to_have_count(4)

    page.get_by_label("Search the findings").fill("c2")
    page.locator(".finding summary").first.press("Space")
    expect(page.locator(".mark.spot")).to_contain_text("trace ends")


def test_choosers_and_themes_switch(reports: Reports) -> None:
    page = reports.open(RUNS)
    table = page.locator("#next .view:visible table")
    before = table.inner_text()
    page.locator("#next select").press("ArrowDown")
    assert table.inner_text() != before
    expect(page.locator("#next .view:visible svg")).to_be_visible()

    def brightness() -> int:
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.findall(r"\d+", colour)[0])

    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.get_by_role("button", name="Light or dark").click()
    assert brightness() > 200


def test_names_stay_text(reports: Reports) -> None:
    good = reports.log("good", [HOSTILE, HOSTILE[:1] + HOSTILE[3:]] * 40)
    page = reports.open(good, reports.log("<i>new", [HOSTILE[::-1], [*HOSTILE, "<u>x</u>"]]))
    open_all(page)
    expect(page.locator("img, u, [onerror], [onload]")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)
    expect(page.locator(".lead")).to_contain_text("<i>new.jsonl")
    for place in ("#flow svg text", ".timeline svg text", ".rule .steps .name", "#next th"):
        assert set(HOSTILE[1:]) <= set(page.locator(place).all_text_contents()), place
    assert HOSTILE[0] in page.locator("#flow svg text").all_text_contents()


def test_100000_findings_are_all_within_reach(reports: Reports) -> None:
    good = reports.write("good.txt", "a b c\n" * 100)
    page = reports.open(good, reports.write("new.txt", "a b c x\n" * 99_999 + "a b y c\n"))
    expect(page.locator("h1")).to_have_text("100,000 of 100,000 traces flagged")
    assert page.locator("#findings *").count() < 1_000
    page.locator("#findings .next").click()
    expect(page.locator("#findings .pager span")).to_contain_text("11 to 20 of 100,0")
    page.get_by_label("Search the findings").fill("100000")
    page.locator(".finding summary").first.click()
    expect(page.locator("circle.spot")).to_have_text("step 3: y")


def test_a_long_stream_shows_the_steps_around_a_finding(reports: Reports) -> None:
    def stream(name: str, events: list[str]) -> str:
        rows = (f"{event},{step * 2}\n" for step, event in enumerate(events))
        return reports.write(name, "event,time\n" + "".join(rows)).name

    normal = ["tick", "poll", "reply"] * 2_000
    good, new = stream("good.csv", normal), stream("new.csv", [*normal[:3_000], "panic", *normal[3_001:]])
    page = reports.open(reports.folder / good, reports.folder / new)
    page.get_by_label("Search the findings").fill("new event")
    page.locator(".finding summary").first.click()
    expect(page.locator("circle.spot")).to_have_text("step 3,001: panic, 2 after the step before")
    page.get_by_label("Space steps by time").check()
    for _ in range(2):
        page.get_by_role("button", name="Later").click()
    expect(page.locator("circle.spot")).to_have_count(0)
    expect(page.locator(".timeline .tools")).to_contain_text("Steps 3,013 to 3,048 of 6,000")


def odd_logs() -> dict[str, tuple[str, str, str]]:
    """By name: a file ending, a log to learn from, and one to check."""
    draw = random.Random(9)
    noise = "".join(" ".join(draw.choices("abc", k=8)) + "\n" for _ in range(3))
    pairs = ([f"open{n} close{n}" for n in draw.sample(range(1_000), 5)] for _ in range(4_000))
    handshakes = "".join("1,0;0,0;0,1;" * (1 + n % 4) + "0,0\n" for n in range(60))
    lassos = "".join("0,0;" * n + "1,0;0,1::" + f"{n}\n" for n in range(30))
    return {
        "no rules": ("txt", noise, "z\n"),
        "one event": ("txt", "a\n", "b\n"),
        "2,000 types": ("txt", "".join(" ".join(trace) + "\n" for trace in pairs), "open1 what\n"),
        "boolean": ("trace", handshakes, "1,1;1,0\n0,1;0,1\n"),
        "lassos": ("trace", lassos, "1,1;1,0::1\n"),
        "equal times": (
            "csv",
            "case,event,time\n" + "".join(f"{n},a,5\n{n},b,5\n" for n in range(50)),
            "case,event,time\n1,b,5\n",
        ),
    }


@pytest.mark.parametrize("name", odd_logs())
def test_odd_models_draw_without_faults(reports: Reports, name: str) -> None:
    ending, good, new = odd_logs()[name]
    page = reports.open(reports.write(f"good.{ending}", good), reports.write(f"new.{ending}", new))
    open_all(page)
    expect(page.locator(".rule")).to_have_count(min(len(reports.rules), 25))
    expect(page.locator(".finding")).to_have_count(
        min(len(reports.findings(reports.folder / f"new.{ending}")), 10)
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_cause_shows_its_traces_and_delays_read_as_in_check(reports: Reports) -> None:
    def calls(name: str, waits: list[float | None]) -> Path:
        rows = ["case,event,time"]
        for case, wait in enumerate(waits):
            start = datetime(2025, 1, 1) + timedelta(hours=case)
            rows.append(f"c{case},ask,{start}")
            if wait is not None:
                rows.append(f"c{case},reply,{start + timedelta(seconds=wait)}")
        return reports.write(name, "\n".join(rows) + "\n")

    good = calls("good.csv", [0.1 + case / 10_000 for case in range(300)])
    page = reports.open(good, calls("new.csv", [0.11, *[None] * 8, *[154.4] * 4, 0.11]))
    expect(page.locator(".causes b")).to_have_text(["8", "4"])
    page.get_by_role("button", name="Too slow").click()
    expect(page.locator(".finding .where b")).to_have_text(["c9", "c10", "c11", "c12"])
    row = page.locator(".finding").first
    expect(row.locator(".outcome")).to_contain_text("after 2.57 min")
    row.locator("summary").click()
    expect(row.locator("circle").last).to_have_text("step 2: reply, 2.57 min after the step before")
