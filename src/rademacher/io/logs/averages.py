"""Notes on how several tasks are averaged, set against the harness's own group headlines."""

from collections.abc import Sequence

import numpy as np

from rademacher.core.errors import listing, quote
from rademacher.core.flags import option
from rademacher.core.scores import Scores
from rademacher.io.logs.metrics import HEADLINE_TOLERANCE, Choice
from rademacher.io.logs.runs import Candidates, GroupHeadline, Run
from rademacher.tables.options import ReadOptions

# To reproduce a headline is to agree in the four decimals that the harness prints.
_SAME = 0.00005
_AVERAGES = {"equal": "a macro average over tasks", "rows": "pooled over examples"}
_WEIGHTS = {"tasks": "equal", "examples": "rows"}
_MOST_FIGURES = 3


def average_notes(
    candidates: Candidates,
    shares_questions: bool,
    choice: Choice,
    options: ReadOptions,
    scores: Scores,
) -> list[str]:
    """Say which average over tasks the scores give, and how to get the others."""
    tasks = len(choice.filters)
    if tasks < 2:
        return []
    if options.strata == "task":
        return _stratified(candidates, choice, options, scores)
    if options.related == ("task",):
        return [
            f"The {tasks:,} tasks are taken as a random sample, so the bounds are about new tasks. "
            f"For the average over these same tasks, use {option('strata', 'task')} instead."
        ]
    can_stratify = not (options.strata or options.cluster or shares_questions)
    notes = []
    if not options.group and (options.strata is None or options.weights == "rows"):
        for name, runs in candidates.items():
            notes += _unlike_pooled(name, runs, choice, can_stratify)
    if can_stratify:
        notes.append(
            f"The {tasks:,} tasks are pooled into one sample. To hold them fixed, with a table by "
            f"task, add {option('strata', 'task')}: {option('weights', 'equal')} gives the macro "
            "average, and rows the pooled one."
        )
    return notes


def _headlines(runs: Sequence[Run], choice: Choice) -> list[GroupHeadline]:
    """Return a candidate's group headlines for the metric, where all their examples are here."""
    whole = {run.task for run in runs if run.groups}
    return [
        group
        for group in dict.fromkeys(group for run in runs for group in run.groups)
        if group.metric == choice.metric
        and all(task in whole and choice.filters[task] == group.filter for task in group.tasks)
    ]


def _unlike_pooled(name: str, runs: Sequence[Run], choice: Choice, can_stratify: bool) -> list[str]:
    """Report the groups whose headline is not the mean over their examples."""
    by_task, notes = {run.task: run for run in runs}, []
    for group in _headlines(runs, choice):
        scores = np.concatenate([choice.scored(by_task[task])[1] for task in group.tasks])
        scores = scores[~np.isnan(scores)]
        if not len(scores) or abs(scores.mean() - group.value) <= HEADLINE_TOLERANCE:
            continue
        how = ""
        if group.weighting == "tasks":
            how = f", {_AVERAGES['equal']}"
            if can_stratify and len(group.tasks) == len(choice.filters):
                how += f", which {option('strata', 'task')} reproduces"
        notes.append(
            f"For {quote(name)}, the log states {group.value:.4g} for the group "
            f"{quote(group.name)}{how}. Here its examples are pooled, which gives "
            f"{scores.mean():.4g}."
        )
    return notes


def _stratified(
    candidates: Candidates, choice: Choice, options: ReadOptions, scores: Scores
) -> list[str]:
    """Say which weights reproduce the headline of a group that has exactly these tasks."""
    stated: dict[str, dict[str, float]] = {}
    smaller: dict[str, GroupHeadline] = {}
    for name, runs in candidates.items():
        for group in _headlines(runs, choice):
            if len(group.tasks) == len(scores.measure.stratum_names):
                stated.setdefault(group.name, {})[name] = group.value
            else:
                smaller[group.name] = group
    if not stated:
        return [_partial_groups(list(smaller.values()))] if smaller else []
    values, tasks = scores.values, scores.companions["stratum"][:, 0]
    by_task = np.array([values[tasks == task].mean(axis=0) for task in np.unique(tasks)])
    ours = {
        weights: dict(zip(candidates, means.tolist(), strict=True))
        for weights, means in (("equal", by_task.mean(axis=0)), ("rows", values.mean(axis=0)))
    }
    return [_verdict(name, own, ours, options.weights or "equal") for name, own in stated.items()]


def _verdict(
    group: str, stated: dict[str, float], ours: dict[str, dict[str, float]], used: str
) -> str:
    matching = [
        weights
        for weights, means in ours.items()
        if all(abs(means[name] - value) <= _SAME for name, value in stated.items())
    ]
    figures = [f"{value:.4f} for {quote(name)}" for name, value in stated.items()]
    headline = (
        f"The log's headline for the group {quote(group)} is "
        f"{listing(figures, most=_MOST_FIGURES)}."
    )
    named = {weights: option("weights", weights) for weights in ours}
    if len(matching) == 2:
        return f"{headline} Both {named['equal']} and {named['rows']} reproduce it."
    if matching == [used]:
        return f"{headline} It is {_AVERAGES[used]}: {named[used]}, as here, reproduces it."
    name = max(stated, key=lambda name: abs(ours[used][name] - stated[name]))
    here = f"Here, with {named[used]}, {quote(name)} has {ours[used][name]:.4f}."
    if matching:
        (other,) = matching
        return f"{headline} It is {_AVERAGES[other]}: {named[other]} reproduces it. {here}"
    return f"{headline} Neither choice of weights reproduces it from these rows. {here}"


def _partial_groups(groups: Sequence[GroupHeadline]) -> str:
    """Name the largest groups, none of which has all the tasks."""
    named = [
        quote(group.name)
        + (f" ({option('weights', _WEIGHTS[group.weighting])})" if group.weighting else "")
        for group in groups
        if not any(set(group.tasks) < set(other.tasks) for other in groups)
    ]
    return (
        "No group in the log has all these tasks. To reproduce a group's headline, give only the "
        f"samples files of its tasks: {listing(named)}."
    )
