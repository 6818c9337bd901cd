"""Rank models by votes between two of them at a time."""

from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import BoolArray, IntArray
from rademacher.core.budget import Budget
from rademacher.core.options import DEFAULT_DELTA
from rademacher.io.open import open_table
from rademacher.tables.arrays import array_options
from rademacher.tables.options import VOTE_OPTIONS, ReadOptions, takes
from rademacher.tables.votes import read_votes
from rademacher.tasks.arena.rates import bound_rates, tally
from rademacher.tasks.arena.result import Arena, Entrant, Pairing

_PAIRS_NAMED = 5
_INDEPENDENT = "Votes are independent, and all of a pair's votes have the same chances."
_GROUPED = (
    "Groups are independent, and drawn alike for a pair. A group's votes on one pair count as one."
)
_SCHEDULE = (
    "Who met whom, and how often, did not depend on the votes. A schedule that reacts to earlier "
    "votes is not covered."
)


@takes(VOTE_OPTIONS)
def arena(
    votes: object,
    *,
    first: str = "model_a",
    second: str = "model_b",
    winner: str = "winner",
    delta: float = DEFAULT_DELTA,
    **options: Any,
) -> Arena:
    """Bound each model's win rate against a random opponent, and its rank, from pairwise votes.

    A tie is half a win. The intervals, ranks and contenders all hold together. Votes, or their
    groups, must be independent, and a schedule that reacts to earlier votes is not covered.
    docs/proofs/arena.md has the proof.

    Parameters
    ----------
    votes : path, data frame or dict of columns
        A table with one vote in each row.
    first : str, default "model_a"
        The column that names one model.
    second : str, default "model_b"
        The column that names its opponent.
    winner : str, default "winner"
        The column that holds the winning model's name, its column's name, or a tie.
    delta : float, default 0.05
        The chance that any interval, rank or the set of contenders is wrong.
    group : str or list of str, optional
        Votes that share a value of these columns, such as a question, may depend on each other.
    id : str, optional
        The column that names each vote's question. By default, found by its name.
    **options
        How to read the table, such as `where`.

    Returns
    -------
    Arena
        The models, highest win rate first, and the pairs that most need votes.

    Raises
    ------
    InputError
        If a winner is empty, unknown or ambiguous, a model meets itself, or votes are seen to be
        related and are not grouped.

    Examples
    --------
    >>> import rademacher as rd
    >>> winners = ["new"] * 70 + ["old"] * 20 + ["tie"] * 10
    >>> result = rd.arena({"model_a": ["old"] * 100, "model_b": ["new"] * 100, "winner": winners})
    >>> result.contenders, result.candidates[0].estimate
    (('new',), 0.75)
    """
    delta, reading = checks.delta(delta), ReadOptions(**options)
    way_out = "as an array here. Put it in the table, and give its column's name"
    checks.unused(way_out, **array_options(reading))
    columns = [str(name) for name in (first, second, winner)]
    read, notes = read_votes(open_table(votes, reading), columns, reading)
    tallied = tally(read)
    limits = bound_rates(tallied, Budget(delta))
    names, above, below = read.names, limits.beats.sum(axis=0), limits.beats.sum(axis=1)
    candidates = tuple(
        Entrant(
            name=names[k],
            estimate=float(np.clip(tallied.estimates[k], 0.0, 1.0)),
            low=float(limits.low[k]),
            high=float(limits.high[k]),
            rank_low=1 + int(above[k]),
            rank_high=len(names) - int(below[k]),
        )
        for k in np.argsort(-tallied.estimates, kind="stable")
    )
    return Arena(
        candidates=candidates,
        contenders=tuple(each.name for each in candidates if each.rank_low == 1),
        needs_votes=_neediest(names, tallied.counts, above == 0),
        unmet=int(np.triu(tallied.counts == 0, 1).sum()),
        votes=len(read.scores),
        n=len(read.scores) if read.groups is None else int(read.groups.max()) + 1,
        delta=delta,
        method="bounded sums",
        guarantee="proved",
        assumptions=(_INDEPENDENT if read.groups is None else _GROUPED, _SCHEDULE),
        notes=notes,
        ledger=(limits.ledger,),
    )


def _neediest(names: tuple[str, ...], counts: IntArray, contends: BoolArray) -> tuple[Pairing, ...]:
    """Return the pairs with the fewest votes, which widen limits most. Contenders break ties."""
    first, second = np.triu_indices(len(names), 1)
    contenders = contends[first].astype(int) + contends[second]
    chosen = np.lexsort((-contenders, counts[first, second]))[:_PAIRS_NAMED]
    return tuple(
        Pairing(names[k], names[j], int(counts[k, j]))
        for k, j in zip(first[chosen], second[chosen], strict=True)
    )
