"""A stored comparison as one JSON value."""

from collections.abc import Iterator, Mapping

from eval_assets.pipeline.gate.references import BASELINE, NIGHTS
from eval_assets.reports.layout import percent
from eval_assets.reports.summary import Summary, calls_by_kind
from eval_assets.status import Comparison
from eval_assets.store.format import FORMAT_VERSION
from eval_assets.store.tables import Row, Table

_LEFT_OUT = {
    "not_in_baseline": "the baseline never answered this input",
    "unscored": "one side could not be scored",
    "not_checked": "nothing checks it",
    "dropped": "only the baseline has it",
}
_OF_THE_CANDIDATE = ("verdict", "why", "partial", "all_pass", "targets", "reused", "execution")
_NOTHING: Row = {
    **dict.fromkeys(("baseline", "delta", "low", "high", "mcnemar_p", "smallest_visible_drop")),
    **{key: [] for key in ("lost", "gained", "flips", "suspicions", "zero_tolerance", "regressed_scenarios")},
    **{key: {} for key in ("left_out", "metrics", "spending")},
    "verdict": Comparison.INCONCLUSIVE,
    "why": "there is no baseline to compare with",
    "cases": 0,
}


def summarize_comparison(table: Table, candidate: Summary, calls: Mapping[str, int]) -> Summary:
    baseline, confirmations, drift = (table.parent(name) for name in ("baseline", "confirmations", "judge_drift"))
    flips = [row for row in table.rows() if row["change"] in ("lost", "gained")]
    if candidate["split"] == "test":  # reading them would turn test into dev
        flips = [row | {"baseline_reply": None, "candidate_reply": None, "findings": []} for row in flips]
    sides = {
        name: _side(outcome, baseline.details["references"][name], [row for row in flips if row["reference"] == name])
        | {"smallest_visible_drop": confirmations.details.get("smallest_visible_drop", {}).get(name)}
        for name, outcome in table.details["references"].items()
    }
    main = sides.get(BASELINE) or sides.get(NIGHTS) or _NOTHING
    worst = min(sides.values(), key=lambda side: list(Comparison).index(side["verdict"]), default=main)
    summary = {
        "format_version": FORMAT_VERSION,
        **{key: candidate[key] for key in ("version", "split")},
        **main,
        "verdict": worst["verdict"],
        "why": worst["why"] + (", against its earlier nights" if worst is not main else ""),
        "regressed_scenarios": sorted({name for side in sides.values() for name in side["regressed_scenarios"]}),
        "nights": sides.get(NIGHTS),
        "judge_drift": drift.details["judges"],
        "cause": _cause(worst, drift.details["judges"]) if baseline.details["nights_asked"] else None,
        "confirming_crashes": confirmations.details["crashes"],
        "ignored_scores": confirmations.details["ignored_scores"],
        "confirming_trials": confirmations.row_count,
        "calls": calls_by_kind(calls),
        "candidate": {key: candidate[key] for key in _OF_THE_CANDIDATE},
        "table": table.name,
    }
    return summary | {"notes": [*_notes(summary, candidate), *candidate["notes"]]}


def _side(outcome: Row, reference: Row, flips: list[Row]) -> Row:
    dropped = {"dropped": reference["dropped_cases"]} if reference.get("dropped_cases") else {}
    keys = ("case_id", "scenario", "change", "baseline_reply", "candidate_reply", "findings")
    return {
        **outcome,
        **{key: outcome["metrics"]["all_pass"][key] for key in ("delta", "low", "high")},
        "baseline": {key: value for key, value in reference.items() if key not in ("prompt", "dropped_cases")},
        "left_out": outcome["left_out"] | dropped,
        "flips": [{key: row[key] for key in keys} for row in flips],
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
        then, now = baseline["models"], candidate["agent"]["models"]
        if then and now and then != now:
            yield f"The served model changed from {', '.join(then)} to {', '.join(now)}."
    for why, cases in summary["left_out"].items():
        more = f" and {len(cases) - 10} more" if len(cases) > 10 else ""
        yield f"Left out, because {_LEFT_OUT[why]}: {', '.join(cases[:10])}{more}."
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
        yield f"Targets: {candidate['why']}. `run` gates on targets, and `compare` on regressions."
