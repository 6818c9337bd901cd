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
    score_scale,
    stated_confidence,
)
from rademacher.tasks.selection.result import Candidate, ExamplesNeeded, Selection
from rademacher.tasks.selection.verdict import (
    cost_cells,
    gates_of,
    pick_of,
    promise_of,
    scale_of,
    status,
    verdict_of,
    with_promise,
)

_RIVALS_NAMED = 4
_SCATTER_SIZE = (9.0, 5.5)


def view_of(result: Selection) -> View:
    """Lead with the verdict if there is a gate, and otherwise with the pick."""
    scale = scale_of(result)
    sheets = [_candidates(result, scale)]
    if result.gains:
        sheets.insert(0, _gains(result))
    if result.strata and result.best is not None:
        sheets.append(_strata(result))
    if result.comparison:
        sheets.append(_comparison(result, scale))
    verdict, size = verdict_of(result), figure_for_rows(len(result.candidates) + 2, 0.22)
    return View(
        title=_title(result),
        verdict=verdict,
        sentence=_sentence(result, scale) if verdict is None else verdict.sentence,
        answer=_answer(result, scale),
        sheets=sheets,
        small_print=result.small_print(),
        figure_size=size if result.afford is None else _SCATTER_SIZE,
        records=_records(result),
    )


def rank_range(candidate: Candidate) -> str:
    """Write the ranks that a candidate could have, or nothing if they were not asked for."""
    low, high = candidate.rank_low, candidate.rank_high
    if low is None:
        return ""
    return f"{low:,}" if low == high else f"{low:,}-{high:,}"


def _sentence(result: Selection, scale: Scale) -> str:
    best = pick_of(result)
    subject = f"{best.name} is the pick, and its" if result.tried > 1 else f"{best.name}'s"
    return (
        f"{subject} true score{_metric(result)} is {promise_of(result, best.bound, scale)}, with "
        f"{stated_confidence(result)}."
    )


def _records(result: Selection) -> list[dict[str, Any]]:
    contenders, records = set(result.contenders), []
    gains = {
        gain.name: {"gain": gain.estimate, "gain_low": gain.low, "gain_high": gain.high}
        for gain in result.gains
    }
    no_gain = dict.fromkeys(next(iter(gains.values()), ()))
    for each in result.candidates:
        own = plain(each)
        optional = ("rank_low", "rank_high", "cost", "cost_high", "affordable")
        asked = {name: value for name in optional if (value := own.pop(name)) is not None}
        own |= {"contender": each.name in contenders} | gains.get(each.name, no_gain)
        records.append(own | asked)
    return records


def _title(result: Selection) -> str:
    rows = result.sample
    if result.dropped:
        rows += f" that every candidate completes ({result.dropped:,} dropped)"
    if result.filled:
        rows += f" ({counted(result.filled, 'gap')} filled with the worst score)"
    if result.costs_filled:
        rows += f" ({counted(result.costs_filled, 'missing cost')} counted as the largest)"
    if result.limit:
        rows += f" ({result.limit})"
    return f"{counted(len(result.candidates), 'candidate')}, {rows}, {result.better} is better"


def _metric(result: Selection) -> str:
    return f" ({result.quantity})" if result.quantity else ""


def _the_pick(result: Selection, scale: Scale) -> list[tuple[str, str]]:
    if result.best is None:
        return [("Best affordable", "none is certified")]
    if result.tried == 1:
        label = "On this sample"
    elif result.afford is not None:
        label = "Best affordable"
    else:
        label = "Best on this sample" if result.gates else "Best"
    allowing = f", allowing for the pick among {result.tried:,}" if result.tried > 1 else ""
    promise = promise_of(result, pick_of(result).bound, scale) + _metric(result)
    if result.guarantee == "approximate":
        promise += ", approximate"
    if result.vacuous:
        promise += f", which is vacuous: {_why_vacuous(result)}"
    return [
        (label, f"{result.best.name}   {scale.near(result.best.estimate)}"),
        ("True score", promise),
        ("", stated_confidence(result) + allowing),
    ]


def _answer(result: Selection, scale: Scale) -> list[tuple[str, str]]:
    lines = [("Requirement", f"{asked}: {status(verdict)}") for asked, verdict in gates_of(result)]
    lines += _the_pick(result, scale)
    if len(result.candidates) > 1 and result.best is not None:
        lines.append(("Could also be best", _rivals(result, scale)))
    if (bias := result.proxy_bias) is not None:
        estimate, low, high = interval_cells(bias, scale)
        lines.append(("Judge's bias", f"{estimate} ({low} to {high}); positive is above people"))
    if result.best is not None:
        lines += flaky_lines([each for each in result.flaky if each.name == result.best.name])
    if result.plan is not None:
        lines += _plan(result, result.plan)
    if result.gains:
        better = sum(gain.low > 0 for gain in result.gains)
        worse = sum(gain.high < 0 for gain in result.gains)
        rest = len(result.gains) - better - worse
        tally = f"{better:,} better, {worse:,} worse, {rest:,} whose interval includes 0"
        lines.append(("Against baseline", f"{result.baseline}: {tally}"))
        if result.afford is None:
            lines += [("", reason) for reason in _about_the_gains(result)]
    return lines


def _plan(result: Selection, plan: ExamplesNeeded) -> list[tuple[str, str]]:
    gap = difference(plan.gap, result.bounds, result.score)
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
    leader = result.candidates[0] if result.afford is None else pick_of(result)
    if math.isclose(leader.estimate, worst, abs_tol=tolerance):
        return "every score is the worst possible, so check how they were scored"
    return "more examples are needed"


def _gains(result: Selection) -> Sheet:
    scale = score_scale(
        min(gain.high - gain.low for gain in result.gains) / 2, result.bounds, result.score
    )
    return Sheet(
        caption=f"Gains over {result.baseline}; positive is better. All intervals hold at once.",
        header=("Candidate", "Gain", "Low", "High"),
        rows=[(gain.name, *interval_cells(gain, scale)) for gain in result.gains],
    )


def _strata(result: Selection) -> Sheet:
    own = [each for each in result.strata if each.candidate == pick_of(result).name]
    own.sort(key=lambda each: each.estimate, reverse=result.better == "lower")
    scale = score_scale(min(each.high - each.low for each in own) / 2, result.bounds, result.score)
    return Sheet(
        caption=f"{pick_of(result).name} by stratum, worst first. All intervals hold at once.",
        header=("Stratum", "n", "Estimate", "Low", "High"),
        rows=[(each.name, f"{each.n:,}", *interval_cells(each, scale)) for each in own],
    )


def _rivals(result: Selection, scale: Scale) -> str:
    estimates = {candidate.name: candidate.estimate for candidate in result.candidates}
    rivals = [f"{name} {scale.near(estimates[name])}" for name in result.contenders[1:]]
    tests = "tests against rivals" if result.afford is None else "tests of cost and score"
    return listing(rivals, most=_RIVALS_NAMED) or f"none in the table: {tests} rule them out"


def _candidates(result: Selection, scale: Scale) -> Sheet:
    has_ranks = result.candidates[0].rank_low is not None
    header = ["", "Candidate", "Estimate", "Low", "High"]
    if has_ranks:
        header.append("Rank")
    if result.afford is not None:
        header += ["Cost", "Ceiling", "Affordable"]
    starred, rows = set(result.contenders) if result.tried > 1 else set(), []
    for each in with_promise(result):
        row = ["*" if each.name in starred else "", each.name, *interval_cells(each, scale)]
        if has_ranks:
            row.append(rank_range(each))
        if result.afford is not None:
            row += cost_cells(each, result.afford)
        rows.append(row)
    return Sheet(" ".join(_about_the_table(result)), header, rows, text_columns=2)


def _comparison(result: Selection, scale: Scale) -> Sheet:
    return Sheet(
        caption="Choose the method before looking: the best of these bounds is not guaranteed.",
        header=("Method", "Guarantee", "Pick", "True score"),
        rows=[
            (other.method, other.guarantee, other.name, promise_of(result, other.bound, scale))
            for other in result.comparison
        ],
        text_columns=3,
    )


def _about_the_table(result: Selection) -> list[str]:
    """Say which limits hold together, and what the marks and the further columns mean."""
    column = "Low" if result.better == "higher" else "High"
    if result.best is None:
        caption = ["Two-sided intervals, for all at once."]
    elif result.tried == 1:
        caption = [f"{column} is the promise. Each limit holds on its own, and not jointly."]
    else:
        caption = [f"The pick's {column} is its promise. The other limits hold all at once."]
    if result.tried > 1:
        caption.append(f"* could be best{'' if result.afford is None else ' within the budget'}.")
    if result.candidates[0].rank_low is not None:
        caption.append(f"True ranks among {result.tried:,}, for all at once; 1 is best.")
    if result.afford is None:
        caption += _about_the_stars(result)
    else:
        caption.append("Ceiling bounds the true mean cost. Affordable means certified to be.")
    gate, sign = result.require, 1 if result.better == "higher" else -1
    if gate is not None and not gate.met:
        ends = (getattr(each, column.lower()) for each in with_promise(result))
        if any(sign * end >= sign * gate.value for end in ends):
            caption.append(f"The requirement is judged on the promise, not on another's {column}.")
    return caption


def _about_the_stars(result: Selection) -> list[str]:
    """Reconcile the table's intervals and ranks with the contenders."""
    contenders, rows = set(result.contenders), {each.name: each for each in with_promise(result)}
    pick = rows.pop(pick_of(result).name)
    rivals, reasons = rows.values(), []
    meeting = {each.name for each in rivals if each.low <= pick.high and pick.low <= each.high}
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


def _about_the_gains(result: Selection) -> list[str]:
    """Reconcile the tally of gains with the contenders and the gate."""
    contenders, reasons = set(result.contenders), []
    undecided = {gain.name for gain in result.gains if gain.low <= 0 <= gain.high}
    is_out = result.baseline not in contenders and pick_of(result).name in undecided
    if is_out or (result.baseline == pick_of(result).name and undecided - contenders):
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
