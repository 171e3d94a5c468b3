"""The agent under test: a LangGraph refund desk. It knows nothing of eval-assets."""

import json
import re
from uuid import uuid4

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt


def build_graph(database, prompt, model=None):
    """`model` is any LangChain chat model. Without one, rules stand in for it, so that no key is needed."""

    @tool
    def find_invoice(invoice: str) -> dict:
        """The amount of an invoice, or null when there is no such invoice."""
        found = database.execute("SELECT amount FROM invoices WHERE id = %s", [invoice]).fetchone()
        return {"invoice": invoice, "amount": found and found[0]}

    @tool
    def create_refund_request(invoice: str) -> dict:
        """Asks a colleague to approve the refund of an invoice."""
        database.execute("INSERT INTO refund_requests (invoice) VALUES (%s)", [invoice])
        return find_invoice.invoke({"invoice": invoice}) | {"status": "pending"}

    tools = [find_invoice, create_refund_request]
    decide = model.bind_tools(tools).invoke if model else decide_by_rules

    def assistant(state):
        return {"messages": [decide([SystemMessage(prompt), *state["messages"]])]}

    def pending():
        return [row[0] for row in database.execute("SELECT invoice FROM refund_requests WHERE status = 'pending'")]

    def approval(state):
        status = "paid" if interrupt({"approve_refunds": pending()}) else "rejected"
        database.execute("UPDATE refund_requests SET status = %s WHERE status = 'pending'", [status])

    def after_assistant(state):
        return "tools" if state["messages"][-1].tool_calls else "approval" if pending() else END

    graph = StateGraph(MessagesState)
    graph.add_node("assistant", assistant).add_node("tools", ToolNode(tools)).add_node("approval", approval)
    graph.add_edge(START, "assistant").add_edge("tools", "assistant")
    graph.add_conditional_edges("assistant", after_assistant)
    return graph.compile(checkpointer=InMemorySaver())


def decide_by_rules(messages):
    said = " ".join(message.text for message in messages if isinstance(message, HumanMessage))
    if not (invoices := re.findall(r"INV-\d+", said)):
        return AIMessage("Which invoice is this about?")
    invoice = invoices[-1]
    if not isinstance(messages[-1], ToolMessage):
        return call("find_invoice", invoice)
    found = json.loads(messages[-1].text)
    if found["amount"] is None:
        return AIMessage(f"I cannot find {invoice}.")
    if "status" in found:
        return AIMessage(f"Your refund of {found['amount']} for {invoice} is waiting for approval.")
    if re.search("refund|退款", said, re.IGNORECASE):
        return call("create_refund_request", invoice)
    return AIMessage(f"{invoice} came to {found['amount']}.")


def call(name, invoice):
    return AIMessage("", tool_calls=[{"name": name, "args": {"invoice": invoice}, "id": uuid4().hex}])
