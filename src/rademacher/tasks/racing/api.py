"""Score candidates in rounds, and stop as soon as the answer is certain."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from rademacher.complexity.randomness import Rng
from rademacher.core import checks
from rademacher.core.arrays import IntArray
from rademacher.core.errors import InputError, counted, quote
from rademacher.core.flags import option
from rademacher.core.options import DEFAULT_DELTA, Better, Bounds, Scope
from rademacher.report.live import live_lines
from rademacher.tables.options import SCORE_OPTIONS, ReadOptions, takes
from rademacher.tables.pairs import Asked
from rademacher.tasks.racing.batch import step
from rademacher.tasks.racing.replay import replay
from rademacher.tasks.racing.result import RaceResult, status_lines
from rademacher.tasks.racing.session import Race
from rademacher.tasks.racing.state import StateFile

_Scorer = Callable[[Any, IntArray], Any]
_Path = str | os.PathLike[str]
_INTERVAL = 0.25
_MOST_SHARE_OF_TIME = 0.05


@takes(SCORE_OPTIONS)
def race(
    score: Any = None,
    /,
    names: Iterable[object] | None = None,
    n: int | None = None,
    *,
    epsilon: float | None = None,
    margin: float | None = None,
    scope: Scope = "population",
    budget: int | None = None,
    bounds: Bounds | None = None,
    better: Better | None = None,
    group: Any = None,
    state: _Path | None = None,
    delta: float = DEFAULT_DELTA,
    rng: Rng = None,
    next: _Path | None = None,
    old: str | None = None,
    new: str | None = None,
    **options: Any,
) -> RaceResult:
    """Find the best candidate, or gate a new one, from as few evaluations as a proof allows.

    Candidates meet the examples in one random order, in rounds, and those that have plainly lost
    are scored no further. Every statement holds whenever the race stops, so Ctrl-C returns what is
    known. Given a full table in place of a function, it says what racing would have saved.

    Parameters
    ----------
    score : callable or table
        `score(name, rows)` gets one of `names` and an array of rows, which it may keep or change.
        It returns a number or boolean for each row, in the order that they came: a list, array,
        series or tensor. A table is anything that `select` takes.
    names : iterable, optional
        With a function: the candidates, fixed beforehand, as any objects whose `str` differ. With
        `margin`, the old one and then the new.
    n : int, optional
        With a function: how many examples there are. Rows are numbered from 0.
    epsilon : float, optional
        Stop once the leader is shown to be within this much of the best, in the scores' units.
        By default, a hundredth of the range.
    margin : float, optional
        Gate the new candidate against the old, as `compare` does, in place of finding the best.
    scope : {"population", "benchmark"}
        Whether statements are about new examples drawn like these, or about these very examples.
    budget : int, optional
        The most evaluations to ask for, over all runs. By default there is no limit.
    bounds : (float, float), optional
        The range that a score can take. By default, 0 to 1. Costs and losses need it.
    better : {"higher", "lower"}, optional
        Which way is better. By default, higher.
    group : array-like of length n, optional
        A label for each row, or in a table a column's name. Rows that share a label are scored
        together and averaged into one.
    state : path, optional
        A JSON file that keeps every score. If it exists the race resumes from it, and needs the
        options that it began with, except that the budget may be raised and `rng` left out. A
        gate that has already passed is scored again, and is refused if a score has changed.
    delta : float
        The chance that a statement fails.
    rng : int or numpy.random.Generator, optional
        Seeds the order of the rows. By default the seed is a built-in one, or a fresh one if
        `scope` is "benchmark". The result reports it.
    next : path, optional
        With a table and `state`: a CSV file for the cells to score next.
    old, new : str, optional
        With a table and `margin`: the names of the two runs.
    **options
        With a table: how to read it, as for `read`. There `score=` names a long table's column.

    Returns
    -------
    RaceResult
        The leader, how much better any other could be, and why the race stopped.

    Raises
    ------
    InputError
        If an option, a score or the state file is bad. An exception from `score` propagates with
        a note. Either way the state file keeps every earlier batch.

    Examples
    --------
    >>> import rademacher as rd
    >>> def score(name, rows):
    ...     return rows % 10 < {"weak": 3, "strong": 9}[name]
    >>> result = rd.race(score, ["weak", "strong"], 1000, rng=0)
    >>> result.best.name, result.finished, result.saved > 0.9
    ('strong', True, True)
    """
    # After a table, the keyword `score` names a long table's column. Alone, it is the function.
    if score is None and (score := options.pop("score", None)) is None:
        raise InputError("race needs a scoring function, or a table of scores.")
    goal = dict[str, Any](epsilon=epsilon, margin=margin, scope=scope, delta=delta)
    declared = dict[str, Any](bounds=bounds, better=better, group=group)
    declared = {name: value for name, value in declared.items() if value is not None}
    budget = None if budget is None else checks.count(budget, "budget")
    if callable(score):
        checks.unused("with a function, only with a table", next=next, old=old, new=new, **options)
        if names is None or n is None:
            raise InputError(
                "A race of a function needs the candidates' names and the number of examples: "
                "race(score, names, n)."
            )
        return _run(Race(names, n, budget=budget, state=state, rng=rng, **goal, **declared), score)

    checks.unused("with a table, which has its own. Give a function first", names=names, n=n)
    if margin is None:
        checks.unused(f"without {option('margin')}, which makes the race a gate", old=old, new=new)
    asked = None if margin is None else Asked.of(old, new)
    reading = ReadOptions(**declared, **options)
    if state is None:
        reason = f"without {option('state')}, the file that keeps the race between batches"
        checks.unused(reason, next=next)
        return replay(score, reading, asked, goal, budget, rng)
    if not isinstance(next, str | os.PathLike | None):
        raise InputError(f"next must be the path of a file, not {quote(next)}.")
    todo = None if next is None else Path(os.path.expanduser(next))
    return step(score, reading, asked, goal, budget, rng, StateFile(state), todo)


def _run(running: Race, score: _Scorer) -> RaceResult:
    """Score what the race asks for until it stops, and then any stored scores that it doubts."""
    saving = running._file.journaling(running._budget) if running._file else nullcontext()
    try:
        with saving, showing_race(lambda: running._result(running._stop())) as refresh:
            while work := running.ask():
                for name, rows in work:
                    _score_batch(running, score, name, rows)
                    refresh()
    except KeyboardInterrupt:
        if running._stop() == "waiting":
            return running._result("interrupted")
    for name, rows in running._unconfirmed():
        scores = score(name, rows.copy())
        try:
            running.tell(name, rows, scores)
        except InputError as error:
            raise InputError(
                "The gate passed in an earlier run, but the scores in its state file do not "
                f"repeat. {error} A changed candidate needs a state file of its own."
            ) from None
    return running.result()


def _score_batch(running: Race, score: _Scorer, name: object, rows: IntArray) -> None:
    try:
        running.tell(name, rows, score(name, rows.copy()))
    except Exception as error:
        where = f"The race stopped at candidate {quote(name)}, in a batch from row {rows[0]}."
        if running._file is None:
            kept = f"To keep the scores of a race that stops, give {option('state', 'race.json')}."
        else:
            kept = (
                f"The {counted(running._evaluations, 'score')} before it went to "
                f"{running._file.name}. Run the same call again to resume."
            )
        error.add_note(f"{where} {kept}")
        raise


@contextmanager
def showing_race(result: Callable[[], RaceResult]) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each batch, which shows `result()` if anyone is watching.

    It may be called at any rate. In a pipe or a log it does nothing, and `result` is never called.
    """
    with live_lines() as show:
        due = time.monotonic()

        def refresh() -> None:
            nonlocal due
            if show is None or (began := time.monotonic()) < due:
                return
            show(status_lines(result()))
            # A large race's standings take a while, and must not hold up a quick scorer.
            due = began + max(_INTERVAL, (time.monotonic() - began) / _MOST_SHARE_OF_TIME)

        refresh()
        yield refresh
