"""Metropolis moves of busy workers, with the informed answers and the answers' sources summed out.

A worker who is thought able sets the informed answers, which then confirm the ability. Gibbs steps take hundreds
of sweeps to leave that circle, and these moves are not held by it.
"""

from __future__ import annotations

import math

import numpy as np

from hyperbayes.codes import Floats, Ints
from hyperbayes.inference.fastmath import exp, log
from hyperbayes.inference.jit import inline, kernel
from hyperbayes.inference.lures.layout import (
    CARELESS_MEAN,
    CARELESS_WEIGHT,
    EXPERT,
    HABIT_WEIGHT,
    ORDINARY,
    SHARE,
    Layout,
    State,
)
from hyperbayes.inference.variates import log_gamma, new_key, uniform
from hyperbayes.models.expertise import SLIP

_RUN = 32  # this many probabilities, none below SLIP, multiply without underflow
_LEAST, _MOST = 1e-200, 1 - 1e-14


@inline
def log_beta(a: float, b: float) -> float:
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b)


@inline
def inside(share: float) -> float:
    return min(max(share, _LEAST), _MOST)


@inline
def _with_odds(share: float, factor: float) -> float:
    return share * factor / (share * factor + (1.0 - share))


@inline
def _log_likelihood(starts: Ints, first: int, habit: Floats, ability: float, careless: float, seen: Floats) -> float:
    """`seen` (2, N) has each answer's appearance, and its probability of being informed given the other workers."""
    total, product, room = 0.0, 1.0, np.uint64(_RUN)
    follows, knows = (1.0 - careless) * (1.0 - ability), (1.0 - careless) * ability
    for g in range(len(habit)):
        low, high, by_habit = (
            np.uint64(starts[first + g]),
            np.uint64(starts[first + g + 1]),
            careless * habit[g],
        )
        while low < high:
            stop = min(high, low + room)
            for i in range(low, stop):
                product *= SLIP + by_habit + follows * seen[0, i] + knows * seen[1, i]
            room, low = room - (stop - low), stop
            if room == 0:
                total, product, room = total + log(product), 1.0, np.uint64(_RUN)
    return total + log(product)


@kernel
def walk(data: Layout, state: State, rng: np.random.Generator) -> None:
    """Needs a merged appearance and its `weight`, which it keeps up to date as each worker changes."""
    weight, lure, seen, starts, priors = (
        state.weight,
        state.lure,
        state.by_answer,
        data.cell_start,
        data.priors,
    )
    for q in data.repeated:  # a worker's answers to it would not be independent with the informed answer summed out
        for s in range(data.slot_start[q], data.slot_start[q + 1]):
            weight[s] = s == state.informed[q]
    a0, b0, a1, b1 = priors[ORDINARY, 0], priors[ORDINARY, 1], priors[EXPERT, 0], priors[EXPERT, 1]
    share, mean = state.scalars[SHARE], state.scalars[CARELESS_MEAN]
    expert_odds = log(share / (1.0 - share)) + log_beta(a0, b0) - log_beta(a1, b1)
    a, b = state.scalars[CARELESS_WEIGHT] * mean, state.scalars[CARELESS_WEIGHT] * (1.0 - mean)
    n_groups, key, used = len(data.even), new_key(rng), 0
    habit, new_habit = np.empty(n_groups), np.empty(n_groups)
    for w in data.busy:
        first, ability, careless = np.int64(w) * n_groups, state.ability[w], state.carelessness[w]
        for g in range(n_groups):
            habit[g] = state.habit[first + g]
            for i in range(starts[first + g], starts[first + g + 1]):
                s, total = data.slot_by_cell[i], 0.0
                astray = SLIP + careless * habit[g] + (1.0 - careless) * (1.0 - ability) * lure[s]
                weight[s] *= astray / (astray + (1.0 - careless) * ability)
                q = data.slot_question[s]
                for other in range(data.slot_start[q], data.slot_start[q + 1]):
                    total += weight[other]
                seen[0, i], seen[1, i] = lure[s], weight[s] / total
        n = starts[first + n_groups] - starts[first]
        octaves, current = 0.5 * log(n / 8.0 + 1.0), -np.inf
        for step in range(-1, 8 if n >= 40 else 4):  # the first only finds the present density
            used += 4
            move, new_ability, new_careless, change = step % 4, ability, careless, 0.0
            for g in range(n_groups):
                new_habit[g] = habit[g]
            # Steps of every scale, from the prior's down to what n answers allow, so nothing needs tuning.
            z = 10.0 * (uniform(key, used) - 0.5) * exp(-octaves * uniform(key, used + 1))
            if step < 0:
                pass
            elif move == 0:
                new_ability = uniform(key, used)
                change = log(ability * (1.0 - ability) / (new_ability * (1.0 - new_ability)))
            elif move == 2:
                new_ability = _with_odds(ability, exp(z))
            elif move == 1 or not data.has_classes:
                new_careless = _with_odds(careless, exp(z))
            else:  # more or fewer careless answers of one class, and as many of the others as before
                g = int(uniform(key, used + 2) * n_groups)
                new_habit[g] *= exp(z)
                factor = 0.0
                for g in range(n_groups):
                    factor += new_habit[g]
                for g in range(n_groups):
                    new_habit[g] /= factor
                new_careless = _with_odds(careless, factor)
                change = state.scalars[HABIT_WEIGHT] * (z / n_groups - log(factor))
            if step >= 0 and (inside(new_ability) != new_ability or inside(new_careless) != new_careless):
                continue
            # The density of the log odds.
            log_able, log_unable = log(new_ability), log(1.0 - new_ability)
            odds = expert_odds + (a1 - a0) * log_able + (b1 - b0) * log_unable
            density = a0 * log_able + b0 * log_unable + max(odds, 0.0) + log(1.0 + exp(-math.fabs(odds)))
            density += a * log(new_careless) + b * log(1.0 - new_careless)
            density += _log_likelihood(starts, first, new_habit, new_ability, new_careless, seen)
            if density - current + change > log(uniform(key, used + 3)):
                ability, careless, current = new_ability, new_careless, density
                for g in range(n_groups):
                    habit[g] = new_habit[g]
        state.ability[w], state.carelessness[w] = ability, careless
        for g in range(n_groups):
            state.habit[first + g] = habit[g]
            for i in range(starts[first + g], starts[first + g + 1]):
                astray = SLIP + careless * habit[g] + (1.0 - careless) * (1.0 - ability) * seen[0, i]
                weight[data.slot_by_cell[i]] *= 1.0 + (1.0 - careless) * ability / astray
