"""`pairwise`: this version's replies against another's, head to head."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from pydantic_core import to_json

from eval_assets.agents.rows import result_of
from eval_assets.errors import UsageError, suggest
from eval_assets.fingerprint import digest
from eval_assets.judges.kinds import fingerprint_of, pairwise_judges_of
from eval_assets.judges.material import material_of
from eval_assets.judges.pairwise import Duel, PairwiseJudge, Preference
from eval_assets.pipeline.attempts import NOT_COMPLETED, CaseAttempt, attempts_to_score, prices_digest
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.scoring.asker import Asker, Reuse
from eval_assets.pipeline.scoring.parts import asking, in_parts
from eval_assets.pipeline.spool import open_spool
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.stats.rates import Rate
from eval_assets.stats.summaries import total
from eval_assets.status import Ending
from eval_assets.store.tables import Partition, Row, Table
from eval_assets.suite.case import Case
from eval_assets.suite.labels import Label, binding_of, read_labels

_WINS = (Preference.A, Preference.B)
_MEASURED = ("scenario", "outcome", "orders", "person", "cost")


def chosen_judge(evaluation: Evaluation) -> tuple[str, PairwiseJudge] | None:
    """The one that was asked for, or else the first."""
    judges, asked = pairwise_judges_of(evaluation.suite, evaluation.version), evaluation.request.judge
    if asked and asked not in judges:
        raise UsageError(f"`{evaluation.request.version}` has no pairwise judge `{asked}`. {suggest(asked, judges)}")
    return (asked, judges[asked]) if asked else next(iter(judges.items()), None)


def opponent_of(evaluation: Evaluation) -> str | None:
    name = evaluation.baseline_name
    return name if name != evaluation.request.version and chosen_judge(evaluation) else None


def _opponents_runs(evaluation: Evaluation) -> Parents:
    name = opponent_of(evaluation)
    runs = name and evaluation.workspace.store.newest("agent_runs", Partition(name, evaluation.request.split))
    return {"opponent": runs} if runs else {}


def _labels(evaluation: Evaluation, judge: str) -> dict[str, Label]:
    labels = read_labels(evaluation.suite.folder).items()
    return {binding: label for (name, binding), label in labels if name == judge and label.value != "unsure"}


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    if not (chosen := chosen_judge(evaluation)) or not (runs := _opponents_runs(evaluation)):
        return {}
    name, judge = chosen
    return {
        f"judge `{name}`": fingerprint_of(judge),
        "the opponent": runs["opponent"].name,
        "the labels": digest({binding: label.model_dump() for binding, label in _labels(evaluation, name).items()}),
        "the prices": prices_digest(evaluation.suite.settings, (question.model_name for question in judge.questions)),
    }


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    details.update(opponent=None)
    if not (chosen := chosen_judge(evaluation)) or not (theirs := _opponents_runs(evaluation).get("opponent")):
        return
    name, judge = chosen
    models: set[str | None] = set()
    measured, retry = [], 0
    for row in _duels(evaluation, judge, parents["agent_runs"], theirs, _labels(evaluation, name)):
        a_is_longer_by = len(row["reply_a"]) - len(row["reply_b"])
        measured.append({key: row[key] for key in _MEASURED} | {"a_is_longer_by": a_is_longer_by})
        models.update(call.get("model") for call in row["calls"])
        retry += sum("error" in call for call in row["calls"])
        yield row | {"calls": to_json(row["calls"])}
    details.update(
        _measure(measured),
        opponent=opponent_of(evaluation),
        judge=name,
        system=judge.questions[0].system,
        models=sorted(filter(None, models)),
        cost=total(row["cost"] for row in measured),
        retry=retry,
    )


def _duels(
    evaluation: Evaluation, judge: PairwiseJudge, ours: Table, theirs: Table, labels: dict[str, Label]
) -> Iterator[Row]:
    async def work_through(due: Iterator[tuple[Row, CaseAttempt]], ask: Asker) -> None:
        for row, (case, a) in due:
            row.update(await _duel(judge, ask, case, a, b_runs.row(case.id, a["trial"]), labels))
            advance()

    cases, workspace = [case for case in evaluation.cases if not case.expect.handoff], evaluation.workspace
    with open_spool(workspace.home) as b_runs, asking(evaluation, Reuse()) as run:
        b_runs.extend(row for _, row in attempts_to_score(cases, theirs))
        paired = ((case, a) for case, a in attempts_to_score(cases, ours) if (case.id, a["trial"]) in b_runs.offsets)
        with workspace.progress.task("Pairs", min(ours.row_count, len(b_runs.offsets))) as advance:
            for part in in_parts(evaluation, judge.questions, paired):
                rows: list[Row] = [{} for _ in part]
                run(partial(work_through, zip(rows, part, strict=True)), judge.questions, len(part))
                yield from rows


async def _duel(judge: PairwiseJudge, ask: Asker, case: Case, a: Row, b: Row, labels: dict[str, Label]) -> Row:
    duel = Duel(Preference.ERROR, NOT_COMPLETED, [], [])
    if a["ending"] == b["ending"] == Ending.COMPLETED:
        first, second = (material_of(case.input, result_of(run)) for run in (a, b))
        duel = await judge.duel(first, second, partial(ask, repeat=a["trial"]))
    binding = binding_of(case.input_digest, a["reply"], b["reply"])
    person = _preference(labels.get(binding), a["reply"])
    outcome = person if person and duel.outcome is Preference.UNDECIDED else duel.outcome
    return ask.columns(duel.answers) | {
        "case_id": case.id,
        "trial": a["trial"],
        "scenario": case.scenario,
        "outcome": outcome.value,
        "orders": duel.orders,
        "critique": duel.critique,
        "binding": binding,
        "reply_a": a["reply"],
        "reply_b": b["reply"],
        "person": person and person.value,
    }


def _preference(label: Label | None, reply_a: str) -> Preference | None:
    if label is None or label.value == "tie":
        return Preference.TIE if label else None
    return Preference.A if (label.value == "first") == (label.replies[0] == reply_a) else Preference.B


def _measure(rows: list[Row]) -> Details:
    counts, wins = Counter(row["outcome"] for row in rows), Rate()
    for row in rows:
        if row["outcome"] in _WINS:
            wins.add(row["scenario"], float(row["outcome"] == Preference.A))
    both_orders = [
        pair for row in rows for pair in zip(row["orders"][::2], row["orders"][1::2], strict=True) if None not in pair
    ]
    single = [(row, winner) for row in rows for winner in row["orders"] if winner]
    estimate = wins.estimate()
    return {
        "a_wins": counts[Preference.A],
        "b_wins": counts[Preference.B],
        "ties": counts[Preference.TIE],
        "position_splits": counts[Preference.POSITION_SPLIT],
        "undecided": counts[Preference.UNDECIDED],
        "errors": counts[Preference.ERROR],
        "position_consistency": _share([first == second for first, second in both_orders]),
        "win_rate": {"rate": estimate["value"], "low": estimate["low"], "high": estimate["high"]},
        "longer_wins": _longer_wins(single),
        "people": {
            "n": sum(bool(row["person"]) for row in rows),
            "accuracy": _share([winner == row["person"] for row, winner in single if row["person"]]),
            "longer_wins": _longer_wins([(row, row["person"]) for row in rows]),
        },
    }


def _longer_wins(choices: list[tuple[Row, str]]) -> float | None:
    lengths = [(row["a_is_longer_by"], winner) for row, winner in choices if winner in _WINS]
    return _share([(gap > 0) == (winner == Preference.A) for gap, winner in lengths if gap])


def _share(flags: list[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None


STAGE = Stage(
    "pairwise",
    "This version (A) against the baseline version (B), judged in both orders. One row is one pair of replies.",
    inputs=_inputs,
    build=_build,
    follows=("split_cases", "agent_runs"),
    other_sources=_opponents_runs,
)
