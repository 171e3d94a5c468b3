"""Attempts as rows: naming them, pricing them, and matching stored ones to today's cases."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from eval_assets.agents.attempt import Attempt
from eval_assets.agents.result import AgentResult
from eval_assets.agents.rows import attempt_columns
from eval_assets.fingerprint import digest
from eval_assets.llm.prices import Pricer
from eval_assets.pipeline.workspace import now
from eval_assets.status import Ending
from eval_assets.store.tables import Row, Table
from eval_assets.suite.agent_settings import AgentSettings
from eval_assets.suite.case import Case
from eval_assets.suite.settings import SuiteSettings

CaseAttempt = tuple[Case, Row]
NOT_COMPLETED = "the attempt did not complete"


@dataclass(frozen=True, slots=True)
class Job:
    case: Case
    trial: int
    key: str
    fingerprint: str
    """Of the agent whose attempt it is."""

    def row(self, record: Row) -> Row:
        return record | identity(self.case, self.trial) | {"key": self.key}


def jobs_for(version: str, fingerprint: str, sampling_round: str, trials: Iterable[tuple[Case, int]]) -> list[Job]:
    scope = digest([version, fingerprint, sampling_round])
    return [Job(case, trial, digest([scope, case.id, case.input_digest, trial]), fingerprint) for case, trial in trials]


def identity(case: Case, trial: int) -> Row:
    return {"case_id": case.id, "trial": trial, "input_digest": case.input_digest, "earlier_crashes": 0}


def unanswered(case: Case, trial: int, why: str) -> Row:
    attempt = Attempt(Ending.ERROR, AgentResult(reply=""), why)
    return identity(case, trial) | attempt_columns(attempt, case.input) | {"finished_at": now(), "elapsed_s": None}


class Costing:
    """Applied to rows and not kept in the journal, so that correcting a price calls nothing."""

    def __init__(self, settings: SuiteSettings, asked_model: str | None = None, user_model: str | None = None) -> None:
        pricers = {name: Pricer(model, settings.currency) for name, model in settings.models.items()}
        self._by_served_name = {settings.models[name].model: pricer for name, pricer in pricers.items()}
        self._own, self._users = pricers.get(asked_model or ""), pricers.get(user_model or "")

    def priced(self, row: Row) -> Row:
        row = row | {"own_cost": row["cost"] is not None}
        if row["cost"] is None and (pricer := self._own or self._by_served_name.get(row["model"])):
            row["cost"] = pricer.cost(row, row["finished_at"])
        if self._users and row.get("user_usage"):
            row["user_cost"] = self._users.cost(row["user_usage"], row["finished_at"])
        return row


def prices_digest(settings: SuiteSettings, called: Iterable[str | None]) -> str:
    """With the entries of `models` that are called, since two that answer alike may differ in price."""
    prices = {name: [model.model, model.price.model_dump()] for name, model in settings.models.items() if model.price}
    return digest([settings.currency, prices, list(called)])


def unpriced(row: Row) -> Row:
    """A stored attempt as the agent reported it."""
    return row if row["own_cost"] else row | {"cost": None}


def models_named(agent: AgentSettings) -> tuple[str | None, str | None]:
    """The agent's own and its simulated user's."""
    return getattr(agent, "model", None), getattr(agent, "user_model", None)


def stored_attempts(cases: list[Case], runs: Table, *columns: str) -> Iterator[CaseAttempt]:
    """A reply is never scored against an input that it did not answer."""
    by_id = {case.id: case for case in cases}
    for row in runs.rows(*(("case_id", "trial", "input_digest", *columns) if columns else ())):
        if (case := by_id.get(row["case_id"])) and case.input_digest == row["input_digest"]:
            yield case, row


def attempts_to_score(cases: list[Case], runs: Table, *columns: str) -> Iterator[CaseAttempt]:
    """The stored attempts, and errors in place of those that are missing."""
    answered: set[str] = set()
    for case, row in stored_attempts(cases, runs, *columns):
        answered.add(case.id)
        yield case, row
    why = "the case is new or was edited since the agent ran; run the version again"
    for case in cases:
        if case.id not in answered:
            yield from ((case, unanswered(case, trial, why)) for trial in range(runs.details["trials"]))
