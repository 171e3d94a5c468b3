"""A stand-in that needs no key. Replace the body of `answer` with a call to your own agent."""

from eval_assets import AgentContext, AgentResult


def answer(question: str, context: AgentContext) -> AgentResult:
    """Replies with the first fact of the prompt whose keywords are in the question."""
    for line in context.prompt.splitlines():
        keywords, _, fact = line.removeprefix("- ").partition(": ")
        if fact and any(keyword in question.lower() for keyword in keywords.split(", ")):
            return AgentResult(reply=fact)
    return AgentResult(reply="A colleague will get back to you. 稍后会有同事联系您。", outcome="escalated")
