"""Several gates on one pair of runs, with one verdict. docs/proofs/gate.md has the proof."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rademacher.core.budget import Budget
from rademacher.core.errors import counted, listing
from rademacher.core.result import Guaranteed, Requirement
from rademacher.core.view import Sheet, Verdict, View
from rademacher.inference.gate import INCONCLUSIVE, Outcome
from rademacher.report.phrases import (
    figure_for_rows,
    notes_by_name,
    stated_confidence,
    those_that_apply,
)
from rademacher.tasks.comparison.result import Comparison, figures_of

_DETAILS = ("Changed", "Broken", "Worse", "To decide")
"""The lines of a check's own answer that a reviewer needs."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Check(Comparison):
    """One comparison of a suite. Its upper limit takes a share of `delta`, and its lower all."""

    name: str
    """The name that the check was given."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Suite(Guaranteed):
    """One verdict on several checks, which is wrong with a chance of at most `delta`.

    Attributes
    ----------
    verdict : str
        "regression" if any check is one; else "inconclusive" if any check is and does not allow
        that; else "pass". A pass proves only the checks that do not allow it.
    checks : tuple of Check
        Each check's name, and the fields of its `Comparison`.

    Examples
    --------
    >>> old = {"id": range(400), "correct": [1] * 400, "ok": [1] * 400}
    >>> new = old | {"ok": [1, 0] * 200}
    >>> checks = [{"name": "quality", "score": "correct"}, {"name": "safety", "score": "ok"}]
    >>> result = rd.compare(old, new, checks=checks, margin=0.01)
    >>> result.verdict, [check.verdict for check in result.checks]
    ('regression', ['pass', 'regression'])
    """

    verdict: Outcome
    checks: tuple[Check, ...]

    @property
    def gates(self) -> tuple[Requirement, ...]:
        """The requirement of each check."""
        return tuple(gate for check in self.checks for gate in check.gates)

    @property
    def exit_status(self) -> int:
        """0 for a pass, 3 for a regression, and 4 if the examples do not decide."""
        return INCONCLUSIVE if self.verdict == "inconclusive" else super().exit_status

    def view(self) -> View:
        """Lead with the verdict; then each check that needs a word, and the table of all."""
        views = {check.name: check.view() for check in self.checks}
        pairs = {(check.old, check.new) for check in self.checks}
        old, new = pairs.pop() if len(pairs) == 1 else ("the old run", "the new run")
        answer = []
        for check in filter(_needs_a_word, self.checks):
            own = views[check.name]
            answer += [(check.name, own.verdict.sentence)] if own.verdict else []
            answer += [("", f"{key}: {text}") for key, text in own.answer if key in _DETAILS]
        rows = [(c.name, *figures_of(c), _written_verdict(c)) for c in self.checks]
        header = "Check", "Old", "New", "Gain", "Margin", "Verdict"
        caption = "A positive gain is better."
        if lower := [check.name for check in self.checks if check.better == "lower"]:
            caption += f" For {listing(lower)}, that is a fall."
        return View(
            title=f"{new} against {old}: {counted(len(rows), 'check')}, {stated_confidence(self)}",
            verdict=Verdict(self.verdict.upper(), _headline(self, new)),
            answer=answer,
            sheets=[Sheet(caption, header, rows)],
            small_print=[*self.assumptions, *_on_seeds_and_proofs(self.checks)],
            records=[{"name": name, **own.records[0]} for name, own in views.items()],
            figure_size=figure_for_rows(len(self.checks), 0.5),
        )

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.comparison.plot import checks_against_margins

        checks_against_margins(self, ax)


def suite_of(results: Mapping[str, Comparison]) -> Suite:
    """Join comparisons whose upper limits each took a share of delta.

    If some required check is truly worse than its margin, a wrong pass needs that one lower limit
    to miss. A wrong regression needs one of the upper limits to miss, and they share delta.
    """
    checks = tuple(Check(name=name, **vars(result)) for name, result in results.items())
    verdict: Outcome = "pass" if all(checks) else "inconclusive"
    if any(check.verdict == "regression" for check in checks):
        verdict = "regression"
    delta = max(check.delta for check in checks)
    uppers = (
        replace(spend, event=f"{check.name}: {spend.event}")
        for check in checks
        for spend in check.ledger[1].spends
    )
    lowers = (
        Budget(c.delta).ledger(f"lower limit of {c.name}", *c.ledger[0].spends) for c in checks
    )
    return Suite(
        verdict=verdict,
        checks=checks,
        n=max(check.n for check in checks),
        delta=delta,
        method=" and ".join(dict.fromkeys(check.method for check in checks)),
        guarantee="proved" if all(c.guarantee == "proved" for c in checks) else "approximate",
        assumptions=(
            *notes_by_name({check.name: check.assumptions for check in checks}),
            "The checks were fixed before these runs were seen.",
        ),
        notes=notes_by_name({check.name: check.notes for check in checks}),
        ledger=(*lowers, Budget(delta).ledger("the upper limits of all checks", *uppers)),
    )


def _headline(suite: Suite, new: str) -> str:
    def named(verdict: Outcome, is_met: bool) -> list[str]:
        return [c.name for c in suite.checks if c.verdict == verdict and bool(c) == is_met]

    total = counted(len(suite.checks), "check")
    if suite.verdict != "pass":
        verb = "fails" if suite.verdict == "regression" else "is undecided on"
        names = named(suite.verdict, False)
        sentence = f"{new} {verb} {len(names):,} of {total}: {listing(names)}"
    else:
        sentence = f"{new} passes {len(named('pass', True)):,} of {total}"
        if undecided := named("inconclusive", True):
            sentence += f"; undecided, and allowed to be: {listing(undecided)}"
    facts = {
        "approximate": suite.guarantee == "approximate",
        "NOT scored alike": any(check.scoring_changes for check in suite.checks),
    }
    aside = those_that_apply(facts)
    return f"{sentence} ({aside})" if aside else sentence


def _needs_a_word(check: Check) -> bool:
    """Whether a check's own headline says more than its row does."""
    caveats = check.worse, check.filled, check.dropped, check.scoring_changes, check.limit
    return check.verdict != "pass" or check.guarantee != "proved" or any(caveats)


def _written_verdict(check: Check) -> str:
    if check.verdict == "inconclusive":
        return "undecided" if check else "INCONCLUSIVE"
    return "pass" if check else "REGRESSION"


def _on_seeds_and_proofs(checks: Sequence[Check]) -> list[str]:
    lines = []
    if unproved := [check.name for check in checks if check.guarantee != "proved"]:
        lines.append(f"Approximate, and not proved: {listing(unproved)}.")
    for seed in dict.fromkeys(check.seed for check in checks if check.seed is not None):
        lines.append(f"Seed {seed} repeats this run. Trying seeds voids the guarantee.")
    return lines
