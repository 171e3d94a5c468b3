"""What a reader must know before trusting the numbers."""

from collections.abc import Iterator
from typing import Any

from eval_assets.status import Status
from eval_assets.text.listing import listed

Facts = dict[str, Any]


def notes_on(summary: Facts, scope: Facts, runs: Facts, verdicts: Facts) -> list[str]:
    return [*_on_scope(summary, scope), *_on_agent(runs, summary["transcripts_hidden"]), *_on_judges(runs, verdicts)]


def _on_scope(summary: Facts, scope: Facts) -> Iterator[str]:
    if summary["stale"]:
        yield f"These results are stale: {'; '.join(summary['stale'])}."
    if scope["only"]:
        yield f"Partial run: only {', '.join(scope['only'])}. The {scope['cases_left_out']} other cases are unscored."
    if scope["no_judge"]:
        yield "Partial run: no judge was asked."
    if crashes := summary["crashes"]:
        yield f"{crashes} of the attempts crashed. A crash is a result, and is kept as a reply is. --fresh asks again."
    if unscored := list(dict.fromkeys(r["case_id"] for r in summary["results"] if r["status"] == Status.ERROR)):
        yield f"These cases have attempts that could not be scored: {listed(unscored)}."
    if uses := summary["test_split_uses"]:
        yield f"The test split has been used {'once' if uses == 1 else f'{uses} times'} (test-split.log)."
    if summary["transcripts_hidden"]:
        yield "Transcripts are hidden, since reading them turns test into dev. `report --show-test` shows and logs it."


def _on_agent(runs: Facts, is_hidden: bool) -> Iterator[str]:
    if count := runs["crashed_before"]:
        yield f"{count} of the attempts had crashed in an earlier run and were tried again."
    if count := runs.get("recovered"):
        yield f"{count} of the attempts ended in an error at first, and were answered when they were tried again."
    if changed := runs.get("changed_while_running"):
        names = ", ".join(list(changed)[:3])
        yield f"{names} changed while the agent ran. If the agent writes there, add it to `agent.ignore`."
    if runs.get("runs_again"):
        yield (
            f"The agent reached {listed(runs['reached'])}, which cannot be seen into, so every run calls it again. "
            "To reuse its replies, set `agent.revision`."
        )
    if count := runs.get("resumed"):
        yield f"{count} replies are from an unfinished run, begun {runs['oldest_call']}. --fresh asks again."
    if refused := runs["adaptations"]:
        yield f"The agent ran without {', '.join(refused)}, which its model refuses."
    if count := runs["cut_off"]:
        yield f"{count} of the replies were cut off by the model's token limit or its content filter."
    if warnings := runs["warnings"]:
        first = "" if is_hidden else f" First: {warnings[0]}"
        yield f"After {len(warnings)} of the attempts state may have leaked into the next.{first}"
    if unknown := runs.get("unknown_case_ids"):
        yield f"{len(unknown)} recorded case ids are not in the dataset and were not scored, such as {unknown[0]}."
    if len(runs["models"]) > 1:
        yield f"More than one model answered: {', '.join(runs['models'])}."


def _on_judges(runs: Facts, verdicts: Facts) -> Iterator[str]:
    agents_models = _model_names(runs["agent"], runs["models"])
    for name, judge in verdicts["judges"].items():
        if judge["kind"] == "lexical":
            yield f"Judge {name} is lexical: it compares words and numbers, and is no model's judgement."
        if shared := sorted(agents_models & {*judge["models"], *(model["model"] for model in judge["asked"])}):
            yield f"Judge {name} is the agent's own model ({shared[0]}), and may favour its replies."
        if count := judge["evidence_cut"]:
            limit = f"{judge['max_evidence_chars']} characters"
            yield f"Judge {name} saw evidence cut to {limit} in {count} attempts. Raise its `max_evidence_chars`."
        if queue := judge["queue"]:
            yield f"Panel {name} had no majority on {len(queue)} of the attempts. They wait for a person in `view`."
        if refused := judge["adaptations"]:
            yield f"Judge {name} ran without {', '.join(refused)}, which its model refuses."


def _model_names(settings: Facts, served: list[str]) -> set[str]:
    return {*served, *([settings["model"]["model"]] if "model" in settings else [])}
