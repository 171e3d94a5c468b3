"""JUnit XML. It fails exactly when the command does, so that a CI page and an exit code never disagree."""

from collections.abc import Iterable
from xml.etree import ElementTree

from eval_assets.reports.comparison_layout import example_sentences, opening_lines
from eval_assets.reports.run_layout import target_figures
from eval_assets.reports.summary import Summary
from eval_assets.text.literal import literal

_ELEMENTS = {
    **dict.fromkeys(("missed", "regression", "regressed"), "failure"),
    **dict.fromkeys(("inconclusive", "unconfirmed"), "error"),
}
_Entry = tuple[str, str, str]
"""A name, an outcome and a message."""


def run_junit(summary: Summary) -> str:
    entries = [("verdict", summary["verdict"], summary["why"])]
    for name, target in summary["targets"].items():
        entries.append(
            (f"target {name}", target["outcome"], "wanted {}, measured {}".format(*target_figures(name, target)))
        )
    failures = [
        "{case_id} #{trial}: {check}: expected {expected}; observed {observed}".format_map(failure | found)
        for failure in summary["failures"]
        for found in failure["findings"]
    ]
    return _document(summary, entries, failures)


def comparison_junit(summary: Summary, scenarios: Iterable[str]) -> str:
    entries = [("verdict", summary["verdict"], summary["headline"])]
    worse = {example["scenario"]: example for example in summary["worse_scenarios"]}
    for name in scenarios:
        finding, message = (worse[name]["finding"], example_sentences(worse[name])) if name in worse else ("", "")
        entries.append((f"scenario {name}", finding, message))
    return _document(summary, entries, [*opening_lines(summary), *map(example_sentences, worse.values())])


def _document(summary: Summary, entries: list[_Entry], output: list[str]) -> str:
    name = f"{summary['version']} on {summary['split']}"
    kinds = [_ELEMENTS.get(outcome) for _, outcome, _ in entries]
    counts = {"tests": str(len(entries)), "failures": str(kinds.count("failure")), "errors": str(kinds.count("error"))}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=name)
    for (case, _, message), kind in zip(entries, kinds, strict=True):
        element = ElementTree.SubElement(suite, "testcase", classname=name, name=literal(case))
        if kind:
            ElementTree.SubElement(element, kind, message=literal(message))
    ElementTree.SubElement(suite, "system-out").text = literal("\n".join([*summary["notes"], *output]))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
