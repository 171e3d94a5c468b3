"""A stage builds one table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.store.tables import Row, Table
from eval_assets.usercode.revision import UserCode

Parents = dict[str, Table]
Details = dict[str, Any]


@dataclass(frozen=True)
class Stage:
    asset: str
    description: str
    inputs: Callable[[Evaluation], dict[str, str]]
    """A hash of each thing that the table is a function of, under a name that `label_of` turns into words."""
    build: Callable[[Evaluation, Parents, Details], Iterable[Row]]
    """Gives the rows and fills in the details. `details["retry"]` counts rows that must not be reused."""
    follows: tuple[str, ...] = ()
    """Parents of which any new table makes this one stale."""
    reads_part_of: tuple[str, ...] = ()
    """Parents of which only the part named in `inputs` matters."""
    other_sources: Callable[[Evaluation], Parents] = lambda _: {}
    """Tables of other partitions and of the past, for the lineage."""
    code: Callable[[Evaluation], UserCode | None] = lambda _: None

    @property
    def parents(self) -> tuple[str, ...]:
        return self.reads_part_of + self.follows
