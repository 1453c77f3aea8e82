"""Pooled Dawid-Skene: the collapsed sampler with a population that moves, and EM under a learned one."""

from __future__ import annotations

import math

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.inference.chain import Mode
from hyperbayes.inference.confusion.layout import Layout, by_slot, lay_out
from hyperbayes.inference.confusion.marginal import learn
from hyperbayes.inference.confusion.population import (
    CONCENTRATION,
    Population,
    coefficients,
    update_concentration,
    update_rows,
)
from hyperbayes.inference.confusion.rows import (
    Counts,
    add_prior,
    count_answers,
    counts_of,
    draw_parameters,
    find_mode,
)
from hyperbayes.inference.confusion.subtypes import update_folded
from hyperbayes.inference.confusion.truth import LEAST, draw_votes, sweep
from hyperbayes.inference.confusion.walk import Walk
from hyperbayes.inference.jit import kernel
from hyperbayes.models.base import pick
from hyperbayes.models.confusion import expected_accuracy, gold_shares
from hyperbayes.models.dawid_skene import DiagonalPrior
from hyperbayes.models.pooled_dawid_skene import SCALARS, PooledDawidSkene

_WARM_UP = 100
_START = (8.0, 8.0, 0.6)


class PooledEngine:
    def __init__(self, model: PooledDawidSkene, codes: Codes) -> None:
        self.model, self.codes = model, codes
        self.data, self.gold = lay_out(codes, model.subtypes), gold_shares(codes)
        classes, share = model.prior_counts(codes.max_choices)
        self.class_prior, self.subtype_prior = np.maximum(classes, LEAST), max(share, LEAST)
        self.guide = None
        if not codes.allowed.all():  # gold may overturn the votes, so fits start from plain Dawid-Skene
            rows = DiagonalPrior().matrix(codes.max_choices).repeat(model.subtypes, axis=0)
            self.guide = find_mode(self.data, rows, self.class_prior, self.subtype_prior)

    @staticmethod
    def handles(model: PooledDawidSkene) -> bool:
        return None not in _priors(model)

    def chain(self, rng: np.random.Generator) -> _Chain:
        return _Chain(self, rng)

    def mode(self, rng: np.random.Generator) -> Mode:
        population = self.population()
        found = find_mode(
            self.data,
            population.scalars[CONCENTRATION] * population.rows,
            self.class_prior,
            self.subtype_prior,
            self.guide.counts if self.guide else None,
            lambda answers: learn(self.data, answers, population),
        )
        values = self.named(found.prevalence, found.subtype_share, population.scalars, population.rows, found.rows)
        probabilities = by_slot(found.by_state, self.codes, self.model.subtypes)
        return Mode(values, probabilities, found.converged, found.iterations)

    def population(self) -> Population:
        """Where the population starts. Its subtypes run from easy to hard."""
        k, subtypes = self.codes.max_choices, self.model.subtypes
        skill = np.tile(np.linspace(1, 0.2, subtypes + 2)[1:-1], k)[:, None]
        rows = skill * np.eye(k).repeat(subtypes, axis=0) + (1 - skill) / k
        return Population(rows, np.log(rows), np.array(_START), np.array(_priors(self.model)))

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
        update = engine.codes.n_answers + 8.0 * len(engine.data.cell_choice) * k * subtypes + 60.0 * k * k * subtypes
        super().__init__(engine.codes, engine.data, (update, 6.0 * math.prod(self.shape)), _WARM_UP * subtypes, rng)
        self.population, guide = engine.population(), engine.guide
        state = pick(guide.by_state, rng).astype(np.uint32) if guide else draw_votes(self.data, rng)
        row_prior = self.population.scalars[CONCENTRATION] * self.population.rows
        self.counts = counts_of(self.data, state, row_prior, engine.class_prior, engine.subtype_prior)

    def run(self, n: int, sweeps: int, summed: Floats) -> dict[str, Floats]:
        _, states, k = self.shape
        widths = (k + states, len(SCALARS), states * k, math.prod(self.shape))
        shares, scalars, population, rows = out = tuple(np.empty((n, width), np.float32) for width in widths)
        _run(
            self.data,
            self.counts,
            self.population,
            self.data.subtypes > 1 or None,
            sweeps,
            out,
            summed,
            self.rng,
        )
        return self.engine.named(shares[:, :k], shares[:, k:], scalars, population, rows)


@kernel
def _iterate(
    data: Layout,
    counts: Counts,
    population: Population,
    folded: bool | None,
    summed: Floats,
    rng: np.random.Generator,
) -> None:
    """A sweep, then the population. `folded` is None without subtypes, so that Numba skips their kernels."""
    state, table, totals, sizes, row_prior, class_prior, subtype_prior = counts
    sweep(data, state, table, totals, sizes, class_prior, subtype_prior, summed, rng)
    count_answers(data, counts)
    tables = update_concentration(data, table, population, rng)
    if folded is None:
        update_rows(population, tables, rng)
    else:
        update_folded(population, tables, rng)
    rows = population.rows
    for s in range(rows.shape[0]):
        for c in range(rows.shape[1]):
            rows[s, c] = max(rows[s, c], 1e-37)  # what float32 can hold
            row_prior[s, c] = max(population.scalars[CONCENTRATION] * rows[s, c], LEAST)
    add_prior(data, table, row_prior, table, totals)


@kernel
def _run(
    data: Layout,
    counts: Counts,
    population: Population,
    folded: bool | None,
    sweeps: int,
    out: tuple[Floats, ...],
    summed: Floats,
    rng: np.random.Generator,
) -> None:
    shares, scalars, population_rows, rows = out
    flat = population.rows.reshape(population.rows.size)
    for i in range(len(rows)):
        for _ in range(sweeps):
            _iterate(data, counts, population, folded, summed, rng)
        draw_parameters(data, counts, shares[i], rows[i], rng)
        for j in range(len(population.scalars)):
            scalars[i, j] = population.scalars[j]
        for j in range(len(flat)):
            population_rows[i, j] = flat[j]
