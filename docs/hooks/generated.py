"""Fills the marked places in the reference from the package itself."""

import dataclasses
import inspect
import re
import typing
from pathlib import Path

import rademacher as rd
from rademacher.cli.app import app
from rademacher.core.result import Report

PYTHON_PAGES = Path(__file__).resolve().parents[1] / "reference" / "python"


def commands() -> str:
    """Return every command's help."""
    text = app.generate_docs()
    text = text[text.index("**Commands**:") :].removeprefix("**Commands**:")
    # Help is plain text, in which a wrapped line is indented.
    text = re.sub(r"\n {4,}", " ", text).replace("<", "&lt;")
    return re.sub(r"`[^`]*`|(--[a-z][a-z-]*)", lambda m: f"`{m[1]}`" if m[1] else m[0], text)


def index() -> str:
    """Return the public names under their pages' titles, each with its docstring's summary."""
    lines = []
    for page in sorted(PYTHON_PAGES.glob("*.md")):
        text = page.read_text("utf-8")
        names = re.findall(r"^::: rademacher\.(\w+)$", text, re.MULTILINE)
        if names:
            lines += ["", "#" + text.splitlines()[0], ""]
        for name in names:
            summary = inspect.getdoc(getattr(rd, name)).split("\n\n")[0].replace("\n", " ")
            lines.append(f"- [`{name}`](python/{page.name}#rademacher.{name}): {summary}")
    return "\n".join(lines)


def records_in(hint: object) -> list[type]:
    """Return the dataclasses that a type mentions."""
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return [hint]
    return [kind for part in typing.get_args(hint) for kind in records_in(part)]


def parts() -> str:
    """Return an entry for each record that a result holds, however deeply."""
    public = [getattr(rd, name) for name in rd.__all__]
    kinds = [each for each in public if isinstance(each, type) and issubclass(each, Report)]
    found = []
    for kind in kinds:  # The list grows as it is read.
        for field in dataclasses.fields(kind):
            if field.name[0] == "_":
                continue
            new = [each for each in records_in(field.type) if each not in kinds + public]
            kinds += new
            found += new
    found.sort(key=lambda kind: (kind.__name__, kind.__module__))
    options = "    options: {members: false, merge_init_into_class: false}"
    return "\n".join(f"::: {kind.__module__}.{kind.__name__}\n{options}\n" for kind in found)


def on_page_markdown(markdown, **_):
    makers = {"commands": commands, "index": index, "parts": parts}
    return re.sub(r"<!-- generated: (\w+) -->", lambda mark: makers[mark[1]](), markdown)
