"""Partly copied rows are refused, and rows that repeat by nature or by chance are not."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier

import rademacher as rd
from rademacher.core.errors import Question
from rademacher.models.guards.copies import require_no_copies

N = 900
KINDS = {
    "real": lambda rng: rng.normal(size=(N, 4)),
    "sparse": lambda rng: sparse.csr_matrix(rng.normal(size=(N, 4))),
    "one real column": lambda rng: np.c_[rng.normal(size=N), rng.integers(3, size=(N, 2))],
    "texts": lambda rng: np.array([" ".join(w) for w in rng.choice(list("abcdefghij"), (N, 14))]),
}


def split(X, y, **options):
    return rd.certify_model(DummyClassifier(), X, y, data="split", **options)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("rare", "added"), [(350, 150), (25, 25)])
def test_an_oversampled_class_is_refused_and_the_answers_work(kind, rare, added):
    rng = np.random.default_rng(0)
    X, y = KINDS[kind](rng), np.arange(N) < rare
    rows = rng.permutation(np.r_[:N, rng.integers(rare, size=added)])
    with pytest.raises(Question, match=f"{added} of the .* copies") as asked:
        split(X[rows], y[rows])
    for options in asked.value.answers.values():
        assert "insisted" in split(X[rows], y[rows], **options).notes[0]
    assert split(X[rows], y[rows], group=rows).n == N // 5


def test_several_oversampled_classes_are_refused():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(N, 3))), np.repeat(list("abcd"), [300, 220, 200, 180])
    rows = np.r_[:N, rng.integers(300, N, size=150)]
    with pytest.raises(Question, match="copies"):
        split(X.iloc[rows].reset_index(drop=True), y[rows])


def test_a_sixth_of_the_rows_given_twice_is_refused_whatever_their_class():
    rng = np.random.default_rng(0)
    X, y, rows = rng.normal(size=(N, 3)), rng.integers(2, size=N), np.r_[:N, :N:5]
    with pytest.raises(Question, match="180 of the 1,080"):
        split(X[rows], y[rows])


@pytest.mark.parametrize("seed", range(10))
def test_rows_that_repeat_by_nature_or_by_chance_pass(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(N) < 0.3
    narrow_rare_class = rng.normal(0, np.where(y, 0.5, 4)[:, None], (N, 5)).round()
    drawn = rng.integers(N, size=N // 3)
    for X, labels in [
        (narrow_rare_class, y),
        (rng.normal(0, np.where(y, 0.1, 9))[:, None].round(2), y),
        (rng.integers(2, size=(N, 11)), y),
        (rng.normal(size=(N, 4))[drawn], y[drawn]),
    ]:
        assert require_no_copies(X, labels, allow_repeats=False) == ()
