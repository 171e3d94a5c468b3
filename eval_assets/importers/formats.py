"""The formats that can be imported, and telling which one a file is in."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from eval_assets.errors import UsageError, suggest
from eval_assets.files.reading import Encoding
from eval_assets.importers import promptfoo, recordings, samples, spans, tau_bench, tickets, traces, transcripts
from eval_assets.importers.bundle import Bundle
from eval_assets.importers.source import UNDECLARED, Record, Source, read_source
from eval_assets.suite.table_files import NoHeaderError

READERS: dict[str, Callable[[Source], Bundle]] = {
    "promptfoo": promptfoo.read_promptfoo,
    "openai-evals": samples.read_openai_evals,
    "openai-evals:includes": partial(samples.read_openai_evals, scorer="includes"),
    "openai-evals:graded": partial(samples.read_openai_evals, scorer="graded"),
    "inspect": samples.read_inspect,
    "inspect:graded": partial(samples.read_inspect, scorer="graded"),
    "tickets": tickets.read_tickets,
    "tau-bench": tau_bench.read_tau_bench,
    "tau2-bench": tau_bench.read_tau2_bench,
    "openai": transcripts.read_transcripts,
    "anthropic": transcripts.read_transcripts,
    "transcripts": transcripts.read_transcripts,
    "otel": traces.read_otel,
    "recordings": recordings.read_own_recordings,
}

# The first that fits wins: a recording may have `messages` too.
_SIGNS: dict[str, Callable[[Record], bool]] = {
    "tau-bench": tau_bench.is_tau_bench,
    "tau2-bench": tau_bench.is_tau2_bench,
    "otel": spans.is_trace,
    "promptfoo": promptfoo.is_promptfoo,
    "recordings": recordings.is_recording,
    "openai-evals": samples.is_openai_evals,
    "inspect": samples.is_inspect,
    "tickets": tickets.is_tickets,
    "transcripts": transcripts.is_transcript,
}


def read_file(path: Path, file_format: str | None, encoding: Encoding = UNDECLARED) -> tuple[str, Bundle]:
    """The name of the format, and what the file holds."""
    if file_format is not None and file_format not in READERS:
        raise UsageError(f"There is no format `{file_format}`. {suggest(file_format, READERS)}")
    try:
        source = read_source(path, encoding, lambda keys: _recognized(Record("", dict.fromkeys(keys))) is not None)
    except NoHeaderError:
        source = read_source(path, encoding)  # a promptfoo table may have variables alone
    first = source.records[0]
    if (name := file_format or _recognized(first)) is None:
        seen = f"has {', '.join(list(first.value)[:12])}" if isinstance(first.value, dict) else "is not an object"
        raise UsageError(
            f"{path}: this format is not recognized: its first record {seen}. Name it with --format, one of "
            f"{', '.join(READERS)}. A plain file of cases needs no import: list it under `cases:` in suite.yaml."
        )
    bundle = READERS[name](source)
    if not bundle.cases:
        raise UsageError(f"{path}: there is nothing to import.", *bundle.notes)
    if silent := sum(not recording["reply"] for recording in bundle.recordings):
        bundle.note(f"{silent} of {len(bundle.recordings)} runs hold no reply, and are scored as empty replies.")
    return name, bundle


def _recognized(first: Record) -> str | None:
    return next((name for name, fits in _SIGNS.items() if fits(first)), None)
