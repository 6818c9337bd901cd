"""A model gets rows of its own, and a module runs as a copy, so the caller's stay as they were."""

import copy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import rademacher as rd

RNG = np.random.default_rng(0)
Y, FRESH_Y = RNG.integers(2, size=(2, 400))
X, FRESH = (RNG.normal(5, 3, size=(400, 2)) + 4 * y[:, None] for y in (Y, FRESH_Y))
PLAIN = LogisticRegression().fit(X, Y)


def scaled(*, in_place):
    return make_pipeline(StandardScaler(copy=not in_place, with_mean=False), LogisticRegression())


def shift(frame):
    frame[0] = frame[0] - 9
    return frame


def shift_lists(rows):
    for row in rows:
        row[0] -= 9
    return rows


def cells(rows):
    return rows.toarray() if sparse.issparse(rows) else np.asarray(rows)


@pytest.mark.parametrize(
    ("container", "model"),
    [
        (np.array, scaled(in_place=True)),
        (pd.DataFrame, scaled(in_place=True)),
        (sparse.csr_array, scaled(in_place=True)),
        (pd.DataFrame, make_pipeline(FunctionTransformer(shift), LogisticRegression())),
        (np.ndarray.tolist, make_pipeline(FunctionTransformer(shift_lists), LogisticRegression())),
    ],
)
def test_a_model_that_works_in_place_leaves_the_rows_to_the_next(container, model):
    fitted, rows = clone(model).fit(container(X.copy()), Y), container(FRESH.copy())
    expected = [fitted.score(container(FRESH.copy()), FRESH_Y), PLAIN.score(FRESH, FRESH_Y)]
    for first in (fitted, fitted.predict):
        scores = rd.evaluate({"first": first, "plain": PLAIN}, rows, FRESH_Y)
        assert scores.values.mean(axis=0).tolist() == expected
    batched = rd.evaluate({"first": fitted, "plain": PLAIN}, [(rows, FRESH_Y)])
    assert batched.values.mean(axis=0).tolist() == expected
    for data in ("split", "cross-validation"):
        assert rd.certify_model(model, rows, FRESH_Y, data=data).empirical < 0.3
    rd.lower_estimate(rd.Learner(model, rows), draws=1)
    assert np.array_equal(cells(rows), FRESH)


def test_each_method_sees_the_same_rows():
    asked = {"data": "holdout", "loss": "logistic", "bounds": (-5, 5)}
    models = [scaled(in_place=each).fit(X.copy(), Y) for each in (True, False)]
    first, second = (rd.certify_model(each, FRESH.copy(), FRESH_Y, **asked) for each in models)
    assert first.bound == second.bound


def test_training_and_unlabelled_rows_are_left_alone():
    model = make_pipeline(FunctionTransformer(shift_lists), LogisticRegression()).fit(X.copy(), Y)
    rows, unlabelled = X.copy(), FRESH.copy()
    result = rd.certify_model(model, rows, Y, data="training", unlabelled=unlabelled)
    assert result.empirical == pytest.approx(1 - model.score(X.copy(), Y))
    assert np.array_equal([rows, unlabelled], [X, FRESH])


def test_many_rows_are_copied_a_block_at_a_time():
    sizes = []

    def record(rows):
        sizes.append(len(rows))
        return rows

    class Recording:
        classes_ = PLAIN.classes_

        def predict(self, rows):
            return PLAIN.predict(record(rows))

    rows, labels = np.random.default_rng(1).normal(7, 3, size=(50_000, 2)), np.arange(50_000) % 2
    scores = rd.evaluate({"model": Recording()}, rows, labels)
    assert np.array_equal(scores.values[:, 0], PLAIN.predict(rows) == labels)
    assert max(sizes) < 20_000


def test_a_list_of_rows_reaches_a_column_transformer():
    columns = ColumnTransformer([("scaled", StandardScaler(), [0, 1])])
    model = make_pipeline(columns, LogisticRegression()).fit(X, Y)
    for data, rows, labels in (("holdout", FRESH, FRESH_Y), ("training", X, Y)):
        listed = rd.certify_model(model, rows.tolist(), labels, data=data)
        assert listed.bound == pytest.approx(rd.certify_model(model, rows, labels, data=data).bound)
    with pytest.raises(rd.InputError, match="remembers them"):
        rd.certify_model(model, X.tolist(), Y, data="holdout")


@pytest.mark.parametrize("metric", ["accuracy", "brier"])
def test_the_methods_of_a_module_run_on_its_copy_in_eval_mode(metric):
    torch = pytest.importorskip("torch")

    class Net(torch.nn.Sequential):
        classes_ = (0, 1)

        def predict_proba(self, rows):
            return self(rows).softmax(1).numpy()  # This fails with gradients.

        def predict(self, rows):
            return self.predict_proba(rows).argmax(1)

    torch.manual_seed(0)
    net = Net(torch.nn.BatchNorm1d(2), torch.nn.Dropout(), torch.nn.Linear(2, 2))
    rows = torch.tensor(FRESH).float()
    with torch.no_grad():
        chances = copy.deepcopy(net).eval().predict_proba(rows)[:, 1]
    values = (chances - FRESH_Y) ** 2 if metric == "brier" else (chances > 0.5) == FRESH_Y
    for model in (net, net.predict_proba):
        found = rd.certify_model(model, rows, FRESH_Y, data="holdout", metric=metric)
        assert found.empirical == pytest.approx(values.mean())
    assert net.training
    assert not net[0].running_mean.any()
