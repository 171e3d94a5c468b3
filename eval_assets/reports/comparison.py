"""A stored comparison as one JSON value."""

from collections.abc import Iterator, Mapping

from pydantic_core import from_json

from eval_assets.pipeline.gate.references import BASELINE, NEWEST, NIGHTS
from eval_assets.reports.layout import percent
from eval_assets.reports.summary import Summary, calls_by_kind
from eval_assets.status import Comparison
from eval_assets.store.format import FORMAT_VERSION
from eval_assets.store.tables import Row, Table
from eval_assets.text.listing import listed

_LEFT_OUT = {
    "not_in_baseline": "the baseline never answered this input",
    "unscored": "one side could not be scored",
    "not_checked": "nothing checks it",
    "dropped": "only the baseline has it",
}
_OF_THE_CANDIDATE = ("verdict", "why", "partial", "all_pass", "targets", "reused", "execution")
_UNKNOWN = dict.fromkeys(("these_cases", "largest_drop", "scenarios", "scenarios_for_margin", "attempts", "changed"))
_NOT_IN_FORMAT_1: Row = _UNKNOWN | {"better": False, "must_be_beaten": True, "baseline_can_grow": True, "reworded": []}
_NOTHING: Row = {
    **_NOT_IN_FORMAT_1,
    **dict.fromkeys(("reference", "baseline", "delta", "low", "high", "mcnemar_p", "smallest_visible_drop")),
    **{key: [] for key in ("lost", "gained", "flips", "suspicions", "zero_tolerance", "regressed_scenarios")},
    **{key: {} for key in ("left_out", "metrics", "spending")},
    "verdict": Comparison.INCONCLUSIVE,
    "why": "there is no baseline to compare with",
    "cases": 0,
}
_HIDDEN: Row = dict.fromkeys(("baseline_reply", "candidate_reply", "passing_reply", "failing_reply")) | {"findings": []}
_OF_A_FLIP = ("case_id", "scenario", "change", "baseline_reply", "candidate_reply", "findings")


def shown_reference(outcomes: Mapping[str, Row]) -> str:
    """Whose numbers lead: the baseline's newest results unless its oldest show more, or else the nights."""
    results = [name for name in (NEWEST, BASELINE) if name in outcomes] or [NIGHTS]
    return min(
        results, key=lambda n: (list(Comparison).index(outcomes[n]["verdict"]), not outcomes[n].get("must_be_beaten"))
    )


def summarize_comparison(table: Table, candidate: Summary, calls: Mapping[str, int]) -> Summary:
    baseline, confirmations, drift = (table.parent(name) for name in ("baseline", "confirmations", "judge_drift"))
    rows = [row for row in table.rows() if row["change"] in ("lost", "gained") or row.get("example")]
    hidden = _HIDDEN if candidate["split"] == "test" else {}  # reading them would turn test into dev
    sides = {
        name: _side(outcome, baseline.details["references"][name], [r for r in rows if r["reference"] == name], hidden)
        | {"reference": name, "smallest_visible_drop": confirmations.details.get("smallest_visible_drop", {}).get(name)}
        for name, outcome in table.details["references"].items()
    }
    main = sides[shown_reference(sides)] if sides else _NOTHING
    worst = min([main, *sides.values()], key=lambda side: list(Comparison).index(side["verdict"]))
    is_green = worst["verdict"] == Comparison.NO_REGRESSION
    to_beat = [side["better"] for side in sides.values() if side["must_be_beaten"]]
    examples = [example for side in [main, *sides.values()] for example in side.get("worse_scenarios", ())]
    examples.sort(key=lambda example: example["finding"] != "regressed")
    summary = {
        "format_version": FORMAT_VERSION,
        **{key: candidate[key] for key in ("version", "split")},
        **main,
        "verdict": worst["verdict"],
        "why": worst["why"] + (", against its earlier nights" if worst is not main else ""),
        "better": is_green and bool(to_beat) and all(to_beat),
        **{key: confirmations.details.get(key) for key in ("require", "margin")},
        "regressed_scenarios": sorted({name for side in sides.values() for name in side["regressed_scenarios"]}),
        "worse_scenarios": _first_of_each_scenario(examples),
        "oldest": sides[BASELINE] if NEWEST in sides else None,
        "newest": sides.get(NEWEST),
        "nights": sides.get(NIGHTS),
        "judge_drift": drift.details["judges"],
        "cause": _cause(worst, drift.details["judges"]) if baseline.details["nights_asked"] else None,
        "confirming_crashes": confirmations.details["crashes"],
        "ignored_scores": confirmations.details["ignored_scores"],
        "confirming_trials": confirmations.details.get("candidate_trials", confirmations.row_count),
        "calls": calls_by_kind(calls),
        "candidate": {key: candidate[key] for key in _OF_THE_CANDIDATE},
        "table": table.name,
    }
    standing, reason = standing_of(summary)
    summary["headline"] = f"{standing.upper()}, {reason}"
    return summary | {"notes": [*_notes(summary, candidate), *_advice(summary, candidate), *candidate["notes"]]}


def standing_of(summary: Summary) -> tuple[str, str]:
    """In plain words, and why."""
    if summary["better"]:
        return "better", f"by {100 * summary['delta']:.1f} points on these cases, and no drop was found"
    words = {
        Comparison.REGRESSION: "worse",
        Comparison.INCONCLUSIVE: "cannot tell",
        Comparison.NO_REGRESSION: "no worse",
    }
    return words[summary["verdict"]], summary["why"]


def _first_of_each_scenario(examples: list[Row]) -> list[Row]:
    first: dict[str, Row] = {}
    for example in examples:
        first.setdefault(example["scenario"], example)
    return list(first.values())


def _side(outcome: Row, reference: Row, rows: list[Row], hidden: Row) -> Row:
    def shown(found: Row) -> Row:
        return {key: hidden.get(key, value) for key, value in found.items()}

    dropped = {"dropped": reference["dropped_cases"]} if reference.get("dropped_cases") else {}
    return {
        **_NOT_IN_FORMAT_1,
        **outcome,
        **{key: outcome["metrics"]["all_pass"][key] for key in ("delta", "low", "high")},
        "baseline": {
            k: value
            for k, value in reference.items()
            if k not in ("prompt", "dropped_cases", "inputs", "code", "judges_gone")
        },
        "left_out": outcome["left_out"] | dropped,
        "flips": [shown({key: row[key] for key in _OF_A_FLIP}) for row in rows if row["change"] in ("lost", "gained")],
        "worse_scenarios": [shown(from_json(row["example"])) for row in rows if row.get("example")],
    }


def _cause(side: Row, drift: dict[str, Row]) -> str | None:
    """Unknown when the judges could not be checked for drift."""
    if side["verdict"] != Comparison.REGRESSION or any(map(_was_not_checked, drift.values())):
        return None
    drifted = {
        f"judge_{name}" for name, judge in drift.items() if judge["changed"] and judge["stricter"] > judge["laxer"]
    }
    failed = [{f["check"] for f in flip["findings"]} for flip in side["flips"] if flip["change"] == "lost"]
    if not drifted or not any(checks & drifted for checks in failed):
        return "agent"
    return "judge" if all(checks & drifted for checks in failed) else "judge and agent"


def _was_not_checked(drift: Row) -> bool:
    return bool(drift["errors"] > drift["n"])


def _notes(summary: Summary, candidate: Summary) -> Iterator[str]:
    if baseline := summary["baseline"]:
        yield from baseline["notes"]
        if baseline.get("is_current") and baseline["version"] != summary["version"]:
            yield "Both versions ran on today's code, so only their prompts and settings were compared."
        elif baseline.get("is_current"):
            yield "It looks unchanged since the baseline, so only what eval-assets cannot see was compared."
        then, now = baseline["models"], candidate["agent"]["models"]
        if then and now and then != now:
            yield f"The served model changed from {', '.join(then)} to {', '.join(now)}."
    for why, cases in summary["left_out"].items():
        yield f"Left out, because {_LEFT_OUT[why]}: {listed(cases)}."
    if reworded := summary["reworded"]:
        yield f"Reworded since the baseline, and held against what it did with the earlier words: {listed(reworded)}."
    if candidate["agent"]["kind"] == "recorded" and summary["cases"] and not summary["is_itself"]:
        visible = summary["smallest_visible_drop"]
        seen = (
            f"An overall drop under about {percent(visible)} could be missed"
            if visible
            else "They are too few to show any drop"
        )
        yield f"A recording cannot be rerun, so this rests on the trials that there are. {seen}."
    for name, judge in summary["judge_drift"].items():
        if _was_not_checked(judge):
            yield f"Judge {name} could not be checked for drift: {judge['errors']} of those calls failed."
        elif judge["changed"]:
            yield (
                f"Judge {name} has changed: of {judge['n']} stored replies it now fails {judge['stricter']} "
                f"that it passed, and passes {judge['laxer']} that it failed."
            )
    if crashes := summary["confirming_crashes"]:
        yield f"{crashes} confirming trials crashed, and count as failures. If that fault has passed, use --fresh."
    if ignored := summary["ignored_scores"]:
        yield f"Only one side reports {', '.join(ignored)}, so it is left out of all-pass here."
    if summary["cause"] and summary["judge_drift"]:
        yield f"Judging stored replies afresh points to the {summary['cause']} as the cause."
    if candidate["targets"] and candidate["verdict"] != "passed":
        yield f"Targets: {candidate['why']}. `run` gates on targets, and `compare` on what got worse."


def _advice(summary: Summary, candidate: Summary) -> Iterator[str]:
    """Never under a regression, which a new baseline would only hide."""
    if not (baseline := summary["baseline"]) or candidate["agent"]["kind"] == "recorded":
        return
    name, is_old = baseline["version"], baseline.get("is_current") is False
    if summary["verdict"] == Comparison.NO_REGRESSION and is_old and summary["split"] == "dev":
        yield f"To make today's {name} the baseline, run it, and then: eval-assets baseline pin {name}"
    if summary["verdict"] != Comparison.NO_REGRESSION and (reused := candidate["reused"])["agent"]:
        yield f"The candidate's replies are stored ones, from {reused['since']} on. --fresh calls it again."
    if summary["verdict"] == Comparison.INCONCLUSIVE and "prove" in summary["why"]:
        more = (
            "" if summary["baseline_can_grow"] else ", or a baseline that was pinned with more `gate.baseline_trials`"
        )
        yield f"More cases would help to settle it, and so would a higher `gate.max_extra_calls`{more}."
