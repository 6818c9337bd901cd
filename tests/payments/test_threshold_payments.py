"""A threshold is certified on rows just inside each test's share of delta, and not outside."""

import numpy as np
import pytest
from payments.reference_limits import spent
from scipy import stats

import rademacher as rd

DELTA, PRECISION = 0.05, 0.99


def first_stop(start, level):
    """Return the mistakes that `start` rows may hold, and the fewest rows that may hold them."""
    mistakes = max(int(stats.binom.ppf(level, start, 1 - PRECISION)) - 1, 0)
    rows = np.arange(1, 2 * start)
    return mistakes, int(rows[stats.binom.cdf(mistakes, rows, 1 - PRECISION) <= level][0])


def for_precision(n, mistakes, rows):
    """Rank the mistakes first, then positives as far as `rows`, then negatives."""
    rank = np.arange(n)
    return rd.threshold(-rank, (mistakes <= rank) & (rank < rows), precision=PRECISION, delta=DELTA)


@pytest.mark.parametrize(
    ("n", "start", "tenths"),
    [(20_000, 5000, 2), (20_000, 2000, 6), (20_000, 667, 1), (3000, 300, 9)],
)
def test_each_walk_has_its_own_share(n, start, tenths):
    mistakes, rows = first_stop(start, DELTA * tenths / 10)
    assert for_precision(n, mistakes, rows).observed.flagged == rows
    assert not for_precision(n, mistakes, rows - 1).certified


@pytest.mark.parametrize(("start", "tenths"), [(5000, 2), (2000, 6), (667, 1)])
def test_a_row_that_ties_with_a_walks_threshold_is_no_evidence(start, tenths):
    mistakes, rows = first_stop(start, DELTA * tenths / 10)
    rank = np.arange(20_000)
    scores, labels = np.where(rank == rows, 1 - rows, -rank), (mistakes <= rank) & (rank < rows)
    assert not rd.threshold(scores, labels, precision=PRECISION, delta=DELTA).certified


def test_the_ledger_lists_the_ties_and_each_walk():
    shares = np.array([1, 2, 6, 1]) / 10
    assert spent(*for_precision(20_000, 0, 5000).ledger) == pytest.approx(DELTA * shares)


def test_a_walk_ends_at_its_first_failure():
    mistakes, _ = first_stop(5000, DELTA * 2 / 10)
    assert stats.binom.cdf(mistakes + 1, 15_000, 1 - PRECISION) < 1e-20
    assert not for_precision(20_000, mistakes + 1, 15_000).certified


@pytest.mark.parametrize("tied", [200, 800])
def test_a_tied_score_has_a_tenth_of_delta_times_its_share_of_rows(tied):
    # Every walk starts inside the top tie, where it flags nothing and fails.
    scores = np.repeat([3, 2, 1], [600, tied, 1400 - tied])
    labels = np.arange(2000) < 564
    limit = stats.binom.sf(563, 600, 0.9) * 10 * 2000 / tied
    assert rd.threshold(scores, labels, precision=0.9, delta=1.001 * limit).threshold == 2
    assert not rd.threshold(scores, labels, precision=0.9, delta=0.999 * limit).certified


SCORES = np.arange(500)
LABELS = SCORES % 5 < 2


def test_recall_pays_the_binomial_tail_of_the_positives():
    limit = stats.binom.sf(186, 200, 0.9)
    for delta, caught in [(1.001 * limit, 187), (0.999 * limit, 188)]:
        result = rd.threshold(SCORES, LABELS, recall=0.9, delta=delta)
        assert (SCORES[LABELS] > result.threshold).sum() == caught
        assert spent(*result.ledger) == [delta]


def test_false_positives_pay_the_binomial_tail_of_the_negatives():
    limit = stats.binom.cdf(21, 300, 0.1)
    for delta, alarms in [(1.001 * limit, 21), (0.999 * limit, 20)]:
        result = rd.threshold(SCORES, LABELS, false_positive_rate=0.1, delta=delta)
        assert (SCORES[~LABELS] > result.threshold).sum() == alarms
        assert spent(*result.ledger) == [delta]
