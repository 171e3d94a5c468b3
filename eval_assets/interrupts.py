"""Making Ctrl-C count. It is raised inside whatever code is running, which may log it, rename it or drop it."""

import io
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_REPEAT_S = 1.0
Handler = Callable[[int, FrameType | None], object]
_raised_by_block: list[list[BaseException]] = []


@contextmanager
def around_handlers(wrapper: Callable[[Handler, int, FrameType | None], None]) -> Iterator[None]:
    """Stop signals go to `wrapper`, along with the handler that they had. For the main thread only."""
    with ExitStack() as stack:
        for number in STOP_SIGNALS:
            if callable(usual := signal.getsignal(number)):
                stack.callback(signal.signal, number, usual)
                signal.signal(number, partial(wrapper, usual))
        yield


@contextmanager
def interruptible() -> Iterator[None]:
    """What a stop signal raises is what the block ends in. Until then it is repeated, and libraries print nothing."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    raised: list[BaseException] = []
    ended, stderr, main_thread = threading.Event(), sys.stderr, threading.get_ident()

    def repeat(number: int, first: object) -> None:
        # An inner handler that passed the signal on may be tidying up, and is left to finish.
        is_inner = getattr(first, "func", None) is not on_signal
        while not ended.wait(_REPEAT_S):
            if not (is_inner and signal.getsignal(number) is first):
                signal.pthread_kill(main_thread, number)

    def on_signal(usual: Handler, number: int, frame: FrameType | None) -> None:
        try:
            usual(number, frame)
        except BaseException as interruption:
            raised.append(interruption)
            sys.stderr = io.StringIO()
            if len(raised) == 1:
                threading.Thread(target=repeat, args=(number, signal.getsignal(number)), daemon=True).start()
            raise

    _raised_by_block.append(raised)
    try:
        with around_handlers(on_signal):
            yield
    finally:
        ended.set()
        _raised_by_block.pop()
        if raised:
            sys.stderr = stderr
            raise raised[0]


def raise_if_interrupted() -> None:
    """Call before keeping a result, which may be only what an `except:` made of the interruption."""
    for raised in _raised_by_block:
        if raised:
            raise raised[0]
