"""Measure many things on one sample, pick one, and get a guarantee that survives the pick."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rademacher.core.errors import InputError
    from rademacher.core.scores import Scores
    from rademacher.io.reading import read
    from rademacher.models.evaluation import evaluate
    from rademacher.report.files import save
    from rademacher.tasks.planning import sample_size
    from rademacher.tasks.selection import select

__version__ = "0.1.0"

__all__ = ["InputError", "Scores", "evaluate", "read", "sample_size", "save", "select"]

# Names load on first use, so that `rademacher --help` does not wait for NumPy.
_HOMES = {
    "InputError": "core.errors",
    "Scores": "core.scores",
    "evaluate": "models.evaluation",
    "read": "io.reading",
    "sample_size": "tasks.planning",
    "save": "report.files",
    "select": "tasks.selection",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'rademacher' has no attribute {name!r}")
        return getattr(import_module(f"rademacher.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
