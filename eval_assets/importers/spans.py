"""OTLP, Tempo and Jaeger JSON as spans with plain attributes."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from eval_assets.importers.bundle import Json
from eval_assets.importers.source import Record, Source

_SHAPE = "OTLP has `resourceSpans`, Tempo `batches`, and Jaeger `data` with `spans`."


@dataclass(frozen=True, eq=False)
class Span:
    trace_id: str
    id: str
    parent_id: str | None
    start_s: float
    end_s: float
    attributes: Json
    error: str | None

    def first(self, *keys: str) -> Any:
        return next((self.attributes[key] for key in keys if self.attributes.get(key) is not None), None)


def is_trace(first: Record) -> bool:
    if first.has("data") and isinstance(data := first.value["data"], list) and data:
        return Record(first.place, data[0]).has("spans")
    return any(first.has(*keys) for keys in (["resourceSpans"], ["batches"], ["trace"], ["traceID", "spans"]))


def read_traces(source: Source) -> dict[str, dict[str, Span]]:
    """By trace and span id. A trace may be spread over several exports, and a retried export repeats spans."""
    traces: dict[str, dict[str, Span]] = {}
    for record in source.records:
        with record.read_as("an OpenTelemetry export", _SHAPE) as export:
            for span in _jaeger(export) if "data" in export or "spans" in export else _otlp(export):
                traces.setdefault(span.trace_id, {})[span.id] = span
    return traces


def _jaeger(export: Json) -> Iterator[Span]:
    for span in (span for trace in export.get("data", [export]) for span in trace["spans"]):
        tags = {tag["key"]: tag.get("value") for tag in span.get("tags") or []}
        parents = [reference["spanID"] for reference in span.get("references") or []]
        failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
        start_s, end_s = span["startTime"] / 1e6, (span["startTime"] + span["duration"]) / 1e6
        error = _error(failed, tags.get("otel.status_description"), tags)
        yield Span(span["traceID"], span["spanID"], next(iter(parents), None), start_s, end_s, tags, error)


def _otlp(export: Json) -> Iterator[Span]:
    export = export.get("trace", export)
    for resource in export["batches"] if "batches" in export else export["resourceSpans"]:
        scopes = resource.get("scopeSpans") or resource.get("instrumentationLibrarySpans") or []
        for span in (span for scope in scopes for span in scope.get("spans") or []):
            attributes, status = _mapping(span.get("attributes")), span.get("status") or {}
            start_s, end_s = (int(span[key]) / 1e9 for key in ("startTimeUnixNano", "endTimeUnixNano"))
            error = _error(status.get("code") in (2, "STATUS_CODE_ERROR"), status.get("message"), attributes)
            parent_id = span.get("parentSpanId") or None
            yield Span(_hex(span["traceId"]), span["spanId"], parent_id, start_s, end_s, attributes, error)


def _error(failed: bool, message: str | None, attributes: Json) -> str | None:
    kind = attributes.get("error.type")
    return str(message or kind or "failed") if failed or kind else None


def _hex(trace_id: str) -> str:
    """OTLP asks for hex, which is what people look a trace up by, but protobuf's own JSON gives base64."""
    return base64.b64decode(trace_id).hex() if re.fullmatch(r"[\w+/]{22}==", trace_id) else trace_id


def _mapping(pairs: list[Json] | None) -> Json:
    return {pair["key"]: _plain(pair.get("value") or {}) for pair in pairs or []}


def _plain(value: Json) -> Any:
    if "arrayValue" in value:
        return [_plain(item) for item in value["arrayValue"].get("values") or []]
    if "kvlistValue" in value:
        return _mapping(value["kvlistValue"].get("values"))
    return int(value["intValue"]) if "intValue" in value else next(iter(value.values()), None)
