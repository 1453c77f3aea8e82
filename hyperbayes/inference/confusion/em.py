"""EM with squared extrapolation (Varadhan and Roland 2008), for any model of the family."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hyperbayes.codes import Floats

Step = Callable[[Floats], tuple[Floats, float]]
"""Expected counts -> the next ones, and the log posterior of the parameters that the first imply."""

_PLAIN_STEPS = 4  # the first steps choose the mode, so they are left as they are
_MOST_STEPS = 3000
_TOLERANCE = 1e-4


def climb(step: Step, counts: Floats) -> tuple[Floats, bool, int]:
    """The fixed point of `step` near `counts`, whether it was reached, and in how many steps.

    It is reached when a step moves no count n by more than 1e-4 √(n + 1): that share of its sampling error.
    """
    for _ in range(_PLAIN_STEPS):
        counts, _ = step(counts)
    steps, reach = _PLAIN_STEPS, 4.0
    while steps < _MOST_STEPS:
        once, _ = step(counts)
        weight = 1 / np.sqrt(once + 1)
        change = once - counts
        scaled = change * weight
        if max(scaled.max(), -scaled.min()) < _TOLERANCE:
            return once, True, steps + 1
        twice, height = step(once)
        bend = twice - once - change
        weight *= bend
        length = min(max(np.sqrt(_square(scaled) / max(_square(weight), 1e-300)), 1.0), reach)
        leap = np.maximum(counts + 2 * length * change + length**2 * bend, 0.1 * twice)
        landed, leap_height = step(leap)
        steps += 3
        if leap_height >= height:
            counts, reach = landed, reach * (4 if length == reach else 1)
        else:
            counts, reach = twice, max(length / 4, 1.0)
    return counts, False, steps


def _square(x: Floats) -> float:
    return float(np.einsum("i,i", x, x))  # BLAS would round differently with more threads
