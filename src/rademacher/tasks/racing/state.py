"""The state file: a race's terms and its scores. See docs/reference/state-file.md.

Every later release must read version 1, so its fields are spelled out here and follow no class.
"""

import hashlib
import json
import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, quote
from rademacher.io.durable import DurableFile
from rademacher.tasks.racing.terms import Order, Rules, Terms

FORMAT = "rademacher-race"
VERSION = 1
JOURNAL_SECONDS = 10.0
"""For how long after a whole write the batches of a running race go to the journal."""

ScoresByCandidate = Mapping[int, tuple[IntArray, FloatArray]]
"""By candidate: some rows, and the scores on them."""

_RULES = ("names", "n", "epsilon", "margin", "scope", "delta", "bounds", "better")
_TERMS = (*_RULES, "seed", "grouped_by", "table", "group_sizes", "order")
# Larger files are read only if they start like ours, as a mistaken path may be gigabytes of data.
_HEAD_BYTES = 2**20


class Saved(NamedTuple):
    """What a state file holds. `scores` is K by n, with NaN where none is known."""

    terms: Terms
    budget: int | None
    scores: FloatArray


class _Text(NamedTuple):
    """The file up to its last score, and a running checksum, so a write encodes only the rest."""

    content: bytes
    digest: "hashlib._Hash"

    @classmethod
    def of(cls, terms: Mapping[str, Any]) -> "_Text":
        values = [_encoded(terms[name]) for name in _TERMS]
        lines = [b'"%b":%b,\n' % (n.encode(), v) for n, v in zip(_TERMS, values, strict=True)]
        first = b'{"format":%b,"version":%d,\n' % (_encoded(FORMAT), VERSION)
        digest = hashlib.sha256(b"".join(value + b"\n" for value in values))
        return cls(b"".join([first, *lines, b'"scores":[']), digest)

    def extended(self, runs: list[Any]) -> "_Text":
        if not runs:
            return self
        lines, digest = list(map(_encoded, runs)), self.digest.copy()
        digest.update(b"\n".join(lines) + b"\n")
        joint = b"\n" if self.content.endswith(b"[") else b",\n"
        return _Text(b"".join([self.content, joint, b",\n".join(lines)]), digest)

    def checksum(self, budget: int | None) -> str:
        digest = self.digest.copy()
        digest.update(_encoded(budget) + b"\n")
        return digest.hexdigest()

    def closed(self, budget: int | None) -> bytes:
        ending = _encoded(budget), _encoded(self.checksum(budget))
        return self.content + b'\n],\n"budget":%b,\n"checksum":%b}\n' % ending


class StateFile:
    """A race's state file. Unless it has `saved` a race, `create` one. Then `add` each batch."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._file = DurableFile(path)
        self.name, self.path = self._file.name, self._file.path
        self._is_journaling = self._is_behind = False
        self._written_at = -math.inf
        self.saved = self._load()

    def _load(self) -> Saved | None:
        """Return what the file holds, or None if there is no file. Nothing is written."""
        if (content := self._file.read(_HEAD_BYTES)) is None:
            return None
        if len(content) == _HEAD_BYTES and FORMAT.encode() in content:
            content = self._file.read() or b""
        document = self._recognised(content)
        try:
            text = _Text.of(document).extended(document["scores"])
            is_intact = text.checksum(document["budget"]) == document["checksum"]
        except (KeyError, TypeError, ValueError):
            raise self._damaged("a field is missing or of the wrong kind") from None
        if not is_intact:
            raise self._damaged("its content does not match its checksum")
        for line in self._file.expect(content):
            if (runs := _journaled(line, text, document["budget"])) is None:
                break
            text = text.extended(runs)
            document["scores"] += runs
        try:
            saved = _decoded(document)
        except (IndexError, OverflowError, TypeError, ValueError) as error:
            raise self._damaged(str(error).rstrip(".")) from None
        self._text, self._places = text, np.argsort(saved.terms.order.rows)
        return saved

    def create(self, terms: Terms, budget: int | None) -> None:
        """Write a race that has no scores yet."""
        order = terms.order
        self._places = np.argsort(order.rows)
        values = {name: getattr(terms.rules, name) for name in _RULES} | {
            "seed": terms.seed,
            "grouped_by": terms.grouped_by,
            "table": terms.table,
            "group_sizes": None if len(order) == terms.rules.n else np.diff(order.starts).tolist(),
            "order": order.rows.tolist(),
        }
        self._write(_Text.of(values), budget)

    def add(self, cells: ScoresByCandidate, budget: int | None) -> None:
        """Write more scores, and the budget. They are on the disk when this returns."""
        runs = [run for k, own in cells.items() for run in self._runs(k, *own)]
        text = self._text.extended(runs)
        if self._is_journaling and time.monotonic() - self._written_at < JOURNAL_SECONDS:
            self._file.append(_encoded([text.checksum(budget), runs]))
            self._text, self._is_behind = text, True
        else:
            self._write(text, budget)

    def raise_budget(self, old: int | None, new: int | None) -> None:
        """Write a larger budget, and refuse a smaller one. None is no limit."""
        if new is not None and (old is None or new < old):
            had = "no budget" if old is None else f"a budget of {old:,}"
            raise InputError(
                f"The race in {self.name} has {had}, which cannot be lowered to {new:,}. Keep it, "
                "and stop the race whenever you like: every statement still holds."
            )
        if new != old:
            self.add({}, new)

    @contextmanager
    def journaling(self, budget: int | None) -> Iterator[None]:
        """Spare batches that come quickly a write of the whole file, which is made at the end."""
        self._is_journaling = True
        try:
            yield
        finally:
            self._is_journaling = False
            if self._is_behind:
                self._write(self._text, budget)

    def _write(self, text: _Text, budget: int | None) -> None:
        self._file.replace(text.closed(budget))
        self._text, self._is_behind, self._written_at = text, False, time.monotonic()

    def _runs(self, k: int, rows: IntArray, scores: FloatArray) -> Iterator[list[Any]]:
        """Yield [candidate, first place, scores] for each run of places in the race's order."""
        by_place = np.argsort(self._places[rows])
        places, values = self._places[rows][by_place], scores[by_place].tolist()
        edges = np.flatnonzero(np.diff(places, prepend=-2) != 1).tolist()
        for start, stop in zip(edges, [*edges[1:], len(places)], strict=False):
            short = [int(value) if value.is_integer() else value for value in values[start:stop]]
            yield [k, int(places[start]), short]

    def _recognised(self, content: bytes) -> dict[str, Any]:
        try:
            document = json.loads(content)
        except (ValueError, RecursionError):
            if FORMAT.encode() in content[:100]:
                raise self._damaged("it is not complete JSON") from None
            document = None
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise InputError(
                f"{self.name} is {'not the state of a race' if content else 'empty'}, and was "
                "left as it is. For a new race, name a file that does not exist yet."
            )
        version = document.get("version")
        if type(version) is not int or version < 1:
            raise self._damaged(f"its version is {quote(version)}")
        if version > VERSION:
            raise InputError(
                f"{self.name} is a state file of version {version}, and this release reads up to "
                f"version {VERSION}. It was left as it is. Upgrade rademacher to resume it."
            )
        return document

    def _damaged(self, reason: str) -> InputError:
        return InputError(
            f"{self.name} is damaged or was edited: {reason}. It was left as it is. Restore a "
            "copy of it, or start a new race in another file."
        )


def _encoded(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), sort_keys=True, allow_nan=False).encode()


def _journaled(line: bytes, text: _Text, budget: int | None) -> list[Any] | None:
    """Return the runs in a line of the journal, or None if it is torn or follows another text."""
    try:
        checksum, runs = json.loads(line)
        return runs if text.extended(runs).checksum(budget) == checksum else None
    except (TypeError, ValueError):
        return None


def _decoded(document: dict[str, Any]) -> Saved:
    """Return the stored race, checked despite its checksum: another program may have written it."""
    rules = Rules(**{name: document[name] for name in _RULES})
    rows = np.array(document["order"], dtype=np.int64)
    if not np.array_equal(np.sort(rows), np.arange(rules.n)):
        raise ValueError("its order does not hold each row once")
    sizes = np.array(document["group_sizes"] or np.ones(rules.n), dtype=np.int64)
    if sizes.min() < 1 or sizes.sum() != rules.n:
        raise ValueError("its groups do not add up to its rows")
    scores = np.full((len(rules.names), rules.n), np.nan)
    for k, start, values in document["scores"]:
        if not (0 <= k < len(scores) and 0 <= start <= rules.n - len(values)):
            raise ValueError("it has scores of an unknown candidate or row")
        scores[k, rows[start : start + len(values)]] = values
    if (scores < rules.bounds[0]).any() or (scores > rules.bounds[1]).any():
        raise ValueError("it has scores outside its bounds")
    order = Order(rows, np.append(0, np.cumsum(sizes)))
    seed = checks.count(document["seed"], "seed", least=0, most=2**64 - 1)
    terms = Terms(rules, order, seed, document["grouped_by"], dict(document["table"]))
    budget = document["budget"]
    return Saved(terms, None if budget is None else checks.count(budget, "budget"), scores)
