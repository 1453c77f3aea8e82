"""What the family's chains have in common."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.inference.chain import Batch
from hyperbayes.inference.confusion.layout import Layout, by_choice

_STEP_NANOSECONDS = 3e8


class Walk:
    """A chain whose subclass states `run`."""

    def __init__(
        self, codes: Codes, data: Layout, parameters: int, warm_up: int, rng: np.random.Generator
    ) -> None:
        self.data, self.rng, self._warm_up = data, rng, warm_up
        states = codes.max_choices * data.subtypes
        self.cost = (codes.n_answers + 5.0 * codes.n_questions) * (states + 2) / 2 + 8.0 * parameters

    def run(self, n: int, thin: int, summed: Floats) -> dict[str, Floats]:
        """n draws, `thin` sweeps apart. Each sweep adds the states' probabilities to `summed`."""
        raise NotImplementedError

    def warm_up(self) -> Iterator[None]:
        step = max(1, int(_STEP_NANOSECONDS / self.cost))
        for done in range(0, self._warm_up, step):
            self.sample(1, min(step, self._warm_up - done))
            yield

    def sample(self, n: int, thin: int) -> Batch:
        summed = np.zeros(self.data.offset[-1])
        draws = self.run(n, thin, summed)
        return Batch(draws, by_choice(summed, self.data) / (n * thin))
