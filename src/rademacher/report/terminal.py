"""Results and messages for a terminal. Users' text is never read as markup."""

import io
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, zip_longest

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rademacher.core.errors import InputError, Question, counted
from rademacher.core.flags import flag, flag_words
from rademacher.core.formatting import printable
from rademacher.core.result import ONE_LOOK, Guaranteed
from rademacher.core.view import Reportable, Sheet, View

_MOST_ROWS = 30
_WIDEST = 100
_ASCII_LINES = str.maketrans("─│├└", "-||`")
_COLOURS = {"PASS": "green", "INCONCLUSIVE": "yellow", "NO FINDING": "yellow", "NO ALARM": "yellow"}


def show(result: Reportable) -> None:
    """Print a result's answer and tables on standard output."""
    console = Console()
    console.width = min(console.width, _WIDEST)
    # Rendered apart from standard output, which rich would otherwise flush.
    buffer = io.StringIO()
    apart = Console(file=buffer, width=console.width, force_terminal=console.is_terminal)
    _render(apart, result.view())
    write(_tidied(buffer.getvalue()) + "\n")


def show_assumptions(result: Reportable) -> None:
    """Print in one line what a result rests on. JSON, Markdown and HTML have the full list."""
    if isinstance(result, Guaranteed) and result.assumptions:
        first, *others = result.assumptions
        lines = ["Approximate, not proved."] if result.guarantee == "approximate" else []
        lines.append(first.partition(". ")[0].removesuffix(".") + ".")
        if ONE_LOOK in others:
            others.remove(ONE_LOOK)
            lines.append("Rerunning until it passes voids the guarantee.")
        if others:
            lines.append(f"--json lists {counted(len(others), 'more assumption')}.")
        if result.seed is not None:
            lines.append(f"Seed {result.seed} repeats this run.")
    else:
        lines = list(result.view().small_print)
    if lines:
        write(f"\n{printable(' '.join(lines))}\n")


def write(text: str) -> None:
    """Put text on standard output now, so that a failure is known to be this one."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from None


def as_text(result: Reportable) -> str:
    """Return a result, with its notes, as plain text in 80 columns."""
    buffer = io.StringIO()
    console = Console(file=buffer, width=80, force_jupyter=False, color_system=None)
    _render(console, view := result.view())
    console.print()
    for line in *(f"Note: {note}" for note in getattr(result, "notes", ())), *view.small_print:
        console.print(_text(line))
    return _tidied(buffer.getvalue())


def tell(kind: str, messages: Iterable[str]) -> None:
    """Print notes or an error on standard error, one line each."""
    for message in messages:
        sys.stderr.write(f"{kind}: {printable(message)}\n")


def ask(question: Question, command: Sequence[str]) -> None:
    """Print a question on standard error, with `command` amended for each of its answers."""
    tell("Error", [question.question])
    if question.details:
        sys.stderr.write("\n" + "".join(f"  {printable(line)}\n" for line in question.details))
    # Whatever follows a bare -- is a path, so the flags must come before it.
    end = command.index("--") if "--" in command else len(command)
    for meaning, options in question.answers.items():
        words = [*_without_replaced(command[:end], options), *_as_flags(options), *command[end:]]
        sys.stderr.write(f"\n  {printable(meaning)}:\n    {printable(shlex.join(words))}\n")


def _without_replaced(command: Sequence[str], options: Mapping[str, object]) -> Iterator[str]:
    """Drop the flags to which an answer gives one new value or None, or that its list repeats."""
    lists = {name: value for name, value in options.items() if isinstance(value, list)}
    repeated = set(pairwise(_as_flags(lists)))
    replaced = {
        flag(name) for name, value in options.items() if not isinstance(value, list | tuple | bool)
    }
    words = iter(zip_longest(command, command[1:]))
    for word, following in words:
        if word in replaced or (word.startswith("--") and (word, following) in repeated):
            next(words, None)
        elif word.partition("=")[0] not in replaced:
            yield word


def _as_flags(options: Mapping[str, object]) -> list[str]:
    return [word for name, value in options.items() for word in flag_words(name, value)]


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def _tidied(text: str) -> str:
    """Strip each line's end. Lines are drawn in ASCII if standard output is in a code page."""
    if not (getattr(sys.stdout, "encoding", None) or "utf").lower().startswith("utf"):
        text = text.translate(_ASCII_LINES)
    return "\n".join(line.rstrip() for line in text.splitlines())


def _render(console: Console, view: View) -> None:
    if view.verdict is not None:
        word = _text(view.verdict.word, f"bold {_COLOURS.get(view.verdict.word, 'red')}")
        # One line however long, so that `head -1` and `grep` get all of it.
        console.print(Text.assemble(word, "  ", _text(view.verdict.sentence)), soft_wrap=True)
    console.print(_text(view.title), end="\n\n")
    answer = Table.grid(padding=(0, 3))
    answer.add_column(no_wrap=True)
    answer.add_column(overflow="fold")
    for label, text in view.answer:
        answer.add_row(_text(label, "bold"), _text(text))
    console.print(answer)
    for sheet in view.sheets:
        console.print()
        console.print(_table(sheet))
        if len(sheet.rows) > _MOST_ROWS:
            hidden = len(sheet.rows) - _MOST_ROWS
            console.print(_text(f"... and {hidden:,} more; a .csv or .json output has them all."))
        console.print(_text(sheet.caption, "dim"))


def _table(sheet: Sheet) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(sheet.header):
        # Long names fold, as they often differ only at the end. Figures are never cut.
        if index < sheet.text_columns:
            table.add_column(_text(heading), overflow="fold")
        else:
            table.add_column(_text(heading), justify="right", no_wrap=True)
    for row in sheet.rows[:_MOST_ROWS]:
        table.add_row(*map(_text, row))
    return table
