"""The `rademacher` command: its subcommands and its exit status."""

import errno
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Literal

from cyclopts import App, CycloptsError, Group, Parameter

from rademacher import __version__
from rademacher.cli import (
    arena,
    cdf,
    compare,
    complexity,
    experiment,
    model,
    plan,
    race,
    rule,
    seal,
    select,
    slices,
    threshold,
    watch,
)
from rademacher.core.errors import InputError, Question
from rademacher.core.flags import running
from rademacher.report.progress import showing_progress

_BAD_INPUT = 2
_INTERRUPTED = 130
_TERMINATED = 143
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

app = App(
    name="rademacher",
    help="Measure many things on one sample, pick one, and get a guarantee that survives the pick.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    help_format="plaintext",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_COMMANDS: dict[str, tuple[Callable[..., int], ...]] = {
    "Evaluation": (
        *(select.select, compare.compare, race.race, watch.watch, arena.arena),
        *(plan.plan, seal.seal, cdf.cdf, threshold.threshold, slices.slices),
    ),
    "Models": (model.model, rule.rule),
    "Theory": (complexity.complexity, experiment.experiment),
}
for place, (title, commands) in enumerate(_COMMANDS.items()):
    group = Group(title, sort_key=place)
    for position, command in enumerate(commands):
        app.command(command, group=group, sort_key=position)


@app.command(sort_key=0)
def completion(*, shell: Literal["bash", "zsh", "fish"]) -> int:
    """Print a script that completes commands and flags in a shell.

    Parameters
    ----------
    shell
        The shell to write it for.
    """
    sys.stdout.write(app.generate_completion(shell=shell))
    return 0


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    try:
        with running(tuple(arguments)), showing_progress():
            return app(arguments, exit_on_error=False, print_error=False) or 0
    except Question as question:
        from rademacher.report.terminal import ask

        ask(question, ["rademacher", *arguments])
        return _BAD_INPUT
    except (InputError, CycloptsError) as error:
        from rademacher.report.terminal import tell

        tell("Error", [" ".join(str(error).split("\n"))])
        return _BAD_INPUT
    except MemoryError:
        sys.stderr.write("Error: Out of memory. Give fewer rows or columns, or free some memory.\n")
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED


def main() -> None:
    """Run the command that the process was started with."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks is spelled out, not fatal.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Exiting, unlike being killed, removes temporary files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))
    try:
        status = run(sys.argv[1:])
        if status != _BAD_INPUT:
            sys.stdout.flush()
    except BrokenPipeError:
        status = 1  # The reader left, as `head` does.
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        sys.stderr.write(f"Error: Cannot write output or temporary files: {error.strerror}.\n")
        status = _BAD_INPUT
    if status in (1, _BAD_INPUT):
        # Python would complain when it tried again, at exit, to flush what could not be written.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
