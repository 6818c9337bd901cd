"""Ratios of means: estimates, reference values, coverage, edges, and parts against the whole."""

import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn import datasets, metrics

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.inequalities import row_tally
from rademacher.inequalities.row_tally import RowTally
from rademacher.inference.metrics import metric_of

FIRST, SECOND, BOTH = np.array([0]), np.array([1]), ("low", "high")
COUNTS = [40, 10, 4, 6, 8, 5, 9, 918]
PEERS = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "specificity": lambda y, said: metrics.recall_score(y, said, pos_label=0),
    "f1": metrics.f1_score,
    "f2": lambda y, said: metrics.fbeta_score(y, said, beta=2),
    "f0.5": lambda y, said: metrics.fbeta_score(y, said, beta=0.5),
}


def labelled(counts):
    """Rows with (label, a, b) = 111, 110, ..., 000."""
    kinds = np.repeat(np.arange(7, -1, -1), counts)
    return {"y": kinds >> 2, "a": kinds >> 1 & 1, "b": kinds & 1}


def measured(data, **options):
    return metric_of(rd.read(data, **options), seed=0)


def per(values, denominators, largest, **options):
    measure = rd.read({"a": [0], "w": [0]}, per="w", largest=largest).measure
    companions = {"per": np.asarray(denominators, dtype=float)}
    return rd.Scores(np.asarray(values, float), measure=measure, companions=companions, **options)


def limits(metric, delta=0.05, sides=BOTH):
    return metric.limits(FIRST, sides, Budget(delta), "").value[:, 0]


def gains(metric, delta=0.05, sides=BOTH):
    return metric.gain_limits(FIRST, SECOND, sides, Budget(delta), "").value[:, 0]


@pytest.mark.parametrize("name", PEERS)
def test_estimates_equal_scikit_learn(name):
    features, y = datasets.load_breast_cancer(return_X_y=True)
    said = {"a": (features[:, 0] < 14) * 1, "b": (features[:, 1] < 20) * 1}
    expected = [PEERS[name](y, each) for each in said.values()]
    alone = measured(said | {"y": y}, label="y", metric=name)
    clusters = said | {"y": y, "c": np.sqrt(np.arange(len(y))).astype(int)}
    clustered = measured(clusters, label="y", metric=name, cluster="c", largest=50)
    assert alone.estimates == pytest.approx(expected, abs=1e-12)
    assert clustered.estimates == pytest.approx(expected, abs=1e-12)
    assert bool(alone.assumptions) == (name not in ("recall", "specificity"))


def test_reference_values():
    f1, f2 = (measured(labelled(COUNTS), label="y", metric=name) for name in ("f1", "f2"))
    assert limits(f1, sides=("low",)) == pytest.approx(0.73741, abs=1e-5)
    assert limits(f2, sides=("low",)) == pytest.approx(0.73929, abs=1e-5)
    assert gains(f1, sides=("low",)) == pytest.approx(-0.00272, abs=1e-5)


@pytest.mark.parametrize("name", PEERS)
def test_clusters_of_one_are_independent_rows(name):
    data = labelled(COUNTS)
    alone = measured(data, label="y", metric=name)
    clustered = measured(data | {"c": range(1000)}, label="y", metric=name, cluster="c", largest=1)
    assert limits(clustered) == pytest.approx(limits(alone), abs=1e-5)
    assert gains(clustered) == pytest.approx(gains(alone), abs=1e-5)


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_clusters_all_of_the_largest_size_are_groups(better):
    rng = np.random.default_rng(0)
    data = {"a": 7 + rng.random(90), "b": 7 + rng.random(90) ** 2, "c": np.arange(90) // 3}
    options = {"bounds": (7, 8), "better": better}
    groups = measured(data, group="c", **options)
    clusters = measured(data, cluster="c", largest=3, **options)
    assert limits(clusters) == pytest.approx(limits(groups), abs=5e-4)
    assert gains(clusters) == pytest.approx(gains(groups), abs=5e-4)


def test_the_limit_is_a_quantile_of_ratios_under_random_weights():
    rng = np.random.default_rng(1)
    x, y = rng.uniform(-1, 3, (12, 1)), rng.uniform(0, 2, (12, 1))
    weights, extra = rng.exponential(size=(200_000, 12)), rng.exponential(size=(200_000, 1))
    # The ratio is positive here, so the worst unseen rows are (-1, 2) below and (3, 0) above.
    below = (weights @ x - extra) / (weights @ y + 2 * extra)
    above = (weights @ x + 3 * extra) / (weights @ y)
    low, high = limits(metric_of(per(x, y, 2, bounds=(-1, 3)), seed=0), 0.4)
    assert low > 0
    assert [np.mean(below < low), np.mean(above > high)] == pytest.approx([0.2, 0.2], abs=0.004)


def test_f2_covers_where_errors_are_rare():
    """The sample often has no error, and then the bootstrap's floor is 1."""
    n, hit, miss = 100, 0.04, 0.008
    truth, missed, flawless = 5 * hit / (5 * hit + 4 * miss), 0.0, 0.0
    measure = rd.read(labelled(COUNTS), label="y", metric="f2").measure
    for hits, misses in itertools.product(range(1, 13), range(3)):
        counts = [hits, misses, n - hits - misses]
        right, label = (np.repeat(each, counts)[:, None] for each in ([1, 0, 1], [1, 1, 0]))
        metric = metric_of(rd.Scores(right, measure=measure, companions={"label": label}), seed=0)
        chance = stats.multinomial.pmf(counts, n, [hit, miss, 1 - hit - miss])
        missed += chance * (limits(metric, 0.2, ("low",))[0] > truth)
        flawless += chance * (misses == 0)
    assert missed <= 0.2 < flawless


def test_a_paired_ratio_covers_where_one_candidate_rarely_fails():
    """Every sample of 40 rows. Unless it holds a rare row, a looks better on every one."""
    n, rare = 40, 0.02
    rows = np.array([[0.6, 0.5, 1.0, 1.0], [0.0, 1.0, 1.0, 0.0]])
    means = np.array([1 - rare, rare]) @ rows
    truth, missed = means[0] / means[2] - means[1] / means[3], 0.0
    for count in range(8):
        sample = np.repeat(rows, [n - count, count], axis=0)
        metric = metric_of(per(sample[:, :2], sample[:, 2:], 1), seed=0)
        missed += stats.binom.pmf(count, n, rare) * (gains(metric, 0.2, ("low",))[0] > truth)
    assert truth < 0.1
    assert missed <= 0.2 < stats.binom.pmf(0, n, rare)


def test_clusters_cover_where_a_large_one_is_rare():
    """One cluster in 50 has 20 rows, all wrong. Bounding rows as if independent misses."""
    n, rare = 40, 0.02
    truth, missed = (1 - rare) / (1 - rare + 20 * rare), np.zeros(2)
    for count in range(4):
        sizes = np.repeat([1, 20], [n - count, count])
        data = {"a": np.repeat(sizes == 1, sizes) * 1, "c": np.repeat(np.arange(n), sizes)}
        both = measured(data, cluster="c", largest=20), measured({"a": data["a"]})
        floors = np.array([limits(metric, 0.2, ("low",))[0] for metric in both])
        missed += stats.binom.pmf(count, n, rare) * (floors > truth)
    assert missed[0] <= 0.2 < missed[1]


@pytest.mark.parametrize("name", ["f1", "precision", "recall"])
def test_contenders_agree_with_the_sign_of_the_gain(name):
    metric = measured(labelled(COUNTS), label="y", metric=name)
    deltas = (0.01, 0.04, 0.06, 0.1, 0.4)
    beaten = [metric.beaten(Budget(delta), "").value.tolist() for delta in deltas]
    assert beaten == [[False, gains(metric, delta, ("low",))[0] > 0] for delta in deltas]
    assert (beaten[0], beaten[-1]) == ([False, False], [False, True])


def test_a_gain_is_minus_the_rivals():
    metric = measured(labelled(COUNTS), label="y", metric="f2")
    reverse = metric.gain_limits(SECOND, FIRST, BOTH, Budget(0.05), "").value[:, 0]
    assert -reverse[::-1] == pytest.approx(gains(metric), abs=1e-9)


def test_no_predicted_positives_is_a_result():
    data = labelled(COUNTS) | {"b": np.zeros(1000, dtype=int)}
    result = rd.select(data, label="y", metric="precision", baseline="b")
    silent = result.candidates[1]
    assert (silent.estimate, silent.low, silent.high) == (0, 0, 1)
    assert result.gains[0].low < 0 < result.gains[0].high
    assert any("predicted positive by b" in note for note in result.notes)


def test_no_denominator_gives_the_bad_end():
    scores = per([[0.5, 0.2]] * 9, [[1, 0]] * 9, 1, better="lower", bounds=(0, 1))
    result = rd.select(scores, baseline="0")
    last = result.candidates[1]
    assert (last.estimate, last.high) == (np.inf, np.inf)
    # The floor L solves P(0.2 Gamma(9) <= L E) = delta / 4.
    assert last.low == pytest.approx(0.2 / ((0.05 / 4) ** (-1 / 9) - 1), rel=1e-4)
    assert result.gains[0].low == -np.inf
    assert "is 0 on every row for 1" in str(result).replace("\n", " ")


def test_a_denominator_too_small_to_divide_by_is_refused():
    with pytest.raises(rd.InputError, match="too near 0"):
        rd.select({"a": [1.0], "w": [1e-310]}, per="w", largest=1)
    assert rd.select({"a": [1.0], "w": [1e-30]}, per="w", largest=1).best.estimate > 1e29


@pytest.mark.parametrize(
    ("delta", "bounds", "denominators"),
    [
        (1e-9, (0, 1), [2, 0.5]),
        (1e-9, (-1, 1), [2]),
        (0.5, (-1, 0), [0]),
        (0.5, (1, 2), [0, 1]),
    ],
)
def test_one_row_gives_limits_in_range(delta, bounds, denominators):
    metric = metric_of(per([bounds], [denominators], 2, bounds=bounds), seed=0)
    (low, high), (least, most) = limits(metric, delta), gains(metric, delta)
    assert metric.units.bounds[0] <= low <= metric.estimates[0] <= high <= metric.units.bounds[1]
    assert least < most
    none = np.array([], dtype=int)
    assert metric.limits(none, BOTH, Budget(delta), "").value.shape == (2, 0)
    assert metric.gain_limits(none, none, ("low",), Budget(delta), "").value.shape == (1, 0)


@pytest.mark.parametrize("most", [100, 400, 4000])
def test_tallies_enclose_their_rows_however_they_are_cut(monkeypatch, most):
    monkeypatch.setattr(row_tally, "MOST_CELLS", most)
    rng = np.random.default_rng(2)
    rows = np.column_stack([rng.normal(size=1000).round(2), rng.integers(0, 2, 1000) * 0.3])
    whole = RowTally.of(rows)
    parts = RowTally.of(rows[:1]) + RowTally.of(rows[1:700]) + RowTally.of(rows[700:])
    assert np.array_equal(whole.slots, parts.slots)
    assert np.array_equal(whole.counts, parts.counts)
    assert len(whole.counts) <= most
    low, high = whole.ends()
    # A grid point is also an end of the open cells beside it.
    inside = np.where(
        low == high, low == rows[:, None], (low < rows[:, None]) & (rows[:, None] < high)
    )
    assert np.array_equal(inside.all(axis=2).sum(axis=0), whole.counts)


def test_a_coarse_grid_only_widens(monkeypatch):
    rng = np.random.default_rng(3)
    scores = per(rng.random((300, 2)), rng.random((300, 2)), 1)
    fine = [each(metric_of(scores, seed=0)) for each in (limits, gains)]
    monkeypatch.setattr(row_tally, "MOST_CELLS", 200)
    for (low, high), each in zip(fine, (limits, gains), strict=True):
        wide_low, wide_high = each(metric_of(scores, seed=0))
        assert wide_low < low < high < wide_high


def test_two_infinite_ratios_have_no_gain():
    costs = {"a": [0.5] * 4, "b": [0.2] * 4, "solved": [0] * 4}
    (gain,) = rd.select(
        costs, per="solved", largest=1, better="lower", bounds=(0, 1), baseline="a"
    ).gains
    assert gain.estimate == 0


@pytest.mark.parametrize("design", [{}, {"cluster": np.arange(1000) % 250, "largest": 4}])
def test_npv_has_the_limits_of_the_other_classs_precision(design):
    table = labelled(COUNTS)
    swapped = {name: 1 - column for name, column in table.items()}
    npv, precision = (
        rd.select(data, label="y", metric=name, baseline="a", **design)
        for data, name in ((table, "npv"), (swapped, "precision"))
    )
    assert (npv.candidates, npv.gains) == (precision.candidates, precision.gains)
    assert npv.best == precision.best
