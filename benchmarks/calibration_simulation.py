"""How near the corrected pass rate comes to the truth, with a lenient judge and labels from the product's sampler.

python benchmarks/calibration_simulation.py [runs] [seed]
"""

import random
import sys
from collections import Counter

from eval_assets.stats.calibration import Calibration, Labelled, Share
from eval_assets.stats.sampling import draw_sample, sampling_weights

TRUE_RATE, TPR, TNR = 0.7, 0.95, 0.6
ATTEMPTS, LABELS = 1_000, 100
RULES_RIGHT = 0.85


def estimate_once(rng: random.Random) -> dict[str, float]:
    truth = {str(n): rng.random() < TRUE_RATE for n in range(ATTEMPTS)}
    judged = {n: rng.random() < (TPR if good else 1 - TNR) for n, good in truth.items()}
    ruled = {n: good == (rng.random() < RULES_RIGHT) for n, good in truth.items()}
    grounds = {n: (not judged[n], judged[n] != ruled[n]) for n in truth}
    sample, sizes = draw_sample(grounds, LABELS, seed=str(rng.random())), Counter(grounds.values())
    weights = sampling_weights([(str(grounds[n]), sizes[grounds[n]]) for n in sample])
    seen = sum(judged.values()) / ATTEMPTS
    labels = [Labelled(judged[n], truth[n], weight) for n, weight in zip(sample, weights, strict=True)]
    fit = Calibration.fit(labels, Share(seen, ATTEMPTS))
    estimates = fit.estimates()
    truths = {"corrected": TRUE_RATE, "tpr": TPR, "tnr": TNR}
    return {
        "uncorrected error": seen - TRUE_RATE,
        "corrected error": estimates["corrected"]["rate"] - TRUE_RATE,
        **{
            f"{name} covered": estimates[name]["low"] <= true <= estimates[name]["high"]
            for name, true in truths.items()
        },
    }


def simulate(runs: int = 2_000, seed: int = 1) -> dict[str, float]:
    rng, totals = random.Random(seed), Counter()
    for _ in range(runs):
        totals.update(estimate_once(rng))
    return {name: total / runs for name, total in totals.items()}


if __name__ == "__main__":
    for name, value in simulate(*map(int, sys.argv[1:])).items():
        print(f"{name}: {value:.4f}")
