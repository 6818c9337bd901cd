"""Rows that are plainly not fresh or not independent are refused, and honest ones are not."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from tasks_with_truth import coin_flips, two_gaussians

import rademacher as rd


def forest():
    return ensemble.RandomForestClassifier(30, random_state=0)


REMEMBERING = {
    "forest": forest,
    "extra trees": lambda: ensemble.ExtraTreesClassifier(10, random_state=0),
    "tree": lambda: DecisionTreeClassifier(random_state=0),
    "neighbours": lambda: KNeighborsClassifier(1),
    "svm": lambda: SVC(gamma=50, C=100),
    "booster": lambda: ensemble.GradientBoostingClassifier(n_estimators=10, random_state=0),
    "histograms": lambda: ensemble.HistGradientBoostingClassifier(max_iter=10),
    "bagging": lambda: ensemble.BaggingClassifier(max_features=0.8, random_state=0),
    "pipeline": lambda: make_pipeline(MinMaxScaler(), PCA(), KNeighborsClassifier(1)),
    "scaler": lambda: make_pipeline(
        make_column_transformer((StandardScaler(), [0, 1])), LogisticRegression()
    ),
    "search": lambda: GridSearchCV(SVC(), {"gamma": [10, 50]}, cv=2),
    "vote": lambda: ensemble.VotingClassifier([("a", LogisticRegression()), ("b", forest())]),
    "calibrated": lambda: CalibratedClassifierCV(KNeighborsClassifier(1), cv=2),
    "one against the rest": lambda: OneVsRestClassifier(SVC(gamma=50)),
}


def discrete(rng, n, levels=4):
    X = rng.integers(levels, size=(n, 4))
    return X, X.sum(axis=1) % 2


def holdout(model, X, y, **options):
    return rd.certify_model(model, X, y, data="holdout", **options)


@pytest.mark.parametrize("kind", REMEMBERING)
def test_training_rows_are_refused_in_any_order_and_fresh_ones_are_not(kind):
    rng = np.random.default_rng(0)
    X, y = coin_flips(rng, 600, 4)
    model, order = REMEMBERING[kind]().fit(X, y), rng.permutation(600)
    with pytest.raises(rd.InputError, match="no hold-out"):
        holdout(model, X[order], y[order])
    assert holdout(model, *coin_flips(rng, 600, 4)).bound > 0.5


@pytest.mark.parametrize("kind", ["forest", "extra trees", "neighbours", "svm"])
@pytest.mark.parametrize("rows", [slice(400), slice(None), slice(500, None)])
def test_part_of_the_training_rows_and_the_whole_data_set_are_refused(kind, rows):
    X, y = coin_flips(np.random.default_rng(1), 1200, 4)
    model = FrozenEstimator(REMEMBERING[kind]().fit(X[:1000], y[:1000]))
    with pytest.raises(rd.InputError, match="no hold-out"):
        holdout(model, X[rows], y[rows])


@pytest.mark.parametrize("kind", REMEMBERING)
@pytest.mark.parametrize(("levels", "n"), [(2, 600), (4, 600), (4, 40), (6, 2000)])
def test_a_true_holdout_of_discrete_features_is_accepted(kind, levels, n):
    rng = np.random.default_rng(levels + n)
    model = REMEMBERING[kind]().fit(*discrete(rng, 600, levels))
    assert holdout(model, *discrete(rng, n, levels)).n == n


@pytest.mark.parametrize("kind", ["forest", "extra trees", "tree", "bagging"])
def test_training_rows_are_refused_when_the_trees_are_small(kind):
    rng = np.random.default_rng(0)
    X, y = two_gaussians(rng, 300, 4, separation=1.8)
    model = REMEMBERING[kind]().fit(X, y)
    with pytest.raises(rd.InputError, match="no hold-out"):
        holdout(model, X, y)
    assert holdout(model, *two_gaussians(rng, 300, 4, separation=1.8)).bound < 0.2


def test_training_rows_of_discrete_features_are_refused():
    X, y = discrete(np.random.default_rng(0), 600)
    for kind in ("forest", "tree", "neighbours"):
        with pytest.raises(rd.InputError, match="no hold-out"):
            holdout(REMEMBERING[kind]().fit(X, y), X, y)


@pytest.mark.parametrize("container", [pd.DataFrame, sparse.csr_matrix, np.float32])
def test_evaluate_refuses_training_rows_in_any_container(container):
    X, y = coin_flips(np.random.default_rng(0), 300, 4)
    models = {"near": KNeighborsRegressor(1).fit(container(X), y)}
    with pytest.raises(rd.InputError, match="'near' was fitted on these rows"):
        rd.evaluate(models, container(X), y, bounds=(0, 1))


def copied_rows(how, y):
    rng, rows = np.random.default_rng(0), np.arange(len(y))
    return {
        "five times": np.tile(rows, 5),
        "a third twice": np.append(rows, rows[::3]),
        "resampled": rng.choice(rows, 3 * len(rows)),
        "one class oversampled": np.append(rows, rng.choice(rows[y == 1], len(rows))),
    }[how]


@pytest.mark.parametrize("data", ["training", "holdout"])
@pytest.mark.parametrize(
    "how", ["five times", "a third twice", "resampled", "one class oversampled"]
)
def test_wholesale_copies_are_refused_unless_the_user_insists(how, data):
    X, y = coin_flips(np.random.default_rng(0), 900, 4)
    rows = copied_rows(how, y)
    model = LogisticRegression().fit(*((X[rows], y[rows]) if data == "training" else (-X, y)))
    with pytest.raises(rd.InputError, match=r"(?s)copies of others.*allow_repeats"):
        rd.certify_model(model, X[rows], y[rows], data=data)
    result = rd.certify_model(model, X[rows], y[rows], data=data, allow_repeats=True)
    assert any("insisted" in note for note in result.notes)


def test_copies_of_discrete_rows_are_refused_and_their_natural_repeats_are_not():
    X, y = discrete(np.random.default_rng(0), 1000)
    one_hot = np.eye(200)[np.random.default_rng(0).integers(200, size=1000)]
    for features in (X, one_hot):
        model = LogisticRegression().fit(features, y)
        assert rd.certify_model(model, features, y, data="training").n == 1000
        with pytest.raises(rd.InputError, match="copies"):
            rd.certify_model(model, np.tile(features, (5, 1)), np.tile(y, 5), data="training")


def test_a_few_stray_duplicates_are_let_through_with_a_warning():
    X, y = coin_flips(np.random.default_rng(0), 2000, 4)
    X[:8], y[:8] = X[8:16], y[8:16]
    result = rd.certify_model(LogisticRegression().fit(X, y), X, y, data="training")
    assert "8 of the 2,000 rows are repeated" in result.notes[-1]


def test_a_clipped_loss_is_called_that_in_the_headline():
    rng = np.random.default_rng(0)
    X, y = rng.random((500, 1)), rng.random(500)
    wild = DummyRegressor(strategy="constant", constant=7).fit(X, y)
    result = holdout(wild, X, y, bounds=(0, 1))
    assert result.unclipped == pytest.approx(np.mean((7 - y) ** 2))
    assert repr(result).splitlines()[2].startswith("True clipped squared loss")
    selection = rd.select(rd.evaluate({"wild": wild}, X, y, bounds=(0, 2)))
    assert "clipped" in next(line for line in repr(selection).splitlines() if "at most" in line)
