"""Ordinary models load from skops files, and nothing in a file is run."""

import json
import zipfile
from functools import partial
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy import stats
from sklearn import ensemble, linear_model, metrics, neighbors, preprocessing, svm
from sklearn import feature_selection as selection
from sklearn import model_selection as search
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction import text
from sklearn.gaussian_process import GaussianProcessClassifier, kernels
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_array

import rademacher as rd
from rademacher.models.loading import TRUSTED, load_model

X = np.random.default_rng(0).normal(size=(60, 3))
Y = (X[:, 0] > 0).astype(int)
TEXTS = ["good fine film" if label else "bad dull film" for label in Y]
FRAME = pd.DataFrame({"size": X[:, 0], "colour": ["red", "blue"] * 30})
LINEAR, RIDGE = linear_model.LogisticRegression(), linear_model.Ridge()
TREE = DecisionTreeClassifier(max_depth=2, random_state=0)
PAIR = [("linear", LINEAR), ("tree", TREE)]
DEPTHS = {"max_depth": [1, 2]}
SPREADS = {"max_depth": range(1, 4), "ccp_alpha": stats.uniform(0, scale=0.1)}


def grid(**options):
    return search.GridSearchCV(TREE, DEPTHS, **{"cv": 2} | options)


def randomised(model, spreads):
    return search.RandomizedSearchCV(model, spreads, n_iter=2, cv=2, random_state=0)


ON_NUMBERS = {
    "grid": grid(),
    "grid by f1": grid(scoring="f1_macro"),
    "grid by several": grid(scoring=["roc_auc", "neg_log_loss"], refit="roc_auc"),
    "grid by own scorer": grid(scoring=metrics.make_scorer(metrics.fbeta_score, beta=2)),
    "grid by error": search.GridSearchCV(
        RIDGE, {"alpha": [1, 2]}, cv=2, scoring="neg_mean_absolute_error"
    ),
    "shuffled splits": grid(cv=search.StratifiedShuffleSplit(2)),
    "repeated splits": grid(cv=search.RepeatedStratifiedKFold(n_splits=2, n_repeats=1)),
    "splits in time": grid(cv=search.TimeSeriesSplit(2)),
    "randomised": randomised(TREE, SPREADS),
    "log-uniform": randomised(LINEAR, {"C": stats.loguniform(0.1, 10)}),
    "halving grid": search.HalvingGridSearchCV(TREE, DEPTHS, cv=2, random_state=0),
    "halving randomised": search.HalvingRandomSearchCV(
        TREE, SPREADS, n_candidates=2, cv=2, random_state=0
    ),
    "tuned threshold": search.TunedThresholdClassifierCV(LINEAR, cv=2, thresholds=3),
    "voting": ensemble.VotingClassifier(PAIR, voting="soft"),
    "voting regressor": ensemble.VotingRegressor([("ridge", RIDGE), ("svr", svm.SVR())]),
    "stacking": ensemble.StackingClassifier(PAIR, cv=2),
    "bagging": ensemble.BaggingClassifier(n_estimators=2),
    "forest": ensemble.RandomForestClassifier(2),
    "adaboost": ensemble.AdaBoostClassifier(n_estimators=2),
    "boosting": ensemble.GradientBoostingClassifier(n_estimators=2),
    "histogram boosting": ensemble.HistGradientBoostingClassifier(max_iter=2),
    **{
        f"{method} calibration": CalibratedClassifierCV(LINEAR, method=method, cv=2)
        for method in ("sigmoid", "isotonic", "temperature")
    },
    "kd tree": neighbors.KNeighborsClassifier(p=1),
    "ball tree": neighbors.KNeighborsClassifier(algorithm="ball_tree", metric="chebyshev"),
    "minkowski": neighbors.KNeighborsRegressor(p=3),
    "cosine": neighbors.KNeighborsClassifier(metric="cosine"),
    "svm": make_pipeline(preprocessing.StandardScaler(), PCA(2), svm.SVC()),
    "sgd": linear_model.SGDClassifier(random_state=0),
    "one against the rest": OneVsRestClassifier(LINEAR),
    "bayes": make_pipeline(selection.SelectKBest(selection.mutual_info_classif, k=2), GaussianNB()),
    "network": MLPClassifier((2,), tol=1, n_iter_no_change=1),
    "gaussian process": GaussianProcessClassifier(2 * kernels.RBF(), optimizer=None),
}
COLUMNS = make_column_transformer(
    (SimpleImputer(), make_column_selector(dtype_include="number")),
    (preprocessing.OneHotEncoder(), ["colour"]),
)
CASES = {name: (model, X) for name, model in ON_NUMBERS.items()} | {
    "categories": (
        ensemble.HistGradientBoostingClassifier(max_iter=2),
        FRAME.astype({"colour": "category"}),
    ),
    "splines": (make_pipeline(preprocessing.SplineTransformer(), LINEAR), X),
    "columns": (make_pipeline(COLUMNS, LINEAR), FRAME),
    "tf-idf": (make_pipeline(text.TfidfVectorizer(stop_words="english"), MultinomialNB()), TEXTS),
    "counts and hashes": (
        make_pipeline(
            make_union(text.CountVectorizer(), text.HashingVectorizer(n_features=8)), LINEAR
        ),
        TEXTS,
    ),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skops"


@pytest.mark.parametrize("name", CASES)
def test_an_ordinary_model_predicts_as_it_did_before_it_was_saved(name, path):
    model, rows = CASES[name]
    fitted = clone(model).fit(rows, Y)
    skops.io.dump(fitted, path)
    assert np.array_equal(load_model(path).predict(rows), fitted.predict(rows))


def test_a_loaded_search_draws_the_same_settings_when_fitted_again(path):
    fitted = randomised(TREE, SPREADS | {"min_impurity_decrease": stats.loguniform(0.01, 0.1)})
    skops.io.dump(fitted.fit(X, Y), path)
    assert clone(load_model(path)).fit(X, Y).cv_results_["params"] == fitted.cv_results_["params"]


def test_every_trusted_name_exists():
    homes = [name.rpartition(".") for name in TRUSTED]
    assert [name for module, _, name in homes if not hasattr(import_module(module), name)] == []


@pytest.mark.parametrize(
    "model",
    [
        preprocessing.FunctionTransformer(json.loads),
        grid(scoring=metrics.make_scorer(json.loads)),
        neighbors.KNeighborsClassifier(metric=json.loads),
        ensemble.VotingClassifier([("inner", neighbors.KNeighborsClassifier(weights=json.loads))]),
    ],
)
def test_a_foreign_callable_is_refused_by_name(model, path):
    skops.io.dump(model, path)
    with pytest.raises(rd.InputError, match=r"not trusted.*json\.loads"):
        load_model(path)


@pytest.mark.parametrize(
    "call",
    [
        partial(np.add, 1),
        partial(check_array, dtype=[np.float32], ensure_all_finite=False),
        partial(check_array, dtype=[np.float64], ensure_all_finite=False, copy=True),
    ],
)
def test_any_other_partial_is_refused(call, path):
    skops.io.dump(preprocessing.FunctionTransformer(call), path)
    with pytest.raises(rd.InputError, match=r"not trusted.*functools\.partial"):
        load_model(path)


def test_source_code_in_a_distribution_is_not_run(path, capsys):
    spread = stats.uniform()
    spread.dist._parse_arg_template += "\nprint('ran')"
    skops.io.dump(randomised(LINEAR, {"C": spread}), path)
    with zipfile.ZipFile(path) as archive:
        assert b"print('ran')" in archive.read("schema.json")
    load_model(path).fit(X, Y)

    skops.io.dump(randomised(LINEAR, {"C": spread.dist}), path)
    with pytest.raises(rd.InputError, match=r"not trusted.*uniform_gen"):
        load_model(path)
    assert capsys.readouterr().out == ""


def test_a_distribution_names_nothing_else_in_scipy(path):
    skops.io.dump(stats.uniform(), path)
    spread = load_model(path)
    spread.dist = "describe"
    with pytest.raises(rd.InputError, match="no distribution"):
        spread.rvs()


def test_a_forest_that_does_not_record_its_weights_has_no_out_of_bag_bound():
    forest = ensemble.RandomForestClassifier(5, random_state=0).fit(X, Y)
    assert rd.certify_model(forest, X, Y, data="training", method="oob").n == len(X)
    del forest._sample_weight
    with pytest.raises(rd.InputError, match="does not record its weights"):
        rd.certify_model(forest, X, Y, data="training", method="oob")
