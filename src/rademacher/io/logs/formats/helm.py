"""HELM: a folder for each run, whose per_instance_stats.json scores each instance in each trial."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import msgspec

from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.io.logs.documents import as_score, digest, finite, load_json, shaped
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import Attempt, Run

TOOL = "HELM"

_SCORES = "per_instance_stats.json"
_COMPANIONS = frozenset(
    {"run_spec.json", "stats.json", "scenario.json", "scenario_state.json", "instances.json"}
    | {"display_predictions.json", "display_requests.json"}
)


class _Name(msgspec.Struct):
    name: str
    split: str = ""
    sub_split: str | None = None
    perturbation: Any = None


class _Stat(msgspec.Struct):
    name: _Name
    mean: float | None = None
    """Absent where nothing was counted."""


class _Entry(msgspec.Struct):
    instance_id: str
    train_trial_index: int
    stats: list[_Stat]
    perturbation: Any = None


class _Adapter(msgspec.Struct):
    model: str


class _Scenario(msgspec.Struct):
    class_name: str
    args: dict[str, Any] = {}


class _Spec(msgspec.Struct):
    name: str
    adapter_spec: _Adapter
    scenario_spec: _Scenario | None = None


class _Text(msgspec.Struct):
    text: str = ""


class _Reference(msgspec.Struct):
    output: _Text | str
    tags: list[str] = []


class _Instance(msgspec.Struct):
    id: str
    input: _Text | str
    references: list[_Reference] = []
    perturbation: Any = None


class _Request(msgspec.Struct):
    instance: _Instance


class _State(msgspec.Struct):
    request_states: list[_Request] = []


_Trials = dict[tuple[str, int, str | None], dict[str, list[float]]]
"""The values of each metric, by instance, trial and sub-split."""


def recognises(file: LogFile) -> bool:
    """Tell whether a file holds the statistics of single instances, or lies beside them."""
    if _is_companion(file.path):
        return True
    match file.document:
        case [{"instance_id": _, "train_trial_index": _, "stats": _}, *_]:
            return True
    return False


def read(file: LogFile) -> list[Run]:
    """Return one run for each split. Outside the main split, a metric is named SPLIT/METRIC."""
    path = file.path
    if _is_companion(path):
        return []
    splits, perturbed = _by_split(shaped(file.document, list[_Entry], str(path)))
    if not splits:
        raise InputError(f"{path} scores no unperturbed instance. Run HELM with the originals too.")
    spec_path, stats_path = path.with_name("run_spec.json"), path.with_name("stats.json")
    if not spec_path.exists():
        raise InputError(f"{spec_path} is missing. It names the model, so keep the folder whole.")
    spec = shaped(load_json(spec_path), _Spec, str(spec_path))
    stated = load_json(stats_path) if stats_path.exists() else []
    stats = shaped(stated, list[_Stat], str(stats_path))
    task, settings = _task_and_settings(spec)
    main, *others = sorted(splits, key=lambda split: (split != "test", split != "valid", split))
    notes = []
    if perturbed:
        notes.append(f"Left out of {path}: perturbed copies of {counted(perturbed, 'instance')}.")
    if others:
        notes.append(
            f"{quote(task)} is scored on its split {quote(main)}. For another, choose the metric "
            f"{listing([f'{split}/NAME' for split in others])}."
        )
    runs, contents = [], _contents(path.with_name("scenario_state.json"))
    for split in (main, *others):
        prefix = "" if split == main else f"{split}/"
        means = {s.name.name: s.mean for s in stats if s.name == _Name(s.name.name, split)}
        run = Run(
            source=file.source,
            names=(spec.adapter_spec.model, settings, ""),
            task=task if split == main else f"{task} ({split})",
            attempts=_attempts(splits[split], prefix, contents),
            headlines={(prefix + key, None): v for key, v in means.items() if v is not None},
            companions=tuple(map(path.with_name, _COMPANIONS)),
            notes=tuple(notes) if split == main else (),
        )
        runs.append(run)
    return runs


def _is_companion(path: Path) -> bool:
    """Tell by name whether a file is another of a run's folder, as some of those are large."""
    return path.name in _COMPANIONS and path.with_name(_SCORES).exists()


def _by_split(entries: Sequence[_Entry]) -> tuple[dict[str, _Trials], int]:
    """Return the original instances' values, and how many instances have perturbed copies."""
    splits: dict[str, _Trials] = defaultdict(dict)
    perturbed = set()
    # Each of a run's metric classes writes its own entry for one instance and trial.
    for entry in entries:
        for stat in entry.stats:
            if entry.perturbation or stat.name.perturbation:
                perturbed.add(entry.instance_id)
                continue
            key = entry.instance_id, entry.train_trial_index, stat.name.sub_split
            values = splits[stat.name.split].setdefault(key, {}).setdefault(stat.name.name, [])
            if stat.mean is not None:
                values.append(stat.mean)
    return splits, len(perturbed)


def _contents(path: Path) -> dict[str, str]:
    """Fingerprint each instance's question and answers, since its id is only a position."""
    state = shaped(load_json(path) if path.exists() else {}, _State, str(path))
    contents = {}
    for instance in (request.instance for request in state.request_states):
        if not instance.perturbation:
            answers = sorted((_text(each.output), each.tags) for each in instance.references)
            contents[instance.id] = digest([_text(instance.input), answers])
    return contents


def _text(stated: _Text | str) -> str:
    return stated if isinstance(stated, str) else stated.text


def _attempts(trials: _Trials, prefix: str, contents: dict[str, str]) -> list[Attempt]:
    return [
        Attempt(
            id=instance,
            scores={prefix + name: _score(values) for name, values in metrics.items()},
            content=contents.get(instance),
            metadata={"sub_split": sub_split} if sub_split else {},
            latency=None if prefix else _total(metrics, "inference_runtime"),
            tokens=None if prefix else _total(metrics, "num_prompt_tokens", "num_output_tokens"),
        )
        for (instance, _, sub_split), metrics in trials.items()
    ]


def _total(metrics: dict[str, list[float]], *names: str) -> float | None:
    """Add up some statistics over a trial's requests, if every one was recorded."""
    values = [metrics.get(name, []) for name in names]
    return (finite(sum(map(sum, values))) or None) if all(values) else None


def _score(values: Sequence[float]) -> object:
    return as_score(values[0] if len(values) == 1 else mean(values)) if values else None


def _task_and_settings(spec: _Spec) -> tuple[str, str]:
    """Split a run's name, scenario:key=value,..., into what is asked and how it is asked."""
    scenario, _, arguments = spec.name.partition(":")
    given = [item for item in arguments.split(",") if item and not item.startswith("model=")]
    if spec.scenario_spec is None:
        asked = [item for item in given if not item.startswith("model_deployment=")]
    else:
        # One run name, such as commonsense, can stand for several scenarios.
        scenario = spec.scenario_spec.class_name.rpartition(".")[2].removesuffix("Scenario")
        asked = [f"{key}={value}" for key, value in sorted(spec.scenario_spec.args.items())]
    settings = ", ".join(item for item in given if item not in asked)
    return f"{scenario}:{','.join(asked)}" if asked else scenario, settings
