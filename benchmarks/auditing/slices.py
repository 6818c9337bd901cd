"""`slices`: every finding is truly worse than the rest, and its interval holds."""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np

import rademacher as rd
from auditing.trials import Method, measure, simulated

_RELATIONS = {"<": operator.lt, ">": operator.gt, "=": operator.eq}
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Population:
    """Equally likely rows, with a label, a number and a mean loss."""

    features: dict
    means: np.ndarray

    @classmethod
    def planted(cls, values, usual, weak):
        label = np.repeat(["a", "b", "c"], values)
        x = np.tile(np.arange(values) / values, 3)
        return cls({"label": label, "x": x}, np.where((label == "a") & (x > 0.7), weak, usual))

    def draw(self, n, skewed, rng):
        rows = rng.integers(len(self.means), size=n)
        means = self.means[rows]
        losses = rng.beta(means, 1 - means) if skewed else (rng.random(n) < means).astype(float)
        return losses, {name: column[rows] for name, column in self.features.items()}

    def mean_in(self, terms):
        met = [_RELATIONS[t.relation](self.features[t.column], t.value) for t in terms]
        return self.means[np.all(met, axis=0)].mean()


def ours(sample, delta, seed):
    return rd.slices(*sample, better="lower", bounds=(0, 1), delta=delta).findings


def judge(findings, population):
    def holds(finding):
        mean = population.mean_in(finding.terms)
        return finding.low <= mean <= finding.high and mean > population.means.mean() + _ROUNDING

    return {"findings": (not all(map(holds, findings)), not findings)}


def cells(quick):
    def case(name, shape, n, delta, trials, skewed=False, **options):
        truth = Population.planted(*shape)
        draw = partial(truth.draw, n, skewed)
        return simulated(f"{name}, n = {n}", delta, draw, truth, trials, quick, **options)

    cases = [
        case("planted", (5000, 0.2, 0.5), 600, 0.05, 60, reference=True),
        case("planted", (5000, 0.1, 0.9), 500, 1e-9, 25),
        case("planted, ties", (8, 0.2, 0.6), 400, 0.2, 60),
        case("planted, skewed", (5000, 0.1, 0.5), 200, 0.2, 25, skewed=True),
        case("noise, rare errors", (5000, 0.02, 0.02), 400, 0.2, 60),
        *(case("noise", (5000, 0.3, 0.3), n, 0.2, 60) for n in (2, 300)),
    ]
    return measure("slices", [Method("default", ours)], cases, judge)
