"""A result names its quantity, and neither a coding of labels nor a direction is guessed."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge

import rademacher as rd
from rademacher.core.errors import Question

RNG = np.random.default_rng(0)
Y = RNG.choice(3, size=600, p=[0.7, 0.2, 0.1])
X = RNG.normal(size=(600, 3)) + 2 * np.eye(3)[Y]
USERS = np.arange(600) // 3
GUESSES = X.argmax(axis=1)
held = partial(rd.certify_model, data="holdout")


def guess(rows):
    return rows.argmax(axis=1)


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ({"strata": Y}, ", macro average over 3 strata"),
        ({"strata": Y, "weights": "rows"}, ", pooled over 3 strata"),
        ({"group": USERS}, " (mean over groups)"),
        ({"cluster": USERS, "largest": 3}, ""),
    ],
)
def test_a_loss_names_its_average_as_a_metric_does(design, words):
    error = held(guess, X, Y, require=0.4, **design)
    accuracy = held(guess, X, Y, metric="accuracy", **design)
    assert (error.to_dict()["quantity"], accuracy.quantity) == (f"error{words}", f"accuracy{words}")
    assert error.empirical == pytest.approx(1 - accuracy.empirical)
    assert f"the true error{words} of" in error.view().verdict.sentence
    assert f"True error{words}" in str(error)


def test_other_losses_and_folds_name_their_average():
    squared = held(lambda rows: rows[:, 1], X, Y, bounds=(0, 2), strata=Y)
    assert squared.quantity == "clipped squared loss, macro average over 3 strata"
    folds = rd.certify_model(LogisticRegression(), X, Y, data="cross-validation", group=USERS)
    assert folds.quantity == "error (mean over groups)"
    assert "True error  " in str(held(guess, X, Y))


@pytest.mark.parametrize("data", ["holdout", "split"])
def test_groups_are_called_by_their_column(data):
    frame = pd.DataFrame(X, columns=list("abc")).assign(y=Y, user=USERS)
    model = LogisticRegression()
    if data == "holdout":
        model.fit(pd.DataFrame(3 * np.eye(3), columns=list("abc")), [0, 1, 2])
    result = rd.certify_model(model, frame, target="y", group="user", data=data)
    assert "groups by user" in result.sample


@pytest.mark.parametrize("metric", [None, "accuracy"])
@pytest.mark.parametrize(
    ("model", "y"),
    [
        (guess, np.array(["cat", "dog", "emu"])[Y]),
        (guess, pd.Series(np.array(["cat", "dog", "emu"])[Y])),
        (guess, Y + 1),
        (guess, np.where(X[:, 0] > 3, np.nan, Y)),
        (guess, np.where(X[:, 0] > 3, None, Y)),
        (lambda rows: np.where(rows[:, 0] > 3, None, guess(rows)), Y),
        (lambda rows: [{"label": each} for each in guess(rows)], Y),
        (lambda rows: guess(rows).astype(str), Y),
    ],
)
def test_labels_in_another_coding_are_refused(model, y, metric):
    with pytest.raises(rd.InputError, match=r"none of the classes|is no class"):
        held(model, X, y, metric=metric)
    with pytest.raises(rd.InputError, match=r"none of the classes|is no class"):
        rd.evaluate({"model": model}, X, y, metric=metric)


@pytest.mark.parametrize("names", [np.arange(4), np.array(["NA", "None", "nan", "EU"])])
def test_a_class_that_the_sample_lacks_is_an_error_like_any_other(names):
    def model(rows):
        return names[np.where(rows[:, 0] > 4, 3, guess(rows))]

    right = np.mean(model(X) == names[Y])
    assert right < np.mean(GUESSES == Y)
    assert held(model, X, names[Y]).empirical == pytest.approx(1 - right)
    assert held(model, X, names[Y], metric="accuracy").empirical == pytest.approx(right)


@pytest.mark.parametrize(
    "function",
    [
        metrics.mean_squared_error,
        partial(metrics.mean_pinball_loss, alpha=0.9),
        metrics.mean_tweedie_deviance,
        lambda y, p, sample_weight: np.average((y - p) ** 2, weights=sample_weight),
    ],
)
def test_the_direction_of_a_function_is_asked(function):
    model, asked = Ridge().fit(np.eye(3), [0, 1, 2]), {"metric": function, "method": "bootstrap"}
    with pytest.raises(Question, match="better='lower'"):
        held(model, X, Y, require=0.01, **asked)
    scores = rd.evaluate({"model": model}, X, Y, metric=function)
    with pytest.raises(Question, match="better='lower'"):
        rd.select(scores, method="bootstrap", require=0.01)
    assert rd.select(scores, method="bootstrap", better="lower").better == "lower"
    with pytest.raises(Question, match="better='lower'"):
        rd.select({"y": Y, "model": GUESSES}, label="y", require=0.01, **asked)


def test_a_direction_that_is_given_or_plain_is_followed():
    asked = {"method": "bootstrap", "require": 0.1}
    cost = held(guess, X, Y, metric=metrics.zero_one_loss, better="lower", **asked)
    assert cost.bound > cost.empirical == pytest.approx(np.mean(GUESSES != Y))
    assert not cost.require.met
    score = held(guess, X, Y, metric=partial(metrics.accuracy_score), **asked)
    assert (score.better, score.require.met) == ("higher", True)


def test_outside_a_gate_only_a_loss_raises_the_question():
    def agreement(y_true, y_pred, sample_weight):
        return np.average(y_true == y_pred, weights=sample_weight)

    table, asked = {"y": Y, "model": GUESSES}, {"label": "y", "method": "bootstrap"}
    assert rd.select(table, metric=agreement, **asked).better == "higher"
    with pytest.raises(Question, match="zero_one_loss"):
        rd.select(table, metric=metrics.zero_one_loss, **asked)


def test_a_poor_model_of_many_classes_is_scored():
    rows, labels = np.arange(200.0)[:, None], np.arange(200)
    scores = rd.evaluate({"poor": lambda batch: 7 * batch[:, 0].astype(int) % 300}, rows, labels)
    assert scores.values.sum() == np.sum(7 * labels % 300 == labels)


def test_a_split_asks_for_the_direction_before_it_fits(monkeypatch):
    monkeypatch.setattr(Ridge, "fit", lambda *_: pytest.fail("It was fitted."))
    with pytest.raises(Question, match="better='lower'"):
        rd.certify_model(
            Ridge(), X, Y, data="split", metric=metrics.mean_squared_error, method="bootstrap"
        )
