"""Slices pay 13, 1, 5 and 1 twentieths of delta, and each slice only its weight of those."""

import numpy as np
import pytest
from payments.reference_limits import binomial_limits, gaffke_limits, spent
from scipy import optimize

import rademacher as rd

DELTA, N = 0.08, 1000
LOWER, UPPER, OVERALL, REST = np.array([13, 1, 5, 1]) / 20
ROW = np.arange(N)


def labels(inside):
    return np.where(inside, "in", "out")


def search(losses, features, **options):
    return rd.slices(
        losses, features, better="lower", **{"delta": DELTA, "bounds": (0, 1)} | options
    )


def test_the_ledger_lists_the_four_parts():
    result = search(ROW % 2, {"a": labels(ROW < 100)})
    assert spent(*result.ledger) == pytest.approx(DELTA * np.array([LOWER, UPPER, OVERALL, REST]))


FIRST = ROW < 100
GAPS = np.where(ROW < 800, ROW, np.nan)
ONE, OTHER = labels(ROW < 300), labels(FIRST | (ROW >= 800))
UNRELATED = labels(ROW // 5 % 2 == 0)
# Each end of a numeric column has half its weight, or 2/5 beside gaps, in fiftieths by fraction.
# The cut at a tenth has five of them. A cut at a common value leaves half to the levels.
WEIGHTS = {
    "a level, by its rows": ({"a": labels(FIRST)}, 1, FIRST, 0.1),
    "one column of two": ({"a": labels(FIRST), "b": UNRELATED}, 1, FIRST, 0.1 / 2),
    "a column that offers nothing": (
        {"a": labels(FIRST), "b": [f"u{row}" for row in ROW]},
        1,
        FIRST,
        0.1 / 2,
    ),
    "one depth of two": ({"a": labels(FIRST), "b": UNRELATED}, 2, FIRST, 0.1 / 2 / 2),
    "one pair of three": ({"a": ONE, "b": OTHER, "c": UNRELATED}, 2, FIRST, 0.1 / 2 / 3),
    "a cut from below": ({"x": ROW}, 1, FIRST, 1 / 2 * 5 / 50),
    "a cut from above": ({"x": -ROW}, 1, FIRST, 1 / 2 * 5 / 50),
    "a cut beside gaps": ({"x": GAPS}, 1, ROW < 80, 2 / 5 * 5 / 50),
    "the gaps": ({"x": GAPS}, 1, ROW >= 800, 1 / 5 * 0.2),
    "a cut that two fractions share": ({"x": ROW // 100}, 1, ROW < 200, 1 / 2 * 10 / 50 / 2),
    "a common value": ({"x": ROW // 100}, 1, ROW // 100 == 4, 1 / 2 * 0.1),
    "a cut within a level": (
        {"x": ROW, "a": UNRELATED},
        2,
        (ROW < 200) & (UNRELATED == "in"),
        1 / 2 * (1 / 2 * 5 / 50) * 0.5,
    ),
}


@pytest.mark.parametrize(("features", "depth", "inside", "weight"), WEIGHTS.values(), ids=WEIGHTS)
def test_an_interval_pays_its_weight_of_each_end(features, depth, inside, weight):
    losses = np.where(inside, ROW % 5 != 2, ROW % 15 == 0)
    (found,) = search(losses, features, depth=depth, top=1).findings
    size, errors = inside.sum(), losses[inside].sum()
    assert found.n == size
    assert found.low == pytest.approx(binomial_limits(errors, size, DELTA * LOWER * weight)[0])
    assert found.high == pytest.approx(binomial_limits(errors, size, DELTA * UPPER * weight)[1])


def test_an_interval_of_real_scores_pays_the_same():
    scores = np.repeat([2, 4.5, 7, 7], [50, 30, 20, 900])
    (found,) = rd.slices(scores, {"a": labels(FIRST)}, bounds=(2, 7), delta=DELTA).findings
    low, _ = gaffke_limits((50, 30, 20), DELTA * UPPER * 0.1)
    _, high = gaffke_limits((50, 30, 20), DELTA * LOWER * 0.1)
    assert (found.low, found.high) == pytest.approx((2 + 5 * low, 2 + 5 * high), abs=5e-5)


def assert_found_once_above(reference, losses, size, floor):
    """The first rows are a finding from the delta at which their floor passes `reference`."""
    features = {"a": labels(np.arange(N) < size), "b": ["same"] * N}
    weight = size / N / 2
    limit = optimize.brentq(
        lambda delta: floor(delta * LOWER * weight) - reference(delta), 1e-4, 0.45, rtol=1e-4
    )
    assert [f.n for f in search(losses, features, depth=1, delta=1.01 * limit).findings] == [size]
    assert not search(losses, features, depth=1, delta=0.99 * limit).findings


def test_a_small_slice_must_pass_the_overall_limit_at_its_share():
    assert_found_once_above(
        lambda delta: binomial_limits(210, N, delta * OVERALL)[1],
        np.repeat([1, 0, 1, 0], [35, 45, 175, 745]),
        80,
        lambda level: binomial_limits(35, 80, level)[0],
    )


def test_a_small_slice_of_real_losses_must_pass_it_too():
    assert_found_once_above(
        lambda delta: gaffke_limits((700, 130, 170), delta * OVERALL)[1],
        np.repeat([0, 0.5, 1, 0, 0.5, 1], [35, 15, 30, 665, 115, 140]),
        80,
        lambda level: gaffke_limits((35, 15, 30), level)[0],
    )


def test_a_large_level_must_pass_the_limit_of_its_rest_at_its_share():
    assert_found_once_above(
        lambda delta: binomial_limits(60, 400, delta * REST * 0.6 / 2)[1],
        np.repeat([1, 0, 1, 0], [156, 444, 60, 340]),
        600,
        lambda level: binomial_limits(156, 600, level)[0],
    )
