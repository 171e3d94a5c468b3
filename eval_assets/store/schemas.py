"""The columns of each table. Free-form values are JSON text."""

import pyarrow as pa

_TEXT, _INT, _FLOAT, _BOOL = pa.string(), pa.int64(), pa.float64(), pa.bool_()
_TEXTS = pa.list_(_TEXT)


def _schema(*columns: tuple[str, pa.DataType, str]) -> pa.Schema:
    return pa.schema(pa.field(name, kind, metadata={"description": meaning}) for name, kind, meaning in columns)


def _list_of(*names: str) -> pa.DataType:
    return pa.list_(pa.struct([(name, _TEXT) for name in names]))


_CASE_ID = ("case_id", _TEXT, "The case's id")
_SCENARIO = ("scenario", _TEXT, "The scenario that the case is a phrasing of")
_TAGS = ("tags", _TEXTS, "The case's tags")
_CASE = [
    _CASE_ID,
    _SCENARIO,
    ("input", _TEXT, "What the agent is given, as JSON"),
    _TAGS,
    ("expect", _TEXT, "Expectations after defaults and overrides, as JSON"),
    ("kind", _TEXT, "open, fact, math or code"),
    ("dialogue", _TEXT, "Scripted later turns and the simulated user, as JSON"),
    ("source", _TEXT, "File and line"),
]
_ATTEMPT = [_CASE_ID, ("trial", _INT, "From 0")]
_STATUS = ("status", _TEXT, "pass, fail, not_applicable or error")
_ENDING = ("ending", _TEXT, "completed, crash (the agent's fault) or error (not its fault)")
_CALL = [
    ("key", _TEXT, "The call's key in the journal"),
    ("model", _TEXT, "The model that answered"),
    ("input_tokens", _INT, "Including cached ones"),
    ("cached_tokens", _INT, "Input tokens read from the provider's cache"),
    ("output_tokens", _INT, "Including reasoning"),
    ("cost", _FLOAT, "In the suite's currency; null when unknown"),
    ("latency_s", _FLOAT, "Seconds, without set-up or waiting to retry"),
    ("finished_at", _TEXT, "When the call was made, in UTC"),
]

_RUN = [
    *_ATTEMPT,
    ("input_digest", _TEXT, "Hash of the input that was answered"),
    _ENDING,
    ("error", _TEXT, "Why the attempt did not complete"),
    ("warning", _TEXT, "What went wrong around a completed attempt"),
    ("earlier_crashes", _INT, "How often this attempt crashed in earlier runs"),
    ("reply", _TEXT, "The final reply"),
    ("category", _TEXT, "The category that the agent chose"),
    ("outcome", _TEXT, "answered, escalated or waiting_approval"),
    (
        "tool_calls",
        _list_of("name", "arguments", "result", "error"),
        "Null when unknown; arguments and result are JSON",
    ),
    ("evidence", _list_of("id", "title", "text", "url"), "Retrieved documents in rank order"),
    ("effects", _TEXT, "What changed in the world, as JSON"),
    ("actions", _TEXT, "Actions offered to the user, as JSON"),
    ("messages", _TEXT, "The transcript, as JSON"),
    ("scores", _TEXT, "Verdicts from elsewhere, as JSON"),
    ("own_cost", _BOOL, "Whether the agent reported its cost, which otherwise follows from its tokens and the price"),
    ("user_cost", _FLOAT, "Of the simulated user, which is no part of the agent's; null when unknown or absent"),
    ("metadata", _TEXT, "Anything else that the agent returned, as JSON"),
    *_CALL,
]
_CHECKS = ("checks", _TEXT, "Status by name of each check and judge that applied, as JSON")
_FINDINGS = ("findings", _list_of("check", "status", "expected", "observed"), "Each failure and error")
_SCORED_RUN = [
    *_RUN,
    _STATUS,
    _CHECKS,
    _FINDINGS,
    ("verdicts", _TEXT, "Each model judge's verdict with its key and raw reply, as JSON"),
    ("judge_cost", _FLOAT, "Null when unknown"),
]
_REFERENCE = ("reference", _TEXT, "baseline, newest for its newest results, or nights for this version's fresh runs")
_JUDGE = ("judge", _TEXT, "The judge's name")
_CRITIQUE = ("critique", _TEXT, "The judge's reasoning, or why there is no verdict")
_CALLS = ("calls", _TEXT, "The record of each request behind it, as JSON")
_LABEL = [
    _JUDGE,
    _CASE_ID,
    ("binding", _TEXT, "The hash of the input and the reply that the label was given for"),
    ("passed", _BOOL, "The person's verdict"),
    ("note", _TEXT, "The person's note"),
    ("evidence", _TEXT, "The hash of the documents that the reply had"),
    ("weight", _FLOAT, "How many replies it stands for, over the mean of those labelled with it"),
]

# Parents come before their children.
SCHEMAS: dict[str, pa.Schema] = {
    "dataset": _schema(*_CASE, ("split", _TEXT, "dev or test")),
    "split_cases": _schema(*_CASE),
    "prompt": _schema(
        ("prompt", _TEXT, "The prompt, without front matter"),
        ("agent", _TEXT, "The agent's settings and model, as JSON"),
    ),
    "agent_runs": _schema(*_RUN),
    "rule_checks": _schema(
        *_ATTEMPT,
        ("check", _TEXT, "The check's name"),
        _STATUS,
        ("expected", _TEXT, "What the case asked for"),
        ("observed", _TEXT, "What the agent did, or why the check could not run"),
        ("measures", _TEXT, "Numbers beside the status, such as recall, as JSON"),
    ),
    "judge_verdicts": _schema(
        *_ATTEMPT,
        _JUDGE,
        _STATUS,
        _CRITIQUE,
        ("shown", _TEXT, "The message that a model judge was sent. Its system prompt is in the table's details"),
        ("score", _FLOAT, "A rubric's weighted total, or 1 and 0 for a pass and a fail"),
        ("detail", _TEXT, "Scores by criterion, the cause, a panel's votes or a cascade's reason, as JSON"),
        _CALLS,
        ("raw_reply", _TEXT, "The judge's reply as it arrived"),
        ("evidence_cut", _BOOL, "Whether evidence was cut to fit the judge's limit"),
        ("adaptations", _TEXTS, "Request parameters that the model refused, and so went without"),
        *_CALL,
    ),
    "case_results": _schema(
        *_ATTEMPT,
        _SCENARIO,
        ("category", _TEXT, "The first expected category"),
        _TAGS,
        ("expects_handoff", _BOOL, "Null when the case does not say"),
        _ENDING,
        _STATUS,
        _CHECKS,
        _FINDINGS,
        ("measures", _TEXT, "Numbers such as recall, as JSON"),
        ("agent_cost", _FLOAT, "Null when unknown"),
        ("judge_cost", _FLOAT, "Null when unknown"),
        ("latency_s", _FLOAT, "The agent's latency"),
    ),
    "aggregates": _schema(
        ("metric", _TEXT, "all_pass, a check, a judge or a measure"),
        ("by", _TEXT, "overall, category, tag or scenario"),
        ("group", _TEXT, "The category, tag or scenario"),
        ("value", _FLOAT, "The rate or measure; null when nothing was scored"),
        ("low", _FLOAT, "Lower end of the 95% interval"),
        ("high", _FLOAT, "Upper end of the 95% interval"),
        ("n", _INT, "How many attempts, or cases for pass^k, the value rests on"),
        ("effective_n", _FLOAT, "How many independent attempts they are worth; overall rows only"),
        ("passed", _INT, "Null for a measure"),
        ("failed", _INT, "Null for a measure"),
        ("not_applicable", _INT, "In no denominator"),
        ("errors", _INT, "Asked for but not scored"),
    ),
    "history": _schema(
        ("execution", _INT, "Its number within the version and split"),
        ("created_at", _TEXT, "In UTC"),
        ("verdict", _TEXT, "passed, missed or inconclusive"),
        *((name, _FLOAT, "The all-pass rate, and its 95% interval") for name in ("all_pass", "low", "high")),
        *((name, _INT, "Attempts") for name in ("passed", "failed", "errors")),
        *((name, _FLOAT, "Null when unknown") for name in ("agent_cost", "judge_cost", "p95_latency_s")),
        ("breaks", _TEXTS, "What changed that makes it incomparable with the one before"),
        ("changes", _TEXTS, "What changed in the agent"),
        ("table", _TEXT, "Its aggregates"),
        ("dagster_run_id", _TEXT, "The run that made it"),
        ("git_commit", _TEXT, "Of the suite's repository"),
    ),
    "labels": _schema(
        *_LABEL, ("labelled_on", _TEXT, "The version whose reply was read"), ("at", _TEXT, "When it was saved, in UTC")
    ),
    "judge_calibration": _schema(
        *_LABEL, _ATTEMPT[1], ("judge_passed", _BOOL, "The judge's verdict"), _CRITIQUE, ("reply", _TEXT, "The reply")
    ),
    "judge_probes": _schema(
        *_ATTEMPT,
        _JUDGE,
        ("probe", _TEXT, "padded, reformatted or judged_twice"),
        ("status_before", _TEXT, "The verdict on the reply as it was"),
        _STATUS,
        _CRITIQUE,
        *_CALL,
    ),
    "pairwise": _schema(
        *_ATTEMPT,
        _SCENARIO,
        ("outcome", _TEXT, "A, B, tie, position_split, undecided (a panel with no majority) or error"),
        ("orders", _TEXTS, "The winning version of each request: A shown first, then B shown first"),
        ("person", _TEXT, "A person's choice"),
        _CRITIQUE,
        ("reply_a", _TEXT, "This version's reply"),
        ("reply_b", _TEXT, "The opponent's reply"),
        ("binding", _TEXT, "The hash of the input and both replies"),
        _CALLS,
        *_CALL,
    ),
    "baseline": _schema(
        _REFERENCE,
        ("headline", _BOOL, "Whether it was part of the run, and not an extra trial"),
        ("earlier_id", _TEXT, "Where it answered an earlier wording, the id that the case then had"),
        *_SCORED_RUN,
    ),
    "judge_drift": _schema(
        _CASE_ID,
        _JUDGE,
        ("status_before", _TEXT, "The stored verdict"),
        ("model_before", _TEXT, "The model that gave it"),
        _STATUS,
        _CRITIQUE,
        *_CALL,
    ),
    "confirmations": _schema(("reference", _TEXT, "Null for the candidate, or the baseline that ran"), *_SCORED_RUN),
    "comparison": _schema(
        _REFERENCE,
        _CASE_ID,
        _SCENARIO,
        ("change", _TEXT, "On first trials: lost, gained or same. Or left out: not_in_baseline, unscored, not_checked"),
        *(
            (f"{side}_{count}", _INT, meaning)
            for side, meaning in (
                ("baseline", "Of all the baseline's trials"),
                ("candidate", "Of this version's own run"),
                ("fresh", "Of the confirming trials"),
            )
            for count in ("passed", "scored")
        ),
        ("baseline_reply", _TEXT, "For a case that was lost or gained"),
        ("candidate_reply", _TEXT, "For a case that was lost or gained"),
        _FINDINGS,
        ("example", _TEXT, "On one case of a worse scenario: its counts, a passing and a failing reply, as JSON"),
    ),
}
