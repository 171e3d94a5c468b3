"""Version × split."""

from pathlib import Path

import dagster as dg

from eval_assets.suite.folder import version_names
from eval_assets.suite.split import SPLITS

VERSIONS_NAME = "version"
VERSIONS = dg.DynamicPartitionsDefinition(name=VERSIONS_NAME)
PARTITIONS = dg.MultiPartitionsDefinition({"split": dg.StaticPartitionsDefinition(SPLITS), "version": VERSIONS})


def partition_key(version: str, split: str) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"split": split, "version": version})


def unregistered_versions(instance: dg.DagsterInstance, suite_folder: Path) -> list[str]:
    known = set(instance.get_dynamic_partitions(VERSIONS_NAME))
    return [name for name in version_names(suite_folder) if name not in known]
