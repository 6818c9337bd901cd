"""Unions of intervals and Lipschitz balls, against brute force and a linear programme."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

import rademacher as rd
from rademacher.classes import lipschitz_ball, ordered


def unions(z, count):
    """List every union of at most `count` intervals, one column each."""
    levels, rank = np.unique(z, return_inverse=True)
    sets = np.array(list(itertools.product([0, 1], repeat=len(levels))))
    return sets[(np.diff(sets, prepend=0) == 1).sum(axis=1) <= count][:, rank].T


def by_programme(weights, moves):
    eye = np.eye(len(moves))
    differences = (eye[:, None] - eye[None]).reshape(-1, len(moves))
    return -linprog(-weights, A_ub=differences, b_ub=moves.ravel(), bounds=(0, 1)).fun


def test_reference_values():
    assert rd.exact(rd.Intervals(range(6), count=2)).value == pytest.approx(185 / 384)
    for z, value in [([0, 0.5, 1], 3 / 8), ([0, 0.25, 0.5, 1], 5 / 16)]:
        distances = np.abs(np.subtract.outer(z, z))
        assert rd.exact(rd.LipschitzBall(z, constant=1)).value == pytest.approx(value)
        assert rd.exact(rd.LipschitzBall(distances=distances, constant=1)).value == pytest.approx(
            value
        )


@pytest.mark.parametrize("count", [1, 2, 3, 50])
def test_unions_of_intervals_match_brute_force(count):
    rng = np.random.default_rng(count)
    for n in [1, 2, 5, 9, 11, 11, 11]:
        z, weights = rng.integers(0, 9, n), rng.normal(size=(20, n))
        family, table = rd.Intervals(z, count=count), unions(z, count)
        assert family.maximise_weighted(weights) == pytest.approx((weights @ table).max(axis=1))
        assert (family.suprema(np.sign(weights)) == (np.sign(weights) @ table).max(axis=1)).all()
        assert rd.exact(family).value <= rd.upper_bound(family).value + 1e-12
    assert np.exp(family.log_patterns(9)) == pytest.approx(unions(range(9), count).shape[1])


def test_monte_carlo_and_the_largest_gap_use_every_interval():
    family = rd.Intervals([0.1, 0.1, 0.5, 0.9], count=2)
    # Two single points hold 3/4 of the sample and no mass; two gaps hold 0.8 and no example.
    assert family.largest_gaps(lambda t: np.clip(t, 0, 1)) == pytest.approx((0.8, 0.75))
    family = rd.Intervals(range(12), count=3)
    assert rd.monte_carlo(family, rng=0).mean == pytest.approx(rd.exact(family).value, abs=0.01)


def test_lipschitz_suprema_match_a_linear_programme():
    rng = np.random.default_rng(0)
    for constant in [0, 0.3, 1, 2.5, 40] * 4:
        n = rng.integers(1, 10)
        points, weights = rng.integers(0, 7, (n, 2)) / 6, rng.normal(size=(1, n))
        line, plane = cdist(points[:, :1], points[:, :1]), cdist(points, points)
        for family, distances in [
            (rd.LipschitzBall(points[:, 0], constant=constant), line),
            (rd.LipschitzBall(distances=plane, constant=constant), plane),
        ]:
            signs, moves = np.sign(weights), constant * distances
            assert family.suprema(signs)[0] == pytest.approx(
                by_programme(signs[0], moves), abs=1e-9
            )
            assert family.maximise_weighted(weights)[0] == pytest.approx(
                by_programme(weights[0], moves), abs=1e-9
            )
            assert rd.exact(family).value <= rd.upper_bound(family).value + 1e-12


def test_the_sweep_and_the_assignment_agree_on_a_long_line():
    rng = np.random.default_rng(1)
    z, signs = rng.random((150, 1)).round(2), rng.choice([-1, 1], (10, 150))
    line = rd.LipschitzBall(z[:, 0], constant=5)
    metric = rd.LipschitzBall(distances=cdist(z, z), constant=5)
    assert line.suprema(signs) == pytest.approx(metric.suprema(signs))
    mean = rd.monte_carlo(line, draws=200, rng=0).mean
    assert all(mean < rd.upper_bound(each).value < 2.5 * mean for each in (line, metric))


def test_the_closed_form_pays_for_the_level_and_for_the_moves():
    # One group: E max(sum, 0) = 1/2, and the second point can move by 0.2.
    assert rd.upper_bound(rd.LipschitzBall([0, 1], constant=0.2)).value == pytest.approx(0.35)
    metric = rd.LipschitzBall(distances=[[0, 1], [1, 0]], constant=0.2)
    assert rd.upper_bound(metric).value == pytest.approx(0.35)


def test_a_lipschitz_certificate_covers_where_one_functions_bound_does_not():
    rng, n, covered, uncorrected = np.random.default_rng(2), 60, 0, 0
    grid = np.linspace(0, 1, 200)
    truth = rd.LipschitzBall(grid, constant=100)
    for _ in range(20):
        rows = rng.integers(0, len(grid), n)
        gap = truth.maximise_weighted(np.bincount(rows, minlength=200)[None] / n - 1 / 200)[0]
        family = rd.LipschitzBall(grid[rows], constant=100)
        covered += gap <= rd.certify(family, sides=1, draws=32, rng=0).deviation
        uncorrected += gap <= np.sqrt(np.log(20) / (2 * n))
    assert covered == 20
    assert uncorrected < 5


@pytest.mark.parametrize(
    ("distances", "complaint"),
    [
        ([[0, 1, 4], [1, 0, 1], [4, 1, 0]], r"triangle inequality: \[0, 2\] is 4.*point 1 is 2"),
        ([[0, 1], [2, 0]], "symmetric"),
        ([[0, -1], [-1, 0]], "negative"),
        ([[1, 1], [1, 1]], "from itself"),
        ([[0, 1, 2]], "n by n"),
        (None, "either z"),
    ],
)
def test_what_is_no_metric_is_refused(distances, complaint):
    with pytest.raises(rd.InputError, match=complaint):
        rd.LipschitzBall(distances=distances, constant=1)


def test_rounded_distances_get_through():
    z = np.random.default_rng(3).random((60, 1))
    assert rd.LipschitzBall(distances=cdist(z, z).astype(np.float32), constant=1).n == 60


def test_too_large_a_search_is_refused_and_the_bound_remains(monkeypatch):
    monkeypatch.setattr(lipschitz_ball, "MOST_METRIC_POINTS", 50)
    monkeypatch.setattr(ordered, "_MOST_STEPS", 50)
    z = np.linspace(0, 1, 400)[:, None]
    metric = rd.LipschitzBall(distances=cdist(z, z), constant=1)
    for family in [metric, 2 * metric, rd.Intervals(z[:, 0], count=2)]:
        with pytest.raises(rd.InputError, match=r"too long.*upper_bound"):
            rd.monte_carlo(family)
        with pytest.raises(rd.InputError, match=r"too long.*upper_bound"):
            family.maximise_weighted(z.T)
        assert not rd.certify(family).vacuous


def test_points_keep_their_precision_and_names():
    frame = pd.DataFrame({"age": [2**60, 2**60 + 1], "columns": [1, 2]})
    assert rd.Stumps(frame).feature_names == ("age", "columns")
    assert rd.Thresholds(frame["age"]).feature_names == ("age",)
    assert rd.Intervals(frame["age"]).points.tolist() == [[2**60], [2**60 + 1]]
    assert rd.Stumps(frame.to_numpy()).feature_names is None


@pytest.mark.parametrize(
    ("points", "constant", "expected"),
    [
        (np.array([2**62, 2**62 + 1]), 0.5, 0.375),
        (np.array([2**64 - 2, 2**64 - 1], np.uint64), 0.5, 0.375),
        (np.array([-(2**63), 2**63 - 1]), 2.0**-65, 0.375),
        (np.array([-128, 127], np.int8), 1 / 510, 0.375),
        (np.array([False, True]), 0.5, 0.375),
        (np.array([-(2.0**1023), 2.0**1023]), 2.0**-1025, 0.375),
        (np.array([-1e308, 1e308]), 1e300, 0.5),
        (np.array([-1e308, 1e308]), 0, 0.25),
    ],
)
def test_extreme_gaps_need_no_extended_precision(points, constant, expected, monkeypatch):
    monkeypatch.setattr(np, "longdouble", np.float64)
    assert rd.exact(rd.LipschitzBall(points, constant=constant)).value == pytest.approx(expected)
