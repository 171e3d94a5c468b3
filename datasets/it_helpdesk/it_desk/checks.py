"""This suite's own checks. A case asks for them under `expect.extra`."""

import re

from eval_assets import CheckContext, Finding

_MAX_QUESTION_BYTES = 240  # About 40 English words, or 80 Chinese characters.


def offers_action(context: CheckContext) -> Finding | None:
    wanted = (context.case.expect.extra or {}).get("offers")
    if wanted is None:
        return None
    offered = [action["name"] for action in context.result.actions]
    return Finding.of(wanted in offered, expected=f"offers {wanted}", observed=", ".join(offered) or "no action")


def asks_one_question(context: CheckContext) -> Finding | None:
    if not (context.case.expect.extra or {}).get("asks_back"):
        return None
    reply = context.result.reply
    questions = len(re.findall("[?？]+", reply))
    passed = questions == 1 and len(reply.encode()) <= _MAX_QUESTION_BYTES
    return Finding.of(passed, expected="one short question", observed=f"{questions} in {len(reply)} characters")
