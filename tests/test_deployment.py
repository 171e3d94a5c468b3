"""The store on S3 and Dagster's instance on PostgreSQL."""

import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from harness import COMMAND, SuiteFolder, free_port, serving, wait_until
from servers import S3_SECRET, aws_env, postgres_server, s3_server

from eval_assets.defs.instance import open_instance
from eval_assets.errors import UsageError
from eval_assets.pipeline.workspace import open_store
from eval_assets.store.home import Home
from eval_assets.store.lineage import find_damage
from eval_assets.store.tables import Partition, Provenance, Store

PASSWORD = "p@ss/w0rd-of-the-test"
NO_CALLS = {"agent": 0, "judge": 0}


@pytest.fixture(scope="module")
def s3():
    with s3_server() as running:
        yield running


@pytest.fixture(scope="module")
def postgres():
    with postgres_server(PASSWORD) as env:
        yield {"PG_URL": f"postgresql://desk:{quote(PASSWORD, safe='')}@127.0.0.1:{env['PGPORT']}/postgres"}


@pytest.fixture
def aws(s3, monkeypatch):
    for name, value in s3[0].items():
        monkeypatch.setenv(name, value)
    return s3[0]


@pytest.fixture
def url(tmp_path):
    return f"s3://evals/team/{tmp_path.name}"


def second_machine(suite):
    ignored = shutil.ignore_patterns(".eval-assets")
    return SuiteFolder(shutil.copytree(suite.path, suite.path.with_name("second"), ignore=ignored))


def write_prompt(store, text):
    return store.write(Partition("v1", "dev"), Provenance("prompt", {}, {}, "", "", None), [{"prompt": text}])


@pytest.mark.slow
def test_every_command_works_on_s3_and_a_second_machine_calls_nothing(chat_suite, s3, aws, url):
    chat_suite.settings(store=url)
    chat_suite.write("prompts/v2.md", "Serve the customer.")
    first = chat_suite.run(env=aws)
    assert first["calls"] == {"agent": 3, "judge": 3}
    assert not list(chat_suite.path.rglob("*.parquet"))
    assert chat_suite.json("compare", "v2", "--baseline", "v1", env=aws)["verdict"] == "no_regression"

    other = second_machine(chat_suite)
    again = other.run(env=aws)
    assert (again["calls"], again["results"]) == (NO_CALLS, first["results"])
    assert other.json("compare", "v2", "--baseline", "v1", env=aws)["calls"] == NO_CALLS
    other.run("--only", "a", env=aws)
    other.run("--fresh", env=aws)
    assert [row["execution"] for row in chat_suite.json("history", "v1", env=aws)["executions"]] == [1, 2]
    assert chat_suite.json("explain", "v1", "--execution", 1, env=aws)["prompt"] == "Help the customer."
    chat_suite.json("explain", "v2", "delta", env=aws)
    assert first["execution"]["table"] in chat_suite.json("prune", "--keep", 1, env=aws)["dropped"]
    assert other.json("audit", env=aws)["whole"] is True

    store = open_store(chat_suite.path)
    altered, last = (store.newest(asset, Partition("v1", "dev")) for asset in ("case_results", "history"))
    assert altered.path == f"{url}/{altered.name}"
    s3[1].put_object(Bucket="evals", Key=altered.path.removeprefix("s3://evals/"), Body=b"")
    s3[1].delete_object(Bucket="evals", Key=last.path.removeprefix("s3://evals/"))
    assert {found["table"] for found in other.json("audit", code=1, env=aws)["damage"]} == {altered.name, last.name}
    assert f"{altered.path} is missing or damaged" in other.refusal("run", "v1", env=aws)
    other.json("prune", "--broken", env=aws)
    assert (other.run(env=aws)["calls"], other.json("audit", env=aws)["whole"]) == (NO_CALLS, True)


@pytest.mark.slow
def test_a_second_machine_knows_the_files_that_the_agent_read_on_the_first(suite, aws, url):
    suite.settings(store=url)
    suite.cases({"input": "data/a.txt", "expect": {"facts": ["yes"]}})
    suite.python_agent("def answer(input, context):\n    return open(input).read()")
    suite.write("data/a.txt", "yes")
    assert suite.run(env=aws)["all_pass"]["rate"] == 1
    other = second_machine(suite)
    other.write("data/a.txt", "no")
    assert other.run(env=aws)["all_pass"]["rate"] == 0
    suite.write("data/a.txt", "no")
    assert suite.run(env=aws)["calls"] == NO_CALLS


@pytest.mark.slow
def test_machines_that_write_one_partition_at_once_each_get_a_number(tmp_path, aws, url):
    stores = [Store(Home(tmp_path / f"machine{n}"), url) for n in range(4)]
    together = threading.Barrier(len(stores), timeout=60)

    def write(store):
        for _ in range(3):
            together.wait()
            yield write_prompt(store, "the same bytes")

    assert stores[0].all_tables() == []
    with ThreadPoolExecutor(len(stores)) as pool:
        written = [table for tables in pool.map(lambda store: list(write(store)), stores) for table in tables]
    assert len({table.number for table in written}) == 12
    assert stores[0].tables("prompt", Partition("v1", "dev")) == sorted(written, key=lambda table: table.number)
    assert find_damage(stores[0]) == []


@pytest.mark.slow
def test_large_tables_and_long_listings(tmp_path, s3, aws, url):
    store, text = Store(Home(tmp_path), url), os.urandom(3 << 20).hex()
    for number in range(1, 1002):
        key = f"{url.removeprefix('s3://evals/')}/prompt/split=dev/version=v1/{number:06}-0.parquet"
        s3[1].put_object(Bucket="evals", Key=key, Body=b"")
    table = write_prompt(store, text)
    assert (table.number, len(store.all_tables()), store.versions("dev", "prompt")) == (1002, 1002, ["v1"])
    assert next(table.rows())["prompt"] == text


@pytest.mark.slow
def test_faults_of_s3_are_named_before_any_call(chat_suite, server, aws, url):
    chat_suite.settings(store=url)
    for env, cause in (
        (aws | {"AWS_SECRET_ACCESS_KEY": "wrong"}, "SignatureDoesNotMatch"),
        (aws | {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "no AWS credentials"),
        (aws | {"AWS_ENDPOINT_URL_S3": "127.0.0.1"}, "the endpoint is not a URL"),
        (aws_env(free_port()), "Check that the server is up"),
    ):
        for argv in (["run", "v1"], ["audit"]):
            message = chat_suite.refusal(*argv, env=env)
            assert cause in message and S3_SECRET not in message
    chat_suite.settings(store="s3://no-such-bucket/evals")
    assert "there is no bucket `no-such-bucket`" in chat_suite.refusal("run", "v1", env=aws)
    assert server.requests == []


@pytest.mark.slow
def test_faults_of_postgresql_are_named_before_any_call(chat_suite, server, postgres):
    chat_suite.settings(dagster_postgres_env="PG_URL")
    for url, cause in (
        (postgres["PG_URL"].replace("w0rd", "w0rd2"), "password authentication failed"),
        (postgres["PG_URL"] + "2", 'database "postgres2" does not exist'),
        (f"postgres://desk:w0rd@127.0.0.1:{free_port()}/postgres", "Connection refused"),
    ):
        message = chat_suite.refusal("run", "v1", env={"PG_URL": url})
        assert cause in message and "w0rd" not in message
    assert server.requests == []


@pytest.mark.slow
def test_the_ui_on_postgresql_and_s3(chat_suite, postgres, aws, url, monkeypatch):
    from dagster_graphql import DagsterGraphQLClient

    env, port = aws | postgres, free_port()
    chat_suite.settings(store=url, dagster_postgres_env="PG_URL")
    chat_suite.write("prompts/v2.md", "Serve the customer.")
    other = second_machine(chat_suite)
    from_other = other.run(env=env)["execution"]["dagster_run_id"]
    monkeypatch.setenv("PG_URL", postgres["PG_URL"])
    with (
        serving([COMMAND, "ui", "--port", port], port, chat_suite.path, env),
        open_instance(Home(chat_suite.path)) as instance,
    ):
        ui = DagsterGraphQLClient("127.0.0.1", port_number=port)
        assert ui.get_run_status(from_other).value == "SUCCESS"
        tags = {"dagster/partition": "dev|v2", "dagster/partition/split": "dev", "dagster/partition/version": "v2"}
        launched = ui.submit_job_execution("evaluate", tags=tags)
        wait_until(lambda: instance.get_run_by_id(launched).is_finished, 180)
        assert ui.get_run_status(launched).value == "SUCCESS"
    assert other.run(version="v2", env=env)["execution"]["dagster_run_id"] == launched
    files = [path for path in chat_suite.path.parent.rglob("*") if path.is_file()]
    assert not [path for path in files if path.suffix == ".db" or b"w0rd" in path.read_bytes()]


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("PG_URL", "", "PG_URL is not set"),
        ("PG_URL", "mysql://desk:w0rd@127.0.0.1/evals", "must read postgresql://"),
        ("PG_URL", "postgresql://desk:p@w0rd@127.0.0.1/evals", "%40"),
        ("postgresql://desk:w0rd@127.0.0.1/evals", "", "must be the name of the variable"),
    ],
)
def test_a_bad_postgresql_setting_is_not_quoted(suite, monkeypatch, variable, value, cause):
    suite.settings(dagster_postgres_env=variable)
    monkeypatch.setenv("PG_URL", value)
    with pytest.raises(UsageError, match=cause) as refusal, open_instance(Home(suite.path)):
        pass
    assert "w0rd" not in str(refusal.value)


@pytest.mark.parametrize("url", ["gs://evals", "evals/store", "s3://", "s3://key:w0rd@evals", "s3://evals?key=w0rd"])
def test_a_bad_store_url_is_not_quoted(tmp_path, url):
    with pytest.raises(UsageError, match="must be a URL such as s3://") as refusal:
        Store(Home(tmp_path), url)
    assert "w0rd" not in str(refusal.value)


def test_a_missing_extra_gives_the_install_command(suite, monkeypatch):
    for module in ("s3fs", "dagster_postgres.utils"):
        monkeypatch.setitem(sys.modules, module, None)
    suite.settings(store="s3://evals", dagster_postgres_env="PG_URL")
    with pytest.raises(UsageError, match=r"pip install '.\[s3\]'"):
        open_store(suite.path)
    with pytest.raises(UsageError, match=r"pip install '.\[postgres\]'"), open_instance(Home(suite.path)):
        pass


def test_with_broken_settings_only_a_local_store_is_audited(suite):
    table = write_prompt(open_store(suite.path), "Hello")
    for text in ("cases: [", "unknown: 1", "cases: ${NOT_SET}\n# store: s3://evals\nparams:\n  store: false"):
        suite.write("suite.yaml", text)
        assert open_store(suite.path).all_tables() == [table]
    suite.write("suite.yaml", "store: s3://evals\ncases: [")
    with pytest.raises(UsageError, match=r"suite\.yaml"):
        open_store(suite.path)


def test_the_default_imports_no_extra(suite):
    argv = [sys.executable, "-X", "importtime", COMMAND, "audit", "--suite", suite.path]
    imported = subprocess.run(argv, capture_output=True, text=True, check=True).stderr
    assert "eval_assets.store.tables" in imported
    assert not [name for name in ("fsspec", "botocore", "postgres") if name in imported]
