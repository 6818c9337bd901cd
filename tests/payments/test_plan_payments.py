"""A plan pays for all that the later certificate will."""

import math
from collections import Counter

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


def sauer(n, dimension):
    return sum(math.comb(n, i) for i in range(dimension + 1))


@pytest.mark.parametrize(
    ("name", "shape", "span", "sides", "patterns"),
    [
        ("intervals", {"count": 2}, 1, 2, lambda n: sauer(n, 4)),
        ("rectangles", {"dimension": 3}, 1, 2, lambda n: sauer(n, 6)),
        ("halfspaces", {"dimension": 3}, 2, 1, lambda n: 2 * sauer(n - 1, 3)),
        ("stumps", {"dimension": 3}, 2, 1, lambda n: 2 + 6 * (n - 1)),
        ("trees", {"dimension": 3}, 2, 1, lambda n: 2 + 3 * (n - 1) * (2 + 6 * (n - 1)) ** 2),
        ("l1", {"dimension": 5, "radius": 2, "input_norm": 1.5}, 6, 1, lambda n: 10),
    ],
)
def test_a_worst_case_pays_massarts_lemma_on_its_count(name, shape, span, sides, patterns):
    def deviation(n):
        complexity = span / 2 * math.sqrt(2 * math.log(patterns(n)) / n)
        term = span / 2 * math.log(20 / DELTA) / n
        ceiling = complexity + term + math.sqrt(term**2 + 2 * term * complexity)
        scale = min(span, span / 2 + math.sqrt(2 * span * ceiling))
        return 2 * complexity + scale * math.sqrt(2 * math.log(sides / (0.95 * DELTA)) / n)

    n = rd.sample_size(epsilon=0.1, function_class=name, delta=DELTA, **shape).n
    assert deviation(n) <= 0.1 < deviation(n - 1)


@pytest.mark.parametrize(("name", "least"), [("thresholds", -math.inf), ("intervals", 0)])
def test_a_formula_pays_for_the_best_sum_of_signs(name, least):
    def deviation(n):
        # The law of a running sum and its record. An interval starts afresh below zero.
        law = {(0, 0): 1.0}
        for _ in range(n):
            law, before = Counter(), law
            for (total, record), chance in before.items():
                for step in total - 1, total + 1:
                    law[max(step, least), max(step, record)] += chance / 2
        best = sum(record * chance for (_, record), chance in law.items())
        return 2 * best / n + hoeffding_margin(n, DELTA / 2)

    n = rd.sample_size(epsilon=0.5, function_class=name, delta=DELTA).n
    assert deviation(n) <= 0.5 < deviation(n - 1)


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


def test_a_suite_shares_the_chance_of_failing_and_states_its_largest_delta():
    checks = [
        {"name": "strict", "margin": 0.03, "delta": 0.01},
        {"name": "loose", "margin": 0.04, "delta": DELTA},
        {"name": "optional", "margin": 0.01, "allow_inconclusive": True},
    ]
    plan = rd.sample_size(DISAGREEING, checks=checks, power=0.9)
    for found, check in zip(plan.checks, checks[:2], strict=True):
        spread = (stats.norm.isf(check["delta"]) + stats.norm.ppf(0.95)) * math.sqrt(0.2)
        unseen = 2 * math.log(check["delta"]) / math.log(0.05)
        assert found.n == math.ceil(np.roots([check["margin"], -spread, -unseen]).max() ** 2)
    assert (plan.n, plan.delta) == (plan.checks[0].n, DELTA)


def test_a_plan_for_a_metric_on_identical_runs_allows_for_one_disagreement():
    rows = np.arange(400)
    pilot = {"y": rows % 2, "old": rows % 3 % 2, "new": rows % 3 % 2}
    terms = {"label": "y", "metric": "f1", "old": "old", "new": "new", "margin": 0.002}
    alike = -rd.compare(pilot, **terms).gain.low
    unseen = 2 / math.log(20) * alike
    deviation = (1.25 * alike - unseen) * math.sqrt(400) / stats.norm.isf(0.05)
    spread = (stats.norm.isf(0.05) + stats.norm.ppf(0.8)) * deviation
    known = np.roots([0.002, -spread, -400 * unseen]).max() ** 2
    assert rd.sample_size(pilot, **terms).n == math.ceil(known)
