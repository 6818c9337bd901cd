"""Which candidates are the old run and the new, and tables narrowed to them, paired or not."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from rademacher.core.errors import InputError, Question, counted, listing, nearest, quote
from rademacher.core.flags import option
from rademacher.tables import pooling, words
from rademacher.tables.arrange import Arranged, joined_names
from rademacher.tables.identifiers import require_labels
from rademacher.tables.roles import ScoreTable

SIDES = ("old", "new")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d")
_SUFFIXES = re.compile(r"(?i)(?<=.)(\.[a-z][a-z0-9]{0,7})?(\.(gz|bz2|xz|zst))?$")

Names = tuple[str, str]


class Asked(NamedTuple):
    """What the caller gave as the old run's name and the new one's."""

    old: str | None = None
    new: str | None = None
    may_assume_order: bool = False
    """Whether the first of two may be taken as the old. A gate never may."""

    @classmethod
    def of(cls, old: object, new: object, *, may_assume_order: bool = False) -> "Asked":
        """Return the names as text."""
        one, other = (None if name is None else str(name) for name in (old, new))
        return cls(one, other, may_assume_order)

    @property
    def names(self) -> tuple[str | None, str | None]:
        """The old run's name and the new one's."""
        return self.old, self.new


def choose_two(source: str, names: Sequence[str], asked: Asked) -> tuple[str, str]:
    """Return the old candidate and the new. Of exactly two, one name implies the other."""
    old, new = (
        None if name is None else _known_name(source, names, name, side)
        for name, side in zip(asked.names, SIDES, strict=True)
    )
    if len(names) < 2:
        raise InputError(
            f"{source} has only the candidate {quote(names[0])}. Give two inputs, OLD and NEW, or "
            "one that holds both runs."
        )
    if old is not None and old == new:
        raise InputError(
            f"{option('old')} and {option('new')} are both {quote(old)}. Name two different "
            "candidates."
        )
    unsaid = [side for side, name in zip(SIDES, (old, new), strict=True) if name is None]
    if len(unsaid) == len(names) == 2 and (evident := words.evident_pair(names)):
        return evident
    rest = [name for name in names if name not in (old, new)]
    if unsaid and len(rest) > 1 and not (len(names) == 2 and asked.may_assume_order):
        ways = (dict(zip(unsaid, order, strict=False)) for order in (rest[:2], rest[1::-1]))
        raise Question(
            f"{_several(source, names)} Which is the {' run, and which the '.join(unsaid)} run?",
            {f"{quote(way[unsaid[0]])} is the {unsaid[0]}": way for way in ways},
        )
    return rest[0] if old is None else old, rest[-1] if new is None else new


def choose_one(
    source: str, names: Sequence[str], side: str, name: str | None, path: str | None
) -> str:
    """Return the candidate of one side's own input. The name of its `path` may stand for it."""
    if len(names) == 1 and name in (None, path):
        return names[0]
    if name is None:
        raise Question(
            f"{_several(source, names)} Which is the {side} run?",
            {f"{quote(each)} is the {side}": {side: each} for each in names[:2]},
        )
    return _known_name(source, names, name, side)


def _known_name(source: str, names: Sequence[str], name: str, side: str) -> str:
    """Return the candidate of that name, or the only one that differs from it just in case."""
    alike = [name] if name in names else [n for n in names if n.casefold() == name.casefold()]
    if len(alike) != 1:
        raise InputError(
            f"{source} has no candidate {quote(name)} for {option(side)}. The nearest names "
            f"are {nearest(name, names)}."
        )
    return alike[0]


def _several(source: str, names: Sequence[str]) -> str:
    return f"{source} has {counted(len(names), 'candidate')}: {listing(list(map(quote, names)))}."


def path_names(old: str, new: str) -> Names | None:
    """Return the last parts in which two paths differ, unless those are mere timestamps."""
    for one, other in zip_longest(_parts(old), _parts(new), fillvalue=""):
        if one != other and not (_TIMESTAMP.search(one) or _TIMESTAMP.search(other)):
            return (one, other) if one and other else None
    return None


def _parts(name: str) -> list[str]:
    if name == "-" or name.startswith(("/dev/", "/proc/")):
        return [""]
    path = Path(os.path.abspath(os.path.expanduser(name)))
    own = path.name if path.is_dir() else _SUFFIXES.sub("", path.name, count=1)
    return [own, *reversed(path.parent.parts[1:])]


def two_among(tables: Sequence[ScoreTable], asked: Asked) -> tuple[list[ScoreTable], Names]:
    """Narrow one input, which may be several tables, to the old run and the new."""
    own = [_candidates_in(each, asked.names) for each in tables]
    joined = joined_names(tables, own)
    source, names = listing([each.table.name for each in tables]), [n for ns in joined for n in ns]
    try:
        two = choose_two(source, names, asked)
    except Question:
        raise
    except InputError as error:
        column = pooling.pooled_column(tables[0])
        if answers := pooling.as_candidates(tables[0], column):
            raise Question(f"{error} Are the runs named in {quote(column)}?", answers) from None
        if len(names) > 1:
            raise
        # The notes say which columns were left out, and one of them may be the other run.
        raise InputError(" ".join([str(error), *tables[0].roles.notes])) from None

    kept = (
        {before: after for before, after in zip(*pairs, strict=True) if after in two}
        for pairs in zip(own, joined, strict=True)
    )
    return [_narrowed(*each) for each in zip(tables, kept, strict=True) if each[1]], two


def one_of_each(
    tables: Sequence[ScoreTable], asked: Asked, paths: Names | None
) -> tuple[list[ScoreTable], Names]:
    """Narrow an old table and a new one to a candidate each. `paths` are their paths' names."""
    own = [_candidates_in(each, [name]) for each, name in zip(tables, asked.names, strict=True)]
    is_wide = tables[0].roles.candidate is None
    shared = [name for name in own[0] if name in own[1]] if is_wide else []
    if shared and not any(asked.names) and max(map(len, own)) > 1:
        raise Question(
            f"{_several(tables[0].table.name, own[0])} Which is to be compared? Name it with "
            f"{option('score')}, or one column of each run with {option('old')} and "
            f"{option('new')}.",
            {f"Compare {quote(name)}": {"score": [name]} for name in shared[:3]},
        )
    old, new = (
        choose_one(tables[k].table.name, own[k], side, asked.names[k], paths and paths[k])
        for k, side in enumerate(SIDES)
    )
    is_named = [str(name).casefold() for name in asked.names] == [old.casefold(), new.casefold()]
    is_alike = old.casefold() == new.casefold() or words.evident_pair((old, new)) == (old, new)
    if is_wide and not (is_named or is_alike):
        raise Question(
            f"The scores of {tables[0].table.name} are in {quote(old)}, and those of "
            f"{tables[1].table.name} in {quote(new)}. Is that one quantity? If a run failed, and "
            "so has no scores in the other's column, run it again.",
            {"It is one quantity": {"old": old, "new": new}},
        )
    had_choice = any(len(names) > 1 for names in own)
    two = (old, new) if old != new and (paths is None or had_choice) else paths or SIDES
    return [_narrowed(tables[k], {name: two[k]}) for k, name in enumerate((old, new))], two


def _candidates_in(each: ScoreTable, asked: Sequence[str | None]) -> list[str]:
    """Return a table's candidates, with any that was asked for though it holds no score."""
    table, roles = each.table, each.roles
    if roles.candidate is None:
        scoreless = {*roles.ignored_text, *table.empty_columns} if any(asked) else set()
        return [*roles.scores, *sorted(scoreless.intersection(asked) - set(roles.scores))]
    if not (names := table.levels(roles.candidate)):
        raise InputError(f"Every candidate in {table.name} is excluded. Keep the runs.")
    if "" in names:
        row = table.keeping(roles.candidate, [""]).row(0, [roles.candidate])
        require_labels(row.column(roles.candidate), "candidate")
    return names


def _narrowed(each: ScoreTable, renamed: dict[str, str]) -> ScoreTable:
    """Keep some of a table's candidates, so that the others' cells are never read."""
    table, roles = each.table, each.roles
    if roles.candidate is not None:
        return replace(each, table=table.keeping(roles.candidate, renamed), renamed=renamed)
    companions = {
        role: own if len(own) == 1 else tuple(own[roles.scores.index(name)] for name in renamed)
        for role, own in roles.companions.items()
    }
    roles = replace(roles, scores=tuple(renamed), companions=companions, ignored_text=())
    return replace(each, roles=roles, renamed=renamed)


def arm_table(tables: Sequence[ScoreTable], name: str) -> ScoreTable:
    """Return one run's rows, as a table with one column of scores. They need no ids."""
    each, own = next(
        (each, own) for each in tables for own, called in each.renamed.items() if called == name
    )
    table, roles = each.table, each.roles
    if roles.candidate is not None:
        table, own = table.keeping(roles.candidate, [own]), roles.scores[0]
    elif len(roles.scores) > 1:
        raise InputError(
            f"Each row of {table.name} has a score from both runs, which pairs them. Leave out "
            f"{option('unpaired', True)}, or give each arm its own file, or its own rows with "
            f"{option('candidate')}."
        )
    return ScoreTable(table, replace(roles, candidate=None), renamed={own: name})


def refuse_shared(old: Arranged, new: Arranged) -> None:
    """Refuse arms that have an example or a group in common. Row numbers name neither."""
    are_numbered = any(arm.inputs[0].roles.counts_rows for arm in (old, new))
    for role in ("group",) if are_numbered else ("group", "id"):
        if role not in old.examples or role not in new.examples:
            continue
        before, after = (arm.examples[role] for arm in (old, new))
        labels = before.labels().unique(maintain_order=True)
        shared = labels.filter(labels.is_in(after.labels().implode()))
        if len(shared):
            raise InputError(
                f"{quote(old.names[0])} and {quote(new.names[0])} share "
                f"{counted(len(shared), role)}, such as {quote(shared[0])}, so they are not "
                "separate arms. If the runs scored the same examples, leave out "
                f"{option('unpaired', True)}. If each arm numbers its own, give them different "
                f"{role}s."
            )
