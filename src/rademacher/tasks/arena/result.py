"""The answer to "which model wins the votes?"."""

from dataclasses import dataclass
from typing import Any

from rademacher.core.errors import counted, listing
from rademacher.core.formatting import Scale, confidence
from rademacher.core.result import Guaranteed
from rademacher.core.view import Sheet, View, plain
from rademacher.report.phrases import figure_for_rows, interval_cells


@dataclass(frozen=True, slots=True)
class Entrant:
    """One model's win rate against an opponent drawn evenly from the others, and its rank.

    Attributes
    ----------
    name : str
        The model.
    estimate : float
        The mean of its shares of wins. A tie, and a pair that never met, count one half.
    low, high : float
        Limits on its true win rate.
    rank_low, rank_high : int
        Its best and worst possible true rank. 1 is best.
    """

    name: str
    estimate: float
    low: float
    high: float
    rank_low: int
    rank_high: int

    @property
    def ranks(self) -> str:
        """The possible ranks in words, such as "2 to 4"."""
        is_known = self.rank_low == self.rank_high
        return str(self.rank_low) if is_known else f"{self.rank_low} to {self.rank_high}"


@dataclass(frozen=True, slots=True)
class Pairing:
    """Two models, and how often they met.

    Attributes
    ----------
    first, second : str
        The models.
    n : int
        The number of their votes, or of groups that hold any.
    """

    first: str
    second: str
    n: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Arena(Guaranteed):
    """Models ranked by votes. The intervals, ranks and contenders all hold together.

    Attributes
    ----------
    candidates : tuple of Entrant
        Every model, highest estimate first.
    contenders : tuple of str
        The models that could have the highest true win rate.
    needs_votes : tuple of Pairing
        Up to five pairs with the fewest votes, where more would narrow the limits most.
    unmet : int
        The number of pairs that never met. Their shares could be anything from 0 to 1.
    votes : int
        The number of votes. With `group`, `n` counts the groups.

    Examples
    --------
    >>> import rademacher as rd
    >>> result = rd.arena({"model_a": ["x", "y"], "model_b": ["y", "z"], "winner": ["x", "tie"]})
    >>> result.unmet, result.needs_votes[0]
    (1, Pairing(first='x', second='z', n=0))
    """

    candidates: tuple[Entrant, ...]
    contenders: tuple[str, ...]
    needs_votes: tuple[Pairing, ...]
    unmet: int
    votes: int

    def view(self) -> View:
        """Say who leads, who else could be best, and where votes are needed."""
        leader, size = self.candidates[0], len(self.candidates)
        scale = Scale.showing((leader.high - leader.low) / 2, percent=True)
        estimate, low, high = interval_cells(leader, scale)
        is_grouped = self.n < self.votes
        is_settled = self.contenders == (leader.name,)
        answer = [
            ("Best" if is_settled else "Leader", leader.name),
            ("Win rate", f"{estimate} against a random opponent; truly {low} to {high}"),
            ("", f"{confidence(self.delta)}, allowing for all {size:,} models"),
            ("Could be best", f"{len(self.contenders):,} of {size:,}: {listing(self.contenders)}"),
        ]
        if self.unmet:
            pairs = counted(size * (size - 1) // 2, "pair")
            answer.append(("Never met", f"{self.unmet:,} of {pairs}, which widens the limits"))
        standings = Sheet(
            caption="Win rates, with a tie as half a win. All intervals and ranks hold at once.",
            header=("Model", "Win rate", "Low", "High", "Rank"),
            rows=[(e.name, *interval_cells(e, scale), e.ranks) for e in self.candidates],
        )
        needs = Sheet(
            caption="The pairs that most need votes.",
            header=("Model", "Opponent", "Groups" if is_grouped else "Votes"),
            rows=[(each.first, each.second, f"{each.n:,}") for each in self.needs_votes],
            text_columns=2,
        )
        groups = f" in {counted(self.n, 'group')}" if is_grouped else ""
        return View(
            title=f"{counted(self.votes, 'vote')}{groups}, {size:,} models",
            answer=answer,
            sheets=[standings, needs] if size > 2 else [standings],
            small_print=self.small_print(),
            records=plain(self.candidates),
            figure_size=figure_for_rows(size),
        )

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.arena.plot import win_rates

        win_rates(self, ax)
