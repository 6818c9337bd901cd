import copy

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier
from tasks_with_truth import coin_flips, two_gaussians

import rademacher as rd
from rademacher.models.routes.twin import require_no_familiarity


def by_twin(model, X, y, fresh, refit=None):
    options = {"unlabelled": fresh, "refit": refit, "rng": 0}
    return rd.certify_model(model, X, y, data="training", method="twin", **options)


def test_a_refit_with_a_head_start_is_refused():
    rng = np.random.default_rng(0)
    (X, y), (fresh, _) = (coin_flips(rng, 500, 5) for _ in range(2))
    forest = RandomForestClassifier(15, random_state=0).fit(X, y)
    refits = [
        lambda *_: copy.deepcopy(forest),
        lambda *_: DecisionTreeClassifier(random_state=0).fit(X, y),
        lambda *rows: copy.deepcopy(forest).set_params(warm_start=True, n_estimators=17).fit(*rows),
    ]
    for refit in refits:
        with pytest.raises(rd.InputError, match="new, untrained model"):
            by_twin(forest, X, y, fresh, refit)


def test_fine_tuning_is_refused():
    rng = np.random.default_rng(0)
    (X, y), (fresh, _) = (two_gaussians(rng, 1000, 2) for _ in range(2))
    model = SGDClassifier(learning_rate="constant", eta0=0.01, random_state=0).fit(X, y)
    with pytest.raises(rd.InputError, match="does not start from nothing"):
        by_twin(model, X, y, fresh, lambda *rows: copy.deepcopy(model).partial_fit(*rows))
    with pytest.raises(rd.InputError, match="changed the model"):
        by_twin(model, X, y, fresh, lambda *rows: FrozenEstimator(model.partial_fit(*rows)))


def test_a_twin_that_is_surer_of_the_held_out_rows_is_refused():
    rng = np.random.default_rng(0)
    (X, y), (fresh, _) = (coin_flips(rng, 300, 5) for _ in range(2))
    with pytest.raises(rd.InputError, match="much surer"):
        require_no_familiarity(SVC(gamma=5).fit(X, y), X, fresh)


@pytest.mark.parametrize(
    "build", [LogisticRegression, SVC, DecisionTreeClassifier, lambda: KNeighborsClassifier(25)]
)
def test_honest_refits_are_let_through(build):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        (X, y), (fresh, _) = (two_gaussians(rng, 500, 2) for _ in range(2))
        fresh = fresh[np.argsort(fresh[:, 0])]
        assert by_twin(build().fit(X, y), X, y, fresh, build().fit).bound < 0.45


def test_copies_among_the_unlabelled_rows_are_told_from_discrete_features():
    rng = np.random.default_rng(0)
    (X, y), (fresh, _) = two_gaussians(rng, 500, 2), two_gaussians(rng, 5000, 2)
    model = LogisticRegression().fit(X, y)
    with pytest.raises(rd.InputError, match="unlabelled rows are repeated"):
        by_twin(model, X, y, np.tile(fresh[:200], (5, 1)))
    for digits in (0, 1, 2):
        assert by_twin(model, X.round(digits), y, fresh.round(digits)).bound < 0.3


@pytest.mark.parametrize(
    ("model", "method", "bounds"),
    [
        (make_pipeline(StandardScaler(), Ridge()), "cell", (0, 1)),
        (Ridge(), "rademacher", (0, 1)),
        (SVR(), "rademacher", (0, 1)),
        (LogisticRegression(), "cell", None),
        (AdaBoostClassifier(n_estimators=3), "cell", None),
        (GradientBoostingClassifier(n_estimators=3), "cell", None),
    ],
)
def test_a_form_must_give_the_models_own_predictions(model, method, bounds):
    X, y = two_gaussians(np.random.default_rng(0), 300, 2)
    X = (X + 100).astype(np.float32)
    options = {"data": "training", "method": method, "bounds": bounds}
    assert rd.certify_model(model.fit(X, y), X, y, **options).n == 300
    honest = model.predict
    model.predict = lambda X: 1 - honest(X)
    with pytest.raises(rd.InputError, match="do not follow from its weights"):
        rd.certify_model(model, X, y, **options)
