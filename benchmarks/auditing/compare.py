"""`compare` on 0/1 scores: the exact chance of each verdict. A sample is its wins and losses."""

import bisect
import math
from functools import partial

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.trials import Cell

FLIP_RATES = (0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2, 0.3, 0.5, 0.75, 1.0)


def table(wins, losses, n):
    """Return the old run's scores and the new run's."""
    return np.repeat([[0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], [wins, losses, n - wins - losses], 0)


def ours(wins, losses, n, margin, delta):
    old, new = table(wins, losses, n).T
    return rd.compare({"old": old, "new": new}, margin=margin, delta=delta).verdict


def z_test(wins, losses, n, margin, delta):
    gain = (wins - losses) / n
    width = stats.norm.isf(delta) * math.sqrt(((wins + losses) / n - gain**2) / n)
    if gain - width >= -margin:
        return "pass"
    return "regression" if gain + width < -margin else "inconclusive"


def most_losses(verdict, accepted, n, wins):
    """Return, for each of the rising `wins`, the most losses that leave an `accepted` verdict.

    A win helps and a loss hurts, so one walk along the boundary finds them all.
    """
    first = wins[0]
    counts = range(n - first + 1)
    losses = bisect.bisect(counts, False, key=lambda k: verdict(first, k) not in accepted) - 1
    found = []
    for won in wins:
        losses = min(losses, n - won)
        while won + losses < n and verdict(won, losses + 1) in accepted:
            losses += 1
        found.append(losses)
    return np.array(found)


def chance_within(boundary, wins, n, flips, gain):
    """Return the chance of one of these `wins`, with no more losses than its boundary."""
    win, loss = (flips + gain) / 2, (flips - gain) / 2
    within = stats.binom.cdf(boundary, n - wins, min(loss / (1 - win), 1.0))
    return stats.binom.pmf(wins, n, win) @ within


def equal_model_passes(n, flips, margin, delta=0.05, method=ours):
    """Return the chance of a pass at a true gain of 0, to within 2e-5."""
    fewest, most = stats.binom.ppf([1e-5, 1 - 1e-5], n, flips / 2).astype(int)
    wins = np.arange(fewest, most + 1)
    verdict = partial(method, n=n, margin=margin, delta=delta)
    return chance_within(most_losses(verdict, ["pass"], n, wins), wins, n, flips, 0.0)


def wrong_verdicts(n, margin, delta, method=ours):
    """Return the worst chance of a false pass and of a false regression, over `FLIP_RATES`.

    Both are greatest where the true gain is -margin, as the verdicts are monotone.
    """
    wins = np.arange(n + 1)
    rates = [margin, *(rate for rate in FLIP_RATES if rate > margin)]
    verdict = partial(method, n=n, margin=margin, delta=delta)

    def chances(*accepted):
        boundary = most_losses(verdict, accepted, n, wins)
        return [chance_within(boundary, wins, n, rate, -margin) for rate in rates]

    return {"pass": max(chances("pass")), "regression": 1 - min(chances("pass", "inconclusive"))}


def cells(quick):
    cases = [(300, 0.01, 0.05), (1000, 0.01, 0.05), (100, 0.05, 0.2), (200, 0.0, 0.001)]
    return [
        Cell("compare", verdict, name, label, f"0/1, n = {n}, margin {margin:g}", delta, rate)
        for name, label, method in (("exact", "proved", ours), ("z test", "control", z_test))
        for n, margin, delta in ([(40, 0.05, 0.05)] if quick else cases)
        for verdict, rate in wrong_verdicts(n, margin, delta, method).items()
    ]
