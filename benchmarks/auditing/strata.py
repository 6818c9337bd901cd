"""`select` on fixed strata: balanced accuracy with a rare class, and macro averages."""

import itertools

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.trials import Case, Method, measure, simulated

COMMAND = "select strata"


def ours(sample, delta, seed):
    """A sample is a list of strata, each rows by candidates. The last candidate is the baseline."""
    table = np.vstack(sample)
    columns = {str(k): column for k, column in enumerate(table.T)}
    columns["stratum"] = np.repeat(np.arange(len(sample)), [len(own) for own in sample])
    result = rd.select(columns, strata="stratum", delta=delta, baseline=str(table.shape[1] - 1))
    cells = sorted(result.strata, key=lambda row: (int(row.name), int(row.candidate)))
    return {
        "best": (int(result.best.name), result.best.bound),
        "intervals": _limits(sorted(result.candidates, key=lambda row: int(row.name))),
        "gains": _limits(sorted(result.gains, key=lambda row: int(row.name))),
        "strata": _limits(cells),
        "contenders": [int(name) for name in result.contenders],
    }


def normal(sample, delta, seed):
    """The stratified normal limit, with Bonferroni's correction."""

    def limits(strata, sides):
        means = np.mean([own.mean(axis=0) for own in strata], axis=0)
        error = np.sqrt(sum(own.var(axis=0, ddof=1) / len(own) for own in strata)) / len(strata)
        margin = stats.norm.isf(delta / sides / len(means)) * error
        return means - margin, means + margin

    low, high = limits(sample, 1)
    pick = (low + high).argmax()
    return {
        "best": (pick, low[pick]),
        "intervals": limits(sample, 2),
        "gains": limits([own[:, :-1] - own[:, -1:] for own in sample], 2),
    }


def judge(answer, by_stratum):
    means = by_stratum.mean(axis=0)
    pick, bound = answer["best"]
    verdicts = {"best": (bound > means[pick], means.max() - bound)}
    truths = {"intervals": means, "gains": means[:-1] - means[-1], "strata": by_stratum.ravel()}
    for statement, truth in truths.items():
        if statement in answer:
            low, high = answer[statement]
            verdicts[statement] = np.any((truth < low) | (high < truth)), np.mean(high - low) / 2
    if "contenders" in answer:
        kept = answer["contenders"]
        verdicts["contenders"] = means.argmax() not in kept, len(kept)
    return verdicts


def coins(name, delta, sizes, means, trials, quick, **options):
    def draw(rng):
        return [(rng.random((n, len(p))) < p) * 1.0 for n, p in zip(sizes, means, strict=True)]

    return simulated(name, delta, draw, np.array(means), trials, quick, **options)


def ours_from_counts(sample, delta, seed):
    """Return one candidate's floor. A sample is each stratum's right answers and size."""
    right = np.concatenate([np.arange(n) < ones for ones, n in sample]).astype(int)
    stratum = np.repeat(np.arange(len(sample)), [n for _, n in sample])
    return rd.select({"a": right, "stratum": stratum}, strata="stratum", delta=delta).best.bound


def normal_from_counts(sample, delta, seed):
    ones, n = np.transpose(sample)
    error = np.sqrt(np.sum(ones / n * (1 - ones / n) / (n - 1))) / len(n)
    return np.mean(ones / n) - stats.norm.isf(delta) * error


def two_classes(sizes, recalls, name=""):
    """Return every count of right answers in two classes, under each pair of recalls."""
    samples = list(itertools.product(*([(k, n) for k in range(n + 1)] for n in sizes)))
    first, second = (
        stats.binom.pmf(np.arange(n + 1), n, own[:, None])
        for n, own in zip(sizes, np.transpose(recalls), strict=True)
    )
    chances = (first[:, :, None] * second[:, None, :]).reshape(len(recalls), -1)
    name = f"classes of {sizes[0]} and {sizes[1]}{name}"
    return Case(name, 0.05, samples, np.mean(recalls, axis=1).tolist(), chances)


def cells(quick):
    grid = list(itertools.product(np.linspace(0.01, 0.99, 8 if quick else 21), repeat=2))
    exact = [two_classes((3, 8), grid), two_classes((8, 14) if quick else (20, 100), grid)]
    if not quick:
        exact.append(two_classes((20, 100), [(0.95, 0.99)], ", recalls 0.95 and 0.99"))
    subjects = np.linspace(0.4, 0.85, 10)[:, None]
    cases = [
        coins(
            "5 strata of 100, 3 spread",
            0.05,
            [100] * 5,
            subjects[::2] + np.array([0.06, 0.03, 0]),
            100,
            quick,
            reference=True,
        ),
        coins("rare class of 25, 3 equal", 0.2, [25, 300], [[0.95] * 3, [0.99] * 3], 75, quick),
        coins("10 strata of 4, 3 equal", 0.2, [4] * 10, np.repeat(subjects, 3, axis=1), 50, quick),
    ]
    on_counts, on_tables = [Method("exact", ours_from_counts)], [Method("exact", ours)]
    if not quick:
        on_counts.append(Method("stratified normal", normal_from_counts, "approximate"))
        on_tables.append(Method("stratified normal, Bonferroni", normal, "approximate"))
    found = measure(COMMAND, on_counts, exact, lambda limit, truth: {"best": (limit > truth, 0)})
    return found + measure(COMMAND, on_tables, cases, judge)


def _limits(rows):
    return np.array([(row.low, row.high) for row in rows]).T
