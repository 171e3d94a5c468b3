"""DeepEval on one shared aiohttp client, with no cache file, no display and no time-outs."""

import asyncio
import os
import re

from work import CRITERIA, ENDPOINT, FACTS, IN_FLIGHT, INPUTS


def main() -> None:
    from deepeval import evaluate, metrics
    from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
    from deepeval.models import OpenAIModel
    from deepeval.test_case import LLMTestCase, SingleTurnParams
    from openai import AsyncOpenAI, DefaultAioHttpClient

    # Its `evaluate` runs on the current loop, which the client's connections belong to.
    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    connections = DefaultAioHttpClient()
    agent, due, answered = AsyncOpenAI(**ENDPOINT, http_client=connections), iter(INPUTS), []

    async def call_agent() -> None:
        for text in due:
            said = await agent.chat.completions.create(model="agent", messages=[{"role": "user", "content": text}])
            answered.append(LLMTestCase(input=text, actual_output=said.choices[0].message.content))

    loop.run_until_complete(asyncio.wait([loop.create_task(call_agent()) for _ in range(IN_FLIGHT)]))
    free = {"cost_per_input_token": 0, "cost_per_output_token": 0}
    judge = OpenAIModel("judge", **ENDPOINT, **free, async_http_client=connections)
    shown = [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT]
    checks = [metrics.PatternMatchMetric(f"(?s).*{re.escape(fact)}.*") for fact in FACTS]
    for name, text in CRITERIA.items():  # given `criteria`, it would make a further call to write the steps
        checks.append(metrics.GEval(name, shown, evaluation_steps=[text], model=judge, strict_mode=True))
    quiet = dict.fromkeys(("show_indicator", "print_results", "inspect_after_run"), False)
    outcome = evaluate(
        answered,
        checks,
        async_config=AsyncConfig(max_concurrent=IN_FLIGHT // len(CRITERIA)),
        display_config=DisplayConfig(**quiet, results_folder="out"),
        cache_config=CacheConfig(write_cache=False),
    )
    assert sum(result.success for result in outcome.test_results) == len(INPUTS)
    loop.run_until_complete(agent.close())


if __name__ == "__main__":
    for switch in ("TELEMETRY_OPT_OUT", "DISABLE_DOTENV", "DISABLE_TIMEOUTS"):  # read on import
        os.environ[f"DEEPEVAL_{switch}"] = "1"
    for name in ("CONFIDENT_API_KEY", "DEEPEVAL_UPDATE_WARNING_OPT_IN"):
        os.environ.pop(name, None)
    main()
