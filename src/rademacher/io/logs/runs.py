"""Runs and their attempts, to which every log format is reduced."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

from rademacher.core.options import Better, Missing

_NOT_A_SCORE = (
    "times have no upper limit, so their mean cannot be bounded. Gate on a quantile with "
    "`rademacher compare --quantile 0.5`, or bound one with `rademacher cdf --column latency --by "
    "candidate --quantile 0.5`"
)
EPOCHS = "number of epochs"
"""The setting in a run's `grading` that matters only under the log's own reducer."""
Grading = Mapping[tuple[str, str | None], str]
"""How scores were given: by setting, and by the metric or filter that it is for."""

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


@dataclass(frozen=True, slots=True)
class Attempt:
    """One scored try at one example. Epochs and repeats are several attempts with one id."""

    id: str
    """Unique within the task."""
    scores: Mapping[str, object]
    """By metric: a number, None if unscored, or the raw value if it is not a usable score."""
    content: str | None = None
    """A digest of the example itself, which must agree between runs."""
    filter: str | None = None
    metadata: Mapping[str, object] = field(default_factory=dict)
    latency: float | None = None
    """In seconds."""
    cost: float | None = None
    tokens: float | None = None
    """Input and output together. Like the cost, None if unrecorded or cached."""
    unreduced: Mapping[str, object] = field(default_factory=dict)
    """For each metric in the run's `reducers`, this attempt's own score."""
    has_question: bool = False
    """Whether `content` digests a real question, and so would identify it in another task."""
    missing: Missing | None = None
    """Marks a gap whose cause the log gives, and how it is treated by default: "worst" for an
    example that was never run, and "drop" for one that was never meant to be scored."""
    has_crashed: bool = False
    """Ended in an error, so that its latency says how soon it failed."""
    grading: Grading = field(default_factory=dict)
    """The settings that may differ from one example to the next."""


@dataclass(frozen=True)
class GroupHeadline:
    """What a log states for several tasks together."""

    name: str
    tasks: tuple[str, ...]
    metric: str
    filter: str
    value: float
    weighting: Literal["examples", "tasks"] | None
    """What counts equally in the value, if either does. Where both do, examples."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """One candidate's attempts at one task."""

    source: str
    """The file, for messages."""
    names: tuple[str, ...]
    """Ever more particular descriptions, such as the model, its settings and the time. Runs of
    different tasks with equal names are one candidate."""
    task: str
    attempts: Sequence[Attempt]
    headlines: Mapping[tuple[str, str | None], float] = field(default_factory=dict)
    """The mean that the log itself states, by metric and filter."""
    unusable: Mapping[str, str] = field(default_factory=dict)
    """Metrics whose headline is not a mean of per-example scores, each with the reason."""
    better: Mapping[str, Better] = field(default_factory=dict)
    """Which way the log says is better, by metric."""
    grading: Grading = field(default_factory=dict)
    headline_metric: str | None = None
    """The metric that the log puts first."""
    reducers: Mapping[str, str] = field(default_factory=dict)
    """By metric: what other than their mean has made an example's attempts one score."""
    has_early_stops: bool = False
    """Whether an example's later attempts were run or not by how its earlier ones went."""
    clusters: tuple[str, ...] = ()
    """Metadata fields. Examples with the same value are related, and one with none is alone."""
    strata: Mapping[str, str] = field(default_factory=dict)
    """By metric: the metadata field whose values count equally in the log's headline."""
    limit: tuple[int, int] | None = None
    """How many examples were run and how many there are, if they were taken in stored order."""
    groups: tuple[GroupHeadline, ...] = ()
    """The groups that this task is in."""
    shots: str = ""
    """Such as "n-shot=5". It tells apart runs of one task that differ otherwise only in time."""
    has_examples: bool = True
    """False where the attempts' ids only count rows, and so pair nothing."""
    companions: tuple[Path, ...] = ()
    """The other files that belong to the run, such as its summary."""
    notes: tuple[str, ...] = ()
    usage_notes: tuple[str, ...] = ()
    """Notes that matter only where the score is the cost, the tokens or the latency."""
    count_tokens: Callable[[], Mapping[str, float | None]] | None = None
    """Returns the tokens by id, where they take too long to count unless they are wanted."""


def timed_run(
    tool: str, source: str, names: tuple[str, ...], rounds: Sequence[Attempt], notes: Sequence[str]
) -> Run:
    """Return a benchmark's run, whose rounds are latencies of no particular example."""
    return Run(
        source=source,
        names=names,
        task=tool,
        attempts=rounds,
        unusable={"latency": _NOT_A_SCORE},
        has_examples=False,
        notes=(f"{tool}'s times are in seconds.", *notes),
    )


Candidates = dict[str, list[Run]]
"""Each candidate's runs, by its name."""


def runs_of(candidates: Candidates) -> list[Run]:
    """Return the runs of all the candidates."""
    return [run for runs in candidates.values() for run in runs]


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    """Return the items under each key, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
