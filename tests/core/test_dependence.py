"""The statistics of dependence, at values worked out by hand."""

from itertools import permutations, product

import numpy as np
import pytest

from rademacher.core import dependence
from rademacher.core.dependence import design_effect

SORTED = np.repeat([1.0, 0.0], [28, 12])


@pytest.mark.parametrize(("size", "effect"), [(1, 1), (4, 13 / 3), (10, 221 / 21), (40, 1)])
def test_design_effect_of_consecutive_levels(size, effect):
    assert design_effect(SORTED, np.arange(40) // size) == pytest.approx(effect)


def test_constant_values_have_no_design_effect():
    assert design_effect(np.ones(40), np.arange(40) // 4) == 1


@pytest.mark.parametrize(
    ("values", "evidence", "effect", "effective_n"),
    [
        (np.array([1, 2, 1, 3, 7, 9, 8, 9, 2, 1, 3, 2]), -0.540011, 1.375, None),
        (np.arange(200) % 50, 82.230552, 11.055556, 9),
        ((np.arange(1000) // 6) ** 2 % 101, 357.126374, 4.747454, 105),
    ],
)
def test_order_at_known_values(values, evidence, effect, effective_n):
    ranked = np.sort(values)
    assert dependence.log_evidence(values, ranked) == pytest.approx(evidence, abs=1e-6)
    order = dependence.order_of(values, ranked)
    assert (order.effect, order.effective_n) == (pytest.approx(effect, abs=1e-6), effective_n)


def marks_of(values):
    for cut in np.quantile(values, [0.5, 0.9, 0.99], method="inverted_cdf"):
        yield (values > cut if cut < values.max() else values == cut) * 1.0


def plain_log_evidence(values):
    logs = []
    for marks, rate, stake in product(marks_of(values), (1, 1 / 4, 1 / 16, 1 / 64), (0.2, 0.6)):
        forecast, total = marks.mean(), 0.0
        for t, mark in enumerate(marks):
            fair = marks[t:].mean()
            payoff = forecast / fair if mark else (1 - forecast) / (1 - fair)
            total += np.log(1 - stake + stake * payoff)
            forecast += rate * (mark - forecast)
        logs.append(total)
    return np.logaddexp.reduce(logs) - np.log(24)


@pytest.mark.parametrize("rate", [0.03, 2, 1000])
def test_blocks_and_counts_give_what_a_plain_loop_does(monkeypatch, rate):
    monkeypatch.setattr(dependence, "_BLOCK_ROWS", 64)
    values = np.random.default_rng(0).poisson(rate, 333) * 1.0
    ranked, batches = np.sort(values), np.arange(333) * 10 // 333
    assert dependence.log_evidence(values, ranked) == pytest.approx(plain_log_evidence(values))
    effect = max(design_effect(marks, batches) for marks in marks_of(values))
    assert dependence.batch_effect(values, ranked) == pytest.approx(effect)


def test_the_evidence_has_a_mean_of_at_most_one_over_all_orders():
    ranked = np.array([1.0, 1, 1, 2, 2, 3])
    orders = [np.array(order) for order in set(permutations(ranked))]
    assert np.mean([np.exp(dependence.log_evidence(x, ranked)) for x in orders]) <= 1


def test_a_long_sample_is_left_once_the_evidence_is_enough(monkeypatch):
    monkeypatch.setattr(dependence, "_BLOCK_ROWS", 64)
    monkeypatch.setattr(dependence, "_ROWS_BETWEEN_LOOKS", 128)
    values = (np.arange(1000) // 6) ** 2 % 101
    order = dependence.order_of(values, np.sort(values))
    assert order.effective_n == 105
    assert order.log_evidence < 100
