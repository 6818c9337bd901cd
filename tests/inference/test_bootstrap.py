"""The approximate method: estimates, pseudo-rows, coverage and refusals."""

import itertools
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import datasets, metrics

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.core.options import UNBOUNDED
from rademacher.core.progress import watching
from rademacher.inference.metrics import metric_of
from rademacher.inference.metrics.base import Unmeasurable
from rademacher.inference.metrics.bootstrap import Contrast

FIRST, SECOND, NONE = np.array([0]), np.array([1]), np.array([], dtype=int)
BOTH = ("low", "high")
select = partial(rd.select, method="bootstrap")


def bootstrap(table, **options):
    return metric_of(rd.read(table, **options), seed=0, approximate=True)


def limits(metric, delta=0.1):
    return metric.limits(FIRST, BOTH, Budget(delta), "miss").value[:, 0]


def gains(metric, delta=0.1):
    return metric.gain_limits(FIRST, SECOND, BOTH, Budget(delta), "miss").value[:, 0]


def predictions(kind):
    if kind == "classes":
        x, y = datasets.load_wine(return_X_y=True)
        return {"y": y, "a": np.digitize(-x[:, 6], [-2.6, -1.2]), "b": np.digitize(x[:, 9], [4])}
    if kind == "numbers":
        x, y = datasets.load_diabetes(return_X_y=True)
        return {"y": y, "a": 152 + 950 * x[:, 2], "b": 152 + 900 * x[:, 8]}
    x, y = datasets.load_breast_cancer(return_X_y=True)
    a, b = (np.round(1 - stats.rankdata(x[:, k]) / 570, 2) for k in (0, 1))
    if kind == "decisions":
        a, b = (a > 0.4).astype(int), (b > 0.5).astype(int)
    return {"y": y, "a": a, "b": b}


PEERS = {
    "accuracy": ("classes", metrics.accuracy_score),
    "balanced-accuracy": ("classes", metrics.balanced_accuracy_score),
    "macro-f1": ("classes", partial(metrics.f1_score, average="macro")),
    "mcc": ("classes", metrics.matthews_corrcoef),
    "precision": ("decisions", metrics.precision_score),
    "recall": ("decisions", metrics.recall_score),
    "specificity": ("decisions", partial(metrics.recall_score, pos_label=0)),
    **{f"f{b}": ("decisions", partial(metrics.fbeta_score, beta=b)) for b in (1, 2, 0.5)},
    "auc": ("scores", metrics.roc_auc_score),
    "average-precision": ("scores", metrics.average_precision_score),
    "brier": ("scores", metrics.brier_score_loss),
    "log-loss": ("scores", metrics.log_loss),
    "mae": ("numbers", metrics.mean_absolute_error),
    "rmse": ("numbers", metrics.root_mean_squared_error),
}


@pytest.mark.parametrize("name", PEERS)
def test_estimates_equal_scikit_learns_and_are_labelled_approximate(name):
    kind, peer = PEERS[name]
    table = predictions(kind)
    result = select(table, label="y", metric=name, baseline="b", delta=0.2)
    for each in result.candidates:
        assert each.estimate == pytest.approx(peer(table["y"], table[each.name]), rel=1e-12)
        assert each.low < each.estimate < each.high
    assert result.gains[0].low < result.gains[0].estimate < result.gains[0].high
    assert {ledger.guarantee for ledger in result.ledger} == {result.guarantee} == {"approximate"}


@pytest.mark.parametrize("name", ["macro-f1", "mcc", "auc", "average-precision"])
def test_the_pseudo_row_is_the_most_harmful_by_brute_force(name):
    kind, peer = PEERS[name]
    table = {key: each[::5] for key, each in predictions(kind).items()}
    y, a, b = table.values()

    def with_row(column, label):
        past = name == "auc"
        answers = np.unique(y) if kind == "classes" else (column.min() - past, column.max() + past)
        return [peer(np.append(y, label), np.append(column, answer)) for answer in answers]

    possible = [
        own - other
        for label in np.unique(y)
        for own, other in itertools.product(with_row(a, label), with_row(b, label))
    ]
    weighted = bootstrap(table, label="y", metric=name)._weighted
    pair = Contrast(weighted, [0, 1], [1, -1])
    weights = np.append(pair.counts, 1)[:, None]
    found = [
        (weighted.statistic(own)(weights) - weighted.statistic(other)(weights)).item()
        for own, other in pair._with_pseudo_rows(np.array([-1, 1]))
    ]
    assert found == pytest.approx([min(possible), max(possible)])


def test_reference_values():
    assert select({"a": [1] * 70 + [0] * 30}).best.bound == pytest.approx(0.6158, abs=1e-4)
    losses = select({"a": np.arange(1.0, 11)}, better="lower")
    assert losses.best.bound == pytest.approx(7.3353, abs=1e-4)
    assert losses.bounds == (-np.inf, np.inf)
    assert select({"a": [0, 1, 1]}).bounds == (0, 1)
    declared = {"a": np.arange(1.0, 11)}, {"bounds": (0, 20), "better": "lower"}
    exact = rd.select(declared[0], **declared[1]).best.bound
    assert select(declared[0], **declared[1]).best.bound == pytest.approx(exact, abs=0.01)


def test_skewed_losses_are_missed_less_often_than_by_the_normal_limit():
    samples = np.random.default_rng(0).lognormal(0, 1.5, (200, 300))
    metric = metric_of(rd.Scores(samples, bounds=UNBOUNDED), seed=0, approximate=True)
    found = {}
    for column in range(300):
        with suppress(Unmeasurable):
            found[column] = metric.limits(np.array([column]), ("high",), Budget(0.05), "miss")
    assert len(found) > 200
    highs = np.array([limit.value.item() for limit in found.values()])
    normal = (samples.mean(axis=0) + 1.645 * stats.sem(samples))[list(found)]
    truth = np.exp(1.5**2 / 2)
    assert np.mean(highs < truth) < 0.11 < np.mean(normal < truth)


def test_a_perfect_sample_does_not_promise_perfection():
    y = np.repeat([1, 0], [10, 290])
    low, high = limits(bootstrap({"y": y, "a": y * 0.5}, label="y", metric="average-precision"))
    # A model that misses a fifth of the positives gives this sample 11% of the time.
    assert low < 0.8
    assert high == pytest.approx(1)


def test_many_small_strata_keep_their_variance():
    values = np.random.default_rng(0).normal(size=(200, 4))
    table = {"a": values.ravel(), "s": np.repeat(np.arange(200), 4)}
    best = select(table, strata="s").best
    normal = 1.645 * np.sqrt(values.var(axis=1, ddof=1).sum() / 4) / 200
    assert 0.97 < (best.estimate - best.bound) / normal < 1.25


def test_designs_estimate_what_the_proved_methods_do():
    rng = np.random.default_rng(0)
    table = {key: rng.integers(0, 2, 300) for key in "ab"} | {"c": rng.integers(1, 40, 300)}
    labelled = table | {"y": rng.integers(0, 2, 300)}
    for data, options in [
        (table, {"per": "c", "largest": 40}),
        (table, {"cluster": "c", "largest": 40}),
        (table, {"strata": "c"}),
        (table, {"strata": "c", "weights": "rows"}),
        (labelled, {"cluster": "c", "largest": 40, "label": "y", "metric": "f1"}),
    ]:
        ours, proved = select(data, baseline="b", **options), rd.select(data, **options)
        assert ours.best.estimate == pytest.approx(proved.best.estimate)
        assert (ours.sample, ours.quantity) == (proved.sample, proved.quantity)
        assert all(0 < c.low < c.estimate < c.high < 1 for c in ours.candidates)


def test_a_gain_is_positive_when_the_loss_is_lower():
    y = np.random.default_rng(0).normal(size=200)
    low, high = gains(bootstrap({"y": y, "a": y / 2, "b": 0 * y}, label="y", metric="rmse"))
    rmse = np.sqrt(np.mean(y**2)) / 2
    assert (high - low) / 2 == pytest.approx(1.645 * rmse / 20, rel=0.25)
    assert 0 < low < rmse < high


@pytest.mark.parametrize("values", [[2.5], [2.5, 7.0, 3.0], [2.5] * 50])
def test_too_few_rows_or_no_spread_is_vacuous(values):
    assert select({"a": values}).vacuous


def test_no_columns_and_tiny_delta():
    for name in ("mcc", "mae"):
        metric = bootstrap(predictions("classes"), label="y", metric=name)
        assert metric.gain_limits(NONE, NONE, BOTH, Budget(0.1), "miss").value.shape == (2, 0)
    assert 0 < limits(metric, 1e-9)[0] < limits(metric)[0]


def test_a_class_that_is_never_predicted_is_a_result():
    table = {"y": [0, 1] * 10, "a": [0] * 20}
    assert limits(bootstrap(table, label="y", metric="precision")).tolist() == [0, 1]
    assert select(table, label="y", metric="mcc").best.estimate == 0


def test_runs_repeat_report_progress_and_ignore_order_and_parts(tmp_path, as_if_large):
    as_if_large()
    frame, done = pl.DataFrame(predictions("scores")), []
    frame[300:].write_parquet(tmp_path / "0.parquet")
    frame[:300].write_parquet(tmp_path / "1.parquet")
    with watching(lambda _, fraction: done.append(fraction)):
        whole = limits(bootstrap(frame, label="y", metric="average-precision"))
    assert done[-1] == pytest.approx(1)
    assert (limits(bootstrap(tmp_path, label="y", metric="average-precision")) == whole).all()


def agreement(y_true, y_pred, sample_weight):
    return np.average(y_true == y_pred, weights=sample_weight)


@pytest.mark.parametrize("labels", [["cat", "dog"], [3, 7]])
def test_a_function_sees_the_users_labels(labels):
    seen = set()

    def spy(y_true, y_pred, sample_weight):
        seen.update(map(repr, [*y_true.tolist(), *y_pred.tolist()]))
        return agreement(y_true, y_pred, sample_weight)

    table = {"y": labels * 50, "a": labels * 35 + labels[::-1] * 15}
    best = select(table, label="y", metric=spy).best
    assert seen == set(map(repr, labels))
    assert (best.estimate, best.bound) == pytest.approx((0.7, 0.6158), abs=0.01)


def test_a_function_that_counts_its_rows_gets_them_all():
    def error(y_true, y_pred, sample_weight):
        return sample_weight @ abs(y_true - y_pred) / len(y_true)

    table = {"y": [0.5, 1.5] * 100, "a": [0.5, 2.5] * 100}
    best = select(table, label="y", metric=error, better="lower").best
    assert (best.estimate, best.bound) == pytest.approx((0.5, 0.56), abs=0.01)


@pytest.mark.parametrize("errors", [(0, 1), (1, 1)])
def test_weights_that_happen_to_change_nothing_are_not_called_ignored(errors):
    def error(y_true, y_pred, sample_weight):
        # Rounded, so that equal values are equal on every processor.
        return round(sample_weight @ abs(y_true - y_pred) / len(y_true), 6)

    truth = np.tile([0.5, 1.5], 100)
    table = {"y": truth, "a": truth + np.tile(errors, 100)}
    assert select(table, label="y", metric=error, better="lower").best.estimate == np.mean(errors)


@pytest.mark.parametrize("summary", [np.mean, np.median])
def test_a_regression_metric_that_ignores_weights_is_refused(summary):
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    table = {"y": truth, "a": truth + noise}
    with pytest.raises(rd.InputError, match="ignores sample_weight"):
        select(table, label="y", metric=lambda y, p, **_: summary(abs(y - p)), better="lower")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda y, p: 1.0, "sample_weight"),
        (lambda y, p, **_: np.mean(y == p), "ignores sample_weight"),
        (lambda y, p, sample_weight: 1 / 0, "raised ZeroDivisionError"),
        (lambda y, p, sample_weight: np.nan, "returned .*nan"),
        (lambda y, p, sample_weight: y, "one finite number"),
    ],
)
def test_a_faulty_function_is_named(function, message):
    with pytest.raises(rd.InputError, match=message):
        select(predictions("decisions"), label="y", metric=function)


def test_refusals_give_a_way_out():
    with pytest.raises(rd.InputError, match=r"draws .* Raise delta"):
        select(predictions("classes"), label="y", metric="mcc", delta=1e-9)
    with pytest.raises(rd.InputError, match=r"serve proxy\. Leave out method"):
        select({"a": [1, 0, None], "j": [1, 0, 1]}, score="a", proxy="j")
    with pytest.raises(rd.InputError, match="two rows of each stratum"):
        select({"a": [1, 0, 1, 1], "s": list("xyzz")}, strata="s")
    with pytest.raises(rd.InputError, match="0 on every row"):
        select({"a": [1, 2], "w": [0, 0]}, per="w", largest=5)


def test_with_no_range_a_stray_column_is_warned_of():
    table = {"a": [0.5, 1, 0.2], "b": [31, 9, 12]}
    assert "every column of numbers" in rd.select(table, method="bootstrap").notes[-1]
    assert not rd.select(table, method="bootstrap", bounds=(0, 500)).notes
