"""The best rule of a class, and the bound on its true error."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, BoolArray, FloatArray
from rademacher.core.errors import counted
from rademacher.core.formatting import Scale, confidence
from rademacher.core.result import Guaranteed
from rademacher.core.view import View, scalar_fields
from rademacher.tasks.rules.rule import Label, Rule

_HOW = {
    "compression": "by sample compression",
    "prior": "by a prior learned on some of the rows",
    "split": "on rows that the search did not see",
    "growth": "by the class's growth function",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BestRule(Guaranteed):
    """The rule that a search of a whole class picked. Its true error is at most `bound`.

    Attributes
    ----------
    function_class : str
        The class that was searched.
    rule : str
        The rule in words. Its cuts are written in full, so the words are the rule certified.
    structure : Rule
        The same rule as data: it gives the label `inside` in any of its `regions`, and `outside`
        elsewhere. A region is a list of conditions, with `column`, `name`, `relation` and `cut`.
    feature_names : tuple of str
        The class's features, in order.
    errors : int
        The rule's mistakes on all `n` rows.
    empirical : float
        Their share, which flatters a rule that was picked on the same rows.
    bound : float
        The rule's true error is at most this, except with probability `delta`.
    vacuous : bool
        Whether the bound is one half or more, which a coin would match.
    constant_label, constant_error
        The commoner label, and the sample error of always giving it. It is only for comparison.
    picked_on : int
        How many rows the search counted errors on.
    certified_on, certified_errors : int
        How many rows the bound counts errors on, and the errors there.

    Examples
    --------
    >>> import rademacher as rd
    >>> best = rd.best_rule(rd.Thresholds(range(100)), ["low"] * 40 + ["high"] * 60)
    >>> best.predict([3, 70]).tolist()
    ['low', 'high']
    """

    function_class: str
    rule: str
    structure: Rule
    feature_names: tuple[str, ...]
    errors: int
    empirical: float
    bound: float
    vacuous: bool
    constant_label: Label
    constant_error: float
    picked_on: int
    certified_on: int
    certified_errors: int
    _points: FloatArray
    """A copy of the sample, n by d."""
    _inside: BoolArray
    """Which rows have the label `structure.inside`."""
    _named: bool = False
    """Whether the features came with names of their own."""

    def predict(self, X: Any) -> Array:
        """Apply the rule that was certified.

        Parameters
        ----------
        X : array or frame
            One row for each example. A frame is read by column name if the class was built on
            one, and needs only the columns that the rule reads. An array has all of the class's
            features, in order, and may be flat if there is one.

        Returns
        -------
        numpy.ndarray
            One of y's own labels for each row.
        """
        from rademacher.tasks.rules.inputs import new_points

        rule = self.structure
        points = new_points(X, self.feature_names, rule.columns, named=self._named)
        return np.array([rule.outside, rule.inside])[rule.covers(points).astype(np.intp)]

    def __float__(self) -> float:
        """Return `bound`."""
        return float(self.bound)

    def view(self) -> View:
        """Say what the rule is, and how wrong it can be."""
        scale = Scale.showing(abs(self.bound - self.empirical), percent=True)
        answer = [
            ("Rule", self.rule),
            ("True error", f"at most {scale.up(self.bound)}"),
            ("", f"{confidence(self.delta)}, {_HOW[self.method]}"),
        ]
        if self.vacuous:
            advice = "More examples, other features or another class might help."
            answer.append(("", f"This is vacuous: a coin errs half of the time. {advice}"))
        constant = f"always {self.constant_label!r} errs on {scale.near(self.constant_error)}"
        answer += [
            ("Sample error", f"{scale.near(self.empirical)} ({self.errors:,} of {self.n:,})"),
            ("For comparison", f"{constant} of the sample"),
        ]
        title = f"Best rule among {self.function_class}; {counted(self.n, 'example')}"
        return View(title, answer, (), self.small_print(), [scalar_fields(self)])

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.rules.plot import draw

        draw(self, ax)
