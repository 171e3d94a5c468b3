"""Requests to OpenAI-compatible endpoints: one retry layer, one deadline, one cap for each endpoint.

This speaks HTTP itself. The `openai` package costs three times the CPU for each request, and sends the
`OPENAI_*` secrets of the environment to any base URL.
"""

import asyncio
import os
import random
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit, urlunsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import to_json

from eval_assets.llm.completion import Completion, EndpointError, parse_completion
from eval_assets.llm.redaction import redactor
from eval_assets.llm.responses import KEEP_REASONING, as_chat_completion, as_responses_request
from eval_assets.suite.model_settings import ModelSettings

_PASSING_STATUSES = {408, 409, 425, 429}
_LONGEST_WAIT_S = 120
_GIVE_UP_AFTER = 5
_UNREACHABLE = 0
_ADVICE = {
    _UNREACHABLE: "Check `base_url`, and that the server is up.",
    401: "Check the key that `api_key_env` names.",
    402: "Check the account's balance.",
    403: "Check that the key may use this model.",
    404: "Check `model`, and that `base_url` ends as the provider says, usually in /v1.",
}


def proxy_for(address: str) -> str | None:
    url = urlsplit(address)
    is_local = url.hostname in ("localhost", "127.0.0.1", "::1")
    return None if is_local or proxy_bypass(url.netloc) else getproxies().get(url.scheme)


class Model:
    def __init__(self, settings: ModelSettings, session: aiohttp.ClientSession, slots: asyncio.Semaphore) -> None:
        self._settings, self._session, self._slots = settings, session, slots
        url = urlsplit(settings.base_url)
        self._host = url.netloc
        self._speaks_responses = settings.api == "responses"
        route = "responses" if self._speaks_responses else "chat/completions"
        self._url = urlunsplit(url._replace(path=f"{url.path.rstrip('/')}/{route}"))
        self._proxy = proxy_for(settings.base_url)
        self._redact = redactor([settings])
        key = os.environ[settings.api_key_env].strip() if settings.api_key_env else ""
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        configured = settings.model_dump(include={"model", "temperature", "max_tokens"}, exclude_none=True)
        self._configured = configured | settings.params
        self._hopeless_in_a_row = 0
        self._given_up: str | None = None
        self.refused_parameters: set[str] = set()

    async def complete(self, request: dict[str, Any], **preferred: Any) -> Completion:
        """`preferred` parameters are sent unless the settings say otherwise or the model refuses them."""
        if self._speaks_responses and "tools" in request:
            preferred |= KEEP_REASONING
        retries = 0
        while True:
            optional = {key: value for key, value in preferred.items() if key not in self.refused_parameters}
            try:
                async with self._slots:
                    if self._given_up:
                        raise EndpointError(self._given_up)
                    completion = await self._post(optional | self._configured | request)
            except EndpointError as error:
                refused = {key for key in optional if key in str(error) and key not in self._configured}
                if error.status in (400, 422) and refused:
                    self.refused_parameters |= refused
                elif error.passing and retries < self._settings.retries:
                    backoff = 0.5 * 2**retries * random.uniform(0.75, 1.25)
                    await asyncio.sleep(min(error.retry_after_s or backoff, _LONGEST_WAIT_S))
                    retries += 1
                else:
                    raise self._final(error) from None
            else:
                self._hopeless_in_a_row = 0
                return completion

    async def _post(self, body: dict[str, Any]) -> Completion:
        translate = as_chat_completion if self._speaks_responses else None
        body = as_responses_request(body) if translate else body
        started = time.perf_counter()
        try:
            async with (
                asyncio.timeout(self._settings.timeout_s),
                self._session.post(
                    self._url, data=to_json(body), headers=self._headers, proxy=self._proxy, allow_redirects=False
                ) as response,
            ):
                raw = await response.read()
        except aiohttp.ClientConnectorError as error:
            raise EndpointError(f"cannot connect ({error.os_error})", status=_UNREACHABLE, passing=True) from None
        except TimeoutError:
            raise EndpointError(
                f"no whole reply in {self._settings.timeout_s:g} s (`timeout_s`)", passing=True
            ) from None
        except aiohttp.ClientError as error:
            raise EndpointError(f"the connection broke ({type(error).__name__})", passing=True) from None
        if response.status == 200 and (completion := parse_completion(raw, time.perf_counter() - started, translate)):
            return completion
        said = " ".join(self._redact(raw[:10_000].decode(errors="replace")).split())[:600] or "(empty)"
        if response.status == 200:
            raise EndpointError(
                f"the reply is not a {'finished response' if translate else 'chat completion'}: {said}", passing=True
            )
        wait = response.headers.get("Retry-After", "")
        raise EndpointError(
            f"HTTP {response.status}: {said}",
            status=response.status,
            passing=response.status in _PASSING_STATUSES or response.status >= 500,
            retry_after_s=float(wait) if wait.replace(".", "", 1).isdecimal() else None,
        )

    def _final(self, error: EndpointError) -> EndpointError:
        if str(error) == self._given_up:
            return error
        message = f"{self._settings.model} at {self._host}: {error}"
        if error.status is not None and error.status in _ADVICE:
            message += f". {_ADVICE[error.status]}"
            self._hopeless_in_a_row += 1
            if self._hopeless_in_a_row >= _GIVE_UP_AFTER:
                self._given_up = message
        return EndpointError(message)


class Endpoints:
    def __init__(self, session: aiohttp.ClientSession, concurrency: int) -> None:
        self._session = session
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(concurrency))

    def model(self, settings: ModelSettings) -> Model:
        return Model(settings, self._session, self._slots[settings.base_url.rstrip("/")])


@asynccontextmanager
async def open_endpoints(concurrency: int) -> AsyncIterator[Endpoints]:
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout(), cookie_jar=aiohttp.DummyCookieJar()
    ) as session:
        yield Endpoints(session, concurrency)
