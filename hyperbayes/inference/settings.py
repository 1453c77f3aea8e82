"""How long, and on how many cores, to sample."""

from __future__ import annotations

import os
from dataclasses import dataclass

MAX_ITERATIONS = 20_000


@dataclass(frozen=True)
class Sampling:
    chains: int = 4
    draws: int | None = None
    """A fixed number for each chain, or None to go on until the rule is met."""
    first: int = 300
    """Iterations before the first test."""
    max_iterations: int = MAX_ITERATIONS
    cores: int | None = None
    progress: bool = True

    @property
    def threads(self) -> int:
        available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(self.chains, self.cores or available or 1)
