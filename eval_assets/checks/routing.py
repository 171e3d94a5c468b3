"""Did the ticket go to the right place?"""

from eval_assets.checks.finding import CheckContext, Finding
from eval_assets.checks.unknown import unless_unknown
from eval_assets.text.matching import alternatives, normalize


def category(context: CheckContext) -> Finding:
    allowed = [name for entry in context.case.expect.category for name in alternatives(entry)]
    chosen = context.result.category
    passed = chosen is not None and normalize(chosen) in map(normalize, allowed)
    finding = Finding.of(passed, " or ".join(allowed), chosen or "no category")
    return unless_unknown("category", context, finding, is_settled=chosen is not None)


def handoff(context: CheckContext) -> Finding:
    wanted, outcome = context.case.expect.handoff, context.result.outcome
    finding = Finding.of((outcome == "escalated") == wanted, "a hand-off" if wanted else "no hand-off", outcome)
    return unless_unknown("outcome", context, finding, is_settled=outcome == "escalated")
