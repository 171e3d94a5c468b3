"""A baseline as one file to commit: its replies, and the verdicts that spare judging them again."""

from eval_assets.files import scratch_file
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.references import Source, pin_file
from eval_assets.pipeline.stages.baseline import scored_baseline
from eval_assets.pipeline.workspace import now
from eval_assets.status import Ending
from eval_assets.store.locks import exclusive
from eval_assets.store.tables import LooseTable, Provenance, Table, write_parquet


def pin_baseline(evaluation: Evaluation, runs: Table, notes: list[str]) -> LooseTable:
    source = Source(evaluation.request.version, runs)
    rows = [row for row in scored_baseline(evaluation, source, {}, notes) if row["ending"] != Ending.ERROR]
    provenance = Provenance(
        asset="baseline",
        inputs=runs.provenance.inputs,
        parents={},
        created_at=now(),
        dagster_run_id=runs.provenance.dagster_run_id,
        git_commit=evaluation.workspace.git_commit,
        details=runs.details | {"prompt": source.prompt, "source_commit": runs.provenance.git_commit},
    )
    pinned = pin_file(evaluation.suite.folder, source.version)
    with exclusive(evaluation.workspace.home, "pin"), scratch_file(pinned.path.parent) as scratch:
        for abandoned in scratch.parent.glob(f".{'[0-9a-f]' * 16}.tmp"):  # by a pin that was killed
            abandoned.unlink()
        # The trials of a case are much alike, and compress best side by side.
        write_parquet(scratch, provenance, sorted(rows, key=lambda row: (row["case_id"], row["trial"])), level=15)
        scratch.replace(pinned.path)
    return pinned
