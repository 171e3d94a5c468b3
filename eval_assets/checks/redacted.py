"""Checking a result that had secrets in it, so that taking them out changes no status."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from eval_assets.agents.redacted_rows import had_secrets, with_secrets
from eval_assets.checks.catalogue import BUILT_IN
from eval_assets.checks.finding import Finding
from eval_assets.llm.redaction import Secrets
from eval_assets.status import Status
from eval_assets.suite.case import Case

_Row = dict[str, Any]

_EITHER = (Status.PASS, Status.FAIL)
# What each check might have found otherwise, had it seen the whole text of a column.
_OF_A_REPLY: dict[str, tuple[Status, ...]] = {
    "forbid": (Status.PASS,),
    "facts": (Status.FAIL,),
    "regex": _EITHER,
    "exact": _EITHER,
}
_IN_DOUBT: dict[str, dict[str, tuple[Status, ...]]] = {
    "reply": _OF_A_REPLY | {"json_schema": _EITHER},
    "messages": {name: _OF_A_REPLY[name] for name in ("forbid", "facts")},
    "tool_calls": {"tool_args": (Status.FAIL,)},
    "effects": {"effects": (Status.FAIL,)},
}
_BY_A_SECRET = "it turns on a secret in the result, which is not shown"
SECRET_UNKNOWN = (
    "a secret was removed from the result, and no variable here holds it, so this cannot be decided. "
    "Export the variable, or keep the secret out of the result"
)


def checked_with_secrets(
    case: Case, run: _Row, secrets: Secrets, check: Callable[[Case, _Row], dict[str, Finding]]
) -> dict[str, Finding]:
    """The statuses are those of the whole text. The words are those of the stored one, so that none quotes a secret."""
    as_stored = check(case, run)
    if not had_secrets(run):
        return as_stored
    whole, incomplete = with_secrets(run, secrets)
    if case.dialogue is None:
        incomplete.discard("messages")
    findings = {}
    for name, finding in check(case, whole).items():
        shown = as_stored.get(name, Finding(Status.NOT_APPLICABLE))
        is_custom = name not in BUILT_IN and f'"{name}"' not in run["scores"]
        in_doubt = any(finding.status in _IN_DOUBT.get(column, {}).get(name, ()) for column in incomplete)
        if in_doubt or (is_custom and "reply" in incomplete):
            findings[name] = Finding(Status.ERROR, shown.expected, SECRET_UNKNOWN)
        elif shown.status is finding.status:
            findings[name] = replace(shown, measures=finding.measures)
        else:
            findings[name] = replace(finding, expected=shown.expected, observed=_BY_A_SECRET)
    return findings
