"""`complexity`: no function's true mean is further from its sample mean than the deviation."""

from functools import partial

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.trials import Method, coin, measure, simulated


def finite(form, sample, delta, seed):
    table = sample.reshape(len(sample), -1)
    result = rd.certify(rd.Finite(table, bounds=(0, 1)), method=form, delta=delta, rng=seed)
    return table.mean(axis=0), result.deviation


def judge_finite(answer, truth):
    means, deviation = answer
    return {"finite": (np.abs(means - truth).max() > deviation, deviation)}


def intervals(form, sample, delta, seed):
    return sample, rd.certify(rd.Intervals(sample), method=form, delta=delta, rng=seed).deviation


def judge_intervals(answer, law):
    sample, deviation = answer
    # The largest gap over intervals is Kuiper's statistic.
    gaps = np.sort(law.cdf(sample)) - np.arange(len(sample)) / len(sample)
    return {"intervals": (np.ptp(gaps) + 1 / len(sample) > deviation, deviation)}


def stumps(sample, delta, seed):
    result = rd.certify(rd.Stumps(sample[:, None]), delta=delta, draws=64, rng=seed)
    return sample, result.deviation


def judge_stumps(answer, law):
    sample, deviation = answer
    # A stump's gap is twice the CDF's, on either side.
    return {"stumps": (2 * stats.kstest(sample, law.cdf).statistic > deviation, deviation)}


def one_column(sample, delta, seed):
    """A control: the default for one of the columns, claimed for them all."""
    result = rd.certify(rd.Finite(sample[:, :1], bounds=(0, 1)), delta=delta, rng=seed)
    return sample.mean(axis=0), result.deviation


def intervals_as_one_function(sample, delta, seed):
    """A control: the population form, told that intervals have no complexity."""
    result = rd.certify(rd.Intervals(sample), population_complexity=0, delta=delta)
    return sample, result.deviation


def cells(quick):
    def columns(name, law, shape, delta, **options):
        def draw(rng):
            return law.rvs(shape, random_state=rng).astype(float)

        return simulated(f"{name}, n = {shape[0]}", delta, draw, law.mean(), 60, quick, **options)

    def line(n, delta, **options):
        def draw(rng):
            return rng.random(n)

        return simulated(f"uniform, n = {n}", delta, draw, stats.uniform(), 60, quick, **options)

    tables = [
        columns("50 equal", stats.bernoulli(0.5), (300, 50), 0.2, reference=True),
        columns("50 with rare errors", stats.bernoulli(0.01), (300, 50), 0.2),
        columns("10 skewed", stats.beta(0.1, 2), (100, 10), 0.2),
        # The complexity is exact on so few rows, so nothing is random.
        *(coin(n, delta) for n, delta in [(1, 0.2), (12, 0.2), (12, 1e-9)][: 2 if quick else None]),
    ]
    tables.append(columns("50 equal", stats.bernoulli(0.5), (30, 50), 0.2))
    lines = [line(300, 0.2, reference=True), line(1, 0.2), line(30, 0.2)]
    many = columns("500 equal", stats.bernoulli(0.5), (300, 500), 0.2, fewest=40)
    controls = [
        (Method("one column's bound", one_column, "control"), many, judge_finite),
        (
            Method("no complexity", intervals_as_one_function, "control"),
            line(100, 0.2, fewest=60),
            judge_intervals,
        ),
    ]
    found = measure("complexity", [Method("tight", stumps)], lines, judge_stumps)
    for control, case, judge in controls:
        found += measure("complexity", [control], [case], judge)
    for form in ("tight", "sharp", "variance", "textbook"):
        for answer, cases, judge in [
            (finite, tables, judge_finite),
            (intervals, lines, judge_intervals),
        ]:
            found += measure("complexity", [Method(form, partial(answer, form))], cases, judge)
    return found
