"""`judge_verdicts`: each judge's verdict on each reply."""

from collections import Counter
from collections.abc import Iterator

from pydantic_core import to_json

from eval_assets.fingerprint import digest
from eval_assets.judges.ensembles import SAMPLED, Cascade
from eval_assets.judges.judge import Judge
from eval_assets.judges.kinds import fingerprint_of
from eval_assets.pipeline.attempts import NOT_COMPLETED, attempts_to_score
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.scoring.asker import Reuse
from eval_assets.pipeline.scoring.verdicts import judge_attempts, judge_inputs
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.stats.agreement import spearman
from eval_assets.stats.summaries import total
from eval_assets.status import Status
from eval_assets.store.tables import Row


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    if not (judges := evaluation.judges):
        return {}
    settings = evaluation.suite.settings
    prices = [settings.models[q.model_name].model_dump(include={"price"}) for j in judges.values() for q in j.questions]
    return judge_inputs(evaluation) | {"the prices": digest([settings.currency, prices])}


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    judges, runs = evaluation.judges, parents["agent_runs"]
    rows = judge_attempts(evaluation, attempts_to_score(evaluation.cases, runs), runs.row_count, Reuse())
    calls = {call["key"]: call for row in rows for call in row["calls"]}
    served: dict[str, set[str]] = {}
    for call in calls.values():
        served.setdefault(call["asked"], set()).update(filter(None, [call.get("model")]))
    details.update(
        judges={
            name: _describe(judge, [row for row in rows if row["judge"] == name]) for name, judge in judges.items()
        },
        served_by={name: sorted(models) for name, models in served.items()},
        retry=sum(map(_is_worth_retrying, rows)),
        paid_verdicts=len(calls),
        oldest_call=min((call["finished_at"] for call in calls.values()), default=None),
    )
    for row in rows:
        # One call is all there in the row's own columns.
        yield row | {"calls": to_json(row["calls"]) if row["calls"][1:] else None, "detail": to_json(row["detail"])}


def _is_worth_retrying(row: Row) -> bool:
    if row["status"] != Status.ERROR or row["critique"] == NOT_COMPLETED:
        return False
    return not row["calls"] or any("error" in call for call in row["calls"])


def _describe(judge: Judge, rows: list[Row]) -> Details:
    calls = [call for row in rows for call in row["calls"]]
    scored = [row for row in rows if row["score"] is not None]
    described = {
        **judge.identity,
        "fingerprint": fingerprint_of(judge),
        "system": judge.questions[0].system if judge.questions else None,
        "asked": [question.identity["model"] for question in judge.questions],
        "models": sorted({call["model"] for call in calls if call.get("model")}),
        "adaptations": sorted({name for call in calls for name in call.get("adaptations", ())}),
        "evidence_cut": sum(row["evidence_cut"] for row in rows),
        "causes": dict(Counter(row["detail"]["cause"] for row in rows if "cause" in row["detail"]).most_common()),
        "queue": [{"case_id": row["case_id"], "trial": row["trial"]} for row in rows if "queued" in row["detail"]],
        "length_spearman": spearman([row["score"] for row in scored], [row["reply_chars"] for row in scored]),
    }
    return described | {
        "cascade": _savings([row for row in rows if row["calls"]]) if isinstance(judge, Cascade) else None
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
