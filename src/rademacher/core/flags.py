"""Options as messages name them: flags in a command, keywords in Python, and keys in a check.

Call these while a message is being made. At import, nobody knows yet who will read it.
"""

import functools
import json
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any, TypeVar

_Value = TypeVar("_Value")
_OTHER_FLAGS = {"rng": "--seed", "kind": "--class", "function_class": "--class"}

ARGUMENTS: ContextVar[tuple[str, ...]] = ContextVar("arguments", default=())
"""What the running command was given. Empty in a call from Python."""
_KEYS: ContextVar[Mapping[str, bool]] = ContextVar("keys", default=MappingProxyType({}))
"""The keys that the running check of a suite could have, and whether it has each."""


@contextmanager
def running(arguments: tuple[str, ...], keys: Mapping[str, bool] | None = None) -> Iterator[None]:
    """Have messages speak to whoever typed these arguments, and wrote a check with these keys."""
    outer_arguments, outer_keys = ARGUMENTS.set(arguments), _KEYS.set(keys or {})
    try:
        yield
    finally:
        ARGUMENTS.reset(outer_arguments)
        _KEYS.reset(outer_keys)


def for_this_caller(function: Callable[..., _Value]) -> Callable[..., _Value]:
    """Return `function` for another thread or machine, where it names options as it would here."""
    return functools.partial(_call, ARGUMENTS.get(), dict(_KEYS.get()), function)


def _call(
    arguments: tuple[str, ...], keys: dict[str, bool], function: Callable[..., _Value], *given: Any
) -> _Value:
    with running(arguments, keys):
        return function(*given)


def option(keyword: str, value: object = None, *, like: str = "") -> str:
    """Return an option for the reader to give: `--missing drop`, or `missing='drop'`.

    With no value it is `--id` or `id=`. `like` has words that stand for values, as "LOW HIGH" does.
    """
    if keyword in _KEYS.get():
        return as_key(keyword, value, like=like)
    if ARGUMENTS.get():
        if value is None:
            return f"{flag(keyword)} {like}".strip()
        return shlex.join(flag_words(keyword, value))
    if value is None:
        return f"{keyword}=({', '.join(like.split())})" if " " in like else f"{keyword}={like}"
    return f"{keyword}={value!r}"


def as_key(keyword: str, value: object, *, like: str = "") -> str:
    """Return an option as a file of checks has it: `missing = "drop"`."""
    if value is not None:
        return f"{keyword} = {json.dumps(value, ensure_ascii=False, default=str)}"
    if not like:
        return f"the key {keyword!r}"
    return f"{keyword} = [{', '.join(like.split())}]" if " " in like else f"{keyword} = {like}"


def as_given(name: str) -> str:
    """Return a value's name as its flag, if the value came from that flag, and else as it is."""
    typed = {argument.partition("=")[0] for argument in ARGUMENTS.get()}
    return flag(name) if flag(name) in typed and not _KEYS.get().get(name) else name


def flag(keyword: str) -> str:
    """Return the flag that stands for a keyword."""
    return _OTHER_FLAGS.get(keyword, "--" + keyword.replace("_", "-"))


def flag_words(keyword: str, value: object) -> Iterator[str]:
    """Spell a keyword as arguments. A list repeats its flag, and a tuple is one flag's values."""
    for each in value if isinstance(value, list) else [value]:
        if each is None:
            continue
        if each is True:
            yield flag(keyword)
        elif isinstance(each, tuple):
            yield from (flag(keyword), *map(str, each))
        elif str(each).startswith("-"):
            yield f"{flag(keyword)}={each}"
        else:
            yield from (flag(keyword), str(each))
