"""Two runs' scores as wins, ties and losses. docs/proofs/gate.md has the proof."""

from dataclasses import replace
from functools import partial

import numpy as np

from rademacher.core import matrix
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import InputError
from rademacher.core.flags import as_given, option
from rademacher.core.measure import Measure
from rademacher.core.units import Units
from rademacher.inference.metrics.base import metric_words
from rademacher.io.two_runs import Pair
from rademacher.tasks.comparison.changes import is_better


def has_wins(measure: Measure) -> bool:
    """Whether each independent row has a score of its own, and counts as one example."""
    has_own_score = measure.is_row_average or measure.holds == "losses"
    return has_own_score and not (measure.cluster or measure.proxy or measure.has_only_accuracies)


def as_wins(pair: Pair) -> Pair:
    """Return the runs with a score of 1 where each beats the other, and of 0 elsewhere.

    A run's value is then its win whatever the gaps hide, and its best case a win that they allow.
    """
    scores, measure = pair.scores, pair.scores.measure
    given = as_given("wins")
    if not has_wins(measure):
        raise InputError(
            f"{given} counts independent examples that each have a score or a loss of their own, "
            "so it cannot be used with cluster, per, proxy, count or a metric such as F1. Leave it "
            f"out, or use {option('group')} in place of {option('cluster')}, so that each group is "
            "one win, tie or loss."
        )
    if scores.provenance.has_uneven_tries:
        raise InputError(
            f"{given} needs as many repeats of an example from one run as from the other. Fewer "
            "give more extreme scores, which win or lose even against an equal model. Leave out "
            f"{given} to compare the means, or give both runs the same number of repeats."
        )
    wins = partial(_wins, Units(scores.bounds, scores.better), pair.old, pair.new)
    worst, best = scores.values, scores.best_case
    what = scores.metric or metric_words(measure) or scores.provenance.score
    won = replace(
        scores,
        values=matrix.transformed(wins, worst, worst if best is None else best),
        best_case=None if best is None else matrix.transformed(wins, best, worst),
        bounds=(0.0, 1.0),
        better="higher",
        metric="wins less losses" + (f" on {what}" if what else ""),
        measure=Measure(
            strata=measure.strata, stratum_names=measure.stratum_names, weights=measure.weights
        ),
        companions={role: own for role, own in scores.companions.items() if role == "stratum"},
        borrow=True,
    )
    return replace(pair, scores=won)


def _wins(units: Units, old: int, new: int, own: Array, rivals: Array) -> FloatArray:
    """Mark where each run's score in `own` beats the other run's in `rivals`."""
    won = np.zeros(own.shape)
    ours, theirs = own[:, [old, new]].astype(np.float64), rivals[:, [new, old]].astype(np.float64)
    won[:, [old, new]] = is_better(ours, theirs, units)
    return won
