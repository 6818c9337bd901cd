"""The race of docs/proofs/race.md in plain Python: no caches, no logarithms, nothing shared."""

import math

import numpy as np

from rademacher.tasks.racing.progress import Progress
from rademacher.tasks.racing.terms import Order, Rules, Terms


def started(table, *, epsilon=None, margin=None, scope="population", delta=0.05):
    """Return the package's race on a candidates by rows table, with the rows left in order."""
    count, n = np.shape(table)
    asked = {"epsilon": epsilon, "margin": margin, "scope": scope, "delta": delta}
    rules = Rules(range(count), n, bounds=(0, 1), better="higher", **asked)
    return Progress(Terms(rules, Order(np.arange(n), np.arange(n + 1)), seed=0))


def unshuffled(table, budget=None, **options):
    progress = started(table, **options)
    progress.advance(np.array(table, dtype=float), budget)
    return progress


class PlainRace:
    def __init__(self, table, epsilon, scope, delta):
        self.x, self.epsilon, self.delta = np.asarray(table).tolist(), epsilon, delta
        self.count, self.n, self.is_benchmark = len(table), len(table[0]), scope == "benchmark"
        self.rows, self.leader, self.dropped, self.paused = [0] * self.count, 0, set(), set()
        self.led, self.catch_ups = [], 0

    def wealth(self, k, rivals, margins):
        """Bet against k on its rows so far, with a rival and a margin for each."""
        x, n = self.x, self.n
        stakes = [0.9 / 2**g for g in range(max(2, math.ceil(math.log2(n) / 2) - 2))]
        wealths = [1.0] * len(stakes)
        for i, j, c in zip(range(self.rows[k]), rivals, margins, strict=False):
            if j is None or j == k:
                continue
            mean = (-c * n - sum(x[j][:i]) + sum(x[k][:i])) / (n - i) if self.is_benchmark else -c
            if 1 + mean < -1e-9:
                return math.inf
            for g, stake in enumerate(stakes):
                s = min(0.9, stake * n / (n - i)) if self.is_benchmark else stake
                wealths[g] *= 1 - s + s * (1 + x[j][i] - x[k][i]) / max(1 + mean, 1e-9)
        return sum(wealths) / len(wealths)

    def is_rejected(self, k, c):
        chase = self.wealth(k, self.led, [c if j == self.leader else 0 for j in self.led])
        pair = self.wealth(k, [self.leader] * self.n, [c] * self.n)
        return chase / 2 + pair / (2 * (self.count - 1)) >= 1 / self.delta

    def rivals(self):
        return sorted(set(range(self.count)) - self.dropped - self.paused - {self.leader})

    def is_exact(self, k):
        return self.is_benchmark and self.rows[k] == self.n

    def lead(self, k):
        return (sum(self.x[k]) - sum(self.x[self.leader])) / self.n

    def test(self, k):
        if self.lead(k) < 0 if self.is_exact(k) else self.is_rejected(k, 0):
            self.dropped.add(k)
        elif (
            self.lead(k) <= self.epsilon if self.is_exact(k) else self.is_rejected(k, self.epsilon)
        ):
            self.paused.add(k)

    def score(self, k):
        self.rows[k] = min(self.n, self.rows[k] + max(10, self.rows[k] // 10))

    def settle(self, t):
        """Choose the leader and test the others. Return whether the leader changed."""
        level = [k for k in range(self.count) if k not in self.dropped and self.rows[k] == t]
        totals = {k: sum(self.x[k][:t]) for k in level}
        top = max(level, key=totals.get)
        changes = totals[top] - totals[self.leader] > (0 if t == self.n else self.epsilon * t / 4)
        if changes:
            self.leader, self.paused = top, set()
        for k in self.rivals():
            self.test(k)
            while k in self.rivals() and self.rows[k] < t:
                self.catch_ups += 1
                self.score(k)
                self.test(k)
        return changes

    def run(self):
        while self.rivals() and len(self.led) < self.n:
            leader = self.leader if self.led else None
            for k in [self.leader, *self.rivals()]:
                self.score(k)
            self.led += [leader] * (self.rows[self.leader] - len(self.led))
            while self.settle(len(self.led)) and self.is_exact(self.leader):
                pass
        return self

    def allows(self, regret):
        """Whether every candidate that is still in is shown to be at most this much better."""
        return all(
            self.lead(k) <= regret if self.is_exact(k) else self.is_rejected(k, regret)
            for k in set(range(self.count)) - self.dropped - {self.leader}
        )
