"""`judge_verdicts`: each judge's verdict on each reply."""

from eval_assets.fingerprint import digest
from eval_assets.judges.kinds import Judge
from eval_assets.pipeline.attempts import attempts_to_score
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.scoring.verdicts import Reuse, judge_attempts, judge_inputs
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.status import Status
from eval_assets.store.tables import Row


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    if not (judges := evaluation.judges):
        return {}
    settings = evaluation.suite.settings
    prices = [settings.models[j.model_name].model_dump(include={"price"}) for j in judges.values() if j.model_name]
    return judge_inputs(evaluation) | {
        "the cases to judge": digest([(c.id, c.input_digest) for c in evaluation.cases if not c.expect.handoff]),
        "the prices": digest([settings.currency, prices]),
    }


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> list[Row]:
    judges, runs = evaluation.judges, parents["agent_runs"]
    rows = judge_attempts(evaluation, attempts_to_score(evaluation.cases, runs), runs.row_count, Reuse())
    paid = {row["key"]: row["finished_at"] for row in rows if row["key"] and judges[row["judge"]].model_name}
    details.update(
        judges={
            name: _describe(judge, [row for row in rows if row["judge"] == name]) for name, judge in judges.items()
        },
        retry=len({row["key"] for row in rows if row["key"] and row["status"] == Status.ERROR}),
        paid_verdicts=len(paid),
        oldest_call=min(paid.values(), default=None),
    )
    return rows


def _describe(judge: Judge, rows: list[Row]) -> Details:
    return {
        **judge.identity,
        **judge.view,
        "models": sorted({row["model"] for row in rows if row.get("model")}),
        "adaptations": sorted({name for row in rows for name in row.get("adaptations", ())}),
        "evidence_cut": sum(row.get("evidence_cut", False) for row in rows),
    }


STAGE = Stage(
    "judge_verdicts",
    "Judges' verdicts. One row is one judge on one attempt, with what it was shown, its critique and its raw reply.",
    inputs=_inputs,
    build=_build,
    follows=("agent_runs",),
    reads_part_of=("split_cases",),
)
