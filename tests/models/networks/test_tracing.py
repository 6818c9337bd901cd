"""Reading a model's layers: faithfully, with valid norms, and without touching it."""

import copy
import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from rademacher.core.budget import Budget
from rademacher.core.errors import InputError
from rademacher.models.fitted.ask import Predictor
from rademacher.models.networks.bounds import certify_network
from rademacher.models.networks.capacities import capacities
from rademacher.models.networks.norms import layer_norms
from rademacher.models.networks.trace import is_network, trace

torch = pytest.importorskip("torch")
nn = torch.nn

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(20, 4)), RNG.integers(2, size=20)


def pair(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


def explicit(module, shape):
    with torch.no_grad():
        basis = torch.eye(math.prod(shape), dtype=torch.float64).reshape(-1, *shape)
        return module(basis).flatten(1).T.numpy()


@given(pair(1, 4), pair(1, 3), pair(1, 2), pair(0, 2), pair(3, 7), st.integers(1, 2), st.booleans())
def test_convolution_norms_against_the_explicit_matrix(
    kernel, stride, dilation, padding, size, groups, ones
):
    assume(all(np.add(size, np.multiply(2, padding)) > np.multiply(dilation, kernel)))
    torch.manual_seed(sum(kernel + size))
    conv = nn.Conv2d(2, 4, kernel, stride, padding, dilation, groups, bias=False).double()
    if ones:
        nn.init.ones_(conv.weight)
    matrix = explicit(conv, (2, *size))
    (norms,) = layer_norms(trace(conv, np.ones((1, 2, *size))).network)
    assert math.exp(norms.log_spectral) >= np.linalg.norm(matrix, 2)
    assert math.exp(norms.log_frobenius) == pytest.approx(np.linalg.norm(matrix))
    assert math.exp(norms.log_largest_row) == pytest.approx(np.linalg.norm(matrix, np.inf))
    assert math.exp(norms.log_row_sum) == pytest.approx(np.linalg.norm(matrix, axis=1).sum())


def test_a_reshaped_kernel_would_understate_the_norm():
    conv = nn.Conv2d(1, 1, 3, padding=1, bias=False).double()
    nn.init.ones_(conv.weight)
    (norms,) = layer_norms(trace(conv, np.ones((1, 1, 12, 12))).network)
    assert conv.weight.norm() == 3
    assert 8.6 < np.linalg.norm(explicit(conv, (1, 12, 12)), 2) < math.exp(norms.log_spectral) < 9.1


@pytest.mark.parametrize(
    ("pool", "gain"),
    [
        (nn.MaxPool2d(2), 1),
        (nn.MaxPool2d(3, 2, padding=1, ceil_mode=True), 2),
        (nn.MaxPool2d(3, 1), 3),
        (nn.MaxPool2d((2, 1), 2, dilation=2), 2**0.5),
        (nn.AdaptiveMaxPool2d((3, None)), 2**0.5),
        (nn.AvgPool2d(2), None),
        (nn.AvgPool2d(3, 2, padding=1, ceil_mode=True), None),
        (nn.AvgPool2d(3, 2, padding=1, count_include_pad=False), None),
        (nn.AdaptiveAvgPool2d(3), None),
    ],
    ids=str,
)
def test_pooling_counts_towards_the_next_layer(pool, gain):
    identity = nn.Conv2d(1, 1, 1, bias=False)
    nn.init.ones_(identity.weight)
    network = trace(nn.Sequential(pool, identity), RNG.normal(size=(5, 1, 8, 7))).network
    expected = gain or np.linalg.norm(explicit(pool, (1, 8, 7)), 2)
    assert math.exp(layer_norms(network)[0].log_spectral) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
def test_every_supported_module_is_reproduced_and_left_unchanged():
    twice = nn.utils.parametrizations.spectral_norm(nn.Linear(5, 5))
    model = nn.Sequential(
        nn.BatchNorm2d(2),
        nn.Sequential(nn.Conv2d(2, 4, (2, 3), padding="same"), nn.BatchNorm2d(4), nn.ReLU(True)),
        *(nn.Dropout2d(), nn.Flatten(2), nn.Conv1d(4, 2, 3, padding="valid"), nn.Sigmoid()),
        *(nn.Flatten(), nn.BatchNorm1d(20, affine=False), nn.utils.weight_norm(nn.Linear(20, 5))),
        *(nn.Tanh(), twice, nn.LeakyReLU(), twice),
    )
    images = torch.randn(20, 2, 3, 4, requires_grad=True)
    model(3 * images + 1)
    model[2].eval()
    state, seed = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    modes = [module.training for module in model.modules()]

    assert len(capacities(model, images, torch.tensor(Y), margin=1).layers) == 7
    found, traced = Predictor(model).outputs(images), trace(model, images)
    assert [module.training for module in model.modules()] == modes
    assert torch.equal(seed, torch.get_rng_state())
    torch.testing.assert_close(model.state_dict(), state, rtol=0, atol=0)
    assert all(weight.requires_grad for weight in model.parameters())
    expected = pytest.approx(model.eval()(images).detach().numpy(), abs=1e-5)
    assert found == expected
    assert traced.network.outputs(traced.inputs) == expected


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


@pytest.mark.parametrize(
    ("module", "words"),
    [
        (Residual(nn.Linear(4, 4)), r"1 \(Residual\).*custom forward"),
        (nn.GELU(), "GELU.*not supported"),
        (nn.LayerNorm(4), "LayerNorm"),
        (nn.Softmax(1), r"model\[:-1\]"),
        (nn.LeakyReLU(2.0), "negative_slope"),
        (nn.BatchNorm1d(4, track_running_stats=False), "track_running_stats"),
        (nn.Conv1d(1, 1, 3, padding=1, padding_mode="reflect"), "reflect"),
        (nn.Linear(3, 2), "cannot take X"),
        (nn.Sequential(nn.Unflatten(1, (2, 2)), nn.Linear(2, 1)), "Linear needs flat"),
    ],
)
def test_anything_else_is_refused_by_name(module, words):
    with pytest.raises(InputError, match=words):
        capacities(nn.Sequential(nn.Linear(4, 4), module), X, Y)


def test_hooks_may_watch_but_not_change():
    model = nn.Sequential(nn.Linear(4, 3), nn.ReLU(), nn.Linear(3, 2))
    model[0].register_forward_hook(lambda *_: None)
    assert "hooks on '0'" in certify_network(model, X, Y, Budget(0.05)).assumptions[-1]
    model[2].register_forward_hook(lambda module, given, result: 1.001 * result)
    with pytest.raises(InputError, match="Remove the hooks on '0', '2'"):
        capacities(model, X, Y)


def test_outputs_of_any_module():
    model = Residual(nn.Linear(4, 4), nn.GELU()).to(torch.bfloat16)
    rows = torch.randn(2500, 4, dtype=torch.bfloat16)
    found = Predictor(model).outputs(rows)
    assert found == pytest.approx(model(rows).float().detach().numpy(), abs=0.05)
    tokens = nn.Sequential(nn.EmbeddingBag(9, 1, max_norm=0.1), nn.Flatten(0))
    weight = tokens[0].weight.clone()
    assert Predictor(tokens).outputs([[1, 2], [3, 8]]).shape == (2, 1)
    assert torch.equal(tokens[0].weight, weight)
    assert is_network(model)
    assert not is_network(X)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"y": Y + 1}, "'2' .int., which is not among the classes"),
        ({"y": Y[1:]}, "X has 20 rows and y has 19"),
        ({"X": X * np.nan}, "finite"),
        ({"margin": 0}, "above 0"),
        ({"input_norm": 1}, "must bound every possible input"),
        ({"network": nn.Sequential(nn.Linear(4, 2), nn.Tanh()), "input_norm": 9}, "cannot be used"),
        ({"network": nn.Linear(4, 2, device="meta")}, "load its weights"),
        ({"network": nn.Sequential(*[nn.Linear(4, 4)] * 501)}, "between 1 and 500"),
        ({"network": nn.ReLU()}, "no layer with weights"),
        ({"network": "model.pt"}, "not a 'str'"),
    ],
)
def test_bad_input(change, words):
    with pytest.raises(InputError, match=words):
        capacities(**{"network": nn.Linear(4, 2), "X": X, "y": Y} | change)
