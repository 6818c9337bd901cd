"""The properties that the proof needs, and the fast sums against brute force."""

import numpy as np
import pytest

from rademacher.core.budget import Budget
from rademacher.inequalities.mean_bounds import EXACT
from rademacher.inequalities.tally import Tally
from rademacher.tasks.slices import conditions, search


def column_of(rng, kind, n=300):
    values = {
        "smooth": rng.normal(size=n),
        "heavy": rng.standard_cauchy(n) * 1e6,
        "tied": rng.poisson(3, n) * 1.0,
        "zeros": np.maximum(rng.normal(size=n), 0),
        "gaps": np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n).round(1)),
    }
    return values[kind]


def binned(values):
    return conditions.of_numbers(values, lambda _: "")


def meets(values, condition):
    if condition.relation == "missing":
        return np.isnan(values)
    return {"=": np.equal, "<": np.less, ">": np.greater}[condition.relation](
        values, condition.value
    )


KINDS = ["smooth", "heavy", "tied", "zeros", "gaps"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_and_its_weight_ignore_the_values_inside_it(kind):
    rng = np.random.default_rng(0)
    values = column_of(rng, kind)
    cuts = [each for each in binned(values).conditions if not each.is_level]
    assert len(cuts) > 8
    for cut in cuts:
        moved = meets(values, cut) & (rng.random(len(values)) < 0.8)
        away = rng.choice([1e-3, 1.0, rng.random()], moved.sum()) * (1 + abs(cut.value))
        changed = values.copy()
        changed[moved] = cut.value + (away if cut.relation == ">" else -away)
        again = {each[:2]: each.weight for each in binned(changed).conditions}
        assert again[cut[:2]] == cut.weight


@pytest.mark.parametrize("kinds", [("smooth", "tied", "gaps"), ("heavy", "zeros", "tied")])
def test_sums_match_brute_force_and_weights_add_up_to_at_most_one(kinds):
    rng = np.random.default_rng(1)
    raw, losses = [column_of(rng, kind) for kind in kinds], rng.random(300)
    spent = 0.0
    for block in conditions.blocks([binned(values) for values in raw], 3):
        counts, totals = block.histograms([None, losses])
        sizes, sums = block.sums(counts), block.sums(totals)
        spent += block.weights(counts).sum()
        for index in rng.integers(len(sizes), size=100):
            rows = np.logical_and.reduce([meets(raw[j], each) for j, each in block.rule(index)])
            assert np.array_equal(rows, block.rows(index))
            assert sizes[index] == rows.sum()
            assert sums[index] == pytest.approx(losses[rows].sum(), abs=1e-9)
    assert 0.9 < spent <= 1  # The part of values too rare to be levels is not spent.


@pytest.mark.parametrize("shape", [None, (0.2, 0.8), (5, 5), (8, 1), (1, 20)])
def test_the_screen_keeps_what_the_exact_limit_passes(shape):
    rng = np.random.default_rng(2)
    for size in (20, 100, 1000):
        losses = rng.beta(*shape, size) if shape else (rng.random(size) < 0.5) * 1.0
        moments = search.SliceMoments(*np.array([[size], [losses.sum()], [losses @ losses]]))
        for level in (1e-3, 1e-7):
            limit = EXACT.lower(Tally.of_losses(losses), Budget(level), "").value
            assert search.may_pass(moments, limit * 0.999, np.array([level]))
            hopeless = 0.2 * limit + 0.8 * losses.mean()
            assert not search.may_pass(moments, hopeless, np.array([level]))
