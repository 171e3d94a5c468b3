import json
import os
import pty
import subprocess
import sys

from harness import COMMAND
from markdown_it import MarkdownIt

HOSTILE = "<script>x</script> | [red]a[/red] ![i](http://example.com/i.png) **b** \x1b[31m"


def test_users_text_stays_text(suite):
    suite.cases({"id": "a|b", "input": "?", "tags": ["<b>"], "expect": {"category": "refund"}})
    suite.recorded({"case_id": "a|b", "reply": "", "category": HOSTILE})
    shown = HOSTILE.replace("\x1b", "\\x1b")
    terminal = suite.cli("run", "v1").out
    assert shown in terminal
    assert "\x1b" not in terminal

    tokens = MarkdownIt("commonmark").enable("table").parse(suite.cli("report", "v1").out)
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text"}
    assert {shown, "a|b", "<b>"} <= {child.content for child in inline}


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
