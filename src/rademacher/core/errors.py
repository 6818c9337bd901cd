"""The error that bad input raises, and phrases that its messages share."""

import difflib
from collections.abc import Iterable, Mapping, Sequence

from rademacher.core.flags import option

_LONGEST_QUOTE = 80


class InputError(ValueError):
    """The data or an option is wrong. This `ValueError` says where, and what to do."""


class Question(InputError):
    """The input could mean several things. `answers` has the options that say each, by meaning.

    Python shows those options as keywords, and the command line as whole commands. An option that
    is None is taken away. `details` are lines that show what was found.
    """

    def __init__(
        self,
        question: str,
        answers: Mapping[str, Mapping[str, object]],
        details: Sequence[str] = (),
    ) -> None:
        super().__init__(question, answers, details)
        self.question, self.answers, self.details = question, answers, details

    def __str__(self) -> str:
        lines = [self.question, *(f"    {line}" for line in self.details)]
        for meaning, options in self.answers.items():
            keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
            lines.append(f"  {meaning}: {keywords}")
        return "\n".join(lines)


class NoPairs(InputError):
    """Nothing shows that two runs scored the same examples."""


class NoRoute(InputError):
    """An argument does not apply to this model. Another may."""


def quote(text: object) -> str:
    """Return a user's text in quotes, shortened, with control characters escaped."""
    whole = str(text)
    return repr(whole if len(whole) <= _LONGEST_QUOTE else whole[:_LONGEST_QUOTE] + "...")


def listing(items: Sequence[str], *, most: int = 8) -> str:
    """Join the first few items, and count the rest."""
    shown = ", ".join(items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def nearest(wanted: str, names: Iterable[str]) -> str:
    """List the names most like one that was not found."""
    by_folded = {name.casefold(): name for name in names}
    close = difflib.get_close_matches(wanted.casefold(), by_folded, n=5, cutoff=0.0)
    return listing([quote(by_folded[name]) for name in close])


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def outside_range(value: object, bounds: tuple[float, float]) -> str:
    """Say that a score is out of its range, and how to declare another."""
    return (
        f"{value} is outside the declared range, {bounds[0]:g} to {bounds[1]:g}. Declare the range "
        f"with {option('bounds', like='LOW HIGH')}"
    )
