import random

import pytest
from statsmodels.stats.proportion import proportion_confint
from summaries import run_summary

from eval_assets.stats.intervals import clustered_interval
from eval_assets.stats.summaries import percentile, total
from eval_assets.stats.targets import Range, decide


@pytest.mark.parametrize(("passed", "count"), [(0, 1), (1, 1), (0, 20), (7, 20), (20, 20), (81, 100)])
def test_independent_cases_get_wilsons_interval(passed, count):
    clusters = [(1, 1)] * passed + [(0, 1)] * (count - passed)
    assert clustered_interval(clusters) == pytest.approx(proportion_confint(passed, count, method="wilson"), abs=1e-12)


@pytest.mark.parametrize("clusters", [[(5, 5)] * 7 + [(0, 5)] * 3, [(5, 5)] * 10])
def test_repeating_a_scenario_does_not_narrow_the_interval(clusters):
    assert clustered_interval(clusters) == pytest.approx(clustered_interval([(t / n, 1) for t, n in clusters]))


def test_identical_clusters_still_leave_doubt():
    low, high = clustered_interval([(1, 2)] * 10)
    assert low < 0.35 < 0.65 < high


@pytest.mark.parametrize("correlation", [0.05, 0.3, 0.6])
def test_the_interval_covers_the_truth(correlation):
    rng, strength, covered = random.Random(1), 1 / correlation - 1, 0
    for _ in range(2000):
        rates = [(rng.betavariate(0.8 * strength, 0.2 * strength), rng.randint(1, 4)) for _ in range(27)]
        low, high = clustered_interval([(sum(rng.random() < p for _ in range(n)), n) for p, n in rates])
        covered += low <= 0.8 <= high
    assert covered / 2000 >= 0.94


@pytest.mark.parametrize(
    ("passed", "scored", "unscored", "outcome"),
    [(8, 10, 0, "met"), (8, 8, 2, "met"), (7, 8, 2, "inconclusive"), (7, 9, 1, "inconclusive"), (6, 9, 1, "missed")],
)
def test_a_target_must_hold_whatever_the_unscored_did(passed, scored, unscored, outcome):
    assert decide(Range.of_mean(passed, scored, unscored), 0.8, is_ceiling=False) == outcome


def test_percentiles_and_unknown_sums():
    assert [percentile(range(20, 0, -1), percent) for percent in (50, 95)] == [10, 19]
    assert (total([1, 2]), total([1, None]), total([])) == (3, None, 0)


def test_every_number_of_a_small_run(suite):
    refund = {"category": "refund", "facts": ["yes"], "kb_docs": ["KB-1"], "cited": False, "handoff": False}
    suite.cases(
        {"id": "a", "scenario": "refund", "input": "a", "tags": ["zh"], "expect": refund},
        {"id": "b", "scenario": "refund", "input": "b", "expect": refund},
        {"id": "c", "input": "c", "tags": ["zh"], "expect": {"handoff": True}},
        {"id": "d", "input": "d"},
    )
    right = {"reply": "yes", "category": "refund", "evidence": [{"id": "KB-1"}]}
    replies = [
        {"case_id": "a", **right},
        {"case_id": "a", **right, "evidence": [{"id": "KB-2"}, {"id": "KB-1"}]},
        {"case_id": "b", **right},
        {"case_id": "b", "reply": "no", "outcome": "escalated"},
        {"case_id": "c", "reply": "", "outcome": "escalated", "trial": 1},
        {"case_id": "c", "reply": ""},
        {"case_id": "d", "reply": ""},
    ]
    suite.recorded(*(reply | {"cost": 0.5, "latency_s": index + 1} for index, reply in enumerate(replies)))
    report = suite.run()

    def counts(tally):
        assert tally["low"] <= tally["rate"] <= tally["high"]
        assert tally["low"] < tally["high"]
        return tally["passed"], tally["failed"], tally["not_applicable"], tally["errors"]

    assert (report["cases"], report["attempts"], report["all_pass"]["rate"]) == (4, 7, 4 / 6)
    assert (counts(report["all_pass"]), counts(report["checks"]["facts"])) == ((4, 2, 1, 0), (3, 1, 3, 0))
    assert report["checks"]["forbid"] == {
        "passed": 0,
        "failed": 0,
        "not_applicable": 7,
        "errors": 0,
        "rate": None,
        "low": None,
        "high": None,
    }
    assert report["pass_k"] == pytest.approx({"1": 2 / 3, "2": 1 / 3})
    assert (report["handoff"]["recall"]["rate"], report["handoff"]["false_escalation_rate"]["value"]) == (0.5, 0.25)
    assert (report["retrieval"]["recall_at_k"]["value"], report["retrieval"]["mrr"]["value"]) == (0.75, 2.5 / 4)
    assert (report["cost"]["agent"], report["latency_s"]) == (3.5, {"p50": 4, "p95": 7})
    assert counts(report["by"]["tag"]["zh"]["all_pass"]) == (3, 1, 0, 0)
    assert counts(report["by"]["category"]["refund"]["facts"]) == (3, 1, 0, 0)
    assert counts(report["by"]["scenario"]["c"]["handoff"]) == (1, 1, 0, 0)
    assert [(failure["case_id"], failure["trial"]) for failure in report["failures"]] == [("b", 1), ("c", 0)]


@pytest.mark.parametrize(
    ("targets", "missing", "verdict"),
    [
        ({}, 1, "passed"),
        ({}, 2, "inconclusive"),
        ({"all_pass": 0.8}, 2, "passed"),
        ({"all_pass": 0.85}, 2, "inconclusive"),
        ({"all_pass": 0.95, "forbid": 1}, 2, "missed"),
        ({"p95_latency_s": 2}, 1, "passed"),
        ({"p95_latency_s": 2}, 2, "inconclusive"),
        ({"cost_per_attempt": 9}, 0, "inconclusive"),
    ],
)
def test_the_verdict_of_a_run(suite, targets, missing, verdict):
    """Of twenty cases two fail, and some have no recording."""
    suite.cases(*({"id": number, "input": "?", "expect": {"facts": ["yes"]}} for number in range(20)))
    suite.recorded(*({"case_id": n, "reply": "no" if n < 2 else "yes", "latency_s": 1} for n in range(20 - missing)))
    suite.settings(targets=targets)
    report = run_summary(suite)
    assert (report["verdict"], report["all_pass"]["errors"]) == (verdict, missing)
    assert suite.cli("run", "v1").code == {"passed": 0, "missed": 1, "inconclusive": 3}[verdict]


def test_a_run_that_checked_nothing_is_inconclusive(suite):
    suite.cases({"id": "a", "input": "a"})
    suite.recorded({"case_id": "a", "reply": "b"})
    report = run_summary(suite)
    assert (report["verdict"], report["results"][0]["status"]) == ("inconclusive", "not_applicable")


def test_every_missing_trial_counts_against_a_target(suite):
    suite.cases(*({"id": name, "input": "?", "expect": {"forbid": ["no"]}} for name in "abcd"))
    suite.recorded(*({"case_id": name, "reply": "[KB-1]", "evidence": [{"id": "KB-1"}]} for name in "abc" * 4))
    suite.settings(targets={"all_pass": 0.9, "citation_valid": 1})
    report = run_summary(suite)
    assert (report["attempts"], {target["outcome"] for target in report["targets"].values()}) == (16, {"inconclusive"})
