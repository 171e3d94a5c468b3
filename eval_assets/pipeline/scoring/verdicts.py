"""Getting the judges' verdicts on attempts, from the journal where it has them."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from eval_assets.agents.rows import result_of
from eval_assets.fingerprint import digest
from eval_assets.judges.kinds import Judge
from eval_assets.judges.material import material_of
from eval_assets.llm.models import require_callable
from eval_assets.llm.prices import Pricer
from eval_assets.pipeline.attempts import NOT_COMPLETED, CaseAttempt
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.workers import in_parallel
from eval_assets.pipeline.workspace import now
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row

if TYPE_CHECKING:
    from eval_assets.llm.client import Model

_NOT_JUDGED = {"status": Status.ERROR.value, "critique": NOT_COMPLETED, "cost": 0.0}
_ALREADY_COUNTED = {"cost": 0.0, "input_tokens": 0, "cached_tokens": 0, "output_tokens": 0}


@dataclass(frozen=True)
class Reuse:
    """Which earlier verdicts still count."""

    known: Mapping[str, Row] = field(default_factory=dict)
    """By key, from a pinned baseline."""
    served_by: Mapping[str, list[str]] = field(default_factory=dict)
    """For each judge, the models whose verdicts are acceptable."""
    salt: str = ""
    """Any text but the empty one asks afresh."""


def judge_inputs(evaluation: Evaluation) -> dict[str, str]:
    return {f"judge `{name}`": digest([judge.identity, judge.view]) for name, judge in evaluation.judges.items()}


def judge_attempts(evaluation: Evaluation, attempts: Iterable[CaseAttempt], count: int, reuse: Reuse) -> list[Row]:
    """Rows of `judge_verdicts`. The same material before the same judge is decided, and costed, once."""
    judges, settings = evaluation.judges, evaluation.suite.settings
    if not judges or not count:
        return []
    with evaluation.workspace.progress.task("Judges", count * len(judges)) as advance:
        docket = _Docket(evaluation, reuse, advance)
        asyncio.run(docket.work_through(attempts))
    pricers = {n: Pricer(settings.models[j.model_name], settings.currency) for n, j in judges.items() if j.model_name}
    counted: set[str] = set()
    for row in docket.rows:
        row |= docket.verdicts[row["key"]] if row["key"] else _NOT_JUDGED
        if row["key"] in counted or row["judge"] not in pricers:
            row |= _ALREADY_COUNTED
        elif row["key"]:
            row["cost"] = pricers[row["judge"]].cost(row, row["finished_at"])
            counted.add(row["key"])
    return docket.rows


class _Docket:
    def __init__(self, evaluation: Evaluation, reuse: Reuse, advance: Callable[[], None]) -> None:
        self._evaluation, self._reuse, self._advance = evaluation, reuse, advance
        self._journal = evaluation.workspace.journal
        self.rows: list[Row] = []
        self.verdicts: dict[str, Row] = {}

    async def work_through(self, attempts: Iterable[CaseAttempt]) -> None:
        from eval_assets.llm.client import open_endpoints

        suite, due = self._evaluation.suite, self._due(attempts)
        models = suite.settings.models
        urls = {models[judge.model_name].base_url for judge in self._evaluation.judges.values() if judge.model_name}
        async with open_endpoints(suite.settings.concurrency) as endpoints:

            @cache
            def model(name: str) -> "Model":
                require_callable(suite, name)
                return endpoints.model(models[name])

            async def worker() -> None:
                for judge, shown, key in due:
                    await self._decide(judge, shown, key, model(judge.model_name) if judge.model_name else None)
                    self._advance()

            await in_parallel(suite.settings.concurrency * len(urls) or 1, worker)

    def _due(self, attempts: Iterable[CaseAttempt]) -> Iterator[tuple[Judge, str, str]]:
        judges = [(name, j, digest([j.identity, self._reuse.salt])) for name, j in self._evaluation.judges.items()]
        for case, run in attempts:
            completed = run["ending"] == Ending.COMPLETED
            material = material_of(case.input, result_of(run)) if completed and not case.expect.handoff else None
            for name, judge, fingerprint in judges:
                row = {"case_id": case.id, "trial": run["trial"], "judge": name, "key": None}
                if not case.expect.handoff:
                    self.rows.append(row)
                if material:
                    shown, row["evidence_cut"] = judge.show(material)
                    row["shown"] = shown if judge.model_name else None
                    row["key"], is_due = self._look_up(name, digest([fingerprint, shown]))
                    if is_due:
                        yield judge, shown, row["key"]
                        continue
                self._advance()

    def _look_up(self, judge: str, key: str) -> tuple[str, bool]:
        """The verdict's key, and whether it is yet to be asked for."""
        is_new = self._load(key)
        served, acceptable = self.verdicts[key].get("model"), self._reuse.served_by.get(judge)
        if served and acceptable and served not in acceptable:
            key = digest([key, acceptable])
            is_new = self._load(key)
        return key, is_new and not self.verdicts[key]

    def _load(self, key: str) -> bool:
        if key in self.verdicts:
            return False
        self.verdicts[key] = self._reuse.known.get(key) or self._journal.result(key) or {}
        return True

    async def _decide(self, judge: Judge, shown: str, key: str, model: "Model | None") -> None:
        verdict = await judge.decide(shown, model)
        record = {"status": verdict.status.value, "critique": verdict.critique, "finished_at": now(), **verdict.call}
        self.verdicts[key] = record
        if model:
            self._evaluation.calls["judge"] += 1
            if verdict.status is Status.ERROR:
                self._journal.add_failure(key, Ending.ERROR, record)
            else:
                self._journal.add_result(key, record)
