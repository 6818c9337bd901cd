"""Metrics of fitted models: estimates are scikit-learn's, and bounds are those of select."""

import json

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import rademacher as rd
from rademacher.inference.metrics import metric_of


def sample(n, seed, names=("ham", "spam")):
    rng = np.random.default_rng(seed)
    codes = np.minimum(rng.geometric(0.6, n), len(names)) - 1
    return rng.normal(size=(n, 3)) + codes[:, None], np.array(names)[codes]


TRAIN, (X, Y) = sample(200, 0), sample(240, 1)
MODEL, BAYES = LogisticRegression().fit(*TRAIN), GaussianNB().fit(*TRAIN)
ROWS = np.arange(len(Y))


def holdout(model=MODEL, X=X, y=Y, **options):
    return rd.certify_model(model, X, y, data="holdout", rng=0, **options)


def scorer(function, positive, response="predict", **options):
    return metrics.make_scorer(function, response_method=response, pos_label=positive, **options)


@pytest.mark.parametrize("positive", ["ham", "spam"])
@pytest.mark.parametrize(
    ("metric", "function", "response", "options"),
    [
        ("precision", metrics.precision_score, "predict", {}),
        ("recall", metrics.recall_score, "predict", {}),
        ("f2", metrics.fbeta_score, "predict", {"beta": 2}),
        ("brier", metrics.brier_score_loss, "predict_proba", {}),
        ("average-precision", metrics.average_precision_score, "decision_function", {}),
    ],
)
def test_the_positive_class_may_be_either(metric, function, response, options, positive):
    method = "bootstrap" if metric == "average-precision" else "auto"
    result = holdout(metric=metric, positive=positive, method=method)
    expected = scorer(function, positive, response, **options)(MODEL, X, Y)
    assert result.empirical == pytest.approx(expected)


@pytest.mark.parametrize("model", [MODEL, BAYES])
@pytest.mark.parametrize("positive", ["ham", "spam"])
def test_auc_from_margins_or_probabilities(model, positive):
    result = holdout(model, metric="auc", positive=positive)
    assert result.empirical == pytest.approx(metrics.get_scorer("roc_auc")(model, X, Y))
    assert result.baseline == 0.5


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        ("accuracy", "accuracy"),
        ("balanced-accuracy", "balanced_accuracy"),
        ("macro-f1", "f1_macro"),
        ("mcc", "matthews_corrcoef"),
        (metrics.accuracy_score, "accuracy"),
    ],
)
def test_classes_that_a_table_would_misread(metric, name):
    names = ("NA", "1", "1.0")
    model, (rows, y) = GaussianNB().fit(*sample(200, 0, names)), sample(60, 1, names)
    scores = rd.evaluate({"id": model}, rows, y, metric=metric)

    (estimate,) = metric_of(scores, seed=0, approximate=True).estimates
    assert estimate == pytest.approx(metrics.get_scorer(name)(model, rows, y))
    assert (scores.names, set(scores.measure.classes)) == (("id",), set(names))


def test_one_class_against_the_rest_even_one_that_y_lacks():
    model, (rows, y) = GaussianNB().fit(*sample(200, 0, list("abc"))), sample(200, 1)
    y = np.where(y == "ham", "a", "b")
    said = model.predict(rows)
    assert "c" in said
    result = holdout(model, rows, y, metric="specificity", positive="a")
    assert result.empirical == pytest.approx(np.mean(said[y != "a"] != "a"))
    assert holdout(model, rows, y, metric="accuracy").empirical == pytest.approx(np.mean(said == y))
    expected = metrics.roc_auc_score(y == "b", model.predict_proba(rows)[:, 1])
    assert holdout(model, rows, y, metric="auc", positive="b").empirical == pytest.approx(expected)


class FirstColumn:
    def predict(self, X):
        return X[:, 0]


@pytest.mark.parametrize("n", [1, 2, 3, 200])
def test_no_name_or_value_makes_a_model_an_id(n):
    names = ("id", "label", "Unnamed: 0", "", "mean", "strata")
    rows = np.arange(float(n))[:, None]
    scores = rd.evaluate(dict.fromkeys(names, FirstColumn()), rows, rows[:, 0] + 2, metric="mae")
    assert (scores.names, scores.notes) == (names, ())
    assert scores.values.tolist() == [[2] * len(names)] * n


def test_a_regressor_by_the_bootstrap():
    y = X[:, 0] + np.random.default_rng(2).normal(size=len(X))
    model = LinearRegression().fit(TRAIN[0], TRAIN[0][:, 0])
    result = holdout(model, y=y, metric="rmse", method="bootstrap")
    assert result.empirical == pytest.approx(metrics.root_mean_squared_error(y, model.predict(X)))
    assert result.empirical < result.bound < result.baseline == pytest.approx(y.std())
    assert (result.guarantee, result.method) == ("approximate", "bootstrap")
    assert "approximately 95%" in str(result)


@pytest.mark.parametrize("metric", ["precision", "f1"])
def test_never_predicting_the_positive_class_is_a_result(metric):
    result = holdout(DummyClassifier().fit(*TRAIN), metric=metric, positive="spam")
    assert (result.empirical, result.bound, result.vacuous) == (0, 0, True)
    assert "no better than a constant" in result.advice[0]


@pytest.mark.parametrize(
    ("metric", "words", "baseline"),
    [
        ("f1", "at least", 2 / (1 + 1 / np.mean(Y == "spam"))),
        ("brier", "at most", np.var(Y == "spam")),
        ("recall", "at least", None),
    ],
)
def test_the_gate_the_words_and_the_plot_follow_better(metric, words, baseline):
    options = {"metric": metric, "positive": "spam"}
    result = holdout(**options)
    sign = 1 if words == "at least" else -1
    assert sign * result.bound < sign * result.empirical
    assert (result.baseline, result.vacuous) == (pytest.approx(baseline), False)
    assert holdout(**options, require=result.bound - sign * 0.01).require.met
    missed = holdout(**options, require=result.bound + sign * 0.01)
    assert not missed.require.met
    assert " ".join(str(missed).split()).count(words) == 3  # Verdict, bound and requirement.
    ax = result.plot()
    assert f"{result.better} is better" in ax.get_xlabel()
    assert sign * float(ax.texts[-1].get_text()) <= sign * result.bound


def test_training_rows_certify_accuracy_as_one_minus_the_error():
    error = rd.certify_model(MODEL, *TRAIN, data="training")
    result = rd.certify_model(MODEL, *TRAIN, data="training", metric="accuracy", require=0.99)
    assert result.bound == pytest.approx(1 - error.bound)
    assert (result.better, result.require.met, result.vacuous) == ("higher", False, error.vacuous)
    assert (error.better, error.metric) == ("lower", None)


class Ranked:
    """Its decisions and margins are row by row, and its probabilities are ranks in the batch."""

    classes_ = MODEL.classes_
    predict = staticmethod(MODEL.predict)
    decision_function = staticmethod(MODEL.decision_function)

    def predict_proba(self, X):
        share = MODEL.decision_function(X).argsort().argsort() / len(X)
        return np.column_stack([1 - share, share])


def test_guards_cover_the_method_that_is_used():
    options = {"positive": "spam"}
    assert rd.evaluate({"m": Ranked()}, X, Y, metric="auc", **options).n == len(Y)
    tree = DecisionTreeClassifier(random_state=0).fit(X, Y)
    twice = np.tile(ROWS, 2)
    for model, rows, message in [
        (Ranked(), ROWS, "depend on the batch"),
        (tree, ROWS, "was fitted on these rows"),
        (MODEL, twice, "copies of others"),
    ]:
        with pytest.raises(rd.InputError, match=message):
            rd.evaluate({"m": model}, X[rows], Y[rows], metric="brier", **options)
        with pytest.raises(rd.InputError, match=message):
            holdout(model, X[rows], Y[rows], metric="brier", **options)


THREE = sample(60, 0, ("ham", "spam", "eggs"))
SPAM = {"positive": "spam"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "f1"}, "Name the one that counts as positive"),
        ({"metric": "f1", "positive": "eggs"}, "y never holds 'eggs'"),
        ({"metric": "f1", "y": np.full(len(Y), "ham")}, "only one class, 'ham'"),
        ({"metric": "f1", "y": (Y == "ham") * 1}, "not among the classes"),
        ({"metric": "f1", "loss": "hinge"}, "loss cannot be used with metric"),
        (SPAM, "positive cannot be used without metric"),
        ({"metric": "accuracy", **SPAM}, "positive cannot be used"),
        ({"metric": "f1", "better": "lower", **SPAM}, "higher is better"),
        ({"metric": "f1", "require": 80, **SPAM}, "write 0.8"),
        ({"metric": "mcc"}, "bootstrap"),
        ({"metric": "mae", "y": ROWS}, "is a classifier"),
        ({"metric": "f1", "model": FirstColumn(), **SPAM}, "none of the classes"),
        ({"metric": "auc", "model": LogisticRegression(), **SPAM}, "not fitted"),
        ({"metric": "brier", "model": LinearSVC().fit(*TRAIN), **SPAM}, "needs probabilities"),
        (
            {"metric": "auc", "model": SVC(decision_function_shape="ovo").fit(*THREE), **SPAM},
            "pairs of classes",
        ),
        ({"metric": "auc", "cluster": ROWS // 2, "largest": 2, **SPAM}, "No bound is proved"),
        ({"cluster": ROWS // 3, "largest": 2}, "has 3 rows"),
        ({"strata": "site"}, "one value for each row"),
        ({"strata": ROWS[1:] % 2}, "239 values"),
        ({"X": pd.DataFrame(X), "strata": pd.Series(ROWS % 2)[::-1]}, "different orders"),
        ({"data": "training", "metric": "f1"}, "data='holdout'"),
        ({"data": "training", "method": "bootstrap"}, "data='holdout'"),
        ({"data": "training", "strata": ROWS % 2}, "data='holdout'"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(rd.InputError, match=message):
        rd.certify_model(**{"model": MODEL, "X": X, "y": Y, "data": "holdout"} | options)


@pytest.mark.parametrize(
    ("names", "flags", "options"),
    [
        (("ham", "spam"), "--metric auc --positive ham", {"metric": "auc", "positive": "ham"}),
        ((False, True), "--metric brier", {"metric": "brier"}),
        (
            (3, 7),
            "--metric f1 --positive 3 --cluster user_id --largest 2",
            {"metric": "f1", "positive": 3, "cluster": ROWS // 2, "largest": 2},
        ),
        (("a", "b"), "--strata site", {"strata": ROWS % 3}),
    ],
)
def test_the_command_line_agrees(names, flags, options, tmp_path, cli):
    model, (rows, y) = LogisticRegression().fit(*sample(200, 0, names)), sample(240, 1, names)
    table = pd.DataFrame(rows, columns=list("abc")).assign(y=y)
    beside = {"cluster": "user_id", "strata": "site"}
    table = table.assign(**{beside[k]: v for k, v in options.items() if k in beside})
    table.to_csv(tmp_path / "rows.csv", index=False)
    skops.io.dump(model, tmp_path / "m.skops")
    flags = f"--target y --data holdout --json --seed 0 {flags}".split()
    run = cli("model", tmp_path / "m.skops", tmp_path / "rows.csv", *flags)
    printed, result = json.loads(run.out), holdout(model, rows, y, **options)
    assert run.status == 0
    assert printed["bound"] == pytest.approx(result.bound)
    quantity = f"{result.quantity} of site" if "strata" in options else result.quantity
    assert (printed["better"], printed["quantity"]) == (result.better, quantity)
