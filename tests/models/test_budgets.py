"""A model's ledger holds the levels that its bounds used, and cannot be overdrawn."""

import math

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.models.risk import margin_bound

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def blobs(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=400)
    return rng.normal(size=(400, 2)) + 4 * y[:, None], y


def spends(model, **options):
    X, y = blobs(0)
    return rd.certify_model(model.fit(X, y), X, y, data="training", **options).ledger[0].spends


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (LogisticRegression(), {}),
        (LogisticRegression(), {"method": "twin", "unlabelled": blobs(1)[0], "rng": 0}),
        (MLPClassifier(3, max_iter=5, random_state=0), {"method": "rademacher"}),
    ],
    ids=["routes", "a twin's two terms", "a network's norms"],
)
def test_taking_the_whole_where_a_part_is_due_overdraws(model, options, monkeypatch):
    assert sum(spend.delta for spend in spends(model, **options)) == pytest.approx(0.05)
    monkeypatch.setattr(Budget, "split", lambda whole, *weights: (whole,) * len(weights))
    with pytest.raises(ValueError, match="more than delta"):
        spends(model, **options)


def test_a_holdout_counts_the_models_tried():
    model = LogisticRegression().fit(*blobs(0))
    (spend,) = rd.certify_model(model, *blobs(1), data="holdout", tried=10).ledger[0].spends
    assert (spend.count, spend.level, spend.nats) == (10, pytest.approx(0.005), 0)


@pytest.mark.parametrize(
    ("model", "method", "count"),
    [
        (LogisticRegression(), "cell", 1),
        (LogisticRegression(), "shift", 52),
        (LogisticRegression(), "rademacher", 8),
        (RandomForestClassifier(3, random_state=0), "oob", 2),
        (GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2, 3]}, cv=2), "occam", 3),
    ],
)
def test_a_route_counts_its_own_choices_and_the_models_tried(model, method, count):
    (spend,) = spends(model, method=method, tried=10)
    assert (spend.count, spend.level) == (10 * count, pytest.approx(0.005 / count))


def test_a_grid_reports_the_nats_of_the_point_that_won():
    proof = margin_bound(np.ones(10_000), Budget(0.05), log_radius=1.0, unit_complexity=1e-12)
    (spend,) = proof.ledger.spends
    assert spend.nats > 0
    assert proof.high == pytest.approx(math.sqrt(2 * spend.total_nats / 10_000), rel=1e-4)
