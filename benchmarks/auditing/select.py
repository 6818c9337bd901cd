"""`select`: the pick's bound, all the intervals, the contenders, and gains over the last column."""

import itertools
from functools import partial

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.trials import Method, coin, enumerated, measure, simulated


def ours(method, sample, delta, seed):
    columns = {str(k): column for k, column in enumerate(_table(sample).T)}
    # The other methods bound gains as `exact` does.
    paired = method in ("exact", "betting") and len(columns) > 1
    baseline = str(len(columns) - 1) if paired else None
    result = rd.select(columns, delta=delta, method=method, baseline=baseline, rng=seed)
    answer = {
        "best": (int(result.best.name), result.best.bound),
        "intervals": _limits(result.candidates),
        "contenders": [int(name) for name in result.contenders],
    }
    return answer | ({"gains": _limits(result.gains)} if paired else {})


def uncorrected(sample, delta, seed):
    """Bound the winner as if it had been the only candidate."""
    table = _table(sample)
    pick = table.mean(axis=0).argmax()
    return {"best": (pick, rd.select(table[:, [pick]], delta=delta).best.bound)}


def wilson(sample, delta, seed):
    from statsmodels.stats.proportion import proportion_confint

    table = _table(sample)
    (n, size), totals = table.shape, table.sum(axis=0)
    limits = partial(proportion_confint, totals, n, method="wilson")
    pick = totals.argmax()
    return {
        "best": (pick, limits(alpha=2 * delta / size)[0][pick]),
        "intervals": limits(alpha=delta / size),
    }


def student(sample, delta, seed):
    def limits(table):
        return stats.ttest_1samp(table, 0).confidence_interval(1 - delta / table.shape[1])

    return {"intervals": limits(sample), "gains": limits(sample[:, :-1] - sample[:, -1:])}


def confidence_set(sample, delta, seed):
    from arch.bootstrap import MCS

    peer = MCS(1 - sample, size=delta, reps=200, block_size=1, method="R", seed=seed)
    peer.compute()
    return {"contenders": list(peer.included)}


def judge(answer, means):
    verdicts = {}
    if "best" in answer:
        pick, bound = answer["best"]
        verdicts["best"] = bound > means[pick], means.max() - bound
    if "intervals" in answer:
        verdicts["intervals"] = _all_inside(means, *answer["intervals"])
    if "contenders" in answer:
        verdicts["contenders"] = (
            means.argmax() not in answer["contenders"],
            len(answer["contenders"]),
        )
    if "gains" in answer:
        verdicts["gains"] = _all_inside(means[:-1] - means[-1], *answer["gains"])
    return verdicts


def coins(name, delta, n, means, trials, quick, **options):
    def draw(rng):
        return (rng.random((n, len(means))) < means).astype(float)

    return simulated(name, delta, draw, np.array(means), trials, quick, **options)


def equal_candidates(trials, quick=False):
    return coins("10 equal, n = 200", 0.2, 200, [0.7] * 10, trials, quick, fewest=16)


def cells(quick):
    spread = np.linspace(0.7, 0.8, 5)
    ordinary = [
        coins("5 spread, n = 300", 0.05, 300, spread, 100, quick, reference=True),
        equal_candidates(300, quick),
    ]
    rare = coins("5 equal, 1% errors, n = 150", 0.2, 150, [0.99] * 5, 300, quick)
    binary = [*ordinary, rare, coins("3 equal, n = 1", 0.2, 1, [0.05] * 3, 50, quick)]
    binary += _enumerations(quick)
    skewed, *tied = _between_the_ends(quick)
    methods = [
        Method("exact", partial(ours, "exact")),
        Method("split", partial(ours, "split"), random=True, most=150),
        Method("adaptive", partial(ours, "adaptive"), random=True, most=150),
        Method("betting", partial(ours, "betting"), most=2 if quick else 100),
        Method("hoeffding", partial(ours, "hoeffding"), most=100),
        Method("rademacher", partial(ours, "rademacher"), random=True, most=2 if quick else 60),
        Method(
            "calibrated",
            partial(ours, "calibrated"),
            "approximate",
            random=True,
            most=2 if quick else 200,
        ),
        Method("uncorrected", uncorrected, "control", most=100),
    ]
    found = measure("select", methods, [*binary, skewed, *tied], judge)
    if quick:
        return found
    # The t interval and the bootstrap divide by a variance, which the other cases can make zero.
    studentised = [
        Method("SciPy t, Bonferroni", student, "peer"),
        Method("arch MCS", confidence_set, "peer"),
    ]
    found += measure("select", studentised, [*ordinary, skewed], judge)
    peer = Method("statsmodels Wilson, Bonferroni", wilson, "peer")
    return found + measure("select", [peer], binary, judge)


def _enumerations(quick):
    sizes = [(1, 0.05), (8, 1e-6)] if quick else [(1, 0.05), (2, 0.2), (10, 0.05), (40, 1e-9)]
    cases = [coin(n, delta, lambda p: np.array([p])) for n, delta in sizes]
    n = 2 if quick else 5
    means = np.array(list(itertools.product(np.linspace(0.02, 0.98, 9), repeat=2)))
    laws = [np.outer([1 - p, p], [1 - q, q]).ravel() for p, q in means]
    rows = list(itertools.product([0.0, 1.0], repeat=2))
    return [*cases, enumerated(f"two 0/1 columns, n = {n}", 0.2, rows, n, laws, means)]


def _between_the_ends(quick):
    def skewed(rng):
        return 1 - rng.beta(0.1, 2, size=(30, 2))

    def tied(rng):
        return rng.choice([0, 0.5, 1], p=[0.1, 0.2, 0.7], size=(40, 2))

    n = 3 if quick else 12
    chances = np.linspace(0.01, 0.99, 50)
    laws, means = [(1 - p, p) for p in chances], 0.9 * chances[:, None]
    return [
        simulated("2 equal, skewed, n = 30", 0.2, skewed, np.full(2, 2 / 2.1), 100, quick),
        simulated("2 equal, three values, n = 40", 0.2, tied, np.full(2, 0.8), 100, quick),
        enumerated(f"0 or 0.9, n = {n}", 0.05, [0.0, 0.9], n, laws, means),
    ]


def _table(sample):
    return sample.reshape(len(sample), -1)


def _limits(rows):
    return np.array([(row.low, row.high) for row in sorted(rows, key=lambda r: int(r.name))]).T


def _all_inside(truths, low, high):
    return not np.all((low <= truths) & (truths <= high)), np.mean(high - low) / 2
