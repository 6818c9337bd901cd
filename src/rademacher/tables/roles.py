"""Which columns of a table are ids, groups and scores. Its first rows settle it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rademacher.core.errors import InputError, NoPairs, Question, listing, quote
from rademacher.core.flags import as_given, option
from rademacher.tables import identifiers, words
from rademacher.tables.arrays import own_columns, own_name
from rademacher.tables.batch import Batch
from rademacher.tables.column import MOST_STRAY_WORDS, Column
from rademacher.tables.identifiers import joint_labels
from rademacher.tables.options import ReadOptions
from rademacher.tables.table import Table

_LONGEST_STRAY_WORD = 200
_Companions = dict[str, tuple[str, ...]]


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The columns that are read, by the table's own spelling. No other is ever loaded."""

    scores: tuple[str, ...]
    """One for each candidate, or the only one of a long table."""
    key: tuple[str, ...] = ()
    """What names an example."""
    repeats_are_tries: bool = False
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
    reversed: tuple[str, ...] = ()
    """Those of `scores` whose low values mark the positives."""
    ignored_text: tuple[str, ...] = ()
    """Left out as text, although a candidate that crashed at first would look the same."""
    spare: tuple[str, ...] = ()
    """The columns with no role, which may show that rows are related."""
    counts_rows: bool = False
    """Whether the key is mere row numbers, which cannot join files."""
    notes: tuple[str, ...] = ()

    @property
    def gapless(self) -> tuple[str, ...]:
        """The columns that may have no gap: a judge's, where people scored only some rows."""
        return self.companions.get("judge", self.scores)

    @property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """The columns that are read as labels, by role."""
        single = {"candidate": self.candidate, "question": self.question, "stratum": self.stratum}
        named = {role: (name,) for role, name in (single | dict(self.by)).items() if name}
        every = {"id": self.key, "group": self.group, **named}
        return {role: own for role, own in every.items() if own}

    @property
    def columns(self) -> list[str]:
        """Every column that has a role."""
        beside = (*self.labels.values(), *self.companions.values())
        return [*(name for names in beside for name in names), *self.scores, *self.ignored_text]


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """One table, and what its columns mean."""

    table: Table
    roles: Roles
    candidates: Sequence[str] = ()
    """A long table's candidates, where they are known even if one has no row."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """What the two runs of a comparison are called, by their names in the table."""


def find_roles(
    table: Table, options: ReadOptions, by: Sequence[str] = (), *, are_arms: bool = False
) -> Roles:
    """Give each column the role that was named for it, or that it has in a plain table.

    Whether the table is plain is for `doubts` to say.
    """
    head = table.head
    id, candidate = (name and head.column(name).name for name in (options.id, options.candidate))
    scores = tuple(head.column(name).name for name in options.score or () if table.has(name))
    group = tuple(dict.fromkeys(head.column(name).name for name in options.related))
    # Each companion is one column, or several if a table of them was passed.
    companions = {
        role: own_columns(head, name) or (head.column(name).name,)
        for role, name in options.companions.items()
    }
    slicing = {f"by {name}": head.column(name).name for name in by if table.has(name)}
    taken = [*filter(None, [*{id, *group}, candidate]), *set(scores), *set(options.excluded)]
    # A stratum may also be part of what names a group.
    taken += [name for names in companions.values() for name in names if name not in group]
    _require_one_role(taken, set(scores).intersection(slicing.values()))
    free = [c for c in head.columns if c.name not in {*taken, *slicing.values()}]

    empty = [column for column in free if column.name in table.empty_columns]
    truth = None if options.label is None else head.column(options.label)
    no_ids = {*head.names} - {column.name for column in free if column not in empty}
    ids = identifiers.id_columns(head, no_ids, options.score_range)
    ids = [c for c in ids if scores or truth is None or not _predicts(c, truth)]
    key = _key(head, id, group, candidate, ids)
    rivals = list(filter(identifiers.holds_ids, ids)) if options.reduce and id is None else []
    if len(rivals) > 1:
        # In task_id, sample_id, one names the example and the other may number its repeats.
        raise Question(
            f"Which column of {head.source} do the repeats of one example share?",
            {f"They share {quote(c.name)}": {"id": c.name} for c in rivals},
        )
    notes = table.notes
    if key and key[0] not in taken:
        notes += (f"Column {quote(key[0])} of {head.source} is taken as the example id.",)
    rest = [column for column in free if column.name not in key]

    left_out: dict[str, list[str]] = {}
    if options.score is None:
        fixed, keeps_empty = table.fixed_columns, options.missing == "worst"
        for column in rest:
            if column.name in fixed:
                left_out.setdefault("fixed by where", []).append(column.name)
            elif column in ids:
                left_out.setdefault("ids", []).append(column.name)
            elif _is_spare_text(column, truth):
                left_out.setdefault("text", []).append(column.name)
            elif column in empty and (not keeps_empty or words.is_named(words.REMARK, column.name)):
                left_out.setdefault("empty", []).append(column.name)
            else:
                scores += (column.name,)
    notes += tuple(f"Left out of {head.source} as {k}: {_names(n)}." for k, n in left_out.items())

    (stratum,) = companions.pop("stratum", [None])
    companions = _of_candidates(companions, head, options, scores)
    if options.proxy is not None and len(companions["judge"]) != len(scores):
        raise InputError(
            f"Name the column of people's scores in {head.source} with {option('score')}, and for "
            f"several candidates the column that names them with {option('candidate')}."
        )
    is_index = len(key) == 1 and id is None and identifiers.is_saved_index(head.column(key[0]))
    lacks_ids = not key or (is_index and head.column(key[0]).text.is_unique().all())
    if candidate and lacks_ids and not are_arms:
        raise NoPairs(
            f"{head.source} is a long table with no example id, so the candidates' rows cannot "
            f"be paired. Name it with {option('id')}; the columns are {_names(head.names)}."
        )
    if options.reduce and not key:
        raise InputError(
            f"{head.source} has no example id, so {as_given('reduce')} cannot tell which rows are "
            f"repeats. Name it with {option('id')}; the columns are {_names(head.names)}."
        )
    return Roles(
        scores=tuple(dict.fromkeys(scores)),
        key=key,
        repeats_are_tries=key == group != () or options.reduce is not None,
        group=group,
        stratum=stratum,
        by=slicing,
        candidate=candidate,
        companions=companions,
        reversed=tuple(head.column(n).name for n in options.reverse or () if table.has(n)),
        ignored_text=tuple(n for n in left_out.get("text", ()) if _may_be_crashes(head.column(n))),
        spare=tuple(c.name for c in rest if c.name not in scores and c not in empty),
        counts_rows=is_index and not candidate and not head.column(key[0]).is_text,
        notes=notes,
    )


def _require_one_role(taken: Sequence[str], sliced_scores: set[str]) -> None:
    for name, uses in Counter(taken).items():
        if uses > 1:
            raise InputError(
                f"Column {quote(name)} is named by two of id, exclude, candidate, score, group "
                "and the options of the metric. Give it one role."
            )
    for name in sliced_scores:
        raise InputError(
            f"{quote(name)} holds the scores. Give {option('by')} a column about the examples."
        )


def _of_candidates(
    companions: _Companions, head: Batch, options: ReadOptions, scores: Sequence[str]
) -> _Companions:
    """Match each table of companions to the candidates, by name and in their order."""
    matched = dict(companions)
    for role, name in options.companions.items():
        if role in matched and own_columns(head, name):
            matched[role] = tuple(own_name(name, each) for each in scores)
            if not set(matched[role]) <= set(companions[role]):
                raise InputError(f"As a table, {name} needs a column for each of {_names(scores)}.")
    return matched


def _predicts(column: Column, truth: Column) -> bool:
    """Whether a column that could be ids agrees with the truth as no ids would."""
    if identifiers.is_saved_index(column) or identifiers.names_example_ids(column.name):
        return False
    is_named = words.is_named(f"{words.PREDICTION}|.*class.*|.*label.*", column.name)
    is_words = column.is_text and not identifiers.names_an_id(column.name)
    agreeing = (column.text.str.to_lowercase() == truth.text.str.to_lowercase()).sum()
    return agreeing > (0 if is_named or is_words else 0.75 * len(truth))


def _is_spare_text(column: Column, truth: Column | None) -> bool:
    """Whether a column is text that is no prediction: none of it is a true label."""
    if truth is None or not column.is_text:
        return column.is_text
    return not column.text.str.to_lowercase().is_in(truth.text.str.to_lowercase().implode()).any()


def _key(
    head: Batch, id: str | None, group: tuple[str, ...], candidate: str | None, ids: list[Column]
) -> tuple[str, ...]:
    """Return the columns that name an example. `ids` could, and the likeliest comes first."""
    if id is not None:
        return group if id in group else (id,)
    if candidate is not None:
        # An id that no two rows share pairs no candidates. One that comes twice for one would not.
        shared = [column for column in ids if 1 < len(column.coded.levels) < head.n]
        pairing = [c for c in shared if joint_labels(head, [c.name, candidate]).is_unique().all()]
        ids = sorted(ids, key=lambda column: column not in pairing)
    if not group:
        return tuple(column.name for column in ids[:1])
    # Beside a group, only a column that is named as an id can say more about a row.
    if not (named := list(filter(identifiers.holds_ids, ids))):
        return group
    # In task_id, sample_id grouped by task_id, the second numbers the repeats of one example.
    keys = joint_labels(head, [named[0].name, *filter(None, [candidate])])
    numbers_repeats = any(map(identifiers.names_an_id, group)) and keys.is_duplicated().any()
    return group if numbers_repeats else (named[0].name,)


def _may_be_crashes(column: Column) -> bool:
    if not column.is_typed_text or len(levels := column.coded.levels) > MOST_STRAY_WORDS + 1:
        return False
    return max(map(len, levels)) <= _LONGEST_STRAY_WORD


def _names(names: Sequence[str]) -> str:
    return listing(list(map(quote, names)))
