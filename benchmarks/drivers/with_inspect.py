"""Inspect AI with no display, no live log and no control server."""

import inspect_ai
from inspect_ai import model, scorer
from inspect_ai.dataset import Sample
from work import CRITERIA, ENDPOINT, FACTS, IN_FLIGHT, INPUTS


@scorer.scorer(metrics=[scorer.accuracy()])
def mentions(fact: str) -> scorer.Scorer:
    async def check(state: inspect_ai.solver.TaskState, _: scorer.Target) -> scorer.Score:
        return scorer.Score(value=fact in state.output.completion)

    return check


limit = model.GenerateConfig(max_connections=IN_FLIGHT)
agent, judge = (model.get_model(f"openai-api/local/{name}", **ENDPOINT, config=limit) for name in ("agent", "judge"))
graders = [
    scorer.model_graded_qa(template=f"{text}\n\n{{question}}\n\n{{answer}}\n\n{{instructions}}", model=judge)
    for text in CRITERIA.values()
]
task = inspect_ai.Task([Sample(text) for text in INPUTS], scorer=[*map(mentions, FACTS), *graders])
lean = dict.fromkeys(("log_realtime", "log_model_api", "score_display", "ctl_server"), False)
buffer = max(len(INPUTS) // 4, 100)
log = inspect_ai.eval(task, agent, display="none", max_samples=IN_FLIGHT, log_dir="out", log_buffer=buffer, **lean)[0]
assert {score.metrics["accuracy"].value for score in log.results.scores} == {1}
