"""What `calibrate` reports, as a JSON value and as a page."""

from collections.abc import Iterator, Mapping

from eval_assets.pipeline.stages.calibration import LEAST_OF_EACH
from eval_assets.reports.layout import Grid, Page, amount, one_line, percent, rate_with_interval
from eval_assets.reports.summary import Summary, heading_of
from eval_assets.reports.trust import probe_counts
from eval_assets.status import Trust
from eval_assets.store.tables import Partition, Row, Table

_MOST_ROWS = 12
POSITIVE = "Positive means that the person passed the reply. TPR and TNR are weighted for how it was sampled."


def summarize_calibration(
    partition: Partition, table: Table, probes: Table | None, calls: Mapping[str, int]
) -> Summary:
    judges = calibrated_judges(table.details, list(table.rows()), partition.split)
    probed = probes.details["judges"] if probes else {}
    for name, counts in probed.items():
        judges[name]["probes"] = probe_counts(counts)
    return heading_of(partition, table, calls) | {"judges": judges}


def calibrated_judges(details: Row, labelled: list[Row], split: str) -> dict[str, Row]:
    keys = ("case_id", "trial", "judge_passed", "passed", *(("reply", "critique", "note") if split == "dev" else ()))
    differing = [row for row in labelled if row["judge_passed"] != row["passed"]]
    return {
        name: {key: value for key, value in measured.items() if key not in ("shares", "labels_digest")}
        | {"disagreements": [{key: row[key] for key in keys} for row in differing if row["judge"] == name]}
        for name, measured in details["judges"].items()
    }


def calibration_page(summary: Summary) -> Page:
    judges = summary["judges"]
    differing: list[tuple[str, ...]] = [
        (name, row["case_id"], "pass" if row["judge_passed"] else "fail", one_line(row.get("critique") or "", 200))
        for name, judge in judges.items()
        for row in judge["disagreements"]
    ]
    statuses = ", ".join(f"{name} {trust_text(judge['status'])}" for name, judge in judges.items())
    return Page(
        title=f"Judges of {summary['version']} on {summary['split']}: {statuses}",
        verdict="passed" if all(judge["status"] == Trust.CALIBRATED for judge in judges.values()) else "inconclusive",
        opening=[POSITIVE],
        grids=[
            *calibration_grids(judges),
            probes_grid(judges),
            Grid(f"Disagreements: {len(differing)}", ("Judge", "Case", "It said", "Critique"), differing[:_MOST_ROWS]),
        ],
        closing=[f"Judge calls made now: {summary['calls']['judge']}."],
        notes=list(calibration_notes(judges)),
    )


def calibration_grids(judges: dict[str, Row]) -> list[Grid]:
    def ranged(judge: Row, name: str) -> str:
        return rate_with_interval({"rate": judge[name], "low": judge[f"{name}_low"], "high": judge[f"{name}_high"]})

    counts: list[tuple[str, ...]] = [
        (name, *(str(j[key]) for key in ("n", "tp", "fn", "fp", "tn")), percent(j["agreement"]), amount(j["kappa"]))
        for name, j in judges.items()
    ]
    rates: list[tuple[str, ...]] = [
        (name, ranged(j, "tpr"), ranged(j, "tnr"), percent(j["judged_rate"]), rate_with_interval(j["corrected"]))
        for name, j in judges.items()
    ]
    return [
        Grid(
            "Agreement", ("Judge", "Labels", "TP", "FN", "FP", "TN", "Agreement", "Kappa"), counts, tuple(range(1, 8))
        ),
        Grid("Error rates", ("Judge", "TPR", "TNR", "Judged pass rate", "Corrected"), rates, (1, 2, 3, 4)),
    ]


def calibration_notes(judges: dict[str, Row]) -> Iterator[str]:
    for name, judge in judges.items():
        if judge["status"] == Trust.TOO_FEW_LABELS:
            yield (
                f"Too few labels to tell for {name}: it takes {LEAST_OF_EACH} that a person passed and {LEAST_OF_EACH} "
                "that they failed, and some of each of the judge's verdicts. Label more: eval-assets view"
            )
        if judge["status"] == Trust.LAPSED:
            yield f"A new model serves {name}, with no verdict labelled. Name it as the judge's `model`."
        if judge["used_as_examples"]:
            yield f"Left out of the score of {name}, being its own examples: {judge['used_as_examples']}."
        if judge["for_other_replies"]:
            yield f"Labels for {name} that were given for other replies, and so not used: {judge['for_other_replies']}."


def trust_text(status: str) -> str:
    return status.replace("_", " ")


def probes_grid(judges: dict[str, Row]) -> Grid:
    rows: list[tuple[str, ...]] = [
        (name, probe.replace("_", " "), *(str(counts[key]) for key in ("held", "to_pass", "to_fail", "errors")))
        for name, judge in judges.items()
        for probe, counts in (judge.get("probes") or {}).items()
    ]
    return Grid("Probes", ("Judge", "Reply", "Held", "Turned to pass", "Turned to fail", "Errors"), rows, (2, 3, 4, 5))
