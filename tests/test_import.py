import json
import re

import pytest
from harness import SuiteFolder, cli, shared_data
from in_process import evaluated

from eval_assets.errors import UsageError
from eval_assets.importers.formats import read_file
from eval_assets.importers.installing import add_to_suite
from eval_assets.importers.phrasing import add_phrasing, chosen_record
from eval_assets.reports.current import summary_of_run
from eval_assets.suite.folder import Suite


def record(task, trial, reward, instruction="Book a flight."):
    call = {"id": "same", "function": {"name": "book", "arguments": '{"seat": 1}'}}
    traj = [{"role": "system", "content": "Policy."}, {"role": "user", "content": "Hi"}]
    for answer in ("Error: no seat", "booked"):
        traj += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "same", "content": answer},
        ]
    traj.append({"role": "assistant", "content": "Done."})
    return {
        "task_id": task,
        "trial": trial,
        "reward": reward,
        "info": {"task": {"instruction": instruction}},
        "traj": traj,
    }


def report_of(suite, version):
    return summary_of_run(evaluated(suite, version))


def test_the_published_tau_bench_figures(tmp_path):
    folder = tmp_path / "d"
    source = shared_data("tau_bench/gpt-4o-airline.json")
    assert cli("import", source, "--into", folder, "--version", "gpt-4o", "--json").json["tool_calls"] == 1164
    report = cli("run", "gpt-4o", "--json", folder=folder).json
    assert report["pass_k"] == pytest.approx({"1": 0.420, "2": 0.273, "3": 0.220, "4": 0.200}, abs=5e-4)
    assert (report["cases"], report["attempts"], report["checks"]["reward"]["passed"]) == (50, 200, 84)
    rows = SuiteFolder(folder).rows("agent_runs", version="gpt-4o")
    assert sum(len(row["tool_calls"]) for row in rows) == 1164


@pytest.mark.parametrize("listed", ["[mine.jsonl]", "mine.jsonl", "\n  - mine.jsonl"])
def test_importing_extends_a_suite_and_keeps_its_settings(suite, tmp_path, listed):
    suite.lines("mine.jsonl", [{"id": "mine", "input": "a"}])
    suite.write("suite.yaml", f"cases: {listed}  # my comment\nagent: {{kind: recorded, path: mine.jsonl}}\n")
    (tmp_path / "runs.json").write_text(json.dumps([record(0, 0, 1.0)]))
    bundle = read_file(tmp_path / "runs.json", None)[1]
    add_to_suite(bundle, suite.path, "runs")
    assert {case.id for case in Suite(suite.path).cases} == {"mine", "task-0"}
    assert "# my comment" in (suite.path / "suite.yaml").read_text()
    assert add_to_suite(bundle, suite.path, "w").files == ["recordings/w.jsonl", "prompts/w.md"]


def test_importing_never_overwrites(tmp_path):
    def attempt(*records, version="a"):
        (tmp_path / "runs.json").write_text(json.dumps(records))
        return cli("import", tmp_path / "runs.json", "--into", tmp_path / "d", "--version", version)

    crashed = {"task_id": 0, "trial": 1, "reward": 0, "info": {"error": "x"}, "traj": []}
    assert attempt(record(0, 0, 1.0), crashed).code == 0
    before = snapshot(tmp_path / "d")
    assert "exists and differs" in attempt(record(0, 0, 0.0)).err
    assert "another input" in attempt(record(0, 0, 1.0, "Cancel it."), version="b").err
    assert "record 2 is not tau-bench's" in attempt(record(0, 0, 1.0), {"prompt": "x"}, version="b").err
    assert snapshot(tmp_path / "d") == before

    suite = SuiteFolder(tmp_path / "d")
    assert report_of(suite, "a")["pass_k"] == {"1": 0.5, "2": 0}
    calls = suite.rows("agent_runs", version="a")[0]["tool_calls"]
    assert [(call["error"], call["result"]) for call in calls] == [("Error: no seat", "null"), (None, '"booked"')]


def test_a_bad_recording_names_its_line(suite):
    suite.cases({"id": "a", "input": "a"})
    suite.recorded(*[{"case_id": "a", "trial": 0, "reply": ""}] * 2, {"case_id": "a", "scores": {"reward": 0.5}})
    with pytest.raises(UsageError) as raised:
        evaluated(suite)
    for words in (
        "recorded.jsonl:2: trial 0 of `a` is recorded twice",
        ":3: this entry needs `reply`",
        ":3: `scores.reward`",
    ):
        assert words in str(raised.value)


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.json", file_format=None):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return read_file(tmp_path / name, file_format)[1]

    return read


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


# Counted from the files' raw text: rows or tasks, distinct tool-call ids, and assertions that are code or graded.
SAMPLES = {
    "promptfoo_tests/cookbook_classification.csv": ("promptfoo", 68, 0, 0),
    "promptfoo_tests/self-grading.csv": ("promptfoo", 10, 0, 10),
    "promptfoo_tests/simple-test.csv": ("promptfoo", 3, 0, 2),
    "promptfoo_tests/tests1.yaml": ("promptfoo", 6, 0, 1),
    "openai_evals/born_first.jsonl": ("openai-evals", 122, 0, 0),
    "openai_evals/test_fuzzy_match.jsonl": ("openai-evals", 3, 0, 0),
    "inspect_datasets/biology_qa.jsonl": ("inspect", 20, 0, 0),
    "inspect_datasets/samples-md.jsonl": ("inspect", 1, 0, 0),
    "inspect_datasets/samples.csv": ("inspect", 1, 0, 0),
    "tau2_bench/distyl-opus-4-6_airline.json": ("tau2-bench", 50, 435, 0),
    "anthropic_messages/multiple_parallel_tool_calls.json": ("transcripts", 1, 4, 0),
    "anthropic_messages/tool_with_thinking.json": ("transcripts", 1, 1, 0),
    "otel_agentevals/helm.json": ("otel", 1, 1, 0),
    "otel_agentevals/k8s.json": ("otel", 1, 0, 0),
    "otel_agentevals/tempo_export_with_batches.json": ("otel", 1, 1, 0),
    "openinference_otlp/rag_earnings_agent.json": ("otel", 1, 0, 0),
}


def test_every_public_dataset_imports_and_runs(tmp_path):
    (tmp_path / "agent.py").write_text("the user's own")
    splits = {}
    for number, (name, expected) in enumerate(item for item in SAMPLES.items() if not item[0].endswith(".json")):
        file_format, bundle = read_file(shared_data(name), None)
        assert (file_format, len(bundle.cases), len(bundle.recordings), len(bundle.untranslated)) == expected
        splits |= {case.id: case.split for case in add_to_suite(bundle, tmp_path, f"v{number}").cases}
    assert len(splits) == 233  # Inspect's two one-line samples ask the same
    report = report_of(SuiteFolder(tmp_path), "v0")
    assert {result["case_id"] for result in report["results"]} == {key for key in splits if splits[key] == "dev"}
    assert (report["crashes"], report["all_pass"]["passed"]) == (0, 0)
    unscored = [result["checks"]["untranslated"] for result in report["results"] if result["status"] == "error"]
    assert unscored == ["error"] * 9
    assert (tmp_path / "agent.py").read_text() == "the user's own"
    assert all(isinstance(case.input, str) for case in Suite(tmp_path).cases if "v0" in case.source)  # no `label`


def test_every_public_recording_imports_and_runs(tmp_path):
    lines = []
    for number, (name, expected) in enumerate(item for item in SAMPLES.items() if item[0].endswith(".json")):
        file_format, bundle = read_file(shared_data(name), None)
        calls = sum(len(recording.get("tool_calls", [])) for recording in bundle.recordings)
        assert (file_format, len(bundle.cases), calls, len(bundle.untranslated)) == expected
        add_to_suite(bundle, tmp_path, f"v{number}")
        lines += [recording | {"trial": None} for recording in bundle.recordings]
    suite = SuiteFolder(tmp_path)
    suite.lines("recordings/v0.jsonl", lines)  # one run for all
    report = report_of(suite, "v0")
    assert (report["cases"], report["attempts"], report["checks"]["reward"]["rate"]) == (55, 56, 0.76)
    assert sum(len(row["tool_calls"] or ()) for row in suite.rows("agent_runs", version="v0")) == 442

    family, thinking, helm, k8s, tempo, rag = lines[50:]
    assert [call["arguments"]["name"] for call in family["tool_calls"]] == ["Alice", "Bob", "Charlie", "Daisy"]
    assert "The user is asking" not in json.dumps(thinking)
    assert helm["case_id"] == k8s["case_id"] and helm["tool_calls"][0]["name"] == "helm_list_releases"
    tokens = [run["usage"]["input_tokens"] for run in (family, helm, tempo, rag)]
    assert tokens == [423 + 771, 1820 + 1956, 2256 + 2392, 629]
    assert (len(rag["evidence"]), rag["model"], round(rag["latency_s"], 1)) == (3, "gpt-3.5-turbo", 1.8)


@pytest.mark.parametrize(
    ("cell", "passing", "failing"),
    [
        ("contains:a|b (1)", ["xa|b (1)0"], ["a", "A|B (1)"]),
        ("icontains:95", ["1950"], ["9 5"]),
        ("not-icontains:{{Name}}", ["", "Al"], ["hi\nBOBBY"]),
        ("contains-any:x, y", ["y"], ["Y", " "]),
        ("not-contains-any:x,y", ["z"], ["z\ny"]),
        ("icontains-all:x,y", ["Y\nX"], ["x"]),
        ("not-contains-all:x,y", ["x"], ["y x"]),
        ("starts-with:Yes", ["Yes."], [" Yes", "no\nYes"]),
        ("Note: 1.0", ["Note: 1.0"], ["Note: 1.0\n", "note: 1.0", "Note: 100"]),
        ("is-json", [" {}"], ["```json\n{}\n```"]),
        ("not-equals:a", ["a\n", "ba"], ["a"]),
        (r"regex:^\d+\s\w$", ["1\u3000a"], ["１ a", "1 中", "1 a\n"]),
        (r"not-regex:(?<n>a)|b[\s\S]c", ["b"], ["xa", "b\nc"]),
    ],
)
def test_a_promptfoo_assertion_keeps_its_meaning(read, cell, passing, failing):
    [case] = read(f'\ufeffName;__expected\r\nBob;"{cell}"\r\n', "tests.csv").cases.values()
    [pattern] = case["expect"]["regex"]
    assert [reply for reply in passing + failing if re.search(pattern, reply)] == passing


def test_what_cannot_be_translated_is_listed_and_kept(tmp_path):
    (tmp_path / "more.csv").write_text("q,__expected1,__expected2,__threshold\nd,latency(1500),,\ne,a,b,0.5\n")
    (tmp_path / "config.yaml").write_text(r"""
defaultTest: {assert: [{type: cost, threshold: 0.01}]}
tests:
  - vars: {q: [a, b]}
  - vars: {q: c}
    assert:
      - {type: python, value: "open('ran', 'w')"}
      - {type: contains, value: x, transform: output.trim()}
      - {type: contains, value: x, weight: 0}
      - {type: contains, value: "{{q | upper}}"}
      - {type: regex, value: '\p{L}'}
      - {type: assert-set, assert: [{type: contains, value: "007"}]}
  - file://more.csv
""")
    finished = cli("import", "config.yaml", "--into", "d", "--json", folder=tmp_path)
    assert (finished.json["cases"], len(finished.json["untranslated"])) == (5, 8)
    assert "open('ran', 'w')" in finished.err and "more.csv:3" in finished.err and not (tmp_path / "ran").exists()
    a, _, c, d, e = (case.expect for case in Suite(tmp_path / "d").cases)
    assert (a.max_cost, c.regex, len(c.extra["untranslated"]), d.max_latency_s) == (0.01, ["007"], 5, 1.5)
    assert (e.regex, e.max_cost) == ([], None)


def test_samples_are_scored_as_their_tools_would(read):
    def passes(sample, file_format, *replies):
        [case] = read(sample, file_format=file_format).cases.values()
        return [bool(re.search(case["expect"]["regex"][0], reply)) for reply in replies]

    sample = {"input": "?", "ideal": ["N", "1.5"], "target": "Skin"}
    assert passes(sample, None, "No", "1.5", "Y, Not", "105") == [True, True, False, False]
    assert passes(sample, "openai-evals:includes", "Y, Not", "no") == [True, False]
    assert passes(sample, "inspect", "the SKIN", "bone") == [True, False]
    choice = read({"input": "Pick", "choices": ["x", "y"], "target": "B"})
    [case] = choice.cases.values()
    assert (case["input"], len(choice.untranslated), case["expect"].get("regex")) == ("Pick\n\nA) x\nB) y", 1, None)


def test_ticket_rows_keep_their_split_and_effect(read, suite):
    ticket = {"customer_email": "a@example.com", "subject": "退款", "body": "能退吗"}
    expect = {"category": ["refund"], "refund_request": False, "mustcall": ["x"]}
    row = {"id": "007", "scenario": "ask", "split": "test", "ticket": ticket, "expect": expect, "tags": ["zh"]}
    suite.cases({"input": "mine"})
    bundle = read(row)
    [case] = add_to_suite(bundle, suite.path, "tickets").cases
    assert (case.id, case.split, case.input, case.tags) == ("007", "test", ticket, ["zh"])
    assert case.expect.effects == {"refund_request": False} and "`must_call`" in bundle.untranslated[0].reason

    before = snapshot(suite.path)
    assert add_to_suite(read(row), suite.path, "tickets").files == []
    with pytest.raises(UsageError, match="A scenario is in one split"):
        add_to_suite(read(row | {"id": "008", "split": "dev"}), suite.path, "more")
    assert snapshot(suite.path) == before


def test_a_recording_keeps_an_id_of_zero(read):
    assert list(read([{"case_id": n, "input": "same", "reply": "ok"} for n in (0, 1)]).cases) == ["0", "1"]


def test_logged_exchanges_join_into_conversations(read):
    def exchange(messages, reply):
        response = {"model": "m", "choices": [{"message": reply}], "usage": {"prompt_tokens": 10}}
        return json.dumps({"request": {"messages": messages}, "response": response})

    ask, other, again = ({"role": "user", "content": text} for text in ("ask", "other", "again"))
    call = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "look", "arguments": "{}"}}]}
    found, done = {"role": "tool", "tool_call_id": "1", "content": "x"}, {"role": "assistant", "content": "Done."}
    steps = [([ask], call), ([other], done), ([ask, call, found], done), ([ask, call, found, done, again], done)]
    outage = json.dumps({"request": {"messages": [ask]}, "response": {"error": {"code": 500}}})
    bundle = read("\n".join([outage, *(exchange(*step) for step in steps), exchange([other], done)]))
    assert bundle.said == [{"input": "ask", "turns": ["again"]}, {"input": "other"}, {"input": "other"}]
    runs = [(len(run.get("tool_calls", [])), run["usage"]["input_tokens"], run["trial"]) for run in bundle.recordings]
    assert runs == [(1, 30, 0), (0, 10, 0), (0, 10, 1)] and "file.json:1 is the provider's error" in bundle.notes[0]
    assert read([ask, call, found, done]).recordings[0]["reply"] == "Done."


def test_a_trace_counts_each_call_once(read):
    def span(name, parent, start, attributes, **more):
        pairs = [{"key": f"gen_ai.{key}", "value": {"stringValue": value}} for key, value in attributes.items()]
        times = {"startTimeUnixNano": start * 10**9, "endTimeUnixNano": (start + 1) * 10**9}
        return {"traceId": "t", "spanId": name, "parentSpanId": parent, "attributes": pairs, **times, **more}

    def chat(given, said):
        messages = {"input.messages": json.dumps(given), "output.messages": json.dumps([said])}
        return {"operation.name": "chat", "usage.input_tokens": "5", **messages}

    def says(role, text):
        return {"role": role, "parts": [{"type": "text", "content": text}]}

    parts = [{"type": "tool_call", "id": str(n), "name": name, "arguments": {"n": n}} for n, name in enumerate("aab")]
    ask, calls = says("user", "hi"), {"role": "assistant", "parts": parts}
    answer = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "2", "response": "found"}]}
    tool = {"operation.name": "execute_tool", "tool.name": "a"}
    spans = [
        span("1", "", 0, chat([ask], calls)),
        span("2", "", 2, tool | {"tool.call.id": "0"}),
        span("3", "2", 2, tool),
        span("4", "3", 2, chat([says("user", "inner")], says("assistant", "inner"))),
        span("5", "", 3, tool | {"tool.call.id": "1"}, status={"code": 2, "message": "down"}),
        span("6", "", 4, chat([ask, calls, answer], says("assistant", "Done."))),
        span("7", "", 0, {}, traceId="health"),
    ]
    bundle = read([{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}] * 2)
    [run] = bundle.recordings
    calls = sorted((call["arguments"]["n"], call.get("result"), call.get("error")) for call in run["tool_calls"])
    assert calls == [(0, None, None), (1, None, "down"), (2, "found", None)]
    assert (run["reply"], run["usage"]["input_tokens"], run["latency_s"]) == ("Done.", 15, 5)
    assert bundle.notes == ["1 of 2 traces do not say what a user asked, and are left out."]


@pytest.mark.parametrize(
    ("content", "name", "file_format", "words"),
    [
        ({"vars": {"a": "b"}}, "a.json", "promtfoo", "Did you mean `promptfoo`"),
        ("a,b\n1,2\n", "a.csv", None, "not recognized: its first record has a, b"),
        ("\n", "a.jsonl", None, "holds no record"),
        ('{"ticket": "a"}\n{"tick', "a.jsonl", None, "a.jsonl:2: not valid JSON"),
        ({"ticket": "a", "split": "train"}, "a.json", None, "a.json:1: `split`"),
        ("tests: file://make.py", "a.yaml", None, "Code is never run"),
        ({"resourceSpans": []}, "a.json", None, "capture of message content"),
        ({"case_id": "a", "reply": "b"}, "a.json", None, "Add `input`"),
        ([[1]], "a.json", "otel", "record 1 is not an OpenTelemetry export"),
    ],
)
def test_a_bad_file_is_explained(read, content, name, file_format, words):
    with pytest.raises(UsageError, match=re.escape(words)):
        read(content, name, file_format)


SCENARIO = "- scenario: refund  # mine\n  split: test\n  tags: [money]\n  expect: {facts: [950]}\n  phrasings:"
FOLLOWING = "\n\n# the next one\n- scenario: other\n  phrasings: [b]\n"


@pytest.mark.parametrize(
    "written",
    [
        f"{SCENARIO}\n    - a  # first{FOLLOWING}",
        f"\ufeff{SCENARIO}\n  - input: |\n      中\n      文{FOLLOWING}".replace("\n", "\r\n"),
        f"{SCENARIO} [a, ]  # first{FOLLOWING}",
        f"{SCENARIO}\n    - a",
    ],
)
@pytest.mark.parametrize("asked", ["NO: 退 #1 😀\n- x", {"subject": "007", "n": 2, "no": None, "a b": [True]}])
def test_a_phrasing_is_only_inserted(suite, written, asked):
    suite.settings(cases=["cases.yaml"])
    (suite.path / "cases.yaml").write_bytes(written.encode())
    case = add_phrasing(Suite(suite.path), "refund", {"input": asked}).case
    assert (case.input, case.split, case.tags, case.expect.facts) == (asked, "test", ["money"], ["950"])
    after = (suite.path / "cases.yaml").read_bytes().decode()
    at = next((index for index, char in enumerate(written) if after[index] != char), len(written))
    assert after.endswith(written[at:])


def test_a_production_failure_becomes_a_case(suite, read):
    shared = {"scenario": "refund", "split": "test", "expect": {"facts": ["950"]}}
    suite.cases(shared | {"input": "a", "tags": ["money", "zh"]}, shared | {"input": "b", "tags": ["money"]})
    suite.lines("log.jsonl", [{"case_id": key, "input": f"Refund {key}", "reply": "No."} for key in ("x", "y")])
    finished = suite.cli("cases", "add", suite.path / "log.jsonl", "--scenario", "refund", "--record", "y")
    assert finished.code == 0 and "in the test split" in finished.out
    [case] = [case for case in Suite(suite.path).cases if case.input == "Refund y"]
    assert (case.scenario, case.split, case.tags, case.expect.facts) == ("refund", "test", ["money"], ["950"])

    before = snapshot(suite.path)
    with pytest.raises(UsageError, match="says the same already"):
        add_phrasing(Suite(suite.path), "refund", {"input": "refund  Y"})
    with pytest.raises(UsageError, match="Did you mean `refund`"):
        add_phrasing(Suite(suite.path), "refnd", {"input": "new"})
    assert snapshot(suite.path) == before
    runs = read([record(0, 0, 1.0), record(1, 0, 0.0)])
    assert chosen_record(runs, "runs.json", "task-1") == chosen_record(runs, "runs.json", "2") == {"input": "Hi"}
    with pytest.raises(UsageError, match="holds 2 runs"):
        chosen_record(runs, "runs.json", None)


def test_a_case_with_an_untranslated_assertion_is_unscored_and_dollars_stay_dollars(suite):
    suite.cases({"id": "own", "input": "own", "expect": {"facts": ["950"]}})
    suite.python_agent("def answer(input, context): return '950'")
    suite.write("tests.csv", "question,__expected1,__expected2\nHow much?,contains: 950,llm-rubric: is polite\n")
    suite.json("import", suite.path / "tests.csv")
    statuses = [(result["status"], result["checks"]["untranslated"]) for result in suite.run(code=3)["results"]]
    assert sorted(statuses) == [("error", "error"), ("pass", "not_applicable")]
    suite.write("costs.csv", "question,__expected\nHow long?,cost(0.01)\n")
    suite.values["currency"] = "CNY"
    suite.settings()
    assert "limits on cost are in USD" in suite.refusal("import", suite.path / "costs.csv")
