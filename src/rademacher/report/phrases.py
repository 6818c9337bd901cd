"""Phrases, cells and sizes that the tasks' reports share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from rademacher.core.errors import listing
from rademacher.core.formatting import Scale, confidence
from rademacher.core.options import Bounds
from rademacher.core.scores import Flaky
from rademacher.tables.words import is_money_or_time

MOST_PLOT_ROWS = 40
_IDS_NAMED = 3
_MOST_EXTRA_DECIMALS = 4


def about(count: int) -> str:
    """Write an approximate count to two significant digits."""
    return f"{to_two_digits(count):,}"


def to_two_digits(count: int) -> int:
    """Round a count to two significant digits."""
    return round(count, 2 - len(str(count)))


def stated_confidence(result: Any) -> str:
    """Write a result's confidence, and say so if it is only approximate."""
    level = confidence(result.delta)
    return f"approximately {level}" if result.guarantee == "approximate" else level


def are_shares(bounds: Bounds, score: str | None) -> bool:
    """Whether scores read as percentages: they lie from 0 to 1, and are not money or time."""
    return bounds == (0.0, 1.0) and not is_money_or_time(score or "")


def score_scale(margin: float, bounds: Bounds, score: str | None) -> Scale:
    """Return the scale that shows a margin of these scores, as a percentage if they are shares."""
    return Scale.showing(margin, percent=are_shares(bounds, score))


def difference(value: float, bounds: Bounds, score: str | None = None) -> str:
    """Write a difference of scores: in points if they are percentages."""
    if not are_shares(bounds, score):
        return f"{value:.3g}"
    return "1 point" if value == 0.01 else f"{100 * value:.3g} points"


def percent(share: float) -> str:
    """Write a share that the user gave as a percentage, with all of its digits."""
    return f"{(100 * Decimal(repr(share))).normalize():f}%"


def percentile(q: float) -> str:
    """Write 0.999 as p99.9."""
    return f"p{percent(q)[:-1]}"


def those_that_apply(facts: Mapping[str, object]) -> str:
    """Join the phrases whose values are true, for the brackets of a headline."""
    return ", ".join(fact for fact, applies in facts.items() if applies)


def notes_by_name(notes: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Join several things' notes. Each comes once, with their names unless all of them have it."""
    owners: dict[str, list[str]] = {}
    for name, own in notes.items():
        for note in dict.fromkeys(own):
            owners.setdefault(note, []).append(name)
    return tuple(
        note if len(names) == len(notes) else f"{listing(names)}: {note}"
        for note, names in owners.items()
    )


def first_ids(ids: Sequence[str], total: int) -> str:
    """Name the first few of `total` examples, and count the rest."""
    named = ids[:_IDS_NAMED]
    return listing(named) + (f" and {total - len(named):,} more" if total > len(named) else "")


def flaky_lines(flaky: Sequence[Flaky]) -> list[tuple[str, str]]:
    """Write a report's line for each candidate's flaky examples, naming the first few."""
    lines: list[tuple[str, str]] = []
    for each in flaky:
        which = f": {first_ids(each.ids, each.count)}" if each.ids else ""
        tally = f"{each.name} has repeats that disagree on {each.count:,} of {each.repeated:,}"
        lines.append(("" if lines else "Flaky", tally + which))
    return lines


def figure_for_rows(count: int, height: float = 0.3) -> tuple[float, float]:
    """Return the size of a plot with one row for each of so many things."""
    return 9.0, 2.0 + height * min(count, MOST_PLOT_ROWS)


def interval_cells(item: Any, scale: Scale) -> tuple[str, str, str]:
    """Write an item's `estimate`, and its `low` and `high` rounded outward."""
    return scale.near(item.estimate), scale.down(item.low), scale.up(item.high)


@dataclass(frozen=True)
class Wording:
    """Writes a gain against a margin, for every gate on two runs. Percentages differ in points."""

    scale: Scale
    own_unit: str | None = None
    is_relative: bool = False
    """Whether gains are percentages of the old run's value, and so not in points."""

    @property
    def unit(self) -> str:
        """The unit that is written after a difference, with any leading space."""
        if self.is_relative:
            return "%"
        return " points" if self.scale.percent else f" {self.own_unit}" if self.own_unit else ""

    def precise_enough(self, low: float, high: float, margin: float) -> "Wording":
        """Add decimals while rounding outward would carry a limit over the margin."""
        scale = self.scale
        for _ in range(_MOST_EXTRA_DECIMALS):
            if not _rounds_past_margin(scale, low, high, margin):
                break
            scale = replace(scale, decimals=scale.decimals + 1)
        return replace(self, scale=scale)

    def gain(self, estimate: float, low: float, high: float) -> str:
        """Write a gain and its limits, as in "+1.2 points: at least -0.3, and at most +2.7"."""
        scale = self.scale
        unit, sign = ("% of the old mean", "%") if self.is_relative else (self.unit, "")
        down, up = _signed(scale.down(low)) + sign, _signed(scale.up(high)) + sign
        least = "no lower limit" if math.isinf(low) else f"at least {down}"
        most = "no upper limit" if math.isinf(high) else f"at most {up}"
        return f"{_signed(scale.near(estimate))}{unit}: {least}, and {most}"

    def limits(self, low: float, high: float) -> str:
        """Write a gain's limits for a table, as in "-0.3 to +2.7"."""
        ends = (low, self.scale.down(low)), (high, self.scale.up(high))
        return " to ".join(
            written if math.isinf(end) else _signed(written) + self._cell_unit
            for end, written in ends
        )

    def margin_cell(self, margin: float) -> str:
        """Write a margin for a table, with all of its digits and at least as many as the limits."""
        if self.is_relative:
            return self.given(margin)
        exact = Decimal(repr(margin)).scaleb(2 if self.scale.percent else 0).normalize()
        rounded = self.scale.near(margin).removesuffix("%")
        is_exact = Decimal(rounded.replace(",", "")) == exact
        return (rounded if is_exact else f"{exact:,f}") + self._cell_unit

    @property
    def _cell_unit(self) -> str:
        """Points go without saying in a table, beside values that are percentages."""
        return "" if self.unit == " points" else self.unit

    def amount(self, written: str) -> str:
        """Return a figure that `scale` wrote as the size of a difference, with its unit."""
        return written.removesuffix("%") + self.unit

    def given(self, value: float) -> str:
        """Write an amount that the user set."""
        number = f"{value * (100 if self.scale.percent else 1):,.10g}"
        return number + (" point" if (number, self.unit) == ("1", " points") else self.unit)

    def claim(self, verdict: str | None, low: float, high: float) -> str:
        """Say how the new run stands to the old, as in "is at most 0.6 points worse than"."""
        scale = self.scale
        if verdict == "regression" and high < 0:
            return f"is at least {self.amount(scale.down(-high))} worse than"
        if verdict == "regression":
            return f"is at most {self.amount(scale.up(high))} better than"
        if low > 0:
            verb = "is at least" if verdict == "pass" else "may be only"
            return f"{verb} {self.amount(scale.down(low))} better than"
        if low == 0:
            return "is no worse than"
        if math.isinf(low):
            return "may be any amount worse than"
        verb = "is at most" if verdict == "pass" else "may be up to"
        return f"{verb} {self.amount(scale.up(-low))} worse than"

    def wanted(self, margin: float) -> str:
        """Say what the gate asks for."""
        if margin > 0:
            return f"the margin is {self.given(margin)}"
        return "it must be better" + (f" by {self.given(-margin)}" if margin else "")

    def margin_label(self, margin: float) -> str:
        """Name the margin's line in a plot."""
        return f"{'margin' if margin >= 0 else 'gain required'}: {self.given(abs(margin))}"


def _signed(written: str) -> str:
    number = written.removesuffix("%")
    return number if number[0] in "-u" or not number.strip("0.") else f"+{number}"


def _rounds_past_margin(scale: Scale, low: float, high: float, margin: float) -> bool:
    steps = 10.0**scale.decimals * (100 if scale.percent else 1)
    line = round(-margin * steps, 6)
    if low >= -margin:
        return math.isfinite(low * steps) and math.floor(low * steps) < line
    return high < -margin and math.isfinite(high * steps) and math.ceil(high * steps) >= line
