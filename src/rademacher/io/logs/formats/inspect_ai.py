"""Inspect logs, as `.eval` archives or `.json` documents."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from string import ascii_uppercase
from zipfile import BadZipFile, ZipFile

from rademacher.core.errors import InputError, counted, quote
from rademacher.io.logs.archives import Archive
from rademacher.io.logs.documents import (
    Object,
    as_score,
    digest,
    finite,
    objects,
    optional,
    required,
    shaped,
)
from rademacher.io.logs.formats.inspect_results import label_of, read_results
from rademacher.io.logs.formats.inspect_usage import cache_uses, usage_of
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import EPOCHS, Attempt, Run
from rademacher.tables.words import is_higher_better

TOOL = "Inspect"

_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_SELF_GRADER = "model that grades itself"
_SUMMARY_TEXT = 5120  # Characters of a text that an archive's summaries keep.
_MEDIUM = re.compile(r"\((Image|Audio|Video|Document|Data)\)")  # What they keep of anything else.
_RESTORED = ("metadata", "total_time", "choices", "model_usage", "role_usage")

Values = dict[str, object]


def recognises(file: LogFile) -> bool:
    """Tell whether a file is an Inspect log."""
    if _is_archive(file):
        return True
    match file.document:
        case {"eval": {"task": _, "model": _}}:
            return True
    return False


def read(file: LogFile) -> list[Run]:
    """Return the run in a log. Each epoch of a sample is one attempt."""
    source, path = file.source, file.path.resolve()
    merged, unmerged = file.cache.setdefault(TOOL, (set(), set()))
    if (shards := path.parent.parent).suffix == ".shards":
        if shards in merged:
            return []
        if shards in unmerged:
            raise InputError(
                f"{source} is one of several shards of a run. Give their merged log, "
                f"{shards.stem}.eval, which `inspect log merge-shards` writes."
            )
        unmerged.add(shards)
    loaded = _load_archive(file.path) if _is_archive(file) else file.document
    run = _run(document := shaped(loaded, Object, source), source)
    if not (merge := optional(document["eval"], "shards", dict, source)):
        return [run]
    merged.add(shards := path.with_suffix(".shards"))
    ledger = objects(merge.get("ledger"), "the shards", source)
    parts = tuple(shards / str(each.get("shard")) / str(each.get("log")) for each in ledger)
    return [replace(run, companions=parts)]


def _is_archive(file: LogFile) -> bool:
    if file.suffix == ".eval" or not file.start.startswith(b"PK\x03\x04"):
        return file.suffix == ".eval"
    try:
        with ZipFile(file.path) as archive:
            return not {"header.json", "_journal/start.json"}.isdisjoint(archive.namelist())
    except (BadZipFile, NotImplementedError, ValueError):
        return False


def _load_archive(path: Path) -> Object:
    """Return an `.eval` file as a document, opening transcripts only where summaries fall short."""
    source = str(path)
    with path.open("rb") as stream:
        archive = Archive(stream, source)
        if "header.json" not in archive and "_journal/start.json" in archive:
            _check_finished({"status": "started"}, source)
        header = archive.get("header.json")
        if not isinstance(header, dict):
            raise InputError(f"{source} is an archive but not an Inspect log. Unpack it first.")
        _check_finished(header, source)
        summaries = objects(archive.load("summaries.json"), "the summaries", source)
        model = optional(header, "eval", dict, source).get("model")
        samples = list(_completed(_latest(summaries, source), archive, model, source))
        return {**header, "samples": samples, "reductions": archive.get("reductions.json")}


def _run(document: Object, source: str) -> Run:
    _check_finished(document, source)
    spec = required(document, "eval", dict, source)
    dataset, config = (optional(spec, key, dict, source) for key in ("dataset", "config"))
    samples = _latest(objects(document.get("samples"), "the samples", source), source)
    results = optional(document, "results", dict, source)
    stopping = optional(results, "early_stopping", dict, source)
    stops = objects(stopping.get("early_stops"), "the early stops", source)
    reductions = _reductions(document, samples, optional(config, "epochs", int, source), source)
    if stopping:
        # Whether a later epoch ran depends on how the earlier ones went, which biases their mean.
        samples = [sample for sample in samples if sample["epoch"] == 1]
    if not samples:
        raise InputError(f"{source} has no samples. Run it again without --no-log-samples.")
    rows = [_sample_values(sample, source) for sample in samples]
    scored = {metric for row in rows for metric, value in row.items() if value is not None}
    if not scored:
        raise InputError(f"{source} has no scores. Score it with `inspect score`.")

    # Samples that were planned but never logged are unscored: leaving them out would shrink n.
    logged = {str(sample["id"]) for sample in samples}
    stopped = dict.fromkeys(str(stop.get("id")) for stop in stops if stop.get("epoch") == 1)
    planned = [*map(str, optional(dataset, "sample_ids", list, source)), *stopped]
    absent = [{"id": key} for key in dict.fromkeys(planned) if key not in logged]
    samples += absent
    rows += [{} for _ in absent]

    metrics = sorted(scored)
    reducers = list(map(str, optional(config, "epochs_reducer", list, source)))
    reducers = list(dict.fromkeys(["mean", *reducers] if stops or not reducers else reducers))
    labels = [label_of(metric, reducer) for metric, reducer in product(metrics, reducers)]
    reduced = {label_of(m, r): (m, r) for m, r in product(metrics, reducers) if r != "mean"}
    unusable = {}
    for label, (metric, reducer) in reduced.items():
        by_id = reductions.get(reducer, {})
        if stops:
            unusable[label] = "early stopping left out some of the epochs that it reduces"
        elif not any(metric in values for values in by_id.values()):
            unusable[label] = f"the log does not hold its epochs reduced by {quote(reducer)}"
        for sample, row in zip(samples, rows, strict=True):
            row[label] = by_id.get(str(sample["id"]), {}).get(metric)

    declared = read_results(results, labels, source)
    notes = declared.notes
    if stopping:
        notes.append(f"{source} used early stopping, so only each sample's first epoch is read.")
    if crashed := sum(bool(sample.get("error")) for sample in samples):
        notes.append(f"In {source}, {counted(crashed, 'attempt')} ended in an error.")
    attempts = [
        Attempt(
            id=str(sample["id"]),
            scores={label: row.get(label) for label in labels},
            unreduced={label: row.get(metric) for label, (metric, _) in reduced.items()},
            content=_content(sample, source),
            metadata=optional(sample, "metadata", dict, source),
            **usage_of(sample, spec, source),
            has_question=_has_question(sample, source),
            missing="worst" if str(sample["id"]) in stopped else None,
            has_crashed=bool(sample.get("error")),
        )
        for sample, row in zip(samples, rows, strict=True)
    ]
    fields = {field for attempt in attempts for field in attempt.metadata}
    count, whole = len({each.id for each in attempts}), optional(dataset, "samples", int, source)
    is_limited = config.get("limit") is not None and not dataset.get("shuffled")
    grading = _grading(spec, metrics, reducers, source)
    self_graded = f"In {source} the model grades itself, and what that uses is counted with it."
    return Run(
        source=source,
        names=_names(spec, optional(document, "plan", dict, source), source),
        task=required(spec, "task", str, source),
        attempts=attempts,
        headlines={} if stopping else declared.means,
        headline_metric=declared.headline_metric,
        reducers={label: reducer for label, (_, reducer) in reduced.items()},
        has_early_stops=bool(stopping),
        clusters=tuple(c for c in declared.clusters if c.removeprefix("metadata.") in fields),
        strata=declared.strata,
        limit=(count, whole) if is_limited and count < whole else None,
        unusable=unusable,
        better={label: "higher" for label in labels if is_higher_better(label.partition("/")[0])},
        grading=grading,
        usage_notes=(self_graded,) if any(name == _SELF_GRADER for name, _ in grading) else (),
        notes=tuple(notes),
    )


def _check_finished(log: Object, source: str) -> None:
    if (status := log.get("status", "started")) != "success":
        raise InputError(
            f"{source} is an unfinished run: its status is {quote(status)}."
            " Finish it with `inspect eval-retry`, or leave the file out."
        )
    if log.get("invalidated"):
        raise InputError(
            f"{source} has samples marked as invalid. Run them again with `inspect eval-retry`."
        )


def _latest(samples: list[Object], source: str) -> list[Object]:
    """Keep the last record of each sample and epoch, in an order that is the same in all logs."""
    latest = {}
    for sample in samples:
        if type(sample.get("id")) is not int:
            required(sample, "id", str, source)
        key = str(sample["id"])
        latest[len(key), key, required(sample, "epoch", int, source)] = sample
    return [latest[key] for key in sorted(latest)]


def _completed(
    rows: list[Object], archive: Archive, model: object, source: str
) -> Iterator[Object]:
    """Yield each summary with the metadata, usage and choices that it may lack or shorten."""

    def transcript(row: Object) -> Object:
        sample = archive.get(f"samples/{row['id']}_epoch_{row['epoch']}.json")
        return sample if isinstance(sample, dict) else {}

    # Transcripts are large, so a few show whether all are needed. Older summaries have no choices.
    lettered = [row for row in rows if any(map(_is_letter, _targets(row)))]
    lack_choices = not any(row.get("choices") for row in rows) and any(
        transcript(row).get("choices") for row in rows[:1] + lettered[:1]
    )
    idle = [row for row in rows if str(model) not in optional(row, "model_usage", dict, source)]
    counting = [row for row in rows[:1] + idle[:1] if "model_usage" in row]
    needs_all = lack_choices or any(cache_uses(transcript(row), model, source) for row in counting)
    for row in rows:
        if (needs_all or not _is_whole(row.get("metadata"))) and (sample := transcript(row)):
            is_cached = "read" in cache_uses(sample, model, source)
            yield row | {key: sample.get(key) for key in _RESTORED} | {"is_cached": is_cached}
        else:
            yield row


def _is_whole(metadata: object) -> bool:
    return isinstance(metadata, dict) and not any(
        isinstance(value, str) and (value.endswith("...") or value.startswith("Key removed"))
        for value in metadata.values()
    )


def _sample_values(sample: Object, source: str) -> Values:
    scores = optional(sample, "scores", dict, source)
    values: Values = {}
    for scorer in scores:
        values |= _values(scorer, optional(scores, scorer, dict, source).get("value"))
    return values


def _values(scorer: str, value: object) -> Values:
    """Return a score by metric. A dictionary gives one metric for each of its keys."""
    if isinstance(value, dict):
        return {f"{scorer}.{key}": _number(part) for key, part in value.items()}
    return {scorer: _number(value)}


def _number(value: object) -> object:
    """Convert as Inspect does, except that what it would count as 0 with a warning stays raw."""
    if not isinstance(value, str):
        return as_score(value)
    known = _LETTERS.get(value, _WORDS.get(value.lower()))
    if known is None:
        with suppress(ValueError):
            known = finite(float(value))
    return value if known is None else known


def _grading(
    spec: Object, metrics: list[str], reducers: list[str], source: str
) -> dict[tuple[str, str | None], str]:
    """Return the settings that change a score while the model stays the same."""
    roles = optional(spec, "model_roles", dict, source)
    graders = {role: optional(roles, role, dict, source).get("model") for role in sorted(roles)}
    grading: dict[tuple[str, str | None], str] = {
        ("version", None): str(spec.get("task_version", 0)),
        ("grader", None): _described(graders.items()),
    }
    scorers = _scorers(spec, source)
    epochs = optional(spec, "config", dict, source).get("epochs") or 1
    for metric, reducer in product(metrics, reducers):
        label, scorer = label_of(metric, reducer), metric.partition(".")[0]
        if reducer != "mean":
            grading[EPOCHS, label] = str(epochs)
        if scorer in scorers:
            name, options = scorers[scorer]
            grading["scorer", label] = f"{name}({_described(options.items())})"
            # Given no grader, Inspect has the model under test grade itself.
            if name.startswith("model_graded") and not (graders or options.get("model")):
                grading[_SELF_GRADER, label] = str(spec.get("model"))
    return grading


def _scorers(spec: Object, source: str) -> dict[str, tuple[str, Object]]:
    """Return each scorer's name and options, by the name of its scores: match, match1, match2."""
    scorers: dict[str, tuple[str, Object]] = {}
    for scorer in objects(spec.get("scorers"), "the scorers", source):
        name = str(scorer.get("name")).rpartition("/")[2]
        numbered = (f"{name}{number or ''}" for number in range(len(scorers) + 1))
        key = scorer.get("score_name") or next(each for each in numbered if each not in scorers)
        scorers[str(key)] = name, optional(scorer, "options", dict, source)
    return scorers


def _reductions(
    log: Object, samples: list[Object], epochs: int, source: str
) -> dict[str, dict[str, Values]]:
    """Return the log's own reductions over epochs, by reducer and sample.

    Inspect reduces whichever epochs have a score, so a sample that lacks one is made a gap.
    """
    stated = objects(log.get("reductions"), "the reductions", source)
    if all(optional(each, "reducer", str, source) in ("", "mean") for each in stated):
        return {}  # A mean is taken from the epochs themselves.
    epochs = max([epochs, *(sample["epoch"] for sample in samples)])
    scored = Counter(
        (str(sample["id"]), metric)
        for sample in samples
        for metric, value in _sample_values(sample, source).items()
        if value is not None
    )
    reduced: dict[str, dict[str, Values]] = {}
    for reduction in stated:
        scorer = required(reduction, "scorer", str, source)
        by_id = reduced.setdefault(optional(reduction, "reducer", str, source), {})
        for sample in objects(reduction.get("samples"), "the reduced samples", source):
            key = str(sample.get("sample_id"))
            for metric, value in _values(scorer, sample.get("value")).items():
                by_id.setdefault(key, {})[metric] = value if scored[key, metric] == epochs else None
    return reduced


def _content(sample: Object, source: str) -> str | None:
    """Fingerprint the question, choices and answer, so that a summary and a full sample agree.

    Shuffling changes the choices' order and letters, so a letter stands for its choice's text.
    """
    if sample.get("input") is None:
        return None
    choices = list(map(str, optional(sample, "choices", list, source)))
    lettered = dict(zip(ascii_uppercase, choices, strict=False))
    texts = _asked(sample, source) + [lettered.get(text, text) for text in _targets(sample)]
    return digest([[text[:_SUMMARY_TEXT] for text in texts], sorted(choices)])


def _has_question(sample: Object, source: str) -> bool:
    texts = [text for text in _asked(sample, source) if not _MEDIUM.fullmatch(text)]
    return bool("".join(texts).strip() or sample.get("choices"))


def _asked(sample: Object, source: str) -> list[str]:
    """Return the texts of the last user message. Earlier messages belong to the prompt."""
    question = sample.get("input")
    if isinstance(question, list):
        messages = objects(question, "a sample's messages", source)
        asked = [message.get("content") for message in messages if message.get("role") == "user"]
        question = asked[-1] if asked else ""
    if not isinstance(question, list):
        return ["" if question is None else str(question)]
    parts = objects(question, "a message's parts", source)
    return [str(part.get("text", f"({str(part.get('type')).capitalize()})")) for part in parts]


def _targets(sample: Object) -> list[str]:
    target = sample.get("target", "")
    return list(map(str, target if isinstance(target, list) else [target]))


def _is_letter(target: str) -> bool:
    return len(target) == 1 and target.isupper()


def _names(spec: Object, plan: Object, source: str) -> tuple[str, ...]:
    steps = objects(plan.get("steps"), "the plan's steps", source)
    settings = [
        optional(spec, key, dict, source)
        for key in ("task_args", "solver_args", "model_args", "model_generate_config")
    ]
    settings.append(optional(plan, "config", dict, source))
    return (
        required(spec, "model", str, source),
        _described({key: value for group in settings for key, value in group.items()}.items()),
        "+".join(str(step.get("solver")) for step in steps),
        _described(
            pair for step in steps for pair in optional(step, "params", dict, source).items()
        ),
        optional(spec, "created", str, source),
    )


def _described(settings: Iterable[tuple[str, object]]) -> str:
    """Write settings as key=value. A long value is cut, with a fingerprint to keep it distinct."""
    parts = []
    for key, value in settings:
        text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
        if len(text) > 30 or not text.isprintable():
            text = f"{' '.join(text.split())[:20]}~{digest(value)[:6]}"
        parts.append(f"{key}={text}")
    return ", ".join(sorted(parts))
