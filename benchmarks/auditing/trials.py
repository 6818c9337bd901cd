"""Running methods on cases whose truth is known."""

import itertools
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

_QUICK_DIVISOR = 25
PROPORTIONS = np.array([0.001, *np.linspace(0.01, 0.99, 99), 0.999])


@dataclass(frozen=True)
class Case:
    """Samples, and the truths to judge them by.

    A simulated case has one truth. An enumerated one lists every possible sample, and `chances`
    has a row of their probabilities for each truth. If it leaves out some unlikely samples, their
    chance is `untried`. Tightness is read on the `reference` case.
    """

    name: str
    delta: float
    samples: list
    truths: list
    chances: np.ndarray | None = None
    reference: bool = False
    untried: float = 0.0


@dataclass(frozen=True)
class Method:
    """`answer(sample, delta, seed)` never sees the truth.

    A method that is `random`, or reads the order of the rows, cannot be enumerated. A costly one
    takes only the first `most` samples of a simulated case, except the reference.
    """

    name: str
    answer: Callable
    label: str = "proved"
    random: bool = False
    most: int | None = None


@dataclass(frozen=True)
class Cell:
    """One statement of one method on one case. `trials` is None if the rate is exact."""

    command: str
    statement: str
    method: str
    label: str
    case: str
    delta: float
    rate: float
    trials: int | None = None
    slack: float | None = None
    untried: float = 0.0


def simulated(name, delta, draw, truth, trials, quick, *, reference=False, fewest=1):
    """Return a case of samples from `draw(rng)`, seeded by its name.

    A quick run keeps at least the `fewest` trials that the case's control needs to fail.
    """
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    trials = max(fewest, trials // _QUICK_DIVISOR) if quick else trials
    return Case(name, delta, [draw(rng) for _ in range(trials)], [truth], reference=reference)


def enumerated(name, delta, rows, n, laws, truths):
    """Return every sample of n of these rows, up to order. A law gives each row's probability."""
    picks = [list(each) for each in itertools.combinations_with_replacement(range(len(rows)), n)]
    counts = [np.bincount(each, minlength=len(rows)) for each in picks]
    chances = np.array([stats.multinomial.pmf(counts, n, law) for law in laws])
    return Case(name, delta, [np.asarray(rows)[each] for each in picks], list(truths), chances)


def coin(n, delta, truth=float):
    """Return every sample of n zeros and ones, under each of `PROPORTIONS`."""
    laws = [(1 - p, p) for p in PROPORTIONS]
    return enumerated(f"0/1, n = {n}", delta, [0.0, 1.0], n, laws, map(truth, PROPORTIONS))


def overspending(answer, factor):
    """Return a control: the same public call, with its delta multiplied by `factor`."""
    return Method(
        f"at {factor} times delta",
        lambda sample, delta, seed: answer(sample, factor * delta, seed),
        "control",
    )


def measure(command, methods, cases, judge):
    """Return the cells. `judge(answer, truth)` maps each statement to (missed, slack)."""
    return [
        cell
        for method in methods
        for case in cases
        if case.chances is None or not method.random
        for cell in _cells(command, method, case, judge)
    ]


def _cells(command, method, case, judge):
    exact = case.chances is not None
    samples = case.samples if exact or case.reference else case.samples[: method.most]
    answers = [method.answer(sample, case.delta, seed) for seed, sample in enumerate(samples)]
    verdicts = defaultdict(list)
    for truth, answer in itertools.product(case.truths, answers):
        for statement, verdict in judge(answer, truth).items():
            verdicts[statement].append(verdict)
    for statement, pairs in verdicts.items():
        missed, slack = np.array(pairs, dtype=float).T
        shared = command, statement, method.name, method.label, case.name, case.delta
        if exact:
            rates = (missed.reshape(case.chances.shape) * case.chances).sum(axis=1)
            yield Cell(*shared, rates.max(), untried=case.untried)
        else:
            yield Cell(*shared, missed.mean(), len(pairs), slack.mean() if case.reference else None)
