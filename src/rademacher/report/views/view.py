"""A result put into words, ready for any text format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rademacher.core.errors import counted
from rademacher.core.results.base import Guaranteed, Requirement, plain


@dataclass(frozen=True)
class Sheet:
    """A table whose first `text_columns` columns are words, and the rest figures."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


@dataclass(frozen=True)
class View:
    """The answer first, then its tables, then what it rests on. No text here is escaped yet."""

    title: str
    answer: Sequence[tuple[str, str]]
    """Labels and their text. An empty label continues the line above."""
    sheets: Sequence[Sheet]
    small_print: Sequence[str]
    records: Sequence[dict[str, Any]]
    """The main table, unrounded, as a CSV file holds it."""
    sentence: str = ""
    """The answer as a heading, where its first line would not do."""


def small_print(result: Guaranteed) -> list[str]:
    """Return the assumptions of a result, and how to read and repeat it."""
    lines = list(result.assumptions)
    if result.guarantee == "approximate":
        lines.insert(0, "Approximate: this rests on a large-sample argument, not on a proof.")
    if len(result.ledger) > 1:
        statements = "; ".join(entry.statement for entry in result.ledger)
        lines.append(f"Each statement holds on its own, not jointly: {statements}.")
    if result.seed is not None:
        lines.append(
            f"Seed {result.seed} repeats this run. Rerunning until the answer pleases voids the "
            "guarantee."
        )
    return lines


def sample(n: int, grouped_by: str | None) -> str:
    """Say how many independent rows there are, and what one is."""
    if grouped_by is None:
        return counted(n, "example")
    return f"{counted(n, 'group')} by {grouped_by} (averaged, equal weights)"


def verdict(requirement: Requirement, wanted: str) -> tuple[str, str]:
    """Return the line that says whether a gate is cleared."""
    return "Requirement", f"{wanted}: {'met' if requirement.met else 'NOT met'}"


def scalar_fields(result: object) -> dict[str, Any]:
    """Return a result's single values, as the one row of its CSV file."""
    fields = plain(result).items()
    return {name: value for name, value in fields if not isinstance(value, list | dict)}
