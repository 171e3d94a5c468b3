"""Errors that the user can mend. They are shown without a traceback, with exit code 2."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class UsageError(Exception):
    """One or more problems, each naming the place, the cause and what to do."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(dict.fromkeys(problems))

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Problems(list[str]):
    """Gathers problems, so that the user sees all of them at once."""

    @contextmanager
    def collect(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            self.extend(error.problems)

    def raise_any(self) -> None:
        if self:
            raise UsageError(*self)


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    matches = get_close_matches(name.lower(), list(known), n=1, cutoff=cutoff)
    return matches[0] if matches else None


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown …": the nearest known name, or else the first few."""
    names = list(known)
    if match := nearest(name, names):
        return f"Did you mean `{match}`?"
    return f"Known: {', '.join(names[:30])}{', …' if len(names) > 30 else ''}." if names else "None is defined."


def problems_of(error: Exception) -> list[str]:
    """Of a UsageError or an OSError."""
    return error.problems if isinstance(error, UsageError) else [f"{error}. Check the path and the disk."]


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
