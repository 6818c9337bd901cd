"""How often each gate blocks a change on 100 examples, beside a one-sided paired t-test."""

import numpy as np
from scipy import stats

import rademacher as rd
from rademacher.inference.gate import outcome_of

N, TRIALS, MARGIN, DELTA = 100, 500, 0.05, 0.05
GATES = (
    f"`--margin {MARGIN}`",
    "with `--wins`",
    "`--margin 0 --allow-inconclusive`",
    "with `--wins`",
    "t-test",
)


def flipped(rng, loss):
    """Return 0/1 scores of which 4% are fixed, and 4% plus `loss` are broken."""
    rows = np.array([[0, 1], [1, 0], [1, 1], [0, 0]])
    return rng.choice(rows, N, p=[0.04, 0.04 + loss, 0.72 - loss, 0.2]).T


def graded(rng, shift=0.0, collapsed=0.0):
    """Return grades that move by up to 10 points at random, and by `shift`. Some lose 50 more."""
    old = rng.uniform(0.65, 0.8, N)
    return old, old + rng.uniform(-0.1, 0.1, N) + shift - 0.5 * (rng.random(N) < collapsed)


CASES = {
    "0/1, equal": lambda rng: flipped(rng, 0.0),
    "0/1, 5 points worse": lambda rng: flipped(rng, 0.05),
    "0/1, 10 points worse": lambda rng: flipped(rng, 0.1),
    "Graded, equal": graded,
    "Graded, all 2 points worse": lambda rng: graded(rng, shift=-0.02),
    "Graded, all 5 points worse": lambda rng: graded(rng, shift=-0.05),
    "Graded, a tenth 50 points worse": lambda rng: graded(rng, collapsed=0.1),
}


def blocks(old, new):
    """Say whether each of `GATES` blocks. The limits are the same at every margin."""
    gains = [rd.compare(old, new, margin=0, wins=wins, delta=DELTA).gain for wins in (False, True)]
    return [
        *(outcome_of(gain.low, gain.high, MARGIN) != "pass" for gain in gains),
        *(outcome_of(gain.low, gain.high, 0) == "regression" for gain in gains),
        stats.ttest_rel(new, old, alternative="less").pvalue < DELTA,
    ]


if __name__ == "__main__":
    print("| The new run |", " | ".join(GATES), "|")
    print("|---|" + "--:|" * len(GATES))
    for name, draw in CASES.items():
        rng = np.random.default_rng(0)
        rates = np.mean([blocks(*draw(rng)) for _ in range(TRIALS)], axis=0)
        print(f"| {name} |", " | ".join(f"{rate:.0%}" for rate in rates), "|", flush=True)
