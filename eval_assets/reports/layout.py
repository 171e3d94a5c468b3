"""Plain sentences and tables, for Markdown and the terminal to draw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

NONE = "–"


@dataclass(frozen=True)
class Grid:
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    numeric: tuple[int, ...] = ()
    """The columns that are set flush right."""

    def cut_to(self, most: int) -> "Grid":
        if len(self.rows) <= most:
            return self
        return replace(self, title=f"{self.title}, {most} of {len(self.rows)}", rows=self.rows[:most])


@dataclass(frozen=True)
class Page:
    title: str
    verdict: str
    opening: list[str]
    grids: list[Grid]
    closing: list[str]
    notes: list[str]


def one_line(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def to_the_minute(timestamp: str) -> str:
    return timestamp[:16].replace("T", " ")


def calls_made(calls: dict[str, int]) -> str:
    return f"Calls made now: {calls['agent']} agent, {calls['judge']} judge."


def percent(rate: float | None) -> str:
    return NONE if rate is None else f"{_off_the_ends(rate):.1%}"


def decimal(value: float | None) -> str:
    return NONE if value is None else f"{_off_the_ends(value):.3f}"


def _off_the_ends(rate: float) -> float:
    """Rounding must not turn "all but one" into 100%, or "one" into 0%."""
    return min(max(rate, 0.001), 0.999) if 0 < rate < 1 else rate


def interval(estimate: dict[str, Any], show: Callable[[float], str] = percent) -> str:
    return NONE if estimate["low"] is None else f"{show(estimate['low'])} – {show(estimate['high'])}"


def rate_with_interval(estimate: dict[str, Any] | None) -> str:
    if estimate is None or estimate["rate"] is None:
        return NONE
    return f"{percent(estimate['rate'])} ({interval(estimate)})"


def points(change: float) -> str:
    return f"{100 * change:+.1f}"


def amount(value: float | None) -> str:
    if value is None:
        return NONE
    if abs(value) >= 1:
        return f"{value:,.2f}"
    three_figures = float(f"{value:.3g}")
    return f"{three_figures:.9f}".rstrip("0").rstrip(".")
