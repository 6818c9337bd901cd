"""Each payment in a limit on a ratio, against a value worked out without the package."""

from fractions import Fraction

import numpy as np
import pytest
from payments.reference_limits import binomial_limits
from scipy import optimize, stats

import rademacher as rd
from rademacher.inequalities.binomial import clopper_pearson_upper

COUNTS = np.array([40, 10, 4, 6, 8, 5, 9, 918])
KINDS = np.arange(7, -1, -1)
LABEL, A, B = KINDS >> 2, KINDS >> 1 & 1, KINDS & 1
DATA = {name: np.repeat(each, COUNTS) for name, each in {"y": LABEL, "a": A, "b": B}.items()}


def f1_limits(hits, errors, level):
    shares = stats.beta.ppf(level, hits, errors + 1), stats.beta.isf(level, hits + 1, errors)
    return [2 * share / (1 + share) for share in shares]


def p_value(values, counts, c):
    """P(sum of E_i V_i <= c E_0), by Gil-Pelaez's formula."""
    log_t, step = np.linspace(-20, 5, 1001, retstep=True)
    rates = np.exp(log_t)[:, None] * np.append(values, -c)
    characteristic = np.exp(-np.log(1 - 1j * rates) @ np.append(counts, 1))
    return 0.5 - characteristic.imag.sum() * step / np.pi


def test_f1_pays_for_candidates_and_sides():
    result = rd.select(DATA, label="y", metric="f1", tried=5)
    best = result.candidates[0]
    assert result.best.bound == pytest.approx(f1_limits(50, 23, 0.05 / 5)[0], abs=1e-7)
    assert [best.low, best.high] == pytest.approx(f1_limits(50, 23, 0.05 / 10), abs=1e-7)


def test_npv_pays_for_candidates_and_sides_on_the_rows_called_negative():
    result = rd.select(DATA, label="y", metric="npv", tried=5)
    best = result.candidates[0]
    assert result.best.bound == pytest.approx(binomial_limits(927, 937, 0.05 / 5)[0], abs=1e-7)
    assert [best.low, best.high] == pytest.approx(binomial_limits(927, 937, 0.05 / 10), abs=1e-7)


@pytest.mark.parametrize("metric", ["npv", "f1"])
def test_a_floor_is_rounded_down_from_the_ceiling_on_the_errors(metric):
    for errors in range(2, 22):
        wrong = 1 * (np.arange(100) < errors)
        ceiling = float(clopper_pearson_upper(errors, 100, delta=0.05))
        label = np.r_[wrong, 1] if metric == "npv" else np.r_[1 - wrong, 0]
        said = np.r_[[0] * 100, 1] if metric == "npv" else np.r_[[1] * 100, 0]
        share = 1 - Fraction(ceiling)
        exact = share if metric == "npv" else 2 * share / (1 + share)
        floor = rd.select({"a": said}, label=label, metric=metric).best.bound
        assert 0 <= exact - Fraction(floor) < 2e-15


def test_paired_f1_pays_for_the_rivals_unknown_value():
    level = 0.05 / 4 / 2
    low = rd.select(DATA, label="y", metric="f1", tried=5, baseline="b").gains[0].low
    cuts = np.linspace(*f1_limits(44, 33, level / 30), 17)
    own_floor = f1_limits(50, 23, level / 30)[0]

    def largest_p(gain):
        at_cuts = [2 * LABEL * (A - B) - (r + gain) * (LABEL + A) + r * (LABEL + B) for r in cuts]
        pieces = np.minimum(at_cuts[:-1], at_cuts[1:])
        still_open = pieces[own_floor - cuts[1:] < gain]
        return max(p_value(values, COUNTS, -values.min()) for values in still_open)

    expected = optimize.brentq(lambda gain: largest_p(gain) - 0.9 * level, -0.1, 0.05, xtol=1e-7)
    assert low == pytest.approx(expected, abs=1e-5)


def test_a_shared_denominator_pays_only_for_rivals_and_sides():
    low = rd.select(DATA, label="y", metric="recall", tried=5, baseline="b").gains[0].low
    p = p_value(np.array([1, 0, -1]) - low, [10, 46, 4], 1 + low)
    assert p == pytest.approx(0.05 / 4 / 2, rel=1e-3)


def test_clusters_pay_for_an_unseen_one_of_the_declared_size():
    # With no errors, the floor L solves P((1 - L) Gamma(30) <= 20 L E) = delta.
    floor = rd.select({"a": [1] * 30, "c": range(30)}, cluster="c", largest=20).best.bound
    expected = 1 / (1 + 20 * (0.05 ** (-1 / 30) - 1))
    assert floor == pytest.approx(expected, abs=1e-5)


def test_a_cost_pays_for_an_unseen_row_at_the_cap_with_no_success():
    data = {"cost": [2.0] * 30, "success": [1] * 30}
    result = rd.select(data, per="success", largest=1, bounds=(0, 50), better="lower")
    assert result.best.bound == pytest.approx(2 + 50 * (0.05 ** (-1 / 30) - 1), abs=1e-4)
