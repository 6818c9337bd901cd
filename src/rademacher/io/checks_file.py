"""The checks of a suite, from a TOML file or a list of dicts."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any, NamedTuple

from rademacher.core.errors import InputError, Question, nearest, quote
from rademacher.core.flags import ARGUMENTS, as_key, running
from rademacher.io.files import as_utf_8, decode, open_file
from rademacher.tables.options import ReadOptions

VERSION = 1
MOST_CHECKS = 1000
MOST_BYTES = 2**20


class CheckOptions(NamedTuple):
    """One check's name, how it reads the runs, and its other keywords of `compare`."""

    name: str
    reading: ReadOptions
    gate: dict[str, Any]
    keys: dict[str, bool]
    """Each key that a check could have, and whether this one has it."""


def read_checks(given: object, reading: ReadOptions, gate: Mapping[str, Any]) -> list[CheckOptions]:
    """Return each check, with `reading` and `gate` as its defaults. `gate` has every other key."""
    source, tables = "checks", given
    if isinstance(given, str | os.PathLike):
        source, tables = os.fsdecode(given), _tables_in(os.fsdecode(given))
    if not (isinstance(tables, list | tuple) and all(isinstance(t, Mapping) for t in tables)):
        raise InputError(f"{source} must hold a list of checks: [[check]] tables, or dicts.")
    if not 0 < len(tables) <= MOST_CHECKS:
        raise InputError(f"{source} has {len(tables):,} checks. Give from 1 to {MOST_CHECKS:,}.")
    found: dict[str, CheckOptions] = {}
    known = [*(each.name for each in fields(ReadOptions)), *gate]
    # Ids that pair the runs in one check show a quantile's check that the runs share examples.
    # The suite's own ids yield only to such a check.
    lenders = [
        t for t in tables if reading.id is None or t.get("quantile", gate["quantile"]) is None
    ]
    ids = next((table["id"] for table in lenders if "id" in table), None)
    for number, table in enumerate(tables, 1):
        name = str(table.get("name") or f"check {number}")
        if name in found:
            raise InputError(f"{source} has two checks named {quote(name)}. Rename one.")
        keys = {key: key in table for key in known}
        with in_check(name, keys):
            found[name] = CheckOptions(name, *_with_defaults(table, reading, gate, ids), keys)
    return list(found.values())


def _tables_in(path: str) -> object:
    if (file := open_file(path)).size > MOST_BYTES:
        raise InputError(f"{path} is over 1 MiB, the limit for a file of checks.")
    try:
        document = tomllib.loads(decode(as_utf_8(file).read(), path).removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as TOML: {error}.") from None
    if (version := document.pop("version", VERSION)) != VERSION:
        raise InputError(f"{path} has version {quote(version)}, and this release reads {VERSION}.")
    for key in document.keys() - {"check"}:
        raise InputError(
            f"{path} has the key {quote(key)} outside any check. Start each check with a line "
            "[[check]], and give defaults for all of them as options of the command."
        )
    return document.get("check", [])


def _with_defaults(
    table: Mapping[str, Any], reading: ReadOptions, gate: Mapping[str, Any], ids: object
) -> tuple[ReadOptions, dict[str, Any]]:
    defaults = {each.name: each.default for each in fields(ReadOptions)} | dict(gate)
    own = {key: value for key, value in table.items() if key != "name"}
    for key, value in own.items():
        if key not in defaults:
            raise InputError(
                f"{quote(key)} is no key. The nearest are {nearest(str(key), defaults)}."
            )
        # "false" in quotes would count as true, and true as a margin of 1.
        if isinstance(defaults[key], bool) != isinstance(value, bool) and value is not None:
            kind = "true or false, with no quotes" if isinstance(defaults[key], bool) else "a value"
            raise InputError(f"{key} takes {kind}, not {quote(value)}.")
    if own.get("quantile", gate["quantile"]) is not None and ids is not None:
        own.setdefault("id", ids)
    options = {key: value for key, value in own.items() if key not in gate}
    # Parsed on their own first, as a condition may be written as a table.
    alone = replace(ReadOptions(), **options)
    reading = replace(reading, **reading.amended({key: getattr(alone, key) for key in options}))
    keywords = {key: own.get(key, default) for key, default in gate.items()}
    if keywords["margin"] is None:
        raise InputError("It needs a margin: how much worse the new run may be, such as 0.01.")
    return reading, keywords


@contextmanager
def in_check(name: str, keys: Mapping[str, bool]) -> Iterator[None]:
    """Name the check in any refusal, and spell options and answers as keys of that check."""
    try:
        with running(ARGUMENTS.get(), keys):
            yield
    except Question as asked:
        # As flags, the answers would change every other check too.
        ways = [line for answer in asked.answers.items() for line in _as_keys(*answer)]
        where = " Answer with these keys in the check." if ways else ""
        question = f"In the check {quote(name)}: {asked.question}{where}"
        raise Question(question, {}, [*asked.details, *ways]) from None
    except InputError as error:
        raise InputError(f"In the check {quote(name)}: {error}") from None


def _as_keys(meaning: str, options: Mapping[str, object]) -> Iterator[str]:
    """Yield an answer's meaning, and then lines to paste into the check."""
    yield f"{meaning}:"
    for key, value in options.items():
        yield f"  # Remove the key {key}." if value is None else f"  {as_key(key, value)}"
