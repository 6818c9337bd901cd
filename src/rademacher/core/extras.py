"""Optional dependencies."""

from importlib.util import find_spec

from rademacher.core.errors import InputError

_EXTRA_WITH = dict.fromkeys(["pandas", "sklearn", "skops"], "sklearn")
_EXTRA_WITH |= {"torch": "torch", "distributed": "dask"}


def require(module: str) -> None:
    """Refuse to go on without an optional package, and say how to get it."""
    if find_spec(module) is None:
        raise InputError(
            f"This needs {module}, which is not installed. "
            f'In your clone of rademacher, run: pip install ".[{_EXTRA_WITH[module]}]"'
        )
