"""Dawid-Skene by collapsed Gibbs sampling, and by EM."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.inference.chain import Batch, Mode
from hyperbayes.inference.confusion.layout import Layout, lay_out
from hyperbayes.inference.confusion.rows import Counts, counts_of, draw_parameters, find_mode, recount
from hyperbayes.inference.confusion.truth import LEAST, draw_votes, sweep
from hyperbayes.inference.jit import kernel
from hyperbayes.models.confusion import expected_accuracy, gold_shares
from hyperbayes.models.dawid_skene import DawidSkene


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
            self.named(found.prevalence, found.rows), found.by_state, found.converged, found.iterations
        )

    def named(self, prevalence: Floats, confusion: Floats) -> dict[str, Floats]:
        accuracy = expected_accuracy(prevalence, confusion, *self.gold)
        return {"prevalence": prevalence, "confusion": confusion, "accuracy": accuracy}


class _Chain:
    def __init__(self, engine: DawidSkeneEngine, rng: np.random.Generator) -> None:
        self.engine, self.rng = engine, rng
        codes, k = engine.codes, engine.codes.max_choices
        state = draw_votes(engine.data, k, rng)
        self.counts = counts_of(engine.data, state, engine.row_prior, engine.class_prior, 1.0)
        self.cost = (codes.n_answers + 5.0 * codes.n_questions) * k + 5.0 * codes.n_workers * k * k

    def warm_up(self) -> Iterator[None]:
        for _ in range(10):
            self.sample(1, 10)
            yield

    def sample(self, n: int, thin: int) -> Batch:
        codes, k = self.engine.codes, self.engine.codes.max_choices
        prevalence = np.empty((n, k), dtype=np.float32)
        rows = np.empty((n, codes.n_workers, k, k), dtype=np.float32)
        summed = np.zeros(codes.n_slots)
        _run(self.engine.data, self.counts, thin, prevalence, rows.reshape(n, -1), summed, self.rng)
        return Batch(self.engine.named(prevalence, rows), summed / (n * thin))


@kernel
def _run(
    data: Layout,
    counts: Counts,
    thin: int,
    shares: Floats,
    rows: Floats,
    out: Floats,
    rng: np.random.Generator,
) -> None:
    recount(data, counts)
    for i in range(len(rows)):
        for _ in range(thin):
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
