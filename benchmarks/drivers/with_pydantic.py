"""pydantic-evals on one shared aiohttp client, with no progress bar."""

from pathlib import Path

import openai
import pydantic_ai
import pydantic_evals
from pydantic_ai.models.concurrency import ConcurrencyLimitedModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_evals import evaluators, reporting
from work import CRITERIA, ENDPOINT, FACTS, IN_FLIGHT, INPUTS

provider = OpenAIProvider(openai_client=openai.AsyncOpenAI(**ENDPOINT, http_client=openai.DefaultAioHttpClient()))
cap = pydantic_ai.ConcurrencyLimiter(max_running=IN_FLIGHT)  # its own cap counts cases, and not their judges' requests
agent_model, judge_model = (
    ConcurrencyLimitedModel(OpenAIChatModel(name, provider=provider), limiter=cap) for name in ("agent", "judge")
)
agent = pydantic_ai.Agent(agent_model)


async def reply_to(text: str) -> str:
    result = await agent.run(text)
    return result.output


checks = [evaluators.Contains(fact) for fact in FACTS]
checks += [evaluators.LLMJudge(text, model=judge_model, include_input=True) for text in CRITERIA.values()]
cases = [pydantic_evals.Case(inputs=text) for text in INPUTS]
dataset = pydantic_evals.Dataset(name="refunds", cases=cases, evaluators=checks)
report = dataset.evaluate_sync(reply_to, max_concurrency=IN_FLIGHT, progress=False)
Path("out.json").write_bytes(reporting.EvaluationReportAdapter.dump_json(report))
assert report.averages().assertions == 1
