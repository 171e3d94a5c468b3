"""A finding that rests on a field which `agent.response` looked for and did not find."""

from eval_assets.checks.finding import CheckContext, Finding
from eval_assets.status import Status


def unless_unknown(field: str, context: CheckContext, finding: Finding, *, is_settled: bool) -> Finding:
    """`is_settled` says that the status would hold whatever the field was, as another turn may show."""
    if is_settled or not context.result.is_unknown(field):
        return finding
    why = f"`agent.response.{field}` found nothing in the answer. Mend it, or give it a default with `||`"
    return Finding(Status.ERROR, finding.expected, why)
