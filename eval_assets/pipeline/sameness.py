"""Whether today's agent is the one that made a past run."""

from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.store.tables import Table


def still_holds(evaluation: Evaluation, runs: Table) -> bool:
    """Whether this version's agent is provably the one that made `runs`."""
    try:
        subject = evaluation.subject
    except UsageError:  # its prompt or its code is gone
        return False
    if evaluation.is_opaque and runs.details["round"] not in evaluation.workspace.rounds_sampled:
        return False
    if subject.code is None or "code" not in runs.details:
        return bool(subject.fingerprint == runs.details["agent_fingerprint"])
    return subject.definition == runs.details["definition"] and subject.code.is_unchanged(runs.details["code"])
