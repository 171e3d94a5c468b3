"""People's labels. They are the user's work, so they live in labels/, outside the store, and are only added to."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from eval_assets.appending import append_lines
from eval_assets.errors import Problems, UsageError
from eval_assets.files.strict_json import read_json_lines
from eval_assets.fingerprint import digest
from eval_assets.suite.validation import Strict, validated

LABELS_FILE = "labels/labels.jsonl"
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
    evidence: str
    """The hash of the documents that the reply had. The same words on other evidence are another reply."""
    stratum: str
    """The verdicts on the reply when it was labelled, which is what a sample is drawn by."""
    stratum_size: int
    at: str


def binding_of(input_digest: str, *replies: str) -> str:
    """A label belongs to these very words in answer to this very input, in whichever version or execution."""
    # The letter keeps a spreadsheet from reading it as a number.
    return f"r{digest([input_digest, sorted(replies)])[:19]}"


def read_labels(folder: Path) -> dict[tuple[str, str], Label]:
    """By judge and binding. A later line replaces an earlier one."""
    if not (folder / LABELS_FILE).exists():
        return {}
    problems, labels = Problems(), []
    for line, value in read_json_lines(folder / LABELS_FILE, LABELS_FILE, problems):
        place = f"{LABELS_FILE}:{line}"
        if isinstance(value, dict) and value.pop("format_version", LABEL_FORMAT) != LABEL_FORMAT:
            raise UsageError(f"{place} is in a newer format. Upgrade eval-assets. Nothing was changed.")
        with problems.collect():
            labels.append(validated(Label, value, lambda _: place))  # noqa: B023
    problems.raise_any()
    return {(label.judge, label.binding): label for label in labels}


def add_labels(folder: Path, labels: Iterable[Label]) -> None:
    (folder / LABELS_FILE).parent.mkdir(exist_ok=True)
    stamped = ({"format_version": LABEL_FORMAT} | label.model_dump() for label in labels)
    append_lines(folder / LABELS_FILE, (json.dumps(label, ensure_ascii=False) for label in stamped))
