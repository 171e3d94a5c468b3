import io
import json
import os
import pty
import subprocess
import sys
from base64 import b64decode
from xml.etree import ElementTree

from harness import COMMAND
from in_process import evaluated
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from eval_assets.defs.previews import headline_metadata, history_metadata, table_metadata
from eval_assets.pipeline.label_sheets import sheet_text
from eval_assets.pipeline.labelling import replies_of
from eval_assets.reports.current import summary_of_run
from eval_assets.reports.junit import run_junit
from eval_assets.reports.run_screen import print_run

HOSTILE = "<script>x</script></textarea> | [red]a[/red] ![i](http://example.com/i.png) **b** \x1b[31m"
SHOWN = HOSTILE.replace("\x1b", "\\x1b")


def test_users_text_stays_text(suite):
    suite.cases({"id": "a|b", "input": "?", "tags": ["<b>"], "expect": {"category": "refund"}})
    suite.recorded({"case_id": "a|b", "reply": HOSTILE, "category": HOSTILE, "scores": {"<i>&": True}})
    terminal = suite.cli("run", "v1").out
    assert SHOWN in terminal
    assert "\x1b" not in terminal

    tokens = MarkdownIt("commonmark").enable("table").parse(suite.cli("report", "v1").out)
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text"}
    assert {SHOWN, "a|b", "<b>"} <= {child.content for child in inline}

    evaluation = evaluated(suite)
    summary, tables = summary_of_run(evaluation), evaluation.tables
    assert SHOWN in ElementTree.fromstring(run_junit(summary)).findtext(".//system-out")
    assert SHOWN in sheet_text(tables["case_results"], replies_of(tables["case_results"]))
    assert table_metadata(tables["agent_runs"], "dev")["preview"].records[0].data["reply"] == SHOWN
    for metadata, text in ((headline_metadata(summary), "<i>&"), (history_metadata(tables["history"]), "#1")):
        chart = ElementTree.fromstring(b64decode(metadata["chart"].value.partition("base64,")[2][:-1]))
        assert text in chart.itertext()
    assert headline_metadata(summary)["review_page"].value.endswith("/?version=v1&split=dev&execution=1")


def test_a_run_ends_with_one_screen(suite):
    expect = {"facts": ["十四天" * 30], "kb_docs": ["KB-1"]}
    suite.cases(*({"id": f"退款-{n}", "scenario": f"s{n // 5}", "input": "?", "expect": expect} for n in range(30)))
    result = {"reply": "不行", "evidence": [{"id": "KB-2"}, {"id": "KB-1"}], "scores": {"语气": True}}
    suite.recorded(*({"case_id": f"退款-{n}", "trial": trial} | result for n in range(30) for trial in range(2)))
    suite.settings(targets={"mrr": 0.4})
    console = Console(file=io.StringIO(), width=100)
    print_run(console, summary_of_run(evaluated(suite)), {"eval-assets view": "read the failures"})
    lines = console.file.getvalue().splitlines()
    rows = {line.split()[0]: line for line in lines if line}
    assert len(lines) <= 40 and all(line == line.rstrip() and cell_len(line) <= 100 for line in lines)
    assert cell_len(rows["语气"]) == cell_len(rows["facts"])
    assert [name for name in rows if name.startswith("退款")] == ["退款-0", "退款-5", "退款-10", "退款-15"]
    assert "0.500" in rows["MRR"] and "≥ 0.400" in rows["MRR"] and "%" not in rows["MRR"] + rows["pass^2"]


def test_the_test_splits_transcripts_are_shown_only_when_asked_for(chat_suite, server):
    chat_suite.settings(split={"test_percent": 100})
    chat_suite.cases({"id": "a", "input": "secret question", "expect": {"facts": ["secret fact"]}})
    server.script["judge"] = lambda _: json.dumps({"critique": "secret critique", "passed": False})
    ran = chat_suite.cli("run", "v1", "--split", "test", "--reason", "release", "--json")
    assert "facts, judge_resolved" in ran.err and "secret" not in ran.out + ran.err
    report = ("report", "v1", "--split", "test", "--format")
    for form in ("md", "junit", "html"):
        text = chat_suite.cli(*report, form).out
        assert "judge_resolved" in text and "secret" not in text
    shown = chat_suite.cli(*report, "html", "--show-test").out
    assert all(f"secret {word}" in shown for word in ("question", "fact", "critique"))
    assert "used 2 times" in shown


def test_a_report_is_the_stored_run_and_says_when_it_is_stale(chat_suite, server, tmp_path):
    ran = chat_suite.run()
    chat_suite.cli("report", "v1", "--format", "json", "--out", tmp_path / "out/report.json")
    stored = json.loads((tmp_path / "out/report.json").read_text())
    assert {key for key in ran if ran[key] != stored[key]} == {"calls", "reused"}
    chat_suite.edit("prompts/v1.md", "Help", "Serve")
    assert "These results are stale: the prompt changed." in chat_suite.cli("report", "v1").out
    assert len(server.requests) == 6


def test_a_terminal_shows_progress(chat_suite):
    reader, writer = pty.openpty()
    argv, env = [COMMAND, "run", "v1", "--json"], os.environ | {"TERM": "xterm"}
    with subprocess.Popen(argv, cwd=chat_suite.path, env=env, stdout=subprocess.PIPE, stderr=writer) as process:
        seen = b""
        while b"PASSED" not in seen:
            seen += os.read(reader, 65536)
        assert json.load(process.stdout)["attempts"] == 3
    assert b"Agent " in seen
    assert b"3/3" in seen


def test_an_unchanged_run_does_not_load_dagster(chat_suite):
    chat_suite.run()
    argv = [sys.executable, "-X", "importtime", COMMAND, "run", "v1"]
    imports = subprocess.run(argv, cwd=chat_suite.path, capture_output=True, text=True, check=True).stderr
    assert "eval_assets.pipeline.planner" in imports
    assert "dagster" not in imports
