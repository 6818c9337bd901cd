"""Writing a result to files, whole or not at all."""

import os
from collections.abc import Sequence
from pathlib import Path

from rademacher.core.errors import InputError
from rademacher.core.files import check_folder, write_files
from rademacher.core.view import Reportable
from rademacher.report.data import as_csv, as_json
from rademacher.report.markdown import as_markdown

_SUFFIXES = (".json", ".csv", ".md", ".html", ".png", ".svg", ".pdf")


def save(result: Reportable, path: str | os.PathLike[str]) -> None:
    """Write a result to a file, whole or not at all.

    Parameters
    ----------
    result : Report
        What any function of this package returned, such as a `Selection`.
    path : str or path
        Its suffix gives the format: .json, .csv, .md, .html, .png, .svg or .pdf. The folder must
        exist. A file that is already there is replaced.

    Examples
    --------
    >>> import json, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "pick.json")
    ...     rd.save(rd.select({"a": [1, 1, 1, 0], "b": [1, 0, 0, 0]}), path)
    ...     json.loads(path.read_text())["best"]["name"]
    'a'
    """
    save_all(result, [Path(path)])


def save_all(result: Reportable, paths: Sequence[Path], inputs: Sequence[Path] = ()) -> None:
    """Write a result to every path, or leave them all as they were. A page lists the `inputs`."""
    for path in paths:
        check_destination(path)
    if not hasattr(result, "view"):
        raise InputError(f"Expected a result of rademacher, not a {type(result).__name__}.")
    write_files({path: _render(result, path.suffix.lower(), inputs) for path in paths})


def check_destination(path: Path) -> None:
    """Refuse a path that cannot take a result, before any time is spent computing it."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot write {path}: its name must end in {', '.join(_SUFFIXES)}.")
    check_folder(path)
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"Cannot write {path}: it is a folder or a device. Use another name.")


def _render(result: Reportable, suffix: str, inputs: Sequence[Path]) -> bytes:
    match suffix:
        case ".json":
            return as_json(result).encode()
        case ".csv":
            return as_csv(result.view().records).encode(errors="backslashreplace")
        case ".md":
            return as_markdown(result).encode()
        case ".html":
            from rademacher.report.html import as_page

            return as_page(result, inputs).encode()
        case _:
            from rademacher.report.figure import as_image

            return as_image(result, suffix.removeprefix("."))
