"""What the family's chains have in common."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.inference.chain import Batch
from hyperbayes.inference.confusion.layout import Layout, by_slot

_STEP_NANOSECONDS = 3e8  # of warm-up, between chances to hear Ctrl-C
_ITERATION_NANOSECONDS = 2e6  # no more sweeps are added to an iteration than fit in this
_MOST_SWEEPS = 16
_TRIAL = 40
_SLUGGISH = 0.6  # a correlation between successive draws


class Walk:
    """A chain whose subclass states `run`.

    An iteration starts as one sweep, and doubles while draws follow each other too closely. That can happen
    only four times, so the chain's limit is still the posterior.
    """

    def __init__(
        self, codes: Codes, data: Layout, work: tuple[float, float], warm_up: int, rng: np.random.Generator
    ) -> None:
        """`work` is the nanoseconds that the subclass adds to each sweep, and to each draw."""
        self.codes, self.data, self.rng, self._warm_up = codes, data, rng, warm_up
        self._sweep_cost = (codes.n_answers + 6.0 * codes.n_questions) * data.width / 4 + work[0]
        self._draw_cost, self.sweeps = work[1], 1

    @property
    def cost(self) -> float:
        return self.sweeps * self._sweep_cost + self._draw_cost

    def run(self, n: int, sweeps: int, summed: Floats) -> dict[str, Floats]:
        """n draws, `sweeps` apart. Each sweep adds the states' probabilities to `summed` (Q, width)."""
        raise NotImplementedError

    def warm_up(self) -> Iterator[None]:
        step = max(1, int(_STEP_NANOSECONDS / self._sweep_cost))
        for done in range(0, self._warm_up, step):
            self.sample(1, min(step, self._warm_up - done))
            if done + step < self._warm_up:
                yield
        tried = 0
        while tried < self.sweeps and self._may_lengthen:
            tried = self.sweeps
            self.sample(_TRIAL, 1)

    def sample(self, n: int, thin: int) -> Batch:
        summed, sweeps = np.zeros((self.codes.n_questions, self.data.width)), thin * self.sweeps
        draws = self.run(n, sweeps, summed)
        if n >= _TRIAL and self._may_lengthen and _is_sluggish(draws):
            self.sweeps *= 2
        return Batch(draws, by_slot(summed, self.codes, self.data.subtypes) / (n * sweeps))

    @property
    def _may_lengthen(self) -> bool:
        return self.sweeps < _MOST_SWEEPS and 2 * self.cost < _ITERATION_NANOSECONDS


def _is_sluggish(draws: dict[str, Floats]) -> bool:
    """Whether successive draws of some accuracy or prevalence are clearly more alike than `_SLUGGISH`."""
    x = np.hstack([draws[name] for name in ("accuracy", "prevalence") if name in draws])
    bound = _SLUGGISH + 1 / np.sqrt(len(x))
    return bool(np.any(np.square(np.diff(x, axis=0)).mean(axis=0) < 2 * (1 - bound) * x.var(axis=0)))
