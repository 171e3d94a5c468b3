"""Targets, the gate and the audit as asset checks."""

import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import dagster as dg

from eval_assets.defs.partitions import PARTITIONS
from eval_assets.fingerprint import digest
from eval_assets.pipeline.workspace import open_store
from eval_assets.reports.calibration import trust_text
from eval_assets.reports.run_layout import target_figures
from eval_assets.reports.summary import Summary
from eval_assets.status import Trust
from eval_assets.store.lineage import find_damage


def target_specs(targets: Iterable[str]) -> list[dg.AssetCheckSpec]:
    descriptions = {
        "verdict": "Every target is met, those added since the definitions loaded too, and enough was scored.",
        **{
            _check_name(name): f"The target on {name} holds, counting unscored attempts against it." for name in targets
        },
    }
    return _specs("aggregates", descriptions)


def gate_specs() -> list[dg.AssetCheckSpec]:
    return _specs("comparison", {"no_regression": "The trials show it to be no worse, in every scenario and check."})


def calibration_specs() -> list[dg.AssetCheckSpec]:
    return _specs("judge_calibration", {"judges_agree_with_people": "Each judge's TPR and TNR are 80% or more."})


def calibration_results(summary: Summary) -> Iterator[dg.AssetCheckResult]:
    statuses = {name: judge["status"] for name, judge in summary["judges"].items()}
    if found := set(statuses.values()):
        outcome = "missed" if Trust.UNRELIABLE in found else "inconclusive" if Trust.TOO_FEW_LABELS in found else "met"
        yield _result(
            "judges_agree_with_people", outcome, ", ".join(f"{n} {trust_text(s)}" for n, s in statuses.items())
        )


def target_results(summary: Summary) -> Iterator[dg.AssetCheckResult]:
    """A target that this version does not set gets no result: a pass would be a claim."""
    yield _result("verdict", summary["verdict"], summary["why"])
    for name, target in summary["targets"].items():
        yield _result(
            _check_name(name), target["outcome"], "wanted {}, measured {}".format(*target_figures(name, target))
        )


def gate_results(summary: Summary) -> Iterator[dg.AssetCheckResult]:
    if summary["baseline"]:
        yield _result("no_regression", summary["verdict"], summary["why"])


def audit_check(suite_folder: Path) -> dg.AssetChecksDefinition:
    @dg.asset_check(asset="dataset", description="Every table in the store matches its hash, and none is missing.")
    def store_is_whole() -> dg.AssetCheckResult:
        damage = find_damage(open_store(suite_folder))
        return dg.AssetCheckResult(passed=not damage, metadata={found.table: found.problem for found in damage[:50]})

    return store_is_whole


def _specs(asset: str, descriptions: dict[str, str]) -> list[dg.AssetCheckSpec]:
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(name, asset=asset, description=description, partitions_def=PARTITIONS)
            for name, description in sorted(descriptions.items())
        ]


def _result(name: str, outcome: str, why: str) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=name,
        passed=outcome in ("passed", "met", "no_regression"),
        metadata={"outcome": f"{outcome}: {why}"},
        severity=dg.AssetCheckSeverity.WARN if outcome == "inconclusive" else dg.AssetCheckSeverity.ERROR,
    )


def _check_name(target: str) -> str:
    return dagster_name("target", target)


def dagster_name(prefix: str, name: str) -> str:
    """Dagster takes ASCII letters, digits and `_` only. The hash keeps `v1.0` and `v1-0` apart."""
    plain = re.sub(r"\W", "_", name, flags=re.ASCII)
    return f"{prefix}_{plain}" if plain == name else f"{prefix}_{plain}_{digest(name)[:4]}"
