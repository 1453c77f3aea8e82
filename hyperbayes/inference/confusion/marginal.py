"""A point estimate of the population, by marginal likelihood.

A joint mode would shrink every worker onto the population. Here the workers' rows are integrated out when the
concentration is chosen, and the population's rows when the two scalars above them are. The counts are EM's
expected ones, and a count between two whole numbers stands for a mixture of the two.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize_scalar

from hyperbayes.codes import Floats
from hyperbayes.inference.confusion.layout import Layout
from hyperbayes.inference.confusion.population import (
    CLASS_CONCENTRATION,
    CONCENTRATION,
    CROWD_SKILL,
    Population,
    class_terms,
    from_line,
    log_density,
    to_line,
    worker_terms,
)
from hyperbayes.inference.confusion.truth import LEAST
from hyperbayes.inference.fastmath import log
from hyperbayes.inference.jit import inline, kernel

_REACH = 2.0  # of one search, on the log or logit scale


def learn(data: Layout, answers: Floats, population: Population) -> Floats:
    """Move `population` towards the expected `answers` (cells, width). Returns the prior of workers' rows."""
    rows, scalars = population.rows, population.scalars
    terms, used = worker_terms(data, answers, rows)
    _maximise(population, CONCENTRATION, terms, used)
    tables = _expected_tables(data, answers, np.maximum(scalars[CONCENTRATION] * rows.T, LEAST, order="C"))
    for which in (CLASS_CONCENTRATION, CROWD_SKILL):
        _maximise(population, which, terms, class_terms(tables, scalars, which, terms))
    right = np.eye(rows.shape[1], dtype=bool).repeat(data.subtypes, axis=0)
    tables += scalars[CLASS_CONCENTRATION] * (scalars[CROWD_SKILL] * right + (1 - scalars[CROWD_SKILL]) / rows.shape[1])
    if data.subtypes > 1:
        tables = _level(tables, right)
    rows[:] = tables / tables.sum(axis=1, keepdims=True)
    return np.maximum(scalars[CONCENTRATION] * rows, LEAST)


def _maximise(population: Population, which: int, terms: Floats, n: int) -> None:
    prior, unit = population.priors[which], which == CROWD_SKILL
    u = to_line(population.scalars[which], unit)
    found = minimize_scalar(
        lambda new: -log_density(new, terms, n, prior, unit),
        bounds=(max(u - _REACH, -19.0), min(u + _REACH, 19.0)),
        options={"xatol": 1e-5},
    )
    population.scalars[which] = from_line(found.x, unit)


def _level(counts: Floats, right: np.ndarray) -> Floats:
    """The likeliest rows in which the true class leads: it is averaged with the entries that exceed it."""
    others = -np.sort(-np.where(right, 0.0, counts), axis=1)[:, :-1]
    pooled = np.column_stack([counts[right], others]).cumsum(axis=1) / np.arange(1, counts.shape[1] + 1)
    top = pooled.max(axis=1, keepdims=True)
    return np.where(right, top, np.minimum(counts, top))


@inline
def _digamma(x: float) -> float:
    y = x + 4.0
    r = 1.0 / (y * y)
    steps = 1.0 / x + 1.0 / (x + 1.0) + 1.0 / (x + 2.0) + 1.0 / (x + 3.0)
    return log(y) - 0.5 / y - r * (1 / 12 - r * (1 / 120 - r / 252)) - steps


@kernel
def _expected_tables(data: Layout, answers: Floats, prior: Floats) -> Floats:
    """(states, K) from the workers' `prior` (K, states). A cell's first answer always opens a table."""
    k, n = prior.shape
    tables = np.zeros((n, k))
    for cell in range(len(answers)):
        c = data.cell_choice[cell]
        for s in range(n):
            a, count = prior[c, s], answers[cell, s]
            tables[s, c] += count if count <= 1.0 else 1.0 + a * (_digamma(a + count) - _digamma(a + 1.0))
    return tables
