"""pass@K and pass^K cost nothing beyond the bound on a mean, with one row for each example."""

import pytest

import rademacher as rd


def test_the_floor_of_pass_at_2_from_four_tries():
    right = [0, 1, 2, 3, 3, 4]
    table = {"id": [f"q{k}" for k in range(6) for _ in range(4)]}
    table["a"] = [int(attempt < c) for c in right for attempt in range(4)]
    result = rd.select(table, reduce="pass@2")
    assert (result.n, result.best.estimate) == (6, pytest.approx(13 / 18))
    # The exact floor is 0.352779, and ours is computed from below.
    assert 0.35276 < result.best.bound < 0.35278
