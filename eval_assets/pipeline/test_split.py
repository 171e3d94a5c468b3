"""The log of test-split use. Each look at the test split makes it a little more like dev, so each is counted."""

import json
from pathlib import Path

from eval_assets.appending import append_lines
from eval_assets.errors import Problems, UsageError
from eval_assets.files.strict_json import read_json_lines
from eval_assets.pipeline.request import Request
from eval_assets.pipeline.workspace import Workspace, now
from eval_assets.store.format import FORMAT_VERSION, refuse_newer
from eval_assets.store.tables import Row, Store

LOG_NAME = "test-split.log"


def require_reason(request: Request) -> None:
    if request.split == "test" and not request.reason.strip():
        raise UsageError(
            "The test split runs only with a stated reason, and each use is logged. Pass --reason TEXT, "
            "or in the Dagster launchpad set resources.runner.config.test_reason."
        )


def log_use(workspace: Workspace, request: Request, dagster_run_id: str) -> None:
    entry = {
        "format_version": FORMAT_VERSION,
        "at": now(),
        "version": request.version,
        "reason": request.reason.strip(),
        "only": request.only,
        "git_commit": workspace.git_commit,
        "dagster_run_id": dagster_run_id or None,
    }
    append_lines(workspace.suite.folder / LOG_NAME, [json.dumps(entry, ensure_ascii=False)])


def log_reading(workspace: Workspace, version: str, command: str) -> None:
    log_use(
        workspace,
        Request(version, "test", reason=f"read its and its baseline's replies with `{command} --show-test`"),
        "",
    )


def logged_uses(suite_folder: Path) -> list[Row]:
    """Lines that are not entries, such as a merge's conflict markers, are passed over."""
    if not (path := suite_folder / LOG_NAME).exists():
        return []
    entries = [entry for _, entry in read_json_lines(path, LOG_NAME, Problems()) if isinstance(entry, dict)]
    for entry in entries:
        refuse_newer(entry.get("format_version", FORMAT_VERSION), LOG_NAME)
    return entries


def uses_of_test_split(suite_folder: Path, store: Store, unreadable: set[str]) -> list[Row]:
    """The log's entries, and any run that left tables on test and is not in it."""
    uses = logged_uses(suite_folder)
    seen = {use.get("dagster_run_id") for use in uses}
    for table in store.all_tables():
        if table.name.startswith("aggregates/split=test/") and table.name not in unreadable:
            made = table.provenance
            if made.dagster_run_id not in seen:
                version = table.name.split("/")[2].partition("=")[2]
                reason = f"(missing from {LOG_NAME})"
                uses.append(
                    {"at": made.created_at, "version": version, "reason": reason, "dagster_run_id": made.dagster_run_id}
                )
    return uses
