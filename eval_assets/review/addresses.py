"""What an address asks for, and the choices that lead to other addresses."""

from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from eval_assets.errors import UsageError
from eval_assets.pipeline.labelling import SAMPLE_SIZE
from eval_assets.pipeline.stored import execution_table
from eval_assets.pipeline.workspace import Workspace
from eval_assets.reports.layout import percent, to_the_minute
from eval_assets.reports.links import PARTIAL, execution_name
from eval_assets.store.tables import Partition, Store, Table
from eval_assets.suite.split import SPLITS


class Address(BaseModel, frozen=True):
    version: str = ""
    split: Literal["dev", "test"] = "dev"
    execution: Annotated[str, Field(pattern=f"^(({PARTIAL})?[0-9]+)?$")] = ""
    """The newest, if empty."""
    against: str = ""
    judge: str = ""
    queue: bool = False
    size: Annotated[int, Field(ge=1)] = SAMPLE_SIZE

    @property
    def partition(self) -> Partition:
        return Partition(self.version, self.split, self.execution.startswith(PARTIAL))

    @property
    def number(self) -> int | None:
        return int(self.execution.removeprefix(PARTIAL)) if self.execution else None

    def changed(self, **changes: object) -> "Address":
        return self.model_copy(update=changes)

    def url(self, path: str = "/") -> str:
        return f"{path}?{urlencode(self.model_dump(exclude_defaults=True))}"

    def aggregates(self, workspace: Workspace) -> Table:
        return execution_table(workspace, "aggregates", self.partition, self.number)


@dataclass(frozen=True)
class Choice:
    text: str
    url: str
    is_current: bool


def latest(store: Store) -> Address:
    """The execution that was made last, of dev if there is any."""
    for split in SPLITS:
        partitions = [Partition(name, split, partial) for name in store.versions(split) for partial in (True, False)]
        if newest := [(table, p) for p in partitions if (table := store.newest("aggregates", p))]:
            table, partition = max(reversed(newest), key=lambda found: found[0].provenance.created_at)
            execution = execution_name(partition, table.number) if partition.partial else ""
            return Address.model_validate({"version": partition.version, "split": split, "execution": execution})
    raise UsageError("Nothing has been run yet. Start with `eval-assets run VERSION`, then reload this page.")


def report_choices(store: Store, address: Address, shown: str) -> dict[str, list[Choice]]:
    """`shown` names the execution on the page."""
    versions = [
        Choice(
            name if split == "dev" else f"{name} on {split}",
            Address(version=name).changed(split=split).url(),
            (name, split) == (address.version, address.split),
        )
        for split in SPLITS
        for name in store.versions(split)
    ]
    executions = []
    for partition in (Partition(address.version, address.split, partial) for partial in (False, True)):
        for table in reversed(store.tables("aggregates", partition)):
            name, made = execution_name(partition, table.number), to_the_minute(table.provenance.created_at)
            text = f"{name} · {made} · {percent(table.details['headline']['all_pass'])}"
            executions.append(Choice(text, address.changed(execution=name).url(), name == shown))
    others = [name for name in store.versions(address.split) if name != address.version]
    against = [
        Choice(name or "the baseline", address.changed(against=name).url(), name == address.against)
        for name in ("", *others)
    ]
    return {"Version": versions, "Execution": executions} | ({"Against": against} if others else {})
