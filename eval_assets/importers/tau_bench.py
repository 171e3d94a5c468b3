"""A tau-bench results file: one case for each task, and one recording for each trial."""

import json
import math
from pathlib import Path
from typing import Any

from eval_assets.agents.transcript import spoken_turns, tool_calls_in
from eval_assets.errors import UsageError, describe
from eval_assets.files import read_text
from eval_assets.importers.bundle import Bundle

_SHAPE = "A tau-bench results file is a JSON list of records with task_id, trial, reward, info and traj."


def read_tau_bench(path: Path) -> Bundle:
    try:
        records = json.loads(read_text(path, str(path)))
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}: not valid JSON ({error.msg}). {_SHAPE}") from None
    if not isinstance(records, list) or not records:
        raise UsageError(f"{path}: this format is not recognized. {_SHAPE}")
    prompt = ""
    instructions: dict[str, str] = {}
    recordings: dict[tuple[str, int], dict[str, Any]] = {}
    for number, record in enumerate(records, start=1):
        try:
            recording = _recording(record)
            # A run that crashed has no `task`; another trial of it usually does.
            instruction = (record["info"].get("task") or {}).get("instruction")
            prompt = prompt or next((m["content"] for m in record["traj"] if m["role"] == "system"), "")
        except (LookupError, TypeError, AttributeError) as error:
            raise UsageError(f"{path}: record {number} is not tau-bench's ({describe(error)}). {_SHAPE}") from None
        case_id = recording["case_id"]
        instructions[case_id] = instructions.get(case_id) or instruction or ""
        if recordings.setdefault((case_id, recording["trial"]), recording) is not recording:
            raise UsageError(f"{path}: record {number} repeats trial {recording['trial']} of {case_id}. Remove one.")
    cases = [{"id": case_id, "input": instruction or case_id} for case_id, instruction in instructions.items()]
    return Bundle(prompt, cases, list(recordings.values()))


def _recording(record: dict[str, Any]) -> dict[str, Any]:
    messages = [message for message in record["traj"] if message["role"] != "system"]
    calls = tool_calls_in(messages)
    replies = [text for role, text in spoken_turns(messages) if role == "assistant"]
    handed_off = any(call["name"] == "transfer_to_human_agents" for call in calls)
    return {
        "case_id": f"task-{record['task_id']}",
        "trial": record["trial"],
        "reply": replies[-1] if replies else "",
        "outcome": "escalated" if handed_off else "answered",
        # tau-bench's own test of success.
        "scores": {"reward": math.isclose(record["reward"], 1, abs_tol=1e-6)},
        "tool_calls": calls,
        "messages": messages,
    }
