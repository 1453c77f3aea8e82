"""Updates of a population with subtypes, whose rows are folded so that the true class leads.

The fold has no Dirichlet-multinomial form, so here the rows stay in the chain, as logs.
"""

from __future__ import annotations

import math

import numpy as np

from hyperbayes.codes import Floats
from hyperbayes.inference.confusion.population import (
    CLASS_CONCENTRATION,
    CROWD_SKILL,
    Population,
    from_line,
    log_prior,
    to_line,
)
from hyperbayes.inference.fastmath import exp, log
from hyperbayes.inference.jit import kernel
from hyperbayes.inference.variates import log_gamma

_STEPS = 4  # Metropolis steps of each scalar, at scales from 0.03 to 1.5


@kernel
def _log_density(logs: Floats, mass: float, skill: float) -> float:
    """Of all the folded rows."""
    n, k = logs.shape
    off, lead = mass * (1.0 - skill) / k, mass * skill
    total = n * (log_gamma(mass) - log_gamma(off + lead) - (k - 1) * log_gamma(off))
    for s in range(n):
        top, unfoldings = logs[s, s // (n // k)], 0.0
        for c in range(k):
            total += off * logs[s, c]
            unfoldings += exp(lead * (logs[s, c] - top))
        total += lead * top + log(unfoldings)
    return total


@kernel
def _update_scalars(population: Population, rng: np.random.Generator) -> None:
    scalars = population.scalars
    height = _log_density(population.logs, scalars[CLASS_CONCENTRATION], scalars[CROWD_SKILL])
    for step in range(2 * _STEPS):
        which = CLASS_CONCENTRATION + step % 2
        old, unit = scalars[which], which == CROWD_SKILL
        u = to_line(old, unit)
        new = u + (2.0 * rng.random() - 1.0) * 1.5 * exp(-4.0 * rng.random() ** 2)
        scalars[which] = from_line(new, unit)
        proposed = _log_density(population.logs, scalars[CLASS_CONCENTRATION], scalars[CROWD_SKILL])
        prior = population.priors[which]
        if log(rng.random()) < proposed - height + log_prior(new, prior, unit) - log_prior(u, prior, unit):
            height = proposed
        else:
            scalars[which] = old


@kernel
def _slice_gamma(u: float, shape: float, least: float, most: float, rng: np.random.Generator) -> float:
    """A slice step of the log of a Gamma variable, which must stay between `least` and `most`."""
    level, width = shape * u - exp(u) + log(rng.random()), 6.0 / min(shape, math.sqrt(shape))
    low = u - width * rng.random()
    low, high = max(low, least), min(low + width, most)
    for _ in range(100):
        new = low + (high - low) * rng.random()
        if shape * new - exp(new) > level:
            return new
        low, high = (new, high) if new < u else (low, new)
    return u


@kernel
def update_folded(population: Population, tables: Floats, rng: np.random.Generator) -> None:
    """Update the rows given their tables, then the class concentration and the crowd's skill given the rows.

    Given which entry it was swapped with, a row is a truncated Dirichlet: Gammas, the true class's the
    largest.
    """
    (n, k), logs = tables.shape, population.logs
    mass, skill = population.scalars[CLASS_CONCENTRATION], population.scalars[CROWD_SKILL]
    for s in range(n):
        truth, swapped, best, total = s // (n // k), 0, -np.inf, mass
        for c in range(k):
            score = mass * skill * logs[s, c] - log(-log(rng.random()))  # the Gumbel-max trick
            swapped, best = (c, score) if score > best else (swapped, best)
            total += tables[s, c]
        scale = log(rng.standard_gamma(total + 1.0)) + log(rng.random()) / total
        for c in range(k):
            logs[s, c] += scale
        runner_up = -np.inf
        for turn in range(1, k + 1):  # the true class goes last
            c = (truth + turn) % k
            shape = tables[s, c] + mass * (skill * (c == swapped) + (1.0 - skill) / k)
            least, most = (runner_up, np.inf) if c == truth else (-np.inf, logs[s, truth])
            logs[s, c] = _slice_gamma(logs[s, c], shape, least, most, rng)
            runner_up = max(runner_up, logs[s, c])
        total = 0.0
        for c in range(k):
            total += exp(logs[s, c] - runner_up)
        for c in range(k):
            logs[s, c] -= runner_up + log(total)
            population.rows[s, c] = exp(logs[s, c])
    _update_scalars(population, rng)
