"""The rules of a race, against a plain twin, exact expectations and known truths."""

import itertools
import math

import numpy as np
import pytest
from plain_race import PlainRace, started, unshuffled
from scipy import stats
from simulation import covers

import rademacher as rd
from rademacher.inequalities.sequential import Bets, log_wealth
from rademacher.tasks.racing.referees import Track, round_end
from rademacher.tasks.racing.terms import Order

SCOPES = ["population", "benchmark"]


def full_track(table, is_benchmark=True):
    track = Track(len(table), Bets(table.shape[1], is_benchmark))
    track.extend(np.arange(len(table)), table)
    return track


def martingale(track, gaps, stop):
    """M against candidate 0, whose chase follows the leader of the earlier rows."""
    best, rivals = np.array([0]), range(1, len(gaps))
    chase = np.zeros((1, len(track.bets.stakes)))
    for row in range(1, stop):
        if leader := int(track.sums[:, row].argmax()):
            chase += track.pair_factors(leader, best, gaps[leader], row, row + 1)
    pairs = [log_wealth(track.pair_factors(j, best, gaps[j], 0, stop)) for j in rivals]
    return np.exp(log_wealth(chase)).item() / 2 + np.exp(pairs).mean() / 2


def test_the_martingale_averages_one_over_all_orders():
    table = np.array(
        [[1, 0.5, 0.9, 0.2, 0.8, 0.3], [0.1, 1, 0.4, 0.9, 0, 0.7], [1, 0, 1, 0, 1, 0.5]]
    )
    gaps = table[0].mean() - table.mean(axis=1)
    tracks = [full_track(table[:, order]) for order in itertools.permutations(range(6))]
    wealths = [martingale(track, gaps, 6) for track in tracks]
    assert np.mean(wealths) == pytest.approx(1, abs=1e-9)
    assert np.std(wealths) > 0.1


def drifting(seed):
    """Skills change twice along the rows, so that leaders change and the paused catch up."""
    rng = np.random.default_rng(seed)
    skills = np.repeat(
        rng.uniform([0.4, 0.3, 0.1], [0.6, 0.7, 0.9], size=(5, 3)), [30, 40, 60], axis=1
    )
    return rng.binomial(4, skills) / 4


@pytest.mark.parametrize("scope", SCOPES)
def test_the_contest_matches_its_plain_twin(scope):
    catch_ups = 0
    # Catching up is rare on a benchmark this short, so the later seeds were chosen to have it.
    cases = list(zip(range(8), itertools.cycle([0.0, 0.057, 0.111, 0.173])))
    for seed, epsilon in cases + [(seed, 0.111) for seed in (11, 13, 26, 30, 37, 38)]:
        table = drifting(seed)
        plain = PlainRace(table, epsilon, scope, 0.1).run()
        progress = unshuffled(table, epsilon=epsilon, scope=scope, delta=0.1)
        contest, regret = progress.referee, progress.referee.regret()
        assert (contest.leader, progress.used.tolist()) == (plain.leader, plain.rows)
        assert set(np.flatnonzero(contest.dropped)) == plain.dropped
        assert set(np.flatnonzero(contest.paused)) == plain.paused
        assert plain.allows(regret + 1e-9)
        assert regret == 0 or not plain.allows(regret - 1e-6)
        catch_ups += plain.catch_ups
    assert catch_ups > 10


@pytest.mark.parametrize("scope", SCOPES)
def test_neither_unused_scores_nor_looks_change_a_race(scope):
    table = drifting(7)
    whole, stepped = (started(table, epsilon=0.057, scope=scope) for _ in range(2))
    whole.advance(table, None)
    told = np.full(table.shape, np.nan)
    while stepped.wanted:
        for k, rows in stepped.wanted.items():
            told[k, rows] = table[k, rows]
        stepped.advance(told, None)
        stepped.referee.regret()
    assert np.isnan(told).any()
    assert stepped.used.tolist() == whole.used.tolist()
    assert stepped.referee.regret() == whole.referee.regret()


def test_long_runs_of_bets_match_one_logarithm_a_row():
    values = np.random.default_rng(0).integers(3, size=(300, 200)) * 1.0
    bets = Bets(200, is_benchmark=False)
    for mean in (0.0, 0.9, 2.0):
        returns = values[..., None] / max(mean, 1e-9) - 1
        plain = np.log1p(bets.stakes * returns).sum(axis=1)
        np.testing.assert_allclose(bets.log_factors(values, values, mean, 0), plain, atol=1e-9)


def test_only_a_mean_that_the_rows_rule_out_is_impossible():
    track = full_track(np.array([[0.0] * 10, [1, 1, 1] + [0] * 7]))
    wealths = [log_wealth(track.pair_factors(1, np.array([0]), c, 0, 5)) for c in (0.2, 0.3)]
    assert np.isfinite(wealths).all()
    assert log_wealth(track.pair_factors(1, np.array([0]), 0.31, 0, 5)) == math.inf


def test_rounding_in_a_long_sum_does_not_refute_the_true_margin():
    n = 200_000
    table = np.array([[0.0] * (n - 3) + [1] * 3, [0.7] * (n - 3) + [0] * 3])
    for worse in (0.1, 0.3, 0.7, 0.9):
        table[1, :-3] = worse
        margin = (math.fsum(table[0]) - math.fsum(table[1])) / n
        assert full_track(table).pair_factors(1, np.array([0]), margin, n - 3, n - 1).max() <= 0


@pytest.mark.parametrize("scores", [([3, 0], [1, 2]), ([1, 2], [3, 0]), ([7, 1], [4, 4])])
@pytest.mark.parametrize("better", ["higher", "lower"])
def test_equal_totals_stay_tied_when_scaled(scores, better):
    table = np.transpose(scores).astype(float)
    asked = {"bounds": (0, 10), "better": better, "scope": "benchmark", "rng": 0}
    result = rd.race(table, epsilon=0, **asked)
    assert (result.best.name, len(result.contenders), result.regret) == ("0", 2, 0)
    gate = rd.race(table, margin=0, old="0", **asked)
    assert (gate.verdict, gate.gain.low, gate.gain.high) == ("inconclusive", 0, 0)


def test_a_loss_of_exactly_the_margin_passes():
    for old in range(1, 11):
        table = np.array([[old, old - 1]] * 3, dtype=float)
        result = rd.race(table, margin=1, old="0", bounds=(0, 10), scope="benchmark")
        assert result.verdict == "pass"


def test_a_seed_keeps_its_order():
    # Stored races replay it, and NumPy does not promise that a generator's stream stays the same.
    assert Order.shuffled(np.arange(10), 0).rows.tolist() == [7, 9, 2, 4, 0, 5, 1, 3, 8, 6]


def test_groups_move_whole_and_count_once():
    groups = np.array([0, 1, 0, 2, 1, 0])
    order = Order.shuffled(groups, 3)
    units = [groups[order.rows_of(i, i + 1)].tolist() for i in range(len(order))]
    assert sorted(units) == [[0, 0, 0], [1, 1], [2]]
    means = order.averaged(groups[order.rows][None] / 4, 0, 3)
    assert means.tolist() == [[unit[0] / 4 for unit in units]]


N, TRIALS, DELTA = 120, 80, 0.2


def equal_coins(count, scope, rng):
    if scope == "benchmark":
        return rng.permuted(np.tile(np.arange(N) % 2 * 1.0, (count, 1)), axis=1)
    return rng.integers(2, size=(count, N)) * 1.0


def peeking_rejects(old, new):
    """Whether the exact sign test, valid at one n, says at any round's end that new is better."""
    ends = [0]
    while ends[-1] < N:
        ends.append(round_end(ends[-1], N))
    wins, losses = (np.cumsum(each)[np.array(ends[1:]) - 1] for each in (new > old, new < old))
    return (stats.binom.sf(wins - 1, wins + losses, 0.5) <= DELTA).any()


@pytest.mark.parametrize("scope", SCOPES)
def test_a_best_is_kept_and_the_floor_holds_where_peeking_fails(scope):
    rng = np.random.default_rng(1)
    drops = floors = peeks = 0
    for _ in range(TRIALS):
        table = equal_coins(2, scope, rng)
        progress = unshuffled(table, 2 * N - 1, epsilon=0, scope=scope, delta=DELTA)
        drops += progress.referee.dropped[0]
        floors += progress.track.floor(progress.referee.leader, math.log(2 / DELTA)) > 0.5
        peeks += peeking_rejects(*table)
    assert covers(drops, TRIALS, DELTA)
    assert covers(floors, TRIALS, DELTA)
    assert drops > 0
    assert scope == "benchmark" or not covers(peeks, TRIALS, DELTA)


@pytest.mark.parametrize("scope", SCOPES)
def test_the_gate_errs_rarely_at_its_boundary(scope):
    rng = np.random.default_rng(2)
    verdicts = [
        unshuffled(equal_coins(2, scope, rng), margin=0, scope=scope, delta=DELTA).referee.verdict
        for _ in range(TRIALS)
    ]
    assert verdicts.count("regression") > 0
    assert covers(verdicts.count("regression"), TRIALS, DELTA)


@pytest.mark.parametrize("scope", SCOPES)
def test_regret_covers_a_gap_just_over_epsilon(scope):
    rng, misses = np.random.default_rng(3), 0
    for _ in range(TRIALS // 2):
        table = equal_coins(6, scope, rng) * 0.9
        table[-1] += 0.1
        contest = unshuffled(table, epsilon=0.099, scope=scope, delta=DELTA).referee
        misses += contest.dropped[-1] or (contest.leader != 5 and contest.regret() < 0.1 - 1e-9)
    assert covers(misses, TRIALS // 2, DELTA)
