"""A time series is not split at random, and rows that are merely sorted are."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.signal import lfilter
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tasks_with_truth import coin_flips

import rademacher as rd
from rademacher.core.errors import Question

N = 1000
DAYS = pd.date_range("2020-01-01", periods=N)


def split(model, X, y, **options):
    return rd.certify_model(model, X, y, data="split", **options)


def series(memory):
    """Return features and labels that wander, with no relation between them."""
    z = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(N, 6)), axis=0)
    return z[:, :5], z[:, 5] > 0


def test_a_splitter_in_time_is_found_deep_inside_the_estimator():
    inner = CalibratedClassifierCV(LogisticRegression(), cv=TimeSeriesSplit(2))
    model, (X, y) = make_pipeline(StandardScaler(), inner), series(0)
    with pytest.raises(Question, match="validates with TimeSeriesSplit") as asked:
        split(model, X, y)
    for options in asked.value.answers.values():
        assert "insisted" in split(model, X, y, **options).notes[0]
    assert split(model, X, y, group=np.arange(N) // 50).n == 4


@pytest.mark.parametrize(
    "index",
    [DAYS, DAYS.to_period(), pd.Index(DAYS.date), pd.MultiIndex.from_arrays([["a"] * N, DAYS])],
)
def test_an_index_of_times_is_refused(index):
    X, y = coin_flips(np.random.default_rng(0), N, 3)
    with pytest.raises(Question, match="indexed by time"):
        split(DummyClassifier(), pd.DataFrame(X, index), y)


@pytest.mark.parametrize(
    "container",
    [
        np.array,
        np.ndarray.tolist,
        pd.DataFrame,
        pl.DataFrame,
        lambda X: pa.table(list(X.T), list("abcde")),
    ],
)
def test_rows_that_follow_their_neighbours_are_refused(container):
    X, y = series(0.9)
    with pytest.raises(Question, match="In 5 of 5 columns"):
        split(DummyClassifier(), container(X), y)


def test_the_offered_stretches_give_a_true_bound_where_insisting_does_not():
    (X, y), model, stretches = series(0.98), KNeighborsClassifier(), np.arange(N) // 50
    with pytest.raises(Question, match=r"group=np\.arange\(1000\) // 50.*largest=50"):
        split(model, X, y)
    assert split(model, X, y, allow_repeats=True).bound < 0.3
    assert split(model, X, y, group=stretches).bound > 0.5
    assert split(model, X, y, metric="f1", cluster=stretches, largest=50).bound < 0.5


@pytest.mark.parametrize("noise", [0.001, 0.02, 0.2, 1])
def test_sorted_rows_are_no_series(noise):
    rng = np.random.default_rng(0)
    key, kind = rng.normal(size=N), rng.integers(25, size=N)
    X = np.c_[key, key[:, None] * [1, -1, 2] + rng.normal(0, noise, (N, 3)), kind]
    y = key + rng.normal(0, noise, N) > 0
    for keys in ([y], [key], [key, y], [key, kind]):
        order = np.lexsort(keys)
        assert split(DummyClassifier(), X[order], y[order]).notes == ()


def test_rows_sorted_into_many_small_classes_are_no_series():
    rng = np.random.default_rng(0)
    y = np.arange(N) // 10
    X = rng.normal(size=(N, 4))[y] + rng.normal(0, 0.05, (N, 4))
    assert split(DummyClassifier(), X, y).notes == ()
