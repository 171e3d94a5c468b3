"""Getting the judges' verdicts on attempts."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from eval_assets.agents.rows import result_of
from eval_assets.judges.ensembles import Cascade
from eval_assets.judges.judge import Judge, JudgeVerdict
from eval_assets.judges.kinds import fingerprint_of, judges_for
from eval_assets.judges.material import Material, material_of
from eval_assets.judges.question import Question
from eval_assets.pipeline.attempts import NOT_COMPLETED, CaseAttempt
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.scoring.asker import Asker, Reuse
from eval_assets.pipeline.scoring.parts import asking, in_parts
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row
from eval_assets.suite.case import Case

_Task = tuple[Row, Judge | None, Case, Material | None, int]


def questions_of(judges: dict[str, Judge]) -> list[Question]:
    return [question for judge in judges.values() for question in judge.questions]


def judge_inputs(evaluation: Evaluation) -> dict[str, str]:
    judges = evaluation.judges

    def asked_of(case: Case) -> object:
        reads = [(name, judge.reads(case)) for name, judge in judges_for(judges, case).items()]
        return (case.id, case.input_digest, reads) if reads else None

    fingerprints = {f"judge `{name}`": fingerprint_of(judge) for name, judge in judges.items()}
    aspect = repr((fingerprints, evaluation.version.judges))
    return fingerprints | {"the cases to judge": evaluation.digest_of_cases(aspect, asked_of)}


def judge_attempts(evaluation: Evaluation, attempts: Iterable[CaseAttempt], count: int, reuse: Reuse) -> Iterator[Row]:
    """Rows of `judge_verdicts` in the attempts' order, with `calls` and `detail` not yet turned into JSON."""
    judges = evaluation.judges
    if not judges or not count:
        return
    questions = questions_of(judges)
    with evaluation.workspace.progress.task("Judges", count * len(judges)) as advance, asking(evaluation, reuse) as run:
        for part in in_parts(evaluation, questions, attempts):
            tasks = list(_tasks(judges, part))
            run(partial(_work_through, iter(tasks), advance), questions, len(tasks))
            yield from (row for row, *_ in tasks if "status" in row)
            del part, tasks  # before the next part is read


def _tasks(judges: dict[str, Judge], attempts: Iterable[CaseAttempt]) -> Iterator[_Task]:
    for case, run in attempts:
        chosen = judges_for(judges, case)
        material = material_of(case.input, result_of(run)) if chosen and run["ending"] == Ending.COMPLETED else None
        for name in judges:
            row = {"case_id": case.id, "trial": run["trial"], "judge": name, "reply_chars": len(run["reply"])}
            yield row, chosen.get(name), case, material, run["repeat" if "repeat" in run else "trial"]


async def _work_through(due: Iterator[_Task], advance: Callable[[], None], ask: Asker) -> None:
    for row, judge, case, material, repeat in due:
        if judge:
            unjudged = JudgeVerdict(Status.ERROR, NOT_COMPLETED)
            verdict = await judge.decide(case, material, partial(ask, repeat=repeat)) if material else unjudged
            row.update(_columns(judge, verdict, ask) if verdict else {})
        advance()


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
