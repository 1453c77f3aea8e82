"""Dawid-Skene by collapsed Gibbs sampling, and by EM."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.inference.chain import Mode
from hyperbayes.inference.confusion.layout import Layout, by_slot, lay_out
from hyperbayes.inference.confusion.rows import Counts, counts_of, draw_parameters, find_mode, recount
from hyperbayes.inference.confusion.truth import LEAST, draw_votes, sweep
from hyperbayes.inference.confusion.walk import Walk
from hyperbayes.inference.fastmath import log
from hyperbayes.inference.jit import kernel
from hyperbayes.inference.variates import log_gamma
from hyperbayes.models.confusion import expected_accuracy, gold_shares
from hyperbayes.models.dawid_skene import DawidSkene

_WARM_UP = 30
_TELLING = 0.5  # a prior that favours the diagonal by less does not name the classes, so the votes do


class DawidSkeneEngine:
    def __init__(self, model: DawidSkene, codes: Codes) -> None:
        self.codes, self.data, self.gold = codes, lay_out(codes), gold_shares(codes)
        self.class_prior, self.row_prior = (np.maximum(a, LEAST) for a in model.prior_counts(codes.max_choices))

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
        self.swap_rate = float(np.clip(400 / self.cost, 0.01, 0.5))  # a swap costs about two sweeps
        self.counts = counts_of(self.data, draw_votes(self.data, rng), engine.row_prior, engine.class_prior, 1.0)

    def warm_up(self) -> Iterator[None]:
        self.sample(1, 5)
        for _ in range(min(self.shape[1] ** 2 - 1, _WARM_UP)):
            _swap(self.data, self.counts, self.rng)
        yield from super().warm_up()

    def run(self, n: int, sweeps: int, summed: Floats) -> dict[str, Floats]:
        prevalence, rows = np.empty((n, self.shape[1]), np.float32), np.empty((n, *self.shape), np.float32)
        _run(self.data, self.counts, sweeps, self.swap_rate, prevalence, rows.reshape(n, -1), summed, self.rng)
        return self.engine.named(prevalence, rows)


@kernel
def _log_posterior(counts: Counts, a: int, b: int) -> float:
    """The terms of log P(states, answers) that change when the classes a and b exchange questions."""
    total = 0.0
    for s in (a, b):
        total += log_gamma(counts.class_prior[s] + counts.sizes[s])
        for cell in range(len(counts.table)):
            total += log_gamma(counts.table[cell, s])
        for w in range(len(counts.totals)):
            total -= log_gamma(counts.totals[w, s])
    return total


@kernel
def _swap(data: Layout, counts: Counts, rng: np.random.Generator) -> None:
    """Propose that two classes exchange all their questions but the gold ones.

    One question at a time would not cross between such mirror images, of which the prior or gold prefers one.
    """
    k = len(counts.sizes)
    a = int(rng.random() * k)
    b = (a + 1 + int(rng.random() * (k - 1))) % k
    if abs(counts.row_prior[a, a] - counts.row_prior[b, a]) < _TELLING:
        return
    level = _log_posterior(counts, a, b) + log(rng.random())
    for undoing in range(2):
        for q in range(len(counts.state)):
            if data.last[q] - data.first[q] == k and (counts.state[q] == a or counts.state[q] == b):
                counts.state[q] = a + b - counts.state[q]
        recount(data, counts)
        if undoing or _log_posterior(counts, a, b) > level:
            return


@kernel
def _run(
    data: Layout,
    counts: Counts,
    sweeps: int,
    swap_rate: float,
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
            if rng.random() < swap_rate:
                _swap(data, counts, rng)
        draw_parameters(data, counts, shares[i], rows[i], rng)
