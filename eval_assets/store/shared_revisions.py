"""What one machine learned about the files that the user's code reads, told to the others that share its store.

Without it a second machine would take a table for current although a file that the agent reads differs there.
"""

from typing import Any

from eval_assets.store.journal import Journal
from eval_assets.store.s3 import S3Shelf


class JournalWithSharedRevisions(Journal):
    """The same local journal, whose code revisions are also kept beside the tables."""

    def __init__(self, local: Journal, shelf: S3Shelf) -> None:
        super().__init__(local.connection)
        self._shelf = shelf

    def code_revisions(self, code: str) -> list[dict[str, Any]]:
        shared = {record["id"]: record for record in self._shelf.notes(f"_code/{code}")}
        own = [shared.pop(record.get("id"), record) for record in super().code_revisions(code)]
        return own + list(shared.values())

    def save_code_revision(self, code: str, revision: str, record: dict[str, Any]) -> None:
        super().save_code_revision(code, revision, record)
        if revision:  # the record without one describes this machine's own files
            self._shelf.save_note(f"_code/{code}/{revision}.json", record)
