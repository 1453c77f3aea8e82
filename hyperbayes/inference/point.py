"""Point estimates, in the same form as sampled ones."""

from __future__ import annotations

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.inference.chain import Mode
from hyperbayes.inference.estimate import Diagnostics, Estimate


def from_mode(mode: Mode) -> Estimate:
    problems = () if mode.converged else ("The optimiser stopped short of a mode.",)
    draws = {name: np.asarray(value)[None, None] for name, value in mode.values.items()}
    return Estimate("map", mode.probabilities, draws, mode.values, Diagnostics(problems, iterations=mode.iterations))


def from_votes(codes: Codes, shares: Floats) -> Estimate:
    """`shares` (slots,) as the probabilities, and agreement with the winners as accuracy."""
    accuracy = codes.worker_mean(codes.winners(shares)[codes.slot])
    return Estimate("vote", shares, {"accuracy": accuracy[None, None]}, {"accuracy": accuracy}, Diagnostics())
