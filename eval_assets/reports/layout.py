"""Plain sentences and tables, for Markdown and the terminal to draw."""

import re
from dataclasses import dataclass
from typing import Any

_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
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


def literal(text: str) -> str:
    """Escape codes and direction overrides are shown, not obeyed."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def percent(rate: float | None) -> str:
    if rate is None:
        return NONE
    # Rounding must not turn "all but one" into 100%, or "one" into 0%.
    return f"{min(max(rate, 0.001), 0.999) if 0 < rate < 1 else rate:.1%}"


def interval(estimate: dict[str, Any]) -> str:
    return NONE if estimate["low"] is None else f"{percent(estimate['low'])} – {percent(estimate['high'])}"


def amount(value: float | None) -> str:
    if value is None:
        return NONE
    return f"{value:,.2f}" if abs(value) >= 1 else f"{float(f'{value:.3g}'):.9f}".rstrip("0").rstrip(".")
