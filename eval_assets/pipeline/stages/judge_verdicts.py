"""`judge_verdicts`: each judge's verdict on each reply."""

import asyncio
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from eval_assets.agents.rows import result_of
from eval_assets.fingerprint import digest
from eval_assets.judges.kinds import Judge
from eval_assets.judges.material import material_of
from eval_assets.llm.models import require_callable
from eval_assets.llm.prices import Pricer
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.pipeline.stages.agent_runs import attempts_to_score
from eval_assets.pipeline.stages.rule_checks import NOT_COMPLETED
from eval_assets.pipeline.workers import in_parallel
from eval_assets.pipeline.workspace import now
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row, Table

if TYPE_CHECKING:
    from eval_assets.llm.client import Model

_NOT_JUDGED = {"status": Status.ERROR.value, "critique": NOT_COMPLETED, "cost": 0.0}
_ALREADY_COUNTED = {"cost": 0.0, "input_tokens": 0, "cached_tokens": 0, "output_tokens": 0}


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    if not (judges := evaluation.judges):
        return {}
    settings = evaluation.suite.settings
    prices = [settings.models[j.model_name].model_dump(include={"price"}) for j in judges.values() if j.model_name]
    return {
        **{f"judge `{name}`": digest([judge.identity, judge.view]) for name, judge in judges.items()},
        "the cases to judge": digest([(c.id, c.input_digest) for c in evaluation.cases if not c.expect.handoff]),
        "the prices": digest([settings.currency, prices]),
    }


class _Docket:
    """Goes through the attempts once. The same material before the same judge is decided once."""

    def __init__(self, evaluation: Evaluation, runs: Table, advance: Callable[[], None]) -> None:
        self._evaluation, self._runs, self._advance = evaluation, runs, advance
        self.rows: list[Row] = []
        self.verdicts: dict[str, Row] = {}

    async def work_through(self) -> None:
        from eval_assets.llm.client import open_endpoints

        suite, due = self._evaluation.suite, self._due()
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

    def _due(self) -> Iterator[tuple[Judge, str, str]]:
        journal = self._evaluation.workspace.journal
        judges = [(name, judge, digest(judge.identity)) for name, judge in self._evaluation.judges.items()]
        for case, run in attempts_to_score(self._evaluation, self._runs):
            completed = run["ending"] == Ending.COMPLETED
            material = material_of(case.input, result_of(run)) if completed and not case.expect.handoff else None
            for name, judge, fingerprint in judges:
                row = {"case_id": case.id, "trial": run["trial"], "judge": name, "key": None}
                if not case.expect.handoff:
                    self.rows.append(row)
                if material:
                    shown, row["evidence_cut"] = judge.show(material)
                    row["key"] = key = digest([fingerprint, shown])
                    if key not in self.verdicts:
                        self.verdicts[key] = journal.result(key) or {}
                        if not self.verdicts[key]:
                            yield judge, shown, key
                            continue
                self._advance()

    async def _decide(self, judge: Judge, shown: str, key: str, model: "Model | None") -> None:
        verdict = await judge.decide(shown, model)
        record = {"status": verdict.status.value, "critique": verdict.critique, "finished_at": now(), **verdict.call}
        self.verdicts[key] = record
        if model:
            self._evaluation.calls["judge"] += 1
            journal = self._evaluation.workspace.journal
            if verdict.status is Status.ERROR:
                journal.add_failure(key, Ending.ERROR, record)
            else:
                journal.add_result(key, record)


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    judges, runs, settings = evaluation.judges, parents["agent_runs"], evaluation.suite.settings
    details.update(judges={}, retry=0, paid_verdicts=0, calls=0, oldest_call=None)
    if not judges:
        return
    with evaluation.workspace.progress.task("Judges", runs.row_count * len(judges)) as advance:
        docket = _Docket(evaluation, runs, advance)
        asyncio.run(docket.work_through())

    pricers = {n: Pricer(settings.models[j.model_name], settings.currency) for n, j in judges.items() if j.model_name}
    paid: dict[str, str] = {}
    for row in docket.rows:
        row |= docket.verdicts[row["key"]] if row["key"] else _NOT_JUDGED
        if row["key"] in paid or row["judge"] not in pricers:
            row |= _ALREADY_COUNTED
        elif row["key"]:
            row["cost"] = pricers[row["judge"]].cost(row, row["finished_at"])
            paid[row["key"]] = row["finished_at"]
    details.update(
        judges={
            name: _describe(judge, [r for r in docket.rows if r["judge"] == name]) for name, judge in judges.items()
        },
        retry=sum(verdict["status"] == Status.ERROR for verdict in docket.verdicts.values()),
        paid_verdicts=len(paid),
        calls=evaluation.calls["judge"],
        oldest_call=min(paid.values(), default=None),
    )
    yield from docket.rows


def _describe(judge: Judge, rows: list[Row]) -> Details:
    return {
        **judge.identity,
        **judge.view,
        "models": sorted({row["model"] for row in rows if row.get("model")}),
        "adaptations": sorted({name for row in rows for name in row.get("adaptations", ())}),
        "evidence_cut": sum(row.get("evidence_cut", False) for row in rows),
    }


STAGE = Stage(
    "judge_verdicts",
    "Judges' verdicts. One row is one judge on one attempt, with its critique and raw reply.",
    inputs=_inputs,
    build=_build,
    follows=("agent_runs",),
    reads_part_of=("split_cases",),
)
