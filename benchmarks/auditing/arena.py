"""`arena` on equal models, with independent votes and with questions that span every pair."""

import itertools

import numpy as np

import rademacher as rd
from auditing.trials import Method, measure, simulated

DELTA = 0.2


def independent(size, each):
    """Return a draw of `each` fair votes for every pair of `size` models."""
    first, second = np.tile(np.triu_indices(size, 1), each)
    return lambda rng: {
        "model_a": first,
        "model_b": second,
        "winner": np.where(rng.random(len(first)) < 0.5, first, second),
    }


def by_question(size, questions):
    """Return a draw in which each question orders the models at random, and every pair meets."""
    pairs = itertools.combinations(range(size), 2)
    rows = [(q, *pair) for pair in pairs for q in range(questions)]
    question, first, second = np.array(rows).T

    def draw(rng):
        quality = rng.random((questions, size))
        winner = np.where(quality[question, first] > quality[question, second], first, second)
        return {"question": question, "model_a": first, "model_b": second, "winner": winner}

    return draw


def ours(votes, delta, seed):
    return rd.arena(votes, delta=delta, group="question" if "question" in votes else None)


def ungrouped(votes, delta, seed):
    """Count every vote as independent, whatever its question."""
    return rd.arena(votes, delta=delta, allow_repeats=True)


def judge(result, rate):
    """All win rates are equal, so any rank is possible for every model."""
    models = result.candidates
    is_wrong = any(
        not each.low <= rate <= each.high or (each.rank_low, each.rank_high) != (1, len(models))
        for each in models
    )
    return {"rates and ranks": (is_wrong, np.mean([e.high - e.low for e in models]) / 2)}


def cells(quick):
    plans = {
        "2 equal, 100 votes": independent(2, 100),
        "10 equal, 20 votes a pair": independent(10, 20),
        "16 equal, 30 questions of every pair": by_question(16, 30),
    }
    cases = [
        simulated(name, DELTA, draw, 0.5, 200, quick, fewest=16) for name, draw in plans.items()
    ]
    methods = [Method("bounded sums", ours), Method("every vote counts", ungrouped, "control")]
    return measure("arena", methods, cases, judge)
