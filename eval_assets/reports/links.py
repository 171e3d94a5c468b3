"""The review server's addresses."""

from urllib.parse import urlencode

from eval_assets.reports import REVIEW_PORT
from eval_assets.store.tables import Partition

PARTIAL = "partial-"
"""Partial runs are numbered apart from whole ones."""


def execution_name(partition: Partition, number: int) -> str:
    return f"{PARTIAL}{number}" if partition.partial else str(number)


def review_url(partition: Partition, number: int) -> str:
    query = {"version": partition.version, "split": partition.split, "execution": execution_name(partition, number)}
    return f"http://127.0.0.1:{REVIEW_PORT}/?{urlencode(query)}"
