"""ROC AUC: the floor on one model's, and on its gain over another, beside DeLong's."""

import numpy as np
from scipy import special, stats

import rademacher as rd
from auditing.trials import Case, Method, measure, simulated


def ours(sample, delta, seed):
    """Return the two floors. A sample is two tables, of positives and negatives by model."""
    new, old = np.vstack(sample).T
    table = {"y": (np.arange(len(new)) < len(sample[0])).astype(int), "new": new}
    asked = {"label": "y", "metric": "auc", "rows": "examples", "delta": delta, "rng": seed}
    gain = rd.compare(table | {"old": old}, margin=0, old="old", new="new", **asked).gain
    return rd.select(table, **asked).best.bound, gain.low


def placements(sample):
    """Return the share of its pairs that each positive, and each negative, gets right."""
    positives, negatives = sample
    m, n = len(positives), len(negatives)
    ranks = stats.rankdata(np.vstack(sample), axis=0)
    above = (ranks[:m] - stats.rankdata(positives, axis=0)) / n
    return above, 1 - (ranks[m:] - stats.rankdata(negatives, axis=0)) / m


def delong(sample, delta, seed):
    """Return DeLong's normal floors: on the logit scale for one model."""
    above, below = (each @ [[1, 1], [0, -1]] for each in placements(sample))
    auc, gain = above.mean(axis=0)
    variances = sum(each.var(axis=0, ddof=1) / len(each) for each in (above, below))
    alone, paired = stats.norm.isf(delta) * np.sqrt(variances)
    floor = special.expit(special.logit(auc) - alone / (auc * (1 - auc))) if alone else auc
    return floor, gain - paired


def best_deal(sample, delta, seed):
    """Pair each positive with a negative in 8 ways, and take the best normal floor on the gain."""
    (positives, negatives), rng = sample, np.random.default_rng(seed)
    gains = np.array([(positives > rng.permutation(negatives)) @ [1, -1] for _ in range(8)])
    return (gains.mean(axis=1) - stats.norm.isf(delta) * stats.sem(gains, axis=1)).max()


def judge_gain(floor, truth):
    return {"gains": (floor > truth[1], truth[1] - floor)}


def binormal(rng, auc, m, n):
    """Draw two equally good models, whose scores within a class have correlation 0.9."""
    scores = rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], m + n)
    return scores[:m] + np.sqrt(2) * stats.norm.ppf(auc), scores[m:]


def judge(answer, truth):
    return {
        statement: (floor > value, value - floor)
        for statement, floor, value in zip(("best", "gains"), answer, truth, strict=True)
    }


def rare_failures(m, n, delta):
    """Every sample in which the first model ranks some positives last, and the second is perfect.

    The negatives tie, so the limits depend only on how many such positives there are.
    """
    rates, lows = np.linspace(0.01, 0.99, 99), np.arange(m + 1)
    samples = [
        (np.column_stack([np.where(np.arange(m) < k, -1.0, 1.0), np.ones(m)]), np.zeros((n, 2)))
        for k in lows
    ]
    name = f"some positives last, {m} + {n}"
    return Case(
        name, delta, samples, [(1 - p, -p) for p in rates], stats.binom.pmf(lows, m, rates[:, None])
    )


def cells(quick):
    def far_too_low(rng):
        positives, negatives = binormal(rng, 0.97, 20, 100)
        positives[rng.random(20) < 0.05, 0] = -100
        return positives, negatives

    def in_order(rng):
        return tuple(each[each[:, 0].argsort()] for each in binormal(rng, 0.75, 40, 40))

    def ordinary(rng):
        return binormal(rng, 0.75, 150, 150)

    def useless(rng):
        # The few pairs that the models rank differently fall in some blockings and not in others,
        # so taking the most favourable blockings without paying for them shows most here.
        return binormal(rng, 0.5, 380, 380)

    cases = [
        simulated("two useless models, 380 + 380", 0.1, useless, (0.5, 0), 300, quick, fewest=80),
        rare_failures(8 if quick else 20, 100, 0.05),
        simulated(
            "5% far too low, 20 + 100", 0.05, far_too_low, (0.95 * 0.97, -0.05 * 0.97), 150, quick
        ),
        simulated("sorted by score, 40 + 40", 0.2, in_order, (0.75, 0), 150, quick),
        simulated("binormal, 150 + 150", 0.05, ordinary, (0.75, 0), 100, quick, reference=True),
    ]
    methods = [Method("exact", ours), Method("DeLong", delong, "approximate")]
    found = measure("select auc", methods, cases, judge)
    control = Method("the best of 8 deals", best_deal, "control")
    return found + measure("select auc", [control], cases[:1], judge_gain)
