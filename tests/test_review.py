"""The review page and its server, in a real browser."""

import json
import re
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from harness import COMMAND, free_port, serving, verdict, wait_until
from playwright.sync_api import expect
from test_reports import HOSTILE, SHOWN, page_of

from eval_assets.suite.labels import read_labels

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)  # the default of 5 s is too short on a loaded machine


@pytest.fixture
def watched(page):
    """A page that must end with no console error, and no request that left loopback."""
    trouble = []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or trouble.append(r.url))
    yield page
    assert trouble == []


@pytest.fixture
def two_versions(suite, server):
    """v1 answers every case well. v2 answers every third one badly."""
    suite.python_agent("""
        def answer(input, context):
            number = int(context.case_id[1:])
            word = "bad" if context.version == "v2" and number % 3 == 0 else "good"
            return {"reply": f"{word} {input} {context.version}", "evidence": [{"id": "KB-1", "text": "十四天内可退"}],
                    "tool_calls": [{"name": "lookup", "arguments": {"order": 12345678901234567890}, "result": "paid"}]}
    """)
    judges = {"resolved": {"kind": "binary", "model": "judge"}, "better": {"kind": "pairwise", "model": "chooser"}}
    models = {name: {"base_url": server.url, "model": name, "retries": 0} for name in ("judge", "chooser")}
    suite.settings(models=models, judges=judges)
    suite.write("prompts/v2.md", "Be brief.")
    cases = [{"id": f"c{n}", "input": f"退款 order-{n}.", "expect": {"facts": ["good"]}} for n in range(12)]
    suite.cases(*(case | {"tags": ["odd" if n % 2 else "even"]} for n, case in enumerate(cases)))
    server.script["judge"] = lambda request: verdict("bad 退款" not in request["messages"][-1]["content"])
    server.script["chooser"] = lambda _: json.dumps({"critique": "because", "winner": "tie"})
    suite.run()
    suite.run(version="v2")
    return suite


@contextmanager
def viewing(suite, *options):
    port = free_port()
    with serving([COMMAND, "view", "--port", port, *options], port, suite.path) as url:
        yield url


def label(page, key, count):
    page.keyboard.press(key)
    expect(page.locator("#progress")).to_contain_text(f"· {count} of")


def test_filtering_reading_and_comparing(two_versions, watched):
    page = watched
    with viewing(two_versions) as url:
        page.goto(url)
        expect(page.locator("#verdict")).to_contain_text("66.7%")
        page.get_by_label("Against").select_option(label="v1")
        expect(page.locator("#against")).to_contain_text("no verdict")
        expect(page.locator("#diff .added")).to_have_text("Be brief.")
        page.get_by_role("link", name="4 lost").click()
        expect(page.locator(".sides .reply .text")).to_have_text(["good 退款 order-0. v1", "bad 退款 order-0. v2"])
        page.get_by_label("Tag").select_option("odd")
        expect(page.locator(".row b")).to_have_text(["c3", "c9"])
        page.get_by_label("Search").fill("退款 ORDER-9")
        page.locator(".row").click()
        page.reload()
        for text in ("c9", "missing: good", "because", "12345678901234567890", "paid", "十四天内可退"):
            expect(page.locator("#case")).to_contain_text(text)
        page.goto(f"{url}/?version=v2#cases")
        page.get_by_label("Check").select_option("judge_resolved")
        page.get_by_label("Status").select_option("pass")
        expect(page.locator("#count")).to_have_text("8 of 12 attempts")
        two_versions.write("prompts/v1.md", "Edited.")
        page.goto(f"{url}/?version=v1&execution=1")
        expect(page.locator("body")).to_contain_text("These results are stale")

        # A comparison belongs to the execution that it was made from.
        two_versions.cli("compare", "v2", "--baseline", "v1")
        two_versions.run("--fresh", version="v2")
        page.goto(f"{url}/?version=v2")
        expect(page.locator("#against")).to_have_count(0)
        page.get_by_label("Execution", exact=True).select_option(index=1)
        expect(page.locator("#against .badge")).to_have_text("worse")


def test_a_page_that_cannot_hold_every_transcript_keeps_the_worst_and_says_so(two_versions, page, monkeypatch):
    monkeypatch.setattr("eval_assets.reports.html.transcripts.MOST_BYTES", 7_000)
    two_versions.write("report.html", page_of(two_versions, "v2", against="v1"))
    page.unroute_all()
    page.goto(f"{(two_versions.path / 'report.html').as_uri()}#cases?case=c9")
    expect(page.locator(".sides .reply .text")).to_have_text(["good 退款 order-9. v1", "bad 退款 order-9. v2"])
    page.locator(".row", has_text="c11").click()
    expect(page.locator("#case")).to_contain_text("did not fit on the page")
    page.get_by_label("Search").fill("bad")
    expect(page.locator("#count")).to_have_text(re.compile(r"4 of 12 attempts\. Not searched: \d transcripts"))


def test_ten_labels_change_the_calibration(two_versions, server, watched):
    page, calls = watched, len(server.requests)
    with viewing(two_versions) as url:
        page.goto(f"{url}/?version=v2")
        expect(page.locator("#judges")).to_contain_text("uncalibrated")
        page.get_by_role("link", name="Label", exact=True).click()
        expect(page.locator("#progress")).to_contain_text("0 of 12")
        assert not any(secret in page.content() for secret in ("because", "The judge passed", "missing: good"))
        for count in range(1, 11):
            expect(page.locator("#reveal")).to_contain_text("hidden")
            label(page, "1" if "good" in page.locator(".reply").inner_text() else "0", count)
            expect(page.locator("#reveal")).to_contain_text("You agree. because")
            if count == 1:
                page.keyboard.press("u")
                expect(page.locator("#reveal")).to_contain_text("Your first label stands")
            page.keyboard.press("Enter")
        page.keyboard.type("nunclear 10\n")
        label(page, "u", 11)
        page.reload()
        expect(page.locator("#progress")).to_have_text("Item 12 · 11 of 12 labelled")
        page.get_by_role("link", name="Overview").click()
        expect(page.locator("footer")).to_be_visible()
        shown = page.get_by_role("table", name="Agreement").locator("td").all_inner_texts()
    found = two_versions.json("calibrate", "v2")["judges"]["resolved"]
    assert shown[:7] == ["resolved", "10", str(found["tp"]), "0", "0", str(found["tn"]), "100.0%"]
    assert len(server.requests) == calls
    assert [x.note for x in read_labels(two_versions.path).values() if x.value == "unsure"] == ["unclear 10"]


def test_pairs_are_shuffled_and_credited_to_the_right_version(two_versions, watched):
    page, keys = watched, []
    with viewing(two_versions) as url:
        page.goto(f"{url}/label?version=v2&judge=resolved")
        page.get_by_label("Label for").select_option(label="better: against v1")
        for count in range(1, 13):
            expect(page.locator(".sides")).to_be_visible()
            expect(page.locator("#progress")).to_contain_text(f"Item {count} ")
            keys.append("a" if page.locator(".reply").first.inner_text().endswith("v1") else "b")
            label(page, keys[-1], count)
            page.keyboard.press("Enter")
        expect(page.locator("#done")).to_be_visible()
    assert set(keys) == {"a", "b"}
    assert {row["person"] for row in two_versions.json("pairwise", "v2", "v1")["results"]} == {"B"}


def test_a_person_settles_a_panels_queue(chat_suite, server, watched):
    models = {name: {"base_url": server.url, "model": name} for name in ("agent", "judge", "other")}
    chat_suite.settings(models=models, judges={"resolved": {"kind": "panel", "models": ["judge", "other"]}})
    server.script["other"] = lambda request: verdict("question b" not in request["messages"][-1]["content"])
    chat_suite.run(code=3)
    with viewing(chat_suite) as url:
        watched.goto(f"{url}/label?version=v1&judge=resolved")
        watched.get_by_label("Label for").select_option(label="resolved: the 1 undecided")
        expect(watched.locator("#progress")).to_contain_text("0 of 1 ")
        label(watched, "0", 1)
    assert [row["status"] for row in chat_suite.json("rescore", "v1")["results"]] == ["pass", "fail", "pass"]


class HeldSaves:
    """Labels on their way to the server, each of which waits until the test lets it go or drops it."""

    def __init__(self, page):
        self._page, self._held = page, []
        page.route(lambda url: "/label" in url, self._hold)

    def _hold(self, route):
        if route.request.method == "POST":
            self._held.append(route)
        else:
            route.fallback()

    def next(self):
        # Playwright delivers requests only while it is being called.
        wait_until(lambda: self._page.evaluate("true") and self._held)
        return self._held.pop(0)


@pytest.fixture
def labelling(chat_suite, page):
    """The page at the first of three replies."""
    chat_suite.run()
    with viewing(chat_suite) as url:
        page.goto(f"{url}/label?version=v1&judge=resolved")
        yield page


def item_on(page):
    return page.locator("#item h2").inner_text()


def warns_on_leaving(page):
    return page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def saved(suite):
    return {label.case_id: (label.value, label.note) for label in read_labels(suite.path).values()}


def test_keys_typed_during_a_slow_save_land_on_their_own_items(chat_suite, labelling):
    page, saves, wanted = labelling, HeldSaves(labelling), {}
    for keys, given in (("1", (True, "")), ("nwrong\n0", (False, "wrong")), ("u", ("unsure", ""))):
        wanted[item_on(page)] = given
        page.keyboard.type(f"{keys}\n")
    assert warns_on_leaving(page) and saved(chat_suite) == {}
    for _ in wanted:
        saves.next().continue_()
    expect(page.locator("#progress")).to_have_text("3 of 3 labelled")
    assert saved(chat_suite) == wanted and not warns_on_leaving(page)


def test_a_failed_save_stays_on_the_screen_until_it_is_given_again(chat_suite, labelling):
    page, saves, first = labelling, HeldSaves(labelling), item_on(labelling)
    page.keyboard.type("1\n0\n")
    saves.next().abort()
    saves.next().continue_()
    expect(page.locator("#progress")).to_have_text("Item 1 · 1 of 3 labelled")
    page.keyboard.press("Enter")
    assert "Not saved." in page.locator("#reveal").inner_text()
    assert item_on(page) == first and warns_on_leaving(page)
    page.keyboard.press("1")
    saves.next().continue_()
    expect(page.locator("#reveal")).to_contain_text("You agree.")
    assert saved(chat_suite)[first] == (True, "") and not warns_on_leaving(page)


def test_a_note_holds_the_page_until_it_is_saved(chat_suite, labelling):
    page, first = labelling, item_on(labelling)
    assert not warns_on_leaving(page)
    page.keyboard.type("ntoo short\n\n")
    assert item_on(page) != first and warns_on_leaving(page)
    page.keyboard.press("ArrowLeft")
    label(page, "0", 1)
    assert saved(chat_suite) == {first: (False, "too short")} and not warns_on_leaving(page)

    page.get_by_label("Note").fill("rude")
    assert warns_on_leaving(page)
    page.keyboard.press("Enter")
    wait_until(lambda: not warns_on_leaving(page))
    assert saved(chat_suite) == {first: (False, "rude")}


def test_the_cases_that_a_check_did_not_apply_to_can_be_listed(suite, watched):
    expects = {"facts": {"facts": ["yes"]}, "forbid": {"forbid": ["yes"]}, "nothing": {}}
    suite.cases(*({"id": name, "input": "?", "expect": wanted} for name, wanted in expects.items()))
    suite.recorded(*({"case_id": name, "reply": "yes"} for name in expects))
    suite.run()
    watched.set_content(page_of(suite))
    watched.get_by_role("link", name="Cases", exact=True).click()
    watched.get_by_label("Status").select_option("not_applicable")
    expect(watched.locator(".row b")).to_have_text(["nothing"])
    watched.get_by_label("Check").select_option("facts")
    expect(watched.locator(".row b")).to_have_text(["forbid", "nothing"])
    watched.get_by_label("Status").select_option("")
    expect(watched.locator(".row b")).to_have_text(["facts"])


def test_the_file_stands_alone_and_text_stays_text(suite, watched, tmp_path):
    suite.cases({"id": HOSTILE[:18], "input": {"body": HOSTILE}, "expect": {"category": "refund"}})
    suite.recorded({"case_id": HOSTILE[:18], "reply": HOSTILE, "category": HOSTILE})
    suite.write("prompts/v1.md", HOSTILE)
    suite.run()
    suite.cli("report", "v1", "--format", "html", "--out", tmp_path / "report.html")
    watched.set_content((tmp_path / "report.html").read_text(encoding="utf-8"))
    expect(watched.locator("#overview pre")).to_have_text(SHOWN)
    watched.get_by_role("link", name=SHOWN).click()
    expect(watched.locator(".reply .text")).to_have_text(SHOWN)
    expect(watched.locator(".turn.user dd")).to_have_text(SHOWN)
    assert watched.locator("img, textarea").count() == 0


def test_the_server_answers_only_its_own_page_and_keeps_test_hidden(chat_suite):
    chat_suite.settings(split={"test_percent": 100})
    chat_suite.run("--split", "test", "--reason", "release")

    def ask(path, body=None, **headers):
        try:
            with urlopen(Request(url + path, body, {k.replace("_", "-"): v for k, v in headers.items()})) as answer:
                return answer.status, answer.read().decode()
        except HTTPError as refusal:
            with refusal:
                return refusal.code, refusal.read().decode()

    with viewing(chat_suite) as url:
        status, page = ask("/")
        assert (status, "question a" in page) == (200, False)
        assert ask("/", Host="example.com")[0] == ask("/", Sec_Fetch_Site="cross-site")[0] == 403
        assert ask("/label", b"{}", Origin="http://127.0.0.1:1", Content_Type="application/json")[0] == 403
        assert ask("/label", b"{}", Content_Type="text/plain")[0] == 403
        assert ask("/label", b"{", Content_Type="application/json")[0] == 400
        assert "given on dev" in ask("/label?version=v1&split=test&judge=resolved")[1]
        assert "no execution 9" in ask("/?version=v1&split=test&execution=9")[1]
        assert ask("/?version=../x")[0] == ask("/?version=v1&execution=x")[0] == 400
        assert "cannot be used" in chat_suite.refusal("view", "--port", url.rpartition(":")[2])
    with viewing(chat_suite, "--show-test") as url:
        assert "About question a" in ask("/")[1] and "About question a" in ask("/")[1]
    assert (chat_suite.path / "test-split.log").read_text().count("view --show-test") == 1
