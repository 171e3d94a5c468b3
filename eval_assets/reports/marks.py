"""The rates of a summary, as the charts take them."""

from collections.abc import Mapping

from eval_assets.pipeline.stages.calibration import WANTED_RATE
from eval_assets.reports.charts import Mark
from eval_assets.reports.run_layout import applied_checks
from eval_assets.reports.summary import Summary
from eval_assets.store.tables import Row


def check_marks(summary: Summary, changes: Mapping[str, Row]) -> list[Mark]:
    """`changes` are a comparison's metrics."""
    marks = []
    for name, tally in applied_checks(summary).items():
        target, before = summary["targets"].get(name, {}), changes.get(name, {}).get("baseline")
        is_missed = target.get("outcome") == "missed"
        marks.append(Mark(name, tally["rate"], tally["low"], tally["high"], before, target.get("target"), is_missed))
    return marks


def change_marks(comparison: Summary) -> list[Mark]:
    return [
        Mark(name, change["candidate"], None, None, change["baseline"], is_bad=change["delta"] < 0)
        for name, change in comparison["metrics"].items()
        if change["cases"]
    ]


def calibration_marks(judges: Mapping[str, Row]) -> list[Mark]:
    return [
        Mark(f"{name} {key.upper()}", judge[key], judge[f"{key}_low"], judge[f"{key}_high"], target=WANTED_RATE)
        for name, judge in judges.items()
        for key in ("tpr", "tnr")
        if judge[key] is not None
    ]
