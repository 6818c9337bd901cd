"""Full bounds: their values, their coverage, and their silence on noise."""

import itertools
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulation import covers
from sklearn.neural_network import MLPClassifier, MLPRegressor

from rademacher.core.budget import Budget
from rademacher.core.errors import InputError
from rademacher.models.networks import bounds
from rademacher.models.networks.bounds import certify_network, output_class
from rademacher.models.networks.capacities import capacities
from rademacher.models.networks.trace import trace
from rademacher.models.risk import margin_bound, round_up

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def blobs(rng, n, d, shift):
    y = rng.integers(2, size=n)
    X = rng.normal(size=(n, d))
    X[:, 0] += shift * (2 * y - 1)
    return X, y


def mlp(X, y, **options):
    defaults = {"max_iter": 60, "solver": "lbfgs", "random_state": 0, "hidden_layer_sizes": 6}
    return MLPClassifier(**defaults | options).fit(X, y)


@pytest.mark.parametrize("link", ["ReLU", "Tanh"])
def test_coverage_where_the_risk_is_known(dense, torch, link):
    rng, misses, uncorrected, informative = np.random.default_rng(0), 0, 0, 0
    for n, d, shift in [(60, 200, 0.3), (4000, 3, 2.0)] * 20:
        X, y = blobs(rng, n, d, shift)
        w = (2 * y - 1) @ X / n
        # With either link, this has the sign of w . x.
        model = dense([[w / 4, -w / 4], [[1, -1]]], link=getattr(torch.nn, link))
        risk = stats.norm.sf(shift * w[0] / np.linalg.norm(w))
        certificate = certify_network(model, X, y, Budget(0.05))
        misses += certificate.high < risk
        uncorrected += certificate.estimate + math.sqrt(math.log(20) / (2 * n)) < risk
        informative += certificate.high < 0.5
    assert covers(misses, 40)
    assert not covers(uncorrected, 40)
    assert informative == 20


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
def test_memorised_coin_flips_certify_nothing(activation):
    X, y = blobs(np.random.default_rng(0), 300, 300, 0.0)
    model = mlp(X, y, activation=activation)
    certificate = certify_network(model, X, y, Budget(0.05))
    assert certificate.estimate == pytest.approx(1 - model.score(X, y))
    assert certificate.estimate < 0.02
    assert certificate.high >= 0.5
    assert not any(measure.vacuous is False for measure in capacities(model, X, y).measures)


def test_pac_bayes_by_hand(dense):
    n = 100_000
    fit = bounds.Classification(trace(dense([[[1]]]), np.ones((n, 1))), np.ones(n, int))
    log_t, nats = round_up(0.0)
    divergence = 882 * math.log(4) * math.exp(2 * log_t)
    proof = bounds.pac_bayes_bound(fit, 1.0, Budget(0.05).paying(300, "a code"))
    assert proof.high == pytest.approx(
        4 * math.sqrt((divergence + math.log(6 * n / 0.05) + nats + 300) / (n - 1))
    )


def test_each_bound_gets_its_radius_and_complexity(dense, torch, monkeypatch):
    seen = []

    def spy(margins, budget, **given):
        seen.append((math.exp(given["log_radius"]), given["unit_complexity"], budget.nats))
        return margin_bound(margins, budget, **given)

    monkeypatch.setattr(bounds, "margin_bound", spy)
    X, y = np.tile([3.0, 4.0], (100, 1)), np.zeros(100)
    weights = [[[3, 0], [0, 4]], [[1, 2], [0, 0], [0, 0]]]
    certify_network(dense(weights), X, y, Budget(0.05).paying(2.0, "a code"))
    (first, cost), (second, more) = round_up(math.log(7 / 4)), round_up(0.0)
    spread = (math.exp(first * 2 / 3) + math.exp(second * 2 / 3)) ** 1.5
    covering = 48 * 50 * spread * math.sqrt(math.log(18)) * math.log(100) / 100
    assert seen == [
        pytest.approx((3 + 8, 6 * 40 * math.sqrt(2 * math.log(8)) / 100, 2)),
        pytest.approx((5 * 5**0.5, 6 * 2 * 50 / 100, 2)),
        pytest.approx((4 * 5**0.5, covering, 2 + cost + more)),
    ]

    seen.clear()
    model = dense(weights, [[1, 1], [2, 0, 0]], link=torch.nn.Sigmoid)
    certify_network(model, X, y, Budget(0.05))
    log_limit, cost = round_up(math.log(5))
    constants = math.comb(100, 50) / 2**100
    hidden = math.exp(log_limit) * 40 * math.sqrt(2 * math.log(6)) / 100
    assert seen == [pytest.approx((5, 6 * (hidden / 4 + 1.5 * constants), cost))]


def test_the_regression_class_holds_the_network_and_bounds_a_search(dense):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10, 2))
    model = dense([[[1, -2], [3, 0]], [[2, -1]]], [[1, -1], [5]])
    log_radius, complexity = output_class(model, X)
    assert math.exp(log_radius) == pytest.approx(2 * 4 + 1 * 4 + 5)
    units = rng.normal(size=(3, 500)) ** 5
    values = np.maximum(np.c_[X, np.ones(10)] @ (units / np.abs(units).sum(axis=0)), 0)
    signs = np.array(list(itertools.product([-1, 1], repeat=10)))
    assert complexity / 4 < np.abs(signs @ values).max(axis=1).mean() / 10 <= complexity


def test_delta_is_shared_and_extra_nats_cost_something():
    X, y = blobs(np.random.default_rng(0), 4000, 2, 3.0)
    model = mlp(X, y, alpha=10)
    plain = certify_network(model, X, y, Budget(0.05))
    declared = certify_network(model, X, y, Budget(0.05), input_norm=20)
    assert [spend.delta for spend in plain.ledger.spends] == pytest.approx([0.05 / 3] * 3)
    assert len(declared.ledger.spends) == 4
    alone = min(measure.bound for measure in capacities(model, X, y).measures[:3])
    coded = certify_network(model, X, y, Budget(0.05).paying(30, "a code"))
    assert alone < plain.high < declared.high < coded.high < 1


def test_mlps_take_their_own_labels_and_columns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 3)).astype(np.float32), columns=list("abc"))
    y = rng.choice(["x", "y", "z"], 60)
    model = mlp(X, y)
    assert capacities(model, X, y).error == pytest.approx(1 - model.score(X, y))
    regressor = MLPRegressor(hidden_layer_sizes=3, max_iter=5).fit(X, X["a"])
    assert trace(regressor, X).outputs[:, 0] == pytest.approx(regressor.predict(X), abs=1e-5)
    for network, rows, words in [
        (model, X[["b", "a", "c"]], "in order"),
        (model, X[["a"]], "fitted on 3 columns"),
        (MLPClassifier(), X, "not fitted"),
        (mlp(X, X > 0), X, "one of two or more"),
        (regressor, X, "regressor"),
    ]:
        with pytest.raises(InputError, match=words):
            capacities(network, rows, y)


def test_convolutions_get_no_certificate(torch):
    model = torch.nn.Sequential(torch.nn.Conv1d(1, 2, 3), torch.nn.Flatten())
    with pytest.raises(InputError, match=r"Conv1d.*held-out"):
        certify_network(model, np.ones((2, 1, 3)), [0, 1], Budget(0.05))


def test_the_extras_are_not_imported():
    code = (
        "import sys, rademacher.models.networks.capacities;"
        "sys.exit('torch' in sys.modules or 'sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
