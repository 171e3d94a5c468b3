"""A scripted Chat Completions server that passes whatever it is asked to judge. GET /count counts its requests.

python benchmarks/model_server.py PORT LATENCY_S
"""

import asyncio
import json
import sys
from typing import Any

from aiohttp import web

REPLY = "Your order qualifies for a refund, which is case RF-{:06}. The money reaches your card in five business days. "
GRADES = {"string": "It is supported.", "boolean": True, "integer": 1, "number": 1}


def verdict_for(schema: dict[str, Any]) -> str:
    return json.dumps({name: GRADES[field["type"]] for name, field in schema["properties"].items()})


def answer(body: dict[str, Any], number: int) -> dict[str, Any]:
    """Each tool asks for its verdict in another way."""
    if body["model"] == "agent":
        return {"content": REPLY.format(number) * 3}
    if tools := body.get("tools"):
        asked = tools[0]["function"]
        function = {"name": asked["name"], "arguments": verdict_for(asked["parameters"])}
        return {"content": None, "tool_calls": [{"id": "verdict", "type": "function", "function": function}]}
    if wanted := body.get("response_format", {}).get("json_schema"):
        return {"content": verdict_for(wanted["schema"])}
    in_words = "GRADE" in str(body["messages"])
    return {"content": "GRADE: C" if in_words else json.dumps({"reason": GRADES["string"], "score": 1})}


def serve(port: int, latency_s: float) -> None:
    served = 0

    async def complete(request: web.Request) -> web.Response:
        nonlocal served
        body = await request.json()
        served += 1
        message = {"role": "assistant"} | answer(body, served)
        choice = {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
        usage = {"prompt_tokens": 200, "completion_tokens": 80, "total_tokens": 280}
        await asyncio.sleep(latency_s)
        stamp = {"id": "scripted", "object": "chat.completion", "created": 1, "model": body["model"]}
        return web.json_response(stamp | {"choices": [choice], "usage": usage})

    async def count(_: web.Request) -> web.Response:
        return web.json_response(served)

    app = web.Application(client_max_size=2**24)
    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/count", count)])
    web.run_app(app, host="127.0.0.1", port=port, print=None, access_log=None)


if __name__ == "__main__":
    serve(int(sys.argv[1]), float(sys.argv[2]))
