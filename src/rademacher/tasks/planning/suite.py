"""The examples with which an equally good model would pass every required check of a suite."""

from dataclasses import dataclass, fields
from typing import Any

from rademacher.core.errors import InputError, counted, listing
from rademacher.core.result import Guaranteed
from rademacher.core.view import Sheet, View
from rademacher.inference.terms import Gate
from rademacher.io.checks_file import in_check, read_checks
from rademacher.io.open import opening_once
from rademacher.report.phrases import about, figure_for_rows, notes_by_name, percent, to_two_digits
from rademacher.tables.options import ReadOptions
from rademacher.tables.units import limit_of
from rademacher.tasks.planning.gate import plan_gate
from rademacher.tasks.planning.result import GatePlan


@dataclass(frozen=True, kw_only=True, repr=False)
class CheckPlan(GatePlan):
    """The plan for one check of a suite, at a power that leaves room for the others to fail."""

    name: str
    """The name that the check was given."""


@dataclass(frozen=True, kw_only=True, repr=False)
class SuitePlan(Guaranteed):
    """With about the `n` of each check, an equally good model passes all with probability `power`.

    Attributes
    ----------
    needs_most : str
        The check that needs the most examples, which is `n`.
    checks : tuple of CheckPlan
        The plan for each check that must pass. One that allows an inconclusive verdict needs none.
    unsized : tuple of str
        The required checks of a kind that cannot be planned, and that `power` leaves out.

    Examples
    --------
    >>> pilot = {"main": [1, 0] + [1] * 98, "pr": [0, 1] + [1] * 98}
    >>> checks = [{"name": "loose", "margin": 0.05}, {"name": "strict", "margin": 0.01}]
    >>> rd.sample_size(pilot, checks=checks).needs_most
    'strict'
    """

    power: float
    """The chance of passing that was asked for."""
    needs_most: str
    checks: tuple[CheckPlan, ...]
    unsized: tuple[str, ...] = ()
    _optional: tuple[str, ...] = ()

    def view(self) -> View:
        """Name the check that needs most, and list what each needs."""
        required = counted(len(self.checks) + len(self.unsized), "required check")
        passed = "them all"
        if self.unsized:
            required = f"{len(self.checks):,} of {required}"
            passed = f"the {counted(len(self.checks), 'sized check')}"
        answer = [
            ("Needs most", f"{self.needs_most}: about {about(self.n)} in all (approximate)"),
            ("Then", f"an equally good model passes {passed} {percent(self.power)} of the time"),
        ]
        if self._optional:
            answer.append(("Needs none", f"{listing(self._optional)}, which may stay undecided"))
        if self.unsized:
            answer.append(("Not sized", f"{listing(self.unsized)}, which may need more"))
        records = [{"name": c.name, "pilot_n": c.pilot_n, "n": c.n} for c in self.checks]
        rows = [
            (c.name, f"{c.pilot_n:,}", about(c.n), f"{to_two_digits(c.n) / c.pilot_n:.1f}")
            for c in self.checks
        ]
        header = "Check", "In the pilot", "Needed", "Times the pilot"
        return View(
            title=f"A suite planned from a pilot: {required}",
            answer=answer,
            sheets=[Sheet("The independent examples that each check needs.", header, rows)],
            small_print=self.small_print(),
            records=records,
            figure_size=figure_for_rows(len(self.checks)),
        )

    def draw(self, ax: Any) -> None:
        from rademacher.report.figure import bars

        bars(ax, {check.name: check.n for check in self.checks})
        ax.set(xlabel="Examples needed", title="What an equal model needs to pass every check")


def plan_suite(
    pilot: object, other: object, given: object, reading: ReadOptions, power: float, **terms: Any
) -> SuitePlan:
    """Size each required check, with the chance that an equal model fails shared among them."""
    defaults = {each.name: each.default for each in fields(Gate) if each.name != "among"}
    required, optional = {}, []
    for name, own_reading, own_terms, keys in read_checks(given, reading, defaults | terms):
        with in_check(name, keys):
            if (gate := Gate(**own_terms)).allow_inconclusive:
                if limit_of(gate.margin, "margin")[0] < 0:
                    raise InputError(
                        "Its margin is negative, so with enough examples an equal model is a "
                        "regression. Plan the suite without this check."
                    )
                optional.append(name)
            else:
                required[name] = own_reading, gate, keys
    sized = {name: each for name, each in required.items() if _can_be_sized(each[1])}
    if not sized:
        raise InputError(
            "No check can be sized. A plan is for checks on a mean or a metric of paired runs, "
            "which do not allow an inconclusive verdict."
        )
    plans, each_power = [], 1 - (1 - power) / len(sized)
    with opening_once():
        for name, (own_reading, gate, keys) in sized.items():
            with in_check(name, keys):
                plan = plan_gate(pilot, other, own_reading, gate, each_power)
            plans.append(CheckPlan(name=name, **vars(plan)))
    most = max(plans, key=lambda plan: plan.n)
    return SuitePlan(
        n=most.n,
        needs_most=most.name,
        power=power,
        checks=tuple(plans),
        unsized=tuple(name for name in required if name not in sized),
        _optional=tuple(optional),
        delta=max(plan.delta for plan in plans),
        method=most.method,
        guarantee="approximate",
        assumptions=notes_by_name({plan.name: plan.assumptions for plan in plans}),
        notes=notes_by_name({plan.name: plan.notes for plan in plans}),
        ledger=most.ledger,
    )


def _can_be_sized(gate: Gate) -> bool:
    return gate.scope == "population" and not (gate.quantile or gate.wins or gate.unpaired)
