"""The files and settings in which a candidate differs from its baseline."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.gate.references import Source
from eval_assets.pipeline.input_names import AgentInput
from eval_assets.pipeline.metrics import judge_check
from eval_assets.store.tables import Partition, Row, Table


def differences(version: str, runs: Table, baseline: Row, reworded: int) -> list[str]:
    def differs(name: AgentInput) -> bool:
        return bool(runs.provenance.inputs.get(name) != baseline["inputs"].get(name))

    agent, code = runs.details["agent"], runs.details.get("code", {})
    consulted = (name for name in code | baseline["code"] if not name.startswith("writes: "))
    files = sorted(name for name in consulted if code.get(name) != baseline["code"].get(name))
    settings = list(_settings("agent", baseline["agent"], agent))
    return [
        *[f"prompts/{version}.md"] * differs(AgentInput.PROMPT),
        *([agent["path"]] if "path" in agent and differs(AgentInput.RECORDING) else files),
        *["the files that agent.argv names"] * (agent["kind"] == "command" and differs(AgentInput.CODE)),
        *settings,
        *["agent.revision"] * differs(AgentInput.REVISION),
        *["a variable that the agent's settings read"] * (not settings and differs(AgentInput.REQUEST)),
        *[f"the wording of {reworded} of the cases"] * bool(reworded),
        *(f"{check}, which no longer judges it" for check in baseline["judges_gone"]),
    ]


def judges_gone(evaluation: Evaluation, source: Source) -> list[str]:
    """Those that judged the baseline then, and that the candidate lacks."""
    if source.is_pinned:
        then = {name for checks in set(source.runs.column("checks")) for name in from_json(checks)}
    else:
        results = evaluation.workspace.store.newest("case_results", Partition(source.version, evaluation.request.split))
        then = set(results.details["checks"]) if results else set()
    return sorted({name for name in then if name.startswith("judge_")} - set(map(judge_check, evaluation.judges)))


def _settings(name: str, then: Any, now: Any) -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then | now:
            yield from _settings(f"{name}.{key}", then.get(key), now.get(key))
    elif then != now:
        yield name
