"""Ticket rows: `{id, scenario, split, ticket, expect, tags}`."""

from eval_assets.errors import suggest
from eval_assets.importers.bundle import Bundle
from eval_assets.importers.source import Record, Source
from eval_assets.suite.case import Expect

_KEPT = ("id", "scenario", "split", "tags")


def is_tickets(first: Record) -> bool:
    return first.has("ticket")


def read_tickets(source: Source) -> Bundle:
    bundle = Bundle()
    for record in source.records:
        with record.read_as(
            "a ticket row", "A row has `ticket`, and may have id, scenario, split, expect, tags."
        ) as row:
            written = {key: value for key, value in (row.get("expect") or {}).items() if value is not None}
            refund = written.pop("refund_request", None)
            expect = {key: value for key, value in written.items() if key in Expect.model_fields}
            if refund is not None:
                expect["effects"] = expect.get("effects", {}) | {"refund_request": refund}
            if others := {key: value for key, value in row.items() if key not in (*_KEPT, "ticket", "expect")}:
                expect["extra"] = expect.get("extra", {}) | others
                bundle.note(f"Kept in `expect.extra`, and not used: {', '.join(others)}.")
            untranslated = [
                ({key: value}, f"there is no check `{key}`. {suggest(key, [*Expect.model_fields, 'refund_request'])}")
                for key, value in written.items()
                if key not in Expect.model_fields
            ]
            case = {key: row.get(key) for key in _KEPT} | {"input": row["ticket"], "expect": expect}
            bundle.add_case(record.place, case, untranslated)
    return bundle
