import pytest
from in_process import Silent

from eval_assets.errors import UsageError
from eval_assets.pipeline.validate import validate_suite
from eval_assets.pipeline.workspace import open_workspace
from eval_assets.suite.folder import Suite

MODEL = 'models: {main: {base_url: "http://127.0.0.1:9/v1", model: m}}'
CHAT = f"{MODEL}\nagent: {{kind: chat, model: main}}"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{CHAT}\ntrails: 2", "suite.yaml:4: unknown key `trails`. Did you mean `trials`?"),
        (f"{MODEL}\nagent: {{kind: chat, model: main, tool: 'a:b'}}", "Did you mean `tools`?"),
        ("agent: {kind: pyton}", "unknown kind `pyton`. Did you mean `python`?"),
        (f"{MODEL}\nagent: {{kind: chat, model: mian}}", "Did you mean `main`?"),
        ("models: {main: {base_url: 'http://x', model: m, prize: 1}}", "Did you mean `price`?"),
        (f"{CHAT}\ntargets: {{all_pas: 0.8}}", "suite.yaml:4: unknown target `all_pas`. Did you mean `all_pass`?"),
        (f"{CHAT}\ntargets: {{all_pass: 80}}", "Write 80% as 0.8"),
        (f"{CHAT}\njudges: {{polite: {{kind: binary, model: main}}}}", "needs `instructions`"),
        (f"{CHAT}\nbaseline: v11", "Did you mean `v1`?"),
        (f"{CHAT}\ntrials: ${{NOT_SET_ANYWHERE}}", "suite.yaml:4: NOT_SET_ANYWHERE is not set"),
        (f"{CHAT}\ntrials: 0", "`trials` should be greater than or equal to 1"),
        ("agent: {kind: python, target: 'nowhere:f'}", "there is no module `nowhere`"),
        ("agent: {kind: python, target: 'agent.py'}", "must read `module:attr`"),
        ("", "has no agent"),
    ],
)
def test_a_mistake_names_its_place_and_cure(suite, text, words):
    suite.cases({"input": "a"})
    suite.write("suite.yaml", f"cases: [cases.jsonl]\n{text}")
    with pytest.raises(UsageError) as raised, open_workspace(suite.path, Silent()) as workspace:
        validate_suite(workspace)
    assert words in str(raised.value)


def test_a_mistake_in_the_settings_hides_none_in_the_cases(suite):
    suite.cases({"inptu": "a"})
    suite.settings(trails=2, nightly={"cron": "nightly", "timezone": "Beijing"})
    message = suite.refusal("validate")
    assert all(words in message for words in ("`trails`", "not a cron", "time zone", "cases.jsonl:1: unknown key"))


def test_a_key_pasted_as_a_variable_name_is_not_printed(suite):
    suite.settings(models={"main": {"base_url": "http://x", "model": "m", "api_key_env": "sk-very-secret"}})
    message = suite.refusal("validate")
    assert "not the key itself" in message
    assert "sk-very-secret" not in message


def test_variables_and_their_defaults(suite, monkeypatch):
    monkeypatch.setenv("TRIALS", "3")
    suite.write("suite.yaml", "cases: [c]\ntrials: ${TRIALS:-1}\ncurrency: ${NOT_SET:-CNY}  # not ${THIS}")
    settings = Suite(suite.path).settings
    assert (settings.trials, settings.currency) == (3, "CNY")


def test_front_matter_replaces_whole_keys(suite):
    suite.settings(agent={"kind": "recorded", "path": "a"}, judges={"j": {"kind": "lexical"}}, targets={"facts": 1})
    (suite.path / "prompts/v2.md").write_bytes(
        b"\xef\xbb\xbf---\r\njudges: {}\r\ntargets: {forbid: 1}\r\n---\r\nHi\r\n"
    )
    version = Suite(suite.path).version("v2")
    assert (version.prompt, version.judges, version.targets, version.agent.path) == ("Hi", {}, {"forbid": 1}, "a")


@pytest.mark.parametrize(("name", "words"), [("../v1", "cannot name a version"), ("v11", "Did you mean `v1`?")])
def test_a_version_must_be_a_prompt_file(chat_suite, name, words):
    assert words in chat_suite.refusal("run", name)
    assert words in chat_suite.refusal("report", name)
