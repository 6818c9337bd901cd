"""A selection put into words and tables.

Where two true statements of one report seem to disagree, a caption says why.
"""

import math
from typing import Any

from rademacher.core.errors import counted, listing
from rademacher.core.formatting import Scale
from rademacher.core.view import Sheet, View, plain
from rademacher.inference.design import design_of
from rademacher.inference.pilot import FEWEST_PILOT_ROWS
from rademacher.report.phrases import (
    about,
    difference,
    figure_for_rows,
    flaky_lines,
    interval_cells,
)
from rademacher.tasks.selection.result import Candidate, ExamplesNeeded, Selection
from rademacher.tasks.selection.verdict import basis, gates_of, row_of_pick, status, verdict_of

_RIVALS_NAMED = 4


def view_of(result: Selection) -> View:
    """Lead with the verdict if there is a gate, and otherwise with the pick."""
    scale = Scale.of_scores(abs(result.best.estimate - result.best.bound), result.bounds)
    sheets = [_candidates(result, scale)]
    if result.gains:
        sheets.insert(0, _gains(result))
    if result.strata:
        sheets.append(_strata(result))
    if result.comparison:
        sheets.append(_comparison(result, scale))
    verdict = verdict_of(result)
    pick = (
        f"{result.best.name} is the pick, and its true score{_metric(result)} is "
        f"{_promise(result, result.best.bound, scale)}, with {basis(result)}."
    )
    return View(
        title=_title(result),
        verdict=verdict,
        sentence=pick if verdict is None else verdict.sentence,
        answer=_answer(result, scale),
        sheets=sheets,
        small_print=result.small_print(),
        figure_size=figure_for_rows(len(result.candidates) + 2, 0.22),
        records=_records(result),
    )


def rank_range(candidate: Candidate) -> str:
    """Write the ranks that a candidate could have, or nothing if they were not asked for."""
    low, high = candidate.rank_low, candidate.rank_high
    if low is None:
        return ""
    return f"{low:,}" if low == high else f"{low:,}-{high:,}"


def _records(result: Selection) -> list[dict[str, Any]]:
    contenders, records = set(result.contenders), []
    gains = {
        gain.name: {"gain": gain.estimate, "gain_low": gain.low, "gain_high": gain.high}
        for gain in result.gains
    }
    no_gain = dict.fromkeys(next(iter(gains.values()), ()))
    for each in result.candidates:
        own = plain(each)
        ranks = {name: own.pop(name) for name in ("rank_low", "rank_high")}
        own |= {"contender": each.name in contenders} | gains.get(each.name, no_gain)
        records.append(own if each.rank_low is None else own | ranks)
    return records


def _title(result: Selection) -> str:
    rows = result.sample
    if result.dropped:
        rows += f" that every candidate completes ({result.dropped:,} dropped)"
    if result.filled:
        rows += f" ({counted(result.filled, 'gap')} filled with the worst score)"
    if result.limit:
        rows += f" ({result.limit})"
    return f"{counted(len(result.candidates), 'candidate')}, {rows}, {result.better} is better"


def _metric(result: Selection) -> str:
    return f" ({result.quantity})" if result.quantity else ""


def _promise(result: Selection, bound: float, scale: Scale) -> str:
    if result.better == "higher":
        return f"at least {scale.down(bound)}"
    return f"at most {scale.up(bound)}"


def _answer(result: Selection, scale: Scale) -> list[tuple[str, str]]:
    allowing = f", allowing for the pick among {result.tried:,}" if result.tried > 1 else ""
    promise = _promise(result, result.best.bound, scale) + _metric(result)
    if result.guarantee == "approximate":
        promise += ", approximate"
    if result.vacuous:
        promise += f", which is vacuous: {_why_vacuous(result)}"
    lines = [("Requirement", f"{asked}: {status(verdict)}") for asked, verdict in gates_of(result)]
    lines += [
        (
            "Best on this sample" if result.gates else "Best",
            f"{result.best.name}   {scale.near(result.best.estimate)}",
        ),
        ("True score", promise),
        ("", basis(result) + allowing),
    ]
    if len(result.candidates) > 1:
        lines.append(("Could also be best", _rivals(result, scale)))
    if (bias := result.proxy_bias) is not None:
        estimate, low, high = interval_cells(bias, scale)
        lines.append(("Judge's bias", f"{estimate} ({low} to {high}); positive is above people"))
    lines += flaky_lines([each for each in result.flaky if each.name == result.best.name])
    if result.plan is not None:
        lines += _plan(result, result.plan)
    if result.gains:
        better = sum(gain.low > 0 for gain in result.gains)
        worse = sum(gain.high < 0 for gain in result.gains)
        rest = len(result.gains) - better - worse
        tally = f"{better:,} better, {worse:,} worse, {rest:,} whose interval includes 0"
        lines.append(("Against baseline", f"{result.baseline}: {tally}"))
        lines += [("", reason) for reason in _about_the_gains(result)]
    return lines


def _plan(result: Selection, plan: ExamplesNeeded) -> list[tuple[str, str]]:
    gap = difference(plan.gap, result.bounds)
    label = f"A {gap.split()[0]}-point gap" if "point" in gap else f"A gap of {gap}"
    rows = f"{design_of(result.grouped_by).unit}s"
    need = f"needs about {about(plan.n)} {rows} to detect (approximate)"
    if result.n < FEWEST_PILOT_ROWS:
        need = f"cannot be planned for from fewer than {FEWEST_PILOT_ROWS} {rows}"
    elif plan.n <= result.n:
        need += "; there are enough, so candidates not told apart are probably closer than that"
    aside = "This is about which is best, not about the requirement."
    return [(label, need), ("", aside)] if result.gates else [(label, need)]


def _why_vacuous(result: Selection) -> str:
    low, high = result.bounds
    worst = low if result.better == "higher" else high
    tolerance = 1e-12 * (high - low) if math.isfinite(high - low) else 0.0
    if math.isclose(result.candidates[0].estimate, worst, abs_tol=tolerance):
        return "every score is the worst possible, so check how they were scored"
    return "more examples are needed"


def _gains(result: Selection) -> Sheet:
    scale = Scale.of_scores(min(gain.high - gain.low for gain in result.gains) / 2, result.bounds)
    return Sheet(
        caption=f"Gains over {result.baseline}; positive is better. All intervals hold at once.",
        header=("Candidate", "Gain", "Low", "High"),
        rows=[(gain.name, *interval_cells(gain, scale)) for gain in result.gains],
    )


def _strata(result: Selection) -> Sheet:
    own = [each for each in result.strata if each.candidate == result.best.name]
    own.sort(key=lambda each: each.estimate, reverse=result.better == "lower")
    scale = Scale.of_scores(min(each.high - each.low for each in own) / 2, result.bounds)
    return Sheet(
        caption=f"{result.best.name} by stratum, worst first. All intervals hold at once.",
        header=("Stratum", "n", "Estimate", "Low", "High"),
        rows=[(each.name, f"{each.n:,}", *interval_cells(each, scale)) for each in own],
    )


def _rivals(result: Selection, scale: Scale) -> str:
    estimates = {candidate.name: candidate.estimate for candidate in result.candidates}
    rivals = [f"{name} {scale.near(estimates[name])}" for name in result.contenders[1:]]
    return (
        listing(rivals, most=_RIVALS_NAMED)
        or "none in the table: tests against rivals rule them out"
    )


def _candidates(result: Selection, scale: Scale) -> Sheet:
    contenders, has_ranks = set(result.contenders), result.candidates[0].rank_low is not None
    caption = ["Two-sided intervals, for all candidates at once. * could be best."]
    if has_ranks:
        caption.append(f"True ranks among {result.tried:,}, for all at once; 1 is best.")
    return Sheet(
        caption=" ".join(caption + _about_the_table(result, scale)),
        header=("", "Candidate", "Estimate", "Low", "High", *(["Rank"] if has_ranks else [])),
        rows=[
            (
                "*" if each.name in contenders else "",
                each.name,
                *interval_cells(each, scale),
                *([rank_range(each)] if has_ranks else []),
            )
            for each in result.candidates
        ],
        text_columns=2,
    )


def _comparison(result: Selection, scale: Scale) -> Sheet:
    return Sheet(
        caption="Choose the method before looking: the best of these bounds is not guaranteed.",
        header=("Method", "Guarantee", "Pick", "True score"),
        rows=[
            (other.method, other.guarantee, other.name, _promise(result, other.bound, scale))
            for other in result.comparison
        ],
        text_columns=3,
    )


def _about_the_table(result: Selection, scale: Scale) -> list[str]:
    """Reconcile the table of candidates with the promise, the contenders and the gate."""
    pick, contenders = row_of_pick(result), set(result.contenders)
    rivals = [each for each in result.candidates if each is not pick]
    meeting = {each.name for each in rivals if each.low <= pick.high and pick.low <= each.high}
    reasons = _about_the_promise(result, scale)
    if meeting - contenders:
        reasons.append(
            "A candidate can be ruled out though its interval overlaps the best's: a direct test "
            "of their difference is sharper."
        )
    if contenders - meeting - {pick.name}:
        reasons.append(
            "A * can stand beside an interval clear of the best's: stars come only from direct "
            "tests of differences, which did not decide."
        )
    if any(each.rank_low == 1 and each.name not in contenders for each in rivals):
        gaps = ", and for whatever the gaps hide" if result.filled else ""
        reasons.append(
            f"A rank can start at 1 without a *: ranks allow for every pair{gaps}, so they need "
            "more evidence."
        )
    return reasons


def _about_the_promise(result: Selection, scale: Scale) -> list[str]:
    is_higher, pick = result.better == "higher", row_of_pick(result)
    column, write, sign = ("Low", scale.down, 1) if is_higher else ("High", scale.up, -1)
    promised, listed = write(result.best.bound), write(getattr(pick, column.lower()))
    reasons = []
    if promised != listed:
        why = "uses only the held-out rows" if result.method == "split" else "needs only one side"
        reasons.append(
            f"The promise of {promised} {why}, so it differs from the {column} of {listed}."
        )
    gate = result.require
    if gate is not None and not gate.met:
        ends = (getattr(each, column.lower()) for each in result.candidates)
        if any(sign * end >= sign * gate.value for end in ends):
            reasons.append(f"The requirement is judged on the promise, not on any {column} here.")
    return reasons


def _about_the_gains(result: Selection) -> list[str]:
    """Reconcile the tally of gains with the contenders and the gate."""
    contenders, reasons = set(result.contenders), []
    undecided = {gain.name for gain in result.gains if gain.low <= 0 <= gain.high}
    is_out = result.baseline not in contenders and result.best.name in undecided
    if is_out or (result.baseline == result.best.name and undecided - contenders):
        who = result.baseline if is_out else "A candidate"
        gaps = " and allows for whatever the gaps hide" if result.filled else ""
        against = " against any rival" if len(result.candidates) > 2 else ""
        test = f"a one-sided test{against}"
        reasons.append(
            f"{who} is ruled out as best by {test}. An interval of a gain is two-sided{gaps}, so "
            "it needs more evidence and can still include 0."
        )
    beaten = {gain.name for gain in result.gains if gain.high < 0}
    beaten |= {str(result.baseline) for gain in result.gains if gain.low > 0}
    if beaten & contenders:
        reasons.append(
            "One that loses here is still listed as possibly best: that list comes from separate "
            "tests, against the leading rivals only."
        )
    gate = result.require_gain
    if gate is not None and gate.met and any(gain.high < 0 for gain in result.gains):
        reasons.append("Worse, but by no more than the requirement allows.")
    if gate is not None and not gate.met and all(gain.low > 0 for gain in result.gains):
        reasons.append("Better, but not shown to be by as much as is required.")
    return reasons
