"""Putting judges' questions to models. Each is paid for once, however many judges, versions or runs ask it."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from eval_assets.fingerprint import digest
from eval_assets.judges.question import Answer, Question, Record
from eval_assets.llm.completion import NOT_SENT
from eval_assets.llm.models import require_callable
from eval_assets.llm.prices import Pricer, rough_tokens
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.workspace import now
from eval_assets.stats.summaries import total
from eval_assets.status import Ending
from eval_assets.store.locks import exclusive_in_a_loop
from eval_assets.store.tables import Row
from eval_assets.suite.settings import SuiteSettings

if TYPE_CHECKING:
    from eval_assets.llm.client import Endpoints, Model

_GUESSED_VERDICT_TOKENS = 200
_TOKENS = ("input_tokens", "cached_tokens", "output_tokens")


@dataclass(frozen=True)
class Reuse:
    """Which earlier answers still count."""

    known: Mapping[str, Record] = field(default_factory=dict)
    """By key, from a pinned baseline."""
    served_by: Mapping[str, list[str]] = field(default_factory=dict)
    """For each entry of `models:`, the served models whose answers are acceptable."""
    salt: str = ""
    """Any text but the empty one asks afresh."""
    notice: str = ""
    """Said before the first call, if one is needed."""


def answer_key(question: Question, shown: str, repeat: int, salt: str = "") -> str:
    """Each `repeat` is judged anew: one noisy verdict must not pass for several independent trials."""
    return digest([question.fingerprint, salt, repeat, shown])


def likely_cost(settings: SuiteSettings, question: Question, shown: object) -> float | None:
    model = settings.models[question.model_name]
    usage = {"input_tokens": rough_tokens([question.system, shown]), "output_tokens": _GUESSED_VERDICT_TOKENS}
    return Pricer(model, settings.currency).cost(usage | {"batched": model.batch}, now())


def has_failed_call(verdict: Row) -> bool:
    return any("error" in call for call in verdict["calls"])


class Asker:
    def __init__(self, evaluation: Evaluation, endpoints: "Endpoints", stack: AsyncExitStack, reuse: Reuse) -> None:
        self._stack, self._starting, self._may_call = stack, asyncio.Lock(), False
        self._cluster: Any = None
        self._evaluation, self._endpoints, self._reuse = evaluation, endpoints, reuse
        self._journal, self._settings = evaluation.workspace.journal, evaluation.suite.settings
        self._models: dict[str, Model] = {}
        self._pricers = {name: Pricer(model, self._settings.currency) for name, model in self._settings.models.items()}
        self._in_flight: dict[str, asyncio.Event] = {}
        self._failed: dict[str, Record] = {}
        self._costed: set[str] = set()
        self._given_up: set[str] = set()

    def width(self, questions: Iterable[Question], tasks: int) -> int:
        """Enough workers to keep every endpoint at its cap, or to put all the tasks in one batch."""
        models = [self._settings.models[question.model_name] for question in questions]
        enough = self._settings.concurrency * len({model.base_url for model in models})
        return max(1, tasks if any(model.batch for model in models) else min(tasks, enough))

    async def __call__(self, question: Question, shown: str, repeat: int = 0) -> Answer:
        key = answer_key(question, shown, repeat, self._reuse.salt)
        record = await self._known(key)
        acceptable = self._reuse.served_by.get(question.model_name)
        if record and acceptable and record.get("model") and record["model"] not in acceptable:
            key = digest([key, acceptable])
            record = await self._known(key)
        return Answer(question, shown, key, record or await self._put(question, shown, key))

    def columns(self, answers: list[Answer]) -> Row:
        """What a table keeps of the calls behind one verdict. A call that several verdicts share is costed once."""
        if not answers:
            return {"cost": 0.0, "calls": []}
        new = [answer for answer in answers if answer.key not in self._costed]
        self._costed.update(answer.key for answer in new)
        last = answers[-1]
        return {
            **{
                name: last.record.get(name)
                for name in ("raw_reply", "model", "latency_s", "adaptations", "finished_at")
            },
            **{name: _sum([answer.record.get(name) for answer in new]) for name in _TOKENS},
            "key": last.key,
            "shown": last.shown,
            "cost": total(self.price(answer.question.model_name, answer.record) for answer in new),
            "calls": [{"key": answer.key, "asked": answer.question.model_name, **answer.record} for answer in answers],
        }

    def price(self, model_name: str, record: Record) -> float | None:
        return self._pricers[model_name].cost(record, record["finished_at"])

    async def _known(self, key: str) -> Record | None:
        if not self._may_call:
            if record := self._stored(key):
                return record
            await self._prepare_to_call()
        if key in self._in_flight:
            await self._in_flight[key].wait()
        return self._stored(key)

    def _stored(self, key: str) -> Record | None:
        return self._failed.get(key) or self._reuse.known.get(key) or self._journal.result(key)

    async def _prepare_to_call(self) -> None:
        """Not before a call is due, since another run's batch may hold the lock for a day."""
        workspace = self._evaluation.workspace
        async with self._starting:
            if self._may_call:
                return
            if self._settings.dask_scheduler:
                from eval_assets.pipeline.cluster import open_cluster

                self._cluster = await self._stack.enter_async_context(open_cluster(workspace.suite))
            # Versions share verdicts, so two runs that judged at once could both pay for one.
            waiting = partial(workspace.progress.say, "Waiting for another run's judges.")
            await self._stack.enter_async_context(exclusive_in_a_loop(workspace.home, "judges", waiting))
            self._may_call = True

    async def _put(self, question: Question, shown: str, key: str) -> Record:
        name, budget = question.model_name, self._evaluation.budget
        model = self._models.get(name) or self._open(name)
        if why := model.breaker.reason or budget.refusal():
            return {"error": f"{NOT_SENT}: {why}", "input_tokens": 0, "output_tokens": 0, "finished_at": now()}
        is_batched = self._settings.models[name].batch
        # A whole batch is in flight at once, so each request's likely cost is set aside first.
        reserved = (likely_cost(self._settings, question, shown) or 0.0) if is_batched else 0.0
        budget.add(reserved)
        self._in_flight[key] = asyncio.Event()
        record = (
            await question.put(model, shown, key, budget.refusal)
            | {"finished_at": now()}
            | ({"batched": True} if is_batched else {})
        )
        self._evaluation.calls["judge"] += not str(record.get("error")).startswith(NOT_SENT)
        if "error" in record:
            self._journal.add_failure(key, Ending.ERROR, record)
            self._failed[key] = record
        else:
            self._journal.add_result(key, record)
        self._in_flight.pop(key).set()
        if budget.limit is not None:
            budget.add(-reserved)
            budget.add(self.price(name, record))
        if model.breaker.reason and name not in self._given_up:
            self._given_up.add(name)
            budget.gave_up = True
            why = model.why_given_up(may_quote=self._evaluation.request.split != "test")
            self._evaluation.workspace.progress.say(f"Stopping the judge's calls. {why}")
        return record

    def _open(self, name: str) -> "Model":
        evaluation, settings = self._evaluation, self._settings.models[name]
        say = evaluation.workspace.progress.say
        require_callable(evaluation.suite, name)
        evaluation.budget.require_price(evaluation.suite, name)
        if self._reuse.notice and not self._models:
            say(self._reuse.notice)
        if settings.batch:
            from eval_assets.llm.batches import Batches

            self._models[name] = self._endpoints.batched(settings, lambda http: Batches(http, self._journal, say))
        elif self._cluster:
            from eval_assets.pipeline.cluster import RemoteTransport

            self._models[name] = self._endpoints.model(settings, RemoteTransport(self._cluster, settings))
        else:
            self._models[name] = self._endpoints.model(settings)
        return self._models[name]


@asynccontextmanager
async def open_asker(evaluation: Evaluation, reuse: Reuse) -> AsyncIterator[Asker]:
    from eval_assets.llm.client import open_endpoints

    async with AsyncExitStack() as stack:
        endpoints = await stack.enter_async_context(open_endpoints(evaluation.suite.settings.concurrency))
        yield Asker(evaluation, endpoints, stack, reuse)


def _sum(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
