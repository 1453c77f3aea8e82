"""Sends a model and a method to the code that runs them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from hyperbayes.answers import Answers
from hyperbayes.codes import Codes, Floats
from hyperbayes.inference import mcmc, point
from hyperbayes.inference.convergence import Rule
from hyperbayes.inference.engines import engine_for
from hyperbayes.inference.estimate import Estimate
from hyperbayes.inference.settings import Sampling
from hyperbayes.models.base import GenerativeModel, Model
from hyperbayes.models.majority_vote import MajorityVote


@dataclass(frozen=True)
class Procedure:
    """A model with everything that the user said about how to fit it."""

    model: Model
    answers: Answers
    method: str
    sampling: Sampling
    ess: float
    seed: int

    def run(self, codes: Codes, rule: Rule | None = None) -> Estimate:
        """The posterior, its mode or the vote."""
        model, seed = self.model, self._seed_sequence()
        if isinstance(model, MajorityVote):
            return point.from_votes(codes, model.shares(codes))
        assert isinstance(model, GenerativeModel)
        rule = rule or Rule(codes, self.ess)
        engine: Any = None if self.method == "nuts" else engine_for(model, codes)
        if engine is not None and self.method == "map":
            return point.from_mode(engine.mode(np.random.default_rng(seed)))
        if engine is not None:
            start = partial(engine.chain, rough=True) if rule.labels_only else engine.chain
            return mcmc.sample(start, model.variables(codes), rule, self.sampling, seed)
        from hyperbayes.inference import nuts

        if self.method == "map":
            return point.from_mode(nuts.mode(model, codes, self._sizes(codes), np.random.default_rng(seed)))
        return nuts.sample(model, codes, self._sizes(codes), rule, self.sampling, seed)

    def run_given_truths(self, codes: Codes, truths: Floats) -> Estimate:
        """The parameters, when the truths have the probabilities `truths` (slots,) and the answers cannot move them."""
        model, seed, rule = self.model, self._seed_sequence(), Rule(codes, self.ess)
        if not isinstance(model, GenerativeModel):
            return point.from_votes(codes, truths)
        if self.method == "map":
            return replace(self.run(replace(codes, allowed=codes.winners(truths) > 0)), probabilities=truths)
        engine: Any = None if self.method == "nuts" else engine_for(model, codes)
        if engine is not None:
            estimate = mcmc.sample(
                partial(engine.chain, truths=truths), model.variables(codes), rule, self.sampling, seed
            )
        else:
            from hyperbayes.inference import nuts

            estimate = nuts.sample_given_truths(model, codes, self._sizes(codes), truths, rule, self.sampling, seed)
        return replace(estimate, probabilities=truths)

    def _seed_sequence(self) -> np.random.SeedSequence:
        # A stream apart from the one that forms hyper questions, which takes the seed as it is.
        return np.random.SeedSequence(self.seed, spawn_key=(0,))

    def _sizes(self, codes: Codes) -> dict[str, int]:
        sizes = {dim: len(values) for dim, values in self.model.coords(self.answers).items()}
        return {**sizes, "question": codes.n_questions, "option": codes.n_slots}
