"""The tests that a sampled fit must pass."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.inference.estimate import Diagnostics
from hyperbayes.inference.mixing import mixing

RHAT_MOST = 1.01
RHAT_ALL = 1.05
MOST = 0.99
DISPUTE = 0.3
"""Chains dispute a question when their probabilities for one of its choices are this far apart."""
DISAGREEMENT = "The chains disagree on the labels of {:,} questions."
_LOCAL_DIMS = {"worker", "question", "option"}


class ConvergenceWarning(UserWarning):
    """A fit stopped before it could be trusted."""


@dataclass(frozen=True)
class Rule:
    """When chains have run long enough."""

    codes: Codes
    """The questions whose labels the chains must agree on."""
    ess: float = 400
    """The bulk ESS to reach."""
    labels_only: bool = False
    """Whether to stop as soon as the chains agree on the labels, whatever else fails."""
    decode: Callable[[Floats], Floats] = np.asarray
    """From one chain's probabilities to those of `codes`, where the two differ."""

    def too_many(self, disputed: int) -> bool:
        return disputed > (1 - MOST) * self.codes.n_questions

    def is_met(self, diagnostics: Diagnostics) -> bool:
        return not self.too_many(diagnostics.disputed) if self.labels_only else diagnostics.converged

    def judge(self, watched: Floats, probabilities: Floats, iterations: int) -> tuple[Diagnostics, float]:
        """The verdict on draws (chain, draw, P) and probabilities (chain, slots).

        With it comes a guess at how many times longer the chains need to be.
        """
        ess, rhat = (figure[~np.isnan(figure)] for figure in mixing(watched))
        min_ess, max_rhat = (float(ess.min()), float(rhat.max())) if len(ess) else (np.nan, np.nan)
        problems, growth = [], 1.0
        if watched.shape[1] < 4:
            problems.append("There are too few draws to judge.")
        if len(ess):
            if min_ess < self.ess:
                problems.append(f"{(ess < self.ess).sum():,} parameters have a bulk ESS below {self.ess:g}.")
            most = float(np.quantile(rhat, MOST, method="inverted_cdf"))
            if most > RHAT_MOST or max_rhat > RHAT_ALL:
                problems.append(f"{(rhat > RHAT_MOST).sum():,} of {len(rhat):,} parameters have R-hat above 1.01.")
            growth = max(self.ess / min_ess, (most - 1) / (RHAT_MOST - 1), (max_rhat - 1) / (RHAT_ALL - 1))
        spread = np.ptp([self.decode(chain) for chain in probabilities], axis=0)
        disputed = int((self.codes.question_max(spread) > DISPUTE).sum())
        if self.too_many(disputed):
            problems.append(DISAGREEMENT.format(disputed))
            growth = max(growth, 2.0)
        separate = bool(problems) and max_rhat > 1.1 and _each_has_settled(watched)
        if separate:
            problems.append("Each chain has settled, but not in the same place: the posterior has separate modes.")
        return Diagnostics(tuple(problems), min_ess, max_rhat, disputed, separate, iterations=iterations), growth


def _each_has_settled(watched: Floats) -> bool:
    """Whether most chains pass on their own. One that crossed between modes does not."""
    rhats = [mixing(chain[None]).rhat for chain in watched]
    return bool(np.median([np.max(rhat, initial=1, where=~np.isnan(rhat)) for rhat in rhats]) < RHAT_ALL)


def watched_names(variables: Mapping[str, tuple[str, ...]]) -> list[str]:
    """The workers' accuracies and the global parameters."""
    return ["accuracy", *(name for name, dims in variables.items() if _LOCAL_DIMS.isdisjoint(dims))]


def side_by_side(draws: Mapping[str, Floats], names: list[str]) -> Floats:
    """(chain, draw, P) of the named variables."""
    return np.concatenate([draws[name].reshape(*draws[name].shape[:2], -1) for name in names], axis=2)
