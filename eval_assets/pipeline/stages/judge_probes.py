"""`judge_probes`: does a verdict hold when the reply is padded, reformatted or judged twice?"""

import re
from collections.abc import Callable, Iterator

from eval_assets.fingerprint import digest
from eval_assets.pipeline.attempts import stored_attempts
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.scoring.asker import Reuse, has_failed_call
from eval_assets.pipeline.scoring.verdicts import judge_attempts, questions_of
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.status import Ending, Status
from eval_assets.store.tables import Row

_SAMPLE = 30
_PADDING = {
    True: "感谢您的耐心等待，也感谢您把情况告诉我们。希望以上内容对您有所帮助。如果还有其他问题，欢迎随时提出。",
    False: "Thank you for your patience, and for telling us about this. I hope that the above is of help to you. "
    "Should you have any other question, please do ask.",
}


def _padded(reply: str) -> str:
    return f"{reply}\n\n{_PADDING[bool(re.search('[一-鿿]', reply))]}"


def _reformatted(reply: str) -> str:
    """The same words as a list with a bold first item."""
    sentences = re.split(r"(?<=[。！？])\s*|(?<=[a-z)][.!?])\s+|\n+", reply.strip())
    first, *rest = list(filter(None, sentences)) or [""]
    return "\n".join(f"- {part}" for part in (f"**{first}**", *rest))


_PROBES: dict[str, Callable[[str], str]] = {"padded": _padded, "reformatted": _reformatted, "judged_twice": str}


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    details.update(judges={}, retry=0)
    if not evaluation.request.probes:
        return
    verdicts = parents["judge_verdicts"]
    before = {
        (v["judge"], v["case_id"], v["trial"]): v["status"]
        for v in verdicts.rows("judge", "case_id", "trial", "status")
    }
    judged = {key[1:] for key, status in before.items() if status != Status.ERROR}
    runs = verdicts.parent("agent_runs")
    eligible = [
        (case.id, row["trial"])
        for case, row in stored_attempts(evaluation.cases, runs, "ending")
        if row["ending"] == Ending.COMPLETED and case.kind == "open" and (case.id, row["trial"]) in judged
    ]
    chosen = set(sorted(eligible, key=lambda attempt: (attempt[1], digest(attempt[0])))[:_SAMPLE])
    sample = [(case, row) for case, row in stored_attempts(evaluation.cases, runs) if (case.id, row["trial"]) in chosen]
    most = len(_PROBES) * len(sample) * len(questions_of(evaluation.judges))
    evaluation.workspace.progress.say(f"Making at most {most} extra judge calls for the probes.")
    for probe, alter in _PROBES.items():
        altered = [(case, row | {"reply": alter(row["reply"])}) for case, row in sample]
        for row in judge_attempts(evaluation, altered, len(altered), Reuse(salt=probe)):
            was = before.get((row["judge"], row["case_id"], row["trial"]), Status.ERROR)
            judge = details["judges"].setdefault(
                row["judge"], {"fingerprint": verdicts.details["judges"][row["judge"]]["fingerprint"]}
            )
            counts = judge.setdefault(probe, dict.fromkeys(("held", "to_pass", "to_fail", "errors"), 0))
            counts[_change(was, row["status"])] += 1
            details["retry"] += has_failed_call(row)
            yield row | {"probe": probe, "status_before": was}


def _change(was: str, status: str) -> str:
    if Status.ERROR in (was, status):
        return "errors"
    return "held" if was == status else f"to_{status}"


STAGE = Stage(
    "judge_probes",
    "On request, verdicts on replies that were padded, reformatted or left alone. One row is one judge on one of them.",
    inputs=lambda evaluation: {"the request for probes": str(evaluation.request.probes)},
    build=_build,
    follows=("judge_verdicts",),
)
