"""Parallel tempering, for small posteriors whose modes a chain seldom crosses between.

When two groups of workers could each be the experts, the valley between the two readings is deep. With the
likelihood raised to a power below one it is shallow. Hot copies of a chain cross it, and swaps hand the crossing
down to the cold chain, whose draws alone are kept.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Protocol, Self, runtime_checkable

import numpy as np

from hyperbayes.codes import Floats
from hyperbayes.inference.chain import Batch, Chain, interleaved

_HOTTEST = 0.55
_MOST_RUNGS = 12


@runtime_checkable
class Heatable(Chain, Protocol):
    @property
    def position(self) -> Floats:
        """All the values, in an array that may be overwritten between iterations."""

    @property
    def log_likelihood(self) -> float:
        """At power one, after the last iteration, up to a constant."""

    def heated(self, power: float) -> Self | None:
        """A copy that raises the likelihood to `power`, or None if that has no meaning."""

    def advance(self, n: int) -> object:
        """Iterate, keeping nothing."""


def tempered(chain: Chain, rng: np.random.Generator) -> Ladder | None:
    """The chain with hotter companions, or None if it cannot be heated or would need too many."""
    if not isinstance(chain, Heatable):
        return None
    # The log likelihood varies by about sqrt(values / 2). Rungs this far apart swap about two times in five.
    gap = 1.3 / math.sqrt(len(chain.position) / 2)
    n_hot = math.ceil(-math.log(_HOTTEST) / gap)
    if n_hot >= _MOST_RUNGS:
        return None
    powers = [float(power) for power in np.geomspace(1, _HOTTEST, n_hot + 1)]
    hot = [copy for power in powers[1:] if (copy := chain.heated(power))]
    return Ladder([chain, *hot], powers, rng) if hot else None


class Ladder:
    def __init__(self, rungs: list[Heatable], powers: list[float], rng: np.random.Generator) -> None:
        self._rungs, self._rng = rungs, rng
        self._pairs = list(zip(pairwise(rungs), -np.diff(powers), strict=True))
        self._iterations = 0

    @property
    def cost(self) -> float:
        return sum(rung.cost for rung in self._rungs)

    def warm_up(self) -> Iterator[None]:
        for rung in self._rungs[1:]:
            yield from rung.warm_up()
        self.sample(1, 20 * len(self._rungs))

    def sample(self, n: int, thin: int) -> Batch:
        return interleaved(self._rungs[0], self._swap, n, thin)

    def _swap(self) -> None:
        for rung in self._rungs[1:]:
            rung.advance(1)
        # Even pairs and odd pairs in turn, which moves a position along the ladder without doubling back.
        self._iterations += 1
        for (colder, hotter), gap in self._pairs[self._iterations % 2 :: 2]:
            if gap * (hotter.log_likelihood - colder.log_likelihood) > -self._rng.standard_exponential():
                colder.position[:], hotter.position[:] = hotter.position.copy(), colder.position.copy()
