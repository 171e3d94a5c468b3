"""The names that a report and a target may use."""

from collections.abc import Iterable

from eval_assets.checks.catalogue import BUILT_IN
from eval_assets.errors import Problems, nearest, suggest
from eval_assets.judges.kinds import pointwise_settings
from eval_assets.suite.agent_settings import ChatAgentSettings
from eval_assets.suite.folder import Suite, Version

LATENCY_PERCENTILES = {"p50_latency_s": 50, "p95_latency_s": 95}
UNBOUNDED = ("cost_per_attempt", *LATENCY_PERCENTILES)
CEILINGS = ("false_escalation_rate", *UNBOUNDED)
MEASURES = ("handoff_recall", "recall_at_k", "mrr", *CEILINGS)
TOTALS = ("agent_cost", "judge_cost", "crashes")
RESERVED = ("all_pass", *MEASURES, *TOTALS)


def judge_check(name: str) -> str:
    return f"judge_{name}"


def declared_checks(suite: Suite, judges: Iterable[str]) -> list[str]:
    return [*BUILT_IN, *suite.settings.checks.custom, *map(judge_check, judges)]


def check_names(suite: Suite, version: Version) -> None:
    """Refuses a target that cannot be measured, and a custom check whose name is taken."""
    problems, judges = Problems(), pointwise_settings(suite, version)
    for name in suite.settings.checks.custom:
        if name in (*BUILT_IN, *RESERVED, *map(judge_check, judges)):
            problems.append(f"{suite.document.place(('checks', 'custom', name))}: `{name}` is taken. Rename the check.")
    checks = declared_checks(suite, judges)
    known = ["all_pass", *checks, *MEASURES]
    # Other agents may report `scores`, whose names are not known until they run.
    may_have_scores = not isinstance(version.agent, ChatAgentSettings) or version.agent.tools
    for name, value in version.targets.items():
        place = version.place("targets", name)
        if name in judges and name not in known:
            problems.append(f"{place}: unknown target `{name}`. Did you mean `{judge_check(name)}`?")
        elif name in TOTALS or name.startswith("pass^"):
            problems.append(f"{place}: `{name}` is reported, but takes no target. Known: {', '.join(known)}.")
        elif name not in known and (not may_have_scores or nearest(name, known, cutoff=0.85)):
            problems.append(f"{place}: unknown target `{name}`. {suggest(name, known)}")
        elif value > 1 and name not in UNBOUNDED:
            problems.append(f"{place}: `{name}` is a rate from 0 to 1, not {value:g}. Write 80% as 0.8.")
    for name in suite.settings.gate.zero_tolerance or ():
        # Another version may have a judge that this one lacks.
        is_judge = name.startswith("judge_") and version.sources["judges"] is not suite.document
        if name not in checks and not is_judge and (not may_have_scores or nearest(name, checks, cutoff=0.8)):
            place = suite.document.place(("gate", "zero_tolerance"))
            problems.append(f"{place}: unknown check `{name}`. {suggest(name, checks)}")
    problems.raise_any()
