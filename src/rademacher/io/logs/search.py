"""The logs among some files and folders, recognised by what they hold."""

import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rademacher.core.errors import InputError, counted, listing
from rademacher.io.columnar import has_tables
from rademacher.io.files import File
from rademacher.io.json_tables import is_table
from rademacher.io.logs.formats import (
    helm,
    hyperfine,
    inspect_ai,
    lighteval,
    lm_eval,
    promptfoo,
    swebench,
    trec_eval,
)
from rademacher.io.logs.probe import DAMAGE, Probe, is_json
from rademacher.io.logs.runs import Run

MOST_FILES = 100_000
_WORKING_FOLDERS = frozenset({"_temporary", "_delta_log", "__MACOSX", "__pycache__"})


@dataclass(frozen=True)
class Logs:
    """The runs that were found, and what a reader should know about the search."""

    source: str
    runs: Sequence[Run]
    notes: tuple[str, ...]
    unread: tuple[str, ...] = ()
    """Why each log that was found and not read was left out."""


class _Format(NamedTuple):
    tool: str
    recognises: Callable[[Probe], bool]
    read: Callable[[Probe], list[Run]]
    """Gives no runs for a file that holds only a summary."""


class _Unknown(InputError):
    """A JSON document that is neither a log nor a table."""


class _Packed(InputError):
    """A log that is compressed."""


def _formats() -> list[_Format]:
    """Return every format, in the order tried, with what one search may keep between files."""
    cache = lm_eval.Cache()
    return [
        _Format("Inspect", _is_inspect_archive, lambda f: inspect_ai.read_archive(f.path)),
        _Format("lm-eval", _is_lm_eval_samples, lambda f: lm_eval.read(f.path, cache)),
        _Format("promptfoo", _is_promptfoo_lines, lambda f: promptfoo.read_lines(f.path)),
        _Format("lm-eval", lambda f: lm_eval.is_results(f.document), lambda _: []),
        _Format("lighteval", lambda f: lighteval.is_results(f.document), lambda _: []),
        _Format("lighteval", lighteval.recognises, lighteval.read),
        _Format("HELM", helm.recognises, helm.read),
        _Format("trec_eval", trec_eval.recognises, trec_eval.read),
        _Format("hyperfine", hyperfine.recognises, hyperfine.read),
        _document("Inspect", inspect_ai.recognises, inspect_ai.read),
        _document("promptfoo", promptfoo.recognises, promptfoo.read),
        _document("SWE-bench", swebench.recognises, swebench.read),
    ]


def find_logs(names: Sequence[str]) -> Logs | None:
    """Return the runs in files and folders, or None if these are all ordinary tables."""
    runs: list[Run] = []
    tables: list[str] = []
    others: list[Path] = []
    packed: list[_Packed] = []
    formats, summaries = _formats(), False
    for path, named in _files(names):
        try:
            found = _runs_in(path, formats)
        except (_Unknown, _Packed) as error:
            if named:
                raise
            found = None
            packed += [error] if isinstance(error, _Packed) else []
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
        if found is None and named:
            tables.append(str(path))
        elif not found:
            others.append(path)
        summaries |= found == []
        runs += found or ()
    source = listing(names, most=3)
    if not runs:
        if packed:
            raise packed[0]
        if not summaries and all(has_tables(name) for name in names if _is_folder(name)):
            return None
        raise InputError(
            f"There is no log with scores of single examples in {source}. The logs that can be "
            f"read are those of {_tools(formats)}. lm-eval needs --log_samples, lighteval "
            "--save-details and trec_eval -q. Name ordinary tables one by one."
        )
    if tables:
        raise InputError(
            f"{tables[0]} is missing or is not an evaluation log, so it cannot be joined with "
            f"{runs[0].source}. Give only logs, or only tables."
        )
    unread = tuple(f"Left out: {error}" for error in packed)
    return Logs(source, runs, (*_passed_over(others, runs), *unread), unread)


def refuse_streamed_log(file: File) -> None:
    """Refuse a log that came through a pipe, which `find_logs` cannot look into."""
    probe = Probe(file.path, file.suffix or (".json" if file.read(0, 1) == b"[" else ""))
    try:
        tool = next((each.tool for each in _formats() if each.recognises(probe)), None)
    except InputError:
        return  # The reader of tables says what is wrong, under the file's own name.
    if tool is not None:
        raise InputError(
            f"{file.name} holds a log of {tool}. Logs are named and checked by their place among "
            "other files, so give the path of the file that was written, or of its folder."
        )


def _passed_over(others: Sequence[Path], runs: Sequence[Run]) -> list[str]:
    sources = {Path(run.source) for run in runs}
    used = [
        beside(s) for s in sources for beside in (lm_eval.results_beside, lighteval.results_beside)
    ]
    real = {os.path.realpath(path) for path in used if path is not None}
    passed = [
        str(p) for p in others if os.path.realpath(p) not in real and not helm.is_companion(p)
    ]
    note = f"Passed over {counted(len(passed), 'file')} with no logged examples: {listing(passed)}."
    return [note] if passed else []


def _is_folder(name: str) -> bool:
    return name not in ("", "-") and os.path.isdir(os.path.expanduser(name))


def _files(names: Sequence[str]) -> Iterator[tuple[Path, bool]]:
    """Yield each file once, and whether it was named rather than found in a folder."""
    files: dict[str, tuple[Path, bool]] = {}
    for name in names:
        top, is_folder = Path(os.path.expanduser(name)), _is_folder(name)
        for path in _walk(top) if is_folder else [top]:
            files.setdefault(os.path.realpath(path), (path, not is_folder))
            if len(files) > MOST_FILES:
                raise InputError(f"{name} has over {MOST_FILES:,} files. Name a smaller folder.")
    yield from files.values()


def _walk(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.")

    visited = set()
    for folder, folders, files in os.walk(top, onerror=refuse, followlinks=True):
        real = os.path.realpath(folder)
        wanted = (name for name in folders if name[0] != "." and name not in _WORKING_FOLDERS)
        folders[:] = [] if real in visited else sorted(wanted)
        visited.add(real)
        yield from (Path(folder, name) for name in sorted(files) if name[0] != ".")


def _runs_in(path: Path, formats: Sequence[_Format]) -> list[Run] | None:
    """Return a file's runs, or None if it is no log."""
    # Looking into a pipe would use it up.
    if str(path) == "-" or not os.path.isfile(path):
        return None
    if helm.is_companion(path):
        return []
    file = Probe(path)
    try:
        found = next((each for each in formats if each.recognises(file)), None)
    except DAMAGE:
        return None
    if found is not None and file.packed:
        raise _Packed(f"{path} is a compressed log of {found.tool}. Unpack it where it is.")
    if found is not None:
        return found.read(file)
    if file.is_document and not is_table(file.document):
        raise _Unknown(
            f"{path} is JSON in an unknown format. The logs that can be read are those of "
            f"{_tools(formats)}. A table in JSON is a list of objects, or has one on each line."
        )
    return None


def _tools(formats: Sequence[_Format]) -> str:
    return listing(sorted({each.tool for each in formats}, key=str.lower), most=len(formats))


def _document(
    tool: str, recognises: Callable[[object], bool], read: Callable[[object, Path], list[Run]]
) -> _Format:
    return _Format(tool, lambda f: recognises(f.document), lambda f: read(f.document, f.path))


def _is_lm_eval_samples(file: Probe) -> bool:
    if lm_eval.is_sample(file.first_object):
        return True
    # Named as samples, a damaged file must not be passed over: reading it reports the damage.
    return bool(lm_eval.SAMPLES_NAME.fullmatch(file.path.name)) and not is_json(file.first_object)


def _is_promptfoo_lines(file: Probe) -> bool:
    return promptfoo.is_row(file.first_object)


def _is_inspect_archive(file: Probe) -> bool:
    if file.suffix == ".eval" and not trec_eval.recognises(file):
        return True
    if not file.start.startswith(b"PK\x03\x04"):
        return False
    try:
        with zipfile.ZipFile(file.path) as archive:
            return not {"header.json", "_journal/start.json"}.isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False
