"""What an attempt that did not complete had already done wrong, and could not have undone by going on."""

from dataclasses import replace

from eval_assets.checks import actions, trajectory
from eval_assets.checks.finding import CheckContext, Finding
from eval_assets.status import Status


def breaches(context: CheckContext) -> dict[str, Finding]:
    expect, result = context.case.expect, context.result
    if not (result.tool_calls or result.effects):
        return {}
    # Only the bans and ceilings are kept: a call or an effect that is missing might still have come.
    happened = {name.casefold() for name, value in (result.effects or {}).items() if actions.has_happened(value)}
    limits = {
        "effects": {name: value for name, value in (expect.effects or {}).items() if name.casefold() in happened},
        "tool_counts": {tool: span.model_copy(update={"min": 0}) for tool, span in expect.tool_counts.items()},
    }
    so_far = replace(context, case=replace(context.case, expect=expect.model_copy(update=limits)))
    findings = {
        "must_not_call": actions.must_not_call(so_far),
        "effects": actions.effects(so_far),
        "tool_counts": trajectory.tool_counts(so_far),
        **({} if expect.max_steps is None else {"max_steps": trajectory.max_steps(so_far)}),
    }
    return {name: finding for name, finding in findings.items() if finding.status is Status.FAIL}
