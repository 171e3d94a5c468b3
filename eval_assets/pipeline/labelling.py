"""The replies of an execution as things to label."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic_core import from_json

from eval_assets.fingerprint import digest
from eval_assets.pipeline.metrics import judge_check
from eval_assets.pipeline.workspace import now
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Table
from eval_assets.suite.labels import Label, binding_of

SAMPLE_SIZE = 100


@dataclass
class Reply:
    case_id: str
    trial: int
    scenario: str
    input: Any
    input_digest: str
    text: str
    evidence: str
    checks: dict[str, str]
    stratum: str = ""
    stratum_size: int = 1

    @cached_property
    def binding(self) -> str:
        return binding_of(self.input_digest, self.text)

    @property
    def rules(self) -> Status:
        return Status.worst(status for name, status in self.checks.items() if not name.startswith("judge_"))


def replies_of(table: Table) -> list[Reply]:
    """The completed attempts of a `case_results` table, or of an `agent_runs` table, which has no checks."""
    runs = table if table.provenance.asset == "agent_runs" else table.parent("agent_runs")
    cases = {row["case_id"]: row for row in table.parent("split_cases").rows("case_id", "scenario", "input")}
    said = {
        (row["case_id"], row["trial"]): row | {"evidence": digest(row["evidence"])}
        for row in runs.rows("case_id", "trial", "input_digest", "reply", "evidence")
    }
    replies = []
    for row in table.rows("case_id", "trial", "ending", *(() if table is runs else ("checks",))):
        if row["ending"] == Ending.COMPLETED:
            case, run = cases[row["case_id"]], said[row["case_id"], row["trial"]]
            asked = row["case_id"], row["trial"], case["scenario"], from_json(case["input"]), run["input_digest"]
            replies.append(Reply(*asked, run["reply"], run["evidence"], from_json(row.get("checks", "{}"))))
    return replies if table is runs else _stratified(replies, list(raters_of(table).values()))


def _stratified(replies: list[Reply], raters: list[str]) -> list[Reply]:
    strata: dict[str, str] = {}
    for reply in replies:
        verdicts = [reply.checks.get(check, Status.NOT_APPLICABLE) for check in raters]
        reply.stratum = strata.setdefault(reply.binding, " ".join([*verdicts, reply.rules]))
    sizes = Counter(strata.values())
    for reply in replies:
        reply.stratum_size = sizes[reply.stratum]
    return replies


def raters_of(results: Table) -> dict[str, str]:
    """What labels can be given for, with its name among the checks: each judge, and each score from elsewhere."""
    judges = {name: judge_check(name) for name in results.parent("judge_verdicts").details["judges"]}
    return {name: name for name in results.details["scores"]} | judges


def label_for(judge: str, value: Any, note: str, version: str, table: Table, reply: Reply, *others: Reply) -> Label:
    texts = [reply.text, *(other.text for other in others)]
    return Label(
        judge=judge,
        binding=binding_of(reply.input_digest, *texts),
        value=value,
        case_id=reply.case_id,
        input=reply.input,
        replies=texts,
        note=note,
        version=version,
        execution=table.content_digest,
        evidence=reply.evidence,
        stratum=reply.stratum,
        stratum_size=reply.stratum_size,
        at=now(),
    )
