"""Coverage and tightness of every method of `select`, on populations whose truth is known.

Give .npz files with an array `loss` (rows by candidates) to use those as the populations.
"""

from measuring import report

# isort: split
import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier

import rademacher as rd

METHODS = ("exact", "betting", "hoeffding", "rademacher", "split", "adaptive", "calibrated")
N, TRIALS = 3000, 100


def ridge_sweep():
    """0/1 losses of 100 ridge classifiers on the digits that they were not fitted to."""
    images, digits = load_digits(return_X_y=True)
    models = (RidgeClassifier(a).fit(images[:300], digits[:300]) for a in np.logspace(0, 5, 100))
    return np.column_stack([model.predict(images[300:]) != digits[300:] for model in models])


def populations():
    if sys.argv[1:]:
        return {Path(path).stem: np.load(path)["loss"] for path in sys.argv[1:]}
    rng = np.random.default_rng(0)
    difficulty = rng.exponential(0.08, (20_000, 1))
    return {
        "ridge sweep": ridge_sweep(),
        "independent, 10% errors": rng.permuted(
            np.arange(20_000)[:, None] % 10 == [0] * 100, axis=0
        ),
        "continuous": np.minimum(difficulty * rng.gamma(20, 1 / 20, (20_000, 100)), 1),
    }


def measure(population, method):
    truth = population.mean(axis=0, dtype=float)
    rng = np.random.default_rng(0)
    distances, covered, kept = [], [], []
    for seed in range(TRIALS):
        sample = rng.choice(population, N)
        result = rd.select(sample, better="lower", bounds=(0, 1), method=method, rng=seed)
        best = result.best
        kept.append(len(result.contenders))
        distances.append(best.bound - sample.mean(axis=0, dtype=float).min())
        covered.append(best.bound >= truth[int(best.name)])
    return np.mean(distances), np.mean(covered), np.mean(kept)


if __name__ == "__main__":
    for name, population in populations().items():
        results = {method: measure(population, method) for method in METHODS}
        for method, (distance, coverage, kept) in results.items():
            ratio = distance / results["exact"][0]
            figures = f"{distance:.4f} ({ratio:.2f}), covers {coverage:.2f}, keeps {kept:.1f}"
            report(f"{name}: {method}", figures)
