"""A table of votes between two models: who met, who won, and which votes are related."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.core.errors import InputError, Question, quote
from rademacher.core.flags import option
from rademacher.tables import identifiers, repeats, words
from rademacher.tables.batch import Batch
from rademacher.tables.classes import Classes
from rademacher.tables.clusters import (
    SPARE,
    check_clusters,
    holds_whole,
    spare_labels,
    worth_reading,
)
from rademacher.tables.column import Coded, Column, earliest_fault
from rademacher.tables.options import ReadOptions
from rademacher.tables.shapes import refuse_tallies
from rademacher.tables.store import Decoded, store
from rademacher.tables.table import Table

MOST_MODELS = 2000
_LONGEST_WINNER = 80
_MOST_SKIPPED = 0.1

_USUAL_SIDES = ("model_a", "model_b")


@dataclass(frozen=True, eq=False)
class Votes:
    """Votes between the models `first` < `second`, which are positions in the sorted `names`."""

    names: tuple[str, ...]
    first: IntArray
    second: IntArray
    scores: FloatArray
    """1 where `first` won, 0.5 for a tie, and 0 where `second` won."""
    groups: IntArray | None
    """Each vote's group, counting from 0. None if the votes are independent."""

    @property
    def pairs(self) -> IntArray:
        """Each vote's pair, as a position in a flattened matrix of models by models."""
        return self.first * len(self.names) + self.second


def read_votes(
    table: Table, columns: Sequence[str], options: ReadOptions
) -> tuple[Votes, tuple[str, ...]]:
    """Return the votes and notes on them. `columns` names the two sides and the winner."""
    columns = _vote_columns(table.head, columns)
    group = [table.head.column(name).name for name in options.related]
    used, notes = list(dict.fromkeys([*columns, *group])), table.notes
    refuse_tallies(table.head, used, options)
    # Other columns about the winner agree within their labels by nature.
    others = [n for n in table.head.names if not words.is_named(words.BATTLE_RESULT, n)]
    spare = worth_reading(table, [name for name in others if name not in used])
    read = store(table, partial(_decode, columns, group, spare), [*used, *spare])
    votes = _arranged(read, table.name)
    notes += Classes(votes.names).note_on_case("models")
    if not group and (repeat := repeats.find_repeat(table, id=options.id, used=used)):
        notes += repeats.refuse_or_note(
            repeat,
            allowed=options.allow_repeats,
            answers=_as_groups(repeat.column),
            advice="Votes on one question are related, even between different models.",
        )
    if spare:
        labels = {SPARE + name: read.labels[SPARE + name] for name in spare}
        notes += _check_clusters(votes, labels, options, table.name)
    return votes, notes


def _vote_columns(head: Batch, names: Sequence[str]) -> list[str]:
    three = f"{option('first')}, {option('second')} and {option('winner')}"
    try:
        found = [head.column(name).name for name in names]
    except InputError as error:
        problem = f"{error} Name the votes' columns with {three}."
        sides = [name for name in head.names if words.is_named(words.BATTLE_SIDE, name)]
        winners = [name for name in head.names if words.is_named(words.BATTLE_WINNER, name)]
        if len(winners) > 1:
            problem += " If each outcome has a column of 0 and 1, merge them into one of winners."
        if len(sides) != 2 or len(winners) != 1:
            raise InputError(problem) from None
        answer = {"first": sides[0], "second": sides[1], "winner": winners[0]}
        raise Question(problem, {"These are the columns": answer}) from None
    # Beside a column of losers, that of the winners is also one of the two sides.
    lists_winners = found[0] != found[1] and words.is_named(words.BATTLE_RESULT, found[2])
    if len(set(found)) < len(found) and not lists_winners:
        raise InputError(f"{three} must name three different columns.")
    return found


def _decode(
    columns: Sequence[str], group: Sequence[str], spare: Sequence[str], batch: Batch
) -> Decoded:
    first, second, winner = map(batch.column, columns)
    self_play = (
        "is set against itself, which says nothing of its rank. Correct the name, or delete the "
        "row."
    )
    *_, scores = earliest_fault(
        [
            *(partial(identifiers.require_labels, side, "model") for side in (first, second)),
            *(partial(identifiers.require_labels, batch.column(name), "group") for name in group),
            partial(
                second.refuse, first.text == second.text, lambda own: f"{quote(own)} {self_play}"
            ),
            partial(_scores, first, second, winner),
        ]
    )
    labels = {"first": first.coded, "second": second.coded, **spare_labels(spare, batch)}
    if group:
        labels["group"] = identifiers.joint_codes(batch, group)
    return Decoded({"score": scores[:, None]}, labels, batch.n)


def _scores(first: Column, second: Column, winner: Column) -> FloatArray:
    """Return the first side's scores, refusing a winner that has no meaning, or more than one."""
    codes, levels = winner.coded
    won, lost = (
        (winner.text == side.text).to_numpy()
        | np.array([level.casefold() in names for level in levels])[codes]
        for side, names in zip((first, second), _names_of_sides(first, second), strict=True)
    )
    tied = np.array([words.is_named(words.TIE, level) for level in levels])[codes]
    meanings = won.astype(np.int8) + lost + tied
    if (meanings == 1).all():
        return np.asarray(won + 0.5 * tied)
    row = int((meanings != 1).argmax())
    cell, sides = winner.label(row), f"{quote(first.label(row))} and {quote(second.label(row))}"
    if meanings[row]:
        raise winner.error(
            row,
            f"between {sides}, the winner {quote(cell)} could mean a model, or else a column or a "
            "tie. Rename that model.",
        )
    problem = (
        f"the winner is {quote(cell) if cell else 'empty'}, in a vote between {sides}. Write one "
        f"of those, {quote(first.name)}, {quote(second.name)} or 'tie'"
    )
    # A common value may be one side's wins, and leaving those out would decide the ranking.
    if not cell or (len(cell) <= _LONGEST_WINNER and np.mean(meanings == 0) <= _MOST_SKIPPED):
        without = option("where", f"{winner.name}!={cell}")
        problem += f". Only if such rows are neither wins nor ties, leave them out with {without}"
    raise winner.error(row, problem + ".")


def _names_of_sides(first: Column, second: Column) -> list[set[str]]:
    """Return what a winner may call each side: for left_model, that, "left" and "model_a"."""
    own = first.name.casefold(), second.name.casefold()
    # Where model_b is the first column, its name cannot also stand for the second.
    usual = own if _USUAL_SIDES[1] == own[0] or _USUAL_SIDES[0] == own[1] else _USUAL_SIDES
    names = [{name, alias} for name, alias in zip(own, usual, strict=True)]
    one, other = (set(words.words_in(side.name)) for side in (first, second))
    telling = one ^ other
    models = {level.casefold() for side in (first, second) for level in side.coded.levels}
    # A number could be a score: beside model_1 and model_2, 1 may mean that either won.
    has_one_word_each = len(one - other) == len(other - one) == 1 and "".join(telling).isalpha()
    if has_one_word_each and telling.isdisjoint(models):
        return [names[0] | (one - other), names[1] | (other - one)]
    return names


def _arranged(read: Decoded, source: str) -> Votes:
    sides = read.labels["first"], read.labels["second"]
    names = sorted({name for side in sides for name in side.levels})
    if len(names) > MOST_MODELS:
        raise InputError(
            f"{source} names {len(names):,} models, and the limit is {MOST_MODELS:,}. Check that "
            f"{option('first')} and {option('second')} are the columns of the models' names."
        )
    places = {name: k for k, name in enumerate(names)}
    a, b = (np.array([places[name] for name in levels])[codes] for codes, levels in sides)
    scores, groups = read.arrays["score"][:, 0], read.labels.get("group")
    return Votes(
        tuple(names),
        np.minimum(a, b),
        np.maximum(a, b),
        np.where(a < b, scores, 1 - scores),
        None if groups is None else groups.codes.astype(np.int64),
    )


def _as_groups(column: str) -> repeats.Answers:
    return {"Such votes are related, and count as one question": {"group": column}}


def _check_clusters(
    votes: Votes, labels: dict[str, Coded], options: ReadOptions, source: str
) -> tuple[str, ...]:
    """Look for a column within whose labels a model does better or worse than its pairs explain.

    One side's gain is the other's loss, so a label's votes are compared one model at a time.
    """
    pairs = votes.pairs
    shares = np.bincount(pairs, votes.scores) / np.maximum(np.bincount(pairs), 1)
    rows: slice | Array = slice(None)
    if votes.groups is not None:
        # A group's own dependence is paid for, so it must not raise the alarm.
        _, rows = np.unique(votes.groups * len(votes.names) + votes.first, return_index=True)
    kept = {role: own.take(rows) for role, own in labels.items()}

    def answers_for(name: str) -> repeats.Answers:
        codes, levels = labels[SPARE + name]
        splits_groups = votes.groups is not None and not holds_whole(codes, votes.groups)
        return {} if splits_groups or "" in levels else _as_groups(name)

    surprises = (votes.scores - shares[pairs])[rows]
    return check_clusters(surprises, kept, options, source, answers_for, within=votes.first[rows])
