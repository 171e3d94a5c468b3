"""The suites in examples/."""

import shutil

import pytest
from harness import REPOSITORY, SuiteFolder
from in_process import evaluated
from servers import postgres_server

from eval_assets.reports.current import summary_of_run


def example(name, tmp_path):
    ignored = shutil.ignore_patterns(".eval-assets")
    return SuiteFolder(shutil.copytree(REPOSITORY / "examples" / name, tmp_path / name, ignore=ignored))


@pytest.fixture
def postgres():
    with postgres_server() as env:
        yield env


@pytest.mark.slow
def test_a_langgraph_agent_on_postgresql(postgres, tmp_path):
    import psycopg

    suite, env = example("langgraph_postgres", tmp_path), postgres | {"LANGSMITH_TRACING": "false"}
    # In a shared database the second request for an invoice would break its primary key.
    report = suite.run("--trials", 2, env=env)
    assert (report["all_pass"]["passed"], report["attempts"]) == (10, 10)
    rows = suite.rows("agent_runs")
    assert all((row["outcome"] == "waiting_approval") == ('"refund_request":true' in row["effects"]) for row in rows)
    assert sum(row["outcome"] == "waiting_approval" for row in rows) == 6
    assert not any(row["warning"] for row in rows)

    suite.edit("refund_graph.py", 'interrupt({"approve_refunds": pending()})', "True")
    assert suite.run(env=env, code=1)["checks"]["effects"]["failed"] == 3
    with psycopg.connect(host="127.0.0.1", port=postgres["PGPORT"], user="desk", dbname="postgres") as server:
        assert server.execute("SELECT count(*) FROM pg_database WHERE datname LIKE 'eval%'").fetchone() == (0,)


def test_a_retriever_alone(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "datasets/support")
    evaluation = evaluated(example("retriever", tmp_path))
    ranked = [[document["id"] for document in row["evidence"]] for row in evaluation.tables["agent_runs"].rows()]
    pairs = [(set(case.expect.kb_docs), ids) for case, ids in zip(evaluation.cases, ranked, strict=True)]
    recall = sum(len(wanted & set(ids[:3])) / len(wanted) for wanted, ids in pairs) / len(pairs)
    mrr = sum(next((1 / n for n, id in enumerate(ids, 1) if id in wanted), 0) for wanted, ids in pairs) / len(pairs)
    retrieval = summary_of_run(evaluation)["retrieval"]
    assert (retrieval["recall_at_k"]["value"], retrieval["mrr"]["value"]) == pytest.approx((recall, mrr))
    assert recall > 0.5
    assert {row["check"] for row in evaluation.tables["rule_checks"].rows()} == {"retrieval_hit"}
