"""How often `--method bootstrap` refuses a tail, and how often its ceiling misses otherwise."""

import math

import numpy as np

import rademacher as rd
from rademacher.inference.metrics.base import Unmeasurable

SAMPLES = 400
SIZES = (20, 50, 200, 2000)


def lognormal(sigma):
    """Return the errors of predicting a lognormal target's mean, and their true RMSE."""
    mean = math.exp(sigma**2 / 2)
    return lambda rng, n: rng.lognormal(0, sigma, n) - mean, mean * math.sqrt(math.expm1(sigma**2))


CASES = {
    "rmse, Gaussian errors": (lambda rng, n: rng.normal(size=n), 1.0),
    "mae, exponential errors": (lambda rng, n: rng.exponential(size=n), 1.0),
    "rmse, exponential errors": (lambda rng, n: rng.exponential(size=n), math.sqrt(2)),
    "rmse, lognormal target, log-sd 1": lognormal(1.0),
    "rmse, lognormal target, log-sd 1.41": lognormal(1.41),
}


def ceiling(errors, metric):
    """Return the 95% ceiling, or NaN if the sample is refused."""
    table = {"y": errors, "model": np.zeros(len(errors))}
    try:
        result = rd.select(table, label="y", metric=metric, method="bootstrap", delta=0.1)
    except Unmeasurable:
        return math.nan
    return result.candidates[0].high


def main():
    print("Percent refused; then misses of the ceiling / samples let through.")
    print("| Case |" + "".join(f" n = {n:,} |" for n in SIZES))
    print("|---" * (len(SIZES) + 1) + "|")
    for name, (draw, truth) in CASES.items():
        rng, metric, cells = np.random.default_rng(0), name.partition(",")[0], []
        for n in SIZES:
            found = np.array([ceiling(draw(rng, n), metric) for _ in range(SAMPLES)])
            refused = np.isnan(found)
            cells.append(f"{refused.mean():.0%}; {np.sum(found < truth)}/{np.sum(~refused)}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
