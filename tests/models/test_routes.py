import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulation import covers
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    AdaBoostClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_selection import SelectFpr
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from tasks_with_truth import coin_flips, linear_risk, two_gaussians

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.inequalities import codes
from rademacher.inequalities.binomial import clopper_pearson_in_nats
from rademacher.models.fitted import trees
from rademacher.models.fitted.observed import observe
from rademacher.models.fitted.training import Training
from rademacher.models.fitted.trees import Splits
from rademacher.models.holdout import holdout_bound
from rademacher.models.question import ModelQuestion
from rademacher.models.routes.split_codes import describe_splits

MODELS = {
    "tree": ("occam", lambda: DecisionTreeClassifier(max_leaf_nodes=24, random_state=0)),
    "random tree": ("occam", lambda: ExtraTreeClassifier(max_leaf_nodes=60, random_state=0)),
    "logistic cell": ("cell", LogisticRegression),
    "logistic shift": ("shift", LogisticRegression),
    "stumps": ("cell", lambda: AdaBoostClassifier(n_estimators=20, random_state=0)),
    "booster": ("cell", lambda: GradientBoostingClassifier(n_estimators=6, learning_rate=0.5)),
    "histograms": ("cell", lambda: HistGradientBoostingClassifier(max_iter=4, learning_rate=0.5)),
    "rbf": ("shift", lambda: SVC(gamma=0.05)),
    "forest": ("oob", lambda: RandomForestClassifier(8, random_state=0)),
    "neighbours": ("twin", lambda: KNeighborsClassifier(1)),
}


def seen(model, X, y, **options):
    return rd.certify_model(model, X, y, data="training", **options)


def taken_apart(model, X, y):
    return Training(model, X, observe(model, X, y, ModelQuestion()))


def fresh_rows(route, X):
    return {"unlabelled": X, "rng": 0} if route == "twin" else {}


@pytest.mark.parametrize("kind", MODELS)
def test_each_route_covers_where_the_training_error_does_not(kind):
    route, make = MODELS[kind]
    rng = np.random.default_rng(0)
    # The population is these rows, so a model's risk is its error on them.
    X, y = two_gaussians(rng, 6000, 30, separation=1.2)
    misses = np.zeros(2)
    for _ in range(8):
        rows, others = rng.integers(6000, size=(2, 250))
        X_seen, y_seen = X[rows], y[rows]
        model = make().fit(X_seen, y_seen)
        bounds = [
            seen(model, X_seen, y_seen, method=route, **fresh_rows(route, X[others])).bound,
            holdout_bound(1.0 * (model.predict(X_seen) != y_seen), Budget(0.05), ceiling=1.0).high,
        ]
        misses += np.array(bounds) < 1 - model.score(X, y)
    assert covers(misses[0], 8)
    assert not covers(misses[1], 8)


@pytest.mark.parametrize("kind", MODELS)
def test_each_route_certifies_an_easy_task_and_never_coin_flips(kind):
    route, make = MODELS[kind]
    rng = np.random.default_rng(0)
    (X, y), (fresh, labels) = (two_gaussians(rng, 5000, 2, separation=2.5) for _ in range(2))
    model = make().fit(X, y)
    result = seen(model, X, y, **fresh_rows(route, fresh))
    assert 1 - model.score(fresh, labels) < {r.name: r.bound for r in result.routes}[route] < 0.35
    assert math.fsum(spend.delta for spend in result.ledger[0].spends) == pytest.approx(0.05)

    (X, y), (fresh, _) = (coin_flips(rng, 300, 100) for _ in range(2))
    noise = seen(make().fit(X, y), X, y, **fresh_rows(route, fresh))
    assert noise.empirical < 0.4
    assert noise.bound >= 0.5
    assert "20%" in noise.advice[-1]


def test_tight_linear_bounds_cover_an_exact_risk():
    rng, bounds, risks = np.random.default_rng(0), [], []
    for _ in range(30):
        X, y = two_gaussians(rng, 2000, 2)
        model = LogisticRegression().fit(X, y)
        bounds.append(seen(model, X, y).bound)
        risks.append(linear_risk(model.coef_[0], model.intercept_[0]))
    assert covers((np.array(bounds) < risks).sum(), 30)
    assert np.mean(bounds) < 2 * np.mean(risks)


def test_lasso_covers_its_exact_risk():
    rng, misses = np.random.default_rng(0), np.zeros(2)
    corners = np.array(list(itertools.product([0.0, 1.0], repeat=12)))
    chance = 0.2 + 0.6 * corners[:, 0]
    for _ in range(20):
        rows = rng.integers(len(corners), size=40)
        X, y = corners[rows], (rng.random(40) < chance[rows]).astype(float)
        model = Lasso(0.001).fit(X, y)
        risk = np.mean((model.predict(corners).clip(0, 1) - chance) ** 2) + 0.16
        result = seen(model, X, y, bounds=(0, 1), method="cell")
        misses += [result.bound < risk, result.empirical < risk]
    assert covers(misses[0], 20)
    assert not covers(misses[1], 20)


def test_weights_that_round_to_zero_still_count():
    # The largest weight is on a feature that is always zero, and the rest memorise coin flips.
    X, y = coin_flips(np.random.default_rng(0), 200, 400)
    X[:, 0] = 0
    model = LogisticRegression().fit(X, y)
    model.coef_[0, 0] = 1e6
    assert seen(model, X, y, method="cell").bound >= 0.5


def test_shift_with_three_classes():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=8000)
    X = rng.normal(size=(8000, 3)) + 5 * np.eye(3)[y]
    result = seen(LogisticRegression().fit(X, y), X, y)
    assert [route.name for route in result.routes] == ["shift", "rademacher"]
    assert result.bound == result.routes[0].bound < 0.15


def test_a_limit_at_a_level_below_any_float():
    limit = clopper_pearson_in_nats([100, 100], 10_000, nats=[20, 5000])
    tails = [np.logaddexp.reduce(stats.binom.logpmf(np.arange(101), 10_000, p)) for p in limit]
    assert -20.01 < tails[0] <= -20
    assert -5000.01 < tails[1] <= -5000


def test_codes_for_cuts_satisfy_krafts_inequality():
    pairs = list(itertools.product(range(-20, 21), repeat=2))
    for code in (codes.typical_nats, codes.large_integers_nats):
        assert 0.01 < sum(math.exp(-code(pair)) for pair in pairs) <= 1


def test_rows_that_a_cut_leaves_in_doubt_count_as_errors():
    splits = Splits(np.array([0]), np.array([2.5]))
    X = np.array([[1.0], [2.0], [2.7], [3.0], [np.nan]])
    assert describe_splits(splits, X, [np.arange(5)])[1].tolist() == [0, 0, 1, 0, 0]
    dense = np.random.default_rng(0).uniform(2, 3, (5000, 1))
    doubtful = describe_splits(Splits(np.array([0]), np.array([2.6])), dense, None)[1]
    assert 0 < doubtful.sum() < 20
    assert np.abs(dense[doubtful] - 2.6).max() < 0.01


@pytest.mark.parametrize("kind", ["booster", "histograms"])
def test_a_booster_is_the_sum_of_the_stages_that_are_coded(kind):
    X, y = two_gaussians(np.random.default_rng(0), 500, 3)
    if kind == "histograms":
        X[::7, 0] = np.nan
    model = MODELS[kind][1]().fit(X, y)
    start, stages = trees.boosting_stages(taken_apart(model, X, y))
    total = start + sum(stage.values[stage.leaves] for stage in stages)
    assert total == pytest.approx(model.decision_function(X))


def test_a_split_of_missing_from_present():
    X, y = coin_flips(np.random.default_rng(0), 2000, 1)
    X[y == 1] = np.nan
    assert seen(DecisionTreeClassifier().fit(X, y), X, y).bound < 0.01


def test_the_usual_pipeline_needs_nothing_declared():
    rng = np.random.default_rng(0)
    X, y = two_gaussians(rng, 6000, 1)
    frame = pd.DataFrame({"size": 900 + 40 * X[:, 0], "colour": rng.choice(["red", "blue"], 6000)})
    columns = make_column_transformer((StandardScaler(), ["size"]), (OneHotEncoder(), ["colour"]))
    pipeline = make_pipeline(columns, LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": [0.1, 1]}, cv=2).fit(frame, y)
    assert seen(search.best_estimator_, frame, y).bound < seen(search, frame, y).bound < 0.14
    assert seen(search, frame, y).bound == seen(search.best_estimator_, frame, y, tried=2).bound


@pytest.mark.filterwarnings("ignore:No features were selected")
def test_a_part_that_keeps_no_column_is_paid_for():
    X, y = two_gaussians(np.random.default_rng(0), 200, 30)
    parts = make_column_transformer(*((SelectFpr(alpha=1e-4), [j]) for j in range(30)))
    model = make_pipeline(parts, SVC()).fit(X, y)
    assert taken_apart(model, X, y).inputs.nats > 30 * math.log(2)


def test_repeated_rows_are_refused():
    X, y = coin_flips(np.random.default_rng(0), 100, 3)
    X, y = np.tile(X, (5, 1)), np.tile(y, 5)
    with pytest.raises(rd.InputError, match="400 of the 500 rows are copies"):
        seen(RandomForestClassifier(5).fit(X, y), X, y)


def test_a_twin_from_a_function():
    rng = np.random.default_rng(0)
    (X, y), (fresh, _) = (two_gaussians(rng, 2000, 2) for _ in range(2))
    frozen = FrozenEstimator(KNeighborsClassifier(15).fit(X, y))
    with pytest.raises(rd.InputError, match="Give refit"):
        seen(frozen, X, y, unlabelled=fresh)
    result = seen(frozen, X, y, unlabelled=fresh, refit=KNeighborsClassifier(15).fit)
    assert result.bound < 0.15
    again = seen(
        frozen, X, y, unlabelled=fresh, refit=KNeighborsClassifier(15).fit, rng=result.seed
    )
    assert again == result


def overwrite(X):
    X *= 2
    return X


def test_traps_are_refused():
    X, y = two_gaussians(np.random.default_rng(0), 200, 2)
    forest = RandomForestClassifier(3).fit(X, y)
    doubling = make_pipeline(FunctionTransformer(overwrite), LogisticRegression()).fit(X.copy(), y)
    leaky = GridSearchCV(make_pipeline(SVC()), {"svc": [FrozenEstimator(forest)]}, cv=2).fit(X, y)
    cases = [
        ("Give refit", leaky, X, y, {"unlabelled": X + 1}),
        ("weighted", RandomForestClassifier(3, class_weight="balanced").fit(X, y), X, y, {}),
        ("weighted", RandomForestClassifier(3).fit(X, y, sample_weight=1 + y), X, y, {}),
        ("bootstrap=False", ExtraTreesClassifier(3).fit(X, y), X, y, {}),
        ("same order", forest, X[::-1], y[::-1], {}),
        ("same order", forest, X[:100], y[:100], {}),
        ("training rows", forest, X, y, {"unlabelled": X}),
        ("grid cannot be used", forest, X, y, {"grid": range(9)}),
        ("depth 1", AdaBoostClassifier(DecisionTreeClassifier(max_depth=2)).fit(X, y), X, y, {}),
        ("overwrites", make_pipeline(StandardScaler(copy=False), SVC()).fit(X.copy(), y), X, y, {}),
        ("overwrites", doubling, X.copy(), y, {}),
        ("no classes_", Ridge().fit(X, y), X, y, {"threshold": 0.5}),
        ("unlabelled", KNeighborsClassifier().fit(X, y), X, y, {}),
    ]
    for message, model, inputs, labels, options in cases:
        with pytest.raises(rd.InputError, match=message):
            seen(model, inputs, labels, **options)


def test_lists_and_a_part_of_the_rows_are_ordinary_input():
    X, y = two_gaussians(np.random.default_rng(0), 300, 2)
    model = make_pipeline(FunctionTransformer(np.tanh), SVC()).fit(X, y)
    assert seen(model, X[:100].tolist(), y[:100]).bound == seen(model, X[:100], y[:100]).bound


def test_a_torch_module_with_its_own_rule_is_refused():
    torch = pytest.importorskip("torch")

    class Cautious(torch.nn.Sequential):
        classes_ = (0, 1)

        def predict(self, X):
            return (self(torch.tensor(X).float())[:, 0] > 3).int().numpy()

    X, y = two_gaussians(np.random.default_rng(0), 50, 2)
    with pytest.raises(rd.InputError, match="its own predict"):
        seen(Cautious(torch.nn.Linear(2, 1)), X, y)


def test_auto_goes_on_past_a_network_with_no_norm_bound():
    torch = pytest.importorskip("torch")

    class Custom(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.tensor([[1.0], [0.0]]))

        def forward(self, X):
            return X @ self.weight

    def refit(X, y):
        twin = Custom()
        twin.weight.data = torch.tensor((2.0 * y - 1) @ X).float()[:, None]
        return twin

    rng = np.random.default_rng(0)
    (X, y), (fresh, _) = (two_gaussians(rng, 2000, 2) for _ in range(2))
    by_twin = seen(Custom(), X, y, unlabelled=fresh, refit=refit, rng=0)
    by_code = seen(Custom(), X, y, weight_steps=1.0)
    assert [route.name for route in by_twin.routes + by_code.routes] == ["twin", "coded"]
    assert max(by_twin.bound, by_code.bound) < 0.15


def test_a_coded_network_answers_for_the_steps_before_it():
    torch = pytest.importorskip("torch")

    class Sign(torch.nn.Linear, BaseEstimator):
        classes_ = np.array([0, 1])

        def fit(self, X, y):
            self.weight.data.fill_(1)
            self.fitted_ = True
            return self

        def predict(self, X):
            return (X[:, 0] > 0).astype(int)

        def get_params(self, deep=True):
            return {}

    X, y = coin_flips(np.random.default_rng(0), 300, 250)
    model = make_pipeline(LinearDiscriminantAnalysis(), Sign(1, 1, bias=False)).fit(X, y)
    with pytest.raises(rd.InputError, match="LinearDiscriminantAnalysis learned"):
        seen(model, X, y, weight_steps=1.0)


def test_the_sign_of_an_infinite_threshold_is_paid_for():
    X = np.zeros((3, 1))
    nats = describe_splits(Splits(np.array([0]), np.array([-np.inf])), X, None)[0]
    assert nats == pytest.approx(math.log(2) + codes.subset_nats(1, 1) + math.log(2))


def test_a_booster_that_saw_one_class_is_vacuous():
    X, y = np.eye(9), np.zeros(9)
    assert seen(AdaBoostClassifier(n_estimators=2).fit(X, y), X, y).vacuous
