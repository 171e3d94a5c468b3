"""Reuse needs proof: what a Python agent consulted is compared, and what cannot be seen into is called again."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import COMMAND, ModelServer, SuiteFolder, tool_request
from in_process import evaluated

from eval_assets.pipeline import materialize
from eval_assets.pipeline.attempts import jobs_for
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.live_agent import make_attempts
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.sameness import still_holds
from eval_assets.pipeline.workspace import open_workspace
from eval_assets.store.order import whole_runs
from eval_assets.store.tables import Partition

pytestmark = pytest.mark.slow


@pytest.fixture
def desk(suite):
    suite.cases({"id": "a", "input": "a", "expect": {"facts": ["old"]}})
    suite.write("prompts/v2.md", "Another.")
    return suite


def agent(suite, body, top="", **settings):
    head = "import os, sys\nfrom pathlib import Path\n" + textwrap.dedent(top)
    body = textwrap.indent(textwrap.dedent(body), "    ")
    suite.python_agent(f"{head}\ndef answer(input, context):\n{body}\n", **settings)


def run(suite, version="v1", **request):
    """The number of calls, and the reply or the crash."""
    evaluation = evaluated(suite, version, until="aggregates", **request)
    row = next(evaluation.tables["agent_runs"].rows())
    return evaluation.calls["agent"], row["error"] or row["reply"]


def details(suite):
    return evaluated(suite, until="agent_runs").tables["agent_runs"].details


def lose_the_journal(suite):
    for path in suite.path.glob(".eval-assets/journal.sqlite*"):
        path.unlink()


IN_A_THREAD = "from concurrent.futures import ThreadPoolExecutor as Pool\n"


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("KB = Path('../far/k' + 'b.txt').read_text()", "return KB"),
        (IN_A_THREAD, "with Pool() as pool: return pool.submit(Path('../far/k' + 'b.txt').read_text).result()"),
        ("", "return os.read(os.open('../far/k' + 'b.txt', os.O_RDWR), 9).decode()"),
        ("import pyarrow as pa", "return pa.OSFile('../far/kb.txt').read().decode()"),
        ("import pyarrow as pa", "return pa.OSFile(f'../far/k{chr(98)}.txt').read().decode()"),
        ("import pyarrow as pa", "return pa.OSFile(str(Path('..') / 'FAR/KB.TXT'.lower())).read().decode()"),
    ],
)
def test_a_file_counts_however_it_is_read_and_without_the_journal(desk, top, body):
    desk.write("../far/kb.txt", "old")
    agent(desk, body, top)
    assert [run(desk), run(desk)] == [(1, "old"), (0, "old")]
    lose_the_journal(desk)
    assert run(desk) == (0, "old")
    lose_the_journal(desk)
    desk.write("../far/kb.txt", "new")
    assert run(desk) == (1, "new")


def test_a_folder_that_a_variable_names_counts(desk, monkeypatch):
    (folder := desk.path.parent / "index").mkdir()
    monkeypatch.setenv("INDEX", str(folder))
    agent(desk, "return max(pq.read_table(os.environ['INDEX'])['t'].to_pylist())", "import pyarrow.parquet as pq")
    pq.write_table(pa.table({"t": ["a"]}), folder / "1.parquet")
    assert [run(desk), run(desk)] == [(1, "a"), (0, "a")]
    pq.write_table(pa.table({"t": ["b"]}), folder / "2.parquet")
    assert run(desk) == (1, "b")


def test_a_file_that_was_only_looked_for_counts(desk):
    agent(desk, "return str(os.path.exists('MAINTENANCE'.lower()))")
    assert run(desk) == (1, "False")
    desk.write("maintenance", "")
    assert run(desk) == (1, "True")


@pytest.mark.parametrize(
    ("body", "mend"),
    [
        ("return os.environ['desk_mode'.upper()]", lambda _, patch: patch.setenv("DESK_MODE", "old")),
        ("return os.environ['DESK_API_KEY']", lambda _, patch: patch.setenv("DESK_API_KEY", "old")),
        ("return open('K.TXT'.lower()).read()", lambda suite, _: suite.write("k.txt", "old")),
        ("open('OUT/X'.lower(), 'w').close(); return 'old'", lambda suite, _: (suite.path / "out").mkdir()),
        ("return __import__('LATE'.lower()).A", lambda suite, _: suite.write("late.py", "A = 'old'")),
    ],
)
def test_a_crash_stands_until_what_was_missing_is_there(desk, monkeypatch, body, mend):
    agent(desk, body)
    (calls, crash), again = run(desk), run(desk)
    assert (calls, "Error" in crash, again) == (1, True, (0, crash))
    mend(desk, monkeypatch)
    assert run(desk)[0] == 1
    assert desk.rows("agent_runs")[0]["ending"] == "completed"


def test_variables_count_but_for_keys_and_those_merely_copied(desk, monkeypatch):
    top = """
        import urllib.request
        class Settings:
            prefix, tone = "DESK_", None
            region: str
        """
    body = """
        urllib.request.getproxies(), os.getenv("OPENAI_API_KEY"), os.getenv("DB_URL"), os.getenv("SORT_KEY")
        return str(len({name.lower(): value for name, value in os.environ.items()}) + len(dict(os.environ)))
        """
    agent(desk, body, top)
    first = {"OPENAI_API_KEY": "sk-1", "DB_URL": "pg://me:one@db/x", "SORT_KEY": "price", "BUILD": "1"}
    for name, value in first.items():
        monkeypatch.setenv(name, value)
    assert run(desk)[0] == 1
    for name, value, calls in [
        ("OPENAI_API_KEY", "sk-2", 0),
        ("DB_URL", "pg://me:two@db/x", 0),
        ("BUILD", "2", 0),
        ("DB_URL", "pg://me:two@other/x", 1),
        ("SORT_KEY", "date", 1),
        ("DESK_TONE", "curt", 1),
        ("DESK_BYPASS", "0", 1),
        ("DESK_BYPASS", "1", 1),
        ("REGION", "cn", 1),
    ]:
        monkeypatch.setenv(name, value)
        assert run(desk)[0] == calls, name
    assert "curt" not in str(details(desk))


FILLED_IN = "return string.Template({}).safe_substitute(**os.environ)"


@pytest.mark.parametrize(
    ("body", "name", "values", "calls"),
    [
        ("os.getenv('ASK_FOR_PASSWORD')", "ASK_FOR_PASSWORD", ("false", "true"), 1),
        ("os.getenv('FORGOT_PASSWORD')", "FORGOT_PASSWORD", ("Call us.", "Write to us."), 1),
        ("os.getenv('PROMPT_KEY')", "PROMPT_KEY", ("refund-policy-2026-10-01", "refund-policy-2027-01-01"), 1),
        ("os.getenv('SORT_KEY')", "SORT_KEY", ("primary_key", "foreign_key"), 1),
        ("os.getenv('CRM_TOKEN')", "CRM_TOKEN", ("pat_4fT9xQ2mZ7bL1cV8", "0f8fad5b-d9cb-469f-a165-70867728950e"), 0),
        ("class Desk(type('Base', (), {})): language: str", "LANGUAGE", ("zh", "en"), 0),
        ("BaseSettings = object\nclass Desk(BaseSettings): language: str", "LANGUAGE", ("zh", "en"), 1),
        (FILLED_IN.format("open('reply.md').read()"), "LIMIT", ("950", "0"), 1),
        (FILLED_IN.format("open('reply.md').read()"), "STAGE", ("", "prod"), 1),
        (FILLED_IN.format("'up to $LIMIT'"), "LIMIT", ("950", "0"), 1),
    ],
)
def test_a_setting_is_told_from_a_key_and_from_the_machine(desk, monkeypatch, body, name, values, calls):
    desk.write("reply.md", "Up to $LIMIT in ${STAGE}.")
    agent(desk, f"{body}\nreturn 'old'", "import string")
    for value, expected in zip(values, (1, calls), strict=True):
        monkeypatch.setenv(name, value) if value else monkeypatch.delenv(name, raising=False)
        assert run(desk)[0] == expected


def test_a_comment_in_a_dotenv_file_is_no_change_unless_it_is_part_of_a_value(desk):
    agent(desk, "return open('.env').read()")
    desk.write(".env", 'A_API_KEY=one\nRULES="Be kind.\n# Refunds\nNone."\n')
    assert run(desk)[0] == 1
    desk.edit(".env", "A_API_KEY=one", "# rotated\n\nA_API_KEY=two  # by Li")
    assert run(desk)[0] == 0
    desk.edit(".env", "# Refunds", "# Fees")
    assert run(desk)[0] == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.yaml", "faq: ../far/kb.txt  # the answers\n"),
        ("c.yaml", "faq:\n  - ../far/kb.txt\n"),
        ("c.json", '{"faq": ["../far/kb.txt"]}'),
        ("c.ini", "[desk]\nfaq = ../far/kb.txt\n"),
        ("c.toml", "faq = '../far'\n"),
    ],
)
def test_a_path_in_a_configuration_file_counts(desk, name, text):
    desk.write(name, text)
    desk.write("../far/kb.txt", "old")
    agent(
        desk,
        f"open('{name}').close(); return pa.OSFile('../FAR/KB.TXT'.lower()).read().decode()",
        "import pyarrow as pa",
    )
    assert [run(desk), run(desk)] == [(1, "old"), (0, "old")]
    desk.write("../far/kb.txt", "new")
    assert run(desk) == (1, "new")


def test_logs_cost_nothing_twice_also_when_the_app_is_run_by_hand(desk, monkeypatch):
    desk.write("../var/trace-1700000000.jsonl", "from before")
    desk.write("../var/kb-1.txt", "old")
    monkeypatch.setenv("LOG_DIR", str(logs := desk.path.parent / "var"))
    top = """
        import logging.handlers, time
        LOGS, TRACE = os.environ["LOG_DIR"], Path(__file__).parent / "trace.jsonl"
        """
    body = """
        handler = logging.handlers.RotatingFileHandler("agent.txt", maxBytes=5, backupCount=3)
        handler.emit(logging.makeLogRecord({"msg": "a long line"})), handler.close()
        for path in (TRACE, Path(LOGS, f"app-{time.time_ns()}.log"), Path(LOGS, f"trace-{time.time_ns()}.jsonl")):
            with path.open("a") as file: file.write(input)
        return "old"
        """
    agent(desk, body, top)
    assert [run(desk)[0], run(desk)[0]] == [1, 0]
    subprocess.run([sys.executable, "-c", "import agent; agent.answer('by hand', 0)"], cwd=desk.path, check=True)
    assert run(desk)[0] == 0
    for path in [*logs.glob("[at]*"), *desk.path.glob("agent.txt*"), desk.path / "trace.jsonl"]:
        path.unlink()
    assert run(desk)[0] == 0
    desk.write("../var/kb-2.txt", "new")
    assert run(desk)[0] == 1


def test_another_versions_write_is_an_edit_to_a_version_that_only_reads(desk):
    with closing(sqlite3.connect(desk.path / "kb.db")) as editor:
        editor.executescript("create table kb as select 'old' as text")
    body = """
        with sqlite3.connect("kb.db") as database:
            database.execute("delete from kb where text is null")
            (text,) = database.execute("select text from kb").fetchone()
            if context.version == "v2": database.execute("update kb set text = 'new'")
        return text
        """
    agent(desk, body, "import sqlite3")
    assert [run(desk), run(desk, "v2"), run(desk), run(desk, "v2")] == [(1, "old"), (1, "old"), (1, "new"), (0, "old")]


def test_a_dotenv_file_counts_but_for_its_keys(desk):
    agent(desk, "return os.environ['DESK_TONE']", "import dotenv; dotenv.load_dotenv()")
    desk.write(".env", "DESK_TONE=old\nDESK_API_KEY=one\n")
    assert desk.run()["calls"]["agent"] == 1
    desk.edit(".env", "one", "two")
    assert desk.stale() == {}
    desk.edit(".env", "old", "new")
    assert desk.stale()["agent_runs"] == ["the agent's code changed (.env)"]


def test_the_source_runs_and_not_its_old_bytecode(desk, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    for word in ("old", "new"):
        agent(desk, f"return '{word}'")
        os.utime(desk.path / "agent.py", (1e9, 1e9))
        subprocess.run([sys.executable, "-m", "compileall", "-q", desk.path / "agent.py"], check=True)
        assert run(desk) == (1, word)


def test_a_second_version_in_one_command_inherits_what_was_read_and_sees_an_edit(desk):
    desk.write("kb.txt", "old")
    agent(desk, "return kb()", "import functools\nkb = functools.cache(Path('KB.TXT'.lower()).read_text)")
    desk.write("prompts/v3.md", "A third.")
    replies = []
    with open_workspace(desk.path, evaluated(desk, until="prompt").workspace.progress) as workspace:
        for version in ("v1", "v2", "v3"):
            evaluation = Evaluation(workspace, Request(version))
            for asset in ("dataset", "split_cases", "prompt", "agent_runs"):
                table = materialize.materialize(evaluation, materialize.STAGES[asset])
            replies += table.column("reply")
            if version == "v2":
                desk.write("kb.txt", "new")
    assert (replies, run(desk, "v2"), run(desk, "v3")) == (["old", "old", "new"], (1, "new"), (0, "new"))


def test_replies_from_two_contents_of_a_file_are_never_reused(desk):
    desk.write("kb.txt", "old")
    agent(
        desk, "text = Path('kb.txt').read_text(); pa.OSFile('kb.txt', 'w').close(); return text", "import pyarrow as pa"
    )
    assert list(details(desk)["changed_while_running"]) == ["kb.txt"]
    desk.write("kb.txt", "old")
    assert run(desk)[0] == 1


def test_logs_scratch_files_and_a_model_cost_nothing_twice(desk, server):
    desk.settings(models={"main": {"base_url": server.url.replace("127.0.0.1", "localhost"), "model": "agent"}})
    top = f"""
        import asyncio, json, logging.handlers, tempfile, uuid, openai
        log = logging.getLogger("desk")
        log.addHandler(logging.handlers.RotatingFileHandler("desk.txt", maxBytes=9999))
        ASKED = dict(model="agent", messages=[dict(role="user", content="old")])
        CLIENT = dict(base_url="{server.url}", api_key="none")
        """
    body = """
        log.error(input)
        with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile() as file:
            os.makedirs(Path(folder, "a/b")), Path(folder, "a/x").write_text(open(file.name).read())
        os.makedirs("traces", exist_ok=True)
        Path("traces", f"{uuid.uuid4()}.json").write_text("{}")
        print(input, file=open("calls.txt", "a"))
        asyncio.run(openai.AsyncOpenAI(**CLIENT).chat.completions.create(**ASKED))
        return openai.OpenAI(**CLIENT).chat.completions.create(**ASKED).choices[0].message.content
        """
    agent(desk, body, top)
    assert [desk.run(version=version)["all_pass"]["passed"] for version in ("v1", "v2")] == [1, 1]
    desk.write("calls.txt", "")
    again = desk.run(env={"TERM": "other", "COLUMNS": "99", "GITHUB_RUN_ID": "7", "OPENAI_ADMIN": "unread"})
    assert (again["calls"]["agent"], len(server.requests), desk.stale("v2")) == (0, 4, {})
    names = details(desk)["code"]
    assert "package openai" in names
    assert [name for name in names if name.startswith(("/", "..", "~"))] == []


def test_a_file_that_the_agent_made_counts_once_it_is_edited(desk):
    agent(desk, "if not (made := Path('defaults.ini')).exists(): made.write_text('old')\nreturn made.read_text()")
    assert [run(desk), run(desk, "v2"), run(desk), run(desk, "v2")] == [(1, "old")] * 2 + [(0, "old")] * 2
    lose_the_journal(desk)
    assert run(desk) == (0, "old")
    desk.write("defaults.ini", "new")
    assert [run(desk), run(desk)] == [(1, "new"), (0, "new")]


def test_deleting_a_cache_that_the_agent_answered_from_is_an_edit(desk):
    body = "if not (cache := Path('cache')).exists(): cache.write_text(Path('kb.txt').read_text())\n"
    agent(desk, body + "return cache.read_text()")
    for word in ("old", "new"):
        desk.write("kb.txt", word)
        assert [run(desk), run(desk)] == [(1, "old"), (0, "old")]
    (desk.path / "cache").unlink()
    assert run(desk) == (1, "new")


def test_an_edit_to_a_database_during_a_run_is_not_the_agents_own(desk, server):
    def sql(statement):
        with closing(sqlite3.connect(desk.path / "kb.db")) as editor:
            editor.executescript(statement)

    sql("create table kb as select 'old' as text")
    server.script["editor"] = lambda _: sql("update kb set text = 'new'") or "done"
    desk.settings(models={"main": {"base_url": server.url, "model": "editor"}})
    body = f"""
        (text,) = sqlite3.connect("kb.db").execute("select text from kb").fetchone()
        urlopen("{server.url}", b'{{"model": "editor"}}').close()
        return text
        """
    agent(desk, body, "import sqlite3; from urllib.request import urlopen")
    assert [run(desk), run(desk)] == [(1, "old"), (1, "new")]


def test_a_database_counts_with_its_log_and_after_a_kill(desk):
    desk.cases(*({"id": name, "input": name, "expect": {"forbid": ["never"]}} for name in "ab"))
    body = """
        if input == "b" and os.getenv("STOP"): os.kill(os.getpid(), 9)
        with sqlite3.connect("KB.DB".lower()) as database:
            database.execute("insert into asked values (1)")
            return database.execute("select text from kb").fetchone()[0]
        """
    agent(desk, body, "import sqlite3", ignore=["$STOP"])
    with closing(sqlite3.connect(desk.path / "kb.db", isolation_level=None)) as editor:
        editor.executescript("pragma journal_mode=wal; create table asked(n); create table kb as select 'old' as text")
        assert desk.cli("run", "v1", env={"STOP": "1"}).code == -9
        assert desk.run("--dry-run")["planned_calls"]["agent"] == 1
        editor.execute("update kb set text = 'new'")
        assert desk.run()["calls"]["agent"] == 2
    assert run(desk) == (0, "new")  # the last connection has folded the log in


def test_an_installed_package_counts_by_its_content(desk, tmp_path):
    site = SuiteFolder(tmp_path / "site-packages")
    site.write("wheel_a/__init__.py", "import os, wheel_b; os.system('true'); TONE = os.getenv('TONE')")
    site.write("wheel_b.py", "WORD = 'old'")
    agent(desk, "return wheel_a.wheel_b.WORD", "import wheel_a")

    def calls(**env):
        env = os.environ | {"PYTHONPATH": os.pathsep.join([str(site.path), *sys.path])} | env
        out = subprocess.run([COMMAND, "run", "v1", "--json"], cwd=desk.path, env=env, capture_output=True, check=True)
        return json.loads(out.stdout)["calls"]["agent"]

    assert [calls(), calls(), calls(TONE="curt")] == [1, 0, 1]
    site.write("wheel_b.py", "WORD = 'new'")
    assert calls() == 1


@pytest.mark.parametrize(
    ("body", "reached"),
    [
        ("os.system('true')", "a subprocess"),
        ("import subprocess; subprocess.run(['true'])", "a subprocess"),
        ("import httpx; httpx.post('{url}', json={{}})", "localhost:{port}"),
        ("import asyncio, httpx; asyncio.run(httpx.AsyncClient().post('{url}', json={{}}))", "localhost:{port}"),
        ("import httpx; httpx.post('http://search.test/', json={{}})", "search.test:80"),
        ("import psycopg", "a database server (through psycopg)"),
    ],
)
def test_what_cannot_be_seen_into_is_called_again_unless_it_has_a_revision(desk, server, monkeypatch, body, reached):
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        body = body.format(url=server.url) + "\nreturn 'old'"
        agent(desk, body)
        assert [run(desk)[0], run(desk)[0]] == [1, 1]
        assert details(desk)["reached"] == [reached.format(port=server.server_port)]
        for revision, calls in (("1", 1), ("1", 0), ("2", 1)):
            agent(desk, body, revision=revision)
            assert run(desk)[0] == calls


def test_a_chat_agents_async_tool_is_watched_and_our_own_requests_are_not(chat_suite, server):
    server.script["agent"] = lambda r: r["messages"][-1]["content"] if len(r["messages"]) > 2 else tool_request("look")
    source = """
        import asyncio, os
        async def look():
            return await asyncio.create_task(asyncio.to_thread({}))
        """
    chat_suite.write("tools.py", source.format("os.getenv, 'x' + 'Y', 'old'"))
    chat_suite.settings(agent={"kind": "chat", "model": "agent", "tools": "tools:look"}, judges={})
    assert [run(chat_suite)[0], run(chat_suite)[0]] == [3, 0]
    assert details(chat_suite)["code"].keys() & {"$xY", "tools.py", "package aiohttp"} == {"$xY", "tools.py"}
    chat_suite.write("tools.py", source.format("os.system, 'true'"))
    assert [run(chat_suite)[0], run(chat_suite)[0]] == [3, 3]
    chat_suite.settings(agent=chat_suite.values["agent"] | {"revision": "1"})
    assert [run(chat_suite)[0], run(chat_suite)[0]] == [3, 0]


def test_a_known_provider_behind_a_proxy_is_a_model(desk, server, monkeypatch):
    monkeypatch.setenv("https_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    body = "with suppress(httpx.ProxyError): httpx.get('https://api.deepseek.com')\nreturn 'old'"
    agent(desk, body, "import httpx; from contextlib import suppress")
    assert [run(desk), run(desk)] == [(1, "old"), (0, "old")]


def test_an_opaque_agent_is_named_resumed_after_a_kill_and_never_called_by_rescore(desk):
    desk.cases(*({"id": name, "input": name, "expect": {"forbid": ["never"]}} for name in "ab"))
    agent(desk, "os.system('true')\nif input == 'b' and os.getenv('STOP'): os.kill(os.getpid(), 9)\nreturn ''")
    desk.settings(agent=desk.values["agent"] | {"ignore": ["$STOP"]})
    assert desk.cli("run", "v1", env={"STOP": "1"}).code == -9
    resumed = desk.run()
    assert resumed["calls"]["agent"] == 1
    notice = "The agent reached a subprocess, which cannot be seen into, so every run calls it again."
    assert f"{notice} To reuse its replies, set `agent.revision`." in resumed["notes"]
    assert (desk.json("rescore", "v1")["calls"]["agent"], run(desk)[0]) == (0, 2)


def test_further_trials_of_another_machines_run_add_to_its_proof(desk, tmp_path):
    agent(desk, "os.system('true'); return Path(f'{context.trial}.TXT'.lower()).read_text()")
    desk.write("0.txt", "old")
    desk.write("1.txt", "old")
    there = evaluated(desk, until="agent_runs")
    runs = there.tables["agent_runs"]
    here = SuiteFolder(shutil.copytree(desk.path, tmp_path / "ci/suite", ignore=shutil.ignore_patterns(".*")))

    def holds_and_tries():
        with open_workspace(here.path, there.workspace.progress) as workspace:
            evaluation = Evaluation(workspace, Request("v1"))
            jobs = jobs_for("v1", runs.details["agent_fingerprint"], runs.details["round"], [(there.cases[0], 1)])
            if holds := still_holds(evaluation, runs):
                make_attempts(evaluation, jobs)
            return holds, evaluation.calls["agent"]

    assert [holds_and_tries(), holds_and_tries()] == [(True, 1), (True, 0)]
    here.write("1.txt", "new")
    assert holds_and_tries() == (False, 0)


def test_a_pin_names_the_same_agent_on_another_machine_only_while_it_is(desk, tmp_path):
    desk.write("../data/kb.txt", "old")
    agent(desk, "return Path('../DATA/KB.TXT'.lower()).read_text()")
    desk.json("baseline", "pin", "v1")
    pinned = details(desk)
    assert sorted(pinned["code"]) == ["../data/kb.txt", "agent.py", "package python"]
    for word in ("old", "new"):
        here = SuiteFolder(shutil.copytree(desk.path, tmp_path / word / "suite", ignore=shutil.ignore_patterns(".*")))
        here.write("../data/kb.txt", word)
        assert (details(here)["agent_fingerprint"] == pinned["agent_fingerprint"]) == (word == "old")


def test_ignoring_lasts_only_while_it_is_asked_for(desk):
    desk.write("kb.txt", "old")
    agent(desk, "return open('KB.TXT'.lower()).read()", ignore=["*.txt"])
    run(desk)
    desk.write("kb.txt", "new")
    assert run(desk) == (0, "old")
    desk.settings(agent=desk.values["agent"] | {"ignore": []})
    assert run(desk) == (1, "new")


def test_custom_checks_follow_the_same_rules(desk, monkeypatch):
    agent(desk, "return 'old'")
    desk.write("rules.py", "import os\ndef tone(context): return os.getenv('strict'.upper()) is None")
    desk.settings(checks={"custom": {"tone": "rules:tone"}})

    def checked():
        table = evaluated(desk, until="rule_checks").tables["rule_checks"]
        return table.number, next(row["status"] for row in table.rows() if row["check"] == "tone")

    assert [checked(), checked()] == [(1, "pass")] * 2
    monkeypatch.setenv("STRICT", "1")
    assert checked() == (2, "fail")
    desk.write("rules.py", "import os\ndef tone(context): return os.system('true') == 0")
    assert [checked(), checked()] == [(3, "pass"), (4, "pass")]
    desk.settings(checks=desk.values["checks"] | {"revision": "1"})
    assert ([checked(), checked()], run(desk)[0]) == ([(5, "pass")] * 2, 0)


def test_runs_are_ordered_by_number_when_the_clock_goes_back(desk, monkeypatch):
    agent(desk, "import uuid; return uuid.uuid4().hex")
    replies = []
    for year, no_judge in ((2033, False), (2032, True), (2031, False), (2030, True)):
        monkeypatch.setattr(materialize, "now", lambda year=year: f"{year}-01-01T00:00:00+00:00")
        replies.append(run(desk, fresh=True, no_judge=no_judge)[1])
    tables = whole_runs(evaluated(desk, until="prompt").workspace.store, Partition("v1", "dev"))
    assert [table.column("reply")[0] for table in tables] == replies
    assert run(desk) == (0, replies[-1])
