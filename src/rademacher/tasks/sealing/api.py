"""`seal`: split examples into a part for any search, and a part that is used once."""

import os
from dataclasses import replace
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from rademacher.complexity.randomness import Rng, resolve_seed
from rademacher.core import checks
from rademacher.core.arrays import IntArray
from rademacher.core.errors import InputError, counted, quote
from rademacher.core.flags import option
from rademacher.core.options import FirstLine
from rademacher.inference.sealing import split_rows
from rademacher.io.files import open_file
from rademacher.io.records import parts
from rademacher.report.phrases import percent
from rademacher.tasks.sealing import groups as grouping
from rademacher.tasks.sealing.groups import Repeats
from rademacher.tasks.sealing.result import Seal

FilePath = str | os.PathLike[str]

MOST_ROWS = 10**8
_NOTABLE_IMBALANCE = 0.1


def seal(
    n: int | FilePath,
    share: float = 0.5,
    group: Any = None,
    rng: Rng = None,
    *,
    search: FilePath | None = None,
    sealed: FilePath | None = None,
    repeats: Repeats = "refuse",
    first_line: FirstLine | None = None,
) -> Seal:
    """Split examples into a part for any search, and a part that is used once.

    If the examples, or their groups, are independent draws from one distribution, then the sealed
    ones are independent of whatever a search makes of the others. So its pick needs no correction:
    score it on the sealed rows and call `select`.

    Parameters
    ----------
    n
        The number of examples, or the path of a file with one record for each: JSON Lines, a JSON
        list, CSV, TSV or Parquet.
    share
        The share of the groups that the search sees. Neither part is left empty.
    group
        What stays on one side: a label for each row, or with a file the name of a column.
    rng
        A seed or a generator. By default a built-in seed, so the same call gives the same parts.
    search, sealed
        With a file, the two new files that get its records, unchanged. Both are written or neither.
    repeats
        With a file, what to do with repeated ids and identical records: "refuse" them, keep them
        "together", or take them as "independent" draws that are alike by chance.
    first_line
        With a CSV, TSV or text file, whether its first line is a "header" or an "example". It is
        needed only if that line reads like the others.

    Returns
    -------
    Seal
        The row numbers of each part, and the seed.

    Examples
    --------
    >>> import rademacher as rd
    >>> parts = rd.seal(1000, share=0.3)
    >>> len(parts.search), len(parts.sealed)
    (300, 700)
    """
    share, seed = checks.fraction(share, "share"), resolve_seed(rng)
    checks.choice(repeats, "repeats", Repeats)
    if first_line is not None:
        checks.choice(first_line, "first_line", FirstLine)
    if isinstance(n, str | os.PathLike):
        return _seal_file(os.fspath(n), share, group, seed, (search, sealed), repeats, first_line)
    if not isinstance(n, Number):
        raise InputError(
            f"seal takes the number of examples or a file's path, not a {type(n).__name__}. Give "
            "len(examples), then index them with the result's search and sealed."
        )
    reason = "with a number of rows, only with a file"
    chosen = None if repeats == "refuse" else repeats
    checks.unused(reason, search=search, sealed=sealed, repeats=chosen, first_line=first_line)
    n = checks.count(n, "The number of examples", least=2, most=MOST_ROWS)
    groups = np.arange(n) if group is None else grouping.labelled_groups(group, n)
    return _split(groups, share, seed)


def _split(groups: IntArray, share: float, seed: int) -> Seal:
    search, sealed = split_rows(groups, share, seed)
    n, notes = len(groups), []
    if abs(len(search) / n - share) > _NOTABLE_IMBALANCE:
        notes.append(
            f"The search has {len(search) / n:.0%} of the rows, not {percent(share)}: the rows or "
            "groups are few or uneven, and none is divided."
        )
    return Seal(
        n=n,
        share=share,
        seed=seed,
        search=search,
        sealed=sealed,
        search_groups=len(np.unique(groups[search])),
        sealed_groups=len(np.unique(groups[sealed])),
        notes=tuple(notes),
    )


def _seal_file(
    name: str,
    share: float,
    group: object,
    seed: int,
    names: tuple[Any, Any],
    repeats: Repeats,
    first_line: FirstLine | None,
) -> Seal:
    if not all(isinstance(each, str | os.PathLike) for each in names):
        both = f"{option('search')} and {option('sealed')}"
        raise InputError(f"Name the two new files that get the records, with {both}.")
    if not (group is None or isinstance(group, str)):
        raise InputError("With a file, group is the name of one of its columns.")
    search, sealed = targets = [Path(os.path.expanduser(each)) for each in names]
    parts.check_targets(targets)
    if os.path.isdir(os.path.expanduser(name)):
        raise InputError(f"{name} is a folder, and seal splits one file. {parts.WAY_OUT}")
    file = open_file(name)
    records = parts.open_records(file, first_line)
    parts.check_suffixes(targets, records, file)

    found = records.fingerprints(lambda column: column == group or grouping.may_relate_rows(column))
    if (n := len(found.records)) < 2:
        raise InputError(f"{file.name} has {counted(n, 'example')}. Two parts need two or more.")
    groups = grouping.file_groups(found, file.name, group, repeats)
    if (groups == groups[0]).all():
        reason = "are copies of one" if group is None else f"form one group by {quote(group)}"
        raise InputError(
            f"The examples in {file.name} {reason}, so a part would be empty. Give "
            f"{option('group')} a column with more values, or add examples."
        )
    result = _split(groups, share, seed)
    is_searched = np.zeros(n, bool)
    is_searched[result.search] = True
    leaks = (*grouping.respelled(found, group), *grouping.shared_labels(found, is_searched))
    notes = (*found.notes, *result.notes, *leaks)
    original = Path(os.path.expanduser(name))
    like = original if name != "-" and original.is_file() else file.path
    parts.write_parts(records, is_searched, search=search, sealed=sealed, like=like)
    return replace(
        result, search_file=str(search), sealed_file=str(sealed), group=group, notes=notes
    )
