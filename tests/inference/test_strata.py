"""Limits on an average over fixed strata: the inequality, then `select` on top of it."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.datasets import load_digits
from sklearn.metrics import balanced_accuracy_score, recall_score
from sklearn.naive_bayes import GaussianNB

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.inequalities.gaffke import gaffke_upper
from rademacher.inequalities.strata import (
    StratumSample,
    bets,
    count_by_stratum,
    stratified_lower,
    upper_by_stratum,
)
from rademacher.inequalities.tally import count_on_grid
from rademacher.inference.metrics import metric_of


def coins(ones, n, weight):
    return StratumSample(np.array([0.0, 1.0]), np.array([n - ones, ones]), 0.0, 1.0, weight)


def table(binary=True, sizes=(40, 60, 200), seed=0):
    rng = np.random.default_rng(seed)
    stratum = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    values = rng.beta(np.add.outer(stratum, [1, 1.2, 4]), 2)
    columns = dict(zip("abc", ((values > 0.5) * 1.0 if binary else values).T, strict=True))
    return pl.DataFrame(columns | {"subject": [f"s{s}" for s in stratum]})


def figures(result):
    return np.array(
        [(r.estimate, r.low, r.high) for r in (*result.candidates, *result.gains, *result.strata)]
    )


def test_reference_values():
    two = [coins(70, 100, 0.5), coins(2755, 2900, 0.5)]
    assert stratified_lower(two, level=0.05) == pytest.approx(0.7807, abs=1e-4)
    perfect = [coins(100, 100, 0.1)] * 10
    assert stratified_lower(perfect, level=0.05) == pytest.approx(0.9962, abs=1e-4)
    tiny = [coins(7, 10, 0.05)] * 20
    assert stratified_lower(tiny, level=0.05, paired=True) == pytest.approx(0.5989, abs=1e-4)


def test_sizes_alone_choose_betting():
    assert [bets(np.full(7, n), paired=False) for n in (9, 10)] == [True, False]
    assert [bets(np.full(7, n), paired=True) for n in (39, 40)] == [True, False]
    assert not bets(np.array([3]), paired=True)


@pytest.mark.parametrize("sizes", [(8, 25), (3, 12)], ids=["tilted", "betting"])
def test_exact_coverage_where_the_normal_limit_fails(sizes):
    first, second = sizes
    ones = np.indices((first + 1, second + 1))
    ours = np.vectorize(
        lambda i, j: stratified_lower([coins(i, first, 0.5), coins(j, second, 0.5)], level=0.1)
    )(*ones)
    p, q = ones[0] / first, ones[1] / second
    error = np.sqrt(p * (1 - p) / (first - 1) + q * (1 - q) / (second - 1)) / 2
    normal = (p + q) / 2 - stats.norm.isf(0.1) * error

    grid = np.linspace(0, 1, 51)
    left, right = (stats.binom.pmf(np.arange(n + 1), n, grid[:, None]) for n in sizes)
    truths = np.add.outer(grid, grid)[..., None, None] / 2

    def worst_miss(limits):
        return np.einsum("ai,bj,abij->ab", left, right, limits > truths).max()

    assert 0.01 < worst_miss(ours) <= 0.1
    assert worst_miss(normal) > 0.3


@pytest.mark.parametrize("seed", range(3))
def test_every_average_below_the_limit_has_a_small_simulated_p_value(seed):
    """The bound on Gaffke's p-value, against that p-value drawn from its definition."""
    rng = np.random.default_rng(seed)
    values, weights = np.array([0.0, 0.4, 1.0]), np.array([0.7, 0.3])
    counts = np.array([rng.multinomial(n, rng.dirichlet([3, 3, 3])) for n in (80, 300)])
    sizes = counts.sum(axis=1)
    strata = [StratumSample(values, c, 0, 1, w) for c, w in zip(counts, weights, strict=True)]
    limit = stratified_lower(strata, level=0.2)
    totals, extra = rng.gamma(counts, size=(20_000, 2, 3)), rng.exponential(size=20_000)

    p_values = []
    for second in counts[1] @ values / sizes[1] + np.linspace(-0.06, 0.06, 9):
        means = np.array([(limit - weights[1] * second) / weights[0], second])
        centred = (weights / sizes)[:, None] * (values - means[:, None])
        sums = np.einsum("dsv,sv->d", totals, centred)
        p_values.append(np.mean(sums <= np.max(weights / sizes * means) * extra))
    assert 0.08 < max(p_values) <= 0.19


def test_limits_for_many_samples_are_gaffkes():
    samples = [[0.0, 1.0], [1.0], [0.0], [1.0, 0.0, 0.5], np.linspace(0.1, 0.9, 12)]
    values, edges = np.concatenate(samples), np.cumsum([0, *map(len, samples)])
    counts = np.arange(3.0, 3 + len(values))
    expected = [gaffke_upper(values[a:b], counts[a:b], delta=0.01) for a, b in pairwise(edges)]
    assert upper_by_stratum(values, counts, edges, 0.01) == pytest.approx(expected, abs=1e-4)


def test_ranges_and_weights_only_rescale():
    plain = [coins(30, 50, 0.6), coins(70, 80, 0.4)]
    moved = [
        StratumSample(np.array([-3.0, 1.0]), plain[0].counts, -3, 1, 1.5),
        StratumSample(np.array([5.0, 7.0]), plain[1].counts, 5, 7, 2.0),
    ]
    expected = -4.5 + 10 + 10 * stratified_lower(plain, level=0.05)
    assert stratified_lower(moved, level=0.05) == pytest.approx(expected)


def test_an_empty_stratum_takes_its_low_end():
    limit = stratified_lower([coins(70, 100, 0.5), coins(0, 0, 0.5)], level=0.05)
    assert limit == pytest.approx(stats.beta.ppf(0.05, 70, 31) / 2, abs=1e-5)


def test_values_outside_the_range_are_refused():
    with pytest.raises(ValueError, match="within its range"):
        stratified_lower([StratumSample(np.array([2.0]), np.array([5]), 0, 1, 1)], level=0.05)


def test_counts_by_stratum_match_dense_counts():
    rng = np.random.default_rng(0)
    losses, stratum = rng.random((50, 2)).round(1), rng.integers(3, size=50)
    dense = np.stack([count_on_grid(losses[stratum == s], 4) for s in range(3)], axis=1)
    assert (count_by_stratum(losses, stratum, 3, 4).toarray() == dense.reshape(6, -1)).all()


def test_balanced_accuracy_is_scikit_learns():
    images, digits = load_digits(return_X_y=True)
    truth, predicted = digits[600:], GaussianNB().fit(images[:600], digits[:600]).predict(images)
    predicted = predicted[600:]
    result = rd.select({"y": truth, "bayes": predicted}, label="y", metric="balanced-accuracy")
    assert result.best.estimate == pytest.approx(balanced_accuracy_score(truth, predicted))
    recalls = [row.estimate for row in sorted(result.strata, key=lambda row: row.name)]
    assert recalls == pytest.approx(recall_score(truth, predicted, average=None))
    assert any("classes present" in line for line in result.assumptions)


def test_macro_and_pooled_averages():
    frame = table(binary=False)
    macro, pooled = (rd.select(frame, strata="subject", weights=w) for w in ("equal", "rows"))
    assert macro.best.estimate == pytest.approx(frame.group_by("subject").mean()["c"].mean())
    assert pooled.best.estimate == pytest.approx(frame["c"].mean())
    assert macro.quantity == "macro average over 3 strata of subject"
    assert pooled.quantity == "pooled over 3 strata of subject"
    assert macro.contenders == ("c",)
    said = [any("fixed by design" in line for line in r.assumptions) for r in (macro, pooled)]
    assert said == [False, True]


def test_groups_are_the_rows():
    frame = table().with_row_index("item")
    once = rd.select(frame.drop("item"), strata="subject")
    twice = rd.select(pl.concat([frame, frame]), strata="subject", group="item")
    assert (twice.n, twice.best.bound) == (once.n, pytest.approx(once.best.bound))
    assert "groups by item" in twice.sample


def test_lower_is_better_mirrors_higher():
    frame = table()
    costs = frame.with_columns(pl.col("a", "b", "c") * -10 + 12)
    up = rd.select(frame, strata="subject", baseline="a")
    down = rd.select(costs, strata="subject", baseline="a", bounds=(2, 12), better="lower")
    assert down.best.bound == pytest.approx(12 - 10 * up.best.bound)
    assert figures(down)[3:5] == pytest.approx(10 * figures(up)[3:5])
    assert figures(down)[5:, [0, 2, 1]] == pytest.approx(12 - 10 * figures(up)[5:])


@pytest.mark.parametrize("sizes", [(1,), (1, 1), (1, 50), (45, 45)])
@pytest.mark.parametrize("delta", [1e-9, 0.4])
def test_extremes_stay_ordered_and_in_range(sizes, delta):
    frame = table(False, sizes).with_columns(a=0.0, c=1.0)
    result = rd.select(frame, strata="subject", baseline="a", delta=delta)
    estimate, low, high = figures(result).T
    assert np.all((low >= -1) & (low <= estimate) & (estimate <= high) & (high <= 1))


def test_no_columns_still_give_the_spend():
    metric, none = metric_of(rd.read(table(), strata="subject"), seed=0), np.array([], dtype=int)
    limits, spend = metric.gain_limits(none, none, ("low", "high"), Budget(0.1), "event")
    assert (limits.shape, spend.level) == ((2, 0), 0.05)


def test_a_stratum_emptied_by_dropping_is_refused():
    frame = table().with_columns(a=pl.when(pl.col("subject") != "s1").then("a"))
    with pytest.raises(rd.InputError, match="stratum 's1'"):
        rd.select(frame, strata="subject", missing="drop")
    assert len(rd.select(frame, strata="subject", missing="worst").strata) == 9


def test_a_class_emptied_by_dropping_is_refused():
    frame = pl.DataFrame({"y": ["x", "y", "z"] * 5, "model": ["x", "y", None] * 5})
    with pytest.raises(rd.InputError, match="class 'z'"):
        rd.select(frame, label="y", metric="balanced-accuracy", missing="drop")


def test_scores_that_name_an_empty_stratum_are_refused():
    scores = rd.read(table(), strata="subject")
    measure = replace(scores.measure, stratum_names=(*scores.measure.stratum_names, "unseen"))
    with pytest.raises(rd.InputError, match="No rows are left in the stratum 'unseen'"):
        rd.select(replace(scores, measure=measure))


def test_sizes_that_gaps_made_random_are_no_weights():
    table = {"subject": list("aabb") * 5, "model": [1, 0, 1, None] * 5}
    with pytest.raises(rd.InputError, match="sizes random"):
        rd.select(table, strata="subject", weights="rows", missing="drop")
    assert rd.select(table, strata="subject", weights="rows", missing="worst").best.estimate == 0.5
    assert rd.select(table, strata="subject", missing="drop").best.estimate == 0.75
