"""Import an optional dependency, or say how to install it."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, which comes with the package's `extra`.

    >>> require("json", extra="dask").dumps([1])
    '[1]'
    """
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'This needs {error.name}, which is optional. In a clone of hyperbayes, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
