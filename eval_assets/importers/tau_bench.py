"""tau-bench and tau2-bench results: one case for each task, and one recording for each trial."""

import math
import re
from collections.abc import Iterator
from typing import Any

from eval_assets.agents.transcript import spoken_turns, tool_calls_in
from eval_assets.importers.bundle import Bundle, Json
from eval_assets.importers.conversation import summed_usage, user_side
from eval_assets.importers.source import Record, Source

_TAU = "tau-bench's", "A tau-bench results file is a JSON list of records with task_id, trial, reward, info and traj."
_TAU2 = "tau2-bench's", "A tau2-bench results file is a JSON object with info, tasks and simulations."
_SIGNAL = re.compile(r"###[A-Z-]+###")


def is_tau_bench(first: Record) -> bool:
    return first.has("task_id", "traj")


def is_tau2_bench(first: Record) -> bool:
    return first.has("tasks", "simulations")


def read_tau_bench(source: Source) -> Bundle:
    bundle = Bundle()
    instructions: dict[Any, str | None] = {}
    for record in source.records:
        with record.read_as(*_TAU) as run:
            # A run that crashed has no `task`; another trial of it usually does.
            instruction = (run["info"].get("task") or {}).get("instruction")
            instructions[run["task_id"]] = instructions.get(run["task_id"]) or instruction
            bundle.prompt = bundle.prompt or next((m["content"] for m in run["traj"] if m["role"] == "system"), "")
    for record in source.records:
        with record.read_as(*_TAU) as run:
            messages = [message for message in run["traj"] if message["role"] != "system"]
            result = _result(messages, run["reward"]) | {"trial": run["trial"]}
            bundle.add_run(record.place, _case(run["task_id"], instructions[run["task_id"]]), result, _said(messages))
    return bundle


def read_tau2_bench(source: Source) -> Bundle:
    bundle = Bundle()
    for record in source.records:
        with record.read_as(*_TAU2) as results:
            instructions = {task["id"]: task["user_scenario"]["instructions"] for task in results["tasks"]}
            bundle.prompt = results["info"]["environment_info"]["policy"]
            model = results["info"]["agent_info"].get("llm")
            runs = [Record(f"{source.path}: simulation {n}", run) for n, run in enumerate(results["simulations"], 1)]
        for simulation in runs:
            with simulation.read_as(*_TAU2) as run:
                _add_simulation(
                    bundle, simulation.place, run, _case(run["task_id"], instructions[run["task_id"]]), model
                )
    return bundle


def _add_simulation(bundle: Bundle, place: str, run: Json, case: Json, model: str | None) -> None:
    if run.get("termination_reason") == "infrastructure_error" or not run.get("reward_info"):
        bundle.note(f"{place} was never scored, so that trial of {case['id']} is left out.")
        bundle.add_unanswered(place, case)
        return
    messages = list(_agent_side(run["messages"]))
    # `duration` is no latency of the agent's: it holds the simulated user's time too.
    result = _result(messages, run["reward_info"]["reward"]) | {
        "trial": run.get("trial"),
        "cost": run.get("agent_cost"),
        "model": model,
        "usage": summed_usage(message.get("usage") for message in run["messages"] if message["role"] == "assistant"),
    }
    bundle.add_run(place, case, result, _said(messages))


def _agent_side(messages: list[Json]) -> Iterator[Json]:
    """As Chat Completions messages, without the tools that the simulated user called."""
    for message in (single for entry in messages for single in entry.get("tool_messages") or [entry]):
        role, content = message["role"], message.get("content")
        if role == "tool" and message.get("requestor", "assistant") == "assistant":
            if message.get("error") and not str(content).startswith("Error:"):
                content = f"Error: {content}"
            yield {"role": role, "tool_call_id": message["id"], "content": content}
        elif role == "assistant" and message.get("tool_calls"):
            calls = [{key: call[key] for key in ("id", "name", "arguments")} for call in message["tool_calls"]]
            yield {"role": role, "content": content, "tool_calls": calls}
        elif role in ("user", "assistant") and content:
            yield {"role": role, "content": content}


def _case(task_id: Any, instruction: Any) -> Json:
    return {"id": f"task-{task_id}", "input": instruction or f"task-{task_id}"}


def _said(messages: list[Json]) -> Json | None:
    """The case's own input is what the simulated user was told, and not what it said."""
    texts = [_SIGNAL.sub("", text).strip() for role, text in spoken_turns(messages) if role == "user"]
    return user_side([{"role": "user", "content": text} for text in texts]) if any(texts) else None


def _result(messages: list[Json], reward: float) -> Json:
    calls = tool_calls_in(messages)
    replies = [text for role, text in spoken_turns(messages) if role == "assistant"]
    handed_off = any(call["name"] == "transfer_to_human_agents" for call in calls)
    return {
        "reply": replies[-1] if replies else "",
        "outcome": "escalated" if handed_off else "answered",
        # The benchmarks' own test of success.
        "scores": {"reward": math.isclose(reward, 1, abs_tol=1e-6)},
        "tool_calls": calls,
        "messages": messages,
    }
