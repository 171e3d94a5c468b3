"""The suite's own Dagster instance, which the command line and the UI share."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import dagster as dg

from eval_assets.defs.partitions import VERSIONS_NAME, unregistered_versions
from eval_assets.defs.postgres import STORAGE_SETTINGS, using_postgres
from eval_assets.files.writing import write_text
from eval_assets.store.home import Home
from eval_assets.store.locks import exclusive
from eval_assets.suite.folder import Suite

_BUSY_S = 60
_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
# No overall limit: a command that was killed stays "started", and would hold its place for ever.
concurrency:
  runs:
    max_concurrent_runs: -1
    tag_concurrency_limits:
      - {key: dagster/backfill, limit: 2}
"""


@contextmanager
def open_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    """With every prompt file registered as a partition. Its `root_directory` is Dagster's home."""
    suite = Suite(home.suite_folder)
    with ExitStack() as stack:
        if variable := suite.settings.dagster_postgres_env:
            stack.enter_context(using_postgres(variable, suite.document.place(("dagster_postgres_env",))))
        # Two first runs at once would both create Dagster's tables.
        with exclusive(home, "dagster"):
            folder = home.folder("dagster-postgres" if variable else "dagster")
            if not (folder / "dagster.yaml").exists():
                write_text(folder / "dagster.yaml", _SETTINGS + (STORAGE_SETTINGS if variable else ""))
            with nullcontext() if variable else _whole_or_not_at_all(folder):
                instance = stack.enter_context(dg.DagsterInstance.from_config(str(folder)))
            if names := unregistered_versions(instance, home.suite_folder):
                instance.add_dynamic_partitions(VERSIONS_NAME, names)
        if not variable:
            stack.enter_context(_keeping_connections(instance.event_log_storage))
        with _raising_log_failures_last(instance):
            yield instance


@contextmanager
def _whole_or_not_at_all(folder: Path) -> Iterator[None]:
    """Dagster never finishes SQLite databases whose making a kill or a full disk cut short, so they are made again."""
    unfinished, databases = folder / ".unfinished", [folder / "history", folder / "schedules"]
    if unfinished.exists():
        for made in filter(Path.exists, databases):
            shutil.rmtree(made)
    elif not any(map(Path.exists, databases)):
        unfinished.touch()
    yield
    unfinished.unlink(missing_ok=True)


@contextmanager
def _keeping_connections(events: Any) -> Iterator[None]:
    """Dagster opens SQLite afresh for each event and each query, which is a sixth of a short run."""
    import sqlalchemy

    engines: dict[str, sqlalchemy.Engine] = {}
    open_shard = events.run_connection

    @contextmanager
    def connection(run_id: str = "index") -> Iterator[sqlalchemy.Connection]:
        if run_id not in engines:
            with open_shard(run_id):  # makes its tables
                url = events.conn_string_for_shard(run_id)
            engines[run_id] = sqlalchemy.create_engine(url, connect_args={"timeout": _BUSY_S})
        with engines[run_id].begin() as opened:
            yield opened
        # The UI follows a run's log by watching this file, which WAL mode leaves alone while it is open.
        os.utime(events.path_for_shard(run_id))

    events.run_connection = events.index_connection = connection
    try:
        yield
    finally:
        del events.run_connection, events.index_connection
        for engine in engines.values():
            engine.dispose()


@contextmanager
def _raising_log_failures_last(instance: dg.DagsterInstance) -> Iterator[None]:
    """For each event that it cannot store, as on a full disk, Dagster would print the SQL and then try the next."""
    failures: list[Exception] = []
    store_event = instance.handle_new_event

    def store_until_one_fails(*event: Any, **options: Any) -> None:
        if not failures:
            try:
                store_event(*event, **options)
            except Exception as error:
                failures.append(error)

    instance.handle_new_event = store_until_one_fails  # type: ignore[method-assign]
    try:
        yield
    finally:
        if failures:
            raise failures[0]
