"""SWE-bench reports. An instance scores 1 if it is listed as resolved, and otherwise 0."""

from collections.abc import Iterable
from pathlib import Path

from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.flags import option
from rademacher.io.logs.documents import Object, optional, required, shaped
from rademacher.io.logs.log_file import LogFile
from rademacher.io.logs.runs import Attempt, Run

TOOL = "SWE-bench"

# An error is a patch that did not apply or a container that did not start, and no list says which.
_UNJUDGED = ("incomplete_ids", "error_ids", "infra_failure_ids", "ambiguous_failure_ids")
# Not submitted_ids, which may hold ids from outside the dataset.
_FAILURES = ("unresolved_ids", "empty_patch_ids", "completed_ids", *_UNJUDGED)
_SUBMISSION_LISTS = ("generated", "no_generation", "no_logs")
_WAY_OUT = (
    'Add the id list to the file, as "instance_ids": [...] with every instance of the dataset,'
    " or use the harness's run report, <model>.<run_id>.json."
)


def recognises(file: LogFile) -> bool:
    """Tell whether a file is a run report, a submission's results or an instance's report."""
    document = file.document
    return isinstance(document, dict) and (
        "resolved_ids" in document
        or isinstance(document.get("resolved"), list)
        or ("resolved" in document and any(key in document for key in _SUBMISSION_LISTS))
        or _is_per_instance(document)
    )


def read(file: LogFile) -> list[Run]:
    """Return the run in a report, provided that it names every instance of the dataset."""
    source, document = file.source, shaped(file.document, Object, file.source)
    if _is_per_instance(document):
        raise InputError(
            f"{source} reports on single instances. Empty patches and crashes leave no such report,"
            " so these would overstate the rate. Use the run report, <model>.<run_id>.json."
        )
    key = "resolved_ids" if "resolved_ids" in document else "resolved"
    if not isinstance(document.get(key), list):
        raise InputError(
            f"{source} does not list which instances were resolved."
            " Use the harness's run report, <model>.<run_id>.json."
        )
    resolved = _ids(document, [key], source)
    instances = _instances(document, resolved, source)
    headlines: dict[tuple[str, str | None], float] = {}
    if document.get("resolved_instances") is not None:
        count = required(document, "resolved_instances", int, source)
        if not 0 <= count <= len(instances):
            raise InputError(f"{source}: 'resolved_instances' is out of range. Write it again.")
        headlines["resolved", None] = count / len(instances)
    notes = []
    if unjudged := _ids(document, [*_UNJUDGED, "no_generation", "no_logs"], source) - resolved:
        notes.append(
            f"In {source}, {counted(len(unjudged), 'instance')} did not run or ended in an error. "
            "Each is a gap, which select and compare fill with the worst score unless "
            f"{option('missing')} is set."
        )
    attempts = [
        Attempt(
            id=instance,
            scores={"resolved": float(instance in resolved)},
            metadata={"repository": instance.rsplit("-", 1)[0]},
            missing="worst" if instance in unjudged else None,
        )
        for instance in sorted(instances)
    ]
    run = Run(
        source=source,
        names=(_name(file.path),),
        task="swebench",
        attempts=attempts,
        headlines=headlines,
        notes=tuple(notes),
    )
    return [run]


def _is_per_instance(document: Object) -> bool:
    return bool(document) and all(
        isinstance(report, dict) and "resolved" in report for report in document.values()
    )


def _ids(document: Object, keys: Iterable[str], source: str) -> set[str]:
    lists = (shaped(document.get(key) or [], set[str], f"{source}, {quote(key)}") for key in keys)
    return set[str]().union(*lists)


def _instances(document: Object, resolved: set[str], source: str) -> set[str]:
    """Return every id of the dataset. A total alone would not do, as runs are paired by id."""
    listed = resolved | _ids(document, _FAILURES, source)
    declared = _ids(document, ["instance_ids"], source)
    total = optional(document, "total_instances", int, source)
    if declared and (strangers := sorted(listed - declared)):
        raise InputError(
            f"{source}: 'instance_ids' lacks {listing([quote(name) for name in strangers])}."
            " List every instance of the dataset there."
        )
    if not declared and not total:
        raise InputError(
            f"{source} does not say how many instances there were, and failures that it does not"
            f" list would vanish from the rate. {_WAY_OUT}"
        )
    instances = declared or listed | _ids(document, _SUBMISSION_LISTS, source)
    if total and len(instances) != total:
        raise InputError(
            f"{source} names {counted(len(instances), 'instance')} but states a total of"
            f" {total:,}. {_WAY_OUT}"
        )
    return instances


def _name(path: Path) -> str:
    """Name a run after its file, or after the folder of <submission>/results/results.json."""
    if path.stem != "results":
        return path.stem
    folders = (folder.name for folder in path.absolute().parents)
    return next((name for name in folders if name not in ("results", "")), path.stem)
