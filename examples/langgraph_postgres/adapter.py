"""Attaches the graph to eval-assets. The PG* variables name a server on which you may create databases."""

import os
from pathlib import Path
from types import SimpleNamespace

import psycopg
from langsmith import tracing_context
from psycopg.sql import SQL, Identifier
from refund_graph import build_graph

from eval_assets import result_from_messages

SCHEMA = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")


def on_server(statement, name):
    with psycopg.connect(dbname=os.environ.get("PGDATABASE", "postgres"), autocommit=True) as server:
        server.execute(SQL(statement).format(Identifier(name)))


def set_up(input, context):
    name = f"eval_{context.conversation_id}"
    on_server("CREATE DATABASE {}", name)
    # Set at once, so that tear-down drops the database even if the rest fails.
    context.state = state = SimpleNamespace(name=name, database=None, graph=None)
    state.database = psycopg.connect(dbname=name, autocommit=True)
    state.database.execute(SCHEMA)
    state.graph = build_graph(state.database, context.prompt)


def answer(input, context):
    # The checkpointer remembers the earlier turns.
    new = context.messages[-1:] if context.turn else context.messages
    with tracing_context(enabled=False):
        state = context.state.graph.invoke({"messages": new}, {"configurable": {"thread_id": context.conversation_id}})
    outcome = "waiting_approval" if state.get("__interrupt__") else "answered"
    return result_from_messages(state["messages"], outcome=outcome)


def tear_down(input, context):
    if (state := context.state) is None:
        return
    try:
        if state.graph:
            statuses = [row[0] for row in state.database.execute("SELECT status FROM refund_requests")]
            context.report(effects={"refund_request": bool(statuses), "refund_paid": "paid" in statuses})
    finally:
        if state.database:
            state.database.close()
        on_server("DROP DATABASE {} WITH (FORCE)", state.name)
