"""Attempts as the page's scripts take them."""

from functools import cache
from typing import Any

from pydantic_core import from_json, to_json

from eval_assets.agents.rows import result_of
from eval_assets.judges.material import material_of
from eval_assets.pipeline.metrics import judge_check
from eval_assets.reports.layout import amount
from eval_assets.status import Status
from eval_assets.store.tables import Row, Table
from eval_assets.suite.case import as_text

MOST_BYTES = 64 * 2**20
_CHECKS_BYTES, _INLINE_CHARS = 1_000, 80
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
                (call.name, _shown(call.arguments), _shown(call.result), call.error) for call in result.tool_calls or ()
            ],
            "evidence": [self._numbers.setdefault(document, len(self._numbers)) for document in documents],
            "reply": result.reply,
            "reported": {name: as_text(v) for name, v in (reported | {"actions": result.actions}).items() if v},
        }


def attempts_of(results: Table) -> list[Row]:
    """Only names and statuses."""
    return [
        {"id": row["case_id"], "checks": [_named(name, status) for name, status in _statuses(row).items()]}
        | {key: row[key] for key in ("trial", "scenario", "tags", "status")}
        for row in results.rows("case_id", "trial", "scenario", "tags", "status", "checks", "findings")
    ]


def add_transcripts(attempts: list[Row], results: Table, transcripts: Transcripts) -> None:
    """To as many as a browser can hold, the worst first. The rest are marked, and keep the texts of their failures."""
    runs, by_key = results.parent("agent_runs"), {(attempt["id"], attempt["trial"]): attempt for attempt in attempts}
    _mark_those_left_out(by_key, runs)
    _add_check_texts(by_key, results)
    shown = {case_id for (case_id, _), attempt in by_key.items() if "left_out" not in attempt}
    listed = results.parent("split_cases").rows("case_id", "input", "expect", "source")
    cases = {row["case_id"]: row for row in listed if row["case_id"] in shown}
    endings = dict(zip(by_key, results.column("ending"), strict=True))
    for attempt in attempts:
        if case := cases.get(attempt["id"]):
            attempt |= {"source": case["source"], "answer": from_json(case["expect"]).get("answer")}
    for run in runs.rows():
        # A case that was edited since has another ending, and the stored reply is to its old input.
        if endings.get(key := (run["case_id"], run["trial"])) == run["ending"] and "left_out" not in by_key[key]:
            by_key[key] |= transcripts.of(from_json(cases[run["case_id"]]["input"]), run)
            by_key[key]["spent"] = _spent(run, runs.details["currency"])


def _mark_those_left_out(attempts: dict[_AttemptKey, Row], runs: Table) -> None:
    sizes: dict[_AttemptKey, tuple[int, dict[int, int]]] = {}
    for run in runs.rows("case_id", "trial", "reply", "tool_calls", "messages", "evidence"):
        # Messages repeat the reply and the tool calls, where there are any.
        said = max(len(to_json([run["reply"], run["tool_calls"]])), len(run["messages"])) + _CHECKS_BYTES
        sizes[run["case_id"], run["trial"]] = said, {hash(text): len(text) for text in map(to_json, run["evidence"])}
    room, on_the_page = MOST_BYTES, set[int]()
    for key, attempt in sorted(attempts.items(), key=lambda item: _urgency(item[1])):
        said, documents = sizes.get(key, (0, {}))
        room -= said + sum(size for document, size in documents.items() if document not in on_the_page)
        on_the_page.update(documents)
        if room < 0:
            attempt["left_out"] = True


@cache
def _named(name: str, status: str) -> Row:
    """Shared between attempts, so it is never changed in place."""
    return {"name": name, "status": status}


def _urgency(attempt: Row) -> tuple[bool, ...]:
    change = attempt.get("change")
    return change != "lost", attempt["status"] not in (Status.FAIL, Status.ERROR), change is None


def _statuses(result: Row) -> dict[str, str]:
    """A crash is a finding, and no check."""
    return {finding["check"]: finding["status"] for finding in result["findings"]} | dict(from_json(result["checks"]))


def _add_check_texts(attempts: dict[_AttemptKey, Row], results: Table) -> None:
    def add(row: Row, name: str, texts: Row) -> None:
        attempt = attempts[row["case_id"], row["trial"]]
        for index, check in enumerate(attempt["checks"]):
            if check["name"] == name and (check["status"] != Status.PASS or "left_out" not in attempt):
                attempt["checks"][index] = _named(name, check["status"]) | texts

    for row in results.rows("case_id", "trial", "findings"):
        for finding in row["findings"]:
            add(row, finding["check"], _compared(finding))
    for row in results.parent("rule_checks").rows("case_id", "trial", "check", "expected", "observed"):
        add(row, row["check"], _compared(row))
    for row in results.parent("judge_verdicts").rows("case_id", "trial", "judge", "critique", "detail"):
        detail = from_json(row["detail"])
        texts = {"critique": row["critique"], "cause": detail.pop("cause", None)}
        add(row, judge_check(row["judge"]), texts | {"detail": as_text(detail) if detail else None})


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
