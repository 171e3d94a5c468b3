"""`kind: recorded`: results that were produced elsewhere, one JSON object on each line."""

from collections import defaultdict
from itertools import count
from pathlib import Path
from typing import Annotated

from pydantic import Field

from eval_assets.agents.result import AgentResult
from eval_assets.errors import Problems
from eval_assets.files.strict_json import read_json_lines
from eval_assets.suite.validation import Word, validated

# Raise it when the same file could give other rows.
READING_REVISION = 2


class Recording(AgentResult):
    case_id: Word
    trial: Annotated[int, Field(ge=0)] | None = None


def read_recordings(path: Path, name: str) -> dict[str, dict[int, Recording]]:
    """By case and trial. A line with no `trial` takes its case's first free one."""
    problems = Problems()
    recordings: dict[str, dict[int, Recording]] = defaultdict(dict)
    unnumbered: list[Recording] = []
    for line, value in read_json_lines(path, name, problems):
        place = f"{name}:{line}"
        with problems.collect():
            recording = validated(Recording, value, lambda _: place)  # noqa: B023
            if recording.trial is None:
                unnumbered.append(recording)
            elif recordings[recording.case_id].setdefault(recording.trial, recording) is not recording:
                problems.append(
                    f"{place}: trial {recording.trial} of `{recording.case_id}` is recorded twice. Renumber one."
                )
    problems.raise_any()
    for recording in unnumbered:
        trials = recordings[recording.case_id]
        trials[next(trial for trial in count() if trial not in trials)] = recording
    return dict(recordings)
