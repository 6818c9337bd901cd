"""False findings, intervals and power, against known truths."""

import numpy as np
import pytest
from planted_slices import losses, members, noise, times_found
from scipy import stats
from simulation import covers

from rademacher.tasks.slices.api import slices


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("kind", ["levels", "numeric"])
def test_noise_gives_no_finding(kind, binary):
    rng, trials, false, naive = np.random.default_rng(0), 20, 0, 0
    for _ in range(trials):
        features, scores = noise(rng, kind, 1000), losses(rng, np.full(1000, 0.2), binary)
        false += bool(slices(scores, features, better="lower", bounds=(0, 1)).findings)
        levels = features if kind == "levels" else np.floor(4 * features)
        groups = [scores[column == level] for column in levels.T for level in range(4)]
        z = max((group.mean() - 0.2) * len(group) ** 0.5 / scores.std() for group in groups)
        naive += z > stats.norm.isf(0.05)
    assert false <= 0.05 * trials
    assert not covers(naive, trials)


@pytest.mark.parametrize(
    ("kind", "binary"), [("levels", True), ("levels", False), ("tail", True), ("corner", False)]
)
def test_a_planted_slice_is_found(kind, binary):
    assert times_found(kind, binary, 20) >= 18


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("values", [3, 30, 400])
def test_findings_are_true_of_the_population(values, binary):
    """Dependent columns with many or few ties, and a mean that varies inside every slice."""
    rng, trials, misses, naive, claims = np.random.default_rng(2), 30, 0, 0, 0
    first = rng.integers(values, size=20_000)
    population = np.column_stack([first, (first + rng.integers(values, size=20_000)) // 2])
    means = 0.05 + 0.9 * (population / (values - 1)).prod(axis=1)
    for _ in range(trials):
        rows = rng.integers(len(means), size=600)
        scores = losses(rng, means[rows], binary)
        wrong = plainly_wrong = False
        for each in slices(scores, population[rows], better="lower", bounds=(0, 1)).findings:
            inside = members(each, population)
            truth = means[inside].mean()
            assert inside[rows].sum() == each.n
            wrong |= not (each.low <= truth <= each.high and truth > means[~inside].mean())
            claims += 1
        for column in population.T:
            for cut in np.unique(np.quantile(column, np.linspace(0.1, 0.9, 9)).round()):
                for inside in (column <= cut, column >= cut):
                    seen = scores[inside[rows]]
                    plainly_wrong |= abs(seen.mean() - means[inside].mean()) > 1.96 * stats.sem(
                        seen
                    )
        misses, naive = misses + wrong, naive + plainly_wrong
    assert claims >= trials
    assert covers(misses, trials)
    assert values == 3 or not covers(naive, trials)
