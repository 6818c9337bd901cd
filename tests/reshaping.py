"""Documents of the wrong shape, to check that a reader never fails with a traceback."""

from pathlib import Path

from rademacher.core.errors import InputError
from rademacher.io.logs.log_file import LogFile
from rademacher.io.open import open_table
from rademacher.io.scores import read_scores
from rademacher.tables.options import ReadOptions

WRONG = [None, True, -1, 10**400, float("inf"), "text", [], [[1]], [{}], {}, {"key": [1]}]


def read_table(data, **options):
    """Return every column of an input, as a command would see it."""
    plan = open_table(data, ReadOptions(**options))
    return plan.load(plan.head.names)


def as_scores(data, **options):
    """Return the scores that select would use."""
    return read_scores(data, ReadOptions(**options))


def reshaped(value):
    """Yield a JSON value with each of its parts in turn replaced or removed."""
    yield from WRONG
    if isinstance(value, dict):
        for key, part in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: changed} for changed in reshaped(part))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in reshaped(value[0]))


def log_file(document, name):
    """Return a log that holds a JSON document, without writing it."""
    file = LogFile(Path(name))
    file.start, file.first_record, file.document = b"{", None, document
    return file


def refusals(reader, document):
    """Return the message for each reshaped document that the reader refuses."""
    messages = []
    for changed in reshaped(document):
        reader.recognises(file := log_file(changed, "odd.json"))
        try:
            reader.read(file)
        except InputError as error:
            messages.append(str(error))
    return messages
