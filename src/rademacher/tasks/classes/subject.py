"""The class that a caller means, its range, and what a guarantee for it assumes."""

import os
from collections.abc import Mapping
from typing import Any

from rademacher.classes.base import Builtin, as_builtin, is_class
from rademacher.core import checks
from rademacher.core.errors import InputError, counted
from rademacher.core.flags import option
from rademacher.core.options import Bounds
from rademacher.inference.design import INDEPENDENT, Design, design_of
from rademacher.tables.frames import is_frame


def subject_of(
    given: Any, bounds: Bounds | None, scheduler: str | None, **reading: Any
) -> tuple[Builtin, Bounds | None, Design, tuple[str, ...]]:
    """Return the class that is meant, its range, how its rows were drawn, and notes on them."""
    are_scores = hasattr(given, "sum_blocks")
    is_table = isinstance(given, str | os.PathLike | Mapping) or is_frame(given)
    if is_class(given) or not (are_scores or is_table):
        family = as_builtin(given, bounds)
        checks.unused("with a function class, only with a table", **reading, scheduler=scheduler)
        return family, declared_range(family, bounds), INDEPENDENT, ()
    # This loads the readers of files, which a class should not wait for.
    from rademacher.tasks.classes import from_tables

    if are_scores:
        reason = "with Scores, whose columns and range are fixed"
        allow_repeats = reading.pop("allow_repeats", False)
        checks.unused(reason, **reading, bounds=bounds, scheduler=scheduler)
        family, notes = from_tables.of_scores(given, allow_repeats=allow_repeats)
        notes += _notes_on_gaps(given.filled, given.dropped)
        return family, given.bounds, design_of(given.grouped_by), notes
    family, notes = from_tables.of_table(given, bounds, **reading)
    return family, family.bounds, INDEPENDENT, notes


def _notes_on_gaps(filled: int, dropped: int) -> tuple[str, ...]:
    worst = f"{counted(filled, 'empty cell')} got the worst score, as gaps do in the true means."
    left_out = f"With {counted(dropped, 'example')} dropped, true means are over those with no gap."
    return tuple(note for note, count in ((worst, filled), (left_out, dropped)) if count)


def declared_range(family: Builtin, bounds: Bounds | None) -> Bounds:
    if bounds is not None:
        bounds = checks.bounds(bounds)
        family.require_within(bounds)
        return bounds
    if family.bounds is None:
        raise InputError(
            f"A certificate needs the range of {family.label} on every possible example, which "
            f"the sample cannot show. Declare it with {option('bounds', like='LOW HIGH')}."
        )
    return checks.bounds(family.bounds, f"the range of {family.label}")


def assumptions_of(bounds: Bounds | None, design: Design = INDEPENDENT) -> tuple[str, ...]:
    fixed = "The class was fixed before these examples were seen"
    if bounds is not None:
        fixed += f", and its values lie between {bounds[0]:g} and {bounds[1]:g} on any example"
    return design.assumption, fixed + "."
