"""Charts as SVG text. Their colours read on light and on dark, since an image in Dagster cannot ask which it is on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from unicodedata import east_asian_width

from eval_assets.reports.layout import amount, interval, percent
from eval_assets.store.tables import Row
from eval_assets.text.literal import literal

_MUTED, _ACCENT, _BAD, _BREAK = "#7d8590", "#4a7fe0", "#e0524a", "#c98a1b"
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 480, 210, 44, 460, 22, 176
_ROW, _BAR, _LETTER = 22, 200, 7
_MOST_LABELS = 10
MOST_EXECUTIONS = 40


@dataclass(frozen=True)
class Mark:
    """A rate with its interval."""

    name: str
    rate: float | None
    low: float | None
    high: float | None
    baseline: float | None = None
    target: float | None = None
    is_bad: bool = False


def interval_bar(mark: Mark) -> str:
    return _svg(_BAR + 12, _ROW, _described(mark), _bar(mark, 6, _ROW / 2))


def rates_chart(marks: Sequence[Mark]) -> str:
    marks = [mark for mark in marks if mark.rate is not None]
    left = max((_text_width(mark.name) for mark in marks), default=0) + 16
    shapes = [_text(left + _BAR * share, 12, f"{share:.0%}", "middle") for share in (0, 0.5, 1)]
    for row, mark in enumerate(marks, start=1):
        y = (row + 0.5) * _ROW
        shapes += [
            _text(left - 12, y + 4, mark.name, "end"),
            _bar(mark, left, y),
            _text(left + _BAR + 56, y + 4, percent(mark.rate), "end"),
        ]
    has_baseline = any(mark.baseline is not None for mark in marks)
    key = "Ring: baseline. Dot: this version" if has_baseline else "Rates with their 95% intervals"
    shapes += [_text(left, (len(marks) + 1.7) * _ROW, key, "start")]
    return _svg(left + _BAR + 60, (len(marks) + 2) * _ROW, key, *shapes)


def trend_chart(executions: Sequence[Row], current: int | None = None) -> str:
    """The line is not drawn across a break, where the yardstick changed."""
    shapes, last = _rate_axis(), None
    label_every = math.ceil(len(executions) / _MOST_LABELS)
    for index, row in enumerate(executions):
        step = (_RIGHT - _LEFT) / len(executions)
        x = _LEFT + (index + 0.5) * step
        if row["breaks"]:
            why = _title(f"Break: {', '.join(row['breaks'])}")
            shapes += [_line(x - step / 2, _TOP, x - step / 2, _BOTTOM, _BREAK, why, stroke_dasharray="4 3")]
        if (len(executions) - 1 - index) % label_every == 0:
            shapes += [_text(x, _BOTTOM + 18, f"#{row['execution']}", "middle")]
        if row["all_pass"] is None:
            last = None
            continue
        if last and not row["breaks"]:
            shapes += [_line(*last, x, _y(row["all_pass"]), _ACCENT, stroke_width=1.5)]
        mark = Mark(f"#{row['execution']}", row["all_pass"], row["low"], row["high"], is_bad=row["verdict"] == "missed")
        shapes += [_point(mark, x, is_current=row["execution"] == current)]
        last = x, _y(row["all_pass"])
    return _svg(_WIDTH, _HEIGHT, "All-pass by execution", *shapes)


def cost_chart(versions: Sequence[tuple[float, Mark]], current: str, currency: str) -> str:
    """Each version's cost for one attempt, and its all-pass rate."""
    most = max(cost for cost, _ in versions)
    shapes, named = _rate_axis(), list[tuple[float, float]]()

    def x_of(cost: float) -> float:
        return _LEFT + 24 + (_RIGHT - _LEFT - 48) * (cost / most if most else 0)

    shapes += [_text(x_of(cost), _BOTTOM + 16, amount(cost), "middle") for cost in sorted({0, most / 2, most})]
    shapes += [_text(_RIGHT, _HEIGHT - 3, f"{currency} an attempt", "end")]
    for cost, mark in sorted(versions, key=lambda version: -(version[1].rate or 0)):
        x, y = x_of(cost), _y(mark.rate or 0) + 4
        # A name goes under any that it would overlap.
        y = max([y, *(other_y + 13 for other_x, other_y in named if abs(other_x - x) < 110)])
        named.append((x, y))
        label = _text(x - 10, y, mark.name, "end") if x > _WIDTH / 2 else _text(x + 10, y, mark.name, "start")
        shapes += [_point(mark, x, is_current=mark.name == current), label]
    return _svg(_WIDTH, _HEIGHT, "All-pass against cost", *shapes)


def _bar(mark: Mark, left: float, y: float) -> str:
    colour, shapes = _BAD if mark.is_bad else _ACCENT, [_line(left, y, left + _BAR, y, _MUTED, opacity=0.35)]
    if mark.low is not None and mark.high is not None:
        shapes += [_band(left + _BAR * mark.low, y, left + _BAR * mark.high, y, colour)]
    if mark.target is not None:
        x = left + _BAR * mark.target
        shapes += [_line(x, y - 8, x, y + 8, _MUTED, stroke_width=2)]
    if mark.baseline is not None:
        shapes += [
            _tag("circle", cx=left + _BAR * mark.baseline, cy=y, r=5, fill="none", stroke=_MUTED, stroke_width=1.5)
        ]
    if mark.rate is not None:
        shapes += [_tag("circle", cx=left + _BAR * mark.rate, cy=y, r=4, fill=colour)]
    return "".join(shapes)


def _point(mark: Mark, x: float, *, is_current: bool) -> str:
    colour = _BAD if mark.is_bad else _ACCENT
    band = "" if mark.low is None or mark.high is None else _band(x, _y(mark.low), x, _y(mark.high), colour)
    dot = _tag("circle", cx=x, cy=_y(mark.rate or 0), r=6 if is_current else 3.5, fill=colour)
    return _tag("g", _title(_described(mark)) + band + dot)


def _described(mark: Mark) -> str:
    return f"{mark.name}: {percent(mark.rate)} ({interval({'low': mark.low, 'high': mark.high})})"


def _rate_axis() -> list[str]:
    return [
        _line(_LEFT, _y(rate), _RIGHT, _y(rate), _MUTED, opacity=0.25)
        + _text(_LEFT - 8, _y(rate) + 4, f"{rate:.0%}", "end")
        for rate in (0, 0.25, 0.5, 0.75, 1)
    ]


def _y(rate: float) -> float:
    return _BOTTOM - (_BOTTOM - _TOP) * rate


def _text_width(text: str) -> int:
    return _LETTER * sum(1 + (east_asian_width(letter) in "WF") for letter in literal(text))


def _band(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return _line(x1, y1, x2, y2, colour, stroke_width=7, stroke_linecap="round", opacity=0.3)


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, inner: str = "", **more: object) -> str:
    return _tag("line", inner, x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, **more)


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return _tag("text", escape(literal(text)), x=x, y=y, text_anchor=anchor, fill=_MUTED)


def _title(text: str) -> str:
    return _tag("title", escape(literal(text)))


def _svg(width: float, height: float, title: str, *shapes: str) -> str:
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    font = {"font_family": "system-ui, sans-serif", "font_size": 12}
    return _tag("svg", _title(title) + "".join(shapes), xmlns="http://www.w3.org/2000/svg", role="img", **size, **font)


def _tag(name: str, inner: str = "", **attributes: object) -> str:
    """`inner` is markup, and no attribute holds a user's text."""
    written = "".join(
        f' {key.replace("_", "-")}="{round(value, 2) if isinstance(value, float) else value}"'
        for key, value in attributes.items()
    )
    return f"<{name}{written}>{inner}</{name}>"
