"""The suite's own Dagster instance, which the command line and the UI share."""

from pathlib import Path

import dagster as dg

from eval_assets.defs.partitions import VERSIONS_NAME, unregistered_versions
from eval_assets.files import write_text
from eval_assets.store.home import Home
from eval_assets.store.locks import exclusive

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


def dagster_home(home: Home) -> Path:
    return home.folder("dagster")


def open_instance(home: Home) -> dg.DagsterInstance:
    """With every prompt file registered as a partition."""
    folder = dagster_home(home)
    # Two first runs at once would both create Dagster's tables.
    with exclusive(home, "dagster"):
        if not (folder / "dagster.yaml").exists():
            write_text(folder / "dagster.yaml", _SETTINGS)
        instance = dg.DagsterInstance.from_config(str(folder))
        if names := unregistered_versions(instance, home.suite_folder):
            instance.add_dynamic_partitions(VERSIONS_NAME, names)
    return instance
