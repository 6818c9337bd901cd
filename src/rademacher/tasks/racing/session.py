"""A race that is told its scores, batch by batch."""

import os
import re
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from rademacher.complexity.randomness import Rng
from rademacher.core import checks
from rademacher.core.arrays import IntArray
from rademacher.core.errors import InputError, nearest, quote
from rademacher.core.options import DEFAULT_BOUNDS, DEFAULT_DELTA, Better, Bounds, Scope
from rademacher.tables.declarations import require_range
from rademacher.tables.frames import as_column
from rademacher.tables.words import evident_pair
from rademacher.tasks.racing import told
from rademacher.tasks.racing.progress import Progress
from rademacher.tasks.racing.referees import NEW, Duel
from rademacher.tasks.racing.result import RaceResult, Stop
from rademacher.tasks.racing.standings import standings
from rademacher.tasks.racing.state import ScoresByCandidate, StateFile
from rademacher.tasks.racing.terms import Rules, Terms, listed_names

_ADDRESS = re.compile(r"<.* at 0x[0-9a-fA-F]+>")


class Race:
    """A race for batch jobs: `ask` what to score, `tell` the scores, and read the `result`.

    Every statement holds whenever the result is read. `race` runs this loop for a function.

    Parameters
    ----------
    names : iterable
        The candidates, fixed beforehand: any objects whose `str` differ. With `margin`, the old
        one and then the new.
    n : int
        How many examples there are. Rows are numbered from 0.
    epsilon : float, optional
        Stop once the leader is shown to be within this much of the best, in the scores' units.
        By default, a hundredth of the range.
    margin : float, optional
        Gate the second of two candidates against the first, as `compare` does, in place of
        finding the best.
    scope : {"population", "benchmark"}
        Whether statements are about new examples drawn like these, or about these very examples.
    budget : int, optional
        The most evaluations to ask for, over all runs. By default there is no limit.
    bounds : (float, float)
        The range that a score can take.
    better : {"higher", "lower"}
        Which way is better.
    group : array-like of length n, optional
        A label for each row. Rows that share one are scored together and averaged into one.
    state : path, optional
        A JSON file that keeps every score. If it exists the race resumes from it, and needs the
        options that it began with, except that the budget may be raised and `rng` left out.
    delta : float
        The chance that a statement fails.
    rng : int or numpy.random.Generator, optional
        Seeds the order of the rows. By default the seed is a built-in one, or a fresh one if
        `scope` is "benchmark". The result reports it.

    Examples
    --------
    >>> import rademacher as rd
    >>> race = rd.Race(["weak", "strong"], 1000, rng=0)
    >>> while work := race.ask():
    ...     for name, rows in work:
    ...         race.tell(name, rows, rows % 10 < (9 if name == "strong" else 3))
    >>> race.result().best.name
    'strong'
    """

    def __init__(
        self,
        names: Iterable[object],
        n: int,
        *,
        epsilon: float | None = None,
        margin: float | None = None,
        scope: Scope = "population",
        budget: int | None = None,
        bounds: Bounds = DEFAULT_BOUNDS,
        better: Better = "higher",
        group: Any = None,
        state: str | os.PathLike[str] | None = None,
        delta: float = DEFAULT_DELTA,
        rng: Rng = None,
    ) -> None:
        names = listed_names(names)
        rules = Rules(
            names, n, bounds, better, margin=margin, scope=scope, delta=delta, epsilon=epsilon
        )
        groups = None if group is None else _group_codes(group, rules.n)
        file = None if state is None else StateFile(state)
        if file is not None and (name := next(filter(_ADDRESS.search, rules.names), None)):
            raise InputError(
                f"The name {quote(name)} holds a memory address, so another run could not resume "
                "the race. Keep the candidates in a dict, and race its keys."
            )
        if file is not None and file.saved is not None:
            terms = file.saved.terms
            terms.require_same(rules, groups, rng, file.name)
        else:
            if margin is not None and evident_pair(rules.names) == rules.names[::-1]:
                raise InputError(
                    f"A gate takes the old run first, and {quote(rules.names[0])} seems to be the "
                    "new. Swap the two names, or rename them."
                )
            terms = Terms.drawn(rules, groups, rng, None if groups is None else "group")
        self._start(terms, budget, file)
        self._names, self._is_range_declared = names, bounds is not DEFAULT_BOUNDS
        self._by_identity = {id(name): k for k, name in enumerate(names)}
        self._by_text = {name: k for k, name in enumerate(rules.names)}

    def ask(self) -> list[tuple[Any, IntArray]]:
        """Say what to score next. Asking changes nothing, so it may be repeated.

        Returns
        -------
        list of (name, rows)
            Each candidate that needs scores, as given in `names`, with an array of rows that is
            the caller's to keep. Empty once the race is over or the budget is spent.
        """
        if self._stop() != "waiting":
            return []
        wanted = self._advanced().wanted.items()
        gaps = ((k, rows[np.isnan(self._scores[k, rows])]) for k, rows in wanted)
        return [(self._names[k], rows) for k, rows in gaps if len(rows)]

    def tell(self, name: object, rows: Any, scores: Any) -> None:
        """Record one candidate's scores. With `state`, they are on the disk when this returns.

        Batches may come in any order and in pieces, and the same score may be told again. A score
        that was not asked for is kept until the race reaches it.

        Parameters
        ----------
        name : object
            One of `names`, or its `str`.
        rows : array-like of int
            Distinct rows, from 0 to n - 1.
        scores : array-like
            A number or boolean for each row, in the same order: a list, array, series or tensor.

        Raises
        ------
        InputError
            If a row or score is bad, a score has changed, or another writer has used the state
            file. None of the batch is recorded, and earlier scores are kept.
        """
        # Identity comes first, as scoring an object may change how it prints.
        k = self._by_identity.get(id(name), self._by_text.get(str(name)))
        if k is None:
            raise InputError(
                f"The race has no candidate {quote(name)}. The nearest are "
                f"{nearest(str(name), self._rules.names)}."
            )
        self._record({k: (rows, scores)})

    def result(self) -> RaceResult:
        """Say what is known now. Looking after every batch costs the guarantee nothing.

        Returns
        -------
        RaceResult
            Its `stopped` is "waiting" for as long as `ask` has work.

        Raises
        ------
        InputError
            If a gate would pass though every score of the new candidate came from the state file.
            Tell both candidates' stored scores again, to show that they have not changed.
        """
        if unconfirmed := self._unconfirmed():
            raise InputError(
                f"The gate would pass on the scores in its state file, but this run has not "
                f"scored {quote(self._rules.names[NEW])}, which may have changed. Start a new race "
                f"in another file, or tell the stored scores of "
                f"{' and '.join(quote(name) for name, _ in unconfirmed)} again."
            )
        return self._result(self._stop())

    @classmethod
    def _of(cls, terms: Terms, budget: int | None, file: StateFile) -> Self:
        """Return the race of a table, whose terms are already checked."""
        race = cls.__new__(cls)
        race._start(terms, budget, file)
        race._names, race._is_range_declared = terms.rules.names, True
        return race

    def _start(self, terms: Terms, budget: int | None, file: StateFile | None) -> None:
        """Resume the race in `file`, if it has one, or else begin one."""
        budget = None if budget is None else checks.count(budget, "budget")
        self._terms, self._rules, self._budget, self._file = terms, terms.rules, budget, file
        self._progress: Progress | None = None
        if file is None or file.saved is None:
            self._scores = np.full((len(terms.rules.names), terms.rules.n), np.nan)
            self._advanced().require_first_round(budget)
            if file is not None:
                file.create(terms, budget)
        else:
            self._scores = file.saved.scores
            file.raise_budget(file.saved.budget, budget)
        self._is_stored = ~np.isnan(self._scores)
        self._is_told = np.zeros_like(self._is_stored)

    def _record(self, cells: ScoresByCandidate) -> None:
        """Check some candidates' scores, and record them in one write or not at all."""
        added, all_rows = {}, {}
        for k, (rows, scores) in cells.items():
            name = self._rules.names[k]
            rows = all_rows[k] = told.checked_rows(rows, name, self._rules.n)
            scores = told.checked_scores(scores, name, rows, self._rules.bounds)
            require_range(self._rules.better, self._is_range_declared or not (scores % 1).any())
            if (is_new := told.not_recorded(self._scores[k], name, rows, scores)).any():
                added[k] = rows[is_new], scores[is_new]
        # The disk comes first, so that a batch whose write fails is still asked for.
        if added and self._file is not None:
            self._file.add(added, self._budget)
        for k, (rows, scores) in added.items():
            self._scores[k, rows] = scores
        for k, rows in all_rows.items():
            self._is_told[k, rows] = True

    def _unconfirmed(self) -> list[tuple[Any, IntArray]]:
        """Return the stored scores that must be told again before a gate may pass.

        The file knows a candidate only by name, so one that is left from an earlier run would pass
        whatever now has that name. A race that went on to score the new candidate was resumed,
        and needs none.
        """
        progress = self._advanced()
        if not isinstance(progress.referee, Duel) or progress.referee.verdict != "pass":
            return []
        used = progress.order.rows[: progress.used[NEW]]
        if not self._is_stored[NEW, used].all():
            return []
        untold = (used[~is_told[used]] for is_told in self._is_told)
        return [(name, rows) for name, rows in zip(self._names, untold, strict=True) if len(rows)]

    def _advanced(self) -> Progress:
        """Apply the rules to the scores. If Ctrl-C cuts that short, the next call starts afresh."""
        progress, self._progress = self._progress or Progress(self._terms), None
        progress.advance(self._scores, self._budget)
        self._progress = progress
        return progress

    def _stop(self) -> Stop:
        return self._advanced().stop(self._budget)

    @property
    def _evaluations(self) -> int:
        return int(np.count_nonzero(~np.isnan(self._scores)))

    def _result(self, stopped: Stop) -> RaceResult:
        return standings(self._advanced(), stopped, self._evaluations, self._budget)


def _group_codes(group: Any, n: int) -> IntArray:
    if isinstance(group, str):
        raise InputError(f"group must hold a label for each row, not the name {quote(group)}.")
    codes, labels = as_column(group, "group").coded
    if len(codes) != n:
        raise InputError(f"group has {len(codes):,} labels, and n is {n:,}. Give one for each row.")
    if "" in labels:
        row = np.argmax(codes == labels.index_of(""))
        raise InputError(f"group has no label for row {row}. Give every row one.")
    return codes
