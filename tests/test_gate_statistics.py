import itertools
import random

import pytest
from harness import benchmark
from scipy import stats
from statsmodels.api import OLS
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import confint_proportions_2indep

from eval_assets.stats.change import Change, across_scenarios
from eval_assets.stats.exact import Count, drop_p_value, mcnemar_p_value
from eval_assets.stats.gate import Gate, run_gates, smallest_visible_drop
from eval_assets.stats.paired import Outcome, PairedCase, Sampler
from eval_assets.status import Requirement


@pytest.mark.parametrize(("lost", "gained"), [(0, 0), (6, 13), (5, 0), (4, 4), (300, 350)])
def test_mcnemar_agrees_with_statsmodels(lost, gained):
    assert mcnemar_p_value(lost, gained) == pytest.approx(mcnemar([[0, lost], [gained, 0]], exact=True).pvalue)


def test_one_case_is_fishers_test():
    for before, after in itertools.product(range(7), range(10)):
        fisher = stats.fisher_exact([[after, 9 - after], [before, 6 - before]], alternative="less").pvalue
        assert drop_p_value([(Count(before, 6), Count(after, 9))]) == pytest.approx(fisher)


@pytest.mark.parametrize(("lost", "gained"), [(7, 2), (2, 7), (1100, 1000)])
def test_single_trials_are_the_sign_test(lost, gained):
    strata = [(Count(1, 1), Count(0, 1))] * lost + [(Count(0, 1), Count(1, 1))] * gained + [(Count(1, 1),) * 2] * 9
    assert drop_p_value(strata) == pytest.approx(stats.binomtest(gained, lost + gained, alternative="less").pvalue)


def test_the_interval_for_new_scenarios_is_the_cluster_robust_one():
    rng = random.Random(3)
    shifts = [rng.choice([-30, -10, 10, 25]) for _ in range(27)]
    scenarios = [[(Count(50, 100), Count(50 + shift, 100))] * rng.randint(1, 4) for shift in shifts]
    groups = [number for number, strata in enumerate(scenarios) for _ in strata]
    fit = OLS([shifts[n] / 100 for n in groups], [1] * len(groups)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    half = stats.t.ppf(0.975, 26) * fit.bse[0]
    found = across_scenarios(scenarios, Change([stratum for strata in scenarios for stratum in strata]))
    assert (found.low, found.high) == pytest.approx((fit.params[0] - half, fit.params[0] + half), abs=1e-4)


def test_with_many_trials_the_interval_for_these_cases_is_that_of_two_proportions():
    change = Change([(Count(800, 1000), Count(700, 1000))] * 4)
    assert (change.low(), change.high()) == pytest.approx(confint_proportions_2indep(2800, 4000, 3200, 4000), abs=3e-4)


def test_trials_that_all_pass_leave_room_for_a_drop_by_the_rule_of_three():
    assert Change([(Count(6, 6), Count(1, 1))] * 100).low() == pytest.approx(-3 / 100, abs=0.001)


def test_a_gain_in_every_scenario_is_a_gain_on_new_ones():
    scenarios = [[(Count(5, 6), Count(6, 6))] * 2] * 13
    assert across_scenarios(scenarios, Change([s for strata in scenarios for s in strata])).low > 0


@pytest.mark.parametrize(
    ("candidate", "figure", "least", "most"),
    [
        ("unchanged", "not green", 0, 0.06),
        ("one scenario falls to 0.05", "regression", 0.95, 1),
        ("one scenario falls to 0.5", "not green", 0.6, 1),
        ("even 10-point drop", "not green", 0.88, 1),
        ("a check breaks in one that fails", "regression", 0.95, 1),
        ("better: 10-point gain", "proven", 0.9, 1),
        ("no worse by 5: 5-point drop", "proven", 0, 0.08),
    ],
)
def test_the_gate_in_simulation(candidate, figure, least, most):
    assert least <= benchmark("gate_simulation").simulate(candidate, 0.3, 100, seed=7)[figure] <= most


PASS, FAIL, UNSCORED = Outcome(), Outcome(frozenset(["all_pass"])), Outcome(completed=False)
STEADY = [PairedCase(f"ok{n}", f"ok{n}", [PASS] * 6, [PASS]) for n in range(60)]
LOST = PairedCase("lost", "s", [PASS] * 6, [FAIL])


def confirmed(cases, outcome, budget=1000):
    gate, asked = Gate(cases, 0.1), {}

    def rerun(wanted):
        asked.update(wanted)
        return {case: [PASS if case.startswith("ok") else outcome] * count for case, count in wanted.items()}

    run_gates([gate], Sampler(rerun, budget))
    assert sum(asked.values()) <= budget
    return [(found.scenario, found.finding) for found in gate.suspicions]


def test_one_lost_case_is_found_beside_cases_that_always_failed():
    hopeless = [PairedCase(f"never{n}", "s", [FAIL] * 6, [FAIL]) for n in range(3)]
    assert confirmed([*STEADY, *hopeless, LOST], FAIL) == [("s", "regressed")]


@pytest.mark.parametrize(
    ("outcome", "budget", "finding"), [(PASS, 99, "cleared"), (UNSCORED, 99, "unconfirmed"), (FAIL, 3, "unconfirmed")]
)
def test_the_first_run_never_decides(outcome, budget, finding):
    assert confirmed([*STEADY, LOST], outcome, budget) == [("s", finding)]


def test_the_rounds_of_a_proof_find_a_scenario_whose_first_run_was_lucky():
    gate = Gate(
        [*STEADY, *(PairedCase(f"lucky{n}", "s", [PASS] * 6, [PASS]) for n in range(2))], 0.02, Requirement.NO_WORSE
    )

    def rerun(wanted):
        return {case: [PASS if case.startswith("ok") else FAIL] * count for case, count in wanted.items()}

    run_gates([gate], Sampler(rerun, 1000))
    assert [(found.scenario, found.finding) for found in gate.suspicions] == [("s", "regressed")]


def test_without_reruns_a_drop_is_proven_or_under_the_margin_or_left_open():
    def bank(lost):
        return [PairedCase(str(n), str(n), [PASS], [FAIL if n < lost else PASS]) for n in range(50)]

    def finding(lost):
        (gate := Gate(bank(lost), 0.1)).decide_without_reruns()
        return gate.overall.finding

    assert [finding(lost) for lost in (0, 1, 3, 5, 6)] == ["cleared"] * 2 + ["unconfirmed"] * 2 + ["regressed"]
    assert (smallest_visible_drop(bank(0)), smallest_visible_drop(bank(0)[:5])) == (6 / 50, None)
