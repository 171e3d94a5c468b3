"""A baseline as one file to commit: its replies, and the verdicts that spare judging them again."""

from collections.abc import Iterator

from eval_assets.errors import UsageError
from eval_assets.files.writing import scratch_file
from eval_assets.pipeline.attempts import stored_attempts
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.extra_trials import baseline_attempts
from eval_assets.pipeline.gate.references import Source
from eval_assets.pipeline.gate.verdict import flaw_of, too_many_crashes
from eval_assets.pipeline.spool import open_spool
from eval_assets.pipeline.stages.baseline import scored_baseline
from eval_assets.pipeline.workspace import now
from eval_assets.stats.targets import MOST_UNSCORED
from eval_assets.status import Ending, Status
from eval_assets.store.locks import exclusive
from eval_assets.store.tables import LooseTable, Provenance, Row, Table, pin_file, write_parquet
from eval_assets.text.listing import listed


def pin_baseline(evaluation: Evaluation, runs: Table, notes: list[str]) -> LooseTable:
    source = Source(evaluation.request.version, runs)
    if crashes := too_many_crashes(runs.column("ending")):  # before its further trials are paid for
        raise _refusal(_cannot_vouch(source, crashes))
    found = baseline_attempts(evaluation, source, notes.append)
    with open_spool(evaluation.workspace.home) as spool:
        spool.extend(r for r in scored_baseline(evaluation, source, found, {}, notes) if r["ending"] != Ending.ERROR)
        _require_usable(evaluation, source, spool.outcomes)
        # The trials of a case are much alike, and compress best side by side.
        return _write_pin(evaluation, source, (spool.row(*attempt) for attempt in sorted(spool.offsets)))


def _write_pin(evaluation: Evaluation, source: Source, rows: Iterator[Row]) -> LooseTable:
    runs = source.runs
    provenance = Provenance(
        asset="baseline",
        inputs=runs.provenance.inputs,
        parents={},
        created_at=now(),
        dagster_run_id=runs.provenance.dagster_run_id,
        git_commit=evaluation.workspace.git_commit,
        details=runs.details
        | {"prompt": source.prompt, "source_commit": runs.provenance.git_commit}
        | {"scenarios": {case.id: case.scenario for case in evaluation.cases}},
    )
    pinned = pin_file(evaluation.suite.folder, source.version)
    with exclusive(evaluation.workspace.home, "pin"), scratch_file(pinned.path.parent) as scratch:
        for abandoned in scratch.parent.glob(f".{'[0-9a-f]' * 16}.tmp"):  # by a pin that was killed
            abandoned.unlink()
        write_parquet(scratch, provenance, rows, level=15)
        scratch.replace(pinned.path)
    return pinned


def _require_usable(evaluation: Evaluation, source: Source, rows: list[Row]) -> None:
    asked = {case.id for case, _ in stored_attempts(evaluation.cases, source.runs, "ending")}
    scenarios = {case.scenario for case in evaluation.cases if case.id in asked}
    scored = {row["case_id"] for row in rows if row["status"] != Status.ERROR}
    unanswered = asked - {row["case_id"] for row in rows}
    if evaluation.budget.was_cut_short:
        why = evaluation.budget.stopped or "an endpoint kept failing; mend that, and run it again"
    elif not rows or len(unanswered) > MOST_UNSCORED * len(asked):
        why = (
            f"that execution has no reply to {len(unanswered) or len(evaluation.cases)} of today's cases. "
            f"Run {source.version} again, or choose an --execution from `history`"
        )
    elif unscored := sorted(scenarios - {case.scenario for case in evaluation.cases if case.id in scored}):
        why = f"nothing could be scored in {listed(unscored)}. Mend that, and run {source.version} again"
    elif flaw := flaw_of(rows):
        why = _cannot_vouch(source, flaw)
    else:
        return
    raise _refusal(why)


def _cannot_vouch(source: Source, flaw: str) -> str:
    return f"that execution can vouch for nothing, since {flaw}. Mend that, and run {source.version} again"


def _refusal(why: str) -> UsageError:
    return UsageError(f"Nothing was pinned, and any earlier pin is kept: {why}.")
