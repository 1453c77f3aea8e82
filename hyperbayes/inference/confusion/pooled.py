"""Pooled Dawid-Skene: the collapsed sampler with a population that moves, and EM under a learned one."""

from __future__ import annotations

import math

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.inference.chain import Mode
from hyperbayes.inference.confusion.layout import Layout, by_slot, lay_out
from hyperbayes.inference.confusion.population import Population, coefficients, update_population
from hyperbayes.inference.confusion.rows import Counts, counts_of, draw_parameters, find_mode
from hyperbayes.inference.confusion.truth import LEAST, draw_votes, sweep
from hyperbayes.inference.confusion.walk import Walk
from hyperbayes.inference.jit import kernel
from hyperbayes.models.base import pick
from hyperbayes.models.dawid_skene import DiagonalPrior
from hyperbayes.models.confusion import expected_accuracy, gold_shares
from hyperbayes.models.pooled_dawid_skene import SCALARS, PooledDawidSkene

_WARM_UP = 100
_START = (8.0, 8.0, 0.6)
_SETTLE, _AVERAGE = 60, 100  # iterations behind a point estimate of the population


class PooledEngine:
    def __init__(self, model: PooledDawidSkene, codes: Codes) -> None:
        self.model, self.codes = model, codes
        self.data, self.gold = lay_out(codes, model.subtypes), gold_shares(codes)
        classes, share = model.prior_counts(codes.max_choices)
        self.class_prior, self.subtype_prior = np.maximum(classes, LEAST), max(share, LEAST)
        self.guided = None
        if not codes.allowed.all():  # gold may overturn the votes, so chains start from plain Dawid-Skene
            rows = DiagonalPrior().matrix(codes.max_choices).repeat(model.subtypes, axis=0)
            self.guided = find_mode(self.data, rows, self.class_prior, self.subtype_prior).by_state

    @staticmethod
    def handles(model: PooledDawidSkene) -> bool:
        return None not in _priors(model)

    def chain(self, rng: np.random.Generator) -> _Chain:
        return _Chain(self, rng)

    def mode(self, rng: np.random.Generator) -> Mode:
        """The population from its marginal posterior, by a short chain, and then the workers' mode under it.

        A joint mode would shrink every worker onto the population. Only subtypes need a random start, so
        without them the chain's seed is fixed and the estimate repeats.
        """
        chain = _Chain(self, rng if self.model.subtypes > 1 else np.random.default_rng(0))
        counts, population = chain.counts, chain.population
        summed = np.zeros((self.codes.n_questions, self.data.width))
        rows, log_scalars = np.zeros_like(population.rows), np.zeros(len(SCALARS))
        settle = _SETTLE * self.model.subtypes
        for i in range(settle + _AVERAGE):
            _iterate(self.data, counts, population, chain.trades if i < settle else 0, summed, chain.rng)
            if i >= settle:
                rows += population.rows / _AVERAGE
                log_scalars += np.log(population.scalars) / _AVERAGE
        n = len(counts.sizes)
        start = np.zeros((len(counts.table) + 1, self.data.width))
        start[:-1, :n] = np.rint(counts.table[:, :n] - counts.row_prior.T[self.data.cell_choice]).clip(0)
        start[-1, :n] = counts.sizes
        scalars = np.exp(log_scalars)
        row_prior = np.maximum(scalars[0] * rows, LEAST)
        found = find_mode(self.data, row_prior, self.class_prior, self.subtype_prior, start)
        values = self.named(found.prevalence, found.subtype_share, scalars, rows, found.rows)
        return Mode(
            values,
            by_slot(found.by_state, self.codes, self.model.subtypes),
            found.converged,
            found.iterations,
        )

    def named(
        self, prevalence: Floats, share: Floats, scalars: Floats, population: Floats, rows: Floats
    ) -> dict[str, Floats]:
        """The model's variables, from the kernels' arrays. All may have a leading axis of draws."""
        *lead, k = prevalence.shape
        state = (k,) if self.model.subtypes == 1 else (k, self.model.subtypes)
        values = self.model.relabel(
            {
                "prevalence": prevalence,
                **({"subtype_share": share.reshape(*lead, *state)} if self.model.subtypes > 1 else {}),
                **{name: scalars[..., i] for i, name in enumerate(SCALARS)},
                "population": population.reshape(*lead, *state, k),
                self.model.row_variable: rows.reshape(*lead, -1, *state, k),
            }
        )
        accuracy = expected_accuracy(prevalence, self.model.class_confusion(values), *self.gold)
        return {**values, "accuracy": accuracy}


def _priors(model: PooledDawidSkene) -> list[tuple[float, float, float] | None]:
    return [coefficients(getattr(model, name), unit=name == "crowd_skill") for name in SCALARS]


class _Chain(Walk):
    def __init__(self, engine: PooledEngine, rng: np.random.Generator) -> None:
        k, subtypes = engine.codes.max_choices, engine.model.subtypes
        self.engine, self.shape = engine, (engine.codes.n_workers, k * subtypes, k)
        update = (
            engine.codes.n_answers
            + 8.0 * len(engine.data.cell_choice) * k * subtypes
            + 60.0 * k * k * subtypes
        )
        super().__init__(
            engine.codes, engine.data, (update, 6.0 * math.prod(self.shape)), _WARM_UP * subtypes, rng
        )
        self.trades = k * subtypes if subtypes > 1 else 0
        concentration, _, skill = _START
        rows = (skill * np.eye(k) + (1 - skill) / k).repeat(subtypes, axis=0)
        self.population = Population(rows, np.array(_START), np.array(_priors(engine.model)))
        state = (
            draw_votes(self.data, rng)
            if engine.guided is None
            else pick(engine.guided, rng).astype(np.uint32)
        )
        self.counts = counts_of(
            self.data, state, concentration * rows, engine.class_prior, engine.subtype_prior
        )

    def run(self, n: int, sweeps: int, summed: Floats) -> dict[str, Floats]:
        _, states, k = self.shape
        widths = (k + states, len(SCALARS), states * k, math.prod(self.shape))
        shares, scalars, population, rows = out = tuple(np.empty((n, width), np.float32) for width in widths)
        _run(self.data, self.counts, self.population, self.trades, sweeps, out, summed, self.rng)
        return self.engine.named(shares[:, :k], shares[:, k:], scalars, population, rows)


@kernel
def _iterate(
    data: Layout,
    counts: Counts,
    population: Population,
    trades: int,
    summed: Floats,
    rng: np.random.Generator,
) -> None:
    state, table, totals, sizes, _, class_prior, subtype_prior = counts
    sweep(data, state, table, totals, sizes, class_prior, subtype_prior, summed, rng)
    update_population(data, counts, population, trades, rng)


@kernel
def _run(
    data: Layout,
    counts: Counts,
    population: Population,
    trades: int,
    sweeps: int,
    out: tuple[Floats, ...],
    summed: Floats,
    rng: np.random.Generator,
) -> None:
    shares, scalars, population_rows, rows = out
    flat = population.rows.reshape(population.rows.size)
    for i in range(len(rows)):
        for _ in range(sweeps):
            _iterate(data, counts, population, trades, summed, rng)
        draw_parameters(data, counts, shares[i], rows[i], rng)
        for j in range(len(population.scalars)):
            scalars[i, j] = population.scalars[j]
        for j in range(len(flat)):
            population_rows[i, j] = flat[j]
