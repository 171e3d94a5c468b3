"""The rules of docs/matching.md, example by example, and as properties."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eval_assets.text.matching import alternatives, contains, find, normalize

# A phrase, texts that hold it, and texts that do not.
RULES = [
    ("950", ["¥950.00元", "９５０", "It is 950.", "950。", "RMB950", "950...", "٩٥٠"], ["9500", "1,950", "950.5"]),
    ("950", ["950. 5 more", "3 950", "ok.950", "(a).950"], ["0.950", "9 50", "9\n50", "$.950", "９５０．５", "0950"]),
    ("950", ["**950**", "9**50**", "`950`", "9`50`", "_950_", "__950__", "***950***", "~~999~~950"], ["9*50", "9_50"]),
    ("950", ["- 950", "* 950", "1. 950", "a\n- 950", "价格——950元", "price—950", "fee--950"], ["-950", "-**950**"]),
    ("950", ["①950", "⒈950", "950²", "950½", "1\ufe0f\u20e3950", "9\u200b50", "9\u00ad50"], ["1\u200b950", "9\x0050"]),
    ("1950", ["1,950"], ["①950", "¹950", "1. 950", "1 950", "1\n950", "1，950", "1、950", "1**950"]),
    ("102", [], ["10²"]),
    ("5 分钟", ["共5分钟", "５\u3000分 钟", "**5** 分钟", "3-5分钟"], ["15 分钟", "1.5分钟", "5 秒"]),
    ("1000", ["1,000.00元", "１，０００", "1，000 元", "¥1,000,3天"], ["1,0000", "1,000,000", "1.000", "11,000"]),
    ("1,000.0", ["1000"], ["1, 000"]),
    ("39", ["39，374", "39, 374", "39 374", "39,37", "39元-374元"], ["39,374", "３９，３７４"]),
    ("374", ["39，374", "39元-374元", "39 元-374 元", "¥39-¥374", "39席位-374席位", "USD39-374"], ["39,374"]),
    ("374", ["¥39/月-¥374/年", "39元/月-374元/年", "39 business days-374 business days"], ["39 -374"]),
    ("18:00", ["9:00 -18:00", "上午9:00-下午18:00"], ["-18"]),
    ("39374", ["39,374"], ["39，374", "39 374", "39\n374", "39****374", "**39****374**", "**39** **374**"]),
    ("120", ["30,60,120"], ["60,120"]),
    ("0.5", [".5", "0.50", "$.50"], ["0.05", "10.5", "-0.5", "-.5"]),
    ("0", ["0.00", "-0"], ["10", "0.1", "9:00"]),
    ("5", ["3-5 天", "3 - 5", "3- 5", "3–5", "3—5", "3~5", "**3**-**5**", "3%-5%", "9am-5pm", "9 am-5 pm"], ["-5"]),
    ("5", ["1 GB-5 GB", "10月1日-5日", "2*5", "¥5"], ["−5", "－５", "–5", "-¥5", "¥-5", "余额为-5元", "-US$5"]),
    ("-5", ["-5", "−5.0", "-¥5", "¥-5", "(-5)", "第3天为-5度", "-9~-5", "10-01 -5.00"], ["5", "3-5", "3 - 5", "- 5"]),
    ("-5", [], ["3元-5元", "-50", "TKT-5", "3\u22125"]),
    ("-¥5", ["¥-5", "-￥5.00"], ["¥5", "¥3-¥5"]),
    ("¥5", ["￥ 5", "¥3-¥5"], ["-¥5", "$5"]),
    ("3-5 天", ["3 – 5天", "３－５天"], ["13-5天", "35天", "3-50天"]),
    ("2*3", ["2 * 3", "2*3*4"], ["23"]),
    ("23", [], ["2*3", "2**3", "2*3*4"]),
    ("90%", ["90 ％", "90.0%"], ["190%", "90", "99.90%"]),
    ("14", ["a 14-day trial", "14. That is the limit.", "[KB-faq-14] 14 天"], ["[KB-faq-14]", "KB-faq-14", "inv_14"]),
    ("14", ["[14 days](https://a.example/b)"], ["see [14]", "[^14]", "https://a.example/14", "2026-10-14", "9:14"]),
    ("39", [], ["[KB-billing-039]", "[KB-billing-39]", "【KB-billing-39】", "P39"]),
    ("2", ["1. Wait 2 days\n2. Retry"], ["1. Wait\n2. Retry", "1、等待\n2、重试", "**1.** Wait\n**2.** Retry"]),
    ("30", ["方案1：30元", "方案1:30元"], ["18:30"]),
    ("14-day", ["14‑day", "14-days", "14 day"], ["114-day"]),
    ("E1001", ["错误e1001。", "Ｅ１００１", "E 1001"], ["E10012", "CODE1001", "E100"]),
    ("1001", ["error 1001"], ["E1001"]),
    ("TKT-", ["TKT-0001234567", "工单tkt-12"], ["TKT 12"]),
    ("KB-refund-002", ["[KB-refund-002]", "KB-refund-002."], ["KB-refund-2", "KB-refund-0021"]),
    ("007", ["agent 007", "ID-007"], ["7", "0007"]),
    ("7", ["07"], ["007"]),
    ("13800138000", ["tel-13800138000"], ["138****8000"]),
    ("2026-10-01", ["on 2026-10-01.", "2026-10-1", "2026-10-01T09:00"], ["2026-10-011", "2026-10-10"]),
    ("2026", ["2026-10-01"], []),
    ("10-01", ["2026-10-01"], []),
    ("9:00", ["09:00", "9：00", "8:00-9:00", "9:00:00"], ["19:00", "9:01", "900"]),
    ("1.2.3", ["v1.2.3", "1.2.3."], ["1.2.30", "1.2.3.4", "11.2.3"]),
    ("1.2", ["TLS1.2"], ["1.2.3", "0.1.2"]),
    (".xlsx", ["report.XLSX", "`.xlsx`"], ["xlsx"]),
    ("Retry-After", ["`retry-after` 头", "Retry‑After"], ["retry after"]),
    ("list_invoices", ["`list_invoices`", "_list_invoices_", r"list\_invoices"], ["listinvoices", "list invoices"]),
    ("sk_", ["sk_live_1"], ["skip"]),
    ("is final", ["is _final_", "IS\n*final*", "is **fi**nal"], ["this final"]),
    ("已为您退款", ["已为您**退款**", "已为您_退款_了", "已 为 您\n退款", "已为\u200d您退款"], ["已为您，退款"]),
    ("can't", ["can’t", "CAN＇T"], ["cant"]),
    ("café", ["CAFE\u0301"], ["cafe"]),
    ("refund", ["refunds", "申请refund了"], ["nonrefundable", "non-refundable"]),
    ("not", ["do not", "piano teacher, not me"], ["piano teacher", "no ticket", "another"]),
    ("log in", ["login", "logins", "log  in"], ["catalog in"]),
    ("login", ["log in"], ["log inside"]),
    ("refund request", ["refund requests", "refundrequests"], ["refund, request"]),
    ("a.c (x)", ["a.c(x)"], ["abc x"]),
]


@pytest.mark.parametrize(("phrase", "text"), [(phrase, text) for phrase, texts, _ in RULES for text in texts])
def test_phrase_is_found(phrase: str, text: str) -> None:
    assert find(text, phrase) == phrase


@pytest.mark.parametrize(("phrase", "text"), [(phrase, text) for phrase, _, texts in RULES for text in texts])
def test_phrase_is_not_found(phrase: str, text: str) -> None:
    assert not contains(text, phrase)


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [("14 天 | 14 days", ["14 天", "14 days"]), ("a｜b", ["a", "b"]), (r"a\|b|c", ["a|b", "c"]), ("a| ", ["a", ""])],
)
def test_alternatives(phrase: str, expected: list[str]) -> None:
    assert alternatives(phrase) == expected


def test_find_returns_the_first_alternative_in_the_order_of_the_phrase() -> None:
    assert find("one two", "three|Two|one") == "Two"


def test_an_escaped_bar_is_matched_literally() -> None:
    assert find("a | b", r"a\|b") == "a|b"
    assert find("a", r"a\|b") is None


@pytest.mark.parametrize("empty", ["", " \n", "**", "`", "\u200b", "\x02"])
def test_an_empty_alternative_never_matches(empty: str) -> None:
    assert normalize(empty) == ""
    assert find(f"text {empty}", f"{empty}|other") is None


def test_normalize_keeps_only_the_spaces_that_set_numbers_apart() -> None:
    assert normalize("**Total** due：￥１，０００.50 or 3 5") == "totaldue:¥ 1000.5 or 3 5"


def test_long_numbers_are_compared_exactly() -> None:
    digits = "123456789" * 1000
    assert contains(f"{digits}.0", digits)
    assert not contains(digits[:-1] + "8", digits)


@pytest.mark.parametrize(
    "unit",
    [
        "1",
        "1,",
        ",111",
        "，111",
        "1.",
        "-",
        "a-",
        "_",
        " _a",
        "*",
        "1**",
        " ",
        "\n",
        "1元-",
        "十",
        "一万",
        "~~a",
        "<s>",
    ],
)
def test_a_degenerate_reply_is_still_searched(unit: str) -> None:
    assert contains(unit * 20_000 + " total 950", "950")


seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)
amounts = st.integers(-(10**11), 10**11).map(lambda cents: Decimal(cents) / 100)
tricky = st.text("ab E019５.,，-−*_`~¥元分:[]\n①\u200b", max_size=20)
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


@seeded
@given(
    amounts, st.sampled_from(["{}", "{:,}", "{:.2f}", "{:,.3f}"]), st.sampled_from(["共{}元", "Pay **{}**.", "- {}"])
)
def test_an_amount_is_found_however_it_is_written(amount: Decimal, style: str, sentence: str) -> None:
    text = sentence.format(style.format(amount))
    assert contains(text, str(amount))
    assert contains(text.translate(FULL_WIDTH), str(amount))


@seeded
@given(amounts, st.data())
def test_no_part_of_an_amount_is_found_unless_it_is_equal(amount: Decimal, data: st.DataObject) -> None:
    part = data.draw(
        st.sampled_from([abs(amount), -amount, amount * 10, *map(int, f"{abs(amount):,.2f}"[:-3].split(","))])
    )
    assert contains(f"共 {amount:,.2f} 元", str(part)) == (part == amount)


@seeded
@given(st.integers(1, 9999), st.integers(1, 9999), st.sampled_from([" ", "\n", "，", "、", "-", " - ", "*", "元-"]))
def test_neighbouring_numbers_stay_apart(left: int, right: int, separator: str) -> None:
    text = f"共{left}{separator}{right}元"
    assert contains(text, str(left))
    assert contains(text, str(right))
    assert not contains(text, f"{left}{right}")


@seeded
@given(st.one_of(tricky, st.text(st.characters(exclude_characters="|｜\\"))))
def test_a_text_holds_itself_unless_it_is_empty(text: str) -> None:
    assert contains(text, text) == bool(normalize(text))
