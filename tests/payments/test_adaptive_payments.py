"""`split` and `adaptive` pay what their proofs say, checked against plain versions of each rule."""

import math
from fractions import Fraction

import numpy as np
import pytest
from payments.reference_limits import gaffke_limits, spent
from scipy import optimize, special, stats

import rademacher as rd
from rademacher._kernels.blends import blended_losses, log_wealths
from rademacher.complexity.randomness import Stream, row_uniforms
from rademacher.core.units import Units
from rademacher.inference.adaptive import rebalanced_upper
from rademacher.inference.split import learned_weights

ROWS = np.arange(200)
REFERENCE = np.column_stack([ROWS % 10 == 0, (ROWS % 10 == 0) | (ROWS % 25 == 1), ROWS % 5 == 0])
LOSSES = {"better": "lower", "bounds": (0, 1)}


def keys(n, seed):
    return row_uniforms(seed, Stream.SPLIT, start=0, rows=n, width=1)[:, 0]


def shuffling_to(rows, seed):
    """Return the table whose rows, once shuffled by the seed, are these."""
    return rows[np.argsort(np.argsort(keys(len(rows), seed)))]


def seed_learning_from(m, n):
    return next(seed for seed in range(999) if (keys(n, seed) < 0.2).sum() == m)


def plain_rebalanced(errors, column, delta):
    (n, count), total = errors.shape, errors[:, column].sum()
    m = max(0, n - math.ceil(13 * math.sqrt(n)))
    wrong, right = errors[errors[:, column]], errors[~errors[:, column]]
    shares = np.zeros(m + 1)
    for s in range(max(0, m - len(right)), min(m, total) + 1):
        totals = np.vstack([wrong[:s], right[: m - s]]).sum(axis=0)
        shares[s] = special.softmax(-30 / math.sqrt(n) * totals)[column]
    edges = np.linspace(*stats.beta.isf([delta, delta / 4 / count], total + 1, n - total), 401)
    masses = stats.binom.pmf(np.arange(m + 1), m, edges[:, None])
    levels = delta * (1 / 4 / count + 3 / 4 * np.minimum(masses[1:], masses[:-1]) @ shares)
    return max(edges[1:][stats.binom.cdf(total, n, edges[:-1]) > levels], default=edges[0])


def plain_wealths(losses, delta):
    (n, count), blend, variance = losses.shape, [], 0.0
    for t, row in enumerate(losses):
        rate = 1.5 * math.sqrt(math.log(count) / variance) if variance > 1e-12 else 0
        weights = special.softmax(-rate * losses[:t].sum(axis=0))
        blend.append(weights @ row)
        variance += weights @ (row - blend[-1]) ** 2
    wealths = np.full(count, delta)
    for column, gains in enumerate(losses.T - blend):
        for t, gain in enumerate(gains):
            if wealths[column] < 1:
                spread = (0.25 + (t * gains[:t].var() if t else 0)) / (t + 1)
                stake = 1.2 * math.sqrt(-math.log(wealths[column]) / ((n - t) * spread))
                wealths[column] *= 1 + min(stake, 0.98) * gain
    return wealths


def test_the_bets_on_the_reference_table():
    losses = REFERENCE.astype(float)
    blend = blended_losses(losses)
    assert blend.sum() == pytest.approx(21.058681, abs=1e-6)
    wealths = np.exp(log_wealths(losses, blend, math.log(0.05)))
    assert wealths == pytest.approx([0.023411, 1.123324, 1.025987], abs=1e-6)
    result = rd.select(shuffling_to(REFERENCE, 1), method="adaptive", rng=1, **LOSSES)
    assert result.contenders == ("0",)


@pytest.mark.parametrize("delta", [0.01, 0.3])
def test_each_contender_has_one_bet_at_the_whole_delta(delta):
    losses = np.random.default_rng(0).random((120, 30)) ** np.linspace(1.6, 0.8, 30)
    wealths = plain_wealths(losses, delta)
    found = log_wealths(losses, blended_losses(losses), math.log(delta))
    assert np.exp(found) == pytest.approx(wealths, rel=1e-5)
    result = rd.select(shuffling_to(losses, 4), method="adaptive", delta=delta, rng=4, **LOSSES)
    assert sorted(map(int, result.contenders)) == np.flatnonzero(wealths < 1).tolist()
    assert 1 < len(result.contenders) < 30
    assert [sum(spent(ledger)) for ledger in result.ledger] == pytest.approx([delta] * 3)
    assert spent(result.ledger[-1]) == [delta]


def test_a_contender_is_dropped_only_once_its_wealth_is_clear_of_one():
    losses = np.random.default_rng(0).random((40, 3)) ** [2, 2, 0.8]
    edge = optimize.bisect(lambda delta: plain_wealths(losses, delta)[2] - 1, 1e-4, 0.5, xtol=1e-11)
    for delta, is_kept in (edge * (1 + 2e-7), True), (edge * (1 + 1e-4), False):
        result = rd.select(shuffling_to(losses, 4), method="adaptive", delta=delta, rng=4, **LOSSES)
        assert ("2" in result.contenders) == is_kept


def test_the_winner_of_the_reference_table_is_bounded_without_the_probe():
    rows = np.vstack([np.ones((8, 3), bool), REFERENCE])
    result = rd.select(shuffling_to(rows, 1), method="adaptive", rng=1, **LOSSES)
    assert (result.best.name, result.best.bound) == ("0", pytest.approx(0.146001, abs=1e-6))


@pytest.mark.parametrize("n", [2, 30, 400, 1500])
@pytest.mark.parametrize("rate", [0.003, 0.3, 0.97])
def test_rebalanced_limits_match_the_plain_rule(n, rate):
    errors = np.random.default_rng(n).random((n, 4)) < rate
    for column in range(4):
        known = 1 if errors[:, column].all() else plain_rebalanced(errors, column, 0.08)
        assert 0 <= rebalanced_upper(errors, column, delta=0.08) - known < 1e-6


def test_partial_credit_that_the_probe_misses_is_rounded_at_random():
    rows = np.vstack([np.zeros((16, 1)), np.full((984, 1), 0.3)])
    table = shuffling_to(rows, 2)
    coins = row_uniforms(2, Stream.SPLIT, start=0, rows=1000, width=2)[:, 1:]
    errors = (coins < table)[np.argsort(keys(1000, 2))[16:]]
    result = rd.select(table, method="adaptive", rng=2, **LOSSES)
    assert result.best.bound == pytest.approx(plain_rebalanced(errors, 0, 0.05), abs=1e-6)


def test_split_on_the_reference_table():
    seed = seed_learning_from(40, 200)
    result = rd.select(shuffling_to(REFERENCE, seed), method="split", rng=seed, **LOSSES)
    assert (result.best.name, result.best.bound) == ("0", pytest.approx(0.148012, abs=1e-6))
    shares = [0.01 / 3 + 0.99, 0.01 / 3, 0.01 / 3]
    assert [spend.chance / 0.05 for spend in result.ledger[0].spends] == pytest.approx(shares)


@pytest.mark.parametrize("method", ["split", "adaptive"])
def test_a_pick_that_lagged_in_the_learning_rows_pays_for_its_small_weight(method):
    rows = np.repeat([[0, 0.5], [1, 0.5], [1, 0]], [40, 60, 100], axis=0)
    seed = seed_learning_from(40, 200)
    result = rd.select(shuffling_to(rows, seed), method=method, rng=seed, **LOSSES)
    known = gaffke_limits((100, 60, 0), 0.05 * 0.01 / 2)[1]
    assert (result.best.name, result.best.bound) == ("1", pytest.approx(known, abs=1e-5))


def test_weights_of_unrelated_candidates_are_spread_and_ignore_the_held_out_rows():
    losses = np.random.default_rng(0).random((300, 6))
    is_learning, units = keys(300, 3) < 0.2, Units((0, 1), "lower")
    first = losses[is_learning]
    totals = first.sum(axis=0)
    lags = (totals - totals.min()) / math.sqrt(len(first) * first[:, totals.argmin()].var() + 1)
    p = special.softmax(-lags)
    r = p @ (first - (first @ p)[:, None]).var(axis=0) / ((1 - p @ p) * (p @ first.var(axis=0)))
    known = 0.99 * special.softmax(-lags / min(r, 1) ** 2) + 0.01 / 6
    for table in (losses, losses * is_learning[:, None]):
        weights = learned_weights(rd.Scores(table), units, 3)
        assert weights == pytest.approx(known)
        assert sum(map(Fraction, weights)) < 1


@pytest.mark.parametrize("method", ["split", "adaptive"])
def test_with_no_learning_rows_each_candidate_pays_the_same(method):
    result = rd.select(np.ones((3, 4)), method=method, rng=seed_learning_from(0, 3))
    assert result.best.bound == pytest.approx((0.05 / 4) ** (1 / 3))


@pytest.mark.parametrize("method", ["split", "adaptive"])
def test_direction_range_gaps_and_groups_reduce_to_the_same_losses(method):
    losses, options = REFERENCE.astype(float), {"method": method, "rng": 1}
    known = rd.select(losses, **options, **LOSSES)
    scores = np.where(REFERENCE, np.nan, 7.0)
    scores[::20] = 2.0
    columns = dict(zip("012", np.repeat(scores, 2, axis=0).T, strict=True))
    grouped = columns | {"topic": [f"t{row:03}" for row in np.repeat(ROWS, 2)]}
    result = rd.select(grouped, group="topic", bounds=(2, 7), missing="worst", **options)
    assert result.best.bound == pytest.approx(7 - 5 * known.best.bound)
    assert result.contenders == known.contenders


@pytest.mark.parametrize("method", ["split", "adaptive"])
@pytest.mark.parametrize(
    "options", [{"tried": 9}, {"label": "kind", "metric": "f1"}, {"strata": "kind"}]
)
def test_what_the_proofs_do_not_cover_is_refused_with_the_method_that_works(method, options):
    table = {"kind": ROWS % 2, "a": ROWS % 3 % 2, "b": ROWS % 5 % 2}
    with pytest.raises(rd.InputError, match="exact"):
        rd.select(table, method=method, **options)
    assert rd.select(table, method="exact", **options).guarantee == "proved"


def test_one_row_that_is_spent_on_learning_promises_nothing():
    assert rd.select(np.ones((1, 3)), method="adaptive", rng=seed_learning_from(1, 1)).vacuous
