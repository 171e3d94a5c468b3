"""Ctrl-C during a command's Dagster run."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from unittest.mock import patch

from eval_assets.interrupts import STOP_SIGNALS, around_handlers, interruptible


@contextmanager
def interrupting_only_steps() -> Iterator[None]:
    """A stop signal waits for the next step, so that Dagster records how the run ended.

    Dagster's own handlers do likewise, but they drop one that comes after the last step or that a step catches.
    """
    waiting: list[int] = []

    @contextmanager
    def step(interruption: type[BaseException]) -> Iterator[None]:
        def interrupt(*_: object) -> None:
            raise interruption

        with around_handlers(interrupt), interruptible():
            if waiting:
                waiting.clear()
                interrupt()
            yield

    with ExitStack() as stack:
        for number in STOP_SIGNALS:
            stack.callback(signal.signal, number, signal.signal(number, lambda got, _: waiting.append(got)))
        stack.enter_context(patch("dagster._core.execution.api.capture_interrupts", nullcontext))
        stack.enter_context(patch("dagster._core.errors.raise_interrupts_as", step))
        yield
    if waiting:
        raise KeyboardInterrupt
