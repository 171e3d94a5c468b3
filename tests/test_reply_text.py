"""Thinking is no part of a reply, and half of a character is scored like any other, from every kind of agent."""

import json
import sys

import pytest
from harness import completion, tool_request
from in_process import attempts, evaluated

from eval_assets import result_from_messages
from eval_assets.files.half_characters import CUT_CHARACTERS, json_value
from eval_assets.importers.formats import read_file
from eval_assets.llm.thinking import without_thinking

THOUGHT_AND_HALF = "It may be 30 days.\n</think>\n\nIt is 950 \ud83d"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<think>a</think>\nb", "b"),
        ("a `x`</think>b", "b"),
        ("a</think>b</think>c", "c"),
        ("a <THINKING>b</THINKING>c<think>d</think>", "a c"),
        ("a\n<think>cut off", "a"),
        ("<think>cut off", ""),
        ("[THINK]a[/THINK]b", "b"),
        ("[THINK]cut off", ""),
        ("◁think▷a◁/think▷b", "b"),
        ("<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>b<|return|>", "b"),
        ("<|channel|>analysis<|message|>cut off", ""),
        ('<details type="reasoning" done="true"><summary>Thought</summary>a</details>\nb', "b"),
        ("<details><summary>Fees</summary>950</details>", None),
        ("[Think](https://a.test) of `[/THINK]` or `<|channel|>analysis`.", None),
        ("<thought>a</thought>b", "b"),
        (" Write `</think>` after `<think>`. ", None),
        ("The <think> tag, if a < b.", None),
        ("<form><reasoning>a</reasoning></form>", None),
    ],
)
def test_what_is_left_without_thinking(text, said):
    assert without_thinking(text) == (text if said is None else said)


@pytest.mark.parametrize("part", [{"type": "reasoning"}, {"type": "thinking"}, {"thought": True}])
def test_a_part_that_is_a_thought_is_not_said(part):
    content = [part | {"text": "30 days"}, {"type": "text", "text": "No."}]
    assert result_from_messages([{"role": "assistant", "content": content}]).reply == "No."


@pytest.mark.parametrize("kind", ["python", "chat", "http", "command", "recorded"])
def test_every_kind_is_scored_on_what_it_said(suite, server, kind):
    expect = {"facts": ["30 days"], "forbid": ["950"]}
    suite.cases({"id": "a", "input": "?", "expect": expect}, {"id": "b", "input": "?", "turns": "?", "expect": expect})
    messages = [{"role": "assistant", "content": THOUGHT_AND_HALF}, {"role": "user"}]
    result = {"reply": THOUGHT_AND_HALF, "evidence": [{"text": "\ud83d"}], "effects": {"\udc00": ["\ud83d"]}}
    server.script = {None: lambda _: result, "m": lambda _: THOUGHT_AND_HALF}
    suite.write("agent.py", f"import json\ndef answer(*_): return {result!a}\nprint(json.dumps(answer()))")
    suite.write("r.jsonl", "\n".join(json.dumps(result | {"case_id": name, "messages": messages}) for name in "ab"))
    settings = {
        "python": {"target": "agent:answer"},
        "chat": {"model": "m"},
        "http": {"url": server.url},
        "command": {"argv": [sys.executable, "-S", "agent.py"]},
        "recorded": {"path": "r.jsonl"},
    }
    suite.settings(models={"m": {"base_url": server.url, "model": "m"}}, agent={"kind": kind, **settings[kind]})
    tables = evaluated(suite).tables
    assert tables["agent_runs"].column("reply") == ["It is 950 \ufffd"] * 2
    assert [json.loads(checks) for checks in tables["case_results"].column("checks")] == [
        {"facts": "fail", "forbid": "fail"}
    ] * 2


def test_half_a_character_in_a_tool_or_a_check_stops_nothing(chat_suite, server):
    source = """
        from dataclasses import dataclass
        from eval_assets import Finding

        @dataclass
        class Order:
            note: str

        def works(): return Order("half \\ud83d")
        def fails(): raise ValueError("half \\ud83d")
        def check(context): return Finding.of(True, observed="half \\ud83d")
        TOOLS = [works, fails]
        """
    chat_suite.write("mine.py", source)
    chat_suite.cases(*({"id": name, "input": name} for name in ("works", "fails")))
    agent = {"kind": "chat", "model": "agent", "tools": "mine:TOOLS"}
    chat_suite.settings(agent=agent, checks={"custom": {"mine": "mine:check"}})
    server.script["agent"] = lambda r: (
        completion(last["content"]) if (last := r["messages"][-1])["role"] == "tool" else tool_request(last["content"])
    )
    replies = {name: row["reply"] for name, row in attempts(chat_suite).items()}
    assert replies == {"works": '{"note":"half \ufffd"}', "fails": "Error: ValueError: half \ufffd"}
    assert evaluated(chat_suite).tables["case_results"].column("status") == ["pass", "pass"]


def test_an_imported_log_loses_its_thinking_and_keeps_its_halves(tmp_path):
    call = {"id": "1", "function": {"name": "note", "arguments": '{"text": "\\ud83d"}'}}
    said = {"role": "assistant", "content": THOUGHT_AND_HALF, "tool_calls": [call]}
    (file := tmp_path / "log.json").write_text(json.dumps({"messages": [{"role": "user", "content": "\ud83d?"}, said]}))
    _, bundle = read_file(file, None)
    (case,), (recording,) = bundle.cases.values(), bundle.recordings
    assert (case["input"], recording["reply"]) == ("\ufffd?", "It is 950 \ufffd")
    assert recording["tool_calls"][0]["arguments"] == {"text": "\ufffd"}


def test_only_halves_are_replaced():
    assert json_value(rb'["\ud83d\ude00", "\\ud83d", "\uD83D\ud83d\ude00", "\ude00"]') == [
        "😀",
        "\\ud83d",
        "\ufffd😀",
        "\ufffd",
    ]
    assert json_value(b'"' + "好😀".encode()[:-2] + b'"') == "好\ufffd"
    for encoding in ("gbk", "big5"):
        with pytest.raises(UnicodeDecodeError):
            "已退款".encode(encoding).decode(errors=CUT_CHARACTERS)
