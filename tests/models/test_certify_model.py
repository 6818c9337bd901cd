import json
import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from simulation import covers
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)
from sklearn.svm import SVC, SVR, LinearSVC
from tasks_with_truth import coin_flips, linear_risk, two_gaussians

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.models.fitted.observed import observe
from rademacher.models.fitted.training import Training
from rademacher.models.question import ModelQuestion
from rademacher.models.risk import union_nats

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

CLASSIFIERS = {
    "logistic": LogisticRegression,
    "ridge": RidgeClassifier,
    "linear svm": LinearSVC,
    "linear kernel": lambda: SVC(kernel="linear"),
    "rbf": SVC,
    "boosted": lambda: AdaBoostClassifier(n_estimators=5),
    "mlp": lambda: MLPClassifier([3], solver="lbfgs", alpha=1, random_state=0),
    "scaled": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    "selected": lambda: make_pipeline(SelectKBest(k=2), LogisticRegression()),
    "searched": lambda: GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}, cv=2),
}


def classical(model, X, y, **options):
    return rd.certify_model(model, X, y, data="training", method="rademacher", **options)


def taken_apart(model, X, y):
    return Training(model, X, observe(model, X, y, ModelQuestion()))


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_an_easy_task_is_certified(kind):
    rng = np.random.default_rng(0)
    X, y = two_gaussians(rng, 12_000, 2, separation=3)
    model = CLASSIFIERS[kind]().fit(X, y)
    result = classical(model, X, y)
    assert 1 - model.score(*two_gaussians(rng, 5000, 2, separation=3)) < result.bound < 0.5
    assert (result.subject, result.vacuous) == ("own", False)
    assert result.empirical == pytest.approx(1 - model.score(X, y))


@pytest.mark.parametrize("method", ["rademacher", "auto"])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_coin_flips_are_never_certified(kind, method):
    X, y = coin_flips(np.random.default_rng(0), 300, 200)
    model = CLASSIFIERS[kind]().fit(X, y)
    result = rd.certify_model(model, X, y, data="training", method=method)
    assert result.empirical < 0.45
    assert result.bound >= 0.5
    assert result.vacuous
    assert "Vacuous" in str(result)


def test_linear_models_cover_where_the_training_error_does_not():
    rng = np.random.default_rng(0)
    misses = np.zeros(3)
    for _ in range(40):
        X, y = two_gaussians(rng, 1000, 60)
        model = LogisticRegression().fit(X, y)
        bounds = [
            classical(model, X, y).bound,
            rd.certify_model(model, *two_gaussians(rng, 300, 60), data="holdout").bound,
            rd.select({"training": model.predict(X) != y}, better="lower").best.bound,
        ]
        misses += np.array(bounds) < linear_risk(model.coef_[0], model.intercept_[0])
    assert covers(misses[:2].max(), 40)
    assert not covers(misses[2], 40)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
@pytest.mark.parametrize(
    "model",
    [
        Lasso(0.001),
        Ridge(),
        SVR(gamma=0.1),
        MLPRegressor(hidden_layer_sizes=[3], solver="lbfgs", random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_regressors_cover_their_clipped_loss(model, loss):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (40_000, 3))
    y = np.clip(0.5 + 0.4 * X[:, 0] + rng.normal(0, 0.05, len(X)), 0, 1)
    seen, fresh = slice(6000), slice(6000, None)
    result = classical(model.fit(X[seen], y[seen]), X[seen], y[seen], loss=loss, bounds=(0, 1))
    errors = np.abs(np.clip(model.predict(X[fresh]), 0, 1) - y[fresh])
    assert np.mean(errors**2 if loss == "squared" else errors) < result.bound < 0.7


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_surrogate_losses(loss):
    rng = np.random.default_rng(0)
    X, y = two_gaussians(rng, 20_000, 2)
    model = LinearSVC().fit(X, y)
    options = {"loss": loss, "bounds": (-2, 2)}
    held = rd.certify_model(model, *two_gaussians(rng, 20_000, 2), data="holdout", **options)
    assert held.empirical < held.bound < classical(model, X, y, **options).bound < held.baseline


@pytest.mark.parametrize(
    "model", [LogisticRegression(), SVC(gamma=0.05), AdaBoostClassifier(n_estimators=6)]
)
def test_three_classes(model):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=20_000)
    X = rng.normal(size=(len(y), 3)) + 8 * np.eye(3)[y]
    labels = np.array(["a", "b", "c"])[y]
    result = classical(model.fit(X, labels), X, labels)
    assert result.empirical < result.bound < (0.8 if isinstance(model, AdaBoostClassifier) else 0.5)


def test_the_kernel_norm_matches_the_gram_matrix():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(90, 2)), np.arange(90) % 3
    pairs = [SVC(gamma=0.5, tol=1e-8).fit(X[y != out], y[y != out]) for out in range(3)]
    norms = [
        (m.dual_coef_ @ rbf_kernel(m.support_vectors_, gamma=0.5) @ m.dual_coef_.T).item()
        for m in pairs
    ]
    whole = taken_apart(SVC(gamma=0.5, tol=1e-8).fit(X, y), X, y).form
    assert whole.squared_norm == pytest.approx(sum(norms), rel=1e-4)
    binary = taken_apart(pairs[2], X[y != 2], y[y != 2]).form
    assert (binary.squared_norm, binary.nats) == (pytest.approx(norms[2]), 0)
    assert taken_apart(SVC().fit(X, y), X, y).form.nats > 44


def mixed_frame(n=500):
    rng = np.random.default_rng(0)
    X, y = two_gaussians(rng, n, 2)
    columns = {"size": 50 + 9 * X[:, 0], "age": X[:, 1] / 100, "flat": 7.0}
    return pd.DataFrame(columns | {"colour": rng.choice(["red", "green"], n)}), y


@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler])
def test_a_scaler_folds_into_the_weights_exactly(scaler):
    X, y = mixed_frame()
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), scaler()), ["size", "flat"]),
        (OneHotEncoder(), ["colour"]),
        remainder="passthrough",
    )
    model = make_pipeline(columns, LogisticRegression()).fit(X, y)
    linear = taken_apart(model, X, y).form
    assert linear.scores[:, 0] == pytest.approx(model.decision_function(X))
    assert 100 < linear.nats < 200


def test_what_was_learned_is_paid_for():
    X, y = coin_flips(np.random.default_rng(0), 100, 50)

    def cost(*steps):
        fit = taken_apart(make_pipeline(*steps).fit(X, y), X, y)
        return union_nats(fit.paying(Budget(0.05), fit.inputs.nats))

    assert cost(PolynomialFeatures(1), "passthrough", SVC()) == 0
    assert cost(SelectKBest(k=3), SVC()) > np.log(50 * 49 * 48 / 6)
    assert cost(StandardScaler(), SVC()) == pytest.approx(100 * 64 * np.log(2))
    assert cost(GridSearchCV(SVC(), {"gamma": [1, 2, 3]}, cv=2)) == np.log(3)


@pytest.mark.parametrize("method", ["rademacher", "auto"])
def test_heavy_feature_selection_on_coin_flips(method):
    X, y = coin_flips(np.random.default_rng(0), 600, 20_000)
    model = make_pipeline(SelectKBest(k=150), LogisticRegression(C=0.01)).fit(X, y)
    result = rd.certify_model(model, X, y, data="training", method=method)
    assert result.empirical < 0.1
    assert result.bound >= 0.5


def test_a_step_that_centres_its_batch_is_refused():
    X, y = two_gaussians(np.random.default_rng(0), 200, 2)
    step = FunctionTransformer(lambda X: X - X.mean(axis=0))
    with pytest.raises(rd.InputError, match="depend on the batch"):
        rd.certify_model(make_pipeline(step, LogisticRegression()).fit(X, y), X, y, data="training")


@pytest.mark.parametrize("step", [TargetEncoder(), PCA(1)])
def test_other_learned_steps_are_refused_with_the_way_out(step):
    X, y = coin_flips(np.random.default_rng(0), 200, 2)
    model = make_pipeline(step, LogisticRegression()).fit(X.round(1), y)
    with pytest.raises(rd.InputError, match=f"{type(step).__name__}.*holdout"):
        rd.certify_model(model, X.round(1), y, data="training")


def test_a_frozen_step_is_free_and_is_an_assumption():
    X, y = two_gaussians(np.random.default_rng(0), 5000, 5)
    model = make_pipeline(FrozenEstimator(PCA(1).fit(X[:500])), LogisticRegression())
    result = classical(model.fit(X[500:], y[500:]), X[500:], y[500:])
    assert not result.vacuous
    assert "frozen PCA" in " ".join(result.assumptions)


def test_a_holdout_takes_any_model():
    X, y = two_gaussians(np.random.default_rng(0), 600, 2)
    model = KNeighborsClassifier().fit(X[:300], y[:300])
    result = rd.certify_model(model, X[300:], y[300:], data="holdout")
    assert result.bound == pytest.approx(
        1 - rd.select(rd.evaluate({"": model}, X[300:], y[300:])).best.bound
    )


def test_a_torch_network_both_ways():
    torch = pytest.importorskip("torch")
    X, y = two_gaussians(np.random.default_rng(0), 20_000, 2, separation=3)
    network = torch.nn.Sequential(
        torch.nn.Linear(2, 2, bias=False), torch.nn.ReLU(), torch.nn.Linear(2, 1, bias=False)
    )
    network[0].weight.data = torch.tensor([[1.0, 0], [-1, 0]])
    network[2].weight.data = torch.tensor([[1.0, -1]])
    assert (
        rd.certify_model(network, X, y, data="holdout").bound < classical(network, X, y).bound < 0.5
    )


def test_bad_calls():
    X, y = mixed_frame()
    X = X[["size", "age"]]
    fitted = LogisticRegression().fit(X, y)
    cases = [
        ("not fitted", LogisticRegression(), X, y, {}),
        ("feature names", fitted, X[["age", "size"]], y, {}),
        ("not among the classes", fitted, X, 2 * y - 1, {}),
        ("unbounded", Ridge().fit(X, y), X, y, {}),
        ("unbounded", fitted, X, y, {"loss": "logistic"}),
        ("outside the declared range", Ridge().fit(X, y), X, y, {"bounds": (0, 0.5)}),
        ("semidefinite", SVC(kernel="sigmoid").fit(X, y), X, y, {}),
        ("does not cover KNeighbors", KNeighborsClassifier().fit(X, y), X, y, {}),
    ]
    for message, model, inputs, labels, options in cases:
        with pytest.raises(rd.InputError, match=message):
            classical(model, inputs, labels, **options)


class Unknown:
    """A type that no list of ours trusts."""


@pytest.fixture
def files(tmp_path):
    X, y = mixed_frame(3000)
    columns = make_column_transformer((StandardScaler(), ["size"]), (OneHotEncoder(), ["colour"]))
    model = make_pipeline(columns, LogisticRegression()).fit(X, y)
    skops.io.dump(model, tmp_path / "model.skops")
    X.assign(label=y).iloc[:, ::-1].to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path, rd.certify_model(model, X, y, data="training")


def test_the_command_matches_the_function(cli, files):
    folder, expected = files
    arguments = ("model", folder / "model.skops", folder / "rows.csv", "--target", "label")
    run = cli(*arguments, "--data", "training", "--json", "--output", folder / "plot.png")
    assert json.loads(run.out)["bound"] == pytest.approx(expected.bound)
    assert cli(*arguments, "--data", "training", "--require", 0.01).status == 3
    assert "no hold-out" in cli(*arguments, "--data", "holdout").err
    assert cli(*arguments).status == 2


def test_unsafe_or_unusable_files_are_refused(cli, files, monkeypatch):
    folder, _ = files

    def error(model, target="label"):
        run = cli(
            "model", folder / model, folder / "rows.csv", "--target", target, "--data", "holdout"
        )
        assert run.status == 2
        return run.err

    (folder / "pickled.skops").write_bytes(pickle.dumps(LogisticRegression()))
    skops.io.dump(Unknown(), folder / "unknown.skops")
    assert "can run code" in error("pickled.skops")
    assert "not trusted" in error("unknown.skops")
    assert "line 2, column 'age'" in error("model.skops", target="age")
    monkeypatch.setattr("rademacher.core.extras.find_spec", lambda _: None)
    assert 'pip install ".[sklearn]"' in error("model.skops")
