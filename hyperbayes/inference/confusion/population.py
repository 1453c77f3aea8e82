"""Updates of the population that pooled workers are drawn from, with the workers' own rows integrated out.

A Dirichlet-multinomial is a product of rising factorials α (α + 1) ... (α + n − 1). Expanding them brings in
the *tables* of the Chinese restaurant process, and given those the population's rows are Dirichlet again.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hyperbayes.codes import Floats
from hyperbayes.inference.confusion.layout import Layout
from hyperbayes.inference.fastmath import exp, log
from hyperbayes.inference.jit import inline, kernel
from hyperbayes.inference.variates import draw_rows, log_rising, new_key, uniform
from hyperbayes.priors import Prior

CONCENTRATION, CLASS_CONCENTRATION, CROWD_SKILL = range(3)
_WINDOW = 5.0  # of a slice step, on the log or logit scale


class Population(NamedTuple):
    rows: Floats
    """(states, K)"""
    logs: Floats
    """(states, K) the rows' logs, which only `update_folded` keeps."""
    scalars: Floats
    """(3,) in the order of the constants above."""
    priors: Floats
    """(3, 3) each one's `coefficients`."""


def coefficients(prior: Prior, unit: bool) -> tuple[float, float, float] | None:
    """(a, b, c) that give the prior's log density, or None if there are none.

    It is a u − b exp(u) − c u² for u = log x, or with `unit`, a u − b log(1 + exp(u)) for u = logit x.
    """
    match prior.family, prior.values, unit:
        case "Beta", (alpha, beta), True:
            return alpha, alpha + beta, 0.0
        case "Uniform", (0.0, 1.0), True:
            return 1.0, 2.0, 0.0
        case "LogNormal", (mu, sigma), False:
            return mu / sigma**2, 0.0, 0.5 / sigma**2
        case "Gamma", (alpha, beta), False:
            return alpha, beta, 0.0
        case "Exponential", (rate,), False:
            return 1.0, rate, 0.0
    return None


@inline
def _put(terms: Floats, i: int, power: float, slope: float, offset: float, length: float) -> int:
    """Record the factor rising(slope · x + offset, length) ** power of the likelihood of x."""
    terms[0, i], terms[1, i], terms[2, i], terms[3, i] = power, slope, offset, length
    return i + 1


@kernel
def to_line(x: float, unit: bool) -> float:
    return log(x / (1.0 - x) if unit else x)


@kernel
def from_line(u: float, unit: bool) -> float:
    return 1.0 / (1.0 + exp(-u)) if unit else exp(u)


@kernel
def log_prior(u: float, prior: Floats, unit: bool) -> float:
    if abs(u) > 20.0:  # beyond e^20, differences of log Γ lose their digits
        return -np.inf
    return prior[0] * u - prior[1] * (log(1.0 + exp(u)) if unit else exp(u)) - prior[2] * u * u


@kernel
def log_density(u: float, terms: Floats, n: int, prior: Floats, unit: bool) -> float:
    """Of a scalar's log or logit, whose likelihood is the first n `terms`."""
    x, total = from_line(u, unit), log_prior(u, prior, unit)
    power, slope, offset, length = terms[0], terms[1], terms[2], terms[3]
    for i in range(n):
        total += power[i] * log_rising(slope[i] * x + offset[i], length[i])
    return total


@kernel
def _slice(population: Population, which: Any, terms: Floats, n: int, rng: np.random.Generator) -> None:
    """A slice step of one scalar, whose likelihood is the first n `terms`."""
    x, prior, unit = population.scalars[which], population.priors[which], which == CROWD_SKILL
    u = to_line(x, unit)
    level = log_density(u, terms, n, prior, unit) + log(rng.random())
    low = u - _WINDOW * rng.random()
    high = low + _WINDOW
    for _ in range(100):
        new = low + (high - low) * rng.random()
        if log_density(new, terms, n, prior, unit) > level:
            population.scalars[which] = from_line(new, unit)
            return
        low, high = (new, high) if new < u else (low, new)


@kernel
def worker_terms(data: Layout, answers: Floats, rows: Floats) -> tuple[Floats, int]:
    """The likelihood of the concentration, given `answers` (cells, width).

    Workers with the same small count share a term. A fraction is shared between the whole numbers around it.
    """
    n, k = rows.shape
    small = max(1, min(16, len(answers) // k))
    alike = np.zeros((small + 1, n, k + 1))  # the last column is for the rows' totals
    room = small * n * (k + 1) + 2 * min(2 * len(data.cell) // small, len(answers) * n)
    terms, used, total = np.empty((4, room)), 0, np.empty(n)
    for w in range(len(data.cell_start) - 1):
        for s in range(n):
            total[s] = 0.0
        end = np.int64(data.cell_start[w + 1])
        for cell in range(np.int64(data.cell_start[w]), end + 1):  # and once more, for the totals
            c, sign = (np.int64(data.cell_choice[cell]), 1.0) if cell < end else (k, -1.0)
            for s in range(n):
                held = answers[cell, s] if cell < end else total[s]
                total[s] += held
                if held >= small and used < room - small * n * (k + 1):
                    used = _put(terms, used, sign, rows[s, c] if c < k else 1.0, 0.0, held)
                elif 0.0 < held < small:
                    whole, row = int(held), s if c < k else 0
                    alike[whole, row, c] += sign * (whole + 1 - held)
                    alike[whole + 1, row, c] += sign * (held - whole)
    for count in range(1, small + 1):
        for s in range(n):
            for c in range(k + 1):
                if alike[count, s, c] != 0.0:
                    used = _put(terms, used, alike[count, s, c], rows[s, c] if c < k else 1.0, 0.0, count)
    return terms, used


@kernel
def _draw_tables(data: Layout, answers: Floats, population: Population, rng: np.random.Generator) -> Floats:
    """(states, K) how many of the answers the population's row accounts for, and not a worker's own habit."""
    n, k = population.rows.shape
    tables, key, used = np.zeros((n, k)), new_key(rng), 0
    for cell in range(len(answers)):
        c = data.cell_choice[cell]
        for s in range(n):
            count = int(answers[cell, s])
            if count > 0:
                a, opened = population.scalars[CONCENTRATION] * population.rows[s, c], 1
                for j in range(1, count):
                    opened += uniform(key, used + j) * (a + j) < a
                tables[s, c] += opened
                used += count
    return tables


@kernel
def class_terms(tables: Floats, scalars: Floats, which: int, terms: Floats) -> int:
    """The likelihood of the class concentration or the crowd's skill, with the rows summed out."""
    n, k = tables.shape
    mass, skill, used = scalars[CLASS_CONCENTRATION], scalars[CROWD_SKILL], 0
    for s in range(n):
        total = 0.0
        for c in range(k):
            if tables[s, c] > 0:
                gain = np.float64(c == s // (n // k)) - 1 / k
                slope, offset = (mass * gain, mass / k) if which == CROWD_SKILL else (skill * gain + 1 / k, 0.0)
                used = _put(terms, used, min(tables[s, c], 1.0), slope, offset, max(tables[s, c], 1.0))
                total += tables[s, c]
        if which == CLASS_CONCENTRATION:
            used = _put(terms, used, -min(total, 1.0), 1.0, 0.0, max(total, 1.0))
    return used


@kernel
def update_concentration(data: Layout, answers: Floats, population: Population, rng: np.random.Generator) -> Floats:
    """A slice step of the concentration, given `answers` (cells, width). Returns a draw of the tables."""
    terms, used = worker_terms(data, answers, population.rows)
    _slice(population, np.int64(CONCENTRATION), terms, used, rng)
    return _draw_tables(data, answers, population, rng)


@kernel
def update_rows(population: Population, tables: Floats, rng: np.random.Generator) -> None:
    """Given the tables, draw the class concentration, the crowd's skill and then the population's rows."""
    k, scalars = len(tables), population.scalars
    terms = np.empty((4, k * (k + 1)))
    for which in range(CLASS_CONCENTRATION, CROWD_SKILL + 1):
        _slice(population, which, terms, class_terms(tables, scalars, which, terms), rng)
    mass, skill = scalars[CLASS_CONCENTRATION], scalars[CROWD_SKILL]
    for s in range(k):
        for c in range(k):
            tables[s, c] += mass * (skill * (c == s) + (1.0 - skill) / k)
    draw_rows(tables.reshape(k * k), k, population.rows.reshape(k * k), rng)
