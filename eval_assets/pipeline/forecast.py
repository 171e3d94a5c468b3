"""The calls that a run would make and roughly what they would cost, without making any."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from eval_assets.agents.result import AgentResult
from eval_assets.agents.rows import result_of
from eval_assets.judges.kinds import judges_for
from eval_assets.judges.material import material_of
from eval_assets.judges.question import Answer, Question
from eval_assets.llm.prices import Pricer, rough_tokens
from eval_assets.pipeline.attempts import CaseAttempt
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.recovery import attempts_due, recover_verdicts
from eval_assets.pipeline.scoring.asker import answer_key, likely_cost
from eval_assets.pipeline.stages.agent_runs import live_jobs, recorded_rows
from eval_assets.pipeline.workspace import now
from eval_assets.stats.summaries import total
from eval_assets.status import Ending
from eval_assets.store.tables import Partition
from eval_assets.suite.agent_settings import ChatAgentSettings, RecordedAgentSettings
from eval_assets.suite.case import Case

_GUESSED_REPLY = AgentResult(reply="word " * 200)


@dataclass(frozen=True)
class Forecast:
    calls: dict[str, int]
    cost: dict[str, float | None]
    from_last_run: bool


def forecast(evaluation: Evaluation) -> Forecast:
    due: list[Case] = []
    recover_verdicts(evaluation)
    judge_costs = asyncio.run(_judge_costs(evaluation, _attempts_on_record(evaluation, due)))
    runs = evaluation.workspace.store.newest(
        "agent_runs", Partition(evaluation.request.version, evaluation.request.split)
    )
    past = [row for row in runs.rows("ending", "cost") if row["ending"] == Ending.COMPLETED] if runs and due else []
    sample = (
        next((result_of(row) for row in runs.rows() if row["ending"] == Ending.COMPLETED), None)
        if runs and past
        else None
    )
    for case in due:
        shown = material_of(case.input, sample or _GUESSED_REPLY)
        questions = [question for judge in judges_for(evaluation.judges, case).values() for question in judge.questions]
        judge_costs += [likely_cost(evaluation.suite.settings, question, shown) for question in questions]

    agent, spent = evaluation.version.agent, total(row["cost"] for row in past)
    if past and spent is not None:
        agent_cost: float | None = spent / len(past) * len(due)
    elif isinstance(agent, ChatAgentSettings):
        written = rough_tokens(_GUESSED_REPLY.reply)
        agent_cost = total(_price(evaluation, agent.model, [evaluation.version.prompt, c.input], written) for c in due)
    else:
        agent_cost = None if due else 0.0
    costs = {"agent": agent_cost, "judge": total(judge_costs)}
    return Forecast({"agent": len(due), "judge": len(judge_costs)}, costs, bool(past) and spent is not None)


def _attempts_on_record(evaluation: Evaluation, due: list[Case]) -> Iterator[CaseAttempt]:
    """Adds the case of each other attempt to `due`."""
    agent, journal = evaluation.version.agent, evaluation.workspace.journal
    if isinstance(agent, RecordedAgentSettings):
        cases = {case.id: case for case in evaluation.cases}
        yield from ((cases[row["case_id"]], row) for row in recorded_rows(evaluation, agent, {}))
        return
    jobs = live_jobs(evaluation)
    due += (job.case for job in attempts_due(evaluation, agent, jobs))
    yield from ((job.case, job.row(record)) for job in jobs if (record := journal.attempt(job.key, agent.timeout_s)))


async def _judge_costs(evaluation: Evaluation, attempts: Iterator[CaseAttempt]) -> list[float | None]:
    """An unknown answer counts as an error, so a cascade is taken to escalate: the count is the most it can be."""
    costs: dict[str, float | None] = {}

    async def look_up(question: Question, shown: str, repeat: int) -> Answer:
        key = answer_key(question, shown, repeat)
        if not (record := evaluation.workspace.journal.result(key)):
            costs[key] = likely_cost(evaluation.suite.settings, question, shown)
        return Answer(question, shown, key, record or {"error": "not asked"})

    for case, run in attempts:
        paid = [
            judge for judge in judges_for(evaluation.judges, case).values() if judge.questions and case.kind != "code"
        ]
        for judge in paid if run["ending"] == Ending.COMPLETED else ():
            await judge.decide(case, material_of(case.input, result_of(run)), partial(look_up, repeat=run["trial"]))
    return list(costs.values())


def _price(evaluation: Evaluation, model: str, sent: object, written: int) -> float | None:
    settings = evaluation.suite.settings
    usage = {"input_tokens": rough_tokens(sent), "output_tokens": written}
    return Pricer(settings.models[model], settings.currency).cost(usage, now())
