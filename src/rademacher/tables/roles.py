"""Which columns of a table are ids, groups and scores. Its first rows settle it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from rademacher.core.errors import InputError, listing, quote
from rademacher.tables import identifiers
from rademacher.tables.arrays import own_columns, own_name
from rademacher.tables.batch import Batch
from rademacher.tables.column import MOST_STRAY_WORDS, Column
from rademacher.tables.options import ReadOptions
from rademacher.tables.table import Table

_LONGEST_STRAY_WORD = 200
_LONGEST_LABEL = 80
_NAMES_A_REMARK = re.compile(r"(?i)(remark|comment|note)s?|split|date")
_NAMES_A_CLASS = re.compile(r"(?i)pred|class|label")


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The columns that are read, by the table's own spelling. No other is ever loaded."""

    scores: tuple[str, ...]
    """One for each candidate, or the only one of a long table."""
    key: tuple[str, ...] = ()
    """What names an example."""
    has_tries: bool = False
    """Whether rows that share a key are tries at one example."""
    question: str | None = None
    """What unites the examples of several tasks that ask the same thing."""
    group: tuple[str, ...] = ()
    stratum: str | None = None
    by: Mapping[str, str] = field(default_factory=dict)
    """The columns to slice by, each under the role "by NAME"."""
    candidate: str | None = None
    companions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The label, denominator or judge: one column, or one for each of `scores`."""
    watched: tuple[str, ...] = ()
    """Left out as text, although a candidate that crashed at first would look the same."""
    spare: tuple[str, ...] = ()
    """The columns with no role, which may show that rows are related."""
    counts_rows: bool = False
    """Whether the key is mere row numbers, which cannot join files."""
    notes: tuple[str, ...] = ()

    @property
    def complete(self) -> tuple[str, ...]:
        """The columns that may have no gap: a judge's, where people scored only some rows."""
        return self.companions.get("judge", self.scores)

    @property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """The columns that are read as labels, by role."""
        single = {"candidate": self.candidate, "question": self.question, "stratum": self.stratum}
        named = {role: (name,) for role, name in (single | dict(self.by)).items() if name}
        return {
            role: own for role, own in {"id": self.key, "group": self.group, **named}.items() if own
        }

    @property
    def columns(self) -> list[str]:
        """Every column that has a role."""
        beside = (*self.labels.values(), *self.companions.values())
        return [*(name for names in beside for name in names), *self.scores, *self.watched]


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """One table, and what its columns mean."""

    table: Table
    roles: Roles
    candidates: Sequence[str] = ()
    """A long table's candidates, where they are known even if one has no row."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """What the two runs of a comparison are called, by their names in the table."""


def find_roles(table: Table, options: ReadOptions, by: Sequence[str] = ()) -> Roles:
    """Give each column its role, and say what was guessed."""
    head = table.head
    given = (options.id, options.candidate, options.score)
    id, candidate, score = (None if name is None else head.column(name).name for name in given)
    group = tuple(dict.fromkeys(head.column(name).name for name in options.related))
    companions = companion_columns(head, options)
    taken = [*filter(None, [*{id, *group}, candidate, score]), *set(options.excluded)]
    # A stratum may also be part of what names a group.
    taken += [name for names in companions.values() for name in names if name not in group]
    for name, uses in Counter(taken).items():
        if uses > 1:
            raise InputError(
                f"Column {quote(name)} is named by two of id, exclude, candidate, score, group "
                "and the options of the metric. Give it one role."
            )
    slicing = {f"by {name}": head.column(name).name for name in by if table.has(name)}
    if score in slicing.values():
        raise InputError(f"{quote(score)} holds the scores. Give --by a column about the examples.")
    taken += slicing.values()
    unused = [name for name in head.names if name not in taken]
    empty = [name for name in unused if name in table.empty_columns and options.missing != "worst"]
    truth = None if options.label is None else head.column(options.label)
    id_like = identifiers.id_columns(head, {*taken, *empty}, options.score_range)
    id_like = [c for c in id_like if truth is None or not _predicts(c, truth)]
    key = _key(head, id, group, candidate, id_like)
    notes = table.notes
    if key and key[0] not in taken:
        notes += (f"Column {quote(key[0])} of {head.source} is taken as the example id.",)
    is_index = len(key) == 1 and identifiers.is_saved_index(head.column(key[0]))
    (stratum,) = companions.pop("stratum", [None])
    roles = Roles(
        scores=(), key=key, has_tries=key == group != (), group=group, stratum=stratum, by=slicing
    )
    rest = [head.column(name) for name in unused if name not in key and name not in empty]

    if candidate is not None and (
        not key or (id is None and is_index and head.column(key[0]).text.is_unique().all())
    ):
        raise InputError(
            f"{head.source} is a long table with no example id, so the candidates' rows cannot "
            f"be paired. Name it with id; the columns are {_names(head.names)}."
        )
    counts_rows = is_index and id is None and not head.column(key[0]).is_text
    if score is not None:
        return replace(
            roles,
            scores=(score,),
            candidate=candidate,
            companions=_of_candidates(companions, head, options, [score]),
            counts_rows=counts_rows and candidate is None,
            spare=tuple(column.name for column in rest),
            notes=notes,
        )

    fixed = table.fixed_columns
    left_out = {
        "ids": [column for column in rest if column in id_like],
        "text": [
            column for column in rest if column not in id_like and _is_spare_text(column, truth)
        ],
    }
    labels = [column for kind in left_out.values() for column in kind]
    left_out["fixed by where"] = [c for c in rest if c.name in fixed and c not in labels]
    left_out["empty"] = list(map(head.column, empty))
    scores = tuple(c.name for c in rest if c not in labels and c.name not in fixed)
    companions = _of_candidates(companions, head, options, scores)
    if options.proxy is not None and len(companions["judge"]) != len(scores):
        raise InputError(
            f"Name the column of people's scores in {head.source} with score, and for several "
            "candidates the column that names them with candidate."
        )
    if not scores:
        raise InputError(
            f"{head.source} has no column of scores among {_names(head.names)}. Each candidate "
            "needs a column of numbers, true/false or pass/fail."
        )
    for kind, columns in left_out.items():
        if columns:
            notes += (f"Left out of {head.source} as {kind}: {_names([c.name for c in columns])}.",)
    return replace(
        roles,
        scores=scores,
        companions=companions,
        watched=tuple(
            c.name for c in left_out["text"] if _may_be_crashes(c) and c.name not in fixed
        ),
        counts_rows=counts_rows,
        spare=tuple(column.name for column in labels),
        notes=notes,
    )


def _of_candidates(
    companions: Mapping[str, tuple[str, ...]],
    head: Batch,
    options: ReadOptions,
    scores: Sequence[str],
) -> dict[str, tuple[str, ...]]:
    """Match each table of companions to the candidates, by name and in their order."""
    matched = dict(companions)
    for role, name in options.companions.items():
        if role in matched and own_columns(head, name):
            matched[role] = tuple(own_name(name, each) for each in scores)
            if not set(matched[role]) <= set(companions[role]):
                raise InputError(f"As a table, {name} needs a column for each of {_names(scores)}.")
    return matched


def companion_columns(head: Batch, options: ReadOptions) -> dict[str, tuple[str, ...]]:
    """Return each companion's column, or its several if a table of them was passed."""
    return {
        role: own_columns(head, name) or (head.column(name).name,)
        for role, name in options.companions.items()
    }


def _predicts(column: Column, truth: Column) -> bool:
    """Whether a column that could be ids agrees with the truth as no ids would."""
    if identifiers.is_saved_index(column) or identifiers.names_example_ids(column.name):
        return False
    agrees = (column.text.str.to_lowercase() == truth.text.str.to_lowercase()).to_numpy()
    if column.is_text and not identifiers.names_an_id(column.name):
        return bool(agrees.any())
    return bool(agrees.mean() > 0.75 or (agrees.any() and _NAMES_A_CLASS.search(column.name)))


def _is_spare_text(column: Column, truth: Column | None) -> bool:
    """Beside true labels, text is a prediction, unless it is never right and is plainly none."""
    if truth is None or not column.is_text:
        return column.is_text
    if column.text.str.to_lowercase().is_in(truth.text.str.to_lowercase().implode()).any():
        return False
    many = max(len(column) / 2, 2 * len(truth.coded.levels))
    length = column.text.str.len_chars().to_numpy().mean()
    name = column.name
    is_prose = len(column.coded.levels) > many or length > _LONGEST_LABEL
    return bool(is_prose or _NAMES_A_REMARK.fullmatch(name) or identifiers.names_a_task(name))


def _key(
    head: Batch,
    id: str | None,
    group: tuple[str, ...],
    candidate: str | None,
    id_like: Sequence[Column],
) -> tuple[str, ...]:
    if id is not None:
        return group if id in group else (id,)
    if not group:
        return tuple(column.name for column in id_like[:1])
    # Beside a group, only a column that is named as an id can say more about a row.
    named = [
        c for c in id_like if identifiers.names_an_id(c.name) and not identifiers.is_saved_index(c)
    ]
    if not named:
        return group
    # In task_id, sample_id grouped by task_id, the second numbers the repeats of one example.
    keys = identifiers.joint_labels(head, [named[0].name, *filter(None, [candidate])])
    numbers_repeats = any(map(identifiers.names_an_id, group)) and keys.is_duplicated().any()
    return group if numbers_repeats else (named[0].name,)


def _may_be_crashes(column: Column) -> bool:
    if not column.is_typed_text or len(words := column.coded.levels) > MOST_STRAY_WORDS + 1:
        return False
    return max(map(len, words)) <= _LONGEST_STRAY_WORD


def _names(names: Sequence[str]) -> str:
    return listing(list(map(quote, names)))
