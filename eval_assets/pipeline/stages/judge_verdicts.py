"""`judge_verdicts`: each judge's verdict on each reply."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from pydantic_core import to_json

from eval_assets.judges.ensembles import SAMPLED, Cascade
from eval_assets.judges.judge import Judge
from eval_assets.judges.kinds import fingerprint_of
from eval_assets.llm.completion import NOT_SENT
from eval_assets.llm.redaction import Secrets
from eval_assets.pipeline.attempts import NOT_COMPLETED, attempts_to_score, prices_digest
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.recovery import recover_verdicts
from eval_assets.pipeline.scoring.asker import Reuse, has_failed_call
from eval_assets.pipeline.scoring.verdicts import judge_attempts, judge_inputs, questions_of
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.pipeline.workspace import now
from eval_assets.stats.agreement import spearman
from eval_assets.stats.summaries import total
from eval_assets.status import Status
from eval_assets.store.tables import Row

# Raise it when the same answers of the models could give other verdicts. Nothing is asked again.
_READING_REVISION = 2


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    if not evaluation.judges:
        return {}
    called = (question.model_name for question in questions_of(evaluation.judges))
    return judge_inputs(evaluation) | {
        "the prices": prices_digest(evaluation.suite.settings, called),
        "the reading of verdicts": str(_READING_REVISION),
    }


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    judges, runs = evaluation.judges, parents["agent_runs"]
    tallies = {name: _Tally(judge) for name, judge in judges.items()}
    served: dict[str, set[str]] = defaultdict(set)
    paid: set[str] = set()
    retry, oldest, secrets = 0, now(), Secrets(evaluation.suite.settings.models.values())
    recover_verdicts(evaluation)
    for row in judge_attempts(evaluation, attempts_to_score(evaluation.cases, runs), runs.row_count, Reuse()):
        tallies[row["judge"]].add(row)
        retry += _is_worth_retrying(row)
        for call in row["calls"]:
            if not call.get("error", "").startswith(NOT_SENT):
                paid.add(call["key"])
            served[call["asked"]].add(call.get("model"))
            oldest = min(oldest, call["finished_at"])
        yield row | {"calls": to_json(row["calls"]), "detail": to_json(row["detail"])}
    details.update(
        judges=secrets.hidden_in({name: tally.described() for name, tally in tallies.items()}),
        served_by={name: sorted(filter(None, models)) for name, models in served.items()},
        retry=retry,
        paid_verdicts=len(paid),
        oldest_call=oldest if paid else None,
    )


def _is_worth_retrying(row: Row) -> bool:
    if row["status"] != Status.ERROR or row["critique"] == NOT_COMPLETED:
        return False
    return has_failed_call(row) if row["calls"] else "unseen_evidence" not in row["detail"]


class _Tally:
    """What a report says of one judge, gathered without keeping what it was shown."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._models: set[str] = set()
        self._adaptations: set[str] = set()
        self._causes: Counter[str] = Counter()
        self._scored: list[tuple[float, int]] = []
        self._queue: list[Row] = []
        self._cascaded: list[Row] = []
        self._cut = 0

    def add(self, row: Row) -> None:
        for call in row["calls"]:
            self._models.add(call.get("model"))
            self._adaptations.update(call.get("adaptations", ()))
        self._cut += row["evidence_cut"]
        if row["score"] is not None:
            self._scored.append((row["score"], row["reply_chars"]))
        if "cause" in row["detail"]:
            self._causes[row["detail"]["cause"]] += 1
        if "queued" in row["detail"]:
            self._queue.append({"case_id": row["case_id"], "trial": row["trial"]})
        if "strong_alone_cost" in row["detail"]:
            self._cascaded.append({key: row[key] for key in ("status", "cost", "detail")})

    def described(self) -> Details:
        judge = self._judge
        return {
            **judge.identity,
            "fingerprint": fingerprint_of(judge),
            "system": judge.questions[0].system if judge.questions else None,
            "asked": [question.identity["model"] for question in judge.questions],
            "models": sorted(filter(None, self._models)),
            "adaptations": sorted(self._adaptations),
            "evidence_cut": self._cut,
            "causes": dict(self._causes.most_common()),
            "queue": self._queue,
            "length_spearman": spearman(*([pair[side] for pair in self._scored] for side in (0, 1))),
            "cascade": _savings(self._cascaded) if isinstance(judge, Cascade) else None,
        }


def _savings(rows: list[Row]) -> Details:
    escalated = [row for row in rows if "escalated" in row["detail"]]

    def disagreement(among: list[Row]) -> Details:
        pairs = [pair for row in among if Status.ERROR not in (pair := {row["status"], row["detail"]["cheap_status"]})]
        differing = sum(len(pair) == 2 for pair in pairs)
        return {"n": len(pairs), "disagreed": differing, "rate": differing / len(pairs) if pairs else None}

    spent, alone = total(row["cost"] for row in rows), total(row["detail"]["strong_alone_cost"] for row in rows)
    return {
        "judged": len(rows),
        "escalated": len(escalated),
        "share_escalated": len(escalated) / len(rows) if rows else None,
        "reasons": dict(Counter(row["detail"]["escalated"] for row in escalated)),
        "saved": None if spent is None or alone is None else alone - spent,
        "disagreement": disagreement(escalated),
        "disagreement_in_sample": disagreement([row for row in escalated if row["detail"]["escalated"] == SAMPLED]),
    }


STAGE = Stage(
    "judge_verdicts",
    "Judges' verdicts. One row is one judge on one attempt, with what it was shown, its critique and its raw reply.",
    inputs=_inputs,
    build=_build,
    follows=("agent_runs",),
    reads_part_of=("split_cases",),
)
