"""People's labels. They are the user's work, so they live in labels/, outside the store, and are only added to."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from eval_assets.appending import append_lines
from eval_assets.errors import Problems, UsageError
from eval_assets.files import read_json_lines
from eval_assets.fingerprint import digest
from eval_assets.suite.validation import Model, Strict, validated

LABELS_FILE, SAMPLES_FILE = "labels/labels.jsonl", "labels/samples.jsonl"
LABEL_FORMAT = 1


class Label(Strict):
    judge: str
    binding: str
    value: bool | Literal["first", "second", "tie", "unsure"]
    """For a pair, `first` is the first of `replies`."""
    case_id: str
    input: Any
    replies: list[str]
    note: str = ""
    version: str
    execution: str
    """The hash of the table that the replies were read from. `prune` keeps it."""
    at: str


class Sampled(Strict):
    binding: str
    weight: float
    """How many replies it stands for, over the mean of its sample."""


def binding_of(input_digest: str, *replies: str) -> str:
    """A label belongs to these very words in answer to this very input, in whichever version or execution."""
    # The letter keeps a spreadsheet from reading it as a number.
    return f"r{digest([input_digest, sorted(replies)])[:19]}"


def read_labels(folder: Path) -> dict[tuple[str, str], Label]:
    """By judge and binding. A later line replaces an earlier one."""
    return {(label.judge, label.binding): label for label in _read(folder, LABELS_FILE, Label)}


def read_weights(folder: Path) -> dict[str, float]:
    return {sampled.binding: sampled.weight for sampled in _read(folder, SAMPLES_FILE, Sampled)}


def append(folder: Path, name: str, entries: Iterable[Strict]) -> None:
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    lines = [json.dumps({"format_version": LABEL_FORMAT} | entry.model_dump(), ensure_ascii=False) for entry in entries]
    append_lines(path, lines)


def _read(folder: Path, name: str, model: type[Model]) -> list[Model]:
    if not (folder / name).exists():
        return []
    problems, entries = Problems(), []
    for line, value in read_json_lines(folder / name, name, problems):
        if isinstance(value, dict) and value.pop("format_version", LABEL_FORMAT) != LABEL_FORMAT:
            raise UsageError(f"{name}:{line} is in a newer format. Upgrade eval-assets. Nothing was changed.")
        with problems.collect():
            entries.append(validated(model, value, lambda _: f"{name}:{line}"))  # noqa: B023
    problems.raise_any()
    return entries
