"""Cross-validation halves its counts, counts groups, and pays for the settings tried."""

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier

import rademacher as rd


def ceiling(errors, n, **options):
    X, y = np.random.default_rng(0).normal(size=(n, 2)), (np.arange(n) < errors).astype(int)
    return rd.certify_model(DummyClassifier(), X, y, data="cross-validation", **options).bound


@pytest.mark.parametrize(
    ("errors", "n", "known"), [(5, 150, 0.090983), (0, 150, 0.039156), (60, 600, 0.133188)]
)
def test_both_counts_are_halved(errors, n, known):
    assert ceiling(errors, n) == pytest.approx(known, abs=1e-6)


def test_the_settings_tried_share_delta():
    assert ceiling(5, 150, delta=0.03, tried=7) == pytest.approx(
        stats.beta.isf(0.03 / 7, 3.5, 72.5)
    )


def test_each_group_counts_once_whatever_its_size():
    # Each wrong row shares a group with one right row, and the other 140 rows form 40 groups.
    group = np.r_[np.arange(10) % 5, 5 + np.arange(140) % 40]
    assert ceiling(5, 150, group=group) == pytest.approx(stats.beta.isf(0.05, 2.25, 21.25))
