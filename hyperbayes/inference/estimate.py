"""What every method of inference returns, still in integer codes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from hyperbayes.codes import Floats


@dataclass(frozen=True)
class Diagnostics:
    """Whether a fit converged, and why not. The figures are NaN for a point estimate."""

    problems: tuple[str, ...] = ()
    """A sentence for each test that failed."""
    min_ess: float = np.nan
    """The least bulk ESS among the workers' accuracies and the global parameters."""
    max_rhat: float = np.nan
    """The largest rank-normalised R-hat among them."""
    disputed: int = 0
    """How many questions the chains disagree on."""
    separate_modes: bool = False
    """Whether each chain settled, but in different places."""
    divergences: int = 0
    iterations: int = 0
    """Of each chain after warm-up, or of the optimiser."""

    @property
    def converged(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        verdict = "Converged" if self.converged else "Not converged"
        figures = [f"{self.iterations:,} iterations"] if self.iterations else []
        if np.isfinite(self.min_ess):
            figures += [f"least bulk ESS {self.min_ess:,.0f}", f"largest R-hat {self.max_rhat:.3f}"]
        return " ".join([f"{verdict} ({', '.join(figures)})." if figures else f"{verdict}.", *self.problems])


@dataclass(frozen=True, eq=False)
class Estimate:
    method: Literal["mcmc", "nuts", "map", "vote"]
    """What ran, which can differ from what was asked for."""
    probabilities: Floats
    """(slots,) of each choice being the truth."""
    draws: dict[str, Floats]
    """(chain, draw, ...) for each variable and `accuracy`. A point estimate is one chain of one draw."""
    means: dict[str, Floats]
    """Each variable's mean over all the draws, those thinned away included."""
    diagnostics: Diagnostics
    stride: int = 1
    """On large data the bulky variables hold only the draws 0, stride, 2 * stride, ... of the others."""
    sample_stats: dict[str, np.ndarray] = field(default_factory=dict)
    """(chain, draw) from NUTS."""

    @property
    def is_sampled(self) -> bool:
        return self.method in ("mcmc", "nuts")

    @property
    def n_draws(self) -> int:
        """Of each chain, before the bulky variables are thinned."""
        return self.draws["accuracy"].shape[1]

    @property
    def complete(self) -> dict[str, Floats]:
        """(chain, draw, ...) of every variable, at the draws where all of them were kept."""
        return {k: v[:, :: self.stride] if v.shape[1] == self.n_draws else v for k, v in self.draws.items()}

    def each_draw(self, at_most: int | None = None) -> Iterator[dict[str, Floats]]:
        """Complete draws as float64, chain after chain, evenly spaced if there are more than `at_most`."""
        complete = self.complete
        chains, length = complete["accuracy"].shape[:2]
        total = chains * length
        for i in np.linspace(0, total - 1, min(total, at_most or total)).round().astype(int):
            yield {name: np.asarray(v[i // length, i % length], dtype=float) for name, v in complete.items()}
