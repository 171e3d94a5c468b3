"""`pairwise`: this version's replies against another's, head to head."""

import asyncio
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
from eval_assets.pipeline.attempts import NOT_COMPLETED, attempts_to_score
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.scoring.asker import Reuse, open_asker
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.pipeline.workers import in_parallel, run_interruptibly
from eval_assets.stats.rates import Rate
from eval_assets.stats.summaries import total
from eval_assets.status import Ending
from eval_assets.store.tables import Partition, Row
from eval_assets.suite.case import Case
from eval_assets.suite.labels import Label, binding_of, read_labels

_WINS = (Preference.A, Preference.B)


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
    prices = [evaluation.suite.settings.models[q.model_name].model_dump(include={"price"}) for q in judge.questions]
    return {
        f"judge `{name}`": fingerprint_of(judge),
        "the opponent": runs["opponent"].name,
        "the labels": digest({binding: label.model_dump() for binding, label in _labels(evaluation, name).items()}),
        "the prices": digest(prices),
    }


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> list[Row]:
    details.update(opponent=None)
    if not (chosen := chosen_judge(evaluation)) or not (theirs := _opponents_runs(evaluation).get("opponent")):
        return []
    name, judge = chosen
    cases = [case for case in evaluation.cases if not case.expect.handoff]
    b_runs = {(case.id, row["trial"]): row for case, row in attempts_to_score(cases, theirs)}
    pairs = [
        (c, a, b_runs[c.id, a["trial"]])
        for c, a in attempts_to_score(cases, parents["agent_runs"])
        if (c.id, a["trial"]) in b_runs
    ]
    with asyncio.Runner() as runner:
        rows = run_interruptibly(runner, _duels(evaluation, judge, pairs, _labels(evaluation, name)))
    calls = [call for row in rows for call in row["calls"]]
    details.update(
        _measure(rows),
        opponent=opponent_of(evaluation),
        judge=name,
        system=judge.questions[0].system,
        models=sorted({call["model"] for call in calls if call.get("model")}),
        cost=total(row["cost"] for row in rows),
        retry=sum("error" in call for call in calls),
    )
    return [row | {"calls": to_json(row["calls"])} for row in rows]


async def _duels(
    evaluation: Evaluation, judge: PairwiseJudge, pairs: list[tuple[Case, Row, Row]], labels: dict[str, Label]
) -> list[Row]:
    rows: list[Row] = [{} for _ in pairs]
    due: Iterator[tuple[Row, tuple[Case, Row, Row]]] = zip(rows, pairs, strict=True)
    with evaluation.workspace.progress.task("Pairs", len(pairs)) as advance:
        async with open_asker(evaluation, Reuse()) as ask:

            async def worker() -> None:
                for row, (case, a, b) in due:
                    duel = Duel(Preference.ERROR, NOT_COMPLETED, [], [])
                    if a["ending"] == b["ending"] == Ending.COMPLETED:
                        first, second = (material_of(case.input, result_of(run)) for run in (a, b))
                        duel = await judge.duel(first, second, partial(ask, repeat=a["trial"]))
                    binding = binding_of(case.input_digest, a["reply"], b["reply"])
                    person = _preference(labels.get(binding), a["reply"])
                    outcome = person if person and duel.outcome is Preference.UNDECIDED else duel.outcome
                    row.update(ask.columns(duel.answers), case_id=case.id, trial=a["trial"], scenario=case.scenario)
                    row.update(outcome=outcome.value, orders=duel.orders, critique=duel.critique, binding=binding)
                    row.update(reply_a=a["reply"], reply_b=b["reply"], person=person and person.value)
                    advance()

            await in_parallel(ask.width(judge.questions, len(pairs)), worker)
    return rows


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
    lengths = [(len(row["reply_a"]) - len(row["reply_b"]), winner) for row, winner in choices if winner in _WINS]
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
