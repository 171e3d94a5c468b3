"""A service that is down gives no grade, however the agent's code words it."""

import asyncio
import errno
import socket
import sqlite3
from urllib.error import HTTPError, URLError

import httpx
import psycopg
import psycopg2
import pytest
import sqlalchemy
from harness import free_port, tool_request
from in_process import evaluated
from starlette.exceptions import HTTPException
from starlette.responses import Response

from eval_assets.agents.outage import is_outage


def raised(function):
    with pytest.raises(BaseException) as caught:
        function()
    return caught.value


def refused():
    socket.create_connection(("127.0.0.1", free_port()))


def without_from():
    try:
        refused()
    except OSError:
        raise RuntimeError("the search failed")  # noqa: B904


def from_none():
    try:
        refused()
    except OSError:
        raise RuntimeError("the search failed") from None


def after_retries(quoted=True):
    try:
        refused()
    except OSError as error:
        last = error
    raise RuntimeError(f"gave up: {last}" if quoted else "a bug, long after the outage")


def endless_retries():
    error = ValueError("not JSON")
    for _ in range(2000):
        error, error.__context__ = ValueError("not JSON"), error
    raise error


def as_http_500(function):
    try:
        function()
    except Exception as error:
        raise HTTPException(500) from error


def plan_has_lapsed():
    sent = Response(status_code=402)
    raise HTTPException(sent.status_code)


def unchecked(status):
    response = httpx.Response(status, json={})
    return response.json()["choices"]


async def endless_loop():
    while True:  # noqa: ASYNC110
        await asyncio.sleep(0)


async def silent_service():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        async with httpx.AsyncClient(trust_env=False) as client:
            await client.get(f"http://127.0.0.1:{listening.getsockname()[1]}")


@pytest.mark.parametrize(
    "function",
    [
        without_from,
        from_none,
        after_retries,
        lambda: as_http_500(refused),
        lambda: unchecked(503),
        lambda: asyncio.run(asyncio.wait_for(silent_service(), 0.3)),
        lambda: psycopg2.connect(host="127.0.0.1", port=free_port()),
        lambda: psycopg.connect(host="127.0.0.1", port=free_port()),
        lambda: sqlalchemy.create_engine(f"postgresql+psycopg2://127.0.0.1:{free_port()}").connect(),
    ],
)
def test_an_outage_is_seen_through_whatever_raised_it(function):
    assert is_outage(raised(function))


@pytest.mark.parametrize(
    "function",
    [
        lambda: after_retries(quoted=False),
        endless_retries,
        lambda: as_http_500(lambda: {}["plan"]),
        plan_has_lapsed,
        lambda: unchecked(200),
        lambda: asyncio.run(asyncio.wait_for(endless_loop(), 0.01)),
        lambda: sqlite3.connect(":memory:").execute("SELECT * FROM connections"),
        lambda: int("my VPN says: connection refused"),
        lambda: open("no such file"),  # noqa: PTH123, SIM115
    ],
)
def test_a_bug_is_no_outage(function):
    assert not is_outage(raised(function))


def test_outages_by_their_kind():
    def status(code):
        return HTTPError("http://127.0.0.1", code, "", {}, None)

    down = [status(503), status(521), URLError(TimeoutError()), httpx.PoolTimeout(""), OSError(errno.EHOSTUNREACH, "")]
    assert all(map(is_outage, [*down, ExceptionGroup("", down)]))
    others = [status(404), psycopg2.OperationalError("deadlock detected"), ExceptionGroup("", [down[0], KeyError()])]
    assert not any(map(is_outage, others))


def test_an_outage_in_a_tool_is_an_error_that_ends_with_it(chat_suite, server):
    tools = """
        import os
        from urllib.error import HTTPError

        def search(query: str):
            if query == "question c":
                raise KeyError("no such order")
            if query == "question b" and not os.access("../back", os.F_OK):
                raise HTTPError("http://127.0.0.1", 500, "down", {}, None)
            return "question"
        """

    def model(request):
        last = request["messages"][-1]
        return (
            last["content"] if last["role"] == "tool" else tool_request("search", f'{{"query": "{last["content"]}"}}')
        )

    def statuses():
        evaluation = evaluated(chat_suite, no_judge=True)
        return [row["status"] for row in evaluation.tables["case_results"].rows()], evaluation

    server.script["agent"] = model
    chat_suite.write("tools.py", tools)
    chat_suite.settings(agent={"kind": "chat", "model": "agent", "tools": "tools:search"})
    found, evaluation = statuses()
    assert found == ["pass", "error", "fail"]
    assert "tool `search` met an outage: HTTPError" in evaluation.tables["agent_runs"].column("error")[1]
    assert "down" not in str(server.requests)
    chat_suite.write("../back", "")
    assert statuses()[0] == ["pass", "pass", "fail"]
