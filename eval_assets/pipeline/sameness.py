"""Whether today's agent is the one that made a past run."""

from eval_assets.errors import UsageError
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.input_names import AgentInput
from eval_assets.store.tables import Table


def still_holds(evaluation: Evaluation, runs: Table) -> bool:
    """Whether further trials of `runs` may be made with this version's agent: all that can be seen is unchanged."""
    try:
        subject = evaluation.subject
    except UsageError:  # its prompt or its code is gone
        return False
    fingerprint = runs.details["agent_fingerprint"]
    if subject.code:
        state = runs.provenance.inputs.get(AgentInput.CODE, "")
        return subject.fingerprint_in(state) == fingerprint and subject.code.holds(state, runs.details)
    if evaluation.is_opaque and runs.details["round"] not in evaluation.workspace.rounds_sampled:
        return False  # nothing of a service can be seen
    return bool(subject.fingerprint == fingerprint)
