"""A past run at today's prices, so that correcting a price does not show as a change in cost."""

from collections.abc import Iterator

from eval_assets.pipeline.attempts import CaseAttempt, Costing, stored_attempts, unpriced
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.store.tables import Table
from eval_assets.suite.settings import SuiteSettings


def costing_of(settings: SuiteSettings, runs: Table) -> Costing:
    return Costing(settings, _entry_behind(settings, runs))


def at_todays_prices(evaluation: Evaluation, runs: Table) -> Iterator[CaseAttempt]:
    """A cost that the agent reported stands, and so does that of a model which the suite no longer has."""
    settings = evaluation.suite.settings
    costing, is_same_currency = costing_of(settings, runs), runs.details["currency"] == settings.currency
    is_gone = runs.details["model_entry"] and not _entry_behind(settings, runs)
    for case, row in stored_attempts(evaluation.cases, runs):
        cost = None if is_gone else costing.priced(unpriced(row))["cost"]
        yield case, row if cost is None and is_same_currency else row | {"cost": cost}


def _entry_behind(settings: SuiteSettings, runs: Table) -> str | None:
    """Today's entry of `models` for a past chat agent: its own, or else one that answers alike."""
    alike = [name for name, model in settings.models.items() if model.identity() == runs.details["agent"].get("model")]
    return runs.details["model_entry"] if runs.details["model_entry"] in alike else next(iter(alike), None)
