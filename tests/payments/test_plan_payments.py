"""A plan pays for all that the later certificate will."""

import math

import numpy as np
import pytest
from payments.reference_limits import betting_limits, hoeffding_margin, spent
from scipy import stats

import rademacher as rd

DELTA, CANDIDATES = 0.08, 7
LEVEL = DELTA / (2 * CANDIDATES)


def widest_exact(n):
    errors = np.arange(n)
    return (stats.beta.isf(LEVEL, errors + 1, n - errors) - errors / n).max()


def widest_betting(n):
    errors = range(n // 3, n // 2 + 2)
    return max(betting_limits((n - k, 0, k), LEVEL)[1] - k / n for k in errors)


MARGINS = {
    "exact": widest_exact,
    "betting": widest_betting,
    "hoeffding": lambda n: hoeffding_margin(n, LEVEL),
    "rademacher": lambda n: (
        math.sqrt(2 * math.log(CANDIDATES) / n) + math.sqrt(2 * math.log(2 / DELTA) / n)
    ),
}


@pytest.mark.parametrize("method", MARGINS)
def test_accuracy_pays_for_both_sides_of_each_candidate(method):
    plan = rd.sample_size(
        epsilon=0.75, bounds=(2, 7), candidates=CANDIDATES, method=method, delta=DELTA
    )
    assert MARGINS[method](plan.n) <= 0.15 < MARGINS[method](plan.n - 1)
    assert spent(*plan.ledger) == [DELTA]


def test_a_class_pays_for_its_complexity_its_range_and_one_side_if_symmetric():
    plan = rd.sample_size(epsilon=0.5, function_class="l2", radius=2, input_norm=1.5, delta=DELTA)

    def deviation(n):
        # Values lie within 3 of zero, and the complexity is at most 3 / sqrt(n).
        complexity, term = 3 / math.sqrt(n), 3 * math.log(20 / DELTA) / n
        ceiling = complexity + term + math.sqrt(term**2 + 2 * term * complexity)
        scale = min(6, 3 + math.sqrt(12 * ceiling))
        return 2 * complexity + scale * math.sqrt(-2 * math.log(0.95 * DELTA) / n)

    assert deviation(plan.n) <= 0.5 < deviation(plan.n - 1)
    assert spent(*plan.ledger) == pytest.approx([DELTA / 20, 0.95 * DELTA])


@pytest.mark.parametrize(
    ("options", "shares"),
    [
        ({"function_class": "intervals"}, [0.5, 0.5]),
        ({"function_class": "intervals", "count": 2}, [0.05, 0.475, 0.475]),
        ({"function_class": "rectangles", "dimension": 2}, [0.05, 0.475, 0.475]),
    ],
)
def test_a_class_of_indicators_pays_for_both_sides(options, shares):
    plan = rd.sample_size(epsilon=0.2, delta=DELTA, **options)
    assert spent(*plan.ledger) == pytest.approx([DELTA * share for share in shares])


def gap_plan(pilot, gap):
    plan = rd.sample_size(pilot, gap=gap, power=0.9, tried=CANDIDATES, delta=DELTA)
    assert spent(*plan.ledger) == [DELTA]
    return plan.n


PAIRED_LEVEL = DELTA / (2 * (CANDIDATES - 1))
Z_LEVEL, Z_POWER = stats.norm.isf(PAIRED_LEVEL), stats.norm.ppf(0.9)
DISAGREEING = np.repeat([[1, 0], [0, 1], [1, 1]], [12, 8, 80], axis=0)


def test_a_gap_in_accuracy_pays_for_both_sides_of_each_rival():
    spread = Z_LEVEL * math.sqrt(0.2) + Z_POWER * math.sqrt(0.2 - 0.03**2)
    assert gap_plan(DISAGREEING, 0.03) == math.ceil((spread / 0.03) ** 2)


def test_a_gap_in_real_scores_pays_for_both_sides_of_each_rival():
    pilot = np.random.default_rng(0).random((100, 2))
    spread = (Z_LEVEL + Z_POWER) * np.std(pilot[:, 0] - pilot[:, 1])
    assert gap_plan(pilot, 0.03) == math.ceil((spread / 0.03) ** 2)


def test_a_gap_between_near_copies_pays_for_an_unseen_difference():
    pilot = np.linspace(0.2, 0.8, 100)[:, None] + [0, 0.01]
    assert gap_plan(pilot, 0.03) == math.ceil(math.log(1 / PAIRED_LEVEL) / 0.03)


def test_the_plan_inside_a_selection_pays_the_same():
    plan = rd.select(DISAGREEING, gap=0.03, tried=CANDIDATES, delta=DELTA).plan
    spread = Z_LEVEL * math.sqrt(0.2) + stats.norm.ppf(plan.power) * math.sqrt(0.2 - 0.03**2)
    assert plan.n == pytest.approx((spread / 0.03) ** 2, abs=1)
