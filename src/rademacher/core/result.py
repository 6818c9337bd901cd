"""What every result offers, and what every result with a guarantee says."""

from dataclasses import dataclass, fields
from typing import Any

from rademacher.core.budget import Ledger
from rademacher.core.options import Guarantee
from rademacher.core.view import LOW_FIGURE, Sheet, View, plain, scalar_fields

NOT_MET = 3
ONE_LOOK = (
    "The number of examples was fixed beforehand. Adding examples, or rerunning, until it passes "
    "voids the guarantee."
)


@dataclass(frozen=True, slots=True)
class Requirement:
    """A gate that the user set, and whether the certificate clears it."""

    value: float
    """What was required, in the quantity's own units."""
    met: bool
    """Whether it is certified. False does not prove that the truth falls short."""

    def __bool__(self) -> bool:
        return bool(self.met)

    def verdict(self, wanted: str) -> tuple[str, str]:
        """Return the line that says whether the gate is cleared."""
        return "Requirement", f"{wanted}: {'met' if self.met else 'NOT met'}"


@dataclass(frozen=True, slots=True, repr=False)
class Report:
    """Something that describes and draws itself, and so can be printed, plotted and saved."""

    @property
    def gates(self) -> tuple[Requirement, ...]:
        """The requirements that were set. A command exits with 3 unless all are met."""
        values = (getattr(self, field.name) for field in fields(self))
        return tuple(value for value in values if isinstance(value, Requirement))

    @property
    def exit_status(self) -> int:
        """What the command line exits with."""
        return 0 if self else NOT_MET

    def __bool__(self) -> bool:
        """Whether every gate is met, so that `assert result` is a gate. True if there is none."""
        return all(self.gates)

    def view(self) -> View:
        """Return the words and tables that every text format shows."""
        raise NotImplementedError

    def draw(self, ax: Any) -> None:
        """Draw on matplotlib axes, in the current style."""
        raise NotImplementedError

    def to_dict(self) -> Any:
        """Return the fields as strict JSON data, in which an unbounded end is None."""
        return plain(self)

    def to_frame(self) -> Any:
        """Return the main table, unrounded, as a polars frame. An unbounded end is null."""
        from rademacher.tables.records import as_frame

        return as_frame(self.view().records)

    def to_markdown(self) -> str:
        """Return the answer, its tables and its assumptions as Markdown."""
        from rademacher.report.markdown import as_markdown

        return as_markdown(self)

    def plot(self, ax: Any = None) -> Any:
        """Draw on matplotlib axes, new ones by default, and return them."""
        from rademacher.report.figure import plot

        return plot(self, ax)

    def __repr__(self) -> str:
        from rademacher.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from rademacher.report.html import as_fragment

        return as_fragment(self)


@dataclass(frozen=True, slots=True, repr=False)
class ComplexityReport(Report):
    """One of the four kinds of complexity. `float()` gives its figure, which loses the kind."""

    def __float__(self) -> float:
        # Draws can average below 0, but no complexity is negative.
        return max(float(getattr(self, fields(self)[0].name)), 0.0)

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)

    def view(self) -> View:
        from rademacher.report.complexity import view_of

        return view_of(self)

    def draw(self, ax: Any) -> None:
        from rademacher.report.complexity import draw

        draw(self, ax)


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Report):
    """A frozen answer that prints as the command line does."""

    schema: int = 1
    """The version of the layout of `to_dict` and of JSON files."""
    notes: tuple[str, ...] = ()
    """What was noticed in the input, or done to it."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Guaranteed(Result):
    """A result whose statements, one for each entry of `ledger`, each hold at `delta`."""

    n: int
    """The number of independent examples or groups; in a plan, the number needed."""
    delta: float
    """The chance that each statement fails."""
    method: str
    """The method that gave the bounds."""
    guarantee: Guarantee
    """"proved" if they hold at every sample size, or else "approximate"."""
    assumptions: tuple[str, ...]
    """What the statements rest on, in sentences."""
    ledger: tuple[Ledger, ...]
    """How each statement spent `delta`."""
    seed: int | None = None
    """The seed that repeats the run, as `rng`. None if nothing was random."""

    def __post_init__(self) -> None:
        # A gate that is not met invites more examples and another try.
        if not all(self.gates) and ONE_LOOK not in self.assumptions:
            object.__setattr__(self, "assumptions", (*self.assumptions, ONE_LOOK))

    def _brief(self, title: str, answer: list[tuple[str, str]], *sheets: Sheet) -> View:
        """Return the view of a result whose main table is one row, and whose plot is a few bars."""
        records = [scalar_fields(self)]
        return View(title, answer, sheets, self.small_print(), records, figure_size=LOW_FIGURE)

    def small_print(self) -> list[str]:
        """Return the assumptions, and how to read and repeat the result."""
        lines = list(self.assumptions)
        if self.guarantee == "approximate":
            lines.insert(0, "Approximate: this rests on a large-sample argument, not on a proof.")
        if len(self.ledger) > 1:
            statements = "; ".join(entry.statement for entry in self.ledger)
            lines.append(f"Each statement holds on its own, not jointly: {statements}.")
        if self.seed is not None:
            lines.append(
                f"Seed {self.seed} repeats this run. Trying seeds until the answer pleases voids "
                "the guarantee."
            )
        return lines
