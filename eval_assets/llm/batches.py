"""Requests through the Batch API. Each one's batch is journalled, so a run that is stopped picks it up again."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any

import aiohttp
from pydantic_core import to_json

from eval_assets.files.half_characters import json_value
from eval_assets.fingerprint import digest
from eval_assets.llm.completion import Completion, EndpointError, Fault
from eval_assets.llm.transport import Http
from eval_assets.store.journal import Journal

# OpenAI's limits on one input file.
_MOST_REQUESTS, _MOST_BYTES = 50_000, 190_000_000
_MOST_OUTPUT_BYTES = 2**30
_QUIET_S, _FIRST_POLL_S, _LONGEST_POLL_S = 0.2, 0.5, 60
_MOST_FAILED_POLLS = 10
_ENDED = ("completed", "failed", "expired", "cancelled")
_Outcome = tuple[dict[str, Any], dict[str, dict[str, Any]]]
"""The batch object, and its result lines by `custom_id`."""


class Batches:
    def __init__(self, http: Http, journal: Journal, say: Callable[[str], None]) -> None:
        self._http, self._journal, self._say = http, journal, say
        self._queued: dict[str, bytes] = {}
        self._submitting: asyncio.Task[None] | None = None
        self._outcomes: dict[str, asyncio.Task[_Outcome]] = {}

    async def post(self, body: dict[str, Any], tag: str) -> Completion:
        custom_id = digest([tag, body])
        if not self._journal.batch_of(custom_id):
            line = {"custom_id": custom_id, "method": "POST", "url": f"/v1/{self._http.route}"}
            self._queued[custom_id] = to_json(line | {"body": self._http.on_the_wire(body)})
            self._submitting = self._submitting or asyncio.create_task(self._submit_when_quiet())
            await asyncio.shield(self._submitting)
        batch_id = str(self._journal.batch_of(custom_id))
        if batch_id not in self._outcomes:
            self._outcomes[batch_id] = asyncio.create_task(self._outcome(batch_id))
        batch, lines = await asyncio.shield(self._outcomes[batch_id])
        # Nothing is awaited between here and the caller's journalling of the answer.
        self._journal.forget_batch_of(custom_id)
        response = lines.get(custom_id, {}).get("response")
        if not response:
            why = lines.get(custom_id, {}).get("error") or batch.get("errors") or "no result for this request"
            raise EndpointError(f"batch {batch_id} is {batch['status']}: {self._http.excerpt(to_json(why))}")
        if response.get("status_code") != 200:
            raise self._http.refusal(int(response.get("status_code") or 500), to_json(response.get("body")))
        return self._http.completion(to_json(response.get("body")), 0.0)

    async def _submit_when_quiet(self) -> None:
        seen = 0
        while len(self._queued) > seen:
            seen = len(self._queued)
            await asyncio.sleep(_QUIET_S)
        queued, self._queued, self._submitting = self._queued, {}, None
        for part in _within_limits(queued):
            form = aiohttp.FormData({"purpose": "batch"})
            form.add_field("file", b"\n".join(part.values()), filename="judges.jsonl", content_type="application/jsonl")
            file = await self._call("POST", "files", form)
            wanted = {"input_file_id": file["id"], "endpoint": f"/v1/{self._http.route}", "completion_window": "24h"}
            self._journal.add_batch((await self._call("POST", "batches", wanted))["id"], part)

    async def _outcome(self, batch_id: str) -> _Outcome:
        self._say(f"Waiting for batch {batch_id}, which can take a day. If you stop, the same command picks it up.")
        wait_s, failed_polls = _FIRST_POLL_S, 0
        while True:
            batch = {}
            try:
                batch = await self._call("GET", f"batches/{batch_id}")
                if batch.get("status") in _ENDED:  # one that expired still has the results that were paid for
                    return batch, await self._lines(batch)
                failed_polls = 0
            except EndpointError as error:
                if error.fault is Fault.UNKNOWN_MODEL and not batch:  # a 404: the provider has dropped it
                    return {"status": "gone"}, {}
                failed_polls += 1
                if error.fault in (Fault.WRONG_KEY, Fault.FORBIDDEN) or failed_polls > _MOST_FAILED_POLLS:
                    raise
            await asyncio.sleep(wait_s)
            wait_s = min(1.5 * wait_s, _LONGEST_POLL_S)

    async def _lines(self, batch: dict[str, Any]) -> dict[str, dict[str, Any]]:
        files = filter(None, (batch.get("error_file_id"), batch.get("output_file_id")))
        contents = [await self._http.send("GET", f"files/{file}/content", most=_MOST_OUTPUT_BYTES) for file in files]
        lines = [_object(line, "custom_id") for content in contents for line in content.split(b"\n") if line.strip()]
        return {line["custom_id"]: line for line in lines}

    async def _call(self, method: str, route: str, body: object = None) -> dict[str, Any]:
        return _object(await self._http.send(method, route, body), "id")


def _object(raw: bytes, key: str) -> dict[str, Any]:
    try:
        value = dict(json_value(raw))
        return value | {key: str(value[key])}
    except (ValueError, TypeError, KeyError):
        raise EndpointError("that is no answer of a Batch API. Remove `batch: true`", Fault.PASSING) from None


def _within_limits(queued: dict[str, bytes]) -> Iterator[dict[str, bytes]]:
    part: dict[str, bytes] = {}
    size = 0
    for custom_id, line in queued.items():
        if part and (len(part) == _MOST_REQUESTS or size + len(line) > _MOST_BYTES):
            yield part
            part, size = {}, 0
        part[custom_id] = line
        size += len(line) + 1
    yield part
