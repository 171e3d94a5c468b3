"""What did the reply say?"""

from eval_assets.checks.finding import CheckContext, Finding
from eval_assets.text.matching import contains, find


def facts(context: CheckContext) -> Finding:
    wanted = context.case.expect.facts
    missing = [fact for fact in wanted if not contains(context.result.reply, fact)]
    return Finding.of(not missing, "; ".join(wanted), f"missing: {'; '.join(missing)}" if missing else "all present")


def forbid(context: CheckContext) -> Finding:
    banned = context.case.expect.forbid
    said = [match for phrase in banned if (match := find(context.result.reply, phrase)) is not None]
    return Finding.of(not said, f"none of: {'; '.join(banned)}", f"says: {'; '.join(said)}" if said else "none present")
