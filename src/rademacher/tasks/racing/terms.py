"""What is fixed before a race's first score: its rules, and the order of its rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from rademacher.complexity.randomness import Rng, fresh_seed, resolve_seed
from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, quote
from rademacher.core.flags import as_given, option
from rademacher.core.options import Better, Bounds, Scope
from rademacher.core.units import Units

DEFAULT_EPSILON_SHARE = 0.01
MOST_CELLS = 50_000_000


@dataclass(frozen=True)
class Rules:
    """A race's fixed options: for the best within `epsilon`, or else for a gate at `margin`.

    They are checked and kept in plain types, with the default epsilon if there is no margin.
    """

    names: tuple[str, ...]
    n: int
    bounds: Bounds
    better: Better
    margin: float | None
    scope: Scope
    delta: float
    epsilon: float | None
    """Last, as its default follows from the others, which a message on a change should name."""

    def __post_init__(self) -> None:
        names, n = tuple(map(str, listed_names(self.names))), checks.count(self.n, "n")
        if len(names) < 2:
            raise InputError(
                "A race needs at least two candidates. To bound one, use select, or watch to stop "
                "as soon as its score is known well enough."
            )
        name, uses = Counter(names).most_common(1)[0]
        if uses > 1:
            raise InputError(f"{uses} candidates are named {quote(name)}. Give each its own name.")
        if n * len(names) > MOST_CELLS:
            raise InputError(
                f"{len(names):,} candidates on {n:,} rows are over the limit of {MOST_CELLS:,} "
                "cells. Race on a random sample of the rows."
            )
        bounds, margin, epsilon = checks.bounds(self.bounds), self.margin, self.epsilon
        span = bounds[1] - bounds[0]
        if margin is not None:
            checks.unused(
                f"with {as_given('margin')}, which makes the race a gate", epsilon=epsilon
            )
            margin = checks.inside(margin, "margin", (-span, span))
            if len(names) != 2:
                raise InputError(
                    f"A margin compares two candidates, the old and then the new, and there are "
                    f"{len(names):,}. To find the best of them, give {option('epsilon')}."
                )
        elif epsilon is None:
            epsilon = DEFAULT_EPSILON_SHARE * span
        elif (epsilon := checks.non_negative(epsilon, "epsilon")) > 0:
            checks.inside(epsilon, "epsilon", (0.0, span))
        checks.choice(self.scope, "scope", Scope)
        checks.choice(self.better, "better", Better)
        delta = checks.delta(self.delta)
        vars(self).update(
            names=names, n=n, bounds=bounds, margin=margin, delta=delta, epsilon=epsilon
        )

    @property
    def units(self) -> Units:
        """The scores' range, and which end is good."""
        return Units(self.bounds, self.better)

    @property
    def cells(self) -> int:
        """How many evaluations the full table takes."""
        return self.n * len(self.names)


def listed_names(names: object) -> tuple[Any, ...]:
    """Require candidates in a fixed order."""
    if isinstance(names, set | frozenset):
        raise InputError("names must have a fixed order, and a set has none. Give a list.")
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"names must be a list of candidates' names, not {quote(names)}.")
    return tuple(names)


@dataclass(frozen=True, eq=False)
class Order:
    """The one random order in which every candidate meets the examples.

    Its units are independent: rows, or whole groups. Unit i is `rows[starts[i]:starts[i+1]]`.
    """

    rows: IntArray
    starts: IntArray

    @classmethod
    def shuffled(cls, groups: IntArray, seed: int) -> "Order":
        """Shuffle groups, given as each row's code from 0 upwards."""
        places = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
        return cls(np.argsort(places, kind="stable"), np.append(0, np.cumsum(np.bincount(places))))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def rows_of(self, start: int, stop: int) -> IntArray:
        """Return the rows of a run of units."""
        return self.rows[self.starts[start] : self.starts[stop]]

    def averaged(self, scores: FloatArray, start: int, stop: int) -> FloatArray:
        """Return the mean of each unit in a run, from each candidate's scores on its `rows_of`."""
        if scores.shape[-1] == stop - start:
            return scores
        edges = self.starts[start : stop + 1] - self.starts[start]
        return (np.add.reduceat(scores, edges[:-1], axis=-1) / np.diff(edges)).clip(0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Terms:
    """The rules and the order of rows. The seed only records where that order came from."""

    rules: Rules
    order: Order
    seed: int
    grouped_by: str | None = None
    table: dict[str, Any] = field(default_factory=dict)
    """What a race that is fed from a table must remember about it, as JSON values."""

    @classmethod
    def drawn(cls, rules: Rules, groups: IntArray | None, rng: Rng, grouped_by: str | None) -> Self:
        """Shuffle the rows, or their groups, for a new race."""
        # A benchmark's guarantee rests on the order alone, so its default seed must be fresh.
        seed = fresh_seed() if rng is None and rules.scope == "benchmark" else resolve_seed(rng)
        order = Order.shuffled(np.arange(rules.n) if groups is None else groups, seed)
        return cls(rules, order, seed, grouped_by)

    def require_same(self, rules: Rules, groups: IntArray | None, rng: Rng, state: str) -> None:
        """Refuse other terms for a race that has begun. An `rng` of None agrees with any seed."""
        if change := self._change(rules, groups, self.seed if rng is None else resolve_seed(rng)):
            raise InputError(
                f"The race in {state} began with {change}. Its guarantee needs the options that "
                "it began with, and only the budget may be raised. Put them back, or start a new "
                "race in another file."
            )

    def _change(self, rules: Rules, groups: IntArray | None, seed: int) -> str | None:
        old, new = self.rules.names, rules.names
        if len(old) != len(new):
            return f"{len(old):,} names, not {len(new):,}"
        for place, (was, now) in enumerate(zip(old, new, strict=True)):
            if was != now:
                return f"names[{place}]={quote(was)}, not {quote(now)}"
        for name, was in vars(self.rules).items():
            if was != (now := getattr(rules, name)):
                return f"no {name}" if was is None else f"{option(name, was)}, not {now!r}"
        if seed != self.seed:
            return f"the seed {self.seed}, not {seed}"
        if groups is None:
            return None if self.grouped_by is None else "groups, and now has none"
        if self.grouped_by is None:
            return "no groups"
        return None if self._has_groups(groups) else "its rows in other groups"

    def _has_groups(self, groups: IntArray) -> bool:
        """Whether codes join the same rows as the order's units do, whatever their labels."""
        met, starts = groups[self.order.rows], self.order.starts
        firsts = met[starts[:-1]]
        is_whole = np.array_equal(met, np.repeat(firsts, np.diff(starts)))
        return is_whole and len(np.unique(firsts)) == len(firsts)
