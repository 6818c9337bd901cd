"""Options that several commands share, and the delivery of a result."""

import inspect
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from cyclopts import CycloptsError, Parameter

from rademacher.tables.options import fields_named

if TYPE_CHECKING:
    from rademacher.core.result import Result

_Command = TypeVar("_Command", bound=Callable[..., int])

# The files that the running command reads. `Output.check` sets them.
_INPUTS: ContextVar[tuple[Path, ...]] = ContextVar("inputs", default=())


def _refuse_unknown_options(_type: object, paths: Path | Sequence[Path] | None) -> None:
    for path in [paths] if isinstance(paths, Path) else paths or ():
        if str(path).startswith("-") and str(path) != "-" and not path.exists():
            raise CycloptsError(msg=f"Unknown option: {path}. See --help.")


# A lone hyphen is standard input.
INPUT = Parameter(allow_leading_hyphen=True, validator=_refuse_unknown_options)

Delta = Annotated[float, Parameter(help="The chance that a guarantee fails.")]
Scheduler = Annotated[
    str | None, Parameter(help="The address of a Dask scheduler whose workers can see the file.")
]
Seed = Annotated[int | None, Parameter(help="Seeds a randomised run. By default, a built-in seed.")]


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    """Where the result goes."""

    json: bool = False
    """Print one JSON object in place of the text."""
    output: tuple[Path, ...] | None = None
    """Also write to this file: .json, .csv, .md, .html, .png, .svg or .pdf. Can be repeated."""

    def check(self, inputs: Sequence[Path] = ()) -> None:
        """Refuse a bad destination before the work starts."""
        from rademacher.report.files import check_destination
        from rademacher.report.overwriting import refuse_overwriting

        _INPUTS.set(tuple(inputs))
        for path in self.output or ():
            check_destination(path)
            refuse_overwriting(path, inputs)

    def deliver(self, result: "Result") -> int:
        """Write and print the result and return the exit status."""
        from rademacher.report import data, files, progress, terminal
        from rademacher.report.overwriting import refuse_overwriting

        inputs, paths = _INPUTS.get(), self.output or ()
        for path in paths:
            if path.suffix.lower() == ".csv":
                refuse_overwriting(path, inputs, data.csv_header(result.view().records))
        files.save_all(result, paths, inputs)
        progress.clear_progress()
        try:
            if self.json:
                terminal.write(data.as_json(result))
            else:
                terminal.show(result)
        finally:
            # After the answer, which must be the first line even where both streams are shown.
            terminal.tell("Note", result.notes)
        if not self.json:
            terminal.show_assumptions(result)
        return result.exit_status


DEFAULT_OUTPUT = Output()


def reads(names: Sequence[str], **own_help: str) -> Callable[[_Command], _Command]:
    """Give a command a flag for each of these reading options, in place of `**options`."""

    def decorate(command: _Command) -> _Command:
        signature = inspect.signature(command)
        *own, output, _ = signature.parameters.values()
        for option in fields_named(names, command):
            help = own_help.get(option.name, option.metadata["help"])
            kind = Annotated[option.type, Parameter(help=help, group="Reading the table")]  # type: ignore[name-defined]
            own.append(output.replace(name=option.name, default=option.default, annotation=kind))
            command.__annotations__[option.name] = kind
        command.__dict__["__signature__"] = signature.replace(parameters=[*own, output])
        return command

    return decorate


def keywords(command: Callable[..., int], values: dict[str, Any]) -> dict[str, Any]:
    """Return a command's flags, from its `locals()`, as the keywords of its Python function."""
    values = values | values.get("options", {})
    return {
        "rng" if name == "seed" else name: values[name]
        for name, parameter in inspect.signature(command).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY and name in values and name != "output"
    }
