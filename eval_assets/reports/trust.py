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
            "probes": _newest_probes(probed, name, judge["fingerprint"]),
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
        if _has_same_verdicts(name, table.parent("case_results"), results):
            corrected = found["corrected"]
        else:
            corrected = Calibration(*(Share(*share) for share in found["shares"])).corrected_elsewhere(rate)
    return {
        "status": found["status"],
        "corrected": corrected,
        "table": table.name,
        **{key: found[key] for key in _SHOWN},
    }


def _has_same_verdicts(name: str, one: Table, other: Table) -> bool:
    """The same replies can get others, after an edit of the cases or a retry of the judge's errors."""

    def statuses(verdicts: Table) -> list[Row]:
        return [row for row in verdicts.rows("judge", "case_id", "trial", "status") if row["judge"] == name]

    first, second = one.parent("judge_verdicts"), other.parent("judge_verdicts")
    same_replies = one.parent("agent_runs") == other.parent("agent_runs")
    return same_replies and (first == second or statuses(first) == statuses(second))


def _labels_are_unchanged(folder: Path, name: str, table: Table) -> bool:
    cases = {row["case_id"] for row in table.parent("case_results").parent("split_cases").rows("case_id")}
    now = labels_digest(label for label in label_rows(folder, cases) if label["judge"] == name)
    return bool(now == table.details["judges"][name]["labels_digest"])


def _newest_probes(newest_first: list[Row], name: str, fingerprint: str) -> Row | None:
    for judges in newest_first:
        if name in judges and judges[name]["fingerprint"] == fingerprint:
            return probe_counts(judges[name])
    return None


def probe_counts(stored: Row) -> Row:
    return {probe: counts for probe, counts in stored.items() if probe != "fingerprint"}
