"""Putting judges' questions to models. Each is paid for once, however many judges, versions or runs ask it."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from eval_assets.fingerprint import digest
from eval_assets.judges.question import Answer, Question, Record
from eval_assets.llm.models import require_callable
from eval_assets.llm.prices import Pricer
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.workspace import now
from eval_assets.stats.summaries import total
from eval_assets.status import Ending
from eval_assets.store.tables import Row

if TYPE_CHECKING:
    from eval_assets.llm.client import Endpoints, Model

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


class Asker:
    def __init__(self, evaluation: Evaluation, endpoints: "Endpoints", reuse: Reuse) -> None:
        self._evaluation, self._endpoints, self._reuse = evaluation, endpoints, reuse
        self._journal, self._settings = evaluation.workspace.journal, evaluation.suite.settings
        self._models: dict[str, Model] = {}
        self._pricers = {name: Pricer(model, self._settings.currency) for name, model in self._settings.models.items()}
        self._in_flight: dict[str, asyncio.Event] = {}
        self._failed: dict[str, Record] = {}
        self._costed: set[str] = set()

    def width(self, questions: Iterable[Question]) -> int:
        """Enough workers to keep every endpoint at its cap."""
        return self._settings.concurrency * (
            len({self._settings.models[q.model_name].base_url for q in questions}) or 1
        )

    async def __call__(self, question: Question, shown: str, repeat: int = 0) -> Answer:
        """Each `repeat` is judged anew: one noisy verdict must not pass for several independent trials."""
        key = digest([question.fingerprint, self._reuse.salt, repeat, shown])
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
        if key in self._in_flight:
            await self._in_flight[key].wait()
        return self._failed.get(key) or self._reuse.known.get(key) or self._journal.result(key)

    async def _put(self, question: Question, shown: str, key: str) -> Record:
        if (name := question.model_name) not in self._models:
            if self._reuse.notice and not self._models:
                self._evaluation.workspace.progress.say(self._reuse.notice)
            require_callable(self._evaluation.suite, name)
            self._models[name] = self._endpoints.model(self._settings.models[name])
        self._in_flight[key] = asyncio.Event()
        record = await question.put(self._models[name], shown) | {"finished_at": now()}
        self._evaluation.calls["judge"] += 1
        if "error" in record:
            self._journal.add_failure(key, Ending.ERROR, record)
            self._failed[key] = record
        else:
            self._journal.add_result(key, record)
        self._in_flight.pop(key).set()
        return record


@asynccontextmanager
async def open_asker(evaluation: Evaluation, reuse: Reuse) -> AsyncIterator[Asker]:
    from eval_assets.llm.client import open_endpoints

    async with open_endpoints(evaluation.suite.settings.concurrency) as endpoints:
        yield Asker(evaluation, endpoints, reuse)


def _sum(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
