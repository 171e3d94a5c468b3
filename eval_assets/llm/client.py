"""Asking a model: one retry layer, one cap for each endpoint, and an end to it when nothing can help."""

import random
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from eval_assets.fingerprint import digest
from eval_assets.llm.adaptations import Adaptations
from eval_assets.llm.breaker import Breaker
from eval_assets.llm.completion import CAUSE_HIDDEN, NOT_SENT, Completion, EndpointError, Fault, Veto
from eval_assets.llm.pacing import PerMinute, Slots
from eval_assets.llm.prices import rough_tokens
from eval_assets.llm.responses import KEEP_REASONING
from eval_assets.llm.transport import Http, Transport, open_session
from eval_assets.suite.model_settings import ModelSettings

_LONGEST_WAIT_S, _LONGEST_BACKOFF_S = 300, 5
_MOST_THROTTLED = 100
_RETRIES_USED = {Fault.PASSING: 1, Fault.UNREACHABLE: 1, Fault.THROTTLED: 1, Fault.NO_CREDIT: 1, Fault.SLOW: 3}
_ADVICE = {
    Fault.UNREACHABLE: "Check `base_url`, and that the server is up.",
    Fault.WRONG_KEY: "Check the key that `api_key_env` names, and that it may use this model.",
    Fault.FORBIDDEN: "Check that the key may use this model, and that the provider allows this text.",
    Fault.NO_CREDIT: "Check the account's balance and quota.",
    Fault.UNKNOWN_MODEL: "Check `model`, and that `base_url` ends as the provider says, usually in /v1.",
    Fault.THROTTLED: "Set `requests_per_minute` or `tokens_per_minute`, or try later.",
}
# For the whole process, so that a refusal is met once and not once in each stage.
_ADAPTATIONS: dict[str, Adaptations] = defaultdict(Adaptations)


class NotSent(Exception):
    pass


class Model:
    def __init__(self, settings: ModelSettings, transport: Transport, slots: Slots | None) -> None:
        """Without `slots` it sends everything at once and retries nothing, as suits a batch."""
        self._settings, self._transport, self._slots = settings, transport, slots
        self._name = f"{settings.model} at {urlsplit(settings.base_url).netloc}"
        configured = settings.model_dump(include={"model", "temperature", "max_tokens"}, exclude_none=True)
        self._configured = configured | settings.params
        self._adaptations = _ADAPTATIONS[digest(settings.identity())]
        self._requests, self._tokens = (
            PerMinute(limit) if limit and slots else None
            for limit in (settings.requests_per_minute, settings.tokens_per_minute)
        )
        self.breaker = Breaker(slots.most if slots else 1)
        self._fatal: Fault | None = None

    def why_given_up(self, *, may_quote: bool) -> str | None:
        """A provider's words may repeat the request, which must not be shown when it is a test case."""
        if may_quote or self._fatal in (None, Fault.UNREACHABLE):
            return self.breaker.reason
        return f"{self._name}: {_ADVICE.get(self._fatal, 'Its requests keep failing.')} {CAUSE_HIDDEN}"

    @property
    def refused_parameters(self) -> list[str]:
        return sorted(self._adaptations.refused)

    async def complete(
        self, request: dict[str, Any], tag: str = "", veto: Veto = lambda: None, **preferred: Any
    ) -> Completion:
        """`preferred` parameters are sent unless the settings say otherwise. `veto` is asked at the last moment."""
        if self._settings.api == "responses" and "tools" in request:
            preferred |= KEEP_REASONING
        body, identity = preferred | self._configured | request, object()
        retries_left, tries = self._settings.retries if self._slots else 0, 0
        trying = Adaptations()  # kept only if it helps: a rejection may merely quote the request
        while True:
            trying.refused |= self._adaptations.refused
            successes, sent = self.breaker.successes, trying.apply(body)
            try:
                completion = await self._send(sent, tag, veto)
            except NotSent as error:
                raise EndpointError(str(error) if tries else f"{NOT_SENT}: {error}") from None
            except EndpointError as error:
                if error.fault is Fault.REJECTED and trying.learn(sent, str(error)):
                    continue
                message = " ".join(filter(None, [f"{self._name}:", _ADVICE.get(error.fault), str(error)]))
                self.breaker.failed(identity, error.fault, message)
                tries += 1
                # While others get through, a 429 is a queue and not a fault.
                is_queueing = error.fault is Fault.THROTTLED and self.breaker.successes > successes and retries_left
                if not is_queueing or tries > _MOST_THROTTLED:
                    retries_left -= _RETRIES_USED.get(error.fault, retries_left + 1)
                if (error.retry_after_s or 0) > _LONGEST_WAIT_S:
                    self.breaker.trip(f"{message} It asks for a wait of {error.retry_after_s:.0f} s.")
                if self.breaker.reason:
                    self._fatal = self._fatal or error.fault
                if retries_left < 0 or self.breaker.shed_at is not None:
                    raise EndpointError(message, error.fault) from None
                backoff = min(0.125 * 2**tries, _LONGEST_BACKOFF_S) * random.uniform(0.75, 1.25)
                await self.breaker.sleep(error.retry_after_s or backoff)
            else:
                self._adaptations.refused |= trying.refused
                self.breaker.succeeded()
                return completion

    async def _send(self, body: dict[str, Any], tag: str, veto: Veto) -> Completion:
        if not self._slots:
            return await self._transport.post(body, tag)
        ticket, throttled = await self._slots.take(), False
        try:
            guess = rough_tokens(body) + (self._settings.max_tokens or 0) if self._tokens else 0
            limits = ((self._requests, 1), (self._tokens, guess))
            if wait_s := max((limit.reserve(amount) for limit, amount in limits if limit), default=0):
                await self.breaker.sleep(wait_s)
            if why := self.breaker.reason or veto():
                raise NotSent(why)
            completion = await self._transport.post(body, tag)
        except EndpointError as error:
            throttled = error.fault is Fault.THROTTLED
            raise
        finally:
            self._slots.give_back(ticket, throttled=throttled)
        if self._tokens and completion.usage:
            self._tokens.correct(completion.usage["input_tokens"] + completion.usage["output_tokens"] - guess)
        return completion


class Endpoints:
    def __init__(self, session: aiohttp.ClientSession, concurrency: int) -> None:
        self._session = session
        self._slots: dict[str, Slots] = defaultdict(lambda: Slots(concurrency))

    def model(self, settings: ModelSettings, transport: Transport | None = None) -> Model:
        return Model(settings, transport or Http(settings, self._session), self._slots[settings.base_url.rstrip("/")])

    def batched(self, settings: ModelSettings, batches: Callable[[Http], Transport]) -> Model:
        return Model(settings, batches(Http(settings, self._session)), None)


@asynccontextmanager
async def open_endpoints(concurrency: int) -> AsyncIterator[Endpoints]:
    async with open_session() as session:
        yield Endpoints(session, concurrency)
