"""`data="cross-validation"` fits a clone on all the rows, and bounds its error approximately."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import rademacher as rd

N = 150
RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=N)
X = RNG.normal(size=(N, 4)) + Y[:, None]
NOISE = RNG.normal(size=(N, 2 * N))
WIDE = NOISE + 0.16 * (2 * Y - 1)[:, None]


def folds(model, X=X, y=Y, **options):
    return rd.certify_model(model, X, y, data="cross-validation", **options)


class Opaque(ClassifierMixin, BaseEstimator):
    """Ridge that shows nothing but its predictions."""

    def __init__(self, alpha):
        self.alpha = alpha

    def fit(self, X, y):
        X = X.toarray() if sparse.issparse(X) else np.asarray(X)
        self.classes_ = np.arange(2)
        self.weights_ = np.linalg.solve(X.T @ X + self.alpha * np.eye(N), X.T @ (2 * y - 1))
        return self

    def predict(self, X):
        X = X.toarray() if sparse.issparse(X) else np.asarray(X)
        return (X @ self.weights_ > 0).astype(int)


class Unpack(BaseEstimator):
    def fit(self, X, y):
        return self

    def transform(self, X):
        return X["features"]


def test_iris_gets_an_approximate_ceiling_for_the_fit_on_all_rows():
    X, y = load_iris(return_X_y=True)
    model = LogisticRegression(max_iter=500)
    result = folds(model, X, y, require=0.2)
    assert 0.0909 <= result.bound <= 0.109
    assert not hasattr(model, "coef_")
    assert result.estimator.coef_ == pytest.approx(model.fit(X, y).coef_)
    assert (result.guarantee, result.ledger[0].guarantee) == ("approximate", "approximate")
    assert (result.n, result.fitted_rows, result.vacuous) == (150, 150, False)
    assert result.to_dict()["data"] == "cross-validation"
    assert "approximately 95%" in str(result)
    assert "(approximate)" in str(result)


def test_accuracy_is_the_same_statement():
    error, accuracy = folds(GaussianNB()), folds(GaussianNB(), metric="accuracy", require=0.6)
    assert accuracy.bound == pytest.approx(1 - error.bound)
    assert (accuracy.require.met, accuracy.guarantee) == (True, "approximate")


def test_features_are_picked_inside_the_folds():
    model = make_pipeline(SelectKBest(k=20), GaussianNB())
    result = folds(model, NOISE)
    assert result.empirical > 0.4 > 0.3 > 1 - result.estimator.score(NOISE, Y)
    assert result.vacuous


def test_groups_stay_whole_and_are_counted():
    frame = pd.DataFrame(NOISE[:, :4].repeat(3, axis=0), columns=list("abcd"))
    frame = frame.assign(y=Y.repeat(3), patient=np.arange(N).repeat(3))
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=GroupKFold(2))
    result = folds(search, frame, None, target="y", group="patient")
    assert (result.n, result.fitted_rows, result.sample) == (N, 3 * N, "150 groups")
    assert result.empirical > 0.35


@pytest.mark.parametrize(
    "container", [np.array, np.ndarray.tolist, pd.DataFrame, pl.DataFrame, sparse.csr_matrix]
)
def test_an_unstable_refit_is_refused_by_its_predictions_alone(container):
    rows = container(WIDE[:, :N])
    with pytest.raises(rd.InputError, match="is unstable"):
        folds(Opaque(1e-8), rows)
    assert folds(Opaque(10), rows).notes == ()


def test_least_squares_is_refused_near_one_feature_a_row_but_not_far_from_it():
    with pytest.raises(rd.InputError, match="is unstable"):
        folds(make_pipeline(RidgeClassifier(1e-6)), WIDE[:, :165])
    assert not folds(RidgeClassifier(10), WIDE[:, :165]).vacuous
    assert not folds(RidgeClassifier(1e-6), WIDE[:, :100]).vacuous


@pytest.mark.parametrize("data", ["split", "cross-validation"])
def test_a_dict_of_arrays_gets_the_bound_of_its_array(data):
    model = make_pipeline(Unpack(), GaussianNB())
    result = rd.certify_model(model, {"features": X}, Y, data=data)
    assert result.bound == rd.certify_model(GaussianNB(), X, Y, data=data).bound


def test_text_says_that_the_refit_was_not_compared():
    texts = [f"word{row} {'good' if label else 'bad'}" for row, label in enumerate(Y)]
    result = folds(make_pipeline(CountVectorizer(), MultinomialNB()), texts)
    assert result.empirical == 0
    assert "was not compared" in result.notes[0]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GaussianNB(), {"metric": "f1"}),
        (RidgeClassifier(), {"loss": "hinge", "bounds": (-2, 2)}),
        (LinearRegression(), {"bounds": (0, 1)}),
        (GaussianNB(), {"strata": np.arange(N) % 2}),
        (GaussianNB(), {"cluster": np.arange(N) // 2, "largest": 2}),
        (GaussianNB(), {"group": np.arange(N) % 29}),
    ],
)
def test_what_was_not_measured_is_sent_to_a_split(model, options):
    with pytest.raises(rd.InputError, match='Use data="split"'):
        folds(model, **options)
    assert rd.certify_model(model, X, Y, data="split", **options).guarantee == "proved"


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"model": GaussianNB().fit(X, Y)}, "already fitted"),
        ({"X": X.repeat(2, axis=0), "y": Y.repeat(2)}, "copies"),
        ({"X": pd.DataFrame(X, index=pd.date_range("2020", periods=N))}, "time series"),
        ({"X": pd.DataFrame(X).assign(y=Y, id=Y), "y": None, "target": "y", "id": "id"}, "'id'"),
        ({"y": np.r_[2, Y[1:]]}, "Merge rare classes"),
        ({"X": "rows.csv"}, "only in Python"),
        ({"share": 0.5}, "share"),
        ({"method": "bootstrap"}, "method"),
    ],
)
def test_it_refuses_what_a_split_does_and_options_that_it_would_ignore(asked, message):
    with pytest.raises(rd.InputError, match=message):
        folds(**{"model": GaussianNB()} | asked)
