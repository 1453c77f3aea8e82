"""The closed form behind the paper's Figure 4."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binom

from ..codes import Floats


def majority_accuracy(accuracy: ArrayLike, redundancy: ArrayLike) -> Floats:
    """The probability that a majority vote on two classes is right. The arguments broadcast.

    Each of `redundancy` workers is right with probability `accuracy`, independently. A coin settles a tie, so
    an even number of workers does no better than one fewer.

    >>> majority_accuracy(0.6, [1, 2, 3]).round(3).tolist()
    [0.6, 0.6, 0.648]
    """
    p, n = np.asarray(accuracy, dtype=float), np.asarray(redundancy)
    if not ((p >= 0) & (p <= 1)).all():
        raise ValueError(f"accuracy must lie between 0 and 1, not {accuracy!r}. Write 90% as 0.9.")
    if not ((n >= 1) & (n % 1 == 0)).all():
        raise ValueError(f"redundancy must be whole numbers, 1 or more, not {redundancy!r}.")
    return binom.sf(n // 2, n, p) + binom.pmf(n / 2, n, p) / 2
