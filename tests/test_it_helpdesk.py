"""The IT helpdesk example: its shape, its tools and checks, and a run with no key."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import SuiteFolder, cli

from eval_assets import AgentResult, CheckContext
from eval_assets.pipeline.dataset_audit import audit_dataset
from eval_assets.status import Status
from eval_assets.suite.folder import Suite
from eval_assets.text.matching import contains

FOLDER = Path(__file__).parents[1] / "datasets" / "it_helpdesk"
sys.path.insert(0, str(FOLDER))

from it_desk.actions import LABELS  # noqa: E402
from it_desk.checks import asks_one_question  # noqa: E402
from it_desk.offline_agent import answer  # noqa: E402
from it_desk.playbook import parse_playbook  # noqa: E402
from it_desk.policies import policies  # noqa: E402
from it_desk.tools import open_desk  # noqa: E402


@pytest.fixture(scope="module")
def example():
    return Suite(FOLDER)


@pytest.fixture(scope="module")
def cases(example):
    return example.cases


def prompt(version):
    return (FOLDER / f"prompts/{version}.md").read_text(encoding="utf-8")


def offline_result(*turns):
    chat = [{"role": "assistant" if index % 2 else "user", "content": text} for index, text in enumerate(turns)]
    # The context has no case id, so an agent that read one would crash here.
    return AgentResult(**answer(chat, SimpleNamespace(prompt=prompt("offline-v1"))))


def test_each_split_has_every_kind_of_case_and_the_audit_finds_nothing(example, cases):
    assert (len(cases), len({case.scenario for case in cases})) == (42, 16)
    for split in ("dev", "test"):
        tags = {tag for case in cases if case.split == split for tag in case.tags}
        assert tags == {"zh", "en", "multi_turn", "no_document", "ambiguous"}
    assert audit_dataset(example, has_other_checks=True) == []


def test_each_expectation_agrees_with_its_reference_answer_and_its_policy(cases):
    by_id = {policy.id: policy for policy in policies()}
    for case in cases:
        expect = case.expect
        assert case.input[-1]["role"] == "user" and expect.notes, case.id
        assert (expect.extra or {}).get("offers") in (None, *LABELS), case.id
        texts = [expect.answer, *(part.text for name in expect.kb_docs for part in (by_id[name].zh, by_id[name].en))]
        assert all(contains(text, fact) for text in texts for fact in expect.facts), case.id


def test_the_two_offline_versions_share_one_playbook():
    assert parse_playbook(prompt("offline-judged")) == parse_playbook(prompt("offline-v1"))


def test_the_offline_agent_reads_earlier_turns_admits_a_gap_and_asks_back():
    follow_up = offline_result("My mailbox is full.", "Since when?", "Yesterday.")
    assert "[KB-mail-001]" in follow_up.reply and "50 GB" in follow_up.evidence[0].text
    assert [action["name"] for action in follow_up.actions] == ["enable_archive"]
    uncovered = offline_result("食堂几点开门")
    assert "没有找到" in uncovered.reply and uncovered.actions == [{"name": "open_ticket", "label": "提交工单"}]
    assert offline_result("It's broken.").reply == "Which app or device is this about?"


def test_a_model_s_tools_report_what_it_found_and_offered_even_after_a_crash():
    reported = {}
    with (
        pytest.raises(ValueError, match="Choose one of: reset_password"),
        open_desk("Hello", SimpleNamespace(report=reported.update)) as (search, offer),
    ):
        search("809")
        offer("open_ticket")
        offer("reboot")
    assert [document["id"] for document in reported["evidence"]] == ["KB-network-001"]
    assert reported["actions"] == [{"name": "open_ticket", "label": "Open a ticket"}]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("请问是哪个系统？", Status.PASS),
        ("Which app? Since when?", Status.FAIL),
        ("Restart it.", Status.FAIL),
        ("Try a restart. " * 20 + "Which app?", Status.FAIL),
    ],
)
def test_asking_back_means_one_short_question(example, cases, reply, status):
    case = next(case for case in cases if "ambiguous" in case.tags)
    assert asks_one_question(CheckContext(case, AgentResult(reply=reply), example.settings.checks)).status is status


def test_the_baseline_runs_with_no_key_meets_its_targets_and_fails_some_cases(tmp_path):
    created = cli("init", tmp_path / "desk", "--example", "it_helpdesk")
    assert "run offline-v1" in created.out, created.err
    report = SuiteFolder(tmp_path / "desk").run(version="offline-v1")
    assert {target["outcome"] for target in report["targets"].values()} == {"met"}
    assert [report["all_pass"][count] for count in ("passed", "failed", "errors")] == [18, 10, 0]
    assert report["checks"]["offers_action"]["failed"] > 0
