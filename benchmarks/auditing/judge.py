"""`select --proxy`: people's score, from a judge and a few labels, beside PPI++."""

from functools import partial

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.trials import Method, coin, measure, overspending, simulated


def ours(sample, delta, seed):
    human, judge = sample
    n, size = judge.shape
    table = {"id": np.repeat(np.arange(n), size), "model": np.tile(list("ab"[:size]), n)}
    table |= {"human": human.ravel(), "judge": judge.ravel()}
    columns = {"candidate": "model", "score": "human", "proxy": "judge", "better": "higher"}
    result = rd.select(table, delta=delta, baseline="b" if size > 1 else None, **columns)
    if size > 1:
        return {"gains": (result.gains[0].low, result.gains[0].high)}
    return {"best": result.best.bound, "bias": (result.proxy_bias.low, result.proxy_bias.high)}


def power_tuned(human, judge):
    """Return PPI++'s estimate and standard error, with the judge's weight fitted on the labels."""
    known = ~np.isnan(human)
    y, f, rest = human[known], judge[known], judge[~known]
    spread = (1 + len(y) / len(rest)) * judge.var(ddof=1)
    weight = np.clip(np.cov(y, f, bias=True)[0, 1] / spread, 0, 1) if spread else 0.0
    variance = (y - weight * f).var() / len(y) + weight**2 * rest.var() / len(rest)
    return y.mean() + weight * (rest.mean() - f.mean()), np.sqrt(variance)


def ppi(sample, delta, seed):
    human, judge = sample
    if judge.shape[1] == 1:
        estimate, error = power_tuned(human[:, 0], judge[:, 0])
        return {"best": estimate - stats.norm.isf(delta) * error}
    estimate, error = power_tuned(human[:, 0] - human[:, 1], judge[:, 0] - judge[:, 1])
    margin = stats.norm.isf(delta / 2) * error
    return {"gains": (estimate - margin, estimate + margin)}


def verdicts(answer, truth):
    found = {}
    for statement, limits in answer.items():
        if statement == "best":
            found["best"] = limits > truth["best"], truth["best"] - limits
        else:
            low, high = limits
            found[statement] = not low <= truth[statement] <= high, (high - low) / 2
    return found


def draw(rates, passed, failed, labels, n, rng):
    """The judge passes a share `passed` of the wrong answers, and fails `failed` of the right."""
    right = rng.random((n, 1)) < rates
    judge = right ^ (rng.random(right.shape) < np.where(right, failed, passed))
    return np.where(np.arange(n)[:, None] < labels, right, np.nan), judge.astype(float)


def few_labels(labels, delta, seed):
    """Return the floor where people scored only these rows of 200, and the judge passes all."""
    human = np.append(labels, np.full(200 - len(labels), np.nan))
    return {"best": ours((human[:, None], np.ones((200, 1))), delta, seed)["best"]}


def cells(quick):
    def case(name, rates, passed, failed, labels, trials, delta=0.05, **options):
        rate = rates[0]
        truth = {
            "best": rate,
            "bias": (1 - rate) * passed - rate * failed,
            "gains": rate - rates[-1],
        }
        sampler = partial(draw, rates, passed, failed, labels, 2000)
        return simulated(name, delta, sampler, truth, trials, quick, **options)

    cases = [
        case("lenient judge, 50 labels, rate 0.95", [0.95], 0.5, 0.0, 50, 150),
        case("90% agreement, 300 labels", [0.7], 0.1, 0.1, 300, 150, reference=True),
        case("two models 1 point apart, 150 labels", [0.95, 0.94], 0.5, 0.0, 150, 75),
    ]
    methods = [Method("exact", ours), Method("PPI++", ppi, "approximate")]
    found = measure("select judge", methods, cases, verdicts)
    # The limits are nearly exact on these two cases, so that twice their level shows.
    many = case("90% agreement, 900 labels", [0.5], 0.1, 0.1, 900, 400, delta=0.25)
    few = coin(10, 0.2, lambda rate: {"best": rate})
    for answer, sharp in [(few_labels, few)] if quick else [(few_labels, few), (ours, many)]:
        methods = [Method("exact", answer), overspending(answer, 2)]
        found += measure("select judge", methods, [sharp], verdicts)
    return found
