"""What `best_rule` pays, against values worked out apart from it."""

import math

import numpy as np
import pytest
from growth_limit import error_limit
from scipy import stats

import rademacher as rd
from rademacher.complexity.randomness import Stream, row_uniforms
from rademacher.core.budget import Budget
from rademacher.tasks.rules.methods import compression_limit

N = 200
GRID = np.random.default_rng(0).integers(0, 10, (N, 3)).astype(float)
NOISE = np.arange(N) % 17 == 0
HALF = (GRID[:, 0] <= 4) ^ NOISE


def limit(errors, rows, level):
    return pytest.approx(stats.beta.isf(level, errors + 1, rows - errors), abs=1e-7)


def marked(seed):
    draws = row_uniforms(seed, Stream.SPLIT, start=0, rows=N, width=1)[:, 0]
    return draws <= np.sort(draws)[N // 5 - 1]


@pytest.mark.parametrize(("ties", "expected"), [(1, 0.251420), (20, 0.234235)])
def test_compression_reference_values(ties, expected):
    found = compression_limit(10, 100, shapes=2, ties=[ties], budget=Budget(0.05))
    assert found.value == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("F", "y", "shapes", "cuts"),
    [
        (rd.Thresholds(GRID[:, 0]), HALF, 2, [(0, 4)]),
        (rd.Thresholds(GRID[:, 0]), NOISE, 2, [(0, 9)]),
        (rd.Stumps(GRID), HALF, 8, [(0, 4)]),
        (rd.Stumps(GRID), NOISE, 8, []),
        (rd.Intervals(GRID[:, 0]), abs(GRID[:, 0] - 4) <= 2, 2, [(0, 2), (0, 6)]),
        (rd.Intervals(GRID[:, 0]), NOISE, 2, [(0, 0), (0, 9)]),
        (rd.Rectangles(GRID[:, :2]), (GRID[:, :2] > 3).all(1), 2, [(0, 4), (0, 9), (1, 4), (1, 9)]),
        (rd.Trees(GRID), HALF ^ (GRID[:, 1] <= 5), 2 + 3 * 64, [(0, 4), (1, 5), (1, 5)]),
    ],
)
def test_compression_pays_for_shapes_and_cuts_less_ties(F, y, shapes, cuts):
    best, c = rd.best_rule(F, y, allow_repeats=True), len(cuts)
    ties = math.prod(int((GRID[:, column] == value).sum()) for column, value in cuts)
    credit = (1 + ties / (1 + c * math.log(N))) / 2
    assert best.bound == limit(best.errors, N - c, 0.05 * credit / (shapes * N**c))


def test_the_prior_pays_its_weight_and_counts_only_the_other_rows():
    best, aside = rd.best_rule(rd.Stumps(GRID), HALF, method="prior", rng=3), marked(3)
    below = [x <= cut for x in GRID[aside].T for cut in np.unique(x)[:-1]]
    below.append(np.ones(aside.sum(), dtype=bool))
    errors = (np.vstack([below, np.logical_not(below)]) != HALF[aside]).sum(axis=1)
    wrong = best.predict(GRID) != HALF
    weights = [
        np.exp(-wrong[aside].sum() / s) / np.exp(-errors / s).sum() for s in (1, 2, 4, 8, 16)
    ]
    assert best.bound == limit(wrong[~aside].sum(), 160, 0.05 * np.mean(weights))


def test_the_prior_cuts_only_at_the_values_set_aside():
    z = np.arange(N)
    for seed in range(5):
        best = rd.best_rule(rd.Thresholds(z), z < 77, method="prior", rng=seed)
        assert best.structure.conditions[0].cut in z[marked(seed)]


def test_a_split_never_picks_on_the_rows_that_it_counts():
    # The fifth says the opposite of the rest, and only the fifth may be heard.
    y = (GRID[:, 0] <= 4) ^ ~marked(3) ^ NOISE
    best = rd.best_rule(rd.Stumps(GRID), y, method="split", rng=3)
    errors = (best.predict(GRID) != y)[~marked(3)].sum()
    assert (best.picked_on, best.certified_on, best.certified_errors) == (40, 160, errors)
    assert best.bound == limit(errors, 160, 0.05)
    assert best.vacuous


@pytest.mark.parametrize(
    ("F", "patterns"),
    [
        (rd.Thresholds(GRID[:, 0]), lambda m: 2 * (m + 1)),
        (rd.Intervals(GRID[:, 0]), lambda m: 2 * (1 + m * (m + 1) / 2)),
        (rd.Rectangles(GRID[:, :2]), lambda m: 2 * sum(math.comb(m, i) for i in range(5))),
        (rd.Stumps(GRID), lambda m: 2 + 6 * (m - 1)),
    ],
)
def test_growth_pays_for_both_labellings(F, patterns):
    best = rd.best_rule(F, HALF, method="growth")
    assert best.bound == error_limit(best.errors, N, lambda m: math.log(patterns(m)), level=0.05)
