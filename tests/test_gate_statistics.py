import itertools
import random

import pytest
from harness import benchmark
from scipy import stats
from statsmodels.api import OLS
from statsmodels.stats.contingency_tables import mcnemar

from eval_assets.stats.exact import Count, drop_p_value, mcnemar_p_value
from eval_assets.stats.gate import Gate, PairedCase, decide_without_reruns, smallest_visible_drop
from eval_assets.stats.intervals import change_interval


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


def test_the_change_interval_is_the_cluster_robust_one_with_one_more_flip():
    rng = random.Random(3)
    groups = [group for group in range(27) for _ in range(rng.randint(1, 4))]
    changes = [rng.choice([-1, 0, 0, 0, 1]) for _ in groups]
    fit = OLS(changes, [1] * len(groups)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    half = stats.t.ppf(0.975, 26) * (fit.bse[0] ** 2 + 1 / 27**2) ** 0.5
    clusters = [(sum(c for c, g in zip(changes, groups, strict=True) if g == n), groups.count(n)) for n in range(27)]
    assert change_interval(clusters) == pytest.approx((fit.params[0] - half, fit.params[0] + half))


@pytest.mark.parametrize("correlation", [0.3, 0.6])
def test_the_gate_in_simulation(correlation):
    module = benchmark("gate_simulation")
    unchanged, broken, dropped = (module.simulate(change, correlation, 500, seed=7) for change in module.CHANGES)
    assert unchanged["regression"] <= 0.05
    assert unchanged["attempts a case"] <= 3
    assert broken["regression"] >= 0.9
    assert dropped["regression"] >= 0.8
    assert min(figures["change covered"] for figures in (unchanged, broken, dropped)) >= 0.93


def confirmed(cases, outcome, budget=1000):
    gate, asked = Gate(cases), {}
    most = gate.most_trials
    gate.confirm(lambda wanted: asked.update(wanted) or {c: [outcome(c)] * n for c, n in wanted.items()}, budget)
    assert all(count <= most[case] for case, count in asked.items())
    assert sum(asked.values()) <= budget
    return [(found.scenario, found.finding) for found in gate.suspicions]


STEADY = [PairedCase(f"ok{n}", f"ok{n}", Count(6, 6), Count(1, 1)) for n in range(20)]
LOST = PairedCase("lost", "s", Count(6, 6), Count(0, 1))


def test_one_lost_case_is_found_beside_cases_that_always_failed():
    hopeless = [PairedCase(f"never{n}", "s", Count(0, 6), Count(0, 1)) for n in range(3)]
    assert confirmed([*STEADY, *hopeless, LOST], lambda _: False) == [("s", "regressed")]


@pytest.mark.parametrize(
    ("outcome", "budget", "finding"), [(True, 99, "cleared"), (None, 99, "unconfirmed"), (False, 3, "unconfirmed")]
)
def test_the_first_run_never_decides(outcome, budget, finding):
    assert confirmed([*STEADY, LOST], lambda _: outcome, budget) == [("s", finding)]


def test_without_reruns_it_decides_on_what_there_is():
    def bank(lost):
        return [PairedCase(str(n), str(n), Count(1, 1), Count(n >= lost, 1)) for n in range(50)]

    assert [decide_without_reruns(bank(lost))[0].finding for lost in (5, 6)] == ["cleared", "regressed"]
    assert (smallest_visible_drop(bank(0)), smallest_visible_drop(bank(0)[:5])) == (6 / 50, None)
