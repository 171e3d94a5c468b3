"""`judge_drift`: a fixed sample of stored replies judged afresh, to tell a changed judge from a changed agent."""

from collections.abc import Iterator

from pydantic_core import from_json

from eval_assets.fingerprint import digest
from eval_assets.pipeline.attempts import CaseAttempt, stored_attempts
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.references import BASELINE
from eval_assets.pipeline.scoring.asker import Reuse, has_failed_call
from eval_assets.pipeline.scoring.verdicts import judge_attempts
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.stats.exact import mcnemar_p_value
from eval_assets.stats.gate import ALPHA
from eval_assets.status import Status
from eval_assets.store.tables import Row

_SAMPLE = 30


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    return {"the sampling round": evaluation.sampling_round} if evaluation.request.nights else {}


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> list[Row]:
    rows = list(_rejudged(evaluation, parents)) if evaluation.request.nights else []
    details["judges"] = {
        name: _drift([row for row in rows if row["judge"] == name]) for name in {r["judge"] for r in rows}
    }
    details["retry"] = sum(row["status"] == Status.ERROR and has_failed_call(row) for row in rows)
    return rows


def _rejudged(evaluation: Evaluation, parents: Parents) -> Iterator[Row]:
    baseline = parents["baseline"]
    listed = stored_attempts(evaluation.cases, baseline, "reference", "verdicts")
    judged = [(row["reference"], case.id, row["trial"]) for case, row in listed if row["verdicts"] != "[]"]
    # The baseline's first trials. Of the nights, which are numbered backwards, the oldest has had longest to drift.
    own = sorted((attempt for attempt in judged if attempt[0] == BASELINE), reverse=True)
    first = {attempt[1]: attempt for attempt in own or sorted(judged)}
    chosen = {first[case_id] for case_id in sorted(first, key=digest)[:_SAMPLE]}  # by hash: the same each night
    sample: list[CaseAttempt] = [
        (case, row if own else row | {"trial": -row["trial"], "repeat": 0})
        for case, row in stored_attempts(evaluation.cases, baseline)
        if (row["reference"], case.id, row["trial"]) in chosen
    ]
    before = {(case.id, v["judge"]): v for case, row in sample for v in from_json(row["verdicts"])}
    if before:
        evaluation.workspace.progress.say(
            f"Making {len(before)} extra judge calls on stored replies, to check for drift."
        )
    for verdict in judge_attempts(evaluation, sample, len(sample), Reuse(salt=evaluation.sampling_round)):
        if earlier := before.get((verdict["case_id"], verdict["judge"])):
            yield verdict | {"status_before": earlier["status"], "model_before": earlier["model"]}


def _drift(rows: list[Row]) -> Details:
    flips = [(row["status_before"], row["status"]) for row in rows]
    stricter, laxer = flips.count((Status.PASS, Status.FAIL)), flips.count((Status.FAIL, Status.PASS))
    scored = sum(Status.ERROR not in flip for flip in flips)
    p_value = mcnemar_p_value(stricter, laxer)
    # A small suite has too few replies for the test, and half of them flipping one way is no noise.
    changed = p_value <= ALPHA or abs(stricter - laxer) >= max(2, scored / 2)
    return {
        "n": scored,
        "errors": len(flips) - scored,
        "stricter": stricter,
        "laxer": laxer,
        "p_value": p_value,
        "changed": changed,
    }


STAGE = Stage(
    "judge_drift",
    "On a fresh comparison, stored replies judged again. One row is one judge on one reply, then and now.",
    inputs=_inputs,
    build=_build,
    follows=("baseline",),
)
