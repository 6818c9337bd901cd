"""lm-evaluation-harness: a samples file for each task, and a results file for each run."""

import hashlib
import json
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from rademacher.core.errors import InputError, counted
from rademacher.core.options import Better
from rademacher.io.logs.documents import Object, finite, load_json
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import Attempt, GroupHeadline, Run

TOOL = "lm-eval"

# A longer field of a document is its text, and no label to group or slice by.
_LONGEST_LABEL = 100

_SAMPLES_NAME = re.compile(r"samples_(?P<task>.+?)(?:_(?P<stamp>\d{4}-\d\d-\d\dT[\d.:-]+))?\.jsonl")
# A function may be saved with its address in memory, which differs in every run.
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_UNREAD = {"doc", "target", "arguments", "resps", "filtered_resps", "prompt_hash", "target_hash"}
_UNUSABLE = {
    "perplexity": "each row holds a log-likelihood, and the headline is not their mean",
    "bypass": "the run made predictions without scoring them",
}
# Prompts and responses are most of a line. As Raw they are checked but never built.
_split = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode = msgspec.json.Decoder().decode


class _Document(NamedTuple):
    digest: str
    labels: Mapping[str, object]
    has_question: bool


class _Sample(msgspec.Struct):
    doc_id: int | str
    doc_hash: str | None = None
    filter: str | None = None
    metrics: tuple[str, ...] | None = None


class _Results(msgspec.Struct, rename={"shots": "n-shot", "sizes": "n-samples"}):
    results: dict[str, Object] = {}
    configs: dict[str, Object] = {}
    versions: Object = {}
    group_subtasks: dict[str, list[str]] = {}
    higher_is_better: dict[str, dict[str, Any] | None] = {}
    shots: dict[str, int | None] = {}
    sizes: dict[str, dict[str, int | float | None]] = {}
    config: Object | None = None
    model_name: Any = None
    chat_template_sha: str | None = None
    system_instruction_sha: str | None = None


@dataclass(frozen=True)
class _Cache:
    """What many samples files have in common, so that it is parsed and kept once."""

    documents: dict[str, _Document] = field(default_factory=dict)
    """By digest."""
    summaries: dict[Path | None, tuple[_Results, dict[str, Run]]] = field(default_factory=dict)
    """Each results file, and what it says about each task as a run with no attempts."""


def recognises(file: LogFile) -> bool:
    """Tell whether a file holds samples or results."""
    return _has_samples(file) or _is_results(file.document)


def _has_samples(file: LogFile) -> bool:
    if file.first_record is not None:
        return {"doc_id", "filtered_resps"} <= file.first_record.keys()
    # A damaged file must not be passed over: reading it reports the damage.
    starts_as_sample = re.match(rb'\s*\{\s*"doc_id":\s*\d+,\s*"doc":', file.first_line)
    return bool(starts_as_sample or _SAMPLES_NAME.fullmatch(file.path.name))


def _is_results(document: object) -> bool:
    """Whether a document is a results file, which has no scores of single examples."""
    keys = document.keys() if isinstance(document, dict) else set()
    return {"results", "configs", "versions"} <= keys or {"results", "higher_is_better"} <= keys


def _results_beside(path: Path) -> Path | None:
    """Return the results file that was written with a samples file."""
    named = _SAMPLES_NAME.fullmatch(path.name)
    if named is None or named["stamp"] is None:
        return None
    usual = path.with_name(f"results_{named['stamp']}.json")
    if usual.exists():
        return usual
    # An output path that ends in .json replaces the word "results" with its own stem.
    return min(path.parent.glob(f"*_{named['stamp']}.json"), default=None)


def read(file: LogFile) -> list[Run]:
    """Return the run in a samples file, named and checked by its results file if there is one."""
    if not _has_samples(file):
        return []
    path, cache = file.path, file.cache.setdefault(TOOL, _Cache())
    named = _SAMPLES_NAME.fullmatch(path.name)
    task = named["task"] if named else "task"
    results = _results_beside(path)
    if results not in cache.summaries:
        cache.summaries[results] = _summaries(results)
    stated_results, summaries = cache.summaries[results]
    summary = summaries.get(task) or Run(source="", names=(), task=task, attempts=())
    attempts = list(_attempts(file, cache.documents))
    if not attempts:
        raise InputError(f"{path} has no samples. Run the task again with --log_samples.")
    if attempts[0].filter is None:
        attempts = _with_filters(attempts, summary)
    examples, notes = len({attempt.id for attempt in attempts}), []
    sizes = stated_results.sizes.get(task, {})
    if (stated := sizes.get("effective")) not in (None, examples):
        notes.append(
            f"{path} has {counted(examples, 'example')}, but its results file counts "
            f"{stated:,.0f}. Check that it is complete."
        )
    # Unlike --limit, --samples takes the documents that it is given, which may be a random few.
    are_first = {attempt.id for attempt in attempts} == set(map(str, range(examples)))
    whole = int(finite(sizes.get("original")) or 0)
    names = summary.names or (path.absolute().parent.name,)
    run = replace(
        summary,
        source=file.source,
        names=(*names, named["stamp"] or "") if named else (path.stem,),
        attempts=attempts,
        unusable={**_UNUSABLE, **summary.unusable},
        limit=(examples, whole) if are_first and examples < whole else None,
        companions=(results,) if results else (),
        notes=tuple(notes),
    )
    return [run]


def _attempts(file: LogFile, documents: dict[str, _Document]) -> Iterator[Attempt]:
    for number, line in file.lines():
        try:
            yield _attempt(line, documents)
        except RecursionError:
            raise InputError(f"{file.path}, line {number} is nested too deeply to read.") from None
        except ValueError as error:
            reason = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{file.path}, line {number} is not a whole lm-eval sample ({reason}). If the file "
                "was cut short, copy it again or repeat the run."
            ) from None


def _attempt(line: bytes, documents: dict[str, _Document]) -> Attempt:
    try:
        fields = _split(line)
    except msgspec.DecodeError:
        # Python writes NaN and Infinity, which are not JSON. They become null.
        fields = _split(json.dumps(json.loads(line, parse_constant=lambda _: None)))
    row = {key: _decode(raw) for key, raw in fields.items() if key not in _UNREAD}
    sample = msgspec.convert(row, _Sample)
    if (document := documents.get(sample.doc_hash or "")) is None:
        document = _document(_decode(fields.get("doc", b"null")), sample.doc_hash)
        document = documents.setdefault(document.digest, document)
    metrics = sample.metrics or [key for key in row if key not in _Sample.__struct_fields__]
    return Attempt(
        str(sample.doc_id),
        {sys.intern(metric): row.get(metric) for metric in metrics},
        document.digest,
        sample.filter,
        document.labels,
        has_question=document.has_question,
    )


def _document(document: object, digest: str | None) -> _Document:
    if not digest:
        # The harness's own recipe, so that files from before doc_hash join with later ones.
        text = json.dumps(document, indent=2, ensure_ascii=False)
        digest = hashlib.sha256(text.encode()).hexdigest()
    labels = {
        key: value
        for key, value in (document.items() if isinstance(document, dict) else ())
        if isinstance(value, int | float)
        or (isinstance(value, str) and len(value) <= _LONGEST_LABEL)
    }
    fields = document.values() if isinstance(document, dict) else [document]
    return _Document(digest, labels, any(value not in (None, "", [], {}) for value in fields))


def _with_filters(attempts: list[Attempt], summary: Run) -> list[Attempt]:
    """Label the rows of an older file, in which each id comes once for each filter, in order."""
    count = max(Counter(attempt.id for attempt in attempts).values())
    labels = list(dict.fromkeys(label for _, label in summary.headlines))
    if len(labels) != count:
        labels = [None] if count == 1 else [str(place + 1) for place in range(count)]
    seen: Counter[str] = Counter()
    labelled = []
    for attempt in attempts:
        labelled.append(replace(attempt, filter=labels[seen[attempt.id]]))
        seen[attempt.id] += 1
    return labelled


def _summaries(path: Path | None) -> tuple[_Results, dict[str, Run]]:
    document = None if path is None else load_json(path)
    try:
        results = msgspec.convert(document, _Results) if _is_results(document) else _Results()
        groups = [each for name in results.group_subtasks for each in _groups(results, name)]
        return results, {task: _summary(results, task, groups) for task in results.results}
    except (AttributeError, TypeError, ValueError, ArithmeticError, RecursionError):
        raise InputError(
            f"{path} is not laid out as lm-eval's results are. Restore it, or move it away to "
            "read the samples alone."
        ) from None


def _summary(results: _Results, task: str, groups: list[GroupHeadline]) -> Run:
    better: dict[str, Better] = {
        metric: "higher" if is_higher else "lower"
        for metric, is_higher in (results.higher_is_better.get(task) or {}).items()
        if isinstance(is_higher, bool)
    }
    shots = "/".join(map(str, sorted({n for n in results.shots.values() if n is not None})))
    return Run(
        source="",
        names=_names(results),
        task=task,
        attempts=(),
        headlines=_headlines(results, task),
        unusable={
            str(entry.get("metric")): "its headline is not the mean of its rows"
            for entry in results.configs.get(task, {}).get("metric_list") or ()
            if entry.get("aggregation", "mean") not in ("mean", "nanmean")
        },
        better=better,
        grading=_grading(results, task),
        groups=tuple(group for group in groups if task in group.tasks),
        shots=shots and f"n-shot={shots}",
    )


def _grading(results: _Results, task: str) -> dict[tuple[str, str | None], str]:
    """Return the task's version and scoring code, and the options of each metric and filter."""
    config = results.configs.get(task, {})
    grading: dict[tuple[str, str | None], object] = {}
    if task in results.versions:
        grading["version", None] = results.versions[task]
    if config:
        code = _ADDRESS.sub("", str(config.get("process_results")))
        grading["process_results code", None] = hashlib.sha256(code.encode()).hexdigest()[:8]
    for entry in config.get("metric_list") or ():
        grading["scorer", str(entry.get("metric"))] = entry
    for entry in config.get("filter_list") or ():
        grading["filter", str(entry.get("name"))] = entry.get("filter")
    return {
        key: _ADDRESS.sub("", json.dumps(each, sort_keys=True)) for key, each in grading.items()
    }


def _headlines(results: _Results, name: str) -> dict[tuple[str, str | None], float]:
    stated = ((key.partition(","), value) for key, value in results.results.get(name, {}).items())
    return {
        (metric, label): value
        for (metric, comma, label), value in stated
        if comma and isinstance(value, int | float)
    }


def _leaves(results: _Results, name: str) -> list[str]:
    children = [child for child in results.group_subtasks.get(name, ()) if child != name]
    return [leaf for child in children for leaf in _leaves(results, child)] if children else [name]


def _groups(results: _Results, name: str) -> Iterator[GroupHeadline]:
    """Yield a group's headlines. The file need not hold weight_by_size, but its numbers show it."""
    leaves = {task: _headlines(results, task) for task in _leaves(results, name)}
    for (metric, label), value in _headlines(results, name).items():
        means = {task: own[metric, label] for task, own in leaves.items() if (metric, label) in own}
        if len(means) < 2 or metric.endswith("_stderr") or finite(value) is None:
            continue
        sizes = {task: results.sizes.get(task, {}).get("effective") or math.nan for task in means}
        pooled = sum(means[task] * sizes[task] for task in means) / sum(sizes.values())
        weighting: Literal["examples", "tasks"] | None = None
        if math.isclose(value, pooled, abs_tol=1e-4):
            weighting = "examples"
        elif math.isclose(value, sum(means.values()) / len(means), abs_tol=1e-4):
            weighting = "tasks"
        yield GroupHeadline(name, tuple(means), metric, label or "", value, weighting)


def _names(results: _Results) -> tuple[str, ...]:
    config = results.config or {}
    settings = []
    for given in (config.get("model_args"), config.get("gen_kwargs")):
        if isinstance(given, dict):
            settings += [f"{key}={value}" for key, value in given.items()]
        elif given:
            settings += str(given).split(",")
    for key in ("chat_template_sha", "system_instruction_sha"):
        if sha := getattr(results, key):
            settings.append(f"{key.removesuffix('_sha')}={sha[:6]}")
    # Credentials can be among a model's arguments, and names end up in reports.
    shown = [
        item
        for item in settings
        if not re.match(r"(?i)[^=]*(key|token|secret|password|headers?)=", item)
    ]
    model = results.model_name or config.get("model")
    return (str(model), ", ".join(shown)) if model else ()
