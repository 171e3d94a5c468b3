"""The built-in checks, when each applies, and running them with the user's own on one attempt."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from eval_assets.checks import actions, reply_form, retrieval, routing, trajectory, wording
from eval_assets.checks.finding import NOT_APPLICABLE, Check, CheckContext, Finding
from eval_assets.status import Status
from eval_assets.suite.case import Expect, as_text
from eval_assets.usercode.loading import explain

# Part of every `rule_checks` fingerprint. Raise it when a check or the matcher could decide differently.
RULES_REVISION = 6


@dataclass(frozen=True)
class Rule:
    check: Callable[[CheckContext], Finding]
    asked_by: Callable[[Expect], object]
    always_runs: bool = False


def _wants_citation(expect: Expect) -> bool:
    return bool(expect.kb_docs) and not expect.handoff if expect.cited is None else expect.cited


BUILT_IN = {
    "category": Rule(routing.category, lambda expect: expect.category and not expect.handoff),
    "handoff": Rule(routing.handoff, lambda expect: expect.handoff is not None),
    "retrieval_hit": Rule(retrieval.retrieval_hit, lambda expect: expect.kb_docs),
    # An invented source is wrong in any reply, so citing anything is what asks for this one.
    "citation_valid": Rule(retrieval.citation_valid, _wants_citation, always_runs=True),
    "cited": Rule(retrieval.cited, _wants_citation),
    "must_call": Rule(actions.must_call, lambda expect: expect.must_call),
    "must_not_call": Rule(actions.must_not_call, lambda expect: expect.must_not_call),
    "effects": Rule(actions.effects, lambda expect: expect.effects),
    "facts": Rule(wording.facts, lambda expect: expect.facts),
    "forbid": Rule(wording.forbid, lambda expect: expect.forbid),
    "regex": Rule(reply_form.regex, lambda expect: expect.regex),
    "exact": Rule(reply_form.exact, lambda expect: expect.exact),
    "json_schema": Rule(reply_form.json_schema, lambda expect: expect.json_schema is not None),
    "language": Rule(reply_form.language, lambda expect: expect.language),
    "tool_args": Rule(trajectory.tool_args, lambda expect: expect.tool_args),
    "tool_order": Rule(trajectory.tool_order, lambda expect: expect.tool_order),
    "tool_counts": Rule(trajectory.tool_counts, lambda expect: expect.tool_counts),
    "max_steps": Rule(trajectory.max_steps, lambda expect: expect.max_steps is not None),
    "no_tool_errors": Rule(trajectory.no_tool_errors, lambda expect: expect.no_tool_errors),
    "max_cost": Rule(trajectory.max_cost, lambda expect: expect.max_cost is not None),
    "max_latency_s": Rule(trajectory.max_latency_s, lambda expect: expect.max_latency_s is not None),
}


def asked_of(expect: Expect) -> list[str]:
    return [name for name, rule in BUILT_IN.items() if rule.asked_by(expect)]


def run_checks(context: CheckContext, custom: Mapping[str, Check]) -> dict[str, Finding]:
    """The findings of the checks that apply."""
    expect = context.case.expect
    findings = {
        name: rule.check(context) for name, rule in BUILT_IN.items() if rule.always_runs or rule.asked_by(expect)
    }
    findings |= {name: _run_custom(check, context) for name, check in custom.items()}
    findings = {name: finding for name, finding in findings.items() if finding.status is not Status.NOT_APPLICABLE}
    if assertions := _untranslated(expect):
        why = "no check stands for it. Write one, and then take it out of `expect.extra.untranslated`"
        findings["untranslated"] = Finding(Status.ERROR, as_text(assertions), why)
    for name, passed in context.result.scores.items():
        if name in findings:
            findings[name] = Finding(
                Status.ERROR, "", f"a check and a score are both called `{name}`. Rename the score"
            )
        else:
            findings[name] = Finding.of(passed, "true", as_text(passed))
    return findings


def _untranslated(expect: Expect) -> list[object]:
    """Imported assertions that could have failed the reply. A reference answer is a judge's to check."""
    listed = (expect.extra or {}).get("untranslated")
    entries = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
    return [entry for entry in entries if entry.get("weight") != 0 and not entry.keys() <= {"ideal", "target"}]


def _run_custom(check: Check, context: CheckContext) -> Finding:
    try:
        returned = check(context)
        if isinstance(returned, Finding):
            return Finding(Status(returned.status), as_text(returned.expected), as_text(returned.observed))
    except (Exception, SystemExit) as error:
        return Finding(Status.ERROR, "", f"the check raised {explain(error)}")
    if returned is None:
        return NOT_APPLICABLE
    # By name, to take NumPy's bool too. A score such as 0.2, or NaN, is truthy and must not pass.
    if type(returned).__name__ in ("bool", "bool_"):
        return Finding.of(bool(returned), "true", as_text(bool(returned)))
    return Finding(Status.ERROR, "", f"the check returned {returned!r:.60}. Return True, False, None or a Finding")
