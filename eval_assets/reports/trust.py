"""How far each judge of a report can be trusted: its calibration, its corrected pass rate and its probes."""

from pathlib import Path

from eval_assets.pipeline.stages.calibration import label_rows, labels_digest
from eval_assets.stats.calibration import Calibration, Share
from eval_assets.status import Trust
from eval_assets.store.tables import Partition, Row, Store, Table

_SHOWN = ("n", "tpr", "tnr", "kappa")


def trust_in_judges(
    folder: Path, store: Store, partition: Partition, results: Table, rates: dict[str, Share | None]
) -> dict[str, Row]:
    """`rates` is each judge's pass rate in `results`."""
    judges = results.parent("judge_verdicts").details["judges"]
    if not judges:
        return {}
    # A judge's errors are its own, so labels on another version's replies tell of them too.
    partitions = dict.fromkeys(
        [partition, *(Partition(name, "dev") for name in store.versions("dev", "judge_calibration"))]
    )
    tables = [table for other in partitions if (table := store.newest("judge_calibration", other))]
    probed = [table.details["judges"] for table in reversed(store.tables("judge_probes", partition))]
    return {
        name: {
            "calibration": _calibration(folder, name, judge, tables, results, rates[name]),
            "probes": next(
                (_probes(p[name]) for p in probed if p.get(name, {}).get("fingerprint") == judge["fingerprint"]), None
            ),
        }
        for name, judge in judges.items()
    }


def _calibration(folder: Path, name: str, judge: Row, tables: list[Table], results: Table, rate: Share | None) -> Row:
    measured = [(table, found) for table in tables if (found := table.details["judges"].get(name)) and found["n"]]
    current = [
        (table, found)
        for table, found in measured
        if found["fingerprint"] == judge["fingerprint"] and set(judge["models"]) <= set(found["models"])
        if found["status"] != Trust.LAPSED and _labels_are_unchanged(folder, name, table)
    ]
    if not current:
        return {"status": Trust.LAPSED if measured else Trust.UNCALIBRATED, "corrected": None}
    table, found = min(current, key=lambda pair: pair[1]["status"] == Trust.TOO_FEW_LABELS)
    corrected = None
    if found["status"] != Trust.TOO_FEW_LABELS and rate:
        same_replies = table.parent("case_results").parent("agent_runs") == results.parent("agent_runs")
        fit = Calibration(*(Share(*share) for share in found["shares"]))
        corrected = found["corrected"] if same_replies else fit.corrected_elsewhere(rate)
    return {
        "status": found["status"],
        "corrected": corrected,
        "table": table.name,
        **{key: found[key] for key in _SHOWN},
    }


def _labels_are_unchanged(folder: Path, name: str, table: Table) -> bool:
    cases = {row["case_id"] for row in table.parent("case_results").parent("split_cases").rows("case_id")}
    now = labels_digest(label for label in label_rows(folder, cases) if label["judge"] == name)
    return bool(now == table.details["judges"][name]["labels_digest"])


def _probes(stored: Row) -> Row:
    return {name: counts for name, counts in stored.items() if name != "fingerprint"}
