import itertools
import math

import numpy as np
import pytest
from scipy import stats

import rademacher as rd
from rademacher.core.errors import InputError
from rademacher.inequalities.codes import integers_nats
from rademacher.models.routes.coded import tensor_nats

torch = pytest.importorskip("torch")


def linear(weights):
    network = torch.nn.Linear(len(weights), 1, bias=False)
    network.weight.data = torch.tensor(np.array([weights]), dtype=torch.float32)
    return network


def certify(network, X, y, steps=1.0, **options):
    return rd.certify_model(network, X, y, data="training", weight_steps=steps, **options)


def sign_rule(seed, n, columns, signal):
    """Fit weights of +-1 to Gaussian classes. Return the network, its rows and its exact risk."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    X = rng.normal(size=(n, columns)) + signal * (2 * y[:, None] - 1)
    weights = np.sign((2 * y - 1) @ X)
    risk = stats.norm.cdf(-signal * weights.sum() / math.sqrt(columns))
    return linear(weights), X.astype(np.float32), y, risk


@pytest.mark.parametrize(
    ("shape", "largest"), [((1, 1), 200), ((2,), 15), ((2, 2), 3), ((2, 3), 1), ((1, 2, 3), 1)]
)
def test_kraft_inequality(shape, largest):
    arrays = itertools.product(range(-largest, largest + 1), repeat=math.prod(shape))
    total = sum(math.exp(-tensor_nats(np.reshape(array, shape))) for array in arrays)
    assert 0.05 < total <= 1


def test_empty_rows_and_sparse_columns_shorten_the_code():
    weights = np.zeros((16, 256))
    weights[:8, :32] = np.random.default_rng(0).integers(-2, 3, size=(8, 32))
    entropy = 8 * 32 * math.log(5)
    assert entropy < tensor_nats(weights) < 1.15 * entropy < integers_nats(weights)


def test_covers_a_known_risk_that_the_bound_without_the_code_misses():
    misses = uncorrected_misses = 0
    for seed in range(40):
        network, X, y, risk = sign_rule(seed, n=200, columns=60, signal=0.06)
        certificate = certify(network, X, y)
        errors = round(200 * certificate.empirical)
        assert certificate.bound < 0.8
        misses += certificate.bound < risk
        uncorrected_misses += stats.beta.ppf(0.95, errors + 1, 200 - errors) < risk
    assert misses <= 2
    assert uncorrected_misses >= 20


def test_coin_flips_are_never_certified_below_a_half():
    for seed in range(20):
        network, X, y, _ = sign_rule(seed, n=300, columns=100, signal=0.0)
        certificate = certify(network, X, y)
        assert certificate.empirical < 0.45
        assert certificate.bound >= 0.5


@pytest.mark.parametrize("step", [1.0, None])
def test_the_bound_pays_for_the_code_and_the_search(step):
    network, X, y, _ = sign_rule(0, n=500, columns=10, signal=0.4)
    certificate = certify(network, X, y, {"weight": step}, method="coded", tried=1000, delta=0.05)
    nats = 0 if step is None else tensor_nats(network.weight.detach().numpy())
    tail = stats.binom.logcdf(round(500 * certificate.empirical), 500, certificate.bound)
    assert tail == pytest.approx(math.log(0.05 / 1000) - nats, abs=1e-3)


def test_weights_off_the_grid_are_refused():
    _, X, y, _ = sign_rule(0, n=20, columns=2, signal=1.0)
    with pytest.raises(InputError, match=r"weight.* holds 0\.75, not a whole multiple of 0\.5"):
        certify(linear([0.5, 0.75]), X, y, 0.5)


@pytest.mark.parametrize("names", [["weight"], ["scale"], ["weight", "scale", "bias"]])
def test_every_parameter_and_buffer_must_be_named(names):
    network, X, y, _ = sign_rule(0, n=20, columns=2, signal=1.0)
    network.register_buffer("scale", torch.ones(2))
    with pytest.raises(InputError, match=r"must name exactly these tensors: .*weight.*scale"):
        certify(network, X, y, dict.fromkeys(names, 1.0))
