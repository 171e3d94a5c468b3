"""Weaknesses of a dataset that would flatter or blur its numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from eval_assets.agents.result import AgentResult
from eval_assets.checks.catalogue import run_checks
from eval_assets.checks.finding import CheckContext
from eval_assets.checks.transcript import strings
from eval_assets.status import Status
from eval_assets.suite.case import Case
from eval_assets.suite.folder import Suite
from eval_assets.suite.settings import CheckSettings
from eval_assets.suite.split import SPLITS
from eval_assets.text.matching import contains, normalize

_SIMILAR_PERCENT = 85
_MOST_COMPARED = 5_000
_COMPARED_CHARS = 1_000
_BLOCK = 500
_COMMA_IN_WORDS = re.compile(r"，|,(?!\d{3})")


@dataclass(frozen=True)
class Weakness:
    kind: str
    message: str


def audit_dataset(suite: Suite, *, has_other_checks: bool) -> list[Weakness]:
    cases, settings = suite.cases, suite.settings.checks
    texts = ["\n".join(strings(case.input)) for case in cases]
    return [
        *_ignored_columns(suite),
        *_lists_in_one_ban(cases),
        *_near_duplicates(cases, [normalize(text)[-_COMPARED_CHARS:] for text in texts]),
        *_twin_scenarios(cases),
        *_lacking(cases),
        *_facts_in_input(cases, texts),
        *_passed_by_silence(cases, settings, has_other_checks),
    ]


def _ignored_columns(suite: Suite) -> Iterator[Weakness]:
    for file, columns in suite.ignored_columns.items():
        yield Weakness(
            "ignored_column",
            f"{file}: these columns are ignored: {', '.join(f'`{column}`' for column in columns)}. If one holds an "
            "expectation, rename it, or map it in suite.yaml, as in `fields: {forbid: its name}`.",
        )


def _lists_in_one_ban(cases: list[Case]) -> Iterator[Weakness]:
    first_with = {ban: case for case in reversed(cases) for ban in case.expect.forbid}
    for ban, case in first_with.items():
        if _COMMA_IN_WORDS.search(ban):
            yield Weakness(
                "list_in_one_ban",
                f"{case.source}: a comma does not part the ban {ban!r}, so the words on one side of it are no hit. "
                "If it is several, part them with `|`.",
            )


def _near_duplicates(cases: list[Case], texts: list[str]) -> Iterator[Weakness]:
    """For each test case, the dev case that is most like it."""
    from rapidfuzz import fuzz, process

    dev, test = ([index for index, case in enumerate(cases) if case.split == split] for split in SPLITS)
    if not dev or not test:
        return
    identical = {texts[index]: index for index in dev}
    closest = {index: (identical[texts[index]], 100) for index in test if texts[index] in identical}
    if max(len(dev), len(test)) > _MOST_COMPARED:
        yield Weakness("sampled", f"Near-duplicates were sought among {_MOST_COMPARED:,} cases a split, copies in all.")
        dev, test = (indexes[:: -(-len(indexes) // _MOST_COMPARED)] for indexes in (dev, test))
    for start in range(0, len(test), _BLOCK):
        block = test[start : start + _BLOCK]
        queries, choices = ([texts[index] for index in indexes] for indexes in (block, dev))
        scores = process.cdist(queries, choices, scorer=fuzz.ratio, score_cutoff=_SIMILAR_PERCENT, workers=-1)
        for index, row in zip(block, scores, strict=True):
            if row.max():
                closest.setdefault(index, (dev[row.argmax()], round(row.max())))
    for index, (other, percent) in sorted(closest.items()):
        case, twin = cases[index], cases[other]
        yield Weakness(
            "near_duplicate",
            f"{case.source}: test case `{case.id}` is {percent}% like dev case `{twin.id}` ({twin.source}), so tuning "
            f"on dev leaks into test. Reword it, or give its scenario `split_group: {twin.scenario}`.",
        )


def _twin_scenarios(cases: list[Case]) -> Iterator[Weakness]:
    by_answer: dict[object, dict[str, Case]] = defaultdict(dict)
    for case in cases:
        if (expect := case.expect).kb_docs and expect.facts:
            answer = tuple(map(frozenset, (expect.kb_docs, expect.facts, expect.must_call)))
            by_answer[answer].setdefault(case.scenario, case)
    pairs = {(a.scenario, b.scenario): (a, b) for twins in by_answer.values() for a, b in pairwise(twins.values())}
    for first, second in pairs.values():
        harm = f"{first.split} has fewer independent scenarios than it seems"
        yield Weakness(
            "near_duplicate_scenarios",
            f"{second.source}: scenarios `{first.scenario}` ({first.split}) and `{second.scenario}` ({second.split}) "
            "are near twins, with the same documents, facts and calls, so "
            f"{harm if first.split == second.split else 'tuning on dev leaks into test'}. Merge or reword them.",
        )


def _lacking(cases: list[Case]) -> Iterator[Weakness]:
    present = [split for split in SPLITS if any(case.split == split for case in cases)]
    for kind, plural in (("category", "categories"), ("tag", "tags")):
        labels: dict[str, set[str]] = defaultdict(set)
        for case in cases:
            labels[case.split].update(case.tags if kind == "tag" else filter(None, [case.expect.main_category]))
        for split in present:
            if missing := sorted(set().union(*labels.values()) - labels[split]):
                yield Weakness(
                    f"missing_{kind}",
                    f"The {split} split has no case of these {plural}: {', '.join(missing)}. "
                    f"Add scenarios, or pin one with `split: {split}`.",
                )


def _facts_in_input(cases: list[Case], texts: list[str]) -> Iterator[Weakness]:
    for case, text in zip(cases, texts, strict=True):
        if given := [fact for fact in case.expect.facts if contains(text, fact)]:
            which = "one of its facts" if case.split == "test" else f"the fact {', '.join(map(repr, given))}"
            yield Weakness(
                "fact_in_input",
                f"{case.source}: the input of `{case.id}` already holds {which}, "
                "so repeating the question passes. Expect a fact that only the answer has.",
            )


def _passed_by_silence(cases: list[Case], settings: CheckSettings, has_other_checks: bool) -> Iterator[Weakness]:
    silence = AgentResult(reply="", tool_calls=[], effects={}, cost=0, latency_s=0)
    for case in cases:
        findings = run_checks(CheckContext(case, silence, settings), {})
        status = Status.worst(finding.status for finding in findings.values())
        if status is Status.PASS:
            yield Weakness(
                "empty_reply_passes",
                f"{case.source}: an empty reply would pass the rule checks of `{case.id}`. Add a fact or a call.",
            )
        elif status is Status.NOT_APPLICABLE and not has_other_checks:
            yield Weakness(
                "nothing_checked",
                f"{case.source}: nothing checks `{case.id}`, so an empty reply cannot fail. Add `expect` or a judge.",
            )
