"""`rademacher race`."""

import os
from pathlib import Path
from typing import Annotated, Any

import rademacher as rd
from rademacher.cli.common import DEFAULT_OUTPUT, INPUT, Delta, Output, Seed, keywords, reads
from rademacher.core.errors import InputError
from rademacher.core.options import DEFAULT_DELTA, Scope
from rademacher.tables.options import SCORE_OPTIONS

_UNDECIDED = 4


@reads(SCORE_OPTIONS)
def race(
    paths: Annotated[list[Path], INPUT],
    /,
    *,
    epsilon: float | None = None,
    margin: float | None = None,
    scope: Scope = "population",
    budget: int | None = None,
    state: Path | None = None,
    next: Path | None = None,
    old: str | None = None,
    new: str | None = None,
    delta: Delta = DEFAULT_DELTA,
    seed: Seed = None,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Find the best candidate from as few evaluations as a proof allows.

    On a full table or logs, say what racing would have saved. With --state, run the race in
    batches: empty cells are not scored yet, and the exit status is 4 while scores are wanted.

    Parameters
    ----------
    paths
        A table, several to join by id, or evaluation logs.
    epsilon
        Stop once no candidate can beat the leader by more. By default, 1% of the range.
    margin
        Gate a new run against an old one, as compare does: PASS (0), REGRESSION (3) or
        INCONCLUSIVE (4).
    scope
        population: about new examples. benchmark: about these very ones, which takes fewer.
    budget
        The most evaluations to ask for, over all candidates.
    state
        The JSON file that keeps the race between batches. The first run creates it.
    next
        With --state: write the (candidate, id) pairs to score next to this CSV file. It has only
        its header once the race is over.
    old
        With --margin: the old run's name. Names such as main and pr need none.
    new
        With --margin: the new run's name.
    """
    for path in output.output or ():
        for flag, kept in ("--state", state), ("--next", next):
            if kept is not None and os.path.realpath(path) == os.path.realpath(kept):
                raise InputError(f"{path} is both {flag} and --output. Use another name.")
    output.check([*paths, *filter(None, [state, next])])
    result = rd.race(paths, **keywords(race, locals()))
    status = output.deliver(result)
    # A script must never take a race that is still running for one that has found its best.
    return _UNDECIDED if result.stopped == "waiting" else status
