"""How soon the HTML report is usable in headless Chromium, and how long its filters take, up to the next paint.

python benchmarks/review_page.py 10000
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

COMMAND = Path(sys.executable).with_name("eval-assets")
SUITE = "cases: [cases.jsonl]\nsplit: {test_percent: 0}\nagent: {kind: recorded, path: replies.jsonl}\n"
EXPECT = {"category": "refund", "kb_docs": ["KB-1"], "must_call": ["lookup"], "facts": ["950"], "forbid": ["sorry"]}
FILTERS = [("status", "fail"), ("check", "facts"), ("tag", "t3"), ("text", "order 12"), ("text", "refund")]
TIMED_FILTER = """async ([name, value]) => {
  const field = document.querySelector(`#filters [name=${name}]`), started = performance.now();
  field.value = value;
  field.dispatchEvent(new Event("input"));
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - started;
}"""


def reply(number: int) -> dict[str, object]:
    return {
        "case_id": f"c{number}",
        "reply": f"The refund of 950 for order {number} is on its way. 退款将在五个工作日内到账。[KB-1] " * 5,
        "category": "refund",
        "evidence": [{"id": "KB-1", "text": f"Refunds under policy {number % 200} take 5 business days. " * 20}],
        "tool_calls": [{"name": "lookup", "arguments": {"order": number}, "result": {"paid": 950}}],
    }


def write_report(folder: Path, attempts: int) -> Path:
    (folder / "prompts").mkdir()
    (folder / "prompts/v1.md").write_text("Help the customer.")
    (folder / "suite.yaml").write_text(SUITE)
    (folder / "replies.jsonl").write_text("".join(f"{json.dumps(reply(n))}\n" for n in range(attempts)))
    rows = (
        {"id": f"c{n}", "scenario": f"s{n // 3}", "input": f"Order {n} 可以退款吗？" * 10, "tags": [f"t{n % 7}"]}
        | {"expect": EXPECT if n % 5 else EXPECT | {"facts": [f"fact {n}"]}}
        for n in range(attempts)
    )
    (folder / "cases.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    for arguments in (["run", "v1"], ["report", "v1", "--format", "html", "--out", "report.html"]):
        started = time.perf_counter()
        subprocess.run([COMMAND, *arguments], cwd=folder, check=True, capture_output=True)
    report = folder / "report.html"
    print(f"written in {time.perf_counter() - started:.1f} s, {report.stat().st_size / 2**20:.1f} MiB")
    return report


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        report = write_report(Path(name), int(sys.argv[1]) if sys.argv[1:] else 10_000)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.get_by_role("link", name="Cases", exact=True).click()
        page.locator("#case h2").wait_for()
        print(f"opened, with a case on the screen, in {time.perf_counter() - started:.2f} s")
        for field, value in FILTERS:
            took = page.evaluate(TIMED_FILTER, [field, value])
            print(f"filter {field}={value}: {took:.0f} ms, {page.locator('#count').inner_text()}")
            page.evaluate(TIMED_FILTER, [field, ""])


if __name__ == "__main__":
    main()
