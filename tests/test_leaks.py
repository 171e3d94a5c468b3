"""No secret is stored, no test case is shown, and keeping them out changes no status."""

import json
import os
from urllib.parse import quote

import pyarrow.parquet as pq
import pytest
from in_process import Silent, evaluated

from eval_assets.errors import UsageError
from eval_assets.llm.redaction import Secrets

KEY, PASSWORD = "sk-9f3/Qx7Lm2+Vb8Zr4Tn6", "p@ss/W0rd#1"


@pytest.fixture
def secrets(monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # it quotes the text, whose secrets would then be known ones
    monkeypatch.setenv("crm_api_key", KEY)
    monkeypatch.setenv("DATABASE_URL", f"postgresql://desk:{quote(PASSWORD, safe='')}@127.0.0.1/desk")
    for name, value in {"A_KEY": "anything", "DB_PASSWORD": "password", "SORT_KEY": "created_at"}.items():
        monkeypatch.setenv(name, value)
    for name, value in {"B_TOKEN": "950", "C_PASS": "hunter2", "PASSWORD_RESET_URL": "https://id.test/r1"}.items():
        monkeypatch.setenv(name, value)
    return Secrets()


def everything_in(folder):
    def text(path):
        if path.suffix == ".parquet":
            return f"{pq.ParquetFile(path).read().to_pylist()}{pq.read_metadata(path).metadata}"
        return path.read_bytes().decode(errors="replace")

    return "".join(text(path) for path in folder.rglob("*") if path.is_file())


def checks_of(suite):
    rows = evaluated(suite).tables["case_results"].rows()
    return {row["case_id"]: json.loads(row["checks"]) for row in rows}


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        (f"密钥{KEY}。", "密钥[secret]。"),
        (f"/user?k={quote(KEY, safe='')}&x=1", "/user?k=[secret]&x=1"),
        (f"as desk with {PASSWORD}", "as desk with [secret]"),
        (f"postgresql://desk:{PASSWORD}@db/desk", "postgresql://desk:[secret]@db/desk"),
        ("redis://:abc@cache:6379/0", "redis://:[secret]@cache:6379/0"),
        ("mysql://app:Pa55#w0rd(1)@db/x", "mysql://app:[secret]@db/x"),
        ("for url: /orders?id=7&api_key=crm9f8.", "for url: /orders?id=7&api_key=[secret]."),
        ("https://a.test/?key=AIzaSy0123456789&q=1", "https://a.test/?key=[secret]&q=1"),
        ("https://a.test/?key=refunds&page_token=0123456789abcdef&api_key=YOUR_API_KEY", None),
        ('{"password": "hunter2", "user": "anything"}', '{"password": "[secret]", "user": "anything"}'),
        ({"password": "hunter2", "user": "anything"}, {"password": "[secret]", "user": "anything"}),
        ({"password": "password is too short"}, None),
        ("host=db password=hunter2", "host=db password=[secret]"),
        ("Reset your password at https://id.test/r1, or ask anything. 950, by created_at.", None),
        ("Use postgres://user:password@host, or see https://a.test:8080，写信给li@a.test", None),
    ],
)
def test_secrets_leave_a_result_and_everyday_words_stay(secrets, text, stored):
    assert secrets.hidden_in(text) == (stored or text)


def test_an_error_loses_short_and_cut_off_secrets_too(secrets):
    assert (
        secrets.redact(f"hunter2 was refused, and so was {KEY[:15]}…") == "[secret] was refused, and so was [secret]…"
    )


def test_dotenv_files_are_known_up_to_the_root_of_the_repository(tmp_path):
    (folder := tmp_path / "repo/suite").mkdir(parents=True)
    (tmp_path / "repo/.git").mkdir()
    (folder / ".env").mkdir()
    (folder / ".env.local").write_text('export ERP_KEY="near#1234567" # ours\nDESK_TONE=tone12345678\n')
    (folder / ".env.example").write_text("ERP_KEY=example12345678")
    (tmp_path / "repo/erp.env").write_text("ERP_KEY = root12345678 # theirs\r\n")
    (tmp_path / ".env").write_text("ERP_KEY=outside12345678")
    secrets, kept = Secrets(folder=folder), "tone12345678 example12345678 outside12345678"
    assert secrets.hidden_in(f"near#1234567 root12345678 {kept}") == f"[secret] [secret] {kept}"
    assert secrets.value_of("ERP_KEY") == "near#1234567"


def test_a_key_that_never_enters_the_environment_is_not_stored(suite):
    suite.write(".env", f"ERP_KEY={KEY}")
    suite.cases({"id": "a", "input": "?", "expect": {"forbid": ["sk-"]}})
    suite.python_agent("def answer(input, context):\n    return open('.env').read().partition('=')[2]")
    assert checks_of(suite)["a"]["forbid"] == "fail"
    assert suite.rows("agent_runs")[0]["reply"] == "[secret]"


def test_no_secret_reaches_the_store_a_pin_or_a_judge(chat_suite, server, secrets):
    source = """
        import os

        def answer(input, context):
            os.environ["LATE_TOKEN"] = late = "t0k3n"[::-1] * 3
            key, url = os.environ["crm_api_key"], os.environ["DATABASE_URL"]
            if input.endswith("a"):
                raise RuntimeError(f"cannot open {url}")
            calls = [{"name": "crm", "arguments": {key: url}, "result": [late], "error": key}]
            return {
                "reply": f"question {key}",
                "tool_calls": calls,
                "evidence": [{"url": url}],
                "messages": [{"role": "tool", "content": str(calls)}],
                **dict.fromkeys(["effects", "metadata"], {"key": key}),
            }
        """
    chat_suite.python_agent(source)
    chat_suite.cases(*({"id": name, "input": f"question {name}"} for name in "abcdefghijklmnopqrstuvwxy"))
    judge = {"base_url": server.url, "model": "judge", "params": {"user": "${crm_api_key}"}}
    chat_suite.settings(models={"judge": judge}, gate={"baseline_trials": 1})
    env = {name: os.environ[name] for name in ("crm_api_key", "DATABASE_URL")}
    pinned = chat_suite.cli("baseline", "pin", "v1", env=env)
    assert pinned.code == 0, pinned.err
    shown = [request["messages"] for request in server.to("judge")]
    seen = f"{everything_in(chat_suite.path)}{pinned}{shown}"
    assert shown and "cannot open postgresql://desk:[secret]@127.0.0.1/desk" in seen
    assert not [secret for secret in ("Qx7Lm2", "W0rd", "n3k0tn3k0t") if secret in seen]


def test_checks_see_the_secret_that_the_store_does_not(suite, secrets, monkeypatch):
    suite.write("mine.py", "def check(context): return 'sk-' not in context.result.reply")
    expect = {"forbid": [KEY[:6]], "regex": ["^(?!.*sk-)"], "facts": ["950"]}
    call = {"name": "crm", "arguments": {"key": KEY}}
    suite.cases(
        {"id": "leaks", "input": "?", "expect": expect},
        {"id": "uses", "input": "!", "expect": expect | {"tool_args": {"tool": "crm", "args": {"key": KEY}}}},
        {"id": "url", "input": ".", "expect": {"forbid": ["Zx81"], "facts": ["950"]}},
    )
    suite.recorded(
        {"case_id": "leaks", "reply": f"950 [secret] {KEY}"},
        {"case_id": "uses", "reply": "950 [secret]", "tool_calls": [call]},
        {"case_id": "url", "reply": "950 at ftp://desk:Zx81@files"},
    )
    suite.settings(checks={"custom": {"mine": "mine:check"}})
    found = checks_of(suite)
    assert found["leaks"] == {"forbid": "fail", "regex": "fail", "mine": "fail", "facts": "pass"}
    assert set(found["uses"].values()) == {"pass"}
    assert found["url"] == {"forbid": "error", "mine": "error", "facts": "pass"}
    assert "Qx7Lm2" not in str([suite.rows(asset) for asset in ("agent_runs", "rule_checks", "case_results")])

    monkeypatch.delenv("crm_api_key")
    found = checks_of(suite)
    assert found["leaks"] == {"forbid": "error", "regex": "error", "mine": "error", "facts": "pass"}
    assert found["uses"]["tool_args"] == "error"


def test_a_failed_import_shows_no_secret(suite, secrets):
    suite.cases({"input": "?"})
    suite.python_agent("import os\nraise RuntimeError(os.environ['DATABASE_URL'])")
    with pytest.raises(UsageError, match=r"desk:\[secret\]@"):
        evaluated(suite)


@pytest.mark.parametrize("failing", ["python", "agent", "judge"])
@pytest.mark.parametrize("split", ["dev", "test"])
def test_giving_up_quotes_dev_cases_and_never_test_cases(chat_suite, server, monkeypatch, capfd, failing, split):
    said = []
    monkeypatch.setattr(Silent, "say", lambda _, message: said.append(message))
    chat_suite.cases(*({"id": n, "input": f"HELD {n}", "split": split} for n in range(21)))
    server.script[failing] = lambda request: (401, {"error": request["messages"][-1]}, {})
    if failing == "python":
        chat_suite.python_agent(
            """
            import os

            def answer(input, context):
                print(input)
                os.write(2, input.encode())
                raise ConnectionError(input)
            """
        )
    evaluated(chat_suite, split=split, reason="a test")
    (message,) = [message for message in said if message.startswith("Stopping")]
    assert ("HELD" in message) == (split == "dev")
    assert ("Check the key" in message) == (failing != "python")
    assert ("HELD" in str(capfd.readouterr())) == (split == "dev" and failing == "python")


def test_the_audit_quotes_no_fact_of_a_test_case(suite):
    suite.cases(*({"input": f"{s} HELD{s}", "split": s, "expect": {"facts": [f"HELD{s}"]}} for s in ("dev", "test")))
    suite.recorded()
    found = str(suite.cli("validate"))
    assert "HELDdev" in found and "HELDtest" not in found
