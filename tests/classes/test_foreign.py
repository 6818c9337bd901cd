"""A user's own class: means in place of sums are refused, and small honest classes are not."""

import numpy as np
import pytest

import rademacher as rd

N = 600
X = np.random.default_rng(0).uniform(-0.5, 0.5, (N, 3))


class Own(rd.FunctionClass):
    def __init__(self, suprema, bounds, n=N):
        self.suprema, self.bounds, self.n = suprema, bounds, n


def ball(radius):
    return lambda signs: radius * np.linalg.norm(signs @ X, axis=1)


MEANS = {
    "all signs": (lambda s: np.abs(s).mean(axis=1), (-1, 1)),
    "all subsets": (lambda s: (s > 0).mean(axis=1), (0, 1)),
    "prefixes": (lambda s: s.cumsum(axis=1).max(axis=1, initial=0) / s.shape[1], (0, 1)),
    "constants": (lambda s: 50 * np.abs(s.mean(axis=1)), (-50, 50)),
    "away from zero": (lambda s: np.where(s > 0, 5, -2).mean(axis=1), (2, 5)),
}
HONEST = {
    "zeros": (lambda s: np.zeros(len(s)), (0, 1)),
    "one function": (lambda s: s @ X[:, 0], (-1, 1)),
    "one spike": (lambda s: 0.3 * s[:, 7], (0, 1)),
    "sparse indicators": (lambda s: s.max(axis=1, initial=0), (0, 1)),
    "a tiny ball": (ball(1e-3), (-1e-3, 1e-3)),
    "a negligible ball in a wide range": (ball(1e-6), (-1, 1)),
    "float32": (lambda s: s.astype("f4") @ np.full(N, 0.1, "f4"), (0, 0.1)),
}


@pytest.mark.parametrize("n", [20, 601, 20_000])
@pytest.mark.parametrize("name", MEANS)
def test_means_are_refused(name, n):
    means = Own(*MEANS[name], n)
    for function_class in (means, 2 * means + 1):
        with pytest.raises(rd.InputError, match="sum, not the mean"):
            rd.certify(function_class)
    with pytest.raises(rd.InputError, match="sum, not the mean"):
        rd.risk_bound(means, loss="absolute", bounds=(0, 1))


@pytest.mark.parametrize("name", HONEST)
def test_small_honest_classes_are_certified(name):
    found = rd.certify(Own(*HONEST[name]))
    assert not found.vacuous
    assert found.notes == ()


def test_a_class_that_only_looks_like_means_has_both_ways_out():
    loose = Own(ball(1e-3), (-1, 1))
    with pytest.raises(rd.InputError, match="narrow its bounds"):
        rd.certify(loose)
    insisted = rd.certify(loose, complexity=rd.monte_carlo(loose))
    assert "seems to return means" in insisted.notes[0]
    assert rd.certify(Own(ball(1e-3), (-1e-3, 1e-3)), bounds=(-1, 1)).notes == ()
    assert "seems to return means" in rd.population_complexity(lambda _: loose, samples=2).notes[0]


def test_small_sums_can_be_vouched_for_in_a_risk_bound():
    loose, asked = Own(ball(1e-3), (-1, 1)), {"loss": "margin", "margin": 0.5}
    with pytest.raises(rd.InputError, match="returns_sums = True"):
        rd.risk_bound(loose, **asked)
    loose.returns_sums = True
    complexity = rd.risk_bound(loose, **asked, draws=200, rng=0).complexity
    assert complexity == pytest.approx(2 * rd.monte_carlo(loose, draws=200, rng=0).mean)


def test_what_a_class_lacks_is_named():
    unsized = Own(ball(1), (-1, 1))
    with pytest.raises(TypeError, match="Unsized has no attribute n"):
        rd.certify(type("Unsized", (rd.FunctionClass,), {"suprema": unsized.suprema})())
    with pytest.raises(TypeError, match="Idle has no method suprema or search"):
        rd.certify(type("Idle", (rd.FunctionClass,), {"n": 5})())


def test_a_minimum_is_refused():
    with pytest.raises(rd.InputError, match="cannot be a maximum"):
        rd.monte_carlo(Own(lambda s: (s @ X).min(axis=1), (-1, 1)))


def test_a_scalar_is_told_to_be_one_value_per_draw():
    with pytest.raises(rd.InputError, match="one value per draw"):
        rd.certify(Own(lambda s: (s @ X).max(), (-1, 1)))


def test_draws_that_average_below_zero_are_shown_as_zero():
    single = Own(*HONEST["one function"])
    drawn = min((rd.monte_carlo(single, rng=seed) for seed in range(8)), key=lambda d: d.mean)
    assert drawn.mean < 0
    assert float(drawn) == rd.certify(single, complexity=drawn).value == 0
    assert "-0." not in repr(drawn)
