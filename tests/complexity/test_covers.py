import itertools
import math

import numpy as np
import pytest
from scipy import integrate, stats

import rademacher as rd
from rademacher.complexity.covers import expected_maxima, listed

TIED = np.array([[2, 0], [0, 1], [2, 1], [1, 3], [5, 0], [3, 2], [4, 2]])


def test_reference_values():
    found = rd.covering(rd.Thresholds([1, 2, 3, 4]))
    assert (found.cover(0.5), found.packing(0.5)) == (3, 3)
    assert [found.cover(eps) for eps in (0, 0.499, 0.71)] == [5, 5, 1]
    # Three thresholds are sqrt(1/2) apart.
    assert found.sudakov.value == pytest.approx(0.846284 / 4, abs=1e-6)


def test_expected_maxima():
    exact = [1 / math.sqrt(math.pi), 1.5 / math.sqrt(math.pi)]
    large = integrate.quad(lambda x: 1 - stats.norm.cdf(x) ** 4000, 0, 12, epsabs=1e-12)[0]
    assert expected_maxima(np.array([2, 3, 4000])) == pytest.approx([*exact, large], rel=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_covers_cover_packings_pack_and_the_bounds_hold(seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(3, size=(6, 9))[:, rng.integers(9, size=12)].astype(float)
    family = rd.Finite(table)
    found = rd.covering(family)
    apart = np.sqrt(np.mean((table[:, :, None] - table[:, None]) ** 2, axis=0))
    for eps in np.unique(apart):
        assert apart[list(found.order[: found.cover(eps)])].min(axis=0).max() <= eps
        pairs = itertools.combinations(found.order[: found.packing(eps)], 2)
        assert all(apart[pair] > eps for pair in pairs)
    gaussian = (rng.normal(size=(5000, 6)) @ table).max(axis=1).mean() / 6
    assert 0.5 * gaussian < found.sudakov.value < gaussian
    assert rd.exact(family).value < found.dudley.value


def test_both_bounds_on_two_functions():
    found = rd.covering(rd.Finite(np.tile([0.0, 1.0], (400, 1))))
    # Sudakov's bound is attained. Both functions are within 1/2 of their mean.
    assert found.sudakov.value == pytest.approx(1 / math.sqrt(2 * math.pi * 400))
    assert found.dudley.value == pytest.approx(12 * math.sqrt(math.log(2) / 400) / 4)


def test_dudley_is_the_integral_at_its_best_lower_end():
    n, z = 20, np.arange(20)
    found = rd.covering(rd.Thresholds(z))
    table = z[:, None] < np.arange(n + 1)
    spread = np.sqrt(np.mean((table - table.mean(axis=1, keepdims=True)) ** 2, axis=0)).max()
    x, step = np.linspace(0, spread / 2, 2000, retstep=True)
    heights = 12 * np.sqrt(np.log([found.cover(each) for each in x]) / n)
    by_hand = 4 * x + step * np.cumsum(heights[::-1])[::-1]
    assert found.dudley.value == pytest.approx(by_hand.min(), rel=2e-3)


@pytest.mark.parametrize(
    "family",
    [
        rd.Thresholds(TIED[:, 0]),
        *(rd.Intervals(TIED[:, 0], count=count) for count in (1, 2, 10**9)),
        rd.Stumps(TIED),
        rd.Stumps(np.ones((7, 1))),
    ],
)
def test_a_listing_has_the_suprema_of_its_class(family):
    signs = np.array(list(itertools.product((-1, 1), repeat=7)))
    assert np.array_equal((signs @ listed(family)).max(axis=1), family.suprema(signs))


@pytest.mark.parametrize("unit", [1e-200, 1e90])
def test_units_do_not_matter(unit):
    plain, scaled = (rd.covering(rd.Finite(TIED * each)) for each in (1.0, unit))
    assert scaled.dudley.value / unit == pytest.approx(plain.dudley.value)
    assert scaled.sudakov.value / unit == pytest.approx(plain.sudakov.value)


def test_one_function_and_the_plots():
    from rademacher.report.figure import as_image

    found = rd.covering(rd.Finite(np.ones((3, 2))))
    assert (found.cover(0), found.dudley.value, found.sudakov.value) == (1, 0, 0)
    assert "1 function" in str(found)
    assert b"Covering numbers" in as_image(found, "svg")
    assert b"critical radius" in as_image(rd.critical_radius(rd.L2Ball(TIED)), "svg")


def test_the_floor_supports_no_certificate():
    family = rd.Thresholds(np.arange(9))
    floor = rd.covering(family).sudakov
    for keyword in ("complexity", "population_complexity"):
        with pytest.raises((TypeError, rd.InputError)):
            rd.certify(family, **{keyword: floor})


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (rd.Thresholds(np.arange(10**5)), "limited to 447 functions"),
        (rd.Intervals(np.arange(1000), count=400), "limited to 4,000 functions"),
        (rd.Stumps(np.arange(9000).reshape(1000, 9)), "would list 17,984"),
        (rd.L2Ball(TIED), "cannot be listed"),
        (rd.Finite(TIED * 1e200), "Change the units"),
    ],
)
def test_refusals(family, message):
    with pytest.raises(rd.InputError, match=message):
        rd.covering(family)
