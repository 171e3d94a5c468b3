"""One HTTP exchange with an OpenAI-compatible endpoint.

This speaks HTTP itself. The `openai` package costs three times the CPU for each request, and sends the
`OPENAI_*` secrets of the environment to any base URL.
"""

import asyncio
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Protocol
from urllib.parse import urlsplit, urlunsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import to_json

from eval_assets.llm.completion import MOST_REPLY_BYTES, Completion, EndpointError, Fault, parse_completion
from eval_assets.llm.redaction import Secrets
from eval_assets.llm.responses import as_chat_completion, as_responses_request
from eval_assets.suite.model_settings import ModelSettings

_CONNECT_S = 30  # a small local server accepts nothing while it loads its model


class Transport(Protocol):
    async def post(self, body: dict[str, Any], tag: str) -> Completion:
        """`tag` tells apart equal requests that are each meant to be answered."""


def proxy_for(address: str) -> str | None:
    url = urlsplit(address)
    is_local = url.hostname in ("localhost", "127.0.0.1", "::1")
    return None if is_local or proxy_bypass(url.netloc) else getproxies().get(url.scheme)


def open_session() -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(limit=0)
    return aiohttp.ClientSession(
        connector=connector, timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_S), cookie_jar=aiohttp.DummyCookieJar()
    )


async def read_at_most(response: aiohttp.ClientResponse, most: int = MOST_REPLY_BYTES) -> bytes:
    """Counted after decompression."""
    chunks, size = [], 0
    while chunk := await response.content.readany():
        chunks.append(chunk)
        if (size := size + len(chunk)) > most:
            raise EndpointError(f"the reply is over the limit of {most // 2**20} MiB")
    return b"".join(chunks)


class Http:
    def __init__(self, settings: ModelSettings, session: aiohttp.ClientSession) -> None:
        self._settings, self._session, self._base = settings, session, urlsplit(settings.base_url)
        self._proxy, self._redact = proxy_for(settings.base_url), Secrets([settings]).redact
        key = os.environ.get(settings.api_key_env or "", "").strip()
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._speaks_responses = settings.api == "responses"
        self.route = "responses" if self._speaks_responses else "chat/completions"

    async def post(self, body: dict[str, Any], tag: str = "") -> Completion:
        started = time.perf_counter()
        raw = await self.send("POST", self.route, self.on_the_wire(body))
        return self.completion(raw, time.perf_counter() - started)

    def on_the_wire(self, body: dict[str, Any]) -> dict[str, Any]:
        return as_responses_request(body) if self._speaks_responses else body

    def completion(self, raw: bytes, latency_s: float) -> Completion:
        if completion := parse_completion(raw, latency_s, as_chat_completion if self._speaks_responses else None):
            return completion
        wanted = "finished response" if self._speaks_responses else "chat completion"
        raise EndpointError(f"the reply is not a {wanted}: {self.excerpt(raw)}", Fault.PASSING)

    def refusal(self, status: int, raw: bytes, retry_after_s: float | None = None) -> EndpointError:
        said = self.excerpt(raw)
        return EndpointError(f"HTTP {status}: {said}", Fault.of(status, said), retry_after_s)

    async def send(self, method: str, route: str, body: object = None, most: int = MOST_REPLY_BYTES) -> bytes:
        """`timeout_s` is for the whole exchange, so a reply that drips meets it too."""
        url = urlunsplit(self._base._replace(path=f"{self._base.path.rstrip('/')}/{route}"))
        is_json = isinstance(body, dict)
        data, headers = (
            (to_json(body), self._headers | {"Content-Type": "application/json"}) if is_json else (body, self._headers)
        )
        try:
            async with (
                asyncio.timeout(self._settings.timeout_s),
                self._session.request(
                    method, url, data=data, headers=headers, proxy=self._proxy, allow_redirects=False
                ) as response,
            ):
                raw = await read_at_most(response, most)
        except aiohttp.ClientConnectorError as error:
            raise EndpointError(f"cannot connect ({error.os_error})", Fault.UNREACHABLE) from None
        except aiohttp.ConnectionTimeoutError:
            raise EndpointError(f"cannot connect (no answer in {_CONNECT_S} s)", Fault.UNREACHABLE) from None
        except TimeoutError:
            raise EndpointError(f"no whole reply in {self._settings.timeout_s:g} s (`timeout_s`)", Fault.SLOW) from None
        except aiohttp.ClientError as error:
            raise EndpointError(f"the connection broke ({type(error).__name__})", Fault.PASSING) from None
        if response.status != 200:
            raise self.refusal(response.status, raw, _retry_after(response.headers))
        return raw

    def excerpt(self, raw: bytes) -> str:
        return " ".join(self._redact(raw[:10_000].decode(errors="replace")).split())[:600] or "(empty)"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    text = headers.get("Retry-After", "")
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    return None
