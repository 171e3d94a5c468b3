"""A past run at today's prices, so that correcting a price does not show as a change in cost."""

from collections.abc import Iterator

from eval_assets.pipeline.attempts import CaseAttempt, Costing, prices_digest, stored_attempts
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.store.tables import Table
from eval_assets.suite.settings import SuiteSettings


def costing_of(settings: SuiteSettings, runs: Table) -> Costing:
    asked = runs.details["agent"].get("model")
    return Costing(settings, next((name for name, model in settings.models.items() if model.identity() == asked), None))


def at_todays_prices(evaluation: Evaluation, runs: Table) -> Iterator[CaseAttempt]:
    settings, journal = evaluation.suite.settings, evaluation.workspace.journal
    attempts = stored_attempts(evaluation.cases, runs)
    if runs.provenance.inputs["the prices"] == prices_digest(settings):
        yield from attempts
        return
    costing, is_chat = costing_of(settings, runs), runs.details["agent"]["kind"] == "chat"
    for case, row in attempts:
        # Only the journal knows whether another kind of agent reported its own cost. Without it, the cost is unknown.
        record = journal.result(row["key"])
        unpriced = row | {"cost": record["cost"] if record else None}
        yield case, costing.priced(unpriced) if record or is_chat else unpriced
