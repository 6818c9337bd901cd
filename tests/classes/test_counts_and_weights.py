"""Counts of patterns, suprema for real weights, and the list of known bounds."""

import math

import numpy as np
import pytest

import rademacher as rd
from rademacher.classes import formulas
from rademacher.classes.base import as_builtin
from rademacher.complexity.rules import known_bounds

RNG = np.random.default_rng(0)
X = RNG.integers(0, 5, (9, 2))
Z, REAL, BITS = X[:, 0], RNG.normal(size=(9, 4)), RNG.random((9, 5)) < 0.5
BELOW = 1.0 * (Z[:, None] <= np.arange(-1, 5))
SIDES = 2.0 * (X[:, :, None] <= np.arange(-1, 5)).reshape(9, -1) - 1


class Everything(rd.FunctionClass):
    bounds = (0, 1)

    def __init__(self, n, **claims):
        self.n = n
        vars(self).update(claims)

    def suprema(self, signs):
        return np.maximum(signs, 0).sum(axis=1)


class Prefixes(Everything):
    def suprema(self, signs):
        return signs.cumsum(axis=1).max(axis=1, initial=0)


LISTED = [
    (rd.Thresholds(Z), BELOW),
    (rd.Stumps(X), np.hstack([SIDES, -SIDES])),
    (rd.Finite(BITS), BITS),
    (rd.L1Ball(REAL, radius=2), np.hstack([2 * REAL, -2 * REAL])),
    (rd.Hull(1 - 3 * rd.Thresholds(Z) | rd.Finite(REAL)), np.hstack([1 - 3 * BELOW, REAL])),
    (rd.Subset(rd.Finite(BELOW[:, :3]), of=rd.Thresholds(Z)), BELOW[:, :3]),
    (rd.Lipschitz(np.abs, rd.Finite(REAL), constant=1), np.abs(REAL)),
    (rd.Thresholds(Z) | rd.Finite(BITS), np.hstack([BELOW, BITS])),
]


@pytest.mark.parametrize(("family", "table"), LISTED)
def test_weighted_suprema_match_brute_force_in_any_blocks(family, table, monkeypatch):
    monkeypatch.setattr("rademacher.classes.family._BLOCK_CELLS", 20)
    weights = np.random.default_rng(1).normal(size=(30, 9))
    assert family.maximise_weighted(weights) == pytest.approx((weights @ table).max(axis=1))


def test_weighted_suprema_of_round_balls():
    weights = np.random.default_rng(1).normal(size=(5, 9))
    for ball in [rd.L2Ball(REAL, radius=3), rd.KernelBall(REAL @ REAL.T, radius=3)]:
        expected = 3 * np.linalg.norm(weights @ REAL, axis=1)
        assert ball.maximise_weighted(weights) == pytest.approx(expected)


def test_a_custom_class_must_opt_in_to_real_weights():
    weights = np.array([[2.5, -1.0, 3.0]])
    with pytest.raises(rd.InputError, match="real_weights = True"):
        (2 * Everything(3)).maximise_weighted(weights)
    assert (2 * Everything(3, real_weights=True)).maximise_weighted(weights) == [11]


@pytest.mark.parametrize(
    ("family", "patterns", "dimension"),
    [
        (rd.Thresholds(Z), 101, 1),
        (rd.Intervals(Z), 5051, 2),
        (rd.Stumps(X), 398, 3),
        (rd.Finite(np.hstack([BITS, BITS])), 10, 3),
        (rd.Thresholds(Z) | 1 - rd.Thresholds(Z), 202, 3),
        (2 * rd.Thresholds(Z) - 1 | rd.Stumps(X), 499, 4),
        (rd.Subset(Everything(9), of=rd.Thresholds(Z)), 101, 1),
        (rd.Subset(rd.Finite(BELOW, bounds=(0, 1)), of=rd.Intervals(Z)), 6, 2),
        (rd.Lipschitz(lambda f: 1 - f, rd.Finite(BITS), constant=1, bounds=(0, 1)), 5, 2),
    ],
)
def test_counts_pass_through_the_algebra(family, patterns, dimension):
    assert math.exp(family.log_patterns(100)) == pytest.approx(patterns)
    assert family.vc_dimension == dimension
    assert rd.risk_bound(family, loss="zero-one").deviation > 0


@pytest.mark.parametrize(
    "family",
    [
        rd.Hull(rd.Thresholds(Z)),
        rd.Hull(rd.Finite(BITS)) | rd.Thresholds(Z),
        rd.Subset(rd.Hull(rd.Thresholds(Z)), of=rd.Thresholds(Z)),
        rd.Subset(rd.Finite(BELOW / 2), of=rd.Thresholds(Z)),
        rd.Subset(Everything(9, bounds=(0, 2)), of=rd.Thresholds(Z)),
        rd.Thresholds(Z) | rd.Stumps(X),
        rd.Thresholds(Z) + rd.Thresholds(Z),
        rd.Thresholds(Z) + Z,
        0 * rd.Thresholds(Z),
        rd.Thresholds(Z) + 1e20,
        rd.Finite(BELOW / 2, bounds=(0, 1)),
        rd.LipschitzBall(Z, constant=1),
        as_builtin(Everything(9, vc_dimension=9)),
    ],
)
def test_a_class_with_other_values_has_no_count_and_no_zero_one_loss(family):
    assert family.log_patterns(100) is None
    assert family.vc_dimension is None
    with pytest.raises(rd.InputError, match="zero-one"):
        rd.risk_bound(family, loss="zero-one")


def test_a_custom_count_is_an_assumption_that_combinators_gather():
    claimed = Prefixes(500, binary=True, vc_dimension=1)
    counted = Prefixes(500, binary=True, log_growth=lambda m: math.log(m + 1))
    union = claimed | counted | claimed | rd.Thresholds(range(500))
    assert len(union.assumptions) == 2
    assert "VC dimension is at most 1" in union.assumptions[0]
    assert math.exp(union.log_patterns(99)) == pytest.approx(400)
    assert rd.upper_bound(claimed).value == pytest.approx(math.sqrt(math.log(501) / 1000))
    assert rd.Thresholds(Z).assumptions == ()
    assert rd.risk_bound(Prefixes(500, binary=True), loss="zero-one", rng=0).deviation < 0.2


def test_a_false_claim_is_refused():
    with pytest.raises(rd.InputError, match="fits random signs too well"):
        rd.upper_bound(Everything(200, binary=True, vc_dimension=3))
    halves = Everything(200, binary=True, suprema=lambda signs: (signs > 0).sum(axis=1) / 2)
    with pytest.raises(rd.InputError, match="binary = True"):
        rd.risk_bound(halves, loss="zero-one")


def test_sauers_bound_against_whole_numbers():
    for m, dimension in [(0, 0), (5, 0), (5, 5), (5, 9), (40, 7), (10**12, 30)]:
        patterns = sum(math.comb(m, i) for i in range(dimension + 1))
        assert formulas.log_sauer(m, dimension) == pytest.approx(math.log(patterns))


def test_weighted_massart_is_the_least_over_t_and_beats_the_plain_bound():
    table = np.random.default_rng(2).normal(size=(12, 30)) * np.geomspace(0.05, 1, 30)
    t = np.linspace(0.01, 4, 4000)[:, None]
    centres = [table.mean(axis=1), (table.min(axis=1) + table.max(axis=1)) / 2]
    squares = [((table - centre[:, None]) ** 2).sum(axis=0) for centre in centres]
    least = min((np.log(np.exp(t**2 * s / 2).sum(axis=1)) / t[:, 0]).min() for s in squares) / 12
    weighted, plain = known_bounds(rd.Finite(table))[:2]
    assert weighted.value == pytest.approx(least, rel=1e-5)
    assert rd.exact(rd.Finite(table)).value < weighted.value < 0.9 * plain.value


@pytest.mark.parametrize("family", [family for family, _ in LISTED] + [rd.L2Ball(REAL)])
def test_every_known_bound_holds_and_the_least_is_the_answer(family):
    steps = known_bounds(family)
    assert len(steps) > 1
    assert steps[0].value >= rd.exact(family).value - 1e-12
    assert steps[0].value == pytest.approx(rd.upper_bound(family).value)


def test_simple_bounds_stand_beside_better_ones():
    _, massart, trivial = (step.value for step in known_bounds(rd.Thresholds(range(100))))
    assert (massart, trivial) == pytest.approx((math.sqrt(math.log(101) / 200), 0.5))
    steps = known_bounds(rd.L1Network(REAL, radii=[3, 5], link="tanh"))
    (product,) = (step.value for step in steps if "Theorem 7" in step.rule)
    assert product == pytest.approx(6 * 10 * rd.upper_bound(rd.L1Ball(REAL)).value)
