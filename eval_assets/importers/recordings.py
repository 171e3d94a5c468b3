"""Our own results, each with the `input` that it answers."""

from eval_assets.importers.bundle import Bundle
from eval_assets.importers.source import Record, Source


def is_recording(first: Record) -> bool:
    return first.has("input", "reply") or first.has("case_id", "reply")


def read_own_recordings(source: Source) -> Bundle:
    bundle = Bundle()
    for record in source.records:
        with record.read_as("a result with its input", "Add `input` beside `reply`.") as line:
            result = dict(line)
            case_id = result.pop("case_id", None)
            if case_id in (None, ""):
                case_id = result.pop("id", None)
            case = {"id": case_id, "input": result.pop("input")}
            bundle.add_run(record.place, case, result)
    return bundle
