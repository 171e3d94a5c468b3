"""What did the reply say?"""

from eval_assets.checks.finding import CheckContext, Finding
from eval_assets.checks.transcript import replies
from eval_assets.text.matching import contains, find


def facts(context: CheckContext) -> Finding:
    wanted, turns = context.case.expect.facts, replies(context)
    missing = [fact for fact in wanted if not any(contains(turn, fact) for turn in turns)]
    return Finding.of(not missing, "; ".join(wanted), f"missing: {'; '.join(missing)}" if missing else "all present")


def forbid(context: CheckContext) -> Finding:
    banned = context.case.expect.forbid
    matches = (find(turn, phrase, "ban") for turn in replies(context) for phrase in banned)
    said = list(dict.fromkeys(filter(None, matches)))
    return Finding.of(not said, f"none of: {'; '.join(banned)}", f"says: {'; '.join(said)}" if said else "none present")
