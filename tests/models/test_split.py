"""`data="split"` fits a fresh clone on some rows, and certifies it on the rest."""

import json
import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    RandomizedSearchCV,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import rademacher as rd
from rademacher.inference.sealing import split_rows

N = 200
RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=N)
X = RNG.normal(size=(N, 4)) + Y[:, None]
FOURS = np.arange(N) // 4
FITTED = LogisticRegression().fit(X, Y)
SELECTOR = SelectKBest(k=2).fit(X, Y)


def split(model, X=X, y=Y, **options):
    return rd.certify_model(model, X, y, data="split", **{"rng": 3} | options)


class Spy(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.rows_, self.classes_ = X, np.unique(y)
        return self

    def predict(self, X):
        assert type(X) is type(self.rows_) or sparse.issparse(X)
        return np.full(np.shape(X)[0], self.classes_[0])


class BestColumn:
    """A search over each column's sign as the prediction. It has no get_params."""

    def __init__(self):
        self.column = None

    def fit(self, X, y):
        right = ((X > 0) == y[:, None]).sum(axis=0)
        self.column, self.right, self.n = int(right.argmax()), right.max(), len(y)

    def predict(self, X):
        return (X[:, int(self.column)] > 0).astype(int)


class Stubborn(LogisticRegression):
    def __sklearn_clone__(self):
        return self


def test_on_noise_the_bound_holds_where_the_best_score_of_the_search_does_not():
    rng, ours, naive = np.random.default_rng(1), 0, 0
    for seed in range(100):
        noise, flips = rng.normal(size=(100, 100)), rng.integers(2, size=100)
        result = split(BestColumn(), noise, flips, loss="zero-one", rng=seed)
        search = result.estimator
        ours += result.bound < 0.5
        naive += stats.beta.ppf(0.05, search.right, search.n - search.right + 1) > 0.5
    assert ours <= stats.binom.isf(1e-3, 100, 0.05)
    assert naive > 80


@pytest.mark.parametrize(
    ("options", "design"),
    [
        ({}, {}),
        ({"metric": "auc"}, {}),
        ({"metric": "mcc", "method": "bootstrap"}, {}),
        ({"loss": "hinge", "bounds": (-1, 1)}, {}),
        ({"metric": "f1", "largest": 4}, {"cluster": FOURS}),
        ({"metric": "accuracy"}, {"group": FOURS}),
        ({}, {"group": FOURS}),
    ],
)
def test_it_equals_a_split_by_hand(options, design):
    search = GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}, cv=2)
    fit, held = split_rows(FOURS if design else np.arange(N), 0.7, 3)
    model = clone(search).fit(X[fit], Y[fit])
    own = {name: values[held] for name, values in design.items()}
    expected = rd.certify_model(model, X[held], Y[held], data="holdout", rng=3, **options, **own)
    result = split(search, share=0.7, **options, **design)
    assert (result.bound, result.n, result.fitted_rows) == (expected.bound, expected.n, 140)
    assert result.n == (15 if design else 60)
    assert np.array_equal(result.estimator.best_estimator_.coef_, model.best_estimator_.coef_)


def test_the_result_reports_its_seed_and_keeps_the_model_out_of_json():
    result = split(GaussianNB(), rng=None)
    fields = json.loads(json.dumps(result.to_dict()))
    assert (fields["data"], fields["share"], fields["fitted_rows"]) == ("split", 0.8, 160)
    assert not any("estimator" in name for name in fields)
    assert split(GaussianNB(), rng=result.seed) == result
    assert "refitted on all the rows is not covered" in result.to_markdown()


def test_a_warm_start_forgets_and_the_estimator_is_untouched():
    forest = RandomForestClassifier(3, warm_start=True, random_state=0).fit(X, Y)
    before = pickle.dumps(forest)
    result, unfitted = split(forest, tried=2), split(clone(forest), tried=2)
    assert pickle.dumps(forest) == before
    assert np.array_equal(result.estimator.predict_proba(X), unfitted.estimator.predict_proba(X))


class UnmarkedFit(BaseEstimator):
    """Leaves no public attribute that ends in an underscore, as XGBoost's regressor does."""

    def fit(self, X, y):
        self._inner = GaussianNB().fit(X, y)
        return self

    def predict(self, X):
        return self._inner.predict(X)


class SaysItIsFitted(UnmarkedFit):
    def __sklearn_is_fitted__(self):
        return hasattr(self, "_inner")


def test_a_fitted_estimator_may_be_tuned_so_it_is_paid_for_or_refused():
    grid = {"var_smoothing": [1e-9, 1e-3]}
    search = GridSearchCV(GaussianNB(), grid, cv=2).fit(X, Y)
    best = search.best_estimator_
    for tuned in (
        best,
        make_pipeline(StandardScaler(), best),
        make_pipeline(StandardScaler().fit(X), GaussianNB()),
        GridSearchCV(best, grid, cv=2),
        GridSearchCV(best, grid, cv=2).fit(X, Y),
        UnmarkedFit().fit(X, Y),
        make_pipeline(StandardScaler(), SaysItIsFitted().fit(X, Y)),
    ):
        with pytest.raises(rd.InputError, match="already fitted"):
            split(tuned, metric="accuracy")
        untuned = split(clone(tuned), metric="accuracy")
        assert split(tuned, metric="accuracy", tried=2).bound < untuned.bound
    assert split(search).bound == split(clone(search)).bound


def test_a_fitted_search_searches_again():
    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9, 1]}, cv=2).fit(X, Y)
    assert split(search).estimator.best_estimator_.class_count_.sum() == 160


def _trained(model):
    model.fit(X, Y)
    return model


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (FrozenEstimator(FITTED), "FrozenEstimator"),
        (make_pipeline(FrozenEstimator(SELECTOR), GaussianNB()), "FrozenEstimator"),
        (
            GridSearchCV(make_pipeline(GaussianNB()), {"gaussiannb": [FrozenEstimator(FITTED)]}),
            "FrozenEstimator",
        ),
        (make_pipeline(SelectFromModel(FITTED, prefit=True), GaussianNB()), "prefit=True"),
        (StackingClassifier([("old", FITTED)], cv="prefit"), "cv='prefit'"),
        (make_pipeline(FunctionTransformer(SELECTOR.transform), GaussianNB()), "SelectKBest"),
        (
            make_pipeline(FunctionTransformer(partial(SelectKBest.transform, SELECTOR)), SVC()),
            "SelectKBest",
        ),
        (Stubborn(), "keeps what its Stubborn learned"),
        (_trained(BestColumn()), "predicts before it is fitted"),
        (GridSearchCV(SVC(), {}, cv=list(KFold(2).split(X))), "positions"),
        (GridSearchCV(SVC(), {}, cv=KFold(2).split(X)), "positions"),
        (GridSearchCV(SVC(), {}, cv=PredefinedSplit(np.arange(N) % 2)), "positions"),
        (GridSearchCV(SVC(), {}, cv=GroupKFold(2)), "Give group="),
        (SVC, r"such as SVC\(\)"),
        (len, "no fit method"),
        (LinearRegression(), "bounds"),
        (LogisticRegression(C=-1), "cannot be fitted on 160 rows"),
    ],
)
def test_an_estimator_that_cannot_start_afresh_is_refused(model, reason):
    with pytest.raises(rd.InputError, match=reason):
        split(model)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (make_pipeline(SelectFromModel(FITTED), FunctionTransformer(np.tanh), SVC()), {"tried": 2}),
        (StackingClassifier([("old", FITTED)], cv=KFold(2)), {"tried": 2}),
        (make_pipeline(FunctionTransformer(np.tanh), SVC()), {}),
        (RandomizedSearchCV(SVC(), {"C": stats.loguniform(1, 9)}, n_iter=1, cv=2), {}),
        (GridSearchCV(SVC(), {}, cv=GroupKFold(2)), {"group": FOURS}),
        (GaussianProcessRegressor(alpha=1, optimizer=None), {"bounds": (0, 1), "loss": "absolute"}),
    ],
)
def test_honest_estimators_get_through(model, options):
    assert split(model, **options).empirical < 0.4


@pytest.mark.parametrize(
    "kind", [pd.DataFrame, pl.DataFrame, sparse.csc_matrix, sparse.coo_array, np.ndarray.tolist]
)
def test_rows_reach_the_estimator_in_their_own_type(kind):
    assert type(split(Spy(), kind(X)).estimator.rows_) is type(kind(X))


def test_texts_and_named_columns():
    labels = ["spam" if each else "ham" for each in Y]
    texts = [f"{label} number{row}" for row, label in enumerate(labels)]
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    assert split(model, texts, labels, metric="f1", positive="spam").empirical == 1
    for kind in (pd.DataFrame, pl.DataFrame):
        frame = kind({"a": X[:, 0], "b": X[:, 1], "y": labels, "who": FOURS})
        result = split(Spy(), frame, None, target="y", exclude="b", group="who")
        assert (list(result.estimator.rows_.columns), result.n) == (["a"], 10)


def test_copies_are_refused_unless_they_stay_together():
    flips = np.random.default_rng(2).integers(2, size=N)
    copied = KNeighborsClassifier(1), X[FOURS], flips[FOURS]
    with pytest.raises(rd.InputError, match="copies of others"):
        split(*copied)
    with pytest.raises(rd.InputError, match="Different groups"):
        split(*copied, group=np.arange(N) // 2)
    assert split(*copied, allow_repeats=True).empirical < 0.1
    assert split(*copied, group=FOURS).bound > 0.5
    assert split(*copied, cluster=FOURS, largest=4).bound > 0.5


def test_stray_copies_are_reported_and_discrete_rows_are_not():
    rows = np.r_[np.arange(N), np.arange(20)]
    assert "also occur in the fitted part" in split(GaussianNB(), X[rows], Y[rows]).notes[0]
    assert split(GaussianNB(), X > 0.5).notes == ()


def test_every_stratum_is_split():
    strata = np.repeat(["large", "small", "tiny"], [185, 10, 5])
    for seed in range(5):
        fitted = split(Spy(), np.arange(N)[:, None], strata=strata, rng=seed).estimator.rows_
        assert np.unique(strata[fitted], return_counts=True)[1].tolist() == [148, 8, 4]


def test_a_class_must_be_in_each_part_that_needs_it():
    fit, held = split_rows(np.arange(N), 0.8, 3)
    only_held, only_fitted = (np.where(np.arange(N) == rows[0], 2, Y) for rows in (held, fit))
    tree = DecisionTreeClassifier(random_state=0)
    with pytest.raises(rd.InputError, match="'2' has 1 row, and none fell in the fitted"):
        split(tree, X, only_held)
    with pytest.raises(rd.InputError, match="none fell in the held-out"):
        split(tree, X, only_fitted, metric="balanced-accuracy")
    assert split(tree, X, only_fitted, metric="accuracy").n == 40


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"share": 80}, "write 0.8"),
        ({"method": "twin"}, "cannot be used with data='split'"),
        ({"group": FOURS[1:]}, "199 values"),
        ({"group": np.zeros(N)}, "only one group"),
        ({"group": np.where(FOURS, FOURS, np.nan)}, "group is empty"),
        ({"group": FOURS, "strata": np.arange(N) % 2}, "several strata"),
        ({"strata": np.arange(N) > 0}, "has one row"),
        ({"cluster": FOURS, "largest": 3}, "largest"),
        ({"group": FOURS, "metric": "auc"}, "clusters or groups"),
        ({"y": np.where(FOURS, Y, np.nan)}, "row 0, column 'y': the label is empty"),
        ({"X": X @ X.T}, "precomputed"),
    ],
)
def test_a_bad_question_is_refused_before_any_fit(options, reason):
    with pytest.raises(rd.InputError, match=reason):
        split(SVC(C=-1, kernel="precomputed"), **options)


def test_a_target_out_of_range_is_named_by_its_own_row():
    with pytest.raises(rd.InputError, match=r"y\[199\]"):
        split(LinearRegression(), X, np.r_[Y[1:], 2], bounds=(0, 1))


def test_share_belongs_to_a_split():
    with pytest.raises(rd.InputError, match="share cannot be used"):
        rd.certify_model(FITTED, X, Y, data="holdout", share=0.5)


def test_the_command_line_refuses_with_a_way_out(cli, tmp_path):
    (model := tmp_path / "model.skops").touch()
    (rows := tmp_path / "rows.csv").write_text("x,y\n1,0\n")
    run = cli("model", model, rows, "--target", "y", "--data", "split")
    assert run.status == 2
    assert "--data holdout" in " ".join(run.err.split())
