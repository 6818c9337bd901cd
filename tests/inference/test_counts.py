"""Accuracies with only a count: reading a paper's table, and limits under any overlap."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.inequalities.gaffke import gaffke_upper
from rademacher.inference.metrics.unpaired import Unpaired, overlap_lower
from rademacher.tables.accuracies import possible_counts
from rademacher.tables.arrays import as_one_row

PAPER = "model,params,accuracy,n\ngpt,7,85.7%,1000\nllama,8,81.0%,1000\nphi,3,70.1%,2000\n"


@pytest.fixture
def write(tmp_path):
    def written(text):
        (tmp_path / "paper.csv").write_text(text)
        return tmp_path / "paper.csv"

    return written


def totals(data, **options):
    metric = Unpaired(rd.read(data, **options))
    rows = zip(metric.fewest.tolist(), metric.most.tolist(), strict=True)
    return dict(zip(metric.scores.names, rows, strict=True))


def test_the_advice_to_give_a_count_works(write):
    with pytest.raises(rd.InputError, match="count='n'"):
        rd.select(write(PAPER))
    result = rd.select(write(PAPER), count="n")
    assert (result.best.name, result.best.estimate, result.n) == ("gpt", 0.857, 2000)
    assert result.contenders == ("gpt",)
    assert "'params'" in result.notes[0]
    assert any("unpaired" in note for note in result.notes)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("model,acc\na,0.857\nb,0.810\n", {"count": "1,000"}),
        ("model,acc\na,85.7\nb,81.0\n", {"count": 1000, "bounds": (0, 100)}),
        ('model;acc\na;"85,7%"\nb;"81,0%"\n', {"count": np.array([1000, 1000])}),
        ("model,err\na,14.3%\nb,19.0%\n", {"count": 1000, "better": "lower"}),
        ("a,b,n\n0.857,0.810,1000\n", {"count": "n"}),
        ("task,a,b\nx,0.857,0.810\ny,0.5,0.5\n", {"count": 1000, "where": "task=x"}),
        ("lab,who,x,y\nz,a,.857,.1\nz,b,.810,.2\n", {"count": "1e3", "score": "x", "id": "who"}),
        ("model,acc\na,0.857\nc,\nb,0.810\n", {"count": [1000, 1000], "exclude": "c"}),
    ],
)
def test_every_layout_gives_the_same_totals(write, text, options):
    assert totals(write(text), **options) == {"a": (857, 857), "b": (810, 810)}


def test_python_numbers_are_as_coarse_as_they_look():
    given = {"a": 85.7 / 100, "b": 0.81, "c": 1.0, "d": "81.0%", "e": np.float32(0.857)}
    expected = {"a": (857,) * 2, "b": (805, 815), "c": (995, 1000), "d": (810,) * 2}
    assert totals(as_one_row(given), count=1000) == expected | {"e": (857, 857)}
    assert totals(pd.Series({"a": 5 / 7, "b": 2 / 7}), count=7) == {"a": (5, 5), "b": (2, 2)}


@pytest.mark.parametrize("n", [7, 40, 200, 1319])
def test_possible_counts_match_brute_force(n):
    percents, k = np.arange(101), np.arange(n + 1)
    fewest, most = possible_counts(percents / 100, np.array(0.005), np.array(n))
    for percent, low, high in zip(percents, fewest, most, strict=True):
        assert list(range(low, high + 1)) == k[2 * abs(100 * k - percent * n) <= n].tolist()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("model,acc\na,85.7\nb,81\n", {}, "line 2, column 'acc'.*bounds=.0, 100"),
        ("model,acc\na,0.857\nb,0.81\n", {"count": 100}, "no whole number out of 100.*runs"),
        ("model,acc\na,85.7%\nb,0.9\n", {}, "line 3.*percent sign"),
        ("model,acc\na,0.857\nb,\n", {}, "line 3.*missing"),
        ("model,acc\na,0.8\na,0.7\n", {}, "repeated"),
        ("model,acc\na,0.8\nAverage,0.8\n", {}, "summary"),
        ("model,x,y\na,0.8,0.1\nb,0.7,0.2\n", {}, "score=COLUMN"),
        ("model,error_rate\na,0.2\nb,0.3\n", {}, "better='lower'"),
        ("id,a,b\n7,1,0\n8,0,1\n9,1,1\n", {}, "Leave out count"),
        ("model,acc,n\na,0.8,10.5\nb,0.7,10\n", {"count": "n"}, "line 2, column 'n'"),
        (PAPER, {"count": 0}, "whole number"),
        (PAPER, {"count": True}, "count must be"),
        (PAPER, {"count": [10, 10]}, "3 candidates"),
        (PAPER, {"count": "size"}, "no column 'size'"),
        (PAPER, {"exclude": "gtp"}, "nearest"),
        (PAPER, {"strata": "params"}, "strata cannot be used with count"),
        (PAPER, {"bounds": (0, 5)}, "0 1 or 0 100"),
    ],
)
def test_refusals(write, text, options, message):
    with pytest.raises(rd.InputError, match=message):
        rd.select(write(text), **{"count": 1000} | options)


@pytest.mark.parametrize("level", [0.4, 0.05, 1e-4])
def test_the_limit_is_below_gaffkes_on_every_table_with_those_totals(level):
    n = 9
    for own, other in itertools.product(range(n + 1), repeat=2):
        limit = overlap_lower(own, other, n, level=level)
        for both in range(max(own + other - n, 0), min(own, other) + 1):
            counts = np.array([own - both, n - own - other + 2 * both, other - both], dtype=float)
            values = np.array([0, 0.5, 1])[counts > 0]
            assert limit <= 1 - 2 * gaffke_upper(values, counts[counts > 0], delta=level) + 1e-4


def test_gains_cover_where_errors_never_overlap_and_the_z_test_does_not():
    n, k = 100, np.arange(101)
    chances = stats.binom.pmf(k, n, 0.5)  # One is right exactly where the other is wrong.
    ours = np.array([overlap_lower(own, n - own, n, level=0.05) for own in k])
    z_test = (2 * k - n) / n - 1.645 * np.sqrt(2 * k * (n - k) / n**3)
    assert 0.02 < chances[ours > 0].sum() <= 0.05 < 0.1 < chances[z_test > 0].sum()


def test_a_small_leader_does_not_shelter_the_rest():
    result = rd.select({"a": [1.0], "b": [0.9], "c": [0.6]}, count=[3, 1000, 1000])
    assert result.contenders == ("a", "b")


def test_extremes_and_no_columns():
    scores = rd.read({"a": [1], "b": [0]}, count=1)
    result = rd.select(scores, delta=1e-9, baseline="b")
    assert -1 <= result.gains[0].low < -0.99 < result.gains[0].high == 1
    none, sides = np.array([], dtype=int), ("low", "high")
    assert Unpaired(scores).gain_limits(none, none, sides, Budget(0.05), "").value.shape == (2, 0)
    assert Unpaired(scores).limits(none, sides, Budget(0.05), "").value.shape == (2, 0)


@pytest.mark.parametrize("name", ["f1", "ROC AUC", "macro_acc", "Precision", "rougeL"])
def test_a_metric_that_is_no_share_of_the_examples_is_refused(name):
    with pytest.raises(rd.InputError, match="is no share of all the examples"):
        rd.select({"model": ["a", "b"], name: [0.9, 0.8]}, count=1000)


@pytest.mark.parametrize("name", ["exact_match", "pass@1", "MMLU"])
def test_a_share_under_any_other_name_is_read(name):
    assert rd.select({"model": ["a", "b"], name: [0.9, 0.8]}, count=1000).best.estimate == 0.9


def test_candidates_may_be_named_like_metrics():
    assert rd.select({"balanced_rf": 0.8, "balanced_lr": 0.7}, count=500).best.estimate == 0.8
