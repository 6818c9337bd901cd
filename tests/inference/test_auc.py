"""ROC AUC: estimates, blocks, coverage, and the check on the order of the rows."""

import itertools

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.inequalities.gaffke import gaffke_upper
from rademacher.inequalities.quorum import quorum_upper
from rademacher.inference.metrics import auc, metric_of
from rademacher.inference.metrics.auc import block_sizes, half_wins, shuffles
from rademacher.inference.metrics.row_order import _drift, _runs, _sorted

FIRST, SECOND, NONE = np.array([0]), np.array([1]), np.array([], dtype=int)


def table(m, n, shifts=(1.5, 1.0), seed=0):
    rng = np.random.default_rng(seed)
    label = rng.permutation(np.arange(m + n) < m).astype(int)
    shared = rng.normal(size=m + n)
    scores = [shared + 0.3 * rng.normal(size=m + n) + shift * label for shift in shifts]
    return {"y": label, **dict(zip("abcd", scores, strict=False))}


def metric(columns, seed=0):
    return metric_of(rd.read(columns, label="y", metric="auc", rows="examples"), seed=seed)


def select(columns, **options):
    return rd.select(columns, label="y", metric="auc", **options)


def test_estimates_equal_scikit_learn_with_ties():
    features, label = load_breast_cancer(return_X_y=True)
    scores = np.column_stack([features[:, :3], features[:, 0].round(-1), -features[:, 7]])
    found = metric({"y": label, **{f"m{k}": each for k, each in enumerate(scores.T)}}).estimates
    assert found == pytest.approx([roc_auc_score(label, each) for each in scores.T], abs=1e-14)


@pytest.mark.parametrize(("m", "n", "blocks"), [(7, 17, 3), (17, 7, 7), (1, 1, 1), (6, 6, 2)])
def test_counts_equal_brute_force(m, n, blocks):
    ranks = np.random.default_rng(m).integers(1, 5, (m + n, 2), dtype=np.int32)
    positives, negatives = ranks[:m], ranks[m:]
    wins = half_wins(positives, negatives, blocks, 5)
    for blocking, (first, second) in enumerate(shuffles(m, n, 5)):
        for block in range(blocks):
            high, low = positives[first[block::blocks]], negatives[second[block::blocks]]
            expected = sum(1 + np.sign(x - y) for x, y in itertools.product(high, low))
            assert (wins[:, blocking, block] == expected).all()
            assert len(high) == block_sizes(m, blocks)[block]


@pytest.mark.parametrize("delta", [0.05, 1e-6])
def test_the_screen_is_safe_and_loses_almost_nothing(delta):
    samples = np.random.default_rng(0).binomial(8, 0.1, (90, 60)) / 8
    limits = sorted(gaffke_upper(row, np.ones(60), delta=delta / 3) for row in samples)
    assert limits[29] - 1e-6 <= quorum_upper(samples, 30, delta=delta) <= limits[29] + 1e-3


@pytest.mark.parametrize("paired", [False, True])
def test_coverage_where_a_few_positives_score_far_too_low(paired):
    """Only the number of low positives varies, so the miss rate is a short sum."""
    m, n, rate = 20, 100, 0.08
    label, order = (np.arange(m + n) < m) * 1.0, np.random.default_rng(0).permutation(m)
    truth, ours, naive = (-rate if paired else 1 - rate), 0.0, 0.0
    for lows in range(m + 1):
        scores = np.append(np.where(order < lows, -1.0, 1.0), np.zeros(n))
        found = metric({"y": label, "a": scores, "b": label})
        asked = ("low",), Budget(0.05), ""
        limit = found.gain_limits(FIRST, SECOND, *asked) if paired else found.limits(FIRST, *asked)
        chance, share = stats.binom.pmf(lows, m, rate), lows / m
        ours += chance * (limit.value.item() > truth)
        naive += chance * (share + 1.645 * np.sqrt(share * (1 - share) / (m - 1)) < rate)
    assert ours <= 0.05
    assert naive > 0.15


def test_coverage_of_both_sides_on_continuous_scores():
    truth, misses = stats.norm.cdf(1.5 / np.sqrt(2 * 1.09)), 0
    for seed in range(15):
        found = metric(table(12, 30, seed=seed)).limits(FIRST, ("low", "high"), Budget(0.2), "")
        misses += not found.value[0, 0] <= truth <= found.value[1, 0]
    assert misses <= 3


def test_select_finds_the_better_model_and_repeats():
    columns = table(300, 300, (1.5, 0.5))
    result = select(columns, baseline="b")
    assert result.contenders == ("a",)
    assert 0 < result.gains[0].low < result.gains[0].estimate < result.gains[0].high
    assert result.seed is None
    assert any("order of the rows" in each for each in result.assumptions)
    assert select(columns, baseline="b").gains == result.gains


def test_a_gain_is_the_mirror_of_the_opposite_gain():
    found = metric(table(40, 70))
    low = found.gain_limits(FIRST, SECOND, ("low",), Budget(0.05), "").value
    high = found.gain_limits(SECOND, FIRST, ("high",), Budget(0.05), "").value
    assert low == pytest.approx(-high, abs=1e-6)


@pytest.mark.parametrize(("m", "n"), [(1, 1), (1, 30), (30, 2)])
def test_tiny_samples_and_levels(m, n):
    result = select(table(m, n), baseline="b", delta=1e-9)
    assert all(0 <= each.low <= each.estimate <= each.high <= 1 for each in result.candidates)
    assert -1 <= result.gains[0].low <= result.gains[0].high <= 1


def test_no_columns_still_spend():
    found = metric(table(5, 5))
    limits, spend = found.gain_limits(NONE, NONE, ("low", "high"), Budget(0.1), "")
    assert (limits.shape, spend.level) == ((2, 0), 0.05)


def test_batches_and_parts_equal_the_whole(tmp_path, monkeypatch, as_if_large):
    frame = pl.DataFrame(table(20, 30, (1.0, 1.5, 0.5)))
    whole = select(frame, baseline="c")
    as_if_large(200)
    monkeypatch.setattr(auc, "_MOST_CELLS_AT_ONCE", 1)
    for index in range(2):
        frame[25 * index : 25 * index + 25].write_parquet(tmp_path / f"part-{index}.parquet")
    parts = select(tmp_path, baseline="c")
    assert (parts.candidates, parts.gains) == (whole.candidates, whole.gains)


@pytest.mark.parametrize(
    "key",
    [
        lambda a: -a,
        np.round,
        lambda a: a + np.random.default_rng(1).normal(size=len(a)),
        lambda a: np.arange(len(a)) // 8 * 100 + a,
    ],
    ids=["sorted", "rounded", "nearly", "in short runs"],
)
def test_an_order_that_depends_on_scores_gets_a_note(key):
    columns = table(100, 300)
    order = np.argsort(key(columns["a"]), kind="stable")
    found = metric({name: each[order] for name, each in columns.items()})
    assert "shuffled" in found.notes[0]


@pytest.mark.parametrize("is_sorted", [False, True])
def test_the_seed_repeats_and_moves_the_limits(is_sorted):
    frame = pl.DataFrame(table(30, 90, (1.0,)))
    frame = frame.sort("a") if is_sorted else frame
    first, again, other = (select(frame, rng=seed) for seed in (1, 1, 3))
    assert first.seed == 1
    assert first.best.bound == again.best.bound != other.best.bound


def test_two_small_sorted_classes_are_seen_together():
    assert "shuffled" in metric(pl.DataFrame(table(6, 6)).sort("a")).notes[0]


def test_honest_orders_pass():
    assert all(metric(table(30, 60, seed=seed)).notes == () for seed in range(10))
    assert metric(pl.DataFrame(table(200, 200)).sort("y", maintain_order=True)).notes == ()


@pytest.mark.parametrize("values", [range(6), [0, 0, 0, 1, 1, 2], [0, 0, 0, 0, 0, 1]])
def test_each_order_test_is_valid_over_every_order(values):
    ties = np.unique(values, return_counts=True)[1]
    orders = map(np.array, set(itertools.permutations(values)))
    found = [(_sorted(x, ties), _drift(x, ties), _runs(x)) for x in orders]
    for p_values in np.transpose(found):
        assert all((p_values <= p).mean() <= p + 1e-12 for p in np.unique(p_values))


def test_scores_that_point_the_other_way_get_a_note():
    assert "other way" in metric(table(50, 50, (-1.5, -1.0))).notes[0]
    assert metric(table(50, 50, (0.0, -1.0))).notes == ()


def test_one_class_is_refused():
    with pytest.raises(rd.InputError, match="class"):
        select({"y": [1, 1, 1], "a": [0.1, 0.2, 0.3]})


def test_whole_numbers_that_floats_would_tie_are_refused():
    label = np.arange(40) % 2
    with pytest.raises(rd.InputError, match="by their ranks"):
        rd.select({"y": label, "a": 2**60 + label}, label="y", metric="auc")
    for honest in (label + 1, 1e30 * label, 2**60 * label + 1024 * np.arange(40)):
        result = rd.select({"y": label, "a": honest}, label="y", metric="auc")
        assert result.best.estimate == 1


def test_predicted_classes_in_place_of_scores_are_pointed_out():
    table = {"y": [0, 1, 1, 0], "said": [0, 1, 0, 0], "risk": [0.0, 1.0, 0.4, 0.1]}
    notes = rd.select(table, label="y", metric="auc").notes
    assert any("Only 0 and 1 occur in 'said'." in note for note in notes)


@pytest.mark.parametrize("seed", [None, 7])
def test_the_check_of_order_does_not_choose_the_deal(seed, monkeypatch):
    # Choosing between two fixed deals after seeing the rows would need a payment.
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    table = {"y": y, "score": y + rng.normal(size=400)}
    passed = rd.select(table, label="y", metric="auc", rng=seed)
    monkeypatch.setattr("rademacher.inference.metrics.auc.order_p_value", lambda *_: 0.0)
    failed = rd.select(table, label="y", metric="auc", rng=seed)
    assert len(failed.notes) == len(passed.notes) + 1
    assert failed.best == passed.best
