"""Intervals for true ranks."""

import itertools

import numpy as np
import polars as pl
import pytest
from scipy import stats

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.ranks import bound_ranks


def ranks(table, **options):
    found = rd.select(table, ranks=True, **options).candidates
    return {each.name: (each.rank_low, each.rank_high) for each in found}


def bounded(table, budget):
    return np.array(bound_ranks(Mean(rd.Scores(table)), Mean, budget, tried=table.shape[1])[:2])


def counted(beats):
    return np.array([1 + beats.sum(axis=0), len(beats) - beats.sum(axis=1)])


@pytest.mark.parametrize("spread", [0.0, 0.01])
@pytest.mark.parametrize("is_binary", [True, False])
def test_coverage_where_unpaid_tests_fail(spread, is_binary):
    rng, means = np.random.default_rng(0), 0.5 + spread * np.linspace(0, 1, 8)
    first, last = stats.rankdata(-means, "min"), stats.rankdata(-means, "max")
    trials, misses = (200 if is_binary else 60), np.zeros(2)
    for _ in range(trials):
        table = (rng.random((150, 8)) < means) * (
            1.0 if is_binary else rng.choice([0.5, 1], (150, 8))
        )
        gains = table[:, :, None] - table[:, None, :]
        unpaid = gains.mean(axis=0) > stats.norm.isf(0.1) * gains.std(axis=0) / np.sqrt(150)
        for row, (low, high) in enumerate([bounded(table, Budget(0.1)), counted(unpaid)]):
            misses[row] += (low > first).any() or (high < last).any()
    assert misses[0] <= 0.1 * trials
    assert misses[1] > 0.4 * trials


@pytest.mark.parametrize("is_binary", [True, False])
def test_screening_loses_nothing_to_testing_every_pair(is_binary):
    rng, count = np.random.default_rng(1), 7
    means = np.linspace(0.25, 0.75, count)
    table = 1.0 * (rng.random((150, count)) < means)
    table *= 1.0 if is_binary else rng.choice([0.5, 1], table.shape)
    metric, beats = Mean(rd.Scores(table)), np.zeros((count, count), dtype=bool)
    pairs, before = tuple(np.array(list(itertools.permutations(range(count), 2))).T), -1
    while beats.sum() > before:
        before = int(beats.sum())
        each = Budget(0.05).each(count * (count - 1) - before, "")
        beats[pairs] |= metric.gain_limits(*pairs, ("low",), each, "").value[0] > 0
        for k in range(count):
            beats |= beats[:, [k]] & beats[[k]]
    assert 0 < beats.sum() < 21
    assert (bounded(table, Budget(0.05)) == counted(beats)).all()


def test_ties_direction_and_candidates_not_shown():
    table = {"a": [1] * 50, "twin": [1] * 50, "c": [0] * 50}
    assert ranks(table) == {"a": (1, 2), "twin": (1, 2), "c": (3, 3)}
    assert ranks(table, better="lower") == {"c": (1, 1), "a": (2, 3), "twin": (2, 3)}
    assert ranks(table, tried=10) == {"a": (1, 9), "twin": (1, 9), "c": (3, 10)}
    assert ranks({"a": [1, 0]}, tried=4) == {"a": (1, 4)}


def test_ranks_hold_whatever_gaps_hide():
    table = pl.DataFrame({"a": [1] * 60, "gaps": [1] * 30 + [None] * 30, "c": [0] * 60})
    assert ranks(table, missing="worst") == {"a": (1, 2), "gaps": (1, 2), "c": (3, 3)}
    assert ranks(table.fill_null(0))["gaps"] == (2, 2)
    caption = rd.select(table, missing="worst", ranks=True).view().sheets[0].caption
    assert "A rank can start at 1 without a *" in caption


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "f1"},
        {"metric": "auc"},
        {"metric": "balanced-accuracy"},
        {"metric": "mcc", "method": "bootstrap"},
    ],
)
def test_other_metrics(options):
    y = np.tile([0, 1], 100)
    table = pl.DataFrame({"y": y, "bad": np.tile([0, 0, 1, 1], 50), "good": y})
    assert ranks(table, label="y", **options) == {"good": (1, 1), "bad": (2, 2)}


def test_ranks_appear_only_on_request():
    table = {"a": [1] * 50, "b": [0] * 50}
    without, asked = rd.select(table), rd.select(table, ranks=True)
    assert without.to_dict()["candidates"][0]["rank_low"] is None
    assert asked.to_frame().columns == [*without.to_frame().columns, "rank_low", "rank_high"]
    assert [row[-1] for row in asked.view().sheets[0].rows] == ["1", "2"]


def test_too_many_candidates_are_refused():
    with pytest.raises(rd.InputError, match=r"200 otherwise; there are 201.*tried="):
        rd.select(np.full((3, 201), 0.5), ranks=True)
