"""Updates of the population that pooled workers are drawn from, with the workers' own rows integrated out.

A Dirichlet-multinomial is a product of rising factorials α (α + 1) ... (α + n − 1). Expanding them brings in
the *tables* of the Chinese restaurant process, and given those the population's rows are Dirichlet again.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hyperbayes.codes import Floats
from hyperbayes.inference.confusion.layout import Layout
from hyperbayes.inference.confusion.rows import Counts, recount
from hyperbayes.inference.confusion.truth import LEAST
from hyperbayes.inference.confusion.variates import draw_rows, log_gamma, log_rising, new_key, uniform
from hyperbayes.inference.fastmath import exp, log
from hyperbayes.inference.jit import inline, kernel
from hyperbayes.priors import Prior

CONCENTRATION, CLASS_CONCENTRATION, CROWD_SKILL = range(3)
_WINDOW = 5.0  # of a slice step, on the log or logit scale


class Population(NamedTuple):
    rows: Floats
    """(states, K)"""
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
def _log_density(u: float, terms: Floats, n: int, prior: Floats, unit: bool) -> float:
    if abs(u) > 20.0:  # beyond e^20, differences of log Γ lose their digits
        return -np.inf
    x = 1.0 / (1.0 + exp(-u)) if unit else exp(u)
    total = prior[0] * u - prior[1] * (log(1.0 + exp(u)) if unit else x) - prior[2] * u * u
    power, slope, offset, length = terms[0], terms[1], terms[2], terms[3]
    for i in range(n):
        total += power[i] * log_rising(slope[i] * x + offset[i], length[i])
    return total


@kernel
def _slice(population: Population, which: int, terms: Floats, n: int, rng: np.random.Generator) -> None:
    """A slice step of one scalar, whose likelihood is the first n `terms`."""
    x, prior, unit = population.scalars[which], population.priors[which], which == CROWD_SKILL
    u = log(x / (1.0 - x) if unit else x)
    level = _log_density(u, terms, n, prior, unit) + log(rng.random())
    low = u - _WINDOW * rng.random()
    high = low + _WINDOW
    for _ in range(100):
        new = low + (high - low) * rng.random()
        if _log_density(new, terms, n, prior, unit) > level:
            population.scalars[which] = 1.0 / (1.0 + exp(-new)) if unit else exp(new)
            return
        low, high = (new, high) if new < u else (low, new)


@kernel
def _worker_terms(data: Layout, counts: Counts, rows: Floats) -> tuple[Floats, int]:
    """The likelihood of the concentration. Workers with the same small count share a term."""
    n, k = rows.shape
    small = min(16, len(counts.table) // k)
    alike = np.zeros((small + 1, n, k + 1))  # the last column is for the rows' totals
    room = (small + 1) * n * (k + 1) + 2 * min(len(data.cell) // (small + 1), len(counts.table) * n)
    terms, used, total = np.empty((4, room)), 0, np.empty(n)
    for w in range(len(counts.totals)):
        for s in range(n):
            total[s] = 0.0
        for cell in range(data.cell_start[w], data.cell_start[w + 1]):
            c = data.cell_choice[cell]
            for s in range(n):
                count = np.rint(counts.table[cell, s] - counts.row_prior[s, c])
                total[s] += count
                if count > small:
                    used = _put(terms, used, 1.0, rows[s, c], 0.0, count)
                elif count > 0:
                    alike[int(count), s, c] += 1.0
        for s in range(n):
            if total[s] > small:
                used = _put(terms, used, -1.0, 1.0, 0.0, total[s])
            else:
                alike[int(total[s]), 0, k] -= 1.0
    for count in range(1, small + 1):
        for s in range(n):
            for c in range(k + 1):
                if alike[count, s, c] != 0.0:
                    used = _put(terms, used, alike[count, s, c], rows[s, c] if c < k else 1.0, 0.0, count)
    return terms, used


@kernel
def _draw_tables(data: Layout, counts: Counts, population: Population, rng: np.random.Generator) -> Floats:
    """(states, K) how many of the answers the population's row accounts for, and not a worker's own habit."""
    n, k = population.rows.shape
    tables, key, used = np.zeros((n, k)), new_key(rng), 0
    for cell in range(len(counts.table)):
        c = data.cell_choice[cell]
        for s in range(n):
            count = int(counts.table[cell, s] - counts.row_prior[s, c] + 0.5)
            if count > 0:
                a, opened = population.scalars[CONCENTRATION] * population.rows[s, c], 1
                for j in range(1, count):
                    opened += uniform(key, used + j) * (a + j) < a
                tables[s, c] += opened
                used += count
    return tables


@kernel
def _class_terms(tables: Floats, subtypes: int, scalars: Floats, which: int, terms: Floats) -> int:
    """The likelihood of the class concentration or the crowd's skill, with the population's rows summed out."""
    n, k = tables.shape
    mass, skill, used = scalars[CLASS_CONCENTRATION], scalars[CROWD_SKILL], 0
    for s in range(n):
        total = 0.0
        for c in range(k):
            if tables[s, c] > 0:
                gain = np.float64(c == s // subtypes) - 1 / k
                slope, offset = (
                    (mass * gain, mass / k) if which == CROWD_SKILL else (skill * gain + 1 / k, 0.0)
                )
                used = _put(terms, used, 1.0, slope, offset, tables[s, c])
                total += tables[s, c]
        if which == CLASS_CONCENTRATION:
            used = _put(terms, used, -1.0, 1.0, 0.0, total)
    return used


@kernel
def _trade(data: Layout, counts: Counts, tables: Floats, scalars: Floats, rng: np.random.Generator) -> None:
    """Propose that two subtypes of different classes trade places, questions and all.

    The answers fit as well as before, so only the priors decide. One question at a time would never get there.
    """
    (n, k), m = tables.shape, data.subtypes
    s, t = int(rng.random() * n), int(rng.random() * n)
    a, b = s // m, t // m
    if a == b:
        return
    off = scalars[CLASS_CONCENTRATION] * (1.0 - scalars[CROWD_SKILL]) / k
    on = off + scalars[CLASS_CONCENTRATION] * scalars[CROWD_SKILL]
    gain = 0.0
    for leaves, arrives, c in ((s, t, a), (t, s, b)):
        size = 0.0
        for i in range(c * m, (c + 1) * m):
            size += counts.sizes[i]
        for state, sign in ((leaves, -1.0), (arrives, 1.0)):
            held = size - counts.sizes[leaves] + counts.sizes[state]
            gain += sign * (log_rising(on, tables[state, c]) - log_rising(off, tables[state, c]))
            gain += sign * (
                log_gamma(held + counts.class_prior[c]) - log_gamma(held + m * counts.subtype_prior)
            )
    if log(rng.random()) > gain:
        return
    for q in range(len(counts.state)):
        if data.last[q] - data.first[q] < n and (counts.state[q] == s or counts.state[q] == t):
            return  # gold holds the subtype in its class
    for q in range(len(counts.state)):
        if counts.state[q] == s or counts.state[q] == t:
            counts.state[q] = s + t - counts.state[q]
    counts.sizes[s], counts.sizes[t] = counts.sizes[t], counts.sizes[s]
    for c in range(k):
        tables[s, c], tables[t, c] = tables[t, c], tables[s, c]


@kernel
def update_population(
    data: Layout, counts: Counts, population: Population, trades: int, rng: np.random.Generator
) -> None:
    """Draw the scalars and the population's rows given the states, and put the new prior into `counts`."""
    (n, k), scalars = population.rows.shape, population.scalars
    terms, used = _worker_terms(data, counts, population.rows)
    _slice(population, np.int64(CONCENTRATION), terms, used, rng)
    tables = _draw_tables(data, counts, population, rng)
    for which in range(CLASS_CONCENTRATION, CROWD_SKILL + 1):
        _slice(population, which, terms, _class_terms(tables, data.subtypes, scalars, which, terms), rng)
    for _ in range(trades):
        _trade(data, counts, tables, scalars, rng)
    mass, skill = scalars[CLASS_CONCENTRATION], scalars[CROWD_SKILL]
    for s in range(n):
        for c in range(k):
            tables[s, c] += mass * (skill * (c == s // data.subtypes) + (1.0 - skill) / k)
    draw_rows(tables.reshape(n * k), k, population.rows.reshape(n * k), rng)
    for s in range(n):
        for c in range(k):
            population.rows[s, c] = max(population.rows[s, c], 1e-37)
            counts.row_prior[s, c] = max(scalars[CONCENTRATION] * population.rows[s, c], LEAST)
    recount(data, counts)
