"""Attempts as the page's scripts take them."""

from collections import defaultdict
from typing import Any

from pydantic_core import from_json, to_json

from eval_assets.agents.rows import result_of
from eval_assets.judges.material import material_of
from eval_assets.pipeline.metrics import judge_check
from eval_assets.reports.layout import amount
from eval_assets.store.tables import Row, Table
from eval_assets.suite.case import as_text

_INLINE_CHARS = 80
_AttemptKey = tuple[str, int]


class Transcripts:
    """Documents repeat from one attempt to the next, so each is kept once and referred to by number."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str | None, ...], int] = {}

    @property
    def documents(self) -> list[tuple[str | None, ...]]:
        return list(self._numbers)

    def of(self, case_input: Any, run: Row) -> Row:
        """What the agent was told and what it did. It holds no verdict."""
        result = result_of(run)
        documents = [(found.id, found.title, found.url, found.text) for found in result.evidence]
        reported = {"category": result.category, "outcome": result.outcome, "effects": result.effects}
        return {
            "turns": [
                (role, _fields(case_input) if isinstance(case_input, dict) and text == as_text(case_input) else text)
                for role, text in material_of(case_input, result).conversation
            ],
            "calls": [
                (call.name, _shown(call.arguments), _shown(call.result), call.error) for call in result.tool_calls
            ],
            "evidence": [self._numbers.setdefault(document, len(self._numbers)) for document in documents],
            "reply": result.reply,
            "reported": {name: as_text(v) for name, v in (reported | {"actions": result.actions}).items() if v},
        }


def attempts_of(results: Table, transcripts: Transcripts | None) -> list[Row]:
    """Without `transcripts`, only names and statuses."""
    attempts = [
        {"id": row["case_id"], "checks": [{"name": name, "status": status} for name, status in _statuses(row).items()]}
        | {key: row[key] for key in ("trial", "scenario", "tags", "status")}
        for row in results.rows("case_id", "trial", "scenario", "tags", "status", "checks", "findings")
    ]
    if transcripts is None:
        return attempts
    said, runs = _check_texts(results), results.parent("agent_runs")
    cases = {row["case_id"]: row for row in results.parent("split_cases").rows("case_id", "input", "expect", "source")}
    by_key = {(run["case_id"], run["trial"]): run for run in runs.rows()}
    for attempt, row in zip(attempts, results.rows("ending"), strict=True):
        key, case = (attempt["id"], attempt["trial"]), cases[attempt["id"]]
        for check in attempt["checks"]:
            check |= said[key].get(check["name"], {})
        # A case that was edited since has another ending, and the stored reply is to its old input.
        if (run := by_key.get(key)) and run["ending"] == row["ending"]:
            attempt |= transcripts.of(from_json(case["input"]), run) | {"spent": _spent(run, runs.details["currency"])}
        attempt |= {"source": case["source"], "answer": from_json(case["expect"]).get("answer")}
    return attempts


def _statuses(result: Row) -> dict[str, str]:
    """A crash is a finding, and no check."""
    return {finding["check"]: finding["status"] for finding in result["findings"]} | dict(from_json(result["checks"]))


def _check_texts(results: Table) -> dict[_AttemptKey, dict[str, Row]]:
    texts: dict[_AttemptKey, dict[str, Row]] = defaultdict(dict)
    for row in results.rows("case_id", "trial", "findings"):
        texts[row["case_id"], row["trial"]] = {finding["check"]: _compared(finding) for finding in row["findings"]}
    for row in results.parent("rule_checks").rows("case_id", "trial", "check", "expected", "observed"):
        texts[row["case_id"], row["trial"]][row["check"]] = _compared(row)
    for row in results.parent("judge_verdicts").rows("case_id", "trial", "judge", "critique", "detail"):
        detail = from_json(row["detail"])
        texts[row["case_id"], row["trial"]][judge_check(row["judge"])] = {
            "critique": row["critique"],
            "cause": detail.pop("cause", None),
            "detail": as_text(detail) if detail else None,
        }
    return texts


def _compared(finding: Row) -> Row:
    return {"expected": finding["expected"], "observed": finding["observed"]}


def _spent(run: Row, currency: str) -> list[str]:
    figures = ((run["latency_s"], "s"), (run["cost"], currency))
    return [*filter(None, [run["model"]]), *(f"{amount(value)} {unit}" for value, unit in figures if value)]


def _fields(case_input: Row) -> list[tuple[str, str]]:
    return [(name, as_text(value)) for name, value in case_input.items()]


def _shown(value: Any) -> str:
    text = "" if value is None else as_text(value)
    return text if isinstance(value, str) or len(text) <= _INLINE_CHARS else to_json(value, indent=2).decode()
