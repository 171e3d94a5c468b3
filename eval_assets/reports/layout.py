"""Plain sentences and tables, for Markdown and the terminal to draw."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

NONE = "–"


@dataclass(frozen=True)
class Grid:
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    numeric: tuple[int, ...] = ()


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


def percent(rate: float | None) -> str:
    if rate is None:
        return NONE
    # Rounding must not turn "all but one" into 100%, or "one" into 0%.
    return f"{min(max(rate, 0.001), 0.999) if 0 < rate < 1 else rate:.1%}"


def decimal(value: float | None) -> str:
    return NONE if value is None else f"{min(max(value, 0.001), 0.999) if 0 < value < 1 else value:.3f}"


def interval(estimate: dict[str, Any], show: Callable[[float], str] = percent) -> str:
    return NONE if estimate["low"] is None else f"{show(estimate['low'])} – {show(estimate['high'])}"


def points(change: float) -> str:
    return f"{100 * change:+.1f}"


def amount(value: float | None) -> str:
    if value is None:
        return NONE
    return f"{value:,.2f}" if abs(value) >= 1 else f"{float(f'{value:.3g}'):.9f}".rstrip("0").rstrip(".")
