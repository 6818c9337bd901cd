"""Linear models, XGBoost and LightGBM know their training rows, and let fresh ones through."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import linear_model as linear
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import LinearSVC
from tasks_with_truth import coin_flips

import rademacher as rd

LINEAR = {
    "logistic": linear.LogisticRegression(),
    "balanced": linear.LogisticRegression(C=0.1, class_weight="balanced"),
    "weighted": linear.LogisticRegression(class_weight={1: 3}),
    "l1 logistic": linear.LogisticRegression(C=5, l1_ratio=1, solver="liblinear", random_state=0),
    "squared hinge": LinearSVC(),
    "ridge classifier": linear.RidgeClassifier(30),
    "least squares": linear.LinearRegression(),
    "ridge": linear.RidgeCV(),
    "elastic net": linear.ElasticNet(0.001),
    "discriminant": LinearDiscriminantAnalysis(),
    "naive Bayes": GaussianNB(),
    "pipeline": make_pipeline(MinMaxScaler(), linear.LogisticRegression()),
    "search": GridSearchCV(linear.LogisticRegression(), {"C": [1, 2]}, cv=2),
}
BOOSTERS = [
    ("xgboost", "XGBClassifier", {}),
    ("xgboost", "XGBClassifier", {"subsample": 0.8, "scale_pos_weight": 2}),
    ("xgboost", "XGBClassifier", {"max_depth": 1}),
    ("xgboost", "XGBRFClassifier", {}),
    ("xgboost", "XGBRegressor", {}),
    ("lightgbm", "LGBMClassifier", {"verbose": -1}),
    ("lightgbm", "LGBMClassifier", {"verbose": -1, "subsample": 0.8, "subsample_freq": 1}),
    ("lightgbm", "LGBMRegressor", {"verbose": -1}),
]


def holdout(model, X, y):
    cut = None if hasattr(model, "classes_") else 0.5
    return rd.certify_model(model, X, y, data="holdout", threshold=cut)


def assert_knows_its_rows(model, draw):
    X, y = draw()
    model.fit(X, y)
    with pytest.raises(rd.InputError, match="no hold-out"):
        holdout(model, X, y)
    assert holdout(model, *draw()).bound > 0.5


def booster(library, name, **settings):
    module = pytest.importorskip(library, reason=f"{library} is not installed")
    return getattr(module, name)(n_estimators=32, n_jobs=1, **settings)


@pytest.mark.parametrize("kind", LINEAR)
def test_a_linear_model_knows_its_rows(kind):
    rng = np.random.default_rng(0)
    assert_knows_its_rows(LINEAR[kind], lambda: coin_flips(rng, 400, 30))


@pytest.mark.parametrize("kind", ["logistic", "discriminant"])
def test_so_does_one_whose_labels_are_words(kind):
    rng = np.random.default_rng(0)

    def draw():
        X, y = coin_flips(rng, 400, 30)
        return X, np.where(y, "spam", "ham")

    assert_knows_its_rows(LINEAR[kind], draw)


@pytest.mark.parametrize("metric", [None, "accuracy"])
@pytest.mark.parametrize("labels", [("ham", "spam"), (1, 2)])
@pytest.mark.parametrize(
    "model",
    [
        VotingClassifier([("only", LINEAR["logistic"])]),
        StackingClassifier([("only", GaussianNB())]),
        BaggingClassifier(LINEAR["logistic"], 2, bootstrap=False, random_state=0),
        OneVsRestClassifier(LINEAR["logistic"]),
        LINEAR["search"],
    ],
)
def test_so_does_a_member_whatever_its_ensemble_calls_the_classes(model, labels, metric):
    X, y = coin_flips(np.random.default_rng(0), 800, 30)
    y = np.where(y, *labels)
    model.fit(X[:400], y[:400])
    with pytest.raises(rd.InputError, match="no hold-out"):
        rd.certify_model(model, X[:400], y[:400], data="holdout", metric=metric)
    assert rd.certify_model(model, X[400:], y[400:], data="holdout", metric=metric).n == 400


def test_least_squares_knows_its_rows_when_the_labels_are_objects():
    rng = np.random.default_rng(0)

    def draw():
        X, y = coin_flips(rng, 400, 30)
        return X, y.astype(object)

    assert_knows_its_rows(LINEAR["least squares"], draw)


@pytest.mark.parametrize(
    ("model", "container"),
    [(linear.LinearRegression(), np.array), (linear.LogisticRegression(), sparse.csr_array)],
)
def test_so_does_one_with_more_features_than_rows(model, container):
    rng = np.random.default_rng(0)
    assert_knows_its_rows(
        model, lambda: (container(rng.random((200, 900)) < 0.05), rng.integers(2, size=200))
    )


def test_evaluate_refuses_the_rows_of_a_model_with_three_named_classes():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(600, 8))), rng.choice(["a", "b", "c"], 600)
    models = {"linear": linear.LogisticRegression().fit(X[:300], y[:300])}
    with pytest.raises(rd.InputError, match="'linear' was fitted on these rows"):
        rd.evaluate(models, X[:300], y[:300])
    assert rd.evaluate(models, X[300:], y[300:]).n == 300


def test_fresh_rows_of_a_linear_law_without_noise_pass():
    X = np.random.default_rng(0).integers(5, size=(400, 12))
    y = X.sum(axis=1)
    model = linear.LinearRegression().fit(X[:200], y[:200])
    assert rd.certify_model(model, X[200:], y[200:], data="holdout", bounds=(0, 48)).n == 200


def test_a_fresh_sample_that_equals_a_small_discrete_one_by_chance_passes():
    X, y = np.repeat([[0], [0], [1], [1]], [14, 6, 7, 13], 0), np.repeat([0, 1] * 2, [14, 6, 7, 13])
    assert holdout(linear.LogisticRegression(tol=1e-12).fit(X, y), X, y).n == 40


@pytest.mark.parametrize(("library", "name", "settings"), BOOSTERS)
def test_a_booster_knows_its_rows(library, name, settings):
    rng = np.random.default_rng(0)
    assert_knows_its_rows(booster(library, name, **settings), lambda: coin_flips(rng, 600, 20))


@pytest.mark.parametrize(
    ("library", "name", "settings"),
    [
        ("xgboost", "XGBClassifier", {"enable_categorical": True}),
        ("lightgbm", "LGBMClassifier", {"verbose": -1}),
    ],
)
def test_so_does_one_with_three_classes_a_category_and_gaps(library, name, settings):
    rng = np.random.default_rng(0)

    def draw():
        X = pd.DataFrame(rng.normal(size=(600, 3)), columns=list("abc"))
        X = X.mask(X > 2).assign(kind=pd.Categorical(rng.choice(list("xyz"), 600)))
        return X, rng.integers(3, size=600)

    assert_knows_its_rows(booster(library, name, **settings), draw)
