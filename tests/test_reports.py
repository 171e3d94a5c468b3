import io
import json
import os
import pty
import re
import subprocess
import sys
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from harness import COMMAND, verdict
from in_process import Silent, evaluated
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from eval_assets.defs.previews import headline_metadata, history_metadata, table_metadata
from eval_assets.pipeline.label_sheets import sheet_text
from eval_assets.pipeline.labelling import replies_of
from eval_assets.pipeline.workspace import open_workspace
from eval_assets.reports.charts import Mark, rates_chart
from eval_assets.reports.current import summary_of_run, summary_of_store
from eval_assets.reports.explanation import explain_metric, explanation_page
from eval_assets.reports.html.report import render_report
from eval_assets.reports.junit import run_junit
from eval_assets.reports.layout import Grid
from eval_assets.reports.run_screen import print_run

HOSTILE = "<script>x</script></textarea> | [red]a[/red] ![i](http://example.com/i.png) **b** \x1b[31m"
SHOWN = HOSTILE.replace("\x1b", "\\x1b")


def test_users_text_stays_text(suite):
    suite.cases({"id": "a|b", "input": "?", "tags": ["<b>"], "expect": {"category": "refund"}})
    suite.recorded({"case_id": "a|b", "reply": HOSTILE, "category": HOSTILE, "scores": {"<i>&": True}})
    evaluation = evaluated(suite)
    terminal = suite.cli("run", "v1").out
    assert SHOWN in terminal
    assert "\x1b" not in terminal

    tokens = MarkdownIt("commonmark").enable("table").parse(suite.cli("report", "v1").out)
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text"}
    assert {SHOWN, "a|b", "<b>"} <= {child.content for child in inline}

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


def page_of(suite, version="v1", against="", **execution):
    with open_workspace(suite.path, Silent()) as workspace:
        return render_report(workspace, summary_of_store(workspace, version, "dev", **execution), against)


def test_the_newest_partial_run_goes_stale_beside_a_whole_one(chat_suite):
    for only in ((), ("a",), ("b",)):
        evaluated(chat_suite, only=only)
    assert "are stale" not in page_of(chat_suite, execution=2, partial=True)
    chat_suite.edit("prompts/v1.md", "Help", "Serve")
    assert "are stale: the prompt changed" in page_of(chat_suite, execution=2, partial=True)
    assert "are stale" not in page_of(chat_suite, execution=1, partial=True)


@pytest.mark.parametrize(
    ("scope", "caveat"),
    [
        ({}, "3 cases that both scored.</p>"),
        ({"only": ("a", "b")}, "2 cases that both scored. That is a partial run, of chosen cases."),
        ({"no_judge": True}, "That is a partial run, without judges. The two differ in their judge,"),
    ],
)
def test_the_page_says_when_its_baseline_is_a_partial_run(chat_suite, scope, caveat):
    chat_suite.write("prompts/v2.md", "Be brief.")
    evaluated(chat_suite, **scope)
    evaluated(chat_suite, "v2")
    assert caveat in page_of(chat_suite, "v2", against="v1")


@pytest.mark.parametrize(("labelled", "state"), [(3, "too few labels"), (20, "calibrated")])
def test_the_page_gives_a_judge_one_state_before_calibrate_is_run(chat_suite, server, labelled, state):
    chat_suite.cases(*({"id": n, "input": f"{'odd' if n % 2 else 'even'} {n}"} for n in range(20)))
    server.script["judge"] = lambda request: verdict("About odd" in request["messages"][1]["content"])
    evaluated(chat_suite)
    chat_suite.write("../labels.csv", "id,resolved\n" + "".join(f"{n},{n % 2}\n" for n in range(labelled)))
    chat_suite.json("labels", "import", "labels.csv", "--version", "v1")
    shown = page_of(chat_suite).partition("<script")[0]
    # In the opening lines, and in the table of judges.
    assert re.findall(r"(?:un)?calibrated|too few labels|unreliable|lapsed", shown) == [state, state]


@pytest.mark.parametrize(
    ("baseline", "key", "rings"), [(None, "Rates with their 95% intervals", 0), (0.0, "Ring: baseline", 1)]
)
def test_a_chart_has_a_key_to_what_it_draws(baseline, key, rings):
    chart = ElementTree.fromstring(rates_chart([Mark("facts", 0.5, 0.4, 0.6, baseline)]))
    (drawn,) = (text for text in chart.findall("{*}text") if text.text.startswith(key))
    assert float(drawn.get("y")) < float(chart.get("height"))
    assert len(chart.findall("{*}circle[@fill='none']")) == rings


def test_an_explanation_rounds_no_failure_and_no_small_p_away(chat_suite):
    explained = explain_metric(evaluated(chat_suite).tables["aggregates"], "all_pass")
    nearly_all = explained | {"value": 0.9998, "low": 0.9981, "high": 0.9999}
    assert explanation_page(nearly_all, "v1", 1).title.endswith(": 0.999 (95% interval 0.998 – 0.999)")
    tiny = explained | {"metric": "mcnemar_p", "value": 2e-12, "low": None}
    assert explanation_page(tiny, "v1", 1).title.endswith(": 2e-12")


def test_a_table_that_is_cut_says_so():
    grid = Grid("Lost", ("Case",), [("a",), ("b",), ("c",)])
    assert (grid.cut_to(3), grid.cut_to(2)) == (grid, Grid("Lost, 2 of 3", ("Case",), [("a",), ("b",)]))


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
    evaluated(chat_suite)
    argv = [sys.executable, "-X", "importtime", COMMAND, "run", "v1"]
    imports = subprocess.run(argv, cwd=chat_suite.path, capture_output=True, text=True, check=True).stderr
    assert "eval_assets.pipeline.planner" in imports
    assert "dagster" not in imports
