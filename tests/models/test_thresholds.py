"""A model's output is read as the model means it, or refused."""

import json
import math

import numpy as np
import polars as pl
import pytest
import skops.io
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score

import rademacher as rd

torch = pytest.importorskip("torch")
nn = torch.nn

_RNG = np.random.default_rng(0)
X = _RNG.normal(size=(600, 2))
Y = (X[:, 0] + _RNG.normal(size=600) > 0).astype(int)
FRESH = _RNG.normal(size=(600, 2))
ERROR = np.mean((X[:, 0] > 0) != Y)


def linear(*weights, bias=0.0):
    layer = nn.Linear(2, len(weights)).double()
    layer.weight.data = torch.tensor([[each, 0.0] for each in weights], dtype=torch.float64)
    layer.bias.data[:] = bias
    return layer


class SigmoidInForward(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = linear(2.0)

    def forward(self, x):
        return torch.sigmoid(self.layer(x)).squeeze(1)


class Predicts:
    def __init__(self, shape=lambda p: p):
        self.shape = shape

    def predict(self, rows):
        return self.shape(1 / (1 + np.exp(-2 * rows[:, 0])))


class WithClasses(Predicts):
    classes_ = np.array([0, 1])


SIGMOID = nn.Sequential(linear(2.0), nn.Sigmoid())
SOFTMAX = nn.Sequential(linear(-1.0, 1.0), nn.Softmax(1))
PROBABILITIES = {
    "sigmoid": SIGMOID,
    "sigmoid in forward": SigmoidInForward(),
    "predict": Predicts(),
    "one column": Predicts(lambda p: p[:, None]),
    "two columns": Predicts(lambda p: np.column_stack([1 - p, p])),
    "with classes": WithClasses(),
}
each_model = pytest.mark.parametrize("model", PROBABILITIES.values(), ids=PROBABILITIES)


def holdout(model, y=Y, **options):
    return rd.certify_model(model, X, y, data="holdout", **options)


@each_model
@pytest.mark.parametrize(
    "asked", [{}, {"loss": "zero-one"}, {"metric": "recall"}, {"metric": "accuracy"}]
)
def test_probabilities_need_a_threshold(model, asked):
    with pytest.raises(rd.InputError, match=r"threshold=0\.5"):
        holdout(model, **asked)
    with pytest.raises(rd.InputError, match=r"threshold=0\.5"):
        rd.certify_model(model, X, Y, data="training", unlabelled=FRESH, loss="zero-one")
    with pytest.raises(rd.InputError, match=r"threshold=0\.5"):
        rd.evaluate({"model": model}, X, Y, metric="f1")


@each_model
def test_probabilities_are_cut_at_the_threshold(model):
    predicted = X[:, 0] > math.log(0.7 / 0.3) / 2
    result = holdout(model, threshold=0.7, require=0.45)
    assert (result.empirical, result.threshold) == (np.mean(predicted != Y), 0.7)
    assert "cut at 0.7" in str(result).splitlines()[0]
    assert "above 0.7, and otherwise '0'" in result.assumptions[-1]
    recall = holdout(model, threshold=0.7, metric="recall")
    assert (recall.empirical, recall.threshold) == (pytest.approx(recall_score(Y, predicted)), 0.7)
    scores = rd.evaluate({"model": model}, X, Y, threshold=0.7)
    assert np.array_equal(scores.values[:, 0], predicted == Y)
    assert "above 0.7" in scores.notes[-1]


@pytest.mark.parametrize("model", [SIGMOID, Predicts()])
@pytest.mark.parametrize("y", [2 * Y - 1, Y == 1, Y.astype(float), Y[:, None]])
def test_two_classes_may_be_spelled_in_any_usual_way(model, y):
    assert holdout(model, y, threshold=0.5).empirical == ERROR
    assert holdout(model, y, threshold=0.5, metric="accuracy").empirical == pytest.approx(1 - ERROR)


def test_a_threshold_does_not_say_which_word_is_the_high_class():
    with pytest.raises(rd.InputError, match="not among the classes"):
        holdout(Predicts(), np.array(["ham", "spam"])[Y], threshold=0.5)


@pytest.mark.parametrize(
    "model",
    [
        linear(2.0),
        linear(-1.0, 1.0),
        SOFTMAX,
        Predicts(lambda p: (p > 0.5).astype(float)),
        WithClasses(lambda p: p > 0.5),
    ],
)
def test_logits_softmax_and_labels_need_no_option(model):
    assert holdout(model, loss="zero-one").empirical == ERROR
    assert holdout(model, metric="accuracy").empirical == pytest.approx(1 - ERROR)


def test_evaluate_takes_a_module_as_a_classifier_unless_a_loss_is_asked_for():
    scores = rd.evaluate({"logit": linear(2.0), "softmax": SOFTMAX}, X, Y)
    assert scores.values.mean(axis=0) == pytest.approx([1 - ERROR] * 2)
    errors = rd.evaluate({"line": linear(2.0)}, X, X[:, 0], bounds=(0, 9))
    assert errors.values[:, 0] == pytest.approx(np.abs(X[:, 0]))


def test_a_logit_states_its_cut_and_a_classifier_has_none():
    assert holdout(linear(2.0)).threshold == 0
    assert holdout(LogisticRegression().fit(FRESH, FRESH[:, 0] > 0)).threshold is None


def test_only_what_could_be_a_probability_needs_a_threshold():
    with pytest.raises(rd.InputError, match="threshold=0 for a logit"):
        holdout(nn.Sequential(linear(2.0), nn.LogSigmoid()), metric="specificity")
    assert holdout(linear(1.0, bias=-9)).empirical == Y.mean()
    assert holdout(linear(1.0, bias=9)).empirical == np.mean(Y == 0)
    assert holdout(linear(0.01, bias=0.5), threshold=0).empirical == np.mean(Y == 0)


def test_labels_of_another_spelling_are_refused():
    with pytest.raises(rd.InputError, match="none of the classes"):
        holdout(Predicts(lambda p: (p > 0.5).astype(int)), 2 * Y - 1, loss="zero-one")


def test_a_threshold_that_cuts_nothing_is_refused():
    classifier = LogisticRegression().fit(FRESH, (FRESH[:, 0] > 0).astype(int))
    for model, asked in [
        (classifier, {}),
        (classifier, {"metric": "f1"}),
        (linear(-1.0, 1.0), {}),
        (SIGMOID, {"metric": "auc"}),
        (SIGMOID, {"loss": "squared", "bounds": (0, 1)}),
    ]:
        with pytest.raises(rd.InputError, match="threshold"):
            holdout(model, threshold=0.5, **asked)
    scores = rd.evaluate({"own": classifier, "cut": Predicts()}, X, Y, threshold=0.5)
    assert np.array_equal(scores.values[:, 0], classifier.predict(X) == Y)
    assert len(scores.notes) == 1


def test_probabilities_serve_ranks_and_squared_error_uncut():
    auc = holdout(SIGMOID, metric="auc").empirical
    assert auc == pytest.approx(roc_auc_score(Y, X[:, 0]))
    brier = holdout(SIGMOID, loss="squared", bounds=(0, 1)).empirical
    assert brier == pytest.approx(np.mean((Predicts().predict(X) - Y) ** 2))


def test_a_function_gets_a_modules_classes_or_its_numbers():
    def gap(truth, predicted, sample_weight=None):
        return np.average(np.abs(truth - predicted), weights=sample_weight)

    asked = {"metric": gap, "better": "lower", "method": "bootstrap", "rng": 0}
    assert holdout(SIGMOID, threshold=0.5, **asked).empirical == pytest.approx(ERROR)
    assert holdout(linear(2.0), X[:, 0], **asked).empirical == pytest.approx(np.abs(X[:, 0]).mean())


@pytest.mark.parametrize(
    ("model", "threshold"), [(SIGMOID, None), (SIGMOID, 0.5), (SOFTMAX, None), (SOFTMAX, 0.5)]
)
@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_probabilities_are_no_margins(model, threshold, loss):
    with pytest.raises(rd.InputError, match="logit"):
        holdout(model, loss=loss, bounds=(-5, 5), threshold=threshold)


def test_a_softmax_of_three_classes_is_not_ranked_as_logits():
    logits, y = linear(-1.0, 0.0, 1.0), np.digitize(X[:, 0], [-0.5, 0.5])
    assert holdout(logits, y, metric="auc", positive=2).empirical == 1
    with pytest.raises(rd.InputError, match="softmax"):
        holdout(nn.Sequential(logits, nn.Softmax(1)), y, metric="auc", positive=2)


def test_a_split_cuts_a_regressor():
    for asked in ({}, {"loss": "zero-one"}, {"metric": "f1"}):
        with pytest.raises(rd.InputError, match=r"threshold=0\.5"):
            rd.certify_model(LinearRegression(), X, Y, data="split", rng=0, **asked)
    result = rd.certify_model(LinearRegression(), X, Y, data="split", rng=0, threshold=0.5)
    held = rd.seal(len(Y), share=0.8, rng=0).sealed
    assert result.empirical == np.mean((result.estimator.predict(X[held]) > 0.5) != Y[held])


def test_the_twin_is_cut_where_the_model_is():
    model = LinearRegression().fit(X, Y)
    asked = {"data": "training", "threshold": 0.5, "unlabelled": FRESH, "rng": 0}
    result = rd.certify_model(model, X, Y, **asked)
    assert result.empirical == np.mean((model.predict(X) > 0.5) != Y)
    assert result.empirical < result.bound < 0.45
    other = rd.certify_model(
        model, X, Y, refit=lambda *rows: LogisticRegression().fit(*rows), **asked
    )
    assert other.bound < 0.45


@pytest.mark.parametrize("model", [SIGMOID, SigmoidInForward()])
def test_training_rows_bound_the_logit_less_the_thresholds(model):
    shifted = linear(2.0, bias=-math.log(0.7 / 0.3))
    result = rd.certify_model(model, X, Y, data="training", threshold=0.7)
    expected = rd.certify_model(shifted, X, Y, data="training")
    assert (result.empirical, result.bound) == pytest.approx((expected.empirical, expected.bound))

    with pytest.raises(rd.InputError, match=r"threshold=0\.5"):
        rd.capacities(model, X, Y)
    found, expected = rd.capacities(model, X, Y, threshold=0.7), rd.capacities(shifted, X, Y)
    assert (found.threshold, expected.threshold, found.error) == (0.7, 0, result.empirical)
    assert "above 0.7" in str(found)
    for ours, theirs in zip(found.measures, expected.measures, strict=True):
        assert (ours.log_capacity, ours.bound) == pytest.approx((theirs.log_capacity, theirs.bound))
    with pytest.raises(rd.InputError, match="between 0 and 1"):
        rd.capacities(model, X, Y, threshold=0)


def test_a_coded_network_is_cut_at_its_threshold():
    asked = {"data": "training", "method": "coded", "weight_steps": 1.0}
    result = rd.certify_model(SIGMOID, X, Y, threshold=0.5, **asked)
    assert result.bound == rd.certify_model(linear(2.0), X, Y, **asked).bound


def test_the_command_takes_a_threshold(cli, tmp_path):
    model, files = (
        LinearRegression().fit(FRESH, FRESH[:, 0] > 0),
        (tmp_path / "m.skops", tmp_path / "rows.csv"),
    )
    skops.io.dump(model, files[0])
    pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": Y}).write_csv(files[1])
    command = ("model", *files, "--target", "y", "--data", "holdout", "--loss", "zero-one")
    assert "--threshold 0.5" in " ".join(cli(*command).err.split())
    result = json.loads(cli(*command, "--threshold", "0.5", "--json").out)
    assert (result["threshold"], result["bound"]) == (0.5, holdout(model, threshold=0.5).bound)
