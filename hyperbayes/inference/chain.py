"""What a model family supplies to be fitted without PyMC: a Markov chain and a mode."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from hyperbayes.codes import Codes, Floats


class Batch(NamedTuple):
    """Consecutive draws of one chain."""

    draws: dict[str, Floats]
    """(n, ...) float32 for each of the model's variables, and for `accuracy` (NaN for a worker with no answers)."""
    probabilities: Floats
    """(slots,) the mean over these draws of P(truth | answers, draw)."""


class Chain(Protocol):
    """One Markov chain. Chains run in threads, so the work belongs in kernels, which release the GIL."""

    @property
    def cost(self) -> float:
        """Rough nanoseconds for one iteration, worked out from sizes and never timed. It sets a batch's size."""

    def warm_up(self) -> Iterator[None]:
        """Tune and reach the posterior, yielding often enough (about once a second) for Ctrl-C to be heard."""

    def sample(self, n: int, thin: int) -> Batch:
        """Run n * thin iterations and keep every thin-th."""


def interleaved(chain: Chain, between: Callable[[], None], n: int, thin: int) -> Batch:
    """`chain.sample(n, thin)`, with a call to `between` after each iteration."""
    kept = []
    for i in range(1, n * thin + 1):
        batch = chain.sample(1, 1)
        between()
        if i % thin == 0:
            kept.append(batch)
    draws = {name: np.concatenate([batch.draws[name] for batch in kept]) for name in kept[0].draws}
    return Batch(draws, np.mean([batch.probabilities for batch in kept], axis=0))


class Mode(NamedTuple):
    """A point estimate."""

    values: dict[str, Floats]
    """Each of the model's variables, and `accuracy`."""
    probabilities: Floats
    """(slots,) P(truth | answers, values)."""
    converged: bool
    iterations: int


class Engine(Protocol):
    """A family's kernels, set up for one model and one data set."""

    def __init__(self, model: Any, codes: Codes) -> None:
        """Lay the data out once, for all chains."""

    @staticmethod
    def handles(model: Any) -> bool:
        """Whether the kernels know these priors. If not, PyMC fits the model."""

    def chain(self, rng: np.random.Generator) -> Chain:
        """A chain from a random start of its own."""

    def mode(self, rng: np.random.Generator) -> Mode:
        """The posterior mode."""
