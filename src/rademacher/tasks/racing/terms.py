"""What is fixed before a race's first score: its rules, and the order of its rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from rademacher.complexity.randomness import Rng, fresh_seed, resolve_seed
from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, quote
from rademacher.core.options import Better, Bounds, Scope
from rademacher.core.units import Units

DEFAULT_EPSILON_SHARE = 0.01
MOST_CELLS = 50_000_000


@dataclass(frozen=True, kw_only=True)
class Rules:
    """A race's fixed options: for the best within `epsilon`, or else for a gate at `margin`."""

    names: tuple[str, ...]
    n: int
    epsilon: float | None
    margin: float | None
    scope: Scope
    delta: float
    bounds: Bounds
    better: Better

    @classmethod
    def checked(
        cls,
        names: Iterable[object],
        n: int,
        *,
        epsilon: float | None,
        margin: float | None,
        scope: Scope,
        delta: float,
        bounds: Bounds,
        better: Better,
    ) -> "Rules":
        """Return the rules in plain types, with the default epsilon if there is no margin."""
        names, n = _checked_names(names), checks.count(n, "n")
        if n * len(names) > MOST_CELLS:
            raise InputError(
                f"{len(names):,} candidates on {n:,} rows are over the limit of {MOST_CELLS:,} "
                "cells. Race on a random sample of the rows."
            )
        bounds = checks.bounds(bounds)
        span = bounds[1] - bounds[0]
        if margin is not None:
            checks.unused("with margin, which makes the race a gate", epsilon=epsilon)
            margin = checks.inside(margin, "margin", (-span, span))
            if len(names) != 2:
                raise InputError(
                    f"A margin compares two candidates, the old and then the new, and there are "
                    f"{len(names):,}. To find the best of them, give epsilon."
                )
        elif epsilon is None:
            epsilon = DEFAULT_EPSILON_SHARE * span
        elif (epsilon := checks.non_negative(epsilon, "epsilon")) > 0:
            checks.inside(epsilon, "epsilon", (0.0, span))
        return cls(
            names=names,
            n=n,
            epsilon=epsilon,
            margin=margin,
            scope=checks.choice(scope, "scope", Scope),
            delta=checks.delta(delta),
            bounds=bounds,
            better=checks.choice(better, "better", Better),
        )

    @property
    def units(self) -> Units:
        """The scores' range, and which end is good."""
        return Units(self.bounds, self.better)


def _checked_names(names: Iterable[object]) -> tuple[str, ...]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"names must be a list of candidates' names, not {quote(names)}.")
    spelled = tuple(map(str, names))
    if len(spelled) < 2:
        raise InputError(
            "A race needs at least two candidates. To bound one, use select, or watch to stop as "
            "soon as its score is known well enough."
        )
    name, uses = Counter(spelled).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{uses} candidates are named {quote(name)}. Give each its own name.")
    return spelled


def seed_of_order(rng: Rng, scope: Scope) -> int:
    """Return the seed of a race's order.

    A benchmark's rows are fixed, so its guarantee rests on the order alone, and the default seed
    must be fresh.
    """
    return fresh_seed() if rng is None and scope == "benchmark" else resolve_seed(rng)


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Terms:
    """The rules and the order of rows. The seed only records where that order came from."""

    rules: Rules
    order: Order
    seed: int
    grouped_by: str | None = None
    table: dict[str, Any] = field(default_factory=dict)
    """What a race that is fed from a table must remember about it, as JSON values."""

    def require_same(
        self, rules: Rules, groups: IntArray | None, seed: int | None, state: str
    ) -> None:
        """Refuse other terms for a race that has begun. A seed of None agrees with any."""
        if change := self._change(rules, groups, seed):
            raise InputError(
                f"The race in {state} began with {change}. Its guarantee needs the options that "
                "it began with, and only the budget may be raised. Put them back, or start a new "
                "race in another file."
            )

    def _change(self, rules: Rules, groups: IntArray | None, seed: int | None) -> str | None:
        old, new = self.rules.names, rules.names
        if len(old) != len(new):
            return f"{len(old):,} names, not {len(new):,}"
        for place, (was, now) in enumerate(zip(old, new, strict=True)):
            if was != now:
                return f"names[{place}]={quote(was)}, not {quote(now)}"
        # The default epsilon follows from the bounds and the margin, so those are blamed first.
        for name in sorted((each.name for each in fields(Rules)), key="epsilon".__eq__):
            if getattr(self.rules, name) != getattr(rules, name):
                return f"{name}={getattr(self.rules, name)!r}, not {getattr(rules, name)!r}"
        if seed not in (None, self.seed):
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
