import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, minmax_scale, scale

import rademacher as rd
from rademacher.models.fitted.ask import Predictor
from rademacher.models.fitted.observed import observe
from rademacher.models.fitted.walk import is_stock
from rademacher.models.guards.batches import require_row_wise
from rademacher.models.question import ModelQuestion

X = np.random.default_rng(0).normal(size=(600, 4))
Y = (X[:, 0] > 0).astype(int)


class Rule:
    classes_ = (0, 1)

    def __init__(self, predict):
        self.predict = predict


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, np.ndarray.tolist])
@pytest.mark.parametrize("function", [scale, minmax_scale, lambda X: stats.rankdata(X, axis=0)])
def test_a_step_that_reads_the_batch_is_refused(function, container):
    model = make_pipeline(FunctionTransformer(function), LogisticRegression()).fit(X, Y)
    with pytest.raises(rd.InputError, match="depend on the batch"):
        rd.certify_model(model, container(X), Y, data="holdout")


@pytest.mark.parametrize("level", [0.5, 0.98])
def test_labels_from_a_quantile_of_the_batch_are_refused(level):
    with pytest.raises(rd.InputError, match="depend on the batch"):
        require_row_wise(Predictor(Rule(lambda X: X[:, 0] > np.quantile(X[:, 0], level)), "top"), X)


@pytest.mark.parametrize(("function", "honest"), [(scale, False), (np.tanh, True)])
def test_regressors(function, honest):
    model = make_pipeline(FunctionTransformer(function), Ridge()).fit(X, Y)
    if honest:
        assert rd.certify_model(model, X, Y, data="holdout", bounds=(0, 1)).bound < 0.1
    else:
        with pytest.raises(rd.InputError, match="depend on the batch"):
            rd.certify_model(model, X, Y, data="holdout", bounds=(0, 1))


def test_a_randomized_model_is_let_through():
    rng = np.random.default_rng(1)
    for noise in np.geomspace(0.01, 3, 40):
        model = Rule(lambda X, noise=noise: X[:, 0] + noise * rng.normal(size=len(X)) > 0)
        assert rd.certify_model(model, X, Y, data="holdout").bound < 0.55


def test_only_models_with_no_function_are_taken_on_trust():
    assert is_stock(make_pipeline(StandardScaler(), Ridge()))
    assert not is_stock(make_pipeline(FunctionTransformer(scale), Ridge()))
    assert not is_stock(Rule(np.sign))


def test_networks():
    torch = pytest.importorskip("torch")
    nn = torch.nn
    torch.manual_seed(0)

    def network(**options):
        return nn.Sequential(nn.Linear(4, 32), nn.BatchNorm1d(32, **options), nn.Linear(32, 2))

    with pytest.raises(rd.InputError, match="depend on the batch"):
        rd.certify_model(network(track_running_stats=False), X, Y, data="holdout")
    for honest in (network(), network().bfloat16()):
        assert rd.certify_model(honest, X, Y, data="holdout").n == len(Y)


def test_the_unclipped_loss_is_recorded():
    model = Ridge().fit(X, Y)
    observed = observe(model, X, Y, ModelQuestion(bounds=(0, 1)))
    assert observed.unclipped == pytest.approx(np.mean((model.predict(X) - Y) ** 2))
    assert observed.unclipped > observed.losses.mean()
