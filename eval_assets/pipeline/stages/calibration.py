"""`labels` and `judge_calibration`: how far each judge agrees with people."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic_core import from_json

from eval_assets.fingerprint import digest
from eval_assets.pipeline.evaluation import Evaluation
from eval_assets.pipeline.labelling import Reply, raters_of, replies_of
from eval_assets.pipeline.stage import Details, Parents, Stage
from eval_assets.stats.agreement import cohens_kappa
from eval_assets.stats.calibration import UNKNOWN, Calibration, Labelled, Share
from eval_assets.stats.intervals import effective_size
from eval_assets.stats.rates import Rate
from eval_assets.stats.sampling import sampling_weights
from eval_assets.status import Status, Trust
from eval_assets.store.tables import Row, Table
from eval_assets.suite.labels import Label, read_labels
from eval_assets.text.matching import normalize

WANTED_RATE = 0.8
LEAST_OF_EACH = 10


def _label_rows(evaluation: Evaluation) -> list[Row]:
    return label_rows(evaluation.suite.folder, {case.id for case in evaluation.cases})


def label_rows(folder: Path, in_split: set[str]) -> list[Row]:
    sources: dict[tuple[str, str], list[Label]] = defaultdict(list)
    for label in read_labels(folder).values():
        if isinstance(label.value, bool) and label.case_id in in_split:
            sources[label.judge, label.execution].append(label)
    return [
        label.model_dump(include={"judge", "binding", "evidence", "case_id", "note", "at"})
        | {"passed": label.value, "weight": weight, "labelled_on": label.version}
        for labels in sources.values()
        for label, weight in zip(labels, sampling_weights([(x.stratum, x.stratum_size) for x in labels]), strict=True)
    ]


def _build(evaluation: Evaluation, parents: Parents, details: Details) -> Iterator[Row]:
    return calibrate(parents["case_results"], list(parents["labels"].rows()), details)


def calibrate(results: Table, labels: list[Row], details: Details) -> Iterator[Row]:
    """From the stored verdicts alone. Gives the labelled replies, and fills in `details`."""
    verdicts = results.parent("judge_verdicts")
    said = {
        (v["judge"], v["case_id"], v["trial"]): v
        for v in verdicts.rows("judge", "case_id", "trial", "critique", "detail", "calls")
    }
    replies = replies_of(results)
    details["judges"] = {}
    for name, check in raters_of(results).items():
        judge = verdicts.details["judges"].get(name, {})
        own = {label["binding"]: label for label in labels if label["judge"] == name}
        # A verdict that a person gave for an undecided panel is not the judge's.
        scored = [
            reply
            for reply in replies
            if reply.checks.get(check) in (Status.PASS, Status.FAIL)
            and not (judge and "by_person" in from_json(said[name, reply.case_id, reply.trial]["detail"]))
        ]
        examples = {normalize(text) for text in judge.get("examples", ())}
        labelled = [reply for reply in scored if own.get(reply.binding, {}).get("evidence") == reply.evidence]
        matched = {reply.binding: reply for reply in reversed(labelled)}
        rows = [
            own[binding]
            | {"case_id": reply.case_id, "trial": reply.trial, "judge_passed": reply.checks[check] == Status.PASS}
            | {"reply": reply.text, "critique": said.get((name, reply.case_id, reply.trial), {}).get("critique")}
            for binding, reply in reversed(matched.items())
            if normalize(reply.text) not in examples
        ]
        unscored = {reply.binding for reply in replies} - {reply.binding for reply in scored}
        behind = {model for reply in labelled if judge for model in _served(said[name, reply.case_id, reply.trial])}
        measured = _measure(rows, labelled, scored, check)
        if rows and set(judge.get("models", ())) - behind and len(judge["models"]) > len(judge["asked"]):
            measured.update(
                status=Trust.LAPSED, corrected=UNKNOWN
            )  # no verdict of the model that now serves it is labelled
        details["judges"][name] = measured | {
            "used_as_examples": len(matched) - len(rows),
            "for_other_replies": len(own.keys() - matched.keys() - unscored),
            "labels_digest": labels_digest(own.values()),
            "fingerprint": judge.get("fingerprint"),
            "models": judge.get("models"),
        }
        yield from rows


def labels_digest(labels: Iterable[Row]) -> str:
    return digest(sorted((label["binding"], label["passed"]) for label in labels))


def _served(verdict: Row) -> list[str]:
    return [call.get("model") for call in from_json(verdict["calls"])]


def _measure(rows: list[Row], labelled: list[Reply], scored: list[Reply], check: str) -> Details:
    labels = [Labelled(row["judge_passed"], row["passed"], row["weight"]) for row in rows]
    tp, fn, fp, tn = (
        sum((label.person, label.judge) == cell for label in labels)
        for cell in ((True, True), (True, False), (False, True), (False, False))
    )
    judged = Rate()
    for reply in scored:
        judged.add(reply.scenario, float(reply.checks[check] == Status.PASS))
    fit = None
    if labels:
        # The judge's rate is over attempts, so a label weighs as many as gave its reply.
        by_binding = {row["binding"]: row for row in rows}
        attempts = Counter((r.binding, r.checks[check] == Status.PASS) for r in labelled if r.binding in by_binding)
        weighted = [
            Labelled(said, by_binding[binding]["passed"], by_binding[binding]["weight"] * count)
            for (binding, said), count in attempts.items()
        ]
        fit = Calibration.fit(weighted, Share(judged.total / judged.scored, effective_size(judged.clusters.values())))
    estimates = fit.estimates() if fit else dict.fromkeys(("tpr", "tnr", "corrected"), UNKNOWN)
    rates = [estimates[name]["rate"] for name in ("tpr", "tnr")]
    trust = Trust.CALIBRATED if all(rate and rate >= WANTED_RATE - 1e-9 for rate in rates) else Trust.UNRELIABLE
    return {
        "status": Trust.TOO_FEW_LABELS if None in rates or min(tp + fn, fp + tn) < LEAST_OF_EACH else trust,
        "n": len(labels),
        "tp": tp,
        "fn": fn,
        "fp": fp,
        "tn": tn,
        "agreement": (tp + tn) / len(labels) if labels else None,
        "kappa": cohens_kappa(tp, fn, fp, tn),
        **{f"{name}{suffix}": estimates[name][key] for name in ("tpr", "tnr") for suffix, key in _PARTS},
        "judged_rate": judged.total / judged.scored if judged.scored else None,
        "corrected": estimates["corrected"],
        "shares": fit and [fit.judged, fit.among_passed, fit.among_failed],
    }


_PARTS = (("", "rate"), ("_low", "low"), ("_high", "high"))

LABELS = Stage(
    "labels",
    "People's labels on this split's cases, from labels/. One row is one person's verdict on one reply.",
    inputs=lambda evaluation: {"the labels": digest(_label_rows(evaluation))},
    build=lambda evaluation, _, __: _label_rows(evaluation),
)
CALIBRATION = Stage(
    "judge_calibration",
    "Judges against people. One row is one labelled reply with the judge's verdict on it.",
    inputs=lambda _: {},
    build=_build,
    follows=("labels", "case_results"),
)
