"""Dropping what the user's code prints or logs while it handles test cases, since it may quote them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from typing import TextIO


@contextmanager
def quiet_on_test(split: str) -> Iterator[None]:
    if split != "test":
        yield
        return
    with redirect_stdout(_nowhere()), redirect_stderr(_nowhere()), _muted(1), _muted(2):
        yield


@contextmanager
def _muted(descriptor: int) -> Iterator[None]:
    """For child processes and compiled code. The command itself writes to copies of these descriptors."""
    kept = os.dup(descriptor)
    try:
        os.dup2(_nowhere().fileno(), descriptor)
        yield
    finally:
        os.dup2(kept, descriptor)
        os.close(kept)


@cache
def _nowhere() -> TextIO:
    """Never closed, since a log handler that the user's code made meanwhile keeps it."""
    return Path(os.devnull).open("w", encoding="utf-8", errors="replace")
