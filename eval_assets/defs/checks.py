"""Targets as asset checks."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import dagster as dg

from eval_assets.defs.partitions import PARTITIONS
from eval_assets.errors import UsageError
from eval_assets.fingerprint import digest
from eval_assets.reports.layout import target_figures
from eval_assets.reports.summary import Summary
from eval_assets.suite.folder import Suite, version_names

_VERDICT = "verdict"


def targets_in(suite_folder: Path) -> set[str]:
    """Of every version that loads. A broken file fails its own run, and not the whole code location."""
    names: set[str] = set()
    with suppress(UsageError):
        suite = Suite(suite_folder)
        for version in version_names(suite_folder):
            with suppress(UsageError):
                names |= suite.version(version).targets.keys()
    return names


def check_specs(targets: Iterable[str]) -> list[dg.AssetCheckSpec]:
    descriptions = {
        _VERDICT: "Every target is met, those added since the definitions loaded too, and enough was scored.",
        **{
            _check_name(name): f"The target on {name} holds, counting unscored attempts against it." for name in targets
        },
    }
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(name, asset="aggregates", description=description, partitions_def=PARTITIONS)
            for name, description in sorted(descriptions.items())
        ]


def check_results(summary: Summary, selected: set[str]) -> Iterator[dg.AssetCheckResult]:
    """A target that this version does not set gets no result: a pass would be a claim."""
    outcomes = {_VERDICT: (summary["verdict"], summary["why"])}
    for name, target in summary["targets"].items():
        wanted, measured = target_figures(name, target)
        outcomes[_check_name(name)] = target["outcome"], f"{target['outcome']}: wanted {wanted}, measured {measured}"
    for name, (outcome, description) in outcomes.items():
        if name in selected:
            yield dg.AssetCheckResult(
                check_name=name,
                passed=outcome in ("passed", "met"),
                description=description,
                severity=dg.AssetCheckSeverity.WARN if outcome == "inconclusive" else dg.AssetCheckSeverity.ERROR,
            )


def _check_name(target: str) -> str:
    """Dagster takes ASCII letters, digits and `_` only."""
    plain = re.sub(r"\W", "_", target, flags=re.ASCII)
    return f"target_{plain}" if plain == target else f"target_{plain}_{digest(target)[:6]}"
