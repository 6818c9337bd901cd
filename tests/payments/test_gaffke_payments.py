"""Gaffke's limit pays for its own arithmetic. On equal values its tail has a closed form."""

import math

import numpy as np
import pytest

from rademacher.inequalities import gaffke


def spare_nats(n, delta):
    """How far the log of the exact tail is below that of delta, for n losses of one half."""
    limit = gaffke.gaffke_upper(np.array([0.5]), np.array([float(n)]), delta=delta)
    return math.log(delta) - n * math.log(2 * (1 - limit))


@pytest.mark.parametrize("n", [3, 30])
def test_the_closest_search_keeps_a_millionth_of_a_nat_for_floating_point(monkeypatch, n):
    monkeypatch.setattr(gaffke, "_TOLERANCE", 1e-9)
    assert 1e-6 <= spare_nats(n, 0.05) < 2e-6


@pytest.mark.parametrize("n", [1, 2, 5, 40])
@pytest.mark.parametrize("nodes", [8, 16, 32, 64])
def test_a_sum_that_is_cut_short_pays_for_the_terms_left_out(monkeypatch, n, nodes):
    monkeypatch.setattr(gaffke, "_MOST_NODES", nodes)
    assert spare_nats(n, 0.05) >= 0


def test_the_tail_pays_twice_the_error_that_the_series_may_have(monkeypatch):
    monkeypatch.setattr(gaffke, "_SERIES_ERROR", 1e-3)
    assert spare_nats(40, 0.05) >= math.log1p(2e-3)
