"""An experiment's table, and its figure as data to draw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from rademacher.core.arrays import FloatArray
from rademacher.core.result import Report
from rademacher.core.view import Sheet, View

Row = dict[str, Any]
Axis = Literal["linear", "log"]
_MOST_COLUMNS = 7


def column(rows: Sequence[Row], name: str) -> list[float]:
    """Return a column of numbers, with NaN where a row has None."""
    return [math.nan if row[name] is None else float(row[name]) for row in rows]


@dataclass(frozen=True)
class Curves:
    """Columns of the table against another. Each mapping goes from a column to its label."""

    title: str
    y_label: str
    measured: Mapping[str, str]
    bounds: Mapping[str, str]
    x: str = "n"
    x_label: str = "Examples, n"
    x_axis: Axis = "log"
    y_axis: Axis = "log"
    vacuous_above: float | None = None
    y_limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Bars:
    """Columns of the table side by side, with one colour for each row, named by `series`."""

    title: str
    x_label: str
    columns: Mapping[str, str]
    series: str


@dataclass(frozen=True, eq=False)
class Scatter:
    """Named groups of points in the plane."""

    title: str
    groups: Mapping[str, FloatArray]


@dataclass(frozen=True, eq=False)
class Diagram:
    """A network. Each matrix of weights has one row for each unit of the next layer."""

    title: str
    inputs: Sequence[str]
    layers: Sequence[str]
    weights: Sequence[FloatArray]


Panel = Curves | Bars | Scatter | Diagram


class Findings(NamedTuple):
    """What a simulation returns."""

    title: str
    summary: Sequence[str]
    rows: Sequence[Row]
    panels: Sequence[Panel]


@dataclass(frozen=True, repr=False)
class Experiment(Report):
    """What a simulation measured. It prints, plots, and saves as SVG or PDF like any result.

    Attributes
    ----------
    name, delta, seed, settings
        What repeats the run. `settings` has all that the experiment takes, defaults included.
    title, summary
        What was simulated, and the findings in sentences.
    rows
        The table. Every row has `n`, `gap` and `bound`, which is a bound on that gap.

    Examples
    --------
    >>> import rademacher as rd
    >>> rd.experiment("symmetrization", n=20, repeats=10, rng=0).settings
    {'n': (20,), 'kind': 'intervals', 'repeats': 10}
    """

    name: str
    delta: float
    seed: int
    title: str
    summary: tuple[str, ...]
    rows: tuple[Row, ...]
    _panels: Sequence[Panel] = field(compare=False)
    schema: int = 1
    """The version of the layout of `to_dict` and of JSON files."""
    settings: dict[str, Any] = field(default_factory=dict)

    def view(self) -> View:
        """Say what a simulation found, above its measurements."""
        first, *rest = self.summary
        settings = "; ".join(f"{key} = {_cell(value)}" for key, value in self.settings.items())
        return View(
            title=self.title,
            answer=[("Finding", first), *(("", line) for line in rest)],
            sheets=self._sheets(),
            small_print=[
                "These are simulations. They illustrate the bounds and certify nothing.",
                f"Settings: {settings}. Seed {self.seed}.",
            ],
            records=[dict(row) for row in self.rows],
            sentence=first,
            figure_size=(max(6.4, 1.8 + 3.4 * len(self._panels)), 4.8),
        )

    def _sheets(self) -> list[Sheet]:
        """Return the table to print: if it is wide, one for the columns of each panel of curves."""
        tables = {"What was measured.": list(self.rows[0])}
        curves = [panel for panel in self._panels if isinstance(panel, Curves)]
        if curves and len(self.rows[0]) > _MOST_COLUMNS:
            tables = {f"{each.title}.": [each.x, *each.measured, *each.bounds] for each in curves}
        return [
            Sheet(caption, names, [[_cell(row[name]) for name in names] for row in self.rows], 0)
            for caption, names in tables.items()
        ]

    def draw(self, ax: Any) -> None:
        from rademacher.experiments.plot import draw_panels

        draw_panels(self.title, self._panels, self.rows, ax)


def _cell(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return f"{value:.5g}" if isinstance(value, float) else "" if value is None else str(value)
