"""The dataset: every entry of every case file, expanded into cases with ids, expectations and a split."""

import gc
import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eval_assets.errors import Problems, UsageError
from eval_assets.files.reading import Encoding
from eval_assets.fingerprint import digest
from eval_assets.suite.case import Case, Dialogue, Expect, SimulatedUser
from eval_assets.suite.case_files import Entry, Row, read_entries
from eval_assets.suite.columns import Columns
from eval_assets.suite.split import Split, split_of
from eval_assets.suite.validation import Locate


def matching_paths(folder: Path, pattern: str) -> list[Path]:
    # Path.glob takes no absolute pattern, and matches the hidden files that editors leave.
    names = [pattern] if (folder / pattern).exists() else glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return sorted(Path(os.path.normpath(folder / name)) for name in names)


@contextmanager
def _without_collection() -> Iterator[None]:
    """All that loading makes is kept, and looking through it for garbage would take half of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def load_cases(
    folder: Path,
    patterns: list[str],
    columns: Columns,
    encoding: Encoding,
    defaults: Expect,
    test_percent: int,
    locate: Locate,
) -> list[Case]:
    problems, where = Problems(), locate(("cases",))
    columns.require_known(locate(("fields",)))
    paths: dict[Path, None] = {}
    for pattern in patterns:
        matches = [path for path in matching_paths(folder, pattern) if path.is_file()]
        if not matches:
            problems.append(f"{where}: no file matches `{pattern}`. Paths start at the suite folder.")
        paths |= dict.fromkeys(matches)

    entries: list[Entry] = []
    for path in paths:
        with problems.collect():
            entries += read_entries(path, Path(os.path.relpath(path, folder)).as_posix(), columns, encoding, problems)
    if not problems:
        columns.require_found(locate(("fields",)))

    placement = _Placement(test_percent)
    for entry in entries:
        if entry.written.split or entry.written.split_group:
            with problems.collect():
                placement.add(entry)
    cases: dict[str, Case] = {}
    for entry in entries:
        with problems.collect():
            for case in _expand(entry, defaults, placement.split(_scenario_name(entry))):
                if (first := cases.setdefault(case.id, case)) is not case:
                    problems.append(
                        f"{case.source}: the id `{case.id}` is also at {first.source}. "
                        "Remove the copy, or give each its own `id`."
                    )
    if not cases and not problems:
        problems.append(f"{where}: the case files hold no case. Add one with an `input`.")
    problems.raise_any()
    return list(cases.values())


def default_id(scenario: str | None, case_input: Any) -> str:
    """From the input and not the position, so that inserting a phrasing moves no other id."""
    return f"{scenario}-{digest(case_input)[:8]}" if scenario else f"case-{digest(case_input)[:12]}"


def _scenario_name(entry: Entry) -> str:
    written = entry.written
    if isinstance(written, Row):
        return written.scenario or written.id or default_id(None, written.input)
    return written.scenario


def _expand(entry: Entry, defaults: Expect, split: Split) -> Iterator[Case]:
    written, scenario = entry.written, _scenario_name(entry)
    if isinstance(written, Row):
        case_id = written.id or default_id(written.scenario, written.input)
        tags, dialogue = list(dict.fromkeys(written.tags)), _dialogue(written.turns, written.user)
        expect = _merged(defaults, written.expect)
        yield Case(
            case_id, scenario, split, written.input, tags, expect, entry.locate(()), written.kind or "open", dialogue
        )
        return
    for index, phrasing in enumerate(written.phrasings):
        yield Case(
            id=phrasing.id or default_id(scenario, phrasing.input),
            scenario=scenario,
            split=split,
            input=phrasing.input,
            tags=list(dict.fromkeys(written.tags + phrasing.tags)),
            expect=_merged(defaults, written.expect, phrasing.expect),
            source=entry.locate(("phrasings", index)),
            kind=phrasing.kind or written.kind or "open",
            dialogue=_dialogue(
                phrasing.turns if "turns" in phrasing.model_fields_set else written.turns,
                phrasing.user if "user" in phrasing.model_fields_set else written.user,
            ),
        )


def _merged(suite: Expect, scenario: Expect, phrasing: Expect | None = None) -> Expect:
    own = scenario.extended_by(phrasing) if phrasing else scenario
    merged = suite.extended_by(own)
    # A row cannot lift the suite's bans, since a program that writes rows puts `[]` wherever it has nothing to say.
    if phrasing and "forbid" in phrasing.model_fields_set and not phrasing.forbid:
        merged = merged.model_copy(update={"forbid": []})
    if merged.handoff and not suite.handoff:
        # What the suite asks of every answer is not asked of a hand-off.
        merged = merged.model_copy(update={"facts": own.facts, "cited": own.cited})
    return merged


def _dialogue(turns: list[str], user: SimulatedUser | None) -> Dialogue | None:
    return Dialogue(turns=turns, user=user) if turns or user else None


@dataclass
class _Placement:
    """Which split each scenario is in, given what any of its entries pins or shares."""

    test_percent: int
    pins: dict[str, tuple[Split, str]] = field(default_factory=dict)
    groups: dict[str, tuple[str, str]] = field(default_factory=dict)

    def add(self, entry: Entry) -> None:
        scenario = _scenario_name(entry)
        declared: dict[str, Any]
        for key, declared in (("split", self.pins), ("split_group", self.groups)):
            if (value := getattr(entry.written, key)) is None:
                continue
            place = entry.locate((key,))
            first, first_place = declared.setdefault(scenario, (value, place))
            if first != value:
                raise UsageError(
                    f"{place}: scenario `{scenario}` has `{key}: {value}` here and `{first}` at {first_place}. "
                    "A scenario is in one split: keep one."
                )

    def split(self, scenario: str) -> Split:
        chain = [scenario]
        while chain[-1] in self.groups and (shared := self.groups[chain[-1]][0]) != chain[-1]:
            if shared in chain:
                raise UsageError(f"{self.groups[chain[-1]][1]}: `split_group` runs in a circle. Remove one of them.")
            chain.append(shared)
        root = chain[-1]
        split = self.pins[root][0] if root in self.pins else split_of(root, self.test_percent)
        if scenario in self.pins and self.pins[scenario][0] != split:
            raise UsageError(
                f"{self.pins[scenario][1]}: `{scenario}` is pinned to {self.pins[scenario][0]} but shares the split "
                f"of `{root}`, which is {split}. Remove `split` or `split_group`."
            )
        return split
