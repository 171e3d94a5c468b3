"""`kind: http`: the user's running service. A request is never sent twice in one attempt."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import aiohttp
from pydantic_core import to_json

from eval_assets.agents.attempt import AgentFault, Session
from eval_assets.agents.result import AgentResult
from eval_assets.agents.wire import Wire, excerpt
from eval_assets.files.half_characters import CUT_CHARACTERS
from eval_assets.llm.completion import EndpointError, Fault
from eval_assets.llm.transport import proxy_for, read_at_most
from eval_assets.suite.agent_settings import HttpAgentSettings

_CONNECT_S = 30
_CHECK_URL, _CHECK_HEADERS = "Check `agent.url`.", "Check `agent.headers`."
# These say that the request never reached the agent. Any other 4xx is the agent refusing the case.
_NOT_REACHED = {
    **dict.fromkeys((402, 407, 408, 425, 502, 503, 529), ""),
    **dict.fromkeys((401, 403), _CHECK_HEADERS),
    **dict.fromkeys((404, 405, 410), _CHECK_URL),
    **dict.fromkeys(range(300, 400), "Redirects are not followed: give the final address as `agent.url`."),
    429: "Lower `agent.concurrency`.",
}


class HttpAgent:
    def __init__(
        self, settings: HttpAgentSettings, wire: Wire, client: aiohttp.ClientSession, redact: Callable[[str], str]
    ) -> None:
        self._url, self._wire, self._client, self._redact = settings.url, wire, client, redact
        self._host, self._proxy = urlsplit(settings.url).netloc, proxy_for(settings.url)
        self._headers = {name: value for name, value in settings.headers.items() if value}

    async def set_up(self, session: Session) -> None:
        pass

    async def tear_down(self, session: Session) -> None:
        pass

    async def act(self, session: Session) -> AgentResult:
        body = aiohttp.BytesPayload(to_json(self._wire.request(session)), content_type="application/json")
        try:
            async with self._client.post(
                self._url, data=body, headers=self._headers, proxy=self._proxy, allow_redirects=False
            ) as response:
                raw = await read_at_most(response)
        except aiohttp.ClientConnectorError as error:
            raise EndpointError(f"{self._host}: cannot connect ({error.os_error}). {_CHECK_URL}") from None
        except aiohttp.ClientError as error:
            raise EndpointError(
                f"{self._host}: the connection failed ({type(error).__name__})", Fault.REJECTED
            ) from None
        if response.status >= 300:
            said = f"{self._host}: HTTP {response.status}: {excerpt(self._redact(raw.decode(errors='replace')))}"
            if response.status in _NOT_REACHED:
                raise EndpointError(f"{said} {_NOT_REACHED[response.status]}".strip())
            raise EndpointError(said, Fault.REJECTED) if response.status >= 500 else AgentFault(said)
        try:
            text = raw.decode(response.charset or "utf-8", CUT_CHARACTERS).removeprefix("\ufeff")
        except (UnicodeDecodeError, LookupError):
            raise AgentFault(
                f"the answer is not {response.charset or 'utf-8'}. Name its charset in Content-Type"
            ) from None
        if response.content_type == "text/event-stream" or text.lstrip().lower().startswith(("<!doctype", "<html")):
            raise EndpointError(
                f"{self._host} sent a web page or a stream, and not an answer. Check `agent.url`, and switch "
                f"streaming off in `agent.params`. It was: {excerpt(self._redact(text))}"
            )
        return self._wire.result(text)


@asynccontextmanager
async def open_client() -> AsyncIterator[aiohttp.ClientSession]:
    # A new connection each time, since a request lost on one that had gone stale could not be sent again.
    # No cookies, which would carry one attempt's state into another.
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, force_close=True),
        timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_S),
        cookie_jar=aiohttp.DummyCookieJar(),
    ) as client:
        yield client
