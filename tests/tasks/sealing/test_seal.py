"""`seal`: the draw, and the bound on the sealed rows after any search."""

import numpy as np
import pytest
from scipy import stats

import rademacher as rd
from rademacher.inference.sealing import split_rows


@pytest.mark.parametrize(
    ("n", "share", "searched"), [(1000, 0.3, 300), (2, 0.01, 1), (5, 0.99, 4), (7, 0.5, 4)]
)
def test_the_parts_hold_every_row_once_and_neither_is_empty(n, share, searched):
    parts = rd.seal(n, share=share)
    assert len(parts.search) == searched
    assert sorted([*parts.search, *parts.sealed]) == list(range(n))


def test_two_scripts_seal_the_same_rows_in_every_release():
    parts = rd.seal(100)
    assert parts.seed == 18_920_403
    assert rd.seal(100) == rd.seal(100, rng=parts.seed) == parts != rd.seal(100, rng=0)


def test_a_seed_gives_the_same_split_in_every_release():
    assert rd.seal(10, rng=0).search.tolist() == [2, 3, 5, 7, 8]


def test_every_choice_of_whole_groups_is_as_likely_whatever_their_sizes():
    groups = np.repeat([7, 3, 9, 0], [1, 2, 5, 20])
    counts = {}
    for seed in range(1200):
        search, sealed = split_rows(groups, 0.5, seed)
        chosen = frozenset(groups[search])
        assert chosen.isdisjoint(groups[sealed])
        counts[chosen] = counts.get(chosen, 0) + 1
    assert len(counts) == 6
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_labels_of_any_kind_give_the_same_split():
    by_number = rd.seal(8, group=np.arange(8) % 4, rng=1)
    assert rd.seal(8, group=list("dcbadcba"), rng=1) == by_number
    assert "4 rows in 2 groups" in repr(by_number)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 1}, "between 2 and"),
        ({"n": [1, 2]}, r"len\(examples\)"),
        ({"n": 4, "share": 50}, "write 0.5"),
        ({"n": 3, "group": [1, 2]}, "one label for each of the 3 rows"),
        ({"n": 3, "group": [1, np.nan, 2]}, r"group\[1\] is missing"),
        ({"n": 3, "group": [1, 1, 1]}, "only one group"),
        ({"n": 3, "group": "user"}, "no file"),
        ({"n": 3, "search": "a.csv"}, "only with a file"),
        ({"n": "in.csv"}, "search= and sealed="),
    ],
)
def test_bad_options_are_refused(arguments, message):
    with pytest.raises(rd.InputError, match=message):
        rd.seal(**arguments)


@pytest.mark.parametrize(
    ("right", "n", "finalists", "tried", "floor"),
    [(400, 500, 1, None, 0.768284), (400, 500, 5, None, 0.755056), (800, 1000, 1, 2**17, 0.732251)],
)
def test_floors_for_one_pick_for_finalists_and_for_the_whole_space(
    right, n, finalists, tried, floor
):
    scores = np.arange(n)[:, None] < right - np.arange(finalists)
    assert rd.select(scores, tried=tried).best.bound == pytest.approx(floor, abs=1e-6)


def greedy(features):
    """Try each feature once, and keep it if the vote gets no worse."""
    weights, vote, best = np.zeros(len(features)), 0, 0
    for j, feature in enumerate(features):
        if (right := np.count_nonzero(vote + feature > 0)) >= best:
            weights[j], vote, best = 1, vote + feature, right
    return weights


def test_the_sealed_bound_survives_a_greedy_search_on_noise_and_paying_for_k_does_not():
    rng, trials, n, tried = np.random.default_rng(0), 200, 400, 300
    sealed_misses = tried_misses = 0
    for seed in range(trials):
        # Features times labels. Every vote is truly right half of the time.
        features, parts = rng.standard_normal((tried, n)), rd.seal(n, rng=seed)
        right = greedy(features[:, parts.search]) @ features[:, parts.sealed] > 0
        sealed_misses += rd.select(right[:, None]).best.bound > 0.5
        if seed < 30:
            right = greedy(features) @ features > 0
            tried_misses += rd.select(right[:, None], tried=tried).best.bound > 0.5
    assert sealed_misses <= stats.binom.ppf(0.99, trials, 0.05)
    assert tried_misses > 15
