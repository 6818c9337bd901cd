"""How the rows of a sample were drawn."""

from dataclasses import dataclass

from rademacher.core.errors import counted

DRAWS = "draws from the population that you care about"


@dataclass(frozen=True, slots=True)
class Design:
    """What one independent row is called, and what the user vouches for."""

    unit: str = "example"
    assumption: str = f"Examples are independent {DRAWS}."
    before: str = ""
    after: str = ""
    """The words on either side of the number of rows."""

    def describe(self, n: int) -> str:
        """Say how many independent rows there are, and what one is."""
        return f"{self.before}{counted(n, self.unit)}{self.after}"


INDEPENDENT = Design()
STEADY = (
    "Values that depend on their neighbours are from a steady process, watched for long enough to "
    "show its slow spells. Any others are independent draws from one distribution."
)


def design_of(grouped_by: str | None) -> Design:
    """Return the design of rows that are the averages of a column's groups, or else examples."""
    if grouped_by is None:
        return INDEPENDENT
    weighing = f" by {grouped_by} (averaged, equal weights)"
    return Design("group", f"Groups are independent {DRAWS}.", after=weighing)
