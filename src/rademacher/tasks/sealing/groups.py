"""Which rows must stay on one side: a declared group's, and the copies of one example."""

import re
from typing import Literal

import numpy as np
from scipy import sparse

from rademacher.core.arrays import Array, BoolArray, IntArray, plain_tensors
from rademacher.core.errors import InputError, counted, nearest, quote
from rademacher.core.flags import option
from rademacher.io.records.fingerprints import EMPTY, Fingerprints
from rademacher.tables import cells, words
from rademacher.tables.clusters import MANY_LEVELS, is_sampled
from rademacher.tables.identifiers import names_example_ids

Repeats = Literal["refuse", "together", "independent"]

_OTHER_EXAMPLE_ID = re.compile(r"(?i)uu?id|(task|row|record)[\W_]?id")


def labelled_groups(group: object, n: int) -> IntArray:
    """Number the groups of a caller's labels, one for each of n rows."""
    if isinstance(group, str):
        raise InputError(
            f"group is the name {quote(group)}, but there is no file to look in. Give the labels "
            "themselves, one for each row."
        )
    labels = np.asarray(plain_tensors(group), dtype=object)
    if labels.shape != (n,):
        raise InputError(
            f"group must hold one label for each of the {n:,} rows; its shape is {labels.shape}."
        )
    numbers: dict[str, int] = {}
    groups = np.array([numbers.setdefault(cells.spell(each), len(numbers)) for each in labels])
    for gap in numbers.keys() & {"", "<NA>", "NaT"}:
        row = int(np.argmax(groups == numbers[gap]))
        raise InputError(f"group[{row}] is missing. Give every row a label; a new one if alone.")
    return groups


def file_groups(found: Fingerprints, source: str, group: str | None, repeats: Repeats) -> IntArray:
    """Number the groups of a file's records.

    Repeats are judged before the draw. A refusal that depended on the seed would invite redrawing.
    """
    groups = np.arange(len(found.records)) if group is None else _declared(found, source, group)
    if repeats == "independent":
        return groups
    ids = {name: keys for name, keys in found.columns.items() if _relates_rows(name, keys)}
    for name, keys in [*ids.items(), (None, found.records)]:
        first = _first_alike(keys)
        if not (is_apart := groups != groups[first]).any():
            continue
        if repeats == "refuse":
            row = int(is_apart.argmax())
            raise _repeated(found, source, name, (int(first[row]), row), group)
        links = sparse.coo_array((np.ones(len(keys)), (groups, groups[first])), (len(keys),) * 2)
        groups = sparse.csgraph.connected_components(links, directed=False)[1][groups]
    return groups.astype(np.int64)


def shared_labels(found: Fingerprints, is_searched: BoolArray) -> list[str]:
    """Return a note for each column that may relate rows and has values on both sides."""
    notes = []
    for name, keys in found.columns.items():
        both = np.intersect1d(keys[is_searched], keys[~is_searched])
        if count := int(np.count_nonzero(both != EMPTY)):
            notes.append(
                f"Column {quote(name)} has {counted(count, 'value')} in both parts. If rows that "
                f"share one are related, split again with {option('group', name)}, before any "
                "search."
            )
    return notes


def respelled(found: Fingerprints, group: str | None) -> list[str]:
    """Return a note if two groups' labels look like spellings of one."""
    if group is None:
        return []
    keys, first = found.columns[group], _first_alike(found.folded[group])
    if not (differs := keys != keys[first]).any():
        return []
    one, other = found.positions[[first[differs.argmax()], differs.argmax()]]
    return [
        f"In {found.unit}s {one} and {other}, {quote(group)} differs only in case, Unicode form or "
        "a final full stop. They count as two groups. If they are one, spell them alike and split "
        "again, before any search."
    ]


def may_relate_rows(name: str) -> bool:
    """Whether a column is named as ids, as a sampled thing, or as the examples' own text."""
    return is_sampled(name) or words.noun_of(name) in words.INPUTS


def _relates_rows(name: str, keys: Array) -> bool:
    """Whether rows that share a value must stay together. "category_id" may only describe them."""
    if names_example_ids(name) or _OTHER_EXAMPLE_ID.fullmatch(name):
        return True
    # A column such as "returning_customer" has few values.
    return words.names_a_sampled_thing(name) and len(np.unique(keys)) >= MANY_LEVELS


def _first_alike(keys: Array) -> IntArray:
    """Return for each row the first with the same key. An empty cell is like no other."""
    _, first, codes = np.unique(keys, return_index=True, return_inverse=True)
    return np.where(keys == EMPTY, np.arange(len(keys)), first[codes])


def _declared(found: Fingerprints, source: str, group: str) -> IntArray:
    if group not in found.columns:
        names = nearest(group, found.names)
        hint = f"The nearest names are {names}." if names else "Its records have no named fields."
        raise InputError(f"{source} has no column {quote(group)} to group by. {hint}")
    if (is_empty := found.columns[group] == EMPTY).any():
        raise InputError(
            f"{source}, {found.unit} {found.positions[is_empty.argmax()]}, column {quote(group)}: "
            "the group is empty. Fill it in, with a new label if the row stands alone."
        )
    return _first_alike(found.columns[group])


def _repeated(
    found: Fingerprints, source: str, name: str | None, rows: tuple[int, int], group: str | None
) -> InputError:
    one, other = found.positions[list(rows)]
    alike = "are identical" if name is None else f"have the same {quote(name)}"
    if group is not None:
        alike += f" but differ in {quote(group)}"
    ways = option("repeats", "together")
    if group is None:
        ways = f"{option('group', name, like='COLUMN')} or {ways}"
    return InputError(
        f"{source}, {found.unit}s {one} and {other} {alike}, so the search could see a sealed "
        f"example. Keep such rows on one side with {ways}. If they are separate draws that are "
        f"alike by chance, use {option('repeats', 'independent')}."
    )
