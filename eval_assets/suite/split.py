"""The dev/test split. It hashes the scenario, so that no phrasing of a test scenario is ever seen in dev."""

import hashlib
from typing import Literal, get_args

Split = Literal["dev", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)


def split_of(scenario: str, test_percent: int) -> Split:
    h = int(hashlib.md5(scenario.encode(), usedforsecurity=False).hexdigest(), 16)
    return "test" if (h % 10) * 10 + (h // 10) % 10 < test_percent else "dev"
