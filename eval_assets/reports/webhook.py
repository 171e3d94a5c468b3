"""Alerts from the nightly run, as a JSON POST."""

import html
from typing import Any
from urllib.request import Request, urlopen

from pydantic_core import to_json

from eval_assets.errors import UsageError
from eval_assets.reports.comparison_layout import example_sentences, opening_lines, title_of
from eval_assets.reports.summary import Summary
from eval_assets.status import Comparison

_TIMEOUT_S = 20
_MAX_EXAMPLES = 5
_FIELDS = ("verdict", "why", "delta", "low", "high", "lost", "regressed_scenarios", "changed", "cause")


def alert_on_comparison(url: str, summary: Summary, run_id: str) -> None:
    """An inconclusive night is sent too: an endpoint that was down must not look like a quiet one."""
    first_night = summary["baseline"] is None and summary["candidate"]["verdict"] != "inconclusive"
    if summary["verdict"] != Comparison.NO_REGRESSION and not first_night:
        examples = map(example_sentences, summary["worse_scenarios"][:_MAX_EXAMPLES])
        text = "\n".join([title_of(summary), *opening_lines(summary), *examples, *summary["notes"]])
        fields = {key: summary[key] for key in _FIELDS}
        _post(url, summary["verdict"], summary["version"], text, run_id, fields)


def alert_on_failure(url: str, version: str, why: str, run_id: str) -> None:
    _post(url, "failed_run", version, f"The nightly run of {version} failed: {why[:1000]}", run_id, {})


def _post(url: str, event: str, version: str, text: str, run_id: str, fields: dict[str, Any]) -> None:
    if not url:
        return
    # Chat services read `<…>` as a link or a mention, and undo exactly these three escapes.
    body = {"text": html.escape(text, quote=False), "event": event, "version": version, "dagster_run_id": run_id}
    request = Request(url, to_json(body | fields), {"Content-Type": "application/json"})
    try:
        urlopen(request, timeout=_TIMEOUT_S).close()
    except OSError as error:  # the URL is a secret, and stays out of the message
        raise UsageError(f"The alert could not be posted ({error}). Check `nightly.webhook`.") from None
