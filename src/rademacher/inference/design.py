"""How the rows of a sample were drawn."""

from dataclasses import dataclass

from rademacher.core.errors import counted


@dataclass(frozen=True, slots=True)
class Design:
    """Independent examples. A subclass says what is independent instead."""

    @property
    def unit(self) -> str:
        """What one independent row is called."""
        return "example"

    @property
    def assumption(self) -> str:
        """What the user vouches for."""
        units = f"{self.unit.capitalize()}s"
        return f"{units} are independent draws from the population that you care about."

    def describe(self, n: int) -> str:
        """Say how many independent rows there are, and what one is."""
        return counted(n, self.unit)


@dataclass(frozen=True, slots=True)
class Groups(Design):
    """Independent groups, each averaged into one row."""

    column: str

    @property
    def unit(self) -> str:
        return "group"

    def describe(self, n: int) -> str:
        return f"{counted(n, self.unit)} by {self.column} (averaged, equal weights)"


INDEPENDENT = Design()
STEADY = (
    "Values that depend on their neighbours are from a steady process, watched for long enough to "
    "show its slow spells. Any others are independent draws from one distribution."
)


def design_of(grouped_by: str | None) -> Design:
    """Return the design of rows that are the averages of a column's groups, or else examples."""
    return INDEPENDENT if grouped_by is None else Groups(grouped_by)
