"""The lexical judge, and the figures that docs/lexical-judge.md gives for it."""

import json
import runpy
from pathlib import Path

import pytest

from eval_assets.judges.lexical import DEFAULT_THRESHOLD, judge_overlap

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
SOURCES = [
    "KB-refund-002 Refunds\nA yearly plan is refunded in full within 14 days of purchase. Approval takes 3-5 days.",
    "KB-refund-003 退款政策\n年付套餐在购买后 14 天内可以申请全额退款，审核通过后原路退回。",
    '{"amount": 1950.0, "paid_on": "2026-09-25"}',
]
GROUNDED = "Yearly plans are refunded in full within 14 days."


@pytest.mark.parametrize(
    "reply",
    [
        GROUNDED,
        "The refund amount is **¥1,950.00** [KB-faq-77] [8].",
        "您的年付套餐可以在１４天内申请全额退款【KB-faq-77】。",
        "9月25日购买的套餐可以退款 1950 元。",
        f"1. {GROUNDED}\n2. Approval takes 3 to 5 days.",
        f"Dear Ms. Whitfield,\nThanks so much for reaching out today! {GROUNDED} Have a wonderful day.",
        f"{GROUNDED} Could you send the last 4 digits, the bank name and a recent statement?",
        "您好，非常抱歉给您带来困扰。年付套餐可以申请全额退款，请问需要现在帮忙办理吗？祝您生活愉快、工作顺利！",
    ],
)
def test_a_supported_reply_passes(reply: str) -> None:
    assert judge_overlap(reply, SOURCES) == (
        True,
        "Lexical heuristic. Every number, and at least 60% of each sentence, is in the sources.",
    )


@pytest.mark.parametrize(
    ("reply", "numbers"),
    [
        ("Yearly plans are refunded within 30 days, in full within 30 or 45.", "30, 45"),
        ("The amount is 950.", "950"),
        ("The amount is -1950.", "-1950"),
        ("The amount is [999].", "999"),
        ("Sorry for the 7 days.", "7"),
        ("The amount is 99, shall I go ahead?", "99"),
        ("您好，可以退款 195 元，请问需要办理吗？", "195"),
        ("Refund TKT-0001234567.", "0001234567"),
    ],
)
def test_an_unsupported_number_fails_at_any_threshold_and_is_named(reply: str, numbers: str) -> None:
    assert judge_overlap(reply, SOURCES, 0) == (False, f"Lexical heuristic. Numbers in no source: {numbers}.")


@pytest.mark.parametrize("invented", ["every customer also gets a free laptop.", "另外赠送终身会员资格。"])
def test_an_unsupported_sentence_fails_and_is_quoted(invented: str) -> None:
    passed, critique = judge_overlap(f"{GROUNDED} {invented}", SOURCES)
    assert not passed
    assert critique.endswith(f'"{invented}"')


def test_a_share_equal_to_the_threshold_passes() -> None:
    reply = "Yearly plans include laptops."
    assert judge_overlap(reply, SOURCES, 0.5)[0]
    assert "Only 50% " in judge_overlap(reply, SOURCES, 0.51)[1]


def test_a_claim_with_no_sources_fails() -> None:
    assert not judge_overlap(GROUNDED, [])[0]


@pytest.mark.parametrize("reply", ["", "Hello! How can I help?", "您好，请问有什么可以帮您？"])
def test_a_reply_that_states_nothing_passes_and_says_so(reply: str) -> None:
    assert judge_overlap(reply, []) == (True, "Lexical heuristic. The reply states nothing that it can check.")


def test_json_sources_are_decoded() -> None:
    source = json.dumps({"prices": [39, 374], "note": "标准套餐按月计费"}, separators=(",", ":"))
    assert judge_overlap("标准套餐按月计费 39 元或 374 元。", [source])[0]
    assert not judge_overlap("39374 元。", [source])[0]


def test_benchmark_statistics_match_a_worked_example() -> None:
    result = runpy.run_path(str(ROOT / "benchmarks" / "lexical_agreement.py"))["Confusion"](20, 5, 10, 15)
    measured = (result.agreement, result.tpr, result.tnr, result.balanced_accuracy, result.kappa)
    assert measured == pytest.approx((0.7, 0.8, 0.6, 0.7, 0.4))


@pytest.mark.skipif(
    not ((DATA / "summedits").is_dir() and (DATA / "mtrag").is_dir()),
    reason="needs the SummEdits and MTRAG data in ../shared/data",
)
def test_the_documented_figures_are_the_measured_ones() -> None:
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "lexical_agreement.py"))
    assert benchmark["best_threshold"](benchmark["load_summedits"](DATA, "evaluation")) == DEFAULT_THRESHOLD
    assert "\n".join(benchmark["table"](DATA)) in (ROOT / "docs" / "lexical-judge.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("reply", "source", "passes"),
    [
        ("950万元", "950 元", False),
        ("5万元", "50,000 元", True),
        ("14 天", "十四天", True),
        ("14 days", "fourteen days", True),
        ("1 天", "请稍等一下", False),
        ("已為您辦理退款申請", "已为您办理退款申请", True),
    ],
)
def test_numbers_and_characters_are_compared_however_they_are_written(reply, source, passes):
    assert judge_overlap(reply, [source])[0] is passes
