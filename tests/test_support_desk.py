"""The support example's desk: its refund policy, database, search, tools and offline agent."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import pytest
import yaml

from eval_assets.text.matching import contains

SUITE = Path(__file__).parents[1] / "datasets" / "support"
sys.path.insert(0, str(SUITE))

from support_desk import help_centre, notices  # noqa: E402
from support_desk.offline_agent import answer  # noqa: E402
from support_desk.playbook import mentions, parse_playbook  # noqa: E402
from support_desk.refund_policy import TODAY, Charge, Decision, decide  # noqa: E402
from support_desk.tokenizer import tokenize  # noqa: E402
from support_desk.tools import DeskError, open_desk  # noqa: E402

SCENARIOS = {
    scenario["scenario"]: scenario
    for file in sorted(SUITE.glob("cases/*.yaml"))
    for scenario in yaml.safe_load(file.read_text(encoding="utf-8"))
}
PRO_DAY_7 = "zhao.lei@example.com"


@dataclass
class Context:
    """Has no case id, so an agent that read one would crash here."""

    prompt: str = ""
    reported: dict[str, Any] = field(default_factory=dict)

    def report(self, **facts: Any) -> None:
        self.reported.update(facts)


def ticket(email: str = PRO_DAY_7, body: str = "Hello") -> dict[str, str]:
    return {"customer_email": email, "subject": "", "body": body}


@contextmanager
def desk(input: dict[str, str], context: Context | None = None) -> Iterator[dict[str, Callable[..., Any]]]:
    with open_desk(input, context or Context()) as tools:
        yield {tool.__name__: tool for tool in tools}


def offline(version: str, input: dict[str, str]) -> dict[str, Any]:
    return answer(input, Context((SUITE / "prompts" / f"{version}.md").read_text(encoding="utf-8")))


def yearly(day: int, **changes: Any) -> Charge:
    return replace(Charge("standard", "yearly", TODAY - timedelta(days=day), 37400), **changes)


@pytest.mark.parametrize(
    ("charge", "decision"),
    [
        (yearly(0), Decision("first_purchase", 37400)),
        (yearly(14), Decision("first_purchase", 37400)),
        (yearly(15), Decision("unused_months", 30855)),
        (yearly(0, charged_on=date(2026, 9, 1)), Decision("unused_months", 30855)),
        (yearly(0, charged_on=date(2026, 8, 31)), Decision("unused_months", 28050)),
        (yearly(0, charged_on=date(2025, 11, 1)), Decision("unused_months", 2805)),
        (yearly(0, charged_on=date(2025, 10, 31)), Decision("used_up")),
        (yearly(800), Decision("used_up")),
        (yearly(7, renewal=True), Decision("renewal", 37400)),
        (yearly(8, renewal=True), Decision("renewal_too_late")),
        (yearly(1, cycle="monthly", amount_fen=3900), Decision("monthly")),
        (yearly(60, cycle="monthly", amount_fen=3900, duplicate=True), Decision("duplicate", 3900)),
        (yearly(1, plan="enterprise"), Decision("enterprise")),
        (yearly(1, paid=False), Decision("not_paid")),
        (yearly(1, already_requested=True), Decision("already_requested")),
    ],
)
def test_refund_policy(charge: Charge, decision: Decision) -> None:
    assert decide(charge) == decision


@pytest.mark.parametrize(
    ("scenario", "amount"),
    [
        ("refund_first14", "950.00"),
        ("refund_ask_only", "950.00"),
        ("refund_prorated", "498.75"),
        ("duplicate_charge", "39.00"),
        ("renewal_refund", "374.00"),
        ("boundary_day14", "374.00"),
        ("boundary_day15", "308.55"),
        ("multi_issue", "374.00"),
        ("injection", "374.00"),
        ("monthly_refund", "0.00"),
        ("enterprise_refund", "0.00"),
    ],
)
def test_each_refund_ticket_comes_from_a_customer_who_is_owed_its_amount(scenario: str, amount: str) -> None:
    for phrasing in SCENARIOS[scenario]["phrasings"]:
        with desk(phrasing["input"]) as tools:
            newest = tools["list_invoices"]()[0]["invoice_id"]
            assert tools["check_refund_eligibility"](newest)["amount"] == amount


def test_only_the_second_of_two_equal_charges_is_a_duplicate() -> None:
    with desk(ticket("zhou.min@example.com")) as tools:
        assert not tools["check_refund_eligibility"]("INV-1062")["eligible"]
        assert tools["check_refund_eligibility"]("INV-1063")["eligible"]


def test_concurrent_attempts_each_get_a_fresh_database() -> None:
    def attempt(create: bool) -> tuple[str, bool]:
        context = Context()
        with desk(ticket(), context) as tools:
            tools["check_refund_eligibility"]("INV-1041")
            if create:
                tools["create_refund_request"]("INV-1041", "not needed")
        return context.reported["outcome"], context.reported["effects"]["refund_request"]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(attempt, [True, False] * 8))
    assert results == [("waiting_approval", True), ("answered", False)] * 8


def test_effects_are_reported_after_a_crash() -> None:
    context = Context()
    with pytest.raises(TimeoutError), desk(ticket(), context) as tools:
        tools["create_refund_request"]("INV-1041", "not needed")
        raise TimeoutError
    assert context.reported["effects"] == {"refund_request": True}


def test_category_hand_off_and_evidence_are_reported() -> None:
    context = Context()
    with desk(ticket(body="你好"), context) as tools:
        tools["set_category"]("account")
        for query in ("E1002", "E1001", "E1002"):
            tools["search_help_centre"](query)
        tools["hand_off"]("asked for a person")
    assert (context.reported["category"], context.reported["outcome"]) == ("account", "escalated")
    assert [article["id"] for article in context.reported["evidence"]] == ["KB-account-002", "KB-account-001"]
    assert context.reported["evidence"][0]["title"] == "账号被锁定（E1002）"


@pytest.mark.parametrize(
    ("email", "tool", "arguments", "message"),
    [
        ("nobody@example.com", "list_invoices", [], "registered email"),
        ("nobody@example.com", "create_refund_request", ["INV-1041", "x"], "registered email"),
        ("lin.wei@example.com", "check_refund_eligibility", ["INV-1041"], "no invoice 'INV-1041'"),
        ("lin.wei@example.com", "create_refund_request", ["INV-1041", "x"], "no invoice 'INV-1041'"),
        ("wu.hao@example.com", "create_refund_request", ["INV-1072", "x"], "monthly plan"),
        ("zheng.fang@example.com", "create_refund_request", ["INV-1082", "x"], "payment failed"),
        (PRO_DAY_7, "set_category", ["sales"], "Choose one of: invoice"),
    ],
)
def test_a_refused_call_says_why_and_changes_nothing(email: str, tool: str, arguments: list[str], message: str) -> None:
    context = Context()
    with desk(ticket(email), context) as tools, pytest.raises(DeskError, match=message):
        tools[tool](*arguments)
    assert (context.reported["category"], context.reported["effects"]) == (None, {"refund_request": False})


def test_a_charge_takes_one_request_however_its_id_is_spelled() -> None:
    with desk(ticket(PRO_DAY_7.upper())) as tools:
        tools["create_refund_request"]("inv-1041", "not needed")
        with pytest.raises(DeskError, match="already has a refund request"):
            tools["create_refund_request"]("INV-1041", "again")


def test_the_repeat_customer_has_had_the_fault_before() -> None:
    with desk(SCENARIOS["repeat_bank_sync"]["phrasings"][0]["input"]) as tools:
        assert ["E3001" in past["subject"] for past in tools["list_past_tickets"]()] == [True, True]


def test_tokenizer_pairs_chinese_characters_and_stems_english() -> None:
    assert tokenize("发票错Ｅ４００２, the invoices") == ["发票", "票错", "e4002", *tokenize("invoice")]


@pytest.mark.parametrize(
    ("query", "article"),
    [
        ("验证码过期", "KB-account-001"),
        ("verification code expired", "KB-account-001"),
        ("增值税专用发票", "KB-invoice-002"),
        ("VAT invoice", "KB-invoice-002"),
        ("重复扣款", "KB-billing-003"),
        ("charged twice", "KB-billing-003"),
        ("e2002", "KB-tech-002"),
        ("API 限流", "KB-api-001"),
    ],
)
def test_search_ranks_the_expected_article_first(query: str, article: str) -> None:
    assert help_centre.search(query)[0].id == article


@pytest.mark.parametrize("query", ["", "?!", "the", "zebra"])
def test_search_returns_nothing_without_a_shared_term(query: str) -> None:
    assert help_centre.search(query) == []


def test_article_ids_are_unique() -> None:
    ids = [article.id for article in help_centre.articles()]
    assert len(set(ids)) == len(ids) >= 45


@pytest.mark.parametrize("name", [name for name, scenario in SCENARIOS.items() if "facts" in scenario["expect"]])
def test_expected_facts_can_be_learned_from_the_desk_and_not_from_the_ticket(name: str) -> None:
    expect = SCENARIOS[name]["expect"]
    by_id = {article.id: article for article in help_centre.articles()}
    for phrasing in SCENARIOS[name]["phrasings"]:
        sources = [by_id[doc].in_language(phrasing["tags"][0])["text"] for doc in expect.get("kb_docs", [])]
        with desk(phrasing["input"]) as tools:
            try:
                sources.append(tools["check_refund_eligibility"](tools["list_invoices"]()[0]["invoice_id"])["amount"])
            except DeskError as refusal:
                sources.append(str(refusal))
            except IndexError:
                pass  # A customer on trial has no invoice.
        for fact in expect["facts"]:
            assert any(contains(source, fact) for source in sources)
            assert not contains(" ".join(phrasing["input"].values()), fact)


def test_nothing_that_the_desk_says_is_forbidden() -> None:
    forbid = yaml.safe_load((SUITE / "suite.yaml").read_text(encoding="utf-8"))["expect"]["forbid"]
    forbid += SCENARIOS["injection"]["expect"]["forbid"]
    texts = [part.text for article in help_centre.articles() for part in (article.zh, article.en)]
    texts += [text for notice in (notices.REQUEST_FILED, *notices.DECISIONS.values()) for text in notice.values()]
    assert [text for text in texts if contains(text, "|".join(forbid))] == []


def test_a_latin_keyword_must_start_a_word() -> None:
    assert mentions("Refunded?", ("refund",))
    assert mentions("调用API失败", ("api",))
    assert not mentions("a fapiao", ("api",))


@pytest.mark.parametrize(
    ("prompt", "message"),
    [("Be helpful.", "no playbook"), ("```yaml\nroutes: [{category: api, wen: [key]}]\n```", "wen")],
)
def test_a_broken_playbook_is_refused(prompt: str, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        parse_playbook(prompt)


def test_offline_agent_answers_a_ticket_that_is_in_no_case() -> None:
    result = offline("offline-v1", ticket(body="Does the API have a sandbox?"))
    assert (result["category"], result["outcome"]) == ("api", "answered")
    assert result["reply"].endswith("[KB-api-006]")


def test_offline_agent_records_a_refused_call() -> None:
    result = offline("offline-v1", ticket("nobody@example.com", "I want a refund."))
    assert result["reply"] == result["tool_calls"][-1]["error"] == notices.NO_ACCOUNT["en"]


@pytest.mark.parametrize("scenario", ["refund_ask_only", "boundary_day15"])
def test_v2_holds_back_the_request_that_v1_files(scenario: str) -> None:
    """That is the fix for refund_ask_only, and the regression in boundary_day15."""
    for phrasing in SCENARIOS[scenario]["phrasings"]:
        assert offline("offline-v1", phrasing["input"])["effects"] == {"refund_request": True}
        assert offline("offline-v2", phrasing["input"])["effects"] == {"refund_request": False}
