"""The one metric, and each task's one filter, that runs are scored by.

Cost, tokens and latency become a run's score only when `metric` names one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, listing, quote
from rademacher.core.flags import option
from rademacher.core.options import Better
from rademacher.io.logs.runs import Attempt, Candidates, Run, grouped, runs_of

# Some logs round their headline to a tenth of a point.
HEADLINE_TOLERANCE = 0.00051
_USAGE = ("cost", "tokens", "latency")
_MOST_LISTED = 40
_SCORE_TYPES = frozenset({float, int, bool, type(None)})


@dataclass(frozen=True)
class Choice:
    """A metric, and the filter of each task that has the metric."""

    metric: str
    filters: dict[str, str | None]
    notes: tuple[str, ...]

    def scored(self, run: Run) -> tuple[list[Attempt], FloatArray]:
        """Return a run's attempts under the filter, and their scores, with NaN for none."""
        wanted = (self.filters[run.task], None)
        attempts = [attempt for attempt in run.attempts if attempt.filter in wanted]
        try:
            return attempts, np.array([a.scores.get(self.metric) for a in attempts], dtype=float)
        except OverflowError:
            raise InputError(f"{run.source} has a score too large to be a number.") from None

    def headline_notes(self, run: Run, means: FloatArray) -> list[str]:
        """Compare the mean over a run's scored examples with the one that its log states."""
        stated = run.headlines.get((self.metric, self.filters[run.task]))
        stated = run.headlines.get((self.metric, None)) if stated is None else stated
        scored = means[~np.isnan(means)]
        if stated is None or math.isnan(stated) or not len(scored):
            return []
        if abs(scored.mean() - stated) <= HEADLINE_TOLERANCE:
            return []
        return [
            f"Headline mismatch: {run.source} states {stated:.4g} for {quote(self.metric)}, but "
            f"the examples of {quote(run.names[0])} average {scored.mean():.4g}, which is used."
        ]

    def direction(
        self, runs: Sequence[Run], given: Better | None
    ) -> tuple[Better | None, list[str]]:
        """Return which way is better, if it is given or the logs say, and a note if one is due."""
        said = {run.better[self.metric]: run.source for run in runs if self.metric in run.better}
        if given is None and len(said) > 1:
            raise InputError(
                f"A higher {quote(self.metric)} is better in {said['higher']}, and a lower one in "
                f"{said['lower']}. Keep tasks of one kind with {option('where')}, or insist "
                f"with {option('better')}."
            )
        better = given or next(iter(said), None)
        return better, [
            f"{source} says that a {way} {quote(self.metric)} is better"
            + ("." if way == better else f", but better is set to {quote(better)}, which is used.")
            for way, source in said.items()
            # That a lower cost is better is our rule, and needs no note unless it is overruled.
            if way != (given or "higher") and (given or self.metric not in _USAGE)
        ]


def choose(runs: Sequence[Run], metric: str | None, filter: str | None) -> Choice:
    """Settle the metric and filters, or list the options where there are several."""
    by_task = grouped(runs, lambda run: run.task)
    metrics = {task: metrics_of(own) for task, own in by_task.items()}
    known = list(dict.fromkeys(chain.from_iterable(metrics.values())))
    headlines = {run.headline_metric for run in runs} & set(known)
    is_adopted = metric is None and len(known) > 1 and len(headlines) == 1
    chosen = _metric(runs, known, headlines.pop() if is_adopted else metric)
    notes = [f"The metric is {quote(chosen)}."]
    if is_adopted:
        notes.append(f"That is the logs' headline. Their metrics are {_options(known)}.")
    without = [quote(task) for task in by_task if chosen not in metrics[task]]
    if without:
        notes.append(f"Left out, as they have no {quote(chosen)}: the tasks {listing(without)}.")
    offered = {
        task: list(dict.fromkeys(a.filter for r in own for a in r.attempts if a.filter is not None))
        for task, own in by_task.items()
        if chosen in metrics[task]
    }
    labels = list(dict.fromkeys(chain.from_iterable(offered.values())))
    if filter is not None and filter not in labels:
        remedy = f"Their filters are {_options(labels)}" if labels else "They need none"
        raise InputError(f"These logs have no filter {quote(filter)}. {remedy}.")
    filters: dict[str, str | None] = {}
    for task, own in offered.items():
        if len(own) > 1 and filter not in own:
            raise InputError(
                f"The task {quote(task)} in {by_task[task][0].source} is scored under "
                f"{len(own)} filters: {_options(own)}. Choose one with {option('filter')}, or "
                f"leave the task out with {option('where')}."
            )
        filters[task] = filter if filter in own else next(iter(own), None)
    for label, tasks in grouped(filters, filters.__getitem__).items():
        if label is not None and len(labels) > 1:
            notes.append(f"The filter is {quote(label)} for {listing(list(map(quote, tasks)))}.")
    return Choice(chosen, filters, tuple(notes))


def metrics_of(runs: Sequence[Run]) -> list[str]:
    """Return every metric that some of these runs have."""
    return list(dict.fromkeys(name for run in runs for a in run.attempts for name in a.scores))


def _options(names: Sequence[str]) -> str:
    return listing(list(map(quote, names)), most=_MOST_LISTED)


def _metric(runs: Sequence[Run], known: Sequence[str], wanted: str | None) -> str:
    if not known:
        raise InputError(f"{runs[0].source} has no scores. Score the run first.")
    if wanted is not None and wanted not in known:
        attempts = [each for run in runs for each in run.attempts]
        used = [name for name in _USAGE if any(getattr(a, name) is not None for a in attempts)]
        offered = _options(list(dict.fromkeys([*known, *used])))
        raise InputError(f"These logs have no metric {quote(wanted)}, only {offered}.")
    if wanted is not None and _objection(runs, wanted) is None:
        return wanted
    usable = [name for name in known if _objection(runs, name) is None]
    if wanted is not None or not usable:
        remedy = f"Choose among {_options(usable)}" if usable else "No metric in these logs is one"
        raise InputError(
            f"{_objection(runs, wanted or known[0])}. A metric must be a mean of one score for "
            f"each example. {remedy}."
        )
    if len(known) > 1:
        refused = [name for name in known if name not in usable]
        aside = f" Not a mean of scores: {_options(refused)}." if refused else ""
        raise InputError(
            f"These logs have {len(known)} metrics. Choose one with {option('metric')}, among "
            f"{_options(usable)}.{aside}"
        )
    return usable[0]


def _objection(runs: Sequence[Run], metric: str) -> str | None:
    """Say why a metric cannot be averaged, if it cannot."""
    for run in runs:
        if metric in run.unusable:
            reason = run.unusable[metric].rstrip(".")
            return f"{quote(metric)} in {run.source} cannot be used: {reason}"
        for attempt in run.attempts:
            value = attempt.scores.get(metric)
            if type(value) not in _SCORE_TYPES:
                return (
                    f"{run.source}, id {quote(attempt.id)}: {quote(metric)} is {quote(value)}, "
                    "which is not a score"
                )
    return None


def is_usage(candidates: Candidates, metric: str | None) -> bool:
    """Whether a metric is what the attempts used up. A log's own scorer of that name wins."""
    return metric in _USAGE and metric not in metrics_of(runs_of(candidates))


def with_usage(candidates: Candidates, metric: str | None) -> Candidates:
    """Score the attempts by their cost, tokens or latency, if that is the metric."""
    if metric is None or not is_usage(candidates, metric):
        return candidates
    scored = {id(run): _scored_by_usage(run, metric) for run in runs_of(candidates)}
    tasks = {r.task for r in scored.values() for a in r.attempts if a.scores[metric] is not None}
    if not tasks:
        raise InputError(
            f"These logs record no {quote(metric)}, and a cached or failed answer has none. Run "
            "them again with it recorded and no cache, or choose another metric."
        )
    return {
        name: [scored[id(run)] if run.task in tasks else run for run in runs]
        for name, runs in candidates.items()
    }


def _scored_by_usage(run: Run, metric: str) -> Run:
    counted = run.count_tokens() if metric == "tokens" and run.count_tokens else {}
    attempts = []
    for each in run.attempts:
        # A crash uses little, which must not pass for thrift.
        used = None if each.has_crashed else counted.get(each.id, getattr(each, metric))
        # A test that nobody meant to score was still paid for.
        missing = None if each.missing == "drop" else each.missing
        attempts.append(replace(each, scores={metric: used}, missing=missing))
    notes = run.notes + run.usage_notes
    return replace(run, attempts=attempts, better={metric: "lower"}, notes=notes)
