"""Samples with no weak slice, or with a known one."""

import operator

import numpy as np

from rademacher.tasks.slices.api import slices

RELATIONS = {"=": operator.eq, "<": operator.lt, ">": operator.gt}


def members(finding, features):
    return np.logical_and.reduce(
        [RELATIONS[t.relation](features[:, int(t.column[1:])], t.value) for t in finding.terms]
    )


def losses(rng, means, binary):
    return (rng.random(len(means)) < means) * 1.0 if binary else rng.beta(means, 1 - means)


def noise(rng, kind, n):
    return rng.integers(4, size=(n, 10)) if kind == "levels" else rng.random((n, 10))


def planted(rng, kind):
    """Ten columns, and a rule that exactly 100 of 5,000 rows meet."""
    pool = noise(rng, kind, 8000)
    if kind == "levels":
        inside = (pool[:, 0] == 1) & (pool[:, 1] == 2)
    elif kind == "tail":
        inside = pool[:, 0] > 0.98
    else:
        inside = (pool[:, 0] < 0.02**0.5) & (pool[:, 1] > 1 - 0.02**0.5)
    return np.vstack([pool[inside][:100], pool[~inside][:4900]]), np.arange(5000) < 100


def times_found(kind, binary, trials):
    """A finding counts if half of it is planted and it holds half of the planted rows."""
    rng, found = np.random.default_rng(1), 0
    for _ in range(trials):
        features, inside = planted(rng, kind)
        result = slices(
            losses(rng, np.where(inside, 0.5, 0.2), binary), features, better="lower", bounds=(0, 1)
        )
        found += any(
            (members(each, features) & inside).sum() >= max(50, each.n / 2)
            for each in result.findings
        )
    return found
