"""`select` on ratios of means, where the rows that matter are rare. A sample is a count of each."""

import itertools

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.trials import Case, Method, measure

DELTA, RESAMPLES = 0.05, 1000


class Population:
    """A few kinds of row, commonest first, with their chances and their terms (x, y).

    `table(kinds)` writes out a sample of these kinds, and `options` say how to read it.
    """

    def __init__(self, name, n, chances, terms, table, **options):
        self.name, self.n, self.chances = name, n, np.array(chances)
        self.terms, self.table, self.options = np.array(terms, dtype=float), table, options
        self.is_paired = self.terms.shape[1] > 2

    def statistic(self, counts):
        """Return the ratio, or for two candidates the first's less the second's."""
        totals = counts @ self.terms
        ratios = totals[..., ::2] / np.maximum(totals[..., 1::2], 1e-300)
        return ratios[..., 0] - ratios[..., 1:].sum(axis=-1)

    def case(self, quick):
        """List every sample but the least likely."""
        n, tail = self.n // (10 if quick else 1), 1e-2 if quick else 1e-6
        ranges = [range(int(stats.binom.isf(tail, n, p)) + 1) for p in self.chances[1:]]
        samples = np.array([(n - sum(rest), *rest) for rest in itertools.product(*ranges)])
        chances = stats.multinomial.pmf(samples, n, self.chances)
        name, truths = f"{self.name}, n = {n}", [self.statistic(self.chances)]
        return Case(name, DELTA, list(samples), truths, chances[None], untried=1 - chances.sum())

    def ours(self, counts, delta, seed):
        if "label" in self.options and counts[0] == counts.sum():
            return -np.inf  # With no positive the table is refused, so nothing is promised.
        kinds = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(counts)), counts))
        table, asked = self.table(kinds), {"delta": delta, **self.options}
        if self.is_paired:
            return rd.compare(table, old="old", new="new", margin=0, **asked).gain.low
        return rd.select(table, **asked).best.bound

    def percentile(self, counts, delta, seed):
        resamples = np.random.default_rng(seed).multinomial(
            sum(counts), counts / sum(counts), RESAMPLES
        )
        return np.quantile(self.statistic(resamples), delta)

    def judge(self, floor, truth):
        return {"gains" if self.is_paired else "best": (floor > truth, truth - floor)}


def labelled(name, metric, beta, chances, rows):
    """Rows are a label and each candidate's prediction."""
    label, *said = np.array(rows).T
    terms = [term for s in said for term in ((1 + beta**2) * label * s, beta**2 * label + s)]

    def table(kinds):
        return dict(zip(("y", "new", "old"), np.array(rows)[kinds].T, strict=False))

    return Population(name, 300, chances, np.transpose(terms), table, label="y", metric=metric)


def clustered(kinds):
    """A cluster is one right row, or 20 wrong ones."""
    passage = np.repeat(np.arange(len(kinds)), np.where(kinds, 20, 1))
    return {"passage": passage, "new": 1 - kinds[passage]}


def per_word(kinds):
    return {"new": np.where(kinds, 0.5, 1), "words": np.where(kinds, 10, 1)}


def populations():
    rare = [0.967, 0.03, 0.003]
    alone, paired = [(0, 0), (1, 1), (1, 0)], [(0, 0, 0), (1, 1, 1), (1, 0, 1)]
    yield labelled("F1, 3% hits and 0.3% errors", "f1", 1, rare, alone)
    yield labelled("F2, 3% hits and 0.3% errors", "f2", 2, rare, alone)
    yield labelled("F1, one of two misses rare positives", "f1", 1, rare, paired)
    name, terms = "1% of clusters are large and wrong", [(1, 1), (0, 20)]
    yield Population(name, 100, [0.99, 0.01], terms, clustered, cluster="passage", largest=20)
    name, terms = "1% of denominators are large", [(1, 1), (0.5, 10)]
    ratio = {"per": "words", "largest": 10, "bounds": (0, 1), "better": "higher"}
    yield Population(name, 100, [0.99, 0.01], terms, per_word, **ratio)


def cells(quick):
    found = []
    for each in populations():
        methods = [
            Method("exact", each.ours),
            Method("percentile bootstrap", each.percentile, "approximate"),
        ]
        found += measure("select ratios", methods, [each.case(quick)], each.judge)
    return found
