"""Judging a part of the attempts at a time, since all their transcripts may not fit in memory."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from typing import Any

from pydantic_core import to_json

from eval_assets.judges.question import Question
from eval_assets.pipeline.attempts import CaseAttempt
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.scoring.asker import Asker, Reuse, open_asker
from eval_assets.pipeline.workers import in_parallel, run_interruptibly

_MOST_REQUESTS, _MOST_BYTES = 10_000, 64 * 2**20
_FOR_BATCHES = 5
_Worker = Callable[[Asker], Coroutine[Any, Any, None]]


def in_parts(
    evaluation: Evaluation, questions: list[Question], attempts: Iterable[CaseAttempt]
) -> Iterator[list[CaseAttempt]]:
    """The Batch API gets larger ones, since each may wait for hours."""
    models = evaluation.suite.settings.models
    scale = _FOR_BATCHES if any(models[question.model_name].batch for question in questions) else 1
    part, size = [], 0
    for case, run in attempts:
        part.append((case, run))
        size += len(to_json(run))
        if len(part) * max(len(questions), 1) >= _MOST_REQUESTS * scale or size >= _MOST_BYTES * scale:
            yield part
            part, size = [], 0
    if part:
        yield part


@contextmanager
def asking(evaluation: Evaluation, reuse: Reuse) -> Iterator[Callable[[_Worker, list[Question], int], None]]:
    """Gives a function that runs enough copies of a worker for so many tasks. Connections last from part to part."""
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()

        def run(worker: _Worker, questions: list[Question], tasks: int) -> None:
            run_interruptibly(runner, in_parallel(ask.width(questions, tasks), partial(worker, ask)))

        try:
            ask = run_interruptibly(runner, stack.enter_async_context(open_asker(evaluation, reuse)))
            yield run
        finally:
            run_interruptibly(runner, stack.aclose())
