"""Training procedures, measured by how well they fit random labels."""

import numpy as np
import pytest

import rademacher as rd

X = np.random.default_rng(0).normal(size=(60, 3))


def least_squares(X, y):
    weights = np.linalg.lstsq(X, y)[0]
    return lambda X: X @ weights


def test_a_tree_fits_noise_and_a_stump_stays_below_its_class():
    tree = pytest.importorskip("sklearn.tree").DecisionTreeClassifier
    assert rd.lower_estimate(rd.Learner(tree(), X), rng=0).found == 1
    found = rd.lower_estimate(
        rd.Learner(tree(max_depth=1, random_state=0), X), draws=32, rng=0
    ).found
    best = rd.lower_estimate(rd.Stumps(X), draws=32, rng=0).found
    assert 0.7 * best < found <= best


def test_a_function_may_return_a_function_or_predictions():
    signs = np.random.default_rng(1).choice([-1, 1], (4, 60))
    fitted = np.clip(signs @ X @ np.linalg.pinv(X), -1, 1)
    assert rd.Learner(least_squares, X).search(signs) == pytest.approx((signs * fitted).sum(axis=1))
    for train in (lambda X, y: 100.0 * y[:, None], lambda X, y: y > 0):
        assert rd.Learner(train, X).search(signs).tolist() == [60] * 4


def test_neither_the_estimator_nor_the_data_changes():
    linear = pytest.importorskip("sklearn.linear_model")
    inputs = X + 5
    model = linear.LinearRegression(copy_X=False).fit(X.copy(), X[:, 0])
    before = model.coef_.copy()
    rd.lower_estimate(rd.Learner(model, inputs), rng=0)
    assert np.array_equal(model.coef_, before)
    assert np.array_equal(inputs, X + 5)

    class Memoriser:
        def fit(self, X, y):
            self.labels = y

        def predict(self, X):
            return self.labels

    own = Memoriser()
    assert rd.lower_estimate(rd.Learner(own, ["some", "text"]), rng=0).found == 1
    assert vars(own) == {}


def test_draws_with_one_class():
    model = pytest.importorskip("sklearn.linear_model").LogisticRegression()
    assert rd.Learner(model, X[:3]).search(np.array([[1, 1, 1], [-1, -1, -1]])).tolist() == [3, 3]


def test_a_search_never_enters_a_certificate():
    learner = rd.Learner(least_squares, np.random.default_rng(0).normal(size=(5000, 1)))
    found = rd.lower_estimate(learner, rng=0)
    assert found.found < 0.01
    assert rd.certify(learner).vacuous
    with pytest.raises(TypeError, match="cannot support a certificate"):
        rd.certify(learner, complexity=found)
    for estimator in (rd.exact, rd.monte_carlo):
        with pytest.raises(rd.InputError, match="lower_estimate"):
            estimator(learner)


@pytest.mark.parametrize(
    ("estimator", "inputs", "message"),
    [
        ("tree", X, "is neither"),
        (dict, X, "not its class"),
        (least_squares, [], "at least one example"),
        (lambda X, y: None, X, "must return its model"),
        (lambda X, y: y * np.nan, X, "finite"),
        (lambda X, y: X @ y, X, "Training on labels"),
    ],
)
def test_bad_input(estimator, inputs, message):
    with pytest.raises(rd.InputError, match=message):
        rd.lower_estimate(rd.Learner(estimator, inputs), rng=0)
