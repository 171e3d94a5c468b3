"""`baseline`: the attempts that a version is compared with, scored by that version's own checks and judges."""

from collections import Counter

from pydantic_core import from_json

from eval_assets.fingerprint import digest
from eval_assets.pipeline.attempts import CaseAttempt, stored_attempts
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.extra_trials import baseline_attempts
from eval_assets.pipeline.gate.pairing import gate_cases, pair_up
from eval_assets.pipeline.gate.references import BASELINE, NIGHTS, Source, baseline_source, earlier_nights
from eval_assets.pipeline.scoring.asker import Reuse
from eval_assets.pipeline.scoring.outcomes import score
from eval_assets.pipeline.scoring.rules import rule_inputs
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


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> list[Row]:
    # A verdict from a model that has since been replaced would put the two sides before different judges.
    served_by = parents["judge_verdicts"].details["served_by"]
    source, nights = baseline_source(evaluation), earlier_nights(evaluation)
    details.update(baseline_asked=evaluation.request.baseline, nights_asked=evaluation.request.nights, references={})
    rows: list[Row] = []
    if source:
        described = details["references"][BASELINE] = describe(source)
        rows += scored_baseline(evaluation, source, served_by, described["notes"])
        answered = {row["case_id"] for row in source.runs.rows("case_id")}
        described["dropped_cases"] = sorted(answered - {case.id for case in evaluation.cases})
    if nights:
        details["references"][NIGHTS] = describe(Source(evaluation.request.version, nights[0])) | {
            "nights": len(nights)
        }
        rows += _scored_nights(evaluation, nights, served_by)
    details["retry"] = sum(row["status"] == Status.ERROR for row in rows)
    return rows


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
    evaluation: Evaluation, source: Source, served_by: dict[str, list[str]], notes: list[str]
) -> list[Row]:
    stored, further = baseline_attempts(evaluation, source, notes.append)
    verdicts = [verdict for _, row in stored for verdict in from_json(row.get("verdicts") or "[]")]
    known = {call["key"]: call for verdict in verdicts for call in verdict["calls"] if "error" not in call}
    rows = score(evaluation, stored + further, Reuse(known, served_by, notice=_notice(evaluation, stored + further)))
    then, since = rows[: len(stored)], rows[len(stored) :]
    if drifted := _drifted(gate_cases(pair_up(evaluation.cases, then, since))):
        where = ", ".join(sorted({case.scenario for case in drifted})[:5])
        notes.append(f"{source.version} no longer behaves as it did, so its newer trials were set aside in {where}.")
        set_aside = {case.id for case in drifted}
        since = [row for row in since if row["case_id"] not in set_aside]
    if crashes := sum(row["ending"] == Ending.CRASH for row in since):
        notes.append(
            f"{crashes} extra baseline trials crashed, and count as failures. `baseline pin` tries them again."
        )
    return [
        row | {"reference": BASELINE, "headline": row["trial"] < source.runs.details["trials"]} for row in then + since
    ]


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


def _notice(evaluation: Evaluation, attempts: list[CaseAttempt]) -> str:
    most = len(attempts) * sum(len(judge.questions) for judge in evaluation.judges.values())
    return f"Judging the baseline's replies: at most {most} extra judge calls. They are paid once."


def _scored_nights(evaluation: Evaluation, nights: list[Table], served_by: dict[str, list[str]]) -> list[Row]:
    """Each night's first trial, numbered from the last night."""
    attempts: list[CaseAttempt] = [
        (case, row | {"trial": number, "reference": NIGHTS, "headline": number == 0})
        for number, night in enumerate(nights)
        for case, row in stored_attempts(evaluation.cases, night)
        if row["trial"] == 0 and row["ending"] != Ending.ERROR
    ]
    seen: Counter[tuple[str, str]] = Counter()
    for case, row in attempts:  # a reply keeps its verdict from its own night, unless it is a repeat
        row["repeat"] = seen[case.id, row["reply"]]
        seen[case.id, row["reply"]] += 1
    return score(evaluation, attempts, Reuse(served_by=served_by, notice=_notice(evaluation, attempts)))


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
