"""`cases add`: what a user said in a recorded run, as one more phrasing of a scenario."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from eval_assets.errors import UsageError, suggest
from eval_assets.fingerprint import digest
from eval_assets.importers.bundle import Bundle, Json
from eval_assets.importers.editing import exact_text, json_lines, line_end, listing_case_file, nodes_of, write_checked
from eval_assets.suite.case import Case, as_text
from eval_assets.suite.folder import Suite

_ADDED_ROWS = "cases/added.jsonl"


@dataclass(frozen=True)
class Added:
    case: Case
    files: list[str]
    notes: list[str]


def chosen_record(bundle: Bundle, path: Path, wanted: str | None) -> Json:
    """What the user said in the run that has this id, or else this number."""
    if not bundle.recordings:
        raise UsageError(f"{path}: this is a dataset, and holds no recorded run. Use `eval-assets import`.")
    if wanted is None and len(bundle.recordings) == 1:
        return bundle.said[0]
    names = {n: (run.get("metadata", {}).get("record"), run["case_id"]) for n, run in enumerate(bundle.recordings, 1)}
    said = dict(enumerate(bundle.said, 1))
    found = [n for n in names if wanted and wanted in names[n]] or [n for n in names if str(n) == wanted]
    if len({digest(said[n]) for n in found}) == 1:
        return said[found[0]]
    listing = "".join(
        f"\n  {n}  {names[n][0] or names[n][1]}  {as_text(said[n]['input'])!r:.60}" for n in (found or list(names))[:20]
    )
    cause = f"{len(found) or 'no'} runs called `{wanted}`" if wanted else f"{len(names)} runs"
    raise UsageError(f"{path} holds {cause}. Choose one with --record and its number or id:{listing}")


def add_phrasing(suite: Suite, scenario: str, said: Json) -> Added:
    siblings = [case for case in suite.cases if case.scenario == scenario]
    if not siblings:
        known = dict.fromkeys(case.scenario for case in suite.cases)
        raise UsageError(f"There is no scenario `{scenario}`. {suggest(scenario, known)}")
    wording = _wording(said["input"], said.get("turns", []))
    for case in suite.cases:
        if _wording(case.input, case.dialogue.turns if case.dialogue else []) == wording:
            raise UsageError(f"{case.source}: the case `{case.id}` says the same already, so nothing was added.")

    phrasing = {"id": f"{scenario}-{digest(said)[:8]}"} | said
    notes: list[str] = []
    files = _into_yaml(suite, siblings, phrasing) or _as_row(suite, siblings, phrasing, notes)
    before = {case.id: case.input for case in suite.cases} | {phrasing["id"]: said["input"]}
    changed = write_checked(suite.folder, files, lambda after: {case.id: case.input for case in after.cases} == before)
    if not any(type(case.input) is type(said["input"]) for case in siblings):
        notes.append("Its input has another shape than the scenario's others. Check that your agent can take it.")
    return Added(next(case for case in changed.cases if case.id == phrasing["id"]), list(files), notes)


def _wording(case_input: Any, turns: list[str]) -> list[str]:
    texts = [case_input if isinstance(case_input, str) else digest(case_input), *turns]
    return [" ".join(text.casefold().split()) for text in texts]


def _into_yaml(suite: Suite, siblings: list[Case], phrasing: Json) -> dict[str, str]:
    """At the end of the scenario's `phrasings`, where it follows later changes to the scenario."""
    for name in dict.fromkeys(case.source.rpartition(":")[0] for case in siblings):
        if Path(name).suffix.lower() in (".yaml", ".yml"):
            text = exact_text(suite.folder, name)
            if listed := _phrasings_of(siblings[0].scenario, nodes_of(text)):
                return {name: _appended(text, listed, phrasing)}
    return {}


def _phrasings_of(scenario: str, node: yaml.Node) -> yaml.SequenceNode | None:
    children = node.value if isinstance(node, yaml.SequenceNode) else []
    if isinstance(node, yaml.MappingNode):
        fields = {key.value: value for key, value in node.value}
        if "scenario" in fields:
            listed = fields.get("phrasings")
            return listed if fields["scenario"].value == scenario and isinstance(listed, yaml.SequenceNode) else None
        children = list(fields.values())
    return next(filter(None, (_phrasings_of(scenario, child) for child in children)), None)


def _appended(text: str, listed: yaml.SequenceNode, phrasing: Json) -> str:
    # By tokens: a block's end mark lies past the comments that follow it, and an alias's node is its anchor's.
    start, end = listed.start_mark.index, listed.end_mark.index
    scanned: Iterable[Any] = yaml.scan(text, yaml.SafeLoader)
    tokens = [t for t in scanned if start <= t.start_mark.index < t.end_mark.index <= end]
    if listed.flow_style:
        last = tokens[-2]
        comma = "" if isinstance(last, yaml.FlowEntryToken) else ","
        entry = yaml.dump(phrasing, Dumper=_Dumper, default_flow_style=True, **_STYLE).strip()
        return f"{text[: last.end_mark.index]}{comma} {entry}{text[last.end_mark.index :]}"
    indent = " " * next(token.start_mark.column for token in tokens if token.id == "-")
    lines = yaml.dump([phrasing], Dumper=_Dumper, **_STYLE).rstrip("\n").split("\n")
    entry = "".join(indent + line + line_end(text) for line in lines)
    at = text.find("\n", tokens[-1].end_mark.index - 1) + 1
    return text[:at] + entry + text[at:] if at else text + line_end(text) + entry


class _Dumper(yaml.SafeDumper):
    """Quotes all but plain names, so that whatever a customer typed stays text, on one line."""

    def choose_scalar_style(self) -> str:
        event: Any = self.event
        is_bare = not event.tag.endswith(":str") or (self.simple_key_context and event.value.isidentifier())
        return super().choose_scalar_style() if is_bare else '"'


_STYLE: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": 1 << 30}


def _as_row(suite: Suite, siblings: list[Case], phrasing: Json, notes: list[str]) -> dict[str, str]:
    """A scenario that is made of rows has no expectations but those on which its rows agree."""
    defaults = suite.settings.expect.model_dump(mode="json")
    first, *others = (case.expect.model_dump(mode="json") for case in siblings)
    differing = [key for key in first if any(other[key] != first[key] for other in others)]
    if differing:
        notes.append(f"The scenario's rows differ in {', '.join(differing)}. Write this case's own in {_ADDED_ROWS}.")
    inherited = {
        "scenario": siblings[0].scenario,
        "tags": [tag for tag in siblings[0].tags if all(tag in case.tags for case in siblings)],
        "kind": None if siblings[0].kind == "open" else siblings[0].kind,
        "expect": {key: value for key, value in first.items() if key not in differing and value != defaults[key]},
    }
    earlier = exact_text(suite.folder, _ADDED_ROWS) if (suite.folder / _ADDED_ROWS).exists() else ""
    row = json_lines([phrasing | {key: value for key, value in inherited.items() if value}])
    text = earlier + ("\n" if earlier and not earlier.endswith("\n") else "") + row
    return {_ADDED_ROWS: text} | listing_case_file(suite, _ADDED_ROWS)
