"""Each search, and each sum over all rules, against a list of every rule."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

import rademacher as rd
from rademacher.tasks.rules.rule import Rule
from rademacher.tasks.rules.search import BoxSearch, CutGrid, StumpSearch, TreeSearch


def stumps(points, cuts):
    everywhere = np.ones(len(points), dtype=bool)
    below = [points[:, j] <= cut for j, own in enumerate(cuts) for cut in own]
    return [everywhere, ~everywhere, *below, *(~side for side in below)]


def trees(points, cuts):
    children = stumps(points, cuts)
    roots = [points[:, j] <= cut for j, own in enumerate(cuts) for cut in own]
    grown = itertools.product(roots, children, children)
    return [*children[:2], *(np.where(*each) for each in grown)]


def boxes(points, cuts):
    spans = [
        [(low < x) & (x <= high) for low, high in itertools.combinations([-9, *own, 9], 2)]
        for x, own in zip(points.T, cuts, strict=True)
    ]
    inside = [np.all(each, axis=0) for each in itertools.product(*spans)]
    return [*inside, *(~each for each in inside)]


def tied_sample(rng, features):
    n = rng.integers(2, 16)
    points = rng.integers(0, rng.integers(1, 6, features), (n, features)).astype(float)
    return points, rng.choice([-1.0, 1.0], n)


@pytest.mark.parametrize(
    ("search", "listed", "features"),
    [
        (StumpSearch, stumps, 3),
        (TreeSearch, trees, 2),
        (BoxSearch, boxes, 1),
        (BoxSearch, boxes, 2),
    ],
)
def test_searches_and_sums_equal_brute_force(search, listed, features):
    rng = np.random.default_rng(features)
    for trial in range(40):
        points, weights = tied_sample(rng, features)
        # Every other grid comes from only some rows, as the prior's does.
        grid = CutGrid.at(points[:: 1 + trial % 2], tuple("abc"))
        scores = np.array(listed(points, grid.cuts)) @ weights
        searched = search(grid, points, weights)
        found = searched.best()
        assert (Rule(found.regions, 1, 0).covers(points) == found.positive) @ weights == max(scores)
        for rate in (1.0, 1 / 16):
            assert searched.log_sum(rate) == pytest.approx(logsumexp(rate * scores), abs=1e-11)


@pytest.mark.parametrize("method", ["compression", "growth"])
@pytest.mark.parametrize(
    ("build", "listed", "features"),
    [
        (lambda X: rd.Thresholds(X[:, 0]), stumps, 1),
        (lambda X: rd.Intervals(X[:, 0]), boxes, 1),
        (rd.Rectangles, boxes, 2),
        (lambda X: rd.Trees(X, depth=1), stumps, 2),
        (rd.Trees, trees, 2),
    ],
)
def test_the_rule_returned_has_the_fewest_errors(build, listed, features, method):
    rng = np.random.default_rng(7)
    for _ in range(20):
        points, weights = tied_sample(rng, features)
        y = np.append([True, False], weights[2:] > 0)
        best = rd.best_rule(build(points), y, method=method)
        every = np.array(listed(points, [np.unique(x) for x in points.T]))
        assert best.errors == (every != y).sum(axis=1).min() == (best.predict(points) != y).sum()
        assert all(each.cut in points[:, each.column] for each in best.structure.conditions)


@pytest.mark.parametrize("search", [StumpSearch, TreeSearch, BoxSearch])
def test_sums_survive_scores_whose_exponentials_overflow(search):
    points, weights = np.repeat([[0.0], [1.0]], 2000, axis=0), np.repeat([-1.0, 1.0], 2000)
    total = search(CutGrid.at(points, ("x",)), points, weights).log_sum(1.0)
    assert 2000 <= total <= 2000 + np.log(16)
