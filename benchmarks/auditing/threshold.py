"""`threshold`: the true precision, recall or false-positive rate of the certified rule."""

import warnings
from functools import partial

import numpy as np

import rademacher as rd
from auditing.trials import Method, enumerated, measure, simulated

_TARGETS = {"precision": 0.7, "recall": 0.7, "false_positive_rate": 0.3}


class Population:
    """Equally likely scores, each with its chance of being positive."""

    def __init__(self, levels, chance):
        self.scores = (np.arange(levels) + 0.5) / levels
        self.chances = chance(self.scores)

    def draw(self, n, rng):
        rows = rng.integers(len(self.scores), size=n)
        return np.column_stack([self.scores[rows], rng.random(n) < self.chances[rows]])

    def rates(self, cut):
        flagged = self.chances[self.scores > cut]
        return {
            "precision": flagged.mean() if len(flagged) else 1.0,
            "recall": flagged.sum() / self.chances.sum(),
            "false_positive_rate": (1 - flagged).sum() / (1 - self.chances).sum(),
        }


def ours(rate, sample, delta, seed):
    scores, labels = sample.T
    if labels.min() == labels.max():  # Refused, so nothing is promised.
        return None
    return rd.threshold(scores, labels.astype(int), delta=delta, **{rate: _TARGETS[rate]}).threshold


def mapie(rate, sample, delta, seed):
    from mapie.risk_control import BinaryClassificationController

    controller = BinaryClassificationController(
        lambda X: np.hstack([1 - X, X]),
        "fpr" if rate == "false_positive_rate" else rate,
        _TARGETS[rate],
        confidence_level=1 - delta,
    )
    with warnings.catch_warnings(action="ignore"):
        controller.calibrate(sample[:, :1], sample[:, 1].astype(int))
    cut = controller.best_predict_param
    # MAPIE also flags scores equal to its threshold.
    return None if cut is None else np.nextafter(cut, -np.inf)


def judge(rate, cut, population):
    if cut is None:
        return {rate: (False, 1.0)}
    true = population.rates(cut)
    excess = true[rate] - _TARGETS[rate]
    missed = excess > 0 if rate == "false_positive_rate" else excess < 0
    return {rate: (missed, true["false_positive_rate"] if rate == "recall" else 1 - true["recall"])}


def cells(quick):
    def case(name, levels, chance, n, delta, trials, **options):
        truth = Population(levels, chance)
        draw = partial(truth.draw, n)
        return simulated(f"{name}, n = {n}", delta, draw, truth, trials, quick, **options)

    fine = 20_000
    cases = [
        case("calibrated", fine, lambda s: s, 500, 0.05, 100, reference=True),
        case("calibrated", fine, lambda s: s, 300, 1e-6, 25),
        case("flat just below target", fine, lambda s: np.full_like(s, 0.695), 100, 0.2, 150),
        case("rare positives", fine, lambda s: s**20, 300, 0.2, 100),
        case("ties", 7, lambda s: 0.4 + 0.45 * s, 100, 0.2, 100),
    ]
    found = []
    for rate in _TARGETS:
        verdict = partial(judge, rate)
        method = Method("default", partial(ours, rate))
        found += measure("threshold", [method], [*cases, _two_scores(2 if quick else 7)], verdict)
        if not quick:
            peer = Method("MAPIE", partial(mapie, rate), "peer")
            found += measure("threshold", [peer], cases, verdict)
    return found


def _two_scores(n):
    grid = 0.05, 0.31, 0.5, 0.69, 0.95
    pairs = [(low, high) for low in grid for high in grid]
    truths = [Population(2, lambda _, pair=pair: np.array(pair)) for pair in pairs]
    laws = [np.array([1 - low, low, 1 - high, high]) / 2 for low, high in pairs]
    rows = [(0.25, 0), (0.25, 1), (0.75, 0), (0.75, 1)]
    return enumerated(f"two scores, n = {n}", 0.2, rows, n, laws, truths)
