"""The Dagster code location. Its suite is $EVAL_ASSETS_SUITE, or else the working directory."""

import os
import sys
from pathlib import Path

from eval_assets.defs.location import build_definitions
from eval_assets.suite.folder import SUITE_FILE


def _suite_folder() -> Path:
    if named := os.environ.get("EVAL_ASSETS_SUITE"):
        return Path(named)
    # Dagster puts a location's `working_directory` first on the path, and does not change into it.
    return Path(sys.path[0]) if Path(sys.path[0], SUITE_FILE).exists() else Path.cwd()


defs = build_definitions(_suite_folder().resolve())
