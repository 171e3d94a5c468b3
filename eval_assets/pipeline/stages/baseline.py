"""`baseline`: the attempts that a version is compared with, scored by that version's own checks and judges."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from pydantic_core import from_json

from eval_assets.fingerprint import digest
from eval_assets.pipeline.attempts import CaseAttempt
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.extra_trials import BaselineAttempts, baseline_attempts
from eval_assets.pipeline.gate.pairing import gate_cases, pair_up
from eval_assets.pipeline.gate.references import BASELINE, NIGHTS, Source, baseline_source, earlier_nights
from eval_assets.pipeline.gate.repricing import at_todays_prices
from eval_assets.pipeline.scoring.asker import Reuse
from eval_assets.pipeline.scoring.outcomes import score
from eval_assets.pipeline.scoring.rules import rule_inputs
from eval_assets.pipeline.scoring.verdicts import questions_of
from eval_assets.pipeline.spool import open_spool
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.stats.exact import drop_p_value
from eval_assets.stats.gate import PairedCase
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row, Table

_DRIFT_LEVEL = 0.002


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    source = baseline_source(evaluation)
    return rule_inputs(evaluation) | {
        "the baseline": digest(source and [source.version, source.runs.content_digest]),
        "the earlier nights": digest([table.name for table in earlier_nights(evaluation)]),
        "the gate's settings": digest(evaluation.suite.settings.gate.model_dump(exclude={"zero_tolerance"})),
    }


def _sources(evaluation: Evaluation) -> Parents:
    source = baseline_source(evaluation)
    nights = {f"night {number}": table for number, table in enumerate(earlier_nights(evaluation), start=1)}
    return nights | ({"agent_runs": source.runs} if source and not source.is_pinned else {})


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    details.update(baseline_asked=evaluation.request.baseline, nights_asked=evaluation.request.nights)
    details.update(references={}, retry=0)
    # A verdict from a model that has since been replaced would put the two sides before different judges.
    for row in _scored_references(evaluation, parents["judge_verdicts"].details["served_by"], details["references"]):
        details["retry"] += row["status"] == Status.ERROR
        yield row


def _scored_references(evaluation: Evaluation, served_by: dict[str, list[str]], references: Details) -> Iterator[Row]:
    source, nights = baseline_source(evaluation), earlier_nights(evaluation)
    if source:
        described = references[BASELINE] = describe(source)
        found = baseline_attempts(evaluation, source, described["notes"].append)
        described["further_trials"] = found.further
        yield from scored_baseline(evaluation, source, found, served_by, described["notes"])
        answered = {row["case_id"] for row in source.runs.rows("case_id")}
        described["dropped_cases"] = sorted(answered - {case.id for case in evaluation.cases})
    if nights:
        references[NIGHTS] = describe(Source(evaluation.request.version, nights[0])) | {"nights": len(nights)}
        reuse = Reuse(served_by=served_by, notice=_notice(evaluation, len(nights) * len(evaluation.cases)))
        yield from score(evaluation, _first_trials(evaluation, nights), reuse)


def describe(source: Source) -> Details:
    details = source.runs.details
    return {
        "version": source.version,
        "source": source.runs.name,
        "pinned": source.is_pinned,
        "prompt": source.prompt,
        "git_commit": details.get("source_commit", source.runs.provenance.git_commit),
        **{key: details[key] for key in ("agent", "agent_fingerprint", "round", "models", "oldest_call", "trials")},
        "notes": [],
    }


def scored_baseline(
    evaluation: Evaluation, source: Source, found: BaselineAttempts, served_by: dict[str, list[str]], notes: list[str]
) -> Iterator[Row]:
    reuse = Reuse(_pinned_answers(source), served_by, notice=_notice(evaluation, found.stored + found.further))
    rows = (
        row | {"reference": BASELINE, "headline": row["trial"] < source.runs.details["trials"]}
        for row in score(evaluation, found.attempts, reuse)
    )
    then = []
    for row in islice(rows, found.stored):
        then.append({key: row[key] for key in ("case_id", "trial", "status")})
        yield row
    # Which further trials count is known only when all are scored.
    with open_spool(evaluation.workspace.home) as further:
        further.extend(rows)
        since = further.outcomes
        drifted = _drifted(gate_cases(pair_up(evaluation.cases, then, since))) if since else []
        set_aside = {case.id for case in drifted}
        yield from (row for row in further.rows() if row["case_id"] not in set_aside)
    if drifted:
        where = ", ".join(sorted({case.scenario for case in drifted})[:5])
        notes.append(f"{source.version} no longer behaves as it did, so its newer trials were set aside in {where}.")
    if crashes := sum(row["ending"] == Ending.CRASH and row["case_id"] not in set_aside for row in since):
        notes.append(
            f"{crashes} extra baseline trials crashed, and count as failures. `baseline pin` tries them again."
        )


def _pinned_answers(source: Source) -> dict[str, Row]:
    rows = source.runs.rows("verdicts") if source.is_pinned else ()
    verdicts = (verdict for row in rows for verdict in from_json(row["verdicts"]))
    return {call["key"]: call for verdict in verdicts for call in verdict["calls"] if "error" not in call}


def _drifted(cases: list[PairedCase]) -> list[PairedCase]:
    """The cases whose later trials contradict the stored ones: something behind the fingerprint has changed."""
    strata = [(case.baseline, case.first) for case in cases]
    if min(drop_p_value(strata), drop_p_value(stratum[::-1] for stratum in strata)) < _DRIFT_LEVEL:
        return cases
    # One case that passed once and then never is common luck. Two in one scenario are not.
    collapsed = Counter(
        case.scenario for case in cases if case.baseline.passed and not case.first.passed and case.first.scored > 2
    )
    return [case for case in cases if collapsed[case.scenario] > 1]


def _notice(evaluation: Evaluation, attempts: int) -> str:
    most = attempts * len(questions_of(evaluation.judges))
    return f"Judging the baseline's replies: at most {most} extra judge calls. They are paid once."


def _first_trials(evaluation: Evaluation, nights: list[Table]) -> Iterator[CaseAttempt]:
    """Each night's, numbered from the last night."""
    seen: Counter[str] = Counter()
    for number, night in enumerate(nights):
        for case, row in at_todays_prices(evaluation, night):
            if row["trial"] == 0 and row["ending"] != Ending.ERROR:
                said = digest([case.id, row["reply"]])
                # A reply keeps its verdict from its own night, unless it is a repeat.
                yield case, row | {"trial": number, "reference": NIGHTS, "headline": number == 0, "repeat": seen[said]}
                seen[said] += 1


STAGE = Stage(
    "baseline",
    "What this version is compared with. One row is one past attempt of the baseline, or of an earlier night, "
    "scored by this version's checks and judges.",
    inputs=_inputs,
    build=_build,
    follows=("split_cases", "judge_verdicts"),
    other_sources=_sources,
    code=lambda evaluation: evaluation.check_code,
)
