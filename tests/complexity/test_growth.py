"""Counts of patterns, and the guarantees that use them."""

import itertools
import json
import math

import numpy as np
import pytest
from scipy import stats
from simulation import covers

import rademacher as rd
from rademacher.complexity.growth import table_vc_dimension

X = np.random.default_rng(0).random((200, 3))


class Claimed:
    n, bounds, binary, vc_dimension = 200, (0, 1), True, 1

    def suprema(self, signs):
        return np.maximum(np.cumsum(signs, axis=1).max(axis=1), 0)


def shattered(table):
    return max(
        size
        for size in range(len(table) + 1)
        for rows in itertools.combinations(range(len(table)), size)
        if len({tuple(column) for column in table[list(rows)].T}) == 2**size
    )


def test_a_tables_dimension_equals_brute_force():
    rng = np.random.default_rng(0)
    for _ in range(60):
        table = rng.random((rng.integers(1, 8), rng.integers(1, 80))) < rng.random()
        assert table_vc_dimension(table) == (shattered(table),) * 2


def test_a_search_cut_short_brackets_the_dimension():
    table = np.random.default_rng(0).random((9, 70)) < 0.5
    found, at_most = table_vc_dimension(table, most_work=1)
    assert found < shattered(table) <= at_most


def test_a_tables_count_is_its_columns_and_not_its_own_patterns():
    result = rd.growth(rd.Finite(np.ones((20, 64), dtype=bool)))
    assert (result.vc_dimension, result.log_patterns(100)) == (0, pytest.approx(math.log(64)))
    assert "no guarantee uses it" in repr(result)


def test_growth_prints_plots_and_serialises():
    result = rd.growth(rd.Thresholds(X[:, 0]))
    assert "at most 201 on 200 examples" in repr(result)
    assert json.loads(json.dumps(result.to_dict()))["vc_dimension"] == 1
    assert result.plot().lines[0].get_ydata()[-1] == pytest.approx(math.log2(201))


def test_the_best_stump_on_coin_flips_is_covered_where_a_fixed_rules_limit_fails():
    rng, n, trials, misses = np.random.default_rng(0), 100, 60, np.zeros(3)
    for _ in range(trials):
        stumps = rd.Stumps(rng.random((n, 5)))
        errors = round((n - stumps.suprema(rng.choice([-1, 1], n))[0]) / 2)
        result = rd.risk_bound(stumps, loss="zero-one", errors=errors, delta=0.3)
        fixed = stats.beta.isf(0.3, errors + 1, n - errors)
        misses += np.array([result.bound, errors / n + result.deviation, fixed]) < 0.5
    assert covers(misses[:2].max(), trials, delta=0.3)
    assert not covers(misses[2], trials, delta=0.3)


@pytest.mark.parametrize("n", [10, 700, 1500])
@pytest.mark.parametrize("delta", [0.001, 0.05, 0.5])
def test_the_default_is_never_looser_than_contraction(n, delta):
    z = np.random.default_rng(n).random(n)
    copies = np.tile(z[:, None] < 0.5, 500)
    tied = [rd.Intervals(np.zeros(n)), rd.Intervals(z.round()), rd.Stumps(np.zeros((n, 12)))]
    for family in [*tied, rd.Intervals(z), rd.Finite(copies)]:
        default, contraction = (
            rd.risk_bound(family, loss="zero-one", method=method, delta=delta, rng=0)
            for method in (None, "contraction")
        )
        assert default.deviation <= contraction.deviation
        assert default.complexity == contraction.complexity


def test_contraction_keeps_its_draws_and_gains_a_bound():
    stumps = rd.Stumps(X)
    assert rd.risk_bound(stumps, loss="zero-one", draws=8, rng=1).seed == 1
    result = rd.risk_bound(stumps, loss="zero-one", method="contraction", errors=20, rng=1)
    assert result.bound == pytest.approx(0.1 + result.deviation)


def test_growth_needs_no_suprema():
    boxes = rd.Rectangles(np.random.default_rng(0).random((3000, 5)))
    result = rd.risk_bound(boxes, loss="zero-one", errors=0)
    assert (result.method, result.seed, result.vacuous) == ("growth", None, False)
    assert 0 < result.bound < result.deviation < result.excess_risk < 1
    assert rd.risk_bound(boxes, loss="zero-one", errors=3000).vacuous


def test_intervals_on_a_thousand_rows():
    intervals = rd.Intervals(np.arange(1000))
    found = [rd.certify(intervals, method=each).deviation for each in ("tight", "growth")]
    assert np.round(found, 3).tolist() == [0.12, 0.105]


def test_a_claim_is_printed_as_an_assumption():
    results = rd.growth(Claimed()), rd.certify(Claimed(), method="growth")
    for result in (*results, rd.risk_bound(Claimed(), loss="zero-one")):
        assert any("claims" in line for line in result.assumptions)


def test_an_exact_value_has_a_simple_bound_beside_it():
    result = rd.certify(rd.Thresholds(X[:, 0]))
    assert result.simple_bound.value == pytest.approx(math.sqrt(math.log(201) / 400))
    assert "Simple bound" in repr(result)


def test_a_plan_for_trees_is_what_certify_then_gives(cli):
    flags = "--class trees --dimension 3 --depth 3 --epsilon 0.5 --method growth --json"
    n = json.loads(cli("plan", *flags.split()).out)["n"]
    enough, fewer = (
        rd.certify(rd.Trees(np.zeros((size, 3)), depth=3), method="growth").deviation
        for size in (n, n - 1)
    )
    assert enough <= 0.5 < fewer


def test_certify_shapes_a_class_on_a_table():
    result = rd.certify({"z": X[:, 0]}, kind="intervals", count=2, method="growth")
    assert result.deviation == rd.certify(rd.Intervals(X[:, 0], count=2), method="growth").deviation


STUMPS, BALL = rd.Stumps(X), rd.L2Ball(X, radius=1, bounds=(-2, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rd.growth(BALL), "no count"),
        (lambda: rd.growth(STUMPS).log_patterns(0), "m must be"),
        (lambda: rd.certify(BALL, method="growth"), "method='tight'"),
        (lambda: rd.certify(STUMPS, depth=2), "only with a table"),
        (lambda: rd.certify(STUMPS, method="growth", complexity=rd.upper_bound(STUMPS)), "growth"),
        (lambda: rd.certify(STUMPS, complexity=rd.monte_carlo(BALL, noise="gaussian")), "Gaussian"),
        (lambda: rd.certify(STUMPS, complexity=rd.population_complexity(BALL)), "this class"),
        (lambda: rd.certify(STUMPS, complexity=rd.population_complexity(rd.Stumps(X[:9]))), "9 ex"),
        (lambda: rd.risk_bound(STUMPS, loss="zero-one", errors=201), "between 0 and 200"),
        (lambda: rd.risk_bound(STUMPS, loss="zero-one", errors=0.1), "whole number"),
        (lambda: rd.risk_bound(STUMPS, loss="zero-one", method="vc"), "growth, contraction"),
        (lambda: rd.risk_bound(STUMPS, loss="margin", margin=1, errors=1), "only with zero-one"),
        (lambda: rd.risk_bound(STUMPS, loss="margin", margin=1, method="growth"), "contraction"),
        (lambda: rd.sample_size(epsilon=0.1, function_class="l2", method="growth"), "two values"),
        (lambda: rd.sample_size(epsilon=0.1, method="growth"), "infinite class"),
    ],
)
def test_what_cannot_be_done_is_refused(call, message):
    with pytest.raises(rd.InputError, match=message):
        call()
