"""Dawid-Skene by collapsed Gibbs sampling, and by EM."""

from __future__ import annotations

import math

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.inference.chain import Mode
from hyperbayes.inference.confusion.layout import Layout, by_slot, lay_out
from hyperbayes.inference.confusion.rows import Counts, counts_of, draw_parameters, find_mode, recount
from hyperbayes.inference.confusion.truth import LEAST, draw_votes, sweep
from hyperbayes.inference.confusion.walk import Walk
from hyperbayes.inference.jit import kernel
from hyperbayes.models.confusion import expected_accuracy, gold_shares
from hyperbayes.models.dawid_skene import DawidSkene

_WARM_UP = 30


class DawidSkeneEngine:
    def __init__(self, model: DawidSkene, codes: Codes) -> None:
        self.codes, self.data, self.gold = codes, lay_out(codes), gold_shares(codes)
        self.class_prior, self.row_prior = (
            np.maximum(a, LEAST) for a in model.prior_counts(codes.max_choices)
        )

    @staticmethod
    def handles(model: DawidSkene) -> bool:
        return True

    def chain(self, rng: np.random.Generator) -> _Chain:
        return _Chain(self, rng)

    def mode(self, rng: np.random.Generator) -> Mode:
        found = find_mode(self.data, self.row_prior, self.class_prior, 1.0)
        return Mode(
            self.named(found.prevalence, found.rows),
            by_slot(found.by_state, self.codes, 1),
            found.converged,
            found.iterations,
        )

    def named(self, prevalence: Floats, confusion: Floats) -> dict[str, Floats]:
        accuracy = expected_accuracy(prevalence, confusion, *self.gold)
        return {"prevalence": prevalence, "confusion": confusion, "accuracy": accuracy}


class _Chain(Walk):
    def __init__(self, engine: DawidSkeneEngine, rng: np.random.Generator) -> None:
        self.engine, k = engine, engine.codes.max_choices
        self.shape = (engine.codes.n_workers, k, k)
        super().__init__(engine.codes, engine.data, (0.0, 6.0 * math.prod(self.shape)), _WARM_UP, rng)
        self.counts = counts_of(
            self.data, draw_votes(self.data, rng), engine.row_prior, engine.class_prior, 1.0
        )

    def run(self, n: int, sweeps: int, summed: Floats) -> dict[str, Floats]:
        prevalence, rows = np.empty((n, self.shape[1]), np.float32), np.empty((n, *self.shape), np.float32)
        _run(self.data, self.counts, sweeps, prevalence, rows.reshape(n, -1), summed, self.rng)
        return self.engine.named(prevalence, rows)


@kernel
def _run(
    data: Layout,
    counts: Counts,
    sweeps: int,
    shares: Floats,
    rows: Floats,
    out: Floats,
    rng: np.random.Generator,
) -> None:
    recount(data, counts)
    for i in range(len(rows)):
        for _ in range(sweeps):
            sweep(
                data,
                counts.state,
                counts.table,
                counts.totals,
                counts.sizes,
                counts.class_prior,
                1.0,
                out,
                rng,
            )
        draw_parameters(data, counts, shares[i], rows[i], rng)
