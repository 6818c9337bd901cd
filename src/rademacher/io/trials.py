"""The answers that a question offers are tried first, so that each works as it is given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import islice
from typing import Any, TypeVar

from rademacher.core.errors import InputError, Question
from rademacher.io.logs.search import Logs
from rademacher.io.open import Opened
from rademacher.tables.options import ReadOptions
from rademacher.tables.pairs import SIDES, Asked

# Each trial reads the whole input. Past this size, the answers are offered untried.
MOST_CELLS_TRIED = 5_000_000
_CELLS_IN_AN_ATTEMPT = 50
_MOST_ANSWERS = 8
_MOST_QUESTIONS = 5
_OPTIONS = {each.name for each in fields(ReadOptions)}

_Read = TypeVar("_Read")


def with_tried_answers(
    read: Callable[[ReadOptions, Asked], _Read],
    inputs: Sequence[Opened],
    options: ReadOptions,
    asked: Asked,
) -> _Read:
    """Return `read(options, asked)`, or raise its question with only the answers that work.

    An answer that would meet another question is offered once with each answer to that one.
    If none works, the question tells of the first fault that was met.
    """
    try:
        return read(options, asked)
    except Question as question:
        answers = {meaning: options.amended(way) for meaning, way in question.answers.items()}
        if sum(map(_cells, inputs)) <= MOST_CELLS_TRIED:
            faults: list[str] = []
            working = _working(read, options, asked, question, _MOST_QUESTIONS, faults)
            answers = dict(islice(working, _MOST_ANSWERS))
            if faults and not answers:
                question.question += f" The likeliest answer then meets this fault: {faults[0]}"
        question.answers = answers
        raise


def with_tried_options(
    read: Callable[[ReadOptions], _Read], opened: Opened, options: ReadOptions
) -> _Read:
    """Return `read(options)` for one input with no old and new run, trying any answers first."""
    return with_tried_answers(lambda amended, _: read(amended), [opened], options, Asked())


def _working(
    read: Callable[[ReadOptions, Asked], object],
    options: ReadOptions,
    asked: Asked,
    question: Question,
    depth: int,
    faults: list[str],
) -> Iterator[tuple[str, dict[str, Any]]]:
    for meaning, given in question.answers.items() if depth else ():
        way = options.amended(given)
        named = asked._replace(**{side: way[side] for side in SIDES if side in way})
        try:
            amended = replace(options, **{name: way[name] for name in _OPTIONS & way.keys()})
            read(amended, named)
        except Question as next_question:
            for more, rest in _working(read, amended, named, next_question, depth - 1, faults):
                # Insisting that all columns are candidates, only to name some, says nothing.
                if not ("rows" in way and "score" in rest):
                    yield f"{meaning}. {more}", way | rest
        except InputError as fault:
            faults.append(str(fault))
        else:
            yield meaning, way


def _cells(opened: Opened) -> float:
    if isinstance(opened, Logs):
        return _CELLS_IN_AN_ATTEMPT * sum(len(run.attempts) for run in opened.runs)
    if any(table.is_remote for table in opened):
        return float("inf")
    return sum(table.row_limit * len(table.head.names) for table in opened)
