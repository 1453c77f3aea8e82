"""Checks of the lists of numbers that a study, a forecast and a plan take."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np


def numbers(values: Any, name: str) -> list[float]:
    """One number or several distinct ones, as a list."""
    listed = list(values) if isinstance(values, Iterable) else [values]
    array = np.asarray(listed)
    if array.ndim != 1 or array.size == 0 or array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise ValueError(f"{name} must be one number or a list of them, not {values!r}.")
    if len(np.unique(array)) < len(array):
        raise ValueError(f"{name} holds a value twice: {array.tolist()}. Give each once.")
    return array.astype(float).tolist()


def counts(values: Any, name: str) -> list[int]:
    """One positive whole number or several distinct ones, as a list.

    >>> counts(range(1, 6, 2), "redundancies"), counts(6e3, "budgets")
    ([1, 3, 5], [6000])
    """
    listed = numbers(values, name)
    if bad := [value for value in listed if value < 1 or value % 1]:
        raise ValueError(f"{name} must be whole numbers, 1 or more, not {', '.join(f'{v:g}' for v in bad[:5])}.")
    return [int(value) for value in listed]
