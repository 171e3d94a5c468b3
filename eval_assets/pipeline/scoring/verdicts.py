"""Getting the judges' verdicts on attempts."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from eval_assets.agents.rows import result_of
from eval_assets.fingerprint import digest
from eval_assets.judges.ensembles import Cascade
from eval_assets.judges.judge import Judge, JudgeVerdict
from eval_assets.judges.kinds import fingerprint_of, judges_for
from eval_assets.judges.material import Material, material_of
from eval_assets.pipeline.attempts import NOT_COMPLETED, CaseAttempt
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.scoring.asker import Asker, Reuse, open_asker
from eval_assets.pipeline.workers import in_parallel
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row
from eval_assets.suite.case import Case

_Task = tuple[Row, Judge, Case, Material | None, int]


def judge_inputs(evaluation: Evaluation) -> dict[str, str]:
    judges = evaluation.judges
    asked = [
        (case.id, case.input_digest, [(name, judge.reads(case)) for name, judge in chosen.items()])
        for case in evaluation.cases
        if (chosen := judges_for(judges, case))
    ]
    return {f"judge `{name}`": fingerprint_of(judge) for name, judge in judges.items()} | {
        "the cases to judge": digest(asked)
    }


def judge_attempts(evaluation: Evaluation, attempts: Iterable[CaseAttempt], count: int, reuse: Reuse) -> list[Row]:
    """Rows of `judge_verdicts`, with `calls` and `detail` not yet turned into JSON."""
    judges = evaluation.judges
    if not judges or not count:
        return []
    rows: list[Row] = []

    def tasks(advance: Callable[[], None]) -> Iterator[_Task]:
        for case, run in attempts:
            chosen = judges_for(judges, case)
            material = material_of(case.input, result_of(run)) if chosen and run["ending"] == Ending.COMPLETED else None
            for name, judge in judges.items():
                if name in chosen:
                    rows.append(
                        {"case_id": case.id, "trial": run["trial"], "judge": name, "reply_chars": len(run["reply"])}
                    )
                    yield rows[-1], judge, case, material, run["repeat" if "repeat" in run else "trial"]
                advance()

    async def work_through(due: Iterator[_Task]) -> None:
        async with open_asker(evaluation, reuse) as ask:

            async def worker() -> None:
                for row, judge, case, material, repeat in due:
                    verdict = (
                        await judge.decide(case, material, partial(ask, repeat=repeat))
                        if material
                        else JudgeVerdict(Status.ERROR, NOT_COMPLETED)
                    )
                    row.update(_columns(judge, verdict, ask) if verdict else {})

            await in_parallel(ask.width(q for judge in judges.values() for q in judge.questions), worker)

    with evaluation.workspace.progress.task("Judges", count * len(judges)) as advance:
        asyncio.run(work_through(tasks(advance)))
    return [row for row in rows if "status" in row]


def _columns(judge: Judge, verdict: JudgeVerdict, ask: Asker) -> Row:
    columns = ask.columns(verdict.answers)
    detail = verdict.detail
    if isinstance(judge, Cascade) and verdict.answers:
        # Where the strong judge was not asked, it is taken to use the tokens that the cheap one did.
        strong = ask.price(judge.questions[-1].model_name, verdict.answers[-1].record)
        detail = detail | {"strong_alone_cost": strong if columns["input_tokens"] != 0 else 0.0}
    return columns | {
        "status": verdict.status.value,
        "critique": verdict.critique,
        "score": verdict.score,
        "evidence_cut": verdict.evidence_cut,
        "detail": detail,
    }
