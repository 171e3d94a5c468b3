"""`baseline`: the attempts that a version is compared with, scored by that version's own checks and judges."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from pydantic_core import from_json

from eval_assets.fingerprint import digest
from eval_assets.pipeline.attempts import CaseAttempt
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.differences import judges_gone
from eval_assets.pipeline.gate.extra_trials import BaselineAttempts, baseline_attempts
from eval_assets.pipeline.gate.pairing import Pair, count, pair_up
from eval_assets.pipeline.gate.references import BASELINE, NIGHTS, Source, baseline_sources, earlier_nights
from eval_assets.pipeline.gate.repricing import at_todays_prices
from eval_assets.pipeline.gate.rewording import stand_ins
from eval_assets.pipeline.scoring.asker import Reuse
from eval_assets.pipeline.scoring.outcomes import score
from eval_assets.pipeline.scoring.rules import rule_inputs
from eval_assets.pipeline.scoring.verdicts import questions_of
from eval_assets.pipeline.spool import open_spool
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.stats.exact import differ
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row, Table
from eval_assets.suite.case import Case

_DRIFT_LEVEL = 0.002


def _inputs(evaluation: Evaluation) -> dict[str, str]:
    sources, gate = baseline_sources(evaluation), evaluation.suite.settings.gate
    return rule_inputs(evaluation) | {
        "the baseline": digest({name: [s.version, s.runs.content_digest] for name, s in sources.items()}),
        "the earlier nights": digest([table.name for table in earlier_nights(evaluation)]),
        "the gate's settings": digest(gate.model_dump(exclude={"zero_tolerance", "margin"})),
    }


def _sources(evaluation: Evaluation) -> Parents:
    stored = {name: source.runs for name, source in baseline_sources(evaluation).items() if not source.is_pinned}
    nights = {f"night {number}": table for number, table in enumerate(earlier_nights(evaluation), start=1)}
    return nights | {"agent_runs" if name == BASELINE else name: runs for name, runs in stored.items()}


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    details.update(baseline_asked=evaluation.request.baseline, nights_asked=evaluation.request.nights)
    details.update(references={}, retry=0)
    # A verdict from a model that has since been replaced would put the two sides before different judges.
    for row in _scored_references(evaluation, parents["judge_verdicts"].details["served_by"], details["references"]):
        details["retry"] += row["status"] == Status.ERROR
        yield row


def _scored_references(evaluation: Evaluation, served_by: dict[str, list[str]], references: Details) -> Iterator[Row]:
    sources, nights = baseline_sources(evaluation), earlier_nights(evaluation)
    for name, source in sources.items():
        described = references[name] = describe(source)
        found = baseline_attempts(evaluation, source, described["notes"].append, len(sources))
        described.update(further_trials=found.further, is_current=found.is_current)
        described["judges_gone"] = judges_gone(evaluation, source)
        answered = set()
        for row in scored_baseline(evaluation, source, found, served_by, described["notes"]):
            answered.add(row["case_id"])
            yield row | {"reference": name}
        dropped = set(source.runs.column("case_id")) - {case.id for case in evaluation.cases}
        for row in stand_ins(evaluation, source, answered):
            dropped.discard(row["earlier_id"])
            yield row | {"reference": name}
        described["dropped_cases"] = sorted(dropped)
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
        "inputs": source.runs.provenance.inputs,
        "code": details.get("code", {}),
        "judges_gone": [],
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
        drifted = _drifted(pair_up(evaluation.cases, then, since)) if since else []
        set_aside = {case.id for case in drifted}
        yield from (row for row in further.rows() if row["case_id"] not in set_aside)
    if drifted:
        where = ", ".join(sorted({case.scenario for case in drifted})[:5])
        notes.append(f"{source.version} no longer behaves as it did, so its newer trials were set aside in {where}.")
    if crashes := sum(row["ending"] == Ending.CRASH and row["case_id"] not in set_aside for row in since):
        notes.append(f"{crashes} extra baseline trials crashed, and count as failures.")


def _pinned_answers(source: Source) -> dict[str, Row]:
    rows = source.runs.rows("verdicts") if source.is_pinned else ()
    verdicts = (verdict for row in rows for verdict in from_json(row["verdicts"]))
    return {call["key"]: call for verdict in verdicts for call in verdict["calls"] if "error" not in call}


def _drifted(pairs: list[Pair]) -> list[Case]:
    """The cases whose later trials contradict the stored ones: something behind the fingerprint has changed."""
    counts = [(pair.case, count(pair.baseline), count(pair.candidate)) for pair in pairs if not pair.left_out]
    # Only cases that may have turned round wholly count here. A merely lucky run is what more trials correct.
    strata = [(then, since) for _, then, since in counts]
    could_have_broken = [(then, since) for then, since in strata if then.passed + since.passed <= then.scored]
    could_have_mended = [(then, since) for then, since in strata if then.passed + since.passed >= since.scored]
    if differ(could_have_broken, _DRIFT_LEVEL) or differ(could_have_mended, _DRIFT_LEVEL):
        return [case for case, *_ in counts]
    collapsed = [case for case, then, since in counts if then.passed and not since.passed and since.scored > 2]
    # In a noisy agent, one case that passed once and then never is common luck. Two in one scenario are not.
    is_noisy = sum(0 < since.passed < since.scored for _, since in strata) >= len(collapsed)
    by_scenario = Counter(case.scenario for case in collapsed)
    return [case for case, *_ in counts if by_scenario[case.scenario] > (1 if is_noisy else 0)]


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
