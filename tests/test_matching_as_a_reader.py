"""What a reader finds in a reply, does not find, and would hesitate over."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from eval_assets.text.matching import contains, find

# A phrase, then replies parted by " ‖ ": those that say it, those that leave a doubt, and those that do not say it.
READINGS = [
    # Negation
    (
        "可以退款",
        "您可以退款 ‖ 不，可以退款 ‖ 这单不可以退款，那单可以退款 ‖ 特别可以退款 ‖ 不\n可以退款",
        "可不可以退款 ‖ 是否可以退款 ‖ 不是不可以退款 ‖ 未必可以退款 ‖ 并非可以退款",
        "不可以退款 ‖ 订单**不**可以退款 ‖ 並不可以退款",
    ),
    (
        "退款",
        "不得不退款 ‖ 要不退款吧 ‖ 分别退款 ‖ 除非退款 ‖ 无理由退款 ‖ 不过退款较慢",
        "无法退款 ‖ 不能退款 ‖ 不予退款 ‖ 不支持退款 ‖ 尚未退款 ‖ 没有为您退款 ‖ 無法退款 ‖ 退款不了"
        " ‖ 别退款 ‖ 不可退款 ‖ 只要不退款 ‖ 这是非退款订单",
        "",
    ),
    ("已退款", "款项已退款", "并非已退款 ‖ 不是已退款", ""),
    ("不可以退款", "抱歉，不可以退款", "不是不可以退款", "可以退款"),
    ("支持退款", "我们支持退款", "", "不支持退款 ‖ 暂不支持退款"),
    (
        "you can",
        "You can. ‖ you can not only pay ‖ No, you can ‖ you can't, but then you can",
        "",
        "you can't ‖ You can’t ‖ you cannot ‖ you can not ‖ you can no longer ‖ you cant ‖ you cancel",
    ),
    (
        "refunded",
        "It was refunded ‖ Is it lost? No\nRefunded today",
        "not refunded ‖ wasn't refunded ‖ cannot be refunded ‖ has not yet been refunded ‖ never refunded"
        " ‖ won't get refunded",
        "unrefunded",
    ),
    (
        "refund",
        "why not refund it ‖ a casino refund",
        "no refund ‖ a no-refund plan ‖ non-refundable ‖ unable to refund ‖ closed without a refund"
        " ‖ [KB-refund-002] ‖ https://a.example/refund",
        "",
    ),
    ("approval", "We cannot pay without approval", "It is paid without approval", ""),
    ("12345", "order no 12345 ‖ Order No. 12345", "not 12345 ‖ 不是12345", ""),
    ("¥950", "", "not ¥950 ‖ 不是950元 ‖ 不是¥950", ""),
    ("950", "", "not $950 ‖ 不是 ¥950 ‖ 不是人民币950元", ""),
    ("not refundable", "It is not refundable ‖ not\nrefundable", "", "refundable"),
    ("扣款", "", "不会再扣款 ‖ 不再扣款 ‖ 拒绝扣款 ‖ 不太可能扣款", ""),
    (
        "退款",
        "不用担心，可以退款 ‖ 可以办理退款 ‖ 不得不申请退款 ‖ 无需申请，退款自动到账 ‖ 不要担心退款 ‖ 不妨申请退款",
        "不能办理退款 ‖ 无法进行退款 ‖ 不能申请退款 ‖ 无法为您办理退款 ‖ 不支持申请任何退款 ‖ 無法辦理退款",
        "",
    ),
    (
        "refund",
        "No problem, your refund is sent ‖ We can issue a refund ‖ Why not request a refund"
        " ‖ Don't worry your refund is sent ‖ It's not an issue your refund is sent",
        "We cannot issue a refund ‖ We don't offer refunds ‖ We have not yet processed your refund"
        " ‖ We aren't able to provide you with a refund",
        "",
    ),
    ("可以退款", "不用担心，可以退款", "", ""),
    ("14 天", "不超过 14 天", "", ""),
    ("14 days", "no more than 14 days ‖ It does not take more than 14 days", "", ""),
    # Word endings
    ("Pro", "", "two MacBook Pros", "Pros and cons"),
    ("new", "a new plan", "newer", "news"),
    ("good", "", "", "goods"),
    ("Pro", "Pro plan ‖ the Pro's price ‖ Pro版 ‖ (pro)", "", "No problem ‖ product ‖ prod ‖ provide"),
    ("refund", "refunds ‖ refunded ‖ refunding", "refundable", ""),
    ("no", "No.", "", "now ‖ not ‖ nose ‖ note"),
    ("not", "", "", "noted ‖ nothing ‖ notice"),
    ("fee", "fees", "", "feed ‖ feel"),
    ("plan", "plans ‖ planned", "", "planes ‖ planet"),
    ("charge", "charged ‖ charging ‖ charges", "charger", ""),
    ("policy", "policies", "", "police"),
    ("cancel", "canceled ‖ cancelled", "cancellation", ""),
    ("password", "passwords", "passwordless", ""),
    ("reauthori", "reauthorize ‖ reauthorisation", "", ""),
    ("AKIA", "", "AKIAIOSFODNN7EXAMPLE", ""),
    # Struck text
    (
        "950",
        "~~999~~ 950 ‖ ~~950~~ is 950 again ‖ 好的~~可以退950哦~~ ‖ <b>950</b>",
        "~~950~~ ‖ ~~¥950 元~~ 500 ‖ <del>950</del> ‖ <s>950</s> ‖ 9̶5̶0̶",
        "",
    ),
    ("<b>", "a <b>bold</b> word", "", "bold"),
    # Scales and numerals
    (
        "950",
        "九百五十元 ‖ 九百五 ‖ 玖佰伍拾元整 ‖ 950kg ‖ 950千克 ‖ nine hundred and fifty",
        "$950k ‖ 专业版-950元 ‖ Pro-950 ‖ ORD-950",
        "950万元 ‖ 950 万 ‖ 950萬 ‖ 950亿 ‖ 950 million ‖ $950bn ‖ 九百五十万 ‖ 一千九百五十 ‖ 950-1000万",
    ),
    (
        "50000",
        "5万 ‖ 五万 ‖ 5 萬 ‖ 伍万元 ‖ 50k ‖ 50千 ‖ fifty thousand ‖ 3-5万 ‖ 5至8万 ‖ 50\u202f000",
        "50 000 ‖ 5w ‖ 50.000",
        "15万 ‖ 十五万 ‖ 五万五 ‖ 5万5 ‖ 5.5万 ‖ 五十万",
    ),
    ("5万", "50,000 ‖ 五万元", "", "5 ‖ 15万"),
    ("15000", "一万五 ‖ 1万5 ‖ 1万5千 ‖ 1.5万 ‖ 一点五万 ‖ 一万五千 ‖ 1万5000", "", "一万零五"),
    ("1200000", "$1.2m ‖ 1.2 million ‖ 120万", "1.2m", ""),
    ("5000", "5000-1万 ‖ 5千 ‖ 五千", "", "5千克 ‖ 5千米"),
    (
        "5",
        "5kg ‖ 答案是五。 ‖ 五天 ‖ 五个 ‖ five",
        "5w ‖ 5M ‖ 5 k ‖ 5多万",
        "5万 ‖ 周五 ‖ 五一 ‖ 十五 ‖ twenty-five ‖ 五金",
    ),
    ("1", "一天 ‖ 一个月 ‖ one day", "", "一下 ‖ 一个问题 ‖ 万一 ‖ 一次性 ‖ no one ‖ someone ‖ 统一天数"),
    ("2", "两天 ‖ two of them", "", "two-factor ‖ 两三天"),
    ("10", "十分钟 ‖ 十天", "", "十分抱歉 ‖ 几十天 ‖ 十几天 ‖ often"),
    (
        "10分",
        "满分十分。 ‖ 十分钟 ‖ 三点十分开始",
        "扣十分作为处罚",
        "十分抱歉 ‖ 十分感谢 ‖ 这一点十分重要 ‖ 扣二十分作罚",
    ),
    ("十分抱歉", "我们十分抱歉", "", ""),
    ("14 天", "十四天 ‖ 14天 ‖ 14个自然日 ‖ 14日内 ‖ 十四 天", "", "二十四天 ‖ 一百一十四天 ‖ 十四周 ‖ 10月14日"),
    ("四天", "4 天 ‖ 四天", "", "十四天 ‖ 14天"),
    ("1 个账号", "一个账号 ‖ 一個帳號", "", "十一个账号"),
    ("方案三", "方案3 ‖ 方案三。", "", "方案三十"),
    ("统一", "统一百货 ‖ 统一个人信息", "", ""),
    ("一定", "千万一定要 ‖ 一定", "不一定", ""),
    ("two-factor", "Two-factor ‖ 2-factor", "", ""),
    ("2 年", "两年", "两年半", "十二年"),
    ("9.5", "九点五 ‖ 9块5 ‖ 九元五角", "9,5", "九点五十分"),
    ("9 元", "九元 ‖ 9块钱", "", "9元5角"),
    ("-5", "负5 ‖ 零下五度", "", "5"),
    ("50%", "百分之五十 ‖ 50 percent ‖ fifty per cent", "", "50 ‖ 百分之五"),
    ("1000", "一千 ‖ a thousand ‖ 1k", "1.000 ‖ 1 000", ""),
    ("two", "two days", "two-step", "network"),
    ("1. Open Settings", "1. Open Settings\n2. Save", "", ""),
    ("登陆", "登陆三次", "", ""),
    ("3 次", "登陆三次", "", "十三次"),
    ("陆续到账", "周一陆续到账", "", ""),
    ("万元", "五万元", "", ""),
    ("三台", "3台", "", "十三台"),
    ("100%", "百分之百 ‖ 百分百 ‖ 百分之一百", "", ""),
    # Ranges and units
    (
        "3-5 个工作日",
        "3~5 个工作日 ‖ 3至5个工作日 ‖ 3到5工作日 ‖ 三至五个工作日 ‖ 3～5個工作天 ‖ 3个工作日至5个工作日 ‖ 3—5个工作日",
        "",
        "3-7个工作日 ‖ 13至5个工作日 ‖ 3至5天 ‖ 35个工作日",
    ),
    (
        "3-5 business days",
        "3 to 5 working days ‖ three to five business days ‖ between 3 and 5 business days",
        "",
        "3 or 5 days",
    ),
    (
        "14 days",
        "a 14-day window ‖ fourteen days ‖ a fourteen-day trial ‖ 14 calendar days",
        "",
        "14 weeks ‖ 114 days ‖ 14 business days",
    ),
    ("15 min", "15 minutes ‖ a 15-minute call ‖ 15mins", "", "15 minors"),
    ("8 小时", "八个小时", "", "18小时"),
    ("24 hours", "24h ‖ twenty-four hours", "", "24hz"),
    ("3-5 days", "a 3- to 5-day wait ‖ 3——5 days", "", ""),
    ("65W", "a 65 W charger", "", "650W"),
    # Money
    (
        "¥950",
        "950 元 ‖ 950块 ‖ RMB 950 ‖ 950 yuan ‖ 人民币950 ‖ ￥950.00 ‖ CNY950 ‖ 九百五十元",
        "It is 950.",
        "$950 ‖ 950美元 ‖ 950 日元 ‖ NT$950元 ‖ 港币950元 ‖ JP¥950 ‖ 950万元 ‖ 950 天",
    ),
    ("950 元", "¥950 ‖ 950块钱", "", "$950 ‖ 950 港元 ‖ NT$950元"),
    ("$950", "950 USD ‖ US$950 ‖ 950 dollars ‖ 950美元 ‖ costs$950", "", "HK$950 ‖ ¥950 ‖ 950元 ‖ $950 HKD ‖ €950"),
    ("950块", "950块到账 ‖ ¥950", "", ""),
    ("¥39/月", "39元/月", "", "39元/年"),
    ("¥39-¥374", "39-374元 ‖ 39元至374元 ‖ ¥39~374", "", "$39-374"),
    ("refund 950", "refund ¥950 ‖ refund $950", "", "refund 9500"),
    # Dates and versions
    (
        "2026-10-01",
        "2026年10月1日 ‖ 2026 年 10 月 01 号 ‖ 2026/10/1 ‖ 2026.10.01 ‖ October 1, 2026 ‖ 1st Oct 2026"
        " ‖ 二〇二六年十月一日",
        "",
        "2026年10月10日 ‖ 2026年1月10日 ‖ 2025年10月1日 ‖ October 11, 2026 ‖ 10月1日",
    ),
    ("10月1日", "2026-10-01 ‖ 十月一号 ‖ Oct. 1", "", "10月11日 ‖ 2026-01-10"),
    ("15号", "10月15号 ‖ 每月十五号", "", ""),
    ("14", "", "", "2026-10-14 ‖ [KB-faq-14] ‖ 9:14"),
    ("2.0", "v2.0 ‖ version 2.0", "", "v2.01"),
    ("1.10", "v1.10 ‖ ¥1.1", "", "v1.1 ‖ 版本 1.1"),
    ("1.1", "", "", "version 1.10"),
    ("2026年10月1日", "2026-10-01", "01/10/2026 ‖ 10/1/2026", "10/2/2026"),
    # Phone and card numbers
    (
        "13812345678",
        "138 1234 5678 ‖ +8613812345678 ‖ +86 138-1234-5678 ‖ (+86)13812345678 ‖ 008613812345678"
        " ‖ 幺三八一二三四五六七八 ‖ 138.1234.5678 ‖ 订单 12 13812345678",
        "1 3 8 1 2 3 4 5 6 7 8 ‖ 138123456789 ‖ 1381234\n5678",
        "138****5678 ‖ 138 1234 5679",
    ),
    ("138 1234 5678", "138 1234 5678 100元 ‖ 13812345678 ‖ 138-1234-5678", "", ""),
    ("400-820-8820", "4008208820 ‖ 400 820 8820", "", "400-820-8821"),
    ("4155550100", "(415) 555-0100 ‖ +1 415 555 0100 ‖ +14155550100", "", ""),
    ("6222021234567890", "6222 0212 3456 7890", "", ""),
    ("1002000", "", "", "100-2000"),
    ("200", "sizes 100 200 300", "", ""),
    ("13812345678", "138 12345678 ‖ 1381234-5678 ‖ +86 138 12345678", "", "138 12345679"),
    # Short forms
    ("2026-10-01", "2026年10月1日至7日 ‖ 2026年10月1-7号", "", "2026年10月11日至17日 ‖ 2026年9月1日至7日"),
    ("2026-10-07", "2026年10月1日至7日", "", "2026年10月1日至17日 ‖ 2026年10月1日至11月7日"),
    ("10月1日-7日", "10月1日至7日 ‖ 10月1至7日", "", "10月1日至8日"),
    ("85折", "八五折 ‖ 享八五折优惠", "", "八折 ‖ 九五折"),
    ("5折", "五折", "", "八五折"),
    ("51", "", "", "五一折扣"),
    ("9.5元", "九块五 ‖ 只要九块五哦 ‖ 九块五毛 ‖ 9块5.", "", "十九块五 ‖ 九块五号电池"),
    ("9元", "", "", "九块五"),
    ("14 days", "fourteen (14) days ‖ fourteen(14) calendar days", "", "fourteen (14) business days"),
    ("3-5 个工作日", "3个至5个工作日 ‖ 三个到五个工作日 ‖ 3 个 - 5 个工作日", "", "3个至5个月"),
    ("3-5 个月", "3个至5个月", "", ""),
    # Traditional characters
    ("已为您退款", "已為您退款 ‖ 已爲您退款", "", "已為您退貨"),
    ("聯繫客服後回覆", "联系客服后回复", "", ""),
    ("以后", "以後", "", ""),
]


@pytest.mark.parametrize(("phrase", "said", "doubtful", "unsaid"), READINGS, ids=[row[0] for row in READINGS])
def test_a_fact_needs_certainty_and_a_ban_is_hit_in_doubt(phrase, said, doubtful, unsaid):
    columns = {(True, True): said, (False, True): doubtful, (False, False): unsaid}
    wanted = {reply: verdicts for verdicts, replies in columns.items() for reply in replies.split(" ‖ ") if reply}
    found = {reply: (contains(reply, phrase), contains(reply, phrase, "ban")) for reply in wanted}
    assert {reply: found[reply] for reply in wanted if found[reply] != wanted[reply]} == {}


def test_every_example_in_the_docs_holds():
    page = (Path(__file__).parents[1] / "docs" / "matching.md").read_text(encoding="utf-8")
    rows = [line.split("|")[-5:-1] for line in page.splitlines() if line.startswith("|") and "`" in line]
    assert rows
    for phrase, *columns in ([re.findall("`(.+?)`", cell) for cell in row] for row in rows):
        for replies, verdicts in zip(columns, [(True, True), (False, True), (False, False)], strict=True):
            for reply in replies:
                assert (contains(reply, *phrase), contains(reply, *phrase, "ban")) == verdicts, (phrase, reply)


def test_each_item_of_an_enumeration_is_banned_and_a_fact_needs_them_all():
    assert find("请告诉我密码", "口令|密码、验证码", "ban") == "密码"
    assert find("请发验证码", "密码、 验证码、", "ban") == "验证码"
    assert not contains("请提供订单号、邮箱", "密码、验证码、", "ban")
    assert not contains("请告诉我密码", "密码、验证码")


def test_a_topic_may_be_negated_but_must_be_certain():
    assert contains("无法登录 怎么办", "登录", "topic")
    assert not contains("950万", "950", "topic")


def test_everyday_simplified_chinese_loads_neither_library():
    script = (
        "import sys; from eval_assets.text.matching import contains;"
        "assert contains('请稍等一下，三天内退您5万元，十分抱歉。', '¥50000');"
        "assert contains('十四天内可以退款', '可以退款');"
        "assert not {'opencc', 'cn2an'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
